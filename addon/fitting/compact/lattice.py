"""Uneven cells laid along a model's own faces, and where lines through them cross it."""

import math
from typing import NamedTuple

import numpy as np

from ...core.graph import components
from ...core.grid import runs
from ...core.triangles import normals_and_areas, weighted_median

Planes = list[np.ndarray]  # for each axis, where its cells begin and end

_FACING = 0.9  # of a normal along an axis, for a face that may give that axis a plane
_BATCH = 1_500_000  # crossings at a time, which bounds the memory
_OFF_CENTRE = 0.5013, 0.4979, 0.5031  # so that no line runs exactly along a triangle's edge
_FARTHEST = 9  # cells: how far a distance is spread sideways


def face_planes(triangles: np.ndarray, least_area: float, most: int, same: float) -> Planes:
    """The model's bounds, and where most area faces along an axis. Within `same` is one place."""
    normals, areas = normals_and_areas(triangles)
    planes = []
    for axis in range(3):
        square = np.flatnonzero(np.abs(normals[:, axis]) > _FACING)
        square = square[np.ptp(triangles[square, :, axis], axis=1) < 2 * same]
        at = triangles[square, :, axis].mean(axis=1)
        at, weights = np.sort(at), areas[square][np.argsort(at)]
        first, last = np.searchsorted(at, at - same / 2), np.searchsorted(at, at + same / 2)
        low, high = triangles[..., axis].min(), triangles[..., axis].max()
        inner: list[float] = []
        while len(at) and len(inner) < most:
            sums = np.concatenate([[0], np.cumsum(weights)])
            peak = (sums[last] - sums[first]).argmax()
            if sums[last[peak]] - sums[first[peak]] <= least_area:
                break
            group = slice(first[peak], last[peak])
            place = weighted_median(at[group], weights[group])
            weights = weights * (np.abs(at - place) > same)
            inner += [place] if low + same < place < high - same else []
        flat = 1e-7 * (high - low < 1e-7)
        planes.append(np.array([low - flat, *sorted(inner), high + flat]))
    return planes


def subdivided(planes: Planes, size: float, most_cells: int) -> Planes:
    """No cell longer than `size`, which grows until there are few enough."""
    while True:
        parts = [np.ceil(np.diff(own) / size - 1e-6).clip(1).astype(np.int64) for own in planes]
        if math.prod(int(part.sum()) for part in parts) <= most_cells or max(map(max, parts)) == 1:
            break
        size *= 1.1
    finer = []
    for own, part in zip(planes, parts):
        gaps, offsets = runs(part)
        finer.append(np.append(own[gaps] + np.diff(own)[gaps] * offsets / part[gaps], own[-1]))
    return finer


def padded(planes: Planes, margin: float) -> Planes:
    return [np.array([own[0] - margin, *own, own[-1] + margin]) for own in planes]


def middles(planes: Planes) -> list[np.ndarray]:
    return [own[:-1] + np.diff(own) * at for own, at in zip(planes, _OFF_CENTRE)]


def along(values: np.ndarray, axis: int) -> np.ndarray:
    """One value for each layer, shaped to broadcast over the cells."""
    return values.reshape([-1 if other == axis else 1 for other in range(3)])


class Lines(NamedTuple):
    """What each cell's middle sees along one axis, in both directions."""

    cut: np.ndarray  # the surface lies between this cell and the one before
    before: np.ndarray  # the distance to the surface, or inf
    after: np.ndarray
    layers: tuple[np.ndarray, np.ndarray]  # how many separate surfaces lie each way
    winding: tuple[np.ndarray, np.ndarray]  # solids left going each way, minus those entered


def cross(triangles: np.ndarray, planes: Planes, axis: int) -> Lines:
    centers = middles(planes)
    u, v = (axis + 1) % 3, (axis + 2) % 3
    shape = [len(own) for own in centers]
    slots = math.prod(shape)
    turns, first, last = np.zeros(slots, np.int16), *np.full((2, slots), np.inf, np.float32)

    a = triangles[:, 0]
    ab, ac = triangles[:, 1] - a, triangles[:, 2] - a
    facing = ab[:, u] * ac[:, v] - ab[:, v] * ac[:, u]
    low, high = triangles.min(axis=1), triangles.max(axis=1)
    u0, v0 = (np.searchsorted(centers[n], low[:, n]) for n in (u, v))
    rows, columns = (
        np.searchsorted(centers[u], high[:, u]) - u0,
        np.searchsorted(centers[v], high[:, v]) - v0,
    )
    counts = rows * columns * (np.abs(facing) > 1e-14)
    batches = np.cumsum(counts) // _BATCH
    for batch in np.unique(batches):
        owners, offsets = runs(counts * (batches == batch))
        i, j = np.divmod(offsets, columns[owners])
        i, j = i + u0[owners], j + v0[owners]
        du, dv = centers[u][i] - a[owners, u], centers[v][j] - a[owners, v]
        s = (du * ac[owners, v] - dv * ac[owners, u]) / facing[owners]
        t = (dv * ab[owners, u] - du * ab[owners, v]) / facing[owners]
        hit = np.flatnonzero((s >= 0) & (t >= 0) & (s + t <= 1))
        owners = owners[hit]
        at = a[owners, axis] + s[hit] * ab[owners, axis] + t[hit] * ac[owners, axis]
        cell = {axis: np.searchsorted(centers[axis], at), u: i[hit], v: j[hit]}
        slot = np.ravel_multi_index((cell[0], cell[1], cell[2]), shape)
        np.add.at(turns, slot, -np.sign(facing[owners]).astype(np.int16))
        np.minimum.at(first, slot, at.astype(np.float32))
        np.minimum.at(last, slot, -at.astype(np.float32))

    here = along(centers[axis].astype(np.float32), axis)
    cut, turns = np.isfinite(first).reshape(shape), turns.reshape(shape)
    # The outermost layer is padding and holds no crossing before it, so rolling loses nothing.
    ahead = np.flip(np.roll(first.reshape(shape), -1, axis), axis)
    after = np.flip(np.minimum.accumulate(ahead, axis), axis) - here
    before = here + np.minimum.accumulate(last.reshape(shape), axis)
    layers, winding = (np.cumsum(array, axis, dtype=np.int16) for array in (cut, turns))
    layers_beyond = layers.take([-1], axis) - layers
    return Lines(
        cut, before, after, (layers, layers_beyond), (winding, winding - winding.take([-1], axis))
    )


def regions(cuts: list[np.ndarray]) -> np.ndarray:
    """A label for each cell, shared by those that no surface separates. The first cell's is 0."""
    # The nodes are whole runs of cells along Z, which are far fewer than the cells.
    begins = cuts[2].copy()
    begins[..., 0] = True
    stretches = np.cumsum(begins, dtype=np.int32).reshape(begins.shape) - 1
    pairs = []
    for axis in range(2):
        own, starts, cut = (
            np.moveaxis(array, axis, 0) for array in (stretches, begins, cuts[axis])
        )
        is_new = (starts[1:] | starts[:-1] | np.roll(cut[1:], 1, axis=2)) & ~cut[1:]
        pairs.append(np.stack([own[1:][is_new], own[:-1][is_new]]))
    return components(int(stretches.max()) + 1, *np.hstack(pairs))[stretches]


def clearance(lines: list[Lines], planes: Planes, reach: float) -> np.ndarray:
    """Each cell middle's distance to the surface; too large only beyond `reach`."""
    centers = middles(planes)
    squares = []
    for axis, line in enumerate(lines):
        field = np.minimum(line.before, line.after) ** 2
        for other in {0, 1, 2} - {axis}:
            source = np.moveaxis(field, other, 0)
            spread = source.copy()
            for shift in range(1, min(len(source), _FARTHEST)):
                gaps = (centers[other][shift:] - centers[other][:-shift]).astype(np.float32)
                if gaps.min() > reach:
                    break
                extra = along(gaps**2, 0)
                np.minimum(spread[shift:], source[:-shift] + extra, out=spread[shift:])
                np.minimum(spread[:-shift], source[shift:] + extra, out=spread[:-shift])
            field = np.moveaxis(spread, 0, other)
        squares.append(field)
    return np.sqrt(np.minimum(np.minimum(squares[0], squares[1]), squares[2]))


def grown(mask: np.ndarray) -> np.ndarray:
    """With every neighbouring cell set too."""
    for axis in range(3):
        source = np.moveaxis(mask, axis, 0)
        wider = source.copy()
        wider[1:] |= source[:-1]
        wider[:-1] |= source[1:]
        mask = np.moveaxis(wider, 0, axis)
    return mask
