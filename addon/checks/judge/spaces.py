"""Where players can be on the model: its rooms, yards and roofs, and the ways between them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...core.avatar import Avatar, Point
from ...core.chance import keys_of
from ...core.graph import closure, components
from ...core.grid import runs, voxel_keys
from ...core.jobs import Job, in_batches, within
from ...core.lengths import DEEPEST_FALL, LEAST_SPACE
from ...simulation import footing
from ...simulation.bodies import UP
from ...simulation.columns import NUDGE, SHIFTS, Columns
from ...simulation.finder import Finder
from ...simulation.footing import STEEPEST, WAYS
from . import sides
from .extent import cut_edges, without_bare_ground
from .footholds import footholds_of
from .lattice import lattice_of
from .leaps import are_sure, hops, leaps
from .memory import Memory, bounds_of
from .model import Model

CELL = 0.9  # radii between places: a door that the player fits has one, and no wall fits between
_COARSE = 1.2  # radii between places, from which a door or a small room may be missed
_STOUT = 1.05  # radii: a way that the player only just fits need not be there on the boxes
_NEAR_WALL = 1.6  # radii: farther from any wall than this, a place is roomy without a test
_MOST_PLACES = 600_000  # with what the other checks hold, this stays under 1 GB
_LEDGE = 3  # cells beyond a brink, within which a player who walks off it lands
_FALL = 1.5  # radii between the balls that a fall is tried with: no gap of 1.3 radii lets them by
_MOST_MARKS = 2_000_000  # along the walls
_BATCH = 100_000  # strides between two looks at the keyboard
_DECIMALS = 6  # of how far a place is moved


@dataclass(frozen=True, eq=False)
class Spaces:
    """Each array has a value for each place, unless it holds pairs of places."""

    lattice: Columns
    finder: Finder
    seeds: np.ndarray  # for what is left to chance there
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
    landings: np.ndarray  # where jumps lead into the spaces that no walk or fall does
    played: np.ndarray
    links: np.ndarray  # pairs: the drops, and the jumps that may be possible
    in_reach: np.ndarray  # played, or to be got to by those
    usual: np.ndarray  # roomy, gentle and reached with no fall: where most of a game is spent
    zones: list[np.ndarray]  # the parts of `played` that are tried in full, each for itself

    @property
    def cell(self) -> float:
        return self.lattice.cell

    def is_coarse(self, avatar: Avatar) -> bool:
        return self.cell > _COARSE * avatar.radius

    def only(self, which: np.ndarray) -> "Spaces":
        if which is self.played:
            return self
        rims = self.rims[which[self.rims[:, 0]]]
        return replace(self, played=self.played & which, usual=self.usual & which, rims=rims)

    def played_under(self, points: np.ndarray) -> np.ndarray:
        at = self.finder.under(points)
        return np.where(np.append(self.played, False)[at], at, -1)


def spaces_of(
    model: Model, avatar: Avatar, plane: float | None, spawns: list[Point], memory: Memory
) -> Job[Spaces]:
    faces, ground = None, model.faces.areas[model.first_of_terrain :].sum()
    if is_cut := ground > _MOST_PLACES / 2 * (CELL * avatar.radius) ** 2:
        faces = without_bare_ground(model, spawns, avatar)
    job = _spaces_on(faces, is_cut, model, avatar, plane, spawns, memory, "places")
    spaces = yield from within(job, 0, 0.9)
    if not spaces.is_coarse(avatar) or not spaces.in_reach.any():
        return spaces
    # Most of a model that is too large for the lattice is scenery, so try again without that.
    feet, margin = spaces.feet[spaces.in_reach], _LEDGE * spaces.cell + avatar.eye
    near = model.faces.within(feet.min(axis=0) - margin, feet.max(axis=0) + margin)
    if is_cut or model.faces.areas[near].sum() > model.area / 2:
        return spaces
    job = _spaces_on(near, False, model, avatar, plane, spawns, memory, "places near")
    return (yield from within(job, 0.9, 1))


def _spaces_on(
    faces: np.ndarray | None,
    is_cut: bool,
    model: Model,
    avatar: Avatar,
    plane: float | None,
    spawns: list[Point],
    memory: Memory,
    name: str,
) -> Job[Spaces]:
    """On some of the model's faces, or on all. Ground that `is_cut` goes on beyond them."""
    chosen = model.faces if faces is None else model.faces.only(faces)
    lattice = lattice_of(chosen, CELL * avatar.radius, plane, _MOST_PLACES, memory, name)
    if faces is not None:
        lattice = lattice._replace(faces=np.append(faces, -1)[lattice.faces])
    yield 0.1
    stands, upness = footing.standable(lattice, model.normals, avatar)
    edges = cut_edges(lattice, model)[stands] if is_cut else np.zeros(stands.sum(), bool)
    laid, lattice, upness = lattice.keys, lattice.only(np.flatnonzero(stands)), upness[stands]
    tilts = footing.tilts_of(lattice, model.faces, avatar)
    onward, crest, trough, rails, inland, borders = yield from within(
        footholds_of(lattice, upness, tilts, avatar, memory, f"{name} footholds"), 0.1, 0.25
    )
    points, count, finder = lattice.points, len(upness), Finder(lattice)
    strides, ways = _strides(onward, ~rails)
    field = lattice.field_goes_on(borders, laid)
    if is_cut:
        lattice = lattice._replace(is_field=lattice.is_field | edges)
    yield 0.25

    # Finding room for the body takes longest, so it is done only beside walls, and in reach.
    free, starts = ~rails, _under_spawns(finder, points, ~rails, spawns, avatar)
    if len(starts):
        rims = _rims(strides, ways, free)
        drops = _ledges(finder, points, rims, free, avatar)
        labels = components(count, *np.vstack([strides, _across(points, field, edges)]).T)
        yield 0.3
        every = (
            drops,
            hops(points, drops, avatar),
            leaps(model, points, labels, rims, avatar, memory, f"{name} rough leaps"),
        )
        free &= closure(labels, starts, np.vstack(every))
    feet, free, roomy = yield from within(
        _with_room(model, points, crest, free, inland, avatar, memory, name), 0.3, 0.8
    )
    is_open = free[strides[:, 0]] & free[strides[:, 1]]
    strides, ways = strides.compress(is_open, 0), ways[is_open]
    walled = in_batches(
        lambda at: footing.is_walled(model.rays, feet, strides[at], avatar), len(strides), _BATCH
    )
    is_open = ~np.concatenate((yield from within(walled, 0.8, 0.8)))
    strides, ways = strides.compress(is_open, 0), ways[is_open]
    roomy &= np.bincount(strides.ravel(), None, count) >= len(WAYS)
    rims, far_links = _rims(strides, ways, free), _across(points, field & free, edges & free)
    drops = _ledges(finder, points, rims, free, avatar)
    job = _are_open(model, feet[drops], avatar, memory, name)
    drops = drops[(yield from within(job, 0.85, 0.95))]

    areas = components(count, *np.vstack([strides, far_links]).T)
    starts = _under_spawns(finder, points, free, spawns, avatar, np.bincount(areas)[areas])
    yield 0.95
    climbs = np.vstack([drops, hops(feet, drops, avatar)])
    links = np.vstack(
        [climbs, jumps := leaps(model, feet, areas, rims, avatar, memory, f"{name} leaps")]
    )
    landings = starts[:0]
    if len(starts):
        walked, played = closure(areas, starts, drops[:0]), closure(areas, starts, drops)
        jumps = jumps[~played[jumps[:, 1]] & closure(areas, starts, links)[jumps[:, 0]]]
        job = are_sure(model, feet[jumps], avatar, memory, name)
        sure = np.vstack([climbs, jumps[(yield from within(job, 0.95, 1))]])
        sizes = np.bincount(areas)[areas] * (lattice.cell / avatar.radius) ** 2
        jumped = closure(areas, starts, sure)
        is_space = jumped & ~played & (sizes >= LEAST_SPACE)
        sure = sure[jumped[sure[:, 0]] & (areas[sure[:, 0]] != areas[sure[:, 1]])]
        landings, played = np.unique(sure[is_space[sure[:, 1]], 1]), played | is_space
        zones = [played]
    else:
        played, zones = sides.likely_played(model, lattice, areas, links, free, roomy, avatar)
        walked = played
    usual = roomy & walked & (crest - trough < sides.GENTLE * lattice.cell)
    in_reach = closure(areas, np.flatnonzero(played), links) & free
    rims = rims[played[rims[:, 0]]]
    return Spaces(
        lattice,
        finder,
        keys_of(points),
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
        landings,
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
    name: str,
) -> Job[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The places moved clear of the walls, which of them are free, and which are roomy."""
    stout, nudge = replace(avatar, radius=_STOUT * avatar.radius), NUDGE * CELL * avatar.radius
    reach = 4 * avatar.radius + UP * 2 * avatar.eye

    def recall(
        what: str, items: np.ndarray, work: Callable[[np.ndarray], np.ndarray], *batch: int
    ) -> Job[np.ndarray]:
        touched = memory.is_touched(items, items, reach, by_boxes=False)
        return memory.recall(f"{name} {what}", items, touched, work, *batch)

    def make_room(items: np.ndarray) -> np.ndarray:
        found = footing.make_room(model.rays, items[:, :3], items[:, 3], stout, nudge)
        # Which of two equally near faces a tree finds must not change the hash of a place.
        moves = (found[0] - items[:, :3]).round(_DECIMALS)
        return np.column_stack([items[:, :3] + moves, *found[1:]])

    at = np.flatnonzero(among)
    # All at once, or a long wall would be marked out again for each batch.
    job = recall(
        "walled", points.take(at, 0), lambda own: _near_walls(model, own, avatar), len(at) + 1
    )
    at = at[(yield from within(job, 0, 0.1)) | ~inland[at]]
    room = yield from within(
        recall("room", np.column_stack([points.take(at, 0), crest[at]]), make_room), 0.1, 1
    )
    feet, free, roomy = points.copy(), among.copy(), among.copy()
    feet[at], free[at], roomy[at] = room[:, :3], room[:, 3] > 0, room[:, 4] > 0
    return feet, free, roomy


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


def _across(points: np.ndarray, field: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Joins the borders of each level field, and all the edges of Ground that is cut."""
    at = np.flatnonzero(edges)
    return np.vstack([footing.across_field(points, field), np.column_stack([at[:-1], at[1:]])])


def _strides(onward: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of free places that one joins, and which of WAYS it takes."""
    at = np.flatnonzero(np.append(free, False).take(onward.ravel()) & free.repeat(len(WAYS)))
    return np.column_stack([at >> 2, onward.take(at)]), at & 3


def _rims(strides: np.ndarray, ways: np.ndarray, free: np.ndarray) -> np.ndarray:
    ends = free.repeat(len(WAYS))
    ends[strides[:, 0] << 2 | ways] = ends[strides[:, 1] << 2 | ways ^ 2] = False
    return np.column_stack(np.divmod(np.flatnonzero(ends), len(WAYS)))


def _ledges(
    finder: Finder, points: np.ndarray, rims: np.ndarray, free: np.ndarray, avatar: Avatar
) -> np.ndarray:
    """From each rim to the first free place beyond it, if that is lower."""
    (starts, ways), found = rims.T, []
    for cells in range(1, _LEDGE + 1):
        ends = finder.in_column(
            finder.keys[starts] + cells * SHIFTS[ways], points[starts, 1] - 1e-3
        )
        lands = (
            (ends >= 0)
            & free[ends]
            & (points[starts, 1] - points[ends, 1] < DEEPEST_FALL * avatar.eye)
        )
        found.append(np.column_stack([starts, ends])[lands])
        starts, ways = starts[~lands], ways[~lands]
    drops = np.vstack(found)
    return drops.take(np.argsort(drops[:, 0], kind="stable"), 0)


def _are_open(
    model: Model, drops: np.ndarray, avatar: Avatar, memory: Memory, name: str
) -> Job[np.ndarray]:
    """Whether the body gets from the ledge out over the landing, and then down."""
    r = min(_STOUT * avatar.radius, avatar.eye / 3)

    def test(items: np.ndarray) -> np.ndarray:
        start, end = items[:, 0], items[:, 1]
        over, knee = end * (1, 0, 1) + UP * start[:, 1:2], UP * (avatar.step / 2 + r)
        clear = ~model.rays.crosses(start + knee, over + knee)
        clear[clear] = ~model.rays.crosses(over[clear] + knee, end[clear] + knee)
        for spot in ((start + over) / 2, over):
            for height in np.linspace(knee[1], avatar.eye - r, 3):
                clear[clear] = model.rays.is_clear(spot[clear] + UP * height, 0.99 * r)
        # All the way down, since a line passes between the bars of a grating.
        rows, steps = runs(((over - end)[:, 1] / (_FALL * r)).astype(np.int64) * clear)
        spots = over[rows] + knee - np.outer(steps + 1, UP) * _FALL * r
        clear[rows[~model.rays.is_clear(spots, 0.99 * r)]] = False
        return clear

    touched = memory.is_touched(*bounds_of(drops), r + UP * avatar.eye, by_boxes=False)
    return (yield from memory.recall(f"{name} drops", drops, touched, test))


def _near_walls(model: Model, points: np.ndarray, avatar: Avatar) -> np.ndarray:
    """Seen from above, a wall is its edges. Cubes are marked along them, and looked up."""
    size = np.array([_NEAR_WALL * avatar.radius, avatar.eye, _NEAR_WALL * avatar.radius])
    first, last = (
        points.min(axis=0, initial=np.inf) - 2 * size,
        points.max(axis=0, initial=-np.inf) + 2 * size,
    )
    rows = model.faces.within(first, last)
    walls = model.soup[rows[np.abs(model.normals[rows, 1]) < STEEPEST]] / size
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
