"""Where a player can stand and walk on a *model*: the yardstick for its boxes.

Places lie on a lattice. Each has headroom, a gentle slope, and room for the body, if need be
after a nudge away from a wall. Places that a stride joins form an area.
"""

from dataclasses import dataclass

import numpy as np

from ..core.avatar import Avatar
from ..core.graph import components
from ..core.jobs import Job, in_batches, within
from ..core.lengths import BUILDING, LEAST_FLOOR, LEAST_HALL, LEAST_SPACE
from ..core.triangles import MOSTLY, bounds, is_closed
from .columns import NUDGE, Faces, crossings, layout_of
from .footing import (
    STEEP,
    WAYS,
    across_field,
    ahead_of,
    highest,
    is_walled,
    make_room,
    standable,
    strides_of,
    tilts_of,
    without_rails,
)
from .outlook import AROUND, are_land, outlook_of
from .rays import MeshRays, anchor_of

_CELL = 2 / 3  # radii: so that no wall fits between two neighbouring places
_RELIEF = 0.1  # the share of a room's floor that rises, if it is surely meant to be walked on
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

    @property
    def plane_height(self) -> float:
        """Endlessly low if there is no plane."""
        return -np.inf if self.plane is None else self.plane

    @property
    def is_firm(self) -> np.ndarray:
        """Well short of the steepest slope that is walked on."""
        return (self.faces < 0) | (np.abs(self.normals[self.faces, 1]) > STEEP)

    @property
    def sizes(self) -> np.ndarray:
        """How many places each one's area has."""
        return np.bincount(self.areas)[self.areas]

    @property
    def is_rim(self) -> np.ndarray:
        """Some way from it has no stride."""
        return np.bincount(self.strides.ravel(), None, len(self.feet)) < len(WAYS)


def survey(
    triangles: np.ndarray,
    avatar: Avatar,
    plane: float | None,
    window: np.ndarray | None = None,
    most: int = _MOST_PLACES,
    keeps_all: bool = False,
    is_steady: bool = False,
) -> Job[Survey]:
    """`window` holds the lowest and highest corners of the part that matters, seen from above."""
    model = MeshRays.of(triangles, anchor_of(triangles) if is_steady else None)
    faces = Faces.of(triangles)
    normals = faces.normals
    yield 0.05
    lattice = crossings(
        faces, layout_of(faces, _CELL * avatar.radius, plane, most, is_steady), plane
    )
    yield 0.1
    if window is not None:
        is_within = (window[0] < lattice.points) & (lattice.points < window[1])
        lattice = lattice.only(np.flatnonzero(is_within[:, ::2].all(axis=1)))
    stands, upness = standable(lattice, normals, avatar)
    laid, lattice = lattice.keys, lattice.only(np.flatnonzero(stands))
    upness, heights = upness[stands], lattice.points[:, 1]
    striding = strides_of(lattice, upness, tilts_of(lattice, faces, avatar), avatar)
    along_x, along_z, borders = yield from within(striding, 0.1, 0.15)
    along_x, along_z, inland, rails = without_rails(along_x, along_z, upness)
    yield 0.2
    crest, trough = (highest(heights * sign, along_x, along_z, 3) * sign for sign in (1, -1))
    ahead = np.column_stack(
        [
            ahead_of(heights, np.sort(pairs)[:, ::way])
            for way in (1, -1)
            for pairs in (along_x, along_z)
        ]
    )
    strides = np.vstack([along_x, along_z])
    yield 0.25

    feet, free, roomy = lattice.points.copy(), *np.zeros((2, len(crest)), bool)
    for first in range(0, len(feet), _BATCH):
        part = slice(first, first + _BATCH)
        feet[part], free[part], roomy[part] = make_room(
            model, feet[part], crest[part], avatar, NUDGE * _CELL * avatar.radius
        )
        yield 0.25 + 0.65 * first / len(feet)
    free &= ~rails
    strides = strides[free[strides].all(axis=1)]
    job = in_batches(lambda at: is_walled(model, feet, strides[at], avatar), len(strides), _BATCH)
    strides = strides[~np.concatenate((yield from within(job, 0.9, 0.9)))]
    far_links = across_field(feet, free & lattice.field_goes_on(borders, laid))
    areas = components(len(feet), *np.vstack([strides, far_links]).T)
    sizes = np.bincount(areas, free, len(areas))[areas] * (lattice.cell / avatar.radius) ** 2
    yield 0.95

    outside = lattice.faces < 0  # the plane is judged by itself, whatever it is joined to
    lookers = np.random.default_rng(0).permutation(np.flatnonzero(free))
    spaces = areas + len(areas) * outside
    outlook = outlook_of(model, normals, feet, spaces, lookers, AROUND, avatar)
    backs, enclosed = outlook.backs, ~outlook.is_open
    yield 0.98
    # Even a large room has a floor of its own if it is only flipped, or else its outside is too.
    is_open = outside & free & ~enclosed
    under_a_solid = outside & enclosed & (backs > MOSTLY) & ~(backs[is_open] > MOSTLY).any()
    enclosed &= ~outside
    over_a_floor = (np.diff(lattice.keys, prepend=-1) == 0) & np.roll(~outside, 1)
    # The inside of a solid is seen from behind too, but that is shut, and has no stairs or slopes.
    relief = np.bincount(areas, crest - trough > avatar.step / 2, len(areas))[areas]
    is_bare = is_closed(normals, faces.areas) | (relief < _RELIEF * np.bincount(areas)[areas])
    solid = enclosed & (backs > MOSTLY) & is_bare
    lowest = free & ~outside & ~over_a_floor & ~solid
    if lowest.any() and np.mean(backs[lowest]) > MOSTLY:  # the whole model is inside out
        normals, backs = -normals, 1 - backs
    # Seen from behind, a space is the back of a ceiling or the inside of a solid. But any face may
    # be flipped, so ground with no floor below it is kept. So is a large room, unless it is no
    # lower than ground that is seen from the front, as a tower or a silo is.
    behind = backs > MOSTLY
    covers = np.bincount(areas, over_a_floor, len(areas)) > np.bincount(areas, None, len(areas)) / 2
    is_hall = sizes >= LEAST_HALL
    ground = heights[free & ~outside & ~behind & is_hall].min(initial=np.inf)
    is_sunk = np.bincount(areas, heights < ground - avatar.step, len(areas))[areas] > 0
    # A lone block has only the plane for such ground, and is a room only if something is in it.
    if np.linalg.norm(np.ptp(bounds(triangles), axis=0)) < BUILDING * avatar.radius:
        is_sunk &= ~outlook.is_empty
    at = np.flatnonzero(free & behind & enclosed & is_hall & is_bare & is_sunk & (not keeps_all))
    is_sunk[at] = ~are_land(faces, lattice.faces[at], avatar)
    is_inside = behind & enclosed & (~is_hall | is_bare & ~is_sunk)
    kept = free & (keeps_all | ~(is_inside | under_a_solid))
    on_floor = (sizes >= LEAST_FLOOR) & ~(behind & ~enclosed & covers[areas])
    spacious = (
        on_floor
        & (sizes >= LEAST_SPACE)
        & (np.bincount(areas, inland & free, len(areas)) > 0)[areas]
    )
    # Around a level that has its own floors and shows only its back, nobody plays.
    if (spacious & ~outside & ~behind & is_hall).any():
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
