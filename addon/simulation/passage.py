"""The survey's walks, tried on the boxes: which of the model's ground can still be reached."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.avatar import Point
from ..core.graph import components, members
from ..core.jobs import Job
from ..core.witness import Walk
from .bodies import Bodies, apart
from .survey import Survey

_ASIDE = 0.5  # radii: a box that moves a player less than this is not in the way
_LEAST_LOSS = 4**2  # square radii of roomy ground: less is a corner, and nobody misses it
_RUN_UP = 4  # strides that a walk goes on for, beyond where the lattice found no way
_TRIES = 4  # walks toward each lost area
_MOST_LOSSES = 60  # the largest are tried


class CutOff(NamedTuple):
    places: np.ndarray  # the survey's, that are lost
    walk: Walk
    stop: np.ndarray  # the last place that is reached on that walk
    goal: np.ndarray


class Passage(NamedTuple):
    ground: np.ndarray  # the boxes' height at each place
    reached: np.ndarray
    expected: np.ndarray  # the places that ought to be
    cut_offs: list[CutOff]


def passage(survey: Survey, bodies: Bodies, spawn: Point | None = None) -> Job[Passage]:
    """From the spawn. With none, from the largest part of each of the survey's areas."""
    avatar, aside = bodies.avatar, _ASIDE * bodies.avatar.radius
    feet = bodies.grounded(survey.feet)
    yield 0.3
    sinks = feet[:, 1] < survey.trough - avatar.step - aside
    stands = ~sinks & (feet[:, 1] <= survey.crest + avatar.step + aside)
    moved, free = bodies.relax(feet[stands])
    stands[stands] = free & (apart(moved, feet[stands]) <= aside)
    yield 0.6
    strides = survey.strides[stands[survey.strides].all(axis=1)]
    climbs = np.flatnonzero(np.ptp(feet[strides, 1], axis=1) >= avatar.step)
    halfway = feet[strides[climbs]].mean(axis=1)
    halfway[:, 1] = feet[strides[climbs], 1].min(axis=1)
    moved, free = bodies.relax(halfway)
    jams = climbs[~free | (apart(moved, halfway) > avatar.radius / 3)]
    links = np.vstack([np.delete(strides, jams, axis=0), survey.far_links])
    labels = components(len(feet), *links.T)

    starts = _starts(survey, labels, stands, spawn)
    expected = np.isin(survey.areas, survey.areas[starts])
    reached = np.isin(labels, labels[starts])
    # Ground with a box on it is not cut off: that box is an invisible wall.
    missed = survey.roomy & (stands | sinks)
    least = _LEAST_LOSS * (avatar.radius / survey.cell) ** 2
    while True:
        lost = expected & ~reached
        groups = components(len(feet), *survey.strides[lost[survey.strides].all(axis=1)].T)
        large = lost & (np.bincount(groups, missed & lost, len(feet))[groups] >= least)
        losses = sorted(members(groups, np.flatnonzero(large)), key=len, reverse=True)
        found, before = [], reached.sum()
        for places in losses[:_MOST_LOSSES]:
            yield 0.8
            failures = []
            for route in _routes(survey, reached, places, missed):
                walk = bodies.walk(feet[route[0]], *survey.feet[route[1:]], wait=0.3)
                end, goal = bodies.path(walk)[-1], survey.feet[route[-1]]
                if stands[route[-1]] and np.linalg.norm(end - feet[route[-1]]) < avatar.radius:
                    reached |= labels == labels[route[-1]]
                    break
                failures.append(CutOff(places, walk, feet[route[0]], goal))
            else:
                found += failures[:1]
        if reached.sum() == before:
            return Passage(feet[:, 1], reached, expected, found)


def _starts(
    survey: Survey, labels: np.ndarray, stands: np.ndarray, spawn: Point | None
) -> np.ndarray:
    places = np.flatnonzero(stands & survey.spacious)
    if spawn and len(places):
        return places[np.linalg.norm(survey.feet[places] - spawn, axis=1).argmin(keepdims=True)]
    places = places[~survey.doubtful[places] | survey.enclosed[places]]
    places = places[np.argsort(-np.bincount(labels)[labels[places]], kind="stable")]
    return places[np.unique(survey.areas[places], return_index=True)[1]]


def _routes(
    survey: Survey, reached: np.ndarray, places: np.ndarray, wanted: np.ndarray
) -> Iterator[list[int]]:
    """Shortest ways on the model, from reached ground to well inside the lost places."""
    inside = np.zeros(len(reached), bool)
    inside[places] = True
    strides = survey.strides[inside[survey.strides].any(axis=1)]
    strides = np.vstack([strides, strides[:, ::-1]])
    parents, seen = np.full(len(reached), -1), reached.copy()
    goals, left = places[:0], _RUN_UP
    while left and len(front := strides[seen[strides[:, 0]] & ~seen[strides[:, 1]]]):
        parents[front[:, 1]], seen[front[:, 1]] = front[:, 0], True
        if len(arrived := front[wanted[front[:, 1]], 1]):
            goals, left = np.unique(arrived), left - 1
    for goal in goals[len(goals) // (2 * _TRIES) :: len(goals) // _TRIES + 1].tolist():
        route = [goal]
        while parents[route[-1]] >= 0:
            route.append(int(parents[route[-1]]))
        yield route[::-1]
