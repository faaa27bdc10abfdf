"""Every object's transform and shape as arrays, read the same way whether or not it is hidden."""

from typing import Any, NamedTuple, cast

import bmesh
import bpy
import numpy as np
from bpy.types import Collection, Curve, DepsgraphObjectInstance, Object

from ...core.extras import extra_fields
from ...core.kinds import Kind
from ...core.level import CORNERS
from ...core.upright import Fault, cube_matrices
from ..stored import current_context, mesh_of, tags
from . import hidden_objects

_KINDS = {"NONE": 0} | {kind.name: int(kind) for kind in Kind}
MESH_INSTANCING = {"VERTS", "FACES"}


class Facts(NamedTuple):
    """All that decides which boxes exist. While it holds, an edit only moves boxes."""

    name: str
    kind: int  # 0 unless it is a collider
    enabled: bool
    order: int
    extra: str
    joins: bool
    role: str
    parent: Object | None
    instanced: Collection | None
    driven: bool  # its matrix takes more than parent and basis
    modified: bool
    labels: tuple[str, str]  # its own group and surface
    ramp: tuple[float, int] | None  # a Ramp's thickness and treads


def facts_of(obj: Object) -> Facts:
    kind = _KINDS.get(tags(obj).bunker_kind, 0)
    instancing = obj.instance_type
    modified = bool(obj.modifiers) or instancing in MESH_INSTANCING
    ramp = None
    if kind:
        if tags(obj).bunker_ramp:  # which chooses its boxes' kinds, and is never welded
            kind, ramp = int(Kind.SOLID), (tags(obj).bunker_thickness, tags(obj).bunker_treads)
        modified = modified or getattr(obj.data, "shape_keys", None) is not None
        own = (
            tags(obj).bunker_enabled,
            tags(obj).bunker_order,
            tags(obj).bunker_extra,
            tags(obj).bunker_join and not ramp,
            "NONE",
        )
    else:
        own = False, 0, "", False, tags(obj).bunker_role
    parent = obj.parent
    instanced = obj.instance_collection if instancing == "COLLECTION" else None
    driven, labels = _is_driven(obj, parent), (tags(obj).bunker_group, tags(obj).bunker_surface)
    return Facts(obj.name, kind, *own, parent, instanced, driven, modified, labels, ramp)


def _is_driven(obj: Object, parent: Object | None) -> bool:
    if parent and (obj.parent_type != "OBJECT" or parent.type == "CURVE"):
        return True
    return bool(obj.constraints or obj.animation_data)


def as_array(matrix: Any) -> np.ndarray:
    """Four times as fast as handing the matrix itself to numpy."""
    return np.array((matrix[0][:], matrix[1][:], matrix[2][:], matrix[3][:]))


def path_of(instance: DepsgraphObjectInstance) -> tuple[int, ...]:
    """From the outermost instancer in. Blender lists it the other way, and pads it."""
    numbers = instance.persistent_id[:] if instance.is_instance else ()
    return tuple(number for number in reversed(numbers) if number < 2**31 - 1)


def world_matrix(obj: Object) -> np.ndarray:
    """One object's matrix, also right after an edit or while it is hidden."""
    if _is_driven(obj, obj.parent):
        return as_array(obj.matrix_world)
    return parent_frame(obj) @ as_array(obj.matrix_basis)


def parent_frame(obj: Object) -> np.ndarray:
    if obj.parent is None:
        return np.eye(4)
    return child_frame(obj.parent) @ as_array(obj.matrix_parent_inverse)


def child_frame(parent: Object) -> np.ndarray:
    """What it does to its children. A curve with Path Animation also puts them on its path."""
    if parent.type != "CURVE" or not cast(Curve, parent.data).use_path:
        return world_matrix(parent)
    child = bpy.data.objects.new(".bunker child", None)
    try:
        child.parent = parent
        with hidden_objects.evaluated(current_context().view_layer, [child]) as depsgraph:
            return as_array(child.evaluated_get(depsgraph).matrix_world)
    finally:
        bpy.data.objects.remove(child)


def read_corners(obj: Object, into: np.ndarray) -> bool:
    """Fill 24 floats with the vertices on screen. False unless there are exactly eight."""
    mesh = mesh_of(obj)
    if obj.type != "MESH":
        return False
    if mesh.is_editmode:
        points = [vertex.co for vertex in bmesh.from_edit_mesh(mesh).verts]
        if len(points) == 8:
            into[:] = np.array(points).ravel()
        return len(points) == 8
    vertices = mesh.vertices
    if len(vertices) == 8:
        vertices.foreach_get("co", into)
    return len(vertices) == 8


def uids(objects: Any) -> np.ndarray:
    values = np.empty(len(objects), np.int32)
    objects.foreach_get("session_uid", values)
    return values


class ObjectTable:
    """Row i is bpy.data.objects[i]."""

    def __init__(self) -> None:
        self.objects: list[Object] = list(bpy.data.objects)
        self.facts = [facts_of(obj) for obj in self.objects]
        self.rows = {uid: row for row, uid in enumerate(uids(bpy.data.objects).tolist())}
        count = len(self.objects)
        self.kinds = np.array([facts.kind for facts in self.facts], np.int8)
        self.is_ramp = np.array([facts.ramp is not None for facts in self.facts], bool)
        self.extras = np.array([facts.extra for facts in self.facts], object)
        self.parents = np.array(
            [self.rows[f.parent.session_uid] if f.parent else -1 for f in self.facts], np.int64
        )
        self.generations = self._generations()
        self.worlds = np.zeros((count, 4, 4))
        self.evaluated = np.zeros(count, bool)  # worlds that Blender computed instead
        self.hints = np.zeros(count)
        self._locals, self.inverses = np.zeros((2, count, 4, 4))
        self.cubes = np.tile(np.eye(4), (count, 1, 1))  # from a unit cube to a collider's mesh
        self.offsets = np.zeros((count, 3))
        self.faults = np.zeros(count, np.int8)
        self.read_transforms(None)

    def _generations(self) -> list[np.ndarray]:
        generations = [np.flatnonzero(self.parents < 0)]
        while len(children := np.flatnonzero(np.isin(self.parents, generations[-1]))):
            generations.append(children)
        return generations

    def rows_of(self, objects: Any) -> list[int]:
        return [self.rows[uid] for uid in uids(objects).tolist()]

    def read_transforms(self, rows: list[int] | None) -> None:
        """Read these rows again, or all of them."""

        def read(name: str, *shape: int) -> np.ndarray:
            if rows is not None:
                values = [getattr(self.objects[row], name) for row in rows]
                return np.array(values, float).reshape(-1, *shape)
            flat = np.empty(len(self.objects) * int(np.prod(shape)), np.float32)
            bpy.data.objects.foreach_get(name, flat)
            array = flat.astype(float).reshape(-1, *shape)
            return array.transpose(0, 2, 1) if len(shape) == 2 else array

        which = slice(None) if rows is None else rows
        basis = read("matrix_basis", 4, 4)
        # Take lengths from the scale itself, so that a size survives any number of round trips.
        with np.errstate(invalid="ignore", over="ignore"):
            lengths = np.maximum(np.linalg.norm(basis[:, :3, :3], axis=1), 1e-30)
            basis[:, :3, :3] *= (np.abs(read("scale", 3) * read("delta_scale", 3)) / lengths)[
                :, None
            ]
            parented = (self.parents[which] >= 0)[:, None, None]
            self.inverses[which] = inverses = read("matrix_parent_inverse", 4, 4)
            self._locals[which] = np.where(parented, inverses @ basis, basis)
        self.hints[which] = read("rotation_euler", 3)[:, 2]

    def read_shapes(self, rows: list[int]) -> None:
        corners = np.tile(CORNERS.ravel().astype(np.float32), (len(rows), 1))
        for row, into in zip(rows, corners):
            fault = Fault.NONE if read_corners(self.objects[row], into) else Fault.NOT_A_BOX
            if extra := self.facts[row].extra:
                try:
                    extra_fields(extra)
                except (ValueError, RecursionError):
                    fault = Fault.BAD_EXTRA
            self.faults[row] = fault
        with np.errstate(invalid="ignore"):
            self.cubes[rows], self.offsets[rows] = cube_matrices(
                corners.reshape(-1, 8, 3).astype(float)
            )

    def corners(self, rows: list[int]) -> np.ndarray:
        """Of colliders, in the world."""
        cubes = self.worlds[rows] @ self.cubes[rows]
        return CORNERS @ cubes[:, :3, :3].transpose(0, 2, 1) + cubes[:, None, :3, 3]

    def frames(self, rows: list[int]) -> np.ndarray:
        """What their parents do to these children."""
        above, driven = self.worlds[self.parents[rows]], self.evaluated[rows]
        worlds, local = (np.nan_to_num(own[rows][driven]) for own in (self.worlds, self._locals))
        above[driven] = worlds @ np.linalg.pinv(local)
        return above @ self.inverses[rows]

    def with_descendants(self, marked: np.ndarray) -> np.ndarray:
        marked = marked.copy()
        for rows in self.generations[1:]:
            marked[rows] |= marked[self.parents[rows]]
        return marked

    def with_ancestors(self, marked: np.ndarray) -> np.ndarray:
        marked = marked.copy()
        for rows in self.generations[:0:-1]:
            marked[self.parents[rows[marked[rows]]]] = True
        return marked

    def compose(self, marked: np.ndarray) -> None:
        """Blender's own matrix_world goes stale on hidden objects, so work it out here."""
        wanted = marked & ~self.evaluated
        for depth, generation in enumerate(self.generations):
            rows = generation[wanted[generation]]
            local = self._locals[rows]
            self.worlds[rows] = self.worlds[self.parents[rows]] @ local if depth else local
