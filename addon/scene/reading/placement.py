"""Which colliders a scene holds, and through which collection instances."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Collection, ViewLayer

from ...core.level import MAX_BOXES, MAX_NESTING
from .object_table import ObjectTable, uids


class TooMany(Exception):
    """Its arguments are the row of the object to blame, or -1, and the limit passed."""


@dataclass(eq=False)
class Group:
    """The scene's own objects, or those of an instanced collection. All are ObjectTable rows."""

    members: list[int]
    colliders: list[int]
    offset: np.ndarray
    instancers: list[tuple[int, "Group"]] = field(default_factory=list)
    depth: int = 0
    # Boxes that Geometry Nodes, particles or mesh instancing place: (collider, emitter, matrix,
    # the name of that copy)
    scattered: list[tuple[int, int, np.ndarray, str]] = field(default_factory=list)
    count: int = 0


class Groups:
    """Reads each instanced collection once, however often it is placed."""

    def __init__(self, table: ObjectTable, view_layer: ViewLayer) -> None:
        self._table, self.view_layer = table, view_layer
        self._known: dict[Collection, Group] = {}
        self.root = self._read(view_layer.objects, (0, 0, 0), 0)
        self.all = [*self._known.values(), self.root]  # inner groups come first
        self.signature = self.read_signature()

    def _read(self, objects: Any, offset: Any, nesting: int) -> Group:
        facts = self._table.facts
        members = sorted(
            self._table.rows_of(objects), key=lambda r: (facts[r].order, facts[r].name)
        )
        group = Group(members, [row for row in members if facts[row].enabled], np.array(offset))
        for row in members:
            if (collection := facts[row].instanced) is None:
                continue
            if collection not in self._known and nesting < MAX_NESTING:
                inner = self._read(collection.all_objects, collection.instance_offset, nesting + 1)
                self._known[collection] = inner
            if collection not in self._known or self._known[collection].depth >= MAX_NESTING:
                raise TooMany(row, f"{MAX_NESTING} levels of nested instances")
            group.instancers.append((row, self._known[collection]))
            group.depth = max(group.depth, self._known[collection].depth + 1)
        return group

    def read_signature(self) -> list[Any]:
        """Changes when any object joins or leaves a group."""
        inner = [(uids(c.all_objects).tobytes(), c.instance_offset[:]) for c in self._known]
        return [uids(self.view_layer.objects).tobytes(), *inner]

    def count(self) -> None:
        """Multiply the instances out, without placing them."""
        for group in self.all:
            inner = [(other.count, row) for row, other in group.instancers]
            group.count = len(group.colliders) + len(group.scattered) + sum(n for n, _ in inner)
            if group.count > MAX_BOXES:
                raise TooMany(max(inner, default=(0, -1))[1], f"{MAX_BOXES:,} boxes")


class Placement:
    """One row for each box, in file order: the scene's own first, then instance by instance.

    A frame is one placement of a group. Frame 0 is the scene itself.
    """

    def __init__(self, groups: Groups) -> None:
        frames: list[tuple[Group, int, int, int, int]] = []

        def place(group: Group, outer: int, instancer: int, root: int, depth: int) -> None:
            frame = len(frames)
            frames.append((group, outer, instancer, root, depth))
            for row, inner in group.instancers:
                if inner.count:
                    place(inner, frame, row, root if frame else row, depth + 1)

        place(groups.root, 0, -1, -1, 0)
        placed = [frame[0] for frame in frames]
        self._outers, self.instancers, roots, depths = np.array([f[1:] for f in frames]).T
        self._depths = [np.flatnonzero(depths == d) for d in range(1, depths.max() + 1)]
        self._offsets = np.array([group.offset for group in placed], float)
        self.matrices = np.tile(np.eye(4), (len(frames), 1, 1))

        scattered: list[np.ndarray] = []
        self._copy_names: list[str] = []
        columns = {}
        for group in groups.all:
            rows = [(row, row, -1) for row in group.colliders]
            for collider, emitter, matrix, name in group.scattered:
                rows.append((collider, emitter, len(scattered)))
                scattered.append(matrix)
                self._copy_names.append(name)
            columns[group] = np.array(rows, np.int64).reshape(-1, 3)
        self._scattered = np.array(scattered).reshape(-1, 4, 4)
        # The collider, the object that puts it in its group, and its place in _scattered.
        self.sources, self.owners, self._slots = np.concatenate([columns[g] for g in placed]).T
        self.frames = np.repeat(np.arange(len(placed)), [len(columns[g]) for g in placed])
        self.roots = np.where(self.frames, roots[self.frames], self.owners)  # what one selects
        # Equal for the boxes of one copy of a group. Each scattered box is a copy of its own.
        self.copies = np.where(
            self._slots < 0, self.frames, len(placed) + np.arange(len(self.frames))
        )

    def chain(self, table: ObjectTable, box: int) -> list[tuple[int, str]]:
        """The instancers that bring a box there, innermost first, each with that copy's name."""
        found, frame, owner = [], self.frames[box], self.owners[box]
        if (slot := self._slots[box]) >= 0:
            found.append((owner, f"{table.facts[owner].name}/{self._copy_names[slot]}"))
        while frame:
            found.append((self.instancers[frame], table.facts[self.instancers[frame]].name))
            frame = self._outers[frame]
        return found

    def update(self, table: ObjectTable, moved: np.ndarray) -> np.ndarray:
        """Follow the moved ObjectTable rows, and return the boxes that they affect."""
        changed = np.zeros(len(self.matrices), bool)
        for frames in self._depths:
            changed[frames] = moved[self.instancers[frames]] | changed[self._outers[frames]]
            frames = frames[changed[frames]]
            inner = table.worlds[self.instancers[frames]]
            inner[:, :3, 3] -= np.einsum("nij,nj->ni", inner[:, :3, :3], self._offsets[frames])
            self.matrices[frames] = self.matrices[self._outers[frames]] @ inner
        return np.flatnonzero(changed[self.frames] | moved[self.sources])

    def worlds(self, table: ObjectTable, rows: np.ndarray) -> np.ndarray:
        local, slots = table.worlds[self.sources[rows]], self._slots[rows]
        local[slots >= 0] = self._scattered[slots[slots >= 0]]
        return self.matrices[self.frames[rows]] @ local
