"""Custom properties as a .glb's extras, which three.js hands to the game as `userData`."""

import json
from contextlib import suppress
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..reading.markers import LEVEL_EXTRA

# Blender's own settings, which its exporter leaves out too.
_SETTINGS = "_RNA_UI", "cycles", "cycles_visibility", "cycles_curves", "glTF2ExportSettings"


def of_object(obj: Object, labels: dict[str, str]) -> dict[str, Any]:
    extras = _properties(obj)
    for name, text in labels.items():
        if extras.get(name, text) != text:
            _set_aside(extras, name)
    bones = obj.data.bones if isinstance(obj.data, bpy.types.Armature) else ()
    return extras | labels | _by_name("bunkerBones", bones)


def of_scene(scene: Scene, objects: set[Object]) -> dict[str, Any]:
    """With those of the collections that hold the objects, which have no nodes."""
    holders = [
        c for c in bpy.data.collections if c.keys() and not objects.isdisjoint(c.all_objects)
    ]
    return _properties(scene) | _by_name("bunkerCollections", holders)


def set_pivots_aside(document: dict[str, Any]) -> None:
    """GLTFLoader takes a parent's `pivot` for its own, and moves that node and its first child."""
    for node in document["nodes"]:
        mesh = document["meshes"][node["mesh"]] if "mesh" in node else {}
        for owner in (node, mesh) if "children" in node else ():
            if "pivot" in owner.get("extras", ()):
                _set_aside(owner["extras"], "pivot")


def _set_aside(extras: dict[str, Any], name: str) -> None:
    free = name
    while free in extras:
        free += "_"
    extras[free] = extras.pop(name)


def _by_name(key: str, owners: Any) -> dict[str, Any]:
    found = {owner.name: own for owner in owners if (own := _properties(owner))}
    return {key: found} if found else {}


def _plain(value: Any) -> Any:
    if isinstance(value, bpy.types.ID):
        return value.name
    return value.to_dict() if hasattr(value, "to_dict") else list(value)


def _properties(owner: Any) -> dict[str, Any]:
    """Those that JSON can hold, less Blender's settings and this add-on's."""
    found = {}
    for name, value in owner.items():
        is_ours = name.startswith("bunker") and name in owner.bl_rna.properties
        if not is_ours and name not in (*_SETTINGS, LEVEL_EXTRA):
            with suppress(TypeError, ValueError):
                found[name] = json.loads(json.dumps(value, default=_plain, allow_nan=False))
    return found
