"""Runs every check, and leaves one finding for each fault."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..core.jobs import Job, within
from ..core.witness import Walk
from . import (
    barriers,
    coverage,
    cutoffs,
    doorways,
    floor_cracks,
    heights,
    places,
    seams,
    slots,
    snags,
    stairs,
    units,
)
from .finding import SEVERITIES, Finding
from .probe import Probe
from .reach import reach_of
from .tolerances import SPECK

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
    # Shots meet the doors shut, and the player is let through them.
    passable = probe.opened
    reach = yield from within(reach_of(passable), 0, 0.3)
    flights = yield from within(stairs.staircases(probe), 0.3, 0.3)
    survey = yield from within(cutoffs.survey_of(passable), 0.3, 0.35)
    cut_offs = yield from within(cutoffs.cut_offs(passable, survey), 0.35, 0.4)
    allowance = coverage.allowance_of(probe, survey)
    shut = yield from _gathered(
        0.4,
        0.7,
        seams.seams(probe),
        seams.floating_walls(probe),
        floor_cracks.floor_gaps(probe),
        heights.low_walls(probe),
        stairs.steep_steps(probe, flights),
        units.wrong_units(probe),
        barriers.shoot_throughs(probe, {row for flight in flights for row in flight}),
        barriers.tunnels(probe),
        barriers.redundant_boxes(probe),
        coverage.invisible_walls(probe, allowance),
        coverage.uncovered(probe, allowance),
    )
    walked = yield from _gathered(
        0.7,
        0.95,
        iter(cut_offs),
        snags.snags(passable),
        doorways.narrow_gaps(passable),
        slots.slots(passable, reach),
        heights.low_ceilings(passable),
        stairs.landings(passable),
    )
    # These come last, as a place that is cut off by one of the above is no fault of its own.
    causes = shut + walked
    walked += yield from _gathered(
        0.95,
        1,
        places.pits(passable, reach, causes),
        places.unreachable_floors(passable, reach, causes),
    )
    found = [_within_its_group(probe, f) for f in shut] + [
        _with_doors_open(probe, f) for f in walked
    ]
    stale = {finding.piece for finding in known}
    found = [*known, *(f for f in found if not (f.code in _OF_STALE and f.piece in stale))]
    ranks = {"error": 0, "warning": 1, "info": 2}
    return sorted(_distinct(found), key=lambda finding: ranks[finding.severity])


def _gathered(start: float, end: float, *checks: Iterator[Finding | None]) -> Job[list[Finding]]:
    """Each check yields None now and then, so that a long one can be stopped."""
    found = []
    for number, check in enumerate(checks):
        for finding in check:
            found += [finding] if finding else []
            yield start + (end - start) * number / len(checks)
    return found


def _within_its_group(probe: Probe, finding: Finding) -> Finding:
    """A door is never fixed into its frame."""
    groups = set(probe.level.groups[list(finding.rows)])
    reshapes = finding.code in ("seam", "floor-gap") or finding.piece
    return replace(finding, fix=None) if reshapes and len(groups) > 1 else finding


def _with_doors_open(probe: Probe, finding: Finding) -> Finding:
    """Its walk names the groups that it comes near, so that it can be replayed."""
    grouped = np.flatnonzero(probe.level.groups != "")
    if not isinstance(walk := finding.witness, Walk) or not len(grouped):
        return finding
    gaps = probe.level.distances(grouped, probe.opened.path(walk)[:, None]).min(axis=0)
    near = set(probe.level.groups[grouped[gaps < probe.avatar.radius + probe.avatar.eye]])
    return replace(finding, witness=walk._replace(opened=tuple(sorted(near))))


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
        return abs(earlier.point[1] - later.point[1]) < SPECK
    return later.code in _SYMPTOMS.get(earlier.code, ())
