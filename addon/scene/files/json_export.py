"""Exporting a scene to colliders.json, with the files that go beside it."""

import os
from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Scene, ViewLayer

from ...core import files, level_file
from ...core.avatar import Marker
from ...core.errors import BadInput
from ...core.jobs import Job
from ...core.jsontext import Warn
from ...core.kinds import Kind
from ...core.level import Level
from ...core.writer import level_text
from ...simulation.plane_use import needs_plane
from ...simulation.world import Ground, World
from .. import results
from ..editing import freshness
from ..properties import avatar_of, plane_of
from ..reading import ground, markers
from ..reading.refusals import raise_any
from ..reading.snapshot import Snapshot, collect
from ..stored import is_collider, scene_of, settings_of
from . import backups, glb_export, paths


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
    has_ground = settings_of(scene).export_level and not len(level) and ground.names_of(snapshot)
    contents = {path: files.utf8(level_text(level, bool(has_ground)))}
    if settings_of(scene).export_level and not selected_only:
        yield from ground.prepare(snapshot)
        text = markers.level_file_of(scene, snapshot).text()
        contents[level_file.beside(path)] = files.utf8(text)
    elif not selected_only and Kind.TRIGGER in snapshot.level.kinds:
        warn("The triggers were left out. Turn on Export > More > Level File")
    elif not selected_only and os.path.isfile(old := level_file.beside(path)):
        warn(f"{old.name} was not updated. Turn on Export > More > Level File, or delete it")
    lost = ""
    if not settings_of(scene).export_level and not selected_only:
        world = World(level, avatar_of(scene), Ground(plane_of(scene)))
        if lost := lost_ground(world, ground.names_of(snapshot), markers.find(snapshot, "SPAWN")):
            warn(f"{lost}. Turn on Export > More > Level File")
    if with_model:
        if hidden := _hidden_pieces(view_layer, snapshot):
            more = f" and {len(hidden) - 1:,} more" if hidden[1:] else ""
            warn(f'The model lacks "{hidden[0]}"{more}, whose colliders are exported. Unhide it')
        contents[path.with_name(f"{path.stem}.glb")] = yield from glb_export.of_level(view_layer)
    backups.write(contents, warn, path if is_named else None)
    if not selected_only:
        results.of(scene).lost_ground = lost
    if bpy.data.filepath and not selected_only:
        backups.note_author(path, bpy.data.filepath, contents[path])
    return len(level)


def lost_ground(world: World, names: list[str], spawns: list[Marker]) -> str:
    """What to say of an export with no level file, if anything. `names` are the Ground's."""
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


def owner_of(path: Path, blend: str) -> str:
    """A .blend as seen from its export, which stays the same when the whole project moves."""
    with suppress(ValueError):  # never saved, or on another drive
        return Path(os.path.relpath(blend, path.parent)).as_posix()
    return blend


def other_owner(scene: Scene, path: Path) -> str:
    """The .blend that the scene's export belongs to, if Save As or a copy has left it behind, or
    another has taken it over."""
    owner, own = settings_of(scene).export_owner, owner_of(path, bpy.data.filepath)
    if owner == own and (author := backups.author_of(path)):
        with suppress(OSError):
            owner = own if os.path.samefile(author, bpy.data.filepath) else author
    return owner if owner != own and path.exists() else ""


def settle_owner(scene: Scene, saving_as: str) -> None:
    """Before a save, so that the saved file knows whose export it would replace."""
    settings, blend = settings_of(scene), bpy.data.filepath or saving_as
    path = paths.resolve(settings.export_path, saving_as)
    if not path.exists():
        # It may be Save Copy, which leaves the open file as it is.
        settings.export_owner = owner_of(path, blend) if blend == saving_as else ""
    elif not settings.export_owner or path != paths.resolve(settings.export_path, blend):
        settings.export_owner = owner_of(path, blend)
