"""Check Level on a scene: what to check, and what the designer has accepted."""

import json
import math
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene, ViewLayer

from ..checks.finding import Finding, Fix
from ..checks.judge.verdict import Verdict
from ..checks.maps import FloorMap
from ..checks.probe import Probe
from ..checks.run import check as check_probe
from ..core import axes
from ..core.editing import OVERLAP
from ..core.errors import BadInput
from ..core.jobs import Job
from ..core.level import Level
from ..core.playtest_report import PlaytestReport
from ..core.witness import Walk, point_of
from ..fitting.pipeline import Fit
from ..simulation.world import World
from . import results
from .editing import freshness
from .editing.journal import assign
from .properties import as_decimal, avatar_of, plane_of
from .reading import cache, markers, pieces
from .reading.object_table import uids
from .reading.snapshot import Snapshot, collect
from .stored import scene_of, settings_of

_AT_HAND = 1.1  # radii from a playtester's feet: the boxes that their report is about


@dataclass
class Report:
    """The last check of one scene. It holds no Blender data, so undo cannot leave it dangling."""

    world: World
    uids: list[list[int]]  # the colliders that each row was welded from
    roots: list[list[int]]  # and what stands for them in the scene: themselves, or instancers
    fixed: frozenset[int]
    found: list[Finding]  # accepted ones too
    inputs: Any  # what else than the level it depended on
    boxes: Level  # before the weld
    source: str = ""  # where the findings are from, unless it is a whole check
    verdict: Verdict | None = None
    shown: Finding | None = None
    _listed: tuple[str, list[Finding]] | None = None
    _paths: dict[Walk, np.ndarray] = field(default_factory=dict)

    @property
    def level(self) -> Level:
        return self.world.level

    def listed(self, scene: Scene) -> list[Finding]:
        """Worked out from what the scene has accepted, so that undo brings a finding back."""
        if self._listed is None or self._listed[0] != settings_of(scene).accepted:
            self._listed = settings_of(scene).accepted, unaccepted(scene, self.found, self.level)
        return self._listed[1]

    def path_of(self, walk: Walk) -> np.ndarray:
        if walk not in self._paths:
            self._paths[walk] = walk.path(self.world.opened(walk.opened).mover)
        return self._paths[walk]


@dataclass(eq=False)
class ShownMap:
    level: Level
    inputs: Any
    floor_map: FloorMap


def probe_of(view_layer: ViewLayer, snapshot: Snapshot, with_models: bool = True) -> Probe:
    table, scene = snapshot.table, scene_of(view_layer)
    spawn = markers.start(view_layer, snapshot).feet if snapshot.roles["SPAWN"] else None
    world, opening = (
        markers.world_of(view_layer, snapshot),
        as_decimal(settings_of(scene).fit_opening),
    )
    others = tuple(own.feet for own in markers.find(snapshot, "SPAWN") if own.feet != spawn)
    if not with_models:
        return Probe(world, spawn, opening, more_spawns=others)
    models = {obj.name: soup for obj, soup in pieces.visible(view_layer).items()}
    decoration = pieces.triangles(
        view_layer, [table.objects[row] for row in snapshot.roles["DECORATION"]]
    )
    scenery = pieces.joined(decoration | pieces.decor_by_rule(view_layer))
    owners, fixed, hidden = {}, set(), set()
    sources, roots = snapshot.sources.tolist(), snapshot.roots.tolist()
    for row, members in enumerate(snapshot.shipped.members):
        source, root = sources[members[0]], roots[members[0]]
        piece = table.objects[root] if source != root else table.facts[source].parent
        if piece and piece.name in models:
            owners[row] = piece.name
        for member in members:
            own = table.objects[roots[member]]
            own = own if sources[member] != roots[member] else own.parent
            if own and own.name not in models:
                hidden.add(own)
        is_whole = len(members) == 1 and source == root and not table.is_ramp[source]
        if not is_whole or table.objects[source].library:
            fixed.add(row)
    # Hiding a roof to look inside does not make its collider an invisible wall.
    for obj, soup in pieces.triangles(view_layer, sorted(hidden, key=lambda obj: obj.name)).items():
        if pieces.is_model(obj):
            models[obj.name] = soup
    return Probe(world, spawn, opening, models, scenery, owners, frozenset(fixed), others)


def inputs_of(scene: Scene) -> Any:
    return (
        avatar_of(scene),
        plane_of(scene),
        settings_of(scene).fit_opening,
        settings_of(scene).fit_join,
    )


def _report(scene: Scene, snapshot: Snapshot, probe: Probe, findings: list[Finding]) -> Report:
    every = uids(bpy.data.objects)
    own, roots = (
        [every[rows[members]].tolist() for members in snapshot.shipped.members]
        for rows in (snapshot.sources, snapshot.roots)
    )
    return Report(probe.world, own, roots, probe.fixed, findings, inputs_of(scene), snapshot.level)


def check(view_layer: ViewLayer) -> Job[Report]:
    """Checks the scene afresh, and keeps the result for the panel."""
    scene, snapshot = scene_of(view_layer), collect(view_layer)
    probe = probe_of(view_layer, snapshot)
    report = _report(scene, snapshot, probe, [])
    stale = out_of_date(view_layer, snapshot)
    checked = yield from check_probe(probe, stale, results.of(scene).memory)
    report.found, report.verdict = checked.findings, checked.verdict
    results.of(scene).report, results.of(scene).memory = report, checked.memory
    return report


def report_fit(view_layer: ViewLayer, fit: Fit) -> Report:
    """Lists what a fit found, with its rows turned into the scene's."""
    scene, snapshot = scene_of(view_layer), collect(view_layer)
    probe = probe_of(view_layer, snapshot, with_models=False)
    findings = []
    for finding in fit.verdict.findings:
        centers = fit.welded.level.centers[list(finding.rows)]
        gaps = np.linalg.norm(probe.level.centers - centers[:, None], axis=2)
        rows = [int(own.argmin()) for own in gaps if len(own) and own.min() < OVERLAP]
        # The piece has only just been fitted, so fitting it again would mend nothing.
        findings.append(replace(finding, rows=tuple(rows), fix=None))
    report = _report(scene, snapshot, probe, findings)
    report.source, report.verdict = "Found by Auto-Fit", replace(fit.verdict, findings=findings)
    results.of(scene).report = report
    return report


def add_playtest(view_layer: ViewLayer, playtest: PlaytestReport) -> Report:
    """Lists its spots first, before what a check that is still current found."""
    scene, snapshot = scene_of(view_layer), cache.current(view_layer)
    probe, findings = probe_of(view_layer, snapshot, with_models=False), []
    for feet, walk, is_fall in playtest.spots:
        message = (
            "A playtester fell out of the level here"
            if is_fall
            else "A playtester marked this place"
        )
        if playtest.rate != probe.avatar.rate:
            message += (
                f". The page ran at {playtest.rate:g} frames a second, so the replay may differ"
            )
        near = probe.level.distances(slice(None), np.array(feet)) < _AT_HAND * probe.avatar.radius
        walk = walk._replace(
            opened=tuple(sorted(set(walk.opened) & set(probe.level.groups) - {""}))
        )
        findings.append(Finding("report", message, (*np.flatnonzero(near).tolist(),), feet, walk))
    report, old = _report(scene, snapshot, probe, findings), results.of(scene).report
    report.source, report.shown = "From a playtester", findings[0]
    if old and is_current(view_layer, old, snapshot):
        report.found += old.found
        report.source, report.fixed = old.source, old.fixed
    results.of(scene).report = report
    return report


def out_of_date(view_layer: ViewLayer, snapshot: Snapshot) -> list[Finding]:
    return [
        Finding(
            "stale",
            item.message,
            (),
            item.point,
            fix=None if item.is_edited else Fix("Refit"),
            piece=item.name,
        )
        for item in freshness.find(view_layer, snapshot)
    ]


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


def accepted(scene: Scene) -> list[Any]:
    try:
        return [
            [code, names, point]
            for code, names, point in json.loads(settings_of(scene).accepted or "[]")
        ]
    except (ValueError, TypeError):
        return []


def accept(scene: Scene, finding: Finding, level: Level) -> None:
    code, names, point = _record(finding, level)
    # A piece may be a whole level, whose other places are not meant by this.
    names = names if finding.rows or code == "stale" else [""]
    assign(settings_of(scene), accepted=json.dumps([*accepted(scene), [code, names, point]]))


def unaccepted(scene: Scene, findings: list[Finding], level: Level) -> list[Finding]:
    """An acceptance outlasts renaming the boxes, or moving them, but not both."""
    records, near = accepted(scene), settings_of(scene).radius / 4

    def is_accepted(code: str, names: list[str], point: Any) -> bool:
        alike = (record for record in records if record[0] == code)
        return any(
            (old == names and any(names)) or math.dist(at, point) < near for _, old, at in alike
        )

    return [
        finding for finding in findings if not records or not is_accepted(*_record(finding, level))
    ]


def has_changed(view_layer: ViewLayer, level: Level, now: Level) -> bool:
    def compare() -> bool:
        if len(level) != len(now) or len(now.changed_from(level)):
            return True
        return bool((level.extras != now.extras).any())

    return cache.memo(view_layer, ("changed", id(level)), compare, level, now)


def is_current(view_layer: ViewLayer, report: Report, snapshot: Snapshot) -> bool:
    same = report.inputs == inputs_of(scene_of(view_layer))
    return same and not has_changed(view_layer, report.boxes, snapshot.level)


def shooter_position(view_layer: ViewLayer, snapshot: Snapshot) -> np.ndarray:
    """The active shooter, or else the first."""
    rows = sorted(
        snapshot.roles["SHOOTER"],
        key=lambda row: snapshot.table.objects[row] != view_layer.objects.active,
    )
    if not rows:
        raise BadInput("Add a Shooter first: the map shows what it can hit")
    return axes.to_game(snapshot.table.worlds[rows[0], :3, 3])
