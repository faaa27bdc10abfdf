"""Terrain and its look-alikes, in metres and the game's axes."""

import numpy as np

from tests.fitting import shapes
from tests.terrain import grid


def field(height, size=16.0, cells=16):
    x, z = np.meshgrid(*[np.linspace(-size / 2, size / 2, cells + 1)] * 2, indexing="ij")
    return grid(np.stack([x, height(x, z) + 0 * x, z], axis=-1))


def rolling(x, z):
    return 0.4 * np.sin(x / 2 + 0.3) * np.cos(z / 2.5) + 0.1 * np.sin(x / 1.3 + z / 1.7)


def dunes(size=16.0, cells=16):
    """They dip below 0."""
    return field(rolling, size, cells)


def bluff(rise=3.0):
    """Dunes with a cliff that climbs from x = 0 to 1."""
    return field(lambda x, z: rolling(x, z) + rise * x.clip(0, 1))


def hut():
    return shapes.soup(((3, -1, 3), (6, 2.5, 6)))


def walls_under(sheet, base):
    """From its rim down to a height."""
    edges = np.stack([sheet, np.roll(sheet, -1, axis=1)], axis=2).reshape(-1, 2, 3)
    a, b = edges[(np.abs(edges[..., ::2]) == np.abs(sheet[..., 0]).max()).all(1).any(1)].swapaxes(
        0, 1
    )
    c, d = (ends * (1, 0, 1) + (0, base, 0) for ends in (b, a))
    return np.stack([a, b, c, a, c, d], axis=1).reshape(-1, 3, 3)


def round_thing(radii, angles, height):
    r, a = np.meshgrid(radii, angles, indexing="ij")
    return grid(np.stack([r * np.cos(a), height(r, a), r * np.sin(a)], axis=-1))
