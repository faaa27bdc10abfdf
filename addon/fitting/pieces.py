"""All the pieces of one fit to their colliders: each by its own route, and then with its kinds."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core import axes, ramp_shape
from ..core.avatar import Avatar
from ..core.graph import members
from ..core.jobs import Job, within
from ..core.kinds import Kind
from ..core.lengths import BESIDE
from ..core.level import DECIMALS, Level, turn
from ..core.ramps import Ramp
from ..core.triangles import ASKEW, in_order, normals_and_areas
from ..simulation.bodies import UP
from ..simulation.survey import Survey
from ..simulation.world import Ground
from . import barriers, classify, propose, simplify, treads
from .config import Config
from .propose import Proposal
from .terrain import Terrain
from .ties import snapped
from .viewers import Viewers

_SAME_SHAPE = 1e-4  # units, and a millionth of the distance from the origin: rounding


class Piece(NamedTuple):
    name: str
    triangles: np.ndarray
    yaw: float = 0.0  # of its object, so that turned copies are recognised
    detail: float = 1.0  # its own factor on the tolerance
    joins: bool = True  # whether it is welded to its neighbours
    takes_ground: bool = False  # whether its terrain becomes Ground, and not boxes
    is_ground: bool = False  # whether all of it is terrain, by the designer's word
    kind: Kind | None = None  # of all its boxes, by the same
    tolerance: float = 0.0  # this and the next stand for the config's, unless they are 0
    max_boxes: int = 0

    @property
    def diagonal(self) -> float:
        soup = self.triangles
        return float(np.linalg.norm(np.ptp(soup, axis=(0, 1)))) if len(soup) else 0.0

    def own(self, config: Config) -> Config:
        tolerance, most = self.tolerance or config.tolerance, self.max_boxes or config.max_boxes
        config = replace(config, tolerance=tolerance, max_boxes=most, has_ramps=self.kind is None)
        return config.for_piece(self.diagonal, self.detail)


def flags_of(pieces: list[Piece], flags: np.ndarray) -> list[np.ndarray]:
    """The flags of each piece's triangles, and then the rest."""
    return np.split(flags, np.cumsum([len(piece.triangles) for piece in pieces]))


def lands_of(pieces: list[Piece], terrain: Terrain) -> list[Terrain]:
    """Each piece's own part of the terrain, which gains what the designer has called Ground."""
    found = []
    for piece, ground, boxless in zip(pieces, *(flags_of(pieces, flags) for flags in terrain)):
        ground |= piece.is_ground
        found.append(Terrain(ground, (boxless | piece.is_ground) & piece.takes_ground))
    return found


def fitted(
    pieces: list[Piece],
    lands: list[Terrain],
    viewers: Viewers,
    surroundings: np.ndarray,
    yaw: float,
    config: Config,
) -> Job[list[Proposal]]:
    """The `viewers` are those of the level once it is turned back by its `yaw`."""
    pieces = [p._replace(triangles=turn(p.triangles, -yaw), yaw=p.yaw - yaw) for p in pieces]
    surroundings = turn(surroundings, -yaw)
    found = yield from within(_proposed(pieces, lands, viewers, config), 0, 0.9)
    built = [piece.triangles for piece, own in zip(pieces, found) if own.by_structure]
    unboxed, config = np.concatenate([surroundings, *built]), config.for_piece(np.inf, 1.0)
    found = yield from within(_classified(found, viewers.places, config, unboxed), 0.9, 1)
    found = [
        own._replace(boxes=[box._replace(kind=piece.kind or box.kind) for box in own.boxes])
        for piece, own in zip(pieces, found)
    ]
    rows = [(own, box) for own in found for box in own.expanded(config.avatar)]
    for row, clip in barriers.clips(Level.of(box for _, box in rows), viewers):
        rows[row][0].boxes.append(clip)
    found = [own.placed(yaw) for own in found]
    return [own._replace(ramps=tuple(map(_rounded, own.ramps))) for own in found]


def _rounded(ramp: Ramp) -> Ramp:
    """As a scene or a file will hold it."""
    cube = axes.box_matrix(ramp_shape.box_of(ramp))
    held = ramp_shape.of_cube(cube, ramp.thickness, ramp.treads)
    # Sideways by a digit less, or else its middle may be a tie, which a sine's last digit decides.
    ends = np.array([held.foot, held.head])
    foot, head = np.where(UP, ends.round(DECIMALS), ends.round(DECIMALS - 1))
    return Ramp(
        foot, head, round(held.width, DECIMALS), round(held.thickness, DECIMALS), held.treads
    )


def _proposed(
    pieces: list[Piece], lands: list[Terrain], viewers: Viewers, config: Config
) -> Job[list[Proposal]]:
    """Copies of one small shape are fitted once."""
    known: dict[tuple, list[tuple[np.ndarray, Proposal | None]]] = defaultdict(list)
    areas = (normals_and_areas(own.triangles[~land.boxless])[1] for own, land in zip(pieces, lands))
    work = np.cumsum([0, *(own.sum() for own in areas)])
    found = []
    for number, (piece, land) in enumerate(zip(pieces, lands)):
        start, end = work[number : number + 2] / (work[-1] or 1)
        if land.boxless.all():
            found.append(Proposal([], config.wall_tolerance, by_structure=True))
            continue
        own, proposal = piece.own(config), None
        if not land.ground.any():
            job = _alone(piece, own, viewers.is_complete, known[len(piece.triangles), own])
            proposal = yield from within(job, start, end)
        if proposal is None or _fills_a_room(proposal, viewers):
            job = propose.in_level(piece.triangles, land, viewers, own)
            proposal = yield from within(job, start, end)
        found.append(proposal)
        yield end
    return found


def _fills_a_room(proposal: Proposal, viewers: Viewers) -> bool:
    """A closed shell that faces outward is no solid if a spawn stands in it."""
    if not viewers.is_complete:
        return False
    avatar, level = viewers.avatar, Level.of(proposal.boxes)
    feet = viewers.places.feet[viewers.place_at(level.centers - UP * avatar.eye / 2)]
    return bool(len(rooms_around(feet, level, avatar)))


def rooms_around(feet: np.ndarray, level: Level, avatar: Avatar) -> np.ndarray:
    """The boxes as large as a room that these feet are well inside: one place, or one for each."""
    is_large = (level.sizes > np.where(UP, avatar.eye, BESIDE * avatar.radius)).all(axis=1)
    rows = np.flatnonzero(is_large)
    chests = np.broadcast_to(feet, level.centers.shape)[rows] + UP * avatar.eye / 2
    return rows[(level.nearest(rows, chests, avatar.radius) == chests).all(axis=1)]


def _alone(
    piece: Piece, config: Config, is_placed: bool, known: list[tuple[np.ndarray, Proposal | None]]
) -> Job[Proposal | None]:
    origin = piece.triangles.mean(axis=(0, 1))
    shape, remoteness = snapped(turn(piece.triangles - origin, -piece.yaw)), np.abs(origin).max()
    noise = _SAME_SHAPE + 1e-6 * remoteness
    marks = _marks(shape)
    if (pair := next((own for own in known if np.abs(own[0] - marks).max() < noise), None)) is None:
        job = propose.alone(in_order(shape), config, remoteness + np.abs(shape).max(), is_placed)
        known.append(pair := (marks, (yield from job)))
    return pair[1] and pair[1].placed(piece.yaw, origin)


def _marks(shape: np.ndarray) -> np.ndarray:
    """Lengths that tell it from any other shape, whatever the order of its faces."""
    normals, areas = normals_and_areas(shape)
    fronts = shape.mean(axis=1) + normals * (areas / np.abs(shape).max())[:, None]
    return np.concatenate([np.sort(own @ ASKEW, axis=None) for own in (shape, fronts)])


def _classified(
    proposals: list[Proposal], places: Survey, config: Config, surroundings: np.ndarray
) -> Job[list[Proposal]]:
    """A piece that was fitted by its structure has its kinds already."""
    found = list(proposals)
    plain = [n for n, own in enumerate(found) if own.boxes and not own.by_structure]
    if not plain:
        return found
    owners = np.repeat(np.arange(len(plain)), [len(found[n].boxes) for n in plain])
    level = Level.of(box for n in plain for box in found[n].boxes)
    level = classify.tagged(level, owners, places, config)
    job = treads.unjammed(level, places, config, Ground(places.plane, surroundings))
    eased = yield from within(job, 0.3, 0.6)
    for number, rows in zip(plain, members(owners, np.arange(len(level)))):
        is_clutter = found[number].is_clutter
        parts = [treads.Eased([level.box(row)]) if is_clutter else eased[row] for row in rows]
        boxes, slack = [box for own in parts for box in own.boxes], config.wall_tolerance
        if sunk := [own.sunk for own in parts if own.sunk]:
            boxes += simplify.without_idle_walls(boxes, sunk, slack / 10, slack)
            if cores := [own.core for own in parts if own.core]:
                boxes += simplify.without_idle_walls(boxes, cores, config.avatar.radius, slack)
            boxes = simplify.joined(boxes, min(config.least_opening, found[number].tolerance))
        found[number] = found[number]._replace(boxes=boxes)
        yield 0.6 + 0.4 * number / len(found)
    return found
