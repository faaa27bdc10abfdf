"""Operators that read and write files."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..core import level_file
from ..core.errors import BadInput, explained
from ..core.jobs import Job, finish
from ..scene import results
from ..scene.declarations import path_property
from ..scene.files import json_export, json_import, ownership, paths
from ..scene.stored import Context, current_context, settings_of
from .autofit import refit_if_asked
from .base import counted
from .long_running import WithFile


class Export(WithFile, ExportHelper):  # type: ignore[misc]
    filename_ext = ".json"
    bl_options: Any = set()
    modes: tuple[str, ...] = ()
    default_name = "colliders.json"
    warnings: Sequence[str] = ()

    filepath: path_property("Where to write", "SKIP_SAVE")
    relative_path: BoolProperty(
        name="Relative Path", description="Remember the path relative to the .blend", default=True
    )

    def suggestion(self, context: Context) -> str:
        return self.default_name

    def finish(self, message: str | None) -> set[Any]:
        result = super().finish(message)
        self.warn(self.warnings)  # last, since the status bar shows only the last report
        return result


class BUNKER_OT_export_json(Export):
    """Write the enabled colliders to the file that the game loads"""

    bl_idname = "bunker.export_json"
    bl_label = "Export Colliders"

    filter_glob: StringProperty(description="Files to list", default="*.json", options={"HIDDEN"})
    selected_only: BoolProperty(
        name="Selected Only",
        description="Only selected colliders, and those of selected pieces and instances",
        options={"SKIP_SAVE"},
    )

    def suggestion(self, context: Context) -> str:
        return settings_of(context.scene).export_path or self.default_name

    def work(self, context: Context) -> Job[str]:
        count, path = yield from export_scene(self, context, self.selected_only)
        return f"Exported {counted(count)} to {path}"


class BUNKER_OT_export_with_model(Export):
    """Write the colliders, and beside them a .glb of the visible models that lines up with them"""

    bl_idname = "bunker.export_with_model"
    bl_label = "Export with Model"
    modes = ("OBJECT",)

    def work(self, context: Context) -> Job[str]:
        _, path = yield from export_scene(self, context, with_model=True)
        return f"Exported {path} and {path.stem}.glb"


class BUNKER_OT_export_with_level(Export):
    """Turn on Level File and export again, so that the game gets the Ground and the ground plane"""

    bl_idname = "bunker.export_with_level"
    bl_label = "Export with Level File"
    bl_options = {"UNDO"}

    def work(self, context: Context) -> Job[str]:
        settings = settings_of(context.scene)
        was_on, settings.export_level = settings.export_level, True
        try:
            _, path = yield from export_scene(self, context)
        except BaseException:  # also on Esc
            with suppress(ReferenceError):
                settings.export_level = was_on
            raise
        return f"Exported {path} and {level_file.beside(path).name}"


def export_scene(
    operator: Export, context: Context, selected_only: bool = False, with_model: bool = False
) -> Job[tuple[int, Path]]:
    scene, settings = context.scene, settings_of(context.scene)
    filepath = operator.filepath or settings.export_path
    path = paths.destination(filepath, ".json")
    refit_if_asked(context)
    is_named = filepath != settings.export_path or not ownership.other_owner(scene, path)
    warnings: list[str] = []
    count = yield from json_export.export(
        context.view_layer, path, warnings.append, selected_only, with_model, is_named
    )
    operator.warnings = warnings
    # A partial export must not become the file that every save overwrites.
    if not selected_only:
        settings.export_path = filepath
        ownership.take(scene, path)
    results.of(scene).save_error = ""
    return count, path


class BUNKER_OT_import_json(WithFile, ImportHelper):  # type: ignore[misc]
    """Add the boxes of a colliders.json to the scene, in a new collection. A level file beside it \
sets the avatar, and adds its spawns, triggers and ground"""

    bl_idname = "bunker.import_json"
    bl_label = "Import Colliders"
    bl_options = {"UNDO"}

    filepath: path_property("The file to read", "SKIP_SAVE")
    filter_glob: StringProperty(description="Files to list", default="*.json", options={"HIDDEN"})

    def work(self, context: Context) -> Job[str]:
        path = paths.resolve(self.filepath)
        warnings: list[str] = []
        count, rest, meshes = yield from json_import.import_file(
            context.view_layer, path, warnings.append
        )
        message = f"Imported {counted(count)}"
        message += f" and {counted(meshes, 'Ground model')}" if meshes else ""
        message += f", and the avatar, spawns and triggers of {rest.name}" if rest else ""
        self.warn(warnings)
        if warnings:
            popup(context, f"{message}, with warnings", warnings)
        return message


class BUNKER_FH_json(bpy.types.FileHandler):
    bl_label = "Colliders"
    bl_import_operator = "bunker.import_json"
    bl_file_extensions = ".json"

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return context.area is not None and context.area.type == "VIEW_3D"


def popup(context: Context, title: str, lines: list[str]) -> None:
    def draw(menu: Any, _context: Context) -> None:
        for line in lines[:12]:
            menu.layout.label(text=line, translate=False)

    if context.window and not bpy.app.background:
        context.window_manager.popup_menu(draw, title=title, icon="ERROR")


def before_save(saving_as: str, *_: object) -> None:
    context = current_context()
    for scene in [scene for scene in bpy.data.scenes if not scene.library]:
        with suppress(BadInput):  # the export will say so
            ownership.settle(scene, saving_as)
    if context.scene and settings_of(context.scene).export_on_save:
        refit_if_asked(context)  # so that the .blend holds the boxes that its export does


def export_on_save(*_: object) -> None:
    context = current_context()
    writers: dict[Path, str] = {}
    scenes = sorted(bpy.data.scenes, key=lambda scene: scene != context.scene)
    for scene in scenes:
        results.of(scene).save_error = ""
    for scene in [
        scene for scene in scenes if settings_of(scene).export_on_save and not scene.library
    ]:
        try:
            path = paths.destination(settings_of(scene).export_path, ".json")
            if writers.setdefault(path, scene.name) != scene.name:
                raise BadInput(f'"{writers[path]}" also exports to {path}. Choose another file')
            if owner := ownership.other_owner(scene, path):
                raise BadInput(
                    f"{path} is the export of {Path(owner).name}. Choose another file, or click "
                    "Export to take it over"
                )
            layer = context.view_layer if scene == context.scene else scene.view_layers[0]
            finish(json_export.export(layer, path, partial(print, file=sys.stderr)))
        except Exception as error:
            title = f'The colliders of "{scene.name}" were not exported'
            results.of(scene).save_error = message = explained(error)
            print(f"{title}: {message}", file=sys.stderr)
            popup(context, title, message.splitlines())


CLASSES = (
    BUNKER_OT_export_json,
    BUNKER_OT_export_with_model,
    BUNKER_OT_export_with_level,
    BUNKER_OT_import_json,
    BUNKER_FH_json,
)
