"""Esc is heard only when a job reports, so no stage may do much of its work between two reports."""

import numpy as np
import pytest

from addon.core.jobs import finish, in_batches
from addon.fitting import underfoot
from addon.fitting.skin import skin_of
from addon.simulation import rays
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
