"""Links: the pieces that a way climbs over from one floor to another, such as stairs.

Their shapes do not tell, since a flight may start a storey above its own base.
"""

import numpy as np

from ..core.triangles import bounds
from ..simulation.bodies import UP
from ..simulation.rays import MeshRays
from .viewers import Viewers


class Links:
    def __init__(self, viewers: Viewers) -> None:
        self._places = places = viewers.places
        self._step = viewers.avatar.step
        strides = viewers.strides_of_ways()
        is_rising = places.crest - places.trough > self._step / 2
        ends = places.feet[strides[is_rising[strides].any(axis=1)]]
        self._ends = ends[np.argsort(ends[:, 0, 0], kind="stable")]
        self._along_x = self._ends[:, 0, 0].copy()

    def lead_over(self, triangles: np.ndarray) -> bool:
        """Whether one rises by over a step on them, and goes on from them at two such heights."""
        on, off = self._heights(triangles)
        return bool(len(off) and min(np.ptp(on), np.ptp(off)) > self._step)

    def lead_on_to(self, triangles: np.ndarray) -> bool:
        """The same, at any one height: a rock may be half buried."""
        on, off = self._heights(triangles)
        return bool(len(off) and np.ptp(on) > self._step)

    def touch(self, triangles: np.ndarray) -> bool:
        """Whether one rises on to them at all."""
        return bool(len(self._heights(triangles)[1]))

    def _heights(self, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the rising strides' ends on them, and of the far ends of those that leave them."""
        (low, high), step, margin = bounds(triangles), self._step, 2 * self._places.cell
        ends = self._ends[slice(*self._along_x.searchsorted((low[0] - margin, high[0] + margin)))]
        ends = ends[((ends > low - margin) & (ends < high + margin)).all(axis=2).any(axis=1)]
        if high[1] - low[1] <= step or not len(ends):
            return np.empty(0), np.empty(0)
        # A place beside a wall has been nudged a little off its slope, or even off its tread.
        feet, slack = ends.reshape(-1, 3), UP * step / 2
        is_on = MeshRays.of(triangles).crosses(feet + slack, feet - slack).reshape(-1, 2)
        is_carried = self._places.model.crosses(feet + slack, feet - slack)
        is_carried |= feet[:, 1] < self._places.plane_height + slack[1]
        return ends[is_on, 1], ends[is_carried.reshape(-1, 2) & ~is_on & is_on[:, ::-1], 1]
