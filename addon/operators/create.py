"""Operators that make colliders and markers."""

from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty
from bpy.types import Object, Scene

from ..core import axes
from ..core.avatar import GAME
from ..core.errors import BadInput
from ..core.jobs import finish
from ..core.kinds import Kind
from ..core.level import Box, Level
from ..fitting.single import one_box
from ..scene.declarations import KIND_ITEMS, MARKER_ITEMS
from ..scene.editing import autofit, colliders, convert, generated, new_markers, sample
from ..scene.editing.handiwork import sparing_edits
from ..scene.properties import avatar_of
from ..scene.reading import labels, pieces
from ..scene.stored import Context, is_collider, settings_of, tags
from .base import Operator, counted, select_only, target_collection, tooltip

NO_PIECE = "Select a model with faces first. Ground and decoration are not fitted"

_NO_SHAPE = "Select box-shaped meshes or cube Empties first"

_NO_ORIGINAL = "Make a piece that has colliders the active object first"


def kind_property() -> Any:
    return EnumProperty(
        name="Kind", description="What the box does to bullets and players", items=KIND_ITEMS
    )


class BUNKER_OT_add_box(Operator):
    """Add a box collider at the 3D cursor"""

    bl_idname = "bunker.add_box"
    bl_label = "Add Box Collider"

    kind: kind_property()
    location: FloatVectorProperty(
        name="Position",
        description="The middle of the box. The 3D cursor if not given",
        subtype="XYZ",
        options={"SKIP_SAVE"},
    )
    size: FloatVectorProperty(
        name="Size", description="Full width, depth and height", subtype="XYZ", default=(2, 2, 2)
    )
    yaw: FloatProperty(name="Yaw", description="The turn about the vertical axis", subtype="ANGLE")

    def run(self, context: Context) -> None:
        if not self.properties.is_property_set("location"):
            self.location = context.scene.cursor.location
        size = np.abs(self.size)
        if not (np.abs([*self.location, *size, self.yaw]) < 1e9).all() or size.min() < 1e-4:
            raise BadInput("Size must be above zero on every side, and every number finite")
        kind = Kind[self.kind]
        level = Level.of([axes.box_from_blender(self.location, size, self.yaw, kind)], [kind.label])
        made = colliders.create(context.scene, level, [target_collection(context)])
        select_only(context.view_layer, made)


class BUNKER_OT_fit(Operator):
    """Wrap each selected piece, or the selection in Edit Mode, in one upright box"""

    bl_idname = "bunker.fit"
    bl_label = "Fit One Box"
    modes = ("OBJECT", "EDIT_MESH")

    mode: EnumProperty(
        name="Around",
        description="What one box goes around",
        items=[
            ("EACH", "Each Piece", "One box for each selected piece"),
            ("ALL", "Whole Selection", "One box around everything selected"),
        ],
    )
    align: EnumProperty(
        name="Align",
        description="Which way the box may turn",
        items=[
            ("TIGHT", "Tightest", "At whichever yaw makes it smallest"),
            ("WORLD", "World", "Along the world's axes"),
        ],
    )
    padding: FloatProperty(
        name="Padding",
        description="Extra room on every side",
        soft_min=0,
        min=-1e4,
        max=1e4,
        step=1,
    )
    kind: EnumProperty(
        name="Kind",
        description="What the box does to bullets and players",
        items=[("AUTO", "By Shape", "Floor or Solid for a slab, otherwise Wall", 0), *KIND_ITEMS],
    )

    @classmethod
    def lacks(cls, context: Context) -> str:
        return "" if context.mode != "OBJECT" or context.selected_objects else NO_PIECE

    def _box(self, scene: Scene, points: np.ndarray, piece: Object) -> Box:
        yaw = pieces.yaw_of(piece) if self.align == "TIGHT" else None
        kind = None if self.kind == "AUTO" else Kind[self.kind]
        return one_box(points, avatar_of(scene), yaw, self.padding, kind, settings_of(scene).plane)

    def run(self, context: Context) -> str:
        scene, active = context.scene, context.view_layer.objects.active
        if context.mode == "EDIT_MESH" and active:
            points = np.vstack([pieces.selected_points(obj) for obj in context.objects_in_mode])
            if not len(points):
                raise BadInput(f'Select some vertices of "{active.name}" first')
            # Edit Mode's undo cannot take a new object back.
            bpy.ops.object.mode_set(mode="OBJECT")
            generated.attach(scene, active, [self._box(scene, points, active)])
            return "Fitted 1 collider. Tab returns to Edit Mode"
        soups = selected_pieces(context)
        if self.mode == "ALL":
            labels.require_one_group(list(soups))
            piece = active if active in soups else next(iter(soups))
            made = generated.attach(scene, piece, [self._box(scene, pieces.joined(soups), piece)])
        else:
            chosen, warnings = sparing_edits(context.view_layer, list(soups), True)
            way = {
                "mode": "ONE_BOX",
                "align": self.align,
                "padding": self.padding,
                "kind": self.kind,
            }
            job = autofit.refit(
                context.view_layer, {piece: soups[piece] for piece in chosen}, way, once=True
            )
            made = finish(job).made
            self.warn(warnings)
        select_only(context.view_layer, made or list(soups))
        return f"Fitted {counted(len(made))}"


def selected_pieces(context: Context) -> dict[Object, np.ndarray]:
    """A selected collider stands for its piece, so that a second click refits."""
    meant = (obj.parent if is_collider(obj) else obj for obj in context.selected_objects)
    selected = [obj for obj in meant if obj]
    soups = pieces.of_selection(context.view_layer, selected)
    if not soups:
        raise BadInput(NO_PIECE)
    return soups


class BUNKER_OT_convert(Operator):
    """Turn the selected box-shaped meshes and cube Empties into colliders"""

    bl_idname = "bunker.convert"
    bl_label = "Convert to Colliders"
    with_no_selection = _NO_SHAPE

    kind: kind_property()
    keep: BoolProperty(
        name="Keep Originals", description="Leave each object, and give it the collider as a child"
    )

    def run(self, context: Context) -> str:
        made, skipped = [], []
        for obj in [obj for obj in context.selected_objects if not is_collider(obj)]:
            try:
                made.append(convert.convert(context.view_layer, obj, Kind[self.kind], self.keep))
            except BadInput as error:
                skipped.append(str(error))
        if not made:
            raise BadInput("\n".join(skipped) or _NO_SHAPE)
        select_only(context.view_layer, made)
        self.warn(skipped)
        return f"Converted {len(made)}" + (f", and left {len(skipped)}" if skipped else "")


class BUNKER_OT_copy_to_duplicates(Operator):
    """Give this piece's colliders to every other object in the scene that shares its mesh"""

    bl_idname = "bunker.copy_to_duplicates"
    bl_label = "Copy Colliders to Duplicates"

    @classmethod
    def lacks(cls, context: Context) -> str:
        return "" if context.view_layer.objects.active else _NO_ORIGINAL

    def run(self, context: Context) -> str:
        piece = context.view_layer.objects.active
        piece = piece.parent if is_collider(piece) else piece
        if piece is None or piece.data is None or not generated.children_of([piece])[piece]:
            raise BadInput(_NO_ORIGINAL)
        others = [obj for obj in context.scene.objects if obj.data == piece.data and obj != piece]
        if not others:
            raise BadInput(f'Nothing shares the mesh of "{piece.name}". Alt+D makes such copies')
        others, warnings = sparing_edits(context.view_layer, others, True)
        self.warn(warnings)
        made = generated.copy_to(context.scene, piece, others)
        return f"Copied {counted(len(made))} to {counted(len(others), 'duplicate')}"


class BUNKER_OT_add_marker(Operator):
    """Add a marker at the 3D cursor"""

    bl_idname = "bunker.add_marker"
    bl_label = "Add Marker"

    role: EnumProperty(name="Marker", description="What it marks", items=MARKER_ITEMS)

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        tip = tooltip(MARKER_ITEMS, properties.role)
        return f"Add at the 3D cursor. {tip}"

    def run(self, context: Context) -> None:
        location = context.scene.cursor.location.copy()
        location.z += avatar_of(context.scene).eye if self.role == "SHOOTER" else 0
        marker = new_markers.create(target_collection(context), self.role, location)
        select_only(context.view_layer, [marker])


class BUNKER_OT_add_sample(Operator):
    """Add a walk-in bunker with colliders, a spawn and targets, sized for the reference game"""

    bl_idname = "bunker.add_sample"
    bl_label = "Add Sample Bunker"

    def run(self, context: Context) -> None:
        collection = sample.build(context.view_layer)
        if context.area and context.area.type == "VIEW_3D":
            view = context.space_data.region_3d
            if view and view.view_perspective != "CAMERA":
                view.view_location, view.view_distance = (0, -6, 3), 75
        select_only(
            context.view_layer, [o for o in collection.objects if tags(o).bunker_role == "SPAWN"]
        )
        if avatar_of(context.scene).eye != GAME.eye:
            self.warn(["The sample is sized for the Reference Game avatar preset"])


CLASSES = (
    BUNKER_OT_add_box,
    BUNKER_OT_fit,
    BUNKER_OT_convert,
    BUNKER_OT_copy_to_duplicates,
    BUNKER_OT_add_marker,
    BUNKER_OT_add_sample,
)
