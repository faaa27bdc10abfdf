"""The operator behind the Draw Colliders tool."""

from typing import Any

import bpy
from bpy.props import EnumProperty
from bpy.types import Event

from ..scene.declarations import DRAW_MODE_ITEMS
from ..scene.stored import Context, settings_of
from ..viewport import picking
from ..viewport.tool import DrawTool
from .base import Operator, tooltip
from .dragging import Drag, is_release
from .selecting import select_by_click
from .strokes import BoxStroke, RampStroke
from .walls import RingStroke, WallsStroke

_STROKES = {"BOX": BoxStroke, "WALLS": WallsStroke, "RAMP": RampStroke, "RING": RingStroke}
_UPWARD = 0.5  # of a normal's height: walls start on such a face of a collider


class BUNKER_OT_draw(Drag):
    """Draw colliders on the surface under the pointer"""

    bl_idname = "bunker.draw"
    bl_label = "Draw Colliders"

    def begin(self, context: Context, event: Event) -> bool:
        if (pick := picking.surface(context, *self.picking_ray(event))) is None:
            return False
        self.stroke = _STROKES[settings_of(context.scene).draw_mode](self, context, event, pick)
        self.is_drawing = False
        return True

    def is_cancel(self, event: Event) -> bool:
        is_run = self.is_drawing and isinstance(self.stroke, WallsStroke)
        return event.type == "ESC" if is_run else super().is_cancel(event)

    def follow(self, context: Context, event: Event) -> bool:
        if not self.is_drawing:
            pick, is_run = self.stroke.pick, isinstance(self.stroke, WallsStroke)
            if is_run:
                self.is_drawing = is_release(event) and (
                    pick.obj is None or pick.normal[1] > _UPWARD
                )
            else:
                self.is_drawing = self.has_moved(event) or bool(self.typed)
        if self.is_drawing:
            return self.stroke.stage(context, event)
        if is_release(event):
            select_by_click(context, self.region, event)
        return is_release(event)


class BUNKER_OT_use_tool(Operator):
    """Pick up the Draw Colliders tool"""

    bl_idname = "bunker.use_tool"
    bl_label = "Draw Colliders"
    bl_options = {"INTERNAL", "UNDO"}  # or undoing the first stroke would take the mode back too

    mode: EnumProperty(name="Draw", description="What the tool draws", items=DRAW_MODE_ITEMS)

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return tooltip(DRAW_MODE_ITEMS, properties.mode)

    def run(self, context: Context) -> None:
        settings_of(context.scene).draw_mode = self.mode
        bpy.ops.wm.tool_set_by_id(name=DrawTool.bl_idname)


CLASSES = BUNKER_OT_draw, BUNKER_OT_use_tool
