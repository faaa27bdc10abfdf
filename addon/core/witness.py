"""A shot or a walk that shows a fault happening."""

import math
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .avatar import Avatar, Point
from .mover import Input, Mover, State


def point_of(values: ArrayLike) -> Point:
    x, y, z = np.asarray(values, float).tolist()
    return x, y, z


class Ray(NamedTuple):
    origin: Point
    direction: Point
    length: float  # how far it must get to show the fault

    def to_json(self) -> dict[str, Any]:
        return {"type": "shot", **self._asdict()}


class Move(NamedTuple):
    velocity: tuple[float, float]
    frames: int
    jump: bool = False  # at its first frame

    @classmethod
    def toward(cls, start: ArrayLike, end: ArrayLike, speed: float, rate: int) -> "Move":
        """Arrives exactly, at that speed or just under, unless something is in the way."""
        dx, _, dz = np.subtract(end, start).tolist()
        frames = max(math.ceil(math.hypot(dx, dz) * rate / speed - 1e-9), 1)
        return cls((dx * rate / frames, dz * rate / frames), frames)


class Walk(NamedTuple):
    start: Point  # the feet
    moves: tuple[Move, ...]
    opened: tuple[str, ...] = ()  # the groups that are out of the way
    view: tuple[float, float] | None = None  # a playtester's yaw and pitch at its end

    @property
    def yaw(self) -> float:
        """The way that it sets off."""
        x, z = next((move.velocity for move in self.moves if any(move.velocity)), (0.0, -1.0))
        return math.atan2(-x, -z)

    def first_state(self, avatar: Avatar) -> State:
        x, y, z = self.start
        return State((x, y + avatar.eye, z), grounded=True)

    def inputs(self) -> Iterator[Input]:
        for move in self.moves:
            for frame in range(move.frames):
                yield Input(move.velocity, move.jump and frame == 0)

    def states(self, mover: Mover) -> list[State]:
        """Before the first frame, and after each."""
        return list(accumulate(self.inputs(), mover.step, initial=self.first_state(mover.avatar)))

    def path(self, mover: Mover) -> np.ndarray:
        """Where the feet are in those."""
        return np.array([state.eye for state in self.states(mover)]) - (0, mover.avatar.eye, 0)

    def to_json(self) -> dict[str, Any]:
        found = {"type": "walk", "start": self.start, "moves": [m._asdict() for m in self.moves]}
        return found | ({"open": self.opened} if self.opened else {})


Witness = Ray | Walk
