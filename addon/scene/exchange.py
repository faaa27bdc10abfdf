"""Exporting a scene to colliders.json, and importing one."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core import files
from ..core.errors import BadInput
from ..core.jobs import Job, within
from ..core.jsontext import Warn
from ..core.level import Level
from ..core.reader import read_level
from ..core.writer import level_text
from . import backups, colliders, freshness, glb_export, paths
from .refusals import raise_any
from .snapshot import collect

_PRECISE_WITHIN = 32_768  # beyond this, Blender's positions are coarser than 0.001


def level_of(view_layer: Any, warn: Warn, selected_only: bool = False) -> Level:
    """What the file will hold, read afresh. Raises if any of it is refused."""
    snapshot = collect(view_layer)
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
    view_layer: Any,
    path: Path,
    warn: Warn,
    selected_only: bool = False,
    with_model: bool = False,
    is_named: bool = True,
) -> Job[int]:
    """Unless the user `is_named` the file, one that is there is kept as a backup."""
    level = level_of(view_layer, warn, selected_only)
    contents = {path: files.utf8(level_text(level))}
    if with_model:
        contents[path.with_name(f"{path.stem}.glb")] = yield from glb_export.of_level(view_layer)
    backups.write(contents, warn, path if is_named else None)
    return len(level)


def owner_of(path: Path, blend: str) -> str:
    """A .blend as seen from its export, which stays the same when the whole project moves."""
    with suppress(ValueError):  # never saved, or on another drive
        return Path(os.path.relpath(blend, path.parent)).as_posix()
    return blend


def other_owner(scene: Any, path: Path) -> str:
    """The .blend that the scene's export belongs to, if Save As or a copy has left it behind."""
    owner = scene.bunker.export_owner
    return owner if owner != owner_of(path, bpy.data.filepath) and path.exists() else ""


def settle_owner(scene: Any, saving_as: str) -> None:
    """Before a save, so that the saved file knows whose export it would replace."""
    settings, blend = scene.bunker, bpy.data.filepath or saving_as
    path = paths.resolve(settings.export_path, saving_as)
    if not path.exists():
        # It may be Save Copy, which leaves the open file as it is.
        settings.export_owner = owner_of(path, blend) if blend == saving_as else ""
    elif not settings.export_owner or path != paths.resolve(settings.export_path, blend):
        settings.export_owner = owner_of(path, blend)


def import_file(scene: Any, path: Path) -> Job[tuple[list[Any], list[str]]]:
    """The new colliders, in a collection of their own, and the warnings."""
    level, warnings = read_level(path)
    if not len(level):
        raise BadInput(f"{path} is an empty list. Choose a file that holds boxes")
    if np.abs(level.centers).max() > _PRECISE_WITHIN:
        warnings.append(f"{path.name} has boxes so far out that Blender moves them by over 0.001")
    made = yield from within(colliders.create_unlinked(level), 0.1, 1)
    collection = bpy.data.collections.new(path.stem)
    for obj, order in zip(made, colliders.take_orders(scene, len(made))):
        obj.bunker_order = order
        collection.objects.link(obj)
    scene.collection.children.link(collection)
    return made, warnings
