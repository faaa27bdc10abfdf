"""A piece's generated colliders, which a refit replaces unless the designer has edited them."""

import json
from itertools import groupby
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..core import axes
from ..core.errors import BadInput
from ..core.joints import joined, overlapped
from ..core.kinds import Kind
from ..core.level import CORNERS, Box, Level
from . import colliders
from .table import world_matrix


def children_of(pieces: list[Any]) -> dict[Any, list[Any]]:
    """Each piece's colliders in file order, found in one pass over the objects."""
    found: dict[Any, list[Any]] = {piece: [] for piece in pieces}
    for obj in bpy.data.objects:
        if obj.parent in found and colliders.is_collider(obj):
            found[obj.parent].append(obj)
    return {
        p: sorted(own, key=lambda obj: (obj.bunker_order, obj.name)) for p, own in found.items()
    }


def _corners(obj: Any) -> np.ndarray:
    cube = colliders.cube_of(obj)
    return axes.transform(cube[0], CORNERS) if cube else np.full((8, 3), np.nan)


def _same(a: np.ndarray, b: np.ndarray) -> bool:
    gaps = np.linalg.norm(a[:, None] - b, axis=2)
    return bool(max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 1e-3 + 1e-6 * np.abs(a).max())


def stamp(obj: Any) -> None:
    """Marks it as generated, as it is now."""
    local = axes.transform(np.linalg.pinv(world_matrix(obj.parent)), _corners(obj))
    obj.bunker_stamp = json.dumps([obj.bunker_kind, local.tolist()])


def _as_generated(obj: Any) -> tuple[str, np.ndarray]:
    """The kind and world corners that it would have if it had never been edited."""
    try:
        kind, local = json.loads(obj.bunker_stamp)
        return kind, axes.transform(world_matrix(obj.parent), np.reshape(local, (8, 3)))
    except (ValueError, TypeError):
        return "", np.full((8, 3), np.nan)


def is_untouched(obj: Any) -> bool:
    if not obj.parent or obj.library or obj.bunker_extra or not obj.bunker_enabled:
        return False
    kind, corners = _as_generated(obj)
    return kind == obj.bunker_kind and _same(corners, _corners(obj))


def _stands_for(obj: Any, corners: np.ndarray) -> bool:
    """Whether it is that box, or was before the designer edited it."""
    return _same(corners, _corners(obj)) or _same(corners, _as_generated(obj)[1])


def is_merged(obj: Any) -> bool:
    return (
        colliders.is_collider(obj)
        and obj.is_property_set("bunker_shared")
        and len(obj.bunker_shared) > 0
    )


def joined_with(pieces: list[Any]) -> list[Any]:
    """These pieces, and those that share a merged box with them: they are refitted together."""
    found = dict.fromkeys(pieces)
    merged: list[Any] = [obj for obj in bpy.data.objects if is_merged(obj) and is_untouched(obj)]
    groups = [
        [obj.parent, *(item.piece for item in obj.bunker_shared if item.piece)] for obj in merged
    ]
    while touched := [group for group in groups if any(piece in found for piece in group)]:
        groups = [group for group in groups if group not in touched]
        found.update(dict.fromkeys(piece for group in touched for piece in group))
    return list(found)


def replace(scene: Any, fitted: dict[Any, list[Box]], join: bool = False) -> list[Any]:
    """Give each piece these boxes in place of its generated ones."""
    families = children_of(list(fitted))
    # A merged box stays until all of its pieces are refitted, or the others would lose it.
    stale = {
        obj
        for own in families.values()
        for obj in own
        if is_untouched(obj) and all(_is_among(item.piece, fitted) for item in obj.bunker_shared)
    }
    kept = {piece: [obj for obj in own if obj not in stale] for piece, own in families.items()}
    wanted = [(box, [piece]) for piece, boxes in fitted.items() for box in boxes]
    wanted = _without(wanted, kept)
    if join and len(fitted) > 1 and wanted:
        merged = joined([box for box, _ in wanted])
        owners = [list(dict.fromkeys(wanted[n][1][0] for n in members)) for _, members in merged]
        boxes = overlapped([box for box, _ in merged], [own[0].session_uid for own in owners])
        wanted = _without(list(zip(boxes, owners)), kept)
    colliders.remove(list(stale))
    made = []
    for piece, group in groupby(wanted, key=lambda item: item[1][0]):
        items = list(group)
        for obj, (_, sharers) in zip(attach(scene, piece, [box for box, _ in items]), items):
            stamp(obj)
            for other in sharers[1:]:
                obj.bunker_shared.add().piece = other
            made.append(obj)
    return made


def _is_among(piece: Any, fitted: dict[Any, list[Box]]) -> bool:
    return piece is None or piece in fitted or not piece.users_collection  # or it was deleted


def _without(
    wanted: list[tuple[Box, list[Any]]], kept: dict[Any, list[Any]]
) -> list[tuple[Box, list[Any]]]:
    """Leaves out the boxes that a kept collider stands for."""
    return [
        (box, pieces)
        for box, pieces in wanted
        if not any(
            _stands_for(obj, axes.to_blender(box.corners())) for p in pieces for obj in kept[p]
        )
    ]


def attach(scene: Any, piece: Any, boxes: list[Box]) -> list[Any]:
    level = Level.of(boxes, [f"{piece.name[:48]} {Kind(box.kind).label}" for box in boxes])
    return colliders.create(scene, level, colliders.beside(scene, piece), piece)


def copy_to(scene: Any, piece: Any, others: list[Any]) -> list[Any]:
    """Give other copies of a piece the same colliders, in place of their generated ones."""
    families = children_of([piece, *others])
    originals = families.pop(piece)
    if len(joined_with([piece])) > 1:
        raise BadInput(
            f'"{piece.name}" shares merged boxes with its neighbours. Auto-Fit the copies instead'
        )
    to_piece = np.linalg.pinv(world_matrix(piece))
    made, gone = [], []
    for other, own in families.items():
        across = world_matrix(other) @ to_piece
        # A box merged across several pieces stays, or the others would lose it.
        stale = [obj for obj in own if is_untouched(obj) and not is_merged(obj)]
        gone += stale
        kept = [obj for obj in own if obj not in stale]
        new = [
            source
            for source in originals
            if not any(_stands_for(obj, axes.transform(across, _corners(source))) for obj in kept)
        ]
        collections = colliders.beside(scene, other)
        for source, order in zip(new, colliders.take_orders(scene, len(new))):
            obj = source.copy()
            obj.data = source.data.copy()
            obj.name = f"{other.name[:48]} {Kind[obj.bunker_kind].label}"
            obj.parent, obj.bunker_order = other, order
            obj.matrix_parent_inverse = Matrix(source.matrix_parent_inverse)
            for collection in collections:
                collection.objects.link(obj)
            stamp(obj)
            made.append(obj)
    colliders.remove(gone)
    return made
