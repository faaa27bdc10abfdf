"""Underfoot: what walking asks of the skin. Floors carry, risers give way, and cliffs stop."""

from dataclasses import replace

import numpy as np

from ..core.editing import OVERLAP
from ..core.graph import near_groups
from ..core.jobs import Job, in_batches, within
from ..core.lengths import CLEAR_STEP, LEAST_FLOOR, LEAST_SPACE, SURE_STEP
from ..core.level import turn
from ..core.triangles import LEVEL
from ..simulation.bodies import UP
from ..simulation.footing import SHEER, STEEPEST, WAYS
from ..simulation.nearest import Nearest
from ..simulation.rays import MeshRays
from .config import Config
from .regions import Regions
from .settling import PROUD
from .skin import Skin
from .viewers import Viewers
from .ways import LEAST_DECK

_BY_PLACE = 1.9  # radii: no place is nearer to a corner of a floor
_BY_COLUMN = 1.5  # cells: the same, where places lie farther apart
_TRODDEN = 1.0  # radii from a place: on uneven ground the player's middle gets no farther
_TOUCHED = 1.3  # radii: the body, a frame's stride, and what falls between eight tries around it
_GAP = 1  # radii: over a gap between two treads, a climber is still as low as the last
_LEAST_PERCH = 0.7  # square radii: nobody lands on a mug
_FLAT_TOP = 0.97  # of a normal's height: on a perch, such as a table, only this much is stood on
_LOW = 0.5  # eye heights: nobody treads on a slope that has something this near above it
_SHEET = 3  # spots of a floor that are seen from below: fewer show only through a crack
_STAIRHEAD = 14  # radii: a shot that enters a floor this near to stairs may come out of them
_FRAYED = 1.5  # cells: about the diagonal of one
_BATCH = 20_000  # spots between two reports of progress
_SUNKEN = 0.7  # radii that a box may lie within a cliff, which stops shots by itself


def with_footing(skin: Skin, regions: Regions, viewers: Viewers, config: Config) -> Job[Skin]:
    """Says which spots are walked on, and how high a box may be where the way rises."""
    avatar, labels, heights = config.avatar, regions.labels[skin.faces], skin.points[:, 1]
    areas = regions.totals[skin.faces] / avatar.radius**2
    job = in_batches(
        lambda at: _trodden(skin.take(at), regions, viewers, config), len(skin), _BATCH
    )
    carries, lids = map(np.concatenate, zip(*(yield from within(job, 0, 0.6))))
    # Open field has no places, and is walked on all the same.
    is_floor = (skin.normals[:, 1] > LEVEL) & np.isin(labels, labels[carries])
    carries |= is_floor & (skin.ahead > avatar.eye)

    # A shot that enters a level floor leaves by some other face, so the floor needs no Wall.
    is_floor &= areas > LEAST_DECK
    is_floor &= np.bincount(labels, skin.is_sheet & skin.is_seen)[labels] < _SHEET
    is_sunk = lids < heights - avatar.step / 4
    sunk, at = skin.points[is_sunk], np.flatnonzero(is_floor)
    if len(sunk):
        nearest, below = Nearest(sunk), skin.points[at] - UP * avatar.eye
        job = in_batches(lambda part: nearest.to(below[part]), len(at), _BATCH)
        rows, distances = map(np.concatenate, zip(*(yield from within(job, 0.6, 0.8))))
        is_lower = sunk[rows, 1] <= heights[at] - avatar.step
        is_floor[at] = ~is_lower | (distances > _STAIRHEAD * avatar.radius)
    at = np.flatnonzero(carries & (skin.normals[:, 1] > LEVEL) & ~is_floor)
    search = _behind_nosings(skin.take(at), is_sunk[at], labels[at], viewers.places.cell)
    is_floor[at] = yield from within(search, 0.8, 1)

    hung = (heights - lids + config.floor_tolerance).clip(0) * (skin.normals[:, 1] < -STEEPEST)
    slack = skin.slack + hung  # a thin way's Walls hang below it
    return replace(skin, carries=carries, stops=skin.stops & ~is_floor, lids=lids, slack=slack)


def _behind_nosings(
    treads: Skin, is_sunk: np.ndarray, labels: np.ndarray, cell: float
) -> Job[np.ndarray]:
    """The spots next to the sunk edge of a level tread, which ask for no Wall. That edge follows
    the survey's lattice, so a Wall that had to meet it would fray into slivers."""
    if not is_sunk.any():
        return is_sunk
    nosings = Nearest(treads.points[is_sunk])
    job = in_batches(lambda part: nosings.to(treads.points[part]), len(treads), _BATCH)
    rows, gaps = map(np.concatenate, zip(*(yield from job)))
    return ~is_sunk & (labels[is_sunk][rows] == labels) & (gaps < _FRAYED * cell + treads.spacings)


def _trodden(
    skin: Skin, regions: Regions, viewers: Viewers, config: Config
) -> tuple[np.ndarray, np.ndarray]:
    """Which spots carry a player at some place, and their lids."""
    avatar, places, ways, r = config.avatar, viewers.places, viewers.ways, config.avatar.radius
    carries, lids = np.zeros(len(skin), bool), skin.lids.copy()
    if not len(viewers.played):
        return carries, lids
    at = np.flatnonzero(viewers.remoteness(skin.points) < r)
    points, normals, faces = skin.points[at], skin.normals[at], skin.faces[at]
    near, is_up = viewers.place_at(points), normals[:, 1] > STEEPEST
    offsets = points - places.feet[near]
    aside = np.hypot(*offsets[:, ::2].T)
    # The way rises only uphill, so a handrail that is as high as the next treads is no part of it.
    ahead = np.where(offsets @ WAYS.T >= 0, places.ahead[near], -np.inf).max(axis=1)
    slack = config.floor_tolerance + np.hypot(*normals[:, ::2].T) * is_up / STEEPEST * aside
    on_way = aside < max(_BY_PLACE * r, _BY_COLUMN * places.cell)
    on_way &= points[:, 1] <= np.minimum(ways.crest[near], ahead) + slack
    on_way &= points[:, 1] >= places.trough[near] - slack
    is_perch = (regions.totals[faces] > _LEAST_PERCH * r**2) & (normals[:, 1] > _FLAT_TOP)
    on_way &= ways.leads_on[near] | is_perch
    if not viewers.is_complete:  # and so nobody is known to walk along the top of a wall
        on_way &= places.spacious[near] | (regions.widths[faces] > 2 * r)
    is_beyond = aside >= skin.spacings[at].clip(max(_TRODDEN * r, places.cell))
    # A cove at a wall's foot has no places, and its Wall is sunk. Rubble is better left to Walls.
    is_cove = regions.totals[faces] > LEAST_FLOOR * r**2
    carries[at] = on_way & is_up & (is_cove | ~is_beyond)
    edges = at[carries[at] & (is_beyond | (regions.widths[faces] < 2 * config.kept_off))]
    carries[edges] = has_room(skin.points[edges], viewers.model, config)
    slopes = at[carries[at] & (normals[:, 1] < LEVEL)]  # such as the ramp under a flight's treads
    carries[slopes] = (
        viewers.model.cast(skin.points[slopes] + UP * OVERLAP, UP)[1] > _LOW * avatar.eye
    )
    on_way &= viewers.is_way[near]
    behind, crest = ways.behind[near[on_way]], ways.crest[near[on_way]]
    # Treads may lie low by the tolerance, but not those of a terrace, nor the floor by a kerb.
    is_exact = ways.is_terrace[near[on_way]] | (crest - behind < SURE_STEP * avatar.step)
    low = np.where(is_exact, 0, config.floor_tolerance)
    behind = _lowest_within_reach(points[on_way], behind, viewers)
    lids[at[on_way]] = behind + CLEAR_STEP * avatar.step - low
    return carries, lids


def _lowest_within_reach(points: np.ndarray, behind: np.ndarray, viewers: Viewers) -> np.ndarray:
    """The ground from which a climber's body touches each point. The lattice finds it `behind`
    from up to a cell farther off, which on steep steps is a whole tread too low."""
    avatar, found = viewers.avatar, behind.copy()
    at = np.flatnonzero(points[:, 1] > behind + avatar.step / 2)
    ring = turn((avatar.radius, 0, 0), np.arange(8) * np.pi / 4)
    heights = np.full((len(at), len(ring)), np.inf)
    for radii in _TOUCHED, _TOUCHED + _GAP:
        rows, ways = np.nonzero(np.isinf(heights))
        starts = points[at[rows]] + radii * ring[ways] + UP * avatar.eye / 2
        met = starts[:, 1] - viewers.model.cast(starts, -UP)[1]
        heights[rows, ways] = np.where(met > behind[at[rows]] - avatar.step / 2, met, np.inf)
    found[at] = np.maximum(np.minimum(heights.min(axis=1), points[at, 1]), behind[at])
    return found


def has_room(feet: np.ndarray, model: MeshRays, config: Config) -> np.ndarray:
    """Whether a player's middle may get over each point."""
    return model.is_clear(feet + UP * config.avatar.eye / 2, config.kept_off)


def as_ground(skin: Skin, is_ground: np.ndarray, viewers: Viewers, config: Config) -> Skin:
    """Ground carries and stops shots, but pushes nobody, so its cliffs need Walls at their foot."""
    avatar, feet = config.avatar, viewers.places.feet
    highest = avatar.jump_height + avatar.step + avatar.radius
    is_steep = is_ground & (np.abs(skin.normals[:, 1]) <= STEEPEST)
    at, stops = np.flatnonzero(is_steep & skin.stops), skin.stops & ~is_ground
    if len(viewers.played):
        offsets = skin.points[at] - feet[viewers.place_at(skin.points[at] - UP * highest)]
        aside, rise = np.hypot(offsets[:, 0], offsets[:, 2]), offsets[:, 1]
        stops[at] = (
            (rise > avatar.step) & (rise < highest) & (aside < rise + _BY_PLACE * avatar.radius)
        )
    stops &= ~_is_bump(skin, is_steep, avatar.radius)
    sines, cosines = np.hypot(*skin.normals[:, ::2].T), np.abs(skin.normals[:, 1])
    proud = PROUD * avatar.step * cosines
    # A deeper box's top is less than a step above the feet of a climber who touches it.
    pushing = avatar.radius * sines - avatar.step * cosines
    sunken = np.maximum(skin.reach, pushing.clip(max=_SUNKEN * avatar.radius) * is_steep)
    return replace(
        skin,
        stops=stops,
        carries=skin.carries & ~is_ground,
        slack=np.where(is_ground, np.minimum(skin.slack, proud), skin.slack),
        reach=sunken,
        beside=np.where(is_steep, sunken, skin.beside),
        lids=np.where(is_steep, np.inf, skin.lids),
    )


def _is_bump(skin: Skin, is_steep: np.ndarray, radius: float) -> np.ndarray:
    """A small patch of a hillside that is only just too steep. Players walk around it anyway, and a
    Wall there would be in their way."""
    found, areas = np.zeros(len(skin), bool), skin.weights * skin.spacings**2
    is_sheer = np.abs(skin.normals[:, 1]) < SHEER
    for own in near_groups(skin.points, np.flatnonzero(is_steep & skin.stops), radius):
        found[own] = areas[own].sum() < LEAST_SPACE * radius**2 and not is_sheer[own].any()
    return found
