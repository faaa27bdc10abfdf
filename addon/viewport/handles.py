"""Six face handles and a yaw ring on the active collider."""

from typing import Any

import bpy
import numpy as np
from bpy.types import KeyConfig, Object
from mathutils import Matrix

from ..core.editing import face_center, face_normal
from ..core.level import Box
from ..scene.editing import colliders
from ..scene.stored import Context, is_collider, is_ramp, settings_of
from . import sketch, view

FACES = [(axis, side) for axis in range(3) for side in (-1, 1)]
# The sine of the view's angle to the ring. At less, the ring lies across the top handle.
_LEAST_TILT = 0.35
_AXIS_COLORS = (1.0, 0.25, 0.3), (0.25, 0.55, 1.0), (0.55, 0.85, 0.1)  # Blender's X, Z and Y


def grip(obj: Object, box: Box, axis: int, side: int) -> np.ndarray:
    """Where a face's handle is. Two of a Ramp's would float, so they sit on its foot and head."""
    if is_ramp(obj) and (axis, side) in ((0, -1), (1, 1)):
        other = 1 - axis
        return face_center(box, axis, side) + face_normal(box, other, side) * box.size[other] / 2
    return face_center(box, axis, side)


class BUNKER_GGT_handles(bpy.types.GizmoGroup):
    bl_label = "Collider Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.view_layer.objects.active
        return (
            context.mode == "OBJECT"
            and settings_of(context.scene).show_handles
            and is_collider(obj)
            and not obj.library
            and obj.select_get()
            and obj.visible_get()
        )

    @classmethod
    def setup_keymap(cls, keyconfig: KeyConfig) -> Any:
        """The handles' own, since Blender's for gizmos leaves out a press with Alt held."""
        keymap = keyconfig.keymaps.new(cls.bl_label, space_type="VIEW_3D", region_type="WINDOW")
        if not keymap.keymap_items:
            keymap.keymap_items.new("gizmogroup.gizmo_tweak", "LEFTMOUSE", "PRESS", any=True)
        return keymap

    def setup(self, context: Context) -> None:
        gizmos: Any = self.gizmos
        for face, (axis, _) in enumerate(FACES):
            handle = gizmos.new("GIZMO_GT_move_3d")
            handle.draw_options, handle.scale_basis = {"FILL", "ALIGN_VIEW"}, 0.11
            handle.color = _AXIS_COLORS[axis]
            handle.target_set_operator("bunker.drag_face").face = face
        ring = gizmos.new("GIZMO_GT_dial_3d")
        ring.color, ring.line_width, ring.scale_basis = (0.6, 0.8, 1.0), 3, 0.7
        ring.target_set_operator("bunker.drag_yaw")
        for gizmo in gizmos:
            gizmo.alpha, gizmo.alpha_highlight, gizmo.color_highlight = 0.95, 1, (1, 1, 1)

    def draw_prepare(self, context: Context) -> None:
        obj = context.view_layer.objects.active
        if not is_collider(obj):
            return
        box, fault = colliders.read(obj)
        places = [*(grip(obj, box, *face) for face in FACES), face_center(box, 1, 1)]
        for gizmo, place in zip(self.gizmos, places):
            gizmo.matrix_basis = Matrix.Translation(view.vector(place))
            gizmo.hide = bool(fault) or bool(
                sketch.shown and (sketch.shown.boxes or sketch.shown.ramps)
            )
        ring = self.gizmos[len(FACES)]
        pixel = view.to_pixel(context.region, face_center(box, 1, 1))
        is_edge_on = pixel and abs(view.ray_at(context.region, pixel[:])[1][1]) < _LEAST_TILT
        ring.hide |= bool(is_edge_on) and not ring.is_modal
