"""One frame of the player's movement, as a pure function of state and input."""

import math
from collections.abc import Callable
from typing import NamedTuple

from .avatar import Avatar, Point
from .level import Level
from .push import CLEARANCE, Bounds, Contact, Walls

# The view closes on the eye in about this many seconds. It is no faster than the player, or than
# so many eye heights a second, unless it is more than so many eye heights away.
_VIEW_SECONDS, _VIEW_SPEED, _VIEW_LAG = 0.1, 2, 0.5


class Input(NamedTuple):
    velocity: tuple[float, float] = (0.0, 0.0)  # along X and Z
    jump: bool = False


class State(NamedTuple):
    eye: Point
    rise: float = 0.0  # upward speed
    grounded: bool = False
    stuck: bool = False
    contacts: tuple[Contact, ...] = ()
    lag: float = 0.0  # from the eye up to the view, which glides over steps

    @property
    def view(self) -> Point:
        x, y, z = self.eye
        return x, y + self.lag, z


class Mover:
    def __init__(self, level: Level, avatar: Avatar, ground: Callable[[Point], float]) -> None:
        """`ground` gives the height that a downward ray from a point meets, or -inf."""
        self.avatar, self.ground = avatar, ground
        self.walls = Walls(level, avatar)
        self._bounds = Bounds(level, avatar) if avatar.body == "BOX" else None

    def spawn(self, feet: Point) -> State:
        """Stand at a point, or at the nearest free one if it is inside a wall."""
        x, y, z = feet[0], feet[1] + self.avatar.eye, feet[2]
        if self._bounds:  # its own nudges free it
            return State((x, y, z))
        # Push-out alone can bounce between two walls for ever, so also try a spiral of starts.
        for attempt in range(4000):
            reach, angle = self.avatar.radius * math.sqrt(attempt) / 2, attempt * 2.39996
            start = x + reach * math.cos(angle), y, z + reach * math.sin(angle)
            eye, _ = self.walls.push(start, passes=20)
            if self.walls.penetration(eye) <= max(self.avatar.stuck, 1e-9):
                return State(eye)
        return State((x, y, z), stuck=True)

    def step(self, state: State, wish: Input) -> State:
        x, y, z = state.eye
        dt = 1 / self.avatar.rate
        wanted = x + wish.velocity[0] * dt, y, z + wish.velocity[1] * dt
        stuck = False
        if self._bounds:
            contacts = self._bounds.nudges(state.eye)
            x += sum(contact.push[0] for contact in contacts)
            z += sum(contact.push[1] for contact in contacts)
            eye = (x, y, z) if contacts else wanted
        else:
            eye, contacts = self.walls.push(wanted, self.avatar.passes)
            stuck = bool(contacts) and self.walls.penetration(eye) > self.avatar.stuck
        moved = State(state.eye if stuck else eye, state.rise, state.grounded, stuck, (*contacts,))
        stride = math.hypot(*wish.velocity) * dt
        after = self._fall(moved, wish.jump, stride)
        lifted = (after.eye[1] - y) * after.grounded
        lag = state.lag - (lifted if state.grounded and not wish.jump else max(lifted, 0))
        return after._replace(lag=self._eased(lag, stride)) if lag else after

    def _eased(self, lag: float, stride: float) -> float:
        eye, dt = self.avatar.eye, 1 / self.avatar.rate
        left, share = abs(lag), 1 - math.exp(-dt / _VIEW_SECONDS)
        closed = min(left * share, max(stride, _VIEW_SPEED * eye * dt))
        left -= closed + max(left - _VIEW_LAG * eye, 0) * share
        return math.copysign(left, lag) if left >= CLEARANCE / 10 else 0.0

    def _fall(self, state: State, jump: bool, stride: float) -> State:
        avatar, dt = self.avatar, 1 / self.avatar.rate
        x, y, z = state.eye
        # The simpler scheme has no step-up: it only finds ground that is under its feet.
        drop = avatar.eye - 1e-3 if self._bounds else min(avatar.ray_drop, avatar.eye - 1e-3)
        standing = self.ground((x, y - drop, z)) + avatar.eye
        jumps = jump and state.grounded
        rise = (avatar.jump if jumps else state.rise) - avatar.gravity * dt
        before, y = y, y + rise * dt
        if avatar.bump and rise > 0 and (top := self.walls.ceiling((x, y, z), before)) <= y:
            y, rise = max(top - CLEARANCE, before), 0.0
        snap = avatar.snap_after(stride) if state.grounded and not jumps else 0.0
        if y <= standing + snap:
            return state._replace(eye=(x, standing, z), rise=0.0, grounded=True)
        return state._replace(eye=(x, y, z), rise=rise, grounded=False)
