"""Propose, for large or slanted surfaces: boxes blown up from seeds until they meet air.

Each box takes the yaw of the surface at its seed, so any number of yaws costs nothing more. It may
run on behind other surfaces, since only air that a player can see stops it.

An extent is six distances from an origin, along the box's own -X, -Y, -Z, +X, +Y and +Z.
"""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..core.level import Box, turn
from ..core.triangles import LEVEL
from ..simulation.rays import Nearest
from ..simulation.survey import STEEPEST
from .bands import Bands
from .cloud import Cloud
from .compact.yaws import wall_yaws
from .facets import Surface
from .shell import Air, Samples, Shell

_TRIES = 12  # boxes tried for each one taken
_WINDOW = 10  # tolerances: how far they grow at first. The best then go on
_FLATTENING = 0.4  # how much less far they grow along the normal
_FINALISTS = 3  # on a flat face, which may go on for long
_SCRAP = 1.0  # square tolerances: less surface than this does not earn a box
_SPECK, _NEARLY = 24, 1.7  # nor does that much, if another box is within so many tolerances of it
_SLOPED = 0.5  # the sine of a slope where a small step aside makes up for an error in height
_BACKING = 1.5  # tolerances: how deep a box is behind its surface, so that neighbours overlap
_FLUSH_COST = 0.2  # the share of its gain that a box gives up to lie flush with a flat face
_ELSEWHERE = 0.3  # the worth of a box that misses its seed, which is then left as a sliver
_SIDEWAYS = 0.35  # how much a face counts as looking at air that it only passes
_NEARLY_LEVEL = 0.98  # of a normal: such ground has no clear downhill
_RAMP = 3  # tolerances: a narrower sloping face is a bevel
_ALIKE = 0.8  # between two normals of what one box may cover
_SIDES = [0, 2, 3, 5]
_BUMPS = math.radians(10)
_HAIR = 1e-3  # tolerances: rounding


@dataclass(eq=False)
class Patch:
    origin: np.ndarray
    yaw: float
    extent: np.ndarray
    facing: np.ndarray  # 1 for the faces that trim may stand out from
    fronts: dict[int, float]  # where those would lie in the seed's face
    is_band: bool = False  # one of an even slope's steps, which are all kept

    @classmethod
    def of(cls, box: Box) -> "Patch":
        broad = np.tile(np.eye(3)[box.size.argmin()], 2)
        return cls(box.center, box.yaw, np.tile(box.size / 2, 2), broad, {})

    def box(self) -> Box:
        middle = turn((self.extent[3:] - self.extent[:3]) / 2, self.yaw)
        return Box(self.origin + middle, self.extent[:3] + self.extent[3:], self.yaw)


@lru_cache(maxsize=8)
def _axes(yaws: tuple[float, ...]) -> np.ndarray:
    axes = np.zeros((len(yaws), 6, 4), np.float32)
    axes[:, 3, 0] = axes[:, 5, 2] = np.cos(yaws)
    axes[:, 5, 0] = np.sin(yaws)
    axes[:, 3, 2], axes[:, 4, 1] = -axes[:, 5, 0], 1
    axes[:, :3] = -axes[:, 3:]
    axes[..., 3] = -1
    return axes


def _outward(vectors: np.ndarray, yaws: np.ndarray) -> np.ndarray:
    """Vectors (n, 3) along the six faces of a box at each yaw: (yaws, 6, n).

    A fourth column is subtracted from all six.
    """
    # Box by box, since BLAS would start threads for one large product, and lose time by it.
    columns = np.ascontiguousarray(vectors.T, np.float32)
    return np.matmul(_axes(tuple(yaws.tolist()))[..., : len(columns)], columns)


def inflate(
    air: np.ndarray,
    ways: np.ndarray,
    yaws: np.ndarray,
    start: np.ndarray,
    rates: np.ndarray,
    limit: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Moves all faces out at their rates. At each point of air, a face stops short of it.

    That is one which has only just got there and looks its way, so that a box is not cut short
    sideways by the air in front of it. Takes several boxes at once. Gives their extents, and the
    point that stopped each face, or -1.
    """
    extents, stops = limit.copy(), np.full(limit.shape, -1)
    if not air.shape[2]:
        return extents, stops
    times = air - start[..., None].astype(np.float32)
    times *= (1 / rates[..., None]).astype(np.float32)
    swallowed = times.max(axis=1)
    np.putmask(swallowed, (air >= limit[..., None].astype(np.float32)).any(axis=1), np.inf)
    boxes, axes = np.arange(len(air)), _axes(tuple(yaws.tolist()))[..., :3]
    while True:
        first = swallowed.argmin(axis=1)
        met = swallowed[boxes, first] < np.inf
        if not met.all():  # those boxes are done
            if not met.any():
                return extents, stops
            live, first = np.flatnonzero(met), first[met]
        else:
            live = boxes
        looks = np.matmul(axes[live], ways[first, :, None])[..., 0].clip(0) + _SIDEWAYS
        lateness = times[live, :, first]
        faces = np.where(lateness > 0, lateness * looks, lateness).argmax(axis=1)
        at = air[live, faces, first]
        extents[live, faces], stops[live, faces] = at, first
        for box, face, place in zip(live.tolist(), faces.tolist(), at):
            np.putmask(swallowed[box], air[box, face] >= place, np.inf)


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
        slack = _outward(normals.take(rows, axis=0), yaws)
        np.maximum(slack, facing[..., None].astype(np.float32) + _HAIR, out=slack)
        slack *= reach.take(rows).astype(np.float32)
        return np.subtract(_outward(points.take(rows, axis=0) - origin, yaws), slack, out=slack)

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
        steepness = np.linalg.norm(self.samples.normals[:, ::2], axis=1) / _SLOPED
        factors = 1 + (factor - 1) * (1.5 * steepness - 0.5).clip(0, 1)
        loose.samples = self.samples._replace(reach=self.samples.reach * factors)
        loose.times = self.times.copy()
        return loose

    def open_weights(self, rows: np.ndarray) -> np.ndarray:
        return self.weights[rows] * (self.times[rows] == 0)


class Grower:
    def __init__(self, surface: Surface, shell: Shell, finest: float, bands: Bands) -> None:
        self.surface, self._finest = surface, finest
        self._diagonal = float(np.linalg.norm(np.ptp(surface.triangles, axis=(0, 1))))
        self._bands = bands
        self.avoid(shell.air)
        creases = shell.creases
        level = np.abs(creases.along[:, 1]) < 0.7
        self._edges = Nearest(creases.points[level]) if level.any() else None
        self._edge_yaws = np.arctan2(-creases.along[level, 2], creases.along[level, 0])
        self._main_yaws = np.array(wall_yaws(surface.triangles, finest))
        self._rng = np.random.default_rng(0)

    def avoid(self, air: Air) -> None:
        self._air, self._cubes = air, np.column_stack([air.points, air.half])
        self._cloud = Cloud(air.points, 1.42 * air.half)

    def allows(self, patch: Patch) -> bool:
        near = self._cloud.near(patch.origin, patch.yaw, -patch.extent[:3], patch.extent[3:])
        [air] = _outward(self._air.points[near] - patch.origin, np.array([patch.yaw]))
        return not (air < patch.extent[:, None]).all(axis=0).any()

    def cover(self, needs: Needs, patches: list[Patch]) -> Iterator[float]:
        """Adds patches until nothing is left uncovered. Yields the share that is done."""
        faces, reach = needs.samples.facets.faces, needs.samples.reach
        # Ramps come first, from the top down, since a box also fills what lies beneath it. Then
        # flat faces, the largest first, so that their boxes take the trim along.
        square, upness = self.surface.is_square[faces], needs.samples.normals[:, 1]
        ramp = ~square & (upness > STEEPEST) & (self.surface.widths[faces] > _RAMP * self._finest)
        rank = np.where(square, self.surface.areas[faces], needs.samples.points[:, 1])
        order = np.lexsort((-needs.weights, -rank, ~square, ~ramp))
        order = order[needs.times[order] == 0]
        for number, seed in enumerate(order.tolist()):
            while not needs.times[seed]:
                patch, held = self._best(needs, seed)
                if needs.open_weights(held).sum() < _SCRAP * reach[seed] ** 2:
                    needs.weights[held[needs.times[held] == 0]] = 0
                    needs.times[seed] += 1
                else:
                    patches.append(patch)
                needs.times[held] += 1
                yield number / len(order)

    def _best(self, needs: Needs, seed: int) -> tuple[Patch, np.ndarray]:
        samples, rng = needs.samples, self._rng
        origin, reach = samples.points[seed], samples.reach[seed]
        window = max(_WINDOW * self._finest + 4 * reach, 3 * needs.radii[seed])
        # Level ground needs little height, and a wall little depth.
        [normal] = _outward(
            samples.normals[seed, None], yaw := self._yaws(samples, np.array([seed]))
        )
        reaches = window * (1 - _FLATTENING * np.abs(normal[:, 0]))
        corner = reaches[3:] * (1.3, 1, 1.3)
        rows = needs.cloud.near(origin, yaw[0], -corner, corner)
        rows = rows[needs.times[rows] == 0]
        # A seed at the rim of what is covered makes a poor box, so try its neighbours too.
        gaps = np.linalg.norm(samples.points[rows] - origin, axis=1)
        alike = (np.einsum("ij,j->i", samples.normals[rows], samples.normals[seed]) > _ALIKE) & (
            gaps < window / 2
        )
        seeds = rng.choice(rows[alike], _TRIES)
        seeds[:2] = seed
        yaws = self._yaws(samples, seeds)
        normals, at = (
            _outward(v, yaws)[np.arange(_TRIES), :, np.arange(_TRIES)]
            for v in (samples.normals[seeds], samples.points[seeds] - origin)
        )
        facing = 1.0 * (np.abs(normals) > LEVEL)
        rates = np.exp(rng.normal(0, 0.6, (_TRIES, 6))) / (np.abs(normals) + 0.12)
        # Some start sunk and stay so, which suits a surface that bulges.
        sunk = (np.arange(_TRIES) % 3 == 2)[:, None] * ~facing.any(axis=1, keepdims=True)
        start = at - normals * reach * 0.8 * sunk
        rates *= np.where(sunk & (normals > 0.7), 0.05, 1)
        limit = np.tile(reaches * (1 - _FLATTENING / 4), (_TRIES, 1))
        depths = np.where(rng.random((_TRIES, 6)) < 0.5, 0.5, _WINDOW) * self._finest
        limit = np.where(facing, np.minimum(limit, at + depths), limit)

        if band := self._bands.about(samples.facets.faces[seed], origin):
            # An even slope gets even steps.
            yaws[:] = yaw[0]
            normals, start = np.tile(normal[:, 0], (_TRIES, 1)), np.zeros((_TRIES, 6))
            downhill = normals[0, _SIDES].argmax()
            start[:, [4, _SIDES[downhill]]] = limit[:, [4, _SIDES[downhill]]] = band
            rates[:] = 1 / (np.abs(normals) + 0.01)  # so that it spans the whole width
            start[:, 1] = max(-band[0], 0)
        near = self._cloud.near(origin, yaw[0], -corner, corner)
        extents, stops = inflate(
            self._air_about(near, origin, yaws), self._air.ways[near], yaws, start, rates, limit
        )
        stops = np.append(near, -1)[stops]
        held_back = start[0] == limit[0]
        held = (needs.demands(rows, origin, yaws, facing) <= extents[..., None]).all(axis=1)
        gains = np.einsum("ij,j->i", held, needs.weights[rows]) * np.where(
            np.take(held, (rows == seed).argmax(), axis=1), 1, _ELSEWHERE
        )
        finalists = np.argsort(-gains, kind="stable")[:_FINALISTS]
        is_open = ((stops < 0) & (facing == 0))[finalists].any() and facing.any()
        found = []
        for n in finalists[: _FINALISTS if is_open else 1]:
            sides = np.abs(normals[n]) if samples.two_sided[seeds[n]] else normals[n]
            fronts = {face: at[n, face] for face in np.flatnonzero(sides > LEVEL).tolist()}
            patch = Patch(origin, yaws[n], extents[n], facing[n], fronts, band is not None)
            found.append(self._finished(needs, patch, stops[n], rates[n], held_back))
        return max(found, key=lambda item: needs.open_weights(item[1]).sum())

    def _yaws(self, samples: Samples, seeds: np.ndarray) -> np.ndarray:
        """A wall or slope gives its own. Level ground takes that of an edge nearby."""
        normals = samples.normals[seeds]
        yaws = np.arctan2(-normals[:, 2], normals[:, 0])
        borrows = np.abs(normals[:, 1]) > np.where(np.arange(len(seeds)) % 2, _NEARLY_LEVEL, LEVEL)
        if self._edges and borrows.any():
            yaws[borrows] = self._edge_yaws[self._edges.to(samples.points[seeds[borrows]])[0]]
        # On a bumpy wall no one face tells its yaw.
        offsets = (self._main_yaws - yaws[:, None] + math.pi / 4) % (math.pi / 2) - math.pi / 4
        offsets = offsets[np.arange(len(yaws)), np.abs(offsets).argmin(axis=1)]
        snaps = (np.abs(offsets) < _BUMPS) | (np.abs(normals[:, 1]) > _NEARLY_LEVEL)
        yaws += offsets * (snaps & (np.arange(len(yaws)) % 4 == 1))
        return (yaws + math.pi / 4) % (math.pi / 2) - math.pi / 4

    def _air_about(self, rows: np.ndarray, origin: np.ndarray, yaws: np.ndarray) -> np.ndarray:
        return _outward(self._cubes.take(rows, axis=0) - np.append(origin, 0), yaws)

    def _finished(
        self,
        needs: Needs,
        patch: Patch,
        stops: np.ndarray,
        rates: np.ndarray,
        held_back: np.ndarray,
    ) -> tuple[Patch, np.ndarray]:
        """Grown on beyond the window while there is surface, and then drawn in to that surface."""
        yaws = np.array([patch.yaw])
        while True:
            held, demands = needs.near(patch)
            if not len(held):
                return patch, held
            ahead = demands + 2 * needs.radii[held].astype(np.float32)
            onward = (stops < 0) & (ahead.max(axis=1) > 0.8 * patch.extent) & (patch.facing == 0)
            if not (onward := onward & ~held_back).any():
                break
            limit = np.where(onward, 4 * patch.extent, patch.extent)
            near = self._cloud.near(patch.origin, patch.yaw, -limit[:3], limit[3:])
            air = self._air_about(near, patch.origin, yaws)
            speeds = np.where(onward, rates, 1e-9)
            hair = 1e-4 * np.abs(patch.extent) + 1e-5
            inner = np.where(onward, limit, limit - hair)
            [grown], [more] = inflate(
                air, self._air.ways[near], yaws, patch.extent[None], speeds[None], inner[None]
            )
            patch.extent = np.where(onward, grown, patch.extent)
            stops = np.where(onward, np.append(near, -1)[more], stops)
            if (patch.extent > 4 * self._diagonal).any():
                break
        return patch, self._draw_in(needs, patch, stops, held, demands)

    def _draw_in(
        self, needs: Needs, patch: Patch, stops: np.ndarray, held: np.ndarray, demands: np.ndarray
    ) -> np.ndarray:
        samples, yaws = needs.samples, np.array([patch.yaw])
        gains = needs.open_weights(held)
        # A face that the air of a flat surface stopped goes back on to that surface.
        faces = np.flatnonzero(stops >= 0)
        square = _outward(self._air.ways[stops[faces]], yaws)[0, faces, np.arange(len(faces))]
        faces = faces[square > LEVEL]
        places = dict(zip(faces.tolist(), patch.extent[faces] - self._air.depth[stops[faces]]))
        for face, flush in (patch.fronts | places).items():
            lost = demands[face] > flush
            if gains[lost].sum() <= _FLUSH_COST * gains.sum() and not lost.all():
                patch.extent[face] = flush
                held, demands, gains = held[~lost], demands[:, ~lost], gains[~lost]
        # The others end where the surface does.
        [normals] = _outward(samples.normals[held], yaws)
        own = (gains > 0) | ((normals * patch.facing[:, None]).max(axis=0) > LEVEL)
        rows, normals = (held[own], normals[:, own]) if own.any() else (held, normals)
        [at] = _outward(samples.points[rows] - patch.origin, yaws)
        corners = (
            self.surface.triangles[samples.facets.faces[rows]].swapaxes(0, 1).reshape(-1, 3)
            - patch.origin
        )
        ends = _outward(corners, yaws).reshape(6, 3, -1).max(axis=1)
        ends = np.minimum(ends, at + 1.5 * needs.radii[rows] * np.sqrt((1 - normals**2).clip(0)))
        ends += (
            (-8 * normals).clip(0, 1)
            * _BACKING
            * samples.reach[rows]
            * ~(samples.two_sided[rows] & self.surface.is_square[samples.facets.faces[rows]])
        )
        patch.extent = np.minimum(patch.extent, ends.max(axis=1))
        return held[(demands <= patch.extent[:, None]).all(axis=0)]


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
        own = shares[nearly[times[0, nearly] == np.isin(nearly, held)]].sum()
        if (
            own < (_SCRAP if patches[number].is_band else _SPECK)
            and shares[nearly[times[1, nearly] == 1]].sum() < _SCRAP
        ):
            times[0, held] -= 1
            times[1, nearly] -= 1
        else:
            kept.append(patches[number])
    return kept[::-1]
