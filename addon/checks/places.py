"""Places that cannot be left, or cannot be reached."""

from collections.abc import Iterator

import numpy as np

from ..core.grid import Grid
from ..core.kinds import Kind
from ..core.lengths import NOTICED, WIDTH
from ..core.slabs import TIE
from ..core.witness import point_of
from ..simulation.bodies import UP, apart
from .finding import Finding
from .probe import Probe
from .reach import Reach
from .tolerances import SETTLE

_CAUSE = 3  # radii: a door or a stair this near to a place may be what cuts it off
_WAYS_IN = 5  # that are tried, for each pit
_BEYOND = NOTICED / 2  # radii past the foot of the drop, where such a walk ends
_RESTING = 0.01  # units: a roof this near to a wall's top rests on it
_STANCE = WIDTH**2  # square radii: nobody misses less


def _is_explained(probe: Probe, feet: np.ndarray, earlier: list[Finding]) -> bool:
    """Whether a door or stair that has been reported is what cuts this place off."""
    reach = _CAUSE * probe.avatar.radius
    low, high = feet.min(axis=0) - reach, feet.max(axis=0) + reach
    spots = np.array([spot for f in earlier if f.beyond for spot in (f.point, f.beyond)]).reshape(
        -1, 3
    )
    near = spots[((spots > low) & (spots < high)).all(axis=1)]
    return any(np.linalg.norm(feet - spot, axis=1).min() < reach for spot in near)


_FIRST_FEW = 31  # one place in so many clears most Floors, and leaves few for all the rest


def pits(probe: Probe, reach: Reach | None, earlier: list[Finding]) -> Iterator[Finding | None]:
    if reach is None:
        return
    avatar, r = probe.avatar, probe.avatar.radius
    stranded = reach.reached & ~reach.returns
    entries = reach.drops[reach.returns[reach.drops[:, 0]] & stranded[reach.drops[:, 1]]]
    for area in reach.areas(stranded):
        yield None
        # Dropping from a spawn into the main arena is no trap.
        if (
            reach.places.lattice.is_field[area].any()
            or len(area) > reach.reached.sum() / 2
            or _is_explained(probe, reach.places.feet[area], earlier)
        ):
            continue
        ways_in = entries[np.isin(entries[:, 1], area)]
        for start, end in reach.places.feet[ways_in[:: len(ways_in) // _WAYS_IN + 1]]:
            way = (end - start) * (1, 0, 1) / max(apart(end, start), TIE)
            fall = avatar.fall_time(start[1] - end[1]) + SETTLE
            walk = probe.walk(start, end + way * r * _BEYOND, wait=fall)
            back = probe.leap(-way)
            walk = walk._replace(moves=(*walk.moves, back, back))
            if reach.places.nodes_at(probe.path(walk)[-1:])[0] in area:
                around = np.flatnonzero(
                    probe.pushes
                    & (
                        probe.level.distances(slice(None), end + np.array([0, avatar.step, 0]))
                        < 2 * r
                    )
                )
                message = "A player who drops in here cannot get out. Add steps, or close it"
                yield Finding("trap", message, (*around.tolist(),), point_of(end), walk)
                break


def _roofs(probe: Probe, earlier: list[Finding]) -> list[int]:
    """A Floor that rests on walls and stops no shots is a wrongly tagged roof."""
    found = []
    for row in [row for f in earlier if f.code == "shoot-through" for row in f.rows]:
        meet = ((probe.low <= probe.high[row]) & (probe.high >= probe.low[row] - _RESTING)).all(
            axis=1
        )
        found += [row] * bool((meet & probe.pushes & (probe.low[:, 1] < probe.low[row, 1])).any())
    return found


def unreachable_floors(
    probe: Probe, reach: Reach | None, earlier: list[Finding]
) -> Iterator[Finding | None]:
    if reach is None:
        message = (
            "The level is too wide to search for traps and unreachable floors. Check it in parts"
        )
        yield Finding("unchecked", message, (), point_of(probe.level.centers[0]))
    elif probe.spawn and not reach.reached.any():
        message = "The spawn has no ground under it, so nothing is known to be in reach"
        yield Finding("unchecked", message, (), probe.spawn)
    elif probe.spawn and len(probe.level):
        on_floor = (reach.places.rows >= 0) & np.isin(
            probe.level.kinds[reach.places.rows], (Kind.FLOOR, Kind.STEP)
        )
        on_floor &= ~np.isin(reach.places.rows, _roofs(probe, earlier))
        for area in reach.areas(reach.places.free & ~reach.reached):
            floor = area[on_floor[area]]
            feet = reach.places.feet[floor]
            is_large = len(floor) * reach.places.lattice.cell**2 >= _STANCE * probe.avatar.radius**2
            if is_large and not _is_explained(probe, reach.places.feet[area], earlier):
                rows = np.unique(reach.places.rows[floor]).tolist()
                part = "Part of " if np.isin(reach.places.rows[reach.reached], rows).any() else ""
                message = f"{part}{probe.quoted(*rows)} cannot be reached from the spawn"
                yield Finding(
                    "unreachable",
                    message,
                    (*rows,),
                    point_of(feet[apart(feet, feet.mean(axis=0)).argmin()]),
                )


def floors_apart(probe: Probe, reach: Reach, earlier: list[Finding]) -> Iterator[Finding | None]:
    """By the model's places: Floors that could be stood on, and that nobody comes near."""
    level, avatar = probe.level, probe.avatar
    rows = np.flatnonzero(
        (level.kinds == Kind.FLOOR) & (level.sizes[:, ::2].min(axis=1) >= 2 * avatar.radius)
    )
    margin, tops = np.array([avatar.radius, avatar.eye / 2, avatar.radius]), probe.high[:, 1:2] * UP
    low, high, reached = (
        probe.low * (1, 0, 1) + tops - margin,
        probe.high + margin,
        np.flatnonzero(reach.reached),
    )
    for some in reached[::_FIRST_FEW], reached:
        if len(rows):
            near = Grid(low, high, rows).containing(reach.places.feet.take(some, 0))[1]
            rows = np.setdiff1d(rows, near)
    rows = np.setdiff1d(rows, _roofs(probe, earlier)).astype(np.int64)
    middles = level.centers[rows] * (1, 0, 1) + tops[rows]
    # One under the terrain, or under another floor, is no place at all.
    is_open = probe.is_free(middles) & (
        probe.grounded(middles + UP * avatar.eye)[:, 1] < middles[:, 1] + avatar.step
    )
    for own in probe.clusters(rows[is_open], _RESTING):
        message = f"{probe.quoted(*own)} cannot be reached from the spawn"
        yield Finding(
            "unreachable", message, (*own.tolist(),), point_of(middles[rows == own[0]][0])
        )
