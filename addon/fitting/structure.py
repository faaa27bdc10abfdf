"""A building or a level as Ramps, floors and walls. Each is sought by itself."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.editing import OVERLAP
from ..core.grid import Grid
from ..core.jobs import Job, within
from ..core.kinds import Kind
from ..core.lengths import CLEAR_STEP, NOTICED
from ..core.level import Box, Level
from ..core.listed_ramps import boxes_of
from ..core.ramps import Ramp
from ..core.triangles import LEVEL
from ..simulation.bodies import UP
from ..simulation.footing import STEEPEST
from .climbs import aprons, cleared
from .config import Config
from .cover import Cover, Found
from .cracks import CHINK, bridged, cracks_in, holes_in, lapped
from .hidden import for_floors, for_walls
from .leaks import in_crests, in_floors, leaks_in
from .outside import Outside
from .regions import Regions
from .settling import footed, overhead, settled
from .skin import SPACING, UPRIGHT, Skin, joined
from .slopes import ramps_on
from .terrain import Terrain
from .viewers import Viewers
from .views import WELL_WITHIN, Task

_BACK = NOTICED  # radii: how thick a wall is made whose far side is not known
_AFLOAT, _SUNK = 0.1, 0.3  # floor tolerances that feet may be above a level floor, and sink into it
_KERB = 3  # radii of a region's width: feet sink into a narrower one by all of the tolerance
_SLAB = 2  # floor tolerances below where it is sought: a deeper box would take in lower floors
_UPHILL = 3  # spacings that a tread runs on under the next, so that no hole opens between them
_ON_TOP = 0.3  # tolerances: how far beside a floor's box its outline may lie
_UNDERFOOT = 0.01  # the same for the rest of a floor, which has to be over its box
_FLUSH = 0.2  # reaches that a Wall may stand out of a level floor
_NEAR = 1.5  # tolerances: a spot that allows less is within a stride or so of some body
_GRAIN = 0.07  # tolerances: less than what a box is well within its reach by
_CORE = 0.95  # reaches below a floor, where its box is sought
# Spots: less than the body's footprint, and a mug. Holes and leaks that matter are found afterward.
_FLOOR_SPECK, _WALL_SPECK = 3.5, 1.5
_BATCH = 100  # Walls that settle between two reports of progress


class Structure(NamedTuple):
    boxes: list[Box]
    ramps: list[Ramp]


def structure_of(
    skin: Skin, regions: Regions, land: Terrain, viewers: Viewers, config: Config
) -> Job[Structure]:
    avatar, outside = config.avatar, Outside(skin, regions, config.avatar.radius)

    def floors_of(own: Skin, afloat: float = _AFLOAT) -> Cover:
        return Cover(own, regions, floor_task(own, regions, outside, afloat, config))

    def walls_of(own: Skin) -> Cover:
        return Cover(own, regions, wall_task(own, outside, config))

    # A Ramp's foot rises into the air over a floor, so it is given all of the tolerance.
    sloping = floors_of(for_floors(skin, regions, viewers), afloat=1)
    yield 0.0
    floors, walls = floors_of(sloping.skin), walls_of(for_walls(skin, viewers))
    yield 0.0
    is_built = ~land.ground & config.has_ramps
    ramps = yield from within(ramps_on(sloping, walls, is_built, config), 0, 0.1)
    floors.leave(np.flatnonzero(skin.is_asked & ~sloping.is_own))
    del sloping  # its tables are large
    slopes = [box for own in ramps for box in boxes_of(own, avatar).boxes()]

    tops = yield from within(floors.boxes(), 0.1, 0.3)
    laid = slopes + [own.box._replace(kind=Kind.FLOOR) for own in tops]
    at = _at_edges(skin.carries & (skin.lids < np.inf), tops)
    job = holes_in(skin, at, laid, regions, config)
    holes = yield from within(job, 0.3, 0.32)
    patches = yield from within(_sealed(floors.skin, holes, floors_of), 0.32, 0.35)
    steps = [own.box._replace(kind=Kind.STEP) for own in patches]
    ground = regions.triangles[land.as_ground]
    yield 0.35
    steps += aprons(slopes, laid + steps, ground, viewers, config.floor_tolerance)

    found = yield from within(walls.boxes(), 0.35, 0.85)
    found = [own for own in found if not _is_buried(own, skin, land)]
    is_shut = _allow_no_crack(skin, config) & ~land.as_ground[skin.faces]
    bodies: list[Box] = []
    for first in range(0, len(found), _BATCH):
        bodies += settled(found[first : first + _BATCH], skin, laid + steps, regions, land, avatar)
        yield 0.86
    is_lowered = [box is not own.box for box, own in zip(bodies, found)]
    at = _at_edges(is_shut, [own for own, is_low in zip(found, is_lowered) if not is_low])
    bodies = footed(bodies, regions, outside, config.wall_tolerance * config.looseness)
    cracks = yield from within(cracks_in(skin, at, slopes + bodies, regions, config), 0.86, 0.89)
    bodies = overhead(cleared(bodies, laid + steps, ground, viewers), found, viewers.places, avatar)
    job = leaks_in(skin, slopes + bodies, regions, land, viewers, config)
    leaks = yield from within(job, 0.89, 0.9)
    cracks = joined([cracks, leaks])
    seals = yield from within(_sealed(walls.skin, cracks, walls_of), 0.9, 0.98)
    seals = [own for own in seals if cracks.weights[own.covered - len(skin)].sum() >= CHINK]
    seals = [own for own in seals if not outside.enters_a_slit(own.box)]
    seals += in_crests(tops, leaks, config) + in_floors(tops, leaks, config)
    more = settled(
        seals, joined([skin, cracks]), laid + steps, regions, land, avatar, are_seals=True
    )
    more = footed(more, regions, outside, config.wall_tolerance * config.looseness)
    bodies += overhead(cleared(more, laid + steps, ground, viewers), seals, viewers.places, avatar)
    bodies = lapped(bodies, slopes, config.least_opening)
    yield 0.99
    boxes = _with_kinds(tops, bodies, skin, config) + steps
    return Structure(bridged(boxes, slopes, avatar), ramps)


def _sealed(skin: Skin, more: Skin, cover_of: Callable[[Skin], Cover]) -> Job[list[Found]]:
    """Boxes for the further spots alone."""
    if not len(more):
        return []
    cover = cover_of(joined([skin, more]))
    cover.only_from(len(skin), CHINK)
    return (yield from cover.boxes())


def _is_buried(wall: Found, skin: Skin, land: Terrain) -> bool:
    """It lies in a floor, and is only near the feet of walls, whose own boxes will go down."""
    rows = wall.covered
    heights = skin.points[rows, 1]
    is_foot = heights > wall.box.span()[1][1] - _FLUSH * skin.reach[rows]
    is_foot &= (np.abs(skin.normals[rows, 1]) < STEEPEST) & (skin.lids[rows] > heights)
    return bool((is_foot & ~land.as_ground[skin.faces[rows]]).all())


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


def _backs(skin: Skin, config: Config) -> np.ndarray:
    return np.where(skin.is_wall, skin.depths, np.maximum(_BACK * config.avatar.radius, skin.reach))


def _specks(skin: Skin, most: float, config: Config) -> np.ndarray:
    """Far from players, a spot or two may be a whole crate. What a designer picks has none."""
    most *= skin.is_asked.all()
    return most * (SPACING * config.wall_tolerance / skin.spacings).clip(max=1) ** 2


def floor_task(
    skin: Skin, regions: Regions, outside: Outside, afloat: float, config: Config
) -> Task:
    """A floor's box pushes nobody, so only the height of its top matters."""
    tolerance, is_up = config.floor_tolerance, skin.normals[:, 1] > STEEPEST
    is_level = skin.normals[:, 1] > LEVEL
    above = np.where(is_level, afloat, 1) * tolerance
    lower = np.where(is_up, skin.slack / skin.normals[:, 1].clip(STEEPEST) - above, 0)
    higher = (skin.ahead / 2 - skin.slack - 2 * skin.air).clip(0, config.avatar.eye / 2)
    is_kerb = regions.widths[skin.faces] < _KERB * config.avatar.radius
    reach = np.where(is_level & ~is_kerb, _SUNK, 1) * tolerance
    beside = np.where(skin.weights < 1, _ON_TOP, _UNDERFOOT) * config.wall_tolerance
    return Task(
        skin.carries.copy(),
        skin.points,
        skin.points - UP * _CORE * reach[:, None],
        np.broadcast_to(UP, skin.points.shape),
        reach,
        beside,
        np.where(skin.normals[:, 1] < -STEEPEST, -1, skin.air),
        np.column_stack([lower * skin.carries, higher * skin.carries]),
        _backs(skin, config) * is_up,
        _UPHILL * skin.spacings * (skin.carries & (skin.normals[:, 1] < LEVEL)),
        outside.of_floor,
        _specks(skin, _FLOOR_SPECK, config),
        _GRAIN * config.wall_tolerance,
        _SLAB * tolerance,
    )


def wall_task(skin: Skin, outside: Outside, config: Config) -> Task:
    """Where the way rises, the surface is taken to be sunk until it pushes no climber."""
    heights = skin.points[:, 1]
    sunk = (heights - skin.lids).clip(0)
    points = skin.points - UP * sunk[:, None]
    # Nor does a Wall stand out of a level floor, to be lowered later from what it had covered.
    lids = np.minimum(
        skin.lids, np.where(skin.normals[:, 1] > LEVEL, heights + _FLUSH * skin.reach, np.inf)
    )
    lower = np.where(skin.carries, (heights + skin.slack - lids).clip(0), 0)
    depths = WELL_WITHIN * np.minimum(skin.reach, skin.depths / 2)
    return Task(
        skin.stops.copy(),
        points,
        points - skin.normals * depths[:, None],
        skin.normals,
        skin.reach,
        np.where(sunk > 0, skin.reach, skin.beside),
        skin.air,
        np.column_stack([lower, 0 * lower]),
        _backs(skin, config),
        np.zeros(len(skin)),
        outside.of_wall,
        _specks(skin, _WALL_SPECK, config),
        _GRAIN * config.wall_tolerance,
    )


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
            if is_flat and is_level and beside.max() < _ON_TOP * config.wall_tolerance:
                bodies[row] = bodies[row]._replace(kind=Kind.SOLID)
                break
        else:
            is_wide = top.size[::2].min() > 2 * config.avatar.radius
            low[1] = max(low[1], high[1] - _BACK * 2 * config.avatar.radius)
            kind = Kind.FLOOR if is_flat and is_wide else Kind.STEP
            found.append(Box.spanning(low, high, top.yaw, kind))
    return bodies + found
