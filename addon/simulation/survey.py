"""Where a player can stand and walk on a *model*: the yardstick for its boxes.

Places lie on a lattice. Each has headroom, a gentle slope, and room for the body, if need be
after a nudge away from a wall. Places that a stride joins form an area.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..core.avatar import Avatar
from ..core.graph import components
from ..core.jobs import Job
from ..core.triangles import LEVEL, normals_and_areas
from .bodies import UP
from .columns import Columns, X, Z, columns
from .rays import MeshRays, unit

STEEPEST = math.cos(math.radians(50))  # of a floor's normal: kits have 45° ramps
WAYS = np.array([(1, 0, 0), (0, 0, 1), (-1, 0, 0), (0, 0, -1)])
_STEEP = math.cos(math.radians(40))
HIGHEST_RISER = 0.35  # eye heights: kit stairs are chunky, and a higher block is jumped onto
_DEEPEST_TREAD = 0.75  # eye heights: deeper than this, two risers are no flight
_CELL = 2 / 3  # radii: so that no wall fits between two neighbouring places
_NUDGE = 0.7  # cells: how far a place may move to be clear of a wall
_ROOMY = 1.5  # radii of clearance: a box within the tolerance of a wall cannot reach such a place
_LEAST_FLOOR = 4**2  # square radii: a smaller area is a perch, such as a crate's top
_LEAST_SPACE = 8**2  # square radii: a smaller area is no room, nor a yard
_LEAST_ROOM = 16**2  # square radii: a smaller space seen only from behind is a solid's inside
_MOSTLY = 0.75  # a share of faces that a few flipped ones do not reach
_SHUT = 1e-4  # of its area: a mesh whose holes add up to less has none
_RELIEF = 0.1  # the share of a room's floor that rises, if it is surely meant to be walked on
_LOOKS = 12  # places in each area that look around to see what kind of space it is
_SIGHTS = unit(np.random.default_rng(0).normal(size=(_LOOKS, 16, 3)) * (1, 0.6, 1))
_MOST_PLACES = 2_000_000  # bounds the memory. Beyond it, they lie farther apart
_BATCH = 40_000  # places between two reports of progress


@dataclass(frozen=True, eq=False)
class Survey:
    model: MeshRays
    normals: np.ndarray  # of the model's triangles
    plane: float | None
    cell: float
    feet: np.ndarray
    faces: np.ndarray  # the triangle under each place, or -1 for the plane
    crest: np.ndarray  # the highest ground within a radius or so that a stride leads to
    trough: np.ndarray  # and the lowest
    ahead: np.ndarray  # the highest straight on, toward each of WAYS
    roomy: np.ndarray  # well clear of walls and brinks
    strides: np.ndarray  # pairs of places
    far_links: np.ndarray  # pairs joined across open field, where there are no places
    areas: np.ndarray  # a label for each place
    doubtful: np.ndarray  # in a space that may be the inside of a solid
    enclosed: np.ndarray  # in a space with no sight of the sky
    on_floor: np.ndarray  # in an area large enough to play on
    spacious: np.ndarray  # and in one that is somewhere wider than the top of a wall


def survey(
    triangles: np.ndarray,
    avatar: Avatar,
    plane: float | None,
    window: np.ndarray | None = None,
    most: int = _MOST_PLACES,
) -> Job[Survey]:
    """`window` holds the lowest and highest corners of the part that matters, seen from above."""
    model, (normals, face_areas) = MeshRays.of(triangles), normals_and_areas(triangles)
    yield 0.05
    lattice = columns(triangles, _CELL * avatar.radius, plane, most)
    upness = np.where(lattice.faces < 0, 1.0, np.abs(normals[lattice.faces, 1]))
    headroom = np.diff(lattice.points[:, 1], append=np.inf)
    headroom[np.diff(lattice.keys, append=-1) != 0] = np.inf
    # Boxes cannot follow the underside of a slope closely, so a way under one needs more room.
    headroom -= avatar.radius * (np.roll(upness, -1) < LEVEL)
    stands = (headroom > avatar.eye) & (upness > STEEPEST)
    if window is not None:
        stands &= ((window[0] < lattice.points) & (lattice.points < window[1]))[:, ::2].all(axis=1)
    lattice = Columns(lattice.cell, *(values[stands] for values in lattice[1:]))
    yield 0.15
    upness, heights = upness[stands], lattice.points[:, 1]
    along_x, along_z, borders = _strides(lattice, upness, avatar)
    brinks = np.bincount(np.vstack([along_x, along_z]).ravel(), None, len(heights)) < 4
    inland = _highest(1.0 * brinks, along_x, along_z, 2) == 0
    # A steep strip that is narrow too is a handrail, and no ramp.
    steep = upness < _STEEP
    rails = steep & (_highest(1.0 * (inland & steep), along_x, along_z, 3) == 0)
    along_x, along_z = (pairs[~rails[pairs].any(axis=1)] for pairs in (along_x, along_z))
    yield 0.2
    crest, trough = (_highest(heights * sign, along_x, along_z, 3) * sign for sign in (1, -1))
    ahead = np.column_stack(
        [
            _ahead(heights, np.sort(pairs)[:, ::way])
            for way in (1, -1)
            for pairs in (along_x, along_z)
        ]
    )
    strides = np.vstack([along_x, along_z])
    yield 0.25

    feet, free, roomy = lattice.points.copy(), *np.zeros((2, len(crest)), bool)
    for first in range(0, len(feet), _BATCH):
        part = slice(first, first + _BATCH)
        feet[part], free[part], roomy[part] = _make_room(
            model, feet[part], crest[part], avatar, _NUDGE * _CELL * avatar.radius
        )
        yield 0.25 + 0.65 * first / len(feet)
    free &= ~rails
    strides = strides[free[strides].all(axis=1)]
    walled = np.zeros(len(strides), bool)
    for first in range(0, len(strides), _BATCH):
        part = slice(first, first + _BATCH)
        walled[part] = _is_walled(model, feet, strides[part], avatar)
        yield 0.9
    strides = strides[~walled]
    field = np.flatnonzero(free & borders & lattice.is_field)
    field = field[np.argsort(feet[field, 1], kind="stable")]
    far_links = np.column_stack([field[:-1], field[1:]])[np.diff(feet[field, 1]) < 1e-6]
    areas = components(len(feet), *np.vstack([strides, far_links]).T)
    sizes = np.bincount(areas, free, len(areas))[areas] * (lattice.cell / avatar.radius) ** 2
    yield 0.95

    outside = lattice.faces < 0  # the plane is judged by itself, whatever it is joined to
    spaces = np.where(outside, len(areas), areas)
    backs, enclosed = _look_around(model, normals, feet, spaces, free, avatar)
    enclosed &= ~outside
    over_a_floor = (np.diff(lattice.keys, prepend=-1) == 0) & np.roll(~outside, 1)
    # The inside of a solid is seen from behind too, but that is shut, and has no stairs or slopes.
    relief = np.bincount(areas, crest - trough > avatar.step / 2, len(areas))[areas]
    is_shut = np.linalg.norm(face_areas @ normals) < _SHUT * face_areas.sum()
    solid = (
        enclosed & (backs > _MOSTLY) & (is_shut | (relief < _RELIEF * np.bincount(areas)[areas]))
    )
    lowest = free & ~outside & ~over_a_floor & ~solid
    if lowest.any() and np.mean(backs[lowest]) > _MOSTLY:  # the whole model is inside out
        normals, backs = -normals, 1 - backs
    # Seen from behind, a space is the back of a ceiling or the inside of a solid. But any face may
    # be flipped, so a large room is kept, and so is ground with no floor below it.
    behind = backs > _MOSTLY
    covers = np.bincount(areas, over_a_floor, len(areas)) > np.bincount(areas, None, len(areas)) / 2
    kept = free & ~(behind & enclosed & (sizes < _LEAST_ROOM))
    on_floor = (sizes >= _LEAST_FLOOR) & ~(behind & ~enclosed & covers[areas])
    spacious = (
        on_floor
        & (sizes >= _LEAST_SPACE)
        & (np.bincount(areas, inland & free, len(areas)) > 0)[areas]
    )
    # Around a level that has its own floors and shows only its back, nobody plays.
    if (spacious & ~outside & ~behind & (sizes >= _LEAST_ROOM)).any():
        on_floor &= ~(outside & behind)
    roomy &= np.bincount(strides.ravel(), None, len(feet)) >= 4
    numbers = np.cumsum(kept) - 1
    strides, far_links = (numbers[pairs[kept[pairs].all(axis=1)]] for pairs in (strides, far_links))
    places = {
        "feet": feet,
        "faces": lattice.faces,
        "crest": crest,
        "trough": trough,
        "ahead": ahead,
        "roomy": roomy,
        "areas": numbers[areas],
        "doubtful": behind & enclosed,
        "enclosed": enclosed,
        "on_floor": on_floor,
        "spacious": on_floor & spacious,
    }
    places = {name: values[kept] for name, values in places.items()}
    return Survey(
        model, normals, plane, lattice.cell, strides=strides, far_links=far_links, **places
    )


def _strides(lattice: Columns, upness: np.ndarray, avatar: Avatar) -> tuple[np.ndarray, ...]:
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

    pairs, borders = [], np.zeros(count, bool)
    for shift in (X, Z, -X, -Z):
        near = beside(shift)
        borders |= near < 0
        onward = np.where(near < 0, beside(2 * shift), near)  # over a groove or a bevel
        rise = heights[onward] - heights
        slope = np.minimum(gradient, gradient[onward]) * lattice.cell
        easy = (onward >= 0) & (np.abs(rise) < avatar.step + slope + 1e-6)
        joined = easy & (shift > 0) | _in_flights(onward, rise, easy, lattice.cell, avatar)
        pairs.append(np.column_stack([np.flatnonzero(joined), onward[joined]]))
    return np.vstack(pairs[::2]), np.vstack(pairs[1::2]), borders


def _in_flights(
    onward: np.ndarray, rise: np.ndarray, easy: np.ndarray, cell: float, avatar: Avatar
) -> np.ndarray:
    """Risers above the step height are climbed where one like them follows, as on stairs."""
    risers = np.flatnonzero((onward >= 0) & ~easy & (rise > 0))
    found, at = np.zeros(len(onward), bool), onward[risers]
    for _ in range(math.ceil(_DEEPEST_TREAD * avatar.eye / cell)):
        # A cell may span one riser or two, so alike means within a factor of two.
        alike = (onward[at] >= 0) & (np.abs(np.log2(rise[at].clip(1e-9) / rise[risers])) < 1.05)
        found[risers[alike]] = found[at[alike]] = True
        on = easy[at] & ~alike
        risers, at = risers[on], onward[at[on]]
    return found


def _highest(
    values: np.ndarray, along_x: np.ndarray, along_z: np.ndarray, steps: int
) -> np.ndarray:
    """For each place, the highest value within some strides each way, with at most one turn."""
    found = []
    for order in ((along_x, along_z), (along_z, along_x)):
        spread = values
        for pairs in [pairs for pairs in order for _ in range(steps)]:
            before, spread = spread, spread.copy()
            differing = pairs[before[pairs[:, 0]] != before[pairs[:, 1]]]
            np.maximum.at(spread, differing.ravel(), before[differing[:, ::-1].ravel()])
        found.append(spread)
    return np.maximum(*found)


def _ahead(heights: np.ndarray, strides: np.ndarray) -> np.ndarray:
    onward = np.arange(len(heights))
    onward[strides[:, 0]] = strides[:, 1]
    for _ in range(4):  # which is over a radius, even on the diagonal
        heights = np.maximum(heights, heights[onward])
    return heights


def _make_room(
    model: MeshRays, feet: np.ndarray, crest: np.ndarray, avatar: Avatar, nudge: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The places moved clear of walls, which of them are free, and which have room to spare.

    The body is a stack of balls, from above the ground that it walks on up to the eye.
    """
    r = min(avatar.radius, avatar.eye / 3)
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


def _is_walled(
    model: MeshRays, feet: np.ndarray, strides: np.ndarray, avatar: Avatar
) -> np.ndarray:
    """Only a stride longer than the body is wide can pass through a wall."""
    lengths = np.linalg.norm(feet[strides[:, 0], ::2] - feet[strides[:, 1], ::2], axis=1)
    walled = lengths > 1.9 * avatar.radius
    walled[walled] = model.crosses(*(feet[strides[walled].T] + UP * avatar.eye / 2))
    return walled


def _look_around(
    model: MeshRays,
    normals: np.ndarray,
    feet: np.ndarray,
    areas: np.ndarray,
    free: np.ndarray,
    avatar: Avatar,
) -> tuple[np.ndarray, np.ndarray]:
    """For each place: the share of the faces that its area sees from behind, and if no sky."""
    places = np.random.default_rng(0).permutation(np.flatnonzero(free))
    places = places[np.argsort(areas[places], kind="stable")]
    rank = np.arange(len(places)) - np.searchsorted(areas[places], areas[places])
    lookers, ways = places[rank < _LOOKS], _SIGHTS[rank[rank < _LOOKS]].reshape(-1, 3)
    lookers = np.repeat(lookers, _SIGHTS.shape[1])
    faces, _ = model.cast(feet[lookers] + UP * avatar.eye / 2, ways)
    backs = (faces >= 0) & ((normals[faces] * ways).sum(axis=1) > 0)
    behind, met, sky = (
        np.bincount(areas[lookers], votes, len(areas) + 1)[areas]
        for votes in (backs, faces >= 0, (faces < 0) & (ways[:, 1] > 0))
    )
    return behind / np.maximum(met, 1), sky == 0
