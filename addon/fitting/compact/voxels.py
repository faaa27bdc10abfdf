"""The cover of one piece, exactly or within a tolerance, with its openings left open."""

import math
from collections.abc import Iterator

import numpy as np

from ...core.jobs import Job, within
from ...core.level import Box, turn
from ...core.ties import snapped
from ...core.triangles import LEVEL, Samples, normals_and_areas, sample
from ..config import Config
from . import lattice, solidity
from .cover import Cover
from .cracks import close_gaps, cracked
from .space import Space, cells_of

_MOST_CELLS = 2_400_000  # bounds the memory. A compact piece stays below it
_MOST_PLANES = 100  # along one axis, at the model's own faces
MOST_PARTS = 120  # simplifying takes time by the square of this
_HOPELESS = 2.5  # simplifying seldom leaves fewer than one part in this many
_STRAY = 1e-4  # the share of a model made of boxes that may be slanted slivers
_CELL = 0.6  # tolerances: the longest side of a cell
_OPENING_PLANES = 0.7  # least openings: faces farther apart always get planes of their own
_INTO_AIR = 0.8  # tolerances: how far from the surface a box's cell may be
_SHORT_OF = 0.92  # and how far from a box the surface may be
_ROUND = 4  # yaws: a wall with so many is corners all along, and a player slides past each
_INTO_AIR_IF_ROUND = 0.7  # tolerances: then even a cell's corner is not noticed
_SCRAP = 1.5  # tolerances: a patch smaller than this, squared, does not earn a box
_SCRAP_SHARE = 0.01  # of the whole surface, which always does


def exactly(triangles: np.ndarray, yaw: float, noise: float, config: Config) -> list[Box]:
    """The model itself, if it is made of a few boxes at one yaw. Otherwise nothing."""
    most = min(config.max_boxes or MOST_PARTS, MOST_PARTS)
    turned = snapped(turn(triangles, -yaw))
    normals, areas = normals_and_areas(turned)
    is_slanted = np.abs(normals).max(axis=1) < LEVEL
    if (
        areas[is_slanted & (np.ptp(turned, axis=1).min(axis=1) > noise)].sum()
        > _STRAY * areas.sum()
    ):
        return []
    planes = lattice.face_planes(turned, 1e-9 * areas.sum(), _MOST_PLANES, noise)
    if max(map(len, planes)) >= _MOST_PLANES:
        return []
    planes = lattice.padded(planes, 1.0)
    lines = [lattice.cross(turned, planes, axis) for axis in range(3)]
    solid = solidity.solid_cells(lines, planes, config.avatar)
    bare = [line.cut & ~solid & ~np.roll(solid, 1, axis) for axis, line in enumerate(lines)]
    if not solid.any() or any(sheet.any() for sheet in bare):  # it has faces with no thickness
        return []
    cells = np.argwhere(solid).T
    points = np.stack([own[at] for own, at in zip(lattice.middles(planes), cells)], axis=1)
    space = Space(yaw, planes, solid, solid, np.zeros_like(solid), points)
    cover = Cover([space], np.ones(len(points)), 0.0, 0.5)
    for _ in (*cover.gather(2 * most + 8), *cover.simplify()):
        pass
    # A face that ends where no other begins has no plane there, and may have been missed.
    missed = turned.mean(axis=1)
    for part in cover.parts:
        missed = missed[
            ((missed < part.extent[:3] - noise) | (missed > part.extent[3:] + noise)).any(axis=1)
        ]
    whole = not cover.uncovered and not len(missed) and len(cover.parts) <= most
    return [part.box() for part in cover.parts] if whole else []


def roughly(
    triangles: np.ndarray,
    yaws: list[float],
    tolerance: float,
    noise: float,
    config: Config,
    hope: float = math.inf,
) -> Job[tuple[list[Box], bool]]:
    """Boxes within the tolerance of the model, and whether they seal an opening.

    If they will clearly be more than `hope`, it stops early and gives what it has.
    """
    most = config.max_boxes or MOST_PARTS
    most_cells = max(_MOST_CELLS // len(yaws), _MOST_CELLS // 3)
    # The faces of the smallest opening must get planes, whatever the tolerance.
    same = max(noise, min(tolerance / 4, _OPENING_PLANES * config.least_opening))
    least_area = min(tolerance, 2 * config.least_opening) ** 2
    grids = []
    for yaw in yaws:
        planes = lattice.face_planes(snapped(turn(triangles, -yaw)), least_area, _MOST_PLANES, same)
        grids.append(lattice.subdivided(planes, _CELL * tolerance, most_cells))
        yield 0.0
    samples = sample(triangles, tolerance / 2)
    into_air = tolerance * (_INTO_AIR_IF_ROUND if len(yaws) >= _ROUND else _INTO_AIR)
    spaces, exposed = [], np.zeros(len(samples.points), bool)
    for rank, (yaw, planes) in enumerate(zip(yaws, grids)):
        building = _space(triangles, samples, yaw, planes, tolerance, into_air, config)
        space, seen = yield from within(
            building, 0.4 * rank / len(yaws), 0.4 * (rank + 1) / len(yaws)
        )
        spaces.append(space)
        exposed |= seen

    weights = samples.weights * exposed
    least = min((_SCRAP * tolerance) ** 2, _SCRAP_SHARE * weights.sum())
    cover = Cover(spaces, weights, _SHORT_OF * tolerance, least)
    enough = int(min(_HOPELESS * hope, MOST_PARTS))
    for share in cover.gather(enough):
        yield 0.4 + 0.45 * share**4
    if len(cover.parts) >= enough:
        return [part.box() for part in cover.parts], False
    if not cover.parts:  # cells as big as its openings leave no room for any box
        return [Box.around(triangles, yaws[0])], True
    yield from _at(cover.simplify(), 0.87)
    normals = samples.normals * exposed[:, None]
    yield from _at(cover.tighten(normals, tolerance), 0.9)
    close_gaps(cover.parts, tolerance)
    # What could not be closed by growing gets parts of its own.
    cracks = weights * cracked(cover.parts, samples._replace(normals=normals), tolerance)
    patches = Cover(spaces, cracks, tolerance / 100, 1.5 * weights.max())
    yield from _at(patches.gather(len(cover.parts)), 0.93)
    yield from _at(patches.tighten(normals, tolerance), 0.95)
    cover.parts += patches.parts

    kept = list(cover.parts)
    yield from _at(cover.squeeze(most), 0.96)
    merged = [part for part in cover.parts if part not in kept]
    seals = any(part.space.openings.of(part.space.around(part.extent)) for part in merged)
    return [part.box() for part in cover.parts], seals


def _at(steps: Iterator[object], progress: float) -> Iterator[float]:
    return (progress for _ in steps)


def _space(
    triangles: np.ndarray,
    samples: Samples,
    yaw: float,
    planes: lattice.Planes,
    tolerance: float,
    into_air: float,
    config: Config,
) -> Job[tuple[Space, np.ndarray]]:
    """Where boxes may go at this yaw, and which samples are not buried in the model."""
    turned, points = snapped(turn(triangles, -yaw)), snapped(turn(samples.points, -yaw))
    planes = lattice.padded(planes, 4 * tolerance)
    lines = []
    for axis in range(3):
        lines.append(lattice.cross(turned, planes, axis))
        yield (axis + 1) / 6
    solid = solidity.solid_cells(lines, planes, config.avatar)
    yield 4 / 6
    near = lattice.clearance(lines, planes, tolerance) <= into_air
    cells = tuple(cells_of(planes, points).T)
    near[cells] = True  # for rods and wires, which slip between the lines
    yield 5 / 6
    far = ~solid & ~near
    openings = solidity.opening_cells(
        lines, planes, solid, far, config.least_opening, 2 * tolerance
    )
    return Space(yaw, planes, solid, near, openings, points), lattice.grown(~solid)[cells]
