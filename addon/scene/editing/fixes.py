"""Applying a finding's fix to the objects that it is about."""

import math
from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene, ViewLayer

from ...checks.finding import CUT_OPENING, Finding, Fix
from ...core.editing import LEAST_SIZE
from ...core.errors import BadInput
from ...core.jobs import Job
from ...core.kinds import Kind
from ...core.level import Box, Level
from ...core.witness import Ray
from ...simulation.bodies import UP
from ...simulation.rays import unit
from ..properties import avatar_of
from ..reading import pieces
from ..reading.snapshot import Snapshot
from ..reports import Report
from ..stored import is_ramp, scene_of, settings_of, tags
from . import autofit, colliders, freshness, openings, upkeep
from .handiwork import sparing_edits
from .journal import assign


def objects_of(snapshot: Snapshot, report: Report, finding: Finding) -> dict[int, list[Object]]:
    """The colliders behind each of its rows. Raises if any has changed since the check."""
    (level, members), table, found = snapshot.shipped, snapshot.table, {}
    for row in {*finding.rows, *(finding.fix.changes if finding.fix else ())}:
        old = report.level.box(row)
        same = (level.centers == old.center).all(axis=1) & (level.sizes == old.size).all(axis=1)
        same &= (level.yaws == old.yaw) & (level.kinds == old.kind)
        for now in same.nonzero()[0]:
            objects = [table.objects[source] for source in snapshot.sources[members[now]]]
            if [obj.session_uid for obj in objects] == report.uids[row]:
                found[row] = list(dict.fromkeys(objects))
        if row not in found:
            raise BadInput(f'"{report.level.names[row]}" has changed since the check. Check again')
    return found


def is_same(old: Finding, new: Finding, report: Report) -> bool:
    """Whether a finding of a later check is the old one."""
    near = math.dist(old.point, new.point) < 2 * report.world.avatar.radius
    return old.code == new.code and (old.piece == new.piece if old.piece else near)


def is_safe(snapshot: Snapshot, report: Report, finding: Finding) -> bool:
    """Whether Fix All may apply it: it must not undo any handiwork."""
    if finding.fix in (None, CUT_OPENING):  # a box may shut an opening on purpose
        return False
    if finding.piece or finding.fix.leader:  # a refit that names boxes replaces edited ones too
        return not (finding.piece and finding.fix.changes)
    objects = objects_of(snapshot, report, finding)
    doomed = (obj for row, box in finding.fix.changes.items() if not box for obj in objects[row])
    return all(tags(obj).bunker_stamp for obj in doomed)


def apply(
    view_layer: ViewLayer, snapshot: Snapshot, report: Report, finding: Finding, asked: bool = True
) -> Job[None]:
    """Unless this very fix was `asked` for, no hand-made box is deleted."""
    scene, fix = scene_of(view_layer), finding.fix
    if fix is None:
        raise BadInput("This finding has no automatic fix")
    objects = objects_of(snapshot, report, finding)
    if finding.code == "stale":
        stale = [
            item for item in freshness.find(view_layer, snapshot) if item.name == finding.piece
        ]
        yield from upkeep.resolve(view_layer, [item for item in stale if not item.is_edited])
    elif fix == CUT_OPENING:
        _open(view_layer, finding, [obj for row in finding.rows for obj in objects[row]])
    elif not finding.piece:
        _edit(scene, snapshot, report, fix, objects, asked)
    elif (piece := scene.objects.get(finding.piece)) is None:
        raise BadInput(f'"{finding.piece}" has gone since the check. Check again')
    else:
        chosen = [piece]
        if not fix.changes:
            chosen, warnings = sparing_edits(view_layer, chosen, merging=True)
            if warnings:
                raise BadInput(warnings[0])
        named = [obj for row in fix.changes for obj in objects[row]]
        unwanted = [obj for obj in named if not tags(obj).bunker_stamp and not is_ramp(obj)]
        soups = pieces.of_selection(view_layer, chosen)
        yield from autofit.refit(view_layer, soups, {"mode": "AUTO"}, discarded=named)
        colliders.remove(unwanted)


def _open(view_layer: ViewLayer, finding: Finding, objects: list[Object]) -> None:
    point, avatar = np.array(finding.point), avatar_of(scene_of(view_layer))
    shot = finding.witness if isinstance(finding.witness, Ray) else None
    point += UP * avatar.eye / 2 * (shot is None)  # a player's feet stop before the boxes
    level = Level.of(colliders.read(obj)[0] for obj in objects)
    row = int(level.distances(slice(None), point).argmin())
    [touch] = level.nearest(np.array([row]), point[None], LEAST_SIZE)
    way = np.array(shot.direction) if shot else unit(touch - point)
    openings.open_as_model(view_layer, objects[row], touch, way)


def _edit(
    scene: Scene,
    snapshot: Snapshot,
    report: Report,
    fix: Fix,
    objects: dict[int, list[Object]],
    asked: bool,
) -> None:
    every = [obj for own in objects.values() for obj in own]
    is_joint = fix.leader is not None and not report.fixed.isdisjoint(objects)
    level, rows = report.level, list(objects)
    is_alike = len(set(level.extras[rows])) == 1
    can_weld = is_alike and len(set(level.kinds[rows])) == 1 and not level.groups[rows].any()
    can_weld &= settings_of(scene).fit_join and not any(
        obj.library or is_ramp(obj) for obj in every
    )
    if is_joint and can_weld and not all(tags(obj).bunker_join for obj in every):
        # Instances' boxes cannot be merged one by one, but the weld joins them wherever they meet.
        for obj in every:
            assign(obj, bunker_join=True)
        return
    retagged = {
        row for row, box in fix.changes.items() if box and box.kind != report.level.kinds[row]
    }
    colliders.require_boxes((obj for row in retagged for obj in objects[row]), "retagged")
    colliders.require_local(obj for row in retagged for obj in objects[row])
    patches: list[tuple[Box, str]] = []  # each with its extra fields
    gone: list[Object] = []
    for row, box in fix.changes.items():
        if box and row in retagged:
            for obj in objects[row]:
                assign(obj, bunker_kind=box.kind.name)
        elif row in report.fixed:  # so a new box covers for it
            patches += [(box, level.extras[row])] if box and not fix.leader else []
        elif box:
            colliders.place(objects[row][0], box)
        else:
            gone += objects[row]
    first = min((facts.order for facts in snapshot.table.facts if facts.kind), default=0) - 1
    if fix.leader:
        # Only boxes with the same extra fields can become one. The first does, so its name lasts.
        gone = gone if is_alike else []
        if gone:
            heir, *gone = sorted(gone, key=lambda obj: tags(obj).bunker_order)
            colliders.place(heir, fix.leader)
            assign(heir, bunker_order=first)
        else:
            patches.insert(0, (fix.leader, level.extras[rows[0]] if is_alike else ""))
    own = [objects[row][0] for row in objects if row not in report.fixed]
    home = colliders.beside(scene, own[0]) if own else [scene.collection]
    for box, extra in patches:
        patch = Level.of([box], [f"{Kind(box.kind).label} Joint"])
        [made] = colliders.create(scene, replace(patch, extras=np.array([extra], object)), home)
        if box is fix.leader:
            tags(made).bunker_order = first
    colliders.remove([obj for obj in gone if asked or tags(obj).bunker_stamp])
