"""Check Level on a scene: what to check, what the designer has accepted, and applying fixes."""

import json
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..checks.finding import Finding, Fix
from ..checks.maps import FloorMap
from ..checks.probe import Probe
from ..core import axes
from ..core.errors import BadInput
from ..core.jobs import Job
from ..core.kinds import Kind
from ..core.level import Box, Level
from ..core.witness import Walk, point_of
from ..simulation.world import World
from . import autofit, cache, colliders, generated, markers, pieces
from .properties import typed
from .snapshot import Snapshot
from .table import Table


@dataclass
class Report:
    """The last check of one scene. It holds no Blender data, so undo cannot leave it dangling."""

    world: World
    uids: list[int]  # the collider of each row
    fixed: frozenset[int]
    findings: list[Finding]
    shown: Finding | None = None
    _paths: dict[Walk, np.ndarray] = field(default_factory=dict)

    @property
    def level(self) -> Level:
        return self.world.level

    def path_of(self, walk: Walk) -> np.ndarray:
        if walk not in self._paths:
            self._paths[walk] = walk.path(self.world.mover)
        return self._paths[walk]


@dataclass(eq=False)
class ShownMap:
    level: Level
    floor_map: FloorMap


# By the scene's session_uid.
reports: dict[int, Report] = {}
maps: dict[int, ShownMap] = {}


def probe_of(view_layer: Any, snapshot: Snapshot, with_models: bool = True) -> Probe:
    table, scene = snapshot.table, view_layer.id_data
    spawn = markers.start(view_layer, snapshot).feet if snapshot.roles["SPAWN"] else None
    world, opening = markers.world_of(view_layer, snapshot), typed(scene.bunker.fit_opening)
    if not with_models:
        return Probe(world, spawn, opening)
    models = {obj.name: soup for obj, soup in pieces.visible(view_layer).items()}
    decoration = pieces.triangles(
        view_layer, [table.objects[row] for row in snapshot.roles["DECORATION"]]
    )
    scenery = np.concatenate([world.ground.terrain, pieces.joined(decoration)])
    owners, fixed, hidden = {}, set(), set()
    for row, (source, root) in enumerate(zip(snapshot.sources.tolist(), snapshot.roots.tolist())):
        piece = table.objects[root] if source != root else table.facts[source].parent
        if piece and piece.name in models:
            owners[row] = piece.name
        elif piece and not piece.visible_get(view_layer=view_layer):
            hidden.add(piece)
        if source != root or table.objects[source].library:
            fixed.add(row)
    # Hiding a roof to look inside does not make its collider an invisible wall.
    scenery = np.concatenate([scenery, pieces.joined(pieces.triangles(view_layer, list(hidden)))])
    return Probe(world, spawn, opening, models, scenery, owners, frozenset(fixed))


def report_of(snapshot: Snapshot, probe: Probe, findings: list[Finding]) -> Report:
    uids = [snapshot.table.objects[row].session_uid for row in snapshot.sources.tolist()]
    return Report(probe.world, uids, probe.fixed, findings)


def refusals(snapshot: Snapshot) -> list[Finding]:
    """The export's refusals, as findings."""
    table = snapshot.table
    places = [
        table.worlds[table.rows[r.uid], :3, 3] if r.uid else np.zeros(3) for r in snapshot.refusals
    ]
    points = [point_of(axes.to_game(np.nan_to_num(place))) for place in places]
    return [Finding("refused", r.message, (), point) for r, point in zip(snapshot.refusals, points)]


def _record(finding: Finding, level: Level) -> list[Any]:
    return [
        finding.code,
        sorted(level.names[row] for row in finding.rows) or [finding.piece],
        finding.point,
    ]


def accepted(scene: Any) -> list[Any]:
    try:
        return [
            [code, names, point] for code, names, point in json.loads(scene.bunker.accepted or "[]")
        ]
    except (ValueError, TypeError):
        return []


def accept(scene: Any, finding: Finding, level: Level) -> None:
    scene.bunker.accepted = json.dumps([*accepted(scene), _record(finding, level)])


def unaccepted(scene: Any, findings: list[Finding], level: Level) -> list[Finding]:
    """An acceptance outlasts renaming the boxes, or moving them, but not both."""
    records, near = accepted(scene), scene.bunker.radius / 4

    def is_accepted(code: str, names: list[str], point: Any) -> bool:
        alike = (record for record in records if record[0] == code)
        return any(
            (old == names and any(names)) or math.dist(at, point) < near for _, old, at in alike
        )

    return [
        finding for finding in findings if not records or not is_accepted(*_record(finding, level))
    ]


def is_stale(view_layer: Any, level: Level, now: Level) -> bool:
    def compare() -> bool:
        return len(level) != len(now) or bool(len(now.changed_from(level)))

    return cache.memo(view_layer, ("stale", id(level)), compare, level, now)


def apply_fix(view_layer: Any, snapshot: Snapshot, report: Report, finding: Finding) -> Job[None]:
    scene, fix, table = view_layer.id_data, finding.fix, snapshot.table
    if fix is None:
        raise BadInput("This finding has no automatic fix")
    level, objects = snapshot.level, {}
    for row in {*finding.rows, *fix.changes}:
        old = report.level.box(row)
        same = (level.centers == old.center).all(axis=1) & (level.sizes == old.size).all(axis=1)
        source = table.rows.get(report.uids[row], -1)
        if not (same & (level.yaws == old.yaw) & (snapshot.sources == source)).any():
            raise BadInput(f'"{report.level.names[row]}" has changed since the check. Check again')
        objects[row] = table.objects[source]
    if not finding.piece:
        _edit(scene, table, report, fix, objects)
        return
    if (piece := scene.objects.get(finding.piece)) is None:
        raise BadInput(f'"{finding.piece}" has gone since the check. Check again')
    group = [obj for obj in generated.joined_with([piece]) if obj.users_collection]
    unwanted = [objects[row] for row in fix.changes]
    yield from autofit.refit(scene, pieces.of_selection(view_layer, group), unwanted)


def _edit(scene: Any, table: Table, report: Report, fix: Fix, objects: dict[int, Any]) -> None:
    """An instance's boxes cannot be edited one by one, so a new box covers for them."""
    patches: list[Box] = []
    gone: list[Any] = []
    retagged = [
        row for row, box in fix.changes.items() if box and box.kind != report.level.kinds[row]
    ]
    colliders.require_local(objects[row] for row in retagged)
    for row, box in fix.changes.items():
        obj = objects[row]
        if box and row in retagged:
            obj.bunker_kind = box.kind.name
        elif row in report.fixed:
            patches += [box] if box and not fix.leader else []
        elif box:
            colliders.place(obj, box)
        else:
            gone.append(obj)
    own = [obj for row, obj in objects.items() if row not in report.fixed]
    home = colliders.beside(scene, own[0]) if own else [scene.collection]
    if new := [*filter(None, [fix.leader]), *patches]:
        names = [f"{Kind(box.kind).label} Joint" for box in new]
        made = colliders.create(scene, Level.of(new, names), home, gone[0].parent if gone else None)
        if fix.leader:
            made[0].bunker_order = min(facts.order for facts in table.facts if facts.kind) - 1
        if fix.leader and gone:
            name, made[0].bunker_extra = gone[0].name, gone[0].bunker_extra
            gone[0].name = ""
            made[0].name = name
    colliders.remove(gone)


def shooter_position(view_layer: Any, snapshot: Snapshot) -> np.ndarray:
    """The active shooter, or else the first."""
    rows = sorted(
        snapshot.roles["SHOOTER"],
        key=lambda row: snapshot.table.objects[row] != view_layer.objects.active,
    )
    if not rows:
        raise BadInput("Add a Shooter first: the map shows what it can hit")
    return axes.to_game(snapshot.table.worlds[rows[0], :3, 3])
