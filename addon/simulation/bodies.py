"""The game's ground ray and push-out, for many bodies at a time."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.grid import Grid
from ..core.kinds import CARRIES, PUSHES, STOPS_SHOTS
from ..core.level import turn
from ..core.slabs import TIE
from ..core.witness import Move, Walk, point_of
from .world import DOWN, World

UP = np.eye(3)[1]
_SLOWEST = 1.0  # radii a second: a slower walk finds nothing more, and takes countless frames
_BATCH = 50_000  # bodies at a time, which bounds the memory


class Surfaces(NamedTuple):
    """Everything that the ground ray can meet in some columns, sorted by column and height."""

    columns: np.ndarray
    heights: np.ndarray
    rows: np.ndarray  # -1 for the plane or terrain
    standable: np.ndarray  # no other surface lies between it and the eye


@dataclass(eq=False)
class Bodies:
    world: World

    def __post_init__(self) -> None:
        # Always the game's own rule, whichever body the preview uses.
        avatar = self.world.avatar
        crawl = _SLOWEST * avatar.radius
        avatar = replace(
            avatar, body="GAME", speed=max(avatar.speed, crawl), run=max(avatar.run, crawl)
        )
        self.world = replace(self.world, avatar=avatar)
        self.level, self.avatar = self.world.level, self.world.avatar
        self.low, self.high = self.level.bounds
        self.cos, self.sin = np.cos(self.level.yaws), np.sin(self.level.yaws)
        self.halves = np.ascontiguousarray(self.level.sizes.T[::2] / 2)
        self.stops = STOPS_SHOTS[self.level.kinds]
        self.pushes, self.carries = PUSHES[self.level.kinds], CARRIES[self.level.kinds]

    @cached_property
    def near_feet(self) -> Grid:
        reach, avatar = 2 * self.avatar.radius, self.avatar
        low, high = self.low - (reach, avatar.eye, reach), self.high - (-reach, avatar.step, -reach)
        return Grid(low, high, np.flatnonzero(self.pushes))

    @cached_property
    def _underfoot(self) -> Grid:
        tall = np.array([TIE, 1e18, TIE])
        return Grid(self.low - tall, self.high + tall, np.flatnonzero(self.carries))

    @cached_property
    def _near_points(self) -> Grid:
        reach = self.avatar.radius
        return Grid(self.low - reach, self.high + reach, np.arange(len(self.level)))

    def distances(self, points: np.ndarray, which: np.ndarray) -> np.ndarray:
        """To the nearest of the chosen rows. Beyond one radius it may be inf."""
        nearest = np.full(len(points), np.inf)
        if not len(points):  # spares building the grid
            return nearest
        at, rows = self._near_points.containing(points)
        at, rows = at[which[rows]], rows[which[rows]]
        np.minimum.at(nearest, at, self.level.distances(rows, points[at]))
        return nearest

    def surfaces(self, points: np.ndarray) -> Surfaces:
        ground = self.world.ground
        at, rows = self._underfoot.containing(points)
        over = self._is_over(points[at], rows)
        found = [(at[over], self.high[rows[over], 1], rows[over])]
        every = np.arange(len(points))
        if ground.plane is not None:
            found.append((every, np.full(len(points), ground.plane), every * 0 - 1))
        starts = points * (1, 0, 1) + UP * (
            ground.terrain[..., 1].max(initial=-np.inf) + 1 if len(ground.terrain) else 0
        )
        while len(ground.terrain) and len(every) and len(found) < 8:
            drops = ground.rays.distances(starts, np.broadcast_to(DOWN, starts.shape))
            every, starts = every[drops >= 0], (starts + DOWN * drops[:, None])[drops >= 0]
            found.append((every, starts[:, 1], every * 0 - 1))
            starts = starts + DOWN * self.avatar.eye / 2
        columns, heights, rows = map(np.concatenate, zip(*found))
        order = np.lexsort((rows, heights, columns))
        columns, heights, rows = columns[order], heights[order], rows[order]
        highest = np.diff(columns, append=-1) != 0
        standable = highest | (np.diff(heights, append=0) > self.avatar.ray_height)
        return Surfaces(columns, heights, rows, standable)

    def standing(self, points: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Every place to put the feet above or below these points, and the row under each."""
        at = np.reshape(points, (-1, 3))
        columns, heights, rows, standable = self.surfaces(at)
        return (at[columns] * (1, 0, 1) + UP * heights[:, None])[standable], rows[standable]

    def grounded(self, points: ArrayLike) -> np.ndarray:
        """Where the ground ray puts feet that are at these points. -inf high if nowhere."""
        feet = np.array(points, float).reshape(-1, 3)
        for first in range(0, len(feet), _BATCH):
            part = feet[first : first + _BATCH]
            part[:, 1] = self._ground(part + UP * self.avatar.ray_height)
        return feet

    def _ground(self, origins: np.ndarray) -> np.ndarray:
        ground, heights = self.world.ground, np.full(len(origins), -np.inf)
        at, rows = self._underfoot.containing(origins)
        below = self.high[rows, 1] <= origins[at, 1] + TIE
        at, rows = at[below], rows[below]
        over = self._is_over(origins[at], rows)
        np.maximum.at(heights, at[over], self.high[rows[over], 1])
        if ground.plane is not None:
            heights[(origins[:, 1] + TIE >= ground.plane) & (heights < ground.plane)] = ground.plane
        if len(ground.terrain):
            drops = ground.rays.distances(origins, np.broadcast_to(DOWN, origins.shape))
            heights = np.fmax(heights, origins[:, 1] - drops)
        return heights

    def _is_over(self, points: np.ndarray, rows: np.ndarray) -> np.ndarray:
        u, v = self.local(points, rows)
        return (np.abs(u) <= self.halves[0][rows] + TIE) & (np.abs(v) <= self.halves[1][rows] + TIE)

    def local(self, points: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point along the X and Z of the box in the same place of `rows`."""
        x, z = (points[:, n] - self.level.centers[:, n][rows] for n in (0, 2))
        cos, sin = self.cos[rows], self.sin[rows]
        return x * cos - z * sin, x * sin + z * cos

    def touching(self, feet: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
        """Pairs (body, row) where the box pushes a body of that radius, at most twice the own."""
        at, rows = self.near_feet.containing(feet)
        level_with = feet[at] * (1, 0, 1) + UP * self.level.centers[rows, 1:2]
        near = self.level.distances(rows, level_with) < radius
        return at[near], rows[near]

    def relax(
        self, feet: np.ndarray, passes: int = 4, radius: float = 0.0, eye: ArrayLike = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Pushes bodies out, deepest box first. Returns the feet, and which are then free.

        A thinner or shorter body than the avatar's may be given.
        """
        if len(feet) > _BATCH:
            parts = [
                self.relax(part, passes, radius)
                for part in np.array_split(feet, 1 + len(feet) // _BATCH)
            ]
            return np.concatenate([p[0] for p in parts]), np.concatenate([p[1] for p in parts])
        level, radius, feet = self.level, radius or self.avatar.radius, feet.copy()
        at, rows = self.near_feet.containing(feet)
        if np.any(eye):
            low_enough = self.low[rows, 1] <= (feet[:, 1] + eye)[at]
            at, rows = at[low_enough], rows[low_enough]
        for remaining in range(passes, -1, -1):
            local = turn(feet[at] - level.centers[rows], -level.yaws[rows]) * (1, 0, 1)
            beyond = np.abs(local) - level.sizes[rows] / 2
            beyond[:, 1] = -np.inf
            outside = np.linalg.norm(np.maximum(beyond, 0), axis=1)
            depths = radius - np.where(outside > 0, outside, beyond.max(axis=1))
            deepest = np.zeros(len(feet))
            np.maximum.at(deepest, at, depths)
            blocked = deepest > max(self.avatar.stuck, 1e-9)
            if not remaining or not blocked.any():
                break
            pick = np.flatnonzero(blocked[at] & (depths == deepest[at]))
            inside = outside[pick, None] == 0
            ways = np.where(
                inside, np.eye(3)[beyond[pick].argmax(axis=1)], np.maximum(beyond[pick], 0)
            )
            ways *= np.where(local[pick] < 0, -1, 1) / np.linalg.norm(ways, axis=1, keepdims=True)
            feet[at[pick]] += turn(ways, level.yaws[rows[pick]]) * depths[pick, None]
            at, rows = at[blocked[at]], rows[blocked[at]]
        return feet, ~blocked

    def is_free(self, feet: ArrayLike, radius: float = 0.0, eye: ArrayLike = 0.0) -> np.ndarray:
        at = np.reshape(feet, (-1, 3))
        known = np.isfinite(at[:, 1])
        return self.relax(np.where(known[:, None], at, 0), 0, radius, eye)[1] & known

    def stopped_at(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """How far each shot gets before a box or the terrain stops it: inf if it arrives."""
        lines, ground = ends - starts, self.world.ground
        distances = self.world.walls.cast(starts, lines).distances
        if len(ground.terrain):
            distances = np.fmin(distances, ground.rays.distances(starts, lines))
        return np.where(distances <= np.linalg.norm(lines, axis=1), distances, np.inf)

    def walk(self, start: ArrayLike, *stops: ArrayLike, wait: float = 0.0) -> Walk:
        """From stop to stop at walking speed, and then standing for some seconds."""
        speed, rate, points = self.avatar.speed, self.avatar.rate, [start, *stops]
        moves = [Move.toward(a, b, speed, rate) for a, b in zip(points, stops)]
        moves += [Move((0.0, 0.0), math.ceil(wait * rate))] * (wait > 0)
        return Walk(point_of(start), tuple(moves))

    def path(self, walk: Walk) -> np.ndarray:
        return walk.path(self.world.mover)


def apart(a: np.ndarray, b: ArrayLike) -> np.ndarray:
    """Distance seen from above."""
    offsets = a - b
    return np.sqrt(offsets[..., 0] ** 2 + offsets[..., 2] ** 2)
