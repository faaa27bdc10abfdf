"""Where players can be on the model: its rooms, yards and roofs, and the ways between them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...core.avatar import Avatar, Point
from ...core.graph import closure, components
from ...core.grid import runs, voxel_keys
from ...core.jobs import Job, within
from ...core.triangles import normals_and_areas
from ...simulation import footing
from ...simulation.bodies import UP
from ...simulation.columns import Columns, X, Z, columns
from ...simulation.footing import STEEPEST, WAYS
from . import sides
from .leaps import hops, leaps
from .memory import Memory
from .model import Model

CELL = 0.9  # radii between places: a door that the player fits has one, and no wall fits between
_COARSE = 1.2  # radii between places, from which a door or a small room may be missed
_STOUT = 1.05  # radii: a way that the player only just fits need not be there on the boxes
_NUDGE = 0.7  # cells that a place may move to be clear of a wall
_NEAR_WALL = 1.6  # radii: farther from any wall than this, a place is roomy without a test
_MOST_PLACES = 600_000  # with what the other checks hold, this stays under 1 GB
_LEDGE = 3  # cells beyond a brink, within which a player who walks off it lands
_LEAST_LANDING = 4  # places: nobody aims a jump at fewer
_MOST_MARKS = 2_000_000  # along the walls
_DEEPEST = 8  # eye heights: a longer fall is out of the level, on to a sea bed or a sky dome
_SHIFTS = np.array([X, Z, -X, -Z])


class Finder:
    """Finds the place under a point, among those of a lattice."""

    def __init__(self, lattice: Columns) -> None:
        self.keys, self._cell, heights = lattice.keys, lattice.cell, lattice.points[:, 1]
        self._origin = lattice.points[:1, ::2].sum(axis=0), self.keys[:1].sum()
        self._columns, ranks = np.unique(self.keys, return_inverse=True)
        self._low, self._span = heights.min(initial=0) - 1, np.ptp(np.append(heights, 0)) + 3
        self._sorted = ranks * self._span + heights - self._low

    def in_column(self, keys: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """The highest place at or below each height, or -1."""
        if not len(self.keys):
            return keys * 0 - 1
        wanted = np.searchsorted(self._columns, keys) * self._span
        wanted += (heights - self._low).clip(0, self._span - 1)
        at = np.searchsorted(self._sorted, wanted, "right") - 1
        return np.where((at >= 0) & (self.keys[at] == keys), at, -1)

    def under(self, points: np.ndarray) -> np.ndarray:
        cells = ((points[:, ::2] - self._origin[0]) / self._cell).round().clip(-X / 4, X / 4)
        return self.in_column(cells.astype(np.int64) @ (X, Z) + self._origin[1], points[:, 1])


@dataclass(frozen=True, eq=False)
class Spaces:
    """Each array has a value for each place, unless it holds pairs of places."""

    lattice: Columns
    feet: np.ndarray
    crest: np.ndarray  # the highest ground within a stride or two, and the lowest
    trough: np.ndarray
    roomy: np.ndarray  # well clear of walls and brinks
    strides: np.ndarray  # pairs, which work both ways
    far_links: np.ndarray  # pairs joined across open field, where there are no places
    drops: np.ndarray  # pairs, from a ledge down
    rims: np.ndarray  # pairs of a place and the one of WAYS in which no stride leads on
    areas: np.ndarray  # shared by those that can be walked between
    starts: np.ndarray  # the spawns' places; empty if there is none on the model
    played: np.ndarray
    links: np.ndarray  # pairs: the drops, and the jumps that may be possible
    in_reach: np.ndarray  # played, or to be got to by those
    usual: np.ndarray  # roomy, gentle and reached with no fall: where most of a game is spent
    zones: list[np.ndarray]  # the parts of `played` that are tried in full, each for itself

    @property
    def cell(self) -> float:
        return self.lattice.cell

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.lattice)

    def is_coarse(self, avatar: Avatar) -> bool:
        return self.cell > _COARSE * avatar.radius

    def only(self, which: np.ndarray) -> "Spaces":
        rims = self.rims[which[self.rims[:, 0]]]
        return replace(self, played=self.played & which, usual=self.usual & which, rims=rims)

    def played_under(self, points: np.ndarray) -> np.ndarray:
        at = self.finder.under(points)
        return np.where(np.append(self.played, False)[at], at, -1)


def _only(lattice: Columns, kept: np.ndarray) -> Columns:
    return Columns(lattice.cell, *(values[kept] for values in lattice[1:]))


def spaces_of(
    model: Model, avatar: Avatar, plane: float | None, spawns: list[Point], memory: Memory
) -> Job[Spaces]:
    every = np.arange(len(model.soup))
    spaces = yield from within(_spaces_on(every, model, avatar, plane, spawns, memory), 0, 0.9)
    if not spaces.is_coarse(avatar) or not spaces.in_reach.any():
        return spaces
    # Most of a model that is too large for the lattice is scenery, so try again without that.
    feet, margin = spaces.feet[spaces.in_reach], _LEDGE * spaces.cell + avatar.eye
    low, high = feet.min(axis=0) - margin, feet.max(axis=0) + margin
    near = ((model.soup.min(axis=1) < high) & (model.soup.max(axis=1) > low)).all(axis=1)
    if normals_and_areas(model.soup[near])[1].sum() > model.area / 2:
        return spaces
    return (
        yield from within(_spaces_on(every[near], model, avatar, plane, spawns, memory), 0.9, 1)
    )


def _spaces_on(
    faces: np.ndarray,
    model: Model,
    avatar: Avatar,
    plane: float | None,
    spawns: list[Point],
    memory: Memory,
) -> Job[Spaces]:
    lattice = columns(model.soup[faces], CELL * avatar.radius, plane, _MOST_PLACES)
    lattice = lattice._replace(faces=np.append(faces, -1)[lattice.faces])
    stands, upness = footing.standable(lattice, model.normals, avatar)
    lattice, upness = _only(lattice, stands), upness[stands]
    yield 0.15
    along_x, along_z, borders = footing.strides_of(lattice, upness, avatar)
    along_x, along_z, inland, rails = footing.without_rails(along_x, along_z, upness)
    points, count, finder = lattice.points, len(upness), Finder(lattice)
    crest, trough = (footing.highest(points[:, 1] * s, along_x, along_z, 2) * s for s in (1, -1))
    strides = np.vstack([along_x, along_z])
    field = np.flatnonzero(borders & lattice.is_field)
    yield 0.3

    # Finding room for the body takes longest, so it is done only beside walls, and in reach.
    free, starts = ~rails, _under_spawns(finder, points, ~rails, spawns, avatar)
    if len(starts):
        rims = _rims(points, strides, free)
        drops = _ledges(finder, points, rims, free, avatar)
        labels = components(count, *np.vstack([strides, _across(points, field)]).T)
        free &= closure(labels, starts, _links(model, points, labels, rims, drops, avatar))
    feet, free, roomy = yield from within(
        _with_room(model, points, crest, free, inland, avatar, memory), 0.3, 0.85
    )
    strides = strides[free[strides].all(axis=1)]
    strides = strides[~footing.is_walled(model.rays, feet, strides, avatar)]
    roomy &= np.bincount(strides.ravel(), None, count) >= len(WAYS)
    rims, far_links = _rims(points, strides, free), _across(points, field[free[field]])
    drops = _ledges(finder, points, rims, free, avatar)
    drops = drops[(yield from within(_are_open(model, feet[drops], avatar, memory), 0.85, 0.95))]

    areas = components(count, *np.vstack([strides, far_links]).T)
    starts = _under_spawns(finder, points, free, spawns, avatar, np.bincount(areas)[areas])
    links = _links(model, feet, areas, rims, drops, avatar)
    if len(starts):
        walked, played = np.isin(areas, areas[starts]), closure(areas, starts, drops)
        zones = [played]
    else:
        played, zones = sides.likely_played(model, lattice, areas, links, free, roomy, avatar)
        walked = played
    usual = roomy & walked & (crest - trough < sides.GENTLE * lattice.cell)
    in_reach = closure(areas, np.flatnonzero(played), links) & free
    rims = rims[played[rims[:, 0]]]
    return Spaces(
        lattice,
        feet,
        crest,
        trough,
        roomy,
        strides,
        far_links,
        drops,
        rims,
        areas,
        starts,
        played,
        links,
        in_reach,
        usual,
        zones,
    )


def _with_room(
    model: Model,
    points: np.ndarray,
    crest: np.ndarray,
    among: np.ndarray,
    inland: np.ndarray,
    avatar: Avatar,
    memory: Memory,
) -> Job[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The places moved clear of the walls, which of them are free, and which are roomy."""
    stout, nudge = replace(avatar, radius=_STOUT * avatar.radius), _NUDGE * CELL * avatar.radius
    reach = 4 * avatar.radius + UP * 2 * avatar.eye

    def recall(
        name: str, items: np.ndarray, work: Callable[[np.ndarray], np.ndarray]
    ) -> Job[np.ndarray]:
        return memory.recall(name, items, (items[:, :3] - reach, items[:, :3] + reach), work, False)

    def make_room(items: np.ndarray) -> np.ndarray:
        return np.column_stack(
            footing.make_room(model.rays, items[:, :3], items[:, 3], stout, nudge)
        )

    at = np.flatnonzero(among)
    job = recall("near", points[at], lambda own: _near_walls(model, own, avatar))
    at = at[(yield from within(job, 0, 0.1)) | ~inland[at]]
    room = yield from within(
        recall("room", np.column_stack([points, crest])[at], make_room), 0.1, 1
    )
    feet, free, roomy = points.copy(), among.copy(), among.copy()
    feet[at], free[at], roomy[at] = room[:, :3], room[:, 3] > 0, room[:, 4] > 0
    return feet, free, roomy


def _links(
    model: Model,
    feet: np.ndarray,
    areas: np.ndarray,
    rims: np.ndarray,
    drops: np.ndarray,
    avatar: Avatar,
) -> np.ndarray:
    is_large = np.bincount(areas)[areas] >= _LEAST_LANDING
    jumps = leaps(model, feet, areas, rims[is_large[rims[:, 0]], 0], avatar)
    return np.vstack([drops, hops(feet, drops, avatar), jumps])


def _under_spawns(
    finder: Finder,
    points: np.ndarray,
    free: np.ndarray,
    spawns: list[Point],
    avatar: Avatar,
    sizes: np.ndarray | None = None,
) -> np.ndarray:
    """A spawn may hang in the air, or stand a little in the floor or too near a wall. Without
    `sizes` it gives every place that may be meant, and with them the nearest that is no nook."""
    around = (
        np.array([(x, 0, z) for x in range(-3, 4) for z in range(-3, 4)]) * CELL * avatar.radius
    )
    found = []
    for spawn in spawns:
        at = finder.under(around + spawn + UP * avatar.eye / 2)
        at = at[at >= 0][free[at[at >= 0]]]
        if sizes is not None and len(at):
            gaps = np.linalg.norm(points[at] - spawn, axis=1)
            at = at[np.lexsort((gaps, sizes[at] < len(around) / 4))[:1]]
        found += at.tolist()
    return np.array(found, np.int64)


def _across(points: np.ndarray, field: np.ndarray) -> np.ndarray:
    field = field[np.argsort(points[field, 1], kind="stable")]
    return np.column_stack([field[:-1], field[1:]])[np.diff(points[field, 1]) < 1e-6]


def _rims(points: np.ndarray, strides: np.ndarray, free: np.ndarray) -> np.ndarray:
    dx, _, dz = (points[strides[:, 1]] - points[strides[:, 0]]).T
    ways = np.where(np.abs(dx) > np.abs(dz), np.where(dx > 0, 0, 2), np.where(dz > 0, 1, 3))
    ends = np.repeat(free[:, None], len(WAYS), axis=1)
    ends[strides[:, 0], ways] = ends[strides[:, 1], (ways + 2) % len(WAYS)] = False
    return np.argwhere(ends)


def _ledges(
    finder: Finder, points: np.ndarray, rims: np.ndarray, free: np.ndarray, avatar: Avatar
) -> np.ndarray:
    """From each rim to the first free place beyond it, if that is lower."""
    (starts, ways), found = rims.T, []
    for cells in range(1, _LEDGE + 1):
        ends = finder.in_column(
            finder.keys[starts] + cells * _SHIFTS[ways], points[starts, 1] - 1e-3
        )
        lands = (
            (ends >= 0) & free[ends] & (points[starts, 1] - points[ends, 1] < _DEEPEST * avatar.eye)
        )
        found.append(np.column_stack([starts, ends])[lands])
        starts, ways = starts[~lands], ways[~lands]
    return np.vstack(found)


def _are_open(model: Model, drops: np.ndarray, avatar: Avatar, memory: Memory) -> Job[np.ndarray]:
    """Whether the body gets from the ledge out over the landing, and then down."""
    r = min(_STOUT * avatar.radius, avatar.eye / 3)

    def test(items: np.ndarray) -> np.ndarray:
        start, end = items[:, 0], items[:, 1]
        over, knee = end * (1, 0, 1) + UP * start[:, 1:2], UP * (avatar.step / 2 + r)
        clear = ~model.rays.crosses(start + knee, over + knee)
        clear[clear] = ~model.rays.crosses(over[clear] + knee, end[clear] + knee)
        for spot in ((start + over) / 2, over, (over + end) / 2):
            for height in np.linspace(knee[1], avatar.eye - r, 3):
                clear[clear] = model.rays.is_clear(spot[clear] + UP * height, 0.99 * r)
        return clear

    reach = r + UP * avatar.eye
    return (
        yield from memory.recall(
            "drops", drops, (drops.min(axis=1) - reach, drops.max(axis=1) + reach), test, False
        )
    )


def _near_walls(model: Model, points: np.ndarray, avatar: Avatar) -> np.ndarray:
    """Seen from above, a wall is its edges. Cubes are marked along them, and looked up."""
    size = np.array([_NEAR_WALL * avatar.radius, avatar.eye, _NEAR_WALL * avatar.radius])
    walls = model.soup[np.abs(model.normals[:, 1]) < STEEPEST]
    first, last = (
        points.min(axis=0, initial=np.inf) - 2 * size,
        points.max(axis=0, initial=-np.inf) + 2 * size,
    )
    walls = walls[((walls.min(axis=1) < last) & (walls.max(axis=1) > first)).all(axis=1)] / size
    low, high = walls[..., 1].min(axis=1), walls[..., 1].max(axis=1)
    walls = walls[high - low > avatar.step / 2 / avatar.eye]
    low, high = np.floor(walls[..., 1].min(axis=1)), np.floor(walls[..., 1].max(axis=1))
    starts, lines = walls.reshape(-1, 3), (walls[:, [1, 2, 0]] - walls).reshape(-1, 3)
    counts = np.ceil(2 * np.linalg.norm(lines[:, ::2], axis=1)) + 1
    layers = (high - low + 1).repeat(3)
    if (counts * layers).sum() > _MOST_MARKS:  # then testing every place is quicker
        return np.ones(len(points), bool)
    edges, steps = runs((counts * layers).astype(np.int64))
    layer, step = np.divmod(steps, counts[edges])
    marks = np.floor(starts[edges] + lines[edges] * (step / counts[edges])[:, None])
    marks[:, 1] = low[edges // 3] + layer
    marks = marks[np.unique(voxel_keys(marks, 1), return_index=True)[1]]
    around = np.array([(x, y, z) for x in (-1, 0, 1) for y in (-1, 0) for z in (-1, 0, 1)])
    marked = (voxel_keys(marks, 1)[:, None] + voxel_keys(around, 1)).ravel()
    return np.isin(voxel_keys(np.floor(points / size), 1), marked)
