"""The judge: a level and its models to a verdict, with the findings that are its reasons."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...core.graph import members
from ...core.jobs import Job, within
from ...core.lengths import BESIDE, LEAST_SPACE
from ...core.witness import point_of
from ..finding import CUT_OPENING, Finding, Fix
from ..probe import Probe
from ..suitability import misfit
from . import shots, sides, slits, strays, walks, ways
from .memory import Memory
from .model import Model
from .spaces import spaces_of
from .strides import footing_of
from .trial import Reason, Trial

_ORDER = "units", "cut-off", "sealed-opening", "uncovered", "invisible-wall", "thrown", "unchecked"
_OF_A_RAMP = (
    "It is part of a Ramp, which cannot be cut, and whose Walls lie low so that players can climb. "
    "Accept this, or resize the Ramp"
)


@dataclass(frozen=True, eq=False)
class Verdict:
    findings: list[Finding]  # worst first
    reach: float | None = None  # the share of the model's floor that can be reached, if it has any

    @property
    def reasons(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_reason]

    @property
    def is_good(self) -> bool:
        return not self.reasons

    def text(self, boxes: int) -> str:
        size = f"{boxes:,} box{'' if boxes == 1 else 'es'}"
        count = len(self.reasons) or sum(own.severity != "info" for own in self.findings)
        problems = f"{count:,} {'lesser ' * self.is_good}problem{'' if count == 1 else 's'}, "
        return f"Plays {'well' if self.is_good else 'badly'}: {problems * bool(count)}{size}"


def _trial(probe: Probe, before: Memory | None) -> Job[Trial]:
    ground, avatar = probe.world.ground, probe.avatar
    passable = model = Model(probe.models, ground.terrain, probe.scenery)
    if probe.opened is not probe and any(map(len, probe.opened.models.values())):
        passable = Model(probe.opened.models, ground.terrain, probe.scenery)
    doors = len(model.soup) - len(passable.soup)
    settings = (
        avatar,
        ground.plane,
        probe.assumes_plane,
        (*probe.spawns,),
        doors,
        (*passable.anchor, *model.anchor),
    )
    around = np.concatenate([ground.terrain, probe.scenery])
    memory = Memory(settings, model.soup, around, probe.level, before)
    yield 0
    if memory.last("spaces") and not len(memory.model_changes):
        model.rays, passable.rays, plane, spaces = memory.last("spaces")
        memory.carry_over("places")
    else:
        plane = sides.plane_under(model, avatar, ground.plane, probe.assumes_plane, memory)
        if memory.last("spaces") and plane != memory.last("spaces")[2]:
            memory.forget()
        spaces = yield from spaces_of(passable, avatar, plane, probe.spawns, memory)
    memory.keep("spaces", (model.rays, passable.rays, plane, spaces))
    if plane != ground.plane:
        probe = replace(probe, world=replace(probe.world, ground=replace(ground, plane=plane)))
    if world := memory.last("world"):
        probe.world.reuse_trees(world)
    memory.keep("world", probe.world)
    probe = probe.having(memory=memory)
    return Trial(probe, model, passable, spaces, memory)


def judge(probe: Probe, before: Memory | None = None) -> Job[tuple[Verdict, Trial]]:
    """The trial holds the model's spaces, and the memory that makes the next judgement quick."""
    firing = yield from within(_trial(probe, before), 0, 0.35)
    walking, spaces, avatar = firing.opened, firing.spaces, probe.avatar
    footing = yield from within(footing_of(walking), 0.35, 0.42)
    found, reached = yield from within(ways.try_ways(walking, footing), 0.42, 0.5)
    found += yield from within(slits.try_openings(firing), 0.5, 0.6)
    for number, zone in enumerate(zones := spaces.zones):
        on_foot, at_arms = (
            replace(own, spaces=spaces.only(zone), zone=number) for own in (walking, firing)
        )
        start, middle, end = 0.6 + 0.4 * (number + np.array([0, 0.6, 1])) / len(zones)
        found += yield from within(walks.try_feet(on_foot, footing), start, start)
        found += yield from within(walks.try_walks(on_foot, footing), start, middle)
        found += yield from within(shots.try_shots(at_arms), middle, end)
    # A box that has strayed from its piece leaves that bare: one fault, with one fix.
    astray = strays.try_strays(firing)
    bare = {probe.owners.get(row) for reason in astray for row in reason.finding.rows}
    found = astray + [
        own for own in found if own.finding.code != "uncovered" or own.finding.piece not in bare
    ]
    found += _too_large(firing) + _untried(firing)
    if spaces.is_coarse(avatar):
        message = (
            f"The level is so wide that places were tried only every {spaces.cell:.2g} units, so "
            "doors and small rooms may have been missed. Check its buildings by themselves"
        )
        found.append(
            Reason(
                Finding("unchecked", message, (), point_of(firing.model.bounds.mean(axis=0))),
                0,
                False,
            )
        )
    found = _distinct(found, avatar.radius)
    floor = spaces.played & spaces.roomy & (spaces.lattice.faces >= 0)
    reach = float(reached[floor].mean()) if floor.any() else None
    found.sort(key=lambda own: not own.spoils)
    return Verdict([_owned(probe, own) for own in found], reach), firing


def _too_large(trial: Trial) -> list[Reason]:
    """An avatar that gets into no building meets few faults, and that is no good sign."""
    spaces, avatar = trial.spaces, trial.probe.avatar
    indoors = spaces.played & (np.diff(spaces.lattice.keys, append=-1) == 0)
    if indoors.sum() * spaces.cell**2 >= LEAST_SPACE * avatar.radius**2:
        return []
    # An edit to one corner does not change what the level was built for.
    last, changes = trial.memory.last("misfit"), trial.memory.model_changes
    is_local = np.ptp(changes, axis=1).max(initial=0) < np.ptp(trial.model.bounds, axis=0).max() / 4
    areas = members(spaces.areas, np.flatnonzero(spaces.played))
    climb = max((float(np.ptp(spaces.feet[own, 1])) for own in areas), default=0.0)
    [found] = last if last and is_local else [misfit(trial.model.soup, avatar, climb)]
    trial.memory.keep("misfit", [found])
    if found is None or found.scale < 1:
        return []
    return [
        Reason(Finding("units", found.message, (), point_of(trial.model.bounds.mean(axis=0))), 0)
    ]


def _untried(trial: Trial) -> list[Reason]:
    """Nor is it a good sign that no fault was met where nobody stood. A piece that is judged by
    itself may get its floor from the level that it goes into."""
    if trial.spaces.played.any() or trial.probe.assumes_plane:
        return []
    message = (
        "The level has no floor with room to play on, so nothing was tried. "
        "Give it a floor, the ground plane or a spawn"
    )
    return [Reason(Finding("unchecked", message, (), point_of(trial.model.bounds.mean(axis=0))), 0)]


def _owned(probe: Probe, reason: Reason) -> Finding:
    """A box's fault is its own piece's, and a refit of that may mend it."""
    finding = replace(reason.finding, is_reason=reason.spoils)
    piece = next((probe.owners[row] for row in finding.rows if row in probe.owners), "")
    if finding.code == "uncovered":
        return finding if finding.piece else replace(finding, fix=None)
    own = [row for row in finding.rows if probe.owners.get(row) == piece]
    refits = own and finding.code != "thrown" and probe.fixed.isdisjoint(own)
    fix = Fix("Refit", dict.fromkeys(own)) if refits else None
    is_in_the_way = finding.rows and finding.code in ("sealed-opening", "invisible-wall")
    if is_in_the_way and probe.in_ramps.issuperset(finding.rows):
        fault = finding.message.rpartition(". ")[0]
        finding = replace(finding, message=f"{fault}. {_OF_A_RAMP}")
    elif finding.fix is CUT_OPENING and finding.rows and probe.fixed.isdisjoint(finding.rows):
        fix = CUT_OPENING
    return replace(finding, piece=piece or finding.piece, fix=fix)


def _distinct(found: list[Reason], radius: float) -> list[Reason]:
    """One for each fault, which may show in walks and in shots alike."""
    kept: list[Reason] = []
    for reason in sorted(found, key=lambda own: (_ORDER.index(own.finding.code), -own.size)):
        if not any(_explains(other, reason, radius) for other in kept):
            kept.append(reason)
    return kept


def _explains(worse: Reason, other: Reason, radius: float) -> bool:
    a, b = worse.finding, other.finding
    if a.code == "units":
        return False
    if a.code == "cut-off" and b.code in ("cut-off", "sealed-opening"):
        return False  # the space and each of its openings are named
    near = math.dist(a.point, b.point) < radius * (
        BESIDE + math.sqrt(worse.size) * (a.code == b.code != "sealed-opening")
    )
    if a.code == b.code == "sealed-opening":
        return a.rows == b.rows and (near or type(a.witness) is not type(b.witness))
    if a.code == b.code == "uncovered":
        return near and a.piece == b.piece
    return bool(set(a.rows) & set(b.rows)) or (a.code == b.code and near)
