"""What only pushes: Fences where a wall is mostly air, and Clips where ground rises to a roof."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.editing import OVERLAP
from ..core.graph import components, members
from ..core.grid import Grid
from ..core.jobs import finish
from ..core.kinds import PUSHES, Kind
from ..core.lengths import NOTICED, WIDTH
from ..core.level import Box, Level, turn
from ..core.triangles import LEVEL
from ..simulation.bodies import UP
from ..simulation.nearest import Nearest
from ..simulation.rays import MeshRays
from .viewers import Viewers

_THICKEST, _LEAST_LENGTH, _LEAST_HEIGHT = 2, 2, 1.5  # radii: of a railing
MOSTLY_AIR = 0.6  # the share of shots that pass a railing
# Across a unit square, with no two in one row or column, so that bars cannot hide them all.
SCATTERED = (np.arange(89)[:, None] * (1, 55) % 89 + 0.5) / 89 - 0.5
_BARS = WIDTH  # radii: no body passes between bars this near
_FEWEST = 10  # of those shots, in the open or at the model: fewer tell nothing
# Radii from a shot to four others. All five meet a newel or a kerb, but not where two bars cross.
_ASKEW = np.array([(0, 0, 0), (1, 1, 0), (1, -1, 0), (-1, 1, 0), (-1, -1, 0)]) * NOTICED / 2
_COVER = 0.1  # of such shots at a Wall: if fewer are stopped, nobody takes cover behind it
_FREE = 1.25  # eye heights of headroom, in which nobody expects to be stopped
_LEAST_SLOPE = 0.1  # cells: what the ground rises around a place that is not level
_ONWARD = 3  # radii from a way that rises, within which a climber gets to a pinch
_BESIDE_LOW = 2  # tries: a Clip may cover ground with headroom only this near to some with none
_PINCH_CELL, _MOST_CELLS = 0.5, 120  # radii between the tries under a roof, and tries along it


def fenced(boxes: list[Box], viewers: Viewers, tolerance: float) -> list[Box]:
    """The same boxes, with Fence for each Wall that can be seen through."""
    level, r = Level.of(boxes), viewers.avatar.radius
    thin, long = np.sort(level.sizes[:, ::2], axis=1).T
    suits = (thin < _THICKEST * r) & (long > _LEAST_LENGTH * r) & (level.kinds == Kind.WALL)
    found = list(boxes)
    for row in np.flatnonzero(suits & (level.sizes[:, 1] > _LEAST_HEIGHT * r)):
        box = boxes[row]
        axis = 2 * int(box.size[::2].argmin())
        points, way = scattered_over(box), turn(np.eye(3)[axis], box.yaw)
        across = way * (box.size[axis] / 2 + tolerance)
        points = points[~viewers.model.crosses(points - across, points + across)]
        hits = len(SCATTERED) - len(points)
        if not _is_mostly_air(len(points), hits):
            continue
        lines = np.cross(way, UP), UP  # between two bars, or two rails
        between = [
            [viewers.model.cast(points, line * side, _BARS * r)[0] >= 0 for side in (1, -1)]
            for line in lines
        ]
        points = points[np.all(between, axis=1).any(axis=0)]
        if not _is_mostly_air(len(points), hits):
            continue
        # A box may run on inside a solid, where a ray meets nothing either.
        seen = [
            finish(viewers.sights(points, way * side + 0 * points, np.full(len(points), r)))[0]
            for side in (1, -1)
        ]
        if _is_mostly_air(np.logical_or(*seen).sum(), hits):
            found[row] = box._replace(kind=Kind.FENCE)
    return found


def scattered_over(wall: Box, is_lying: bool = False) -> np.ndarray:
    """Points halfway between its two broad sides."""
    local = np.insert(SCATTERED, 1 if is_lying else 2 * wall.size[::2].argmin(), 0, axis=1)
    return wall.center + turn(local * wall.size, wall.yaw)


def is_cover(wall: Box, yaw: float, model: MeshRays, r: float) -> bool:
    """Whether the model there stops shots along that yaw's Z, even if they run a little aside."""
    starts = (scattered_over(wall)[:, None] + turn(_ASKEW * r, yaw)).reshape(-1, 3)
    way = turn((0, 0, r), yaw)
    is_hit = model.crosses(starts - way, starts + way).reshape(-1, len(_ASKEW))
    return bool(is_hit.all(axis=1).mean() >= _COVER)


def _is_mostly_air(clear: int, hits: int) -> bool:
    return clear > MOSTLY_AIR * max(clear + hits, _FEWEST)


def clips(level: Level, viewers: Viewers) -> list[tuple[int, Box]]:
    """Each with the row of its roof. A head that rises into a box throws the player aside."""
    places, avatar = viewers.places, viewers.avatar
    at = viewers.played[viewers.ways.leads_on[viewers.played]]
    at = at[places.crest[at] - places.trough[at] > _LEAST_SLOPE * places.cell]
    low, high = level.bounds[0].copy(), level.bounds[1].copy()
    low[:, 1], high[:, 1] = low[:, 1] - _FREE * avatar.eye, low[:, 1] - avatar.eye
    under, rows = Grid(low, high, np.flatnonzero(PUSHES[level.kinds])).containing(places.feet[at])
    found, climbs = [], Nearest(places.feet[at])
    for group in members(rows, np.arange(len(rows))):
        roof = level.box(row := int(rows[group[0]]))
        depths = roof.size / 2 - np.abs(roof.local(places.feet[at[under[group]]]))
        if depths[:, ::2].min(axis=1).max() > 0:
            found += [(row, box) for box in _under(roof, climbs, viewers)]
    kept: list[tuple[int, Box]] = []
    for row, box in sorted(found, key=lambda own: -own[1].size[::2].prod()):
        others = Level.of(own for _, own in kept)  # a roof may be several boxes
        gaps = others.distances(np.arange(len(others)), box.corners()[:, None])
        if not (gaps.max(axis=0, initial=0) < avatar.radius).any():
            kept.append((row, box))
    return kept


def _under(roof: Box, climbs: Nearest, viewers: Viewers) -> Iterator[Box]:
    """Boxes over the ground that rises too near a roof, and not over any way that leads on."""
    avatar, cell = viewers.avatar, _PINCH_CELL * viewers.avatar.radius
    counts = np.ceil(roof.size[::2] / cell).astype(int).clip(2, _MOST_CELLS)
    x, z = (np.linspace(-half, half, count) for half, count in zip(roof.size[::2] / 2, counts))
    local = np.stack(np.broadcast_arrays(x[:, None], -roof.size[1] / 2, z), axis=-1)
    starts = roof.center + turn(local.reshape(-1, 3), roof.yaw) - UP * avatar.eye / 2
    faces, drops = (own.reshape(counts) for own in viewers.model.cast(starts, -UP, avatar.eye))
    rooms, is_level = drops + avatar.eye / 2, np.abs(viewers.places.normals[faces, 1]) > LEVEL
    # A tread may lie half a riser above its slope.
    is_low = rooms < avatar.eye + np.where(is_level, OVERLAP / 2, avatar.step / 2)
    around = sliding_window_view(np.pad(is_low, _BESIDE_LOW), (2 * _BESIDE_LOW + 1,) * 2)
    # Beside a table the ground is too far down to be met, and a head there passes under the Clip.
    is_free = (rooms > _FREE * avatar.eye) & np.isfinite(rooms) | ~around.any(axis=(2, 3))
    is_pinch = np.zeros(counts, bool)
    for way in (0, 1):
        own, heights, marks = (
            np.swapaxes(each, 0, way) for each in (is_low, rooms.clip(max=2 * avatar.eye), is_pinch)
        )
        is_edge = (own[1:] != own[:-1]) & (
            np.abs(np.diff(heights, axis=0)) < 2 * max(cell, avatar.step)
        )
        marks[1:] |= is_edge & own[1:]
        marks[:-1] |= is_edge & own[:-1]
    # The same roof may be over furniture elsewhere, which no way leads on to.
    feet = starts[is_pinch.ravel()] - np.outer(drops[is_pinch], UP)
    is_pinch[is_pinch] = climbs.to(feet)[1] < _ONWARD * avatar.radius
    # On to where the model has no room either, so that nobody starts beyond it.
    is_tight = is_low & (rooms > avatar.eye - avatar.step)
    cells = np.arange(rooms.size).reshape(counts)
    pairs = np.hstack([(own[1:].ravel(), own[:-1].ravel()) for own in (cells, cells.T)])
    labels = components(rooms.size, *pairs[:, (is_tight | is_pinch).ravel()[pairs].all(axis=0)])
    is_pinch = np.isin(labels, labels[is_pinch.ravel()]).reshape(counts)
    parts = [np.argwhere(is_pinch)] if is_pinch.any() else []
    while parts:
        cells = parts.pop()
        (x0, z0), (x1, z1) = cells.min(axis=0), cells.max(axis=0)
        if is_free[x0 : x1 + 1, z0 : z1 + 1].any():
            along = cells[:, int(z1 - z0 > x1 - x0)]
            parts += [cells[side] for side in (along <= along.mean(), along > along.mean())]
            continue
        middle = (x[x0] + x[x1]) / 2, -roof.size[1] / 2 - avatar.eye / 4, (z[z0] + z[z1]) / 2
        size = np.array([x[x1] - x[x0] + cell, avatar.eye / 2, z[z1] - z[z0] + cell])
        yield Box(roof.center + turn(middle, roof.yaw), size, roof.yaw, Kind.CLIP)
