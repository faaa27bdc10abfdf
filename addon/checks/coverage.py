"""Where the colliders and the visible models disagree."""

from collections.abc import Callable, Iterator

import numpy as np

from ..core.kinds import Kind
from ..core.level import TRIANGLES
from ..core.triangles import Samples, sample
from ..core.witness import Ray, point_of
from ..simulation.exposure import Exposure
from ..simulation.rays import MeshRays
from ..simulation.survey import Survey
from .finding import Finding, Fix
from .probe import Probe
from .tolerances import NEIGHBOURS, NOTICED

Allowance = Callable[[np.ndarray, np.ndarray], np.ndarray]
_FAR_OFF = 2  # a fit's own tolerance, and as much again for its corners
TOP_FACE = slice(6, 8)  # of a box's triangles
FARTHEST = 1e9  # units: the BVH takes no infinite distance
_SAMPLES = 60, 20_000  # the fewest and the most on one model or box
SKIN = 0.01  # radii off a face, where the air in front of it is tried
_DOWNWARD = -0.5  # of a normal's height: a face that looks farther down is not seen


def allowance_of(probe: Probe, survey: Survey | None) -> Allowance:
    """For points and the way that each looks: how far apart a box and the model may be there."""
    least = probe.avatar.radius * NOTICED
    if survey is None or not survey.on_floor.any():
        return lambda points, _: np.full(len(points), least)
    exposure = Exposure(least, probe.avatar, survey)
    return lambda points, ways: _FAR_OFF * exposure.tolerances(points, ways)


def _spread(probe: Probe, triangles: np.ndarray) -> Samples:
    """Points on the part of a surface that is above the ground."""
    samples = sample(triangles, probe.avatar.radius * NOTICED, *_SAMPLES)
    plane = probe.world.ground.plane
    keep = (samples.weights > 0) & (
        samples.points[:, 1] > (-np.inf if plane is None else plane + probe.avatar.step / 2)
    )
    return Samples(*(values[keep] for values in samples))


def uncovered(probe: Probe, allowance: Allowance) -> Iterator[Finding | None]:
    r, every = probe.avatar.radius, np.ones(len(probe.level), bool)
    boxes = None
    for name, triangles in probe.models.items():
        yield None
        points, normals, areas = _spread(probe, triangles)
        gaps = probe.distances(points, every)
        bare = gaps > r * NOTICED
        if areas[bare].sum() >= 2 * r * r:
            boxes = boxes or MeshRays.of(probe.level.corners()[:, TRIANGLES].reshape(-1, 3, 3))
            allowed = np.minimum(*(allowance(points[bare], normals[bare] * n) for n in (1, -1)))
            bare[bare] = (allowed < np.inf) & boxes.is_clear(
                points[bare], allowed.clip(max=FARTHEST)
            )
        if areas[bare].sum() >= 2 * r * r:
            at = np.flatnonzero(bare)[
                np.linalg.norm(points[bare] - points[bare].mean(axis=0), axis=1).argmin()
            ]
            ray = Ray(point_of(points[at] + normals[at] * r * NOTICED), point_of(-normals[at]), r)
            share = areas[bare].sum() / areas.sum()
            message = f'{share:.0%} of "{name}" has no collider. Fit it, or mark it as decoration'
            yield Finding(
                "uncovered", message, (), point_of(points[at]), ray, Fix("Auto-Fit"), name
            )


def invisible_walls(probe: Probe, allowance: Allowance) -> Iterator[Finding | None]:
    if not probe.models:
        return
    level, avatar, r = probe.level, probe.avatar, probe.avatar.radius
    seen = MeshRays.of(np.concatenate([probe.scenery, *probe.models.values()]))
    stops, felt_by_any = probe.stops, probe.stops | probe.carries
    found = {}
    for row in np.flatnonzero(level.kinds != Kind.CLIP).tolist():
        yield None
        # Of a box that stops no shots only the top is felt, and a step may stand proud of a ramp.
        faces = level.corners(row)[TRIANGLES if stops[row] else TRIANGLES[TOP_FACE]]
        points, normals, areas = _spread(probe, faces)
        bare = np.flatnonzero(
            seen.is_clear(points, max(r * NOTICED, 0 if stops[row] else avatar.step))
        )
        if areas[bare].sum() < r * r:
            continue
        outside = points[bare] + normals[bare] * r * SKIN
        open_air = probe.distances(outside, felt_by_any) > 0
        # A face that looks at the inside of a model, or at the ground, is not in open air.
        open_air &= ~(seen.distances(outside, normals[bare]) < r) & (normals[bare, 1] > _DOWNWARD)
        # Single precision misjudges the distance to a very long triangle, but not a ray's.
        open_air &= ~(seen.distances(outside, -normals[bare]) < r * NOTICED)
        if areas[bare := bare[open_air]].sum() < r * r:
            continue
        allowed = allowance(points[bare], normals[bare])
        noticed = (allowed < np.inf) & seen.is_clear(points[bare], allowed.clip(max=FARTHEST))
        if areas[bare := bare[noticed]].sum() >= r * r:
            at = bare[np.linalg.norm(points[bare] - points[bare].mean(axis=0), axis=1).argmin()]
            ray = Ray(point_of(points[at] + normals[at] * r * NOTICED), point_of(-normals[at]), r)
            found[row] = points[at], ray if stops[row] else probe.walk(points[at], wait=1.0)
    for rows in (rows.tolist() for rows in probe.clusters(list(found), r * NEIGHBOURS)):
        for piece in dict.fromkeys(probe.owners.get(row, "") for row in rows):
            own = [row for row in rows if probe.owners.get(row, "") == piece]
            fix = (
                Fix("Refit", dict.fromkeys(own)) if piece and probe.fixed.isdisjoint(own) else None
            )
            felt = "hit" if stops[own[0]] else "stood on"
            message = f"{probe.quoted(*own)} can be {felt} where there is nothing to see"
            point, witness = found[own[0]]
            yield Finding("invisible-wall", message, (*own,), point_of(point), witness, fix, piece)
