"""The nodes of a .glb: objects with their names, parents and custom properties."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Mesh, Object, ViewLayer
from mathutils import Matrix

from ...core import axes
from ...core.extras import LABELS, copy_name, in_instance, label_of
from ..reading.instances import instances
from ..reading.labels import inherited
from ..reading.object_table import world_matrix
from ..stored import is_collider, mesh_of, original_of, tags
from . import glb_extras

_SHEAR = 1e-4  # a matrix that is nearer than this to a node's position, turn and scale is that
_FLAT = 1e-9  # of its largest scale: an object with less along some axis cannot be a parent

Key = tuple[Object, tuple[int, ...]]  # as an Instance's owner and path


@dataclass
class _Part:
    source: Object
    world: np.ndarray
    mesh: Mesh | None = None


class Tree:
    """`nodes` and `roots` are glTF's, but a node's "mesh" is an index into `meshes`."""

    def __init__(self, frame: np.ndarray | None) -> None:
        """With a frame, the objects are a piece: relative to it, and without their parents."""
        self._frame = frame
        self.nodes: list[dict[str, Any]] = []
        self.roots: list[int] = []
        self.meshes: list[tuple[str, Mesh]] = []  # each with its name
        self.copies: dict[Hashable, Mesh] = {}  # every mesh that was made, for the caller to remove
        self._names: dict[Mesh, str] = {}
        self._numbers: dict[Mesh, int] = {}
        self._parts: dict[Key, _Part] = {}
        self._placed: dict[Key, tuple[int, np.ndarray]] = {}

    def read(self, view_layer: ViewLayer, objects: list[Object]) -> None:
        for owner, obj, matrix, path in instances(view_layer, objects):
            if obj.type in ("LIGHT", "CAMERA"):
                continue
            host = self._parts.get((owner, path[:-1])) if path else None
            # A curve's or a text's mesh comes as an instance of it.
            is_own = host and host.source == original_of(obj) and host.source.type != "MESH"
            mesh = None
            if obj.type == "MESH" and len(mesh_of(obj).polygons):
                # Geometry Nodes' own instances pass for the object that makes them.
                outer = (self._parts.get((owner, path[:n])) for n in range(len(path)))
                is_made = any(part and part.source == original_of(obj) for part in outer)
                mesh = self._copy(obj, None if is_made and not is_own else original_of(obj).data)
            if host and is_own and not host.mesh and np.array_equal(host.world, matrix):
                host.mesh = mesh
            else:
                self._parts[owner, path] = _Part(original_of(obj), matrix, mesh)
        self._siblings = {
            (owner, path[:-1], part.source): path
            for (owner, path), part in self._parts.items()
            if path
        }
        self._objects = set(objects)
        for key in sorted(self._parts, key=lambda key: (key[0].name, key[1])):
            self._place(key)

    @property
    def sources(self) -> set[Object]:
        return {part.source for part in self._parts.values()}

    def _copy(self, obj: Object, data: ID | None) -> Mesh:
        """With the custom properties of `data`, which an evaluated mesh may lack."""
        materials = [slot.material and slot.material.original for slot in obj.material_slots]
        if (key := (mesh_of(obj).as_pointer(), *materials)) not in self.copies:
            self.copies[key] = mesh = mesh_of(obj).copy()
            self._names[mesh] = mesh_of(obj).name
            for index, material in enumerate(materials[: len(mesh.materials)]):
                mesh.materials[index] = material
            if data:
                mesh.id_properties_clear()
                for name, value in data.items():
                    mesh[name] = value
        return self.copies[key]

    def _parent(self, owner: Object, path: tuple[int, ...], source: Object) -> Key | None:
        if not path:
            parent = source.parent
            while parent and (
                is_collider(parent) or (self._frame is not None and parent not in self._objects)
            ):
                parent = parent.parent
            return (parent, ()) if parent else None
        if source.parent and (sibling := self._siblings.get((owner, path[:-1], source.parent))):
            return owner, sibling
        while (path := path[:-1]) and (owner, path) not in self._parts:
            pass
        return owner, path

    def _place(self, key: Key) -> tuple[int, np.ndarray]:
        """Its node's number, and the matrix that the node has in the world."""
        if key in self._placed:
            return self._placed[key]
        part = self._parts.get(key) or _Part(key[0], world_matrix(key[0]))
        if parent := self._parent(*key, part.source):
            above, outer = self._place(parent)
            family = self.nodes[above].setdefault("children", [])
        else:
            family, outer = self.roots, np.eye(4) if self._frame is None else self._frame
        local = np.nan_to_num(np.linalg.inv(outer) @ part.world, posinf=0, neginf=0)
        pose, matrix = _pose(local)
        node: dict[str, Any] = {"name": part.source.name, **pose}
        if extras := glb_extras.of_object(part.source, self._labels(key, part.source, parent)):
            node["extras"] = extras
        if part.mesh:
            node["mesh"] = self._number(part.mesh, np.linalg.inv(matrix) @ local)
        family.append(len(self.nodes))
        self._placed[key] = len(self.nodes), outer @ matrix
        self.nodes.append(node)
        return self._placed[key]

    def _labels(self, key: Key, source: Object, parent: Key | None) -> dict[str, str]:
        """Its group and surface, as its boxes have them, unless the node above says the same."""
        above = None
        if parent and (len(parent[1]) == len(key[1]) or source == key[0]):
            above = self._parts[parent].source if parent in self._parts else parent[0]
        found = {}
        for name in LABELS:
            text, kept = self._labels_of_boxes.get((source, name), ("", ""))
            handed = inherited(source, name)
            if not text and not kept:
                text = getattr(source, f"bunker_{name}") or handed * (
                    handed != inherited(above, name)
                )
            if text and name == "group":
                text = in_instance(text, self._places(*key, source)[self._frame is not None :])
            if text or kept:
                found[name] = text or kept
        return found

    def _places(self, owner: Object, path: tuple[int, ...], source: Object) -> list[str]:
        """The names of its instancers, outermost first."""
        places, host, start = [], owner, 0
        while start < len(path):
            places.append(host.name)
            inner = self._parts.get((owner, path[: start + 1]))
            if host.instance_type != "COLLECTION" or inner is None:
                places[-1:] = [] if host == source else [host.name, copy_name(path[start:])]
                break
            host, start = inner.source, start + 1
        return places

    @cached_property
    def _labels_of_boxes(self) -> dict[tuple[Object, str], tuple[str, str]]:
        """Where all of a piece's boxes agree: the label in its own field, and in Extra Fields."""
        found: dict[tuple[Object, str], set[tuple[str, str]]] = defaultdict(set)
        for obj in bpy.data.objects:
            if obj.parent and tags(obj).bunker_kind not in ("NONE", "TRIGGER"):
                for name in LABELS:
                    kept = label_of(tags(obj).bunker_extra, name)
                    found[obj.parent, name].add((getattr(obj, f"bunker_{name}"), kept))
        return {key: labels.pop() for key, labels in found.items() if len(labels) == 1}

    def _number(self, mesh: Mesh, rest: np.ndarray) -> int:
        """What a node cannot hold goes into a copy of the mesh. The node keeps any mirroring."""
        name = self._names[mesh]
        if np.abs(rest - np.eye(4))[:3, :3].max() > _SHEAR:
            mesh = self.copies.setdefault(len(self.nodes), mesh.copy())
            mesh.transform(Matrix(rest.tolist()))
        if self._numbers.setdefault(mesh, len(self.meshes)) == len(self.meshes):
            self.meshes.append((name, mesh))
        return self._numbers[mesh]


def _pose(local: np.ndarray) -> tuple[dict[str, list[float]], np.ndarray]:
    """The nearest position, turn and scale in the game's axes, and their matrix in Blender's."""
    matrix, stretch = np.eye(4), np.linalg.svd(local[:3, :3], compute_uv=False)
    matrix[:3, 3], pose = local[:3, 3], {}
    if local[:3, 3].any():
        pose["translation"] = axes.to_game(local[:3, 3]).tolist()
    if stretch.min() > _FLAT * stretch.max():
        scale = np.linalg.norm(local[:3, :3], axis=0)
        scale[0] *= np.sign(np.linalg.det(local[:3, :3]))
        left, _, right = np.linalg.svd(local[:3, :3] / scale)
        matrix[:3, :3] = left @ right * scale
        turn = Matrix((left @ right).tolist()).to_quaternion().normalized()
        if any(turn[1:]):
            pose["rotation"] = [*axes.to_game(turn[1:]).tolist(), turn.w]
        if (scale != 1).any():
            pose["scale"] = axes.swap_size(scale).tolist()
    return pose, matrix
