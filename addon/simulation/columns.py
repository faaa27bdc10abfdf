"""The lattice for walking: upright lines, and where they cross a model or boxes."""

import math
from typing import NamedTuple

import numpy as np

from ..core.grid import runs, voxel_keys
from ..core.triangles import LEVEL, normals_and_areas

OFFSET = 0.37  # of a cell, so that no line runs along an edge at a round number
NUDGE = 0.7  # cells that a place may move from its column, to be clear of a wall
_ROW = 1 << 26  # a column's key is x * _ROW + z, in cells
_TILE = 16  # cells: how much open field is kept around what stands on it
_FIELD = 300**2  # cells: a level triangle larger than this is open field
_EDGE = 3000  # cells: an upright triangle longer than this is the rim of open field
_LAYERS = 3  # of open field that count as one: the plane, and both sides of a slab
_RUNG = 1.05  # between two sizes of a steady lattice's cells
_ANCHOR = 4096  # cells between the points at which it may start
X, Z = _ROW, 1  # from a key to its neighbours
SHIFTS = np.array([X, Z, -X, -Z])


class Columns(NamedTuple):
    """One row for each crossing, sorted by column and then by height."""

    cell: float
    keys: np.ndarray
    points: np.ndarray
    faces: np.ndarray  # the triangle or the box, or -1 for the ground plane
    is_field: np.ndarray  # on the plane or a vast floor, of which only parts have columns

    def only(self, rows: np.ndarray) -> "Columns":
        return Columns(self.cell, *(values.take(rows, 0) for values in self[1:]))

    def field_goes_on(self, borders: np.ndarray, laid: np.ndarray) -> np.ndarray:
        """The marked places from which open field leads away: a column beside them is not among
        the sorted keys of all that were `laid`. One with no room to stand is a wall instead."""
        found = borders & self.is_field
        beside = self.keys[found, None] + SHIFTS
        found[found] = (laid.take(laid.searchsorted(beside), mode="clip") != beside).any(axis=1)
        return found

    def in_order(self) -> "Columns":
        return self.only(np.lexsort((self.faces, self.points[:, 1], self.keys)))


class Faces(NamedTuple):
    """Triangles, with what is often asked of them."""

    triangles: np.ndarray
    normals: np.ndarray
    areas: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, triangles: np.ndarray) -> "Faces":
        a, b, c = triangles.transpose(1, 0, 2)
        low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        return cls(triangles, *normals_and_areas(triangles), low, high)

    def only(self, rows: np.ndarray) -> "Faces":
        return Faces(*(values.take(rows, 0) for values in self))

    def within(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The rows whose bounds reach into these."""
        rows = np.flatnonzero((self.low[:, 0] < high[0]) & (self.high[:, 0] > low[0]))
        return rows[((self.low[rows] < high) & (self.high[rows] > low)).all(axis=1)]


class Layout(NamedTuple):
    origin: np.ndarray
    cell: float
    vast: np.ndarray  # marks the triangles that are open field
    tiles: np.ndarray  # the keys of those in which open field has columns


def layout_of(
    faces: Faces, cell: float, plane: float | None, most: int, is_steady: bool = False
) -> Layout:
    """The cells grow where there would be more than `most` crossings, or as many on open field.

    A steady lattice stays as it is when the model is edited, and any other moves with the model.
    """
    areas, upness = faces.areas, np.abs(faces.normals[:, 1])
    vast = (upness > LEVEL) & (areas > _FIELD * cell**2)
    x, y, z = (faces.high - faces.low).T
    afar = vast | ((upness <= 1e-6) & (np.maximum(np.maximum(x, y), z) > _EDGE * cell))
    origin = np.array([along.min() for along in faces.low.T[::2]])
    least = max(cell, math.sqrt((areas * upness)[~vast].sum() / most))
    cell = cell * _RUNG ** math.ceil(math.log(least / cell, _RUNG)) if is_steady else least
    if is_steady:
        origin = np.floor(origin / (_ANCHOR * cell) - 0.5) * _ANCHOR * cell
    if plane is None and not vast.any():
        return Layout(origin, cell, vast, np.empty(0, np.int64))
    ends = [faces.triangles.mean(axis=1)] * 2 if afar.all() else (faces.low, faces.high)
    near = ~afar | afar.all()
    bounds = np.array([end[:, 2 * n][near] - origin[n] for end in ends for n in (0, 1)])
    while True:
        around = _tiles_around(bounds / cell + 2 * _TILE + OFFSET)
        tiled = len(around) * _TILE**2
        count = tiled * (plane is not None) + np.minimum(areas[vast] / cell**2, tiled).sum()
        if min(tiled, count) < most and count < _LAYERS * most:
            return Layout(origin, cell, vast, around)
        cell *= 1.25


def crossings(
    model: Faces, layout: Layout, plane: float | None, among: np.ndarray | bool = True
) -> Columns:
    """With the marked triangles, and with open field in the layout's tiles."""
    (origin, cell, vast, tiles), triangles, normals = layout, model.triangles, model.normals

    def plan(rows: np.ndarray | int) -> np.ndarray:
        return (triangles[rows][..., ::2] - origin) / cell + 2 * _TILE + OFFSET

    chosen = np.flatnonzero(among & ~vast & (np.abs(normals[:, 1]) > 1e-6))
    faces, x, z = inside(plan(chosen))
    found = [(x * _ROW + z, chosen[faces])]
    inner = np.add.outer(np.arange(_TILE, dtype=np.int64) * _ROW, np.arange(_TILE)).ravel()
    field = np.add.outer(tiles * _TILE, inner).ravel()
    found += [(field, np.full(len(field), -1))] * (plane is not None)
    spots = np.column_stack(np.divmod(field, _ROW)).astype(float)
    for face in np.flatnonzero(vast).tolist():
        corners = plan(face)
        sides = [_side(corners[n - 1], corners[n], spots) for n in range(3)]
        held = field[(np.min(sides, axis=0) >= 0) | (np.max(sides, axis=0) <= 0)]
        found.append((held, np.full(len(held), face)))
    keys, faces = map(np.concatenate, zip(*found))
    at = (np.column_stack(np.divmod(keys, _ROW)) - 2 * _TILE - OFFSET) * cell + origin
    corner, up = triangles[faces, 0], normals[faces]
    with np.errstate(divide="ignore", invalid="ignore"):
        heights = corner[:, 1] - ((at - corner[:, ::2]) * up[:, ::2]).sum(axis=1) / up[:, 1]
    heights[faces < 0] = plane or 0.0
    points = np.column_stack([at[:, 0], heights, at[:, 1]])
    return Columns(cell, keys, points, faces, vast[faces] | (faces < 0)).in_order()


def tiles_of(keys: np.ndarray) -> np.ndarray:
    return keys // _ROW // _TILE * _ROW + keys % _ROW // _TILE


def _side(a: np.ndarray, b: np.ndarray, spots: np.ndarray) -> np.ndarray:
    return (b[0] - a[0]) * (spots[:, 1] - a[1]) - (b[1] - a[1]) * (spots[:, 0] - a[0])


def _tiles_around(bounds: np.ndarray) -> np.ndarray:
    """The keys of the tiles that these bounds reach, shaped (4, n), and of their neighbours."""
    spans = (bounds / _TILE).astype(np.int64) + np.array([[-1], [-1], [2], [2]])
    spans = spans.compress(np.diff(spans, prepend=-1).any(axis=0), 1).T  # most are as the last
    spans = spans[np.unique(voxel_keys(spans[:, :3], 1) + spans[:, 3], return_index=True)[1]]
    counts = spans[:, 2:] - spans[:, :2]
    owners, offsets = runs(counts.prod(axis=1))
    x, z = np.divmod(offsets, counts[owners, 1])
    return np.unique((spans[owners, 0] + x) * _ROW + spans[owners, 1] + z)


def inside(plan: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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
