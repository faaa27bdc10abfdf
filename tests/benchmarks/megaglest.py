"""Boxes for MegaGlest's buildings, rocks and trees: pieces from other kits than the shared ones.

python -m tests.benchmarks.megaglest FOLDER FIRST COUNT
"""

import os
import random
import struct
import sys
from itertools import islice
from pathlib import Path

import bpy  # noqa: F401
import numpy as np

from addon.core.avatar import METRIC
from addon.core.jobs import finish
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit

_MESH = struct.Struct("<64x3I36xI")  # frames, vertices, corners, and a bit for each texture
_FEWEST, _SMALLEST = 20, 1  # triangles, and metres: less is a sprite or an arrow
_LARGEST = 30  # metres: more is the scenery of a menu


def read_model(data):
    """The triangles of a G3D file of version 4, or none if it is animated."""
    at, found = 7, [np.empty((0, 3, 3))]
    for _ in range(int.from_bytes(data[4:6], "little") * data.startswith(b"G3D\4")):
        frames, vertices, corners, textures = _MESH.unpack_from(data, at)
        if frames != 1:
            return found[0]
        at += _MESH.size + 64 * textures.bit_count()
        points = np.frombuffer(data, "<f4", 3 * vertices, at).reshape(-1, 3)
        at += vertices * (32 if textures else 24)
        found.append(points[np.frombuffer(data, "<u4", corners, at)].reshape(-1, 3, 3))
        at += 4 * corners
    return np.concatenate(found)


def models(folder):
    paths = list({path.stem: path for path in sorted(folder.rglob("*.g3d"))}.values())
    for path in random.Random(0).sample(paths, len(paths)):
        soup = read_model(path.read_bytes())
        if len(soup) >= _FEWEST and _SMALLEST <= np.ptp(soup, axis=(0, 1)).max() < _LARGEST:
            yield path.stem, soup


if __name__ == "__main__":
    first, count = map(int, sys.argv[2:])
    results = []
    for name, soup in islice(models(Path(sys.argv[1])), first, first + count):
        fit = finish(auto_fit([Piece(name, soup)], Config(METRIC), 0.0))
        results.append((len(fit.welded.level), fit.is_good))
        print(f"{name}, {np.ptp(soup, axis=(0, 1)).round(1)} m: {fit.summary}", flush=True)
    boxes, good = zip(*results)
    print(f"Mean {np.mean(boxes):.1f}, median {np.median(boxes):g}, good {sum(good)}", flush=True)
    os._exit(0)
