"""The toolbar's Draw Colliders and Select Colliders tools."""

from typing import Any

import bpy
from bpy.types import UILayout

from ..scene.stored import Context, settings_of


def _on(operator: str, key: str, *held: str, **properties: Any) -> Any:
    event = {"type": key, "value": "PRESS", **dict.fromkeys(held, True)}
    return operator, event, {"properties": list(properties.items())}


# On the keys of Blender's own box and lasso.
_AREAS = (
    _on("bunker.select_area", "B"),
    _on("bunker.select_area", "RIGHTMOUSE", "ctrl", lasso=True),
    _on("bunker.select_area", "RIGHTMOUSE", "ctrl", "shift", lasso=True),
)
_CLICKS = (), ("ctrl",), ("shift",)


class DrawTool(bpy.types.WorkSpaceTool):
    bl_idname = "bunker.draw_tool"
    bl_label = "Draw Colliders"
    bl_description = (
        "Drag out a box, a ring or a Ramp, or click out walls. Click a collider to select it"
    )
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_icon = "ops.mesh.primitive_cube_add_gizmo"
    bl_cursor = "CROSSHAIR"
    bl_keymap = *(_on("bunker.draw", "LEFTMOUSE", *held) for held in _CLICKS), *_AREAS

    @staticmethod
    def draw_settings(context: Context, layout: UILayout, tool: Any) -> None:
        settings = settings_of(context.scene)
        mode = settings.draw_mode
        layout.row().prop(settings, "draw_mode", expand=True)
        if mode == "RAMP":
            layout.prop(settings, "ramp_treads")
            layout.prop(settings, "ramp_thickness")
        else:
            layout.prop(settings, "draw_kind", text="")
        if mode == "RING":
            layout.prop(settings, "ring_sides")
            layout.prop(settings, "ring_arc")
        if mode in ("WALLS", "RING"):
            for name in ("drawn_height", "drawn_thickness"):
                layout.prop(settings, name)
            layout.prop(settings, "wall_side", text="")
            row = layout.row(align=True)
            row.prop(settings, "wall_roof", toggle=True)
            row.prop(settings, "wall_floor", toggle=True)
            layout.prop(settings, "wall_snap", text="", icon="SNAP_VERTEX")
        layout.prop(settings, "increment")


class SelectTool(bpy.types.WorkSpaceTool):
    bl_idname = "bunker.select_tool"
    bl_label = "Select Colliders"
    bl_description = (
        "Click a collider, and again for the next one behind it. Drag a box, or a lasso with Ctrl "
        "and the right button. Models are left out"
    )
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_icon = "ops.generic.select_box"
    bl_keymap = *(_on("bunker.select_area", "LEFTMOUSE", *held) for held in _CLICKS), *_AREAS
