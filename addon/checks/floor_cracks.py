"""Cracks between floors, which the ground ray falls through."""

from collections.abc import Iterator

import numpy as np

from ..core.editing import OVERLAP
from ..core.grid import touching
from ..core.lengths import HIGHEST_RISER
from ..core.level import Box
from ..core.witness import point_of
from ..simulation.bodies import UP
from .box_gaps import Gap, gaps, widened
from .finding import Finding, Fix
from .probe import Probe
from .tolerances import HAIR, SPECK

_WIDEST_CRACK = 0.65
_SHARES = np.array([0, -0.15, 0.15, -0.3, 0.3, -0.45, 0.45])  # along a crack, middle first
_LEAST_DROP = 1 / 12  # eye heights, for an avatar with no step
_STARTS = np.array([[1.5], [0.1]])  # radii from a crack: with a run-up, or else at its edge
_WIDER = 1.05  # of a crack's width, as it may widen along its length
_SUNK = 0.25  # step heights: a player who ends this far down has fallen in


def _brinks(probe: Probe, found: list[Gap]) -> list[tuple[Gap, np.ndarray]]:
    """The gaps where the ground drops by a step or more, each with the places where it does."""
    if not found:
        return []
    a, b, _, middles, across, lengths = map(np.array, zip(*found))
    tops = np.minimum(probe.high[a, 1], probe.high[b, 1])
    along = np.cross(across, UP) * lengths[:, None]
    spots = (middles + UP * tops[:, None])[:, None] + along[:, None] * _SHARES[:, None]
    ground = probe.grounded(spots)[:, 1].reshape(spots.shape[:2])
    drops = ground < tops[:, None] - max(probe.avatar.step, probe.avatar.eye * _LEAST_DROP)
    return [(found[n], spots[n, drops[n]]) for n in np.flatnonzero(drops.any(axis=1))]


def _ways_in(probe: Probe, gap: Gap, spots: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Those places, each with where to walk in from."""
    avatar = probe.avatar
    back = gap.across * (-1 if probe.high[gap.a, 1] <= probe.high[gap.b, 1] else 1)
    for spot in spots[probe.is_free(spots)]:
        starts = probe.grounded(spot + back * (gap.width / 2 + avatar.radius * _STARTS))
        good = (np.abs(starts[:, 1] - spot[1]) < avatar.step + HAIR) & probe.is_free(starts)
        if good.any():
            yield starts[good.argmax()], spot


def floor_cracks(probe: Probe) -> list[tuple[Gap, np.ndarray]]:
    """Between tops that a player walks from one to the other of. See `_brinks`."""
    avatar, r = probe.avatar, probe.avatar.radius
    rises = np.where(probe.pushes, avatar.step, HIGHEST_RISER * avatar.eye)
    low = probe.low * (1, 0, 1) + UP * (probe.high[:, 1] - rises)[:, None]
    rows = probe.rows(probe.carries)
    pairs = rows[touching(low[rows], probe.high[rows], max(_WIDEST_CRACK * r, avatar.step))]
    pairs = pairs[np.ptp(probe.high[pairs, 1], axis=1) <= rises[pairs].max(axis=1)]
    found = gaps(probe, pairs, SPECK, _WIDEST_CRACK * r)
    return _brinks(probe, [gap for gap in found if gap.length >= r])


def run_on(probe: Probe, gap: Gap, row: int) -> Box:
    """One of a crack's two boxes, grown across it."""
    way = gap.across * (1 if row == gap.a else -1)
    return widened(probe.level.box(row), way, gap.width * _WIDER + OVERLAP)


def closing(probe: Probe, gap: Gap) -> dict[int, Box | None]:
    """The lower box grows, so that no step is moved; of two alike, the narrower."""

    def rank(row: int) -> tuple[float, float]:
        return probe.high[row, 1].round(3), np.ptp(probe.level.corners(row) @ gap.along)

    row = min(gap.a, gap.b, key=rank)
    return {row: run_on(probe, gap, row)}


def floor_gaps(probe: Probe) -> Iterator[Finding | None]:
    avatar = probe.avatar
    for gap, spots in floor_cracks(probe):
        yield None
        for start, spot in _ways_in(probe, gap, spots):
            walk = probe.walk(start, spot, wait=1.0)
            if probe.path(walk)[-1, 1] < spot[1] - avatar.step * _SUNK:
                message = f"The player falls through a crack {gap.width:.3g} wide between "
                message += probe.quoted(gap.a, gap.b)
                fix = Fix("Overlap", closing(probe, gap))
                yield Finding("floor-gap", message, (gap.a, gap.b), point_of(spot), walk, fix)
                break
