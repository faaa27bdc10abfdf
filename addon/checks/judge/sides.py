"""Which side of the model is played when no spawn says so, and whether the plane is part of it."""

import numpy as np

from ...core.avatar import Avatar
from ...core.graph import closure
from ...core.triangles import normals_and_areas
from ...simulation.bodies import UP
from ...simulation.columns import Columns, columns
from ...simulation.footing import standable
from ..tolerances import NOTICED
from .model import Model

GENTLE = 3.4  # cells of height across four cells: a slope of 40°
LEAST_SPACE = 8**2  # square radii: a smaller area is a perch, and no room or yard
_LEAST_HALL = 16**2  # square radii: a smaller space in a shut mesh is the inside of a solid
_MOSTLY = 0.75  # a share of faces that a few flipped ones do not reach
_SHUT = 1e-4  # of its area: a mesh whose holes add up to less has none
_LOOKS = 12  # places in each area that look around
_SIGHTS = np.random.default_rng(0).normal(size=(_LOOKS, 16, 3)) * (1, 0.6, 1)
_SIGHTS[..., 1] = np.abs(_SIGHTS[..., 1])  # a floor runs on inside a block, so it tells nothing
_MAJOR = 0.25  # of the largest area: a smaller one that nothing leads to may be a sealed cavity
_ROUGH_PLACES = 20_000  # enough to tell whether a model has ground of its own


def likely_played(
    model: Model,
    lattice: Columns,
    areas: np.ndarray,
    links: np.ndarray,
    free: np.ndarray,
    roomy: np.ndarray,
    avatar: Avatar,
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Those places, and the zones of them where most of a game must be spent."""
    likely, roofs = _likely(model, lattice, areas, free, roomy, avatar)
    own = likely & ~roofs & (lattice.faces >= 0)
    sizes = np.bincount(areas, own, len(areas))[areas]
    around = likely & closure(areas, np.flatnonzero(likely & (lattice.faces < 0)), links)
    inner = likely & closure(
        areas, np.flatnonzero(own & (sizes >= _MAJOR * sizes.max(initial=0))), links
    )
    # Apart, so that a building with no door to the plane does not vanish in it.
    return (likely & ~roofs) | around | inner, [
        zone for zone in (around, inner & ~around) if zone.any()
    ]


def _likely(
    model: Model,
    lattice: Columns,
    areas: np.ndarray,
    free: np.ndarray,
    roomy: np.ndarray,
    avatar: Avatar,
) -> tuple[np.ndarray, np.ndarray]:
    """Every space that sees the fronts of faces, and open ground whichever way it faces. Also gives
    those that are roofs, where nobody starts."""
    count, unit_area = len(areas), (lattice.cell / avatar.radius) ** 2
    on_plane = lattice.faces < 0
    sizes = np.bincount(areas, free, count)[areas] * unit_area
    spacious = (
        free
        & (sizes >= LEAST_SPACE)
        & (np.bincount(areas, roomy, count)[areas] > sizes / unit_area / 4)
    )
    places = np.random.default_rng(0).permutation(np.flatnonzero(spacious))
    places = places[np.lexsort((on_plane[places], areas[places]))]
    rank = np.arange(len(places)) - np.searchsorted(areas[places], areas[places])
    lookers = places[rank < _LOOKS].repeat(_SIGHTS.shape[1])
    ways = _SIGHTS[rank[rank < _LOOKS]].reshape(-1, 3)
    faces, _ = model.rays.cast(lattice.points[lookers] + UP * avatar.eye / 2, ways)
    votes = (
        (faces >= 0) & ((model.normals[faces] * ways).sum(axis=1) > 0),
        faces >= 0,
        faces < 0,
    )
    backs, met, sky = (np.bincount(areas[lookers], own, count)[areas] for own in votes)
    behind, is_open = backs > _MOSTLY * met, sky > 0
    stacked = (np.diff(lattice.keys, prepend=-1) == 0) & np.roll(~on_plane, 1)
    is_upper = (
        np.bincount(areas, stacked, count)[areas] > np.bincount(areas, None, count)[areas] / 2
    )
    is_plane = np.bincount(areas, ~on_plane, count)[areas] == 0
    open_ground = spacious & is_open & ~is_upper
    heights = np.full(count, np.inf)
    np.minimum.at(heights, areas, lattice.points[:, 1])
    heights = heights[areas]
    is_raised = (
        np.bincount(areas, np.diff(lattice.keys, prepend=-1) == 0, count)
        > np.bincount(areas, None, count) / 2
    )
    is_walled = met > np.bincount(areas[lookers], None, count)[areas] / 2
    roofs = (
        is_open
        & ~is_plane
        & ~is_walled
        & is_raised[areas]
        & (heights > heights[spacious].min(initial=np.inf) + avatar.eye / 2)
    )
    normals, face_areas = normals_and_areas(model.soup)
    is_shut = np.linalg.norm(face_areas @ normals) < _SHUT * face_areas.sum()
    halls = spacious & ~behind & ~is_plane & (not is_shut or sizes >= _LEAST_HALL)
    outside = open_ground & ~(is_plane & halls.any())  # nobody plays around an indoor map
    if not (spacious & ~behind & is_open).any() and (outside & behind).any():  # it is inside out
        return spacious & behind, roofs
    if not (spacious & ~behind & ~is_plane).any() and not is_shut:  # an indoor map may be, too
        return outside | (spacious & ~is_open), roofs
    return (spacious & ~behind) | outside, roofs


def plane_under(
    model: Model, avatar: Avatar, plane: float | None, is_assumed: bool
) -> float | None:
    """The ground plane, unless the model has floors below it. One that is only assumed, since the
    game was not told of it, must not stand in for the model's own open ground either."""
    if plane is None or not len(model.soup):
        return plane
    slack = NOTICED * avatar.radius
    lattice = columns(model.soup, avatar.radius, None, _ROUGH_PLACES)
    is_top = np.diff(lattice.keys, append=-1) != 0
    floors = standable(lattice, model.normals, avatar)[0] & (
        is_top | (model.normals[lattice.faces, 1] > 0)
    )
    heights = lattice.points[floors, 1] - plane
    if (heights < -slack).sum() * lattice.cell**2 >= LEAST_SPACE * avatar.radius**2:
        return None
    # From above, an indoor map shows the backs of its ceilings. Nobody plays around one.
    roofed = np.isin(lattice.keys, lattice.keys[is_top & (model.normals[lattice.faces, 1] < 0)])
    if len(np.unique(lattice.keys[floors & roofed & ~is_top])) > is_top.sum() / 2:
        return None
    outdoors = np.count_nonzero(is_top[floors] & (heights < slack))
    is_paved = outdoors >= max(is_top.sum() / 4, _LEAST_HALL * (avatar.radius / lattice.cell) ** 2)
    return None if is_assumed and is_paved else plane
