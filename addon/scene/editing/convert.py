"""Turning box-shaped meshes and cube Empties into colliders, and mending refused ones."""

import re

import numpy as np
from bpy.types import Object, ViewLayer
from mathutils import Matrix

from ...core import axes
from ...core.errors import BadInput
from ...core.kinds import Kind
from ...core.level import CORNERS, Box, Level
from ...core.triangles import NO_TRIANGLES
from ...core.upright import cube_matrices
from ...fitting.single import thickened, tightest
from ..reading import hidden_objects, pieces
from ..reading.object_table import as_array, parent_frame, world_matrix
from ..stored import is_ramp, mesh_of, scene_of
from . import colliders
from .journal import assign, discard

_UNREAL_NAME = re.compile(r"UBX_(.+?)(_\d+)?(\.\d+)?")


def _world_points(view_layer: ViewLayer, obj: Object) -> np.ndarray:
    view_layer.update()
    with hidden_objects.evaluated(view_layer, [obj]) as depsgraph:
        result = obj.evaluated_get(depsgraph)
        points = np.array([vertex.co for vertex in result.to_mesh().vertices]).reshape(-1, 3)
        result.to_mesh_clear()
        return axes.transform(as_array(result.matrix_world), points)


def _cube(view_layer: ViewLayer, obj: Object) -> np.ndarray | None:
    """The world matrix from a unit cube to the object, if it is box-shaped."""
    if obj.type == "EMPTY" and obj.empty_display_type == "CUBE" and not obj.instance_collection:
        return world_matrix(obj) @ np.diag([2 * obj.empty_display_size] * 3 + [1])
    if obj.type != "MESH" or len(points := _world_points(view_layer, obj)) < 8:
        return None
    tolerance = 1e-4 * np.ptp(points, axis=0).max() + 1e-6 * np.abs(points).max()
    box = tightest(axes.to_game(points), pieces.yaw_of(obj))
    faces = pieces.triangles(view_layer, [obj]).get(obj, NO_TRIANGLES)
    probes = np.abs(box.local(np.vstack([axes.to_game(points), faces.mean(axis=1)])))
    on_surface = (box.size / 2 - probes).min(axis=1).max() <= tolerance
    gaps = np.linalg.norm(box.corners()[:, None] - axes.to_game(points), axis=2).min(axis=1)
    if on_surface and gaps.max() <= 2 * tolerance and box.size.min() > tolerance:
        return axes.box_matrix(box)
    if len(corners := np.unique(points, axis=0)) == 8:  # a tilted box, to be mended afterwards
        matrices, offsets = cube_matrices(corners[None])
        if np.abs(offsets).max() <= tolerance:
            return matrices[0]
    return None


def convert(view_layer: ViewLayer, obj: Object, kind: Kind, keep: bool) -> Object:
    """The collider that takes the object's place, or with `keep`, that becomes its child."""
    if not keep:
        colliders.require_local([obj])
    cube = _cube(view_layer, obj)
    if cube is None:
        raise BadInput(f'"{obj.name}" is not a box-shaped mesh or a cube Empty. Use Auto-Fit on it')
    scene, name = scene_of(view_layer), obj.name
    parent = obj if keep else obj.parent
    if parent is None and (match := _UNREAL_NAME.fullmatch(name)):
        parent = scene.objects.get(match[1] + (match[2] or "")) or scene.objects.get(match[1])
    level = Level.of([Box(np.zeros(3), np.ones(3), 0.0, kind)], [f"{name[:48]} {kind.label}"])
    [made] = colliders.create(scene, level, colliders.beside(scene, obj), parent)
    made.matrix_basis = Matrix(cube.tolist())
    # Whatever a basis cannot hold goes into the vertices, so that no corner moves.
    rest = np.linalg.pinv(parent_frame(made) @ np.array(made.matrix_basis, float)) @ cube
    if not np.allclose(rest, np.eye(4), atol=1e-4):
        mesh_of(made).transform(Matrix(rest.tolist()))
    if not keep:
        for child in obj.children:
            colliders.reparent(child, made)
        assign(obj, name=f".{name}")
        discard([obj])
        made.name = name
    return made


def stand_upright(obj: Object) -> None:
    """Keep its size and middle, and take away the tilt."""
    colliders.place(obj, colliders.read(obj)[0])


def enclose(view_layer: ViewLayer, obj: Object) -> None:
    """Replace it with the tightest upright box around it as it looks."""
    points = _world_points(view_layer, obj)
    if not len(points):
        points = axes.transform(world_matrix(obj), CORNERS)
    if is_ramp(obj):  # it goes on rising the same way
        box = Box.around(axes.to_game(points), colliders.read(obj)[0].yaw)
    else:
        box = tightest(axes.to_game(points), pieces.yaw_of(obj))
    colliders.replace_mesh(obj)
    colliders.place(obj, thickened(box, only_if_flat=True))
    obj.modifiers.clear()
