"""Runs and rings of walls: the stages of drawing them, and the same for scripts."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
)
from bpy.types import Event

from ..core import axes, outlines
from ..core.editing import LEAST_SIZE
from ..core.errors import BadInput
from ..core.kinds import Kind
from ..core.level import MAX_COORDINATE, Box
from ..core.outlines import Style
from ..scene.declarations import ARC, FLOOR, ROOF, SIDE, SIDES
from ..scene.properties import avatar_of, wall_size
from ..scene.stored import Context, settings_of
from ..viewport import picking, sketch, view
from .base import Operator, add_colliders
from .create import kind_property
from .dragging import CLICK_PIXELS, Drag, is_enter, is_release
from .strokes import UP, Stroke, is_confirmed

_WHOLE_TURN = math.tau - 1e-4  # in single precision
_SNAP_ANGLE = math.radians(15)


def _built(context: Context, corners: Any, style: Style) -> list[tuple[str, Box]]:
    if not (np.abs([*np.ravel(corners), *style[:2]]) < MAX_COORDINATE).all():
        raise BadInput("Every corner and size must be a finite number")
    if min(style[:2]) < LEAST_SIZE:
        raise BadInput("Thickness and Height must be above zero")
    if not (found := outlines.building(corners, style, avatar_of(context.scene).radius)):
        raise BadInput("Walls need two or more corners that lie apart")
    return found


def _ring(centre: np.ndarray, radius: float, sides: int, yaw: float, arc: float) -> np.ndarray:
    is_whole = abs(arc) > _WHOLE_TURN
    sides = min(max(sides, 3 if is_whole else 1), SIDES["max"])
    return outlines.ring(centre, radius, sides, yaw, math.tau if is_whole else arc)


class Outline(Stroke):
    def __init__(self, drag: Drag, context: Context, event: Event, pick: picking.Pick) -> None:
        super().__init__(drag, context, event, pick)
        self._corners = picking.Corners(context) if settings_of(context.scene).wall_snap else None
        self.corner: np.ndarray | None = None

    def pointed(self, context: Context, event: Event) -> np.ndarray:
        """On the floor, or over a model's corner."""
        corners = None if event.ctrl else self._corners
        self.corner = corners.near(self.drag.region, event) if corners else None
        if self.corner is None:
            return self.on_floor(context, event)
        return self.corner + UP * (self.start[1] - self.corner[1])

    def style(self, context: Context, height: float = 0.0) -> Style:
        settings, (thickness, usual) = settings_of(context.scene), wall_size(context.scene)
        sizes = self.typed.get("Thickness", thickness), self.typed.get("Height", height or usual)
        thickness, height = (max(abs(size), LEAST_SIZE) for size in sizes)
        more = settings.wall_side, settings.wall_roof, settings.wall_floor
        return Style(thickness, height, self.kind, *more)

    def show(
        self, context: Context, corners: Any, style: Style, at: np.ndarray, words: str
    ) -> None:
        bare = style._replace(roof=False, floor=False)  # they would hide what is drawn on
        found = outlines.building(corners, bare, avatar_of(context.scene).radius)
        sketch.shown = sketch.Sketch([box for _, box in found], at, words, corner=self.corner)


class WallsStroke(Outline):
    numbers = "Length", "Thickness", "Height"
    hints = "Click Next Corner, or the First to Close   Ctrl Snap   Backspace Remove"

    def __init__(self, drag: Drag, context: Context, event: Event, pick: picking.Pick) -> None:
        super().__init__(drag, context, event, pick)
        self.pointed(context, event)
        self.start = self.start if self.corner is None else self.corner
        self.corners = [self.start]

    def first(self, context: Context, event: Event) -> bool:
        corners, style = self.corners, self.style(context)
        point = self.end = self.toward(corners[-1], self.pointed(context, event), "Length")
        near = CLICK_PIXELS * view.pixel_size(self.drag.region, point)
        is_typed = self.typed.has("Length")
        closes = len(corners) > 2 and math.dist(point, corners[0]) < (
            LEAST_SIZE if is_typed else 2 * near
        )
        repeats = math.dist(point, corners[-1]) < (LEAST_SIZE if is_typed else near)
        ahead = [] if repeats else [corners[0] if closes else point]
        self.show(context, corners + ahead, style, point, f"{math.dist(point, corners[-1]):.3f}")
        if event.value != "PRESS" or self.drag.is_typing:
            return False
        if event.type == "LEFTMOUSE" or (is_enter(event) and is_typed):
            corners += ahead
            self.typed.clear("Length")
            is_done = closes or repeats
        else:
            if event.type == "BACK_SPACE" and corners[1:]:
                corners.pop()
            is_done = is_enter(event) or event.type in ("SPACE", "RIGHTMOUSE")
        return is_done and add_colliders(
            context, _built(context, corners, style) if corners[1:] else []
        )


class RingStroke(Outline):
    numbers = "Radius", "Sides", "Thickness", "Height", "Arc"
    hints = "Drag to a corner   Ctrl Snap"

    def first(self, context: Context, event: Event) -> bool:
        self.end = self.pointed(context, event)
        self.is_stepped = event.ctrl
        corners = self._show(context, style := self.style(context))
        if is_enter(event) and self.typed.has("Height"):
            return add_colliders(context, _built(context, corners, style))
        if is_release(event) or is_enter(event):
            self.go_on(self._raised, event, "Height")
        return False

    def _raised(self, context: Context, event: Event) -> bool:
        height = self.height(context, event, wall_size(context.scene)[1])
        self.pointed(context, event)
        if self.corner is not None and self.corner[1] - self.start[1] > LEAST_SIZE:
            height = self.corner[1] - self.start[1]
        corners = self._show(context, style := self.style(context, height))
        return is_confirmed(event) and add_colliders(context, _built(context, corners, style))

    def _show(self, context: Context, style: Style) -> np.ndarray:
        settings, (x, _, z) = settings_of(context.scene), self.end - self.start
        yaw = math.atan2(-z, x)
        yaw = round(yaw / _SNAP_ANGLE) * _SNAP_ANGLE if self.is_stepped else yaw
        radius = abs(self.typed.get("Radius", math.hypot(x, z)))
        sides = round(self.typed.get("Sides", settings.ring_sides))
        arc = math.radians(self.typed.get("Arc", math.degrees(settings.ring_arc)))
        corners = _ring(self.start, radius, sides, yaw, arc)
        words = f"Radius {radius:.3f}, {len(corners) - 1} sides, {style.height:.3f} high"
        self.show(context, corners, style, corners[0] + UP * style.height, words)
        return corners


class Walls(Operator):
    kind: kind_property()
    thickness: FloatProperty(name="Thickness", description="0 takes the Draw tool's", min=0)
    height: FloatProperty(name="Height", description="0 takes the Draw tool's", min=0)
    side: EnumProperty(**SIDE)
    roof: BoolProperty(**ROOF)
    floor: BoolProperty(**FLOOR)

    def add(self, context: Context, corners: np.ndarray) -> None:
        thickness, height = wall_size(context.scene)
        sizes = self.thickness or thickness, self.height or height
        style = Style(*sizes, Kind[self.kind], self.side, self.roof, self.floor)
        add_colliders(context, _built(context, corners, style))


class BunkerCorner(bpy.types.PropertyGroup):
    location: FloatVectorProperty(description="At the foot of the walls", subtype="XYZ")


class BUNKER_OT_add_walls(Walls):
    """Add a wall from each corner to the next. End with the first corner to close the loop"""

    bl_idname = "bunker.add_walls"
    bl_label = "Add Walls"
    bl_options = {"REGISTER", "UNDO", "INTERNAL"}

    corners: CollectionProperty(
        type=BunkerCorner, description="In their order", options={"HIDDEN", "SKIP_SAVE"}
    )

    def run(self, context: Context) -> None:
        corners = np.reshape([corner.location[:] for corner in self.corners], (-1, 3))
        self.add(context, axes.to_game(corners))


class BUNKER_OT_add_ring(Walls):
    """Add a round or many-sided wall around the 3D cursor"""

    bl_idname = "bunker.add_ring"
    bl_label = "Add Ring"

    location: FloatVectorProperty(
        name="Centre",
        description="At the foot of the walls. The 3D cursor if not given",
        subtype="XYZ",
        options={"SKIP_SAVE"},
    )
    radius: FloatProperty(name="Radius", description="To a corner", min=0, options={"SKIP_SAVE"})
    sides: IntProperty(**SIDES)
    arc: FloatProperty(**ARC)
    yaw: FloatProperty(name="Yaw", description="From +X to the first corner", subtype="ANGLE")

    def run(self, context: Context) -> None:
        if not self.properties.is_property_set("location"):
            self.location = context.scene.cursor.location
        if not self.properties.is_property_set("radius"):
            self.radius = 2 * avatar_of(context.scene).eye
        centre = axes.to_game(self.location[:])
        self.add(context, _ring(centre, self.radius, self.sides, self.yaw, self.arc))


CLASSES = BunkerCorner, BUNKER_OT_add_walls, BUNKER_OT_add_ring
