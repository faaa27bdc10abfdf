"""Simplify: drop the boxes that change nothing, and make the rest into sound joints."""

import numpy as np

from ..checks import gaps, heights, seams
from ..checks.probe import Probe
from ..core.editing import merged
from ..core.grid import touching
from ..core.jobs import Job
from ..core.kinds import STOPS_SHOTS
from ..core.level import Box, Level
from ..core.weld import overlapped, spans, weld
from ..simulation.survey import HIGHEST_RISER
from ..simulation.world import Ground, World
from .config import Config

_MOST_ROUNDS = 4  # a repair may bring another fault to light


def without_idle_walls(boxes: list[Box], sunk: list[Box], slack: float) -> list[Box]:
    """The sunk Walls, less those that another box holds if it is allowed some slack."""
    level = Level.of([*sunk, *boxes])
    pairs = touching(*level.bounds, 0)
    outer, inner = np.vstack([pairs, pairs[:, ::-1]]).T
    (low, high), half = spans(level, outer, inner), level.sizes[outer] / 2
    room = half + np.array([0.1, 1, 0.1]) * slack
    held = (np.maximum(-low, high) <= room).all(axis=1) & (inner < len(sunk))
    held &= STOPS_SHOTS[level.kinds[outer]]
    gone: set[int] = set()
    holders: set[int] = set()
    for row, other in sorted(zip(inner[held].tolist(), outer[held].tolist())):
        if row not in holders and other not in gone:
            gone.add(row)
            holders.add(other)
    return [box for row, box in enumerate(sunk) if row not in gone]


def joined(boxes: list[Box], config: Config) -> list[Box]:
    """One piece's boxes, the longest first."""
    boxes = sorted(boxes, key=lambda box: (-box.size[::2].max().round(3), box.center[1].round(3)))
    return weld(Level.of(boxes), np.arange(len(boxes)), config.least_opening).level.boxes()


def without_cracks(level: Level, among: np.ndarray, config: Config) -> Level:
    """With those rows grown across any crack between two tops that a foot would fall into."""
    if not among.any():
        return level
    probe = Probe(World(level, config.avatar, Ground(None)))
    rises = np.full(len(level), max(HIGHEST_RISER * config.avatar.eye, config.avatar.step))
    boxes = level.boxes()
    for gap, _ in gaps.cracks(probe, rises):
        for row, box in gaps.closing(probe, gap).items():
            if box and among[row]:
                boxes[row] = merged([boxes[row], box])
    return Level.of(boxes)


def mended(boxes: list[Box], config: Config) -> Job[list[Box]]:
    """With the cracks and snags that Check Level would find between them put right."""
    for _ in range(_MOST_ROUNDS):
        level = Level.of(boxes).rounded()
        probe = Probe(World(level, config.avatar, Ground(None)), opening=config.opening)
        changes: dict[int, Box | None] = {}
        leaders = []
        for check in (gaps.floor_gaps, seams.floating_walls, seams.snags, heights.low_walls):
            for finding in check(probe):
                yield 0.0
                if finding and finding.fix and changes.keys().isdisjoint(finding.fix.changes):
                    changes |= finding.fix.changes
                    leaders += filter(None, [finding.fix.leader])
        if not changes and not leaders:
            break
        boxes = [*leaders, *filter(None, (changes.get(n, box) for n, box in enumerate(boxes)))]
        boxes = overlapped(Level.of(boxes), np.arange(len(boxes)), config.least_opening).boxes()
    return boxes
