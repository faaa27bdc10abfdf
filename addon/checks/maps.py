"""The two maps that are drawn on the floors."""

from typing import NamedTuple

import numpy as np

from ..core.errors import BadInput
from ..core.jobs import Job, within
from ..simulation.bodies import UP
from .probe import Probe
from .reach import Reach

_BATCH = 50_000


class FloorMap(NamedTuple):
    feet: np.ndarray  # the middle of each square
    classes: np.ndarray  # its line in the legend
    cell: float
    legend: list[str]  # for the good, the middling and the bad
    normals: np.ndarray | None = None  # where the squares are not level


def _squares(reach: Reach) -> np.ndarray:
    """On the even grid, not where the nodes were pushed to."""
    if reach.too_large:
        raise BadInput("The level is too wide to map for an avatar this small. Map it in parts")
    return (reach.column_points(reach.columns) + UP * reach.feet[:, 1:2])[reach.free]


def reach_map(probe: Probe) -> Job[FloorMap]:
    reach = Reach(probe.opened)
    yield from reach.build()
    classes = np.where(reach.returns & reach.reached, 0, np.where(reach.reached, 1, 2))
    legend = ["Reachable", "No way back", "Out of reach"]
    return FloorMap(_squares(reach), classes[reach.free], reach.cell, legend)


def cover_map(probe: Probe, shooter: np.ndarray) -> Job[FloorMap]:
    reach = Reach(probe)
    yield from within(reach.place_nodes(), 0, 0.5)
    feet, seen = _squares(reach), []
    for first in range(0, len(feet), _BATCH):
        aims = feet[first : first + _BATCH, None] + UP * probe.avatar.eye * np.array(
            [[1], [0.6], [0.2]]
        )
        ways = aims - shooter
        clear = probe.world.walls.cast(shooter, ways).distances.reshape(-1, 3) > np.linalg.norm(
            ways, axis=2
        )
        seen.append(np.where(clear.all(axis=1), 2, clear.any(axis=1)))
        yield 0.5 + 0.5 * first / len(feet)
    legend = ["Hidden", "Partly exposed", "Exposed"]
    return FloorMap(feet, np.concatenate([np.empty(0, np.int64), *seen]), reach.cell, legend)
