"""A level file's ground, as Ground models."""

import json

import bpy
from bpy.types import Collection, Object

from ...core import axes
from ...core.ground_mesh import GroundMesh, digest, indexed
from ..stored import tags


def not_among(own: tuple[GroundMesh, ...], meshes: tuple[GroundMesh, ...]) -> list[GroundMesh]:
    """Those with no namesake of the same shape, as Blender will hold them."""
    present = {(mesh.name, digest(mesh.triangles)) for mesh in own}
    held = (GroundMesh(mesh.name, *indexed(mesh.triangles), mesh.extra) for mesh in meshes)
    return [mesh for mesh in held if (mesh.name, digest(mesh.triangles)) not in present]


def create(mesh: GroundMesh, collection: Collection) -> Object:
    data = bpy.data.meshes.new(mesh.name)
    data.from_pydata(axes.to_blender(mesh.positions).tolist(), [], mesh.indices.tolist())
    obj = bpy.data.objects.new(mesh.name, data)
    own = tags(obj)
    fields = json.loads(mesh.extra or "{}")
    if mesh.surface and mesh.surface.isprintable():  # or a text field could not hold it
        own.bunker_surface = fields.pop("surface")
    own.bunker_extra = json.dumps(fields) if fields else ""
    own.bunker_role, own.bunker_imported = "GROUND", digest(mesh.triangles)
    collection.objects.link(obj)
    return obj
