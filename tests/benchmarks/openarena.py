"""OpenArena's maps as levels with routes, to try a fit on what it was not developed on.

python -m tests.benchmarks.openarena pak1-maps.pk3 FOLDER [MAP...]
"""

import os
import sys
import zipfile
from pathlib import Path

import numpy as np

from tests.benchmarks.bsp import lumps_of, spawns_in
from tests.benchmarks.routes import write_level

_METRE = 32  # units
_TEXTURES, _MODELS, _VERTICES, _CORNERS, _FACES = 1, 7, 10, 11, 13
_SOLID, _SKY, _NOT_SOLID = 1, 0x4, 0x4000
_PATCH = 2
_ALONG = np.linspace(0, 1, 5)[:, None]
_BEZIER = np.hstack([(1 - _ALONG) ** 2, 2 * _ALONG * (1 - _ALONG), _ALONG**2])


def _patch(controls):
    for row in range(0, len(controls) - 2, 2):
        for column in range(0, controls.shape[1] - 2, 2):
            nine = controls[row : row + 3, column : column + 3]
            grid = np.einsum("ai,bj,ijk->abk", _BEZIER, _BEZIER, nine)
            a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
            yield np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


def read_map(data):
    """The solid triangles that never move, and the deathmatch spawns. In metres, Z up."""
    lumps = lumps_of(data)
    flags, contents = np.frombuffer(lumps[_TEXTURES], "<i4").reshape(-1, 18)[:, 16:].T
    is_solid = (contents & _SOLID > 0) & (flags & (_SKY | _NOT_SOLID) == 0)
    points = np.frombuffer(lumps[_VERTICES], "<f4").reshape(-1, 11)[:, :3] / _METRE
    corners = np.frombuffer(lumps[_CORNERS], "<i4")
    first, count = np.frombuffer(lumps[_MODELS], "<i4")[6:8]
    faces, found = np.frombuffer(lumps[_FACES], "<i4").reshape(-1, 26)[first : first + count], []
    for _, _, kind, vertex, vertices, corner, many, *_, wide, high in faces[is_solid[faces[:, 0]]]:
        own = points[vertex : vertex + vertices]
        if kind == _PATCH:
            found += _patch(own.reshape(high, wide, 3))
        else:
            found.append(own[corners[corner : corner + many]].reshape(-1, 3, 3)[:, ::-1])
    return np.concatenate(found), spawns_in(lumps, b"info_player_deathmatch") / _METRE


if __name__ == "__main__":
    with zipfile.ZipFile(sys.argv[1]) as pack:
        every = [Path(name).stem for name in pack.namelist() if name.endswith(".bsp")]
        for name in sys.argv[3:] or every:
            model = Path(sys.argv[2], f"{name}.glb").resolve()
            write_level(*read_map(pack.read(f"maps/{name}.bsp")), model)
    os._exit(0)
