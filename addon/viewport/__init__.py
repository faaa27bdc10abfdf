"""What the add-on draws in the 3D Viewport."""

from typing import Any

import bpy

from . import overlay, playing

_handles: list[Any] = []


def _draw_world() -> None:
    overlay.draw_world(bpy.context)
    playing.draw_world(bpy.context)


def _draw_screen() -> None:
    overlay.draw_screen(bpy.context)
    playing.draw_screen(bpy.context)


def register() -> None:
    add = bpy.types.SpaceView3D.draw_handler_add
    _handles.append(add(_draw_world, (), "WINDOW", "POST_VIEW"))
    _handles.append(add(_draw_screen, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
