"""Levels built in code, as triangles in the game's axes. Sizes are in metres."""

import math

import numpy as np

from tests.fitting import shapes


def sheet(points):
    """From a grid of points, shaped (rows, columns, 3)."""
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    return np.concatenate([np.stack(t, axis=-2).reshape(-1, 3, 3) for t in ((a, b, c), (a, c, d))])


def hill_height(x, z):
    return 1.2 * np.sin(x / 5) * np.cos(z / 6) + 0.4 * np.sin(x / 2.3 + z / 3)


def hills(side=20):
    x, z = np.meshgrid(*[np.linspace(-side / 2, side / 2, round(side) + 1)] * 2, indexing="ij")
    return sheet(np.stack([x, hill_height(x, z), z], axis=-1))


def globe(radius, around, up, lowest):
    u, v = np.meshgrid(
        np.linspace(0, math.tau, around + 1),
        np.linspace(lowest, math.pi / 2, up + 1),
        indexing="ij",
    )
    return sheet(radius * np.stack([np.cos(u) * np.cos(v), np.sin(v), np.sin(u) * np.cos(v)], -1))


def dome(radius=15):
    """One-sided, with no floor, and a doorway at +X from z = 0 to a fifth of the radius."""
    shell = globe(radius, 32, 8, 0)
    x, y, z = shell.mean(axis=1).T / radius
    return shell[~((x > 0.9) & (y < 0.19) & (z > 0) & (z < 0.19))]


def rock(radius=1.5, around=224):
    return shapes.weathered(globe(radius, around, around // 2, -math.pi / 2), radius / 12)


def spiral(count=18):
    """Treads about a post, each 0.24 radians on."""
    treads = [
        ((0.5, 0.18 * n - 0.1, -0.45), (3, 0.18 * (n + 1), 0.45), 0.24 * n) for n in range(count)
    ]
    return shapes.soup(*treads, ((-0.6, 0, -0.6), (0.6, 6, 0.6)))


def two_storeys(rise=0.5):
    """Pieces by name: a floor, stairs that climb toward -Z, and the upper floor that they reach."""
    return {
        "ground": shapes.soup(((-6, -0.2, -10), (6, 0, 4))),
        "stairs": shapes.skin(*shapes.stairs(round(3 / rise) - 1, rise, 0.5)),
        "upper": shapes.soup(((-6, 2.8, -10), (6, 3, -0.5 * (round(3 / rise) - 1)))),
    }
