"""The model's walks, tried on the boxes: spaces that are cut off, and doors that are sealed."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.graph import closure, components, members
from ...core.jobs import Job, within
from ...core.kinds import Kind
from ...core.lengths import LEAST_FLOOR, LEAST_SPACE, NOTICED, SURE_STEP
from ...core.mover import Input
from ...core.witness import Move, Walk, point_of
from ...simulation.bodies import UP, apart
from ..finding import CUT_OPENING, Finding
from ..probe import Probe
from ..tolerances import FALL_SETTLE
from .obstacles import try_obstacles
from .strides import ALONG, Footing, are_low_going_down, both, can_drop, jams_of
from .trial import Reason, Trial

_OPEN_SIDED = 2.5  # of the root of its area: ground with so long a way in is no space of its own
_RUN_UP = 4  # strides that a walk goes on for, beyond where the lattice found no way
_TRIES = 4  # walks toward each lost area
_MOST_LOSSES = 60  # the largest are tried
_BLOCKING = 0.9  # radii: a box that moves a player this far reaches the middle of the way
_RING = 2  # strides around an obstacle, within which a player finds the way past it


def _among(pairs: np.ndarray, marked: np.ndarray) -> np.ndarray:
    return pairs.compress(both(pairs, marked), 0)


def try_ways(trial: Trial, footing: Footing) -> Job[tuple[list[Reason], np.ndarray]]:
    """Also gives the places that are reached on the boxes."""
    spaces = trial.spaces
    strides, drops = (_among(own, spaces.played) for own in (spaces.strides, spaces.drops))
    drops = drops[spaces.areas[drops[:, 0]] != spaces.areas[drops[:, 1]]][
        : len(drops) * len(spaces.starts)
    ]
    jammed, jams = yield from within(jams_of(trial, footing, strides), 0, 0.2)
    passable = both(strides, footing.stands)
    passable[jammed] = False
    descents = are_low_going_down(trial, footing, strides.compress(passable, 0))
    passable[passable] = ~(yield from within(descents, 0.2, 0.2))
    open_drops = drops[(yield from within(can_drop(trial, footing, drops), 0.2, 0.3))]
    labels = components(
        len(footing.feet), *np.vstack([strides.compress(passable, 0), spaces.far_links]).T
    )
    edges = np.vstack([strides, strides[:, ::-1], drops])
    reached = closure(labels, _starts(trial, footing, labels), open_drops) & spaces.played
    failures: dict[int, Reason | None] = {}
    while True:
        before, lost = reached.sum(), spaces.played & ~reached
        losses = _losses(trial, footing, strides, edges, lost)
        for places in losses:
            yield 0.5
            if places[0] in failures:
                continue
            goal, miss = _go(
                trial,
                footing,
                edges,
                reached,
                places,
                spaces.roomy & (footing.stands | footing.sinks),
            )
            if goal >= 0:
                reached |= closure(labels, np.array([goal]), open_drops) & spaces.played
            elif miss and _is_a_perch(trial, places, miss):
                failures[places[0]] = None
            elif miss or not len(spaces.starts) or not reached.any():
                failures[places[0]] = _cut_off(trial, places, miss)
        if reached.sum() == before:
            break
    found = [reason for places in losses if (reason := failures.get(places[0]))]
    cut_off = np.zeros(len(reached), bool)
    cut_off[np.concatenate([np.empty(0, np.int64), *losses])] = True
    for reason in _sealed(trial, footing, strides, passable, labels, reached & ~cut_off, cut_off):
        yield 0.8
        found += [reason] if reason else []
    jams = jams[both(strides[jammed], spaces.roomy & ~cut_off)]
    job = try_obstacles(trial, footing, spaces.played & ~cut_off, jams)
    named = {row for reason in found for row in reason.finding.rows}
    obstacles = yield from within(job, 0.8, 1)
    return found + [own for own in obstacles if named.isdisjoint(own.finding.rows)], reached


def _starts(trial: Trial, footing: Footing, labels: np.ndarray) -> np.ndarray:
    """Near the spawns, and where jumps land. With no spawn, the largest part of each area."""
    spaces, places = trial.spaces, np.flatnonzero(footing.stands)
    sizes = np.bincount(labels[places], None, len(labels))[labels[places]]
    if not len(spaces.starts):
        places = places[np.argsort(-sizes, kind="stable")]
        return places[np.unique(spaces.areas[places], return_index=True)[1]]
    found, places = [*spaces.landings[footing.stands[spaces.landings]]], places[sizes > 1]
    firsts = np.unique(spaces.areas[spaces.landings], return_index=True)[1]
    for start in (*spaces.starts, *spaces.landings[firsts]):
        own = places[spaces.areas[places] == spaces.areas[start]]
        if len(own):
            gaps = spaces.feet.take(own, 0) - spaces.feet[start]
            found.append(own[np.einsum("ij,ij->i", gaps, gaps).argmin()])
    return np.array(found, np.int64)


def _losses(
    trial: Trial, footing: Footing, strides: np.ndarray, edges: np.ndarray, lost: np.ndarray
) -> list[np.ndarray]:
    """The lost spaces, largest first. Open ground with a box on it is none: that is an invisible
    wall. Nor is a hole in a floor."""
    spaces, count = trial.spaces, len(lost)
    least = LEAST_FLOOR * (trial.probe.avatar.radius / spaces.cell) ** 2
    if np.count_nonzero(lost) < least:
        return []
    groups = components(count, *_among(strides, lost).T)
    entered = np.unique(edges[~lost[edges[:, 0]] & lost[edges[:, 1]], 1])
    flat = lost & (spaces.crest - spaces.trough < spaces.cell)  # stairs to nowhere are no space
    sizes, roomy, free, doors = (
        np.bincount(groups[own], None, count)
        for own in (flat, flat & spaces.roomy, flat & spaces.roomy & footing.stands, entered)
    )
    is_space = (
        (sizes >= least)
        & (roomy > 0)
        & (doors < _OPEN_SIDED * np.sqrt(sizes))
        & (roomy >= least / 4)
    )
    large = lost & (is_space | (free >= least))[groups]
    return sorted(members(groups, np.flatnonzero(large)), key=len, reverse=True)[:_MOST_LOSSES]


class _Miss(NamedTuple):
    walk: Walk
    stop: np.ndarray
    goal: np.ndarray
    route: list[int]


def _go(
    trial: Trial,
    footing: Footing,
    edges: np.ndarray,
    sources: np.ndarray,
    places: np.ndarray,
    wanted: np.ndarray,
) -> tuple[int, _Miss | None]:
    """Walks from the sources into these places. Gives one that is reached, or else -1 and a try."""
    probe, first = trial.probe, None
    for route in _routes(edges, sources & footing.stands, places, wanted, trial.spaces.roomy):
        start, stops = footing.feet[route[0]], trial.spaces.feet[route[1:]]
        key = start.tobytes(), stops.tobytes()
        walk, path = trial.memory.walked(key, probe.avatar, partial(_steered, probe, start, stops))
        goal = footing.feet[route[-1]]
        if footing.stands[route[-1]] and np.linalg.norm(path[-1] - goal) < probe.avatar.radius:
            return route[-1], None
        # Where it was last on the model's ground, in case it fell.
        gaps = np.abs(path[:, None] - trial.spaces.feet[route]).max(axis=2).min(axis=1)
        stop = path[
            np.flatnonzero(np.append(True, gaps[1:] < probe.avatar.radius + probe.avatar.step))[-1]
        ]
        first = first or _Miss(walk, stop, trial.spaces.feet[route[-1]], route)
    return -1, first


def _routes(
    edges: np.ndarray,
    sources: np.ndarray,
    places: np.ndarray,
    wanted: np.ndarray,
    failing: np.ndarray,
) -> Iterator[list[int]]:
    """Shortest ways on the model, from the sources to well inside the places."""
    inside = np.zeros(len(sources), bool)
    inside[places] = True
    wanted = wanted if wanted[places].any() else failing
    edges = edges.compress(inside[edges[:, 1]], 0)
    parents, seen = np.full(len(sources), -1), sources.copy()
    goals, left = places[:0], _RUN_UP
    while left and len(front := edges[seen[edges[:, 0]] & ~seen[edges[:, 1]]]):
        parents[front[:, 1]], seen[front[:, 1]] = front[:, 0], True
        if len(arrived := front[wanted[front[:, 1]], 1]):
            goals, left = np.unique(arrived), left - 1
    for goal in goals[len(goals) // (2 * _TRIES) :: len(goals) // _TRIES + 1].tolist():
        route = [goal]
        while parents[route[-1]] >= 0:
            route.append(int(parents[route[-1]]))
        yield route[::-1]


def _steered(probe: Probe, start: np.ndarray, stops: np.ndarray) -> tuple[Walk, np.ndarray]:
    """A walk that heads for each stop from wherever it has got to, and where it is after each."""
    avatar, mover = probe.avatar, probe.world.mover
    start = probe.relax(start[None])[0][0]
    state, moves, path = Walk(point_of(start), ()).first_state(avatar), [], [start]
    for stop in [*stops, stops[-1], stops[-1], None]:
        if stop is None:
            fall = avatar.fall_time(path[-1][1] - stops[-1][1]) + FALL_SETTLE * (not state.grounded)
            move = Move((0.0, 0.0), 1 + int(fall * avatar.rate) * (not state.grounded))
        else:
            move = Move.toward(path[-1], stop, probe.paced(avatar.run), avatar.rate)
        for _ in range(move.frames):
            state = mover.step(state, Input(move.velocity))
        moves.append(move)
        path.append(state.eye - UP * avatar.eye)
        if stop is not None and apart(path[-1], stop) > _RUN_UP * avatar.radius:
            break  # it is held for good
    return Walk(point_of(start), tuple(moves)), np.array(path)


def _in_the_way(trial: Trial, miss: _Miss) -> tuple[int, ...]:
    """The box that the route first runs into, or else those that the player stops at."""
    probe = trial.probe
    feet = trial.spaces.feet[miss.route]
    line = np.linspace(feet[:-1], feet[1:], ALONG, axis=1).reshape(-1, 3)
    for radius, feet in ((1 - _BLOCKING, line), (1 + NOTICED / 2, miss.stop[None])):
        at, rows = probe.touching(feet, radius * probe.avatar.radius)
        if len(rows):
            return (*np.unique(rows[at == at.min()]).tolist(),)
    return ()


def _is_a_perch(trial: Trial, places: np.ndarray, miss: _Miss) -> bool:
    """A small top that is jumped on to, as a sofa is. Its seat and arm only look like stairs."""
    avatar, feet = trial.probe.avatar, trial.spaces.feet
    is_small = len(places) * trial.spaces.cell**2 < LEAST_SPACE * avatar.radius**2
    rise = feet[places, 1].max() - feet[miss.route[0], 1]
    is_low = rise < avatar.jump_height + SURE_STEP * avatar.step
    return is_small and is_low and not trial.is_walked(feet[miss.route])


def _cut_off(trial: Trial, places: np.ndarray, miss: _Miss | None) -> Reason:
    probe, feet = trial.probe, trial.spaces.feet[places]
    middle = feet[np.linalg.norm(feet - feet.mean(axis=0), axis=1).argmin()]
    rows = (
        _in_the_way(trial, miss)
        if miss
        else (*probe.touching(middle[None], probe.avatar.radius)[1].tolist(),)
    )
    area, point = len(places) * trial.spaces.cell**2, miss.stop if miss else middle
    advice = (
        f"Cut an opening in {probe.quoted(*rows)}, or make Steps there"
        if rows
        else "Add a Floor or Steps here"
    )
    message = (
        f"{area:,.0f} square units of floor can be reached on the model, but not on the "
        f"colliders. {advice}"
    )
    goal = miss.goal if miss else middle
    piece = trial.model.piece_at(point + UP * probe.avatar.eye / 2 if rows else goal)
    finding = Finding(
        "cut-off", message, rows, point_of(point), miss and miss.walk, None, piece, point_of(goal)
    )
    return Reason(finding, area / probe.avatar.radius**2)


def _sealed(
    trial: Trial,
    footing: Footing,
    strides: np.ndarray,
    passable: np.ndarray,
    labels: np.ndarray,
    reached: np.ndarray,
    cut_off: np.ndarray,
) -> Iterator[Reason | None]:
    """Ways that are shut between two spaces which can both still be reached, the long way round
    or from above. Places that can be walked between on the boxes share their `labels`."""
    probe, spaces, count = trial.probe, trial.spaces, len(reached)
    broken = _among(strides.compress(~passable, 0), ~cut_off)
    if not len(broken):
        return
    is_broken = np.zeros(count, bool)
    is_broken[broken.ravel()] = True
    ring, good = is_broken & reached, strides.compress(passable, 0)
    for _ in range(_RING):
        ring[good.compress(~both(good, ~ring), 0).ravel()] = True
    sides = components(count, *_among(good, ring).T)
    is_side = ring & (np.bincount(sides, ring & spaces.roomy, count) > 0)[sides]
    groups = components(count, *_among(strides, is_broken).T)
    pairs = np.unique(groups[is_broken & is_side] * count + sides[is_broken & is_side]) // count
    parting = is_broken & (np.bincount(pairs, None, count) > 1)[groups]
    near = _among(strides, is_broken | ring)
    edges = np.vstack([near, near[:, ::-1]])
    for places in sorted(members(groups, np.flatnonzero(parting)), key=len, reverse=True)[
        :_MOST_LOSSES
    ]:
        yield None
        own = places[is_side[places]]
        lower = sides[own[spaces.feet[own, 1].argmin()]]  # stairs jam on the way up
        beyond = is_side & np.isin(sides, sides[own]) & (sides != lower)
        goal, miss = _go(
            trial,
            footing,
            edges,
            is_side & (sides == lower),
            np.union1d(places, np.flatnonzero(beyond)),
            beyond,
        )
        if goal >= 0 or miss is None:
            continue
        heights = spaces.feet[miss.route, 1]
        if heights.max() > heights[[0, -1]].max() + probe.avatar.step:
            continue  # up a stool, over a table and down again is no way
        rows = _in_the_way(trial, miss)
        # Beside a riser the model's room is in doubt, as the body is tested from above it.
        is_level = spaces.crest[miss.route] - spaces.feet[miss.route, 1] < probe.avatar.step
        lines = np.linspace(spaces.feet[miss.route[:-1]], spaces.feet[miss.route[1:]], ALONG)
        on_the_way = lines[:, is_level[:-1] & is_level[1:]].reshape(-1, 3)
        is_shut = len(probe.touching(on_the_way, (1 - _BLOCKING) * probe.avatar.radius)[1]) > 0
        # Where there is no other way up, one that is narrow counts too.
        ends = labels[[miss.route[0], miss.route[-1]]]
        areas = np.bincount(labels, spaces.roomy)[ends] * (spaces.cell / probe.avatar.radius) ** 2
        is_only = ends[0] != ends[1] and areas.min() > LEAST_SPACE
        is_only = is_only and both(broken, spaces.roomy & (groups == groups[places[0]])).any()
        is_jammed = is_only or spaces.roomy[miss.route].all()
        is_jammed = is_jammed and miss.goal[1] > miss.stop[1] + probe.avatar.step
        is_jammed = is_jammed and trial.is_walked(spaces.feet[miss.route])
        if (
            rows
            and (is_shut or is_jammed)
            and not (probe.level.kinds[list(rows)] == Kind.CLIP).any()
        ):
            advice = "Cut an opening in it" if is_shut else "Make it a Step"
            message = f"{probe.quoted(*rows)} shuts a way that is open on the model. {advice}"
            piece = trial.model.piece_at(miss.stop + UP * probe.avatar.eye)
            yield Reason(
                Finding(
                    "sealed-opening",
                    message,
                    rows,
                    point_of(miss.stop),
                    miss.walk,
                    CUT_OPENING if is_shut else None,
                    piece,
                    point_of(miss.goal),
                ),
                LEAST_FLOOR,
            )
