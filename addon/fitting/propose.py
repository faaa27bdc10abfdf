"""Propose: one piece's triangles to untagged boxes, by the route that suits its shape."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..checks.flights import treads
from ..core.avatar import Avatar
from ..core.jobs import Job, finish, within
from ..core.kinds import CARRIES, STOPS_SHOTS
from ..core.lengths import BUILDING
from ..core.level import Box, turn
from ..core.listed_ramps import boxes_of
from ..core.ramps import Ramp
from ..core.sheets import WELD
from ..core.triangles import LEVEL
from ..simulation.survey import survey
from . import barriers, shapes, underfoot
from . import config as limits
from .compact import voxels
from .compact.prisms import as_prism
from .compact.yaws import wall_yaws
from .config import Config
from .headroom import overhead
from .idle import without_idle_tops
from .legs import without_legs
from .openings import with_doors, with_slits
from .regions import Regions, regions_of
from .simplify import joined, without_redundant, without_seams, without_snags
from .single import thickened
from .site import near_others
from .skin import Skin, skin_of
from .slits import has_a_slit
from .structure import structure_of
from .terrain import Terrain
from .viewers import Viewers

_MOST_YAWS = 3  # of a building
_ROUND = 1 / 12  # of its diagonal: the tolerance that a round prop starts from, at most
_CHINK = 0.25  # radii: a narrower hole in a heap is no loophole, and would part its boxes all along
_LOOSENING = 1.5  # how much the tolerance grows each time that there are too many boxes


class Proposal(NamedTuple):
    boxes: list[Box]
    tolerance: float
    needed: int = 0  # boxes, if Most Boxes allowed fewer
    seals: bool = False  # an opening
    by_structure: bool = False  # and so with its kinds
    ramps: tuple[Ramp, ...] = ()
    is_clutter: bool = False  # it is walked around, so its boxes are no treads
    is_stairs: bool = False  # the lattice was kept fine enough for every tread
    is_wire: bool = False  # and so its boxes stop no shots

    @property
    def colliders(self) -> int:
        return len(self.boxes) + len(self.ramps)

    def placed(self, yaw: float, origin: np.ndarray | float = 0.0) -> "Proposal":
        def moved(point: np.ndarray) -> np.ndarray:
            return origin + turn(point, yaw)

        return self._replace(
            boxes=[box._replace(center=moved(box.center), yaw=box.yaw + yaw) for box in self.boxes],
            ramps=tuple(r._replace(foot=moved(r.foot), head=moved(r.head)) for r in self.ramps),
        )

    def expanded(self, avatar: Avatar) -> list[Box]:
        return self.boxes + self.slopes(avatar)

    def slopes(self, avatar: Avatar) -> list[Box]:
        """The boxes of its Ramps."""
        return [box for own in self.ramps for box in boxes_of(own, avatar).boxes()]


class _Budget(NamedTuple):
    boxes: float
    tolerance: float  # to start from
    is_climbed: bool = False  # and so every tread is needed


def alone(
    triangles: np.ndarray, config: Config, remoteness: float, is_placed: bool
) -> Job[Proposal | None]:
    """The boxes of a piece that needs no knowledge of its level. None if it does.

    `remoteness` is how far from the origin its vertices were stored, which blurs them. If it
    `is_placed`, the spawns say which of its slopes are walked on.
    """
    avatar, coarse = config.avatar, config.wall_tolerance
    yaws = wall_yaws(triangles, min(coarse, limits.PIECE_TOLERANCE * _diagonal(triangles, 0)))
    diagonal = _diagonal(triangles, yaws[0])
    share = 0.5 if config.tolerance else limits.PIECE_TOLERANCE * config.detail
    fine = config.looseness * min(coarse, diagonal * share)
    noise = limits.noise(fine, remoteness)
    hair = min(limits.OPENING_TOLERANCE * avatar.radius, fine / 2)  # a corner may be out of true
    blocks = voxels.exactly(triangles, yaws[0], noise, config)
    blocks = blocks or voxels.exactly(triangles, yaws[0], hair, config)
    prism = [] if blocks or config.max_boxes else as_prism(triangles, fine)
    exact = _finished(Proposal(blocks or prism, fine), config)
    square = shapes.square_share(triangles, yaws[:_MOST_YAWS])
    is_building = square > limits.BUILT
    size = diagonal / config.yardstick
    # Only a lattice sees the few straight walls of a building that is bumpy all over.
    is_weathered = is_building and shapes.square_share(triangles, yaws[:_MOST_YAWS], LEVEL) < 0.5
    is_large = size > (BUILDING if is_weathered else limits.COMPACT)
    boxy = is_building or shapes.square_share(triangles, yaws[:1]) > limits.BOXY
    # Play comes first where players are known to pass a large one, or the designer has asked.
    is_close = config.tolerance or config.detail < 1 or (is_large and is_placed)
    if not (boxy or is_close) and size < BUILDING and shapes.is_rough(triangles, avatar):
        budget = _for_clutter(Box.around(triangles, yaws[0]).size, fine, config)
        rough = yield from _in_lattice(triangles, yaws[:2], budget, noise, config)
        return rough and rough._replace(is_clutter=True)
    if (is_large and not exact.boxes) or shapes.is_sealed_room(triangles, avatar):
        return None
    suits_a_lattice = exact.boxes or (is_weathered and square > limits.UNSPLAYED)
    if not suits_a_lattice and shapes.is_shelter(triangles, avatar, needs_roof=False):
        return None
    is_plain = blocks and len(exact.boxes) <= (1 if config.is_loosened else limits.PLAIN_BOXES)
    if is_large or is_plain:
        return exact
    # A lattice follows no splay, and may take the piers between slits for scraps.
    if not (config.opening or config.max_boxes) and has_a_slit(triangles, avatar):
        if exact.boxes:
            return exact
        if not shapes.is_shelter(triangles, avatar, needs_roof=False):  # which suits one by now
            return None
    climb = shapes.climb_on(triangles, avatar)
    if exact.boxes and (climb.exists or len(treads(exact.boxes, avatar, fine)) == len(exact.boxes)):
        return exact
    # A lattice that is coarse enough for a building would take its treads two or three at a time.
    if climb.exists and (size > limits.COMPACT or shapes.is_shelter(triangles, avatar)):
        return None
    yield 0.05

    budget = _Budget(math.inf, fine, is_climbed=True)
    if not climb.exists:
        budget = _budget(triangles, yaws[0], boxy, fine, config)
    if budget.boxes == math.inf and (not boxy or climb.is_ramp):
        if is_placed:
            return None
        places = finish(survey(triangles, avatar, float(triangles[..., 1].min())))
        close = replace(config, tolerance=min(coarse, 2 * fine), detail=1.0, coarsening=0.0)
        no_land = Terrain(*np.zeros((2, len(triangles)), bool))
        viewers = finish(Viewers.of(places, avatar, is_complete=False))
        return (yield from within(in_level(triangles, no_land, viewers, close), 0.05, 1))
    rough = yield from _in_lattice(triangles, yaws[: None if boxy else 2], budget, noise, config)
    if exact.boxes and (rough is None or len(exact.boxes) <= (rough.needed or len(rough.boxes))):
        return exact
    is_clutter = budget.boxes < math.inf and not boxy
    return rough and rough._replace(is_clutter=is_clutter, is_stairs=budget.is_climbed)


def as_one(box: Box, config: Config) -> Proposal:
    return _finished(Proposal([box], config.wall_tolerance, by_structure=True), config)


def _budget(triangles: np.ndarray, yaw: float, boxy: bool, fine: float, config: Config) -> _Budget:
    """Few boxes for a thing that is only walked around."""
    avatar, coarse = config.avatar, config.wall_tolerance
    size = Box.around(triangles, yaw).size
    small = size.max() <= limits.PROP * avatar.eye
    if not boxy and not shapes.is_entered(triangles, avatar):
        return _for_clutter(size, fine, config)
    if small and shapes.fills_its_bounds(triangles, yaw):
        return _Budget(limits.PROP_BOXES, fine)
    if small and np.median(size) <= avatar.eye / 2:
        return _Budget(limits.FURNITURE_BOXES, fine)
    # What is lower than the eye is seldom looked at closely.
    return _Budget(math.inf, coarse if size[1] < avatar.eye and coarse < 2 * fine else fine)


def _for_clutter(size: np.ndarray, fine: float, config: Config) -> _Budget:
    """A large one has more boxes, by its surface, so that they stray no farther."""
    avatar, diagonal = config.avatar, float(np.linalg.norm(size))
    tolerance = max(fine, min(config.wall_tolerance, _ROUND * diagonal))
    if size.max() <= limits.PROP * avatar.eye:
        return _Budget(limits.PROP_BOXES, tolerance)
    surface = max(diagonal / (limits.COMPACT * config.yardstick), 1) ** 2
    return _Budget(limits.CLUTTER_BOXES * surface, tolerance)


def _in_lattice(
    triangles: np.ndarray, yaws: list[float], budget: _Budget, noise: float, config: Config
) -> Job[Proposal | None]:
    """The tolerance grows until the budget is kept. None if the lattice runs out of boxes."""
    (most, tolerance, is_climbed), coarse = budget, config.wall_tolerance
    size = Box.around(triangles, yaws[0]).size
    opening = config.opening or _CHINK * config.avatar.radius * (most < math.inf)
    opening = size.max() if most <= limits.PROP_BOXES else opening  # a prop has none
    free = replace(config, max_boxes=0, opening=opening)
    while True:
        rough = voxels.roughly(triangles, yaws, tolerance, noise, free, most)
        boxes, seals = yield from within(rough, 0.05, 0.9)
        if len(boxes) <= most:
            if is_climbed or len(boxes) <= limits.DETAIL_BOXES or tolerance >= coarse:
                break
            tolerance = min(_LOOSENING * tolerance, coarse)
            continue
        is_pile = tolerance > coarse and np.median(size) > config.avatar.eye
        if is_pile and most < limits.CLUTTER_BOXES:
            most = limits.CLUTTER_BOXES
        else:
            tolerance *= _LOOSENING
    if len(boxes) > voxels.MOST_PARTS / 2:
        return None
    if 0 < config.max_boxes < (needed := len(boxes)):
        squeezed = voxels.roughly(triangles, yaws, tolerance, noise, config)
        boxes, seals = yield from within(squeezed, 0.9, 1)
        return _finished(Proposal(boxes, tolerance, needed, seals), config)
    return _finished(Proposal(boxes, tolerance, 0, seals), config)


def in_level(
    triangles: np.ndarray, land: Terrain, viewers: Viewers, config: Config
) -> Job[Proposal]:
    """The colliders of a building or a level, as coarse as Most Boxes asks, if that can be."""
    regions, land = in_regions(triangles, land, config)
    faces = np.flatnonzero(near_others(regions.triangles, land.boxless, config.avatar))
    tried: list[Proposal] = []
    yield 0.0
    for rung in config.ladder if config.max_boxes else [config]:
        start = 1 - 0.5 ** len(tried)
        job = by_stages(regions, faces, land, viewers, rung)
        tried.append((yield from within(job, start, (1 + start) / 2 if config.max_boxes else 1)))
        if tried[-1].colliders <= config.max_boxes:
            break
    return min(tried, key=lambda own: own.colliders)


def in_regions(triangles: np.ndarray, land: Terrain, config: Config) -> tuple[Regions, Terrain]:
    regions = regions_of(triangles, WELD * config.avatar.radius)
    flags = np.zeros((2, len(regions.triangles)), bool)
    flags[:, regions.face_of] = land
    return regions, Terrain(*flags)


def by_stages(
    regions: Regions,
    faces: np.ndarray,
    land: Terrain,
    viewers: Viewers,
    config: Config,
    needs: Callable[[Skin], Skin] = lambda skin: skin,
) -> Job[Proposal]:
    """Close where players go, and nothing where they cannot look. `needs` may ask for less."""
    skin = yield from within(skin_of(regions, faces, viewers, config), 0, 0.3)
    skin = yield from within(with_slits(skin, regions, viewers, config), 0.3, 0.35)
    skin = yield from within(with_doors(skin, regions, viewers, config), 0.35, 0.38)
    skin = yield from within(underfoot.with_footing(skin, regions, viewers, config), 0.38, 0.4)
    if land.as_ground.any():
        skin = underfoot.as_ground(skin, land.as_ground[skin.faces], viewers, config)
    yield 0.4
    boxes, ramps, outside = yield from within(
        structure_of(skin := needs(skin), regions, land, viewers, config), 0.4, 0.98
    )
    yield 0.98
    boxes = barriers.fenced(boxes, viewers, config.wall_tolerance)
    yield 0.985
    found = _finished(Proposal(boxes, config.wall_tolerance, ramps=tuple(ramps)), config)
    yield 0.99
    slopes = found.slopes(config.avatar)
    boxes = [outside.out_of_slits(box) if STOPS_SHOTS[box.kind] else box for box in found.boxes]
    boxes = without_seams(boxes, regions.rays, outside.enters_a_slit, config)
    yield 0.995
    # Once more, since the lap at a joint may have taken a Wall down to a head again.
    rest, walls = ([box for box in boxes if CARRIES[box.kind] == own] for own in (True, False))
    boxes = rest + overhead(walls, viewers.places, config.avatar, rest + slopes)
    yield 0.996
    boxes = without_idle_tops(boxes, slopes, config.avatar)
    if skin.is_asked.all():  # a leg that the designer has picked gets its box
        boxes = without_legs(boxes, viewers.model, config)
    yield 0.998
    # A player whom a long wall has pushed out meets no joint behind it.
    boxes = sorted(without_redundant(boxes, slopes, config.avatar), key=_longest_first)
    return found._replace(boxes=without_snags(boxes, config.avatar), by_structure=True)


def _finished(proposal: Proposal, config: Config) -> Proposal:
    least = config.thickness or min(limits.THICKNESS, proposal.tolerance)
    boxes = [thickened(box, least, only_if_flat=not config.thickness) for box in proposal.boxes]
    return proposal._replace(boxes=joined(boxes, min(config.least_opening, proposal.tolerance)))


def _longest_first(box: Box) -> tuple[float, ...]:
    return round(-2 * math.log2(box.size[::2].max())), *box.center.round(2)


def _diagonal(triangles: np.ndarray, yaw: float) -> float:
    return float(np.linalg.norm(Box.around(triangles, yaw).size))
