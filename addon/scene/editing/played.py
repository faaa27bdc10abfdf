"""The ground that a fit took as played, and whether the spawns are still on it.

A large piece gets boxes only where players can get to, so its record keeps the spawns of its fit
and the places that were reached from them.
"""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object

from ...core import axes
from ...core.avatar import Avatar, Point
from ...core.kinds import PUSHES
from ...core.level import Level
from ...fitting.pieces import rooms_around
from ...simulation.rays import BoxRays
from ..reading import markers
from ..reading.snapshot import Snapshot

_GRAIN = 0.5  # radii that places are rounded to. They are a radius from any wall, and stay clear
_NEAR = 6  # radii: a fit keeps one place in a square of 4, and this is more than its diagonal
_SAME_FLOOR = 0.5  # eye heights: a place that is farther above or below is on other ground
_UNMOVED = 0.05  # radii: a spawn that is this near to where it was reaches what it did


def spawns_of(snapshot: Snapshot) -> list[Point]:
    return [spawn.feet for spawn in markers.find(snapshot, "SPAWN")]


def around_spawns(spawns: Sequence[Point], level: Level, avatar: Avatar) -> list[int]:
    """The boxes that a fit would take for rooms, and not for solids."""
    return [row for feet in spawns for row in rooms_around(np.array(feet), level, avatar).tolist()]


def in_kits(snapshot: Snapshot, pieces: list[Object]) -> set[Object]:
    """Their boxes serve in other places than their own, so no spawn may limit them."""
    if not snapshot.is_whole:
        return set(pieces)
    *kits, root = (set(group.members) for group in snapshot.groups.all)
    in_level, rows = root.difference(*kits), snapshot.table.rows
    return {piece for piece in pieces if rows[piece.session_uid] not in in_level}


def packed(spawns: Sequence[Point], places: np.ndarray, avatar: Avatar) -> dict[str, Any]:
    grain = _GRAIN * avatar.radius
    cells = np.unique((places[: len(places) * bool(spawns)] / grain).round(), axis=0)
    steps = np.diff(cells, axis=0, prepend=0).T.astype("<i4")  # which compress well
    text = b64encode(zlib.compress(steps.tobytes())).decode()
    return {"spawns": list(spawns), "grain": grain, "places": text}


def _places(saved: dict[str, Any]) -> np.ndarray:
    try:
        steps = np.frombuffer(zlib.decompress(b64decode(saved["places"])), "<i4")
        return steps.reshape(3, -1).T.cumsum(axis=0) * saved["grain"]
    except (ValueError, TypeError, LookupError, zlib.error):
        return np.empty((0, 3))


def still_holds(
    saved: dict[str, Any], move: np.ndarray, spawns: list[Point], level: Level, avatar: Avatar
) -> bool:
    """`move` is the piece's own since its fit, which takes that ground along."""

    def moved(points: Any) -> np.ndarray:
        return axes.to_game(axes.transform(move, axes.to_blender(np.reshape(points, (-1, 3)))))

    before = moved(saved.get("spawns", []))
    if len(spawns) < len(before) or not len(before):
        return len(spawns) == len(before)
    gaps = np.linalg.norm(np.array(spawns)[:, None] - before, axis=2).min(axis=1)
    others = np.array(spawns)[~(gaps <= _UNMOVED * avatar.radius)]
    places = moved(_places(saved)) if len(others) else before
    return all(_is_among(feet, places, level, avatar) for feet in others)


def _is_among(feet: np.ndarray, places: np.ndarray, level: Level, avatar: Avatar) -> bool:
    """Whether one of them is near, with no wall in between."""
    ways, near, waist = places - feet, _NEAR * avatar.radius, _SAME_FLOOR * avatar.eye
    ways = ways[(np.linalg.norm(ways[:, ::2], axis=1) <= near) & (np.abs(ways[:, 1]) <= waist)]
    lengths, start = np.linalg.norm(ways, axis=1), np.add(feet, (0, waist, 0))
    if not len(ways) or lengths.min() <= _GRAIN * avatar.radius:
        return bool(len(ways))
    around = level.take(np.flatnonzero(level.distances(slice(None), start) <= lengths.max()))
    return bool((BoxRays(around, PUSHES).cast(start, ways).distances > lengths).any())
