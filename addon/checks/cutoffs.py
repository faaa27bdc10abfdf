"""Ground that can be walked to on the model, and not on the boxes."""

from collections.abc import Iterator

import numpy as np

from ..core.jobs import Job
from ..core.triangles import with_area
from ..core.witness import point_of
from ..simulation.bodies import Bodies
from ..simulation.passage import CutOff, passage
from ..simulation.survey import Survey, survey
from .finding import Finding
from .probe import Probe

_MOST_PLACES = 500_000  # with what the other checks hold, this stays under 1 GB


def survey_of(probe: Probe) -> Job[Survey | None]:
    ground = probe.world.ground
    triangles = with_area(np.concatenate([ground.terrain, *probe.models.values()]))
    if not probe.models or not len(triangles):
        return None
    return (yield from survey(triangles, probe.avatar, ground.plane, most=_MOST_PLACES))


def cut_offs(probe: Probe, places: Survey | None) -> Job[list[Finding]]:
    if places is None or not len(probe.level):
        return []
    walked = yield from passage(places, probe, probe.spawn)
    return list(as_findings(places, probe, walked.cut_offs))


def as_findings(places: Survey, bodies: Bodies, found: list[CutOff]) -> Iterator[Finding]:
    for lost, walk, stop, goal in found:
        rows = bodies.touching(stop[None], 2 * bodies.avatar.radius)[1]
        size = len(lost) * places.cell**2
        message = (
            f"{size:,.0f} square units of floor can be walked to on the model, but not on the "
            "colliders. The walk stops here"
        )
        yield Finding(
            "cut-off", message, (*rows.tolist(),), point_of(stop), walk, beyond=point_of(goal)
        )
