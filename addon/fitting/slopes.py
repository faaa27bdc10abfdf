"""Slopes: one Ramp for each even slope or flight that is walked on."""

import math
from typing import NamedTuple

import numpy as np

from ..core.avatar import Avatar
from ..core.editing import OVERLAP
from ..core.graph import members
from ..core.jobs import Job
from ..core.kinds import Kind
from ..core.lengths import CLEAR_STEP, NOTICED, WIDTH
from ..core.level import Box, turn
from ..core.ramp_shape import box_of
from ..core.ramps import Ramp, expand
from ..core.triangles import LEVEL
from ..simulation.bodies import UP
from ..simulation.rays import MeshRays, unit
from .config import Config
from .cover import Cover
from .flights import Flight, flights
from .largest import grown, largest, sides_of
from .skin import Skin
from .views import View

_LEAST_AREA = 30  # square radii: a smaller slope is a facet of uneven ground, or takes a few boxes
_MUCH_OF = 0.05  # of a piece's surface: one that is little but a slope is a Ramp, however small
_LEAST_RISE = 2  # floor tolerances: one box does for a lesser rise
_ALIKE = math.cos(math.radians(4))  # of two normals on one slope
_INTO_WALL = 0.7  # radii that a Ramp runs on into a wall beside it, which may be a little askew
_NEARLY_LEVEL = math.cos(math.radians(8))  # of a normal's height
_OVERHEAD = 3  # tolerances: a spot that allows less is within a body's height of some head
_LEAST_SHARE = 0.4  # of what is left of its region: a slope that no rectangle suits is no ramp
_GENTLE = math.tan(math.radians(25))  # on a steeper mound, only a Ramp's Walls are high enough
_BENT, _HIPPED = np.sin(np.radians([2, 15]))  # of a normal, sideways: the next facet of a round one
_BEHIND = 2.5  # treads: how far a look between two of them goes, from half a tread before
_GAP = 2 * NOTICED  # radii from tread to tread: more is seen and shot through, stringer or not
_LANDING = 3  # radii from a Ramp's head, within which a climber on it may have lowered a lid
_NICK = 0.6  # spacings: half a cube of air
_ACROSS = np.array([0, 0, 1, 0, 0, 1])  # the extents of its width


class _Slope(NamedTuple):
    ramp: Ramp
    carried: np.ndarray  # the spots on it


class Slopes(NamedTuple):
    ramps: list[Ramp]
    treads: list[Box]  # the Steps of open stairs


def ramps_on(floors: Cover, walls: Cover, is_built: np.ndarray, config: Config) -> Job[Slopes]:
    """The floors are told what these have done for them. `is_built` is for each face."""
    skin, labels, model = floors.skin, floors.regions.labels, floors.regions.rays
    found, treads = Slopes([], [])
    for flight in flights(skin, floors.regions, floors.left & is_built[skin.faces], config):
        rows, slack = np.concatenate(flight.treads), config.wall_tolerance
        floors.leave(rows)
        if any(_outside(own, skin.points[rows]).max() < slack for own in found):
            continue  # the strips on another flight's nosings
        is_fine = flight.rise < _GAP * config.avatar.radius
        if _is_open(flight, model) and not (is_fine and _has_stringer(flight, model, config)):
            treads += _treads(flight)
        else:
            found.append(_stairs(flight, walls, config))
        yield 0.0
    # A gentler slope is alike to every level floor, and would sprawl under them.
    sloped = floors.left & (skin.normals[:, 1] < _ALIKE) & is_built[skin.faces]
    areas = skin.weights * skin.spacings**2
    groups = members(labels[skin.faces], np.flatnonzero(sloped))
    groups = sorted(groups, key=lambda g: -areas[g].sum())
    slopes, carriers = list[_Slope](), np.zeros(len(skin), np.int64)
    much = _MUCH_OF * floors.regions.areas.sum()
    for number, rows in enumerate(groups):
        yield number / len(groups)
        least = min(_least_area(np.ptp(skin.points[rows, 1]), config), much)
        while areas[rows := rows[floors.left[rows]]].sum() > least:
            slope = _ramp(floors, walls, rows, least, config)
            if not slope or any(_widens(slope, own, skin) for own in slopes):
                break
            floors.leave(slope.carried)
            carriers[slope.carried] += 1
            slopes.append(slope)
    # On a twisted slope, the Ramp for a corner that was left may do for all of it.
    for ramp, carried in slopes:
        if (carriers[carried[skin.carries[carried]]] > 1).all():
            carriers[carried] -= 1
        else:
            found.append(ramp)
    return Slopes(found, treads)


def _widens(slope: _Slope, first: _Slope, skin: Skin) -> bool:
    """It lies mostly in the first, and cannot replace it, as at the foot of a bank that tapers.
    Steps beside the first cost less, since a Ramp would repeat its Walls too."""
    own, theirs = (rows[skin.carries[rows]] for rows in (slope.carried, first.carried))
    return len(own) / 2 < np.isin(theirs, own).sum() < len(theirs)


def _least_area(rise: float, config: Config) -> float:
    """Up a whole storey no few boxes will do, however stout the avatar is."""
    least, eye = _LEAST_AREA * config.avatar.radius**2, config.avatar.eye
    return min(least, eye**2) if rise > eye else least


def _is_open(flight: Flight, model: MeshRays) -> bool:
    """It has neither risers nor a back. A Ramp's Walls would shut its gaps, and hang below it."""
    counts = np.arange(len(flight.treads))
    gaps = np.column_stack(
        [(counts - 0.5) * flight.going, (counts + 0.5) * flight.rise, 0 * counts]
    )
    starts, way = flight.foot + turn(gaps, flight.yaw), turn((1, 0, 0), flight.yaw)
    return bool(model.crosses(starts, starts + way * _BEHIND * flight.going).mean() < 0.5)


def _has_stringer(flight: Flight, model: MeshRays, config: Config) -> bool:
    """A beam along its side stops most shots that the gaps would let by, and would take dozens of
    boxes. Unlike a wall, it ends soon above the treads."""
    counts, avatar = np.arange(len(flight.treads)) + 0.5, config.avatar
    middles = np.column_stack([counts * flight.going, counts * flight.rise, 0 * counts])
    starts = flight.foot + turn(middles, flight.yaw)

    def is_shut(way: np.ndarray, lift: float) -> bool:
        return bool(model.crosses(starts + UP * lift, starts + UP * lift + way).mean() > 0.5)

    across = turn((0, 0, flight.width / 2 + config.wall_tolerance), flight.yaw)
    return any(is_shut(way, 0) and not is_shut(way, avatar.eye / 2) for way in (across, -across))


def _treads(flight: Flight) -> list[Box]:
    """Each runs on under the next, so that no gap opens between them."""
    size = np.array([flight.going + 2 * OVERLAP, flight.rise / 2, flight.width])
    first = size * (0.5, 1.5, 0)
    middles = first + np.outer(range(len(flight.treads)), (flight.going, flight.rise, 0))
    return [
        Box(flight.foot + own, size, flight.yaw, Kind.STEP) for own in turn(middles, flight.yaw)
    ]


def _stairs(flight: Flight, walls: Cover, config: Config) -> Ramp:
    count, slope = len(flight.treads), flight.rise / flight.going
    half = np.array([count * flight.going, 0, flight.width]) / 2
    middle = flight.foot + turn((half[0], half[0] * slope, 0), flight.yaw)
    thickness = _thickness(walls, middle, flight.yaw, slope, np.tile(half, 2), config)
    ramp = Ramp(flight.foot, 2 * middle - flight.foot, flight.width, thickness, count)
    avatar = config.avatar
    if not thickness or flight.rise < avatar.step or not _hangs(ramp, avatar):
        return ramp
    # Over a riser that is higher than a step, each Wall lies a whole tread farther back.
    return ramp._replace(treads=math.ceil(count * flight.rise / (CLEAR_STEP * avatar.step)))


def _hangs(ramp: Ramp, avatar: Avatar) -> bool:
    """Its Walls come out of its underside so far that it is noticed."""
    corners = np.vstack([box.corners() for box in expand(ramp, avatar)])
    corners = corners[corners[:, 1] > ramp.foot[1]]
    return bool(_outside(ramp, corners).max() > NOTICED * avatar.radius)


def _sheared(view: View, slope: float) -> View:
    """With heights above the slope, which rises along X."""
    points, air = view.points.copy(), view.air.copy()
    points[1] -= slope * points[0]
    rise = slope * (air[3] - air[0]) / 2
    air[1], air[4] = air[1] + rise, air[4] - rise
    return view._replace(points=points, air=air)


def _plane_around(
    floors: Cover, seed: int, size: float, tolerance: float
) -> tuple[np.ndarray, ...]:
    """A point and a normal. A slope that bends or twists a little lies evenly about this plane."""
    skin = floors.skin
    origin, normal = skin.points[seed], skin.normals[seed]
    rows = floors.near(Box(origin, np.full(3, size)))
    offsets = skin.points[rows] - origin
    is_alike = (skin.normals[rows] @ normal > _ALIKE) & (np.abs(offsets @ normal) < tolerance)
    is_alike &= np.abs(offsets).max(axis=1) < size / 2 + tolerance
    x, y, z = offsets[is_alike & skin.carries[rows]].T
    (dx, dz, lift), _, rank, _ = np.linalg.lstsq(np.column_stack([x, z, 0 * y + 1]), y, None)
    return (origin + UP * lift, unit(np.array([-dx, 1, -dz]))) if rank == 3 else (origin, normal)


def _ramp(
    floors: Cover, walls: Cover, rows: np.ndarray, least: float, config: Config
) -> _Slope | None:
    skin, tolerance, r = floors.skin, config.floor_tolerance, config.avatar.radius
    offsets = skin.points[rows] - skin.points[rows].mean(axis=0)
    seed = rows[np.linalg.norm(offsets, axis=1).argmin()]
    own = float(np.linalg.norm(np.ptp(offsets, axis=0)))
    origin, (x, y, z) = _plane_around(floors, seed, own, tolerance)
    yaw, slope = round(math.atan2(z, -x), 6), math.hypot(x, z) / y
    for span in own + r, 8 * own + r:  # other regions may go on from it
        limits = np.array([span, span * slope + r, span] * 2)
        view = _sheared(floors.view(origin, yaw, limits), slope)
        alike = (skin.normals[view.rows] @ (x, y, z) > _ALIKE) & (
            np.abs(view.points[1]) < tolerance / 2
        )
        todo = alike & floors.left[view.rows]
        flat = view.points[:, todo] * [[1], [0], [1]]
        sheet = limits * (1, 0, 1, 1, 0, 1)
        if (
            found := largest(flat, skin.weights[view.rows[todo]], view.air, sheet, tolerance)
        ) is None:
            return None
        # It may have run on past the slope's end, and been kept narrow by something there.
        ends = sides_of(view.points[:, alike]).max(axis=1, initial=0)
        extents = grown(np.minimum(found, ends), view.air, ends, (0, 3))
        extents = grown(extents, view.air, sheet, (2, 5))
        # Air that only nicks a side, as that over the ground there does, must not end it short.
        middle = (np.minimum(extents, ends) - _ACROSS * _NICK * skin.spacings[seed]).clip(0)
        extents[::3] = grown(middle, view.air, ends + skin.spacings[seed], (0, 3))[::3]
        on = alike & _within(view.points, extents, r / 20)
        if not on.any():  # the plane lies between two slopes
            return None
        if np.abs(view.points[::2, on]).max() < span - r:
            break
    corners = turn(floors.regions.triangles[np.unique(skin.faces[view.rows[on]])] - origin, -yaw)
    low = np.maximum(corners.min(axis=(0, 1)), -extents[:3])
    high = np.minimum(corners.max(axis=(0, 1)), extents[3:])
    covered = np.isin(rows, view.rows[on])
    if (
        (high - low)[0] * slope < _LEAST_RISE * tolerance
        or (high - low)[2] < r
        or (high - low)[0] < math.sqrt(least)  # it is a tilted tread
        or (high - low)[::2].prod() < least
        or covered.mean() < _LEAST_SHARE
    ):
        return None

    # A Ramp's first Wall is made for level ground before it, and would stop a climber on a slope.
    x, y, z = view.points
    is_before = (
        (x < low[0]) & (x > low[0] - r) & (z > low[2]) & (z < high[2]) & skin.carries[view.rows]
    )
    drops = (low[0] - x) * slope - y
    is_roof = not (is_before & (np.abs(drops) < config.avatar.eye / 2)).any()
    is_before &= (drops > tolerance / 2) & (drops < 2 * config.avatar.step)
    if (is_before & (skin.normals[view.rows, 1] < _NEARLY_LEVEL)).any():
        return None

    sides = _beside(view, skin, low, high, r)
    if slope < _GENTLE and _is_on_a_mound(sides, r):
        return None
    # Where a climber's body reaches ground over a step higher, such treads' Walls let shots by.
    is_mild = slope < min(_GENTLE, config.avatar.step / r)
    if (is_mild or is_roof) and _is_hipped(sides):
        return None

    is_walled = extents[2::3] - (-low[2], high[2]) > _INTO_WALL * r
    extents = np.concatenate([-low, high]) * (1, 0, 1, 1, 0, 1)
    done = _within(view.points, extents, r / 20) & (np.abs(view.points[1]) < tolerance)
    thickness = _thickness(walls, origin, yaw, slope, extents, config)
    low[2], high[2] = (low[2], high[2]) + is_walled * (-_INTO_WALL * r, _INTO_WALL * r)
    foot, head = (
        origin + turn((end, end * slope, (low[2] + high[2]) / 2), yaw) for end in (low[0], high[0])
    )
    ramp = Ramp(foot, head, float(high[2] - low[2]), thickness)
    return _Slope(ramp, view.rows[done])


def _beside(
    view: View, skin: Skin, low: np.ndarray, high: np.ndarray, r: float
) -> list[np.ndarray]:
    """For each of its sides, the ground that goes on there: how far out it is, and how its normals
    lean ahead and outward."""
    (x, y, z), (ahead, _, aside) = view.points, view.normals
    is_along = (x > low[0]) & (x < high[0]) & skin.carries[view.rows] & (np.abs(y) < r)
    sides = np.array([low[2] - z, ahead, -aside]), np.array([z - high[2], ahead, aside])
    return [own[:, is_along & (own[0] > 0)] for own in sides]


def _is_on_a_mound(sides: list[np.ndarray], r: float) -> bool:
    """The way goes on at both its sides, and bends down a little. There one tread runs through to
    the far slope, while every facet's Ramp would take all its own."""
    turns = [outward[out < WIDTH * r] for out, _, outward in sides]
    return all(len(own) and _BENT < np.median(own) < _HIPPED for own in turns)


def _is_hipped(sides: list[np.ndarray]) -> bool:
    """At both its sides it meets a slope that falls away at a right angle. One tread then does for
    all of them, while their Ramps would leave every corner to be filled."""
    return all(((np.abs(ahead) < _BENT) & (outward > _BENT)).any() for _, ahead, outward in sides)


def _within(points: np.ndarray, extents: np.ndarray, slack: float) -> np.ndarray:
    """Seen from above."""
    return (sides_of(points[::2]) <= extents[[0, 2, 3, 5], None] + slack).all(0)


def _thickness(
    walls: Cover, origin: np.ndarray, yaw: float, slope: float, extents: np.ndarray, config: Config
) -> float:
    """Of a slab, if there is air under it. 0 if it may be solid down to its foot."""
    rise, tolerance = (extents[0] + extents[3]) * slope, config.wall_tolerance
    view = walls.view(origin, yaw, np.where(np.arange(6) % 3 == 1, 2 * rise + tolerance, extents))
    above_foot = view.air[1] < extents[0] * slope - tolerance
    view = _sheared(view._replace(air=view.air[:, above_foot]), slope)
    under = view.air[:, view.air[1] > 0]
    depth = grown((extents - tolerance / 2).clip(0), under, np.full(6, np.inf), (1,))[1]
    if depth == np.inf:
        return 0.0
    # A slab goes on below its foot, where it must not hang into a room.
    is_ceiling = walls.skin.stops[view.rows] & (view.normals[1] < -LEVEL) & (view.points[1] < 0)
    is_ceiling &= _within(view.points, extents, 0) & (view.reach < _OVERHEAD * tolerance)
    depth = np.min(-view.points[1, is_ceiling], initial=depth - tolerance * math.hypot(1, slope))
    return max(float(depth), tolerance / 2)


def lids_beyond(ramps: list[Ramp], walls: Cover, config: Config) -> np.ndarray:
    """The skin's lids, but those of level ground on each landing. A Ramp's last treads are high
    enough for a Wall of full height there."""
    skin, avatar, lids = walls.skin, config.avatar, walls.skin.lids.copy()
    reach = _LANDING * avatar.radius
    for ramp in ramps:
        low = -reach * np.array([0, 1, 1]) - (config.wall_tolerance, 0, ramp.width / 2)
        high = np.array([reach, config.floor_tolerance, reach + ramp.width / 2])
        landing = Box(ramp.head + turn((low + high) / 2, ramp.yaw), high - low, ramp.yaw)
        rows = walls.near(landing)
        rows = rows[(np.abs(landing.local(skin.points[rows])) < landing.size / 2).all(axis=1)]
        lids[rows] = lids[rows].clip(ramp.head[1] + CLEAR_STEP * avatar.step)
    return lids


def leave_to(ramp: Ramp, walls: Cover) -> None:
    box = box_of(ramp)
    rows = walls.near(box._replace(size=box.size + UP * 2 * ramp.thickness))
    for points in walls.skin.points, walls.task.points:  # the latter are sunk, as a landing's edge
        walls.leave(rows[_outside(ramp, points[rows]) <= walls.skin.reach[rows]])


def off_flights(leaks: Skin, ramps: list[Ramp]) -> Skin:
    """A flight's Walls are as high as its climbers allow, so one more would only jam them."""
    is_off = np.ones(len(leaks), bool)
    for ramp in ramps:
        is_off &= (not ramp.treads) | (_outside(ramp, leaks.points) > leaks.reach)
    return leaks.take(is_off)


def _outside(ramp: Ramp, points: np.ndarray) -> np.ndarray:
    """How far each is beyond its treads, its sides or its underside."""
    dx, rise, dz = ramp.head - ramp.foot
    length, (x, y, z) = math.hypot(dx, dz), turn(points - ramp.foot, -ramp.yaw).T
    top = x.clip(0, length) * rise / length
    bottom = top - ramp.thickness if ramp.thickness else 0
    top = np.minimum(top + (ramp.treads and rise / ramp.treads), rise)
    return np.max([-x, x - length, np.abs(z) - ramp.width / 2, y - top, bottom - y], axis=0)
