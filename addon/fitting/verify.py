"""Verify: walk and shoot the boxes against the model, and say how it went."""

from typing import NamedTuple

import numpy as np

from ..checks.cutoffs import as_findings
from ..checks.finding import Finding
from ..core.avatar import Avatar
from ..core.graph import members
from ..core.grid import voxel_keys
from ..core.jobs import Job, within
from ..core.level import Level
from ..core.witness import Ray, point_of
from ..simulation.bodies import UP, Bodies
from ..simulation.passage import passage
from ..simulation.rays import unit
from ..simulation.survey import Survey
from ..simulation.world import Ground, World

_NOTICED = 0.5  # radii: a shot is judged only if it would go the same way this far to each side
_LEAST_FLOOR = 36  # places: fewer are a ledge, and no floor to speak of
_SHOTS = 5000
_RANGE = 100  # radii: the longest duel
_SPOT = 6  # radii: wrong shots this close together are one fault
_LEAST_WRONG = 3  # shots at one spot: fewer have only grazed something
_MOST_FINDINGS = 20
GOOD_REACH, GOOD_SHOTS = 0.99, 0.01  # shares: the least floor reached, the most shots wrong


class Verdict(NamedTuple):
    reach: float | None  # the share of the model's floor, if it has any
    wrong_shots: float
    findings: list[Finding]

    @property
    def is_good(self) -> bool:
        errors = any(finding.severity == "error" for finding in self.findings)
        reached = self.reach is None or self.reach >= GOOD_REACH
        return reached and self.wrong_shots <= GOOD_SHOTS and not errors


def verify(level: Level, survey: Survey, avatar: Avatar) -> Job[Verdict]:
    bodies = Bodies(World(level, avatar, Ground(survey.plane)))
    walked = yield from within(passage(survey, bodies), 0, 0.8)
    floor = survey.spacious & survey.roomy & (survey.faces >= 0)
    floor &= walked.expected | ~survey.doubtful
    reach = float(walked.reached[floor].mean()) if floor.sum() >= _LEAST_FLOOR else None
    findings = list(as_findings(survey, bodies, walked.cut_offs))

    eyes, aims = _duels(survey, walked.expected | ~survey.doubtful, avatar)
    lines = aims - eyes
    side = unit(np.cross(lines, UP)) * _NOTICED * avatar.radius
    up = np.cross(unit(lines), side)
    blocked, judged = survey.model.crosses(eyes, aims), np.ones(len(eyes), bool)
    for aside in (side, -side, up, -up):
        ends = (eyes + aside)[judged], (aims + aside)[judged]
        judged[judged] = survey.model.crosses(*ends) == blocked[judged]
    yield 0.9
    hits, lengths = bodies.world.walls.cast(eyes, lines), np.linalg.norm(lines, axis=1)
    covered, clear, stopped = judged & blocked, judged & ~blocked, hits.distances < lengths
    leaks, phantoms = covered & ~stopped, clear & stopped
    points = hits.points.copy()
    met = survey.model.cast(eyes[leaks], lines[leaks])[1]
    points[leaks] = eyes[leaks] + unit(lines[leaks]) * met[:, None]
    for wrong, code, what in (
        (leaks, "uncovered", "pass through the model"),
        (phantoms, "invisible-wall", "are stopped in open air"),
    ):
        shots = np.flatnonzero(wrong)
        spots = members(voxel_keys(points[shots], _SPOT * avatar.radius), np.arange(len(shots)))
        for spot in sorted(spots, key=len, reverse=True)[:_MOST_FINDINGS]:
            if len(spot) >= _LEAST_WRONG:
                n = shots[spot[0]]
                ray = Ray(point_of(eyes[n]), point_of(unit(lines[n])), float(lengths[n]))
                rows = (int(hits.rows[n]),) if stopped[n] else ()
                findings.append(Finding(code, f"Shots {what} here", rows, point_of(points[n]), ray))
    return Verdict(
        reach, float((leaks | phantoms).sum() / max((covered | clear).sum(), 1)), findings
    )


def _duels(survey: Survey, real: np.ndarray, avatar: Avatar) -> tuple[np.ndarray, np.ndarray]:
    """From one player's eye to the body of another."""
    feet = survey.feet[survey.on_floor & survey.roomy & real]
    # On a level with floors of its own, the ground around it is only assumed.
    own = survey.feet[survey.spacious & survey.roomy & real & (survey.faces >= 0)]
    if not len(feet):
        return feet, feet
    rng = np.random.default_rng(0)
    pairs = np.concatenate(
        [
            among[rng.integers(len(among), size=(min(40 * _SHOTS, len(among)), 2))]
            for among in (own, feet)
            if len(among)
        ]
    )
    lengths = np.linalg.norm(pairs[:, 0] - pairs[:, 1], axis=1) / avatar.radius
    pairs = pairs[(lengths > 2) & (lengths < _RANGE)]
    pairs = pairs[:: len(pairs) // _SHOTS + 1]
    heights = rng.uniform(0.3, 1, (len(pairs), 1)) * avatar.eye
    return pairs[:, 0] + UP * avatar.eye, pairs[:, 1] + UP * heights
