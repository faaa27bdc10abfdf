"""All the pieces of one fit together: their kinds, and what only their neighbours can tell."""

import numpy as np

from ..core import axes, ramp_shape
from ..core.editing import OVERLAP
from ..core.graph import members
from ..core.grid import Grid
from ..core.jobs import Job, within
from ..core.kinds import PUSHES, Kind
from ..core.level import DECIMALS, Box, Level, turn
from ..core.ramps import Ramp
from ..core.triangles import bounds
from ..simulation.bodies import UP
from ..simulation.rays import MeshRays
from ..simulation.survey import Survey
from ..simulation.world import Ground
from . import barriers, classify, railings, shapes, simplify, treads
from .climbs import cleared_between
from .config import Config
from .headroom import overhead
from .pieces import Piece, proposed
from .propose import Proposal
from .terrain import Terrain
from .thresholds import thresholds
from .viewers import Viewers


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
    surroundings, plane = turn(surroundings, -yaw), viewers.places.plane
    found = yield from within(proposed(pieces, lands, viewers, config), 0, 0.9)
    # These others are one Fence, or the designer has said what they are or how many boxes they get.
    is_free = [
        not ((own.is_wire and own.colliders == 1) or piece.kind or piece.own(config).max_boxes)
        for piece, own in zip(pieces, found)
    ]
    built = [piece.triangles for piece, own in zip(pieces, found) if own.by_structure]
    land = [piece.triangles[own.boxless] for piece, own in zip(pieces, lands)]
    unboxed, ground = (Ground(plane, np.concatenate([surroundings, *own])) for own in (built, land))
    config = config.for_piece(np.inf, 1.0)
    found = yield from within(_classified(found, viewers.places, config, unboxed), 0.9, 0.96)
    found = yield from within(_cleared(found, is_free, ground, viewers), 0.96, 0.97)
    found = yield from within(_railed(pieces, found, is_free, viewers), 0.97, 0.98)
    found = [_with_its_kind(own, piece) for piece, own in zip(pieces, found)]
    rows = [(n, box) for n, own in enumerate(found) for box in own.expanded(config.avatar)]
    level = Level.of(box for _, box in rows)
    steps = yield from within(thresholds(level, ground, viewers, config), 0.98, 1)
    steps = [(row, box) for row, box in steps if is_free[rows[row][0]]]
    for row, box in steps + barriers.clips(level, viewers):
        found[rows[row][0]].boxes.append(box)
    found = [own.placed(yaw) for own in found]
    return [own._replace(ramps=tuple(map(_rounded, own.ramps))) for own in found]


def _classified(
    proposals: list[Proposal], places: Survey, config: Config, ground: Ground
) -> Job[list[Proposal]]:
    """A piece that was fitted by its structure has its kinds already."""
    found = list(proposals)
    plain = [n for n, own in enumerate(found) if own.boxes and not own.by_structure]
    if not plain:
        return found
    owners = np.repeat(np.arange(len(plain)), [len(found[n].boxes) for n in plain])
    level = Level.of(box for n in plain for box in found[n].boxes)
    level = classify.tagged(level, owners, places, config)
    job = treads.unjammed(level, places, config, ground)
    eased = yield from within(job, 0.3, 0.6)
    slopes = [box for own in found for box in own.slopes(config.avatar)]
    for number, rows in zip(plain, members(owners, np.arange(len(level)))):
        is_clutter = found[number].is_clutter
        parts = [treads.Eased([level.box(row)]) if is_clutter else eased[row] for row in rows]
        boxes, slack = [box for own in parts for box in own.boxes], config.wall_tolerance
        if sunk := [own.sunk for own in parts if own.sunk]:
            sunk = overhead(sunk, places, config.avatar, slopes)
            boxes += simplify.without_idle_walls(boxes, sunk, slack / 10, slack)
            if cores := [own.core for own in parts if own.core]:
                cores = overhead(cores, places, config.avatar, slopes)
                boxes += simplify.without_idle_walls(boxes, cores, config.avatar.radius, slack)
            boxes = simplify.joined(boxes, min(config.least_opening, found[number].tolerance))
        found[number] = found[number]._replace(boxes=boxes)
        yield 0.6 + 0.4 * number / len(found)
    return found


def _cleared(
    proposals: list[Proposal], is_free: list[bool], ground: Ground, viewers: Viewers
) -> Job[list[Proposal]]:
    if len(proposals) < 2:
        return proposals
    loose = [own.boxes * (free and not own.is_clutter) for own, free in zip(proposals, is_free)]
    every = [box for own in proposals for box in own.expanded(viewers.avatar)]
    loose = yield from cleared_between(loose, every, ground.terrain, viewers)
    return [own._replace(boxes=boxes or own.boxes) for own, boxes in zip(proposals, loose)]


def _railed(
    pieces: list[Piece], proposals: list[Proposal], is_free: list[bool], viewers: Viewers
) -> Job[list[Proposal]]:
    found, r = list(proposals), viewers.avatar.radius
    points, heights = yield from within(railings.rails_of(viewers), 0, 1)
    numbers = np.flatnonzero([free and bool(own.boxes) for own, free in zip(found, is_free)])
    spans = np.zeros((2, len(pieces), 3))
    for number in numbers:
        spans[:, number] = bounds(pieces[number].triangles)
    rows, owners = Grid(spans[0] - OVERLAP, spans[1] + OVERLAP, numbers).containing(points)
    for group in members(owners, np.arange(len(owners))):
        number, at = owners[group[0]], np.sort(rows[group])
        own, soup = found[number], pieces[number].triangles
        if own.is_clutter and not shapes.has_planes(soup):  # a branch is no rail
            continue
        job = railings.fences_along(points[at], heights[at], MeshRays.of(soup), viewers)
        if fences := (yield from within(job, 1, 1)):
            level, model = Level.of(fences), viewers.model
            kept = [part for box in own.boxes for part in railings.left_by(box, level, model, r)]
            found[number] = own._replace(boxes=kept + fences)
    return found


def _with_its_kind(proposal: Proposal, piece: Piece) -> Proposal:
    def kind(box: Box) -> Kind:
        return piece.kind or (Kind.FENCE if proposal.is_wire and PUSHES[box.kind] else box.kind)

    return proposal._replace(boxes=[box._replace(kind=kind(box)) for box in proposal.boxes])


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
