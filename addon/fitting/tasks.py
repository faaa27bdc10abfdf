"""Tasks: what floors and walls ask of their boxes, spot by spot."""

import numpy as np

from ..core.lengths import NOTICED
from ..core.triangles import LEVEL
from ..simulation.bodies import UP
from ..simulation.footing import STEEPEST
from .config import Config
from .outside import Outside
from .regions import Regions
from .skin import SPACING, Skin
from .views import WELL_WITHIN, Task

BACK = NOTICED  # radii: how thick a wall is made whose far side is not known
AFLOAT, _SUNK = 0.1, 0.3  # floor tolerances that feet may be above a level floor, and sink into it
_KERB = 3  # radii of a region's width: feet sink into a narrower one by all of the tolerance
_SLAB = 2  # floor tolerances below where it is sought: a deeper box would take in lower floors
_UPHILL = 3  # spacings that a tread runs on under the next, so that no hole opens between them
ON_TOP = 0.3  # tolerances: how far beside a floor's box its outline may lie
_UNDERFOOT = 0.01  # the same for the rest of a floor, which has to be over its box
FLUSH = 0.2  # reaches that a Wall may stand out of a level floor
_GRAIN = 0.07  # tolerances: less than what a box is well within its reach by
_CORE = 0.95  # reaches below a floor, where its box is sought
# Spots: less than the body's footprint, and a mug. Holes and leaks that matter are found afterward.
_FLOOR_SPECK, _WALL_SPECK = 3.5, 1.5


def _backs(skin: Skin, config: Config) -> np.ndarray:
    return np.where(skin.is_wall, skin.depths, np.maximum(BACK * config.avatar.radius, skin.reach))


def _specks(skin: Skin, most: float, config: Config) -> np.ndarray:
    """Far from players, a spot or two may be a whole crate. What a designer picks has none."""
    most *= skin.is_asked.all()
    return most * (SPACING * config.wall_tolerance / skin.spacings).clip(max=1) ** 2


def _over_ground(skin: Skin, rows: np.ndarray, regions: Regions) -> np.ndarray:
    """How high each one's cube of air is. At the foot of a slope it hangs over the floor, which it
    would cut in two if it went down as far as the slope's plane does."""
    normals, air = skin.normals[rows], skin.air[rows]
    middles = skin.points[rows] + normals * (skin.slack[rows] + air)[:, None]
    halves = air / (normals[:, 1] + np.hypot(normals[:, 0], normals[:, 2]))
    return (regions.rays.cast(middles, -UP)[1] - halves).clip(0)


def floor_task(
    skin: Skin, regions: Regions, outside: Outside, afloat: float, config: Config
) -> Task:
    """A floor's box pushes nobody, so only the height of its top matters."""
    tolerance, is_up = config.floor_tolerance, skin.normals[:, 1] > STEEPEST
    is_level = skin.normals[:, 1] > LEVEL
    above = np.where(is_level, afloat, 1) * tolerance
    lower = np.where(is_up, skin.slack / skin.normals[:, 1].clip(STEEPEST) - above, 0)
    at = np.flatnonzero(skin.carries & ~is_level & (lower > 0) & (skin.air > 0))
    lower[at] = np.minimum(lower[at], _over_ground(skin, at, regions) - AFLOAT * tolerance)
    # The air off an undercut brink lies above the floor, which would run on beneath it.
    is_brink = skin.is_brushed & ~is_up & (skin.weights < 1)
    brinks = is_brink * skin.normals[:, 1].clip(0) * (skin.slack + skin.air)
    higher = (skin.ahead / 2 - skin.slack - 2 * skin.air).clip(0, config.avatar.eye / 2)
    is_kerb = regions.widths[skin.faces] < _KERB * config.avatar.radius
    reach = np.where(is_level & ~is_kerb, _SUNK, 1) * tolerance
    beside = np.where(skin.weights < 1, ON_TOP, _UNDERFOOT) * config.wall_tolerance
    is_tread = is_level & (skin.lids < skin.points[:, 1])  # and so no speck, however small
    return Task(
        skin.carries.copy(),
        skin.is_asked,
        skin.points,
        skin.points - UP * _CORE * reach[:, None],
        np.broadcast_to(UP, skin.points.shape),
        reach,
        beside,
        np.where(skin.normals[:, 1] < -STEEPEST, -1, skin.air),
        np.column_stack([lower * skin.carries + brinks, higher * skin.carries]),
        _backs(skin, config) * is_up,
        _UPHILL * skin.spacings * (skin.carries & (skin.normals[:, 1] < LEVEL)),
        outside.of_floor,
        _specks(skin, _FLOOR_SPECK, config) * ~is_tread,
        _GRAIN * config.wall_tolerance,
        _SLAB * tolerance,
    )


def wall_task(skin: Skin, regions: Regions, outside: Outside, config: Config) -> Task:
    """Where the way rises, the surface is taken to be sunk until it pushes no climber."""
    heights = skin.points[:, 1]
    sunk = (heights - skin.lids).clip(0)
    points = skin.points - UP * sunk[:, None]
    # Nor does a Wall stand out of a level floor, to be lowered later from what it had covered.
    lids = np.minimum(
        skin.lids, np.where(skin.normals[:, 1] > LEVEL, heights + FLUSH * skin.reach, np.inf)
    )
    # Ground has no spots that carry, but a Wall that grows up under it pushes a climber too.
    is_ground = ~skin.stops & (skin.normals[:, 1] > STEEPEST) & (skin.lids < heights)
    lower = np.where(skin.carries | is_ground, (heights + skin.slack - lids).clip(0), 0)
    # It takes in the rest of its wall, seen or not, but does not sprawl under a floor.
    labels = regions.labels[skin.faces]
    is_rest = np.isin(labels, labels[skin.stops]) & (np.abs(skin.normals[:, 1]) < LEVEL)
    depths = WELL_WITHIN * np.minimum(skin.reach, skin.depths / 2)
    return Task(
        skin.stops.copy(),
        skin.is_asked & (skin.stops | is_rest),
        points,
        points - skin.normals * depths[:, None],
        skin.ways,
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
