"""Ground that can be walked to on the model, and not on the boxes."""

from collections.abc import Iterator

import numpy as np

from ..core.jobs import Job, within
from ..core.triangles import with_area
from ..core.witness import point_of
from ..simulation.bodies import Bodies
from ..simulation.passage import CutOff, passage
from ..simulation.survey import Survey, survey
from .finding import Finding
from .probe import Probe


def cut_offs(probe: Probe) -> Job[list[Finding]]:
    ground = probe.world.ground
    triangles = with_area(np.concatenate([ground.terrain, *probe.models.values()]))
    if not probe.models or not len(triangles) or not len(probe.level):
        return []
    places = yield from within(survey(triangles, probe.avatar, ground.plane), 0, 0.6)
    walked = yield from within(passage(places, probe, probe.spawn), 0.6, 1)
    return list(as_findings(places, probe, walked.cut_offs))


def as_findings(places: Survey, bodies: Bodies, found: list[CutOff]) -> Iterator[Finding]:
    for lost, walk, stop, goal in found:
        rows = bodies.touching(stop[None], 1.5 * bodies.avatar.radius)[1]
        size = len(lost) * places.cell**2
        message = (
            f"{size:,.0f} square units of floor can be walked to on the model, but not on the "
            "colliders. The walk stops here"
        )
        yield Finding(
            "cut-off", message, (*rows.tolist(),), point_of(stop), walk, beyond=point_of(goal)
        )
