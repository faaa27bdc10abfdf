"""Where boxes may go at one yaw, and the search for big ones.

Boxes here are rows of six cell indices: the three lower planes, then the three upper.
"""

import numpy as np

from ...core.level import CORNERS
from .lattice import Planes

_CORNER_COLUMNS = np.where(CORNERS > 0, [3, 4, 5], [0, 1, 2])
_CORNER_SIGNS = np.sign(CORNERS).prod(axis=1).astype(np.int32)
_RETRIES = 3  # rounds of improving each box
_PULLED = 0.3  # the share of faces that such a round pulls in


class Sums:
    """The total of any box of cells, in eight look-ups."""

    def __init__(self, values: np.ndarray) -> None:
        table: np.ndarray = np.zeros(np.add(values.shape, 1), np.int32)
        table[1:, 1:, 1:] = values
        for axis in range(3):
            np.cumsum(table, axis, out=table)
        self._table = table.ravel()
        strides = np.array(table.strides) // table.itemsize
        self._to_corners = np.zeros((6, 8))
        self._to_corners[_CORNER_COLUMNS, np.arange(8)[:, None]] = strides

    def of(self, boxes: np.ndarray) -> np.ndarray:
        return self._table[(boxes @ self._to_corners).astype(np.intp)] @ _CORNER_SIGNS


class Space:
    def __init__(
        self,
        yaw: float,
        planes: Planes,
        solid: np.ndarray,
        near: np.ndarray,
        openings: np.ndarray,
        points: np.ndarray,
    ) -> None:
        """`points` are what the boxes must cover, turned into this space's axes."""
        self.yaw, self.planes, self.points = yaw, planes, points
        self._columns = np.ascontiguousarray(points.T)
        self.solid, self.shape = solid, np.array(solid.shape)
        allowed = np.pad(((solid | near) & ~openings)[1:-1, 1:-1, 1:-1], 1)
        self.cells = cells_of(planes, points)
        self.forbidden = Sums(~allowed)
        self.openings = Sums(openings)

    def is_legal(self, boxes: np.ndarray) -> np.ndarray:
        return self.forbidden.of(boxes) == 0

    def extents(self, boxes: np.ndarray) -> np.ndarray:
        """Cell indices to coordinates."""
        return np.stack([self.planes[n % 3][boxes[..., n]] for n in range(6)], axis=-1)

    def around(self, extents: np.ndarray) -> np.ndarray:
        """Coordinates to the cells that hold them, at least one on each axis."""
        low = cells_of(self.planes, extents[..., :3] + 1e-7)
        high = cells_of(self.planes, extents[..., 3:] - 1e-7)
        return np.concatenate([np.minimum(low, high), np.maximum(low, high) + 1], axis=-1)

    def grow(self, boxes: np.ndarray, orders: np.ndarray) -> np.ndarray:
        """Push each legal box's faces out as far as they go, in its own order."""
        boxes, rows = boxes.copy(), np.arange(len(boxes))
        for faces in orders.T:
            outward, limit = np.where(faces < 3, -1, 1), self.shape[faces % 3]
            step = 1 << int(limit.max()).bit_length()
            while step := step // 2:
                before = boxes[rows, faces]
                boxes[rows, faces] = np.minimum(np.maximum(before + outward * step, 0), limit)
                boxes[rows, faces] = np.where(self.is_legal(boxes), boxes[rows, faces], before)
        return boxes

    def search(
        self, among: np.ndarray, reach: float, tries: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Big legal boxes from seeds among those points, and about how many each covers."""
        slots = np.ravel_multi_index(tuple(self.cells[among].T), tuple(self.shape))
        sums = Sums(np.bincount(slots, None, self.shape.prod()).reshape(self.shape))
        # For each plane, the plane that is `reach` farther out, to the nearest cell.
        wider = [
            np.searchsorted((own[:-1] + own[1:]) / 2, own + side * reach)
            for side in (-1, 1)
            for own in self.planes
        ]

        def worth(boxes: np.ndarray) -> np.ndarray:
            return sums.of(np.stack([wider[n][boxes[:, n]] for n in range(6)], axis=1))

        seeds = self.cells[rng.choice(among, tries)]
        boxes = np.hstack([seeds, seeds + 1])
        boxes = boxes[self.is_legal(boxes)]
        if not len(boxes):
            return boxes, np.empty(0)
        boxes = self.grow(boxes, rng.random(boxes.shape).argsort(axis=1))
        values = worth(boxes)
        for _ in range(_RETRIES):
            # A box is often held back by a face that went too far: pull some in, grow those last.
            pulled = rng.random(boxes.shape) < _PULLED
            sizes = np.tile(boxes[:, 3:] - boxes[:, :3], 2)
            amounts = (rng.random(boxes.shape) ** 2 * sizes * pulled).astype(np.int64) + pulled
            low = np.minimum(boxes[:, :3] + amounts[:, :3], boxes[:, 3:] - 1)
            trials = np.hstack([low, np.maximum(boxes[:, 3:] - amounts[:, 3:], low + 1)])
            trials = self.grow(trials, (rng.random(boxes.shape) + pulled).argsort(axis=1))
            gains = worth(trials)
            better = gains > values
            boxes[better], values[better] = trials[better], gains[better]
        boxes, first = np.unique(boxes, axis=0, return_index=True)
        return boxes, values[first]

    def is_solid(self, points: np.ndarray) -> np.ndarray:
        cells = (np.searchsorted(own[1:-1], points[:, n]) for n, own in enumerate(self.planes))
        return self.solid[tuple(cells)]

    def holds(self, extent: np.ndarray, reach: float = 0.0) -> np.ndarray:
        """The indices of the points within `reach` of a box given by coordinates."""
        low, high = extent[:3, None] - reach, extent[3:, None] + reach
        near = np.flatnonzero(((self._columns >= low) & (self._columns <= high)).all(axis=0))
        points = self.points.take(near, axis=0)
        gaps = np.maximum(np.maximum(extent[:3] - points, points - extent[3:]), 0)
        return near[np.einsum("ij,ij->i", gaps, gaps) <= reach**2]


def cells_of(planes: Planes, points: np.ndarray) -> np.ndarray:
    """Never a cell of the padding."""
    found = [np.searchsorted(own[2:-2], points[..., axis]) + 1 for axis, own in enumerate(planes)]
    return np.stack(found, axis=-1)
