"""A building or a level as Ramps, floors and walls. Each is sought by itself."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.editing import OVERLAP
from ..core.grid import Grid
from ..core.jobs import Job, in_batches, within
from ..core.kinds import CARRIES, Kind
from ..core.lengths import CLEAR_STEP
from ..core.level import Box, Level
from ..core.listed_ramps import boxes_of
from ..core.ramps import Ramp
from ..core.triangles import LEVEL, UPRIGHT
from ..simulation.bodies import UP
from ..simulation.footing import STEEPEST
from ..simulation.rays import BoxRays
from .climbs import aprons, cleared
from .config import Config
from .cover import Cover, Found
from .cracks import CHINK, cracks_in, lapped
from .crests import in_crests
from .headroom import overhead
from .hidden import for_floors, for_walls
from .holes import bridged, holes_in, pitfalls_in
from .leaks import in_floors, leaks_in
from .outside import Outside
from .regions import Regions
from .settling import footed, settled
from .site import near_others
from .skin import Skin, joined
from .slopes import Slopes, leave_to, lids_beyond, off_flights, ramps_on
from .tasks import AFLOAT, BACK, FLUSH, ON_TOP, floor_task, wall_task
from .terraces import in_terraces
from .terrain import Terrain
from .viewers import Viewers

_NEAR = 1.5  # tolerances: a spot that allows less is within a stride or so of some body
_BATCH = 60  # Walls that settle between two reports of progress


class Structure(NamedTuple):
    boxes: list[Box]
    ramps: list[Ramp]
    outside: Outside  # for the stages that go on to grow these boxes


class _Floors(NamedTuple):
    """What the Walls settle under."""

    boxes: list[Box]
    slopes: list[Box]  # those of them that are the Ramps'
    rays: BoxRays


def structure_of(
    skin: Skin, regions: Regions, land: Terrain, viewers: Viewers, config: Config
) -> Job[Structure]:
    build, avatar = _Build(skin, regions, land, viewers, config), config.avatar
    yield 0.0
    (ramps, treads), on_ramps, found = yield from within(build.ramps_and_walls(), 0, 0.6)
    skin, slopes = build.skin, [box for own in ramps for box in boxes_of(own, avatar).boxes()]
    tops = yield from within(build.floors(on_ramps), 0.6, 0.8)
    laid = slopes + treads + [own.box._replace(kind=Kind.FLOOR) for own in tops]
    steps = yield from within(build.steps(tops, ramps, laid), 0.8, 0.85)
    laid += [own._replace(kind=Kind.FLOOR) for own in steps]  # or they would pass for a flight
    floors = _Floors(laid, slopes, BoxRays(Level.of(laid), CARRIES))
    walls, cracks = yield from within(build.settled(found, floors), 0.85, 0.89)
    job = leaks_in(skin, slopes + walls, regions, land, viewers, config)
    leaks = off_flights((yield from within(job, 0.89, 0.9)), ramps)
    walls += yield from within(build.seals(cracks, leaks, tops, floors), 0.9, 0.98)
    boxes = _with_kinds(tops, walls, skin, config) + treads + steps
    yield 0.99
    return Structure(bridged(boxes, slopes, avatar), ramps, build.outside)


class _Build:
    """A Cover's tables are larger than the skin, so none outlasts the step that it is for."""

    def __init__(
        self, skin: Skin, regions: Regions, land: Terrain, viewers: Viewers, config: Config
    ) -> None:
        self.skin, self.regions, self.land = skin, regions, land
        self.viewers, self.config = viewers, config
        far = regions.triangles[~near_others(regions.triangles, land.boxless, config.avatar)]
        lifts = partial(viewers.are_lifted_to, least=config.floor_tolerance)
        self.outside = Outside(skin, regions, config.avatar.radius, far, lifts)
        self.ground = regions.triangles[land.as_ground]
        self.floor_skin = for_floors(skin, regions, viewers)
        self.wall_skin = for_walls(skin, viewers)

    def _floors_of(self, skin: Skin, afloat: float = AFLOAT) -> Cover:
        task = floor_task(skin, self.regions, self.outside, afloat, self.config)
        return Cover(skin, self.regions, task)

    def _walls_of(self, skin: Skin) -> Cover:
        return Cover(skin, self.regions, wall_task(skin, self.regions, self.outside, self.config))

    def ramps_and_walls(self) -> Job[tuple[Slopes, np.ndarray, list[Found]]]:
        """The slopes, the spots that they carry, and the Walls before they settle."""
        # A Ramp's foot rises into the air over a floor, so it is given all of the tolerance.
        sloping = self._floors_of(self.floor_skin, afloat=1)
        yield 0.0
        walls, is_built = self._walls_of(self.wall_skin), ~self.land.ground & self.config.has_ramps
        yield 0.0
        ramps = yield from within(ramps_on(sloping, walls, is_built, self.config), 0, 0.15)
        if ((lids := lids_beyond(ramps.ramps, walls, self.config)) != self.skin.lids).any():
            self.skin, self.wall_skin = (replace(own, lids=lids) for own in (self.skin, walls.skin))
            del walls  # before the next is made
            yield 0.15
            walls = self._walls_of(self.wall_skin)
        for ramp in ramps.ramps:
            leave_to(ramp, walls)
        found = yield from within(walls.boxes(), 0.15, 1)
        found = [own for own in found if not self._is_buried(own, self.skin)]
        return ramps, np.flatnonzero(self.skin.is_asked & ~sloping.is_own), found

    def floors(self, on_ramps: np.ndarray) -> Job[list[Found]]:
        floors = self._floors_of(self.floor_skin)
        floors.leave(on_ramps)
        return (yield from floors.boxes())

    def steps(self, tops: list[Found], ramps: list[Ramp], laid: list[Box]) -> Job[list[Box]]:
        """Over the holes that the floors leave, and before Ramps."""
        skin, config = self.skin, self.config
        at = _at_edges(skin.carries & (skin.lids < np.inf), tops)
        search = holes_in(skin, at, laid, self.regions, self.viewers, config)
        holes = yield from within(search, 0, 0.4)
        at = np.flatnonzero(skin.is_asked & ~self.land.as_ground[skin.faces])
        pitfalls = yield from within(pitfalls_in(skin, at, laid, self.viewers, config), 0.4, 0.5)
        bare = joined([holes, pitfalls])
        patches = yield from within(_sealed(self.floor_skin, bare, self._floors_of), 0.5, 0.9)
        steps = [own.box._replace(kind=Kind.STEP) for own in patches]
        job = aprons(ramps, laid + steps, self.ground, self.viewers)
        return steps + (yield from within(job, 0.9, 1))

    def settled(self, found: list[Found], floors: _Floors) -> Job[tuple[list[Box], Skin]]:
        """The Walls, and the cracks between them."""
        skin, regions, config = self.skin, self.regions, self.config
        walls = yield from within(self._settled(found, skin, floors.rays), 0, 0.3)
        is_shut = _allow_no_crack(skin, config) & ~self.land.as_ground[skin.faces]
        # Through a thin roof or a gable up there, a shot only gets to the sky.
        is_shut &= (skin.points[:, 1] < self.viewers.highest_shot) | ~(skin.is_sheet | skin.is_wall)
        stayed = set(map(id, walls))
        at = _at_edges(is_shut, [own for own in found if id(own.box) in stayed])
        walls = self._footed(walls)
        job = cracks_in(skin, at, floors.slopes + walls, regions, config)
        cracks = yield from within(job, 0.3, 0.9)
        return (yield from within(self._cleared(walls, floors), 0.9, 1)), cracks

    def seals(
        self, cracks: Skin, leaks: Skin, tops: list[Found], floors: _Floors
    ) -> Job[list[Box]]:
        skin, gaps, config = self.skin, joined([cracks, leaks]), self.config
        found = yield from within(_sealed(self.wall_skin, gaps, self._walls_of), 0, 0.8)
        both = joined([skin, gaps])
        found = [own for own in found if gaps.weights[own.covered - len(skin)].sum() >= CHINK]
        found = [own for own in found if not self._is_buried(own, both)]
        found = [own for own in found if not self.outside.enters_a_slit(own.box)]
        found += in_crests(tops, leaks, floors.rays, config.avatar)
        found += in_floors(tops, leaks, config) + in_terraces(tops, skin, leaks, self.viewers)
        job = self._settled(found, both, floors.rays, are_seals=True)
        walls = self._footed((yield from within(job, 0.8, 0.9)))
        return (yield from within(self._cleared(walls, floors), 0.9, 1))

    def _is_buried(self, wall: Found, skin: Skin) -> bool:
        """It lies in a floor, and is only near the feet of walls, whose own boxes will go down."""
        rows = wall.covered
        heights, reach = skin.points[rows, 1], skin.reach[rows].clip(self.config.wall_tolerance)
        is_foot = heights > wall.box.span()[1][1] - FLUSH * reach
        is_foot &= (np.abs(skin.normals[rows, 1]) < STEEPEST) & (skin.lids[rows] > heights)
        return bool((is_foot & ~self.land.as_ground[skin.faces[rows]]).all())

    def _settled(
        self, found: list[Found], skin: Skin, carriers: BoxRays, are_seals: bool = False
    ) -> Job[list[Box]]:
        rest = skin, carriers, self.regions, self.land, self.config.avatar, are_seals
        parts = yield from in_batches(lambda at: settled(found[at], *rest), len(found), _BATCH)
        return [wall for part in parts for wall in part]

    def _footed(self, walls: list[Box]) -> list[Box]:
        tolerance = self.config.wall_tolerance * self.config.looseness
        return footed(walls, self.regions, self.outside, tolerance)

    def _cleared(self, walls: list[Box], floors: _Floors) -> Job[list[Box]]:
        """Lapped first, since a Wall that grows may get into a climber's way."""
        walls = lapped(walls, floors.slopes, self.config.least_opening)
        walls = yield from cleared(walls, floors.boxes, self.ground, self.viewers)
        return overhead(walls, self.viewers.places, self.config.avatar, floors.boxes)


def _sealed(skin: Skin, more: Skin, cover_of: Callable[[Skin], Cover]) -> Job[list[Found]]:
    """Boxes for the further spots alone."""
    if not len(more):
        return []
    both = joined([skin, more])
    yield 0.0
    cover = cover_of(both)
    cover.only_from(len(skin), CHINK)
    return (yield from cover.boxes())


def _allow_no_crack(skin: Skin, config: Config) -> np.ndarray:
    """Broad walls and screens. Far from players, only those that a shot can come out of again."""
    is_sheet = skin.is_sheet & skin.is_seen
    is_screen = is_sheet & (np.abs(skin.normals[:, 1]) < UPRIGHT)
    is_near = skin.reach < _NEAR * config.tolerance_at(np.zeros(1))
    is_shut = is_sheet | (skin.lids > skin.points[:, 1]) & (skin.is_wall | is_near)
    return is_shut & skin.stops & ((skin.beside < skin.reach) | is_screen)


def _at_edges(among: np.ndarray, found: list[Found]) -> np.ndarray:
    """The spots whose square no one box covers."""
    inner = np.concatenate([np.empty(0, np.int64), *(own.inner for own in found)])
    return np.setdiff1d(np.flatnonzero(among), inner)


def _with_kinds(tops: list[Found], bodies: list[Box], skin: Skin, config: Config) -> list[Box]:
    """A wall that does all of a flat floor's work becomes Solid in its place. A tread of a slope
    does more than its spots show: it runs on under the next."""
    level, found = Level.of(bodies), []
    spare = (1 - CLEAR_STEP) * config.avatar.step / 2 + 1e-6  # from any lower, a climb may jam
    grid = Grid(level.bounds[0] - OVERLAP, level.bounds[1] + OVERLAP, np.arange(len(level)))
    for top, rows, _ in tops:
        points, (low, high) = skin.points[rows], top.span()
        is_flat = (skin.normals[rows, 1] > LEVEL).mean() > 0.5
        for row in grid.within(*(points[0] + np.array([[-1], [1]]) * config.floor_tolerance)):
            local = bodies[row].local(points) - UP * bodies[row].size / 2
            beside = np.abs(local[:, ::2]) - bodies[row].size[::2] / 2
            is_level = -spare < level.bounds[1][row, 1] - high[1] < config.floor_tolerance / 4
            if is_flat and is_level and beside.max() < ON_TOP * config.wall_tolerance:
                bodies[row] = bodies[row]._replace(kind=Kind.SOLID)
                break
        else:
            is_wide = top.size[::2].min() > 2 * config.avatar.radius
            low[1] = max(low[1], high[1] - BACK * 2 * config.avatar.radius)
            kind = Kind.FLOOR if is_flat and is_wide else Kind.STEP
            found.append(Box.spanning(low, high, top.yaw, kind))
    return bodies + found
