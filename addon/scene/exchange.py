"""Exporting a scene to colliders.json, and importing one."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core import files
from ..core.errors import BadInput
from ..core.jsontext import Warn
from ..core.level import Level
from ..core.reader import read_level
from ..core.writer import level_text
from . import colliders, freshness
from .opening import MODEL_SUFFIXES
from .refusals import raise_any
from .snapshot import collect

_PRECISE_WITHIN = 32_768  # beyond this, Blender's positions are coarser than 0.001


def resolve(filepath: str) -> Path:
    if not filepath.strip():
        raise BadInput("No file is chosen. Choose one first")
    if filepath.startswith("//") and not bpy.data.filepath:
        raise BadInput(f"{filepath} is relative to a .blend that was never saved. Save it first")
    return Path(bpy.path.abspath(filepath)).expanduser()


def destination(filepath: str, suffix: str) -> Path:
    """The file browser makes it easy to click a model or a .blend by mistake."""
    path = resolve(filepath)
    if path.suffix.lower() in MODEL_SUFFIXES:
        raise BadInput(f"{path} is a model's name. Choose one that ends in {suffix}")
    return path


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


def export(view_layer: Any, path: Path, warn: Warn, selected_only: bool = False) -> int:
    level = level_of(view_layer, warn, selected_only)
    files.write_text(path, level_text(level))
    return len(level)


def import_file(scene: Any, path: Path) -> tuple[list[Any], list[str]]:
    """The new colliders, in a collection of their own, and the warnings."""
    level, warnings = read_level(path)
    if not len(level):
        raise BadInput(f"{path} is an empty list. Choose a file that holds boxes")
    if np.abs(level.centers).max() > _PRECISE_WITHIN:
        warnings.append(f"{path.name} has boxes so far out that Blender moves them by over 0.001")
    collection = bpy.data.collections.new(path.stem)
    made = colliders.create(scene, level, [collection])
    scene.collection.children.link(collection)
    return made, warnings
