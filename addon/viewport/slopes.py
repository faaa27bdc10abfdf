"""Each Ramp's outline, and an arrow up its slope."""

import numpy as np

from ..core import ramp_shape
from ..core.ramps import Ramp
from . import draw

_COLOR = draw.faded(draw.WHITE, 0.6)  # fainter and thinner than the selection
_ARROW = np.array([(0, 1), (1, 2), (1, 3)])  # tail, tip and two barbs


def corners(ramps: list[Ramp]) -> np.ndarray:
    return np.reshape([ramp_shape.corners(ramp) for ramp in ramps], (-1, 8, 3))


class Slopes:
    def __init__(self, ramps: list[Ramp]) -> None:
        hulls = corners(ramps)
        middle = hulls[:, [2, 3, 6, 7]].mean(axis=1)
        along, across = hulls[:, 6] - hulls[:, 2], hulls[:, 3] - hulls[:, 2]
        length, width = (np.linalg.norm(own, axis=1, keepdims=True) for own in (along, across))
        barb, tip = np.minimum(length, width) / 5, middle + 0.3 * along
        back, aside = tip - along / length * barb, across / width * barb
        points = np.stack([middle - 0.3 * along, tip, back - aside, back + aside], axis=1)
        lines = (4 * np.arange(len(hulls))[:, None, None] + _ARROW).reshape(-1, 2)
        self._meshes = draw.box_edges(hulls, _COLOR), draw.Mesh(points, _COLOR, lines)

    def draw(self) -> None:
        with draw.translucent():
            for mesh in self._meshes:
                mesh.draw(1.5)
