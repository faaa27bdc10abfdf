"""From Face and Fit Here."""

import time
from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty, FloatVectorProperty
from bpy.types import Event

from ..core import axes
from ..core.errors import BadInput
from ..core.jobs import Job, finish
from ..core.level import MAX_COORDINATE
from ..scene.declarations import DETAIL_ITEMS, DETAILS
from ..scene.editing import local_fit
from ..scene.editing.generated import Wanted
from ..scene.editing.journal import Journal
from ..scene.reading import cache, pieces
from ..scene.stored import Context, is_collider
from ..simulation.rays import unit
from ..viewport import sketch, view
from .base import counted, select_only, tooltip
from .dragging import Drag, is_enter, is_press
from .long_running import LongOperator

_SLICE = 0.05  # seconds of fitting between two looks at the pointer

_NO_PART = "Select some of a piece's colliders, or some of its faces in Edit Mode"


class BUNKER_OT_from_face(Drag):
    """Click faces of a model. Each gets the boxes of its wall, floor or ramp, with the true \
thickness and the openings"""

    bl_idname = "bunker.from_face"
    bl_label = "Colliders from Face"
    bl_options = {"UNDO"}
    hints = "Click a Wall, Floor or Ramp   Enter Done"

    start: FloatVectorProperty(name="From", description="Where it is seen from", subtype="XYZ")
    end: FloatVectorProperty(name="To", description="A point on it, or before it", subtype="XYZ")

    def run(self, context: Context) -> str:
        layer, (start, end) = context.view_layer, axes.to_game([self.start[:], self.end[:]])
        faces, face = local_fit.Faces(layer), None
        if (np.abs([start, end]) < MAX_COORDINATE).all() and (start != end).any():
            face = faces.along(layer, start, unit(end - start))
        if face is None:
            raise BadInput("No model lies on the line from From toward To. Aim it at a face")
        select_only(layer, made := local_fit.add_from_face(layer, face, finish(faces.fitted(face))))
        return f"Added {counted(len(made))}"

    def begin(self, context: Context, event: Event) -> bool:
        self.faces = local_fit.Faces(context.view_layer)
        self.pointed: local_fit.Face | None = None
        self.clicked: list[local_fit.Face] = []
        self.jobs: dict[Any, Job[list[Wanted]]] = {}
        self.found: dict[Any, list[Wanted]] = {}
        self.taken: set[Any] = set()
        self.is_leaving = False
        self.timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window.cursor_modal_set("CROSSHAIR")
        return True

    def follow(self, context: Context, event: Event) -> bool:
        if event.type != "TIMER":
            self.region = view.region_under(context.area, event) or self.region
            self.pointed = self.faces.along(context.view_layer, *self.picking_ray(event))
            self.clicked += [self.pointed] if self.pointed and is_press(event) else []
            self.is_leaving |= is_enter(event)
        sketch.shown = None
        if face := next(iter(self.clicked), self.pointed):
            name = self.faces.name_of(face)
            progress = self._advance(face, name) if event.type == "TIMER" else 0.0
            if name in self.found and self.clicked:
                self._add(context, self.clicked.pop(0), name)
            elif name not in self.taken:
                _show(face, self.found.get(name), progress)
        return self.is_leaving and not self.clicked

    def _advance(self, face: local_fit.Face, name: Any) -> float:
        job, progress = self.jobs.setdefault(name, self.faces.fitted(face)), 0.0
        deadline = time.monotonic() + _SLICE
        try:
            while name not in self.found and time.monotonic() < deadline:
                progress = next(job)
        except StopIteration as done:
            self.found[name] = done.value
        return progress

    def _add(self, context: Context, face: local_fit.Face, name: Any) -> None:
        """As an undo step of its own, which stays however the tool is left."""
        if name in self.taken:
            return
        try:
            made = local_fit.add_from_face(context.view_layer, face, self.found[name])
        except BadInput as error:
            self.caution(str(error))
            return
        select_only(context.view_layer, made)
        self.taken.add(name)
        self.finish(None)
        self.journal = Journal()
        bpy.ops.ed.undo_push(message=self.bl_label)

    def modal(self, context: Context, event: Event) -> set[Any]:
        result = super().modal(context, event)
        return {"CANCELLED"} if "FINISHED" in result else result  # or Blender adds an empty step

    def cancel(self, context: Context) -> None:
        context.window_manager.event_timer_remove(self.timer)
        super().cancel(context)


def _show(face: local_fit.Face, wanted: list[Wanted] | None, progress: float) -> None:
    words = f"Fitting {progress:.0%}" if wanted is None else counted(len(wanted))
    boxes = [one.box for one in wanted or () if not one.ramp]
    ramps = [one.ramp for one in wanted or () if one.ramp]
    sketch.shown = sketch.Sketch(boxes, face.point, words, ramps=ramps)


class BUNKER_OT_fit_here(LongOperator):
    """Fit again what lies under the selected colliders, or the selected faces in Edit Mode, and \
leave the rest as it is"""

    bl_idname = "bunker.fit_here"
    bl_label = "Fit Here"
    modes = ("OBJECT", "EDIT_MESH")

    detail: EnumProperty(
        name="Detail",
        description="Compared with the rest of the piece",
        items=DETAIL_ITEMS,
        default="NORMAL",
    )

    @classmethod
    def lacks(cls, context: Context) -> str:
        return (
            ""
            if context.mode != "OBJECT" or any(map(is_collider, context.selected_objects))
            else _NO_PART
        )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return f"{cls.__doc__}.\n{tooltip(DETAIL_ITEMS, properties.detail)}"

    def work(self, context: Context) -> Job[str]:
        layer, faces = context.view_layer, {}
        chosen = [obj for obj in context.selected_objects if is_collider(obj)]
        if context.mode == "EDIT_MESH":
            every = {obj: pieces.selected_faces(obj) for obj in context.objects_in_mode}
            chosen, faces = [], {obj: soup for obj, soup in every.items() if len(soup)}
        if not chosen and not faces:
            raise BadInput(_NO_PART)
        if faces:  # Edit Mode's undo cannot take a new object back
            bpy.ops.object.mode_set(mode="OBJECT")
            cache.clear()
        made = yield from local_fit.fit_here(layer, chosen, faces, DETAILS[self.detail])
        if not faces:
            select_only(layer, made)
        return f"Fitted {counted(len(made))}" + ". Tab returns to Edit Mode" * bool(faces)


CLASSES = BUNKER_OT_from_face, BUNKER_OT_fit_here
