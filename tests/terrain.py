"""Terrain for the tests and benchmarks of Ground, in the game's axes."""

import numpy as np


def grid(points):
    """The triangles of points shaped (rows, columns, 3)."""
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


def hills(cells, size=200.0, roughness=0.0):
    x, z = np.meshgrid(*[np.linspace(-size / 2, size / 2, cells + 1)] * 2, indexing="ij")
    y = 3 * np.sin(x / 17) * np.cos(z / 23) + 0.5 * np.sin(x / 5 + z / 7)
    y += np.random.default_rng(0).normal(0, roughness, x.shape)
    return grid(np.stack([x, y, z], axis=-1))
