"""Gaps between two boxes, seen from above: doors too narrow, cracks in floors, and slots."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.editing import OVERLAP
from ..core.grid import touching
from ..core.kinds import Kind
from ..core.level import CORNERS, Box, turn
from ..core.witness import point_of
from ..simulation.bodies import UP, apart
from ..simulation.survey import HIGHEST_RISER
from .finding import Finding, Fix
from .probe import Probe
from .reach import Reach
from .tolerances import FALL_SETTLE, HAIR, SPECK

_LOOKS_PASSABLE = 0.75  # in radii
_WIDEST_CRACK = 0.65
_NARROWEST_SLOT = 0.3
_SHARES = np.array([0, -0.15, 0.15, -0.3, 0.3, -0.45, 0.45])  # along a crack, middle first
_FACING = 1.05  # of a gap's least width: where it is wider, the two no longer face each other
_LEAST_SLACK = 1e-4  # units, for a gap with next to no width
_JAMB = 0.75  # eye heights: a lower box is no side of a doorway
_JUST_FITS, _EASILY_FITS = 0.49, 0.35  # of a gap's width: radii of bodies that pass it
_LONGEST_APPROACH = 30  # radii
_RECENT = 400  # ends of the doorways found last, which a new one is compared with
_LEAST_DROP = 1 / 12  # eye heights, for an avatar with no step
_STARTS = np.array([[1.5], [0.1]])  # radii from a crack: with a run-up, or else at its edge
_WIDER = 1.05  # of a crack's width, as it may widen along its length
_SUNK = 0.25  # step heights: a player who ends this far down has fallen in
_PINNED = 0.1  # radii: a player who can move no farther is trapped


class Gap(NamedTuple):
    a: int
    b: int
    width: float
    middle: np.ndarray
    across: np.ndarray  # from a to b
    length: float  # over which the two face each other

    @property
    def along(self) -> np.ndarray:
        return np.cross(self.across, UP)


def gaps(probe: Probe, pairs: np.ndarray, least: float, most: float) -> list[Gap]:
    level, flat = probe.level, np.array([1, 0, 1])
    ends = []
    for own, other in (pairs.T, pairs.T[::-1]):
        corners = level.corners(own)[:, CORNERS[:, 1] < 0] * flat
        centers, yaws, halves = (
            level.centers[other, None],
            level.yaws[other, None],
            level.sizes[other, None] / 2,
        )
        nearest = centers + turn(np.clip(turn(corners - centers, -yaws), -halves, halves), yaws)
        ends.append((corners, nearest * flat))
    on_a, on_b = np.hstack([ends[0][0], ends[1][1]]), np.hstack([ends[0][1], ends[1][0]])
    widths = np.linalg.norm(on_b - on_a, axis=2)
    narrowest = widths.min(axis=1, initial=np.inf)
    at = np.flatnonzero((narrowest > least) & (narrowest < most))
    on_a, on_b, widths, narrowest = on_a[at], on_b[at], widths[at], narrowest[at]
    each = np.arange(len(at))
    across = (on_b - on_a)[each, widths.argmin(axis=1)] / narrowest[:, None]
    near, far = (np.einsum("nij,nj->ni", corners[at], across) for corners, _ in ends)
    crossing = far.min(axis=1) - near.max(axis=1) < narrowest / 2  # though no corner is near
    middles, facing = (on_a + on_b) / 2, widths < narrowest[:, None] * _FACING + _LEAST_SLACK
    reach = np.einsum("nij,nj->ni", middles, np.cross(across, UP))
    first = np.where(facing, reach, np.inf).argmin(axis=1)
    last = np.where(facing, reach, -np.inf).argmax(axis=1)
    middle = (middles[each, first] + middles[each, last]) / 2
    lengths = reach[each, last] - reach[each, first]
    return [
        Gap(a, b, float(narrowest[n]), middle[n], across[n], float(lengths[n]))
        for n, (a, b) in enumerate(pairs[at].tolist())
        if not crossing[n]
    ]


def narrow_gaps(probe: Probe) -> Iterator[Finding | None]:
    avatar, r = probe.avatar, probe.avatar.radius
    seen: list[np.ndarray] = []
    for gap in gaps(
        probe, probe.pairs(probe.pushes, 2 * r), _LOOKS_PASSABLE * r, 2 * r - avatar.stuck
    ):
        yield None
        both = [gap.a, gap.b]
        for feet in probe.standing(gap.middle)[0]:
            bottom, top = probe.low[both, 1].max() - feet[1], probe.high[both, 1].min() - feet[1]
            if (
                bottom > avatar.eye / 2
                or top < _JAMB * avatar.eye
                or not probe.is_free(feet, _JUST_FITS * gap.width)[0]
            ):
                continue
            far = gap.length / 2 + _LONGEST_APPROACH * r
            ends = [
                probe.approach(feet, gap.along * side, 0, far, _EASILY_FITS * gap.width)
                for side in (-1, 1)
            ]
            if (
                ends[0] is None
                or ends[1] is None
                or any(np.abs(ends[0] - s).max() < r for s in seen[-_RECENT:])
            ):
                continue
            walk = probe.walk(ends[0], feet, ends[1])
            if (probe.path(walk)[-1] - feet) @ gap.along < 0:
                seen += ends  # type: ignore[arg-type]
                message = (
                    f"The way between {probe.quoted(*both)} is {gap.width:.2f} wide, and the "
                    f"player needs {2 * r:.2f}. Widen it, or close it"
                )
                beyond = point_of(ends[1])
                yield Finding("narrow-gap", message, (*both,), point_of(feet), walk, beyond=beyond)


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


def widened(box: Box, way: np.ndarray, amount: float) -> Box:
    """With the face that looks most nearly this way moved out."""
    local = turn(way, -box.yaw)
    axis = int(np.abs(local).argmax())
    grow = np.eye(3)[axis] * amount / abs(local[axis])
    return box._replace(
        center=box.center + turn(grow * np.sign(local[axis]) / 2, box.yaw), size=box.size + grow
    )


def cracks(probe: Probe, rises: np.ndarray) -> list[tuple[Gap, np.ndarray]]:
    """Between tops that are at most the larger of their `rises` apart. See `_brinks`."""
    avatar, r = probe.avatar, probe.avatar.radius
    low = probe.low * (1, 0, 1) + UP * (probe.high[:, 1] - rises)[:, None]
    rows = np.flatnonzero(probe.carries)
    pairs = rows[touching(low[rows], probe.high[rows], max(_WIDEST_CRACK * r, avatar.step))]
    pairs = pairs[np.ptp(probe.high[pairs, 1], axis=1) <= rises[pairs].max(axis=1)]
    found = gaps(probe, pairs, SPECK, _WIDEST_CRACK * r)
    return _brinks(probe, [gap for gap in found if gap.length >= r])


def closing(probe: Probe, gap: Gap) -> dict[int, Box | None]:
    """The lower box grows, so that no step is moved; of two alike, the narrower."""

    def rank(row: int) -> tuple[float, float]:
        return probe.high[row, 1].round(3), np.ptp(probe.level.corners(row) @ gap.along)

    row = min(gap.a, gap.b, key=rank)
    way = gap.across * (1 if row == gap.a else -1)
    return {row: widened(probe.level.box(row), way, gap.width * _WIDER + OVERLAP)}


def floor_gaps(probe: Probe) -> Iterator[Finding | None]:
    avatar = probe.avatar
    rises = np.where(probe.level.kinds == Kind.STEP, HIGHEST_RISER * avatar.eye, avatar.step)
    for gap, spots in cracks(probe, rises):
        yield None
        for start, spot in _ways_in(probe, gap, spots):
            walk = probe.walk(start, spot, wait=1.0)
            if probe.path(walk)[-1, 1] < spot[1] - avatar.step * _SUNK:
                message = f"The player falls through a crack {gap.width:.3g} wide between "
                message += probe.quoted(gap.a, gap.b)
                fix = Fix("Overlap", closing(probe, gap))
                yield Finding("floor-gap", message, (gap.a, gap.b), point_of(spot), walk, fix)
                break


def slots(probe: Probe, reach: Reach | None) -> Iterator[Finding | None]:
    """A player who drops between two boxes less than two radii apart cannot move."""
    avatar, r = probe.avatar, probe.avatar.radius
    pairs = probe.pairs(probe.pushes, 2 * r)
    seen: dict[int, list[Gap]] = defaultdict(list)  # by row
    for gap in gaps(
        probe, pairs[probe.carries[pairs].any(axis=1)], _NARROWEST_SLOT * r, 2 * r - avatar.stuck
    ):
        yield None
        if any(
            apart(other.middle, gap.middle) < (other.length + gap.length) / 2
            and abs((other.middle - gap.middle) @ gap.across) < r
            for other in (*seen[gap.a], *seen[gap.b])
        ):
            continue  # the same slot, along another of the boxes that line it
        for row in [row for row in (gap.a, gap.b) if probe.carries[row] and gap.length >= 2 * r]:
            spot = gap.middle + UP * probe.high[row, 1]
            start = probe.grounded(
                spot + gap.across * (gap.width / 2 + r / 2) * (-1 if row == gap.a else 1)
            )[0]
            # With no spawn to start from, two Tops are taken to be there for standing on.
            meant = probe.spawn is None and (probe.level.kinds[[gap.a, gap.b]] == Kind.TOP).all()
            if not probe.is_free(start)[0] or not (meant or (reach and reach.is_reached(start))):
                continue
            fall = avatar.fall_time(probe.level.sizes[row, 1]) + FALL_SETTLE
            walk = probe.walk(start, spot, wait=fall)
            ways = gap.along, gap.across, -gap.along, -gap.across
            tries = [probe.leap(way) for way in ways]
            walk = walk._replace(moves=(*walk.moves, *tries))
            struggle = probe.path(walk)[-sum(move.frames for move in tries) - 1 :]
            if (
                struggle[0, 1] < spot[1] - avatar.step
                and apart(struggle, struggle[0]).max() < r * _PINNED
            ):
                message = (
                    f"A player who drops between {probe.quoted(gap.a, gap.b)} cannot move. "
                    f"Close the slot, or widen it to {2 * r:.2f}"
                )
                seen[gap.a].append(gap)
                seen[gap.b].append(gap)
                yield Finding("trap", message, (gap.a, gap.b), point_of(struggle[0]), walk)
                break
