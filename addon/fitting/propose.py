"""Propose: one piece's triangles to untagged boxes, by the route that suits its shape."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..checks.flights import treads
from ..core.jobs import Job, finish, within
from ..core.level import Box
from ..core.triangles import normals_and_areas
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
from .shell import shell_of
from .simplify import joined
from .single import thickened

_MOST_YAWS = 3  # of a building
_LOOSENING = 1.5  # how much the tolerance grows each time that there are too many boxes


class Proposal(NamedTuple):
    boxes: list[Box]
    tolerance: float
    needed: int = 0  # boxes, if Most Boxes allowed fewer
    seals: bool = False  # an opening
    is_patchwork: bool = False


def alone(triangles: np.ndarray, config: Config, remoteness: float) -> Job[Proposal | None]:
    """The boxes of a piece that needs no knowledge of its level. None if it does.

    `remoteness` is how far from the origin its vertices were stored, which blurs them.
    """
    avatar, coarse = config.avatar, config.wall_tolerance
    yaws = wall_yaws(triangles, min(coarse, limits.PIECE_TOLERANCE * _diagonal(triangles, 0)))
    diagonal = _diagonal(triangles, yaws[0])
    fine = min(
        coarse, diagonal * (0.5 if config.tolerance else limits.PIECE_TOLERANCE * config.detail)
    )
    noise = limits.noise(fine, remoteness)
    exact = _finished(Proposal(voxels.exactly(triangles, yaws[0], noise, config), fine), config)
    plain = 1 if config.is_loosened else limits.PLAIN_BOXES
    # A building of a few straight walls may be larger than other compact pieces.
    square = np.max([shapes.squareness(triangles, yaw) for yaw in yaws[:_MOST_YAWS]], axis=0)
    areas = normals_and_areas(triangles)[1]
    is_building = areas[square > shapes.NEARLY_SQUARE].sum() > limits.BUILT * areas.sum()
    size = diagonal / min(coarse / limits.TOLERANCE, 2 * avatar.radius)  # in radii, by default
    is_large = size > (limits.BUILDING if is_building else limits.COMPACT)
    if (is_large and not exact.boxes) or shapes.is_sealed_room(triangles, avatar):
        return None
    if is_large or 0 < len(exact.boxes) <= plain:
        return exact
    climb = shapes.climb_on(triangles, avatar)
    if exact.boxes and (climb.exists or len(treads(exact.boxes, avatar, fine)) == len(exact.boxes)):
        return exact
    yield 0.05

    boxy = (
        is_building
        or areas[shapes.squareness(triangles, yaws[0]) > shapes.NEARLY_SQUARE].sum()
        > limits.BOXY * areas.sum()
    )
    most, tolerance = math.inf, fine
    _, middling, longest = sorted(Box.around(triangles, yaws[0]).size)
    small = longest <= limits.PROP * avatar.eye
    if climb.exists:
        pass
    elif not boxy and not shapes.is_entered(triangles, avatar):
        most = limits.PROP_BOXES if small else limits.CLUTTER_BOXES
        tolerance = max(fine, min(coarse, diagonal / 12))
    elif small and shapes.fills_its_bounds(triangles, yaws[0]):
        most = limits.PROP_BOXES
    elif small and middling <= avatar.eye / 2:
        most = limits.FURNITURE_BOXES
    elif (
        fine < coarse < 2 * fine
        and areas[np.abs(normals_and_areas(triangles)[0][:, 1]) > 0.7].sum() > areas.sum() / 2
    ):
        tolerance = coarse
    if most == math.inf and (not boxy or climb.is_ramp):
        places = finish(survey(triangles, avatar, float(triangles[..., 1].min())))
        exposure = Exposure(min(coarse, 2 * fine), avatar, places, alone=True)
        return (yield from within(_patchwork(triangles, exposure, config), 0.05, 1))

    free = replace(
        config, max_boxes=0, opening=diagonal if most <= limits.PROP_BOXES else config.opening
    )
    while True:
        rough = voxels.roughly(triangles, yaws[: None if boxy else 2], tolerance, noise, free, most)
        boxes, seals = yield from within(rough, 0.05, 0.9)
        if len(boxes) <= most:
            break
        if tolerance > coarse and middling > avatar.eye and most < limits.CLUTTER_BOXES:
            most = limits.CLUTTER_BOXES  # a pile, and no single prop
        else:
            tolerance *= _LOOSENING
    if exact.boxes and len(exact.boxes) <= len(boxes):
        return exact
    if len(boxes) > voxels.MOST_PARTS / 2:  # it may have run out of boxes
        return None
    if 0 < config.max_boxes < (needed := len(boxes)):
        squeezed = voxels.roughly(triangles, yaws, tolerance, noise, config)
        boxes, seals = yield from within(squeezed, 0.9, 1)
        return _finished(Proposal(boxes, tolerance, needed, seals), config)
    return _finished(Proposal(boxes, tolerance, 0, seals and len(boxes) == 1), config)


def in_level(triangles: np.ndarray, places: Survey, config: Config) -> Job[Proposal]:
    """The boxes of a large piece: close where players go, and none where they cannot look."""
    exposure = Exposure(config.wall_tolerance, config.avatar, places)
    return (yield from _patchwork(triangles, exposure, config))


def _patchwork(triangles: np.ndarray, exposure: Exposure, config: Config) -> Job[Proposal]:
    surface = Surface(triangles)
    shell = yield from within(shell_of(surface, exposure, config), 0, 0.3)
    needs, grower = (
        Needs(surface, shell.samples),
        Grower(
            surface, shell, exposure.finest, Bands(surface, exposure.finest * config.floor_share)
        ),
    )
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
