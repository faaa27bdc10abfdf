"""Walls along a drawn line, and the few slabs that roof or floor it. Corners are shaped (n, 3)."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .clipping import outside_box, within_box
from .editing import LEAST_SIZE, OVERLAP
from .errors import BadInput
from .kinds import Kind
from .level import Box, turn
from .triangles import normals_and_areas

SIDES = {"MIDDLE": 0.0, "OUTER": 0.5, "INNER": -0.5}  # thicknesses from the line, inward
_STRAIGHT = 0.01  # radians: walls in one line become one wall, as their joint would snag
_LONGEST_MITRE = 4  # offsets, at a very sharp corner
_TOUCH = 1e-6  # units
_BARE_RIM = 0.5  # radii of a wall's top that a roof may leave out: no player stands that far out
_MOST_SLABS = 200
_UP = np.eye(3)[1]


class Style(NamedTuple):
    thickness: float
    height: float
    kind: Kind = Kind.WALL
    side: str = "MIDDLE"  # which part of the walls the line is
    roof: bool = False
    floor: bool = False


def ring(centre: np.ndarray, radius: float, sides: int, yaw: float, arc: float) -> np.ndarray:
    """Its corners, from the one at that yaw. A whole ring ends with its first."""
    return centre + turn((radius, 0, 0), yaw + np.linspace(0, arc, sides + 1))


def building(corners: np.ndarray, style: Style, radius: float) -> list[tuple[str, Box]]:
    """The walls, and the roof and floor if asked for, each with its name."""
    if len(line := _bends(corners)) < 2:
        return []
    line = _inset(line, SIDES[style.side] * style.thickness)
    found = [(style.kind.label, box) for box in wall_run(line, *style[:3])]
    if not (style.roof or style.floor) or len(line) < 3 + _is_closed(line):
        return found
    outer = _inset(line if _is_closed(line) else np.vstack([line, line[0]]), -style.thickness / 2)
    slabs = covering(outer, min(_BARE_RIM * radius, style.thickness / 2))
    base, top, depth = (
        line[:, 1].min(),
        line[:, 1].max() + style.height,
        min(style.thickness, radius),
    )
    for is_wanted, name, kind, low, high in (
        (style.roof, "Roof", Kind.SOLID, top - OVERLAP, top + depth),
        (style.floor, "Floor", Kind.FLOOR, base - depth, base),
    ):
        for slab in slabs if is_wanted else ():
            ends = np.array(slab.span())
            ends[:, 1] = low, high
            found.append((name, Box.spanning(ends[0], ends[1], slab.yaw, kind)))
    return found


def _is_closed(line: np.ndarray) -> bool:
    return len(line) > 2 and math.dist(line[0], line[-1]) < LEAST_SIZE


def _yaws(line: np.ndarray) -> np.ndarray:
    steps = np.diff(line, axis=0)
    return np.arctan2(-steps[:, 2], steps[:, 0])


def _turns(line: np.ndarray) -> np.ndarray:
    """At each corner. An open line does not turn at its ends."""
    yaws = _yaws(line)
    before, after = (yaws[-1], yaws[0]) if _is_closed(line) else (yaws[0], yaws[-1])
    return (np.diff([before, *yaws, after]) + math.pi) % math.tau - math.pi


def _bends(corners: np.ndarray) -> np.ndarray:
    """Without the corners that repeat, or at which it runs straight on."""
    line = np.asarray(corners, float)
    line = line[np.hypot(*np.diff(line, axis=0, prepend=np.inf)[:, ::2].T) >= LEAST_SIZE]
    if len(line) < 3:
        return line
    bends = np.abs(_turns(line)) > _STRAIGHT
    if _is_closed(line) and bends.sum() > 2:
        line = line[:-1][bends[:-1]]
        return np.vstack([line, line[0]])
    return line[[True, *bends[1:-1], True]]


def _inset(line: np.ndarray, by: float) -> np.ndarray:
    """Moved toward the side that it encloses, or mostly bends to."""
    x, _, z = (line - line[0]).T
    hand = 1 if x[1:] @ z[:-1] - x[:-1] @ z[1:] >= 0 else -1
    yaws, turns = _yaws(line), _turns(line)
    halfway = np.append(yaws - turns[:-1] / 2, yaws[-1] + turns[-1] / 2)
    mitres = 1 / np.cos(turns / 2).clip(1 / _LONGEST_MITRE)
    return line + turn((0, 0, -hand * by), halfway) * mitres[:, None]


def wall_run(
    corners: np.ndarray, thickness: float, height: float, kind: Kind = Kind.WALL
) -> list[Box]:
    """A wall from each corner to the next. Where two meet, they overlap up to the outer edge, and
    neither stands out past the other to snag on."""
    line, walls = _bends(corners), []
    laps = thickness / 2 * np.tan(np.abs(_turns(line)) / 2).clip(max=1)
    for ends, (before, after), yaw in zip(pairwise(line), pairwise(laps), _yaws(line)):
        (x0, y0, z), (x1, y1, _) = turn(ends, -yaw)
        low = x0 - before, min(y0, y1), z - thickness / 2
        high = x1 + after, max(y0, y1) + height, z + thickness / 2
        walls.append(Box.spanning(low, high, yaw, kind))
    return walls


def covering(outline: np.ndarray, rim: float) -> list[Box]:
    """Few rectangles that stay within a closed outline, and cover all but a rim of it."""
    outline = outline * (1, 0, 1)
    whole = left = _trapezoids(_inset(outline, rim))
    yaws, candidates = _yaws(outline), []
    for ends, inward, yaw in zip(pairwise(outline), pairwise(_inset(outline, rim / 2)), yaws):
        # At a sharp corner, no rectangle on the whole of a side stays within.
        for seed in ([*ends], [*inward]):
            candidates.append(_grown(Box.around(seed, yaw), outline, (2, 0)))
    found: list[Box] = []
    while _area(left) > _TOUCH:
        if len(found) == _MOST_SLABS:
            raise BadInput(
                "No few boxes cover that outline. Draw it so that it does not cross itself"
            )
        gains = [_area(within_box(left, box)) for box in candidates]
        if max(gains) <= _TOUCH:
            spot = left[normals_and_areas(left)[1].argmax()].mean(axis=0)
            seeds = (Box(spot, np.full(3, rim), yaw) for yaw in np.unique(yaws.round(6) % math.pi))
            candidates += [_grown(seed, outline, (2, 0)) for seed in seeds]
            gains = [_area(within_box(left, box)) for box in candidates]
        found.append(candidates[int(np.argmax(np.round(gains, 4)))])
        left = _without(left, found[-1:])
    for box in list(found):
        others = [other for other in found if other is not box]
        if _area(_without(within_box(whole, box), others)) <= _TOUCH:
            found = others
    return found


def _area(triangles: np.ndarray) -> float:
    return float(normals_and_areas(triangles)[1].sum())


def _without(triangles: np.ndarray, boxes: list[Box]) -> np.ndarray:
    for box in boxes:
        triangles = outside_box(triangles, box)
        triangles = triangles[normals_and_areas(triangles)[1] > _TOUCH**2]
    return triangles


def _trapezoids(outline: np.ndarray) -> np.ndarray:
    """The inside of an outline as triangles, strip by strip."""
    a, b, found = outline[:-1], outline[1:], []
    for left, right in pairwise(np.unique(outline[:, 0].round(9))):
        middle = (left + right) / 2
        at = np.flatnonzero((a[:, 0] < middle) != (b[:, 0] < middle))
        ways = (b - a)[at] / (b - a)[at, :1]
        edges = np.stack([a[at] + ways * (x - a[at, :1]) for x in (left, right)], axis=1)
        quads = edges[np.argsort(edges[..., 2].sum(axis=1))].reshape(-1, 4, 3)
        found += [quads[:, [0, 1, 2]], quads[:, [1, 3, 2]]]
    return np.concatenate([np.empty((0, 3, 3)), *found])


def _grown(seed: Box, outline: np.ndarray, axes: tuple[int, int]) -> Box:
    """Along each axis in turn, both ways, until it meets the outline."""
    (low, high), line = seed.span(), turn(outline, -seed.yaw)
    for axis in axes:
        other, a, b = 2 - axis, line[:-1], line[1:]
        first, last = low[other] + _TOUCH, high[other] - _TOUCH
        at = (np.maximum(a, b)[:, other] > first) & (np.minimum(a, b)[:, other] < last)
        a, steps = a[at], (b - a)[at]
        slant = np.where(np.abs(steps[:, other]) > _TOUCH**2, steps[:, other], _TOUCH**2)
        shares = ((np.array([[first], [last]]) - a[:, other]) / slant).clip(0, 1)
        reaches = a[:, axis] + steps[:, axis] * shares  # of each side that lies in the strip
        nearest, farthest = reaches.min(axis=0), reaches.max(axis=0)
        middle = (low[axis] + high[axis]) / 2
        # A seed on a side has that one at its back, and the inside is where an odd number lie.
        spot = (first + last) / 2
        is_crossed = (a[:, other] < spot) != (a[:, other] + steps[:, other] < spot)
        ahead = reaches.mean(axis=0) > middle + _TOUCH
        if (is_crossed & ahead).sum() % 2 == 0:
            ahead = reaches.mean(axis=0) > middle - _TOUCH
        if ahead.any() and not ahead.all():
            high[axis] = max(high[axis], nearest[ahead].min())
            low[axis] = min(low[axis], farthest[~ahead].max())
    low[1], high[1] = -1, 1
    return Box.spanning(low, high, seed.yaw)
