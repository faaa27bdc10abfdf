"""Boxes that stop a player on a floor or a stair, though there is a way past them."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ...core.jobs import Job, within
from ...core.lengths import NOTICED, WIDTH
from ...core.triangles import LEVEL
from ...core.witness import Move, Walk, point_of
from ...simulation.bodies import UP
from ...simulation.crowd import walk_all
from ...simulation.footing import STEEP
from ...simulation.rays import unit
from ..finding import Finding
from ..probe import Probe
from .strides import Footing
from .trial import Reason, Trial

_LEAST_SPOT = 1  # radius-sized cubes of pushed places: a jamb in a doorway pushes at no more
_TRIES = 4  # places at each obstacle
_ABREAST = 16  # players to each side, a radius apart: a way that is wider is open ground
_BEYOND = 3  # radii that they walk
_MUCH = 0.4  # of a way's width: a narrower obstacle is brushed past
_BROAD = 3 * WIDTH  # radii: one that holds three players side by side is not, on any way
_SLIM = 0.9  # radii: a box may be a little askew to the wall that it juts from


def try_obstacles(
    trial: Trial, footing: Footing, among: np.ndarray, jams: np.ndarray
) -> Job[list[Reason]]:
    """`jams` are the spots at which a climber is pushed."""
    spaces, r = trial.spaces, trial.probe.avatar.radius
    among = among & ~footing.sinks
    in_the_open = np.vstack(
        [jams, footing.feet[among & spaces.roomy & (footing.shoved > NOTICED * r)]]
    )
    at_walls = footing.feet[among & ~spaces.roomy & (footing.shoved > r)]
    found = yield from within(_tried(trial, "obstacles", in_the_open, _met), 0, 0.8)
    return found + (yield from within(_tried(trial, "juts", at_walls, _passed), 0.8, 1))


def _tried(
    trial: Trial, name: str, spots: np.ndarray, walk: Callable[[Trial, np.ndarray], Job[np.ndarray]]
) -> Job[list[Reason]]:
    avatar, r = trial.probe.avatar, trial.probe.avatar.radius
    groups = list(trial.faults(spots, np.ones(len(spots), bool), _LEAST_SPOT))
    if not groups:
        return []
    spots = spots[[own[n * len(own) // _TRIES] for own, _ in groups for n in range(_TRIES)]]
    touched = trial.memory.is_touched(spots, spots, (_ABREAST + 2 * _BEYOND) * r)
    tries = yield from trial.memory.recall(name, spots, touched, partial(walk, trial))
    found = []
    for (_, size), own in zip(groups, tries.reshape(-1, _TRIES, 4, 3)):
        if len(held := own[np.isfinite(own[:, 0, 0])]):
            found.append(Reason(_finding(trial, *held[0]), size * avatar.eye / r))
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
    is_way = is_way.all(axis=1) & (np.abs(lines[:, 0, 1] - start[1]) < avatar.eye / 2)
    # Stairs may have sloping risers, so one steep face does not make a steep way.
    is_way &= ((faces < 0) | (np.abs(trial.model.normals[faces, 1]) > STEEP))[_ABREAST].any()
    # A ramp's side is a kerb that grows, and no way on to it.
    first, last = (
        UP if face < 0 else trial.model.normals[face] for face in faces[_ABREAST, [0, -1]]
    )
    is_aslant = abs(last @ np.cross(way, UP)) > abs(last @ way) and abs(last[1]) < LEVEL
    is_way &= not (is_aslant and abs(first[1]) > LEVEL)
    stretches = np.cumsum(~is_way)
    return lines[is_way & is_way[_ABREAST] & (stretches == stretches[_ABREAST])][:, [0, -1]]


def _pace(probe: Probe) -> tuple[float, int]:
    speed = probe.paced(probe.avatar.speed)
    return speed, math.ceil(_BEYOND * probe.avatar.radius * probe.avatar.rate / speed)


def _stops(probe: Probe, starts: np.ndarray, ways: np.ndarray) -> Job[np.ndarray]:
    """Where each is last pushed. One who is pushed back up a step may end clear of the box."""
    speed, frames = _pace(probe)
    tracks = yield from walk_all(probe, starts, ways * speed, frames)
    return tracks.feet[-2 - tracks.pushed[::-1].argmax(axis=0), np.arange(len(starts))]


def _met(trial: Trial, spots: np.ndarray) -> Job[np.ndarray]:
    """Players walk abreast, head-on into what pushes at each spot. If many are held, it gives the
    start, the way, the stop and the goal of one. Otherwise those are NaN."""
    probe, r = trial.probe, trial.probe.avatar.radius
    starts, is_free = probe.relax(spots)
    ways, found = unit(spots - starts), np.full((len(spots), 4, 3), np.nan)
    at = np.flatnonzero(is_free & ways.any(axis=1))
    ranks = [_abreast(trial, starts[n], ways[n]) for n in at]
    at, lines = at.repeat(list(map(len, ranks))), np.concatenate([np.empty((0, 2, 3)), *ranks])
    starts = probe.grounded(lines[:, 0])
    at, starts, goals = (own[np.isfinite(starts[:, 1])] for own in (at, starts, lines[:, 1]))
    if not len(at):
        return found
    stops = yield from _stops(probe, starts, ways[at])
    is_held = (((stops - starts) * ways[at]).sum(axis=1) < r) & ~trial.is_at_a_limit(stops)
    is_held &= np.isfinite(tops := _tops(probe, stops))
    is_held[is_held] = [*map(trial.is_walked, np.stack([starts, goals], axis=1)[is_held])]
    # On a climb a box may be a hair too high. One that the head meets is far out of place.
    weights = np.where(tops > probe.avatar.eye, WIDTH, 1) * is_held
    for n in np.flatnonzero(
        np.bincount(at, weights) >= (_MUCH * np.bincount(at)).clip(WIDTH, _BROAD)
    ):
        held = np.flatnonzero(is_held & (at == n))
        who = held[len(held) // 2]
        found[n] = starts[who], ways[n], stops[who], goals[who]
    return found


def _passed(trial: Trial, spots: np.ndarray) -> Job[np.ndarray]:
    """The same for one player who keeps to a wall, as every short way does at a corner."""
    probe, avatar = trial.probe, trial.probe.avatar
    found, r = np.full((len(spots), 4, 3), np.nan), avatar.radius
    along = np.cross(unit(probe.relax(spots)[0] - spots), UP)
    at, ways = np.tile(np.arange(len(spots)), 2), np.vstack([along, -along])
    lines = spots[at, None] + r * np.arange(-_BEYOND, _BEYOND + 1)[:, None] * ways[:, None]
    bodies = lines[:, :, None] + np.outer((avatar.step + r, avatar.eye - r), UP)
    # Open beyond the spot too: a box that fills a nook is in nobody's way.
    is_way = trial.model.rays.is_clear(bodies.reshape(-1, 3), _SLIM * r).reshape(len(at), -1)
    starts = probe.grounded(lines[:, 0])
    is_way = is_way.all(axis=1) & (np.abs(starts[:, 1] - spots[at, 1]) < avatar.step)
    is_way[is_way] = probe.is_free(starts[is_way])
    at, ways, starts, goals = (own[is_way] for own in (at, ways, starts, lines[:, -1]))
    if not len(at):
        return found
    stops = yield from _stops(probe, starts, ways)
    is_held = (((spots[at] - stops) * ways).sum(axis=1) > NOTICED * r) & ~trial.is_at_a_limit(stops)
    is_held &= _tops(probe, stops) > avatar.eye
    found[at[is_held]] = np.stack([starts, ways, stops, goals], axis=1)[is_held]
    return found


def _tops(probe: Probe, feet: np.ndarray) -> np.ndarray:
    """How far above these feet the boxes go that hold them, or -inf."""
    bodies, rows = probe.touching(feet, (1 + NOTICED / 2) * probe.avatar.radius)
    tops = np.full(len(feet), -np.inf)
    np.maximum.at(tops, bodies, probe.high[rows, 1])
    return tops - feet[:, 1]


def _finding(
    trial: Trial, start: np.ndarray, way: np.ndarray, stop: np.ndarray, goal: np.ndarray
) -> Finding:
    probe, (speed, frames) = trial.probe, _pace(trial.probe)
    rows = probe.touching(stop[None], (1 + NOTICED / 2) * probe.avatar.radius)[1]
    code, does = "sealed-opening", "stops a player who climbs here. Lower it, or make it a Step"
    if probe.high[rows, 1].max() >= goal[1] + probe.avatar.step:
        code, does = (
            "invisible-wall",
            "blocks a way that is open on the model. Shrink it, or make it a Clip",
        )
    return Finding(
        code,
        f"{probe.quoted(*rows)} {does}",
        (*rows.tolist(),),
        point_of(stop),
        Walk(point_of(start), (Move(point_of(way * speed)[::2], frames),)),
        piece=trial.model.piece_at(stop),
        beyond=point_of(goal),
    )
