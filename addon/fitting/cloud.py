"""Many points, sorted so that those near an upright box are found quickly."""

import math

import numpy as np

_BITS = 14  # of each coordinate that the order goes by
_LEAF, _BRANCH = 32, 64  # points in a leaf, and leaves in a branch


def _interleaved(points: np.ndarray) -> np.ndarray:
    """Morton codes: points with near codes are near in space."""
    cells = (
        (points - points.min(axis=0)) / max(np.ptp(points, axis=0).max(), 1e-12) * (2**_BITS - 1)
    )
    spread = sum(
        ((np.arange(2**_BITS) >> bit) & 1).astype(np.int64) << 3 * bit for bit in range(_BITS)
    )
    x, y, z = np.take(spread, cells.astype(np.int64).T)
    return x | y << 1 | z << 2


class Cloud:
    def __init__(self, points: np.ndarray, margins: np.ndarray) -> None:
        """A point counts as near when it is within its margin."""
        self._count = len(points)
        if not self._count:
            return
        order = np.argsort(_interleaved(points), kind="stable")
        spare = -len(order) % (_LEAF * _BRANCH)
        self._rows = np.pad(order, (0, spare), constant_values=-1).reshape(-1, _LEAF)
        order = np.pad(order, (0, spare), "edge")
        low, high = (points[order] + side * margins[order, None] for side in (-1, 1))
        tiers = []
        for count in (_LEAF, _BRANCH):
            low, high = (
                low.reshape(-1, count, 3).min(axis=1),
                high.reshape(-1, count, 3).max(axis=1),
            )
            tiers.append(np.hstack([low + high, high - low]) / 2)
        self._leaves = np.ascontiguousarray(tiers[0].reshape(-1, _BRANCH, 6).swapaxes(1, 2))
        self._branches = np.ascontiguousarray(tiers[1].T)

    def near(self, origin: np.ndarray, yaw: float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The rows in a box given about an origin, in axes turned by the yaw, and some more."""
        if not self._count:
            return np.empty(0, np.int64)
        cos, sin = math.cos(yaw), math.sin(yaw)
        x, y, z = origin.tolist()
        along = np.array([x * cos - z * sin, y, x * sin + z * cos])
        # For each face: how far a node's nearest corner is along its normal, and the most allowed.
        most = np.concatenate([along + high, -along - low])[:, None]
        a, b = -abs(cos), -abs(sin)
        faces = np.array(
            [
                (cos, 0, -sin, a, 0, b),
                (0, 1, 0, 0, -1, 0),
                (sin, 0, cos, b, 0, a),
                (-cos, 0, sin, a, 0, b),
                (0, -1, 0, 0, -1, 0),
                (-sin, 0, -cos, b, 0, a),
            ]
        )
        chosen = (faces @ self._branches <= most).all(axis=0).nonzero()[0]
        branches, leaves = (faces @ self._leaves[chosen] <= most).all(axis=1).nonzero()
        rows = self._rows.take(chosen[branches] * _BRANCH + leaves, axis=0).ravel()
        return rows[rows >= 0]
