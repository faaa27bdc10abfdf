"""Models built in code, as triangles in the game's axes. Sizes are in metres."""

import math

import numpy as np

from addon.core.level import TRIANGLES, Box, turn


def soup(*spans):
    """Closed boxes that may overlap, as when pieces are joined."""
    return np.concatenate([Box.spanning(*span).corners()[TRIANGLES] for span in spans])


def skin(*spans):
    """Only the outer surface of their union, as a modeller would make it."""
    planes = [np.unique([corner[axis] for span in spans for corner in span]) for axis in range(3)]
    middles = np.stack(np.meshgrid(*[(p[1:] + p[:-1]) / 2 for p in planes], indexing="ij"), -1)
    solid = np.pad(np.any([((middles > a) & (middles < b)).all(-1) for a, b in spans], axis=0), 1)
    faces = []
    for cell in np.argwhere(solid):
        cube = soup([[planes[axis][cell[axis] + end] for axis in range(3)] for end in (-1, 0)])
        for face in range(6):
            if not solid[tuple(cell + np.eye(3, dtype=int)[face // 2] * (face % 2 * 2 - 1))]:
                faces.append(cube[2 * face : 2 * face + 2])
    return np.concatenate(faces)


def sloping(slope, *spans):
    """The same as `soup`, but sheared so that it climbs toward -Z."""
    flat = soup(*spans)
    return flat - flat[..., 2:] * (0, slope, 0)


def prism(sides, apothem, bottom, top):
    """A regular one, with a side that faces +Z."""
    ring = turn(
        (0, 0, apothem / math.cos(math.pi / sides)), (np.arange(sides) + 0.5) * math.tau / sides
    )
    (a, b), (c, d) = (
        [np.add(own, (0, y, 0)) for own in (ring, np.roll(ring, -1, 0))] for y in (bottom, top)
    )
    faces = (a, b, d), (a, d, c), (c, d, c * (0, 1, 0)), (b, a, a * (0, 1, 0))
    return np.concatenate([np.stack(own, axis=1) for own in faces])


def pierced(left, right, bottom, top, thickness=0.4):
    spans = [((-2, 0, 0), (left, 3, thickness)), ((right, 0, 0), (2, 3, thickness))]
    spans.append(((-2, top, 0), (2, 3, thickness)))
    return [((-2, 0, 0), (2, bottom, thickness)), *spans] if bottom else spans


def stairs(count, rise, run, width=2.0):
    return [
        ((-width / 2, 0, -run * count), (width / 2, rise * (n + 1), -run * n)) for n in range(count)
    ]


PLAIN = {
    "wall": [((-2, 0, 0), (2, 3, 0.4))],
    "floor": [((-2, -0.2, -2), (2, 0, 2))],
    "corner": [((0, 0, 0), (4, 3, 0.4)), ((0, 0, 0), (0.4, 3, 3))],
    "doorway": pierced(-0.5, 0.6, 0, 2.1),
    "window": pierced(-0.5, 0.6, 1.1, 2.1),
    "hole": [
        ((-2, -0.2, -2), (2, 0, -1)),
        ((-2, -0.2, 0.5), (2, 0, 2)),
        ((-2, -0.2, -2), (-1, 0, 2)),
        ((1, -0.2, -2), (2, 0, 2)),
    ],
    "stairs": stairs(6, 0.4, 0.5),
    "long stairs": stairs(30, 0.17, 0.28),
}


def ramp(degrees=30, length=4.0, closed=True):
    """It climbs toward -Z."""
    height = length * math.tan(math.radians(degrees))
    a, b, c, d, e, f = [(x, *p) for p in ((0, 0), (height, -length), (0, -length)) for x in (-1, 1)]
    sides = [(a, c, e), (b, f, d), (c, d, f), (c, f, e), (a, e, f), (a, f, b)]
    return np.array([(a, b, d), (a, d, c), *sides * closed], float)


def bunker(door=True):
    """Two rooms, a roof, a floor, a slit, and a wall at 30° outside."""
    spans = [
        ((-6, -0.3, -4), (6, 0, 4)),
        ((-6, 3, -4), (6, 3.3, 4)),
        ((-6, 0, -4), (6, 3, -3.6)),
        ((-6, 0, -4), (-5.6, 3, 4)),
        ((5.6, 0, -4), (6, 3, 4)),
        ((-0.2, 0, -1), (0.2, 3, 4)),
        ((-6, 0, 3.6), (-3.6 if door else -2, 3, 4)),
        ((-6, 2.2, 3.6), (6, 3, 4)),
        ((-2.4, 0, 3.6), (2, 3, 4)),
        ((-2.4, 0, 3.6), (6, 1.6, 4)),
        ((-2.4, 1.7 if door else 1.5, 3.6), (6, 3, 4)),
        ((4, 0, 3.6), (6, 3, 4)),
    ]
    return np.concatenate([skin(*spans), soup(((2, 0, 8), (7, 2.5, 8.4), math.radians(30)))])


def with_trim(triangles, seed=0):
    """Little bricks that stand proud of the plane z = 0.4."""
    lows = np.random.default_rng(seed).uniform((-2, 0, 0.3), (-0.9, 2.8, 0.3), (25, 3))
    return np.concatenate(
        [triangles, soup(*((low, low + np.array([0.3, 0.15, 0.14])) for low in lows))]
    )


def subdivided(triangles, times):
    for _ in range(times):
        a, b, c = triangles.transpose(1, 0, 2)
        ab, bc, ca = (a + b) / 2, (b + c) / 2, (c + a) / 2
        parts = [(a, ab, ca), (ab, b, bc), (ca, bc, c), (ab, bc, ca)]
        triangles = np.concatenate([np.stack(part, axis=1) for part in parts])
    return triangles


def weathered(triangles, depth=0.02):
    """Bumpy all over, so that no two faces share a plane."""
    return triangles + depth * np.sin(triangles[..., [1, 2, 0]] * 9 + triangles[..., [2, 0, 1]] * 7)


def placed(triangles, yaw, offset=(0, 0, 0), scale=1.0):
    """With the transform baked in, in single precision as Blender stores it."""
    return (turn(triangles * scale, yaw) + offset).astype(np.float32).astype(float)
