"""Questions that the checks ask of a level, many points at a time."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.avatar import Point
from ..core.graph import components, members
from ..core.grid import runs, touching
from ..core.lengths import NOTICED
from ..core.level import Box, Level, turn
from ..core.weld import LEAST_OPENING
from ..core.witness import Move, Walk, point_of
from ..simulation.bodies import Bodies, apart
from .judge.memory import Memory
from .tolerances import SETTLE

_SKIN = NOTICED  # radii: a face this near to a group's boxes all over is part of that group
_MOST_SPOTS = 12  # to each side of a top's middle
_STRIDE = 1 / 3  # radii between the places that an approach tries
_RUN_UP = 5  # of those, so that there is something to watch
_FRAME = 1 / 8, 1 / 2  # radii that the judge's players walk in one frame
_SAME_FLOOR = 0.6  # eye heights: ground that is farther above or below is another storey


@dataclass(eq=False)
class Probe(Bodies):
    spawn: Point | None = None
    opening: float = 0.0  # the smallest that is meant; 0 takes a tenth of the radius
    models: dict[str, np.ndarray] = field(default_factory=dict)  # triangles that need colliders
    scenery: np.ndarray = field(default_factory=lambda: np.empty((0, 3, 3)))  # and that need none
    owners: dict[int, str] = field(default_factory=dict)  # the model that a row belongs to
    fixed: frozenset[int] = frozenset()  # rows that cannot be edited one by one
    more_spawns: tuple[Point, ...] = ()
    focus: np.ndarray | None = None  # marks the only rows that are worth looking at
    in_play: Callable[[np.ndarray], np.ndarray] | None = None  # for feet, if that is known
    assumes_plane: bool = False  # the game has not been told of the ground plane
    memory: Memory | None = None  # of the walks that the last check played
    is_opened: bool = False
    in_ramps: frozenset[int] = frozenset()  # rows

    def __post_init__(self) -> None:
        super().__post_init__()
        self.least_opening = self.opening or self.avatar.radius * LEAST_OPENING

    @property
    def spawns(self) -> list[Point]:
        return [self.spawn, *self.more_spawns] if self.spawn else []

    def paced(self, speed: float) -> float:
        """That speed, unless a frame at it is too short or too long to tell anything."""
        least, most = (share * self.avatar.radius * self.avatar.rate for share in _FRAME)
        return min(max(speed, least), most)

    @cached_property
    def opened(self) -> "Probe":
        """With every group out of the way, and the part of the models that its boxes stand for."""
        grouped = self.level.groups != ""
        if not grouped.any():
            return self
        models = {}
        for name, soup in self.models.items():
            gaps = self.distances(soup.reshape(-1, 3), grouped).reshape(-1, 3)
            models[name] = soup[(gaps > _SKIN * self.avatar.radius).any(axis=1)]
        return replace(
            self,
            world=self.world.opened(set(self.level.groups[grouped])),
            models=models,
            is_opened=True,
        )

    def having(self, **fields: Any) -> "Probe":
        """A copy that shares its trees and grids, and so does the one with the doors open."""
        is_one, own = self.opened is self, copy.copy(self)
        own.opened = own if is_one else copy.copy(self.opened)
        for each in (own, own.opened):
            vars(each).update(fields)
        return own

    def path(self, walk: Walk) -> np.ndarray:
        if self.memory is None:
            return super().path(walk)
        key = self.is_opened, walk
        return self.memory.walked(key, self.avatar, lambda: (None, Bodies.path(self, walk)))[1]

    @cached_property
    def lowest(self) -> float:
        """The height of the lowest ground, or -inf if there is none."""
        ground = self.world.ground
        plane = [] if ground.plane is None else [ground.plane]
        heights = np.concatenate(
            [self.high[self.carries, 1], ground.terrain[..., 1].ravel(), plane]
        )
        return float(heights.min()) if len(heights) else -np.inf

    def quoted(self, *rows: int) -> str:
        return quoted(self.level, rows)

    def is_in_play(self, feet: np.ndarray) -> np.ndarray:
        return self.in_play(feet) if self.in_play else np.ones(len(feet), bool)

    def rows(self, which: np.ndarray) -> np.ndarray:
        """The chosen rows that are worth looking at."""
        return np.flatnonzero(which if self.focus is None else which & self.focus)

    def pairs(self, which: np.ndarray, gap: float) -> np.ndarray:
        """The pairs of chosen rows whose bounds come within a gap."""
        rows = self.rows(which)
        return rows[touching(self.low[rows], self.high[rows], gap)]

    def clusters(self, rows: ArrayLike, gap: float) -> list[np.ndarray]:
        chosen = np.isin(np.arange(len(self.level)), rows)
        return members(components(len(chosen), *self.pairs(chosen, gap).T), np.flatnonzero(chosen))

    def spots(self, box: Box, spacing: float, most: int = _MOST_SPOTS) -> np.ndarray:
        """Points across a box's top, nearest its middle first."""
        return self.all_spots(Level.of([box]), spacing, most)[1]

    @staticmethod
    def all_spots(
        level: Level, spacing: float, most: int = _MOST_SPOTS
    ) -> tuple[np.ndarray, np.ndarray]:
        """The same for every box: the row of each point, and the points."""
        counts = np.clip(level.sizes / spacing // 2, 0, most).astype(np.int64) * 2 + 1
        rows, offsets = runs(counts[:, 0] * counts[:, 2])
        x, z = np.divmod(offsets, counts[rows, 2])
        local = (np.column_stack([x, 0 * x, z]) + 0.5) / counts[rows] - 0.5
        local = np.where([False, True, False], 0.5, local) * level.sizes[rows]
        local = local[np.lexsort((np.linalg.norm(local, axis=1), rows))]
        return rows, level.centers[rows] + turn(local, level.yaws[rows])

    def approach(
        self,
        goal: np.ndarray,
        way: np.ndarray,
        least: float,
        most: float,
        radius: float = 0.0,
        eye: float = 0.0,
    ) -> np.ndarray | None:
        """A near place for the player in one direction, which a smaller body can walk to."""
        step = self.avatar.radius * _STRIDE
        reaches = np.arange(0, most + _RUN_UP * step, step)
        feet = self.grounded(goal + way * reaches[:, None])
        passable = (np.abs(feet[:, 1] - goal[1]) < self.avatar.eye * _SAME_FLOOR) & self.is_free(
            feet, radius, eye
        )
        usable = np.logical_and.accumulate(passable) & (reaches >= least)
        # Beside a wall, the place is a little off the line.
        moved, free = self.relax(feet[usable])
        free &= np.abs((moved - feet[usable]) @ way) < step / 2
        good = np.flatnonzero(free & (apart(moved, feet[usable]) < self.avatar.radius))
        run_up = good[good - np.arange(len(good)) == good[:1]][:_RUN_UP]
        return moved[run_up[-1]] if len(run_up) else None

    def leap(self, way: np.ndarray) -> Move:
        """A jump at walking speed, and a moment after it lands."""
        frames = math.ceil(self.avatar.rate * (self.avatar.airtime + SETTLE))
        return Move(point_of(way * self.avatar.speed)[::2], frames, jump=True)


def quoted(level: Level, rows: tuple[int, ...]) -> str:
    every = list(dict.fromkeys(f'"{level.names[row]}"' for row in rows))
    names = every[:3]
    last = f"{len(every) - 3} more" if every[3:] else names.pop()
    return f"{', '.join(names)} and {last}" if names else last
