"""What the model carries a player on, though the survey has no place there."""

from itertools import product

import numpy as np
import pytest

from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import Kind
from addon.core.level import Box, turn
from addon.fitting.holes import holes_in, pitfalls_in
from addon.fitting.pipeline import Piece, auto_fit
from addon.simulation.bodies import Bodies
from addon.simulation.world import Ground, World
from tests.benchmarks.courses import hull
from tests.fitting import levels, shapes
from tests.fitting.test_buildings import walked
from tests.fitting.test_structure import CONFIG, FLOOR, staged, town_fit

DECK = (-6, -0.2, -6), (6, 0, 0)


def chamfer(half=1.0):
    """It falls away from the deck's edge at 45 degrees, for 0.7."""
    edges = [[(x, -out, out) for out in (0, 0.7)] for x in (-half, half)]
    return levels.sheet(np.array(edges, float))


def test_a_buttress_that_slopes_away_from_a_deck_carries_the_player():
    hall = shapes.soup(DECK, ((-12, -4, -12), (12, -3, 12)))
    fit = town_fit(np.concatenate([hall, chamfer()]), (0, 0, -3))
    bodies = Bodies(World(fit.welded.level, METRIC, Ground(None)))
    feet = np.array([(x, -0.35, 0.35) for x in (-0.5, 0, 0.5)])
    assert bodies.grounded(feet)[:, 1] == pytest.approx(feet[:, 1], abs=METRIC.radius)


@pytest.mark.parametrize(
    ("deck", "below", "half", "is_pitfall"),
    [
        (DECK, -3, 1, True),
        (DECK, -0.9, 1, False),  # a short drop
        (DECK, -3, 0.1, False),  # a rail
        (((-0.3, -0.2, -0.6), (0.3, 0, 0)), -3, 1, False),  # from the top of a post
    ],
)
def test_a_pitfall_is_broad_and_deep_and_beside_a_floor(deck, below, half, is_pitfall):
    ground = (-6, below - 1, -6), (6, below, 6)
    _, viewers, skin = staged(shapes.soup(deck, ground), chamfer(half))
    viewers.places.on_floor[:] = True
    floors = [Box.spanning(*span, kind=Kind.FLOOR) for span in (deck, ground)]
    found = finish(pitfalls_in(skin, np.arange(len(skin)), floors, viewers, CONFIG))
    assert bool(len(found)) == is_pitfall
    assert found.carries.all() and (found.points[:, 2] > 0).all()


def test_two_treads_in_a_row_with_no_box_are_a_hole_and_no_brink():
    spans = shapes.stairs(8, 0.45, 0.25, 4)
    regions, viewers, skin = staged(FLOOR, shapes.skin(*spans))
    tops = [Box.spanning(*span, kind=Kind.STEP) for span in (*spans[:3], *spans[5:])]
    x, y, _ = skin.points.T
    rows = np.flatnonzero((skin.normals[:, 1] > 0.9) & (np.abs(x) < 1) & (y > 0.1))
    found = finish(holes_in(skin, rows, tops, regions, viewers, CONFIG))
    assert set(found.points[:, 1].round(2)) == {1.8, 2.25}


@pytest.mark.parametrize("degrees", [45, 48])
def test_the_floating_treads_of_a_steep_ramp_leave_no_holes_to_patch(degrees):
    run = 3 / np.tan(np.radians(degrees))
    bank = hull(np.array([*product((-3, 3), [0], (run, -3)), *product((-3, 3), [3], (0, -3))]))
    floor = shapes.soup(((-6, -0.3, -6), (6, 0, 8)))
    fit, end = walked(np.concatenate([bank, floor]), GAME, (0, 0, 6), (0, 3, -2))
    assert len(fit.ramps[0]) == 1 and end[1] == pytest.approx(3, abs=0.02)
    assert Kind.STEP not in {box.kind for box in fit.boxes[0]}


@pytest.mark.parametrize("sunk", [0.48, 0.6])
def test_no_step_spans_another_pieces_floor_in_a_sunken_pipe(sunk):
    def ring(radius):
        around = turn((radius, 0, 0), np.linspace(0, 2 * np.pi, 13))[:, [0, 2, 1]]
        return levels.sheet(np.array([np.add(around, (0, 2 - sunk, z)) for z in (-4, 4)]))

    pipe = np.concatenate([ring(2), ring(1.85)[:, ::-1]])
    pieces = [Piece("Pipe", pipe), Piece("Floor", shapes.soup(((-6, -0.3, -6), (6, 0, 6))))]
    fit = finish(auto_fit(pieces, CONFIG, spawns=[(0, 0, 5)]))
    bodies = Bodies(World(fit.welded.level, METRIC, Ground(None)))
    feet = bodies.grounded(np.linspace((0, 0, -3.5), (0, 0, 3.5), 15))
    assert feet[:, 1].max() <= CONFIG.floor_tolerance
