"""Boxes that stop a player on a way which is open on the model, though there is a way past."""

import numpy as np
import pytest

from addon.checks.judge.verdict import judge
from addon.checks.probe import Probe
from addon.core.avatar import METRIC
from addon.core.jobs import finish
from addon.core.kinds import Kind
from addon.core.level import TRIANGLES, Box, Level, turn
from addon.simulation.bodies import apart
from addon.simulation.world import Ground, World
from tests.checks.judge.buildings import pillbox


def terrace(yaw, **more):
    """Eight risers at 45° and 4 m wide, up to a deck. Its stairs stop no shots, nor need to."""

    def placed(spans):
        return [Box.spanning(low, high, yaw, kind) for low, high, kind in spans]

    treads = [((-2, 0, -2), (2, n / 4, 0.25 - n / 4), Kind.STEP) for n in range(1, 9)]
    sides = [((x, 0, -2), (x + 0.4, 4, 0), Kind.WALL) for x in (-2.4, 2)]
    floor = (-9, -0.3, -7), (9, 0, 9), Kind.FLOOR
    deck = (-2.4, 0, -7), (2.4, 2, -2), Kind.FLOOR
    shown = placed([floor, deck, *treads, *sides])
    boxes = shown + placed([((-2.4, 0, -7), (2.4, 1.7, -2), Kind.WALL), *more.values()])
    level = Level.of(boxes, ["Box"] * (len(boxes) - len(more)) + list(more))
    soup = np.concatenate([box.corners()[TRIANGLES] for box in shown])
    return Probe(World(level, METRIC, Ground(None)), (*turn((0, 0, 4), yaw),), models={"": soup})


def stopped(probe):
    found = finish(judge(probe))[0].reasons
    return [f for f in found if f.code != "uncovered"]


@pytest.mark.parametrize("yaw", [0, 0.3, 0.8])
@pytest.mark.parametrize(("right", "code"), [(2, "cut-off"), (0.9, "sealed-opening"), (-1.6, None)])
def test_a_wall_that_a_climber_meets_before_the_next_tread(yaw, right, code):
    """Its top is level with the fourth tread, which is two above where the body first meets it."""
    probe = terrace(yaw, core=((-2, 0, -2), (right, 1, -0.75), Kind.WALL))
    found = stopped(probe)
    assert [(f.code, probe.level.names[f.rows[0]]) for f in found] == [(code, "core")] * bool(code)
    for finding in found:
        assert probe.path(finding.witness)[:, 1].max() == pytest.approx(0.5)
    assert not stopped(terrace(yaw, core=((-2, 0, -2), (right, 0.75, -0.75), Kind.WALL)))


@pytest.mark.parametrize(("kind", "is_meant"), [(Kind.TOP, False), (Kind.CLIP, True)])
def test_a_box_across_most_of_a_stair(kind, is_meant):
    probe = terrace(0.3, bar=((-2.2, 0.9, -1), (0.9, 1.5, -0.9), kind))
    found = stopped(probe)
    assert [probe.level.names[f.rows[0]] for f in found] == ["bar"] * (not is_meant)
    for finding in found:
        assert apart(probe.path(finding.witness)[-1], finding.point) < METRIC.radius


@pytest.mark.parametrize(("into", "is_found"), [(0.1, False), (0.7, True)])
def test_a_jamb_that_stands_into_a_doorway(into, is_found):
    """The doorway is 1.4 m wide. Half of it still lets a player by, but only along the frame."""
    probe = pillbox(ground=30, jamb=((-1, 0, 2.6), (into - 0.7, 2.3, 2.8), Kind.TOP))
    assert [probe.level.names[f.rows[0]] for f in stopped(probe)] == ["jamb"] * is_found
