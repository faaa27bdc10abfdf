"""Spots on a model's regions and along its creases, farther apart where players are far."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.grid import runs, voxel_keys
from ..core.jobs import Job, in_batches
from ..core.triangles import LEVEL, is_first_side
from ..simulation.bodies import UP
from ..simulation.columns import OFFSET, inside
from ..simulation.rays import unit
from .regions import Regions

# The spacing wanted at points, each of which stands for all within some distance of it.
Spacing = Callable[[np.ndarray, np.ndarray], np.ndarray]

_FACET = 10  # spacings: the longest edge of a part of a face that has one spacing
_INSET = 0.02  # spacings: how far from a crease its spots lie, to be on one face and not two
_BATCH = 5000  # parts of faces between two reports of progress
_ORIGIN = 1 << 24  # spacings: `inside` wants numbers above 0


class Spots(NamedTuple):
    points: np.ndarray
    normals: np.ndarray  # either way round, unless it is a tip
    faces: np.ndarray
    spacings: np.ndarray
    lines: np.ndarray  # along its crease; zero for a spot within a face
    is_tip: np.ndarray  # it looks out from an open or a sharp edge

    def take(self, rows: np.ndarray) -> "Spots":
        return Spots(*(values[rows] for values in self))


def spots_on(
    regions: Regions, faces: np.ndarray, finest: float, wanted: Spacing, fewest: int = 1
) -> Job[Spots]:
    """Each plane has one lattice, so the way that it was cut into triangles does not show.
    Even a short crease is cut into the `fewest` stretches, with a spot at each end of those."""
    facets = yield from _facets(regions, faces[regions.areas[faces] > 0], finest, wanted)
    parts = yield from in_batches(
        lambda at: _on_faces(regions, *(own[at] for own in facets)), len(facets[0]), _BATCH
    )
    parts += _on_creases(regions, faces, finest, wanted, fewest)
    return Spots(*map(np.concatenate, zip(*parts)))


def _doubled(finest: float, spacings: np.ndarray) -> np.ndarray:
    return finest * 2 ** np.floor(np.log2((spacings / finest).clip(1)) + 1e-6)


def _facets(
    regions: Regions, faces: np.ndarray, finest: float, wanted: Spacing
) -> Job[tuple[np.ndarray, ...]]:
    """The faces, halved until one spacing suits each part. Gives the faces and the spacings too."""
    parts, done = regions.triangles[faces], []
    while True:
        yield 0.0
        lengths = np.linalg.norm(parts - parts[:, [1, 2, 0]], axis=2)
        longest = lengths.max(axis=1, initial=0)
        spacings = _doubled(finest, wanted(parts.mean(axis=1), longest / 2))
        small = longest <= _FACET * spacings
        done.append((parts[small], faces[small], spacings[small]))
        if small.all():
            return tuple(map(np.concatenate, zip(*done)))
        order = (lengths[~small].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(parts[~small], order[..., None], 1).transpose(1, 0, 2)
        parts = np.vstack([np.stack([end, (a + b) / 2, c], axis=1) for end in (a, b)])
        faces = np.tile(faces[~small], 2)


def _on_faces(
    regions: Regions, parts: np.ndarray, faces: np.ndarray, spacings: np.ndarray
) -> Spots:
    normals = regions.normals[faces]
    normals = np.where(is_first_side(normals)[:, None], normals, -normals)
    is_level = np.abs(normals[:, 1:2]) > LEVEL
    across = unit(np.cross(normals, np.where(is_level, (0, 0, 1), UP)))
    axes = np.stack([across, np.cross(normals, across)], axis=1)
    # Plain sums, since `einsum` rounds otherwise on some processors.
    plan = (
        (parts[:, :, None] * axes[:, None]).sum(axis=3) / spacings[:, None, None] + OFFSET + _ORIGIN
    )
    rows, *cell = inside(plan)
    offsets = (np.column_stack(cell) - plan[rows, 0]) * spacings[rows, None]
    points = parts[rows, 0] + (offsets[..., None] * axes[rows]).sum(axis=1)
    no_tip = np.zeros(len(rows), bool)
    return Spots(points, normals[rows], faces[rows], spacings[rows], 0 * points, no_tip)


def _on_creases(
    regions: Regions, faces: np.ndarray, finest: float, wanted: Spacing, fewest: int
) -> tuple[Spots, Spots]:
    chosen = np.isin(regions.creases.faces, faces)
    ends, faces, inward, outward = (values[chosen] for values in regions.creases)
    lines = ends[:, 1] - ends[:, 0]
    lengths = np.linalg.norm(lines, axis=1)
    counts = np.ceil(lengths / finest - 1e-3).astype(np.int64).clip(fewest)
    rows, steps = runs(counts + 1)
    margins = np.minimum(2 * _INSET * finest / lengths[rows], 0.5)
    points = (
        ends[rows, 0] + lines[rows] * (steps / counts[rows]).clip(margins, 1 - margins)[:, None]
    )
    spacings = _doubled(finest, wanted(points, np.zeros(len(rows))))
    kept = (steps % (spacings / finest).round() == 0) | (steps == counts[rows])
    rows, points, spacings = rows[kept], points[kept], spacings[kept]

    lines, is_tip = unit(lines)[rows], outward[rows].any(axis=1)
    inset, normals = points + inward[rows] * _INSET * finest, regions.normals[faces[rows]]
    sides = Spots(inset, normals, faces[rows], spacings, lines, is_tip & False)
    tips = Spots(points, outward[rows], faces[rows], spacings, lines, is_tip).take(is_tip)
    return _thinned(sides, regions), _thinned(tips, regions)


def _thinned(spots: Spots, regions: Regions) -> Spots:
    """A fine mesh has far more creases than need spots. Its largest faces keep theirs, and so does
    a tread, however near its underside or the next one is."""
    order = np.argsort(-regions.areas[spots.faces].astype(np.float32), kind="stable")
    ways = spots.normals * np.where(spots.is_tip, 1, np.sign(spots.normals @ (3, 8, 5)))[:, None]
    keys = voxel_keys(spots.points, spots.spacings / 2) + 31 * voxel_keys(ways, 0.7)
    keys += 977 * regions.labels[spots.faces].astype(np.int64) * are_on_treads(spots, regions)
    return spots.take(np.sort(order[np.unique(keys[order], return_index=True)[1]]))


def are_on_treads(spots: Spots, regions: Regions) -> np.ndarray:
    """On a level face that is large enough for a spot of its own."""
    return (np.abs(spots.normals[:, 1]) > LEVEL) & (regions.totals[spots.faces] > spots.spacings**2)
