"""Entries in the Add, Object and File menus."""

from typing import Any

import bpy

from ..core.kinds import Kind
from ..scene.stored import Context
from .display import in_overlays_menu
from .widgets import KIND_ICONS, RAMP_ICON, Drawn

MARKER_ICONS: dict[str, Any] = {"SPAWN": "USER", "TARGET": "PIVOT_CURSOR", "SHOOTER": "LIGHT_SPOT"}


class BUNKER_MT_add(Drawn, bpy.types.Menu):
    """Add colliders and play-test markers"""

    bl_label = "Collider"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        for kind, icon in KIND_ICONS.items():
            layout.operator("bunker.add_box", text=f"{kind.label} Box", icon=icon).kind = kind.name
        layout.operator("bunker.add_ramp", text="Ramp", icon=RAMP_ICON)
        layout.operator("bunker.add_ring", text="Ring", icon="MESH_CYLINDER")
        layout.operator("bunker.from_face", text="From Face", icon="SNAP_FACE")
        layout.separator()
        layout.operator("bunker.auto_fit", icon="MOD_REMESH")
        layout.operator("bunker.fit", icon="SHADING_BBOX")
        layout.separator()
        for role, icon in MARKER_ICONS.items():
            layout.operator("bunker.add_marker", text=role.title(), icon=icon).role = role
        layout.operator("bunker.add_sample", text="Sample Bunker", icon="HOME")


class BUNKER_MT_object(Drawn, bpy.types.Menu):
    """Tag, convert and test colliders"""

    bl_label = "Colliders"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        for kind in Kind:
            layout.operator("bunker.set_kind", text=f"Tag as {kind.label}").kind = kind.name
        layout.separator()
        layout.operator_menu_enum("bunker.select_related", "by", text="Select")
        layout.operator_menu_enum("bunker.fit_here", "detail")
        for name in (
            "cut_opening",
            "split",
            "merge",
            "convert_to_ramp",
            "convert",
            "copy_to_duplicates",
        ):
            layout.operator(f"bunker.{name}")
        layout.separator()
        layout.operator("bunker.preview")
        layout.operator("bunker.check")
        layout.operator("bunker.paste_report")


def _add(menu: Drawn, context: Context) -> None:
    menu.layout.menu("BUNKER_MT_add", icon="MESH_CUBE")


def _object(menu: Drawn, context: Context) -> None:
    menu.layout.menu("BUNKER_MT_object")


def _edit_mesh(menu: Drawn, context: Context) -> None:
    menu.layout.operator("bunker.fit")
    menu.layout.operator_menu_enum("bunker.fit_here", "detail")


def _import(menu: Drawn, context: Context) -> None:
    menu.layout.operator("bunker.import_json", text="Colliders (.json)")


def _export(menu: Drawn, context: Context) -> None:
    menu.layout.operator("bunker.export_json", text="Colliders (.json)")


CLASSES = BUNKER_MT_add, BUNKER_MT_object
ENTRIES: list[tuple[Any, Any]] = [
    (bpy.types.VIEW3D_MT_add, _add),
    (bpy.types.VIEW3D_MT_object, _object),
    (bpy.types.VIEW3D_MT_edit_mesh, _edit_mesh),
    (bpy.types.VIEW3D_PT_overlay_object, in_overlays_menu),
    (bpy.types.TOPBAR_MT_file_import, _import),
    (bpy.types.TOPBAR_MT_file_export, _export),
]
