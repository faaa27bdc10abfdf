"""A scene's Ramps, each as the boxes that the avatar needs."""

from typing import NamedTuple

import numpy as np

from ...core import ramp_shape
from ...core.avatar import Avatar
from ...core.level import MAX_BOXES, MAX_COORDINATE, Level
from ...core.listed_ramps import boxes_of
from ...core.ramps import Ramp
from .object_table import ObjectTable
from .placement import Placement

Columns = list[np.ndarray]  # a Level's centers, sizes, yaws and kinds
_NONE = Level.of([])


class PlacedRamp(NamedTuple):
    ramp: Ramp
    rows: slice  # of the Snapshot's level


class Expansion:
    """Keys are a Placement's rows."""

    def __init__(self, avatar: Avatar) -> None:
        self.avatar = avatar
        self._made: dict[int, tuple[Ramp, Level]] = {}
        self.excess: int | None = None  # the Ramp at which there came to be too many boxes

    def update(self, table: ObjectTable, placement: Placement, rows: np.ndarray) -> None:
        """Expands these again. They are Ramps with no fault."""
        sources = placement.sources[rows]
        cubes = placement.worlds(table, rows) @ table.cubes[sources]
        originals = table.worlds[sources] @ table.cubes[sources]
        # An instance scales the slab too.
        placed, own = (np.abs(m[:, 2, :3]).sum(axis=1) for m in (cubes, originals))
        scales = np.divide(placed, own, out=np.ones(len(rows)), where=own > 0)
        total = 0
        for row, source, cube, scale in zip(rows.tolist(), sources.tolist(), cubes, scales):
            thickness, treads = table.facts[source].ramp or (0, 0)
            thickness = min(thickness * scale, MAX_COORDINATE) if thickness > 0 else 0
            ramp = ramp_shape.of_cube(cube, thickness, treads)
            boxes = boxes_of(ramp, self.avatar) if self.excess is None else _NONE
            self._made[row] = ramp, boxes
            if (total := total + len(boxes)) > MAX_BOXES and self.excess is None:
                self.excess = row

    def spliced(
        self, good: np.ndarray, is_ramp: np.ndarray, columns: Columns
    ) -> tuple[np.ndarray, Columns, list[PlacedRamp]]:
        """Given one row for each of `good`: the same with each Ramp's boxes in place of its own."""
        made = [self._made[row] for row in good[is_ramp].tolist()]
        counts = np.ones(len(good), np.int64)
        counts[is_ramp] = [len(boxes) for _, boxes in made]
        columns, theirs = [own.repeat(counts, axis=0) for own in columns], is_ramp.repeat(counts)
        for column, name in zip(columns, ("centers", "sizes", "yaws", "kinds")):
            column[theirs] = np.concatenate([getattr(boxes, name) for _, boxes in made])
        ramps = [
            PlacedRamp(ramp, slice(end - len(boxes), end))
            for (ramp, boxes), end in zip(made, counts.cumsum()[is_ramp].tolist())
            if len(boxes)
        ]
        return good.repeat(counts), columns, ramps
