"""Cut Opening."""

import math
from typing import Any

import numpy as np
from bpy.props import BoolProperty, FloatVectorProperty
from bpy.types import Event, Object

from ..core import axes
from ..core.cutting import Opening
from ..core.editing import LEAST_SIZE
from ..core.errors import BadInput
from ..core.level import MAX_COORDINATE, Box, turn
from ..scene.editing import colliders, openings
from ..scene.reading import cache
from ..scene.stored import Context, is_collider, is_ramp
from ..simulation.rays import unit
from ..viewport import draw, picking, sketch, view
from .base import counted, select_only
from .dragging import Drag, is_enter, is_press, is_release, stepped
from .typed import Typed

_EDGE_PIXELS = 8  # an opening this near an edge reaches it, and leaves no sliver
_ON_A_FACE = 0.01  # units


class BUNKER_OT_cut_opening(Drag):
    """Click a model's door or slit, or drag a rectangle on a collider, to cut it through every \
box of that wall"""

    bl_idname = "bunker.cut_opening"
    bl_label = "Cut Opening"
    bl_options = {"REGISTER", "UNDO"}
    hints = "Click a model's opening, or drag a rectangle on a collider   Ctrl Snap"

    start: FloatVectorProperty(name="From", description="One corner, on a face", subtype="XYZ")
    end: FloatVectorProperty(name="To", description="The opposite corner", subtype="XYZ")
    as_model: BoolProperty(
        name="As the Model",
        description="Take the model's own opening, which is seen by looking from From toward To",
        options={"SKIP_SAVE"},
    )

    def begin(self, context: Context, event: Event) -> bool:
        self.pick: Any = None
        self.is_dragged = False
        self.model = openings.model_rays(context.view_layer)
        context.window.cursor_modal_set("CROSSHAIR")
        return True

    def follow(self, context: Context, event: Event) -> bool:
        if self.pick is None:
            return self._hover(context, event)
        self.is_dragged |= self.has_moved(event) or bool(self.typed)
        if self.is_dragged:
            ends = self._rectangle(context, event)
        else:
            ends = np.array([self.pick.point, self.pick.point + self.ray(event)[1]])
        if not (is_release(event) or is_enter(event)):
            return False
        self.start, self.end = axes.to_blender(ends).tolist()
        self.as_model = not self.is_dragged
        select_only(context.view_layer, [self.pick.obj])
        self.run(context)
        return True

    def _hover(self, context: Context, event: Event) -> bool:
        self.region = view.region_under(context.area, event) or self.region
        origin, way = self.picking_ray(event)
        pick, sketch.shown = picking.collider(context, origin, way), None
        if pick is None or pick.obj is None:
            return False
        if is_press(event):
            if not is_collider(obj := pick.obj):
                raise BadInput(f'"{obj.name}" is an instance. Cut its source instead')
            self.pick, self.pressed = pick, (event.mouse_x, event.mouse_y)
            self.typed = Typed("Width", "Height")
        elif not is_collider(pick.obj) or is_ramp(pick.obj) or pick.obj.library:
            return False
        wall, found = openings.seen_through(
            context.view_layer, self.model, pick.obj, pick.point, way
        )
        if found:
            _show(context, wall, found, pick.point, "  as the model")
        return False

    def _rectangle(self, context: Context, event: Event) -> np.ndarray:
        box, point = self.pick.box, picking.on_plane(self.pick, *self.ray(event))
        raw = turn([self.pick.point, self.pick.point if point is None else point], -box.yaw)
        low, high = box.span()
        near = np.minimum(
            _EDGE_PIXELS * view.pixel_size(self.region, self.pick.point), box.size / 10
        )
        ends = low + stepped(context, event, raw - low)
        ends = np.where(abs(raw - low) < near, low, np.where(abs(raw - high) < near, high, ends))
        ends[0] = ends[0].clip(low, high)
        across = _across(int(np.abs(turn(self.pick.normal, -box.yaw)).argmax()))
        for name, axis in zip(self.typed.names, across):
            side = ends[1, axis] - ends[0, axis]
            ends[1, axis] = ends[0, axis] + math.copysign(1, side) * self.typed.get(name, abs(side))
        has_area = np.ptp(ends.clip(low, high), axis=0)[across].min() >= LEAST_SIZE
        ends, sketch.shown = turn(ends, box.yaw), None
        if has_area:
            wall = openings.wall_around(
                context.view_layer, self.pick.obj, ends[0], math.dist(*ends)
            )
            _show(context, wall, Opening.drawn(box, *ends), ends[1])
        return ends

    def run(self, context: Context) -> None:
        layer, (start, end) = context.view_layer, axes.to_game([self.start[:], self.end[:]])
        if not (np.abs([start, end]) < MAX_COORDINATE).all():
            raise BadInput("From and To must be finite numbers")
        if self.as_model:
            way = unit(end - start)
            first, point = openings.first_along(layer, start - way * _ON_A_FACE, way)
            return select_only(layer, openings.open_as_model(layer, first, point, way))
        wall = openings.wall_around(
            layer, _touched(context, start, end), start, math.dist(start, end)
        )
        opening = Opening.drawn(wall.boxes[0], start, end)
        if not any(openings.planned(layer, wall, opening).parts.values()):
            raise BadInput("The opening is as big as the box. Delete the box instead")
        return select_only(layer, openings.cut(layer, wall, opening))


def _across(through: int) -> list[int]:
    """Width first."""
    return [axis for axis in (0, 2, 1) if axis != through]


def _show(
    context: Context, wall: openings.Wall, opening: Opening, at: np.ndarray, more: str = ""
) -> None:
    parts, hole = openings.planned(context.view_layer, wall, opening)
    if parts:
        width, height = hole.size[_across(opening.through)]
        words = f"{width:.3f} × {height:.3f}{more}, through {counted(len(parts), 'box')}"
        cut: list[Box] = [wall.boxes[number] for number in parts]
        sketch.shown = sketch.Sketch([hole], at, words, draw.WHITE, outlined=cut)


def _touched(context: Context, point: np.ndarray, end: np.ndarray) -> Object:
    """The redo panel undoes the selection too, so the collider is found by where it is."""
    snapshot, active = cache.current(context.view_layer), context.view_layer.objects.active
    is_touched = snapshot.level.distances(slice(None), point) < _ON_A_FACE
    sources = snapshot.sources[is_touched & (snapshot.sources == snapshot.roots)]
    found = [obj for row in sources.tolist() if (obj := snapshot.table.objects[row]).visible_get()]
    if not found:
        raise BadInput("The opening's first corner is on no collider. Start it on a face")

    def rank(obj: Object) -> tuple[bool, ...]:
        box = colliders.read(obj)[0]  # at a wall's foot, the floor is touched too
        sides = np.ptp(np.clip(box.local([point, end]), -box.size / 2, box.size / 2), axis=0)
        is_flat = np.abs(box.local(end) - box.local(point))[sides.argmin()] < _ON_A_FACE
        return is_ramp(obj), np.median(sides) < LEAST_SIZE, not is_flat, obj != active

    return min(found, key=rank)


CLASSES = (BUNKER_OT_cut_opening,)
