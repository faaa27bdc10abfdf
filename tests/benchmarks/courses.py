"""Seeded courses: two or three rooms and decks, joined by stairs, ramps and bridges. In metres.

Each is built along X from where the last part ended, and so its way is known.
"""

import math
from collections import defaultdict
from itertools import pairwise, product

import bpy  # noqa: F401
import numpy as np

import bmesh  # isort: skip  (exists only once bpy is imported)
from addon.core.level import turn

_GROUND = -0.02  # just below the first floor, as designers lay it


def hull(points):
    shape = bmesh.new()
    corners = [shape.verts.new(point) for point in np.unique(points.round(5), axis=0)]
    bmesh.ops.convex_hull(shape, input=corners)
    bmesh.ops.recalc_face_normals(shape, faces=shape.faces)
    return np.array([[corner.co[:] for corner in face.verts] for face in shape.faces])


def _box(*ranges):
    return list(product(*ranges))


def _prism(outline, sides):
    return [(x, y, z) for x, y in outline for z in sides]


def _column(count, apothem, heights, middle=(0, 0, 0)):
    corner = apothem / math.cos(math.pi / count), 0, 0
    ring = turn(corner, (np.arange(count) + 0.5) * math.tau / count) + middle
    return [(x, y, z) for x, _, z in ring for y in heights]


class Course:
    def __init__(self, rng, radius):
        self._rng, self._radius, self._parts = rng, radius, defaultdict(list)
        self._origin, self._yaw = np.zeros(3), self._either(0, rng.uniform(0, math.tau))
        self.ways, self.places = [], []  # the former along the middle and both sides
        count = self._either(2, 2, 2, 3, 3)
        widths = [0, *(2 * radius + rng.uniform(0.22, 1.4, count - 1)), 0]
        for number, (before, after) in enumerate(pairwise(widths)):
            self._deck(f"Deck {number}", before, after)
            if after:
                self._link(f"Link {number}", after)
        self.pieces = {name: np.concatenate(own) for name, own in self._parts.items()}
        whole = np.concatenate(list(self.pieces.values()))
        x, _, z = np.column_stack([whole.min(axis=(0, 1)) - 3, whole.max(axis=(0, 1)) + 3])
        self.pieces["Ground"] = hull(np.array(_box(x, (-0.4, _GROUND), z)))

    def _either(self, *choices):
        return choices[self._rng.integers(len(choices))]

    def _placed(self, points, yaw=0.0):
        return self._origin + turn(np.array(points, float), self._yaw + yaw)

    def _add(self, name, points, yaw=0.0):
        self._parts[name].append(hull(self._placed(points, yaw)))

    def _pass(self, x, y, width):
        aside = max(width / 2 - self._radius - 0.1, 0)
        self.ways.append(self._placed([(x, y, z) for z in (0, -aside, aside)]))

    def _deck(self, name, before, after):
        """With openings of those widths, where the way comes in and goes on."""
        uniform, sides = self._rng.uniform, self._either(4, 4, 4, 6, 8)
        inner = uniform(1.9, 3.2) * (1 if sides == 4 else 1.25)
        outer = inner + self._either(uniform(0.08, 0.2), uniform(0.2, 0.7))
        self._origin = self._placed((outer * bool(before), 0, 0))
        bottom = self._either(-self._origin[1] - 0.05, -uniform(0.12, 0.4))
        self._add(name, _column(sides, outer, (bottom, 0)))
        sort, height = self._either("room", "room", "parapet", "railing", ""), uniform(2.8, 3.7)
        if sort == "room":
            self._add(f"{name} roof", _column(sides, outer + 0.01, (height, height + 0.25)))
        height = uniform(0.7, 1.3) if sort == "parapet" else height
        out, half = self._either(0, 0, 1, -1) * (sides // 4), outer * math.tan(math.pi / sides)
        for side in range(sides):
            door = {out % sides: after, sides // 2: before}.get(side, 0) / 2
            yaw, wall = side * math.tau / sides, self._either(name, f"{name} wall {side}")
            for span in [(-half, -door), (door, half)] if door else [(-half, half)]:
                if sort == "railing":
                    self._railing(f"{name} railing", inner, span, yaw)
                elif sort:
                    self._add(wall, _box((inner, outer), (0, height), span), yaw)
            if door and sort == "room":
                self._doorway(wall, (inner, outer), door, height, yaw)
        for number in range(self._rng.integers(3) * (sides == 4)):
            corner = turn((1.05 * inner, 0, 0), (self._rng.integers(4) + 0.5) * math.pi / 2)
            prop = _column(self._either(4, 10), uniform(0.15, 0.4), (0, uniform(0.5, 2)), corner)
            self._add(f"{name} prop {number}", prop)

        spread = (inner - self._radius) * np.sqrt(uniform(size=(70, 1))) * (1, 0, 0)
        self.places += list(self._placed(turn(spread, uniform(0, math.tau, len(spread)))))
        if before:
            self._pass(self._radius + 0.15 - inner, 0, before)
        self._pass(0, 0, 0)
        if after:
            self._yaw += out * math.tau / sides
            self._pass(inner - self._radius - 0.15, 0, after)
            self._origin = self._placed((outer, 0, 0))

    def _railing(self, name, x, span, yaw):
        for y in 0.5, 1:
            self._add(name, _box((x, x + 0.05), (y - 0.05, y), span), yaw)
        for z in np.linspace(span[0], span[1] - 0.06, 2 + int(np.ptp(span) / 1.2)):
            self._add(name, _box((x, x + 0.06), (0, 1), (z, z + 0.06)), yaw)

    def _doorway(self, name, faces, half, height, yaw):
        """High enough for one who comes down stairs at it."""
        sort, top = self._either("", "", "arch", "frame", "sill"), self._rng.uniform(2.3, 2.75)
        proud = np.add(faces, (-0.04, 0.04))
        bends = np.linspace(0, math.pi, 9 if sort == "arch" else 2)
        rise = min(half, height - top - 0.05) * np.sin(bends)
        for ends in pairwise(zip(half * np.cos(bends), top + rise)):
            self._add(name, [(x, v, z) for x in faces for z, y in ends for v in (y, height)], yaw)
        for side in (-1, 1) * (sort == "frame"):
            jamb = side * (half - 0.02), side * (half + 0.12)
            self._add(f"{name} frame", _box(proud, (0, top), jamb), yaw)
        if sort == "sill":
            self._add(f"{name} sill", _box(proud, (0, 0.1), (-half, half)), yaw)

    def _link(self, name, width):
        uniform, half = self._rng.uniform, width / 2 + self._either(0, 0.15)
        is_down, lead = self._origin[1] > 1.5 and self._either(False, True), uniform(0.1, 0.9)
        if self._either(False, False, True):
            self._add(name, _box((0, lead), (-0.2, 0), (-half, half)))
            self._origin = self._placed((lead, 0, 0))
        most = self._origin[1] if is_down else 3.2
        is_stairs, riser = self._either(False, True), uniform(0.12, 0.23)
        count = min(int(self._rng.integers(2, 14)), int(most / riser))
        going = self._either(uniform(0.24, 0.32), uniform(0.24, 0.32), uniform(0.32, 1.1))
        length = count * going if is_stairs else uniform(1.2, 7)
        slope = self._either(0, 1, 1) * math.tan(math.radians(uniform(4, 36)))
        rise = count * riser if is_stairs else min(length * slope, most)
        end = np.array([length, -rise if is_down else rise, 0])

        self._pass(0, 0, width)
        self._pass(*end[:2], width)
        across = np.outer(uniform(-1, 1, 40), (0, 0, max(width / 2 - self._radius, 0)))
        self.places += list(self._placed(uniform(size=(40, 1)) * end + across))
        after, yaw = self._placed(end), self._yaw
        if is_down:  # it is built from its foot
            self._origin, self._yaw = after, yaw + math.pi
        if is_stairs:
            self._stairs(name, count, riser, going, half)
        else:
            self._ramp(name, length, rise, half)
        self._sides(self._either(name, f"{name} sides"), length, rise, half, riser * is_stairs)
        self._origin, self._yaw = after, yaw

    def _stairs(self, name, count, riser, going, half):
        sort = self._either("solid", "solid", "slab", "open", "nosed", "uneven")
        edges = np.outer(range(count + 1), (going, riser))
        edges[1:-1] += self._rng.uniform(-1, 1, (count - 1, 2)) * (0.035, 0.02) * (sort == "uneven")
        sides, base = (-half, half), -self._origin[1] - 0.05
        for (front, low), (back, top) in pairwise(edges):
            unders = {"open": (top - 0.05,) * 2, "slab": (low - 0.2, top - 0.2)}.get(
                sort, [base] * 2
            )
            self._add(name, _prism([*zip((front, back), unders), (front, top), (back, top)], sides))
            if sort == "nosed":
                self._add(
                    name, _box((front - 0.03, front + 0.05), (top - 0.03, top + 0.004), sides)
                )

    def _ramp(self, name, length, rise, half):
        if not rise and self._either(False, True):
            for ends in pairwise(np.linspace(0, length + 0.02, int(length / 0.25))):
                self._add(name, _box(np.add(ends, (0, -0.02)), (-0.05, 0), (-half, half)))
            return
        unders = self._either([-self._origin[1] - 0.05] * 2, *[(-0.18, rise - 0.18)] * 2)
        self._add(name, _prism([(0, 0), (length, rise), *zip((0, length), unders)], (-half, half)))

    def _sides(self, name, length, rise, half, riser):
        def beam(heights, sides):
            outline = [(x, y + up) for x, y in ((0, 0), (length, rise)) for up in heights]
            self._add(name, _prism(outline, sides))

        sort = self._either("", "", "walls", "tunnel", "rails", "kerbs", "parapets")
        height = {"walls": 2.6, "tunnel": 2.5, "kerbs": 0.12 + riser, "parapets": 1}.get(sort)
        for side in -1, 1:
            if height:
                beam((-0.2, height), (side * half, side * (half + 0.2)))
            if sort == "rails":
                beam((1, 1.05), thin := (side * half, side * (half + 0.05)))
                for x in np.linspace(0, length - 0.05, 2 + int(length / 1.2)):
                    post = x / length * rise + np.array([-0.1, 1.02])
                    self._add(name, _box((x, x + 0.05), post, thin))
        if sort == "tunnel":
            beam((2.3 + riser, 2.7), (-half - 0.2, half + 0.2))
