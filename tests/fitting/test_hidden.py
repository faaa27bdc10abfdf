"""With spawns, boxes run on where nobody gets or looks, and nowhere else."""

from itertools import pairwise

import numpy as np
import pytest

from addon.core.avatar import METRIC
from addon.core.jobs import finish
from addon.core.kinds import CARRIES, Kind
from addon.core.level import turn
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.simulation.bodies import UP
from addon.simulation.world import Ground, World
from tests.fitting import shapes

# Two wings, 4 m wide, around a crook at (8, 8).
ELL = np.array([(0, 0), (18, 0), (18, 4), (4, 4), (4, 18), (0, 18)], float)


def fitted(spawns, *soups):
    pieces = [Piece(str(n), soup) for n, soup in enumerate(soups)]
    return finish(auto_fit(pieces, Config(METRIC), spawns=[*map(tuple, spawns)]))


def shell(outline, floor=0.0, height=3.0, yaw=0.0):
    """Single faces: a floor that fans out from the first corner, and walls around it."""
    low = np.insert(outline, 1, floor, axis=1)
    high, onward = low + UP * height, np.roll(np.arange(len(low)), -1)
    fan = [(low[0], b, a) for a, b in pairwise(low[1:])]
    walls = [*zip(low, low[onward], high), *zip(high, low[onward], high[onward])]
    return turn(np.array(fan + walls), yaw)


def ground_at(fit, point):
    return World(fit.welded.level, METRIC, Ground(None)).heights(np.array([point], float))[0]


@pytest.mark.parametrize("yaw", [0, 0.5])
def test_one_slab_lies_under_a_crooked_room(yaw):
    crooked = np.insert(ELL, 1, (6, -2), axis=0)
    fit = fitted([turn((2, 0, 2), yaw)], shell(np.roll(crooked, -4, axis=0), yaw=yaw))
    assert fit.is_good and CARRIES[fit.welded.level.kinds].sum() == 1


def test_a_floor_ends_at_a_brink_whose_side_nobody_sees():
    deck = shapes.skin(((0, -1, 0), (18, 0, 4)), ((0, -1, 0), (4, 0, 18)))
    fit = fitted([(2, 0, 2)], shapes.weathered(deck, 0.002))
    assert ground_at(fit, (3.8, 1, 8)) == pytest.approx(0, abs=0.05)
    assert ground_at(fit, (4.5, 1, 8)) == ground_at(fit, (8, 1, 8)) == -np.inf


@pytest.mark.parametrize("as_one", [True, False])
def test_a_floor_does_not_run_on_through_a_lower_room(as_one):
    rooms = shell(ELL), shell(np.array([(6, 6), (11, 6), (11, 11), (6, 11)], float), -1, 4)
    fit = fitted([(2, 0, 2), (8, -1, 8)], *[np.concatenate(rooms)] if as_one else rooms)
    assert ground_at(fit, (8, 0.6, 8)) == pytest.approx(-1, abs=0.1) and fit.is_good


def test_the_walls_in_hollow_stairs_are_no_slivers():
    """They wind between two walls, so they are no Ramp, and are open below."""
    angles, faces = np.arange(15) * 0.09, []
    for n, pair in enumerate(pairwise(angles)):
        (a, b), (c, d) = (turn([(3, 0.25 * n, 0), (7, 0.25 * n, 0)], own) for own in pair)
        e, f = c + UP / 4, d + UP / 4
        faces += [(a, b, d), (a, d, c), (c, d, f), (c, f, e)]
        for p, q in (a, c), (b, d), *{0: [(a, b)], 13: [(c, d)]}.get(n, ()):
            faces += [(p, q, q + 3 * UP), (p, q + 3 * UP, p + 3 * UP)]
    level = fitted([turn((5, 0, 0), 0.05)], np.array(faces)).welded.level
    is_under = (level.kinds == Kind.WALL) & (np.abs(np.hypot(*level.centers.T[::2]) - 5) < 1)
    assert is_under.sum() > 10 and level.sizes[is_under, 1].min() > METRIC.step / 3


def test_a_floor_lies_at_its_own_height_and_not_at_that_of_a_kerb_on_it():
    fit = fitted([(2, 0, 2)], np.concatenate([shell(ELL), shapes.soup(((0, 0, 3), (4, 0.1, 3.3)))]))
    assert ground_at(fit, (2, 1, 8)) == pytest.approx(0, abs=0.01)
    assert CARRIES[fit.welded.level.kinds].sum() == 1


def prism(outline, low, high):
    """Closed, around a convex outline."""
    top = shell(outline, high)[: len(outline) - 2]
    return np.concatenate([shell(outline, low, high - low)[:, ::-1], top])


@pytest.mark.parametrize("height", [0.4, 1.0])
def test_no_box_runs_out_through_the_side_of_a_platform_indoors(height):
    outline = np.array([(-9, -3), (-5, -7), (5, -7), (9, -3), (9, 3), (5, 7), (-5, 7), (-9, 3)])
    hall = shapes.soup(((-13, -30, -11), (13, 5, 11)))[:, ::-1]
    fit = fitted([(0, 0, 0)], np.concatenate([prism(outline * 1.0, -height, 0), hall]))
    corners = np.array([box.corners() for box in fit.boxes[0] if abs(box.center[1] + 1) < 1.1])
    x, z = np.abs(corners[np.abs(corners[..., ::2]).max(axis=(1, 2)) < 10.9][..., ::2]).T
    assert np.max([x - 9, z - 7, (x + z - 12) / 2**0.5]) < METRIC.radius
