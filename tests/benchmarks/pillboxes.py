"""Seeded pillboxes with routes, to try a fit on more of them than the shared ones.

python -m tests.benchmarks.pillboxes FOLDER FIRST COUNT
"""

import math
import os
import sys
from itertools import product
from pathlib import Path

import bpy
import numpy as np

import bmesh  # isort: skip  (exists only once bpy is imported)
from tests.benchmarks.routes import write_with_routes

_EYE, _ROOM, _ROOF = 1.63, 2.3, 3.05  # metres high


def hull(name, points):
    shape, mesh = bmesh.new(), bpy.data.meshes.new(name)
    bmesh.ops.convex_hull(shape, input=[shape.verts.new(point) for point in points])
    bmesh.ops.dissolve_limit(shape, angle_limit=0.001, verts=shape.verts, edges=shape.edges)
    shape.to_mesh(mesh)
    return bpy.data.objects.new(name, mesh)


def _ring(angles, apothem, height):
    corners, far = angles + math.pi / len(angles), apothem / math.cos(math.pi / len(angles))
    return [(far * math.cos(angle), far * math.sin(angle), height) for angle in corners]


def passage(angle, middle, *sections):
    """Each section is a distance from the pillbox's axis, a width and a height."""
    cos, sin = math.cos(angle), math.sin(angle)
    return [
        (out * cos - u * wide * sin, out * sin + u * wide * cos, middle + v * high)
        for (out, wide, high), u, v in product(sections, (-0.5, 0.5), (-0.5, 0.5))
    ]


def _slit(angle, inner, outer, side, rng):
    """Straight, or splayed outward or inward."""
    throat = np.array([min(rng.uniform(0.5, 1.6), 0.6 * side), rng.uniform(0.2, 0.35)])
    mouth = throat + rng.uniform((0.3, 0.2), (0.9, 0.45))
    near, far = [(throat, throat), (throat, mouth), (throat, mouth), (mouth, throat)][
        rng.integers(4)
    ]
    slope = (far - near) / (outer - inner)
    ends = (inner - 0.1, *(near - 0.1 * slope)), (outer + 0.15, *(far + 0.15 * slope))
    return passage(angle, _EYE, *ends)


def build(seed):
    rng = np.random.default_rng(seed)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    sides = int(rng.choice([4, 4, 5, 6, 7, 8, 10, 12, 16, 24]))
    angles = rng.uniform(0, math.tau) + np.arange(sides) * math.tau / sides
    inner, lean = rng.uniform(2, 3.6), rng.choice([0, 1]) * rng.uniform(0.2, 0.7)
    outer = inner + rng.uniform(0.5, 1.2)
    foot, top = outer + lean * _EYE / _ROOF, outer - lean * (1 - _EYE / _ROOF)
    points = _ring(angles, foot, 0) + _ring(angles, top, _ROOF)
    if rng.random() < 0.4:
        rise = rng.uniform(0.5, 1.3)
        for bend in 0.5, 1.0, 1.4:
            points += _ring(angles, top * math.cos(bend), _ROOF + rise * math.sin(bend))
    body = hull("Pillbox", points)
    bevel = body.modifiers.new("Bevel", "BEVEL")
    bevel.width, bevel.segments = rng.uniform(0.02, 0.1), 2

    door = rng.uniform(1.2, 1.5), 4.1
    cuts = [_ring(angles, inner, -1) + _ring(angles, inner, _ROOM)]
    cuts.append(passage(angles[0], 0, (0, *door), (foot + 1, *door)))
    apart = math.ceil(sides / 8)
    faces = rng.permutation(angles[apart : sides - apart + 1 : apart])[: rng.integers(1, 5)]
    side = 2 * inner * math.tan(math.pi / min(sides, 8))
    cuts += [_slit(angle, inner, outer, side, rng) for angle in faces]
    for cut in cuts:
        body.modifiers.new("Cut", "BOOLEAN").object = hull("Cut", cut)
    ground = hull("Ground", product((-foot - 4, foot + 4), (-foot - 4, foot + 4), (-0.3, 0)))
    for own in body, ground:
        bpy.context.collection.objects.link(own)
    return f"{sides} sides, {len(faces)} slits"


if __name__ == "__main__":
    first, count = map(int, sys.argv[2:])
    for number in range(first, first + count):
        print(f"pillbox{number}: {build(number)}", flush=True)
        write_with_routes(Path(sys.argv[1], f"pillbox{number}.glb").resolve(), [(0, 0, 0.05)])
    os._exit(0)
