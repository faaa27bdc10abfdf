"""Making spawns, targets and shooters."""

import math
from typing import Any

import bpy
from bpy.types import Collection, Object

from ..stored import tags


def create(
    collection: Collection, role: str, location: Any, yaw: float = 0.0, name: str = ""
) -> Object:
    """An Empty, so that no model exporter shows it."""
    obj = bpy.data.objects.new(name or role.title(), None)
    tags(obj).bunker_role, obj.location, obj.hide_render = role, location, True
    obj.empty_display_type = "SINGLE_ARROW" if role == "SHOOTER" else "PLAIN_AXES"
    obj.rotation_euler = -math.pi / 2 if role == "SHOOTER" else 0, 0, yaw
    collection.objects.link(obj)
    return obj
