"""The visible models as a .glb, without colliders or markers.

Blender's exporter writes the meshes and materials only. Its own filters miss the colliders inside
instances, and it cannot hold shear, so the nodes come from `glb_nodes`.
"""

import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object, ViewLayer

from ...core import glb
from ...core.errors import BadInput
from ...core.jobs import Job
from ..reading import pieces
from ..stored import current_context, scene_of
from . import glb_extras, ownership
from .glb_nodes import Tree

_NAME = ".bunker {}"  # the real names are taken, and are put back in the file


def of_level(view_layer: ViewLayer) -> Job[bytes]:
    if (data := (yield from of(view_layer, pieces.shown(view_layer)))) is None:
        raise BadInput(
            "There is no visible model to export. Show one, or export the colliders alone"
        )
    return data


def of(
    view_layer: ViewLayer, objects: list[Object], frame: np.ndarray | None = None
) -> Job[bytes | None]:
    """As they look now, relative to a world matrix. None if they have no faces."""
    if bpy.context.mode != "OBJECT":
        raise BadInput("Switch to Object Mode first")
    yield 0.1
    tree = Tree(frame)
    collection = bpy.data.collections.new(_NAME.format("export"))
    try:
        tree.read(view_layer, objects)
        extras = glb_extras.of_scene(scene_of(view_layer), tree.sources)
        for number, (_, mesh) in enumerate(tree.meshes):
            collection.objects.link(bpy.data.objects.new(_NAME.format(number), mesh))
        scene_of(view_layer).collection.children.link(collection)
        data = _export(view_layer, collection) if tree.meshes else None
    finally:
        bpy.data.batch_remove([*collection.objects, collection, *tree.copies.values()])
    yield 0.9  # Blender's exporter cannot be stopped, but an Esc meanwhile still writes nothing
    return data and _with_nodes(data, tree, extras)


def _export(view_layer: ViewLayer, collection: Collection) -> bytes:
    if "gltf" not in dir(bpy.ops.export_scene):
        raise BadInput("Blender's glTF add-on is off. Enable it in Preferences, under Add-ons")
    context = current_context()
    view_layer.update()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.glb")
        with context.temp_override(scene=scene_of(view_layer), view_layer=view_layer):
            bpy.ops.export_scene.gltf(
                filepath=str(path),
                collection=collection.name,
                use_active_scene=True,
                export_animations=False,
                export_morph=False,
                export_extras=True,
                export_current_frame=True,  # setting the frame would discard unkeyed edits
            )
        return path.read_bytes()


def _with_nodes(data: bytes, tree: Tree, extras: dict[str, Any]) -> bytes:
    document, rest = glb.unpack(data)
    written = {node["name"]: node["mesh"] for node in document["nodes"] if "mesh" in node}
    for node in [node for node in tree.nodes if "mesh" in node]:
        number = node.pop("mesh")
        if (mesh := written.get(_NAME.format(number))) is not None:
            node["mesh"], document["meshes"][mesh]["name"] = mesh, tree.meshes[number][0]
    document["nodes"], document["scene"] = tree.nodes, 0
    document["scenes"] = [
        {"name": "Level", "nodes": tree.roots} | ({"extras": extras} if extras else {})
    ]
    glb_extras.set_pivots_aside(document)
    document["asset"]["extras"] = {"signature": ownership.UNSIGNED}
    return ownership.signed(glb.pack(document, rest))
