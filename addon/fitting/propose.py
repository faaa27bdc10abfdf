"""Propose: one piece's triangles to untagged boxes, by the route that suits its shape."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..checks.flights import treads
from ..core.jobs import Job, finish, within
from ..core.level import Box
from ..core.triangles import NO_TRIANGLES
from ..simulation.exposure import Exposure
from ..simulation.survey import Survey, survey
from . import config as limits
from . import shapes
from .bands import Bands
from .blocks import blocks
from .compact import voxels
from .compact.yaws import wall_yaws
from .config import Config
from .extents import Patch
from .facets import Surface
from .needs import Needs, pruned
from .patches import Grower
from .repair import repaired
from .shell import shell_of, with_air_over
from .simplify import joined
from .single import thickened

_MOST_YAWS = 3  # of a building
_ROUND = 1 / 12  # of its diagonal: the tolerance that a round prop starts from, at most
_LOOSENING = 1.5  # how much the tolerance grows each time that there are too many boxes


class Proposal(NamedTuple):
    boxes: list[Box]
    tolerance: float
    needed: int = 0  # boxes, if Most Boxes allowed fewer
    seals: bool = False  # an opening
    is_patchwork: bool = False


class _Budget(NamedTuple):
    boxes: float
    tolerance: float  # to start from


def alone(triangles: np.ndarray, config: Config, remoteness: float) -> Job[Proposal | None]:
    """The boxes of a piece that needs no knowledge of its level. None if it does.

    `remoteness` is how far from the origin its vertices were stored, which blurs them.
    """
    avatar, coarse = config.avatar, config.wall_tolerance
    yaws = wall_yaws(triangles, min(coarse, limits.PIECE_TOLERANCE * _diagonal(triangles, 0)))
    diagonal = _diagonal(triangles, yaws[0])
    share = 0.5 if config.tolerance else limits.PIECE_TOLERANCE * config.detail
    fine = min(coarse, diagonal * share)
    noise = limits.noise(fine, remoteness)
    exact = _finished(Proposal(voxels.exactly(triangles, yaws[0], noise, config), fine), config)
    is_building = shapes.square_share(triangles, yaws[:_MOST_YAWS]) > limits.BUILT
    size = diagonal / np.clip(
        coarse / limits.TOLERANCE, avatar.radius / 3, 2 * avatar.radius
    )  # radii
    is_large = size > (limits.BUILDING if is_building else limits.COMPACT)
    if (is_large and not exact.boxes) or shapes.is_sealed_room(triangles, avatar):
        return None
    if is_large or 0 < len(exact.boxes) <= (1 if config.is_loosened else limits.PLAIN_BOXES):
        return exact
    climb = shapes.climb_on(triangles, avatar)
    if exact.boxes and (climb.exists or len(treads(exact.boxes, avatar, fine)) == len(exact.boxes)):
        return exact
    yield 0.05

    boxy = is_building or shapes.square_share(triangles, yaws[:1]) > limits.BOXY
    budget = _Budget(math.inf, fine)
    if not climb.exists:
        budget = _budget(triangles, yaws[0], boxy, fine, config)
    if budget.boxes == math.inf and (not boxy or climb.is_ramp):
        places = finish(survey(triangles, avatar, float(triangles[..., 1].min())))
        exposure = Exposure(min(coarse, 2 * fine), avatar, places, alone=True)
        return (yield from within(_patchwork(triangles, exposure, config), 0.05, 1))
    rough = yield from _in_lattice(triangles, yaws[: None if boxy else 2], budget, noise, config)
    if exact.boxes and (rough is None or len(exact.boxes) <= (rough.needed or len(rough.boxes))):
        return exact
    return rough


def _budget(triangles: np.ndarray, yaw: float, boxy: bool, fine: float, config: Config) -> _Budget:
    """Few boxes for a thing that is only walked around."""
    avatar, coarse = config.avatar, config.wall_tolerance
    size = Box.around(triangles, yaw).size
    small = size.max() <= limits.PROP * avatar.eye
    if not boxy and not shapes.is_entered(triangles, avatar):
        tolerance = max(fine, min(coarse, _ROUND * float(np.linalg.norm(size))))
        return _Budget(limits.PROP_BOXES if small else limits.CLUTTER_BOXES, tolerance)
    if small and shapes.fills_its_bounds(triangles, yaw):
        return _Budget(limits.PROP_BOXES, fine)
    if small and np.median(size) <= avatar.eye / 2:
        return _Budget(limits.FURNITURE_BOXES, fine)
    # What is lower than the eye is seldom looked at closely.
    return _Budget(math.inf, coarse if size[1] < avatar.eye and coarse < 2 * fine else fine)


def _in_lattice(
    triangles: np.ndarray, yaws: list[float], budget: _Budget, noise: float, config: Config
) -> Job[Proposal | None]:
    """The tolerance grows until the budget is kept. None if the lattice runs out of boxes."""
    most, tolerance = budget
    size = Box.around(triangles, yaws[0]).size
    opening = size.max() if most <= limits.PROP_BOXES else config.opening  # a prop has none
    free = replace(config, max_boxes=0, opening=opening)
    while True:
        rough = voxels.roughly(triangles, yaws, tolerance, noise, free, most)
        boxes, seals = yield from within(rough, 0.05, 0.9)
        if len(boxes) <= most:
            break
        is_pile = tolerance > config.wall_tolerance and np.median(size) > config.avatar.eye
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
    return _finished(Proposal(boxes, tolerance, 0, seals and len(boxes) == 1), config)


def in_level(
    triangles: np.ndarray, places: Survey, config: Config, ground: np.ndarray = NO_TRIANGLES
) -> Job[Proposal]:
    """The boxes of a large piece: close where players go, and none where they cannot look.

    They leave the air over its `ground` free, though that gets none.
    """
    if not len(triangles):
        return Proposal([], config.wall_tolerance, is_patchwork=True)
    exposure = Exposure(config.wall_tolerance, config.avatar, places)
    return (yield from _patchwork(triangles, exposure, config, ground))


def _patchwork(
    triangles: np.ndarray, exposure: Exposure, config: Config, ground: np.ndarray = NO_TRIANGLES
) -> Job[Proposal]:
    surface = Surface(triangles)
    shell = yield from within(shell_of(surface, exposure, config), 0, 0.3)
    if len(ground):
        shell = with_air_over(ground, shell, exposure, config)
    bands = Bands(surface, exposure.finest * config.floor_share)
    needs, grower = Needs(surface, shell.samples), Grower(surface, shell, exposure.finest, bands)
    exact = () if config.is_loosened else blocks(triangles, config)
    patches = [patch for patch in map(Patch.of, exact) if grower.allows(patch)]
    needs.count(patches)
    for share in grower.cover(needs, patches):
        yield 0.3 + 0.55 * share
    patches = pruned(needs, patches)  # the most useful first
    if patches:
        patches = yield from within(repaired(patches, grower, needs, shell, exposure), 0.9, 1)
    needed = len(patches) if 0 < config.max_boxes < len(patches) else 0
    boxes = [patch.box() for patch in patches[: config.max_boxes or None]]
    return _finished(Proposal(boxes, exposure.finest, needed, is_patchwork=True), config)


def _finished(proposal: Proposal, config: Config) -> Proposal:
    least = config.thickness or min(limits.THICKNESS, proposal.tolerance)
    only_if_flat = not config.thickness and not proposal.is_patchwork
    boxes = [thickened(box, least, only_if_flat) for box in proposal.boxes]
    return proposal._replace(boxes=joined(boxes, min(config.least_opening, proposal.tolerance)))


def _diagonal(triangles: np.ndarray, yaw: float) -> float:
    return float(np.linalg.norm(Box.around(triangles, yaw).size))
