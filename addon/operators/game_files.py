"""Operators for the game's side: the module, the page, and the other exports."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Event

from .. import runtime
from ..core import files
from ..core.errors import BadInput
from ..core.jobs import Job
from ..core.writer import bounds_text
from ..scene.declarations import path_property
from ..scene.files import backups, json_export, page_export, paths, pieces_export
from ..scene.reading import ground, markers
from ..scene.reading.refusals import raise_any
from ..scene.reading.snapshot import collect
from ..scene.stored import Context, settings_of
from .autofit import refit_if_asked
from .base import counted
from .json_files import Export
from .long_running import LongOperator, WithFile


def _beside_export(context: Context, name: str) -> str:
    """Empty until there is an export path that holds on this system."""
    with suppress(BadInput):
        return str(paths.resolve(settings_of(context.scene).export_path).parent / name)
    return ""


class BUNKER_OT_export_bounds(Export):
    """Write each box's world-aligned bounds, for games that use xMin to zMax"""

    bl_idname = "bunker.export_bounds"
    bl_label = "Export Bounds"
    default_name = "bounds.json"

    def work(self, context: Context) -> Job[str]:
        refit_if_asked(context)
        snapshot = collect(layer := context.view_layer)
        text, warnings = bounds_text(json_export.level_of(layer, snapshot, self.caution))
        if names := ground.names_of(snapshot):
            warnings.append(
                f'Bounds hold only boxes, so the Ground "{names[0]}" needs the level file'
            )
        yield 0.9
        files.write_text(path := paths.destination(self.filepath, ".json"), text)
        self.warn(warnings)
        return f"Exported {path}" + "".join(f". {warning}" for warning in warnings)


class BUNKER_OT_export_pieces(WithFile):
    """Write each kit piece as a .glb, with its colliders in its own frame beside it"""

    bl_idname = "bunker.export_pieces"
    bl_label = "Export Pieces"
    bl_options: Any = set()
    path_name = "directory"

    directory: path_property("The folder to write to", "SKIP_SAVE", subtype="DIR_PATH")

    def ask(self, context: Context, event: Event) -> set[Any]:
        context.window_manager.fileselect_add(self)  # Blender's helpers ask only for files
        return {"RUNNING_MODAL"}

    def work(self, context: Context) -> Job[str]:
        folder = paths.resolve(self.directory)
        refit_if_asked(context)
        count = yield from pieces_export.write_pieces(context.view_layer, folder, self.caution)
        return f"Exported {counted(count, 'piece')} to {folder}"


class BUNKER_OT_save_module(Export):
    """Save colliders.js, the three.js module that loads the export, beside it, with its types and \
an adapter for Rapier"""

    bl_idname = "bunker.save_module"
    bl_label = "Save three.js Module"
    default_name, filename_ext = "colliders.js", ".js"

    def invoke(self, context: Context, event: Event) -> set[Any]:
        beside = _beside_export(context, self.default_name)
        # An existing copy may have been edited, so the file browser asks first.
        if beside and not self.filepath and not Path(beside).exists():
            self.filepath = beside
        return super().invoke(context, event)

    def suggestion(self, context: Context) -> str:
        return _beside_export(context, self.default_name) or self.default_name

    def work(self, context: Context) -> Job[str]:
        path = paths.destination(self.filepath or _beside_export(context, self.default_name), ".js")
        module = {}
        for end in (".js", ".d.ts", "-rapier.js", "-rapier.d.ts"):
            text = runtime.source(f"colliders{end}")
            text = text.replace("'./colliders.js'", json.dumps(f"./{path.name}"))
            module[path.with_name(path.stem + end)] = files.utf8(text)
        yield 0.9
        backups.write(module, self.caution, path if self.filepath else None)
        return f"Saved {path}"


class BUNKER_OT_play_in_browser(LongOperator):
    """Write the level as one web page that you can send to a teammate, and open it"""

    bl_idname = "bunker.play_in_browser"
    bl_label = "Play in Browser"
    bl_options: Any = set()

    filepath: path_property("Where to write it. By default, beside the .blend", "SKIP_SAVE")
    launch: bpy.props.BoolProperty(
        name="Open", description="Open it in the browser", default=True, options={"SKIP_SAVE"}
    )

    def work(self, context: Context) -> Job[str]:
        layer, settings = context.view_layer, settings_of(context.scene)
        blend = Path(bpy.data.filepath or Path(tempfile.gettempdir(), "level.blend"))
        path = paths.destination(self.filepath or str(blend.with_suffix(".play.html")), ".html")
        refit_if_asked(context)
        snapshot = collect(layer)
        raise_any(snapshot.refusals)
        yield from ground.prepare(snapshot)
        three = paths.resolve(settings.three_folder) if settings.three_folder else None
        text = yield from page_export.page(
            layer, snapshot, markers.world_of(layer, snapshot), three
        )
        backups.write({path: files.utf8(text)}, self.caution, path if self.filepath else None)
        if three is None and not bpy.app.online_access:
            self.caution(
                "The page loads three.js from the internet, and Blender's online access is off, so "
                "it was not opened. To play offline, give a three.js folder under Export > More"
            )
        elif self.launch and not bpy.app.background:
            bpy.ops.wm.path_open(filepath=str(path.resolve()))
        return f"Wrote {path}"


CLASSES = (
    BUNKER_OT_export_bounds,
    BUNKER_OT_export_pieces,
    BUNKER_OT_save_module,
    BUNKER_OT_play_in_browser,
)
