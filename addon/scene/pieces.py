"""The triangles of the user's models, as they look, in the game's axes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import bmesh
import numpy as np

from ..core import axes
from . import stage
from .colliders import is_collider
from .table import world_matrix

NO_TRIANGLES = np.empty((0, 3, 3))


def is_model(obj: Any) -> bool:
    """An object that the player should collide with, if it has faces."""
    return not is_collider(obj) and obj.bunker_role == "NONE"


def _mesh_triangles(mesh: Any) -> np.ndarray:
    points = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.vertices.foreach_get("co", points)
    corners = np.empty(3 * len(mesh.loop_triangles), np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners)
    return points.reshape(-1, 3)[corners.reshape(-1, 3)]


def mesh_instances(view_layer: Any, objects: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Each mesh that these objects show, with its owner. An instance is valid for one turn."""
    wanted = {obj.session_uid: obj for obj in objects if not is_collider(obj)}
    view_layer.update()
    with stage.evaluated(view_layer, list(wanted.values())) as depsgraph:
        for instance in depsgraph.object_instances if wanted else ():
            obj = instance.object
            owner = wanted.get((instance.parent or obj).original.session_uid)
            # Curves and text come by a second time, as a mesh instance.
            if owner is not None and obj.type == "MESH" and not is_collider(obj.original):
                yield owner, instance


def triangles(view_layer: Any, objects: list[Any]) -> dict[Any, np.ndarray]:
    """Each object's triangles, with modifiers and instances. Objects with none are left out."""
    parts = defaultdict(list)
    meshes: dict[int, np.ndarray] = {}
    for owner, instance in mesh_instances(view_layer, objects):
        obj = instance.object
        if obj.original != owner and obj.original.bunker_role == "DECORATION":
            continue
        key = obj.data.as_pointer()
        if key not in meshes:
            meshes[key] = _mesh_triangles(obj.to_mesh() if obj.data.is_editmode else obj.data)
        if len(meshes[key]):
            parts[owner].append(axes.to_game(axes.transform(instance.matrix_world, meshes[key])))
    found = {obj: np.concatenate(parts[obj]) for obj in objects if obj in parts}
    return {obj: soup[np.isfinite(soup).all(axis=(1, 2))] for obj, soup in found.items()}


def of_selection(view_layer: Any, selected: list[Any]) -> dict[Any, np.ndarray]:
    """Each selected piece's triangles. An Empty that only groups models stands for them all."""
    chosen = {obj: None for obj in selected if is_model(obj)}
    found = triangles(view_layer, list(chosen))
    for obj in [obj for obj in chosen if obj not in found]:
        family = [child for child in obj.children_recursive if is_model(child)]
        if not any(child in chosen for child in family):
            seen = [child for child in family if child.visible_get(view_layer=view_layer)]
            if parts := triangles(view_layer, seen):
                found[obj] = np.concatenate(list(parts.values()))
    return found


def shown(view_layer: Any) -> list[Any]:
    view_layer.update()
    return [obj for obj in view_layer.objects if obj.visible_get(view_layer=view_layer)]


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
