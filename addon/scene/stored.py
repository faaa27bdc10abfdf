"""Typed views of the add-on's own properties, which Blender's types do not know."""

from bpy.types import Object


def is_collider(obj: Object | None) -> bool:
    return obj is not None and obj.bunker_kind != "NONE"
