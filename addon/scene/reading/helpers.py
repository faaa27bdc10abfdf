"""The objects that a player never sees. Fits, checks and model exports all leave them out."""

import re
from functools import cached_property

import bpy
from bpy.types import BooleanModifier, Object

from .object_table import MESH_INSTANCING

_HULL = re.compile(r"^(UCX|UBX|USP|UCP)_|-(conv)?colonly(\.\d+)?$", re.I)  # Unreal's and Godot's
_LOD = re.compile(r"(.*[_. -]|)LOD_?(\d+)(\.\d+)?", re.I)


def is_template(obj: Object) -> bool:
    """Whether its parent instances it. A render then shows the copies alone."""
    return obj.parent is not None and obj.parent.instance_type in MESH_INSTANCING


class Helpers:
    """Ask with `in`. It holds Blender data, so it is for use within one operation."""

    def __contains__(self, obj: Object) -> bool:
        return obj.hide_render or is_template(obj) or self.is_stand_in(obj)

    def is_stand_in(self, obj: Object) -> bool:
        """A Boolean cutter, a collision hull or a coarse LOD, which an instance hides too."""
        return obj in self._cutters or self._is_named_so(obj)

    def _is_named_so(self, obj: Object) -> bool:
        lod = _LOD.fullmatch(obj.name)
        if _HULL.search(obj.name) or (lod and int(lod[2]) > self._finest[lod[1].lower()]):
            return True
        # Importers put the name on an Empty, when a model has several meshes.
        return bool(obj.parent and obj.parent.type == "EMPTY" and self._is_named_so(obj.parent))

    @cached_property
    def _finest(self) -> dict[str, int]:
        """The lowest LOD of each model. The finest may have no number."""
        names = [name.lower() for name in bpy.data.objects.keys()]  # noqa: SIM118
        plain = {obj.name.lower() for obj in bpy.data.objects if obj.data}
        found: dict[str, int] = {}
        for lod in filter(None, map(_LOD.fullmatch, names)):
            first = 0 if lod[1][:-1] in plain else int(lod[2])
            found[lod[1]] = min(found.get(lod[1], first), first)
        return found

    @cached_property
    def _cutters(self) -> set[Object]:
        found: set[Object] = set()
        every = (modifier for obj in bpy.data.objects for modifier in obj.modifiers)
        for modifier in (own for own in every if isinstance(own, BooleanModifier)):
            if modifier.operand_type == "COLLECTION" and modifier.collection:
                found.update(modifier.collection.all_objects)
            elif modifier.object:
                found.add(modifier.object)
        return found


def without_helpers(objects: list[Object]) -> list[Object]:
    helpers = Helpers()
    return [obj for obj in objects if obj not in helpers]
