"""Runs every check, and leaves one finding for each fault."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.jobs import Job, within
from ..core.lengths import BESIDE
from ..core.witness import Walk
from . import (
    barriers,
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
from .in_play import Focus, reach_on_model
from .judge.memory import Memory
from .judge.verdict import Verdict, judge
from .on_model import built_so, ceilings_joined, reviewed
from .probe import Probe
from .reach import Reach, reach_of
from .tolerances import SPECK

_ORDER = list(SEVERITIES)
# What else the same boxes show, when they have this fault.
_SYMPTOMS = {
    "seam": ("snag", "floor-gap"),
    "trap": ("floor-gap", "narrow-gap", "shoot-through"),
    "steep-steps": ("snag",),
    "snag": ("redundant",),
}
# What the judge sees of such a fault. The fault is listed in its place, as it says more.
_CAUSES = {
    "sealed-opening": ("steep-steps", "narrow-gap", "low-ceiling"),
    "uncovered": ("shoot-through", "floor-gap", "low-wall", "seam"),
}


class Checked(NamedTuple):
    findings: list[Finding]  # the verdict's reasons first, then errors
    verdict: Verdict | None  # if there are models to judge by
    memory: Memory | None  # for the next check


def check_level(probe: Probe, known: Sequence[Finding] = ()) -> Job[list[Finding]]:
    return (yield from check(probe, known)).findings


def check(
    probe: Probe, known: Sequence[Finding] = (), before: Memory | None = None
) -> Job[Checked]:
    """`known` findings are listed too, in place of their symptoms."""
    verdict, trial, start = None, None, 0.0
    if any(len(soup) for soup in probe.models.values()):
        verdict, trial = yield from within(judge(probe, before), 0, start := 0.6)
        probe = trial.probe  # which may have lost its plane
    # The model knows where players can be, unless they start on boxes that it has no floor for.
    if trial and trial.spaces.played.any() and (len(trial.spaces.starts) or not probe.spawn):
        focus, reach = Focus(trial), reach_on_model(trial)
        focused = probe.having(focus=focus.rows, in_play=focus.is_in_play)
        found = yield from within(_box_faults(focused, reach), start, 0.95)
        found = focus.merged([*filter(None, (reviewed(trial, own) for own in found))])
        found = ceilings_joined(found, probe.avatar.radius)
        # A pit is found among the model's places.
        pits = places.pits(probe.opened, reach, found)
        last: list[Iterator[Finding | None]] = [(own and built_so(trial, own) for own in pits)]
        last += [places.floors_apart(probe.opened, reach, found)] if probe.spawn else []
    else:
        on_boxes = yield from within(
            reach_of(probe.opened), start, start := start + 0.3 * (1 - start)
        )
        found = yield from within(_box_faults(probe, on_boxes), start, 0.95)
        last = [
            check(probe.opened, on_boxes, found)
            for check in (places.pits, places.unreachable_floors)
        ]
    # These come last, as a place that is cut off by one of the above is no fault of its own.
    found = _distinct(found + (yield from _gathered(0.95, 1, *last, units.wrong_units(probe))))
    found = _with_reasons(
        verdict.findings if verdict else [], [*known, *found], probe.avatar.radius
    )
    found = [_with_doors_open(probe, _within_its_group(probe, finding)) for finding in found]
    ranks = {"error": 0, "warning": 1, "info": 2}
    found.sort(key=lambda finding: -1 if finding.is_reason else ranks[finding.severity])
    return Checked(
        found, verdict and replace(verdict, findings=found), trial.memory if trial else None
    )


def _box_faults(probe: Probe, reach: Reach | None) -> Job[list[Finding]]:
    """Those that show without a model. Shots meet the doors shut, and the player is let through."""
    flights, passable = (yield from within(stairs.staircases(probe), 0, 0.1)), probe.opened
    return (
        yield from _gathered(
            0.1,
            1,
            seams.seams(probe),
            seams.floating_walls(probe),
            floor_cracks.floor_gaps(probe),
            heights.low_walls(probe),
            stairs.steep_steps(probe, flights),
            barriers.shoot_throughs(probe, {row for flight in flights for row in flight}),
            barriers.tunnels(probe),
            barriers.redundant_boxes(probe),
            snags.snags(passable),
            doorways.narrow_gaps(passable),
            slots.slots(passable, reach),
            heights.low_ceilings(passable),
            stairs.landings(passable),
        )
    )


def _with_reasons(judged: list[Finding], others: list[Finding], radius: float) -> list[Finding]:
    """The judge's findings in their order, each or else its cause, and then the others."""

    def causes(cause: Finding, symptom: Finding) -> bool:
        if cause.code == symptom.code == "units":
            return True
        if cause.code == "stale":
            return cause.piece == symptom.piece and symptom.code != "cut-off"
        is_beside = math.dist(cause.point, symptom.point) < BESIDE * radius
        return cause.code in _CAUSES.get(symptom.code, ()) and (
            is_beside or bool({*cause.rows} & {*symptom.rows})
        )

    found: dict[Finding, bool] = {}
    for symptom in judged:
        cause = next((other for other in others if causes(other, symptom)), symptom)
        found[cause] = found.get(cause, False) or symptom.is_reason
    return [replace(f, is_reason=own) for f, own in found.items()] + [
        f for f in others if f not in found
    ]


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
    is_shut = (
        finding.code in ("floor-gap", "low-wall", "tunnel")
        or (probe.level.groups[list(finding.rows)] != "").any()
    )
    if not isinstance(walk := finding.witness, Walk) or not len(grouped) or is_shut:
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
