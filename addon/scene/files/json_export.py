"""Exporting a scene to colliders.json, with the files that go beside it."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from bpy.types import ViewLayer

from ...core import files, level_file
from ...core.avatar import Marker
from ...core.errors import BadInput
from ...core.jobs import Job
from ...core.jsontext import Warn
from ...core.level import Level
from ...core.writer import level_text
from ...simulation.plane_use import needs_plane
from ...simulation.world import Ground, World
from .. import results
from ..editing import freshness
from ..reading import ground, markers
from ..reading.refusals import raise_any
from ..reading.snapshot import Snapshot, collect
from ..stored import is_collider, scene_of, settings_of
from . import backups, glb_export, ownership

_TURN_ON = "Turn on Export > More > Level File"


class Source(NamedTuple):
    level: Level
    rest: level_file.LevelFile
    view_layer: ViewLayer | None = None  # these two only for a scene
    snapshot: Snapshot | None = None


def level_of(
    view_layer: ViewLayer, snapshot: Snapshot, warn: Warn, selected_only: bool = False
) -> Level:
    """What the file will hold. Raises if any of it is refused."""
    if stale := freshness.find(view_layer, snapshot):
        warn(freshness.summary(stale))
    if not selected_only:
        raise_any(snapshot.refusals)
        return snapshot.shipped.level
    table = snapshot.table
    chosen = np.zeros(len(table.objects), bool)
    chosen[table.rows_of(view_layer.objects.selected)] = True
    chosen = table.with_descendants(chosen)
    # A refusal blocks the export unless it is about a collider in the scene that is left out.
    left_out = {table.objects[row].session_uid for row in snapshot.members if not chosen[row]}
    raise_any([refusal for refusal in snapshot.refusals if refusal.uid not in left_out])
    if not chosen[snapshot.roots].any():
        raise BadInput("No enabled collider is selected. Select some, or export them all")
    return snapshot.welded(np.flatnonzero(chosen[snapshot.roots])).level


def export(
    view_layer: ViewLayer,
    path: Path,
    warn: Warn,
    selected_only: bool = False,
    with_model: bool = False,
    is_named: bool = True,
) -> Job[int]:
    """Unless the user `is_named` the file, one that is there is kept as a backup."""
    scene, snapshot = scene_of(view_layer), collect(view_layer)
    level = level_of(view_layer, snapshot, warn, selected_only)
    has_level, beside = settings_of(scene).export_level, level_file.beside(path)
    has_ground = has_level and not len(level) and ground.names_of(snapshot)
    contents = {path: files.utf8(level_text(level, bool(has_ground)))}
    if selected_only:
        backups.write(contents, warn, path if is_named else None)
        return len(level)
    if has_level:
        yield from ground.prepare(snapshot)
    elif os.path.isfile(beside):
        warn(f"{beside.name} was not updated. {_TURN_ON}, or delete it")
    source = Source(level, markers.level_file_of(scene, snapshot, has_level), view_layer, snapshot)
    model = path.with_name(f"{path.stem}.glb") if with_model else None
    more, lost = yield from companions(source, beside if has_level else None, model, warn, _TURN_ON)
    backups.write(contents | more, warn, path if is_named else None)
    results.of(scene).lost_ground = lost
    ownership.note_author(path, contents[path])
    return len(level)


def companions(
    source: Source, level_path: Path | None, model_path: Path | None, warn: Warn, advice: str
) -> Job[tuple[dict[Path, bytes], str]]:
    """The level file and the model, where asked for. Also the ground that is lost without it.

    `advice` tells how to ask for it.
    """
    (level, rest, view_layer, snapshot), contents, lost = source, {}, ""
    if level_path:
        contents[level_path] = files.utf8(rest.text())
    else:
        names = ground.names_of(snapshot) if snapshot else [mesh.name for mesh in rest.ground]
        lost = _lost_ground(World(level, rest.avatar, Ground(rest.plane)), names, rest.spawns)
        for what in filter(None, ("The triggers were left out" * bool(len(rest.triggers)), lost)):
            warn(f"{what}. {advice}")
    if model_path and view_layer and snapshot:
        if hidden := _hidden_pieces(view_layer, snapshot):
            more = f" and {len(hidden) - 1:,} more" if hidden[1:] else ""
            warn(f'The model lacks "{hidden[0]}"{more}, whose colliders are exported. Unhide it')
        contents[model_path] = yield from glb_export.of_level(view_layer)
    return contents, lost


def _lost_ground(world: World, names: list[str], spawns: list[Marker]) -> str:
    if names:
        more = f" and {len(names) - 1:,} more" if names[1:] else ""
        return f'The Ground "{names[0]}"{more} was left out, so players will fall through it'
    if needs_plane(world, [spawn.feet for spawn in spawns]):
        return "The ground plane was left out, and players stand on it where no box carries them"
    return ""


def _hidden_pieces(view_layer: ViewLayer, snapshot: Snapshot) -> list[str]:
    """Hiding leaves a model out of the .glb, and never its colliders."""
    table, own = snapshot.table, snapshot.sources == snapshot.roots
    rows = np.unique(np.where(own, table.parents[snapshot.sources], snapshot.roots))
    pieces = (table.objects[row] for row in rows[rows >= 0].tolist())
    return [
        obj.name
        for obj in pieces
        if (obj.data or obj.is_instancer) and not is_collider(obj) and not obj.hide_render
        if not obj.visible_get(view_layer=view_layer)
    ]
