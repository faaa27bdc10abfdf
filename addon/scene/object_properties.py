"""What a .blend stores on each object. Names here are the file format: never change them."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Object

from ..core.extras import label_of
from ..core.level import MAX_BOXES
from .declarations import (
    DETAIL_ITEMS,
    FIT_ITEMS,
    KIND_ITEMS,
    MARKER_ITEMS,
    MESH_ROLE_ITEMS,
    THICKNESS,
    TREADS,
    amount,
)
from .stored import Context, tags


class BunkerPiece(bpy.types.PropertyGroup):
    piece: PointerProperty(type=bpy.types.Object, description="A piece that the box runs through")


def _changed(obj: Object, _context: Context) -> None:
    obj.update_tag(refresh={"OBJECT"})  # so that the overlay hears of changes made by scripts


def _chose_fit(obj: Object, context: Any) -> None:
    tags(obj).bunker_fit_once = False
    _changed(obj, context)


def _in_use(name: str) -> Any:
    def values(_obj: Object, _context: Context, _typed: str) -> list[str]:
        data = bpy.data
        kept = (
            label_of(tags(obj).bunker_extra, name.removeprefix("bunker_")) for obj in data.objects
        )
        return sorted({*(getattr(obj, name) for obj in data.objects), *kept} - {""})

    return values


def declared() -> dict[str, Any]:
    """Plain properties, not a group: reading a group would add data to the user's models."""
    quiet: Any = {"options": set(), "override": {"LIBRARY_OVERRIDABLE"}}
    shared = quiet | {"update": _changed}
    return {
        "bunker_kind": EnumProperty(
            name="Kind",
            description="What this box does to bullets and players",
            items=[("NONE", "Not a Collider", "An ordinary object", 0), *KIND_ITEMS],
            **shared,
        ),
        "bunker_enabled": BoolProperty(
            name="Enabled",
            description="Off leaves this collider out of the preview and the export",
            default=True,
            **shared,
        ),
        "bunker_ramp": BoolProperty(
            description="Whether this collider is a Ramp, which rises along its box's X", **shared
        ),
        "bunker_thickness": FloatProperty(**THICKNESS, **shared),
        "bunker_treads": IntProperty(**TREADS, **shared),
        "bunker_role": EnumProperty(
            name="Role",
            description="What this object means to the preview and the checks",
            items=[*MESH_ROLE_ITEMS, *MARKER_ITEMS],
            **shared,
        ),
        "bunker_order": IntProperty(
            name="Order", description="Lower numbers come first in the file", **shared
        ),
        "bunker_extra": StringProperty(
            name="Extra Fields", description="More fields for the file, as a JSON object", **shared
        ),
        "bunker_group": StringProperty(
            name="Group",
            description="Names a door or another thing that the game opens or moves as one. "
            "A piece's boxes inherit it",
            search=_in_use("bunker_group"),
            **shared,
        ),
        "bunker_surface": StringProperty(
            name="Surface",
            description="What it is made of, for footsteps and impacts. A piece's boxes inherit it",
            search=_in_use("bunker_surface"),
            **shared,
        ),
        "bunker_aim": PointerProperty(
            name="Aim At",
            description="The target whose head the laser follows. With none, it follows the arrow",
            type=bpy.types.Object,
            poll=lambda _, obj: getattr(obj, "bunker_role", "") == "TARGET",
        ),
        "bunker_fit": EnumProperty(
            name="Fit",
            description="How this piece is fitted",
            items=FIT_ITEMS,
            update=_chose_fit,
            **quiet,
        ),
        "bunker_fit_once": BoolProperty(
            description="One Box or Ramp to Steps set the way, so Auto-Fit need not keep it",
            **quiet,
        ),
        "bunker_fit_id": IntProperty(
            description="Equal on a piece and the boxes that were made for it", **quiet
        ),
        "bunker_detail": EnumProperty(
            name="Detail",
            description="How closely Auto follows this piece",
            items=DETAIL_ITEMS,
            default="NORMAL",
            **shared,
        ),
        "bunker_tolerance": amount(
            "Tolerance", "For this piece alone. 0 takes the scene's", 0.0, **shared
        ),
        "bunker_max_boxes": IntProperty(
            name="Most Boxes",
            description="For this piece alone. 0 takes the scene's",
            min=0,
            max=MAX_BOXES,
            **shared,
        ),
        "bunker_record": StringProperty(description="The piece as it was fitted", **quiet),
        "bunker_join": BoolProperty(
            description="Whether Join Neighbours may weld this box to other pieces'", **shared
        ),
        "bunker_shared": CollectionProperty(
            type=BunkerPiece, description="Format 1: the other pieces that this box runs across"
        ),
        "bunker_stamp": StringProperty(description="The box as it was generated", **quiet),
        "bunker_imported": StringProperty(description="Ground as it was imported", **quiet),
    }
