"""The triangles of the user's models, as they look, in the game's axes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import bmesh
import bpy
import numpy as np

from ..core import axes
from ..core.grid import Grid
from ..core.triangles import with_area
from . import stage
from .colliders import is_collider
from .records import Shape
from .table import world_matrix

NO_TRIANGLES = np.empty((0, 3, 3))
# Coarser levels of detail, and other engines' collision shapes.
_HELPER_NAME = re.compile(
    r"^(UCX|UBX|USP|UCP)_|([_. -]LOD_?0*[1-9]\d*|-(conv)?colonly)(\.\d+)?$", re.I
)


def is_model(obj: Any) -> bool:
    """An object that the player should collide with, if it has faces."""
    return not is_collider(obj) and obj.bunker_role == "NONE"


def helpers() -> set[Any]:
    """The objects that a player never sees: Boolean cutters, coarse LODs and collision hulls."""
    data: Any = bpy.data
    found = {obj for obj in data.objects if _HELPER_NAME.search(obj.name)}
    for modifier in (m for obj in data.objects for m in obj.modifiers if m.type == "BOOLEAN"):
        by_collection = modifier.operand_type == "COLLECTION" and modifier.collection
        found.update(modifier.collection.all_objects if by_collection else [modifier.object])
    return found


def without_helpers(objects: list[Any]) -> list[Any]:
    unseen = helpers() if objects else set()
    return [obj for obj in objects if obj not in unseen]


def _mesh_triangles(mesh: Any) -> np.ndarray:
    points = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.vertices.foreach_get("co", points)
    corners = np.empty(3 * len(mesh.loop_triangles), np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners)
    return points.reshape(-1, 3)[corners.reshape(-1, 3)]


def mesh_instances(view_layer: Any, objects: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Each mesh that these objects show, with its owner. An instance lasts only until the next."""
    wanted = {obj.session_uid: obj for obj in objects if not is_collider(obj)}
    if not wanted:
        return
    view_layer.update()
    unseen = None
    with stage.evaluated(view_layer, list(wanted.values())) as depsgraph:
        for instance in depsgraph.object_instances:
            obj = instance.object
            owner = wanted.get((instance.parent or obj).original.session_uid)
            # Curves and text come by a second time, as a mesh instance.
            if owner is None or obj.type != "MESH" or is_collider(obj.original):
                continue
            if obj.original != owner and obj.original in (unseen := unseen or helpers() | {None}):
                continue
            yield owner, instance


def _solid_instances(view_layer: Any, objects: list[Any]) -> Iterator[tuple[Any, Any, Any]]:
    """Without the decoration inside instances. Gives each one's owner, mesh object and matrix."""
    for owner, instance in mesh_instances(view_layer, objects):
        obj = instance.object
        if obj.original == owner or obj.original.bunker_role != "DECORATION":
            yield owner, obj, np.array(instance.matrix_world, float)


def triangles(view_layer: Any, objects: list[Any]) -> dict[Any, np.ndarray]:
    """Each object's triangles, with modifiers and instances. Objects with none are left out."""
    parts = defaultdict(list)
    meshes: dict[int, np.ndarray] = {}
    for owner, obj, matrix in _solid_instances(view_layer, objects):
        key = obj.data.as_pointer()
        if key not in meshes:
            meshes[key] = _mesh_triangles(obj.to_mesh() if obj.data.is_editmode else obj.data)
        facing = 1 if np.linalg.det(matrix) >= 0 else -1  # a mirror turns faces inside out
        parts[owner].append(axes.to_game(axes.transform(matrix, meshes[key][:, ::facing])))
    found = {obj: np.concatenate(parts[obj]) for obj in objects if obj in parts}
    found = {
        obj: with_area(soup[np.isfinite(soup).all(axis=(1, 2))]) for obj, soup in found.items()
    }
    return {obj: soup for obj, soup in found.items() if len(soup)}


def shapes(view_layer: Any, objects: list[Any]) -> dict[Any, Shape]:
    """Far quicker than `triangles`. Hiding a part of a group does not change its shape."""
    families = groups(objects)
    parts = defaultdict(list)
    meshes: dict[int, Shape | None] = {}
    every = [*objects, *(child for family in families.values() for child in family)]
    for owner, obj, matrix in _solid_instances(view_layer, every):
        if (key := obj.data.as_pointer()) not in meshes:
            mesh = obj.to_mesh() if obj.data.is_editmode else obj.data
            points = np.empty(3 * len(mesh.vertices), np.float32)
            mesh.vertices.foreach_get("co", points)
            count = len(mesh.loops) - 2 * len(mesh.polygons)
            finite = np.nan_to_num(points.astype(float), posinf=0, neginf=0).reshape(-1, 3)
            meshes[key] = Shape.of(finite, count) if count else None
        if shape := meshes[key]:
            parts[owner].append(shape.placed(matrix))
    for group, family in families.items():
        parts[group] = [part for child in family for part in parts[child]]
    return {obj: Shape.joined(parts[obj]) for obj in objects if parts[obj]}


def groups(objects: list[Any]) -> dict[Any, list[Any]]:
    """The Empties among them that only group models, each with those models."""
    empties = {
        obj for obj in objects if obj.type in ("EMPTY", "ARMATURE") and obj.instance_type == "NONE"
    }
    found = defaultdict(list)
    for obj in without_helpers([obj for obj in bpy.data.objects if obj.parent] if empties else []):
        parent = obj.parent if is_model(obj) else None
        while parent:
            if parent in empties:
                found[parent].append(obj)
            parent = parent.parent
    return found


def of_selection(view_layer: Any, selected: list[Any]) -> dict[Any, np.ndarray]:
    """Each selected piece's triangles. An Empty that only groups models stands for them all."""
    models = [obj for obj in dict.fromkeys(selected) if is_model(obj)]
    chosen = dict.fromkeys(without_helpers(models) or models)  # a helper alone is meant
    families = {
        group: [child for child in family if child.visible_get(view_layer=view_layer)]
        for group, family in groups(list(chosen)).items()
        if not any(child in chosen for child in family)
    }
    every = triangles(view_layer, [*chosen, *(c for family in families.values() for c in family)])
    for group, family in families.items():
        if parts := [every[child] for child in family if child in every]:
            every[group] = np.concatenate(parts)
    return {obj: every[obj] for obj in chosen if obj in every}


def near(view_layer: Any, low: np.ndarray, high: np.ndarray) -> list[Any]:
    """The visible objects that may reach into any of these bounds, which are in Blender's axes."""
    objects = view_layer.objects
    corners, matrices = (np.empty((len(objects), n), np.float32) for n in (24, 16))
    objects.foreach_get("bound_box", corners.ravel())
    objects.foreach_get("matrix_world", matrices.ravel())
    worlds = matrices.reshape(-1, 4, 4)
    with np.errstate(invalid="ignore", over="ignore"):
        points = np.nan_to_num(corners.reshape(-1, 8, 3) @ worlds[:, :3, :3] + worlds[:, 3:, :3])
    meets = np.zeros(len(objects), bool)
    meets[
        Grid(low, high, np.arange(len(low))).overlapping(points.min(axis=1), points.max(axis=1))[0]
    ] = True
    # An object's bounds leave out its instances.
    found = [
        obj
        for obj, inside in zip(objects, meets.tolist())
        if inside or obj.is_instancer or obj.modifiers
    ]
    return without_helpers([obj for obj in found if obj.visible_get(view_layer=view_layer)])


def shown(view_layer: Any) -> list[Any]:
    view_layer.update()
    return without_helpers([o for o in view_layer.objects if o.visible_get(view_layer=view_layer)])


def visible(view_layer: Any) -> dict[Any, np.ndarray]:
    return triangles(view_layer, [obj for obj in shown(view_layer) if is_model(obj)])


def joined(soups: dict[Any, np.ndarray]) -> np.ndarray:
    return np.concatenate([NO_TRIANGLES, *soups.values()])


def selected_points(obj: Any) -> np.ndarray:
    """The vertices selected in Edit Mode."""
    points = [vertex.co for vertex in bmesh.from_edit_mesh(obj.data).verts if vertex.select]
    return axes.to_game(axes.transform(world_matrix(obj), np.array(points).reshape(-1, 3)))


def yaw_of(obj: Any) -> float:
    """The object's own turn, which a fitted box keeps when that is as tight as any."""
    matrix = world_matrix(obj)
    return float(np.arctan2(matrix[1, 0], matrix[0, 0]))
