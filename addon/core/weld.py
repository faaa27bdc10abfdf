"""Making neighbouring boxes into joints that neither leak nor snag. A pure function of a Level."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .editing import OVERLAP, is_parallel
from .graph import components, members
from .grid import Grid, touching
from .kinds import CARRIES, STOPS_SHOTS, Kind
from .level import Box, Level, turn

FLUSH = 1.5e-3  # faces this close are in one plane
LEAST_OPENING = 0.1  # radii: a narrower gap is a crack, and not meant
TOUCH = 5e-4  # an overlap smaller than this is rounding, not intent
_SHORTEST = 2.5  # cracks: nobody notices a chink that is less high
_BACKED = 0.5  # of a face: one that grows for less of a neighbour grows mostly into the open
_MOST_ROUNDS = 12  # each doubles the length of a run, or closes the gaps that the last one made


class Welded(NamedTuple):
    level: Level
    members: Any  # for each row, a list of the given rows that it runs through, its own first


def holds(box: Box, other: Box) -> bool:
    return bool((np.abs(box.local(other.corners())) <= box.size / 2 + FLUSH).all())


def spans(level: Level, own: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest corners around each other box, in its own box's frame."""
    offsets = turn(level.centers[other] - level.centers[own], -level.yaws[own])
    turns = level.yaws[other] - level.yaws[own]
    cos, sin, (x, y, z) = np.abs(np.cos(turns)), np.abs(np.sin(turns)), level.sizes[other].T / 2
    reach = np.column_stack([x * cos + z * sin, y, x * sin + z * cos])
    return offsets - reach, offsets + reach


def separations(level: Level, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How far apart each pair is along each axis of its first box. Overlap is negative."""
    low, high = spans(level, own, other)
    return np.maximum(low, -high) - level.sizes[own] / 2


def grown(level: Level, below: np.ndarray, above: np.ndarray) -> Level:
    """With each box's lower and upper faces moved out by these amounts."""
    centers = level.centers + turn((above - below) / 2, level.yaws)
    return replace(level, centers=centers, sizes=level.sizes + below + above)


def weld(level: Level, owners: np.ndarray, crack: float, spares_walls: bool = False) -> Welded:
    """Joins boxes of different owners. An owner of -1 leaves a box alone.

    A box runs on through flush neighbours of its own kind and extra fields, and those that it then
    holds are dropped. Gaps narrower than `crack` that remain are overlapped. If it
    `spares_walls`, none grows for a box that backs little of its face, or sideways for one that
    stops no shots, as it might into a slit.
    """
    alike = np.unique(level.extras.astype(str), return_inverse=True)[1] * 16 + level.kinds
    state = _Runs(level, owners.copy(), alike, max(0.999 * crack, FLUSH))
    for _ in range(_MOST_ROUNDS):
        if not sum(state.run_on(direction) for direction in range(3)):
            break
    # A player whom a long wall has pushed out never meets the joints behind it.
    rows = np.flatnonzero(state.kept)
    firsts = [min(state.members[row]) for row in rows.tolist()]
    rows = rows[np.lexsort((-state.level.sizes[rows][:, ::2].max(axis=1).round(3), firsts))]
    lapped = overlapped(state.level.take(rows), state.owners[rows], crack, spares_walls)
    return Welded(lapped, [state.members[row] for row in rows.tolist()])


def _pairs(level: Level, owners: np.ndarray, gap: float) -> np.ndarray:
    rows = np.flatnonzero(owners >= 0)
    if not len(rows) or (owners[rows] == owners[rows[0]]).all():
        return np.empty((0, 2), np.int64)
    pairs = rows[touching(level.bounds[0][rows], level.bounds[1][rows], gap)]
    return pairs[owners[pairs[:, 0]] != owners[pairs[:, 1]]]


class _Runs:
    def __init__(self, level: Level, owners: np.ndarray, alike: np.ndarray, gap: float) -> None:
        self.level, self.owners, self._alike, self._gap = level, owners, alike, gap
        self.kept = np.ones(len(level), bool)
        self.members = [[row] for row in range(len(level))]
        self._spare_owner = owners.max(initial=0) + 1
        self._pairs = self._joinable(_pairs(level, owners, gap))
        self._grown = np.empty(0, np.int64)

    def _joinable(self, pairs: np.ndarray) -> np.ndarray:
        owners, alike = self.owners[pairs], self._alike[pairs]
        can = (owners[:, 0] != owners[:, 1]) & (alike[:, 0] == alike[:, 1])
        return pairs[can & self.kept[pairs].all(axis=1) & is_parallel(*self.level.yaws[pairs].T)]

    def _neighbours(self) -> np.ndarray:
        """Only a box that has grown can have new ones."""
        if len(rows := self._grown):
            low, high = self.level.bounds
            grid = Grid(low, high, np.flatnonzero(self.kept & (self.owners >= 0)))
            at, others = grid.overlapping(low[rows] - self._gap, high[rows] + self._gap)
            pairs = np.vstack([self._pairs, np.sort(np.column_stack([rows[at], others]))])
            keys = np.unique(self._joinable(pairs).astype(np.int64) @ (len(low), 1))
            self._pairs, self._grown = np.column_stack(np.divmod(keys, len(low))), rows[:0]
        return self._pairs

    def run_on(self, direction: int) -> bool:
        """Along one of three directions, so that a box grows one way at a time."""
        level, pairs = self.level, self._neighbours()
        own, other = np.vstack([pairs, pairs[:, ::-1]]).T
        (low, high), half = spans(level, own, other), level.sizes[own] / 2
        # Boxes a quarter turn apart have their X and Z exchanged.
        odd = np.floor(level.yaws[own] / (math.pi / 2) + 0.37) % 2 == 1
        along = np.eye(3, dtype=bool)[np.where(odd, (2, 0, 1)[direction], (0, 2, 1)[direction])]
        within = (low <= FLUSH - half) & (high >= half - FLUSH)
        meets = (low <= half + self._gap) & (high >= -half - self._gap)
        through = np.where(along, meets, within).all(axis=1)
        through &= (level.kinds[own] != Kind.STEP) | (direction < 2)

        # Equal sections make one box at once, however long the row.
        count = len(own) // 2
        equal = through[:count] & through[count:]
        if equal.any():
            leaders = components(len(level), own[:count][equal], other[:count][equal])
            other = np.flatnonzero(leaders != np.arange(len(level)))
            own = leaders[other]
            self._absorb(own, other, np.ones((len(own), 3), bool))
            self.kept[other] = False
            self.run_on(direction)
            return True
        held = within.all(axis=1)
        longer = through & ~held & ((low < -half - FLUSH) | (high > half + FLUSH))[along]
        if held.any():
            self._absorb(other[held], own[held], np.zeros((held.sum(), 3), bool))
            self.kept[own[held]] = False
            self.run_on(direction)
        elif longer.any():
            self._absorb(own[longer], other[longer], along[longer])
        return bool(held.any() or longer.any())

    def _absorb(self, own: np.ndarray, other: np.ndarray, axes: np.ndarray) -> None:
        (low, high), half = spans(self.level, own, other), self.level.sizes[own] / 2
        below, above = np.zeros((2, len(self.level), 3))
        for amounts, beyond in ((below, -low - half), (above, high - half)):
            np.maximum.at(amounts, own, beyond * (axes & (beyond > FLUSH)))
        self.level, self._grown = grown(self.level, below, above), np.unique(own)
        before = [self.members[row] for row in other.tolist()]
        for group in members(own, np.arange(len(own))):
            row = int(own[group[0]])
            joined = (n for index in group.tolist() for n in before[index])
            self.members[row] = list(dict.fromkeys([*self.members[row], *joined]))
            self.owners[row] = self._spare_owner + row  # it is no longer of one piece


def _backing(level: Level, own: np.ndarray, other: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """The share of each box's face across that axis which the other box lies behind."""
    (low, high), half = spans(level, own, other), level.sizes[own] / 2
    shares = (np.minimum(high, half) - np.maximum(low, -half)).clip(0) / (2 * half)
    return shares.prod(axis=1, where=np.arange(3) != axes[:, None])


def overlapped(level: Level, owners: np.ndarray, crack: float, spares_walls: bool = False) -> Level:
    """Of two boxes that touch or nearly do, the one that grows least reaches into the other."""
    if len(np.unique(owners)) < 2:
        return level
    pairs = _pairs(level, np.where(owners < 0, -1, np.arange(len(level))), 2 * (crack + OVERLAP))
    # A top that is stood on stays put, and so does one that was sunk beneath a Step, its own too.
    fixed_top = CARRIES[level.kinds]
    fixed_top[pairs[(level.kinds[pairs] == Kind.STEP).any(axis=1)]] = True
    pairs = pairs[owners[pairs[:, 0]] != owners[pairs[:, 1]]]
    if spares_walls:  # as does one in a Floor: a Ramp that leads there has no height to spare
        own, other = np.vstack([pairs, pairs[:, ::-1]]).T
        tops = level.bounds[1][:, 1]
        fixed_top[own[CARRIES[level.kinds[other]] & (tops[other] > tops[own] - OVERLAP)]] = True
    for _ in range(_MOST_ROUNDS):
        both = np.stack([pairs, pairs[:, ::-1]])
        apart = np.stack([separations(level, *side.T) for side in both])
        widths = apart.max(axis=(0, 2), initial=-np.inf)
        pairs = pairs[widths > -2 * TOUCH]
        # Boxes that meet at a mere corner have no joint.
        near = (
            (widths > -2 * TOUCH)
            & (widths < 0.999 * crack)
            & (apart.min(axis=(0, 2), initial=0) < 0)
        )
        if not near.any():
            break
        both, apart, widths = both[:, near], apart[:, near], widths[near]
        each, side = np.arange(len(widths)), apart.max(axis=2).argmax(axis=0)
        first, second = both[side, each].T
        normals = turn(np.eye(3)[apart[side, each].argmax(axis=1)], level.yaws[first])
        ahead = (normals * (level.centers[second] - level.centers[first])).sum(axis=1)
        toward = np.where(ahead < 0, -1.0, 1.0)
        rows = np.stack([first, second])
        ways = turn(np.multiply.outer([toward, -toward], [1, 1, 1]) * normals, -level.yaws[rows])
        axes = np.abs(ways).argmax(axis=2)
        reach = np.take_along_axis(ways, axes[..., None], 2)[..., 0]
        costs = level.sizes[rows].prod(axis=2) / level.sizes[rows, axes] / np.abs(reach)
        costs[(axes == 1) & (reach > 0) & fixed_top[rows]] = np.inf
        stops, heights = STOPS_SHOTS[level.kinds[rows]], level.sizes[rows, 1]
        # A Wall that grew for a roof which it barely meets might grow into a slit.
        is_backed = -apart[0, :, 1] > np.minimum(heights / 2, _SHORTEST * crack)
        is_backed |= widths < OVERLAP
        costs[(axes != 1) & stops & (~is_backed | ~stops[::-1] & spares_walls)] = np.inf
        if spares_walls:
            backing = np.stack([_backing(level, *own) for own in zip(rows, rows[::-1], axes)])
            costs[stops & (backing < _BACKED) & (widths >= OVERLAP)] = np.inf
        if not (can := costs.min(axis=0) < np.inf).any():
            break
        pick = (costs[1] < 0.99 * costs[0]).astype(np.int64), each
        amounts = np.zeros((2, len(level), 3))
        where = (reach[pick] > 0).astype(np.int64), rows[pick], axes[pick]
        np.maximum.at(amounts, where, can * (widths.clip(0) + OVERLAP) / np.abs(reach[pick]))
        level = grown(level, *amounts)
    return level
