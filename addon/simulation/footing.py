"""Where a body fits on a *model*, and which places a stride joins. No normal is trusted."""

import math

import numpy as np

from ..core.avatar import Avatar
from ..core.jobs import Job
from ..core.lengths import DEEPEST_TREAD, DOORSTEP, HIGHEST_RISER, NOTICED
from ..core.triangles import LEVEL
from .bodies import UP
from .columns import Columns, Faces, X, Z
from .rays import MeshRays

STEEPEST = math.cos(math.radians(50))  # of a floor's normal: kits have 45° ramps
SHEER = math.cos(math.radians(60))  # the same: a steeper face keeps a body off its foot
WAYS = np.array([(1, 0, 0), (0, 0, 1), (-1, 0, 0), (0, 0, -1)])
STEEP = math.cos(math.radians(40))  # the same for a slope that a level's ways seldom have
_TREAD = math.cos(math.radians(20))  # and for a worn or tilted tread
_ONE_PLANE = 0.002  # of a normal's height: a sixth of a degree on a steep slope
_STRETCHED = 1.2  # radii: the body's round head gets this near to both sides of a beam
_CHEST_AND_HEAD = 0.5, 0.96  # eye heights
_ROOMY = 1 + NOTICED  # radii of clearance, which no box within the tolerance of a wall reaches
_UNEVEN = 0.4  # of a riser: a cell may span one or two, and each may be a tenth or so off
_SAME_FIELD = 1e-6  # units of height


def standable(
    lattice: Columns, normals: np.ndarray, avatar: Avatar
) -> tuple[np.ndarray, np.ndarray]:
    """Which crossings have headroom and a gentle slope, and the height of each one's normal."""
    upness = np.where(lattice.faces < 0, 1.0, np.abs(normals[lattice.faces, 1]))
    headroom = np.diff(lattice.points[:, 1], append=np.inf)
    headroom[np.diff(lattice.keys, append=-1) != 0] = np.inf
    # Boxes cannot follow the underside of a slope closely, so a way under one needs more room.
    headroom -= avatar.radius * (np.roll(upness, -1) < LEVEL)
    stands = (headroom > avatar.eye) & (upness > STEEPEST)
    return stands, upness


def tilts_of(lattice: Columns, model: Faces, avatar: Avatar) -> np.ndarray:
    """How much each place's own face rises toward each of WAYS, until it ends within the cell.

    One that runs on may meet a riser anywhere, so it counts only for what is more than a step.
    """
    found = np.zeros((len(lattice.faces), len(WAYS)), np.float32)
    at = np.flatnonzero(np.append(np.abs(model.normals[:, 1]) < LEVEL, False)[lattice.faces])
    faces, heights = lattice.faces[at], lattice.points[at, 1:2]
    rises = -lattice.cell * (model.normals[faces] / model.normals[faces, 1:2]) @ WAYS.T
    ends = rises.clip(model.low[faces, 1:2] - heights, model.high[faces, 1:2] - heights)
    found[at] = np.where(ends != rises, ends, rises - rises.clip(-avatar.step, avatar.step))
    return found


def without_rails(
    along_x: np.ndarray, along_z: np.ndarray, upness: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The strides that are left, the places that are far from any brink, and the rails."""
    count, steep = len(upness), upness < STEEP
    inland = _are_within(along_x, along_z, count, 2)
    even_x, even_z = (
        pairs[steep[pairs[:, 0]] & (np.abs(upness[pairs[:, 0]] - upness[pairs[:, 1]]) < _ONE_PLANE)]
        for pairs in (along_x, along_z)
    )
    # A steep strip that is narrow too is a handrail or a rock's edge. A built ramp may be narrower.
    is_broad = inland & steep | _are_within(even_x, even_z, count, 1)
    rails = steep & (highest(1.0 * is_broad, along_x, along_z, 3) == 0)
    along_x, along_z = (pairs[~rails[pairs].any(axis=1)] for pairs in (along_x, along_z))
    return along_x, along_z, inland, rails


def _are_within(along_x: np.ndarray, along_z: np.ndarray, count: int, steps: int) -> np.ndarray:
    """The places that are over so many of these strides from any that lacks one."""
    brinks = np.bincount(np.vstack([along_x, along_z]).ravel(), None, count) < len(WAYS)
    return highest(1.0 * brinks, along_x, along_z, steps) == 0


def strides_of(
    lattice: Columns, upness: np.ndarray, tilts: np.ndarray, avatar: Avatar
) -> Job[tuple[np.ndarray, ...]]:
    """Neighbours that the ground joins along X and along Z, and the places that lack one."""
    keys, heights = lattice.keys, lattice.points[:, 1]
    count, climb = len(keys), max(HIGHEST_RISER * avatar.eye, avatar.step, lattice.cell * 1.2)
    if not count:
        return *np.empty((2, 0, 2), np.int64), np.empty(0, bool)
    distinct, column = np.unique(keys, return_inverse=True)
    low, span = heights.min() - 2 * climb, np.ptp(heights) + 4 * climb
    sorted_places = column * span + heights - low
    gradient = np.sqrt(1 - upness**2) / upness

    def beside(shift: int) -> np.ndarray:
        other = np.searchsorted(distinct, keys + shift).clip(max=len(distinct) - 1)
        at = np.searchsorted(sorted_places, other * span + heights - low + climb, "right") - 1
        return np.where((keys[at] == keys + shift) & (heights[at] >= heights - climb), at, -1)

    pairs, lone, borders = [], [], np.zeros(count, bool)
    for way, shift in enumerate((X, Z, -X, -Z)):
        yield way / 4
        near = beside(shift)
        borders |= near < 0
        onward = np.where(near < 0, beside(2 * shift), near)  # over a groove or a bevel
        rise = heights[onward] - heights
        gentler, steeper = np.sort([gradient, gradient[onward]], axis=0)
        # The steeper of two slopes lasts as far as its face, and the other is the rest of the way.
        # What that leaves is a riser.
        up, back = np.sign(rise), tilts[onward, way ^ 2]
        tilt = np.maximum(up * tilts[:, way], -up * back).clip(0)
        riser = np.abs(rise) - gentler * lattice.cell - tilt * (1 - gentler / steeper.clip(1e-9))
        easy = (onward >= 0) & (riser < avatar.step + 1e-6)
        in_flight = _in_flights(onward, rise, easy, upness > _TREAD, lattice.cell, avatar)
        joined = easy & (shift > 0) | in_flight
        pairs.append(np.column_stack([np.flatnonzero(joined), onward[joined]]))
        is_low = (onward >= 0) & ~easy & (rise > 0) & (riser < DOORSTEP * avatar.eye)
        at = np.flatnonzero(is_low & ~in_flight & (upness[onward] > STEEP))
        lone.append(np.column_stack([at, onward[at]]))
    is_wide = _is_in_a_row(np.vstack(pairs[::2]), np.vstack(pairs[1::2]), count)
    pairs += [own[is_wide[own[:, 1]]] for own in lone]
    return np.vstack(pairs[::2]), np.vstack(pairs[1::2]), borders


def _is_in_a_row(along_x: np.ndarray, along_z: np.ndarray, count: int) -> np.ndarray:
    """Of three places, which is a body's width: a doorstep has that, and a brick has not."""
    found = np.zeros(count, bool)
    for pairs in along_x, along_z:
        is_middle = np.bincount(pairs.ravel(), None, count) > 1
        found[pairs[is_middle[pairs].any(axis=1)]] = True
    return found


def _in_flights(
    onward: np.ndarray,
    rise: np.ndarray,
    easy: np.ndarray,
    is_flat: np.ndarray,
    cell: float,
    avatar: Avatar,
) -> np.ndarray:
    """Risers above the step height are climbed where one like them follows, as on stairs.

    The tread between the two is flat somewhere, which a handrail beside a post is not.
    """
    risers = np.flatnonzero((onward >= 0) & ~easy & (rise > 0))
    found, at = np.zeros(len(onward), bool), onward[risers]
    is_tread = is_flat[at]
    for _ in range(math.ceil(DEEPEST_TREAD * avatar.eye / cell)):
        ratios = rise[at] / rise[risers]
        alike = (onward[at] >= 0) & (ratios < 2 + _UNEVEN) & (ratios > 1 / (2 + _UNEVEN))
        found[risers[alike & is_tread]] = found[at[alike & is_tread]] = True
        on = easy[at] & ~alike
        risers, at = risers[on], onward[at[on]]
        is_tread = is_tread[on] | is_flat[at]
    # None follows the last stride of a flight, which may span two risers after one that spans one.
    at = onward[before := np.flatnonzero(easy & (rise > 0) & is_flat)]
    is_double = (onward[at] >= 0) & is_flat[at] & (np.abs(rise[at] / rise[before] - 2) < _UNEVEN)
    found[at[is_double & ~easy[at]]] = True
    return found


def highest(values: np.ndarray, along_x: np.ndarray, along_z: np.ndarray, steps: int) -> np.ndarray:
    """For each place, the highest value within some strides each way, with at most one turn."""
    found = []
    for order in ((along_x, along_z), (along_z, along_x)):
        spread = values
        for pairs in [pairs for pairs in order for _ in range(steps)]:
            before, spread = spread, spread.copy()
            differing = pairs.compress(before[pairs[:, 0]] != before[pairs[:, 1]], 0)
            np.maximum.at(spread, differing.ravel(), before[differing[:, ::-1].ravel()])
        found.append(spread)
    return np.maximum(*found)


def across_field(feet: np.ndarray, borders: np.ndarray) -> np.ndarray:
    """Pairs that join the marked borders of each level field, where there are no places."""
    at = np.flatnonzero(borders)
    at = at[np.argsort(feet[at, 1], kind="stable")]
    return np.column_stack([at[:-1], at[1:]])[np.diff(feet[at, 1]) < _SAME_FIELD]


def ahead_of(heights: np.ndarray, strides: np.ndarray) -> np.ndarray:
    onward = np.arange(len(heights))
    onward[strides[:, 0]] = strides[:, 1]
    for _ in range(4):  # which is over a radius, even on the diagonal
        heights = np.maximum(heights, heights[onward])
    return heights


def make_room(
    model: MeshRays, feet: np.ndarray, crest: np.ndarray, avatar: Avatar, nudge: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The places moved clear of walls, which of them are free, and which have room to spare.

    The body is a stack of balls, from above the ground that it walks on up to the eye.
    """
    r = avatar.ball
    top = feet[:, 1] + avatar.eye - r
    knee = np.minimum(crest + avatar.step / 2 + r, top)
    moved, free, roomy = feet.copy(), *np.ones((2, len(feet)), bool)
    levels = [knee + (top - knee) * share for share in (0.5, 0, 1)]
    balls = [feet * (1, 0, 1) + UP * level[:, None] for level in levels]
    spare = np.minimum(_ROOMY * avatar.radius, levels[0] - crest - avatar.step / 2).clip(r)
    roomy &= model.is_clear(balls[0], spare)
    for number, centers in enumerate(balls * 2):
        at = np.flatnonzero(free & ~roomy if number % 3 == 0 or number > 2 else free)
        centers = centers[at] + moved[at] - feet[at]
        close = ~model.is_clear(centers, r * 0.999)
        at, centers = at[close], centers[close]
        away = centers - model.nearest(centers)
        length = np.linalg.norm(away[:, ::2], axis=1).clip(1e-9)
        wanted = np.sqrt((r**2 - away[:, 1] ** 2).clip(0)) + avatar.radius - r
        moved[at] += away * (1, 0, 1) * (wanted / length - 1)[:, None]
        roomy[at] = False
        free[at] = (np.linalg.norm(moved[at] - feet[at], axis=1) <= nudge) & (length > 1e-9)
        free[at] &= number < 3  # the second round only confirms
    return np.where(free[:, None], moved, feet), free, roomy & free


def is_walled(model: MeshRays, feet: np.ndarray, strides: np.ndarray, avatar: Avatar) -> np.ndarray:
    """A stride passes through a wall or a low beam only if its ends were moved apart by that."""
    dx, dz = (along[strides[:, 0]] - along[strides[:, 1]] for along in feet.T[::2])
    walled = dx * dx + dz * dz > (_STRETCHED * avatar.radius) ** 2
    ends = feet[strides[walled].T]
    chest, head = (model.crosses(*(ends + UP * avatar.eye * share)) for share in _CHEST_AND_HEAD)
    walled[walled] = chest | head
    return walled
