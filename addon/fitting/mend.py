"""Repair, on tagged boxes: cracks, holes, leaks, and whatever else Check Level would find."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ..checks import floor_cracks, heights, seams, snags, stairs
from ..checks.finding import Finding, Fix
from ..checks.probe import Probe
from ..core.editing import OVERLAP, merged
from ..core.grid import Grid, touching
from ..core.jobs import Job, finish
from ..core.kinds import STOPS_SHOTS
from ..core.level import Box, Level, turn
from ..core.weld import grown, overlapped
from ..simulation.bodies import UP, Bodies
from ..simulation.footing import HIGHEST_RISER
from ..simulation.rays import BoxRays, Nearest, unit
from ..simulation.survey import Survey
from ..simulation.world import Ground, World
from .config import Config
from .treads import eased

_SHOTS_A_BOX, _MOST_SHOTS = 15, 25_000
_MOST_GROWTH = 4  # tolerances, far from any player. Near one, a box grows by a single one
_MOST_ROUNDS = 4  # a repair may bring another fault to light


def without_cracks(level: Level, among: np.ndarray, config: Config) -> Level:
    """With those rows grown across any crack between two tops that a foot would fall into."""
    if not among.any():
        return level
    probe = Probe(World(level, config.avatar, Ground(None)))
    rises = np.full(len(level), max(HIGHEST_RISER * config.avatar.eye, config.avatar.step))
    boxes = level.boxes()
    for gap, _ in floor_cracks.cracks(probe, rises):
        for row, box in floor_cracks.closing(probe, gap).items():
            if box and among[row]:
                boxes[row] = merged([boxes[row], box])
    return Level.of(boxes)


def without_holes(level: Level, among: np.ndarray, survey: Survey, config: Config) -> Level:
    """With those rows grown over any hole between tops, however small, where the model has none.

    A hole has corners where the edges of two tops cross, so only those are tried.
    """
    avatar, nudge = config.avatar, config.wall_tolerance / 100
    climb = max(HIGHEST_RISER * avatar.eye, avatar.step)
    for _ in range(_MOST_ROUNDS if among.any() else 0):
        bodies = Bodies(World(level, avatar, Ground(None)))
        rows, tops = np.flatnonzero(among & bodies.carries), bodies.high[:, 1]
        pairs = rows[
            touching(
                bodies.low[rows] * (1, 0, 1) + UP * (tops[rows, None] - climb), bodies.high[rows], 0
            )
        ]
        pairs = np.take_along_axis(pairs, np.argsort(tops[pairs], axis=1), axis=1)
        grow = np.zeros((2, len(level), 3))
        for (axis, side), (other_axis, other_side) in product(product((0, 2), (-1, 1)), repeat=2):
            lower, upper = pairs.T
            ways = [
                turn(np.eye(3)[n] * s, level.yaws[own])
                for n, s, own in ((axis, side, lower), (other_axis, other_side, upper))
            ]
            places = [
                (level.centers[own] * way).sum(axis=1) + level.sizes[own, n] / 2 + nudge
                for own, way, n in zip((lower, upper), ways, (axis, other_axis))
            ]
            sine = np.cross(ways[0], ways[1])[:, 1]
            spots = np.cross(places[0][:, None] * ways[1] - places[1][:, None] * ways[0], UP)
            spots = (
                spots / np.where(np.abs(sine) > 1e-3, sine, np.nan)[:, None]
                + UP * tops[lower, None]
            )
            beside = [
                level.distances(own, spots * (1, 0, 1) + UP * level.centers[own, 1:2])
                for own in pairs.T
            ]
            at = np.flatnonzero(np.maximum(*beside) < 1.01 * nudge)
            at = at[bodies.grounded(spots[at])[:, 1] < spots[at, 1] - climb]
            at = at[survey.model.cast(spots[at] + UP * climb, -UP, 1.5 * climb)[0] >= 0]
            grow[int(side > 0), lower[at], axis] = config.wall_tolerance / 2
        if not grow.any():
            break
        level = grown(level, *grow)
    return level


def without_leaks(boxes: list[Box], survey: Survey, config: Config) -> list[Box]:
    """Shoots from where players stand. Where a shot passes the model, the nearest box grows."""
    avatar, level, rng = config.avatar, Level.of(boxes), np.random.default_rng(0)
    low, high = level.bounds[0].min(axis=0) - avatar.eye, level.bounds[1].max(axis=0) + avatar.eye
    feet = survey.feet[survey.on_floor & ((survey.feet > low) & (survey.feet < high)).all(axis=1)]
    count = min(_SHOTS_A_BOX * len(level), _MOST_SHOTS) * bool(len(feet))
    eyes = feet[rng.integers(max(len(feet), 1), size=count)] + UP * avatar.eye
    ways = unit(rng.normal(size=(count, 3)))
    met = survey.model.cast(eyes, ways)[1]
    eyes, ways, met = eyes[met < np.inf], ways[met < np.inf], met[met < np.inf]
    passed = BoxRays(level, STOPS_SHOTS).cast(eyes, ways).distances > met + avatar.eye
    side = unit(np.cross(ways, UP)) * config.wall_tolerance * 2
    for offset in (side, -side, np.cross(ways, side), np.cross(side, ways)):  # not just grazed
        reach = met[passed] + avatar.eye / 2
        passed[passed] = survey.model.cast((eyes + offset)[passed], ways[passed], reach)[0] >= 0
    points = (eyes + ways * met[:, None])[passed]
    if not len(points):
        return boxes
    away = Nearest(feet[:: len(feet) // _MOST_SHOTS + 1] + UP * avatar.eye / 2).to(points)[1]
    most = config.wall_tolerance * np.clip(away / avatar.eye, 1, _MOST_GROWTH)
    stops = Grid(*level.bounds, np.flatnonzero(STOPS_SHOTS[level.kinds]))
    at, rows = stops.overlapping(points - most[:, None], points + most[:, None])
    local = turn(points[at] - level.centers[rows], -level.yaws[rows])
    beyond = (np.stack([-local, local]) - level.sizes[rows] / 2).clip(0)
    # No top rises and no tread widens, or a player might jam.
    is_low = level.sizes[rows, 1] < avatar.eye / 2
    widens = beyond[..., ::2].any(axis=(0, 2)) & is_low & (away[at] < avatar.eye)
    costs = np.where(widens | (beyond[1, :, 1] > 0), np.inf, beyond.sum(axis=(0, 2)))
    order = np.lexsort((costs, at))
    best = order[np.unique(at[order], return_index=True)[1]]
    best = best[costs[best] <= most[at[best]]]
    grow = np.zeros((2, len(level), 3))
    for side in (0, 1):
        np.maximum.at(
            grow[side], rows[best], beyond[side, best] + OVERLAP * (beyond[side, best] > 0)
        )
    return overlapped(grown(level, *grow), np.arange(len(level)), config.least_opening).boxes()


def mended(boxes: list[Box], config: Config) -> Job[list[Box]]:
    """With the faults that Check Level would find among them put right."""
    checks = [floor_cracks.floor_gaps, seams.floating_walls, snags.snags, heights.low_walls, _jams]
    for _ in range(_MOST_ROUNDS):
        probe = Probe(
            World(Level.of(boxes).rounded(), config.avatar, Ground(None)), opening=config.opening
        )
        changes: dict[int, list[Box]] = {}
        leaders: list[Box] = []
        failed = []
        for check in checks:
            for finding in check(probe):
                yield 0.0
                if finding and finding.fix:
                    failed.append(check)
                    if changes.keys().isdisjoint(
                        own := _remedy(probe, finding, finding.fix, config)
                    ):
                        changes |= own
                        leaders += filter(None, [finding.fix.leader])
        if not failed:
            break
        checks = [check for check in checks if check in failed or check is not _jams]  # it is slow
        boxes = [*leaders, *(new for n, box in enumerate(boxes) for new in changes.get(n, [box]))]
        boxes = overlapped(Level.of(boxes), np.arange(len(boxes)), config.least_opening).boxes()
    return boxes


def _jams(probe: Probe) -> Iterator[Finding | None]:
    return stairs.steep_steps(probe, finish(stairs.staircases(probe)))


def _remedy(probe: Probe, finding: Finding, fix: Fix, config: Config) -> dict[int, list[Box]]:
    """What each box becomes. Bare Steps would stop no shots, so a jam is eased instead."""
    if finding.code != "steep-steps":
        return {row: [box] if box else [] for row, box in fix.changes.items()}
    feet, radius = np.array([finding.point]), 2 * config.avatar.radius
    rows = set(probe.touching(feet, radius)[1].tolist()) & set(finding.rows)
    return {row: eased(probe.level.box(row), feet, radius, False, config) for row in sorted(rows)}
