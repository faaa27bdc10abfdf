"""The one place where a scene becomes a Level."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Scene, ViewLayer

from ...core.avatar import Avatar
from ...core.extras import in_instance, label_of
from ...core.kinds import Kind
from ...core.level import MAX_BOXES, MAX_COORDINATE, Level, round_numbers
from ...core.listed_ramps import Listed
from ...core.ramp_shape import is_on_its_side
from ...core.upright import Fault, Upright, stand
from ...core.weld import Welded, weld
from ..properties import FORMAT_VERSION, avatar_of, config_of
from ..stored import scene_of, settings_of
from .evaluation import Evaluation, missing_data
from .labels import extras_of
from .object_table import ObjectTable, facts_of
from .placed_ramps import Expansion, PlacedRamp
from .placement import Groups, Placement, TooMany
from .refusals import Refusal, placed_badly, refusal


class NeedsScratchScene(Exception):
    """Reading this scene takes a temporary one, which must not be made while drawing."""


class _Names:
    """Names of boxes, made only when asked for."""

    def __init__(self, table: ObjectTable, sources: np.ndarray, roots: np.ndarray) -> None:
        self._facts, self._sources, self._roots = table.facts, sources, roots

    def __getitem__(self, row: int) -> str:
        source, root = self._sources[row], self._roots[row]
        name = self._facts[source].name
        return name if source == root else f"{self._facts[root].name} › {name}"


class Snapshot:
    """`level` holds every enabled box that the format can hold; `refusals` names the others.

    For each row of the level, `sources` is its collider's ObjectTable row, and `roots` that of the
    object in the scene that brings it there: the collider itself, or an instancer. `shipped` is
    that level as the game gets it: welded, and without the triggers. A Ramp is the source of
    several rows.
    """

    def __init__(
        self, view_layer: ViewLayer, may_evaluate: bool = True, avatar: Avatar | None = None
    ) -> None:
        """The view layer must be up to date. `collect` sees to that."""
        self.table = table = ObjectTable()
        self._scene = scene_of(view_layer)
        self._shipped: tuple[Any, Welded] | None = None
        self.level = Level.of([])
        self.sources = self.roots = self._placed = self._copies = np.empty(0, np.int64)
        self.ramps: list[PlacedRamp] = []
        self._expansion = Expansion(avatar or avatar_of(self._scene))
        self.members: list[int] = []
        self.roles: dict[str, list[int]] = defaultdict(list)  # the members, by bunker_role
        self.refusals: list[Refusal] = []
        self._placement: Placement | None = None
        table.read_shapes(np.flatnonzero(table.kinds).tolist())
        try:
            self.groups = Groups(table, view_layer)
            self.groups.count()
            self.evaluation = Evaluation(table, self.groups)
            if self.evaluation.needs_scratch_scene and not may_evaluate:
                raise NeedsScratchScene
            self.evaluation.run()
            self.groups.count()
        except TooMany as error:
            row, limit = error.args
            name = f'"{table.facts[row].name}"' if row >= 0 else "The scene"
            message = f"{name} goes above the limit of {limit}. Use fewer instances"
            self.refusals = [Refusal(Fault.TOO_MANY, message, self._uid(row))]
            return
        self.members = self.groups.root.members
        for row in self.members:
            self.roles[table.facts[row].role].append(row)
        self._general = self._general_refusals(scene_of(view_layer))
        self._placement = Placement(self.groups)
        self._extras = extras_of(table, self._placement)
        count = len(self._placement.sources)
        centers, sizes = np.zeros((2, count, 3))
        self._boxes = Upright(centers, sizes, np.zeros(count), np.zeros(count, np.int8))
        self._move(self._placement, np.ones(len(table.objects), bool))

    @property
    def is_whole(self) -> bool:
        return self._placement is not None

    @property
    def shipped(self) -> Welded:
        """Worked out only when asked for, so that a drag costs no weld."""
        config = config_of(self._scene)
        inputs = self.level, config.join, config.least_opening
        if self._shipped is None or self._shipped[0] != inputs:
            self._shipped = inputs, self.welded(np.arange(len(self.level)))
        return self._shipped[1]

    def welded(self, rows: np.ndarray) -> Welded:
        """Of these rows alone, less the triggers. Its members are rows of the level."""
        rows = rows[self.level.kinds[rows] != Kind.TRIGGER]
        config, table, sources = config_of(self._scene), self.table, self.sources[rows]
        level = self.level if len(rows) == len(self.level) else self.level.take(rows)
        joins = np.array([facts.joins for facts in table.facts], bool)[sources]
        if not config.join or not joins.any():
            return Welded(level, rows[:, None])
        joins &= level.groups == ""  # a door is never welded to its frame
        # One owner for each piece, in each place that it is instanced at.
        pieces = np.where(table.parents[sources] < 0, sources, table.parents[sources])
        keys = self._copies[rows].astype(np.int64) * len(table.facts) + pieces
        owners = np.unique(keys, return_inverse=True)[1]
        found = weld(level, np.where(joins, owners, -1), config.least_opening)
        return Welded(found.level.rounded(), [rows[own] for own in found.members])

    @property
    def listed_ramps(self) -> tuple[Listed, ...]:
        """With their entries in the file. The weld leaves a Ramp's rows whole and in order."""
        if not self.ramps:
            return ()
        level, members = self.shipped
        entries = {int(own[0]): entry for own, entry in zip(members, level.entries.tolist())}
        solids = self.level.kinds == Kind.SOLID
        return tuple(
            Listed(ramp, entries[rows.start], int((1 + solids[rows]).sum()))
            for ramp, rows in self.ramps
        )

    @property
    def triggers(self) -> Level:
        """Each is named as the game knows it: in an instance, after the instancers too."""
        rows, placement = np.flatnonzero(self.level.kinds == Kind.TRIGGER), self._placement
        names = []
        for row in rows.tolist():
            chain = placement.chain(self.table, self._placed[row]) if placement else []
            own = (
                label_of(self.level.extras[row], "name") or self.table.facts[self.sources[row]].name
            )
            names.append(in_instance(own, [name for _, name in reversed(chain)]))
        return replace(self.level.take(rows), names=names)

    @property
    def is_static(self) -> bool:
        """True if no box can move without its own object, a parent or an instancer moving."""
        return self._placement is not None and not self.evaluation.rows

    def hidden(self) -> set[int]:
        """The session_uids of the objects that it read, and that Blender may leave unevaluated."""
        table, layer = self.table, self.groups.view_layer
        used = np.zeros(len(table.objects), bool)
        for group in self.groups.all:
            used[group.members] = True
        rows = np.flatnonzero(table.with_ancestors(used)).tolist()
        objects = (table.objects[row] for row in rows)
        return {obj.session_uid for obj in objects if not obj.visible_get(view_layer=layer)}

    def patch(self, uids: set[int], regrouped: bool) -> bool:
        """Follow edits to a few objects. False if that takes a new Snapshot."""
        table = self.table
        if self._placement is None or not uids <= table.rows.keys() or len(uids) > 500:
            return False
        if regrouped and self.groups.read_signature() != self.groups.signature:
            return False
        if table.is_ramp.any() and self._expansion.avatar != avatar_of(self._scene):
            return False
        if not uids:
            return True
        if self._expansion.excess is not None:
            return False
        rows = [table.rows[uid] for uid in uids]
        if any(facts_of(table.objects[row]) != table.facts[row] for row in rows):
            return False
        moved = np.zeros(len(table.objects), bool)
        moved[rows] = True
        moved = table.with_descendants(moved)
        if self.evaluation.needs_scratch_scene or moved[self.evaluation.rows].any():
            return False
        table.read_transforms(rows)
        table.read_shapes([row for row in rows if table.kinds[row]])
        self._move(self._placement, moved)
        return True

    def _stand(self, worlds: np.ndarray, sources: np.ndarray) -> Upright:
        table = self.table
        offsets = np.einsum("nij,nj->ni", worlds[:, :3, :3], table.offsets[sources])
        boxes = stand(cubes := worlds @ table.cubes[sources], offsets, table.hints[sources])
        ramps = np.flatnonzero(table.is_ramp[sources] & (boxes.faults == Fault.NONE))
        boxes.faults[ramps[is_on_its_side(cubes[ramps])]] = Fault.ON_ITS_SIDE
        is_far = np.abs(cubes[ramps]).max(axis=(1, 2)) > MAX_COORDINATE / 2  # too far for its ends
        boxes.faults[ramps[is_far]] = Fault.NOT_FINITE
        faults = np.where(table.faults[sources], table.faults[sources], boxes.faults)
        return Upright(*round_numbers(*boxes[:3]), faults)

    def _move(self, placement: Placement, moved: np.ndarray) -> None:
        table = self.table
        with np.errstate(invalid="ignore", over="ignore"):
            table.compose(moved)
            rows = placement.update(table, moved)
            boxes = self._stand(placement.worlds(table, rows), placement.sources[rows])
            for column, values in zip(self._boxes, boxes):
                column[rows] = values
            ramps = rows[table.is_ramp[placement.sources[rows]] & (boxes.faults == Fault.NONE)]
            if len(ramps):
                self._expansion.update(table, placement, ramps)
            self.refusals = self._general + self._box_refusals(placement)
            self.refusals += self._ramp_refusals(placement)
        if not len(rows):
            return
        good = np.flatnonzero(self._boxes.faults == Fault.NONE)
        is_ramp, self.ramps = table.is_ramp[placement.sources[good]], []
        columns = [column.take(good, axis=0) for column in self._boxes[:3]]
        columns.append(table.kinds[placement.sources[good]])
        if is_ramp.any():
            good, columns, self.ramps = self._expansion.spliced(good, is_ramp, columns)
        self.sources, self.roots = placement.sources[good], placement.roots[good]
        self._placed, self._copies = good, placement.copies[good]
        centers, sizes, yaws, kinds = columns
        names = _Names(table, self.sources, self.roots)
        self.level = Level(centers, sizes, yaws, kinds, names, self._extras[good])

    def _uid(self, row: int) -> int:
        return self.table.objects[row].session_uid if row >= 0 else 0

    def _box_refusals(self, placement: Placement) -> list[Refusal]:
        table = self.table
        rows = np.flatnonzero(self._boxes.faults)
        if not len(rows):
            return []
        sources = placement.sources[rows]
        own_faults = self._stand(table.worlds[sources], sources).faults
        found: dict[int, Refusal] = {}
        for row, source, own in zip(rows.tolist(), sources.tolist(), own_faults.tolist()):
            culprit = source if own else int(placement.roots[row])
            if culprit in found:
                continue
            name, uid = table.facts[source].name, self._uid(culprit)
            if own:
                obj = table.objects[source]
                found[culprit] = refusal(
                    Fault(own), name, uid, obj.type == "MESH" and not obj.library
                )
            else:
                fault = Fault(self._boxes.faults[row])
                found[culprit] = placed_badly(fault, name, table.facts[culprit].name, uid)
        return list(found.values())

    def _ramp_refusals(self, placement: Placement) -> list[Refusal]:
        if (row := self._expansion.excess) is None:
            return []
        name = _Names(self.table, placement.sources, placement.roots)[row]
        message = f'"{name}" goes above the limit of {MAX_BOXES:,} boxes. Use fewer Ramps'
        return [Refusal(Fault.TOO_MANY, message, self._uid(placement.roots[row]))]

    def _general_refusals(self, scene: Scene) -> list[Refusal]:
        facts = self.table.facts
        found = [
            refusal(Fault.REALIZED, facts[row].name, self._uid(row))
            for row in sorted(self.evaluation.realized)
        ]
        for row, item in missing_data(self.table, self.groups):
            user = f', used by "{facts[row].name}",' if row >= 0 else ""
            message = (
                f'"{item.name}"{user} is missing from the library {item.library.filepath}. '
                "Restore that file, or relocate it in the Outliner"
            )
            found.append(Refusal(Fault.MISSING, message, self._uid(row)))
        if settings_of(scene).format_version > FORMAT_VERSION:
            message = f'"{scene.name}" was saved by a newer Bunker Colliders. Update the add-on'
            found.append(Refusal(Fault.MISSING, message))
        return found


def collect(view_layer: ViewLayer, avatar: Avatar | None = None) -> Snapshot:
    """Read the scene afresh. Its Ramps are made for this avatar, or else for its own."""
    view_layer.update()
    return Snapshot(view_layer, avatar=avatar)
