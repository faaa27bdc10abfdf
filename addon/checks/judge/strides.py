"""Each place and stride of the model, tried on the boxes."""

from typing import NamedTuple

import numpy as np

from ...core.jobs import Job
from ...core.lengths import HIGHEST_RISER, NOTICED
from ...simulation.bodies import UP, apart
from ..probe import Probe
from .memory import bounds_of
from .trial import Trial

ALONG = 8  # points on each stride, so that no thin box slips between them


class Footing(NamedTuple):
    """How the boxes carry a player at each of the model's places."""

    feet: np.ndarray
    stands: np.ndarray
    sinks: np.ndarray
    shoved: np.ndarray  # how far the boxes push: inf if they leave no room nearby
    over_a_box: np.ndarray  # which would push a player who stood a riser lower


def footing_of(trial: Trial) -> Job[Footing]:
    probe, spaces = trial.probe, trial.spaces
    avatar, at = probe.avatar, np.flatnonzero(spaces.played)
    riser = HIGHEST_RISER * avatar.eye + avatar.step

    def stand(points: np.ndarray) -> np.ndarray:
        ground = probe.grounded(points)
        feet = np.where(np.isfinite(ground), ground, points)
        moved, free = probe.relax(feet)
        over = _is_over_a_box(probe, feet - UP * riser, feet[:, 1])
        return np.column_stack([ground[:, 1], np.where(free, apart(moved, feet), np.inf), over])

    points, reach = spaces.feet.take(at, 0), (3 * avatar.radius, np.inf, 3 * avatar.radius)
    touched = trial.memory.is_touched(points, points, reach)
    found = yield from trial.memory.recall("footing", points, touched, stand)
    feet, (shoved, over) = spaces.feet.copy(), np.zeros((2, len(spaces.feet)))
    feet[at, 1], shoved[at], over[at] = found.T
    slack = avatar.step + NOTICED * avatar.radius
    sinks = feet[:, 1] < spaces.trough - slack
    stands = ~sinks & (feet[:, 1] <= spaces.crest + slack) & (shoved <= NOTICED * avatar.radius)
    return Footing(feet, stands & spaces.played, sinks, shoved, over > 0)


def _is_over_a_box(probe: Probe, feet: np.ndarray, tops: np.ndarray) -> np.ndarray:
    """Whether one pushes these feet that would not, if they were at the height of the `tops`."""
    bodies, rows = probe.touching(feet, probe.avatar.radius)
    passed = bodies[probe.high[rows, 1] < tops[bodies] + probe.avatar.step]
    return np.bincount(passed, None, len(feet)) > 0


def both(pairs: np.ndarray, marked: np.ndarray) -> np.ndarray:
    return marked[pairs[:, 0]] & marked[pairs[:, 1]]


def jams_of(trial: Trial, footing: Footing, strides: np.ndarray) -> Job[tuple[np.ndarray, ...]]:
    """The strides between places that stand, on which a climber is stopped, and where.

    The game pushes before it lifts, so a box that is out of the way from the upper end may keep
    the player from ever getting there.
    """
    probe, avatar = trial.probe, trial.probe.avatar
    at = np.flatnonzero(~both(strides, ~footing.over_a_box))
    ends = footing.feet.take(strides[at := at[both(strides[at], footing.stands)]], 0)
    rises = ends[:, 1, 1] - ends[:, 0, 1]
    at, ends = at[rises != 0], np.where(rises[:, None, None] > 0, ends, ends[:, ::-1])[rises != 0]

    def test(items: np.ndarray) -> np.ndarray:
        (lower, upper), found = items.transpose(1, 0, 2), np.full((len(items), 3), np.nan)
        level = upper + UP * (lower - upper)
        own = np.flatnonzero(_is_over_a_box(probe, level, upper[:, 1]))
        lines = np.linspace(lower[own], level[own], ALONG, axis=1)
        grounds = probe.grounded(lines)[:, 1].reshape(-1, ALONG)
        lines[:, 1:, 1] = np.maximum(grounds[:, :-1], lines[:, :1, 1])
        held = _is_over_a_box(probe, lines.reshape(-1, 3), upper[own, 1].repeat(ALONG)).reshape(
            -1, ALONG
        )
        jammed = np.flatnonzero(held.any(axis=1))
        found[own[jammed]] = lines[jammed, ALONG - 1 - held[jammed, ::-1].argmax(axis=1)]
        return found

    touched = trial.memory.is_touched(*bounds_of(ends), avatar.radius + UP * avatar.eye)
    spots = yield from trial.memory.recall("climbs", ends, touched, test)
    jammed = np.isfinite(spots[:, 0])
    return at[jammed], spots[jammed]


def are_low_going_down(trial: Trial, footing: Footing, strides: np.ndarray) -> Job[np.ndarray]:
    """Of strides between places that stand, those on which a head meets a box before the feet are
    off the upper tread."""
    probe, avatar = trial.probe, trial.probe.avatar
    found = np.diff(footing.feet[strides, 1])[:, 0] != 0
    ends = footing.feet.take(strides[found], 0)
    ends = np.where(ends[:, :1, 1:2] > ends[:, 1:, 1:2], ends, ends[:, ::-1])

    def is_hung_over(feet: np.ndarray) -> np.ndarray:
        bodies, rows = probe.touching(feet, avatar.radius)
        is_hung = probe.low[rows, 1] > feet[bodies, 1] + avatar.eye / 2
        return np.bincount(bodies[is_hung], None, len(feet)) > 0

    def test(items: np.ndarray) -> np.ndarray:
        upper, beyond = items[:, 0], np.where(UP, items[:, 0], items[:, 1])
        low = is_hung_over(beyond)
        lines = np.linspace(upper[low], beyond[low], ALONG, axis=1).reshape(-1, 3)
        is_held = is_hung_over(lines) & (probe.grounded(lines)[:, 1] >= lines[:, 1])
        low[low] = is_held.reshape(-1, ALONG).any(axis=1)
        return low

    touched = trial.memory.is_touched(*bounds_of(ends), avatar.radius + UP * avatar.eye)
    found[found] = yield from trial.memory.recall("descents", ends, touched, test)
    return found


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
