"""Small pieces that the panels share."""

from typing import TYPE_CHECKING, Any

import blf
import bpy
from bpy.types import UILayout

from ..core.kinds import Kind
from ..scene.stored import Context

KIND_ICONS: dict[Kind, Any] = {
    Kind.WALL: "MOD_BUILD",
    Kind.FLOOR: "MESH_GRID",
    Kind.STEP: "IPO_CONSTANT",
    Kind.TOP: "AXIS_TOP",
    Kind.SOLID: "MESH_CUBE",
    Kind.FENCE: "MOD_LATTICE",
    Kind.CLIP: "GHOST_ENABLED",
    Kind.TRIGGER: "LIGHTPROBE_VOLUME",
}
RAMP_ICON: Any = "IPO_LINEAR"


class Drawn:
    """Blender sets the layout before it calls `draw`."""

    if TYPE_CHECKING:
        layout: UILayout


class Panel(Drawn, bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Colliders"


def paragraph(layout: UILayout, context: Context, text: str, indent: int = 0) -> None:
    """Labels do not wrap, so break the text to the sidebar's width."""
    scale = context.preferences.system.ui_scale or 1.0
    room = context.region.width - (62 + indent) * scale
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    lines = [""]
    for word in text.split():
        if lines[-1] and blf.dimensions(0, f"{lines[-1]} {word}")[0] > room:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".strip()
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in lines:
        column.label(text=line, translate=False)


def fields(layout: UILayout, owner: Any, *names: str) -> Any:
    column = layout.column(align=True)
    for name in names:
        column.prop(owner, name)
    return column
