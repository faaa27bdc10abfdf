"""A small walk-in bunker for the reference game's player, built in code."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Material, ViewLayer

from ...core import axes
from ...core.kinds import Kind
from ...core.level import QUADS, Box, Level
from ..reading import pieces
from ..stored import scene_of, tags
from . import autofit, colliders, new_markers, records

# In Blender's axes. The doorway and the slit are in the front wall, at y = -9.
SPAWN = (-6.0, -24.0, 0.0)
EXPOSED, COVERED = (6.0, 0.0, 0.0), (-1.0, -5.0, 0.0)
HEIGHT = 9.0

_COLORS = {
    "Wall": (0.42, 0.42, 0.40, 1),
    "Angled": (0.42, 0.42, 0.40, 1),
    "Roof": (0.27, 0.29, 0.27, 1),
    "Floor": (0.3, 0.3, 0.3, 1),
    "Door": (0.45, 0.12, 0.08, 1),
    "Fence": (0.2, 0.22, 0.24, 1),
    "Step": (0.5, 0.44, 0.34, 1),
}

_SURFACES = {"Floor": "concrete", "Roof": "concrete", "Step": "metal"}
_TREAD = 1.5
_SET_BACK = 2.1  # from a tread's edge to the wall under it: a radius, and a running frame


def _box(kind: Kind, x: tuple[float, float], y: tuple[float, float], z: tuple[float, float]) -> Box:
    low, high = axes.to_game(np.array([x, y, z]).T)
    return Box.spanning(low, high, kind=kind)


def parts() -> dict[str, Box]:
    full, front, back = (0, HEIGHT), (-9.5, -8.5), (8.5, 9.5)
    boxes = {
        # The front wall is listed from its long spans down, and its parts overlap.
        "Wall Above": _box(Kind.WALL, (-12.5, 12.5), front, (8.2, HEIGHT)),
        "Wall Left of Door": _box(Kind.WALL, (-12.5, -8.5), front, full),
        "Wall Below Slit": _box(Kind.WALL, (-3.5, 12.5), front, (0, 5.2)),
        "Wall Above Slit": _box(Kind.WALL, (-3.5, 12.5), front, (6.2, HEIGHT)),
        "Wall Left of Slit": _box(Kind.WALL, (-3.5, 3), front, full),
        "Wall Right of Slit": _box(Kind.WALL, (9, 12.5), front, full),
        "Wall West": _box(Kind.WALL, (-12.5, -11.5), (-9.5, 9.5), full),
        "Wall East": _box(Kind.WALL, (11.5, 12.5), (-9.5, 9.5), full),
        "Wall Above Back Door": _box(Kind.WALL, (-12.5, 12.5), back, (8.2, HEIGHT)),
        "Wall Back": _box(Kind.WALL, (-3.5, 12.5), back, full),
        "Wall Left of Back Door": _box(Kind.WALL, (-12.5, -8.5), back, full),
        "Door": _box(Kind.WALL, (-8.5, -3.5), back, (0, 8.2)),
        "Floor": _box(Kind.FLOOR, (-12, 12), (-9, 9), (-0.3, 0)),
        "Fence": _box(Kind.FENCE, (-30, -12.4), (-0.2, 0.2), (0, 5)),
        "Angled Wall": axes.box_from_blender(
            (-20, -15, 3.5), (12, 1, 7), math.radians(-35), Kind.WALL
        ),
        "Roof": _box(Kind.SOLID, (-12.8, 12.45), (-9.8, 9.8), (HEIGHT - 0.1, HEIGHT + 0.8)),
    }
    count, rise = 10, (HEIGHT + 0.8) / 10
    for step in range(count):
        y = -9 + _TREAD * step, 9
        boxes[f"Step {step + 1}"] = _box(Kind.STEP, (12.4, 19), y, (rise * step, rise * (step + 1)))
    # Steps push nobody aside, so these keep a player out of the stair's side.
    for step in range(count):
        y, z = (-9 + _TREAD * step + _SET_BACK, 9), (0, rise * (step + 1) - 0.05)
        boxes[f"Step {step + 1} Wall"] = _box(Kind.WALL, (12.4, 19), y, z)
    return boxes


def _shapes(piece: str, boxes: list[Box]) -> Level:
    """What is seen of a piece."""
    if piece == "Fence":
        posts = [
            _box(Kind.WALL, (x, x + 0.4), (-0.2, 0.2), (0, 5)) for x in np.linspace(-30, -12.8, 9)
        ]
        rails = [_box(Kind.WALL, (-30, -12.4), (-0.1, 0.1), (z, z + 0.3)) for z in (1, 2.8, 4.6)]
        return Level.of(posts + rails)
    return Level.of(box for box in boxes if piece != "Step" or box.kind is Kind.STEP)


def _material(name: str, color: tuple[float, ...]) -> Material:
    material: Any = bpy.data.materials.new(name)
    material.diffuse_color = color
    if shader := material.node_tree and material.node_tree.nodes.get("Principled BSDF"):
        shader.inputs["Base Color"].default_value = color
    return material


def build(view_layer: ViewLayer) -> Collection:
    """Models, their colliders, an alarm, a spawn and two targets, in a new collection."""
    scene, fitted = scene_of(view_layer), {}
    collection = bpy.data.collections.new("Sample Bunker")
    scene.collection.children.link(collection)
    for piece, color in _COLORS.items():
        boxes = {name: box for name, box in parts().items() if name.startswith(piece)}
        level = Level.of(boxes.values(), list(boxes))
        shapes = _shapes(piece, level.boxes())
        faces = QUADS + 8 * np.arange(len(shapes))[:, None, None]
        mesh = bpy.data.meshes.new(piece)
        points = axes.to_blender(shapes.corners()).reshape(-1, 3)
        mesh.from_pydata(points.tolist(), [], faces.reshape(-1, 4).tolist())
        mesh.materials.append(_material(f"Bunker {piece}", color))
        model = bpy.data.objects.new(f"{piece} Model", mesh)
        tags(model).bunker_surface, tags(model).bunker_group = (
            _SURFACES.get(piece, ""),
            "door" * (piece == "Door"),
        )
        collection.objects.link(model)
        made = colliders.create(scene, level, [collection], model)
        for obj, box in zip(made, boxes.values()):
            records.stamp(obj, box)
        fitted[model] = made, {"mode": "AUTO"}
    autofit.remember(view_layer, fitted, pieces.shapes(view_layer, list(fitted)), {})
    alarm = _box(Kind.TRIGGER, (-11, -1), (2, 8), (0, 8.5))
    colliders.create(scene, Level.of([alarm], ["Alarm"]), [collection])
    new_markers.create(collection, "SPAWN", SPAWN)
    new_markers.create(collection, "TARGET", EXPOSED).name = "Target at Slit"
    new_markers.create(collection, "TARGET", COVERED).name = "Target in Cover"
    return collection
