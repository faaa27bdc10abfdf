"""The stages of drawing a box or a Ramp."""

import math
from collections.abc import Callable

import numpy as np
from bpy.types import Event

from ..core import ramp_shape
from ..core.editing import LEAST_SIZE
from ..core.errors import BadInput
from ..core.kinds import Kind
from ..core.level import Box, turn
from ..core.ramps import Ramp
from ..scene.editing import ramps
from ..scene.properties import as_decimal, avatar_of, wall_size
from ..scene.stored import Context, settings_of
from ..viewport import picking, sketch, view
from .base import add_colliders, select_only, target_collection
from .dragging import CLICK_PIXELS, Drag, is_enter, is_press, is_release, stepped
from .typed import Typed

UP = np.eye(3)[1]
_LEAST_SLOPE = 0.02  # a Ramp drawn flatter than this is asked for its height
_FLOOR_DEPTH = 0.1  # units: of a Floor that is drawn with no height


class Stroke:
    """One thing being drawn. `stage` follows the pointer, and is True when the thing is made."""

    numbers: tuple[str, ...] = ()
    hints = ""
    stage: Callable[[Context, Event], bool]

    def __init__(self, drag: Drag, context: Context, event: Event, pick: picking.Pick) -> None:
        self.drag, self.pick, self.yaw = drag, pick, pick.box.yaw if pick.box else 0.0
        self.kind = Kind[settings_of(context.scene).draw_kind]
        self.typed = drag.typed = Typed(*self.numbers)
        self.start = self.end = self.snapped(context, event, pick.point)
        self.stage, drag.hints = self.first, self.hints

    def first(self, context: Context, event: Event) -> bool:
        raise NotImplementedError

    def snapped(self, context: Context, event: Event, point: np.ndarray) -> np.ndarray:
        x, _, z = stepped(context, event, turn(point, -self.yaw))
        return turn((x, point[1], z), self.yaw)

    def on_floor(self, context: Context, event: Event) -> np.ndarray:
        point = picking.on_plane(picking.Pick(self.start, UP), *self.drag.ray(event))
        return self.end if point is None else self.snapped(context, event, point)

    def toward(self, start: np.ndarray, end: np.ndarray, number: str) -> np.ndarray:
        """`end`, or the point that way whose distance over the ground was typed."""
        step = (end - start) * (1, 0, 1)
        length = float(np.linalg.norm(step))
        way = step / length if length > LEAST_SIZE else turn((1, 0, 0), self.yaw)
        typed = self.typed.get(number, length)
        return end - step + way * typed if self.typed.has(number) else end

    def go_on(self, stage: Callable[[Context, Event], bool], event: Event, number: str) -> None:
        """To a stage that takes its number from the pointer's way up."""
        self.lifted = picking.along_line(self.end, UP, *self.drag.ray(event))
        self.stage, self.drag.hints = stage, f"Click at the {number.lower()}   Ctrl Snap"
        self.typed.go_to(number)

    def height(
        self, context: Context, event: Event, if_flat: float, number: str = "Height"
    ) -> float:
        """From straight above, the pointer tells none."""
        lifted = picking.along_line(self.end, UP, *self.drag.ray(event)) - self.lifted
        height = stepped(context, event, lifted)
        return self.typed.get(number, if_flat if abs(height) < LEAST_SIZE else height)


def is_confirmed(event: Event) -> bool:
    return is_press(event) or is_enter(event)


class BoxStroke(Stroke):
    numbers = "Width", "Depth", "Height"
    hints = "Drag the footprint   Ctrl Snap"

    def first(self, context: Context, event: Event) -> bool:
        self.end = self.on_floor(context, event)
        box = self._show(self.typed.get("Height", 0))
        if is_enter(event) and self.typed.has("Height"):
            return add_colliders(context, [(self.kind.label, box)])
        if is_release(event) or is_enter(event):
            self.go_on(self._raised, event, "Height")
        return False

    def _raised(self, context: Context, event: Event) -> bool:
        usual = -_FLOOR_DEPTH if self.kind is Kind.FLOOR else wall_size(context.scene)[1]
        box = self._show(self.height(context, event, usual))
        return is_confirmed(event) and add_colliders(context, [(self.kind.label, box)])

    def _show(self, height: float) -> Box:
        sides = zip(self.numbers, turn(self.end - self.start, -self.yaw)[::2])
        x, z = (math.copysign(1, side) * self.typed.get(name, abs(side)) for name, side in sides)
        end = self.start + turn((x, height, z), self.yaw)
        box = Box.around([self.start, end], self.yaw, self.kind)
        box = box._replace(size=np.maximum(box.size, LEAST_SIZE))
        sketch.shown = sketch.Sketch([box], end, sketch.size_words(box))
        return box


class RampStroke(Stroke):
    numbers = "Run", "Rise", "Width"
    hints = "Drag to the other end   Ctrl Snap"

    def first(self, context: Context, event: Event) -> bool:
        """On whatever is under the pointer, so that a drag from a floor to a ledge joins them."""
        pick, start = picking.surface(context, *self.drag.picking_ray(event)), self.start
        end = self.snapped(context, event, pick.point) if pick else self.on_floor(context, event)
        if pick and pick.box and end[1] - start[1] > LEAST_SIZE:
            end = ramp_shape.up_to_edge(start, end, pick.box)
        elif self.pick.box and start[1] - end[1] > LEAST_SIZE:
            start = ramp_shape.up_to_edge(end, start, self.pick.box)
        ramp = self._show(context, start, end)
        if not (is_release(event) or is_enter(event)):
            return False
        run, rise, _ = ramp_shape.box_of(ramp).size
        if run < LEAST_SIZE:
            raise BadInput("A Ramp's ends cannot be one above the other. Drag sideways too")
        self.start, self.end = start, end
        if rise <= _LEAST_SLOPE * run:
            self.go_on(self._raised, event, "Rise")
        elif is_enter(event) and self.typed.has("Width"):
            return self._add(context, ramp)
        else:
            self.go_on(self._widened, event, "Width")
        return False

    def _raised(self, context: Context, event: Event) -> bool:
        end = self.end + UP * self.height(
            context, event, math.dist(self.start, self.end) / 3, "Rise"
        )
        self._show(context, self.start, end)
        if is_confirmed(event):
            self.end = end
            self.go_on(self._widened, event, "Width")
        return False

    def _widened(self, context: Context, event: Event) -> bool:
        across = np.cross(self.toward(self.start, self.end, "Run") - self.start, UP)
        across /= np.linalg.norm(across) or 1
        aside = abs(picking.along_line(self.end, across, *self.drag.ray(event)))
        has_moved = aside > CLICK_PIXELS * view.pixel_size(self.drag.region, self.end)
        width = stepped(context, event, 2 * aside) * has_moved
        ramp = self._show(context, self.start, self.end, width)
        return is_confirmed(event) and self._add(context, ramp)

    def _show(
        self, context: Context, start: np.ndarray, end: np.ndarray, width: float = 0.0
    ) -> Ramp:
        end, rise = self.toward(start, end, "Run"), end[1] - start[1]
        end = end + UP * (self.typed.get("Rise", rise) - rise)
        foot, head = sorted([start, end], key=lambda point: point[1])
        width = abs(self.typed.get("Width", width or 4 * avatar_of(context.scene).radius))
        settings = settings_of(context.scene)
        ramp = Ramp(foot, head, width, as_decimal(settings.ramp_thickness), settings.ramp_treads)
        words = sketch.size_words(ramp_shape.box_of(ramp), True)
        sketch.shown = sketch.Sketch([], end, words, ramps=[ramp])
        return ramp

    def _add(self, context: Context, ramp: Ramp) -> bool:
        if ramp_shape.box_of(ramp).size.min() < LEAST_SIZE:
            raise BadInput("A Ramp's run, rise and width must be above zero")
        made = ramps.add(context.scene, ramp, target_collection(context))
        select_only(context.view_layer, [made])
        return True
