"""The visible models as a .glb, without colliders or markers."""

import json
import struct
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..core.errors import BadInput
from . import pieces

_NAME = ".bunker {}"  # the real names are taken, and are put back in the file


def glb(view_layer: Any, objects: list[Any], frame: np.ndarray | None = None) -> bytes | None:
    """As they look now, relative to a world matrix. None if they have no faces.

    The exporter gets a flat copy: its own filters miss colliders inside instances.
    """
    if bpy.context.mode != "OBJECT":
        raise BadInput("Switch to Object Mode first")
    into = Matrix() if frame is None else Matrix(np.linalg.inv(frame).tolist())
    meshes: dict[Any, Any] = {}
    placed: list[tuple[str, Any, Matrix]] = []
    collection = bpy.data.collections.new(_NAME.format("export"))
    try:
        for _, obj, world in pieces.mesh_instances(view_layer, objects):
            matrix = into @ world
            materials = [slot.material and slot.material.original for slot in obj.material_slots]
            # A node cannot be sheared, so such a copy gets a mesh of its own.
            sheared = not np.allclose(Matrix.LocRotScale(*matrix.decompose()), matrix, atol=1e-4)  # type: ignore[arg-type]
            key = obj.data.as_pointer(), *materials, len(placed) + 1 if sheared else 0
            if len(obj.data.polygons) and key not in meshes:
                meshes[key] = mesh = obj.data.copy()
                for index, material in enumerate(materials[: len(mesh.materials)]):
                    mesh.materials[index] = material
                if sheared:
                    mesh.transform(matrix)
            if key in meshes:
                placed.append((obj.name, meshes[key], Matrix() if sheared else matrix))
        for index, (_, mesh, matrix) in enumerate(placed):
            copy = bpy.data.objects.new(_NAME.format(index), mesh)
            copy.matrix_world = matrix
            collection.objects.link(copy)
        view_layer.id_data.collection.children.link(collection)
        data = _export(view_layer, collection) if placed else None
    finally:
        bpy.data.batch_remove([*collection.objects, collection, *meshes.values()])
    return data and _renamed(data, {_NAME.format(n): name for n, (name, _, _) in enumerate(placed)})


def _export(view_layer: Any, collection: Any) -> bytes:
    if "gltf" not in dir(bpy.ops.export_scene):
        raise BadInput("Blender's glTF add-on is off. Enable it in Preferences, under Add-ons")
    context: Any = bpy.context
    view_layer.update()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.glb")
        with context.temp_override(scene=view_layer.id_data, view_layer=view_layer):
            bpy.ops.export_scene.gltf(
                filepath=str(path),
                collection=collection.name,
                use_active_scene=True,
                export_animations=False,
                export_morph=False,
            )
        return path.read_bytes()


def _renamed(data: bytes, names: dict[str, str]) -> bytes:
    [length] = struct.unpack_from("<I", data, 12)
    document, rest = json.loads(data[20 : 20 + length]), data[20 + length :]
    for node in document["nodes"]:
        node["name"] = names.get(node["name"], "Level")
    for scene in document["scenes"]:
        scene["name"] = "Level"
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    return (
        struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(rest), len(text), b"JSON")
        + text
        + rest
    )
