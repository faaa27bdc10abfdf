"""Many points, sorted so that those near an upright box are found quickly."""

import math

import numpy as np

_LEAF, _BRANCH = 32, 64  # points in a leaf, and leaves in a branch


def _interleaved(points: np.ndarray) -> np.ndarray:
    """Morton codes: points with near codes are near in space."""
    cells = (points - points.min(axis=0)) / max(np.ptp(points, axis=0).max(), 1e-12) * 0xFFFF
    cells = cells.astype(np.int64)
    codes = np.zeros(len(points), np.int64)
    for bit in range(16):
        codes |= (((cells >> bit) & 1) << (3 * bit + np.arange(3))).sum(axis=1)
    return codes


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
        self._tiers: list[np.ndarray] = []
        for count in (_LEAF, _BRANCH):
            low, high = (
                low.reshape(-1, count, 3).min(axis=1),
                high.reshape(-1, count, 3).max(axis=1),
            )
            self._tiers.insert(0, np.hstack([low + high, high - low]) / 2)

    def near(self, origin: np.ndarray, yaw: float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The rows in a box given about an origin, in axes turned by the yaw, and some more."""
        if not self._count:
            return np.empty(0, np.int64)
        cos, sin = math.cos(yaw), math.sin(yaw)
        to_box = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
        middle, half = origin @ to_box + (low + high) / 2, (high - low) / 2

        def meets(nodes: np.ndarray) -> np.ndarray:
            gaps = np.abs(nodes[:, :3] @ to_box - middle) - nodes[:, 3:] @ np.abs(to_box) - half
            return (gaps[:, 0] <= 0) & (gaps[:, 1] <= 0) & (gaps[:, 2] <= 0)

        branches, leaves = self._tiers
        chosen = (np.flatnonzero(meets(branches))[:, None] * _BRANCH + np.arange(_BRANCH)).ravel()
        rows = self._rows[chosen[meets(leaves.take(chosen, axis=0))]].ravel()
        return rows[rows >= 0]
