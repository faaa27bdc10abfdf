"""Cover: few boxes for the spots that need one, the largest regions first."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.editing import OVERLAP
from ..core.graph import members
from ..core.jobs import Job
from ..core.level import Box, turn
from ..core.ties import snapped
from ..core.triangles import LEVEL, UPRIGHT
from ..simulation.bodies import UP
from ..simulation.footing import STEEPEST
from .compact.yaws import BUMPS
from .largest import grown, largest, sides_of
from .regions import Regions
from .ribs import yaw_across, yaw_of_ribs
from .skin import Skin
from .views import WELL_WITHIN, Task, View, Views, axes_at

_QUARTER = math.pi / 2
_FIRST_LOOK, _WIDEST_LOOK = 8, 60  # tolerances around a seed. A box that gets there looks farther
_FARTHER = 3  # times
_YAW_BINS = 30  # in a quarter turn
_BETTER = 1.1  # times as much: what another yaw must cover, to be taken for the region's own
_FAR_BETTER = 1.5  # the same for a yaw that no face has: a rock's facets may line up by chance
_RIB = 4  # reaches across a region: a box can lie along a broader one
_FACING = 0.8  # of a normal along a box's axis: that face is the one that covers the spot
_SQUARE = 0.9995  # of a normal along a box's axis: the box's face can lie on that spot
_SAME_YAW = 0.02  # radians
_HALF_DIAGONAL = 0.7  # spacings from a spot to the corner of its square
_NEXT_SPOT = 1.5  # spacings within which a surface that goes on has another spot
_ROUNDED = 1.01  # of a spot's slack: a face that its cube has stopped is within this
_GIVEN_UP = 0.25  # spots that a face may leave uncovered, for each that it then lies exactly on
_FORGONE = 0.9  # of those that the box is for, at most: or each in turn would seek it again
_FACES = 4, 1, 2, 5, 0, 3  # the top first
_UPRIGHT_FACES = np.array([[1], [0], [1], [1], [0], [1]])
_MOST_RETRIES = 10  # each takes a quarter, or so, off how far a box stands out of a round wall
_SCRAP, _SCRAP_REACH = 12.0, 2.0  # spots, and tolerances: so few, so near a box, get none
_SCRAP_EDGE = 1.1  # tolerances: the same for spots that a box should meet squarely


class Found(NamedTuple):
    box: Box
    covered: np.ndarray  # of the needed spots
    inner: np.ndarray  # the spots whose whole square it covers


class _Try(NamedTuple):
    view: View
    extents: np.ndarray
    gaps: np.ndarray  # as `Views.gaps` gives them
    new: np.ndarray  # the spots that it would be the first to cover
    gain: float  # their weight


class Cover:
    def __init__(self, skin: Skin, regions: Regions, task: Task) -> None:
        self.skin, self.regions, self.task = skin, regions, task
        self.left, views = task.needed.copy(), Views(skin, task)
        self.near, self.view, self.gaps = views.near, views.at, views.gaps
        self.is_own, self._scrap, self._specks = task.own.copy(), _SCRAP, task.specks
        self._farthest = np.where(np.arange(6) == 1, task.deepest, np.inf)
        self._scrap_gaps = np.where(task.beside >= task.reach, _SCRAP_REACH, _SCRAP_EDGE)

    def leave(self, rows: np.ndarray) -> None:
        """Something else covers these, so no box grows toward them."""
        self.left[rows] = self.task.needed[rows] = self.is_own[rows] = False

    def only_from(self, first: int, scrap: float) -> None:
        """The spots before the `first` have their boxes. The rest have a limit for scraps too."""
        self.leave(np.arange(first))
        self._scrap, self._specks = scrap, 0 * self._specks

    def seeds(self) -> Iterator[tuple[int, np.ndarray]]:
        """A spot that is still to be covered, and the rest of its region, until there is none."""
        skin, areas = self.skin, self.regions.totals[self.skin.faces]
        sides = self.regions.sides(skin.faces, skin.normals)
        groups = members(sides, np.flatnonzero(self.left))
        # Sizes that are nearly alike go by place, so that a small edit changes no order.
        groups.sort(key=lambda rows: -round(2 * math.log2(areas[rows[0]] + 1e-12)))
        for rows in groups:
            while len(rows := rows[self.left[rows]]):
                inner = rows[skin.weights[rows] == skin.weights[rows].max()]
                offsets = skin.points[inner] - skin.points[inner].mean(axis=0)
                seed = int(inner[snapped(np.einsum("ij,ij->i", offsets, offsets)).argmin()])
                yield seed, rows
                self.left[seed] = False

    def boxes(self) -> Job[list[Found]]:
        found, nearby, total, done = [], [], max(int(self.left.sum()), 1), 0
        is_near = np.zeros(len(self.skin), bool)

        def is_scrap(own: _Try) -> bool:
            return own.gain < self._scrap and bool(is_near[own.new].all())

        for seed, rest in self.seeds():
            yield done / total
            if not (best := self._best(seed, rest)):
                continue
            if not is_scrap(best):  # or else trimming would only take time
                best = self._kept_in(best, float(self.skin.reach[seed]))
            if not is_scrap(best):
                rows = best.view.rows
                covered = rows[(best.gaps <= 1) & self.task.needed[rows]]
                found.append(Found(best.view.box(best.extents), covered, self._inner(best)))
                nearby.append(self._nearby(best))
                is_near[nearby[-1]] = True
            self.left[best.new], done = False, done + len(best.new)
        return _pruned(found, nearby, self.skin, self._scrap, self._specks)

    def _nearby(self, own: _Try) -> np.ndarray:
        """The spots that may do without a box of their own, for this one."""
        view = own.view
        # A box keeps players off what is beside it, but not off a rail above it.
        is_rail = self.skin.is_wall[view.rows] & ~self.skin.is_sheet[view.rows]
        is_rail &= view.points[1] > own.extents[4] + _SCRAP_EDGE * view.reach
        rows = view.rows[(own.gaps < self._scrap_gaps[view.rows]) & ~is_rail]
        return rows[self.task.needed[rows]]

    def _kept_in(self, best: _Try, tolerance: float) -> _Try:
        """Trimmed, and sought again with more cubes of air for as long as it stands outside."""
        view, extents = best.view, self._fitted(best)
        for _ in range(_MOST_RETRIES):
            points, rooms = self.task.outside(view.box(extents))
            if not len(points):
                break
            cubes, halves = turn(points - view.origin, -view.yaw).T, rooms / math.sqrt(2)
            air = np.hstack([view.air, snapped(sides_of(cubes) - halves)])
            if not (found := self._search(view._replace(air=air), tolerance)):
                break
            view, extents = found.view, self._fitted(found)
        return self._tried(view, self._rounded(view, extents))

    def _rounded(self, view: View, extents: np.ndarray) -> np.ndarray:
        """A bottom that lies on no face of the model goes up to a grid. Otherwise it would follow
        every hair that the floor is tilted by, far from the edit."""
        is_on = (view.normals[1] < -_SQUARE) & (np.abs(view.points[1] + extents[1]) < 1e-6)
        over = (extents[1] - view.origin[1] + 1e-6) % self.task.grain - 1e-6
        return extents - np.eye(6)[1] * (0 if is_on.any() or over > extents[1] else over)

    def _fitted(self, own: _Try) -> np.ndarray:
        """A face that is trimmed back may clear a cube, which had stopped another one short."""
        view, trimmed = own.view, self._trimmed(own)
        stopped = tuple(face for face in _FACES if trimmed[face] == own.extents[face])
        wider = grown(trimmed, view.air, view.limits, stopped)
        return self._trimmed(self._tried(view, wider)) if (wider > trimmed).any() else trimmed

    def _inner(self, own: _Try) -> np.ndarray:
        view, extents, at = own.view, own.extents, np.flatnonzero(own.gaps <= 1)
        points, rows = view.points[:, at], view.rows[at]
        margins = np.minimum(points + extents[:3, None], extents[3:, None] - points)
        is_facing = np.abs(view.normals[:, at]) > _FACING
        return rows[(is_facing | (margins > _HALF_DIAGONAL * self.skin.spacings[rows])).all(axis=0)]

    def _best(self, seed: int, rest: np.ndarray) -> _Try | None:
        origin, tolerance = self.task.cores[seed], float(self.skin.reach[seed])
        spread = np.abs(self.skin.points[rest] - origin).max(axis=0)
        spread[::2] = math.hypot(*spread[::2])
        look = (spread + 2 * tolerance).clip(_FIRST_LOOK * tolerance, _WIDEST_LOOK * tolerance)
        limits = np.minimum(np.tile(look, 2), self._farthest)
        yaw, *others = self._yaws(seed, Box(origin, 2 * look))
        for origin in self.task.cores[seed], self.task.points[seed]:
            if best := self._search(self.view(origin, yaw, limits), tolerance):
                break
        else:
            return None
        ribs = self._along_ribs(seed, best.view, [yaw, *others])
        for yaw in others + ribs:
            found = self._search(self.view(origin, yaw, limits), tolerance)
            if found and found.gain > best.gain * (_FAR_BETTER if yaw in ribs else _BETTER):
                best = found
        if not best.gain:
            return None
        while (is_cut := self._is_cut(best)).any():
            view, extents = best.view, best.extents
            limits = np.where(is_cut, _FARTHER * view.limits, extents + _FIRST_LOOK * tolerance)
            view = self.view(
                origin, view.yaw, np.where(is_cut, limits, np.minimum(limits, view.limits))
            )
            best = self._tried(view, grown(extents, view.air, view.limits, (0, 3, 1, 4, 2, 5)))
            if (found := self._search(view, tolerance)) and found.gain > best.gain:
                best = found
        return best

    def _is_cut(self, own: _Try) -> np.ndarray:
        """The faces at which the surface goes on beyond the view."""
        view, extents, held = own.view, own.extents, own.gaps <= 1
        if not (is_cut := (extents >= view.limits) & (extents < self._farthest)).any():
            return is_cut
        ends = sides_of(view.points.compress(held, 1))
        ends += _NEXT_SPOT * self.skin.spacings[view.rows[held]]
        return is_cut & (ends.max(axis=1, initial=0) > view.limits)

    def _search(self, view: View, tolerance: float) -> _Try | None:
        rows = view.rows[self.left[view.rows]]
        cores = snapped(axes_at(view.yaw) @ (self.task.cores.take(rows, 0) - view.origin).T)
        extents = largest(cores, self.skin.weights[rows], view.air, view.limits, tolerance)
        return None if extents is None else self._tried(view, extents)

    def _tried(self, view: View, extents: np.ndarray) -> _Try:
        gaps = self.gaps(view, extents)
        new = view.rows[(gaps <= 1) & self.left[view.rows]]
        return _Try(view, extents, gaps, new, float(self.skin.weights[new].sum()))

    def _yaws(self, seed: int, around: Box) -> list[float]:
        """Its own, and the commonest around it."""
        skin, own = self.skin, float(self.skin.yaws[seed])
        is_flat = abs(skin.normals[seed, 1]) > STEEPEST
        rows = self.near(around)
        if is_flat:  # a floor's outline, and the walls that stand on it
            rows = rows[np.abs(skin.points[rows, 1] - skin.points[seed, 1]) < 2 * skin.reach[seed]]
        else:
            rows = rows[self.left[rows]]
        # Which others are `near` depends on the whole level.
        offsets = np.abs(skin.points.take(rows, 0) - around.center)
        yaws = skin.yaws[rows[(offsets < around.size / 2).all(axis=1)]]
        yaws = yaws[~np.isnan(yaws)] % _QUARTER
        bins = (yaws / _QUARTER * _YAW_BINS + 0.5).astype(np.int64) % _YAW_BINS
        counts, found = np.bincount(bins, None, _YAW_BINS), [] if math.isnan(own) else [own]
        for common in np.argsort(-counts, kind="stable")[: 3 if is_flat else 1]:
            alike = yaws[bins == common]
            if len(alike) > counts.max() / 4:
                values, times = np.unique(alike.round(6), return_counts=True)
                yaw = float(values[times.argmax()])
                if _is_new(yaw, found, _SAME_YAW):
                    found.append(yaw)
        # X, in which the search is exact, runs along the wall.
        return [round(math.remainder(yaw + _QUARTER, math.pi), 6) for yaw in found or [_QUARTER]]

    def _along_ribs(self, seed: int, view: View, tried: list[float]) -> list[float]:
        skin, reach = self.skin, float(self.skin.reach[seed])
        is_narrow = self.regions.widths[skin.faces[seed]] < _RIB * reach
        if not is_narrow or abs(skin.normals[seed, 1]) > LEVEL:
            return []
        yaw = yaw_across(self.regions.triangles[skin.faces[seed]])
        if yaw is not None and _is_new(yaw, tried, _SAME_YAW):
            return [yaw]
        offsets = skin.points[view.rows[self.left[view.rows]]] - skin.points[seed]
        is_near = (np.abs(offsets) < reach * np.where(UP, 1, _FIRST_LOOK)).all(axis=1)
        yaw = yaw_of_ribs(offsets[is_near], reach)
        return [yaw] if yaw is not None and _is_new(yaw, tried, BUMPS) else []

    def _trimmed(self, own: _Try) -> np.ndarray:
        """No larger than what it covers, and with its faces on the model's own."""
        skin, task, view, extents = self.skin, self.task, own.view, own.extents
        [held] = ((own.gaps <= 1) & self.is_own[view.rows]).nonzero()
        if not len(rows := view.rows[held]):
            return extents * 0
        outward, ways = sides_of(view.points.take(held, 1)), sides_of(view.normals.take(held, 1))
        # A spot stands for all within a spacing, as far as its face goes.
        faces, again = np.unique(skin.faces[rows], return_inverse=True)
        corners = (self.regions.triangles.take(faces, 0) - view.origin).reshape(-1, 3)
        sides = sides_of(axes_at(view.yaw) @ corners.T)
        ends = np.maximum(np.maximum(sides[:, ::3], sides[:, 1::3]), sides[:, 2::3])
        ends = ends.take(again, 1) + OVERLAP
        spacings = skin.spacings[rows]
        ends[:, self.regions.areas[skin.faces[rows]] < spacings**2 / 4] = np.inf
        bounds = np.maximum(np.minimum(outward + spacings, ends), outward - ways * task.backs[rows])
        bounds = snapped((bounds + _UPRIGHT_FACES * task.laps[rows]).max(axis=1, initial=0))

        found = np.minimum(extents, bounds)
        # Behind a shell, a box keeps its thickness.
        is_square = (ways > _SQUARE) & (skin.is_seen[rows] | ~skin.is_sheet[rows])
        asked = outward - WELL_WITHIN * np.maximum(ways * task.reach[rows], task.beside[rows])
        # A surface that goes on past a face, as a sill does past a jamb, takes another box anyway.
        goes_on = (ends > extents[:, None] + spacings) & (np.abs(ways) < UPRIGHT)
        weights = skin.weights[rows]
        new = weights * self.left[rows]
        # A box that lay on one facet of a round sheet would stand out at both ends.
        is_curved = skin.is_sheet[rows] & self.regions.is_facet[skin.faces[rows]]
        for face in np.flatnonzero(is_square.any(axis=1)):
            short = found[face] - outward[face]
            slack = skin.slack[rows] * _ROUNDED if extents[face] < bounds[face] else 0
            at = is_square[face] & (short > -1e-6) & (short <= np.maximum(slack, 2 * OVERLAP))
            if at.any():
                plane = _outermost(outward[face, at], weights[at], weights[at].sum() / 2)
                is_left = np.where(is_curved, task.needed[rows], self.left[rows] & ~goes_on[face])
                spared = weights[at & ~is_curved].sum() * _GIVEN_UP
                least = _outermost(asked[face], weights * is_left, spared)
                least = max(least, _outermost(asked[face], new, new.sum() * _FORGONE))
                found[face] = min(max(plane, least, -found[face - 3]), found[face])
        return found


def _is_new(yaw: float, tried: list[float], least: float) -> bool:
    return all(abs(math.remainder(yaw - other, _QUARTER)) > least for other in tried)


def _outermost(values: np.ndarray, weights: np.ndarray, spared: float) -> float:
    """The greatest value, once so much weight of greater ones is left out."""
    order = np.argsort(-values, kind="stable")
    return values[order][snapped(weights[order].cumsum() - spared) > 0].max(initial=-np.inf)


def _pruned(
    found: list[Found], nearby: list[np.ndarray], skin: Skin, scrap: float, specks: np.ndarray
) -> list[Found]:
    """Without the boxes for which later ones have left only scraps. Each has its `nearby` spots."""
    covers, nears = np.zeros((2, len(skin)), np.int64)
    for own, rows in zip(found, nearby):
        covers[own.covered] += 1
        nears[rows] += 1

    def alone(number: int) -> float:
        rows = found[number].covered
        return float(skin.weights[rows] @ (covers[rows] == 1))

    kept = np.ones(len(found), bool)
    for number in sorted(range(len(found)), key=alone):
        share, rows = alone(number), nearby[number]
        is_speck = share <= specks[found[number].covered].min(initial=np.inf)
        if is_speck or (share < scrap and (nears[rows] > 1).all()):
            covers[found[number].covered] -= 1
            nears[rows] -= 1
            kept[number] = False
    return [own for own, is_kept in zip(found, kept) if is_kept]
