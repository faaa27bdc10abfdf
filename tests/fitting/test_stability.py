"""A fit is the same tomorrow: after an edit elsewhere, turned, shuffled, or on another machine."""

import math

import numpy as np
import pytest

from addon.core.avatar import METRIC
from addon.core.jobs import finish
from addon.core.level import Level, turn
from addon.fitting import site
from addon.fitting.config import Config
from addon.fitting.largest import largest
from addon.fitting.pipeline import Piece, auto_fit
from addon.simulation import nearest
from addon.simulation.nearest import Nearest
from tests.fitting import levels, props, shapes
from tests.fitting.machines import elsewhere
from tests.fitting.test_levels import fitted
from tests.fitting.test_structure import lines, staged, town_fit


def yard(height=3, west=-12):
    """A floor with a wall on it, a block beside it, and a round sheet far from both."""
    angles = np.linspace(0, math.tau, 49)
    rings = [[(2 * math.cos(a), y, 2 * math.sin(a) - 5) for a in angles] for y in (0, 3)]
    spans = (
        ((-9, -0.3, -9), (12, 0, 3)),
        ((7, 0, -0.2), (11, height, 0.2)),
        ((west, 0, 0), (-11, 2, 1)),
    )
    return np.concatenate([shapes.soup(*spans), levels.sheet(np.array(rings))])


@pytest.fixture(scope="module")
def usual():
    return fitted(yard())[0]


@pytest.mark.parametrize("edit", [{"height": 5}, {"west": -12.13}])
def test_an_edit_leaves_the_boxes_of_a_far_tower_alone(usual, edit):
    def tower(fit):
        boxes = [box for box in fit.boxes[0] if box.center[2] < -3.1 and box.size.max() < 5]
        return sorted(np.round([*box.center, *box.size, box.yaw], 4).tolist() for box in boxes)

    assert len(tower(usual)) > 8 and tower(fitted(yard(**edit))[0]) == tower(usual)


def test_a_turned_level_gets_its_boxes_turned(usual):
    turned = fitted(turn(yard(), yaw := math.radians(20)))[0]
    centers = [[box.center for box in fit.boxes[0]] for fit in (usual, turned)]
    gaps = np.linalg.norm(turn(centers[0], yaw)[:, None] - centers[1], axis=2).min(axis=1)
    assert len(lines(turned)) == pytest.approx(len(lines(usual)), rel=0.1) and turned.is_good
    assert np.median(gaps) < 1e-3
    assert Nearest(usual.played).to(turn(turned.played, -yaw))[1].max() < 2


@pytest.mark.parametrize(("other", "degrees"), [(2, 20), (8, 0)])
def test_a_site_has_a_yaw_if_one_stands_out(other, degrees):
    walls = ((0, 0, 0), (10, 3, 1), math.radians(110)), ((0, 0, 0), (other, 3, 1), 1.0)
    assert site.yaw_of(shapes.soup(*walls)) == pytest.approx(math.radians(degrees))


def test_copies_get_the_same_boxes_in_any_order_of_faces():
    rock, rng = levels.rock(1, 16), np.random.default_rng(0)
    copies = [(rock + at).astype(np.float32).astype(float) for at in ((0, 1, 0), (90.3, 1, 0))]
    assert lines(fitted(*map(rng.permutation, copies))[0]) == lines(fitted(*copies)[0])


def files_of(soups):
    return [lines(fitted(soup, plane=0.0)[0]) for soup in soups]


@pytest.mark.once
def test_another_machine_gives_the_same_files(scene):
    soups = [yard(), levels.globe(5, 12, 3, 0), *(soup for _, soup in props.every())]
    assert elsewhere(files_of, soups) == files_of(soups)


def test_the_last_digit_does_not_choose_between_two_points_equally_near(monkeypatch):
    monkeypatch.setattr(nearest, "_SLICE", 40)
    wall = np.array([(3.0, y, z) for y in range(10) for z in range(10)])
    other = wall + np.random.default_rng(0).normal(size=wall.shape) * (1e-15, 0, 0)
    between = wall + np.array([1, 0, 0.5])
    assert Nearest(other).to(between)[0].tolist() == Nearest(wall).to(between)[0].tolist()


def faces_of_the_spots(soup):
    return staged(soup)[2].faces.tolist()


@pytest.mark.once
def test_spots_at_one_point_keep_their_order_on_another_machine():
    soup = turn(shapes.soup(((0, -1, 0), (4, 0, 4)), ((0, -1, 0), (4, 0, 2))), 0.3)
    assert elsewhere(faces_of_the_spots, soup) == faces_of_the_spots(soup)


@pytest.mark.parametrize("seed", range(5))
def test_a_point_that_no_box_can_hold_changes_none(seed):
    rng = np.random.default_rng(seed)
    cubes, points = rng.uniform(-5, 5, (3, 300)), rng.uniform(-4, 4, (3, 20_000))
    cubes = cubes[:, np.abs(cubes).max(axis=0) > 0.2]
    air, limits = np.vstack([-cubes, cubes]) - 0.1, np.full(6, 3.0)
    found = [
        largest(own, np.ones(own.shape[1]), air, limits, 0.1)
        for own in (points, np.insert(points, 0, 3.9, axis=1))
    ]
    assert found[0].tolist() == found[1].tolist()


def test_stairs_with_one_corner_a_hair_out_of_true_are_still_copied():
    true = shapes.soup(*[((-1, n / 5, -n / 4 - 0.3), (1, n / 5 + 0.06, -n / 4)) for n in range(9)])
    nudged = true + (true == true[40, 0]).all(axis=2)[..., None] * np.array([0.004, -0.008, 0.004])
    before, after = (
        Level.of(finish(auto_fit([Piece("", soup)], Config(METRIC), 0.0)).boxes[0])
        for soup in (true, nudged)
    )
    assert after.corners() == pytest.approx(before.corners(), abs=0.011)


def test_a_floor_that_is_tilted_by_a_hair_leaves_the_wall_on_it_alone():
    def wall(lift):
        floor = np.array(
            [
                [(-15, 0, -15), (-15, 0, 15), (15, lift, 15)],
                [(-15, 0, -15), (15, lift, 15), (15, 0, -15)],
            ]
        )
        screen = shapes.soup(((-9, -0.001, 0), (3, 3, 0.4)))
        level = town_fit(np.concatenate([floor, screen]), (0, 0, 3)).welded.level
        return level.corners()[level.sizes[:, 1] > 2].tolist()

    assert wall(0) == wall(0.002) != []
