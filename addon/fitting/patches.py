"""Propose, for large or slanted surfaces: boxes blown up from seeds until they meet air.

Each box takes the yaw of the surface at its seed, so any number of yaws costs nothing more. It may
run on behind other surfaces, since only air that a player can see stops it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.triangles import LEVEL
from ..simulation.footing import STEEPEST
from ..simulation.rays import Nearest
from .bands import Band, Bands
from .cloud import Cloud
from .compact.yaws import BUMPS, wall_yaws
from .extents import BOTTOM, SIDES, TOP, Patch, inflate, outward
from .facets import Surface
from .needs import SCRAP, Needs
from .shell import DIAGONAL, Air, Samples, Shell

_TRIES = 8  # boxes tried for each one taken
_FINALISTS = 2  # of those, grown on along a flat face
_WINDOW = 8  # tolerances: how far they grow at first
_FLATTENING = 0.4  # how much less far along the normal
_TURNED = 1.42  # how much farther air is looked up, since each try has its own yaw
_GOES_ON = 0.8  # of its reach: with surface this near to a face, that face grows on
_JITTER = 0.6  # the spread of the logarithms of the faces' rates
_ALONG = 0.12  # of a normal: a face with less runs along the surface, and grows fastest
_FRONT = 0.7  # and one with more looks out of it
_SUNK, _CREEP = 0.8, 0.05  # tolerances that a sunk try starts behind, and its front's rate
_BACKING = 1.5  # tolerances: how deep a box is behind its surface, so that neighbours overlap
_FLUSH_COST = 0.2  # the share of its gain that a box gives up to lie flush with a flat face
_ELSEWHERE = 0.3  # the worth of a box that misses its seed, which is then left as a sliver
_NEARLY_LEVEL = 0.98  # of a normal: such ground has no clear downhill
_RAMP = 3  # tolerances: a narrower sloping face is a bevel
_ALIKE = 0.8  # between two normals of what one box may cover


class _Tries(NamedTuple):
    """One row a box. All but the yaws are given along its six faces."""

    yaws: np.ndarray
    normals: np.ndarray  # of its seed
    seeds: np.ndarray
    start: np.ndarray
    rates: np.ndarray
    limits: np.ndarray


def _band(yaw: np.ndarray, normal: np.ndarray, limit: np.ndarray, band: Band) -> _Tries:
    """An even slope gets even steps: the top and the nose are given, and it spans the width."""
    start, limit, given = np.zeros(6), limit.copy(), [TOP, SIDES[normal[SIDES].argmax()]]
    start[given] = limit[given] = band.top, band.nose
    start[(given[1] + 3) % 6] = band.back
    start[BOTTOM] = max(-band.top, 0)
    rates = 1 / (np.abs(normal) + _ALONG / 10)
    return _Tries(yaw, *(row[None] for row in (normal, start * 0, start, rates, limit)))


class Grower:
    def __init__(self, surface: Surface, shell: Shell, finest: float, bands: Bands) -> None:
        self.surface, self._finest = surface, finest
        self._diagonal = float(np.linalg.norm(np.ptp(surface.triangles, axis=(0, 1))))
        self._bands = bands
        self.avoid(shell.air)
        creases = shell.creases
        level = np.abs(creases.along[:, 1]) < _FRONT
        self._edges = Nearest(creases.points[level]) if level.any() else None
        self._edge_yaws = np.arctan2(-creases.along[level, 2], creases.along[level, 0])
        self._main_yaws = np.array(wall_yaws(surface.triangles, finest))
        self._rng = np.random.default_rng(0)

    def avoid(self, air: Air) -> None:
        self._air, self._cubes = air, np.column_stack([air.points, air.half])
        self._cloud = Cloud(air.points, DIAGONAL * air.half)

    def allows(self, patch: Patch) -> bool:
        near = self._cloud.near(patch.origin, patch.yaw, -patch.extent[:3], patch.extent[3:])
        [air] = outward(self._air.points[near] - patch.origin, np.array([patch.yaw]))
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
                band = self._bands.about(faces[seed], needs.samples.points[seed])
                patch, held = self._best(needs, seed, band if upness[seed] > 0 else None)
                if patch.is_band and seed not in held:  # something stands in its way
                    patch, held = self._best(needs, seed, None)
                if needs.open_weights(held).sum() < SCRAP * reach[seed] ** 2:
                    needs.weights[held[needs.times[held] == 0]] = 0
                    needs.times[seed] += 1
                else:
                    patches.append(patch)
                needs.times[held] += 1
                yield number / len(order)

    def _best(self, needs: Needs, seed: int, band: Band | None) -> tuple[Patch, np.ndarray]:
        """Of several boxes grown in a window about the seed, the one that covers most."""
        samples = needs.samples
        origin, yaw = samples.points[seed], self._yaws(samples, np.array([seed]))
        window = max(_WINDOW * self._finest + 4 * samples.reach[seed], 3 * needs.radii[seed])
        normal = outward(samples.normals[seed, None], yaw)[0, :, 0].astype(float)
        limit = window * (1 - _FLATTENING * np.abs(normal))
        corner = limit[3:] * (_TURNED, 1, _TURNED)
        rows = needs.cloud.near(origin, yaw[0], -corner, corner)
        rows = rows[needs.times[rows] == 0]
        near = self._cloud.near(origin, yaw[0], -corner, corner)
        near = near[
            (self._air_about(near, origin, yaw)[0] < np.tile(corner, 2)[:, None]).all(axis=0)
        ]

        tries = _band(yaw, normal, limit, band) if band else self._tries(needs, seed, rows, limit)
        yaws, normals, at, start, rates, limits = tries
        air = self._air_about(near, origin, yaws)
        extents, stops = inflate(air, self._air.ways[near], yaws, start, rates, limits)
        stops, facing = np.append(near, -1)[stops], 1.0 * (np.abs(normals) > LEVEL)
        held = np.all(needs.demands(rows, origin, yaws, facing) <= extents[..., None], axis=1)
        gains = np.einsum("ij,j->i", held, needs.weights[rows])
        gains *= np.where(np.take(held, (rows == seed).argmax(), axis=1), 1, _ELSEWHERE)
        finalists = np.argsort(-gains, kind="stable")[:_FINALISTS]
        is_open = facing.any() and ((stops < 0) & (facing == 0))[finalists].any()
        found = []
        for n in finalists[: _FINALISTS if is_open else 1]:
            sides = np.abs(normals[n]) if samples.two_sided[seed] else normals[n]
            fronts = {face: at[n, face] for face in np.flatnonzero(sides > LEVEL).tolist()}
            patch = Patch(origin, yaws[n], extents[n], facing[n], fronts, band is not None)
            found.append(self._finished(needs, patch, stops[n], rates[n], start[n] == limits[n]))
        return max(found, key=lambda item: needs.open_weights(item[1]).sum())

    def _tries(self, needs: Needs, seed: int, rows: np.ndarray, limit: np.ndarray) -> _Tries:
        """A seed at the rim of what is covered makes a poor box, so its neighbours try too."""
        samples, rng, each = needs.samples, self._rng, np.arange(_TRIES)
        offsets = samples.points.take(rows, axis=0) - samples.points[seed]
        alike = np.einsum("ij,j->i", samples.normals.take(rows, axis=0), samples.normals[seed])
        close = np.einsum("ij,ij->i", offsets, offsets) < (limit.max() / 2) ** 2
        rows = rows[(alike > _ALIKE) & close]
        seeds = rows[rng.integers(len(rows), size=_TRIES)]
        seeds[:2] = seed
        yaws, offsets = self._yaws(samples, seeds), samples.points[seeds] - samples.points[seed]
        normals, at = (outward(v, yaws)[each, :, each] for v in (samples.normals[seeds], offsets))
        facing = np.abs(normals) > LEVEL
        rates = np.exp(rng.normal(0, _JITTER, (_TRIES, 6))) / (np.abs(normals) + _ALONG)
        # Some start sunk and stay so, which suits a surface that bulges.
        sunk = (each % 3 == 2)[:, None] & ~facing.any(axis=1, keepdims=True)
        start = at - normals * samples.reach[seed] * _SUNK * sunk
        rates *= np.where(sunk & (normals > _FRONT), _CREEP, 1)
        # On a flat face some stay thin, which lets them pass where a thick one would be stopped.
        depths = np.where(rng.random((_TRIES, 6)) < 0.5, 0.5, _WINDOW) * self._finest
        return _Tries(
            yaws, normals, at, start, rates, np.where(facing, np.minimum(limit, at + depths), limit)
        )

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
        snaps = (np.abs(offsets) < BUMPS) | (np.abs(normals[:, 1]) > _NEARLY_LEVEL)
        yaws += offsets * (snaps & (np.arange(len(yaws)) % 4 == 1))
        return (yaws + math.pi / 4) % (math.pi / 2) - math.pi / 4

    def _air_about(self, rows: np.ndarray, origin: np.ndarray, yaws: np.ndarray) -> np.ndarray:
        return outward(self._cubes.take(rows, axis=0) - np.append(origin, 0), yaws)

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
            onward = (
                (stops < 0) & (ahead.max(axis=1) > _GOES_ON * patch.extent) & (patch.facing == 0)
            )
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
        square = outward(self._air.ways[stops[faces]], yaws)[0, faces, np.arange(len(faces))]
        faces = faces[square > LEVEL]
        places = dict(zip(faces.tolist(), patch.extent[faces] - self._air.depth[stops[faces]]))
        for face, flush in (patch.fronts | places).items():
            lost = demands[face] > flush
            if gains[lost].sum() <= _FLUSH_COST * gains.sum() and not lost.all():
                patch.extent[face] = flush
                held, demands, gains = held[~lost], demands[:, ~lost], gains[~lost]
        # The others end where the surface does.
        [normals] = outward(samples.normals[held], yaws)
        own = (gains > 0) | ((normals * patch.facing[:, None]).max(axis=0) > LEVEL)
        rows, normals = (held[own], normals[:, own]) if own.any() else (held, normals)
        [at] = outward(samples.points[rows] - patch.origin, yaws)
        corners = (
            self.surface.triangles[samples.facets.faces[rows]].swapaxes(0, 1).reshape(-1, 3)
            - patch.origin
        )
        ends = outward(corners, yaws).reshape(6, 3, -1).max(axis=1)
        ends = np.minimum(ends, at + 1.5 * needs.radii[rows] * np.sqrt((1 - normals**2).clip(0)))
        ends += (
            (-normals / _ALONG).clip(0, 1)
            * _BACKING
            * samples.reach[rows]
            * ~(samples.two_sided[rows] & self.surface.is_square[samples.facets.faces[rows]])
        )
        patch.extent = np.minimum(patch.extent, ends.max(axis=1))
        return held[(demands <= patch.extent[:, None]).all(axis=0)]
