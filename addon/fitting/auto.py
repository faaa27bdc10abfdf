"""Auto-Fit: a model's triangles to a few tagged boxes, with its openings left open."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.avatar import GAME, Avatar
from ..core.errors import BadInput
from ..core.jobs import Job, within
from ..core.joints import joined
from ..core.level import Box, turn
from . import lattice, matter, roles, slopes, stairs, surface
from .cover import Cover
from .gaps import close_gaps, cracked
from .single import THICKNESS, thickened
from .space import Space, cells_of

_SEALED = "has an opening that the boxes seal. Allow more boxes, or lower the tolerance"
_MOST_CELLS = 2_400_000
_INTO_AIR = 0.8  # in tolerances: how far from the surface a box's cell may be
_SHORT_OF = 0.92  # and how far from a box the surface may be
_SCRAP = 1.5  # a patch smaller than this, squared, does not earn a box


@dataclass(frozen=True)
class Options:
    """A length of 0 takes its default."""

    avatar: Avatar = GAME
    tolerance: float = 0.0  # 2% of the diagonal, and at most a quarter of the radius
    max_boxes: int = 200
    thickness: float = 0.0  # only surfaces with none are thickened
    opening: float = 0.0  # a tenth of the radius

    @property
    def least_opening(self) -> float:
        return self.opening or self.avatar.radius / 10


class Fit(NamedTuple):
    boxes: list[Box]
    tolerance: float
    warnings: list[str]


def auto_fit(triangles: np.ndarray, options: Options, remoteness: float = 0.0) -> Job[Fit]:
    """`remoteness` is how far from the origin the vertices were stored, which blurs them."""
    areas = surface.normals_and_areas(triangles)[1]
    triangles = triangles[areas > 1e-9 * areas.max(initial=0)]
    if not len(triangles):
        raise BadInput("has no faces with any area. Check that it is a whole model")
    # Work about the model's middle, so that its position changes nothing.
    middle = (triangles.min(axis=(0, 1)) + triangles.max(axis=(0, 1))) / 2
    triangles = triangles - middle
    avatar = options.avatar

    def tolerance_at(yaw: float) -> float:
        diagonal = float(np.linalg.norm(Box.around(triangles, yaw).size))
        return min(options.tolerance, diagonal / 2) or min(0.02 * diagonal, avatar.radius / 4)

    yaws = surface.wall_yaws(triangles, tolerance_at(0))
    wanted = tolerance_at(yaws[0])
    noise = wanted / 500 + 3e-7 * (np.abs(middle).max() + remoteness)
    boxes = _exactly(triangles, yaws[0], noise, options)
    fit = Fit(boxes, wanted, [])
    yield 0.05
    if not boxes or not _is_plain(boxes, options, wanted):
        rough = yield from within(_roughly(triangles, yaws, wanted, noise, options), 0.05, 1)
        if not boxes or len(rough.boxes) < len(boxes):
            fit = rough

    least = options.thickness or min(THICKNESS, wanted)
    boxes = [thickened(box, least, only_if_flat=not options.thickness) for box in fit.boxes]
    boxes = roles.tagged(boxes, surface.sample(triangles, fit.tolerance), avatar, fit.tolerance)
    boxes = [box for box, _ in joined(boxes)]
    return fit._replace(boxes=[box._replace(center=box.center + middle) for box in boxes])


def _exactly(triangles: np.ndarray, yaw: float, noise: float, options: Options) -> list[Box]:
    """The model itself, if it is made of a few boxes at one yaw. Otherwise nothing."""
    turned = turn(triangles, -yaw)
    normals, areas = surface.normals_and_areas(turned)
    if areas[np.abs(normals).max(axis=1) < lattice.ALIGNED].sum() > 1e-4 * areas.sum():
        return []
    planes = lattice.face_planes(turned, 1e-9 * areas.sum(), 100, noise)
    if max(map(len, planes)) >= 100:
        return []
    planes = lattice.padded(planes, 1.0)
    lines = [lattice.cross(turned, planes, axis) for axis in range(3)]
    solid = matter.solid_cells(lines, planes, options.avatar)
    bare = [line.cut & ~solid & ~np.roll(solid, 1, axis) for axis, line in enumerate(lines)]
    if not solid.any() or any(sheet.any() for sheet in bare):  # it has faces with no thickness
        return []
    cells = np.argwhere(solid).T
    points = np.stack([own[at] for own, at in zip(lattice.middles(planes), cells)], axis=1)
    space = Space(yaw, planes, solid, solid, np.zeros_like(solid), points)
    cover = Cover([space], np.ones(len(points)), 0.0, 0.5)
    for _ in (*cover.gather(2 * options.max_boxes + 8), *cover.simplify()):
        pass
    # A face that ends where no other begins has no plane there, and may have been missed.
    missed = turned.mean(axis=1)
    for part in cover.parts:
        missed = missed[
            ((missed < part.extent[:3] - noise) | (missed > part.extent[3:] + noise)).any(axis=1)
        ]
    whole = not cover.uncovered and not len(missed) and len(cover.parts) <= options.max_boxes
    return [part.box() for part in cover.parts] if whole else []


def _is_plain(boxes: list[Box], options: Options, tolerance: float) -> bool:
    """Simple shapes stay exact and stairs keep every tread. Otherwise the fewer boxes win."""
    few = 1 if options.tolerance or options.opening else 4
    return len(boxes) <= few or len(stairs.treads(boxes, options.avatar, tolerance)) == len(boxes)


def _roughly(
    triangles: np.ndarray, yaws: list[float], wanted: float, noise: float, options: Options
) -> Job[Fit]:
    most_cells = max(_MOST_CELLS // len(yaws), _MOST_CELLS // 3)
    # The faces of the smallest opening must get planes, whatever the tolerance.
    same = max(noise, min(wanted / 4, 0.7 * options.least_opening))
    least_area = min(wanted, 2 * options.least_opening) ** 2
    grids = []
    for yaw in yaws:
        planes = lattice.face_planes(turn(triangles, -yaw), least_area, 60, same)
        grids.append(lattice.subdivided(planes, 0.6 * wanted, most_cells))
        yield 0.0
    tolerance = max(wanted, *(size for _, size in grids))
    samples = surface.sample(triangles, tolerance / 2)
    spaces, exposed = [], np.zeros(len(samples.points), bool)
    for rank, (yaw, (planes, _)) in enumerate(zip(yaws, grids)):
        building = _space(triangles, samples, yaw, planes, tolerance, options)
        space, seen = yield from within(
            building, 0.4 * rank / len(yaws), 0.4 * (rank + 1) / len(yaws)
        )
        spaces.append(space)
        exposed |= seen

    weights = samples.weights * exposed
    least = min((_SCRAP * tolerance) ** 2, weights.sum() / 100)
    cover = Cover(spaces, weights, _SHORT_OF * tolerance, least)
    for share in cover.gather(max(3 * options.max_boxes, 300)):
        yield 0.4 + 0.45 * share**4
    if not cover.parts:  # cells as big as its openings leave no room for any box
        return Fit([Box.around(triangles, yaws[0])], tolerance, [_SEALED])
    yield from _at(cover.simplify(), 0.87)
    # Fitted to a thin ramp's surface, its steps would become slats with cracks between.
    thin = _on_thin_ramps(samples, spaces[0], tolerance)
    normals = samples.normals * (exposed & ~thin)[:, None]
    yield from _at(cover.tighten(normals, tolerance), 0.9)
    close_gaps(cover.parts, thin, tolerance)
    # What could not be closed by growing gets parts of its own.
    cracks = weights * cracked(cover.parts, samples._replace(normals=normals), tolerance)
    patches = Cover(spaces, cracks, tolerance / 100, 1.5 * weights.max())
    yield from _at(patches.gather(len(cover.parts)), 0.93)
    yield from _at(patches.tighten(normals, tolerance), 0.95)
    cover.parts += patches.parts

    warnings = []
    if tolerance > 1.01 * wanted:
        warnings.append(
            f"is so large that the tolerance became {tolerance:.3g}, and narrower openings may "
            "be closed. Fit it in parts"
        )
    if (needed := len(cover.parts)) > options.max_boxes:
        yield from _at(cover.squeeze(options.max_boxes), 0.96)
        warnings.append(f"needs {needed} boxes, so with {options.max_boxes} the fit is loose")
    if any(part.space.openings.of(part.space.around(part.extent)) for part in cover.parts):
        warnings.append(_SEALED)
    return Fit([part.box() for part in cover.parts], tolerance, warnings)


def _on_thin_ramps(samples: surface.Samples, space: Space, tolerance: float) -> np.ndarray:
    upness = np.abs(samples.normals[:, 1])
    thin = (upness > 0.55) & (upness < 0.995)
    thin &= any(slopes.slopes(samples, tolerance))
    for side in (-tolerance, tolerance):
        thin &= ~space.is_solid(turn(samples.points + side * samples.normals, -space.yaw))
    return thin


def _at(steps: Iterator[object], progress: float) -> Iterator[float]:
    return (progress for _ in steps)


def _space(
    triangles: np.ndarray,
    samples: surface.Samples,
    yaw: float,
    planes: lattice.Planes,
    tolerance: float,
    options: Options,
) -> Job[tuple[Space, np.ndarray]]:
    """Where boxes may go at this yaw, and which samples are not buried in the model."""
    turned, points = turn(triangles, -yaw), turn(samples.points, -yaw)
    planes = lattice.padded(planes, 4 * tolerance)
    lines = []
    for axis in range(3):
        lines.append(lattice.cross(turned, planes, axis))
        yield (axis + 1) / 6
    solid = matter.solid_cells(lines, planes, options.avatar)
    yield 4 / 6
    near = lattice.clearance(lines, planes, tolerance) <= _INTO_AIR * tolerance
    cells = tuple(cells_of(planes, points).T)
    near[cells] = True  # for rods and wires, which slip between the lines
    yield 5 / 6
    far = ~solid & ~near
    openings = matter.opening_cells(lines, planes, solid, far, options.least_opening, 2 * tolerance)
    return Space(yaw, planes, solid, near, openings, points), lattice.grown(~solid)[cells]
