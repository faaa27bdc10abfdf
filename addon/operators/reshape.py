"""Operators that turn boxes into other boxes."""

import math
from typing import Any

import numpy as np
from bpy.props import EnumProperty, FloatProperty, FloatVectorProperty
from bpy.types import Event, Object

from ..core import axes, editing
from ..core.errors import BadInput
from ..core.jobs import finish
from ..core.level import CORNERS, TRIANGLES, Box, Level, turn
from ..scene.editing import autofit, colliders
from ..scene.editing.handiwork import sparing_edits
from ..scene.reading import cache, labels, pieces
from ..scene.stored import Context, is_collider, is_ramp, tags
from ..viewport import draw, picking, sketch, view
from .base import Operator, chosen_colliders, counted, select_only
from .dragging import Drag, is_press, is_release, stepped

_EDGE_PIXELS = 8  # an opening this near an edge reaches it, and leaves no sliver


class BUNKER_OT_cut_opening(Drag):
    """Drag a rectangle on a collider to get the boxes around a door, a slit or a hatch"""

    bl_idname = "bunker.cut_opening"
    bl_label = "Cut Opening"
    bl_options = {"REGISTER", "UNDO"}
    hints = "Drag a rectangle on a collider; past its edge for a door   Ctrl Snap   Esc Cancel"

    start: FloatVectorProperty(name="From", description="One corner, on a face", subtype="XYZ")
    end: FloatVectorProperty(name="To", description="The opposite corner", subtype="XYZ")

    def begin(self, context: Context, event: Event) -> bool:
        self.pick: Any = None
        context.window.cursor_modal_set("CROSSHAIR")
        return True

    def follow(self, context: Context, event: Event) -> bool:
        if self.pick is None:
            self.region = view.region_under(context.area, event) or self.region
            if is_press(event) and (pick := picking.collider(context, *self.picking_ray(event))):
                if not is_collider(pick.obj):
                    name = getattr(pick.obj, "name", "")
                    raise BadInput(f'"{name}" is an instance. Cut its source instead')
                colliders.require_local([pick.obj])
                colliders.require_boxes([pick.obj], "cut")
                self.pick = pick
            return False
        box, point = self.pick.box, picking.on_plane(self.pick, *self.ray(event))
        points = [self.pick.point, self.pick.point if point is None else point]
        low, high = box.span()
        near = np.minimum(_EDGE_PIXELS * view.pixel_size(self.region, points[0]), box.size / 10)
        raw = turn(points, -box.yaw)
        local = np.clip(low + stepped(context, event, raw - low), low, high)
        local = np.where(raw < low + near, low, np.where(raw > high - near, high, local))
        start, end = turn(local, box.yaw)
        hole = Box.around([start, end], box.yaw)
        across = np.abs(turn(self.pick.normal, -box.yaw)) < 0.5
        words = " × ".join(f"{side:.3f}" for side in hole.size[[0, 2, 1]][across[[0, 2, 1]]])
        sketch.shown = sketch.Sketch([hole], end, words, draw.WHITE)
        if not is_release(event):
            return False
        self.start, self.end = axes.to_blender([start, end]).tolist()
        select_only(context.view_layer, [self.pick.obj])
        self.run(context)
        return True

    def run(self, context: Context) -> None:
        ends = axes.to_game([self.start[:], self.end[:]])
        # The redo panel undoes the selection too, so find the collider by where it is.
        snapshot, active = cache.current(context.view_layer), context.view_layer.objects.active
        level, objects = snapshot.level, snapshot.table.objects
        gaps = level.distances(slice(None), ends[0])
        rows = np.flatnonzero((gaps <= math.dist(*ends)) & (snapshot.sources == snapshot.roots))
        near: dict[Object, float] = {}
        for row in rows.tolist():  # a Ramp has several
            obj = objects[snapshot.sources[row]]
            near[obj] = min(gaps[row], near.get(obj, math.inf))
        boxes = {obj: colliders.read(obj)[0] for obj in near if obj.visible_get()}
        touched = [obj for obj in boxes if near[obj] < 0.01]
        touched.sort(key=lambda obj: (is_ramp(obj), obj != active))
        if not touched:
            raise BadInput("The opening's first corner is on no collider. Start it on a face")
        colliders.require_boxes(touched[:1], "cut")
        wall = boxes.pop(touched[0])
        cuts = {touched[0]: editing.cut_opening(wall, *ends)}
        for obj, box in boxes.items():
            if not is_ramp(obj) and (parts := editing.cut_alongside(box, wall, *ends)) is not None:
                cuts[obj] = parts
        colliders.require_local(cuts)
        made = [
            new
            for obj in cuts
            if cuts[obj]
            for new in colliders.become(context.scene, obj, cuts[obj])
        ]
        colliders.remove([obj for obj in cuts if not cuts[obj]])
        select_only(context.view_layer, made)


class BUNKER_OT_split(Operator):
    """Split each selected collider in two boxes that overlap a little"""

    bl_idname = "bunker.split"
    bl_label = "Split Colliders"

    axis: EnumProperty(
        name="Along",
        description="Which of the box's sides to divide",
        items=[
            ("LONGEST", "Longest Side", "Whichever side is longest"),
            *((name, name, f"The box's own {name}") for name in "XYZ"),
        ],
    )
    share: FloatProperty(
        name="At", description="Where along it", default=0.5, min=0.01, max=0.99, subtype="FACTOR"
    )

    def run(self, context: Context) -> None:
        boxes = {obj: colliders.editable_box(obj) for obj in chosen_colliders(context)}
        colliders.require_boxes(boxes, "split")
        made = []
        for obj, box in boxes.items():
            axis = int(box.size.argmax()) if self.axis == "LONGEST" else "XZY".index(self.axis)
            share = 1 - self.share if axis == 2 else self.share  # the game's Z is Blender's -Y
            made += colliders.become(context.scene, obj, editing.split(box, axis, share))
        select_only(context.view_layer, made)


class BUNKER_OT_merge(Operator):
    """Replace the selected colliders with one box around them, of the active one's kind"""

    bl_idname = "bunker.merge"
    bl_label = "Merge Colliders"

    def run(self, context: Context) -> None:
        active = context.view_layer.objects.active
        chosen = sorted(chosen_colliders(context), key=lambda obj: obj != active)
        if len(chosen) < 2:
            raise BadInput("Select two or more colliders")
        colliders.require_boxes(chosen, "merged")
        labels.require_one_group(chosen)
        boxes = [colliders.editable_box(obj) for obj in chosen]
        whole = editing.merged(boxes)
        if whole.size.prod() > 1.05 * sum(box.size.prod() for box in boxes):
            self.warn(["The merged box also fills space that was open"])
        colliders.remove(chosen[1:])
        colliders.place(chosen[0], whole)
        select_only(context.view_layer, chosen[:1])


class BUNKER_OT_ramp_to_steps(Operator):
    """Put Step colliders on each selected ramp, or in place of a tilted collider"""

    bl_idname = "bunker.ramp_to_steps"
    bl_label = "Ramp to Steps"

    rise: FloatProperty(
        name="Rise", description="The most that one step climbs. 0 suits the avatar", min=0, max=1e4
    )

    def run(self, context: Context) -> str:
        scene, selected = context.scene, context.selected_objects
        way = {"mode": "STEPS", "rise": self.rise}
        rise = autofit.rise_of(scene, way)
        # Its own steps stand for their ramp, so that a second click makes them again.
        ramps = [
            obj.parent if tags(obj).bunker_kind == "STEP" and obj.parent else obj
            for obj in selected
        ]
        soups = pieces.of_selection(context.view_layer, ramps)
        for obj in filter(is_collider, selected):
            if cube := colliders.cube_of(obj):
                soups[obj] = axes.to_game(axes.transform(cube[0], CORNERS))[TRIANGLES]
        stairs = {
            obj: steps for obj, soup in soups.items() if (steps := editing.ramp_steps(soup, rise))
        }
        if not stairs:
            raise BadInput("Select a sloped model or a tilted collider first")
        tilted = [obj for obj in stairs if is_collider(obj)]
        colliders.require_local(tilted)
        ramps = [obj for obj in stairs if obj not in tilted]
        ramps, warnings = sparing_edits(context.view_layer, ramps, True)
        self.warn(warnings)
        made = finish(
            autofit.refit(context.view_layer, {obj: soups[obj] for obj in ramps}, way, once=True)
        ).made
        for obj in tilted:
            level = Level.of(stairs[obj])
            for step in colliders.create(scene, level, colliders.beside(scene, obj), obj.parent):
                for name in ("bunker_group", "bunker_surface", "bunker_extra"):
                    setattr(step, name, getattr(obj, name))
                made.append(step)
        colliders.remove(tilted)
        select_only(context.view_layer, made)
        return f"Made {counted(len(made), 'step')}"


CLASSES = BUNKER_OT_cut_opening, BUNKER_OT_split, BUNKER_OT_merge, BUNKER_OT_ramp_to_steps
