"""Seeded walls with firing slits of many shapes, as a kit's piece or in a level's mesh. In metres.

python -m tests.benchmarks.loopholes FIRST COUNT
"""

import os
import sys
from collections import Counter
from itertools import pairwise, product

import numpy as np

from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import STOPS_SHOTS
from addon.core.level import turn
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.simulation.rays import BoxRays, MeshRays
from tests.checks.judge.buildings import SCALES
from tests.fitting import shapes

YARD = shapes.soup(((-12, -0.3, -12), (12, 0, 12)), ((9, 0, -11), (9.4, 5, 11)))
_SHOTS, _LIMIT = 10_000, 0.01  # that are tried at each slit, and the share that may be stopped
_FAN, _ROOM = 0.2, 0.04  # metres that they spread by within the wall, and have to clear it by


def spans_of(height, holes, thick, half=4):
    """A wall along X. Each hole has its ends along X and along Y."""
    xs = sorted({-half, half, *(x for own, _ in holes for x in own)})
    ys = sorted({0, height, *(y for _, own in holes for y in own)})
    return [
        ((a, c, 0), (b, d, thick))
        for (a, b), (c, d) in product(pairwise(xs), pairwise(ys))
        if not any(x[0] <= a < x[1] and y[0] <= c < y[1] for x, y in holes)
    ]


def with_mouths(wall, slits, splay, plunge=0.0):
    """On the wall's far face, each slit's long edges lie farther apart, and lower."""
    found, is_far = wall.copy(), np.isclose(wall[..., 2], wall[..., 2].max())
    for slit in slits:
        axis = int(np.diff(slit).round(6).argmin())
        for edge, side in zip(slit[axis], (-1, 1)):
            is_edge = is_far & np.isclose(wall[..., axis], edge)
            found[is_edge, axis] = edge + side * splay - plunge
    return found


def shot_through(model, level, scale, slit, thick, yaw=0.0):
    """Whether each line that clears a slit of such a wall is stopped by the boxes."""
    rng, (low, high) = np.random.default_rng(0), np.transpose(slit)
    near = turn(rng.uniform((*low, 0), (*high, 0), (_SHOTS, 3)), yaw)
    far = turn(rng.uniform((*low - _FAN, thick), (*high + _FAN, thick), (_SHOTS, 3)), yaw)
    starts, ends, rays = 2 * near - far, 2 * far - near, MeshRays.of(model)
    is_clear = ~rays.crosses(starts, ends)
    is_clear &= rays.goes_alike(starts, ends, ~is_clear, _ROOM)
    lines = (ends - starts)[is_clear] * scale
    hits = BoxRays(level, STOPS_SHOTS).cast(starts[is_clear] * scale, lines)
    return hits.distances < np.linalg.norm(lines, axis=1)


def _holes(sort, uniform):
    """The wall's height, its slits, and its doors."""
    wide, eye, pier, height = uniform((0.12, 1.45, 0.3, 2.5), (0.3, 1.65, 0.5, 3.2))
    tall, flat = (eye - 0.35, eye + 0.35), (eye - wide / 2, eye + wide / 2)
    row = [(x, x + wide) for x in np.arange(-2, 2, wide + uniform(0.6, 1.2))]
    return {
        "flat": (height, [((-0.5, 0.5), flat)], []),
        "plunging": (height, [((-0.5, 0.5), flat)], []),
        "square": (height, [(x, flat) for x in row], []),
        "upright": (height, [(x, tall) for x in row], []),
        "crenels": (tall[1], [(x, tall) for x in row], []),
        "door": (height, [((0, wide), tall)], [((wide + pier, wide + pier + 1.2), (0, 2.1))]),
        "end": (height, [((4 - pier - wide, 4 - pier), tall)], []),
    }[sort]


def played(seed):
    """What it is, its fit, and the share of the shots that are stopped at its worst slit."""
    rng = np.random.default_rng(seed)
    sort = ("flat", "square", "upright", "crenels", "door", "end", "plunging")[seed % 7]
    (height, slits, doors), is_game, is_own = _holes(sort, rng.uniform), *(rng.random(2) < 0.5)
    thick, yaw, splay = rng.uniform((0.1, 0, 0.03), (1.2, np.pi / 2, 0.15))
    wall, splay = shapes.skin(*spans_of(height, slits + doors, thick)), splay * rng.integers(2)
    wall = with_mouths(wall, slits, splay, min(thick / 2, _FAN) * (sort == "plunging"))
    avatar, wall = GAME if is_game else METRIC, turn(wall, yaw)
    soups, scale = [YARD, wall] if is_own else [np.concatenate([YARD, wall])], SCALES[avatar]
    pieces = [Piece(f"Piece {number}", own * scale) for number, own in enumerate(soups)]
    fit = finish(auto_fit(pieces, Config(avatar), 0.0, spawns=[(0, 0, 9 * scale)]))
    shots = [shot_through(wall, fit.welded.level, scale, own, thick, yaw) for own in slits]
    words = sort, *["splayed"] * bool(splay), *["piece"] * bool(is_own), *["game"] * bool(is_game)
    return " ".join(words), fit, max(own.sum() / max(len(own), 1) for own in shots)


if __name__ == "__main__":
    (first, count), totals = map(int, sys.argv[1:]), Counter()
    for number in range(first, first + count):
        name, fit, share = played(number)
        print(f"{number} {name}: {fit.summary}, {share:.1%} stopped", flush=True)
        called = "good" if fit.is_good else "bad"
        totals[f"{'faulty' if share > _LIMIT else 'sound'} and called {called}"] += 1
        totals["boxes"] += len(fit.welded.level)
    print(dict(totals), flush=True)
    os._exit(0)
