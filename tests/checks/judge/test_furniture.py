"""Furniture whose boxes are right is no fault, though it may look like stairs or like nothing."""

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

FLOOR = (-6, -0.2, -6), (6, 0, 6)


def findings(spans, boxes):
    level = Level.of([Box.spanning(*own, kind=Kind.SOLID) for own in (FLOOR, *boxes)])
    model = shapes.soup(FLOOR, *spans)
    probe = Probe(World(level, METRIC, Ground(None)), (0, 0, 4), models={"Room": model})
    return {own.code for own in finish(judge(probe))[0].findings}


@pytest.mark.parametrize(
    ("width", "seat", "top", "is_cut_off"),
    [(1.8, 0.45, 0.7, False), (4, 0.45, 0.7, True), (1.8, 0.5, 1, True), (1.8, 0.32, 0.64, True)],
    ids=["a sofa", "a stage", "too high for one jump", "up stairs"],
)
def test_a_top_that_is_jumped_on_to_is_not_cut_off(width, seat, top, is_cut_off):
    spans = ((0, 0, -0.6), (width, seat, 0)), ((0, 0, -2.4), (width, top, -0.6))
    assert findings(spans, spans) == ({"cut-off"} if is_cut_off else set())


@pytest.mark.parametrize(("out", "found"), [(0.1, set()), (0.7, {"invisible-wall"})])
def test_a_thin_seat_is_something_to_see(out, found):
    seat = np.array([(-3, 0.44, -3), (3, 0.5, -2.6)])
    assert findings([seat], [seat + np.outer((-out, out), (1, 0, 1))]) == found
