"""Boxes as extents: six distances from an origin, along their own -X, -Y, -Z, +X, +Y and +Z."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..core.level import Box, turn

BOTTOM, TOP, SIDES = 1, 4, [0, 2, 3, 5]
_BATCH = 8192  # vectors: for a larger product BLAS starts threads, and loses time by it
_SIDEWAYS = 0.35  # how much a face counts as looking at air that it only passes


@dataclass(eq=False)
class Patch:
    origin: np.ndarray
    yaw: float
    extent: np.ndarray
    facing: np.ndarray  # 1 for the faces that trim may stand out from
    fronts: dict[int, float]  # where those would lie in the seed's face
    is_band: bool = False  # one of an even slope's steps, which are all kept

    @classmethod
    def of(cls, box: Box) -> "Patch":
        broad = np.tile(np.eye(3)[box.size.argmin()], 2)
        return cls(box.center, box.yaw, np.tile(box.size / 2, 2), broad, {})

    def box(self) -> Box:
        middle = turn((self.extent[3:] - self.extent[:3]) / 2, self.yaw)
        return Box(self.origin + middle, self.extent[:3] + self.extent[3:], self.yaw)


@lru_cache(maxsize=8)
def _axes(yaws: tuple[float, ...]) -> np.ndarray:
    axes = np.zeros((len(yaws), 6, 4), np.float32)
    axes[:, 3, 0] = axes[:, 5, 2] = np.cos(yaws)
    axes[:, 5, 0] = np.sin(yaws)
    axes[:, 3, 2], axes[:, 4, 1] = -axes[:, 5, 0], 1
    axes[:, :3] = -axes[:, 3:]
    axes[..., 3] = -1
    return axes


def outward(vectors: np.ndarray, yaws: np.ndarray) -> np.ndarray:
    """Vectors (n, 3) along the six faces of a box at each yaw: (yaws, 6, n).

    A fourth column is subtracted from all six.
    """
    columns = np.ascontiguousarray(vectors.T, np.float32)
    axes = _axes(tuple(yaws.tolist()))[..., : len(columns)]
    found = np.empty((len(yaws), 6, len(vectors)), np.float32)
    for first in range(0, len(vectors), _BATCH):
        np.matmul(axes, columns[:, first : first + _BATCH], out=found[..., first : first + _BATCH])
    return found


def inflate(
    air: np.ndarray,
    ways: np.ndarray,
    yaws: np.ndarray,
    start: np.ndarray,
    rates: np.ndarray,
    limit: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Moves all faces out at their rates. At each point of air, a face stops short of it.

    That is one which has only just got there and looks its way, so that a box is not cut short
    sideways by the air in front of it. Takes several boxes at once. Gives their extents, and the
    point that stopped each face, or -1.
    """
    extents, stops = limit.copy(), np.full(limit.shape, -1)
    if not air.shape[2]:
        return extents, stops
    times = air - start[..., None].astype(np.float32)
    times *= (1 / rates[..., None]).astype(np.float32)
    swallowed = times.max(axis=1)
    np.putmask(swallowed, (air >= limit[..., None].astype(np.float32)).any(axis=1), np.inf)
    boxes, axes = np.arange(len(air)), _axes(tuple(yaws.tolist()))[..., :3]
    cuts, chosen = np.full(len(air), np.inf, np.float32), np.zeros(len(air), np.int64)
    while True:
        first = swallowed.argmin(axis=1)
        met = swallowed[boxes, first] < np.inf
        if not len(live := met.nonzero()[0]):
            return extents, stops
        first = first[live]
        looks = np.matmul(axes[live], ways[first, :, None])[..., 0]
        looks = np.maximum(looks, 0) + _SIDEWAYS
        lateness = times[live, :, first]
        faces = np.where(lateness > 0, lateness * looks, lateness).argmax(axis=1)
        at = air[live, faces, first]
        extents[live, faces], stops[live, faces] = at, first
        cuts[live], chosen[live] = at, faces
        np.putmask(swallowed, air[boxes, chosen] >= cuts[:, None], np.inf)
