"""How well boxes stand for a model, by seeded shots from all around and above it."""

from typing import NamedTuple

import numpy as np

from addon.core.kinds import EVERY_KIND
from addon.core.level import Box, Level
from addon.simulation.rays import BoxRays, MeshRays, unit

_SHOTS = 6000


class Score(NamedTuple):
    """Shares of the shots that meet anything. Only errors beyond the tolerance count."""

    leak: float  # reach the model where there is no box
    phantom: float  # are stopped by a box in open air


def score(triangles: np.ndarray, boxes: list[Box], tolerance: float) -> Score:
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    rng = np.random.default_rng(0)
    ways = unit(rng.normal(size=(_SHOTS, 3)))
    ways[:, 1] = -np.abs(ways[:, 1])
    origins = rng.uniform(low - 3 * tolerance, high + 3 * tolerance, (_SHOTS, 3))
    origins -= ways * 2 * np.linalg.norm(high - low)

    level, model = Level.of(boxes), MeshRays.of(triangles)
    to_model = np.nan_to_num(model.distances(origins, ways), nan=np.inf)
    hits = BoxRays(level, EVERY_KIND).cast(origins, ways)
    first = to_model < hits.distances
    reached = origins[first] + ways[first] * to_model[first, None]
    for row in range(len(level)):
        reached = reached[level.distances(row, reached) > tolerance]
    phantoms = model.is_clear(hits.points[hits.distances < to_model], tolerance)
    met = max(int(np.isfinite(np.minimum(to_model, hits.distances)).sum()), 1)
    return Score(len(reached) / met, int(phantoms.sum()) / met)
