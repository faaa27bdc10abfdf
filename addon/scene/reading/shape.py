"""A model boiled down to a few points, to tell whether it has changed."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

ANCHORS = 6
SAME_SHAPE = 3e-6  # of a piece's size and its distance from the origin: single precision

_WAVES = np.random.RandomState(1).uniform(-6, 6, (ANCHORS, 4))  # a direction and a phase each


class Shape(NamedTuple):
    """Any edit moves these points. They are in Blender's axes."""

    triangles: int
    middle: np.ndarray
    anchors: np.ndarray  # from the middle: seeded random sums of all vertices

    @classmethod
    def of(cls, points: np.ndarray, count: int, ordered: bool = True) -> "Shape":
        """Unless `ordered`, a vertex is weighed by its place and not its number. Then the order
        does not matter, but Apply does."""
        middle = points.mean(axis=0)
        offsets = points - middle
        if ordered:
            return cls(count, middle, _weights(len(points)) @ offsets)
        phases = _WAVES[:, :3] @ offsets.T / max(np.abs(offsets).max(), 1e-30) + _WAVES[:, 3:]
        return cls(count, middle, np.cos(phases) @ offsets / np.sqrt(len(points)))

    @classmethod
    def from_points(cls, count: int, points: list[list[float]]) -> "Shape":
        middle, *anchors = np.array(points, float)
        return cls(count, middle, np.reshape(anchors, (ANCHORS, 3)))

    @property
    def points(self) -> list[list[float]]:
        return [self.middle.tolist(), *self.anchors.tolist()]

    @classmethod
    def placed(cls, shapes: Sequence["Shape"], matrices: Sequence[np.ndarray]) -> list["Shape"]:
        if not shapes:
            return []
        (counts, middles, anchors), worlds = zip(*shapes), np.array(matrices)
        linear = worlds[:, :3, :3].transpose(0, 2, 1)
        moved = (np.array(middles)[:, None] @ linear)[:, 0] + worlds[:, :3, 3]
        return list(map(cls, counts, moved, np.array(anchors) @ linear))

    @classmethod
    def joined(cls, parts: list["Shape"], ordered: bool = True) -> "Shape":
        if len(parts) == 1:
            return parts[0]
        counts, middles, anchors = map(np.array, zip(*parts))
        if ordered:
            return cls.of((middles[:, None] + anchors).reshape(-1, 3), int(counts.sum()))
        offsets = middles[:, None] - middles.mean(axis=0) + anchors
        weights = np.cos(_WAVES[:, 0] * np.log1p(np.linalg.norm(offsets, axis=2)) + _WAVES[:, 3])
        sums = (weights[..., None] * offsets).sum(axis=0) / np.sqrt(len(parts))
        return cls(int(counts.sum()), middles.mean(axis=0), sums)

    def noise(self, now: "Shape") -> float:
        size = np.abs(self.anchors).max() + np.abs([self.middle, now.middle]).max()
        return SAME_SHAPE * size + 1e-6

    def moves_to(self, now: "Shape") -> list[np.ndarray]:
        """The matrices that take it there by moving, turning upright and mirroring, if any do."""
        noise, found = self.noise(now), []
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


def is_upright_move(matrices: np.ndarray) -> np.ndarray:
    """Whether each only moves, turns about the vertical, and mirrors."""
    linear = matrices[..., :3, :3]
    error = np.abs(linear @ np.swapaxes(linear, -1, -2) - np.eye(3)).max(axis=(-1, -2))
    return np.maximum(error, np.abs(linear[..., 2, :] - (0, 0, 1)).max(axis=-1)) < SAME_SHAPE


def are_carried(
    pairs: Sequence[tuple[Shape, Shape]], owners: np.ndarray, moves: np.ndarray
) -> np.ndarray:
    """Whether each move is upright, and takes the first shape of its owner's pair to the second."""
    (counts, middles, anchors), now = (
        [np.array(column)[owners] for column in zip(*side)] for side in zip(*pairs)
    )
    linear = moves[:, :3, :3].transpose(0, 2, 1)
    shifted = (middles[:, None] @ linear)[:, 0] + moves[:, :3, 3] - now[1]
    miss = np.maximum(np.abs(anchors @ linear - now[2]).max(axis=(1, 2)), np.abs(shifted).max(1))
    sizes = np.abs(anchors).max(axis=(1, 2)) + np.abs(np.hstack([middles, now[1]])).max(axis=1)
    return (counts == now[0]) & (miss <= SAME_SHAPE * sizes + 1e-6) & is_upright_move(moves)


@lru_cache(maxsize=32)
def _weights(count: int) -> np.ndarray:
    # RandomState's numbers are the same in every numpy, and saved files depend on them.
    return np.random.RandomState(0).uniform(-1, 1, (ANCHORS, count)) / np.sqrt(count)
