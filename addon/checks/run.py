"""Runs every check, and leaves one finding for each fault."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..core.jobs import Job, within
from . import barriers, cutoffs, gaps, heights, looks, places, seams, stairs, units
from .finding import SEVERITIES, Finding
from .probe import Probe
from .reach import Reach

_ORDER = list(SEVERITIES)
# What else the same boxes show, when they have this fault.
_SYMPTOMS = {
    "seam": ("snag", "floor-gap"),
    "trap": ("floor-gap", "narrow-gap", "shoot-through"),
    "steep-steps": ("snag",),
    "snag": ("redundant",),
    "invisible-wall": ("uncovered",),
}
_OF_STALE = "uncovered", "invisible-wall"  # and what a piece shows that is out of date


def check_level(probe: Probe, known: Sequence[Finding] = ()) -> Job[list[Finding]]:
    """Errors first. `known` findings are listed too, in place of their symptoms."""
    reach = Reach(probe)
    yield from within(reach.build(), 0, 0.3)
    flights = yield from within(stairs.staircases(probe), 0.3, 0.3)
    survey = yield from within(cutoffs.survey_of(probe), 0.3, 0.35)
    found = yield from within(cutoffs.cut_offs(probe, survey), 0.35, 0.4)
    allowance = looks.allowance_of(probe, survey)
    # Each yields None now and then, so that a long check can be stopped.
    checks: list[Iterator[Finding | None]] = [
        seams.seams(probe),
        seams.floating_walls(probe),
        seams.snags(probe),
        gaps.narrow_gaps(probe),
        gaps.floor_gaps(probe),
        gaps.slots(probe, reach),
        heights.low_ceilings(probe),
        heights.low_walls(probe),
        stairs.steep_steps(probe, flights),
        stairs.landings(probe),
        units.wrong_units(probe),
        barriers.shoot_throughs(probe, {row for flight in flights for row in flight}),
        barriers.tunnels(probe),
        barriers.redundant_boxes(probe),
        looks.invisible_walls(probe, allowance),
        looks.uncovered(probe, allowance),
        places.pits(probe, reach, found),
        places.unreachable_floors(probe, reach, found),
    ]
    for number, check in enumerate(checks):
        for finding in check:
            found += [finding] if finding else []
            yield 0.4 + 0.6 * number / len(checks)
    stale = {finding.piece for finding in known}
    found = [*known, *(f for f in found if not (f.code in _OF_STALE and f.piece in stale))]
    ranks = {"error": 0, "warning": 1, "info": 2}
    return sorted(_distinct(found), key=lambda finding: ranks[finding.severity])


def _distinct(findings: list[Finding]) -> list[Finding]:
    kept: list[Finding] = []
    about: dict[int | str, list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda f: (_ORDER.index(f.code), -len(f.rows))):
        keys: tuple[int | str, ...] = finding.rows[:1] or (finding.piece,) * bool(finding.piece)
        if not any(_explains(earlier, finding) for key in keys for earlier in about[key]):
            kept.append(finding)
            about[finding.piece].append(finding)
            for row in finding.rows:
                about[row].append(finding)
    return kept


def _explains(earlier: Finding, later: Finding) -> bool:
    """Whether the two are one fault."""
    if not set(later.rows) <= set(earlier.rows):
        return False
    if earlier.code == later.code == "seam":  # the gap under a wall, seen from its floor too
        return abs(earlier.point[1] - later.point[1]) < 1e-3
    return later.code in _SYMPTOMS.get(earlier.code, ())
