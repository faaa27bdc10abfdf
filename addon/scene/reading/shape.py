"""A model boiled down to a few points, to tell whether it has changed."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

ANCHORS = 6
SAME_SHAPE = 3e-6  # of a piece's size and its distance from the origin: single precision


class Shape(NamedTuple):
    """Any edit moves these points. They are in Blender's axes."""

    triangles: int
    middle: np.ndarray
    anchors: np.ndarray  # from the middle: seeded random sums of all vertices

    @classmethod
    def of(cls, points: np.ndarray, count: int) -> "Shape":
        middle = points.mean(axis=0)
        anchors = _weights(len(points)) @ (points - middle)
        return cls(count, middle, anchors)

    @classmethod
    def placed(cls, shapes: Sequence["Shape"], matrices: Sequence[np.ndarray]) -> list["Shape"]:
        if not shapes:
            return []
        (counts, middles, anchors), worlds = zip(*shapes), np.array(matrices)
        linear = worlds[:, :3, :3].transpose(0, 2, 1)
        moved = (np.array(middles)[:, None] @ linear)[:, 0] + worlds[:, :3, 3]
        return list(map(cls, counts, moved, np.array(anchors) @ linear))

    @classmethod
    def joined(cls, parts: list["Shape"]) -> "Shape":
        if len(parts) == 1:
            return parts[0]
        counts, middles, anchors = map(np.array, zip(*parts))
        return cls.of((middles[:, None] + anchors).reshape(-1, 3), int(counts.sum()))

    def is_same(self, now: "Shape") -> bool:
        """But for moving, turning upright and mirroring."""
        unturned = (
            self.triangles == now.triangles and self.anchors.tobytes() == now.anchors.tobytes()
        )
        return unturned or bool(self.moves_to(now))

    def moves_to(self, now: "Shape") -> list[np.ndarray]:
        """The matrices that take it there by moving, turning upright and mirroring, if any do."""
        size = np.abs(self.anchors).max() + np.abs([self.middle, now.middle]).max()
        noise, found = SAME_SHAPE * size + 1e-6, []
        if (
            self.triangles != now.triangles
            or np.abs(self.anchors - now.anchors)[:, 2].max() > noise
        ):
            return []
        after = now.anchors[:, :2] @ (1, 1j)
        for mirror in (1, -1):
            before = self.anchors[:, :2] @ (1, mirror * 1j)
            turn = np.exp(1j * np.angle(np.vdot(before, after)))
            if np.abs(before * turn - after).max() <= noise:
                matrix = np.eye(4)
                matrix[:2, :2] = (turn.real, -turn.imag * mirror), (turn.imag, turn.real * mirror)
                matrix[:3, 3] = now.middle - matrix[:3, :3] @ self.middle
                found.append(matrix)
        return found


@lru_cache(maxsize=32)
def _weights(count: int) -> np.ndarray:
    # RandomState's numbers are the same in every numpy, and saved files depend on them.
    return np.random.RandomState(0).uniform(-1, 1, (ANCHORS, count)) / np.sqrt(count)
