"""Shots from one player to another: cover that they pass, and boxes that stop them in the open."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.chance import chance
from ...core.jobs import Job, within
from ...core.kinds import Kind
from ...core.lengths import NOTICED
from ...core.witness import Ray, point_of
from ...simulation.bodies import UP
from ...simulation.columns import X, Z
from ...simulation.footing import STEEPEST
from ...simulation.rays import across, unit
from ..finding import CUT_OPENING, Finding, Fix
from .model import quoted
from .openings import is_framed
from .trial import Reason, Trial, is_common

RANGE = 18  # eye heights: the longest duel
LOWEST_AIM = 0.3  # eye heights
_LEAKED, _STOPPED = 0.005, 0.01  # of the shots in cover and in the open: up to these, all is well
_ENOUGH = 1000  # shots in cover: with fewer, a leak at its limit and at twice that look alike
_MORE = 6  # times as many duels that are then fired
_DUELS = 8000  # from anywhere to anywhere, for those shares
_CLOSE = 14  # radii: the range of the duels that every place has
_FEWEST_CLOSE = 8000
_MOST_TRIES = 30  # for each duel
_SAMPLE = 16  # one in so many of the shots that go right is tested for being a clear case
_LEAST_PATCH = 5  # square radii of a wall that shots pass, or of an invisible one
_SUNK = 2  # radii: a Wall may lie this far under a slope, so that it does not push a climber


class _Volley(NamedTuple):
    duels: np.ndarray
    results: np.ndarray  # as `_fired` gives them


def ray_of(start: np.ndarray, end: np.ndarray) -> Ray:
    return Ray(point_of(start), point_of(unit(end - start)), float(np.linalg.norm(end - start)))


def try_shots(trial: Trial) -> Job[list[Reason]]:
    if not trial.spaces.played.any():
        return []
    distant = yield from within(_volley(trial, "distant", _distant), 0, 0.4)
    close = yield from within(_volley(trial, "close", _close), 0.4, 0.8)
    volleys = [close, distant]
    # A room full of furniture has little clear cover, and three leaks in 200 shots prove nothing.
    met, stopped, weights, _ = distant.results.T
    is_covered = np.isfinite(met)
    if weights[is_covered & np.isinf(stopped)].any() and weights[is_covered].sum() < _ENOUGH:
        more = partial(_distant, times=_MORE, salt=9)
        volleys.append((yield from within(_volley(trial, "more", more), 0.8, 0.95)))
    duels, results = map(np.vstack, zip(*volleys))
    met, stopped, weights, gross = results.T
    counts = np.arange(len(duels)) >= len(close.duels)
    found = []
    for is_leak, limit, describe in ((True, _LEAKED, _leak), (False, _STOPPED, _phantom)):
        tried = np.isfinite(met) == is_leak
        at = np.flatnonzero(tried & (weights > 0) & (np.isfinite(stopped) != is_leak))
        starts, ends = duels[at, 0], duels[at, 1]
        points = starts + unit(ends - starts) * np.minimum(met, stopped)[at, None]
        common = is_common(counts[at].sum(), weights[tried & counts].sum(), limit)
        for own, size in trial.faults(points, gross[at] > 0, _LEAST_PATCH, common):
            yield 0.95
            found.append(
                Reason(describe(trial, points[own[0]], starts[own[0]], ends[own[0]]), size)
            )
    return found


def _volley(trial: Trial, name: str, aim: Callable[[Trial], np.ndarray]) -> Job[_Volley]:
    memory, feet, name = trial.memory, trial.spaces.feet, trial.named(name)
    last = memory.last(f"{name} lines")
    duels = last[1] if last and last[0] is feet else aim(trial)
    memory.keep(f"{name} lines", (feet, duels))
    touched = memory.is_crossed(duels, _SUNK * trial.probe.avatar.radius)
    return _Volley(duels, (yield from memory.recall(name, duels, touched, partial(_fired, trial))))


def _distant(trial: Trial, times: int = 1, salt: int = 3) -> np.ndarray:
    spaces, avatar = trial.spaces, trial.probe.avatar
    usual = np.flatnonzero(spaces.usual if spaces.usual.any() else spaces.played)
    across_all = math.hypot(*(np.ptp(along[usual]) for along in spaces.feet.T))
    far = min(RANGE * avatar.eye, _rounded_up(across_all + avatar.radius))
    # Most random spots are off the floor, so it takes more tries than duels.
    misses = math.pi * far**2 / (len(usual) * spaces.cell**2)
    tries = trial.effort(_DUELS) * min(1.5 * max(misses, 1), _MOST_TRIES)
    return _duels(trial, spaces.usual, times * tries, far, salt)


def _close(trial: Trial) -> np.ndarray:
    tries = max(trial.spaces.played.sum() / 2, trial.effort(_FEWEST_CLOSE))
    return _duels(trial, trial.spaces.played, tries, _CLOSE * trial.probe.avatar.radius, 5)


def _rounded_up(length: float) -> float:
    return 2 ** (math.ceil(2 * math.log2(length)) / 2)


def _duels(trial: Trial, among: np.ndarray, tries: float, far: float, salt: int) -> np.ndarray:
    """From an eye to a body, shaped (n, 2, 3). Any two places within range are as likely."""
    spaces, avatar = trial.spaces, trial.probe.avatar
    places = trial.some(among, tries * 4 / math.pi, salt)  # they fall in a square
    *aside, aim = trial.dice(places, salt + 1, 3)
    x, z = (np.rint((2 * own - 1) * (far / spaces.cell)).astype(np.int64) for own in aside)
    # Every storey in that column is a target.
    at, others = spaces.finder.all_in(spaces.lattice.keys[places] + x * X + z * Z)
    at, others = at[among[others]], others[among[others]]
    duels = spaces.feet.take(np.column_stack([places[at], others]), 0)
    duels[:, 0, 1] += avatar.eye
    duels[:, 1, 1] += avatar.eye * (LOWEST_AIM + (1 - LOWEST_AIM) * aim[at])
    lines = duels[:, 1] - duels[:, 0]
    lengths = np.sqrt(np.einsum("ij,ij->i", lines, lines))
    return duels.compress((lengths > avatar.eye) & (lengths < far), 0)


def _fired(trial: Trial, duels: np.ndarray) -> np.ndarray:
    """For each: where the model stops it, where the boxes do, how many clear cases it stands for,
    and whether it goes wrong far from where it would have gone right."""
    probe, model, r = trial.probe, trial.model, trial.probe.avatar.radius
    starts, ends = duels[:, 0], duels[:, 1]
    faces, met = model.rays.cast(starts, ends - starts, np.linalg.norm(ends - starts, axis=1))
    stopped = probe.stopped_at(starts, ends)
    covered, wrong = np.isfinite(met), np.isfinite(met) != np.isfinite(stopped)
    points = starts + unit(ends - starts) * np.where(wrong, np.minimum(met, stopped), 0)[:, None]
    leaks = np.flatnonzero(wrong & covered)
    weights = np.where(wrong, 1.0, _SAMPLE * (chance(duels, 7) < 1 / _SAMPLE))
    weights[leaks[trial.is_at(points[leaks], Kind.FENCE, Kind.CLIP)]] = 0
    if len(probe.scenery):
        stops = np.flatnonzero(wrong & ~covered)
        weights[stops] *= model.scenery.is_clear(points[stops], r)
    at = np.flatnonzero(weights)
    weights[at] *= model.rays.goes_alike(starts[at], ends[at], covered[at], NOTICED * r)

    gross, at = np.zeros(len(duels), bool), np.flatnonzero(wrong & ~covered & (weights > 0))
    at = at[model.rays.is_clear(points[at], r)]
    side, up = across(ends[at] - starts[at])
    aside = np.stack([side, -side, up, -up]) * NOTICED * r  # a sliver lets one of these by
    beside = probe.stopped_at(*((own[at] + aside).reshape(-1, 3) for own in (starts, ends)))
    gross[at] = (np.abs(beside.reshape(4, -1) - stopped[at]) < r).all(axis=0)
    at = np.flatnonzero(wrong & covered & (weights > 0))
    is_wall = np.abs(model.normals[faces[at], 1]) < STEEPEST
    is_wall &= ~trial.is_at(points[at], Kind.FLOOR)  # its edge is a riser, with the Wall sunk too
    gross[at] = (probe.distances(points[at], probe.stops) > r) & ~trial.is_at(points[at], Kind.STEP)
    at = at[gross[at] & ~is_wall]
    gross[at] = probe.distances(points[at] - UP * r, probe.stops) > r
    return np.column_stack([met, stopped, weights, gross])


def _leak(trial: Trial, point: np.ndarray, start: np.ndarray, end: np.ndarray) -> Finding:
    probe, piece = trial.probe, trial.model.piece_at(point)
    rows = trial.rows_at(
        point, (probe.carries | probe.pushes) & ~probe.stops, NOTICED * probe.avatar.radius
    )
    advice = "Give it a Wall, or mark it as Decor"
    if rows and _is_nosing(trial, point):
        advice = (
            f"The Wall in {probe.quoted(*rows)} is low so that players can climb there, and a "
            "higher one would stop them. Accept this, make the climb gentler, or make it Ground"
        )
    elif rows:
        advice = f"{probe.quoted(*rows)} stops none: make it Solid, or put a Wall in it"
    message = f"Shots pass through {quoted(piece)} here. {advice}"
    return Finding(
        "uncovered", message, rows, point_of(point), ray_of(start, end), Fix("Auto-Fit"), piece
    )


def _is_nosing(trial: Trial, point: np.ndarray) -> bool:
    """It is on a climb, over a Wall that is sunk there."""
    probe, spaces, avatar = trial.probe, trial.spaces, trial.probe.avatar
    is_near = np.abs(spaces.feet - point).max(axis=1) < avatar.radius + spaces.cell
    is_climb = (spaces.crest - spaces.trough)[is_near & spaces.played] > avatar.step
    return bool(is_climb.any() and trial.rows_at(point, probe.stops, _SUNK * avatar.radius))


def _phantom(trial: Trial, point: np.ndarray, start: np.ndarray, end: np.ndarray) -> Finding:
    probe = trial.probe
    rows = trial.rows_at(point, probe.stops, NOTICED * probe.avatar.radius)
    what, code = probe.quoted(*rows) if rows else "The ground", "invisible-wall"
    message = f"{what} stops shots where there is nothing to see. Shrink it, or delete it"
    if is_framed(trial.model, point, unit(end - start), probe.avatar):
        code, message = (
            "sealed-opening",
            f"{what} stops shots that clear an opening of the model. Cut an opening in it",
        )
    fix = CUT_OPENING if code == "sealed-opening" else None
    return Finding(
        code, message, rows, point_of(point), ray_of(start, end), fix, trial.model.piece_at(point)
    )
