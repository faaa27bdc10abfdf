"""The samples that boxes have to cover, and the boxes that can be spared."""

import copy

import numpy as np

from .cloud import Cloud
from .extents import Patch, outward
from .facets import Surface
from .shell import Samples

SCRAP = 1.0  # square tolerances: less surface than this does not earn a box
_SPECK, _NEARLY = 24, 1.7  # nor does that much, if another box is within so many tolerances of it
_SLOPED = 0.17, 0.5  # sines: on a steeper slope, a step aside makes up for an error in height
_HAIR = 1e-3  # tolerances: rounding


class Needs:
    """Samples that boxes have to cover, and how often each is."""

    def __init__(self, surface: Surface, samples: Samples) -> None:
        self.samples, self.weights = samples, surface.weights(samples.facets)
        self.radii = np.linalg.norm(samples.facets.size, axis=1) / 2
        self.cloud = Cloud(samples.points, 2 * samples.reach)
        self.times = np.zeros(len(self.weights), np.int32)

    def demands(
        self, rows: np.ndarray, origin: np.ndarray, yaws: np.ndarray, facing: np.ndarray
    ) -> np.ndarray:
        """How far out each face must be to cover each sample: (yaws, 6, n).

        A box may stay behind a surface, but never short of it sideways, so it leaves no cracks.
        """
        _, points, normals, reach, _ = self.samples
        slack = outward(normals.take(rows, axis=0), yaws)
        np.maximum(slack, facing[..., None].astype(np.float32) + _HAIR, out=slack)
        slack *= reach.take(rows).astype(np.float32)
        return np.subtract(outward(points.take(rows, axis=0) - origin, yaws), slack, out=slack)

    def near(self, patch: Patch, rows: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The samples that a patch covers, and their demands."""
        if rows is None:
            rows = self.cloud.near(patch.origin, patch.yaw, -patch.extent[:3], patch.extent[3:])
        [demands] = self.demands(rows, patch.origin, np.array([patch.yaw]), patch.facing[None])
        held = (demands <= patch.extent[:, None]).all(axis=0)
        return rows[held], demands.compress(held, axis=1)

    def count(self, patches: list[Patch]) -> None:
        self.times[:] = 0
        for patch in patches:
            self.times[self.near(patch)[0]] += 1

    def loosened(self, factor: float) -> "Needs":
        """The same samples, which a box may be farther from, unless feet would show it."""
        loose = copy.copy(self)
        sines = np.linalg.norm(self.samples.normals[:, ::2], axis=1)
        factors = np.interp(sines, _SLOPED, (1, factor))
        loose.samples = self.samples._replace(reach=self.samples.reach * factors)
        loose.times = self.times.copy()
        return loose

    def open_weights(self, rows: np.ndarray) -> np.ndarray:
        return self.weights[rows] * (self.times[rows] == 0)


def pruned(needs: Needs, patches: list[Patch]) -> list[Patch]:
    """Simplify: without the patches that others cover for, or nearly. The largest come first."""
    loosely = needs.loosened(_NEARLY)
    holdings = []
    for patch in patches:
        nearly = loosely.near(patch)[0]
        holdings.append((needs.near(patch, nearly)[0], nearly))
    times = np.zeros((2, len(needs.times)), np.int32)
    for held, nearly in holdings:
        times[0, held] += 1
        times[1, nearly] += 1
    shares, kept = needs.weights / needs.samples.reach**2, []
    for number in np.argsort([shares[held].sum() for held, _ in holdings], kind="stable").tolist():
        held, nearly = holdings[number]
        own = shares[held[times[0, held] == 1]].sum() + shares[nearly[times[0, nearly] == 0]].sum()
        if (
            own < (SCRAP if patches[number].is_band else _SPECK)
            and shares[nearly[times[1, nearly] == 1]].sum() < SCRAP
        ):
            times[0, held] -= 1
            times[1, nearly] -= 1
        else:
            kept.append(patches[number])
    return kept[::-1]
