"""The objects that a player never sees. Fits, checks and model exports all leave them out."""

import re
from functools import cached_property

import bpy
from bpy.types import ID, BooleanModifier, Collection, NodeTree, Object

from ..stored import is_collider
from .object_table import MESH_INSTANCING

_HULL = re.compile(r"^(UCX|UBX|USP|UCP)_|-(conv)?colonly(\.\d+)?$", re.I)  # Unreal's and Godot's
_LOD = re.compile(r"(.*[_. -]|)LOD_?(\d+)(\.\d+)?", re.I)


def _is_outline(obj: Object) -> bool:
    return obj.display_type in ("WIRE", "BOUNDS")


def _reads(user: ID, obj: ID) -> bool:
    if isinstance(user, Object):
        return user.parent != obj and any(own.type == "NODES" for own in user.modifiers)
    return isinstance(user, NodeTree)


class Helpers:
    """Ask with `in`. It holds Blender data, so it is for use within one operation."""

    def __contains__(self, obj: Object) -> bool:
        return not self.is_part(obj, None)

    def is_part(self, obj: Object, whole: Object | Collection | None) -> bool:
        """Whether it shows in a piece or a kit, which may itself be kept out of renders."""
        if obj.hide_render or (obj in self._unrendered and whole not in self._unrendered):
            return False
        # A render shows only the copies of a child that its parent instances.
        if obj.parent and obj.parent.instance_type in MESH_INSTANCING and obj not in self._solid:
            return False
        return not (self.is_stand_in(obj) or (_is_outline(obj) and obj in self._node_inputs))

    def is_stand_in(self, obj: Object) -> bool:
        """A Boolean cutter, a collision hull or a coarse LOD, which Geometry Nodes hides too."""
        return (obj in self._cutters and obj not in self._solid) or self._is_named_so(obj)

    @cached_property
    def _solid(self) -> set[Object | None]:
        """Those that look like models, and that the designer has given colliders."""
        owners = {obj.parent for obj in bpy.data.objects if obj.parent and is_collider(obj)}
        return {obj for obj in owners if obj and not _is_outline(obj)}

    @cached_property
    def _unrendered(self) -> set[Object | Collection]:
        """The collections that are disabled in renders, and all that is only in those."""
        every = [*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)]
        off = {c for top in every if top.hide_render for c in (top, *top.children_recursive)}
        if not off:
            return set()
        elsewhere = {
            obj for collection in every if collection not in off for obj in collection.objects
        }
        return {*off, *(obj for collection in off for obj in collection.objects)} - elsewhere

    @cached_property
    def _node_inputs(self) -> set[ID]:
        """The outlines that Geometry Nodes reads, as for a Mesh Boolean."""
        outlines = [obj for obj in bpy.data.objects if _is_outline(obj) and not is_collider(obj)]
        users = bpy.data.user_map(subset=outlines) if outlines else {}
        return {obj for obj, own in users.items() if any(_reads(user, obj) for user in own)}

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
            if not (modifier.show_viewport or modifier.show_render):
                continue
            if modifier.operand_type == "COLLECTION" and modifier.collection:
                found.update(modifier.collection.all_objects)
            elif modifier.object:
                found.add(modifier.object)
        return found


def without_helpers(objects: list[Object]) -> list[Object]:
    helpers = Helpers()
    return [obj for obj in objects if obj not in helpers]
