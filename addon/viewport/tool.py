"""The toolbar's Draw Colliders tool."""

from typing import Any

import bpy
from bpy.types import UILayout

from ..scene.stored import Context, settings_of


class DrawTool(bpy.types.WorkSpaceTool):
    bl_idname = "bunker.draw_tool"
    bl_label = "Draw Colliders"
    bl_description = "Drag out a box or a Ramp, or click out walls. Click a collider to select it"
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_icon = "ops.mesh.primitive_cube_add_gizmo"
    bl_cursor = "CROSSHAIR"
    bl_keymap = tuple(
        ("bunker.draw", {"type": "LEFTMOUSE", "value": "PRESS", **held}, None)
        for held in ({}, {"ctrl": True}, {"shift": True})
    )

    @staticmethod
    def draw_settings(context: Context, layout: UILayout, tool: Any) -> None:
        settings = settings_of(context.scene)
        layout.prop(settings, "draw_mode", expand=True)
        if settings.draw_mode != "RAMP":
            layout.prop(settings, "draw_kind", text="")
        if settings.draw_mode == "WALLS":
            layout.prop(settings, "wall_height")
            layout.prop(settings, "wall_thickness")
        layout.prop(settings, "increment")
