"""Stairs that jam: on treads that push, or at a landing that does."""

from collections.abc import Iterator

import numpy as np

from ..core.editing import OVERLAP
from ..core.graph import components, members
from ..core.jobs import Job
from ..core.kinds import Kind
from ..core.lengths import BESIDE, HIGHEST_RISER
from ..core.level import Level, turn
from ..core.slabs import TIE
from ..core.witness import point_of
from ..simulation.bodies import UP, apart
from .box_gaps import widened
from .finding import Finding, Fix
from .flights import bare_tops, flights
from .heights import SIDES
from .probe import Probe
from .tolerances import CONTACT, HAIR, SETTLE, SPECK

_SPARE_DEPTH = 1.3  # radii: a last tread this deep lifts even a runner in time
_MOST_TREADS = 400  # more boxes that jam against each other are rubble, and slow to sort out
_UNEVEN = 3  # risers that differ more than this many times are rough ground, and no stairs
_OUTWARD = SIDES.repeat(3, axis=0)  # and three points on each edge of a unit cube's top:
_OUTLINE = (_OUTWARD + UP) / 2 + np.cross(_OUTWARD, UP) * np.tile([[-0.25], [0], [0.25]], (4, 1))
_JOINED = 0.05  # radii: treads this close are of one flight
_INSIDE_REACH = 0.95  # radii from a box's edge: a player there is pushed by it
_LIFT = 1 / 400  # radii above a tread, where it is looked at for boxes that stand on it


def staircases(probe: Probe) -> Job[list[list[int]]]:
    """Flights that have Tops or that may jam, each lowest first."""
    level, tolerance = probe.level, probe.avatar.radius * _JOINED
    treads = np.isin(level.kinds, (Kind.STEP, Kind.TOP, Kind.SOLID))
    pairs = probe.pairs(treads, tolerance)
    rises = np.ptp(probe.high[pairs, 1], axis=1)
    pairs = pairs[(rises > 0) & (rises < HIGHEST_RISER * probe.avatar.eye + probe.avatar.step)]
    suspects = treads & (_may_jam(probe) | (level.kinds == Kind.TOP))
    near = pairs[suspects[pairs].any(axis=1)]
    found = []
    for group in members(components(len(level), *near.T), np.unique(near)):
        yield group[0] / len(level)
        is_open = probe.is_in_play(level.centers[group] + UP * level.sizes[group] / 2).any()
        if is_open and probe.pushes[group].sum() > 1 and len(group) <= _MOST_TREADS:
            boxes = [level.box(row) for row in group]
            found += [group[own].tolist() for own in flights(boxes, probe.avatar, tolerance)]
    return found


def _may_jam(probe: Probe) -> np.ndarray:
    """The rows that push, and stand a riser above the ground within a radius of their edge."""
    level, step, r = probe.level, probe.avatar.step, probe.avatar.radius
    rows = probe.rows(probe.pushes & probe.carries)
    outline = _OUTLINE * level.sizes[rows, None] + _OUTWARD * _INSIDE_REACH * r
    spots = level.centers[rows, None] + turn(outline, level.yaws[rows, None])
    spots[..., 1] -= probe.avatar.ray_height - step  # so that a buried top is not taken for a riser
    rises = probe.high[rows, 1:2] - probe.grounded(spots)[:, 1].reshape(spots.shape[:2])
    jams = (rises >= step) & (rises <= step + HIGHEST_RISER * probe.avatar.eye)
    spots[..., 1] = probe.high[rows, 1:2] - rises
    jams[jams] = probe.is_in_play(spots[jams])
    return np.isin(np.arange(len(level)), rows[jams.any(axis=1)])


def steep_steps(probe: Probe, stairs: list[list[int]]) -> Iterator[Finding | None]:
    avatar, level, r = probe.avatar, probe.level, probe.avatar.radius
    for flight in stairs:
        yield None
        rises = np.diff(probe.high[flight, 1])
        if rises.max() > HIGHEST_RISER * avatar.eye or (
            len(flight) == 2 and rises[0] >= avatar.step
        ):
            continue  # crates, to be jumped onto
        if rises.max() > _UNEVEN * rises.min():
            continue
        tops = bare_tops(Level.of(level.box(row) for row in flight), r * _LIFT)
        stops = [(top.min(axis=0) + top.max(axis=0)) / 2 for top in tops]
        back = (stops[0] - stops[1]) * (1, 0, 1) / max(apart(stops[0], stops[1]), TIE)
        start = probe.approach(
            stops[0], back, r, BESIDE * r + apart(stops[0], stops[1]), radius=HAIR, eye=-avatar.eye
        )
        if start is None:
            continue
        walk = probe.walk(start, *stops, wait=SETTLE)
        end = probe.path(walk)[-1]
        pushing = [row for row in flight if probe.pushes[row]]
        if (
            pushing
            and start[1] - avatar.step < end[1] < stops[-1][1] - SPECK
            and apart(end, stops[-1]) > r / 2
            and np.isin(probe.touching(end[None], CONTACT * r)[1], pushing).any()
        ):
            message = f"The player jams on the stairs made of {probe.quoted(*pushing)}"
            fix = Fix(
                "Make Steps", {row: level.box(row)._replace(kind=Kind.STEP) for row in pushing}
            )
            yield Finding(
                "steep-steps",
                message,
                (*pushing,),
                point_of(end),
                walk,
                fix,
                beyond=point_of(stops[-1]),
            )


def landings(probe: Probe) -> Iterator[Finding | None]:
    """A landing pushes from a radius away, which may be before the last tread has been reached."""
    avatar, level, r = probe.avatar, probe.level, probe.avatar.radius
    is_step, is_landing = level.kinds == Kind.STEP, _may_jam(probe)
    pairs = probe.pairs(is_step | is_landing, OVERLAP)
    treads, rows = np.vstack([pairs, pairs[:, ::-1]]).T
    last = is_step[treads] & is_landing[rows] & (level.sizes[rows, ::2].min(axis=1) >= 2 * r)
    last &= np.abs(probe.high[rows, 1] - probe.high[treads, 1]) < avatar.step
    reported = set()
    for tread, row in zip(treads[last].tolist(), rows[last].tolist()):
        yield None
        middle = level.centers[tread] * (1, 0, 1) + UP * probe.high[row, 1]
        edge = level.nearest(np.array([row]), middle[None])[0]
        if row in reported or not 0 < (half_depth := float(apart(middle, edge))) < r / 2:
            continue
        back = (middle - edge) * (1, 0, 1) / half_depth
        start, goal = probe.grounded(edge + back * 2 * r - UP * avatar.eye / 2)[0], edge - back * r
        if not probe.is_free([start, goal]).all():
            continue
        end = probe.path(walk := probe.walk(start, goal, wait=SETTLE))[-1]
        feet, under = probe.standing(end)
        on_step = (is_step[under] & (under >= 0) & (np.abs(feet[:, 1] - end[1]) < HAIR)).any()
        stopped = abs((end - edge) @ back - r) < OVERLAP
        if on_step and stopped and avatar.step <= edge[1] - end[1] <= HIGHEST_RISER * avatar.eye:
            reported.add(row)
            message = (
                f"The player jams at the top of the stairs: {probe.quoted(row)} pushes before "
                f"{probe.quoted(tread)} is reached. That step has to be over {r:.2f} deep"
            )
            deeper = widened(level.box(tread), back, _SPARE_DEPTH * r - 2 * half_depth)
            fix = Fix("Deepen Step", {tread: deeper})
            yield Finding(
                "steep-steps",
                message,
                (tread, row),
                point_of(end),
                walk,
                fix,
                beyond=point_of(goal),
            )
