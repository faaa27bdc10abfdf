"""Operators that make Ramps."""

import numpy as np
from bpy.props import FloatProperty, FloatVectorProperty, IntProperty

from ..core import axes, ramp_shape
from ..core.errors import BadInput
from ..core.level import MAX_COORDINATE
from ..core.ramps import Ramp
from ..scene.declarations import THICKNESS, TREADS
from ..scene.editing import ramps
from ..scene.properties import avatar_of
from ..scene.stored import Context
from .base import Operator, counted, select_only, target_collection

NO_SLOPE = "Select a sloped model or a tilted collider first"


class BUNKER_OT_add_ramp(Operator):
    """Add a Ramp at the 3D cursor: a slope or stairs, exported as boxes that suit the avatar"""

    bl_idname = "bunker.add_ramp"
    bl_label = "Add Ramp"

    start: FloatVectorProperty(
        name="Start",
        description="The middle of the slope's edge at one end. The 3D cursor if not given",
        subtype="XYZ",
        options={"SKIP_SAVE"},
    )
    end: FloatVectorProperty(
        name="End",
        description="The middle of its other edge, higher or lower",
        subtype="XYZ",
        options={"SKIP_SAVE"},
    )
    width: FloatProperty(name="Width", description="From side to side", options={"SKIP_SAVE"})
    thickness: FloatProperty(**THICKNESS, options={"SKIP_SAVE"})
    treads: IntProperty(**TREADS, options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        avatar, is_given = avatar_of(context.scene), self.properties.is_property_set
        if not is_given("start"):
            self.start = context.scene.cursor.location
        if not is_given("end"):
            rise = round(avatar.eye * 0.6, 1) or avatar.eye
            self.end = np.add(self.start[:], (3 * rise, 0, rise)).tolist()
        if not is_given("width"):
            self.width = 4 * avatar.radius
        if not (
            np.abs([*self.start, *self.end, self.width, self.thickness]) < MAX_COORDINATE
        ).all():
            raise BadInput("Start, End, Width and Slab Thickness must be finite numbers")
        foot, head = sorted(axes.to_game([self.start[:], self.end[:]]), key=lambda end: end[1])
        ramp = Ramp(foot, head, self.width, self.thickness, self.treads)
        faults = (
            "Start and End are one above the other. Move one sideways",
            "Start and End are at one height. Raise one, or add a Floor box",
            "Width must be above zero",
        )
        for side, message in zip(ramp_shape.box_of(ramp).size, faults):
            if side < 1e-3:
                raise BadInput(message)
        select_only(
            context.view_layer, [ramps.add(context.scene, ramp, target_collection(context))]
        )


class BUNKER_OT_convert_to_ramp(Operator):
    """Put a Ramp on each selected model's largest slope, or in place of a tilted collider. \
The model is then fitted By Hand"""

    bl_idname = "bunker.convert_to_ramp"
    bl_label = "Convert to Ramp"
    with_no_selection = NO_SLOPE

    def run(self, context: Context) -> str:
        made, skipped = ramps.convert(context.view_layer, list(context.selected_objects))
        if not made:
            raise BadInput("\n".join(skipped) or NO_SLOPE)
        select_only(context.view_layer, made)
        self.warn(skipped)
        return f"Made {counted(len(made), 'Ramp')}"


CLASSES = BUNKER_OT_add_ramp, BUNKER_OT_convert_to_ramp
