"""A flight whose last Wall is too high, between walls. In metres."""

import numpy as np
import pytest

from addon.checks.judge.verdict import judge
from addon.checks.probe import Probe
from addon.core.avatar import METRIC
from addon.core.jobs import finish
from addon.core.kinds import Kind
from addon.core.level import Box, Level
from addon.simulation.world import Ground, World
from tests.fitting import shapes

pytestmark = pytest.mark.once


def verdict(shift, spawn, is_jammed):
    """Its treads are shallower than the judge's cells, and the upper floor is the larger."""
    treads, lower = shapes.stairs(11, 0.19, 0.25, 1.2), ((-2, -0.2, 0), (2, 0, 4))
    upper, landing = ((-4, 1.9, -10), (4, 2.09, -2.75)), ((-4, 1.9, -10), (4, 2.09, -2.5))
    walls = [((x, 0, -2.75), (x + 0.2, 5, 0)) for x in (-0.8, 0.6)]
    spans = [(*own, Kind.STEP) for own in treads] + [(*own, Kind.FLOOR) for own in (lower, upper)]
    spans += [(*own, Kind.WALL) for own in walls + [landing] * is_jammed]
    offset = np.array([0, 0, shift])
    level = Level.of([Box.spanning(a + offset, b + offset, kind=kind) for a, b, kind in spans])
    model = shapes.soup(*treads, lower, upper, *walls) + offset
    probe = Probe(World(level, METRIC, Ground(None)), spawn, models={"House": model})
    found, trial = finish(judge(probe))
    ends = trial.spaces.finder.under(np.array([(0, 1, 2), (0, 3, -6)], float))
    assert np.ptp(trial.spaces.areas[ends]) == 0
    return {own.code for own in found.reasons} - {"uncovered"}


@pytest.mark.parametrize("spawn", [None, (0, 0, 2)])
@pytest.mark.parametrize("shift", np.arange(14) * 0.02)
def test_it_is_found_wherever_the_places_fall(shift, spawn):
    assert verdict(shift, spawn, is_jammed=True) & {"cut-off", "sealed-opening"}
    assert not verdict(shift, spawn, is_jammed=False)
