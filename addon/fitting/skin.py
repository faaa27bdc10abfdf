"""Skin: the spots of a model that face air, each with what a box may and must do there."""

from dataclasses import dataclass, fields

import numpy as np

from ..core.jobs import Job, within
from ..core.ties import snapped
from ..core.triangles import LEVEL, UPRIGHT
from ..simulation.bodies import UP
from ..simulation.footing import STEEPEST
from ..simulation.rays import MeshRays
from .config import FRAME_TOLERANCE, OPENING_TOLERANCE, Config
from .regions import Regions
from .spots import Spacing, Spots, are_on_treads, spots_on
from .viewers import Viewers

SPACING = 2  # tolerances between spots
_LIFT = 0.02  # tolerances: how far off a surface a ray starts
THICKEST = 5  # radii: the far side of anything thicker is another wall
PARALLEL = 0.9  # the cosine between the two faces of one wall, which may lean
_BROAD = 5  # tolerances across: a narrower region may be trim
_BROAD_FACET = 10  # the same in a curved sheet. A thick wall may have slits, and stays exact
_EXACT = 0.3  # tolerances: what is left of them on a broad region
_LEANING, _CURVED = 0.6, 0.8  # the same, outward: at a corner the errors of two faces add up
_ALOFT = 2  # times more that height counts in a thin, pitched roof that only stray shots get to
_INWARD = 0.8  # of what a budget adds to the tolerance: a box that stands out narrows a way
_UNSEEN = 0.6  # radii that a box may stand out where only the sky sees it
_BACK = 3  # radii: the same behind a shell, where a thick box follows a curve the farthest
_ON_CREASE = 0.3  # the weight of a spot there, beside one within a face
_CUBE = 0.55  # spacings: half the width of a cube of air, so that neighbours overlap
_UNMOVED = 0.99  # of a cube's distance: it has shrunk no more than by rounding
_SWEEP = 1, 0.00137, 0.0421  # a direction along which no two spots of a lattice lie abreast
_BATCH = 8000  # spots between two reports of progress
_SPARE = 0.35  # of what a tight passage has to spare, for its two sides. Corners take as much again


@dataclass(frozen=True, eq=False)
class Skin:
    points: np.ndarray
    normals: np.ndarray  # toward the air
    ways: np.ndarray  # along which a line has to meet its box: the normal, or a leak's shot
    faces: np.ndarray
    spacings: np.ndarray
    yaws: np.ndarray  # of a box that would suit it, or NaN if any would
    weights: np.ndarray  # its share of a spacing squared
    slack: np.ndarray  # how far a box may stand out from it
    reach: np.ndarray  # and how far it may fall short
    air: np.ndarray  # the half width of a cube of air beyond that slack; below 0 if none fits
    beside: np.ndarray  # how far it may lie beyond a box's edge
    ahead: np.ndarray  # to the surface before it, or inf
    depths: np.ndarray  # to the surface behind it, or inf
    is_wall: np.ndarray  # whether that is the other face of its wall or slab
    is_seen: np.ndarray  # by a player, and not only from the sky
    is_sheet: np.ndarray  # whether players see its back too
    is_brushed: np.ndarray  # by a player who falls off a brink
    stops: np.ndarray  # it must stop shots and players
    carries: np.ndarray  # it must carry players
    lids: np.ndarray  # the highest top there that pushes no climber; inf off the way
    is_asked: np.ndarray  # whether it is in the part that is being fitted

    def __len__(self) -> int:
        return len(self.points)

    def take(self, rows: np.ndarray | slice) -> "Skin":
        return Skin(*(getattr(self, field.name)[rows] for field in fields(self)))


def joined(parts: list[Skin]) -> Skin:
    return Skin(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Skin)))


def skin_of(regions: Regions, faces: np.ndarray, viewers: Viewers, config: Config) -> Job[Skin]:
    finest = SPACING * config.wall_tolerance

    def wanted(points: np.ndarray, around: np.ndarray) -> np.ndarray:
        return SPACING * config.tolerance_at((viewers.remoteness(points) - around).clip(0))

    return (yield from probed(regions, faces, finest, wanted, viewers, config))


def probed(
    regions: Regions,
    faces: np.ndarray,
    finest: float,
    wanted: Spacing,
    viewers: Viewers,
    config: Config,
    fewest: int = 1,
) -> Job[Skin]:
    spots = yield from within(spots_on(regions, faces, finest, wanted, fewest), 0, 0)
    # Neighbours share their search for a viewer, so batches are cut along the level.
    columns = np.floor(spots.points[:, 0] / (16 * finest))
    order, parts = np.argsort(columns, kind="stable"), []
    cuts = np.unique(np.searchsorted(columns[order], columns[order[_BATCH::_BATCH]]))
    for number, rows in enumerate(np.split(order, cuts)):
        done = number / (len(cuts) + 1)
        job = _facing_air(spots.take(rows), regions, viewers, config)
        parts.append((yield from within(job, done, done)))
    skin = joined(parts)
    parts.clear()  # or the skin is held three times while it is sorted
    yield 1.0
    # An edit moves the cuts, which must not change the order of spots elsewhere.
    along = snapped((skin.points + skin.normals * finest) @ _SWEEP)  # two faces may share a spot
    return skin.take(np.argsort(along, kind="stable"))


def _facing_air(spots: Spots, regions: Regions, viewers: Viewers, config: Config) -> Job[Skin]:
    model, avatar, lift = viewers.model, config.avatar, _LIFT * config.wall_tolerance
    spots = Spots(*map(np.concatenate, zip(spots, spots._replace(normals=-spots.normals))))
    tried = ~spots.is_tip | (np.arange(len(spots.is_tip)) < len(spots.is_tip) / 2)
    seen, is_air = np.zeros((2, len(tried)), bool)
    sides = regions.sides(spots.faces, spots.normals)
    # A tread's open edges are searched by themselves, or a buried spot would stand for them.
    is_edge = are_on_treads(spots, regions) & (spots.normals[:, 1] > 0) & spots.lines.any(axis=1)
    is_edge[is_edge] = model.cast(spots.points[is_edge] + UP * lift, UP, avatar.eye / 2)[0] < 0
    treads = (sides + 1) * is_edge
    # Beside a spot that is hidden, others get a search of their own, if their face is seen at all.
    # So they do on the end of a block, which may be buried but for a window's jamb.
    is_end = (np.abs(spots.normals[:, 1]) < UPRIGHT) & spots.lines.any(axis=1)
    is_end &= regions.lengths[spots.faces] > avatar.eye
    for apart in 2, 1:
        own = spots.take(tried)
        starts = own.points + own.normals * lift
        search = viewers.sights(starts, own.normals, apart * own.spacings, treads[tried])
        seen[tried], is_open = yield from search
        is_air[tried] |= is_open
        is_hidden = ~np.isin(sides // 2, sides[seen] // 2)
        tried &= ~seen & (np.isin(sides, sides[seen]) | is_end & is_hidden)
    if not viewers.is_complete:  # any outside may be seen, but not the back of a shell
        seen |= is_air & ~np.roll(seen, len(seen) // 2)
    is_sheet = np.roll(seen, len(seen) // 2)[is_air]
    spots, seen = spots.take(is_air), seen[is_air]
    points, normals = spots.points, spots.normals
    yield 0.0
    behind, depths = model.cast(points - normals * lift, -normals, THICKEST * avatar.radius)
    is_wall = np.abs((viewers.places.normals[behind] * normals).sum(axis=1)) > PARALLEL
    is_wall &= (behind >= 0) & ~spots.is_tip
    is_level, is_upright = np.abs(normals[:, 1]) > LEVEL, np.abs(normals[:, 1]) < UPRIGHT
    is_pitched = (is_sheet | is_wall) & ~is_level & ~is_upright
    aloft = (points[:, 1] - viewers.highest_shot).clip(0) * is_pitched
    reach = config.tolerance_at(viewers.remoteness(points) + _ALOFT * aloft)

    # A box can lie exactly on a broad wall or floor, and so it has to.
    least = np.where(regions.is_facet[spots.faces] & ~is_level & is_sheet, _BROAD_FACET, _BROAD)
    is_broad = regions.widths[spots.faces] > least * reach
    slack = np.where(is_broad & is_upright, _EXACT, np.where(is_broad, _LEANING, _CURVED)) * reach
    slack *= 1 - _INWARD * (config.looseness - 1) * config.wall_tolerance / reach
    slack[~seen] = np.maximum(reach, np.where(is_sheet, _BACK, _UNSEEN) * avatar.radius)[~seen]
    closest = config.tolerance_at(np.zeros(1))
    is_brushed = viewers.fall_past(points) & (seen | ~is_sheet)
    slack[is_brushed] = slack[is_brushed].clip(max=closest)
    depths[is_sheet] = 0
    beside = np.where(is_broad, _EXACT * reach, closest)
    is_screen = is_sheet & seen & is_upright  # a gap that a budget left there would be sealed again
    beside[is_screen] = beside[is_screen].clip(max=config.wall_tolerance)
    ahead = model.cast(points + normals * lift, normals, avatar.eye + 2 * reach)[1] + lift
    # What the player fits through on the model, they must fit through on the boxes.
    heights = points[:, 1] - viewers.places.plane_height
    room = np.minimum(ahead, np.where(normals[:, 1] < -STEEPEST, heights, np.inf))
    spare = room - np.where(np.abs(normals[:, 1]) > STEEPEST, avatar.eye, 2 * avatar.radius)
    slack = np.where(seen & (spare > 0), np.minimum(slack, _SPARE * spare / 2), slack)
    slack = slack.clip(OPENING_TOLERANCE * avatar.radius)
    air = _air(points, normals, slack, spots.spacings, ahead, regions.rays, config)

    ways = np.where(is_level[:, None], spots.lines, normals)
    turns = snapped(np.arctan2(-ways[:, 2], ways[:, 0]) / np.pi)
    yaws = np.where(ways.any(axis=1), turns * np.pi, np.nan)
    stops = seen & viewers.surround(points) & ~spots.is_tip
    weights = np.where(spots.lines.any(axis=1), _ON_CREASE, 1.0)
    skin = Skin(
        *(points, normals, normals, spots.faces, spots.spacings, yaws, weights, slack, reach, air),
        *(
            beside,
            ahead,
            depths + lift,
            is_wall,
            seen,
            is_sheet,
            is_brushed,
            stops,
            stops & False,
            np.full(len(points), np.inf),
            stops | True,
        ),
    )
    return skin.take(~spots.is_tip | (air > 0))


def _air(
    points: np.ndarray,
    normals: np.ndarray,
    slack: np.ndarray,
    spacings: np.ndarray,
    ahead: np.ndarray,
    piece: MeshRays,
    config: Config,
) -> np.ndarray:
    """Neighbours' cubes touch, so that no box gets between them, unless a surface is too near.

    Another piece's is no such surface: it has no cubes here to keep a box out of the corner.
    """
    halves = np.minimum(_CUBE * spacings, ahead / 2 - slack)
    at = np.flatnonzero(halves > 0)
    out = slack[at] + halves[at]
    room = piece.clearances(points[at] + normals[at] * out[:, None], out)
    halves[at] -= out - room
    # A cube that has shrunk has moved too, maybe into a surface. Better that, than none in a slit.
    if config.wall_tolerance > FRAME_TOLERANCE * config.avatar.radius:
        at = at[(room < _UNMOVED * out) & (halves[at] > 0)]
        middles = points[at] + normals[at] * (slack + halves)[at, None]
        halves[at] = piece.clearances(middles, halves[at])
    return halves
