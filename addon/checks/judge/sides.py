"""Which side of the model is played when no spawn says so, and whether the plane is part of it."""

import numpy as np

from ...core.avatar import Avatar
from ...core.graph import closure
from ...core.lengths import LEAST_HALL, LEAST_SPACE, NOTICED
from ...core.triangles import MOSTLY, is_closed
from ...simulation.columns import Columns
from ...simulation.footing import standable
from ...simulation.outlook import UPWARD, outlook_of
from .lattice import lattice_of
from .memory import Memory
from .model import Model

GENTLE = 3.4  # cells of height across four cells: a slope of 40°
_GULF = 12  # eye heights with no floor: more than between any two storeys
_HORIZON = 30  # eye heights: what is farther off is sky, as a dome around the level is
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
    spacious &= ~_is_backdrop(lattice.points[:, 1], spacious, avatar)
    lookers = np.random.default_rng(0).permutation(np.flatnonzero(spacious))
    lookers, reach = lookers[np.argsort(on_plane[lookers], kind="stable")], _HORIZON * avatar.eye
    backs, is_open, is_walled, _ = outlook_of(
        model.rays, model.normals, lattice.points, areas, lookers, UPWARD, avatar, reach
    )
    behind = backs > MOSTLY

    def mostly(marked: np.ndarray) -> np.ndarray:
        return (np.bincount(areas, marked, count) > np.bincount(areas, None, count) / 2)[areas]

    is_raised = np.diff(lattice.keys, prepend=-1) == 0
    is_plane = np.bincount(areas, ~on_plane, count)[areas] == 0
    open_ground = spacious & is_open & ~mostly(is_raised & np.roll(~on_plane, 1))
    heights = lattice.points[:, 1]
    lowest = heights[spacious & (is_open | ~behind)].min(initial=np.inf)  # not in thick land
    is_raised &= heights > lowest + avatar.eye / 2
    roofs = is_open & ~is_plane & ~is_walled & mostly(is_raised)
    is_shut = is_closed(model.normals, model.faces.areas)
    halls = spacious & ~behind & ~is_plane & (not is_shut or sizes >= LEAST_HALL)
    outside = open_ground & ~(is_plane & halls.any())  # nobody plays around an indoor map
    if not (spacious & ~behind & is_open).any() and (outside & behind).any():  # it is inside out
        return spacious & behind, roofs
    if not (spacious & ~behind & ~is_plane).any() and not is_shut:  # an indoor map may be, too
        return outside | (spacious & ~is_open), roofs
    return (spacious & ~behind) | outside, roofs


def _is_backdrop(heights: np.ndarray, spacious: np.ndarray, avatar: Avatar) -> np.ndarray:
    """The bottom and the top of a sky dome: what a wide gulf of height parts from all between."""
    ordered = np.sort(heights[spacious])
    gulfs = ordered[:-1][np.diff(ordered) > _GULF * avatar.eye]
    if len(gulfs) < 2 or gulfs[0] - ordered[0] < avatar.eye:  # a level floor is no dome
        return np.zeros(len(heights), bool)
    return (heights <= gulfs[0]) | (heights > gulfs[-1])


def plane_under(
    model: Model,
    avatar: Avatar,
    plane: float | None,
    is_assumed: bool,
    memory: Memory | None = None,
) -> float | None:
    """The ground plane, unless the model has floors below it. One that is only assumed, since the
    game was not told of it, must not stand in for the model's own open ground either."""
    if plane is None or not len(model.soup):
        return plane
    slack = NOTICED * avatar.radius
    lattice = lattice_of(model.faces, avatar.radius, None, _ROUGH_PLACES, memory, "places rough")
    is_top = np.diff(lattice.keys, append=-1) != 0
    floors = standable(lattice, model.normals, avatar)[0] & (
        is_top | (model.normals[lattice.faces, 1] > 0)
    )
    heights = lattice.points[floors, 1] - plane
    if (heights < -slack).sum() * lattice.cell**2 >= LEAST_SPACE * avatar.radius**2:
        return None
    # From above, an indoor map shows the backs of its ceilings. Nobody plays around one.
    columns = np.cumsum(is_top) - is_top
    roofed = (model.normals[lattice.faces[is_top], 1] < 0)[columns]
    if np.count_nonzero(np.bincount(columns[floors & roofed & ~is_top])) > is_top.sum() / 2:
        return None
    outdoors = np.count_nonzero(is_top[floors] & (heights < avatar.eye))
    is_paved = outdoors >= max(is_top.sum() / 4, LEAST_HALL * (avatar.radius / lattice.cell) ** 2)
    return None if is_assumed and is_paved else plane
