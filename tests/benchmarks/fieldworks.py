"""Seeded fieldworks with routes: the curved, thin and broken things around a bunker. Z is up.

python -m tests.benchmarks.fieldworks FOLDER FIRST COUNT
"""

import math
import os
import sys
from itertools import chain, pairwise, product
from pathlib import Path

import bpy
import numpy as np
from mathutils import Euler

from tests.benchmarks.pillboxes import hull
from tests.benchmarks.routes import write_with_routes


def _sheet(grid, thickness=0.0):
    """Through rows of points."""
    rows, columns, _ = np.shape(grid)
    at = np.arange(rows * columns).reshape(rows, columns)
    quads = np.stack([at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]], axis=2).reshape(-1, 4)
    mesh = bpy.data.meshes.new("Sheet")
    mesh.from_pydata(np.reshape(grid, (-1, 3)).tolist(), [], quads.tolist())
    own = bpy.data.objects.new("Sheet", mesh)
    if thickness:
        own.modifiers.new("Thick", "SOLIDIFY").thickness = thickness
    return own


def _block(x, y, z):
    return hull("Block", [*product(x, y, z)])


def _arch(radius, count, turn=math.pi):
    angles = np.linspace(0, turn, count + 1)
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


def _gable(x, outline, door):
    """An end wall under that outline, with a doorway of that half width."""
    ends, top = (x - 0.08, x + 0.08), [(y, z) for y, z in outline if z > 2.2]
    yield hull("Gable", [(u, y, z) for u in ends for y, z in [*top, (-door, 2.2), (door, 2.2)]])
    for side in -1, 1:
        jamb = [(side * door, 0), (side * door, np.interp(door, *outline[::-1].T))]
        rest = [(y, z) for y, z in outline if side * y > door]
        yield hull("Gable", [(u, y, z) for u in ends for y, z in jamb + rest])


def hut(rng):
    """A half-round one, smooth or corrugated."""
    radius, half, ripple = rng.uniform(2.7, 4), rng.uniform(3, 6), rng.choice([0, 0.02, 0.04])
    outline = _arch(radius, rng.choice([8, 12, 20]))
    along = np.linspace(-half, half, int(half / 0.1) if ripple else 2)
    grid = [
        [(x, *own) for own in outline * (1 + ripple / radius * (-1) ** n)]
        for n, x in enumerate(along)
    ]
    yield _sheet(grid, rng.choice([0, 0.04]))
    for x in (-half, half)[: rng.integers(3)]:
        yield from _gable(x, outline, 0.8)


def tent(rng):
    """A ridge with low walls and open ends."""
    wide, half, eaves, ridge = rng.uniform((2, 2.5, 0.1, 2.9), (3.2, 5, 1.7, 3.6))
    outline = (-wide, 0), (0.1 - wide, eaves), (0, ridge), (wide - 0.1, eaves), (wide, 0)
    yield _sheet([[(x, *own) for own in outline] for x in (-half, half)], rng.choice([0, 0.03]))
    for x in -half, half:
        yield _block((x - 0.05, x + 0.05), (wide - 0.1, wide), (0, eaves))


def pit(rng):
    """A ring wall with a gap, around a round dais for the gun."""
    inner, thick, high, dais, rise = rng.uniform((3, 0.4, 1, 1, 0.1), (5, 1, 1.4, 1.7, 0.6))
    ways = _arch(1, rng.choice([10, 16, 28]), math.tau - 2.4 / inner)
    section = (inner, 0), (inner, high), (inner + thick, high), (inner + thick * 1.4, 0)
    for pair in pairwise(ways):
        yield hull("Ring", [(*way * out, z) for way in pair for out, z in section])
    yield hull("Dais", [(*own, z) for own in _arch(dais, 24, math.tau)[1:] for z in (0, rise)])
    yield hull("Pivot", [(*own, z) for own in _arch(0.3, 12, math.tau)[1:] for z in (0, 1.2)])


def teeth(rng):
    """Rows of concrete pyramids against tanks."""
    base, top, high, apart = rng.uniform((0.45, 0.1, 0.8, 2.4), (0.7, 0.3, 1.5, 3))
    for row, column in product(range(3), range(4)):
        at = np.array([row - 1, column - 1.5 + row % 2 / 2, 0]) * apart
        ends = (product((-half, half), (-half, half), [z]) for half, z in ((base, 0), (top, high)))
        yield hull("Tooth", np.add([*chain(*ends)], at))


def ruin(rng):
    """Walls with broken tops, and slabs that have fallen against them."""
    x, y, thick = rng.uniform((3, 2.5, 0.15), (5, 4, 0.3))
    for start, end in pairwise(np.array([(x, 1), (x, y), (-x, y), (-x, -y), (x, -y), (x, -1)])):
        count = 1 + int(np.linalg.norm(end - start) / 0.9)
        tops = (rng.uniform(1.5, 2.6) + rng.normal(0, 0.45, count + 1).cumsum()).clip(0.7, 3.5)
        side = (end - start)[::-1] * (1, -1) / np.linalg.norm(end - start) * thick
        for pair in pairwise(zip(np.linspace(start, end, count + 1), tops)):
            points = [(*at + way, z) for at, top in pair for way in (side, -side) for z in (0, top)]
            yield hull("Wall", points)
    for side in (-1, 1)[: rng.integers(3)]:
        slab = _block((-1, 1), (-0.1, 0.1), (0, 1.9))
        slab.data.transform(Euler((side * rng.uniform(0.3, 0.6), 0, 0)).to_matrix().to_4x4())
        slab.location = rng.uniform(-1, 1), side * (y + 0.9), 0
        yield slab


def magazine(rng):
    """A vaulted passage through a bank of earth."""
    radius, half, cover = rng.uniform((1.2, 3, 0.4), (2, 5, 0.9))
    vault = np.add(_arch(radius, rng.choice([6, 12])), (0, 1.4))
    top = radius + 1.4 + cover
    foot = radius + top * rng.uniform(0.8, 2.2)
    for side in -1, 1:
        section = (side * radius, 0), (side * radius, top), (side * foot, 0)
        yield hull("Bank", [(x, *own) for x in (-half, half) for own in section])
    for pair in pairwise(vault):
        yield hull("Vault", [(x, y, w) for x in (-half, half) for y, z in pair for w in (z, top)])


def culvert(rng):
    """A pipe to walk through, which is let into the ground."""
    radius, half, sunk = rng.uniform((1.4, 2, 0.15), (2.2, 6, 0.6))
    ring = np.add(_arch(radius, rng.choice([12, 16, 32]), math.tau), (0, radius - sunk))
    yield _sheet([[(x, *own) for own in ring] for x in (-half, half)], rng.choice([0, 0.15]))


def cupola(rng):
    """A thin dome with a gap for its door."""
    radius, squat = rng.uniform((3.2, 0.8), (5, 1.1))
    ways = _arch(1, rng.choice([10, 20]), math.tau - 2 / radius)
    rings = _arch(radius, rng.choice([4, 8]), 1.4) * (1, squat)
    yield _sheet([[(*way * out, z) for way in ways] for out, z in rings], rng.choice([0, 0.12]))


def tanks(rng):
    """Fuel tanks that lie on cradles."""
    radius, half, lift = rng.uniform((0.6, 1.5, 0.1), (1.4, 4, 1))
    ring = _arch(radius, rng.choice([12, 24]), math.tau)[1:]
    for y in np.array([-1, 1]) * (radius + rng.uniform(0.1, 1.2)):
        yield hull("Tank", [(x, y + u, lift + radius + v) for x in (-half, half) for u, v in ring])
        for x in -0.7 * half, 0.7 * half:
            yield _block((x - 0.1, x + 0.1), (y - 0.7 * radius, y + 0.7 * radius), (0, lift + 0.4))


def net(rng):
    """Camouflage that sags between poles, and is pegged down along one side."""
    x, y = np.meshgrid(*[np.linspace(-4, 4, 17)] * 2)
    high, sag = rng.uniform((2.6, 0.1), (3.2, 0.4))
    z = (high - sag * (np.sin(x * math.pi / 4) ** 2 + np.sin(y * math.pi / 4) ** 2)) * np.minimum(
        (x + 4) / rng.uniform(1.2, 3), 1
    )
    yield _sheet(np.stack([x, y, z], axis=2))
    for u, v in product((0, 4), (-4, 0, 4)):
        yield _block((u - 0.05, u + 0.05), (v - 0.05, v + 0.05), (0, high))


def humpback(rng):
    """An arched bridge with parapets."""
    half, rise, wide = rng.uniform((5, 1, 1.2), (9, 2.8, 2))
    x = np.linspace(-half, half, rng.choice([7, 13, 25]))
    deck = rise * np.cos(x / half * math.pi / 2)
    for pair in pairwise(zip(x, deck, (1.6 * deck - 0.6 * rise - 0.4).clip(-0.1))):
        yield hull("Deck", [(u, y, z) for u, *ends in pair for y in (-wide, wide) for z in ends])
        for side in -1, 1:
            edges = side * wide, side * (wide + 0.3)
            points = [(u, y, z) for u, top, low in pair for y in edges for z in (low, top + 0.9)]
            yield hull("Parapet", points)


def cave(rng):
    """A rough passage that winds, and is seen from both sides."""
    radius, rough, bend = rng.uniform((2.4, 0.03, 0), (3.2, 0.2, 2))
    outline, along = _arch(radius, 12), np.linspace(-8, 8, 24)
    grid = [[(x, y + bend * math.sin(x / 3), z - 0.2) for y, z in outline] for x in along]
    yield _sheet(grid + rng.normal(0, rough, np.shape(grid)) * (0.5, 1, 1))


def crater(rng):
    """The lip of one, which is climbed."""
    radius, high, slope = rng.uniform((3, 0.6, 0.3), (5, 1.5, 0.8))
    ways = _arch(1, count := rng.choice([12, 24]), math.tau)
    tops = np.resize(high * rng.uniform(0.8, 1.2, count), count + 1)
    section = (-1, 0), (-0.2, 1), (0.2, 1), (1, 0)
    yield _sheet(
        [
            [(*way * (radius + out * high / slope * 0.7), up * top) for way, top in zip(ways, tops)]
            for out, up in section[::-1]
        ]
    )


def hedgehogs(rng):
    """Three crossed girders each."""
    long, thick = rng.uniform((0.8, 0.05), (1.2, 0.12))
    for x, y in product((-3.5, 0, 3.5), (-2, 2)):
        tilt = Euler((math.pi / 4, -0.6155, rng.uniform(0, math.tau))).to_matrix().to_4x4()
        for halves in thick + np.eye(3) * (long - thick):
            own = _block(*np.outer(halves, (-1, 1)))
            own.data.transform(tilt)
            own.location = x, y, 0.577 * long
            yield own


_SORTS = hut, tent, pit, teeth, ruin, magazine, culvert, cupola, tanks, net, humpback, cave, crater
_SORTS += (hedgehogs,)


def build(seed):
    """What it is. Each sort comes twice in a row, to be tried with both avatars."""
    rng, sort = np.random.default_rng(seed), _SORTS[seed // 2 % len(_SORTS)]
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    for own in sort(rng):
        bpy.context.collection.objects.link(own)
        bpy.context.view_layer.objects.active = own
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.convert(target="MESH")
    bpy.ops.object.join()
    bpy.context.object.name = sort.__name__.title()
    bpy.context.object.rotation_euler.z = rng.choice([0, 1]) * rng.uniform(0, math.tau)
    bpy.context.collection.objects.link(_block((-14, 14), (-14, 14), (-0.3, 0)))
    return sort.__name__


if __name__ == "__main__":
    first, count = map(int, sys.argv[2:])
    for number in range(first, first + count):
        print(f"fieldwork{number}:", build(number), flush=True)
        write_with_routes(Path(sys.argv[1], f"fieldwork{number}.glb").resolve(), [(12, 12, 0.05)])
    os._exit(0)
