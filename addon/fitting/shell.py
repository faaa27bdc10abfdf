"""What boxes must reach and what they must avoid: samples of a surface, and the air around it."""

from typing import NamedTuple

import numpy as np

from ..core.grid import distinct
from ..core.jobs import Job
from ..core.slopes import upward
from ..core.triangles import LEVEL, sample
from ..simulation.exposure import HIDDEN, Exposure
from ..simulation.footing import STEEPEST
from ..simulation.rays import Nearest, unit
from .config import Config
from .facets import Creases, Facets, Surface

SPACING = 1.6  # tolerances between samples: a box, two tolerances thick, cannot slip between
_FLAT_SPACING = 1.8  # times that on a level or plumb face, where a box lies flush
_PROBE = 10  # tolerances between the first looks at a surface
_PLAIN = 4  # tolerances from a crease: farther out, a flat face is sampled ever more sparsely
_CLEAR = 0.85  # of its tolerance: air with less room is beside another surface
_SEE_THROUGH = 12  # tolerances of free sight both ways make a gap an opening, and not a groove
_SOFFIT = 2.2  # tolerances under a slope: steps need that depth to overlap, and no feet go there
_UNSURE = 3.0  # tolerances between closer looks, where sight may end
DIAGONAL = 1.42  # of a square, for cubes that may stand at any yaw
_MOST_SAMPLES = 1_500_000  # bounds the memory. Beyond it, they lie farther apart
_MOST_ON_GROUND = 300_000  # points of air: bounds the time in the same way


class Samples(NamedTuple):
    facets: Facets
    points: np.ndarray
    normals: np.ndarray  # toward the side that a player gets nearer to
    reach: np.ndarray  # how far behind each a box may stay
    two_sided: np.ndarray


class Air(NamedTuple):
    """Cubes that no box may enter. Most are mere points."""

    points: np.ndarray
    half: np.ndarray
    ways: np.ndarray  # from the surface
    depth: np.ndarray  # from the surface to the cube


class Shell(NamedTuple):
    samples: Samples
    air: Air
    creases: Creases


def shell_of(surface: Surface, exposure: Exposure, config: Config) -> Job[Shell]:
    finest = exposure.finest
    creases = surface.creases(SPACING * finest)
    landmarks = Nearest(creases.points if len(creases.points) else surface.triangles[:, 0])
    yield 0.1

    def sparse(facets: Facets, least: np.ndarray) -> np.ndarray:
        far = np.flatnonzero(surface.is_square[facets.faces] & (facets.size.max(axis=1) > least))
        room = landmarks.to(surface.points(facets.take(far)))[1] - _PLAIN * finest
        wanted = least.copy()
        wanted[far] = np.maximum(least[far], room * 0.7)
        return wanted

    every = surface.whole(np.arange(len(surface.areas)))
    probes, _ = surface.refined(every, lambda f, _: sparse(f, np.full(len(f[0]), _PROBE * finest)))
    points, normals = surface.points(probes), surface.normals[probes.faces]
    looks = np.stack([exposure.tolerances(points, normals * side) for side in (1, -1)], axis=1)
    yield 0.3
    # Part of a face may be hidden and the rest not, so its hidden parts get a closer look.
    best = np.full((len(surface.areas), 2), HIDDEN)
    np.minimum.at(best, probes.faces, looks)
    assumed = np.where(looks == HIDDEN, best[probes.faces], looks)
    shown = np.flatnonzero(assumed.min(axis=1) < HIDDEN)
    probes, looks, assumed = probes.take(shown), looks[shown], assumed[shown]
    spacing = SPACING * assumed.min(axis=1) * _shares(np.abs(surface.normals[probes.faces]), config)
    sloped = ~surface.is_square[probes.faces]
    spacing[~sloped] *= _FLAT_SPACING
    crowding = (surface.weights(probes) / spacing**2)[sloped].sum() / _MOST_SAMPLES
    spacing *= max(np.sqrt(crowding), 1)
    facets, parents = surface.refined(probes, lambda f, origins: sparse(f, spacing[origins]))
    points, normals = surface.points(facets), surface.normals[facets.faces]
    yield 0.4

    sides = looks[parents]
    found: list[Air] = []
    for column, side in enumerate((1, -1)):
        ways = normals * side
        unsure = np.flatnonzero((sides[:, column] == HIDDEN) & (assumed[parents, column] < HIDDEN))
        sides[unsure, column] = exposure.tolerances(points[unsure], ways[unsure], _UNSURE)
        at = np.flatnonzero(sides[:, column] < HIDDEN)
        sides[at, column] = under_slopes(sides[at, column], ways[at], finest)
        depth = sides[at, column] * _shares(ways[at], config)
        widths = facets.size[at].max(axis=1)
        found += _air_over(exposure, points[at], ways[at], depth, widths, config.least_opening)
        yield 0.6 + 0.2 * column
    found.append(_rim_air(surface, creases, exposure))
    bodies = exposure.bodies()
    found.append(Air(bodies, bodies[:, 0] * 0, bodies * 0, bodies[:, 0] * 0))

    shown = np.flatnonzero(sides.min(axis=1) < HIDDEN)
    sides, normals = sides[shown], normals[shown]
    normals = normals * np.where(sides[:, :1] <= sides[:, 1:], 1, -1)
    two_sided = sides.max(axis=1) <= 2 * sides.min(axis=1)
    # Of a sheet in the open, the upper side counts: it may be walked on.
    normals[two_sided & (normals[:, 1] < -STEEPEST)] *= -1
    reach = sides.min(axis=1) * _shares(normals, config)
    samples = Samples(facets.take(shown), points[shown], normals, reach, two_sided)
    return Shell(samples, Air(*map(np.concatenate, zip(*found))), creases)


def with_air_over(ground: np.ndarray, shell: Shell, exposure: Exposure, config: Config) -> Shell:
    """Ground has no samples, but a box must not come up through it."""
    depth = exposure.finest * config.floor_share
    found = sample(ground, SPACING * depth, most=_MOST_ON_GROUND)
    points, normals, areas = (values[found.weights > 0] for values in found)
    depths, widths = np.full(len(points), depth), np.sqrt(areas)
    air = _air_over(exposure, points, upward(normals), depths, widths, config.least_opening)
    return shell._replace(air=Air(*map(np.concatenate, zip(shell.air, *air))))


def under_slopes(tolerances: np.ndarray, ways: np.ndarray, finest: float) -> np.ndarray:
    soffit = (ways[:, 1] < -STEEPEST) & (ways[:, 1] > -LEVEL)
    return np.maximum(tolerances, soffit * _SOFFIT * finest)


def _shares(normals: np.ndarray, config: Config) -> np.ndarray:
    return np.where(normals[:, 1] > STEEPEST, config.floor_share, 1.0)


def _air_over(
    exposure: Exposure,
    roots: np.ndarray,
    ways: np.ndarray,
    depth: np.ndarray,
    widths: np.ndarray,
    least_opening: float,
) -> tuple[Air, Air]:
    """The air a depth away from facets of these widths, and that in the slits which they line."""
    model, finest = exposure.model, exposure.finest
    at = distinct(roots, ways, 2.0 ** np.floor(np.log2(depth * 0.9)))[0]
    roots, ways, depth, widths = roots[at], ways[at], depth[at], np.maximum(widths, depth)[at]
    ahead, room = model.cast(roots + ways * least_opening / 20, ways)
    room += least_opening / 20
    # The back of a face ahead suggests a solid, as over the floor beneath a pillar.
    buried = (ahead >= 0) & ((exposure.normals[ahead] * ways).sum(axis=1) > 0)
    buried[buried] = exposure.tolerances(roots[buried], ways[buried], _UNSURE) == HIDDEN
    slit = (room >= 0.999 * least_opening) & (room < 2 * finest)
    at = ~buried & (room > (1 + _CLEAR) * depth)
    return (
        _cubes(exposure, roots[at], ways[at], depth[at], np.minimum(widths, room / 2)[at]),
        _openings(exposure, roots[slit], ways[slit], room[slit] / 2),
    )


def _cubes(
    exposure: Exposure, roots: np.ndarray, ways: np.ndarray, depth: np.ndarray, widths: np.ndarray
) -> Air:
    """Sparse air takes up room, so that not even the thinnest box slips through it."""
    half = (widths - SPACING * exposure.finest).clip(0) / 2
    points = roots + ways * (depth + DIAGONAL * half)[:, None]
    room = exposure.model.clearances(points, depth + DIAGONAL * half)
    at = room > _CLEAR * depth
    fitting = np.minimum(half, (room - _CLEAR * depth) / DIAGONAL)
    return Air(points[at], fitting[at], ways[at], (depth + DIAGONAL * half - fitting)[at])


def _rim_air(surface: Surface, creases: Creases, exposure: Exposure) -> Air:
    """Beyond an edge, in the face's own plane, and at a rim to both sides of it too."""
    normals = surface.normals[creases.faces]
    rims = np.flatnonzero(creases.is_rim)
    rows = np.concatenate([np.arange(len(normals)), rims, rims])
    sides = np.repeat([0, 1, -1], [len(normals), len(rims), len(rims)])
    ways = unit(creases.outward[rows] + normals[rows] * sides[:, None])
    roots, finest = creases.points[rows], exposure.finest
    at = np.flatnonzero(exposure.model.is_clear(roots + ways * finest, _CLEAR * finest))
    depth = exposure.tolerances(roots[at], ways[at], _UNSURE)
    at, depth = at[depth < HIDDEN], depth[depth < HIDDEN]
    return _cubes(exposure, roots[at], ways[at], depth, np.zeros(len(at)))


def _openings(exposure: Exposure, roots: np.ndarray, ways: np.ndarray, depth: np.ndarray) -> Air:
    """The middles of those gaps that can be seen through."""
    model, finest = exposure.model, exposure.finest
    middles = roots + ways * depth[:, None]
    across = unit(np.cross(ways, np.where(np.abs(ways[:, 1:2]) < 0.9, (0, 1, 0), (1, 0, 0))))
    through = np.zeros(len(roots), bool)
    for angle in np.arange(8) * np.pi / 8:
        sight = across * np.cos(angle) + np.cross(ways, across) * np.sin(angle)
        free = np.flatnonzero(~through)
        for side in (1, -1):
            free = free[model.cast(middles[free], sight[free] * side, _SEE_THROUGH * finest)[0] < 0]
            # Along a groove the sight is free too, but the wall stays near.
            ends = middles[free] + sight[free] * side * _SEE_THROUGH * finest
            free = free[model.is_clear(ends, 2 * finest)]
        through[free] = True
    at = np.flatnonzero(through)
    at = at[model.is_clear(middles[at], _CLEAR * depth[at])]
    return Air(middles[at], depth[at] / 2, ways[at], depth[at] / 2)
