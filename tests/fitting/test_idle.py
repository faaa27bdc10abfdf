"""Steps and Floors that nobody can stand on. In metres."""

import pytest

from addon.core.avatar import METRIC
from addon.core.kinds import Kind
from addon.core.level import Box, turn
from addon.fitting.idle import without_idle_tops

STEP = (0, 0.1, 0), (0.25, 0.2, 2), Kind.STEP


@pytest.mark.parametrize("yaw", [0, 0.7])
@pytest.mark.parametrize(
    ("others", "is_kept"),
    [
        ([], True),
        ([((-1, 0, -1), (0, 3, 3), Kind.WALL)], False),
        ([((-1, 0, -1), (-0.1, 3, 3), Kind.WALL)], True),  # its far edge is out of reach
        ([((-1, 0, -1), (0, 3, 1.5), Kind.WALL)], True),  # and so is its end
        ([((-1, 0, -1), (0, 0.45, 3), Kind.WALL)], True),  # which is stepped over
        ([((-1, 1.7, -1), (0, 3, 3), Kind.WALL)], True),  # which a lower player passes under
        ([((-1, 0, -1), (1, 0.3, 3), Kind.FLOOR)], False),
        ([((-1, 0, -1), (1, 0.15, 3), Kind.FLOOR)], True),
        ([((-1, 2, -1), (1, 2.1, 3), Kind.FLOOR)], True),
        ([((-1, 0, -1), (1, 0.3, 1.2), Kind.FLOOR), ((-1, 0, 1), (1, 0.3, 3), Kind.FLOOR)], False),
        (
            [((-1, 0, -1), (1, 0.3, 0.7), Kind.FLOOR), ((-1, 0, 0.71), (1, 0.3, 3), Kind.FLOOR)],
            True,
        ),
    ],
)
def test_a_step_stays_if_any_part_of_it_can_be_stood_on(others, is_kept, yaw):
    boxes = [Box.spanning(low, high, kind=kind) for low, high, kind in [STEP, *others]]
    boxes = [box._replace(center=turn(box.center, yaw), yaw=yaw) for box in boxes]
    assert len(without_idle_tops(boxes, [], METRIC)) == len(others) + is_kept


def test_one_of_two_steps_that_are_alike_stays():
    step = Box.spanning(*STEP[:2], kind=Kind.STEP)
    assert len(without_idle_tops([step, step], [], METRIC)) == 1
