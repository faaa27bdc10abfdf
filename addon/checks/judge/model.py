"""The models as one surface, and what a shot or a body meets on it."""

from functools import cached_property

import numpy as np

from ...core.triangles import NO_TRIANGLES
from ...simulation.columns import Faces
from ...simulation.rays import MeshRays, anchor_of


def quoted(piece: str) -> str:
    """For a message. The terrain has no name."""
    return f'"{piece}"' if piece else "the Ground"


class Model:
    def __init__(
        self, pieces: dict[str, np.ndarray], terrain: np.ndarray, scenery: np.ndarray
    ) -> None:
        """The terrain is the level's own Ground. It is part of the surface, and of no piece.
        Scenery may have boxes, and needs none."""
        self._scenery, pieces = scenery, {name: soup for name, soup in pieces.items() if len(soup)}
        self._names = [*pieces, ""]
        self._ends = np.cumsum([len(soup) for soup in pieces.values()], dtype=np.int64)
        self.soup = np.concatenate([NO_TRIANGLES, *pieces.values(), terrain])
        self.first_of_terrain = len(self.soup) - len(terrain)
        self.faces = Faces.of(self.soup)
        self.normals, self.area = self.faces.normals, float(self.faces.areas.sum())

    @cached_property
    def bounds(self) -> np.ndarray:
        ends = [(a.min(), b.max()) for a, b in zip(self.faces.low.T, self.faces.high.T) if len(a)]
        return np.transpose(ends or [(0.0, 0.0)] * 3)

    @cached_property
    def anchor(self) -> np.ndarray:
        return anchor_of(self.bounds)

    @cached_property
    def rays(self) -> MeshRays:
        return MeshRays.of(self.soup, self.anchor)

    @cached_property
    def scenery(self) -> MeshRays:
        return MeshRays.of(self._scenery)

    def piece_at(self, point: np.ndarray) -> str:
        [face], _ = self.rays.nearest_faces(np.reshape(point, (1, 3)))
        return self._names[int(np.searchsorted(self._ends, face, "right"))]

    def met(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """How far each line gets: inf if it arrives."""
        return self.rays.cast(starts, ends - starts, np.linalg.norm(ends - starts, axis=1))[1]
