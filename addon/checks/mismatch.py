"""The map of where the models and the boxes disagree."""

import math
from collections.abc import Callable

import numpy as np

from ..core.errors import BadInput
from ..core.jobs import Job, within
from ..core.kinds import Kind
from ..core.lengths import NOTICED
from ..core.level import TRIANGLES
from ..core.triangles import normals_and_areas, sample, with_area
from ..simulation.exposure import Exposure
from ..simulation.rays import MeshRays
from ..simulation.survey import survey
from .maps import FloorMap
from .probe import Probe

_SPACING = NOTICED  # radii between two squares, at least
_MOST_SQUARES = 400_000  # on the models, and on the boxes
_BATCH = 40_000
_MOST_PLACES = 500_000  # so that the map stays under 1 GB
_FAR_OFF = 2  # a fit's own tolerance, and as much again for its corners
_TOP_FACE = slice(6, 8)  # of a box's triangles
_FARTHEST = 1e9  # units: the BVH takes no infinite distance
_SKIN = 0.01  # radii off a face, where the air in front of it is tried
_LEGEND = [
    "Fitted loosely, far from any player",
    "A box where there is no model",
    "No box on the model",
]


def _allowance(probe: Probe) -> Job[Callable[[np.ndarray, np.ndarray], np.ndarray]]:
    """For points and the way that each looks: how far apart a box and the model may be there."""
    ground, least = probe.world.ground, probe.avatar.radius * NOTICED
    soup = with_area(np.concatenate([ground.terrain, *probe.models.values()]))
    places = (
        (yield from survey(soup, probe.avatar, ground.plane, most=_MOST_PLACES))
        if len(soup)
        else None
    )
    if places is None or not places.on_floor.any():
        return lambda points, _: np.full(len(points), least)
    exposure = Exposure(least, probe.avatar, places)
    return lambda points, ways: _FAR_OFF * exposure.tolerances(points, ways)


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
            corners[seen & ~probe.stops, _TOP_FACE].reshape(-1, 3, 3),
        ]
    )
    area = max(normals_and_areas(soup)[1].sum() for soup in (models, faces))
    cell = max(_SPACING * probe.avatar.radius, math.sqrt(area / _MOST_SQUARES))
    allowance = yield from within(_allowance(probe.opened), 0, 0.3)
    visible, every = (
        MeshRays.of(np.concatenate([models, probe.scenery, probe.world.ground.terrain])),
        np.ones(len(level), bool),
    )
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
                strays = boxes.is_clear(points, (allowed / 2).clip(near, _FARTHEST))
                classes = np.where(allowed == np.inf, -1, 2 * strays)
            else:
                bare = (
                    probe.distances(
                        points + normals * probe.avatar.radius * _SKIN, probe.stops | probe.carries
                    )
                    > 0
                )
                bare[bare] = visible.is_clear(points[bare], near)
                points, normals = points[bare], normals[bare]
                allowed = allowance(points, normals)
                strays = visible.is_clear(points, (allowed / 2).clip(near, _FARTHEST)) & (
                    allowed < np.inf
                )
                classes = np.where(strays, 1, -1)
            found.append((points[classes >= 0], normals[classes >= 0], classes[classes >= 0]))
    points, normals, classes = map(np.concatenate, zip(*found))
    return FloorMap(points, classes, cell, _LEGEND, normals)
