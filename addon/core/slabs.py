"""Exact rays against upright boxes, by the game's rule: only faces seen from outside count."""

from typing import Any

import numpy as np

from .level import Level

TIE = 1e-9  # distances this close are equal, and the box listed first wins


class Slabs:
    def __init__(self, level: Level) -> None:
        turned = np.cos(level.yaws), np.sin(level.yaws)
        self._table = np.array([*level.centers.T, *level.sizes.T / 2, *turned])

    def enter(
        self, rows: Any, origins: np.ndarray, directions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Where each ray enters the box in the same place of `rows`: inf for a miss.

        Rays are columns here, shaped (3, n). Also returns the box axis of the face entered.
        """
        cx, cy, cz, hx, hy, hz, cos, sin = self._table.take(rows, axis=1)
        x, z = origins[0] - cx, origins[2] - cz
        dx, dy, dz = directions
        near, far = [], []
        # A ray that runs along a face gives 0/0 there, which fmax and fmin pass over.
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            for start, speed, half in (
                (x * cos - z * sin, dx * cos - dz * sin, hx),
                (origins[1] - cy, dy, hy),
                (x * sin + z * cos, dx * sin + dz * cos, hz),
            ):
                ahead = np.copysign(half, speed)
                near.append((-ahead - start) / speed)
                far.append((ahead - start) / speed)
        enters = np.fmax(np.fmax(near[0], near[1]), near[2])
        leaves = np.fmin(np.fmin(far[0], far[1]), far[2])
        axis = (enters != near[0]) * (1 + (enters != near[1]))
        hits = (enters >= -TIE) & (enters <= leaves)
        return np.where(hits, np.maximum(enters, 0.0), np.inf), axis

    def normals(self, rows: np.ndarray, axis: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """The outward normals, shaped (3, n), of the faces that `enter` named."""
        cos, sin = self._table[6][rows], self._table[7][rows]
        on_x, on_z = axis == 0, axis == 2
        normals = np.array([cos * on_x + sin * on_z, axis == 1, cos * on_z - sin * on_x])
        return normals * -np.sign((normals * directions).sum(axis=0)) + 0.0
