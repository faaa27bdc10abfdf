"""Choices and ranges that properties and operators share. Their numbers are the file format."""

import math
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    FloatProperty,
    StringProperty,
)

from ..core.kinds import DESCRIPTIONS, Kind
from ..core.ramps import MOST_TREADS

KIND_ITEMS = [(kind.name, kind.label, DESCRIPTIONS[kind], int(kind)) for kind in Kind]
MARKER_ITEMS = [
    ("SPAWN", "Spawn", "Where the avatar starts, facing the marker's +Y", 1),
    ("TARGET", "Target", "A dummy to shoot at, as big as the avatar", 2),
    ("SHOOTER", "Shooter", "Aims a live laser along its arrow, or at a target", 3),
]
MESH_ROLE_ITEMS = [
    ("NONE", "Model", "An ordinary part of the level, which needs colliders", 0),
    ("GROUND", "Ground", "Terrain that carries players and stops shots, in the level file", 4),
    ("DECORATION", "Decoration", "Needs no colliders, and is left out of fits and checks", 5),
]
FIT_ITEMS = [
    ("AUTO", "Auto", "As many boxes as the piece needs, tagged by what a player does there", 0),
    ("ONE_BOX", "One Box", "One box around the piece", 1),
    ("STEPS", "Steps", "Even steps along the piece's largest slope", 2),
    ("HAND", "By Hand", "You make this piece's colliders, and no fit touches them", 3),
]
DETAIL_ITEMS = [
    ("COARSER", "Coarser", "Fewer boxes: twice the tolerance", 1),
    ("NORMAL", "Normal", "The scene's tolerance", 0),
    ("FINER", "Finer", "Closer boxes: half the tolerance", 2),
]
DETAILS = {"COARSER": 2.0, "NORMAL": 1.0, "FINER": 0.5}
DRAW_MODE_ITEMS = [
    ("BOX", "Box", "Drag a footprint, then click at the height. A click selects a collider", 0),
    ("WALLS", "Walls", "Click corner after corner for a run of walls, then press Enter", 1),
    ("RAMP", "Ramp", "Draw a Ramp: drag from one end to the other, then click at the width", 2),
    ("RING", "Ring", "Drag from the centre to a corner for a round or many-sided wall", 3),
]
SIDE_ITEMS = [
    ("MIDDLE", "Middle", "The walls stand half on each side of the line", 0),
    ("OUTER", "Outer Face", "The walls stand inside the line, as on a model's outer corners", 1),
    ("INNER", "Inner Face", "The walls stand outside the line, as around a room's corners", 2),
]
# Of the Draw tool, and of the operators that do the same for scripts.
SIDE: dict[str, Any] = {"name": "Line", "description": "What the line is", "items": SIDE_ITEMS}
ROOF: dict[str, Any] = {"name": "Roof", "description": "Cover the outline with a few Solid boxes"}
FLOOR: dict[str, Any] = {"name": "Floor", "description": "Lay a few Floor boxes under the outline"}
SIDES: dict[str, Any] = {
    "name": "Sides",
    "description": "How many walls the ring has",
    "default": 8,
    "min": 1,
    "max": 128,
}
ARC: dict[str, Any] = {
    "name": "Arc",
    "description": "How far round the ring goes. Below 0 it goes clockwise",
    "subtype": "ANGLE",
    "default": math.tau,
    "min": -math.tau,
    "max": math.tau,
}
THICKNESS: dict[str, Any] = {
    "name": "Slab Thickness",
    "description": "Makes the Ramp a slab to walk under, this thick straight down. At 0 it is "
    "solid down to its foot",
    "min": 0,
    "max": 1e6,
    "precision": 3,
}
TREADS: dict[str, Any] = {
    "name": "Treads",
    "description": "Makes the Ramp stairs with this many treads. At 0 it is a slope, with as few "
    "as the avatar needs",
    "min": 0,
    "max": MOST_TREADS,
}


def path_property(tip: str, *options: str, subtype: Any = "FILE_PATH", **more: Any) -> Any:
    flags: Any = {*options, *["PATH_SUPPORTS_BLEND_RELATIVE"] * (bpy.app.version >= (4, 5))}
    return StringProperty(name="File", description=tip, subtype=subtype, options=flags, **more)


def amount(name: str, tip: str, default: float, least: float = 0.0, **more: Any) -> Any:
    # No unit: the game and the glTF exporter ignore the scene's unit scale.
    more = {"precision": 3, "max": 1e6, **more}
    return FloatProperty(name=name, description=tip, default=default, min=least, **more)


def switch(name: str, tip: str, default: bool = False) -> Any:
    return BoolProperty(name=name, description=tip, default=default)
