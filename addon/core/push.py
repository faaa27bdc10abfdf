"""The game's push-out: moves a player sideways out of the walls."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .avatar import Avatar, Point
from .grid import Grid
from .kinds import PUSHES
from .level import Level

INSIDE = 1e-6  # nearer to a box than this, the game treats the player's centre as inside it
CLEARANCE = 1e-3  # units between a head and the ceiling that stops it, or the wall that does not


class Contact(NamedTuple):
    row: int
    point: Point  # on the box
    push: tuple[float, float]  # along X and Z


class Walls:
    """Gives the same answers as visiting every box in file order, but visits only those near."""

    def __init__(self, level: Level, avatar: Avatar) -> None:
        self.avatar = avatar
        low, high = level.bounds
        reach = avatar.radius + 1e-6
        self._grid = Grid(low - reach, high + reach, np.flatnonzero(PUSHES[level.kinds]))
        x, _, z = level.centers.T
        half_x, _, half_z = level.sizes.T / 2
        turned = np.cos(level.yaws), np.sin(level.yaws)
        self._boxes = np.column_stack([x, z, half_x, half_z, *turned, low[:, 1], high[:, 1]])
        self._square: tuple[float, float] | None = None
        self._rows: list[int] = []
        self._nearby: list[tuple[Any, ...]] = []

    def push(self, eye: Point, passes: int = 1) -> tuple[Point, list[Contact]]:
        x, y, z = eye
        contacts: list[Contact] = []
        for _ in range(passes):
            before, row = len(contacts), -1
            # Each push may move the player among other boxes, so look again after it.
            while contact := next(self._contacts((x, y, z), after=row), None):
                contacts.append(contact)
                row = contact.row
                x, z = x + contact.push[0], z + contact.push[1]
            if len(contacts) == before:
                break
        return (x, y, z), contacts

    def penetration(self, eye: Point) -> float:
        return max((math.hypot(*contact.push) for contact in self._contacts(eye)), default=0.0)

    def ceiling(self, eye: Point, before: float) -> float:
        """The lowest underside that a head has met on its way up from a height, or inf."""
        met = (c for c in self._contacts(eye, is_flat=True) if math.hypot(*c.push) > CLEARANCE)
        bottoms = (float(self._boxes[contact.row, 6]) for contact in met)
        return min((bottom for bottom in bottoms if bottom > before), default=math.inf)

    def _near(self, x: float, z: float, after: int) -> list[tuple[Any, ...]]:
        """The boxes within a radius of a small square, which are kept while the player is in it."""
        side = self.avatar.radius
        square = x // side, z // side
        if square != self._square:
            low = np.array([square[0] * side, -np.inf, square[1] * side])
            rows = self._grid.within(low, np.array([low[0] + side, np.inf, low[2] + side]))
            self._square, self._rows = square, rows
            self._nearby = [(row, *box) for row, box in zip(rows, self._boxes[rows].tolist())]
        return self._nearby[bisect_right(self._rows, after) :]

    def _contacts(self, eye: Point, after: int = -1, is_flat: bool = False) -> Iterator[Contact]:
        x, y, z = eye
        avatar = self.avatar
        knee = y - avatar.eye + avatar.step
        for row, cx, cz, half_x, half_z, cos, sin, bottom, top in self._near(x, z, after):
            if top < knee or bottom > y:
                continue
            radius = avatar.radius
            if avatar.body == "CAPSULE" and not is_flat:
                radius = _capsule_radius(radius, knee, y, bottom, top)
            u, v = (x - cx) * cos - (z - cz) * sin, (x - cx) * sin + (z - cz) * cos
            near_u, near_v = min(max(u, -half_x), half_x), min(max(v, -half_z), half_z)
            distance = math.hypot(u - near_u, v - near_v)
            if distance >= radius:
                continue
            if distance > INSIDE:
                share = radius / distance - 1
                du, dv = (u - near_u) * share, (v - near_v) * share
            elif half_x - abs(u) < half_z - abs(v):
                du, dv = (half_x + radius) * (1 if u >= 0 else -1) - u, 0.0
            else:
                du, dv = 0.0, (half_z + radius) * (1 if v >= 0 else -1) - v
            height = min(max((knee + y) / 2, bottom), top)
            point = cx + near_u * cos + near_v * sin, height, cz + near_v * cos - near_u * sin
            yield Contact(row, point, (du * cos + dv * sin, dv * cos - du * sin))


def _capsule_radius(radius: float, knee: float, eye: float, bottom: float, top: float) -> float:
    """How wide a capsule from knee to eye is, at its widest between two heights."""
    cap = min(radius, (eye - knee) / 2)
    beyond = max(knee + cap - top, bottom - (eye - cap), 0.0)
    return radius * math.sqrt(max(1 - (beyond / cap) ** 2, 0.0)) if beyond else radius


class Bounds:
    """The simpler scheme: a world-aligned player against world-aligned bounds."""

    def __init__(self, level: Level, avatar: Avatar) -> None:
        self.avatar = avatar
        self._low, self._high = level.bounds
        reach = avatar.radius + 1e-6
        rows = np.flatnonzero(PUSHES[level.kinds])
        self._grid = Grid(self._low - reach, self._high + reach, rows)

    def nudges(self, eye: Point) -> list[Contact]:
        """One unit on X and one on Z, away from each entry that the player touches."""
        x, y, z = eye
        r, feet = self.avatar.radius, y - self.avatar.eye
        contacts = []
        for row in self._grid.near(x, z):
            (x0, y0, z0), (x1, y1, z1) = self._low[row].tolist(), self._high[row].tolist()
            if (
                x - r <= x1
                and x + r >= x0
                and feet <= y1
                and y >= y0
                and z - r <= z1
                and z + r >= z0
            ):
                point = min(max(x, x0), x1), min(max((feet + y) / 2, y0), y1), min(max(z, z0), z1)
                away = 1.0 if x >= (x0 + x1) / 2 else -1.0, 1.0 if z >= (z0 + z1) / 2 else -1.0
                contacts.append(Contact(row, point, away))
        return contacts
