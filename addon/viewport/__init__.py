"""What the add-on draws in the 3D Viewport."""

from typing import Any

import bpy

from . import findings, handles, overlay, palette, playing, sketch, tool, yardstick

_LAYERS: Any = overlay, yardstick, findings, sketch, playing
_GIZMOS: Any = handles.BUNKER_GGT_handles
_handles: list[Any] = []


def _draw(stage: str) -> None:
    for layer in _LAYERS:
        getattr(layer, stage)(bpy.context)


def register() -> None:
    add = bpy.types.SpaceView3D.draw_handler_add
    _handles.append(add(_draw, ("draw_world",), "WINDOW", "POST_VIEW"))
    _handles.append(add(_draw, ("draw_screen",), "WINDOW", "POST_PIXEL"))
    bpy.utils.register_class(_GIZMOS)
    bpy.utils.register_class(palette.Preferences)
    if not bpy.app.background:
        bpy.utils.register_tool(tool.DrawTool, separator=True)
        bpy.utils.register_tool(tool.SelectTool, after={tool.DrawTool.bl_idname})


def unregister() -> None:
    if not bpy.app.background:
        bpy.utils.unregister_tool(tool.SelectTool)
        bpy.utils.unregister_tool(tool.DrawTool)
    bpy.utils.unregister_class(palette.Preferences)
    bpy.utils.unregister_class(_GIZMOS)
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
