"""Detailed props made from Blender's primitives: round, slanted, thin and intersecting parts."""

import math

import bpy
import numpy as np

from addon.scene.files import loading
from addon.scene.reading import pieces


def add(shape, at, scale=(1, 1, 1), turn=(0, 0, 0), **options):
    getattr(bpy.ops.mesh, f"primitive_{shape}_add")(location=at, rotation=turn, **options)
    bpy.context.object.scale = scale
    return bpy.context.object


def barrel():
    add("cylinder", (0, 0, 1), (0.8, 0.8, 1), vertices=12)
    for z in (0.4, 1.6):
        add("torus", (0, 0, z), (0.7, 0.7, 0.3))


def arch():
    wall = add("cube", (0, 0, 2), (2, 0.3, 2))
    for hole in (
        add("cylinder", (0, 0, 2), turn=(math.pi / 2, 0, 0)),
        add("cube", (0, 0, 0.9), (1, 1, 1.1)),
    ):
        wall.modifiers.new("Hole", "BOOLEAN").object = hole
        hole.hide_set(True)
    for angle in np.linspace(0, math.pi, 9):
        add(
            "cube",
            (1.2 * math.cos(angle), 0, 2 + 1.2 * math.sin(angle)),
            (0.2, 0.38, 0.18),
            (0, -angle, 0),
        )


def gate():
    for x in np.linspace(-1.4, 1.4, 8):
        add("cylinder", (x, 0, 1.5), (0.05, 0.05, 1.5), vertices=8)
        add("cone", (x, 0, 3.1), (0.1, 0.1, 0.15), vertices=6)
    for x in (-1.8, 1.8):
        add("cube", (x, 0, 1.6), (0.25, 0.25, 1.6))
        add("ico_sphere", (x, 0, 3.4), (0.3, 0.3, 0.3))
    for z in (0.5, 2.5):
        add("cube", (0, 0, z), (1.8, 0.04, 0.06))


def chair():
    add("cube", (0, 0, 0.5), (0.3, 0.3, 0.04))
    for x in (-0.25, 0.25):
        add("cube", (x, 0.32, 0.85), (0.03, 0.03, 0.35), (-0.15, 0, 0))
        for y in (-0.25, 0.25):
            add("cylinder", (x, y, 0.25), (0.035, 0.035, 0.25), (y / 3, -x / 3, 0), vertices=8)
    add("cube", (0, 0.35, 1.05), (0.28, 0.02, 0.1), (-0.15, 0, 0))


def rocks():
    rng = np.random.default_rng(0)
    for _ in range(6):
        add(
            "ico_sphere",
            rng.uniform((-1.5, -0.6, 0.2), (1.5, 0.6, 0.7)),
            rng.uniform(0.4, 0.9, 3),
            rng.random(3),
            subdivisions=1,
        )


def hut():
    add("cube", (0, 0, 1.2), (2, 1.5, 1.2))
    add("cube", (1.2, 0.5, 3.2), (0.2, 0.2, 0.8))
    for side in (-1, 1):
        add("cube", (0, side * 0.9, 2.95), (2.3, 1.15, 0.08), (-side * 0.6, 0, 0))


def tree():
    add("cylinder", (0, 0, 1), (0.25, 0.25, 1), vertices=7)
    for z, size in ((2.2, 1.4), (3.2, 1.0)):
        add("cone", (0, 0, z), (size, size, 0.9), vertices=7)


def every():
    """Each prop's triangles, by name."""
    for make in (barrel, arch, gate, chair, rocks, hut, tree, lambda: add("monkey", (0, 0, 1))):
        loading.new_file()
        make()
        yield make.__name__, pieces.joined(pieces.visible(bpy.context.view_layer))
