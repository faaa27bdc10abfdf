"""Simplified ground is measured against the triangles that it came from."""

from collections import Counter

import numpy as np
import pytest

from addon.core import decimate, ground_mesh
from addon.core.decimate import simplified
from addon.core.ground_mesh import indexed
from addon.core.triangles import NO_TRIANGLES, sample
from addon.simulation.rays import MeshRays
from addon.simulation.world import DOWN, Ground
from tests.terrain import grid, hills

TOLERANCE = 0.2


def ball():
    up, around = np.meshgrid(np.linspace(0, np.pi, 60), np.linspace(0, 2 * np.pi, 120))
    points = [np.sin(up) * np.cos(around), np.cos(up), np.sin(up) * np.sin(around)]
    return grid(20 * np.stack(points, axis=-1))


def with_a_hole(soup):
    return soup[np.linalg.norm(soup.mean(axis=1)[:, ::2], axis=1) > 30]


def with_a_cliff(soup):
    soup[..., 1] += 9 * (soup[..., 0] > 10)
    return soup


FIELDS = {
    "rolling": hills(100),
    "rough": hills(100, roughness=0.03),
    "upside down": hills(100)[:, ::-1],
    "holed": with_a_hole(hills(100)),
    "cliff": with_a_cliff(hills(100)),
    "far out": hills(100) + np.array([10_000, 0, -10_000]),
}


def border(positions, indices):
    edges = positions[np.stack([indices, np.roll(indices, 1, axis=1)], axis=2)].reshape(-1, 2, 3)
    counts = Counter(frozenset(map(tuple, edge)) for edge in edges.tolist())
    return {edge for edge, count in counts.items() if count == 1}


@pytest.mark.parametrize("name", FIELDS)
def test_the_height_stays_within_the_tolerance_and_the_border_stays(name):
    soup = FIELDS[name]
    positions, indices = simplified(soup, TOLERANCE)
    assert len(indices) < 0.5 * len(soup)
    assert border(positions, indices) == border(*indexed(soup))
    points = np.vstack(
        [
            sample(soup, 1).points,
            (soup * 0.9998 + 0.0001 * (soup.sum(1, keepdims=True) - soup)).reshape(-1, 3),
        ]
    )
    starts = points + np.array([0, 50, 0])
    drops = Ground(None, positions[indices]).cast(starts, DOWN).distances
    assert np.isfinite(drops).mean() > 0.98  # the others are on the border
    assert np.abs(drops[np.isfinite(drops)] - 50).max() <= TOLERANCE + 2e-3


def test_a_closed_shape_stays_closed_and_close():
    positions, indices = simplified(soup := ball(), TOLERANCE)
    assert len(indices) < 0.6 * len(soup) and not border(positions, indices)
    for one, other in ((soup, positions[indices]), (positions[indices], soup)):
        assert MeshRays.of(other).clearances(sample(one, 0.5).points, 9).max() <= TOLERANCE


def test_pauses_for_the_keyboard_do_not_change_the_result(monkeypatch):
    whole = simplified(soup := with_a_hole(hills(20)), TOLERANCE)
    for module in (decimate, ground_mesh):
        monkeypatch.setattr(module, "STINT", 77)
    assert all(map(np.array_equal, simplified(soup, TOLERANCE), whole))


def test_level_ground_needs_little_more_than_its_border():
    assert len(simplified(hills(64) * (1, 0, 1), TOLERANCE)[1]) < 400


def test_nothing_and_mere_lines_give_nothing():
    for soup in (NO_TRIANGLES, np.zeros((4, 3, 3)), hills(4) * (1, 0, 0)):
        assert [len(array) for array in simplified(soup, TOLERANCE)] == [0, 0]


@pytest.mark.parametrize("offset", [0, 700, 1500, 30_000])
def test_blenders_precision_does_not_change_the_numbers(offset):
    positions, indices = simplified(hills(20) + offset, TOLERANCE)
    again = indexed(positions[indices].astype(np.float32))
    assert np.array_equal(again[0], positions) and np.array_equal(again[1], indices)
