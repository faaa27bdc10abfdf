"""Seeded casemates with routes: the features of real bunkers that a plain pillbox lacks. Z is up.

python -m tests.benchmarks.casemates FOLDER FIRST COUNT
"""

import math
import os
import sys
from itertools import product
from pathlib import Path

import bpy
import numpy as np

from tests.benchmarks.pillboxes import hull, passage
from tests.benchmarks.routes import write_with_routes

_EYE, _ROOM, _DOOR = 1.63, 2.35, 1.45  # metres
_FEATURES = "stepped", "band", "brow", "berm", "sunken", "porch", "pillar", "rooms", "wings"


def _outline(x, y, corner, z):
    """A rectangle whose front corners, toward +X, are rounded."""
    bends = np.linspace(0, math.pi / 2, 6)
    front = np.column_stack([np.cos(bends), np.sin(bends)]) * corner + (x - corner, y - corner)
    return [(u, side * v, z) for u, v in [*front, (-x, y)] for side in (-1, 1)]


def _embrasure(angle, inner, outer, middle, is_stepped, rng):
    """Splayed, or in the steps that keep bullets from glancing in."""
    throat = rng.uniform((0.6, 0.22), (1.3, 0.4))
    mouth = throat + rng.uniform((0.5, 0.3), (1.1, 0.6))
    if not is_stepped:
        return [passage(angle, middle, (inner - 0.1, *throat), (outer + 0.3, *mouth))]
    count = rng.integers(3, 6)
    starts = np.linspace(inner, outer, count + 1)[:-1] - 0.05
    sizes = np.linspace(throat, mouth, count)
    return [passage(angle, middle, (a, *own), (outer + 0.3, *own)) for a, own in zip(starts, sizes)]


def _add(name, points, yaw, cuts=()):
    bpy.context.collection.objects.link(own := hull(name, points))
    own.rotation_euler.z = yaw
    for cut in cuts:
        own.modifiers.new("Cut", "BOOLEAN").object = _add("Cut", cut, yaw)
    return own


def build(seed):
    """Its features, and the height of its floor."""
    rng = np.random.default_rng(seed)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    has = {name for name in _FEATURES if rng.random() < 0.35}
    x, y, thick, roof = rng.uniform((2.6, 2, 0.5, 0.5), (4, 3.2, 1.3, 1.2))
    corner, floor = rng.choice([0.01, 0.8, 1.5]), -0.72 * ("sunken" in has)
    top, eye, back = floor + _ROOM + roof, floor + _EYE, -x - thick
    shell = x + thick, y + thick, corner + thick * (corner > 0.1)
    body = _outline(*shell, -1.2) + _outline(*shell, top - 0.3)
    body += _outline(shell[0] - 0.3, shell[1] - 0.3, max(shell[2] - 0.3, 0.01), top)
    cuts = [_outline(x, y, corner, floor) + _outline(x, y, corner, floor + _ROOM)]
    cuts.append([*product((back - 1.3, -x + 0.1), (-_DOOR / 2, _DOOR / 2), (floor, floor + 2.2))])
    land_cuts, parts = list(cuts), []
    if "band" in has:  # one slit round the front and its corners
        high = rng.uniform(0.22, 0.4) / 2
        cuts.append([*product((x - 1.2, x + 3), (-y - 3, y + 3), (eye - high, eye + high))])
    else:
        cuts += _embrasure(0, x, x + thick, eye, "stepped" in has, rng)
    for side in (-1, 1)[: rng.integers(3) * ("berm" not in has)]:
        cuts += _embrasure(side * math.pi / 2, y, y + thick, eye, "stepped" in has, rng)
    if "brow" in has:
        parts.append([*product((x, x + thick + 0.9), (-y, y), (eye + 0.55, top - 0.35))])
    if "sunken" in has:
        for n in range(1, 4):
            ends = back - 1.3 - 0.32 * n, back
            land_cuts.append([*product(ends, (-0.9, 0.9), (floor + 0.18 * n, 1))])
    elif "porch" in has:  # a blast wall before the door, roofed over
        parts.append([*product((back - 2.1, back - 1.6), (-1.6, 1.6), (-0.1, _ROOM))])
        parts.append([*product((back - 2.1, back + 0.1), (-1.6, 1.6), (_ROOM, _ROOM + 0.3))])
    if "pillar" in has:
        parts.append([*product((0.7, 1.1), (-0.5, 0.5), (floor - 0.1, floor + _ROOM + 0.1))])
    if "rooms" in has:
        for span in (-y - 0.1, y - 0.3 - _DOOR), (y - 0.3, y + 0.1):
            parts.append([*product((1.5 - x, 1.75 - x), span, (floor - 0.1, floor + _ROOM + 0.1))])
    for side in -1, 1:
        near = side * (y + thick - 0.2)
        if "berm" in has:
            far = near + side * top * rng.uniform(1.3, 2.5)
            parts.append([*product((back - 1, x - 1.3), (near, far), [-0.05])])
            parts[-1] += product((back + 1, x - 2), [near], [top - 0.3])
        if "wings" in has:  # retaining walls that fall toward their ends
            parts.append([*product([back + 0.1], (near, near - side / 2), (-0.1, top - 0.4))])
            parts[-1] += product([back - 3], (near + side * 1.5, near + side), (-0.1, 0.4))

    far = max(x, y) + thick + 9
    land = [*product((-far, far), (-far, far), (-2, 0))]
    yaw = rng.choice([0, 1]) * rng.uniform(0, math.tau)
    _add("Casemate", body, yaw, cuts)
    _add("Land", land, yaw, land_cuts if floor else [])
    for number, points in enumerate(parts):
        _add(f"Part {number}", points, yaw)
    bpy.ops.object.select_all(action="SELECT")
    bpy.context.view_layer.objects.active = bpy.data.objects["Casemate"]
    bpy.ops.object.convert(target="MESH")
    bpy.data.batch_remove([own for own in bpy.data.objects if own.name.startswith("Cut")])
    if rng.random() < 0.5:
        bpy.data.objects["Land"].select_set(False)
        bpy.ops.object.join()
        has.add("joined")
    return sorted(has), floor


if __name__ == "__main__":
    first, count = map(int, sys.argv[2:])
    for number in range(first, first + count):
        features, floor = build(number)
        print(f"casemate{number}:", *features, flush=True)
        model = Path(sys.argv[1], f"casemate{number}.glb").resolve()
        write_with_routes(model, [(0, 0, floor + 0.05)])
    os._exit(0)
