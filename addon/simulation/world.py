"""A level ready to play in: shots, targets, ground and a player."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.avatar import GAME, Avatar, Marker, Point
from ..core.ground_mesh import GroundMesh
from ..core.kinds import CARRIES, STOPS_SHOTS
from ..core.level import Box, Level
from ..core.mover import Mover
from ..core.slabs import TIE
from ..core.triangles import NO_TRIANGLES, normals_and_areas
from .rays import BoxRays, Hits, MeshRays, unit

DOWN = np.array([0.0, -1.0, 0.0])
_GLANCING = 1e-4  # the sine of the angle below which a triangle's plane tells no distance


class Shot(NamedTuple):
    origin: np.ndarray
    end: np.ndarray
    normal: np.ndarray
    distance: float
    outcome: str  # "hit" a target, "blocked" by a wall or by terrain, or "miss"
    name: str = ""
    box: Box | None = None


@dataclass(frozen=True)
class Ground:
    """What carries the player besides boxes. The terrain stops shots too, unlike the plane."""

    plane: float | None = 0.0
    terrain: np.ndarray = field(default_factory=lambda: np.empty((0, 3, 3)))  # triangles
    meshes: tuple[GroundMesh, ...] = ()  # where the terrain comes from, if that is known

    @classmethod
    def of(cls, plane: float | None, meshes: tuple[GroundMesh, ...]) -> "Ground":
        return cls(plane, np.concatenate([NO_TRIANGLES, *(m.triangles for m in meshes)]), meshes)

    @cached_property
    def rays(self) -> MeshRays:
        return MeshRays.of(self.terrain)

    @cached_property
    def _planes(self) -> np.ndarray:
        """A corner and the normal of each triangle."""
        return np.hstack([self.terrain[:, 0], normals_and_areas(self.terrain)[0]])

    @cached_property
    def _ends(self) -> np.ndarray:
        return np.cumsum([len(mesh.indices) for mesh in self.meshes])

    def mesh_of(self, row: int) -> GroundMesh | None:
        """The one that holds a triangle of the terrain."""
        is_known = self.meshes and row >= 0
        return self.meshes[self._ends.searchsorted(row, "right")] if is_known else None

    def cast(self, origins: ArrayLike, directions: ArrayLike) -> Hits:
        """As `BoxRays.cast`. The tree finds the triangle, and its plane gives the exact hit."""
        starts, ways = np.broadcast_arrays(np.asarray(origins, float), unit(directions))
        starts, ways = starts.reshape(-1, 3), ways.reshape(-1, 3)
        rows, distances = self.rays.cast(starts, ways)
        hit = np.flatnonzero(rows >= 0)
        corners, facing = np.hsplit(self._planes[rows[hit]], 2)
        speeds = np.einsum("ij,ij->i", facing, ways[hit])
        gaps = np.einsum("ij,ij->i", facing, corners - starts[hit])
        exact = np.divide(gaps, speeds, out=distances[hit], where=np.abs(speeds) > _GLANCING)
        distances[hit] = exact.clip(0)
        points, normals = np.full((2, len(rows), 3), np.nan)
        points[hit] = starts[hit] + ways[hit] * distances[hit, None]
        normals[hit] = np.where(speeds[:, None] > 0, -facing, facing)
        return Hits(rows, distances, points, normals)

    def below(self, x: float, y: float, z: float) -> tuple[int, float]:
        """The triangle under one point and its height, or -1 and -inf. Far quicker than `cast`."""
        if not len(self.terrain):
            return -1, -math.inf
        mx, my, mz = self.rays.middle.tolist()
        _, _, row, drop = self.rays.tree.ray_cast((x - mx, y - my, z - mz), (0, -1, 0))
        if row is None:
            return -1, -math.inf
        ax, ay, az, nx, ny, nz = self._planes[row].tolist()
        return row, ay - (nx * (x - ax) + nz * (z - az)) / ny if abs(ny) > _GLANCING else y - drop


def dummies(targets: list[Marker], avatar: Avatar) -> Level:
    """A body and a head for each target, as big as the player, with the head about the eye."""
    head = avatar.eye / 6
    neck = avatar.eye - head / 2
    parts = [
        (neck / 2, (1.4 * avatar.radius, neck, 0.8 * avatar.radius)),
        (avatar.eye, (head, head, head)),
    ]
    boxes = [
        Box(np.add(target.feet, (0, height, 0)), np.array(size), target.yaw)
        for target in targets
        for height, size in parts
    ]
    return Level.of(boxes, [target.name for target in targets for _ in parts])


def shoot(
    walls: BoxRays,
    targets: BoxRays,
    origin: ArrayLike,
    directions: ArrayLike,
    ground: Ground | None = None,
) -> list[Shot]:
    """Walls, targets and terrain are tested together, and the nearest wins."""
    start, ways = np.asarray(origin, float), unit(directions).reshape(-1, 3)
    sides = [
        ("blocked", walls, walls.cast(start, ways)),
        ("hit", targets, targets.cast(start, ways)),
    ]
    land = ground.cast(start, ways) if ground and len(ground.terrain) else None
    shots = []
    for ray, way in enumerate(ways):
        outcome, rays, hits = sides[int(sides[1][2].distances[ray] < sides[0][2].distances[ray])]
        row, point, normal = hits.rows[ray], hits.points[ray], hits.normals[ray]
        if ground and land and land.distances[ray] < hits.distances[ray] - TIE:
            row, distance, point, normal = (column[ray] for column in land)
            name = mesh.name if (mesh := ground.mesh_of(row)) else "Ground"
            shots.append(Shot(start, point, normal, float(distance), "blocked", name))
        elif row < 0:
            shots.append(Shot(start, start + way * 2000, -way, math.inf, "miss"))
        else:
            name, box = rays.level.names[row], rays.level.box(row)
            shots.append(Shot(start, point, normal, float(hits.distances[ray]), outcome, name, box))
    return shots


def cone(direction: ArrayLike, angle: float, count: int, seed: int) -> np.ndarray:
    """Directions spread evenly at random within `angle` of one. A seed always gives the same."""
    ahead = unit(direction)
    side = unit(np.cross(ahead, np.eye(3)[np.abs(ahead).argmin()]))
    spread, spin = np.random.default_rng(seed).random((2, count, 1))
    cos = 1 - spread * (1 - math.cos(angle))
    around = side * np.cos(spin * math.tau) + np.cross(ahead, side) * np.sin(spin * math.tau)
    return ahead * cos + around * np.sqrt(1 - cos**2)


@dataclass(frozen=True, eq=False)
class World:
    level: Level
    avatar: Avatar = GAME
    ground: Ground = field(default_factory=Ground)
    triggers: Level = field(default_factory=lambda: Level.of([]))

    def opened(self, groups: Collection[str]) -> "World":
        return replace(self, level=self.level.opened(groups)) if groups else self

    def triggers_at(self, point: Point) -> list[str]:
        inside = self.triggers.distances(slice(None), np.array(point)) == 0
        return [self.triggers.names[row] for row in np.flatnonzero(inside)]

    def row_under(self, origin: Point) -> int:
        """The box that is the ground under a point, or -1."""
        [row] = self.floors.cast(origin, DOWN).rows.tolist()
        return row if row >= 0 and self.level.bounds[1][row, 1] >= self.height(origin) else -1

    def surface_under(self, origin: Point) -> str:
        """Of the box or the terrain that is the ground under a point."""
        if (row := self.row_under(origin)) >= 0:
            return self.level.surfaces[row]
        row, height = self.ground.below(*origin)
        mesh = self.ground.mesh_of(row)
        return mesh.surface if mesh and height >= self.height(origin) else ""

    @cached_property
    def walls(self) -> BoxRays:
        return BoxRays(self.level, STOPS_SHOTS)

    @cached_property
    def floors(self) -> BoxRays:
        return BoxRays(self.level, CARRIES)

    def reuse_trees(self, before: "World") -> None:
        """Takes over those that were built before an edit, as far as they can be updated."""
        for name in {"walls", "floors"} & vars(before).keys() - vars(self).keys():
            vars(self)[name] = getattr(before, name).updated(self.level)

    @cached_property
    def mover(self) -> Mover:
        return Mover(self.level, self.avatar, self.height)

    def height(self, origin: Point) -> float:
        """The ground under one point, or -inf."""
        plane = self.ground.plane
        top = max(self.floors.top_below(*origin), self.ground.below(*origin)[1])
        return top if plane is None or origin[1] < plane else max(top, plane)

    def heights(self, origins: ArrayLike) -> np.ndarray:
        """The ground under each point, or -inf."""
        starts = np.asarray(origins, float).reshape(-1, 3)
        rows = self.floors.cast(starts, DOWN).rows
        heights = np.full(len(starts), -np.inf)
        # The box's own top, free of the ray's rounding: equality decides who is blocked.
        heights[rows >= 0] = self.level.bounds[1][rows[rows >= 0], 1]
        if (plane := self.ground.plane) is not None:
            heights = np.where(starts[:, 1] >= plane, np.maximum(heights, plane), heights)
        if len(self.ground.terrain):
            heights = np.fmax(heights, self.ground.cast(starts, DOWN).points[:, 1])
        return heights
