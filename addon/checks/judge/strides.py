"""Each place and stride of the model, tried on the boxes, and the obstacles that this shows."""

import math
from typing import NamedTuple

import numpy as np

from ...core.jobs import Job, within
from ...core.lengths import NOTICED, WIDTH
from ...core.witness import Move, Walk, point_of
from ...simulation.bodies import UP, apart
from ...simulation.crowd import walk_all
from ...simulation.footing import STEEP
from ...simulation.rays import unit
from ..finding import Finding
from .memory import bounds_of
from .trial import Reason, Trial

ALONG = 8  # points on each stride, so that no thin box slips between them
_TRIES = 4  # walks into each obstacle
_ABREAST = 16  # players to each side, a radius apart: a way that is wider is open ground
_BEYOND = 3  # radii that they walk
_MUCH = 0.4  # of a way's width: a narrower obstacle is brushed past


class Footing(NamedTuple):
    """How the boxes carry a player at each of the model's places."""

    feet: np.ndarray
    stands: np.ndarray
    sinks: np.ndarray
    shoved: np.ndarray  # how far the boxes push: inf if they leave no room nearby


def footing_of(trial: Trial) -> Job[Footing]:
    probe, spaces = trial.probe, trial.spaces
    avatar, at = probe.avatar, np.flatnonzero(spaces.played)

    def stand(points: np.ndarray) -> np.ndarray:
        ground = probe.grounded(points)
        feet = np.where(np.isfinite(ground), ground, points)
        moved, free = probe.relax(feet)
        return np.column_stack([ground[:, 1], np.where(free, apart(moved, feet), np.inf)])

    points, reach = spaces.feet.take(at, 0), (3 * avatar.radius, np.inf, 3 * avatar.radius)
    touched = trial.memory.is_touched(points, points, reach)
    found = yield from trial.memory.recall("footing", points, touched, stand)
    feet, shoved = spaces.feet.copy(), np.zeros(len(spaces.feet))
    feet[at, 1], shoved[at] = found.T
    slack = avatar.step + NOTICED * avatar.radius
    sinks = feet[:, 1] < spaces.trough - slack
    stands = ~sinks & (feet[:, 1] <= spaces.crest + slack) & (shoved <= NOTICED * avatar.radius)
    return Footing(feet, stands & spaces.played, sinks, shoved)


def both(pairs: np.ndarray, marked: np.ndarray) -> np.ndarray:
    return marked[pairs[:, 0]] & marked[pairs[:, 1]]


def jams_of(trial: Trial, footing: Footing, strides: np.ndarray) -> Job[tuple[np.ndarray, ...]]:
    """The strides between places that stand, on which a climber is stopped, and where.

    The game pushes before it lifts, so a box that is out of the way from the upper end may keep
    the player from ever getting there.
    """
    probe, avatar = trial.probe, trial.probe.avatar
    heights = np.where(footing.stands, footing.feet[:, 1], np.nan)
    rises = heights[strides[:, 1]] - heights[strides[:, 0]]
    at = np.flatnonzero(np.abs(rises) > 0)
    ends = footing.feet.take(np.where(rises[at, None] > 0, strides[at], strides[at, ::-1]), 0)

    def is_over_a_box(feet: np.ndarray, tops: np.ndarray) -> np.ndarray:
        bodies, rows = probe.touching(feet, avatar.radius)
        passed = bodies[probe.high[rows, 1] < tops[bodies] + avatar.step]
        return np.bincount(passed, None, len(feet)) > 0

    def test(items: np.ndarray) -> np.ndarray:
        (lower, upper), found = items.transpose(1, 0, 2), np.full((len(items), 3), np.nan)
        level = upper + UP * (lower - upper)
        own = np.flatnonzero(is_over_a_box(level, upper[:, 1]))
        lines = np.linspace(lower[own], level[own], ALONG, axis=1)
        grounds = probe.grounded(lines)[:, 1].reshape(-1, ALONG)
        lines[:, 1:, 1] = np.maximum(grounds[:, :-1], lines[:, :1, 1])
        held = is_over_a_box(lines.reshape(-1, 3), upper[own, 1].repeat(ALONG)).reshape(-1, ALONG)
        jammed = np.flatnonzero(held.any(axis=1))
        found[own[jammed]] = lines[jammed, ALONG - 1 - held[jammed, ::-1].argmax(axis=1)]
        return found

    touched = trial.memory.is_touched(*bounds_of(ends), avatar.radius + UP * avatar.eye)
    spots = yield from trial.memory.recall("climbs", ends, touched, test)
    jammed = np.isfinite(spots[:, 0])
    return at[jammed], spots[jammed]


def can_drop(trial: Trial, footing: Footing, drops: np.ndarray) -> Job[np.ndarray]:
    probe, feet = trial.probe, footing.feet
    avatar, good = probe.avatar, both(drops, footing.stands)
    at = np.flatnonzero(good)
    at = at[np.abs(feet[drops[at, 0], 1] - feet[drops[at, 1], 1]) >= avatar.step]

    def test(ends: np.ndarray) -> np.ndarray:
        halfway, over = (np.where(UP, ends[:, 0], own) for own in (ends.mean(axis=1), ends[:, 1]))
        moved, free = probe.relax(halfway)
        free &= apart(moved, halfway) <= avatar.radius / 3
        return free & (probe.grounded(over)[:, 1] < ends[:, 1, 1] + avatar.step)

    ends, reach = feet[drops[at]], 3 * avatar.radius + UP * avatar.eye
    touched = trial.memory.is_touched(*bounds_of(ends), reach)
    good[at] = yield from trial.memory.recall("passable drops", ends, touched, test)
    return good


def try_obstacles(
    trial: Trial, footing: Footing, among: np.ndarray, jams: np.ndarray
) -> Job[list[Reason]]:
    """Boxes that stop a player in the middle of a floor or a stair, though there is a way past."""
    spaces, r = trial.spaces, trial.probe.avatar.radius
    is_shoved = among & spaces.roomy & ~footing.sinks & (footing.shoved > NOTICED * r)
    spots, found = np.vstack([jams, footing.feet[is_shoved]]), []
    for own, size in trial.faults(spots, np.ones(len(spots), bool), WIDTH):
        for spot in spots[own[:: 1 + len(own) // _TRIES]]:
            if finding := (yield from within(_obstacle(trial, spot), 0.5, 0.5)):
                found.append(Reason(finding, size * trial.probe.avatar.eye / r))
                break
    return found


def _abreast(trial: Trial, start: np.ndarray, way: np.ndarray) -> np.ndarray:
    """Lines that way on the model, side by side across the floor or stair: their two ends."""
    spaces, avatar = trial.spaces, trial.probe.avatar
    aside, along = np.arange(-_ABREAST, _ABREAST + 1), np.arange(_BEYOND + 1)
    lines = start + avatar.radius * (
        np.outer(aside, np.cross(way, UP))[:, None] + np.outer(along, way)
    )
    places = spaces.played_under(lines.reshape(-1, 3) + UP * avatar.eye).reshape(len(aside), -1)
    faces, lines[..., 1] = spaces.lattice.faces[places], spaces.feet[places, 1]
    is_way = (places >= 0) & spaces.roomy[places]
    is_way &= spaces.areas[places] == spaces.areas[places[_ABREAST, 0]]
    is_way &= (faces < 0) | (np.abs(trial.model.normals[faces, 1]) > STEEP)
    is_way = is_way.all(axis=1) & (np.abs(lines[:, 0, 1] - start[1]) < avatar.eye / 2)
    stretches = np.cumsum(~is_way)
    return lines[is_way & is_way[_ABREAST] & (stretches == stretches[_ABREAST])][:, [0, -1]]


def _obstacle(trial: Trial, spot: np.ndarray) -> Job[Finding | None]:
    """Players walk abreast, head-on into what pushes there."""
    probe, r, speed = (
        trial.probe,
        trial.probe.avatar.radius,
        trial.probe.paced(trial.probe.avatar.speed),
    )
    [start], [is_free] = probe.relax(spot[None])
    lines = _abreast(trial, start, way := unit(spot - start))
    starts = probe.grounded(lines[:, 0])
    if not (is_free and way.any() and len(lines) and np.isfinite(starts).all()):
        return None
    move = Move(point_of(way * speed)[::2], math.ceil(_BEYOND * r * probe.avatar.rate / speed))
    tracks = yield from walk_all(probe, starts, np.tile(way * speed, (len(starts), 1)), move.frames)
    stops = tracks.feet[-1]
    held = np.flatnonzero(((stops - starts) @ way < r) & ~trial.is_at_a_limit(stops))
    if len(held) < max(WIDTH, _MUCH * len(lines)):
        return None
    n = held[len(held) // 2]
    walk, stop, goal = Walk(point_of(starts[n]), (move,)), stops[n], lines[n, 1]
    if not len(rows := probe.touching(stop[None], (1 + NOTICED / 2) * r)[1]):
        return None
    is_climb = probe.high[rows, 1].max() < goal[1] + probe.avatar.step
    does = (
        "stops a player who climbs here. Lower it, or make it a Step"
        if is_climb
        else "holds the player where there is nothing to see. Shrink it, or make it a Clip"
    )
    return Finding(
        "sealed-opening" if is_climb else "invisible-wall",
        f"{probe.quoted(rows[0])} {does}",
        (*rows.tolist(),),
        point_of(stop),
        walk,
        piece=trial.model.piece_at(stop),
        beyond=point_of(goal),
    )
