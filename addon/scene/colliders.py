"""Making, reading and reshaping collider objects."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..core import axes
from ..core.errors import BadInput
from ..core.kinds import Kind
from ..core.level import CORNERS, EDGES, Box, Level
from ..core.upright import Fault, cube_matrices, stand
from .evaluation import MARK
from .properties import assign
from .refusals import refusal
from .table import parent_frame, read_corners, world_matrix


def is_collider(obj: Any) -> bool:
    return obj is not None and obj.bunker_kind != "NONE"


def require_local(objects: Iterable[Any]) -> None:
    for obj in objects:
        if obj.library:
            raise BadInput(
                f'"{obj.name}" is linked from {obj.library.filepath}. Edit it in that file'
            )


def is_writable(collection: Any) -> bool:
    return not collection.library and not collection.override_library


def cube_mesh(name: str) -> Any:
    """Edges only: it can be snapped to, but no ray hits it and no exporter shows it."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(CORNERS.tolist(), EDGES.tolist(), [])
    mesh.attributes.new(MARK, "BOOLEAN", "POINT")
    return mesh


def take_orders(scene: Any, count: int) -> range:
    settings = scene.bunker
    settings.next_order += count
    return range(settings.next_order - count, settings.next_order)


def create(
    scene: Any, level: Level, collections: list[Any], parent: Any = None, ordered: bool = True
) -> list[Any]:
    """One collider for each box, at the end of the file's order unless that is left for later."""
    template = cube_mesh("Collider")
    inverse = Matrix(np.linalg.pinv(world_matrix(parent)).tolist()) if parent else None
    locations, scales = (
        axes.to_blender(level.centers).tolist(),
        axes.swap_size(level.sizes).tolist(),
    )
    yaws, kinds = level.yaws.tolist(), level.kinds.tolist()
    made = []
    for row, order in enumerate(take_orders(scene, len(level)) if ordered else [0] * len(level)):
        obj: Any = bpy.data.objects.new(level.names[row], template.copy() if row else template)
        obj.location, obj.rotation_euler, obj.scale = locations[row], (0, 0, yaws[row]), scales[row]
        obj.bunker_kind, obj.bunker_order = Kind(kinds[row]).name, order
        if level.extras[row]:
            obj.bunker_extra = level.extras[row]
        obj.hide_render, obj.display_type = True, "WIRE"
        if parent:
            obj.parent, obj.matrix_parent_inverse = parent, inverse
        made.append(obj)
    for collection in collections:
        for obj in made:
            collection.objects.link(obj)
    if not made:
        bpy.data.meshes.remove(template)
    return made


def beside(scene: Any, obj: Any) -> list[Any]:
    """The collections for a collider that belongs with this object, so that kits carry it."""
    return [c for c in obj.users_collection if is_writable(c)] or [scene.collection]


def remove(objects: list[Any]) -> None:
    """Their children stay where they are."""
    for obj in [obj for obj in objects if obj.override_library]:
        obj.bunker_enabled, obj.bunker_stamp = False, ""  # deleted, it would be back on loading
    if not (objects := [obj for obj in dict.fromkeys(objects) if not obj.override_library]):
        return
    gone = set(objects)
    orphans: list[Any] = [obj for obj in bpy.data.objects if obj.parent in gone and obj not in gone]
    for child in orphans:
        reparent(child, None if child.parent.parent in gone else child.parent.parent)
    meshes = [obj.data for obj in objects if obj.data and obj.data.users == 1]
    bpy.data.batch_remove([*objects, *meshes])


def reparent(obj: Any, parent: Any) -> None:
    """Without moving it."""
    frame = parent_frame(obj)
    obj.parent = parent
    if parent:
        obj.matrix_parent_inverse = Matrix((np.linalg.pinv(world_matrix(parent)) @ frame).tolist())
    else:
        obj.matrix_basis = Matrix(frame.tolist()) @ obj.matrix_basis


def cube_of(obj: Any) -> tuple[np.ndarray, np.ndarray] | None:
    """The world matrix from a unit cube to the collider, and how far it is from being a box."""
    corners = np.empty(24, np.float32)
    if not read_corners(obj, corners):
        return None
    cubes, offsets = cube_matrices(corners.reshape(1, 8, 3).astype(float))
    world = world_matrix(obj)
    return world @ cubes[0], world[:3, :3] @ offsets[0]


def read(obj: Any) -> tuple[Box, Fault]:
    """The collider's box, or the nearest upright one and what is wrong."""
    matrix, offset = cube_of(obj) or (world_matrix(obj), np.full(3, np.inf))
    boxes = stand(matrix[None], offset[None], np.array([obj.rotation_euler.z]))
    box = Box(boxes.centers[0], boxes.sizes[0], float(boxes.yaws[0]), Kind[obj.bunker_kind])
    return box, Fault(boxes.faults[0])


def editable_box(obj: Any) -> Box:
    require_local([obj])
    box, fault = read(obj)
    if fault:
        raise BadInput(refusal(fault, obj.name, 0).message)
    return box


def place(obj: Any, box: Box) -> None:
    """Make the collider this box in the world, whatever its parents do."""
    corners = np.empty(24, np.float32)
    if not read_corners(obj, corners) or not np.array_equal(corners, CORNERS.ravel()):
        replace_mesh(obj)
    frame, world = parent_frame(obj), axes.box_matrix(box)
    if obj.parent and not _is_upright_frame(frame):
        # A basis cannot hold shear, but the parent inverse can cancel it.
        obj.matrix_parent_inverse = Matrix(np.linalg.pinv(world_matrix(obj.parent)).tolist())
        frame = np.eye(4)
    local = np.linalg.inv(frame) @ world
    obj.matrix_basis = Matrix(local.tolist())
    if (
        obj.rotation_mode == "XYZ"
        and np.allclose(frame[:2, :2], np.eye(2))
        and not any(obj.delta_rotation_euler)
    ):
        obj.rotation_euler = 0, 0, box.yaw  # exact, where the matrix would round


def reset(obj: Any, box: Box, name: str = "") -> None:
    """Make the collider as `create` would, given that its parent inverse cancels its parent."""
    corners = np.empty(24, np.float32)
    if not read_corners(obj, corners) or not np.array_equal(corners, CORNERS.ravel()):
        replace_mesh(obj)
    obj.rotation_mode, obj.rotation_euler = "XYZ", (0, 0, box.yaw)
    obj.location, obj.scale = axes.to_blender(box.center), axes.swap_size(box.size)
    assign(obj, bunker_kind=Kind(box.kind).name, bunker_enabled=True, bunker_extra="")
    if name:
        obj.name = name


def _is_upright_frame(frame: np.ndarray) -> bool:
    """True if it only moves, turns about Z and scales evenly."""
    scale = frame[2, 2]
    linear = frame[:3, :3]
    even = np.allclose(linear.T @ linear, np.eye(3) * scale**2, rtol=0, atol=1e-6 * scale**2)
    return bool(scale > 1e-9 and even and np.linalg.det(linear) > 0)


def replace_mesh(obj: Any) -> None:
    old, obj.data = obj.data, cube_mesh(obj.name)
    if not old.users:
        bpy.data.meshes.remove(old)


def become(scene: Any, obj: Any, boxes: list[Box]) -> list[Any]:
    """The collider becomes the first box, and copies that follow it in the file the others."""
    place(obj, boxes[0])
    parts = [obj]
    for number, box in enumerate(boxes[1:], 2):
        part = obj.copy()
        part.name = f"{obj.name[:58]} {number}"
        part.data = cube_mesh(part.name)
        for collection in beside(scene, obj):
            collection.objects.link(part)
        place(part, box)
        parts.append(part)
    return parts


class Saved:
    """All that `place` may change, so that a cancelled drag leaves no trace."""

    _NAMES = "location", "rotation_euler", "rotation_quaternion", "scale", "matrix_parent_inverse"

    def __init__(self, obj: Any) -> None:
        self._obj = obj
        self._values = {name: getattr(obj, name).copy() for name in self._NAMES}
        self._values["rotation_axis_angle"] = obj.rotation_axis_angle[:]
        self._shared = obj.data if obj.data.users > 1 else None
        self._corners = np.empty(24, np.float32)
        read_corners(obj, self._corners)

    def restore(self) -> None:
        obj = self._obj
        for name, value in self._values.items():
            setattr(obj, name, value)
        if self._shared:
            obj.data = self._shared
        else:
            obj.data.vertices.foreach_set("co", self._corners)
            obj.data.update()
