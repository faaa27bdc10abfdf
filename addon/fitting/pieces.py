"""The pieces of one fit, and the route by which each gets its colliders."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.avatar import Avatar
from ..core.jobs import Job, within
from ..core.kinds import Kind
from ..core.lengths import BESIDE, BUILDING
from ..core.level import Level, turn
from ..core.ties import snapped
from ..core.triangles import ASKEW, in_order, normals_and_areas
from ..simulation.bodies import UP
from . import propose, shapes
from .config import Config
from .gratings import Openwork
from .links import Links
from .propose import Proposal
from .summits import up_to_summits
from .terrain import Terrain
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


def proposed(
    pieces: list[Piece], lands: list[Terrain], viewers: Viewers, config: Config
) -> Job[list[Proposal]]:
    areas = (normals_and_areas(own.triangles[~land.boxless])[1] for own, land in zip(pieces, lands))
    work = np.cumsum([0, *(own.sum() for own in areas)])
    routes, found = _Routes(viewers), []
    for number, (piece, land) in enumerate(zip(pieces, lands)):
        start, end = work[number : number + 2] / (work[-1] or 1)
        job = routes.proposal(piece, land, piece.own(config))
        found.append((yield from within(job, start, end)))
        yield end
    return found


@dataclass
class _Shape:
    marks: np.ndarray
    proposal: Proposal | None  # as it is fitted alone
    is_wire: bool = False
    is_moulded: bool = False  # it is stairs that take fewer boxes so than as a Ramp
    as_cover: Proposal | None = None  # for a rock that nobody climbs


class _Routes:
    """Copies of one small shape are fitted once."""

    def __init__(self, viewers: Viewers) -> None:
        self._viewers, self._known = viewers, defaultdict[tuple, list[_Shape]](list)

    @cached_property
    def _links(self) -> Links:
        return Links(self._viewers)

    def proposal(self, piece: Piece, land: Terrain, config: Config) -> Job[Proposal]:
        if land.boxless.all():
            return Proposal([], config.wall_tolerance, by_structure=True)
        by_structure = propose.in_level(piece.triangles, land, self._viewers, config)
        if land.ground.any():
            return (yield from by_structure)
        origin = piece.triangles.mean(axis=(0, 1))
        shape = yield from self._shape(piece, origin, config)
        alone = shape.proposal and shape.proposal.placed(piece.yaw, origin)
        if shape.is_wire:
            return (alone or (yield from by_structure))._replace(is_wire=True)
        if alone is None or _fills_a_room(alone, self._viewers):
            return (yield from by_structure)
        if alone.is_clutter and self._links.lead_on_to(piece.triangles):
            return alone._replace(is_clutter=False)
        if shape.as_cover and not self._links.touch(piece.triangles):
            alone = shape.as_cover.placed(piece.yaw, origin)
        if shape.is_moulded or not self._wants_a_ramp(piece, alone, config):
            return alone
        built = yield from by_structure
        shape.is_moulded = alone.is_stairs and alone.colliders < built.colliders
        return alone if shape.is_moulded else built

    def _shape(self, piece: Piece, origin: np.ndarray, config: Config) -> Job[_Shape]:
        known = self._known[len(piece.triangles), config]
        soup, far = snapped(turn(piece.triangles - origin, -piece.yaw)), np.abs(origin).max()
        marks, noise = _marks(soup), _SAME_SHAPE + 1e-6 * far
        shape = next((own for own in known if np.abs(own.marks - marks).max() < noise), None)
        if shape is None:
            soup = in_order(soup)
            own, is_wire = yield from self._new(soup, config, far + np.abs(soup).max())
            known.append(shape := _Shape(marks, own, is_wire))
            if own and own.is_clutter and not shapes.has_planes(soup):
                shape.as_cover = up_to_summits(own, soup, config.avatar)
        return shape

    def _new(
        self, soup: np.ndarray, config: Config, far: float
    ) -> Job[tuple[Proposal | None, bool]]:
        """Its boxes, and whether it is wire."""
        job = propose.alone(soup, config, far, self._viewers.is_complete)
        if config.opening or np.ptp(soup, axis=(0, 1)).max() > BUILDING * config.yardstick:
            return (yield from job), False
        openwork = Openwork(soup, config.avatar)
        if box := openwork.fence():
            return propose.as_one(box, config), True
        if (found := (yield from job)) and (box := openwork.wall(len(found.boxes))):
            return propose.as_one(box, config), False
        return found, openwork.is_wire

    def _wants_a_ramp(self, piece: Piece, proposal: Proposal, config: Config) -> bool:
        """A rock does not, nor a level that is made of blocks."""
        if proposal.by_structure or not config.has_ramps:
            return False
        soup, is_small = piece.triangles, piece.diagonal < BUILDING * config.yardstick
        return is_small and self._links.lead_over(soup) and shapes.has_planes(soup)


def _fills_a_room(proposal: Proposal, viewers: Viewers) -> bool:
    """A closed shell that faces outward is no solid if a spawn stands in it."""
    avatar = viewers.avatar
    if not (viewers.is_complete and any(_is_a_room(own.size, avatar) for own in proposal.boxes)):
        return False
    level = Level.of(proposal.boxes)
    feet = viewers.places.feet[viewers.place_at(level.centers - UP * avatar.eye / 2)]
    return bool(len(rooms_around(feet, level, avatar)))


def _is_a_room(sizes: np.ndarray, avatar: Avatar) -> np.ndarray | np.bool_:
    return (sizes > np.where(UP, avatar.eye, BESIDE * avatar.radius)).all(axis=-1)


def rooms_around(feet: np.ndarray, level: Level, avatar: Avatar) -> np.ndarray:
    """The boxes as large as a room that these feet are well inside: one place, or one for each."""
    rows = np.flatnonzero(_is_a_room(level.sizes, avatar))
    chests = np.broadcast_to(feet, level.centers.shape)[rows] + UP * avatar.eye / 2
    return rows[(level.nearest(rows, chests, avatar.radius) == chests).all(axis=1)]


def _marks(shape: np.ndarray) -> np.ndarray:
    """Lengths that tell it from any other shape, whatever the order of its faces."""
    normals, areas = normals_and_areas(shape)
    fronts = shape.mean(axis=1) + normals * (areas / np.abs(shape).max())[:, None]
    return np.concatenate([np.sort(own @ ASKEW, axis=None) for own in (shape, fronts)])
