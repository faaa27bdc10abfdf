"""The two maps that are drawn on the floors."""

from typing import NamedTuple

import numpy as np

from ..core.errors import BadInput
from ..core.jobs import Job, within
from ..simulation.bodies import UP
from .probe import Probe
from .reach import reach_of
from .standing import Standing, standing_places

_BATCH = 50_000
_BODY = np.array(
    [[1], [0.6], [0.2]]
)  # eye heights that are shot at: the head, the chest, the knees
_TOO_WIDE = "The level is too wide to map for an avatar this small. Map it in parts"


class FloorMap(NamedTuple):
    feet: np.ndarray  # the middle of each square
    classes: np.ndarray  # its line in the legend
    cell: float
    legend: list[str]  # for the good, the middling and the bad
    normals: np.ndarray | None = None  # where the squares are not level


def _squares(places: Standing) -> np.ndarray:
    """On the even grid, not where the nodes were pushed to."""
    return places.lattice.points[places.free]


def reach_map(probe: Probe) -> Job[FloorMap]:
    if (reach := (yield from reach_of(probe.opened))) is None:
        raise BadInput(_TOO_WIDE)
    places, legend = reach.places, ["Reachable", "No way back", "Out of reach"]
    classes = np.where(reach.returns & reach.reached, 0, np.where(reach.reached, 1, 2))
    return FloorMap(_squares(places), classes[places.free], places.lattice.cell, legend)


def cover_map(probe: Probe, shooter: np.ndarray) -> Job[FloorMap]:
    if (places := (yield from within(standing_places(probe), 0, 0.5))) is None:
        raise BadInput(_TOO_WIDE)
    feet, seen = _squares(places), [np.empty(0, np.int64)]
    for first in range(0, len(feet), _BATCH):
        ways = feet[first : first + _BATCH, None] + UP * probe.avatar.eye * _BODY - shooter
        distances = probe.world.walls.cast(shooter, ways).distances.reshape(-1, len(_BODY))
        clear = distances > np.linalg.norm(ways, axis=2)
        seen.append(np.where(clear.all(axis=1), 2, clear.any(axis=1)))
        yield 0.5 + 0.5 * first / len(feet)
    legend = ["Hidden", "Partly exposed", "Exposed"]
    return FloorMap(feet, np.concatenate(seen), places.lattice.cell, legend)
