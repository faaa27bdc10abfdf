"""Boxes that stop a player on a way which is open on the model, though there is a way past."""

import numpy as np
import pytest

from addon.checks.judge.strides import footing_of
from addon.checks.judge.verdict import judge
from addon.checks.judge.walks import try_feet
from addon.checks.probe import Probe
from addon.core.avatar import METRIC
from addon.core.jobs import finish
from addon.core.kinds import Kind
from addon.core.level import TRIANGLES, Box, Level, turn
from addon.simulation.bodies import apart
from addon.simulation.world import Ground, World
from tests.checks.judge.buildings import SCALES, pillbox
from tests.fitting import levels, shapes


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


def test_every_box_that_stops_the_climber_is_named():
    cores = {
        name: ((-2, 0, -2), (0.9, top, -0.75), Kind.WALL) for name, top in (("a", 1), ("b", 0.95))
    }
    (finding,) = stopped(terrace(0, **cores))
    assert finding.message.startswith('"a" and "b" ')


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


def broad_stairs(yaw, bar):
    """Eight worn steps, 10 m wide, whose risers slope at 45°. A box on the fourth is so wide."""
    floor, deck = ((-9, -0.3, -9), (9, 0, 9)), ((-5, 0, -9), (5, 1.6, -3.2))
    treads = [((-5, 0, -3.3), (5, n * 0.2, 0.3 - n * 0.4)) for n in range(1, 9)]
    outline = [(n * 0.2, 0.4 - n * 0.4 - z) for n in range(9) for z in (0.2, 0.4)]
    rows = np.array([[(x, y, z) for x in (-5, 5)] for y, z in outline])
    worn = turn(levels.sheet(rows), yaw)
    shown = [Box.spanning(*span, yaw).corners()[TRIANGLES] for span in (floor, deck)]
    boxes = [Box.spanning(*span, yaw, Kind.FLOOR) for span in (floor, deck, *treads)]
    boxes += [Box.spanning((-5, 0, -9), (5, 1.3, -3.2), yaw, Kind.WALL)]
    boxes += [Box.spanning((-bar / 2, 0.8, -1.5), (bar / 2, 1.25, -1.3), yaw, Kind.TOP)]
    level = Level.of(boxes, ["Box"] * (len(boxes) - 1) + ["bar"])
    world, soup = World(level, METRIC, Ground(None)), np.concatenate([*shown, worn])
    return Probe(world, (*turn((0, 0, 4), yaw),), models={"": soup})


@pytest.mark.parametrize("yaw", [0, 0.3, 0.8])
@pytest.mark.parametrize(("bar", "is_found"), [(0.6, False), (2.4, True)])
def test_a_box_across_a_quarter_of_broad_worn_stairs(yaw, bar, is_found):
    probe = broad_stairs(yaw, bar)
    assert [probe.level.names[f.rows[0]] for f in stopped(probe)] == ["bar"] * is_found


@pytest.mark.parametrize("yaw", [0, 0.4, 1.1])
@pytest.mark.parametrize(("out", "is_found"), [(0.14, False), (0.5, True)])
def test_a_wall_that_runs_on_past_a_corner(yaw, out, is_found):
    probe = pillbox(yaw=yaw, ground=30, right=((2.5, 0, -3), (3, 3, 3 + out)))
    found = stopped(probe)
    assert [probe.level.names[f.rows[0]] for f in found] == ["right"] * is_found
    for finding in found:
        assert apart(probe.path(finding.witness)[-1], finding.point) < METRIC.radius


@pytest.mark.parametrize("yaw", [0, 0.3])
@pytest.mark.parametrize("is_missing", [False, True])
def test_a_tread_is_missing_from_stairs_with_high_risers(yaw, is_missing):
    """The feet there are no lower than on the tread before it."""
    spans = [((-30, -0.3, -30), (30, 0, 30)), *shapes.stairs(5, 0.5, 0.6, 4)]
    boxes = [Box.spanning(*span, yaw, Kind.STEP) for span in spans]
    soup = np.concatenate([box.corners()[TRIANGLES] for box in boxes])
    world = World(Level.of(boxes[:3] + boxes[3 + is_missing :]), METRIC, Ground(None))
    trial = finish(judge(Probe(world, (*turn((0, 0, 4), yaw),), models={"": soup})))[1]
    found = finish(try_feet(trial, finish(footing_of(trial))))
    assert ["sinks 0.50" in own.finding.message for own in found] == [True] * is_missing


@pytest.mark.parametrize("z", np.linspace(2.6, 2.85, 6))
@pytest.mark.parametrize(("headroom", "is_passed"), [(1.55, False), (1.75, True)])
def test_a_board_that_hangs_too_low_in_a_doorway_shuts_the_model_too(z, headroom, is_passed):
    board = (-0.8, headroom, z), (0.8, 2.4, z + 0.005)
    verdict, trial = finish(judge(pillbox(yaw=0, models={"Board": board}, board=board)))
    assert verdict.is_good
    assert (trial.spaces.played_under(np.array([(0, 1.0, 0)]))[0] >= 0) == is_passed


@pytest.mark.parametrize("avatar", SCALES)
@pytest.mark.parametrize("top", [0.4, 3])
@pytest.mark.parametrize(("radii", "is_found"), [(0.4, False), (0.85, True)])
def test_the_floor_underfoot_is_no_cause_to_be_held(avatar, top, radii, is_found):
    """It is nearer to the player's shins than the wall is, which this box stands out of."""
    out = radii * avatar.radius / SCALES[avatar]
    found = stopped(
        pillbox(avatar, ground=6, spawn=(0, 0, 5), slab=((-3 - out, 0, -3), (-2.9, top, 3)))
    )
    assert [f.message.startswith('"slab" holds the player') for f in found] == [True] * is_found


@pytest.mark.parametrize("avatar", SCALES)
def test_a_kerb_just_over_a_step_is_cause_enough(avatar):
    kerb = (-4, 0, -3), (-2.9, 1.05 * avatar.step / SCALES[avatar], 3)
    assert not stopped(pillbox(avatar, ground=6, spawn=(0, 0, 5), models={"Kerb": kerb}, kerb=kerb))
