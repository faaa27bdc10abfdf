"""A piece's generated colliders, which a refit replaces unless the designer has edited them."""

import json
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..core import axes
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


def _stamp(obj: Any) -> None:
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


def _make_room(own: list[Any], wanted: list[np.ndarray]) -> tuple[list[Any], list[int]]:
    """The colliders to remove, and the wanted boxes that no kept collider stands for."""
    stale = [obj for obj in own if is_untouched(obj)]
    kept = [c for obj in own if obj not in stale for c in (_corners(obj), _as_generated(obj)[1])]
    return stale, [i for i, box in enumerate(wanted) if not any(_same(box, c) for c in kept)]


def replace(scene: Any, fitted: dict[Any, list[Box]]) -> list[Any]:
    """Give each piece these boxes in place of its generated ones."""
    made, gone = [], []
    for piece, own in children_of(list(fitted)).items():
        stale, new = _make_room(own, [axes.to_blender(box.corners()) for box in fitted[piece]])
        gone += stale
        made.append((piece, [fitted[piece][i] for i in new]))
    colliders.remove(gone)
    objects = [obj for piece, boxes in made for obj in attach(scene, piece, boxes)]
    for obj in objects:
        _stamp(obj)
    return objects


def attach(scene: Any, piece: Any, boxes: list[Box]) -> list[Any]:
    level = Level.of(boxes, [f"{piece.name[:48]} {Kind(box.kind).label}" for box in boxes])
    return colliders.create(scene, level, colliders.beside(scene, piece), piece)


def copy_to(scene: Any, piece: Any, others: list[Any]) -> list[Any]:
    """Give other copies of a piece the same colliders, in place of their generated ones."""
    families = children_of([piece, *others])
    originals = families.pop(piece)
    to_piece = np.linalg.pinv(world_matrix(piece))
    made, gone = [], []
    for other, own in families.items():
        across = world_matrix(other) @ to_piece
        stale, new = _make_room(own, [axes.transform(across, _corners(obj)) for obj in originals])
        gone += stale
        collections = colliders.beside(scene, other)
        for index, order in zip(new, colliders.take_orders(scene, len(new))):
            source = originals[index]
            obj = source.copy()
            obj.data = source.data.copy()
            obj.name = f"{other.name[:48]} {Kind[obj.bunker_kind].label}"
            obj.parent, obj.bunker_order = other, order
            obj.matrix_parent_inverse = Matrix(source.matrix_parent_inverse)
            for collection in collections:
                collection.objects.link(obj)
            _stamp(obj)
            made.append(obj)
    colliders.remove(gone)
    return made
