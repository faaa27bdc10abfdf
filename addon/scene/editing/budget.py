"""What a level costs the game in entries, and how many of them a fit may use."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...core.kinds import Kind
from ..reading.snapshot import Snapshot
from ..stored import settings_of, tags
from . import generated

_MOST_LISTED = 10


class Cost(NamedTuple):
    uid: int  # of a piece, or of a collider that has none
    name: str
    entries: int  # in all the places where it is instanced


class Costs(NamedTuple):
    """It holds no Blender data, so undo cannot leave it dangling."""

    entries: int = 0
    dearest: list[Cost] = []


def _entries(snapshot: Snapshot) -> np.ndarray:
    """For each box that the game gets."""
    return 1 + (snapshot.shipped.level.kinds == Kind.SOLID)


def by_owner(snapshot: Snapshot) -> np.ndarray:
    """Entries by object row. A box that is welded from several pieces' counts for the first."""
    table = snapshot.table
    sources = snapshot.sources[[int(own[0]) for own in snapshot.shipped.members]]
    owners = np.where(table.parents[sources] < 0, sources, table.parents[sources])
    return np.bincount(owners, _entries(snapshot), len(table.facts)).astype(np.int64)


def costs_of(snapshot: Snapshot) -> Costs:
    table, each = snapshot.table, by_owner(snapshot)
    rows = [row for row in np.argsort(-each, kind="stable")[:_MOST_LISTED].tolist() if each[row]]
    return Costs(
        int(each.sum()),
        [Cost(table.objects[r].session_uid, table.facts[r].name, int(each[r])) for r in rows],
    )


def left_for(scene: Scene, snapshot: Snapshot, pieces: list[Object]) -> int:
    """The entries that a fit of these pieces may use. It is 1 if there are none left."""
    table, sources = snapshot.table, snapshot.sources
    old = [obj for own in generated.generated_of(pieces).values() for obj in own]
    goes = np.isin(sources, [table.rows[obj.session_uid] for obj in old])
    stays = np.array([not goes[own].all() for own in snapshot.shipped.members], bool)
    left = settings_of(scene).budget - _entries(snapshot)[stays].sum()
    # A kit's piece is fitted once, and loaded for each of its instances.
    placed = sources[goes & ~table.is_ramp[sources]]
    share = len(np.unique(placed)) / len(placed) if len(placed) else 1
    return max(int(left * share), 1)


def automatic(snapshot: Snapshot) -> list[Object]:
    """The level's pieces that Auto-Fit has fitted, and can fit again."""
    groups = snapshot.groups.all if snapshot.is_whole else []
    objects = (snapshot.table.objects[row] for group in groups for row in group.members)
    return [
        obj
        for obj in dict.fromkeys(objects)
        if tags(obj).bunker_record and tags(obj).bunker_fit == "AUTO" and not obj.library
    ]
