"""Seeded outdoor sites with routes: houses, trenches and rocks on flat or rolling land. Z is up.

python -m tests.benchmarks.sites FOLDER FIRST COUNT
"""

import math
import os
import sys
from collections import defaultdict
from itertools import pairwise, product
from pathlib import Path

import bpy
import numpy as np

import bmesh  # isort: skip  (exists only once bpy is imported)
from mathutils import Matrix  # isort: skip
from tests.benchmarks.routes import write_with_routes

_HALF = 22  # of the land's width
_PLOTS = (-11, -11), (11, 11), (-11, 11), (11, -11)
_DOOR, _STAIRS = 1.45, 1.6  # wide: Recast's agent needs a metre, and two of its cells
_SLAB = 0.22


class Site:
    def __init__(self, seed):
        self.rng, self.parts = np.random.default_rng(seed), defaultdict(bmesh.new)
        self.uniform, self.frame, self.cuts = self.rng.uniform, Matrix(), []
        self.is_rolling, self.is_one = self.rng.random(2) < 0.5
        self.waves = self.rng.normal(size=(5, 3)) * (0.16, 0.16, 3)
        self.pads, self.ditches = [], []
        self.sorts = [self.either("house", "house", "trench", "rocks") for _ in range(3)]
        for number, (sort, plot) in enumerate(zip(self.sorts, _PLOTS)):
            yaw = self.either(0, self.uniform(0, math.tau))
            self.frame = Matrix.Translation((*plot, self.height(np.array(plot))))
            self.frame @= Matrix.Rotation(yaw, 4, "Z")
            self.pads.append(np.array(self.frame.translation))
            getattr(self, sort)(f"{sort.title()} {number}")

    def either(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def height(self, at):
        return np.sin(at @ self.waves[:, :2].T + self.waves[:, 2]).sum(-1) * 0.5 * self.is_rolling

    def add(self, name, points):
        shape = self.parts[name]
        corners = [shape.verts.new(point) for point in np.unique(np.round(points, 5), axis=0)]
        bmesh.ops.transform(shape, matrix=self.frame, verts=corners)
        made = bmesh.ops.convex_hull(shape, input=corners)["geom"]
        faces = [own for own in made if isinstance(own, bmesh.types.BMFace)]
        bmesh.ops.recalc_face_normals(shape, faces=faces)

    def box(self, name, *ranges):
        if np.ptp(ranges, axis=1).min() > 0.001:
            self.add(name, list(product(*ranges)))

    def wall(self, name, axis, faces, span, heights, holes):
        """Along that axis. Each hole is two ends and two heights."""

        def part(along, up):
            self.box(name, *(along, faces)[:: 1 - 2 * axis], up)

        ends = [span[0], *(end for hole in holes for end in hole[:2]), span[1]]
        for along in zip(ends[::2], ends[1::2]):
            part(along, heights)
        for *along, sill, lintel in holes:
            part(along, (heights[0], sill))
            part(along, (lintel, heights[1]))

    def windows(self, span, floor):
        wide, sill = self.uniform(0.6, 1.3), floor + self.uniform(0.8, 1.1)
        middles = np.linspace(*span, self.rng.integers(2, 5) * 2 - 1)[1::2]
        return [(at - wide / 2, at + wide / 2, sill, floor + 2.1) for at in middles]

    def flight(self, name, foot, way, count, going, riser, sides):
        is_solid = self.either(False, True)
        for n in range(count):
            ends, top = foot[0] + way * going * np.array([n, n + 1]), foot[1] + riser * (n + 1)
            unders = (foot[1],) * 2 if is_solid else (top - riser - 0.15, top - 0.15)
            outline = [*zip(ends, unders), *product(ends, [top])]
            self.add(name, [(x, y, z) for x, z in outline for y in sides])

    def house(self, name):
        x, y, thick = self.uniform(4.4, 5.5), self.uniform(3, 4), self.uniform(0.15, 0.45)
        risers, storeys = self.rng.integers(15, 19), self.either(1, 2, 2, 3)
        storey, going = self.uniform(2.9, 3.4), self.uniform(0.25, 0.3)
        plinth, run = self.either(0.04, self.uniform(0.3, 0.7)), risers * going
        outer = (-x - thick, x + thick), (-y - thick, y + thick)
        self.box(f"{name} floor", *outer, (-1, plinth))
        if plinth > 0.2:
            count = math.ceil(plinth / 0.18)
            foot = x + thick + 1.6 + 0.3 * count, 0
            self.box(f"{name} porch", (x + thick, x + thick + 1.6), (-1.8, 1.8), (-1, plinth))
            self.flight(f"{name} porch steps", foot, -1, count, 0.3, plinth / count, (-1, 1))
        for level in range(storeys):
            floor, own = plinth + level * storey, f"{name} storey {level}"
            up, door = (floor, floor + storey), (-_DOOR / 2, _DOOR / 2, floor, floor + 2.25)
            has_door = not level or self.either(False, True)
            for side in -1, 1:
                faces, holes = (side * y, side * (y + thick)), self.windows((-x, x), floor)
                self.wall(self.either(own, f"{own} side {side}"), 0, faces, outer[0], up, holes)
                holes = [door] if side > 0 and has_door else self.windows((-y, y), floor)
                self.wall(own, 1, (side * x, side * (x + thick)), (-y, y), up, holes)
            if level and has_door:
                self.balcony(f"{own} balcony", x + thick, floor)
            # The stairs change sides, and the rooms are between them.
            at, inner = self.uniform(-1, 1), y - _STAIRS - 0.2
            self.wall(f"{own} partition", 1, (at, at + 0.1), (-inner, inner), up, [door])
            for side in -1, 1:
                self.furnish(f"{own} furniture {side}", side * self.uniform(2, 2.4), floor)
            if level < storeys - 1:
                side, slab = (-1) ** level, (up[1] - _SLAB, up[1])
                well = side * (y - _STAIRS), side * y
                foot = -side * run / 2, floor
                self.flight(f"{own} stairs", foot, side, risers, going, storey / risers, well)
                self.box(f"{own} ceiling", (-x, x), (-side * y, well[0]), slab)
                for end in -1, 1:
                    self.box(f"{own} ceiling", (end * run / 2, end * x), well, slab)
                self.banister(f"{own} banister", (-run / 2, run / 2), well[0] - side * 0.06, up[1])
        self.roof(f"{name} roof", x + thick, y + thick, plinth + storeys * storey)

    def banister(self, name, span, y, floor):
        sort = self.either("", "panel", "posts", "balusters")
        if sort:
            self.box(
                name, span, (y - 0.04, y + 0.04), (floor + 0.92 * (sort != "panel"), floor + 1)
            )
        if apart := {"posts": 1.2, "balusters": 0.16}.get(sort):
            for x in np.linspace(*span, 2 + int(np.ptp(span) / apart)):
                self.box(name, (x - 0.02, x + 0.02), (y - 0.02, y + 0.02), (floor, floor + 0.92))

    def balcony(self, name, x, floor):
        self.box(name, (x, x + 1.8), (-1.7, 1.7), (floor - 0.15, floor))
        self.box(name, (x + 1.7, x + 1.8), (-1.7, 1.7), (floor, floor + 1))
        for side in -1, 1:
            self.banister(name, (x, x + 1.7), side * 1.65, floor)

    def furnish(self, name, x, floor):
        sort, y = self.either("table", "crate", "barrel", ""), self.uniform(-0.6, 0.6)
        if sort == "table":
            self.box(name, (x - 0.4, x + 0.4), (y - 0.7, y + 0.7), (floor + 0.72, floor + 0.77))
            for u, v in product((x - 0.35, x + 0.29), (y - 0.65, y + 0.59)):
                self.box(name, (u, u + 0.06), (v, v + 0.06), (floor, floor + 0.72))
        elif sort:
            turns = np.linspace(0, math.tau, 5 if sort == "crate" else 13) + self.uniform(0, 1)
            ring = np.column_stack([np.cos(turns), np.sin(turns)]) * 0.4 + (x, y)
            self.add(name, [(*at, floor + z) for at in ring for z in (0, 0.9)])

    def roof(self, name, x, y, top):
        sort, rise = self.either("flat", "gable", "hip"), y * self.uniform(0.35, 1)
        self.box(name, (-x, x), (-y, y), (top, top + _SLAB))
        if sort != "flat":
            eaves = product((-x - 0.4, x + 0.4), (-y - 0.4, y + 0.4), (top + 0.1, top + _SLAB))
            ridge = x + 0.4 - y * (sort == "hip")
            self.add(name, [*eaves, (-ridge, 0, top + rise), (ridge, 0, top + rise)])

    def trench(self, name):
        """A zigzag with a slope at each end, sandbags along it, and a few planks across."""
        deep, half, batter = self.uniform((1.3, 0.8, 0), (2.3, 1.2, 0.5))
        swing, frame = self.uniform(0.6, 2), self.frame
        bends = np.array(
            [(-9.5, 0, 0.05), (-4.5, 0, -deep), (-3.5, 0, -deep), (-1.5, swing, -deep)]
        )
        bends = np.vstack([bends, bends[::-1] * (-1, -1, 1)])
        self.ditches.append(
            (np.array([frame @ Matrix.Translation(b).col[3].xyz for b in bends]), half)
        )
        for number, (a, b) in enumerate(pairwise(bends)):
            long, yaw = math.dist(a[:2], b[:2]), math.atan2(*(b - a)[1::-1])
            self.frame = frame @ Matrix.Translation((*a[:2], 0)) @ Matrix.Rotation(yaw, 4, "Z")
            is_aslant = a[1] != b[1]
            ends = np.add((0, long), np.array([-1, 1]) * (half / 2 if is_aslant else 0.001))
            corners = [
                (x, side * (half + batter * (z - low) / deep), z)
                for x, low in zip(ends, (a[2], b[2]))
                for side, z in product((-1, 1), (low, 0.3))
            ]
            self.cuts.append(f"{name} cut {number}")
            self.add(self.cuts[-1], corners)
            if is_aslant and self.either(False, True):
                self.sandbags(f"{name} sandbags {number}", long, half + batter + 0.9)
            if number == 3 and deep > 2.05:
                for x in np.arange(0.5, 2.3, 0.26):
                    self.box(f"{name} planks", (x, x + 0.25), (-half - 1.3, half + 1.3), (0, 0.08))

    def sandbags(self, name, long, y):
        turns, courses = np.arange(8) * math.tau / 8, self.rng.integers(2, 6)
        for course in range(courses):
            for x in np.arange(0.3 * (course % 2), long - 0.4, 0.58):
                middle = (x, y, 0.09 + 0.19 * course) + self.rng.normal(size=3) * 0.012
                bag = [
                    (u, size * 0.2 * math.cos(turn), size * 0.12 * math.sin(turn))
                    for u, size in ((-0.31, 0.55), (-0.2, 1), (0.2, 1), (0.31, 0.55))
                    for turn in turns
                ]
                self.add(name, middle + bag)

    def rocks(self, name):
        for number in range(self.rng.integers(3, 7)):
            ways = self.rng.normal(size=(30, 3))
            ways *= self.uniform(0.5, 2, 3) / np.linalg.norm(ways, axis=1)[:, None]
            self.add(f"{name} rock {number}", ways + np.append(self.uniform(-6, 6, 2), 0))

    def land(self):
        if not self.is_rolling:
            self.frame = Matrix()
            return self.box("Land", (-_HALF, _HALF), (-_HALF, _HALF), (-3, 0))
        shape = self.parts["Land"]
        bmesh.ops.create_grid(shape, x_segments=64, y_segments=64, size=_HALF)
        at = np.array([corner.co.xy for corner in shape.verts])
        heights = self.height(at)
        for pad in self.pads:
            heights += (pad[2] - heights) * ((13 - np.hypot(*(at - pad[:2]).T)) / 4).clip(0, 1)
        for bends, half in self.ditches:
            line = np.linspace(bends[:-1], bends[1:], 30).reshape(-1, 3)
            banks = (np.linalg.norm(at[:, None] - line[:, :2], axis=2) - half - 0.2).clip(0) * 3
            nearest = np.linalg.norm(at[:, None] - line[:, :2], axis=2).argmin(axis=1)
            heights = np.minimum(heights, line[nearest, 2] + banks.min(axis=1))
        for corner, height in zip(shape.verts, heights):
            corner.co.z = height


def build(seed):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    (site := Site(seed)).land()
    objects = {}
    for name, shape in site.parts.items():
        shape.to_mesh(mesh := bpy.data.meshes.new(name))
        objects[name] = bpy.data.objects.new(name, mesh)
    for cut in map(objects.pop, site.cuts):
        if not site.is_rolling:
            objects["Land"].modifiers.new("Cut", "BOOLEAN").object = cut
    for name, own in objects.items():
        bpy.context.collection.objects.link(own)
        own.select_set(name != "Land")
    if site.is_one:
        bpy.context.view_layer.objects.active = bpy.context.selected_objects[0]
        bpy.ops.object.join()
    return site


if __name__ == "__main__":
    first, count = map(int, sys.argv[2:])
    for number in range(first, first + count):
        site = build(number)
        print(
            f"site{number}:",
            *site.sorts,
            "rolling" * int(site.is_rolling),
            "joined" * int(site.is_one),
            flush=True,
        )
        spawn = 14, -14, site.height(np.array([14, -14])) + 0.05
        write_with_routes(Path(sys.argv[1], f"site{number}.glb").resolve(), [spawn])
    os._exit(0)
