"""Operators that turn boxes into other boxes."""

from bpy.props import EnumProperty, FloatProperty

from ..core import axes, editing
from ..core.errors import BadInput
from ..core.jobs import finish
from ..core.level import CORNERS, TRIANGLES, Level
from ..scene.editing import autofit, colliders
from ..scene.editing.handiwork import sparing_edits
from ..scene.reading import labels, pieces
from ..scene.stored import Context, is_collider, tags
from .base import OnColliders, Operator, chosen_colliders, counted, select_only
from .ramps import NO_SLOPE


class BUNKER_OT_split(OnColliders):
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


class BUNKER_OT_merge(OnColliders):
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
    with_no_selection = NO_SLOPE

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
            raise BadInput(NO_SLOPE)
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


CLASSES = BUNKER_OT_split, BUNKER_OT_merge, BUNKER_OT_ramp_to_steps
