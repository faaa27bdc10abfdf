"""The map of where the models and the boxes disagree."""

import math

import numpy as np

from ..core.errors import BadInput
from ..core.jobs import Job, within
from ..core.kinds import Kind
from ..core.level import TRIANGLES
from ..core.triangles import normals_and_areas, sample, with_area
from ..simulation.rays import MeshRays
from .coverage import FARTHEST, SKIN, TOP_FACE, allowance_of
from .cutoffs import survey_of
from .maps import FloorMap
from .probe import Probe
from .tolerances import NOTICED

_SPACING = 0.5  # radii between two squares, at least
_MOST_SQUARES = 400_000  # on the models, and on the boxes
_BATCH = 40_000
_LEGEND = [
    "Fitted loosely, far from any player",
    "A box where there is no model",
    "No box on the model",
]


def mismatch_map(probe: Probe) -> Job[FloorMap]:
    if not probe.models:
        raise BadInput("There is no visible model to compare the boxes with. Show one first")
    level, near = probe.level, NOTICED * probe.avatar.radius
    models = with_area(np.concatenate(list(probe.models.values())))
    # Of a box that stops no shots only the top is felt.
    corners, seen = level.corners()[:, TRIANGLES], level.kinds != Kind.CLIP
    faces = np.concatenate(
        [
            corners[probe.stops].reshape(-1, 3, 3),
            corners[seen & ~probe.stops, TOP_FACE].reshape(-1, 3, 3),
        ]
    )
    area = max(normals_and_areas(soup)[1].sum() for soup in (models, faces))
    cell = max(_SPACING * probe.avatar.radius, math.sqrt(area / _MOST_SQUARES))
    allowance = allowance_of(probe, (yield from within(survey_of(probe.opened), 0, 0.3)))
    visible, every = MeshRays.of(np.concatenate([models, probe.scenery])), np.ones(len(level), bool)
    boxes = MeshRays.of(corners.reshape(-1, 3, 3))
    found = [(np.empty((0, 3)), np.empty((0, 3)), np.empty(0, np.int64))]
    for side, soup in enumerate((models, faces)[: 1 + bool(len(faces))]):
        samples = sample(soup, cell, least=1, most=_MOST_SQUARES)
        rows = np.flatnonzero(samples.weights > 0)
        for part in np.array_split(rows, 1 + len(rows) // _BATCH):
            yield 0.3 + 0.35 * (side + part[0] / len(rows))
            points, normals = samples.points[part], samples.normals[part]
            if soup is models:
                bare = probe.distances(points, every) > near
                points, normals = points[bare], normals[bare]
                allowed = np.minimum(allowance(points, normals), allowance(points, -normals))
                strays = boxes.is_clear(points, (allowed / 2).clip(near, FARTHEST))
                classes = np.where(allowed == np.inf, -1, 2 * strays)
            else:
                bare = (
                    probe.distances(
                        points + normals * probe.avatar.radius * SKIN, probe.stops | probe.carries
                    )
                    > 0
                )
                bare[bare] = visible.is_clear(points[bare], near)
                points, normals = points[bare], normals[bare]
                allowed = allowance(points, normals)
                strays = visible.is_clear(points, (allowed / 2).clip(near, FARTHEST)) & (
                    allowed < np.inf
                )
                classes = np.where(strays, 1, -1)
            found.append((points[classes >= 0], normals[classes >= 0], classes[classes >= 0]))
    points, normals, classes = map(np.concatenate, zip(*found))
    return FloorMap(points, classes, cell, _LEGEND, normals)
