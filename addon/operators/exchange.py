"""Operators that read and write files."""

import sys
from functools import partial
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..core.errors import BadInput
from ..scene import exchange
from ..scene.properties import path_property
from .autofit import refit_if_asked
from .base import Operator, counted

# Why each scene's last export on save failed, by session_uid. The panel shows it.
save_errors: dict[int, str] = {}


class Export(Operator):
    """Asks for a file, unless it was given one."""

    bl_options: Any = set()
    modes: tuple[str, ...] = ()
    default_name = "colliders.json"

    filepath: path_property("Where to write", "SKIP_SAVE")
    check_existing: BoolProperty(
        description="Warn before replacing a file", default=True, options={"HIDDEN"}
    )

    relative_path: BoolProperty(
        name="Relative Path", description="Remember the path relative to the .blend", default=True
    )

    def suggestion(self, context: Any) -> str:
        return self.default_name

    def invoke(self, context: Any, event: Any) -> Any:
        if self.filepath:
            return self.execute(context)
        self.filepath = self.suggestion(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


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

    def suggestion(self, context: Any) -> str:
        return context.scene.bunker.export_path or self.default_name

    def run(self, context: Any) -> str:
        settings = context.scene.bunker
        filepath = self.filepath or settings.export_path
        path = exchange.destination(filepath, ".json")
        refit_if_asked(context)
        count = exchange.export(context.view_layer, path, self.caution, self.selected_only)
        # A partial export must not become the file that every save overwrites.
        if not self.selected_only:
            settings.export_path = filepath
        save_errors.pop(context.scene.session_uid, None)
        return f"Exported {counted(count)} to {path}"


class BUNKER_OT_import_json(Operator):
    """Add the boxes of a colliders.json to the scene, in a new collection"""

    bl_idname = "bunker.import_json"
    bl_label = "Import Colliders"
    bl_options = {"UNDO"}

    filepath: path_property("The file to read", "SKIP_SAVE")
    filter_glob: StringProperty(description="Files to list", default="*.json", options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> Any:
        if self.filepath:  # a dropped file
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Any) -> str:
        made, warnings = exchange.import_file(context.scene, exchange.resolve(self.filepath))
        self.warn(warnings)
        if warnings:
            popup(context, f"Imported {counted(len(made))}, with warnings", warnings)
        return f"Imported {counted(len(made))}"


class BUNKER_FH_json(bpy.types.FileHandler):
    bl_label = "Colliders"
    bl_import_operator = "bunker.import_json"
    bl_file_extensions = ".json"

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return context.area is not None and context.area.type == "VIEW_3D"


def popup(context: Any, title: str, lines: list[str]) -> None:
    def draw(menu: Any, _context: Any) -> None:
        for line in lines[:12]:
            menu.layout.label(text=line, translate=False)

    if context.window and not bpy.app.background:
        context.window_manager.popup_menu(draw, title=title, icon="ERROR")


@bpy.app.handlers.persistent
def refit_before_save(*_: Any) -> None:
    """So that the .blend holds the boxes that its export does."""
    context: Any = bpy.context
    if context.scene and context.scene.bunker.export_on_save:
        refit_if_asked(context)


@bpy.app.handlers.persistent
def export_on_save(*_: Any) -> None:
    context: Any = bpy.context
    save_errors.clear()
    writers: dict[Any, str] = {}
    scenes: Any = sorted(bpy.data.scenes, key=lambda scene: scene != context.scene)
    for scene in [scene for scene in scenes if scene.bunker.export_on_save and not scene.library]:
        try:
            path = exchange.destination(scene.bunker.export_path, ".json")
            if writers.setdefault(path, scene.name) != scene.name:
                raise BadInput(f'"{writers[path]}" also exports to {path}. Choose another file')
            layer = context.view_layer if scene == context.scene else scene.view_layers[0]
            exchange.export(layer, path, partial(print, file=sys.stderr))
        except BadInput as error:
            title = f'The colliders of "{scene.name}" were not exported'
            save_errors[scene.session_uid] = str(error)
            print(f"{title}: {error}", file=sys.stderr)
            popup(context, title, str(error).splitlines())


CLASSES = BUNKER_OT_export_json, BUNKER_OT_import_json, BUNKER_FH_json
