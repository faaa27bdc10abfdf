"""Making, reading and reshaping collider objects."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object, Scene
from mathutils import Matrix

from ...core import axes, ramp_shape
from ...core.errors import BadInput
from ...core.extras import unlabelled
from ...core.jobs import Job, finish
from ...core.kinds import Kind
from ...core.level import CORNERS, EDGES, Box, Level
from ...core.upright import Fault, cube_matrices, stand
from ..reading.evaluation import MARK
from ..reading.object_table import child_frame, parent_frame, read_corners, world_matrix
from ..reading.refusals import refusal
from ..stored import is_ramp, mesh_of, settings_of, tags
from .journal import assign, discard, note

# Restored last to first: setting the mode converts the rotation.
_POSE = (
    "matrix_parent_inverse",
    "location",
    "scale",
    "rotation_euler",
    "rotation_quaternion",
    "rotation_axis_angle",
    "rotation_mode",
)
_BATCH = 200  # colliders made between two looks at the keyboard


def require_local(objects: Iterable[Object]) -> None:
    for obj in objects:
        if obj.library:
            raise BadInput(
                f'"{obj.name}" is linked from {obj.library.filepath}. Edit it in that file'
            )


def require_boxes(objects: Iterable[Object], done: str) -> None:
    for obj in filter(is_ramp, objects):
        raise BadInput(
            f'"{obj.name}" is a Ramp, which cannot be {done}. Drag its handles, or add another'
        )


def is_writable(collection: Collection) -> bool:
    return not collection.library and not collection.override_library


def cube_mesh(name: str, edges: np.ndarray = EDGES) -> Mesh:
    """Edges only: it can be snapped to, but no ray hits it and no exporter shows it."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(CORNERS.tolist(), edges.tolist(), [])
    mesh.attributes.new(MARK, "BOOLEAN", "POINT")
    return mesh


def take_orders(scene: Scene, count: int) -> range:
    settings = settings_of(scene)
    assign(settings, next_order=settings.next_order + count)
    return range(settings.next_order - count, settings.next_order)


def _new(level: Level, rows: slice, template: Mesh) -> Iterator[Object]:
    locations = axes.to_blender(level.centers[rows]).tolist()
    scales, yaws = axes.swap_size(level.sizes[rows]).tolist(), level.yaws[rows].tolist()
    for row, location, scale, yaw in zip(range(len(level))[rows], locations, scales, yaws):
        obj = bpy.data.objects.new(level.names[row], template.copy() if row else template)
        obj.location, obj.rotation_euler, obj.scale = location, (0, 0, yaw), scale
        tags(obj).bunker_kind = Kind(level.kinds[row]).name
        if level.extras[row]:
            tags(obj).bunker_extra, tags(obj).bunker_group, tags(obj).bunker_surface = unlabelled(
                level.extras[row]
            )
        obj.hide_render, obj.display_type = True, "WIRE"
        yield obj


def create_unlinked(level: Level) -> Job[list[Object]]:
    """One collider for each box, in no collection. If the job stops, they are removed again."""
    made: list[Object] = []
    if not len(level):
        return made
    template = cube_mesh("Collider")
    try:
        for first in range(0, len(level), _BATCH):
            made.extend(_new(level, slice(first, first + _BATCH), template))
            yield first / len(level)
    except BaseException:
        with suppress(ReferenceError):  # an undo in another window has taken them already
            bpy.data.batch_remove([*made, *{template, *(obj.data for obj in made)}])
        raise
    return made


def create(
    scene: Scene, level: Level, collections: list[Collection], parent: Object | None = None
) -> list[Object]:
    """One collider for each box, at the end of the file's order."""
    made, inverse = finish(create_unlinked(level)), inverse_of(parent) if parent else Matrix()
    for obj, order in zip(made, take_orders(scene, len(made))):
        tags(obj).bunker_order = order
        if parent:
            obj.parent, obj.matrix_parent_inverse = parent, inverse
        for collection in collections:
            collection.objects.link(obj)
    return made


def inverse_of(parent: Object) -> Matrix:
    """The parent inverse that leaves a child where it is."""
    return Matrix(np.linalg.pinv(child_frame(parent)).tolist())


def beside(scene: Scene, obj: Object) -> list[Collection]:
    """The collections for a collider that belongs with this object, so that kits carry it."""
    return [c for c in obj.users_collection if is_writable(c)] or [scene.collection]


def remove(objects: list[Object]) -> None:
    """Their children stay where they are."""
    for obj in [obj for obj in objects if obj.override_library]:
        assign(obj, bunker_enabled=False, bunker_stamp="")  # deleted, it would be back on loading
    if not (objects := [obj for obj in dict.fromkeys(objects) if not obj.override_library]):
        return
    gone = set(objects)
    orphans: list[Object] = [
        obj for obj in bpy.data.objects if obj.parent in gone and obj not in gone
    ]
    for child in orphans:
        above = child.parent and child.parent.parent
        reparent(child, None if above and above in gone else above)
    discard(objects)


def reparent(obj: Object, parent: Object | None) -> None:
    """Without moving it."""
    frame = parent_frame(obj)
    note(obj, *_POSE, "parent")
    obj.parent = parent
    if parent:
        obj.matrix_parent_inverse = inverse_of(parent) @ Matrix(frame.tolist())
    else:
        obj.matrix_basis = Matrix(frame.tolist()) @ obj.matrix_basis


def cube_of(obj: Object) -> tuple[np.ndarray, np.ndarray] | None:
    """The world matrix from a unit cube to the collider, and how far it is from being a box."""
    corners = np.empty(24, np.float32)
    if not read_corners(obj, corners):
        return None
    cubes, offsets = cube_matrices(corners.reshape(1, 8, 3).astype(float))
    world = world_matrix(obj)
    return world @ cubes[0], world[:3, :3] @ offsets[0]


def read(obj: Object) -> tuple[Box, Fault]:
    """The collider's box, or the nearest upright one and what is wrong.

    A Ramp's box faces uphill, so that `place` keeps it so even if it was mirrored.
    """
    matrix, offset = cube_of(obj) or (world_matrix(obj), np.full(3, np.inf))
    boxes = stand(matrix[None], offset[None], np.array([obj.rotation_euler.z]))
    box = Box(boxes.centers[0], boxes.sizes[0], float(boxes.yaws[0]), Kind[tags(obj).bunker_kind])
    if not is_ramp(obj):
        return box, Fault(boxes.faults[0])
    fault = boxes.faults[0] or Fault.ON_ITS_SIDE * int(ramp_shape.is_on_its_side(matrix))
    return ramp_shape.facing_uphill(box, matrix), Fault(fault)


def editable_box(obj: Object) -> Box:
    require_local([obj])
    box, fault = read(obj)
    if fault:
        raise BadInput(refusal(fault, obj.name, 0).message)
    return box


def _begin_reshaping(obj: Object) -> None:
    """Afterwards its mesh is a unit cube, so that its transform alone is the box."""
    note(obj, *_POSE)
    corners = np.empty(24, np.float32)
    is_unit = read_corners(obj, corners) and np.array_equal(corners, CORNERS.ravel())
    if not is_unit or is_ramp(obj) != (len(mesh_of(obj).edges) == len(ramp_shape.WEDGE_EDGES)):
        replace_mesh(obj)


def place(obj: Object, box: Box) -> None:
    """Make the collider this box in the world, whatever its parents do."""
    _begin_reshaping(obj)
    frame, world = parent_frame(obj), axes.box_matrix(box)
    if obj.parent and not is_upright_frame(frame):
        # A basis cannot hold shear, but the parent inverse can cancel it.
        obj.matrix_parent_inverse = inverse_of(obj.parent)
        frame = np.eye(4)
    local = np.linalg.inv(frame) @ world
    obj.matrix_basis = Matrix(local.tolist())
    if (
        obj.rotation_mode == "XYZ"
        and np.allclose(frame[:2, :2], np.eye(2))
        and not any(obj.delta_rotation_euler[:])
    ):
        obj.rotation_euler = 0, 0, box.yaw  # exact, where the matrix would round


def reset(obj: Object, box: Box, name: str = "") -> None:
    """Make the collider as `create` would, given that its parent inverse cancels its parent."""
    assign(obj, bunker_ramp=False)
    _begin_reshaping(obj)
    obj.rotation_mode, obj.rotation_euler = "XYZ", (0, 0, box.yaw)
    obj.location, obj.scale = (
        axes.to_blender(box.center).tolist(),
        axes.swap_size(box.size).tolist(),
    )
    assign(
        obj, bunker_kind=Kind(box.kind).name, bunker_enabled=True, bunker_extra="", bunker_group=""
    )
    assign(obj, name=name or obj.name)


def is_upright_frame(frame: np.ndarray) -> bool:
    """True if it only moves, turns about Z and scales evenly."""
    scale = frame[2, 2]
    linear = frame[:3, :3]
    even = np.allclose(linear.T @ linear, np.eye(3) * scale**2, rtol=0, atol=1e-6 * scale**2)
    return bool(scale > 1e-9 and even and np.linalg.det(linear) > 0)


def replace_mesh(obj: Object) -> None:
    assign(obj, data=cube_mesh(obj.name, ramp_shape.WEDGE_EDGES if is_ramp(obj) else EDGES))


def become(scene: Scene, obj: Object, boxes: list[Box]) -> list[Object]:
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
