"""Which pieces' colliders no longer stand for them."""

from collections import defaultdict
from functools import lru_cache
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene, ViewLayer

from ...core.avatar import Avatar, Point
from ...core.axes import to_game
from ...core.grid import touching
from ...core.kinds import CARRIES, Kind
from ...core.level import Level
from ...core.weld import separations
from ...core.witness import point_of
from ...simulation.survey import HIGHEST_RISER
from ..properties import avatar_of, config_of
from ..reading import labels, pieces
from ..reading.helpers import without_helpers
from ..reading.object_table import ObjectTable
from ..reading.snapshot import Snapshot
from ..stored import scene_of, settings_of, tags
from . import generated, records

REASONS = {
    "NEW": "has no colliders yet",
    "CHANGED": "has changed since it was fitted",
    "SETTINGS": "was fitted for another avatar, or with other settings",
    "MOVED": "has moved to where it plays differently",
    "DECOR": "needs no colliders any more",
    "GONE": "belonged to a piece that is gone",
}
_RISER_STEPS = 20  # parts of a step height that risers are rounded to


class Stale(NamedTuple):
    """It holds no Blender data, so undo cannot leave it dangling."""

    uid: int  # of the piece, or of a box whose piece is gone
    name: str
    reason: str
    point: Point
    is_edited: bool = False  # so it waits for the designer's choice

    @property
    def message(self) -> str:
        edited = ", and its colliders were edited by hand" if self.is_edited else ""
        return f'"{self.name}" {REASONS[self.reason]}{edited}'


def takes_surfaces(scene: Scene, piece: Object) -> bool:
    """From its materials. A surface that the designer gave the piece comes first."""
    return settings_of(scene).fit_surfaces and not labels.inherited(piece, "surface")


class FitInputs:
    """All that these pieces' fits depend on, besides their shapes."""

    def __init__(self, view_layer: ViewLayer, among: list[Object]) -> None:
        scene = scene_of(view_layer)
        config, avatar = config_of(scene), avatar_of(scene)
        self._limits = config.tolerance, config.max_boxes, config.thickness, config.opening
        self._sizes = avatar.radius, avatar.eye, avatar.step
        painted = (
            [p for p in among if takes_surfaces(scene, p)]
            if settings_of(scene).fit_surfaces
            else []
        )
        self._materials = pieces.by_material(view_layer, painted)

    def of(self, piece: Object) -> list[Any]:
        more: list[Any] = (
            [tags(piece).bunker_detail, *self._limits] if tags(piece).bunker_fit == "AUTO" else []
        )
        if materials := self._materials.get(piece):
            more.append({name: len(soup) for name, soup in materials.items()})
        return [tags(piece).bunker_fit, *self._sizes, *more]


def risers(snapshot: Snapshot, scene: Scene) -> dict[int, list[float]]:
    """By object row: how far a piece's tops rise above those of its neighbours, where that could
    be a stair. Whether they are Steps depends on it.
    """
    return _risers(snapshot, snapshot.level, avatar_of(scene))


@lru_cache(maxsize=1)  # a refit asks several times
def _risers(snapshot: Snapshot, level: Level, avatar: Avatar) -> dict[int, list[float]]:
    table = snapshot.table
    rows = np.flatnonzero(CARRIES[level.kinds] & (snapshot.sources == snapshot.roots))
    owners, tops = table.parents[snapshot.sources], level.bounds[1][:, 1]
    climb = HIGHEST_RISER * avatar.eye
    low, high = (side[rows] for side in level.bounds)
    low[:, 1] = high[:, 1] - climb
    pairs = rows[touching(low, high, avatar.radius)] if len(set(owners[rows])) > 1 else rows[:0]
    upper, lower = np.vstack([pairs.reshape(-1, 2), pairs.reshape(-1, 2)[:, ::-1]]).T
    rises = tops[upper] - tops[lower]
    near = (owners[upper] != owners[lower]) & (rises > avatar.step / 3) & (rises <= climb)
    near &= separations(level, upper, lower)[:, ::2].max(axis=1, initial=-np.inf) < avatar.radius
    found, unit = defaultdict(set), max(avatar.step, avatar.eye / 20) / _RISER_STEPS
    for owner, rise in zip(owners[upper[near]].tolist(), rises[near].tolist()):
        found[owner].add(round(rise / unit + 0.13))
    return {owner: sorted(own) for owner, own in found.items()}


def find(view_layer: ViewLayer, snapshot: Snapshot) -> list[Stale]:
    scene, table = scene_of(view_layer), snapshot.table
    if not snapshot.is_whole:
        return []
    local = sorted(set().union(*(group.members for group in snapshot.groups.all)))
    if bpy.data.libraries:
        local = [row for row in local if not table.objects[row].library]
    kinds, parents = table.kinds.tolist(), table.parents.tolist()
    boxes = defaultdict(list)
    for row in local:
        # A trigger does not stand for its piece, unless it was made of a box that did.
        if kinds[row] and (kinds[row] != Kind.TRIGGER or tags(table.objects[row]).bunker_stamp):
            boxes[parents[row]].append(table.objects[row])
    models = [row for row in local if not kinds[row]]
    fitted = {row: record for row in models if (record := records.record_of(table.objects[row]))}
    bare = _bare(view_layer, snapshot, fitted, boxes) if fitted else []
    shapes = pieces.shapes(view_layer, [table.objects[row] for row in (*fitted, *bare)])
    steps, step = risers(snapshot, scene) if fitted else {}, settings_of(scene).step

    is_labelled = any(any(table.facts[row].labels) for row in models)
    mixed = _mixed(view_layer, [table.objects[row] for row in fitted]) if is_labelled else set()

    found, settings = [], FitInputs(view_layer, [table.objects[row] for row in fitted])
    for row in models:
        piece, record = table.objects[row], fitted.get(row)
        shape, reason = shapes.get(piece), ""
        if table.facts[row].role != "NONE":
            reason = "DECOR" * bool(_generated(boxes[row]))
        elif record is None:
            reason = "NEW" * (shape is not None)
        elif shape is None:
            reason = "DECOR" * bool(_generated(boxes[row]))
        elif not boxes[row]:
            reason = "NEW" * (tags(piece).bunker_fit != "HAND" and record.boxes > 0)
        elif (
            not record.shape.is_same(shape)
            or piece in mixed
            or _has_slipped(table, record, boxes[row][0])
        ):
            reason = "CHANGED"
        else:
            lifted = abs(shape.middle[2] - record.shape.middle[2]) > step
            if tags(piece).bunker_fit == "HAND":
                pass
            elif record.settings != settings.of(piece):
                reason = "SETTINGS"
            elif record.risers not in (None, steps.get(row, [])):
                reason = "MOVED"
            elif lifted and any(tags(obj).bunker_kind == "FLOOR" for obj in _generated(boxes[row])):
                reason = "MOVED"  # a floor up in the air is a roof
        if reason:
            own = _generated(boxes[row])
            by_hand = tags(piece).bunker_fit == "HAND" or records.is_edited(piece, own, shape)
            at = shape.middle if shape else table.worlds[row, :3, 3]
            found.append(Stale(piece.session_uid, piece.name, reason, _point(at), by_hand))
    for obj in _generated(boxes[-1]):
        at = table.worlds[table.rows[obj.session_uid], :3, 3]
        found.append(Stale(obj.session_uid, obj.name, "GONE", _point(at), _is_edited_orphan(obj)))
    return found


def _mixed(view_layer: ViewLayer, fitted: list[Object]) -> set[Object]:
    """Those that a refit would now take part by part."""
    found = pieces.mixed(view_layer, [obj for obj in fitted if tags(obj).bunker_fit != "HAND"])
    return {piece for piece, parts in found.items() if not any(obj.library for obj in parts)}


def _has_slipped(table: ObjectTable, record: records.Record, box: Object) -> bool:
    if record.path is None:
        return False
    row = table.rows[box.session_uid]
    return records.has_slipped(record, table.worlds[table.parents[row]], box, table.worlds[row])


def _generated(boxes: list[Object]) -> list[Object]:
    return [obj for obj in boxes if tags(obj).bunker_stamp]


def _point(location: np.ndarray) -> Point:
    return point_of(to_game(np.nan_to_num(location)))


def _bare(
    view_layer: ViewLayer,
    snapshot: Snapshot,
    fitted: dict[int, records.Record],
    boxes: dict[int, list[Object]],
) -> list[int]:
    """The visible models that nothing gives colliders."""
    table = snapshot.table
    groups = [row for row in fitted if table.objects[row].type in pieces.GROUPING]
    served = np.zeros(len(table.objects), bool)
    served[[row for row in groups if not table.facts[row].instanced]] = True
    served = table.with_descendants(served)
    served[[*fitted, *snapshot.roots, *(row for row, own in boxes.items() if row >= 0 and own)]] = (
        True
    )
    unserved = (~served & (table.kinds == 0)).tolist()
    if not (rows := [row for row in snapshot.roles["NONE"] if unserved[row]]):
        return []
    sharers = {piece for own in generated.shared_boxes().values() for piece in own}
    candidates = [
        obj
        for obj in (table.objects[row] for row in rows)
        if (obj.type not in pieces.GROUPING or obj.instance_collection) and not obj.library
        if tags(obj).bunker_fit != "HAND"
        and obj not in sharers
        and obj.visible_get(view_layer=view_layer)
    ]
    return [table.rows[obj.session_uid] for obj in without_helpers(candidates)]


def _is_edited_orphan(obj: Object) -> bool:
    """It has lost its frame with its piece, so only its proportions can be compared."""
    old, new = (
        np.sort(np.linalg.norm(corners[[1, 2, 4]] - corners[0], axis=1))
        for corners in (records.stamped(obj)[1], records.corners_of(obj))
    )
    is_format_1 = tags(obj).bunker_stamp.startswith("[")
    kept = is_format_1 or np.allclose(old / old.max(), new / new.max(), atol=1e-3)
    return not (kept and records.is_as_tagged(obj))


def summary(stale: list[Stale]) -> str:
    names = ", ".join(f'"{item.name}"' for item in stale[:5])
    more = f" and {len(stale) - 5:,} more" if stale[5:] else ""
    return f"Out of date: {names}{more}. Use Refit Changed"
