"""What is out of date: wherever one of these does not hold.

1. Every visible model that is not Decor or Ground has boxes that fit it.
2. Every generated box has a visible model.
3. No generated box covers a hand edit, and none will without the designer's choice.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene, ViewLayer

from ...core.avatar import Avatar, Point
from ...core.axes import to_game
from ...core.grid import touching
from ...core.kinds import CARRIES, Kind
from ...core.lengths import HIGHEST_RISER
from ...core.level import Level
from ...core.triangles import bounds
from ...core.weld import separations
from ...core.witness import point_of
from ..properties import as_decimal, avatar_of, config_of
from ..reading import fitted_ground, labels, pieces
from ..reading.helpers import Helpers
from ..reading.snapshot import Snapshot
from ..stored import scene_of, settings_of, tags
from . import drift, generated, played, records, unfitted
from .handiwork import Handiwork, originals

REASONS = {
    "NEW": "has no colliders yet",
    "CHANGED": "has changed since it was fitted",
    "SETTINGS": "was fitted for another avatar, or with other settings",
    "RULES": "was fitted with other rules",
    "TERRAIN": "has terrain, and Level File or its group has changed since it was fitted",
    "SPAWNS": "was fitted for other spawns, or for none",
    "MOVED": "has moved to where it plays differently",
    "DETACHED": "has colliders that no longer follow it",
    "APART": "is not in the same collections as its colliders",
    "UNSEEN": "is no longer exported, though its colliders are",
    "DOUBLE": "has colliders on top of those that you edited in its parts",
    "DECOR": "needs no colliders any more",
    "GONE": "belonged to a piece that is gone",
}
SURPLUS = "UNSEEN", "DOUBLE", "DECOR", "GONE"  # put right by removing boxes
EXCUSABLE = "APART", "UNSEEN"  # these may be meant, whether or not any box was edited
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
        says_why = self.is_edited and self.reason not in (*EXCUSABLE, "NEW")
        edited = ", and its colliders were edited by hand" if says_why else ""
        return f'"{self.name}" {REASONS[self.reason]}{edited}'


def takes_surfaces(scene: Scene, piece: Object) -> bool:
    """From its materials. A surface that the designer gave the piece comes first."""
    return settings_of(scene).fit_surfaces and not labels.inherited(piece, "surface")


def takes_ground(scene: Scene, piece: Object) -> bool:
    """Ground needs the level file, cannot move with a group, and is kept in the piece's record."""
    return settings_of(scene).export_level and not (
        piece.library or labels.inherited(piece, "group")
    )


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
        own, (tolerance, most, *rest) = tags(piece), self._limits
        limits = as_decimal(own.bunker_tolerance) or tolerance, own.bunker_max_boxes or most, *rest
        more: list[Any] = [own.bunker_detail, *limits] if own.bunker_fit == "AUTO" else []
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
    is_box = (snapshot.sources == snapshot.roots) & ~table.is_ramp[snapshot.sources]
    rows = np.flatnonzero(CARRIES[level.kinds] & is_box)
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
    if not snapshot.is_whole:
        return []
    scan = _Scan(view_layer, snapshot)
    table, reasons = snapshot.table, dict[int, str]()
    for found in (scan.without_models(), scan.without_boxes(), scan.ill_fitting()):
        for row, reason in found:
            reasons.setdefault(row, reason)
    waiting = scan.waiting(reasons)
    stale = []
    for row in sorted(reasons, key=lambda row: (reasons[row] == "GONE", row)):
        obj = table.objects[row]
        at = scan.shapes[obj].middle if obj in scan.shapes else table.worlds[row, :3, 3]
        point = point_of(to_game(np.nan_to_num(at)))
        stale.append(Stale(obj.session_uid, obj.name, reasons[row], point, row in waiting))
    return stale


class _Scan:
    """Pieces and boxes are rows of the object table. A piece's first reason is the one listed."""

    def __init__(self, view_layer: ViewLayer, snapshot: Snapshot) -> None:
        self._layer, self._snapshot, self._table = view_layer, snapshot, snapshot.table
        self._handiwork, objects = Handiwork(view_layer), self._table.objects
        kinds, parents = self._table.kinds.tolist(), self._table.parents.tolist()
        self._places = np.zeros((len(objects), len(snapshot.groups.all)), bool)
        for column, group in enumerate(snapshot.groups.all):
            self._places[group.members, column] = True
        self._present: list[bool] = list(self._places.sum(axis=1) > 0)
        self._boxes: dict[int, list[int]] = defaultdict(list)
        self._with_generated: set[int] = set()
        self._strays: list[int] = []
        self._records: dict[int, records.Record] = {}
        for row, obj in enumerate(objects):
            if not kinds[row]:
                if self._present[row] and (record := records.record_of(obj)):
                    self._records[row] = record
            elif obj.library:
                continue
            elif not tags(obj).bunker_stamp:
                # A trigger does not stand for its piece, unless it was made of a box that did.
                self._boxes[parents[row]] += [row] * (kinds[row] != Kind.TRIGGER)
            elif generated.is_stray(obj):
                self._strays.append(row)
            else:
                self._boxes[parents[row]].append(row)
                self._with_generated.add(parents[row])
        self._boxes = {row: own for row, own in self._boxes.items() if own and row >= 0}
        for row, record in self._records.items():
            if record.ground:  # it counts as a generated box, and may be all that the piece needs
                self._boxes.setdefault(row, [])
                self._with_generated.add(row)
            elif record.played is not None and not record.boxes:  # nobody could get to it
                self._boxes.setdefault(row, [])
        self._handiwork.strays = self._objects(self._strays)
        self._fitted = [row for row in self._records if not objects[row].library]
        self._new: list[int] = []
        if self._fitted:
            self._new = unfitted.find(view_layer, snapshot, set(self._records), set(self._boxes))
        self.shapes = pieces.shapes(view_layer, self._objects([*self._fitted, *self._new]))

    def _objects(self, rows: Iterable[int]) -> list[Object]:
        return [self._table.objects[row] for row in rows]

    def _rows(self, objects: Iterable[Object]) -> list[int]:
        return [self._table.rows[obj.session_uid] for obj in objects]

    def _is_excused(self, row: int, reason: str, if_unknown: bool = False) -> bool:
        record = records.record_of(self._table.objects[row])
        return reason in record.excused if record and record.excused is not None else if_unknown

    def without_models(self) -> Iterator[tuple[int, str]]:
        """Boxes that are in the level where their model is not, or the other way round."""
        table, helpers, detached = self._table, Helpers(), self._handiwork.detached
        claimed = {
            obj for p in detached if self._present[self._rows([p])[0]] for obj in detached[p]
        }
        for row in self._strays:
            if self._present[row] and table.objects[row] not in claimed:
                yield row, "GONE"
        watched = [
            row for row in self._boxes if row in self._with_generated or row in self._records
        ]
        for row in watched:
            piece = table.objects[row]
            if row not in self._with_generated or not self._present[row] or piece.library:
                continue
            if table.facts[row].role != "NONE" or (
                row in self._records and piece not in self.shapes
            ):
                yield row, "DECOR"
            elif not self._is_excused(row, "UNSEEN", True) and self._is_unseen(row, helpers):
                yield row, "UNSEEN"
        boxes = np.array([box for row in watched for box in self._boxes[row]], np.int64)
        owners = table.parents[boxes]
        for row in set(owners[(self._places[boxes] != self._places[owners]).any(axis=1)].tolist()):
            if not self._is_excused(row, "APART"):
                yield row, "APART"
        yield from ((row, "DETACHED") for row in self._rows(detached) if self._present[row])

    def _is_unseen(self, row: int, helpers: Helpers) -> bool:
        # A kit may be kept out of renders as a whole.
        obj, is_in_kit = self._table.objects[row], self._places[row, :-1].any()
        return obj.hide_render or helpers.is_stand_in(obj) if is_in_kit else obj in helpers

    def without_boxes(self) -> Iterator[tuple[int, str]]:
        bare = [row for row in self._fitted if not self._boxes.get(row)]
        bare = [row for row in bare if self._table.facts[row].role == "NONE"]
        copies = originals(self._objects(bare))
        for row in [*self._new, *bare]:
            piece, record = self._table.objects[row], self._records.get(row)
            if tags(piece).bunker_fit == "HAND":
                wants = piece in copies or not self._is_excused(row, "NEW", True)
            else:
                wants = record is None or record.boxes != 0
            if wants and piece in self.shapes:
                yield row, "NEW"

    def ill_fitting(self) -> Iterator[tuple[int, str]]:
        table, layer, scene = self._table, self._layer, scene_of(self._layer)
        fitted = [
            drift.Fitted(row, self._records[row], self.shapes[piece], self._boxes[row])
            for row, piece in zip(self._fitted, self._objects(self._fitted))
            if row in self._boxes and piece in self.shapes and table.facts[row].role == "NONE"
        ]
        yield from ((row, "CHANGED") for row in self._outgrown())
        if not fitted:
            return
        every = self._objects(own.row for own in fitted)
        automatic = [piece for piece in every if tags(piece).bunker_fit != "HAND"]
        auto = [piece for piece in automatic if tags(piece).bunker_fit == "AUTO"]
        yield from ((row, "DOUBLE") for row in self._rows(self._handiwork.over_edited_parts(auto)))
        yield from self._regrouped(automatic)
        boxed = [own for own in fitted if own.boxes]
        yield from ((row, "CHANGED") for row in drift.drifted(layer, table, boxed))
        settings, step = FitInputs(layer, automatic), settings_of(scene).step
        steps, marks = risers(self._snapshot, scene), pieces.rule_marks(layer, automatic)
        for (row, record, shape, boxes), piece in zip(fitted, every):
            if record.ground and not fitted_ground.still_fits(piece, shape):
                yield row, "CHANGED"
            if tags(piece).bunker_fit == "HAND":
                continue
            if record.settings != settings.of(piece):
                yield row, "SETTINGS"
            elif record.rules != marks.get(piece):
                yield row, "RULES"
            elif record.has_terrain and bool(record.ground) != takes_ground(scene, piece):
                yield row, "TERRAIN"
            elif record.risers not in (None, steps.get(row, [])):
                yield row, "MOVED"
            elif abs(shape.middle[2] - record.shape.middle[2]) > step and any(
                tags(obj).bunker_kind == "FLOOR" and tags(obj).bunker_stamp
                for obj in self._objects(boxes)
            ):
                yield row, "MOVED"  # a floor up in the air is a roof
        yield from self._replayed([own for own in fitted if own.record.played is not None])
        yield from self._entered([own.row for own in fitted if own.record.played is None])

    def _entered(self, small: list[int]) -> Iterator[tuple[int, str]]:
        """Those that were fitted as solids, and have a spawn inside now."""
        snapshot, avatar = self._snapshot, avatar_of(scene_of(self._layer))
        rows = played.around_spawns(played.spawns_of(snapshot), snapshot.level, avatar)
        owners = self._table.parents[snapshot.sources[rows]].tolist()
        found = self._objects(self._with_generated.intersection(small, owners))
        found = [piece for piece in found if tags(piece).bunker_fit != "HAND"]
        for row in self._rows(set(found) - played.in_kits(snapshot, found)):
            yield row, "SPAWNS"

    def _replayed(self, large: list[drift.Fitted]) -> Iterator[tuple[int, str]]:
        """Those for which players may now be elsewhere."""
        snapshot, avatar = self._snapshot, avatar_of(scene_of(self._layer))
        objects, spawns = self._objects(own.row for own in large), played.spawns_of(snapshot)
        kits = played.in_kits(snapshot, objects)
        for (row, record, shape, boxes), piece in zip(large, objects):
            if tags(piece).bunker_fit == "HAND":
                continue
            moves = record.shape.moves_to(shape)
            move = moves[0] if moves else self._table.worlds[row] @ np.linalg.pinv(record.world)
            own = [] if piece in kits else spawns
            if not (boxes or moves or record.ground):
                yield row, "CHANGED"
            elif not played.still_holds(record.played or {}, move, own, snapshot.level, avatar):
                yield row, "SPAWNS"

    def _regrouped(self, fitted: list[Object]) -> Iterator[tuple[int, str]]:
        """The wholes that a refit would make of other parts, or would take part by part."""
        in_scene = self._places[:, -1]
        for group, family in pieces.groups(fitted).items():
            row, rows = self._table.rows[group.session_uid], self._rows(family)
            if (before := self._records[row].left_out) is None:
                continue
            absent = {obj.name for obj, n in zip(family, rows) if in_scene[row] > in_scene[n]}
            shown = {obj.name for obj in pieces.shown_with(self._layer, group, family)}
            if len(absent) == len(family):
                yield row, "DECOR"
            elif absent.difference(before) or shown.intersection(before):
                yield row, "CHANGED"
        if any(any(facts.labels) for facts in self._table.facts if not facts.kind):
            for piece, parts in pieces.mixed(self._layer, fitted).items():
                if not any(obj.library for obj in parts):
                    yield self._table.rows[piece.session_uid], "CHANGED"

    def _outgrown(self) -> Iterator[int]:
        """Format 1 recorded nothing, so all that shows is a model that sticks out of its boxes."""
        table = self._table
        rows = [r for r in self._with_generated if self._present[r] and r not in self._records]
        old = [piece for piece in self._objects(rows) if not piece.library]
        slack = settings_of(scene_of(self._layer)).radius
        for piece, soup in pieces.triangles(self._layer, old).items():
            [row] = self._rows([piece])
            rows = self._boxes[row]
            (low, high), (first, last) = bounds(to_game(table.corners(rows))), bounds(soup)
            if (first < low - slack).any() or (last > high + slack).any():
                yield row

    def waiting(self, reasons: dict[int, str]) -> set[int]:
        """Those that Refit Changed leaves to the designer."""
        table, scene, handiwork = self._table, scene_of(self._layer), self._handiwork
        by_reason = defaultdict(list)
        for row, reason in reasons.items():
            by_reason[reason].append(table.objects[row])
        found = set(by_reason.pop("UNSEEN", ()))
        # A stray that was given a parent while its piece lacks nothing is the designer's copy.
        gone = by_reason.pop("GONE", [])
        fits = {tags(obj).bunker_fit_id for obj in self._objects(self._records)} if gone else set()
        found.update(obj for obj in gone if obj.parent and tags(obj).bunker_fit_id in fits)
        found.update(filter(records.is_edited_stray, gone))
        # Models may be excluded just to look at the boxes.
        for piece in by_reason.pop("APART", ()):
            is_excluded = not self._places[table.rows[piece.session_uid]].any()
            is_meant = is_excluded or tags(piece).bunker_fit == "HAND"
            if is_meant and scene.objects.get(piece.name) == piece:
                found.add(piece)
        copies = originals(by_reason["NEW"])
        rest = [piece for own in by_reason.values() for piece in own if piece not in copies]
        surplus = by_reason["DECOR"] + by_reason["DOUBLE"]
        found.update(piece for piece in rest if tags(piece).bunker_fit == "HAND")
        found.update(p for p in by_reason["CHANGED"] if not tags(p).bunker_record)
        found |= handiwork.edited(surplus) | handiwork.in_the_way(
            list(set(rest) - set(surplus)), merging=True
        )
        return set(self._rows(found))


def summary(stale: list[Stale]) -> str:
    names = ", ".join(f'"{item.name}"' for item in stale[:5])
    more = f" and {len(stale) - 5:,} more" if stale[5:] else ""
    return f"Out of date: {names}{more}. Use Refit Changed"
