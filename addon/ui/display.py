"""How the colliders are shown: beside Fit in the tab, and in Blender's Overlays menu."""

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty
from bpy.types import UILayout, WindowManager

from ..scene import results
from ..scene.reading import cache
from ..scene.reading.snapshot import Snapshot
from ..scene.stored import Context, current_context, settings_of
from ..viewport import height_cut
from .widgets import Drawn, paragraph

_THICKET = 50  # parent lines
_ABOVE_THE_EYE = 1.2  # eye heights over the 3D cursor, where a new cut starts: under most ceilings


def draw_switch(layout: UILayout, context: Context) -> None:
    row = layout.row(align=True)
    row.emboss = "NORMAL"
    row.prop(settings_of(context.scene), "show_overlay", text="", icon="OVERLAY")
    row.popover("BUNKER_PT_display", text="View")
    layout.separator()


def offer_to_hide_parent_lines(layout: UILayout, context: Context, snapshot: Snapshot) -> None:
    """Blender dashes a line from each box to its piece. That setting is the user's to change."""
    overlay, table = context.space_data.overlay, snapshot.table
    if overlay.show_relationship_lines and overlay.show_overlays:
        count = cache.kept(
            context.view_layer, "children", lambda: ((table.kinds > 0) & (table.parents >= 0)).sum()
        )
        if count >= _THICKET:
            layout.prop(
                overlay, "show_relationship_lines", text="Hide Parent Lines", invert_checkbox=True
            )


class BUNKER_PT_display(Drawn, bpy.types.Panel):
    """How the colliders are shown"""

    bl_label = "Colliders"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    bl_ui_units_x = 13

    def draw(self, context: Context) -> None:
        layout = self.layout
        settings, space, manager = (
            settings_of(context.scene),
            context.space_data,
            context.window_manager,
        )
        layout.prop(settings, "show_overlay")
        column = layout.column()
        column.active = settings.show_overlay
        row = column.row()
        row.prop(settings, "colliders_only")
        row.prop(settings, "xray")
        column.row().prop(settings, "color_by", expand=True)
        column.prop(settings, "opacity")
        row = layout.row()
        row.prop(manager, "bunker_use_cut")
        if _height() is not None:
            row.prop(manager, "bunker_cut", text="")
            if space.shading.type not in ("SOLID", "WIREFRAME") and not settings.colliders_only:
                paragraph(
                    layout, context, "Blender cuts models in Solid and Wireframe shading only."
                )
        row = layout.row()
        row.prop(space.overlay, "show_relationship_lines", text="Parent Lines")
        row.prop(settings, "show_handles")
        row = layout.row(align=True)
        row.operator("bunker.floor_map", text="Show Mismatch").mode = "MISMATCH"
        if results.of(context.scene).shown_map is not None:
            row.operator("bunker.floor_map", text="", icon="X").mode = "NONE"


def in_overlays_menu(panel: Drawn, context: Context) -> None:
    row = panel.layout.row()
    row.prop(settings_of(context.scene), "show_overlay")
    row.popover("BUNKER_PT_display", text="View")


def _height() -> float | None:
    return height_cut.of(getattr(bpy.context.space_data, "region_3d", None))


def _set_cut(_manager: WindowManager, height: float | None) -> None:
    if bpy.context.area and bpy.context.area.type == "VIEW_3D":
        height_cut.cut(bpy.context.area, height)


def _use_cut(manager: WindowManager, on: bool) -> None:
    scene = current_context().scene
    _set_cut(
        manager, scene.cursor.location.z + _ABOVE_THE_EYE * settings_of(scene).eye if on else None
    )


def add_properties() -> None:
    manager: Any = bpy.types.WindowManager
    manager.bunker_use_cut = BoolProperty(
        name="Height Cut",
        description="Hide all above a height in this viewport, to look into one storey",
        get=lambda _: _height() is not None,
        set=_use_cut,
    )
    manager.bunker_cut = FloatProperty(
        name="Height",
        description="All above this is cut away",
        step=10,
        get=lambda _: _height() or 0.0,
        set=_set_cut,
    )


def remove_properties() -> None:
    for name in ("bunker_use_cut", "bunker_cut"):
        delattr(bpy.types.WindowManager, name)
