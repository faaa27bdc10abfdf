"""A play-test in progress: the avatar, its clock and its shots. It knows nothing of events."""

import math
from collections import deque
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..core.avatar import Marker, Point
from ..core.kinds import EVERY_KIND, STOPS_SHOTS
from ..core.level import turn
from ..core.mover import Input
from ..core.weld import FLUSH
from ..core.witness import Walk, Witness
from .rays import BoxRays
from .world import Shot, World, dummies, shoot

_MOST_LAG = 1.0  # seconds to catch up on; a longer stall is skipped
_PAUSE = 0.7  # seconds before a replay sets off
_FALL_SECONDS = 4  # of falling below everything, before a respawn


class Play:
    def __init__(
        self, world: World, spawn: Marker, targets: list[Marker], witness: Witness | None = None
    ) -> None:
        """A witness is replayed at the start, and again at each respawn."""
        self.world = self.shut = world  # as it is now, and with every group in its place
        self.spawn, self.witness = spawn, witness
        self.opened: frozenset[str] = frozenset()
        self.place_targets(targets)
        self.shots: list[Shot] = []
        self.trail: deque[Point] = deque(maxlen=900)
        self.move = 0, 0  # right and forward, each -1, 0 or 1
        self.running = self.jumping = False
        self._owed = 0.0
        heights = [
            spawn.feet[1],
            *world.level.bounds[0][:, 1],
            world.ground.terrain[..., 1].min(initial=math.inf),
        ]
        self.lowest = min(heights) - world.avatar.gravity * _FALL_SECONDS**2 / 2
        self.respawn()

    def respawn(self) -> None:
        if isinstance(self.witness, Walk):
            self._open(frozenset(self.witness.opened))
        self.state = self.world.mover.spawn(self.spawn.feet)
        self.yaw, self.pitch = self.spawn.yaw, 0.0
        self.trail.clear()
        self._script: Iterator[Input] = iter(())
        if isinstance(self.witness, Walk):
            self.state, self.yaw = self.witness.first_state(self.world.avatar), self.witness.yaw
            self._script, self._owed = self.witness.inputs(), -_PAUSE * self.world.avatar.rate
            if self.witness.view:
                self.yaw = self.witness.view[0]
                self.look(0, self.witness.view[1])
        elif self.witness:
            self.fire(self.witness.origin, self.witness.direction)

    def _open(self, groups: frozenset[str]) -> None:
        if groups != self.opened:
            self.opened, self.world = groups, self.shut.opened(groups)

    @cached_property
    def _movables(self) -> BoxRays:
        level = self.shut.level
        return BoxRays(level.take(np.flatnonzero(level.groups != "")), EVERY_KIND)

    def group_at(self, origin: ArrayLike, direction: ArrayLike) -> str:
        """The first along a ray, open or shut, unless a wall or terrain is nearer."""
        own, wall = (rays.cast(origin, direction) for rays in (self._movables, self.world.walls))
        cover = min(wall.distances[0], self.world.ground.cast(origin, direction).distances[0])
        in_sight = own.rows[0] >= 0 and own.distances[0] <= cover + FLUSH
        return self._movables.level.groups[own.rows[0]] if in_sight else ""

    def use(self, origin: ArrayLike, direction: ArrayLike) -> str:
        """Opens or shuts the group that is aimed at, and gives its name."""
        if group := self.group_at(origin, direction):
            self._open(self.opened ^ {group})
        return group

    @property
    def underfoot(self) -> int:
        """The row of the box that is stood on, or -1."""
        return self.world.row_under(self._ray_start) if self.state.grounded else -1

    @property
    def surface(self) -> str:
        """Of the box or the terrain that is stood on."""
        return self.world.surface_under(self._ray_start) if self.state.grounded else ""

    @property
    def _ray_start(self) -> Point:
        x, y, z = self.feet
        return x, y + self.world.avatar.ray_height, z

    def place_targets(self, targets: list[Marker]) -> None:
        self.markers = targets
        self.targets = BoxRays(dummies(targets, self.world.avatar), STOPS_SHOTS)

    @property
    def feet(self) -> Point:
        x, y, z = self.state.eye
        return x, y - self.world.avatar.eye, z

    @property
    def ahead(self) -> np.ndarray:
        return line_of_sight(self.yaw, self.pitch)

    def look(self, left: float, up: float) -> None:
        self.yaw += left
        self.pitch = min(max(self.pitch + up, -1.55), 1.55)

    def advance(self, seconds: float) -> None:
        """Run whole frames of the game's length, however the time is sliced."""
        rate = self.world.avatar.rate
        self._owed += min(seconds, _MOST_LAG) * rate
        while self._owed >= 1 - 1e-9:
            self._owed -= 1
            self.state = self.world.mover.step(
                self.state, next(self._script, None) or self._input()
            )
            self.jumping = False
            if not self.trail or self.trail[-1] != self.feet:
                self.trail.append(self.feet)
            if self.state.eye[1] < self.lowest and self.state.rise < 0:
                self.respawn()

    def _input(self) -> Input:
        right, forward = self.move
        speed = self.world.avatar.run if self.running else self.world.avatar.speed
        x, _, z = turn((right, 0, -forward), self.yaw) * speed / (math.hypot(right, forward) or 1)
        return Input((float(x), float(z)), self.jumping)

    def fire(self, origin: ArrayLike, directions: ArrayLike) -> None:
        self.shots = shoot(self.world.walls, self.targets, origin, directions, self.world.ground)


def line_of_sight(yaw: float, pitch: float) -> np.ndarray:
    return turn((0, math.sin(pitch), -math.cos(pitch)), yaw)


def describe(shots: list[Shot]) -> str:
    if len(shots) > 1:
        hit, blocked, missed = (
            [s.outcome for s in shots].count(o) for o in ("hit", "blocked", "miss")
        )
        return f"Burst: {hit} hit, {blocked} blocked, {missed} missed"
    words = {"hit": 'Hit "{}" at {:.2f}', "blocked": 'Blocked by "{}" at {:.2f}', "miss": "Missed"}
    return words[shots[0].outcome].format(shots[0].name, shots[0].distance) if shots else ""
