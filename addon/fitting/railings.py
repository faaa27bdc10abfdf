"""Railings: one Fence for a handrail and all that holds it up.

Bar by bar it would take dozens of Walls, and a slanting bar is too thin to get any.
"""

import math
from itertools import pairwise

import numpy as np

from ..core.avatar import Avatar
from ..core.editing import OVERLAP, resized
from ..core.jobs import Job, in_batches
from ..core.kinds import Kind
from ..core.lengths import HIGHEST_RISER, NOTICED, WIDTH
from ..core.level import Box, Level, turn
from ..core.ties import snapped
from ..simulation.bodies import UP, apart
from ..simulation.rays import MeshRays, unit
from .barriers import MOSTLY_AIR, SCATTERED, is_cover
from .single import yaw_along
from .viewers import Viewers

_HAND = 0.8  # eye heights, from which a player at a rim feels for a rail
_THICKEST = 0.5  # radii: of a rail
_ASIDE = 0.3  # radii that it may stray from a straight line, and the room around it
_SHORTEST = 0.4  # eye heights: less is the back of a chair
_THICKNESS = 0.2  # radii: the least of a Fence
_HIGHEST = 0.5  # eye heights that a rail may rise by along one Fence, which is level
_OPEN = 2 / 3  # of its height: below that, what no shot passes is a stringer or a kerb
_AROUND = turn((1, 0, 0), np.arange(12) * np.pi / 6 + 0.1)  # radii, and askew, so that none tie
_MOST_STRIDES = 400  # each way along a rail, or Esc would wait: a longer one gets more Fences
_BATCH = 10_000  # places between two reports of progress


def rails_of(viewers: Viewers) -> Job[tuple[np.ndarray, np.ndarray]]:
    """Points on the tops of thin things beside a way, and the height of each above that."""
    places, avatar, model, r = viewers.places, viewers.avatar, viewers.model, viewers.avatar.radius
    rims = places.feet[viewers.is_way & places.is_rim]

    def felt(part: slice) -> tuple[np.ndarray, np.ndarray]:
        points = model.nearest(rims[part] + UP * _HAND * avatar.eye)
        heights, gaps = (points - rims[part])[:, 1], apart(points, rims[part])
        is_beside = (heights > HIGHEST_RISER * avatar.eye) & (heights < avatar.eye)
        at = np.flatnonzero(is_beside & (gaps > NOTICED * r) & (gaps < WIDTH * r))
        at = at[_is_free(points[at], UP, model, r)]
        at = at[_is_free(points[at], unit((points - rims[part])[at] * (1 - UP)), model, r)]
        return points[at], heights[at]

    points, heights = map(np.concatenate, zip(*(yield from in_batches(felt, len(rims), _BATCH))))
    return points, heights


def fences_along(
    points: np.ndarray, heights: np.ndarray, piece: MeshRays, viewers: Viewers
) -> Job[list[Box]]:
    """For those of `rails_of` that are on the `piece`, if the air below them is open."""
    avatar, r, rails = viewers.avatar, viewers.avatar.radius, []
    left = np.flatnonzero(~piece.is_clear(points, OVERLAP))
    while len(left):
        yield 0.0
        line = _followed(points[left[0]], piece, r)
        is_on = np.linalg.norm(points[left, None] - line, axis=2).min(axis=1) < _THICKEST * r
        if apart(line[0], line[-1]) > _SHORTEST * avatar.eye:
            rails.append((line, float(heights[left[is_on]].min())))
        left = left[~is_on]
    found: list[Box] = []
    # One that was followed from a corner may have ended soon, along a longer one.
    for line, height in sorted(rails, key=lambda own: -len(own[0])):
        yield 0.0
        if (_gaps(Level.of(found), line).min(axis=1, initial=np.inf) < _THICKEST * r).all():
            continue
        yaw = yaw_along(line)
        parts = _level_parts(turn(line, -yaw), yaw, height, avatar)
        if _is_open_below(line, yaw, height, viewers) and not _is_in_the_way(parts, viewers):
            found += parts
    return found


def _gaps(fences: Level, points: np.ndarray) -> np.ndarray:
    return fences.distances(np.arange(len(fences)), points[:, None])


def _is_open_below(line: np.ndarray, yaw: float, height: float, viewers: Viewers) -> bool:
    """And so it is no top of a wall or of a ridge, nor a beam that leans on the ground."""
    model, r = viewers.model, viewers.avatar.radius
    way = turn((0, 0, r), yaw)
    tops = np.linspace(line[0], line[-1], len(SCATTERED))
    depths = 0.5 + SCATTERED[:, 1]
    under = tops - np.outer(depths, UP * height)
    is_shut = model.crosses(under - way, under + way)
    is_shut = is_shut[depths <= depths[~is_shut].max(initial=_OPEN)]
    # From above it, or the land behind the lip of a trench would not be met.
    beside = np.vstack([tops + way * _THICKEST, tops - way * _THICKEST])
    is_low = model.crosses(beside + UP * _THICKEST * r, beside - UP * height / 2)
    return bool(max(is_shut.mean(), 2 * is_low.mean()) < 1 - MOSTLY_AIR)


def _is_in_the_way(fences: list[Box], viewers: Viewers) -> bool:
    avatar, places = viewers.avatar, viewers.places
    for fence in fences:
        line = np.linspace(fence.corners()[0], fence.corners()[5], len(SCATTERED))
        at = viewers.place_at(line)
        near = places.feet[at[places.spacious[at]]] + UP * (avatar.eye + avatar.step) / 2
        reach = np.where(UP, (avatar.eye - avatar.step) / 2, NOTICED * avatar.radius)
        if (np.abs(fence.local(near)) < fence.size / 2 + reach).all(axis=1).any():
            return True
    return False


def _is_free(points: np.ndarray, ways: np.ndarray, model: MeshRays, r: float) -> np.ndarray:
    """Whether each is on something that ends within a rail's thickness, that way."""
    return model.is_clear(points + ways * (_THICKEST + _ASIDE) * r, _ASIDE * r)


def _followed(start: np.ndarray, model: MeshRays, r: float) -> np.ndarray:
    """Points along a rail, which goes on into corners, where no player feels it."""
    around = model.nearest(start + _AROUND * r)
    around = around[_is_free(around, UP, model, r) & (apart(around, start) > _THICKEST * r)]
    if not len(around):
        return start[None]
    line = _to_its_end([start], around[snapped(apart(around, start)).argmax()] - start, model, r)
    return np.array(_to_its_end(line[::-1], start - line[-1], model, r) if line[1:] else line)


def _to_its_end(
    line: list[np.ndarray], way: np.ndarray, model: MeshRays, r: float
) -> list[np.ndarray]:
    """The same points, and more that way until it ends or bends."""
    way, stride = unit(way[None])[0], _ASIDE * r
    for _ in range(_MOST_STRIDES):
        [point] = points = model.nearest(line[-1][None] + way * stride)
        if (point - line[-1]) @ way < stride / 2 or not _is_free(points, UP, model, r)[0]:
            return line
        if math.dist(line[0], point) > r:
            way = unit(points - line[0])[0]
            if np.linalg.norm(np.cross(line - line[0], way), axis=1).max() > _ASIDE * r:
                return line
        line = [*line, point]
    return line


def _level_parts(line: np.ndarray, yaw: float, height: float, avatar: Avatar) -> list[Box]:
    """The `line` runs along X."""
    count, found = 1 + int(np.ptp(line[:, 1]) / (_HIGHEST * avatar.eye)), []
    sides = np.sort(line[:, 2])[[0, -1]]
    sides = sides.mean() + np.array([-0.5, 0.5]) * max(np.ptp(sides), _THICKNESS * avatar.radius)
    for ends in pairwise(np.linspace(line[0], line[-1], count + 1)):
        span = np.sort(ends, axis=0) + np.outer((-1, 1), (OVERLAP, 0, 0))
        # It must not hang below stairs, into a way there.
        span[0, 1], span[:, 2] = min(span[0, 1], span[1, 1] - height), sides
        found.append(Box.spanning(span[0], span[1], yaw, Kind.FENCE))
    return found


def left_by(box: Box, fences: Level, model: MeshRays, r: float) -> list[Box]:
    """What stays of it beside them. A post's Wall may run on down into the deck, or be its side."""
    is_bar = box.kind == Kind.SOLID and box.size[::2].min() < _THICKEST * r
    if not (is_bar or box.kind in (Kind.WALL, Kind.FENCE)):
        return [box]
    if _is_replaced(box, fences, model, r):
        return []
    nearest = snapped(_gaps(fences, box.center[None] + UP * box.size / 2)).argmin()
    above = box.span()[1][1] - fences.bounds[0][nearest, 1]
    if not _THICKEST * r < above < box.size[1]:
        return [box]
    if not _is_replaced(resized(box, 1, -1, above), fences, model, r):
        return [box]
    is_post = box.size[::2].max() < WIDTH * r and above > box.size[1] / 2
    return [] if is_post else [resized(box, 1, 1, box.size[1] - above)]


def _is_replaced(box: Box, fences: Level, model: MeshRays, r: float) -> bool:
    """It lies along them and is no cover."""
    gaps = _gaps(fences, np.vstack([box.center, box.corners()]))
    yaw = fences.yaws[snapped(gaps[0]).argmin()]
    return bool(gaps.min(axis=1).max() <= r and not is_cover(box, yaw, model, r))
