"""Where upright lines, on a square lattice, cross a model."""

from typing import NamedTuple

import numpy as np

from ..core.grid import runs, voxel_keys
from ..core.triangles import LEVEL, normals_and_areas

_OFFSET = 0.37  # of a cell, so that no line runs along an edge at a round number
_ROW = 1 << 26  # a column's key is x * _ROW + z, in cells
_TILE = 16  # cells: how much open field is kept around what stands on it
_FIELD = 300**2  # cells: a level triangle larger than this is open field
_EDGE = 3000  # cells: an upright triangle longer than this is the rim of open field
_LAYERS = 3  # of open field that count as one: the plane, and both sides of a slab
X, Z = _ROW, 1  # from a key to its neighbours


class Columns(NamedTuple):
    """One row for each crossing, sorted by column and then by height."""

    cell: float
    keys: np.ndarray
    points: np.ndarray
    faces: np.ndarray  # the triangle, or -1 for the ground plane
    is_field: np.ndarray  # on the plane or a vast floor, of which only parts have columns


def columns(triangles: np.ndarray, cell: float, plane: float | None, most: int) -> Columns:
    """The cells grow where there would be more than `most` crossings, or as many on open field."""
    normals, areas = normals_and_areas(triangles)
    shadows = areas * np.abs(normals[:, 1])
    vast = (np.abs(normals[:, 1]) > LEVEL) & (areas > _FIELD * cell**2)
    afar = vast | (
        (shadows <= 1e-6 * areas) & (np.ptp(triangles, axis=1).max(axis=1) > _EDGE * cell)
    )
    origin = triangles.min(axis=(0, 1))[::2]
    cell = max(cell, float(np.sqrt(shadows[~vast].sum() / most)))
    while True:
        plan = (triangles[..., ::2] - origin) / cell + 2 * _TILE + _OFFSET
        around = _tiles_around(plan[~afar] if not afar.all() else plan.mean(axis=1)[:, None])
        tiled = len(around) * _TILE**2
        crossings = tiled * (plane is not None) + np.minimum(areas[vast] / cell**2, tiled).sum()
        if min(tiled, crossings) < most and crossings < _LAYERS * most:
            break
        cell *= 1.25
    chosen = np.flatnonzero(~vast & (shadows > 1e-6 * areas))
    faces, x, z = _inside(plan[chosen])
    found = [(x * _ROW + z, chosen[faces])]
    if plane is not None or vast.any():
        inner = np.add.outer(np.arange(_TILE, dtype=np.int64) * _ROW, np.arange(_TILE)).ravel()
        field = np.add.outer(around * _TILE, inner).ravel()
        found += [(field, np.full(len(field), -1))] * (plane is not None)
        spots = np.column_stack(np.divmod(field, _ROW)).astype(float)
        for face in np.flatnonzero(vast):
            sides = [_side(plan[face, n - 1], plan[face, n], spots) for n in range(3)]
            held = field[(np.min(sides, axis=0) >= 0) | (np.max(sides, axis=0) <= 0)]
            found.append((held, np.full(len(held), face)))
    keys, faces = map(np.concatenate, zip(*found))
    at = (np.column_stack(np.divmod(keys, _ROW)) - 2 * _TILE - _OFFSET) * cell + origin
    corner, up = triangles[faces, 0], normals[faces]
    with np.errstate(divide="ignore", invalid="ignore"):
        heights = corner[:, 1] - ((at - corner[:, ::2]) * up[:, ::2]).sum(axis=1) / up[:, 1]
    heights[faces < 0] = plane or 0.0
    order = np.lexsort((faces, heights, keys))
    points = np.column_stack([at[:, 0], heights, at[:, 1]])
    return Columns(
        cell, keys[order], points[order], faces[order], (vast[faces] | (faces < 0))[order]
    )


def _side(a: np.ndarray, b: np.ndarray, spots: np.ndarray) -> np.ndarray:
    return (b[0] - a[0]) * (spots[:, 1] - a[1]) - (b[1] - a[1]) * (spots[:, 0] - a[0])


def _tiles_around(plan: np.ndarray) -> np.ndarray:
    """The keys of the tiles that these triangles' bounds reach, and of their neighbours."""
    spans = np.hstack([plan.min(axis=1) // _TILE - 1, plan.max(axis=1) // _TILE + 2])
    spans = spans.astype(np.int64)
    spans = spans[np.unique(voxel_keys(spans[:, :3], 1) + spans[:, 3], return_index=True)[1]]
    counts = spans[:, 2:] - spans[:, :2]
    owners, offsets = runs(counts.prod(axis=1))
    x, z = np.divmod(offsets, counts[owners, 1])
    return np.unique((spans[owners, 0] + x) * _ROW + spans[owners, 1] + z)


def _inside(plan: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The whole-number points in each flat triangle, row by row: its index, x and z."""
    first = np.ceil(plan[..., 0].min(axis=1)).astype(np.int64)
    faces, offsets = runs(np.floor(plan[..., 0].max(axis=1)).astype(np.int64) - first + 1)
    x, a, b = first[faces] + offsets, plan[faces], plan[faces][:, [1, 2, 0]]
    with np.errstate(divide="ignore", invalid="ignore"):
        along = (x[:, None] - a[..., 0]) / (b[..., 0] - a[..., 0])
        z = a[..., 1] + along * (b[..., 1] - a[..., 1])
    on_edge = (along >= 0) & (along <= 1)
    low = np.ceil(np.where(on_edge, z, _ROW).min(axis=1)).astype(np.int64)
    high = np.floor(np.where(on_edge, z, 0).max(axis=1)).astype(np.int64)
    rows, offsets = runs(np.maximum(high - low + 1, 0))
    return faces[rows], x[rows], low[rows] + offsets
