"""Repair: what slipped between the samples. Boxes are tried on the model, and redone."""

import numpy as np

from ..core.grid import runs
from ..core.jobs import Job
from ..core.level import EDGES, Level
from ..simulation.exposure import Exposure
from ..simulation.rays import unit
from .extents import Patch
from .facets import Facets, Surface
from .needs import Needs
from .patches import Grower
from .shell import Air, Samples, Shell, under_slopes

_STRAY = 1.7  # tolerances: a box's edge this far out in the air has found a gap in it
_BARE = 2.2  # tolerances: a sample with no box this near is over a hole
_EDGE_SPACING = 4  # tolerances between the points tried along an edge
_MOST_ON_EDGE = 60
_SPOT = 0.6  # of a facet's sides: the part of it that a fresh sample stands for


def repaired(
    patches: list[Patch], grower: Grower, first: Needs, shell: Shell, exposure: Exposure
) -> Job[list[Patch]]:
    """Without boxes that stand out into the air, and with others where fresh samples are bare."""
    strays, air = _strays(patches, exposure)
    patches = [patch for patch in patches if patch not in strays]
    if strays:
        grower.avoid(Air(*map(np.concatenate, zip(shell.air, air))))
    yield 0.2
    # Flat faces were sampled sparsely, and the strays leave their own samples bare.
    again = grower.surface.is_square[shell.samples.facets.faces]
    for patch in strays:
        again[first.near(patch)[0]] = True
    if not again.any():
        return patches
    samples = Samples(
        shell.samples.facets.take(again), *(values[again] for values in shell.samples[1:])
    )
    needs = Needs(grower.surface, _resampled(grower.surface, samples))
    needs.weights /= _SPOT**2
    loose = needs.loosened(_BARE)
    loose.count(patches)
    needs.times = loose.times
    yield 0.4
    for share in grower.cover(needs, patches):
        yield 0.4 + 0.6 * share
    return patches


def _strays(patches: list[Patch], exposure: Exposure) -> tuple[set[Patch], Air]:
    """The patches with an edge too far out where it is seen, and air that keeps others from it."""
    finest, model = exposure.finest, exposure.model
    starts, ends = (
        Level.of(p.box() for p in patches).corners()[:, EDGES].reshape(-1, 2, 3).swapaxes(0, 1)
    )
    lengths = np.linalg.norm(ends - starts, axis=1) / (_EDGE_SPACING * finest)
    counts = np.ceil(lengths).clip(1, _MOST_ON_EDGE).astype(np.int64)
    edges, offsets = runs(counts)
    points = starts[edges] + (ends - starts)[edges] * ((offsets + 0.5) / counts[edges])[:, None]
    out = np.flatnonzero(model.is_clear(points, _STRAY * finest))
    edges, points = edges[out], points[out]
    roots = model.nearest(points)
    ways, gaps = unit(points - roots), np.linalg.norm(points - roots, axis=1)
    depth = exposure.tolerances(points, ways, _EDGE_SPACING)
    far = gaps > np.maximum(_STRAY * depth, under_slopes(depth, ways, finest) + finest)
    inner = roots[far] + ways[far] * depth[far, None]
    # No box is drawn back on to a surface by these, so they have no way.
    found = np.vstack([inner, points[far]])
    air = Air(found, np.full(len(found), finest / 4), found * 0, found[:, 0] * 0)
    return {patches[n] for n in edges[far] // len(EDGES)}, air


def _resampled(surface: Surface, samples: Samples) -> Samples:
    """One other point in each facet."""
    faces, low, size = samples.facets
    corners = np.random.default_rng(0).integers(2, size=low.shape) * (1 - _SPOT / 2)
    spots, parents = surface.split(Facets(faces, low + size * corners, size * _SPOT / 2), np.inf)
    grown = spots._replace(size=spots.size * 2, low=spots.low - spots.size / 2)
    return Samples(grown, surface.points(spots), *(values[parents] for values in samples[2:]))
