"""Where the player can stand, and which of those places can be reached and left again.

The level is covered with columns a little over half a radius apart. Each place to stand in a
column is a node, pushed clear of the walls so that a door of just two radii still has some.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from ..core.editing import is_parallel
from ..core.graph import components, members
from ..core.jobs import Job
from ..core.witness import Move, Walk, point_of
from ..simulation.bodies import UP, Surfaces, apart
from .probe import Probe

_MOST_PLACES = 2_000_000  # columns, and nodes: so many take about 600 MB
_NO_LATTICE: tuple[float, np.ndarray, np.ndarray] = 0.0, np.empty(0), np.empty(0)
_BATCH = 100_000
_MARGIN = 6  # radii of open ground around the boxes
_HUGE = 400  # radii: a slab this wide needs columns only where something else is
_CELLS = 0.6, 0.75, 0.9  # radii: the first that keeps to the budget of columns
_COLUMNS_A_BOX, _FEW_COLUMNS = 300, 200_000  # that budget, and its least


def _lines(low: np.ndarray, high: np.ndarray, cell: float) -> np.ndarray:
    """Evenly spaced over these ranges, and not at all in the empty stretches between."""
    first, last = np.floor(low / cell).astype(np.int64), np.ceil(high / cell).astype(np.int64)
    order = np.argsort(first)
    first, last = first[order], np.maximum.accumulate(last[order])
    begins = np.flatnonzero(first > np.concatenate([[first[0] - 1], last[:-1]]))
    ends = np.append(begins[1:], len(first)) - 1
    return (
        np.concatenate([np.arange(first[a], last[b] + 1) for a, b in zip(begins, ends)]) + 0.37
    ) * cell


def _stretches(probe: Probe, ends_only: bool) -> tuple[np.ndarray, np.ndarray]:
    """The bounds that need columns. Along a box that is square to the axes, nothing changes
    between its ends."""
    r, low, high = probe.avatar.radius, probe.low, probe.high
    square = is_parallel(probe.level.yaws, 0) & ends_only
    whole = ~square & ((high - low)[:, ::2].min(axis=1) <= _HUGE * r)
    start = [probe.spawn or (probe.level.centers[0] if len(low) else (0, 0, 0))]
    points = np.vstack([low[square], high[square], start])
    return np.vstack([low[whole], points]) - _MARGIN * r, np.vstack(
        [high[whole], points]
    ) + _MARGIN * r


def _lattice(probe: Probe) -> tuple[float, np.ndarray, np.ndarray] | None:
    """The spacing, and the columns' X and Z. None if the level is too wide."""
    r, budget = probe.avatar.radius, max(_COLUMNS_A_BOX * len(probe.level), _FEW_COLUMNS)
    for ends_only in (False, True):
        low, high = _stretches(probe, ends_only)
        if (high - low)[:, ::2].max() > r * _MOST_PLACES / 10:
            continue
        for share in _CELLS:
            xs, zs = (_lines(low[:, axis], high[:, axis], share * r) for axis in (0, 2))
            if len(xs) * len(zs) <= min(budget, _MOST_PLACES):
                break
        if len(xs) * len(zs) <= _MOST_PLACES / (1 if ends_only else 2):
            return share * r, xs, zs
    return None


class Reach:
    """Nodes are rows of `feet`. Nodes that can all be walked between share a `label`."""

    def __init__(self, probe: Probe) -> None:
        self.probe, lattice = probe, _lattice(probe)
        self.feet, self.free = np.empty((0, 3)), np.empty(0, bool)
        self.rows = self.labels = self._settles = np.empty(0, np.int64)
        self.reached = self.returns = self.free
        self.drops = np.empty((0, 2), np.int64)
        self.too_large = lattice is None
        self.cell, self.xs, self.zs = lattice or _NO_LATTICE

    def build(self) -> Job[None]:
        yield from self.place_nodes()
        if self.too_large:
            return
        level_pairs, drops, free = [], [], np.flatnonzero(self.free)
        for number, (dx, dz) in enumerate(((1, 0), (0, 1), (-1, 0), (0, -1))):
            for starts in np.array_split(free, 1 + len(free) // _BATCH):
                level_pair, drop = self._edges(starts, dx, dz)
                level_pairs += [level_pair] * (number < 2)
                drops.append(drop)
                yield 0.5 + number / 10
        walks, self.drops = np.vstack(level_pairs), np.vstack(drops)
        self.labels = components(len(self.feet), *walks.T)
        self._rim = self.free & (np.bincount(walks.ravel(), minlength=len(self.feet)) < 4)
        rim = np.flatnonzero(self._rim)
        self._rim_by_x = rim[np.argsort(self.feet[rim, 0])]
        self._rim_x = self.feet[self._rim_by_x, 0]
        self._onward: dict[int, set[int]] = defaultdict(set)
        self._backward: dict[int, set[int]] = defaultdict(set)
        avatar = self.probe.avatar
        falls = self.feet[self.drops[:, 0], 1] - self.feet[self.drops[:, 1], 1]
        for pairs in (
            self.drops,
            self.drops[(falls > 0) & (falls < avatar.jump_height + avatar.step * 0.8), ::-1],
        ):
            self._link(np.unique(self.labels[pairs], axis=0).tolist())
        self._seeds = self._starting_labels()
        self._spread()
        yield from (0.9 for _ in self._try_jumps())

    def place_nodes(self) -> Job[None]:
        count = len(self.xs) * len(self.zs)
        found = []
        for first in range(0, count, _BATCH):
            points = self.column_points(np.arange(first, min(first + _BATCH, count)))
            surfaces = self.probe.surfaces(points)
            asked = (points[surfaces.columns] + UP * surfaces.heights[:, None])[surfaces.standable]
            feet, free = self.probe.relax(asked)
            free &= apart(feet, asked) <= 0.75 * self.cell
            found.append(
                (
                    surfaces.columns + first,
                    *surfaces[1:],
                    np.where(free[:, None], feet, asked),
                    free,
                )
            )
            self.too_large = sum(len(part[0]) for part in found) > 1.5 * _MOST_PLACES
            if self.too_large:
                return
            yield 0.5 * first / count
        if not found:
            return
        *parts, self.feet, self.free = map(np.concatenate, zip(*found))
        self._surfaces = Surfaces(*parts)
        columns, heights, rows, standable = self._surfaces
        self.columns, self.rows = columns[standable], rows[standable]
        # From a surface that has another just above, the ground ray lifts the player on to that.
        self._settles = np.cumsum(standable) - standable
        self._base, self._span = heights.min(initial=0) - 1, np.ptp(np.append(heights, 0)) + 3
        self._keys = columns * self._span + (heights - self._base)

    def column_points(self, columns: np.ndarray) -> np.ndarray:
        i, j = np.divmod(columns, len(self.zs))
        return np.column_stack([self.xs[i], np.zeros(len(i)), self.zs[j]])

    def _landing(self, columns: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """The node that feet at these heights end up on, or -1."""
        if not len(self._keys):
            return columns * 0 - 1
        eyes = np.clip(
            heights + self.probe.avatar.sight - self._base,
            0,
            self._span - 1,
        )
        at = np.searchsorted(self._keys, columns * self._span + eyes, side="right") - 1
        return np.where((at >= 0) & (self._surfaces.columns[at] == columns), self._settles[at], -1)

    def nodes_at(self, feet: np.ndarray) -> np.ndarray:
        """For each place, a free node beside it, or -1."""
        found = np.full(len(feet), -1)
        if not len(self.feet):
            return found
        best = np.full(len(feet), np.inf)
        for di, dj in ((0, 0), (0, 1), (1, 0), (1, 1)):
            i = np.clip(np.searchsorted(self.xs, feet[:, 0]) - di, 0, len(self.xs) - 1)
            j = np.clip(np.searchsorted(self.zs, feet[:, 2]) - dj, 0, len(self.zs) - 1)
            nodes = self._landing(i * len(self.zs) + j, feet[:, 1])
            gaps = np.where(
                (nodes >= 0) & self.free[nodes],
                np.linalg.norm(self.feet[nodes] - feet, axis=1),
                np.inf,
            )
            found, best = np.where(gaps < best, nodes, found), np.minimum(gaps, best)
        return found

    def _edges(self, starts: np.ndarray, dx: int, dz: int) -> tuple[np.ndarray, np.ndarray]:
        """To the next column: level walks, which work both ways, and climbs and drops."""
        probe, step = self.probe, max(self.probe.avatar.step, 1e-6)
        i, j = np.divmod(self.columns[starts], len(self.zs))
        inside = (i + dx >= 0) & (i + dx < len(self.xs)) & (j + dz >= 0) & (j + dz < len(self.zs))
        starts = starts[inside]
        ends = self._landing(self.columns[starts] + dx * len(self.zs) + dz, self.feet[starts, 1])
        starts, ends = starts[ends >= 0], ends[ends >= 0]
        here, there = self.feet[starts], self.feet[ends]
        spacing = apart(
            self.column_points(self.columns[starts]), self.column_points(self.columns[ends])
        )
        length, rise = apart(here, there), there[:, 1] - here[:, 1]
        near = length <= spacing + 0.9 * self.cell

        walks = near & self.free[ends] & (np.abs(rise) < step)
        tight = np.flatnonzero(walks & (np.abs(length - spacing) > 1e-9))  # beside a wall
        walks[tight] = probe.relax((here[tight] + there[tight]) / 2, passes=3)[1]

        other = np.flatnonzero(near & (np.abs(rise) >= step))
        over = there[other] - UP * rise[other, None]
        moved, free = probe.relax(over)
        other = other[free & (apart(moved, over) <= 0.75 * self.cell)]
        # A player who walks off a ledge is pushed clear of it on the way down.
        landed, free = probe.relax(there[other])
        nodes = np.where(free, self.nodes_at(landed), -1)
        return np.column_stack([starts, ends])[walks], np.column_stack([starts[other], nodes])[
            nodes >= 0
        ]

    def _link(self, pairs: Iterable[list[int]]) -> None:
        for first, second in pairs:
            self._onward[first].add(second)
            self._backward[second].add(first)

    def _starting_labels(self) -> set[int]:
        """With no spawn: the largest area, and rooms at the lowest level that have no way in."""
        probe = self.probe
        if probe.spawn:
            eye = probe.world.mover.spawn(probe.spawn).eye
            [node] = self.nodes_at(np.array([eye]) - UP * probe.avatar.eye)
            return {int(self.labels[node])} if node >= 0 else set()
        if not self.free.any():
            return set()
        lowest = self.free & (np.diff(self.columns, prepend=-1) != 0)
        sealed = {
            label for label in np.unique(self.labels[lowest]).tolist() if not self._backward[label]
        }
        return sealed | {int(np.bincount(self.labels[self.free]).argmax())}

    def _spread(self) -> None:
        def closure(links: dict[int, set[int]]) -> np.ndarray:
            found, todo = set(self._seeds), list(self._seeds)
            while todo:
                todo += (more := links[todo.pop()] - found)
                found |= more
            marked = np.zeros(len(self.labels), bool)
            marked[list(found)] = True
            return marked[self.labels] & self.free

        self.reached, self.returns = closure(self._onward), closure(self._backward)

    def _try_jumps(self) -> Iterator[None]:
        """Gaps and low walls can be jumped. Tries it for real, where it would change the answer."""
        tried: set[tuple[int, int]] = set()
        for _ in range(50):
            links: list[list[int]] = []
            for leaving, wanted in ((False, ~self.reached), (True, self.reached & ~self.returns)):
                others = self.returns if leaving else self.reached
                areas = members(self.labels, np.flatnonzero(self._rim & wanted))
                # Rough terrain can break up into countless scraps, so take only the largest.
                for area in sorted(areas, key=len, reverse=True)[: 100 + len(self.probe.level)]:
                    links += self._jump(area, others, leaving, tried)
                    yield
            if not links:
                return
            self._link(links)
            self._spread()

    def _jump(
        self, area: np.ndarray, others: np.ndarray, leaving: bool, tried: set[tuple[int, int]]
    ) -> list[list[int]]:
        avatar, feet = self.probe.avatar, self.feet
        airtime = avatar.airtime
        far = avatar.run * (airtime + 0.3)
        area = area[:: len(area) // 150 + 1]
        first, last = np.searchsorted(
            self._rim_x, (feet[area, 0].min() - far, feet[area, 0].max() + far)
        )
        near = self._rim_by_x[first:last]
        near = near[
            others[near]
            & (feet[near, 2] > feet[area, 2].min() - far)
            & (feet[near, 2] < feet[area, 2].max() + far)
        ]
        near = near[:: len(near) // 1500 + 1]
        starts, ends = (area, near) if leaving else (near, area)
        lengths = apart(feet[starts, None], feet[ends])
        ledge = (
            (self.rows[ends] < 0) | self.probe.pushes[self.rows[ends]]
            if len(self.probe.level)
            else True
        )
        highest = avatar.jump_height + np.where(ledge, avatar.step, avatar.eye)
        lengths[(lengths > far) | (feet[ends, 1] - feet[starts, 1, None] > highest)] = np.inf
        for _ in range(6):
            if not lengths.size or lengths.min() == np.inf:
                break
            a, b = np.unravel_index(lengths.argmin(), lengths.shape)
            start, end = feet[starts[a]], feet[ends[b]]
            lengths[apart(feet[starts], start) < 3 * avatar.radius] = np.inf
            if (starts[a], ends[b]) in tried:
                continue
            tried.add((starts[a], ends[b]))
            speed = min(1.3 * apart(start, end) / max(airtime, 0.1), avatar.run)
            velocity = (end - start)[::2] * speed / max(apart(start, end), 1e-9)
            frames = math.ceil(avatar.rate * (airtime + 0.05))
            moves = Move((velocity[0], velocity[1]), frames, True), Move((0.0, 0.0), frames // 2)
            [node] = self.nodes_at(self.probe.path(Walk(point_of(start), moves))[-1:])
            if node >= 0 and (
                others[node] if leaving else self.labels[node] == self.labels[area[0]]
            ):
                return [[int(self.labels[starts[a]]), int(self.labels[node])]]
        return []

    def is_reached(self, feet: np.ndarray) -> bool:
        [node] = self.nodes_at(feet.reshape(1, 3))
        return bool(node >= 0 and self.reached[node])

    def is_outer(self, nodes: np.ndarray) -> bool:
        """Whether these nodes reach the open ground around the level."""
        i, j = np.divmod(self.columns[nodes], len(self.zs))
        return bool(
            np.isin(i, (0, len(self.xs) - 1)).any() or np.isin(j, (0, len(self.zs) - 1)).any()
        )

    def areas(self, which: np.ndarray) -> list[np.ndarray]:
        """The chosen nodes, in groups joined by any edge."""
        links = self.labels[self.drops[which[self.drops].all(axis=1)]]
        return members(components(len(self.labels), *links.T)[self.labels], np.flatnonzero(which))
