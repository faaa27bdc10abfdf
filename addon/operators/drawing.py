"""The operator behind the Draw Colliders tool."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty
from bpy.types import Event, Scene

from ..core import ramp_shape
from ..core.editing import LEAST_SIZE, wall_run
from ..core.errors import BadInput
from ..core.kinds import Kind
from ..core.level import Box, Level, turn
from ..core.ramps import Ramp
from ..scene.editing import colliders, ramps
from ..scene.properties import DRAW_MODE_ITEMS, as_decimal, avatar_of
from ..scene.stored import Context, settings_of
from ..viewport import draw, picking, sketch, view
from ..viewport.tool import DrawTool
from .base import Operator, select_only, target_collection, tooltip
from .dragging import Drag, is_press, is_release, stepped

_UP = np.eye(3)[1]
_CLICK_PIXELS = 8
_LEAST_SLOPE = 0.02  # a Ramp drawn flatter than this is asked for its height
_RUN_KEYS = "Click Next Corner   Ctrl Snap   Backspace Remove   Enter Finish   Esc Cancel"


class BUNKER_OT_draw(Drag):
    """Draw colliders on the surface under the pointer"""

    bl_idname = "bunker.draw"
    bl_label = "Draw Colliders"
    hints = "Drag the footprint, then click at the height   Ctrl Snap   Esc Cancel"

    def begin(self, context: Context, event: Event) -> bool:
        self.pick = picking.surface(context, *self.picking_ray(event))
        if self.pick is None:
            return False
        self.kind = Kind[settings_of(context.scene).draw_kind]
        self.pressed = event.mouse_x, event.mouse_y
        self.yaw = self.pick.box.yaw if self.pick.box else 0.0
        self.floor = picking.Pick(self.pick.point, _UP)
        self.pressed_at = self._snapped(context, event, self.pick.point)
        self.corners = [self.pressed_at]
        self.stage = self._undecided
        return True

    def is_cancel(self, event: Event) -> bool:
        return event.type == "ESC" if self.stage == self._walls else super().is_cancel(event)

    def follow(self, context: Context, event: Event) -> bool:
        return self.stage(context, event)

    def _snapped(self, context: Context, event: Event, point: np.ndarray) -> np.ndarray:
        x, _, z = stepped(context, event, turn(point, -self.yaw))
        return turn((x, point[1], z), self.yaw)

    def _on_floor(self, context: Context, event: Event) -> np.ndarray:
        point = picking.on_plane(self.floor, *self.ray(event))
        return self.corners[-1] if point is None else self._snapped(context, event, point)

    def _undecided(self, context: Context, event: Event) -> bool:
        mode = settings_of(context.scene).draw_mode
        walls = mode == "WALLS"
        moved = math.dist(self.pressed, (event.mouse_x, event.mouse_y)) / draw.scale()
        if moved > _CLICK_PIXELS and not walls:
            self.stage = self._ramp_end if mode == "RAMP" else self._footprint
            return self.stage(context, event)
        if not is_release(event):
            return False
        pick: Any = self.pick
        if walls and (pick.obj is None or pick.normal[1] > 0.5):
            context.workspace.status_text_set(_RUN_KEYS)
            self.stage = self._walls
            return False
        # A model may poke out of its collider, so look for the collider alone.
        found = picking.collider(context, *self.picking_ray(event))
        kept = list(context.selected_objects) if event.shift else []
        select_only(context.view_layer, [found.obj, *kept] if found and found.obj else kept)
        return True

    def _show_box(self, end: np.ndarray, height: float) -> Box:
        box = Box.around([self.corners[0], end + _UP * height], self.yaw, self.kind)
        box = box._replace(size=np.maximum(box.size, LEAST_SIZE))
        sketch.shown = sketch.Sketch([box], end + _UP * height, sketch.size_words(box))
        return box

    def _footprint(self, context: Context, event: Event) -> bool:
        end = self._on_floor(context, event)
        self._show_box(end, 0)
        if is_release(event):
            self.corners.append(end)
            self.lifted = picking.along_line(end, _UP, *self.ray(event))
            self.stage = self._height
        return False

    def _height(self, context: Context, event: Event) -> bool:
        end = self.corners[1]
        height = picking.along_line(end, _UP, *self.ray(event)) - self.lifted
        height = stepped(context, event, height)
        if abs(height) < LEAST_SIZE:  # as in a view from straight above
            height = -0.1 if self.kind is Kind.FLOOR else _wall_size(context.scene)[1]
        box = self._show_box(end, height)
        return (is_press(event) or event.type == "RET") and self._create(context, [box])

    def _show_ramp(self, context: Context, end: np.ndarray, width: float = 0.0) -> Ramp:
        foot, head = sorted([self.corners[0], end], key=lambda point: point[1])
        ramp = Ramp(foot, head, width or 4 * avatar_of(context.scene).radius)
        box = ramp_shape.box_of(ramp)
        sketch.shown = sketch.Sketch([box], end, sketch.size_words(box, True), ramp=ramp)
        return ramp

    def _ramp_end(self, context: Context, event: Event) -> bool:
        """On whatever is under the pointer, so that a drag from a floor to a ledge joins them."""
        pick = picking.surface(context, *self.picking_ray(event))
        end = self._snapped(context, event, pick.point) if pick else self._on_floor(context, event)
        start = self.pressed_at
        if pick and pick.box and end[1] - start[1] > LEAST_SIZE:
            end = ramp_shape.up_to_edge(start, end, pick.box)
        elif self.pick and self.pick.box and start[1] - end[1] > LEAST_SIZE:
            start = ramp_shape.up_to_edge(end, start, self.pick.box)
        self.corners = [start]
        run, rise, _ = ramp_shape.box_of(self._show_ramp(context, end)).size
        hint = "Drag to the other end"
        if is_release(event):
            if run < LEAST_SIZE:
                raise BadInput("A Ramp's ends cannot be one above the other. Drag sideways too")
            self.corners.append(end)
            self.lifted = picking.along_line(end, _UP, *self.ray(event))
            self.stage = self._ramp_width if rise > _LEAST_SLOPE * run else self._ramp_height
            hint = f"Click at the {'width' if self.stage == self._ramp_width else 'height'}"
        context.workspace.status_text_set(f"{hint}   Ctrl Snap   Esc Cancel")
        return False

    def _ramp_height(self, context: Context, event: Event) -> bool:
        start, end = self.corners
        height = picking.along_line(end, _UP, *self.ray(event)) - self.lifted
        if abs(height := stepped(context, event, height)) < LEAST_SIZE:  # as from straight above
            height = math.dist(start, end) / 3
        self._show_ramp(context, end := end + _UP * height)
        if is_press(event) or (event.type, event.value) == ("RET", "PRESS"):
            self.corners[1], self.stage = end, self._ramp_width
            context.workspace.status_text_set("Click at the width   Ctrl Snap   Esc Cancel")
        return False

    def _ramp_width(self, context: Context, event: Event) -> bool:
        end = self.corners[1]
        across = np.cross(end - self.corners[0], _UP)
        aside = abs(picking.along_line(end, across / np.linalg.norm(across), *self.ray(event)))
        has_moved = aside > _CLICK_PIXELS * view.pixel_size(self.region, end)
        ramp = self._show_ramp(context, end, stepped(context, event, 2 * aside) * has_moved)
        if not (is_press(event) or (event.type, event.value) == ("RET", "PRESS")):
            return False
        select_only(
            context.view_layer, [ramps.add(context.scene, ramp, target_collection(context))]
        )
        return True

    def _walls(self, context: Context, event: Event) -> bool:
        corners, point = self.corners, self._on_floor(context, event)
        near = _CLICK_PIXELS * view.pixel_size(self.region, point)
        closes = len(corners) > 2 and math.dist(point, corners[0]) < 2 * near
        repeats = math.dist(point, corners[-1]) < near
        ahead = [] if repeats else [corners[0] if closes else point]

        def walls(points: list[np.ndarray]) -> list[Box]:
            return wall_run(points, *_wall_size(context.scene), self.kind) if points[1:] else []

        sketch.shown = sketch.Sketch(
            walls(corners + ahead), point, f"{math.dist(point, corners[-1]):.3f}"
        )
        if event.value != "PRESS":
            return False
        if event.type == "LEFTMOUSE":
            corners += ahead
        elif event.type == "BACK_SPACE" and corners[1:]:
            corners.pop()
        done = event.type in ("RET", "NUMPAD_ENTER", "SPACE", "RIGHTMOUSE")
        return (done or (is_press(event) and (closes or repeats))) and self._create(
            context, walls(corners)
        )

    def _create(self, context: Context, boxes: list[Box]) -> bool:
        level = Level.of(boxes, [self.kind.label] * len(boxes))
        made = colliders.create(context.scene, level, [target_collection(context)])
        select_only(context.view_layer, made)
        return True


def _wall_size(scene: Scene) -> tuple[float, float]:
    """Thickness and height."""
    settings, avatar = settings_of(scene), avatar_of(scene)
    thickness = (
        as_decimal(settings.wall_thickness) or round(avatar.radius * 0.6, 1) or avatar.radius
    )
    return thickness, as_decimal(settings.wall_height) or round(avatar.eye * 1.6, 1) or avatar.eye


class BUNKER_OT_use_tool(Operator):
    """Pick up the Draw Colliders tool"""

    bl_idname = "bunker.use_tool"
    bl_label = "Draw Colliders"
    bl_options = {"INTERNAL"}

    mode: EnumProperty(name="Draw", description="What the tool draws", items=DRAW_MODE_ITEMS)

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return tooltip(DRAW_MODE_ITEMS, properties.mode)

    def run(self, context: Context) -> None:
        settings_of(context.scene).draw_mode = self.mode
        bpy.ops.wm.tool_set_by_id(name=DrawTool.bl_idname)


CLASSES = BUNKER_OT_draw, BUNKER_OT_use_tool
