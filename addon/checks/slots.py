"""Slots between two boxes, which trap a player who drops in."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ..core.kinds import Kind
from ..core.witness import point_of
from ..simulation.bodies import UP, apart
from ..simulation.footing import WAYS
from .box_gaps import Gap, gaps
from .finding import Finding
from .probe import Probe
from .reach import Reach
from .tolerances import FALL_SETTLE

_NARROWEST_SLOT = 0.3
_PINNED = 0.1  # radii: a player who can move no farther is trapped


def slots(probe: Probe, reach: Reach | None) -> Iterator[Finding | None]:
    """A player who drops between two boxes less than two radii apart cannot move."""
    avatar, r = probe.avatar, probe.avatar.radius
    pairs = probe.pairs(probe.pushes, 2 * r)
    seen: dict[int, list[Gap]] = defaultdict(list)  # by row
    ends: list[np.ndarray] = []
    found = gaps(
        probe, pairs[probe.carries[pairs].any(axis=1)], _NARROWEST_SLOT * r, 2 * r - avatar.stuck
    )
    for gap, row, start in _ways_in(probe, [gap for gap in found if gap.length >= 2 * r], reach):
        yield None
        if any(
            apart(other.middle, gap.middle) < (other.length + gap.length) / 2
            and abs((other.middle - gap.middle) @ gap.across) < r
            for other in (*seen[gap.a], *seen[gap.b])
        ):
            continue  # the same slot, along another of the boxes that line it
        spot = gap.middle + UP * probe.high[row, 1]
        fall = avatar.fall_time(probe.level.sizes[row, 1]) + FALL_SETTLE
        walk = probe.walk(start, spot, wait=fall)
        ways = gap.along, gap.across, -gap.along, -gap.across
        tries = [probe.leap(way) for way in ways]
        if probe.is_free(probe.path(walk)[-1] + WAYS * _PINNED * r).any():
            continue  # there is room to move, so the struggle need not be played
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
            if any(apart(struggle[0], other) < r for other in ends):
                continue
            ends.append(struggle[0])
            seen[gap.a].append(gap)
            seen[gap.b].append(gap)
            yield Finding("trap", message, (gap.a, gap.b), point_of(struggle[0]), walk)


def _ways_in(
    probe: Probe, found: list[Gap], reach: Reach | None
) -> list[tuple[Gap, int, np.ndarray]]:
    """The gaps that a player can stand above and then fall into, with the box and the place."""
    sides = [(gap, row) for gap in found for row in (gap.a, gap.b) if probe.carries[row]]
    if not sides:
        return []
    r, (a, b, widths, middles, across, _) = (
        probe.avatar.radius,
        map(np.array, zip(*(g for g, _ in sides))),
    )
    rows = np.array([row for _, row in sides])
    spots = middles + UP * probe.high[rows, 1:2]
    starts = probe.grounded(
        spots + across * ((widths + r) / 2 * np.where(rows == a, -1, 1))[:, None]
    )
    bottoms = np.maximum(probe.grounded(spots), spots - UP * probe.level.sizes[rows, 1:2])
    good = probe.is_free(starts) & (bottoms[:, 1] < spots[:, 1] - probe.avatar.step)
    good[good] = ~probe.relax(bottoms[good], probe.avatar.passes)[
        1
    ]  # or the player is pushed clear
    # With no spawn to start from, two Tops are taken to be there for standing on.
    meant = (probe.level.kinds[[a, b]] == Kind.TOP).all(axis=0) & (probe.spawn is None)
    good[good] = meant[good] | (reach.are_reached(starts[good]) if reach else False)
    return [(*sides[n], starts[n]) for n in np.flatnonzero(good)]
