"""Esc is heard only when a job reports, so no stage may do much of its work between two reports."""

import numpy as np
import pytest

from addon.core.jobs import finish, in_batches
from addon.fitting import underfoot
from addon.fitting.skin import skin_of
from addon.simulation import nearest, rays
from tests.fitting import shapes
from tests.fitting.test_structure import CONFIG, staged


@pytest.mark.parametrize(("count", "parts"), [(0, [[]]), (2, [[0, 1]]), (3, [[0, 1], [2]])])
def test_batches_hold_each_row_once(count, parts):
    assert finish(in_batches(list(range(count)).__getitem__, count, 2)) == parts


@pytest.mark.once
def test_the_skin_and_its_footing_spread_their_rays_over_many_reports(monkeypatch):
    """The wall is so long in Z that the skin cannot cut it into batches."""
    regions, viewers, skin = staged(
        shapes.soup(((-2, -1, 0), (2, 0, 400)), ((0, 0, 0), (1, 3, 400)))
    )
    counts, triples = [], rays._triples

    def counted(rows):
        counts[-1] += len(rows)
        return triples(rows)

    monkeypatch.setattr(rays, "_triples", counted)
    for job in (
        skin_of(regions, np.arange(len(regions.triangles)), viewers, CONFIG),
        underfoot.with_footing(skin, regions, viewers, CONFIG),
    ):
        counts[:] = [0]
        for _ in job:
            counts.append(0)
        assert max(counts) < sum(counts) / 2


def test_very_many_points_get_their_trees_only_where_they_are_asked_for(monkeypatch):
    monkeypatch.setattr(nearest, "_SLICE", 100)
    sizes, mesh = [], nearest.MeshRays
    monkeypatch.setattr(nearest, "MeshRays", lambda *a: sizes.append(len(a[0])) or mesh(*a))
    points = np.outer(np.random.default_rng(0).permutation(999), (1.0, 0, 0))
    dots = nearest.Nearest(points)
    [row], [distance] = dots.to(np.array([[450.0, 2, 0]]))
    assert (points[row, 0], distance, sizes) == (450, 2, [100])
    assert len(list(dots.built())) == len(sizes) == 10


@pytest.mark.parametrize("widths", [(1, 1, 1), (0.01, 1, 1), (0, 1, 1), (1, 0, 0.1)])
def test_the_nearest_point_is_found_across_slices(monkeypatch, widths):
    monkeypatch.setattr(nearest, "_SLICE", 40)
    rng = np.random.default_rng(1)
    points, asked = rng.normal(size=(300, 3)) * widths, rng.normal(size=(200, 3)) * 2
    lengths = np.linalg.norm(asked[:, None] - points, axis=2)
    rows, distances = nearest.Nearest(points).to(asked)
    assert distances == pytest.approx(lengths.min(axis=1), abs=1e-5)
    assert distances == pytest.approx(lengths[np.arange(len(asked)), rows], abs=1e-5)
