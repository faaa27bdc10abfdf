"""UFO: Alien Invasion's houses, farms and yards as levels with routes.

python -m tests.benchmarks.ufoai 0maps.pk3 FOLDER MAP...
"""

import os
import sys
import zipfile
from pathlib import Path

import numpy as np

from tests.benchmarks.bsp import lumps_of, spawns_in
from tests.benchmarks.routes import write_level

_METRE = 24  # units: a storey of 64 is then as high as a house's
_VERTICES, _TEXTURES, _FACES, _EDGES, _SIDES, _MODELS = 2, 5, 6, 11, 12, 13
_STILL = 256  # the first models are the storeys. The rest are clips, doors and panes
_CUT_OUT_OR_WATER = 0x2000000 | 0x8
_FACE = np.dtype("<i4, <i4, <i2, <i2, <i8")


def read_map(data):
    """The solid triangles that never move, and the soldiers' spawns. In metres, Z up."""
    lumps = lumps_of(data)
    flags = np.frombuffer(lumps[_TEXTURES], "<i4").reshape(-1, 18)[:, 8]
    points = np.frombuffer(lumps[_VERTICES], "<f4").reshape(-1, 3) / _METRE
    sides = np.frombuffer(lumps[_SIDES], "<i4")
    edges = np.frombuffer(lumps[_EDGES], "<u2").reshape(-1, 2)
    corners, faces = edges[np.abs(sides), (sides < 0) * 1], np.frombuffer(lumps[_FACES], _FACE)
    models = np.frombuffer(lumps[_MODELS], "<i4").reshape(-1, 12)[:_STILL, 10:]
    fans = [
        (side, side + n + 1, side + n)
        for first, count in models
        for _, side, many, texture, _ in faces[first : first + count].tolist()
        if not flags[texture] & _CUT_OUT_OR_WATER
        for n in range(1, many - 1)
    ]
    spawns = spawns_in(lumps, b"info_(human|alien|player)_start")
    return points[corners[np.array(fans)]], spawns / _METRE


if __name__ == "__main__":
    with zipfile.ZipFile(sys.argv[1]) as pack:
        for name in sys.argv[3:]:
            model = Path(sys.argv[2], f"{Path(name).name}.glb").resolve()
            write_level(*read_map(pack.read(f"maps/{name}.bsp")), model)
    os._exit(0)
