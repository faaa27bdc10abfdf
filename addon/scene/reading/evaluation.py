"""What only Blender can work out: constraints, modifiers and procedural instances."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import ID, Collection, Depsgraph, LayerCollection, Object

from ...core.extras import copy_name
from ...core.level import MAX_BOXES
from ...core.upright import Fault, cube_matrices
from ..stored import mesh_of, original_of, tags
from . import hidden_objects
from .object_table import MESH_INSTANCING, ObjectTable, as_array, path_of, read_corners
from .placement import Groups, TooMany

# Collider meshes carry this attribute, which shows where Geometry Nodes has copied them to.
MARK = "bunker_collider"


def _users(seeds: Sequence[ID], user_map: dict[ID, set[ID]]) -> set[ID]:
    """The seeds, and everything that uses them at any remove, up to their scenes."""
    found, todo = set(seeds), list(seeds)
    while todo:
        for user in user_map.get(todo.pop(), ()):
            if user not in found:
                found.add(user)
                if not isinstance(user, bpy.types.Scene):
                    todo.append(user)
    return found


def missing_data(table: ObjectTable, groups: Groups) -> list[tuple[int, ID]]:
    """Linked data that the scene uses but that did not load, each with an object that uses it."""
    if not bpy.data.libraries:
        return []
    data = bpy.data
    lists = data.collections, data.objects, data.meshes, data.node_groups
    missing = [item for items in lists for item in items if item.is_missing]
    user_map = data.user_map() if missing else {}
    layer = groups.view_layer
    found: list[tuple[int, ID]] = []
    for item in missing:
        users = _users([item], user_map)
        rows = [row for row in groups.root.members if table.objects[row] in users]
        if isinstance(item, bpy.types.Mesh):  # a lost model costs no collider
            rows = rows * any(
                getattr(user, "bunker_kind", "NONE") != "NONE" for user in user_map[item]
            )
        if rows or item in _included(layer.layer_collection):
            found.append((rows[0] if rows else -1, item))
    return found


def _included(layer: LayerCollection) -> list[Collection]:
    inner = [collection for child in layer.children for collection in _included(child)]
    return inner if layer.exclude else [layer.collection, *inner]


class Evaluation:
    """Finds the objects that need Blender's evaluation; `run` then fills in their results."""

    def __init__(self, table: ObjectTable, groups: Groups) -> None:
        self._table, self._groups = table, groups
        facts = table.facts
        members = sorted({row for group in groups.all for row in group.members})
        modified = [row for row in members if facts[row].modified]
        self.emitters, self._reveal = self._find_emitters(modified)
        self._reshaped = [row for row in modified if facts[row].enabled]
        used = np.zeros(len(facts), bool)
        used[[r for r in members if facts[r].enabled or facts[r].instanced]] = True
        used[[r for r in members if facts[r].role in ("SPAWN", "TARGET", "SHOOTER")]] = True
        self._driven = [
            r for r in np.flatnonzero(table.with_ancestors(used)).tolist() if facts[r].driven
        ]
        self.rows = sorted({*self.emitters, *self._reshaped, *self._driven})
        self._objects = [table.objects[row] for row in self.rows]
        self.needs_scratch_scene = self._reveal or hidden_objects.is_needed(
            groups.view_layer, self._objects
        )
        self.realized: set[int] = set()  # emitters whose own mesh has colliders merged into it

    def _find_emitters(self, modified: list[int]) -> tuple[list[int], bool]:
        """The objects that may place colliders, and whether anything on the way is hidden."""
        objects = self._table.objects
        rows = [
            row
            for row in modified
            if objects[row].instance_type != "NONE"
            or any(m.type in ("NODES", "PARTICLE_SYSTEM") for m in objects[row].modifiers)
        ]
        if not rows:
            return [], False
        colliders = [objects[row] for row in np.flatnonzero(self._table.kinds)]
        user_map: Any = bpy.data.user_map()
        for obj in objects:  # mesh instancing copies an object's children
            if obj.parent and obj.parent.instance_type in MESH_INSTANCING:
                user_map[obj].add(obj.parent)
        users = _users(colliders, user_map)
        rows = [row for row in rows if objects[row] in users and not self._table.kinds[row]]
        return rows, bool(rows) and any(getattr(user, "hide_viewport", False) for user in users)

    def run(self) -> None:
        if not self.rows:
            return
        table = self._table
        with hidden_objects.evaluated(
            self._groups.view_layer, self._objects, self._reveal
        ) as depsgraph:
            for row in self._driven:
                table.worlds[row] = as_array(
                    table.objects[row].evaluated_get(depsgraph).matrix_world
                )
                table.evaluated[row] = True
            for row in self._reshaped:
                if _is_reshaped(table.objects[row], depsgraph):
                    table.faults[row] = Fault.MODIFIED
            scattered = self._scatter(depsgraph) if self.emitters else {}
        for group in self._groups.all if scattered else ():
            group.scattered = [box for row in group.members for box in scattered.get(row, ())]

    def _scatter(self, depsgraph: Depsgraph) -> dict[int, list[tuple[int, int, np.ndarray, str]]]:
        table = self._table
        emitters = {table.objects[row].session_uid: row for row in self.emitters}
        by_mesh = defaultdict(list)
        for row in np.flatnonzero(table.kinds).tolist():
            by_mesh[getattr(table.objects[row].data, "name", None)].append(row)
        found = defaultdict(list)
        total = 0
        for instance in depsgraph.object_instances:
            obj = cast(Object, instance.object)
            emitter = emitters.get(original_of(instance.parent or obj).session_uid)
            if emitter is None:
                continue
            row = table.rows[original_of(obj).session_uid]
            if table.parents[row] == emitter and tags(table.objects[row]).bunker_stamp:
                continue  # it was fitted to all the copies, and is not to be copied itself
            matrix = as_array(instance.matrix_world)
            if not table.kinds[row] and obj.type == "MESH" and MARK in mesh_of(obj).attributes:
                # A copy of a collider's mesh, rather than an instance of the object.
                owners = by_mesh[mesh_of(obj).name] if instance.is_instance else []
                corners = np.empty(24, np.float32)
                alike = {(table.facts[r].kind, table.facts[r].enabled) for r in owners}
                if len(alike) != 1 or not read_corners(obj, corners):
                    self.realized.add(emitter)
                    continue
                row = owners[0]
                cube, offset = cube_matrices(corners.reshape(1, 8, 3).astype(float))
                if np.abs(offset).max() > 1e-4:
                    self.realized.add(emitter)
                matrix = matrix @ cube[0] @ np.linalg.pinv(table.cubes[row])
            if table.facts[row].enabled:
                if table.facts[row].modified and _is_reshaped(table.objects[row], depsgraph):
                    table.faults[row] = Fault.MODIFIED
                path = path_of(instance)
                key = path[:-1], table.facts[row].order, table.facts[row].name
                found[emitter].append((key, (row, emitter, matrix, copy_name(path))))
                if (total := total + 1) > MAX_BOXES:
                    raise TooMany(emitter, f"{MAX_BOXES:,} boxes")
        return {
            row: [box for _, box in sorted(boxes, key=lambda pair: pair[0])]
            for row, boxes in found.items()
        }


def _is_reshaped(obj: Object, depsgraph: Depsgraph) -> bool:
    before = np.zeros(24, np.float32)
    if not read_corners(obj, before):
        return False
    result = obj.evaluated_get(depsgraph)
    after = np.array([vertex.co for vertex in result.to_mesh().vertices]).ravel()
    result.to_mesh_clear()
    return after.shape != before.shape or not np.allclose(before, after, atol=1e-6)
