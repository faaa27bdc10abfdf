"""What the operators that follow the pointer share, and those behind the handles."""

import math
from typing import Any

import numpy as np
from bpy.props import IntProperty
from bpy.types import Event

from ..core.editing import face_center, face_normal, resized
from ..core.errors import BadInput
from ..scene.editing import colliders
from ..scene.editing.journal import Journal
from ..scene.properties import as_decimal
from ..scene.reading import cache
from ..scene.stored import Context, is_collider, is_ramp, settings_of
from ..viewport import draw, picking, sketch, view
from ..viewport.handles import FACES, grip
from .base import Operator
from .typed import HINTS, Typed

CLICK_PIXELS = 8  # a press that moves no farther is a click
_SNAP_ANGLE = math.radians(15)


class Drag(Operator):
    """Subclasses write `begin` and `follow`. Cancelling takes back what they edit as they go."""

    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}
    hints = ""  # for the status bar

    def begin(self, context: Context, event: Event) -> bool:
        """False if there is nothing to do."""
        return True

    def follow(self, context: Context, event: Event) -> bool:
        """True when done."""
        raise NotImplementedError

    def run(self, context: Context) -> str | None:
        raise BadInput("This needs the pointer in a 3D Viewport")

    def ray(self, event: Event) -> tuple[np.ndarray, np.ndarray]:
        return view.pointer_ray(self.region, event)

    def picking_ray(self, event: Event) -> tuple[np.ndarray, np.ndarray]:
        return view.picking_ray(self.region, event)

    def has_moved(self, event: Event) -> bool:
        return math.dist(self.pressed, (event.mouse_x, event.mouse_y)) > CLICK_PIXELS * draw.scale()

    def _tell(self, context: Context) -> None:
        numbers = f"   {HINTS}" * bool(self.typed.names)
        context.workspace.status_text_set(f"{self.hints}{numbers}   Esc Cancel")
        context.area.header_text_set(self.typed.header or None)

    def is_cancel(self, event: Event) -> bool:
        return event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS"

    def invoke(self, context: Context, event: Event) -> set[Any]:
        if not context.area or context.area.type != "VIEW_3D":
            return self.execute(context)
        own = context.region and context.region.type == "WINDOW"
        self.region = context.region if own else view.main_region(context.area)
        self.journal, self.typed = Journal(), Typed()
        self.pressed = event.mouse_x, event.mouse_y
        try:
            if not self.begin(context, event):
                return {"CANCELLED"}
        except Exception as error:
            return self.refuse(error)
        self._tell(context)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        self.is_typing = self.typed.hear(event)
        if view.is_navigation(event) and event.type != "LEFTMOUSE" and not self.is_typing:
            return {"PASS_THROUGH"}
        result: Any = {"CANCELLED"}
        try:
            if self.is_cancel(event) or context.area is None:
                self.journal.roll_back()
            else:
                with self.journal:
                    is_done = self.follow(context, event)
                result = self.finish(None) if is_done else {"RUNNING_MODAL"}
                self._tell(context)
        except Exception as error:
            self.refuse(error)
        finally:
            if "RUNNING_MODAL" not in result:
                self.cancel(context)
        cache.redraw()
        return result

    def cancel(self, context: Context) -> None:
        sketch.shown = None
        if context.area:
            context.area.header_text_set(None)
        if context.window:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)


def is_release(event: Event) -> bool:
    return event.type == "LEFTMOUSE" and event.value == "RELEASE"


def is_press(event: Event) -> bool:
    return event.type == "LEFTMOUSE" and event.value == "PRESS"


def is_enter(event: Event) -> bool:
    return event.type in ("RET", "NUMPAD_ENTER") and event.value == "PRESS"


def stepped(context: Context, event: Event, values: Any) -> Any:
    """Rounded to the increment while Ctrl is held."""
    increment = as_decimal(settings_of(context.scene).increment)
    return np.round(values / increment) * increment if event.ctrl else values


class HandleDrag(Drag):
    number = ""  # what can be typed

    def begin(self, context: Context, event: Event) -> bool:
        if not is_collider(active := context.view_layer.objects.active):
            return False
        self.obj, self.box = active, colliders.editable_box(active)
        self.typed = Typed(self.number)
        self.grabbed = self.measure(event)
        self.planes: np.ndarray | None = None
        return True

    def measure(self, event: Event) -> float:
        raise NotImplementedError


class BUNKER_OT_drag_face(HandleDrag):
    """Drag this face. Alt moves the opposite one too, and Ctrl snaps"""

    bl_idname = "bunker.drag_face"
    bl_label = "Resize Collider"
    hints = "Alt From the Centre   Ctrl Snap to Faces and Increments"
    number = "Size"

    face: IntProperty(description="Which of the six faces", min=0, max=5)

    def measure(self, event: Event) -> float:
        line = face_normal(self.box, *FACES[self.face])
        return picking.along_line(
            grip(self.obj, self.box, *FACES[self.face]), line, *self.ray(event)
        )

    def follow(self, context: Context, event: Event) -> bool:
        if is_release(event) or is_enter(event):
            return True
        box, (axis, side) = self.box, FACES[self.face]
        half = box.size[axis] / 2
        reach = half + self.measure(event) - self.grabbed  # from the centre to the dragged face
        face = self._face_near(context, reach) if event.ctrl and not self.typed else None
        reach = reach if face is None else face
        length = 2 * reach if event.alt else reach + half
        length = stepped(context, event, length) if face is None else length
        box = resized(box, axis, side, self.typed.get("Size", length), event.alt)
        colliders.place(self.obj, box)
        words = sketch.size_words(box, is_ramp(self.obj)) + ("" if face is None else "  on a face")
        sketch.shown = sketch.Sketch([], grip(self.obj, box, axis, side), words)
        return False

    def _face_near(self, context: Context, reach: float) -> float | None:
        axis, side = FACES[self.face]
        if self.planes is None:
            self.planes = side * picking.parallel_faces(context, self.obj, self.box, axis)
        gaps = np.abs(self.planes - reach)
        within = picking.SNAP_PIXELS * view.pixel_size(
            self.region, face_center(self.box, axis, side)
        )
        return float(self.planes[gaps.argmin()]) if len(gaps) and gaps.min() < within else None


class BUNKER_OT_drag_yaw(HandleDrag):
    """Turn the collider about the vertical axis. Ctrl snaps to 15°"""

    bl_idname = "bunker.drag_yaw"
    bl_label = "Turn Collider"
    hints = "Ctrl Snap to 15°"
    number = "Yaw"

    def measure(self, event: Event) -> float:
        top = picking.Pick(face_center(self.box, 1, 1), np.eye(3)[1])
        point = picking.on_plane(top, *self.ray(event))
        if point is None:  # the ring is seen edge on
            return event.mouse_x / (100 * draw.scale())
        return math.atan2(top.point[2] - point[2], point[0] - top.point[0])

    def follow(self, context: Context, event: Event) -> bool:
        if is_release(event) or is_enter(event):
            return True
        yaw = math.remainder(self.box.yaw + self.measure(event) - self.grabbed, math.tau)
        yaw = round(yaw / _SNAP_ANGLE) * _SNAP_ANGLE if event.ctrl else yaw
        yaw = math.radians(self.typed.get("Yaw", math.degrees(yaw)))
        colliders.place(self.obj, self.box._replace(yaw=yaw))
        sketch.shown = sketch.Sketch([], face_center(self.box, 1, 1), f"{math.degrees(yaw):.1f}°")
        return False


CLASSES = BUNKER_OT_drag_face, BUNKER_OT_drag_yaw
