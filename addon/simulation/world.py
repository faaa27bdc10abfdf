"""A level ready to play in: shots, targets, ground and a player."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.avatar import GAME, Avatar, Marker, Point
from ..core.kinds import CARRIES, STOPS_SHOTS
from ..core.level import Box, Level
from ..core.mover import Mover
from .rays import BoxRays, MeshRays, unit

DOWN = np.array([0.0, -1.0, 0.0])


class Shot(NamedTuple):
    origin: np.ndarray
    end: np.ndarray
    normal: np.ndarray
    distance: float
    outcome: str  # "hit" a target, "blocked" by a wall, or "miss"
    name: str = ""
    box: Box | None = None


@dataclass(frozen=True)
class Ground:
    """What carries the player besides boxes. It stops no shots, as in the game."""

    plane: float | None = 0.0
    terrain: np.ndarray = field(default_factory=lambda: np.empty((0, 3, 3)))  # triangles

    @cached_property
    def rays(self) -> MeshRays:
        return MeshRays.of(self.terrain)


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


def shoot(walls: BoxRays, targets: BoxRays, origin: ArrayLike, directions: ArrayLike) -> list[Shot]:
    """Walls and targets are tested together, and the nearest wins."""
    start, ways = np.asarray(origin, float), unit(directions).reshape(-1, 3)
    sides = [
        ("blocked", walls, walls.cast(start, ways)),
        ("hit", targets, targets.cast(start, ways)),
    ]
    shots = []
    for ray, way in enumerate(ways):
        outcome, rays, hits = sides[int(sides[1][2].distances[ray] < sides[0][2].distances[ray])]
        row, point, normal = hits.rows[ray], hits.points[ray], hits.normals[ray]
        if row < 0:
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

    @cached_property
    def walls(self) -> BoxRays:
        return BoxRays(self.level, STOPS_SHOTS)

    @cached_property
    def floors(self) -> BoxRays:
        return BoxRays(self.level, CARRIES)

    @cached_property
    def mover(self) -> Mover:
        return Mover(self.level, self.avatar, self.height)

    def height(self, origin: Point) -> float:
        """The ground under one point, or -inf."""
        if len(self.ground.terrain):
            return float(self.heights(origin)[0])
        plane, top = self.ground.plane, self.floors.top_below(*origin)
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
            drops = self.ground.rays.distances(starts, np.broadcast_to(DOWN, starts.shape))
            heights = np.fmax(heights, starts[:, 1] - drops)
        return heights
