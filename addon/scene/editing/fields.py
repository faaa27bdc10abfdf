"""Position, size and yaw as fields. They store nothing, so they cannot drift from G, R and S."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import FloatProperty, FloatVectorProperty
from bpy.types import Object

from ...core import axes
from ...core.kinds import Kind
from ...core.level import Box
from ...core.upright import Fault
from ..stored import is_collider
from . import colliders

_NO_BOX = axes.box_from_blender((0, 0, 0), (0, 0, 0), 0, Kind.WALL)


def _field(part: str, show: Callable[[Any], Any], store: Callable[[Any], Any]) -> dict[str, Any]:
    def box_of(obj: Object) -> Box:
        return colliders.read(obj)[0] if is_collider(obj) else _NO_BOX

    def write(obj: Object, value: Any) -> None:
        if is_collider(obj) and can_edit(obj):
            colliders.place(obj, box_of(obj)._replace(**{part: store(value)}))

    return {"get": lambda obj: show(getattr(box_of(obj), part)), "set": write, "options": set()}


def can_edit(obj: Object) -> bool:
    sound = colliders.read(obj)[1] in (Fault.NONE, Fault.FLAT)
    return sound and not obj.library and obj.mode == "OBJECT"


def _properties() -> dict[str, Any]:
    vector: Any = {"subtype": "XYZ", "precision": 3, "step": 10}
    return {
        "bunker_position": FloatVectorProperty(
            name="Position",
            description="The middle of the box, in the world",
            **vector,
            **_field("center", lambda center: axes.to_blender(center).tolist(), axes.to_game),
        ),
        "bunker_size": FloatVectorProperty(
            name="Size",
            description="The box's full width, depth and height, in the world",
            min=0.001,
            **vector,
            **_field("size", lambda size: axes.swap_size(size).tolist(), axes.swap_size),
        ),
        "bunker_yaw": FloatProperty(
            name="Yaw",
            description="The turn about the vertical axis, in the world",
            subtype="ANGLE",
            step=100,
            **_field("yaw", float, float),
        ),
    }


def register() -> None:
    for name, prop in _properties().items():
        setattr(bpy.types.Object, name, prop)


def unregister() -> None:
    for name in _properties():
        delattr(bpy.types.Object, name)
