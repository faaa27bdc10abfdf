"""A piece's generated colliders: making them, and replacing them without a trace of the old."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import repeat
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from ...core import axes
from ...core.errors import BadInput
from ...core.jobs import Job
from ...core.kinds import Kind
from ...core.level import Box, Level
from ...simulation.rays import Nearest
from ..reading.object_table import MESH_INSTANCING, world_matrix
from ..stored import is_collider, mesh_of, tags
from . import colliders, records
from .journal import assign, note, relink


def children_of(pieces: Iterable[Object]) -> dict[Object, list[Object]]:
    """Each piece's colliders in file order, found in one pass over the objects."""
    found: dict[Object, list[Object]] = {piece: [] for piece in pieces}
    for obj in bpy.data.objects:
        if obj.parent in found and is_collider(obj):
            found[obj.parent].append(obj)
    return {
        p: sorted(own, key=lambda obj: (tags(obj).bunker_order, obj.name))
        for p, own in found.items()
    }


def is_stray(obj: Object) -> bool:
    """Whether it is a generated box that does not hang on the piece that it was made for."""
    if not tags(obj).bunker_stamp or not is_collider(obj):
        return False
    if (piece := obj.parent) is None or piece.library:  # a linked piece takes no record
        return piece is None
    if number := tags(obj).bunker_fit_id:
        return number != tags(piece).bunker_fit_id
    return not (tags(piece).bunker_record or records.is_format_1(obj))


def generated_of(pieces: Iterable[Object]) -> dict[Object, list[Object]]:
    return {
        piece: [obj for obj in own if tags(obj).bunker_stamp and not is_stray(obj)]
        for piece, own in children_of(pieces).items()
    }


def shared_boxes() -> dict[Object, list[Object]]:
    """Format 1 merged boxes across pieces in the scene itself. Each such box, with its pieces."""
    data = bpy.data
    found = filter(_shares, data.objects)
    sharers = (
        (obj, [obj.parent, *(item.piece for item in tags(obj).bunker_shared)]) for obj in found
    )
    return {obj: [p for p in pieces if p and p.users_collection] for obj, pieces in sharers}


def sharing_with(
    pieces: list[Object], shared: dict[Object, list[Object]] | None = None
) -> list[Object]:
    """These pieces, and those that share such a box with them: they are refitted together."""
    found, groups = (
        dict.fromkeys(pieces),
        list((shared_boxes() if shared is None else shared).values()),
    )
    while touched := [group for group in groups if any(piece in found for piece in group)]:
        groups = [group for group in groups if group not in touched]
        found.update(dict.fromkeys(piece for group in touched for piece in group))
    return list(found)


def replace(
    scene: Scene,
    fitted: dict[Object, list[Box]],
    joins: set[Object],
    surfaces: dict[Object, list[str]],
) -> Job[dict[Object, list[Object]]]:
    """Gives each piece these boxes in place of its generated ones. Those of `joins` may be welded.

    An old collider becomes the new box that is nearest to it, so its name and order last. Nothing
    in the scene changes before the last yield.
    """
    old = generated_of(fitted)
    # Only format 1 shared boxes, and it recorded no settings.
    is_recent = all(record and record.settings for record in map(records.record_of, fitted))
    sharers = {} if is_recent else shared_boxes()
    shared = [obj for obj, own in sharers.items() if own and all(p in fitted for p in own)]
    # A box that other pieces still need stays.
    old = {p: [obj for obj in own if not _shares(obj)] for p, own in old.items()}
    heirs = {piece: _heirs(old[piece], boxes) for piece, boxes in fitted.items()}
    wanted = [
        (piece, number)
        for piece, own in heirs.items()
        for number, obj in enumerate(own)
        if obj is None
    ]
    taken = {obj.name for obj in bpy.data.objects}
    names = [_free_name(piece, fitted[piece][n], taken) for piece, n in wanted]
    new = yield from colliders.create_unlinked(Level.of((fitted[p][n] for p, n in wanted), names))

    homes = _collections_of(scene, fitted) if new else {}
    orders = colliders.take_orders(scene, len(new)) if new else ()
    for obj, (piece, number), order in zip(new, wanted, orders):
        heirs[piece][number], tags(obj).bunker_order = obj, order
        for collection in homes[piece]:
            collection.objects.link(obj)
    fresh = set(new)
    for piece, boxes in fitted.items():
        inverse = colliders.inverse_of(piece)
        for obj, box, surface in zip(heirs[piece], boxes, surfaces.get(piece) or repeat("")):
            if obj in fresh:
                obj.parent = piece
            else:
                colliders.reset(
                    obj, box, _free_name(piece, box, taken) if _is_misnamed(piece, obj, box) else ""
                )
            obj.matrix_parent_inverse = inverse
            assign(obj, bunker_join=piece in joins)
            records.stamp(obj, box, surface)
    kept = {obj for own in heirs.values() for obj in own}
    colliders.remove([obj for own in (*old.values(), shared) for obj in own if obj not in kept])
    return heirs


def _shares(obj: Object) -> bool:
    return obj.is_property_set("bunker_shared") and len(tags(obj).bunker_shared) > 0


def _heirs(old: list[Object], boxes: list[Box]) -> list[Any]:
    """For each new box, the old collider that becomes it, or None. The best matches go first."""
    found: list[Object | None] = [None] * len(boxes)
    if not old or not boxes:
        return found
    before = np.nan_to_num([axes.to_game(records.corners_of(obj)) for obj in old])
    level = Level.of(boxes)
    rows, others = list(range(len(old))), list(range(len(boxes)))
    while rows and others:
        nearest = Nearest(level.centers[others]).to(before[rows].mean(axis=1))[0]
        matches = np.array(others)[nearest]
        misfit = np.abs(np.ptp(before[rows], axis=1) - np.ptp(level.corners(matches), axis=1))
        misfit += np.abs(before[rows].mean(axis=1) - level.centers[matches])
        left = []
        for n in np.argsort(misfit.sum(axis=1), kind="stable").tolist():
            if found[matches[n]] is None:
                found[matches[n]] = old[rows[n]]
            else:
                left.append(rows[n])
        rows, others = left, [n for n in others if found[n] is None]
    return found


def _free_name(piece: Object, box: Box, taken: set[str]) -> str:
    """Blender's own search for a free name takes longer the more objects there are."""
    stem = f"{piece.name[:48]} {Kind(box.kind).label}"
    low, high = 0, 1  # doubling, and then halving, finds the end of a run of numbers
    if stem not in taken:
        taken.add(stem)
        return stem
    while f"{stem}.{high:03}" in taken:
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if f"{stem}.{middle:03}" in taken else (low, middle)
    taken.add(f"{stem}.{high:03}")
    return f"{stem}.{high:03}"


def _is_misnamed(piece: Object, obj: Object, box: Box) -> bool:
    """Whether it still has the name that it was given, for another kind."""
    stem = obj.name.rstrip("0123456789").removesuffix(".")
    others = (kind for kind in Kind if kind != box.kind)
    return any(stem == f"{piece.name[:48]} {kind.label}" for kind in others)


def _collections_of(scene: Scene, pieces: Iterable[Object]) -> dict[Object, list[Collection]]:
    """As `colliders.beside`, in one pass."""
    found = defaultdict(list)
    for collection in (*bpy.data.collections, *(other.collection for other in bpy.data.scenes)):
        for obj in collection.objects if colliders.is_writable(collection) else ():
            found[obj].append(collection)
    return {piece: found[piece] or [scene.collection] for piece in pieces}


def send_along(scene: Scene, families: dict[Object, list[Object]]) -> None:
    """Puts each piece's boxes in its collections, and takes them out of all others."""
    homes = _collections_of(scene, families)
    for piece, boxes in families.items():
        for obj in boxes:
            relink(obj, homes[piece])


def attach(scene: Scene, piece: Object, boxes: list[Box]) -> list[Object]:
    """Colliders that follow a piece, but count as made by hand."""
    level = Level.of(boxes, [f"{piece.name[:48]} {Kind(box.kind).label}" for box in boxes])
    parent = None if piece.instance_type in MESH_INSTANCING else piece  # it would copy them
    return colliders.create(scene, level, colliders.beside(scene, piece), parent)


def copy_to(scene: Scene, piece: Object, others: list[Object]) -> list[Object]:
    """Give other copies of a piece the same colliders, in place of their generated ones."""
    families = children_of([piece, *others])
    originals = families.pop(piece)
    if len(sharing_with([piece])) > 1:
        raise BadInput(f'"{piece.name}" shares boxes with its neighbours. Auto-Fit it again first')
    to_piece, homes = np.linalg.pinv(world_matrix(piece)), _collections_of(scene, others)
    made, gone = [], []
    for other, own in families.items():
        across = world_matrix(other) @ to_piece
        # A box merged across several pieces stays, or the others would lose it.
        gone += (stale := [obj for obj in own if tags(obj).bunker_stamp and not _shares(obj)])
        kept = [records.corners_of(obj) for obj in own if obj not in stale]
        new = [
            source
            for source in originals
            if not any(
                records.same(axes.transform(across, records.corners_of(source)), corners)
                for corners in kept
            )
        ]
        for source, order in zip(new, colliders.take_orders(scene, len(new))):
            obj = source.copy()
            obj.data = mesh_of(source).copy()
            obj.name = f"{other.name[:48]} {Kind[tags(obj).bunker_kind].label}"
            obj.parent, tags(obj).bunker_order = other, order
            obj.matrix_parent_inverse = source.matrix_parent_inverse
            for collection in homes[other]:
                collection.objects.link(obj)
            made.append(obj)
        note(other, "bunker_fit_once")  # setting the way clears it
        # With the same record, the copy is as up to date, and as edited, as the original.
        names = "bunker_record", "bunker_fit", "bunker_fit_once", "bunker_fit_id", "bunker_detail"
        assign(other, **{name: getattr(piece, name) for name in names})
    colliders.remove(gone)
    return made
