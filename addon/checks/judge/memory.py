"""The results of the last judgement, which hold wherever nothing has changed since."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from ...core.graph import members
from ...core.grid import voxel_keys
from ...core.jobs import Job, within
from ...core.level import Level

_MIX = np.uint64(0x9E3779B97F4A7C15)
_REGIONS = 4  # along the longest side of all that changed: each item is compared with each region
_BATCH = 20_000  # items between two looks at the keyboard


def _mixed(keys: np.ndarray) -> np.ndarray:
    for _ in range(2):
        keys = (keys ^ (keys >> np.uint64(31))) * _MIX
    return keys ^ (keys >> np.uint64(29))


def keys_of(items: np.ndarray) -> np.ndarray:
    """A hash of each row's numbers."""
    rows = np.ascontiguousarray(items, float).reshape(
        len(items), np.prod(items.shape[1:], dtype=int)
    )
    keys = np.zeros(len(items), np.uint64)
    for column in rows.view(np.uint64).T:
        keys = (keys ^ (keys >> np.uint64(31)) ^ column ^ (column >> np.uint64(32))) * _MIX
    return _mixed(keys)


def chance(points: np.ndarray, salt: int, *shape: int) -> np.ndarray:
    """Numbers from 0 to 1 that depend on each point alone, so that an edit changes no others."""
    turns = _mixed(np.arange(np.prod(shape, dtype=int), dtype=np.uint64) + np.uint64(salt << 32))
    bits = _mixed(keys_of(points)[:, None] ^ turns) >> np.uint64(11)
    return bits.reshape(len(points), *shape) / 2.0**53


def box_keys(level: Level) -> np.ndarray:
    is_grouped = level.groups != ""
    return keys_of(
        np.column_stack([level.centers, level.sizes, level.yaws, level.kinds, is_grouped])
    )


class Memory:
    """It only reads the one before it, so a judgement that is stopped spoils nothing."""

    def __init__(
        self,
        settings: Hashable,
        soup: np.ndarray,
        scenery: np.ndarray,
        level: Level,
        before: "Memory | None" = None,
    ) -> None:
        self._settings, self._level = settings, (box_keys(level), *level.bounds)
        self._model, self._scenery = (
            (keys_of(s), s.min(axis=1), s.max(axis=1)) for s in (soup, scenery)
        )
        self._old: dict[str, Any] = {}
        self._new: dict[str, Any] = {}
        self.model_changes = self.changes = np.empty((0, 2, 3))
        self.is_fresh = before is None or before._settings != settings
        if before and not self.is_fresh:
            self._old, self.model_changes = before._new, _differing(before._model, self._model)
            boxes, decor = (
                _differing(before._level, self._level),
                _differing(before._scenery, self._scenery),
            )
            self.changes = np.concatenate([self.model_changes, boxes, decor])
            # The order of the boxes decides push-outs.
            old, new = before._level[0], self._level[0]
            if not np.array_equal(old[np.isin(old, new)], new[np.isin(new, old)]):
                self._old, self.is_fresh = {}, True

    def last(self, name: str) -> Any:
        return self._old.get(name)

    def keep(self, name: str, value: Any) -> None:
        self._new[name] = value

    def carry_over(self, *names: str) -> None:
        self._new |= {name: self._old[name] for name in names}

    def is_touched(self, low: np.ndarray, high: np.ndarray, by_boxes: bool = True) -> np.ndarray:
        touched = np.full(len(low), self.is_fresh)
        for first, last in self.changes if by_boxes else self.model_changes:
            at = np.flatnonzero((low[:, 0] <= last[0]) & (high[:, 0] >= first[0]))
            touched[at[((low[at] <= last) & (high[at] >= first)).all(axis=1)]] = True
        return touched

    def is_crossed(self, lines: np.ndarray, slack: float) -> np.ndarray:
        """Which of these, shaped (n, 2, 3), come that near to a change."""
        crossed = np.full(len(lines), self.is_fresh)
        low, high = np.minimum(*lines[..., 0].T), np.maximum(*lines[..., 0].T)
        for first, last in self.changes:
            at = np.flatnonzero((low <= last[0] + slack) & (high >= first[0] - slack))
            ways = np.where(lines[at, 1] == lines[at, 0], 1e-30, lines[at, 1] - lines[at, 0])
            a, b = (first - slack - lines[at, 0]) / ways, (last + slack - lines[at, 0]) / ways
            crossed[at] |= np.minimum(a, b).max(axis=1).clip(0) <= np.maximum(a, b).min(
                axis=1
            ).clip(max=1)
        return crossed

    def recall(
        self,
        name: str,
        items: np.ndarray,
        spans: tuple[np.ndarray, np.ndarray] | Callable[[np.ndarray], np.ndarray],
        work: Callable[[np.ndarray], Any],
        by_boxes: bool = True,
    ) -> Job[np.ndarray]:
        """A row of results for each row of `items`, which must depend on nothing outside its span.

        `work` takes some of the items, and gives their results or a job that does. In place of
        `spans`, a function may tell from the old results which are touched.
        """
        keys, known = keys_of(items), np.zeros(len(items), bool)
        old_keys, old = self._old.get(name, (keys[:0], None))
        if len(old_keys):
            at = np.searchsorted(old_keys, keys).clip(max=len(old_keys) - 1)
            touched = spans(old[at]) if callable(spans) else self.is_touched(*spans, by_boxes)
            known = (old_keys[at] == keys) & ~touched
        todo, parts = np.flatnonzero(~known), []
        batches = (
            np.array_split(todo, 1 + len(todo) // _BATCH) if len(todo) or not known.any() else []
        )
        for number, batch in enumerate(batches):
            yield (start := number / len(batches))
            if not isinstance(part := work(items[batch]), np.ndarray):
                part = yield from within(part, start, start + 1 / len(batches))
            parts.append(part)
        results = old[at] if known.any() else np.concatenate(parts)
        if known.any() and parts:
            results[todo] = np.concatenate(parts)
        order = np.argsort(keys)
        self._new[name] = keys[order], results[order]
        return results


def _differing(old: tuple[np.ndarray, ...], new: tuple[np.ndarray, ...]) -> np.ndarray:
    """Bounds around the things that only one of the two has, shaped (n, 2, 3)."""
    if np.array_equal(old[0], new[0]):
        return np.empty((0, 2, 3))
    alone = ~np.isin(old[0], new[0]), ~np.isin(new[0], old[0])
    low, high = (np.vstack([old[n][alone[0]], new[n][alone[1]]]) for n in (1, 2))
    if not len(low):
        return np.empty((0, 2, 3))
    size = max(float((high.max(axis=0) - low.min(axis=0)).max()) / _REGIONS, 1e-3)
    regions = members(voxel_keys((low + high) / 2, size), np.arange(len(low)))
    return np.array([(low[own].min(axis=0), high[own].max(axis=0)) for own in regions])
