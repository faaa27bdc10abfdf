"""Choosing few legal boxes that come near every point, and fitting them to the surface."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...core.level import Box, turn
from ...core.ties import snapped
from ...core.triangles import weighted_median
from .space import Space

_ORDERS = np.array([[0, 3, 1, 4, 2, 5], [2, 5, 1, 4, 0, 3], [1, 4, 0, 3, 2, 5], [0, 3, 2, 5, 1, 4]])
_POINTS_A_TRY = 60  # uncovered points for each box that is tried
_TRIES = 96, 800  # the fewest and the most in one round
_SHORTLIST = 48  # of those, measured exactly
_ASKEW = 0.95  # the worth of a box at another yaw than the main one, which so wins ties
_TIE = 0.02  # gains within this share of each other are equal
_RUNNER_UP = 0.5  # the least share of a round's best gain that is also taken
_FACING = 0.6  # of a normal along an axis, for surface that a face may settle on
_SEALING = 20  # how much worse it is to fill a cell of an opening than one of other air


@dataclass(eq=False)
class Part:
    space: Space
    extent: np.ndarray  # its lower and upper corners, in the space's axes
    held: np.ndarray  # the points that it covers

    def box(self) -> Box:
        return Box.spanning(self.extent[:3], self.extent[3:], self.space.yaw)


class Cover:
    """A point is covered when a part comes within `reach` of it."""

    def __init__(
        self, spaces: list[Space], weights: np.ndarray, reach: float, least: float
    ) -> None:
        """No part is spent on covering less weight than `least`."""
        self.spaces, self.weights, self.reach, self.least = spaces, weights, reach, least
        self.parts: list[Part] = []
        self._times = np.zeros(len(weights), np.int32)  # how many parts cover each point
        self._rng = np.random.default_rng(0)

    def _part(self, space: Space, extent: np.ndarray) -> Part:
        return Part(space, extent, space.holds(extent, self.reach))

    def _add(self, part: Part) -> None:
        self.parts.append(part)
        self._times[part.held] += 1

    def _remove(self, part: Part) -> None:
        self.parts.remove(part)
        self._times[part.held] -= 1

    def _own(self, part: Part, times: int = 1) -> np.ndarray:
        return part.held[self._times[part.held] == times]

    @property
    def uncovered(self) -> float:
        return float(self.weights[self._times == 0].sum())

    def gather(self, most: int) -> Iterator[float]:
        """Greedy: keeps taking the box that covers the most. Yields the share covered."""
        failures = 0
        while self.uncovered >= self.least and len(self.parts) < most and failures < 2:
            left = np.flatnonzero(self.weights * (self._times == 0))
            tries = int(np.clip(len(left) // _POINTS_A_TRY, *_TRIES))
            found: list[tuple[float, Space, np.ndarray]] = []
            for rank, space in enumerate(self.spaces):
                boxes, values = space.search(left, self.reach, tries, self._rng)
                found += zip(
                    values * (_ASKEW if rank else 1), [space] * len(boxes), space.extents(boxes)
                )
                yield 1 - self.uncovered / self.weights.sum()
            found.sort(key=lambda item: -item[0])
            failures = 0 if self._take(found) else failures + 1

    def _take(self, found: list[tuple[float, Space, np.ndarray]]) -> bool:
        """Takes the best, then others that are not much worse and cover other things."""
        parts = [self._part(space, extent) for _, space, extent in found[:_SHORTLIST]]
        first = None
        while parts:
            gains = [self.weights[self._own(part, 0)].sum() for part in parts]
            best = int(np.argmax(np.round(np.divide(gains, max(*gains, 1e-30)) / _TIE)))
            if gains[best] < max(self.least, _RUNNER_UP * (first or 0)):
                break
            first = first or gains[best]
            self._add(parts.pop(best))
        return first is not None

    def simplify(self) -> Iterator[None]:
        """Drops parts that add too little, and replaces two by one wherever one will do."""
        changed = True
        while changed:
            changed = False
            for part in sorted(self.parts, key=lambda part: self.weights[self._own(part)].sum()):
                if part not in self.parts:
                    continue
                if self.weights[self._own(part)].sum() < self.least and len(self.parts) > 1:
                    self._remove(part)
                else:
                    changed |= self._pair_up(part)
                yield

    def _core(self, space: Space, points: np.ndarray) -> np.ndarray:
        """The fewest cells that come within reach of these points."""
        own = space.points[points]
        low, high = own.min(axis=0) + self.reach, own.max(axis=0) - self.reach
        middle = (low + high) / 2
        return space.around(np.concatenate([np.minimum(low, middle), np.maximum(high, middle)]))

    def _pair_up(self, part: Part) -> bool:
        space, own = part.space, self._own(part)
        if not len(own):
            return False
        core = self._core(space, own)
        for other in [other for other in self.parts if other is not part and other.space is space]:
            if not len(theirs := self._own(other)):
                continue
            both = np.array([core, self._core(space, theirs)])
            both = np.concatenate([both[:, :3].min(axis=0), both[:, 3:].max(axis=0)])
            if not space.is_legal(both):
                continue
            before = self.uncovered
            self._remove(part)
            self._remove(other)
            boxes = np.unique(space.grow(np.tile(both, (len(_ORDERS), 1)), _ORDERS), axis=0)
            options = [self._part(space, extent) for extent in space.extents(boxes)]
            self._add(best := max(options, key=lambda new: self.weights[self._own(new, 0)].sum()))
            if self.uncovered - before < self.least:
                return True
            self._remove(best)
            self._add(part)
            self._add(other)
        return False

    def tighten(self, normals: np.ndarray, tolerance: float) -> Iterator[None]:
        """Parts reach into the air as far as is legal. Draw each face back to the surface."""
        for part in sorted(self.parts, key=lambda part: -len(part.held)):
            space, extent = part.space, part.extent.copy()
            needed = self._own(part)
            needed = space.points[needed[self.weights[needed] > 0]]
            # A face that was held back by another's overshoot can go on in the second round.
            for turn_number, face in enumerate((1, 4, 0, 3, 2, 5) * 2):
                if turn_number >= 6 and space.is_legal(cells := space.around(extent)):
                    extent[face] = space.extents(space.grow(cells[None], np.array([[face]])))[
                        0, face
                    ]
                extent[face] = self._settle(space, extent, face, needed, normals, tolerance)
            self._remove(part)
            self._add(self._part(space, extent))
            yield

    def _settle(
        self,
        space: Space,
        extent: np.ndarray,
        face: int,
        needed: np.ndarray,
        normals: np.ndarray,
        tolerance: float,
    ) -> float:
        """Where most of the surface under a face lies, as far as that keeps `needed` covered."""
        axis, side = face % 3, -1 if face < 3 else 1
        inside = space.holds(extent, 1e-5)
        if not len(inside):
            return extent[face]
        at = side * space.points[inside, axis]
        skin = inside[
            at >= max(side * extent[face] - 2 * tolerance, (at.min() + at.max()) / 2 - 1e-9)
        ]
        square = snapped(np.abs(turn(normals[skin], -space.yaw)[:, axis]))
        beyond = space.points[skin] + np.eye(3)[axis] * side * tolerance / 2
        facing = (square > _FACING) & ~space.is_solid(beyond)
        place = at.max()
        if facing.any():
            place = weighted_median(side * space.points[skin[facing], axis], square[facing] ** 4)
        edge = side * space.planes[axis][1 if side < 0 else -2]
        if edge - place < tolerance / 3 and (face == 1 or not facing.any()):
            return side * edge  # so that it meets the ground, or the next piece
        if len(needed):
            gaps = np.maximum(np.maximum(extent[:3] - needed, needed - extent[3:]), 0)
            gaps[:, axis] = 0
            spare = np.sqrt(np.maximum(self.reach**2 - (gaps**2).sum(axis=1), 0))
            place = max(place, (side * needed[:, axis] - spare).max() + 1e-9)
        return side * max(min(place, side * extent[face]), side * extent[(face + 3) % 6])

    def squeeze(self, most: int) -> Iterator[None]:
        """Merges parts until few enough remain, adding as little forbidden space as it can."""
        while len(self.parts) > most:
            corners = np.array([part.box().corners() for part in self.parts])
            pairs = np.array(np.triu_indices(len(corners), 1)).T
            choices = []
            for space in self.spaces:
                turned = turn(corners, -space.yaw)
                low, high = turned.min(axis=1), turned.max(axis=1)
                cells = space.around(np.hstack([low, high]))
                extents = np.hstack([low[pairs].min(axis=1), high[pairs].max(axis=1)])
                whole = np.hstack([cells[pairs, :3].min(axis=1), cells[pairs, 3:].max(axis=1)])
                own, costs = (
                    space.forbidden.of(b) + _SEALING * space.openings.of(b) for b in (cells, whole)
                )
                native = np.array([part.space is space for part in self.parts])
                costs = costs - (own * native)[pairs].max(axis=1)
                choices.append((costs.min(), space, pairs[costs.argmin()], extents[costs.argmin()]))
            _, space, pair, extent = min(choices, key=lambda choice: choice[0])
            for part in [self.parts[index] for index in pair]:
                self._remove(part)
            self._add(self._part(space, extent))
            yield
