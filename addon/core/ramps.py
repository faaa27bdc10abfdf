"""A Ramp as the game's upright boxes.

Here X runs level from the foot to the head, and heights are above the foot.
"""

import math
from typing import NamedTuple

import numpy as np

from .avatar import Avatar
from .editing import LEAST_SIZE, OVERLAP
from .errors import BadInput
from .kinds import Kind
from .lengths import NOTICED
from .level import MAX_COORDINATE, Box, turn

MOST_TREADS = 500  # the game slows at about this many entries. A taller ramp gets taller risers
_CLEAR = 1e-3  # units short of a limit: equality blocks, and this is ten times the file's rounding
_SAFE = 0.96  # the share of a limit that is used where a floor or a landing may be a little off
_LEAST_RISER = 0.25  # radii: a step or snap near 0 would ask for treads without end
_LANDING_LAP = 2 * OVERLAP  # units: a landing may reach this far over the head, to seal its joint
_TIE = 1e-6  # units: heights that differ by less differ only by arithmetic


class Ramp(NamedTuple):
    """In the game's axes."""

    foot: np.ndarray  # the middle of the slope's lower edge
    head: np.ndarray  # the middle of its upper edge
    width: float
    thickness: float = 0.0  # upright, of a slab to walk under; at 0 it is solid down to the foot
    treads: int = 0  # for stairs; at 0, as few as the avatar needs

    @property
    def yaw(self) -> float:
        """At which X runs from the foot to the head."""
        x, _, z = self.head - self.foot
        return math.atan2(-z, x)


def expand(ramp: Ramp, avatar: Avatar) -> list[Box]:
    """The treads and the Walls in or under them, each from the bottom up."""
    foot, head = sorted(np.array([ramp.foot, ramp.head], float), key=lambda end: end[1])
    if not (np.abs([*foot, *head, ramp.width, ramp.thickness]) <= MAX_COORDINATE).all():
        raise BadInput(f"A Ramp's ends and size must be numbers within {MAX_COORDINATE:,.0f}")
    x, height, z = (head - foot).tolist()
    length, yaw, half = math.hypot(x, z), math.atan2(-z, x), max(abs(ramp.width), LEAST_SIZE) / 2

    def box(start: float, end: float, bottom: float, top: float, kind: Kind) -> Box:
        center = foot + turn(((start + end + OVERLAP) / 2, (bottom + top) / 2, 0), yaw)
        return Box(center, np.array([end + OVERLAP - start, top - bottom, 2 * half]), yaw, kind)

    starts, tops = _treads(length, height, ramp.treads, avatar)
    kerb = 0 if ramp.treads else length * min(_climb(avatar) / max(height, _TIE), 1)
    fronts, crowns = _walls(starts, tops, (kerb, length), ramp.thickness > 0, avatar)
    # Walls are layers: the flush seams of columns would snag a player who slides along the side.
    bottoms = np.append(min(crowns[0], 0) - max(ramp.thickness, OVERLAP), crowns[:-1] - OVERLAP)
    backs = np.full(len(fronts), length)
    if ramp.thickness > 0:
        underside = np.interp((bottoms + crowns) / 2 + ramp.thickness, (0, height), (0, length))
        backs[:-1] = np.maximum(fronts[1:], underside[:-1])

    treads = list(zip(starts, tops))
    solids = set(treads) & set(zip(fronts, crowns))
    walls = [
        box(front, back, bottom, top, Kind.SOLID if (front, top) in solids else Kind.WALL)
        for front, back, bottom, top in zip(fronts, backs, bottoms, crowns)
    ]
    return walls + [
        box(start, end, below - OVERLAP, top, Kind.STEP)
        for (start, top), end, below in zip(treads, [*starts[1:], length], [0, *tops])
        if (start, top) not in solids
    ]


def _climb(avatar: Avatar) -> float:
    """How far above the feet a Wall may end and push nobody. Below 0 if there is no step."""
    return avatar.step - _CLEAR


def _reach(avatar: Avatar) -> float:
    """How far ahead a Wall is felt: a frame is pushed at the last frame's height."""
    return avatar.radius + avatar.run / avatar.rate


def _lift(length: float, height: float, riser: float, avatar: Avatar) -> float:
    """How far the treads float above a steep slope, so that the Walls under them sink less."""
    slack, slope = NOTICED * avatar.radius, height / max(length, _TIE)
    sunk = slope * _reach(avatar) - _climb(avatar) + riser / 2
    return max(min(sunk - slack * math.hypot(1, slope), _SAFE * slack - riser / 2), 0)


def _treads(
    length: float, height: float, count: int, avatar: Avatar
) -> tuple[np.ndarray, np.ndarray]:
    """Where each tread starts, and its top."""
    slack, stride = NOTICED * avatar.radius, avatar.run / avatar.rate
    drop = max(min(avatar.step, avatar.snap), _LEAST_RISER * avatar.radius)
    limit = min(drop, 2 * slack, avatar.ray_height)
    riser = drop = max(limit - _CLEAR, _SAFE * limit)
    climb = min(_SAFE * avatar.step, _climb(avatar))  # on to the landing
    if count > 0 and height >= LEAST_SIZE:
        count = min(count, MOST_TREADS)
        riser = height / count
        starts = np.linspace(0, length, count + 1)[:-1]
        tops = np.linspace(0, height, count + 1)[1:]
    else:
        # Full risers from the head down give the deepest treads. The slope halves each riser.
        riser = max(riser, height / (MOST_TREADS - 1))
        spare = (1 - _SAFE) * limit  # the highest riser is lower by this, to be within `climb`
        lowest = min(riser, _SAFE * slack)
        count = min(math.ceil((height + spare - lowest) / riser) + 1, MOST_TREADS)
        tops = (height + spare - riser * np.arange(max(count, 1))[::-1]).clip(0, height)
        middles = (tops[:-1] + tops[1:]) / 2 - _lift(length, height, riser, avatar)
        starts = np.append(0, middles * length / max(height, _TIE))
        if count > 1:
            starts[0] = starts[1] - min(length * riser / height, stride)
    starts[0] = min(starts[0], -OVERLAP)  # the floor may end at the foot

    # A landing pushes from a radius away, so by there the feet must be within a step of it. Treads
    # move toward the foot for that, and stay deep enough that a runner keeps to them going down.
    last = min(int(tops.searchsorted(height - climb - _TIE)), len(tops) - 1)
    if height > max(climb, 0):
        # Where their own depth makes a runner hop anyway, it is enough that a walker keeps to them.
        own, at_once = length * riser / height, max(drop // riser, 1)
        pace = stride if stride / at_once <= own else avatar.speed / avatar.rate
        depth = min(own, pace / at_once)
        latest = length - avatar.radius - _LANDING_LAP - depth * np.arange(last + 1)[::-1]
        starts[: last + 1] = np.minimum(starts[: last + 1], latest)
    return starts, tops


def _walls(
    starts: np.ndarray, tops: np.ndarray, span: tuple[float, float], is_slab: bool, avatar: Avatar
) -> tuple[np.ndarray, np.ndarray]:
    """Where each Wall starts, and its top: out of reach until the player can step over it.

    Those that push lie within the `span`. Before it, the slope is stepped on to from the side.
    """
    climb, reach, (kerb, length) = _climb(avatar), _reach(avatar), span
    crowns = tops + min(climb, 0)
    stood_on = tops.searchsorted(crowns - climb - _TIE)
    # At the foot's own height it is no more in the way than a landing is.
    fronts = np.where(tops > 0, np.maximum(starts, starts[stood_on] + reach), starts)
    fronts = np.where(crowns > max(climb, 0), np.maximum(fronts, kerb), fronts)
    if is_slab:  # there may be nothing under its first tread
        fronts, crowns = np.append(starts[0], fronts), np.append(min(climb, 0), crowns)
    fronts = fronts.clip(max=length)  # the highest always closes the back
    shows = np.append(np.diff(fronts) > 0, True)
    return fronts[shows], crowns[shows]
