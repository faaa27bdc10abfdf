"""Slots between two boxes, which trap a player who drops in."""

from collections import defaultdict
from collections.abc import Iterator

from ..core.kinds import Kind
from ..core.witness import point_of
from ..simulation.bodies import UP, apart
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
