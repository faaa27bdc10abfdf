"""The level file's `ramps`, and finding their boxes in colliders.json again."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from . import jsontext, ramp_shape
from .avatar import Avatar
from .errors import BadInput
from .jsontext import Warn, number, pop_field, vector
from .level import MAX_BOXES, Level
from .ramps import MOST_TREADS, Ramp, expand

_EXAMPLE = '{"foot": [0, 0, 0], "head": [8, 3, 0], "width": 4, "firstEntry": 0, "entryCount": 12}'
_SAME = 1e-3  # units: a last digit may be rounded the other way on another machine


class Listed(NamedTuple):
    ramp: Ramp
    first: int  # its entries in colliders.json
    entries: int

    def to_json(self) -> dict[str, Any]:
        foot, head, width, thickness, treads = self.ramp
        shape = {"foot": foot.tolist(), "head": head.tolist(), "width": width}
        own = {"thickness": thickness, "treads": treads}
        return shape | own | {"firstEntry": self.first, "entryCount": self.entries}


def boxes_of(ramp: Ramp, avatar: Avatar) -> Level:
    """As in the file. Kept, since a drag or a new Snapshot asks for every Ramp again."""
    return _boxes_of(tuple(ramp.foot.tolist()), tuple(ramp.head.tolist()), ramp[2:], avatar)


@lru_cache(maxsize=4096)
def _boxes_of(foot: Any, head: Any, rest: Any, avatar: Avatar) -> Level:
    return Level.of(expand(Ramp(np.array(foot), np.array(head), *rest), avatar)).rounded()


def take_from(data: dict[str, Any], warn: Warn) -> tuple[Listed, ...]:
    """Leaves a `ramps` that is the game's own field, as it could be in earlier releases."""
    given = data.get("ramps")
    if not isinstance(given, list) or not any(
        isinstance(one, dict) and "firstEntry" in one for one in given
    ):
        return ()
    return tuple(
        jsontext.each_entry(data.pop("ramps"), '"ramps"', lambda one: _read(one, warn), _EXAMPLE)
    )


def _read(fields: dict[str, Any], warn: Warn) -> Listed:
    def amount(name: str) -> float:
        if (value := number(pop_field(fields, name, warn) or 0, name, warn)) < 0:
            raise BadInput(f'"{name}" is {value:g}. Give 0 or more')
        return value

    def count(name: str, most: int) -> int:
        if (value := amount(name)) > most or value % 1:
            raise BadInput(f'"{name}" is {value:g}. Give a whole number up to {most:,}')
        return int(value)

    foot, head = (np.array(vector(pop_field(fields, k, warn), k, warn)) for k in ("foot", "head"))
    treads = count("treads", MOST_TREADS)
    ramp = Ramp(foot, head, amount("width"), amount("thickness"), treads)
    if ramp_shape.box_of(ramp).size.min() <= 0:
        raise BadInput('a ramp needs a "width", and a "head" that is above and beyond its "foot"')
    listed = Listed(ramp, count("firstEntry", MAX_BOXES), count("entryCount", MAX_BOXES))
    for name in fields:
        warn(f"has {jsontext.show(name)} on a ramp, which is not kept. Put it on its entries")
    return listed


def restored(
    level: Level, listed: tuple[Listed, ...], avatar: Avatar
) -> tuple[Level, dict[int, Ramp], list[Listed]]:
    """The level with one row for each Ramp, the Ramps by row, and those that no longer match."""
    if not listed:
        return level, {}, []
    is_free, found, lost = np.ones(len(level), bool), {}, []
    for one in listed:
        if (rows := _rows_of(level, one, avatar, is_free)) is None:
            lost.append(one)
        else:
            is_free[rows], found[rows.start] = False, one.ramp
    centers, sizes, yaws, kinds = map(
        np.array, (level.centers, level.sizes, level.yaws, level.kinds)
    )
    names = list(level.names)
    for row, ramp in found.items():
        centers[row], sizes[row], yaws[row], kinds[row] = ramp_shape.box_of(ramp)
        names[row] = names[row].replace("Box", "Ramp") if names[row][4:].isdigit() else names[row]
        is_free[row] = True
    rows_now = np.cumsum(is_free) - 1
    whole = replace(level, centers=centers, sizes=sizes, yaws=yaws, kinds=kinds, names=names)
    ramps = {int(rows_now[row]): ramp for row, ramp in found.items()}
    return whole.take(np.flatnonzero(is_free)), ramps, lost


def _rows_of(level: Level, listed: Listed, avatar: Avatar, is_free: np.ndarray) -> slice | None:
    """Where the file says, or else the nearest match: lines may have been added before them."""
    own = boxes_of(listed.ramp, avatar)
    starts = np.flatnonzero(np.abs(level.centers - own.centers[:1]).max(axis=1) < _SAME).tolist()
    for start in sorted(starts, key=lambda row: abs(level.entries[row] - listed.first)):
        rows = slice(start, start + len(own))
        if (
            np.array_equal(level.kinds[rows], own.kinds)
            and is_free[rows].all()
            and len(set(level.extras[rows])) == 1
            and np.abs(level.corners(rows) - own.corners()).max() < _SAME
        ):
            return rows
    return None
