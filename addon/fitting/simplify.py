"""Simplify: drop the boxes that change nothing, and join the rest."""

from collections.abc import Callable

import numpy as np

from ..checks.barriers import redundant_boxes
from ..checks.box_gaps import widened
from ..checks.probe import Probe
from ..checks.seams import seams
from ..checks.snags import snags
from ..core.avatar import Avatar
from ..core.grid import touching
from ..core.kinds import STOPS_SHOTS
from ..core.level import Box, Level
from ..core.weld import spans, weld
from ..core.witness import Ray
from ..simulation.rays import MeshRays, unit
from ..simulation.world import Ground, World
from .config import Config


def without_idle_walls(boxes: list[Box], walls: list[Box], aside: float, up: float) -> list[Box]:
    """The `walls`, less those that another box would hold if it were so much larger."""
    level = Level.of([*walls, *boxes])
    pairs = touching(*level.bounds, 0)
    outer, inner = np.vstack([pairs, pairs[:, ::-1]]).T
    (low, high), half = spans(level, outer, inner), level.sizes[outer] / 2
    room = half + np.array([aside, up, aside])
    held = (np.maximum(-low, high) <= room).all(axis=1) & (inner < len(walls))
    held &= STOPS_SHOTS[level.kinds[outer]]
    gone: set[int] = set()
    holders: set[int] = set()
    for row, other in sorted(zip(inner[held].tolist(), outer[held].tolist())):
        if row not in holders and other not in gone:
            gone.add(row)
            holders.add(other)
    return [box for row, box in enumerate(walls) if row not in gone]


def without_redundant(boxes: list[Box], slopes: list[Box], avatar: Avatar) -> list[Box]:
    """Settling and joining leave some boxes inside others, or inside those of a Ramp."""
    world = World(Level.of(boxes + slopes), avatar, Ground(None))
    probe = Probe(world, None, fixed=frozenset(range(len(boxes), len(world.level))))
    gone = {finding.rows[0] for finding in redundant_boxes(probe) if finding}
    return [box for row, box in enumerate(boxes) if row not in gone]


def without_snags(boxes: list[Box], avatar: Avatar) -> list[Box]:
    """A player who slides along flush walls stops at their joint, unless one box leads them."""
    probe = Probe(World(Level.of(boxes), avatar, Ground(None)), None)
    fixes = [finding.fix for finding in snags(probe) if finding and finding.fix]
    gone = {row for fix in fixes for row in fix.changes}
    leaders = [fix.leader for fix in fixes if fix.leader]
    return leaders + [box for row, box in enumerate(boxes) if row not in gone]


def without_seams(
    boxes: list[Box], model: MeshRays, enters_a_slit: Callable[[Box], bool], config: Config
) -> list[Box]:
    """The weld leaves a crack if closing it might narrow a slit. The model tells where none is."""
    world, found = World(Level.of(boxes), config.avatar, Ground(None)), list(boxes)
    for finding in filter(None, seams(Probe(world, None, config.least_opening))):
        ray, fix = finding.witness, finding.fix
        if not isinstance(ray, Ray) or not fix or fix.leader:
            continue
        start = np.array([ray.origin])
        is_shut = model.crosses(start, start + np.multiply(ray.direction, ray.length))[0]
        if not is_shut and not model.is_clear(np.array([finding.point]), config.wall_tolerance)[0]:
            continue  # the model has this crack too
        for row, box in fix.changes.items():
            if box and enters_a_slit(box):  # so the box across the seam has to come to it
                back = 2 * (boxes[row].center - box.center)
                [row] = set(finding.rows) - {row}
                box = widened(found[row], unit(back[None])[0], float(np.linalg.norm(back)))
            if box and not enters_a_slit(box):
                found[row] = box
    return found


def joined(boxes: list[Box], crack: float) -> list[Box]:
    """One piece's boxes, the longest first."""
    boxes = sorted(boxes, key=lambda box: (-box.size[::2].max().round(3), box.center[1].round(3)))
    return weld(Level.of(boxes), np.arange(len(boxes)), crack, spares_walls=True).level.boxes()
