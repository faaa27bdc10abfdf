"""Cutting a door, a slit or a hatch through a wall of one box or several."""

from typing import NamedTuple

import numpy as np

from .clipping import within_box
from .editing import LEAST_SIZE, OVERLAP, is_parallel, part
from .errors import BadInput
from .kinds import CARRIES, Kind
from .level import TRIANGLES, Box, turn

_DEEPER = 2  # times as deep as the wall: such a box is a floor under the door, or a cross wall
_SPLAYED = 0.25  # radii by which a mouth is wider than its throat: less is only a bevel
_ALIGNED = 0.9  # the cosine between two boxes that stand for one wall
_PLATE = 0.06  # radii: how thick the frame around a throat is, if that is a mere edge


class Opening(NamedTuple):
    """Rectangles one behind another, in the world's axes turned by `yaw`. A plain hole has one."""

    yaw: float
    through: int  # the axis
    lows: np.ndarray
    highs: np.ndarray

    @classmethod
    def drawn(cls, box: Box, start: np.ndarray, end: np.ndarray) -> "Opening":
        """From two corners on one face of a box. It may run on over the box's neighbours."""
        ends = turn([start, end], -box.yaw)
        a, b = np.clip(ends, *box.span())
        through = int(np.abs(a - b).argmin())
        if np.delete(np.abs(a - b), through).min() < LEAST_SIZE:
            raise BadInput("The opening has no area. Drag a rectangle across one face")
        ends[:, through] = a[through]
        return cls(box.yaw, through, ends.min(axis=0)[None], ends.max(axis=0)[None])

    @property
    def across(self) -> list[int]:
        return [axis for axis in range(3) if axis != self.through]

    @property
    def depths(self) -> np.ndarray:
        return self.lows[:, self.through]

    @property
    def throat(self) -> np.ndarray:
        """The two corners of the narrowest rectangle."""
        row = (self.highs - self.lows)[:, self.across].prod(axis=1).argmin()
        return np.array([self.lows[row], self.highs[row]])

    def between(self, near: float, far: float) -> "Opening":
        """With the rectangles at these depths, or else the nearest one."""
        gaps = np.abs(self.depths - self.depths.clip(near, far))
        rows = gaps <= gaps.min()
        return self._replace(lows=self.lows[rows], highs=self.highs[rows])


class Cut(NamedTuple):
    parts: dict[int, list[Box]]  # what is left of each box that is in the way, by its number
    hole: Box


def cut_through(boxes: list[Box], opening: Opening, radius: float) -> Cut:
    """The first box is the one that the opening starts on. `radius` is the avatar's."""
    axis, (near, far) = opening.through, depth_of(boxes, opening, radius)
    opening = opening.between(near, far)
    throat, parts, framed = opening.throat, {}, []
    for number, box in enumerate(boxes):
        span = box.span_at(opening.yaw)
        is_deeper = np.ptp(span[:, axis]) > _DEEPER * (far - near)
        if number and (is_deeper or box.kind == Kind.TRIGGER or _is_floor(box, boxes[0], axis)):
            continue
        own = opening.between(*span[:, axis])
        hole = np.array([own.lows.min(axis=0), own.highs.max(axis=0)])
        if not (is_splayed := np.abs(hole - own.throat)[:, own.across].max() > _SPLAYED * radius):
            hole = own.throat
        hole[:, axis] = near, far
        if (left := without(box, Box.spanning(hole[0], hole[1], opening.yaw), axis)) is not None:
            parts[number] = left
            if is_splayed and (own.throat == throat).all():
                framed.append((number, np.clip(hole, *span)))
    if framed:  # no upright box follows a splay, so a thin frame stands where it is narrowest
        spans, number = np.concatenate([span for _, span in framed]), framed[0][0]
        low, high = spans.min(axis=0) - OVERLAP, spans.max(axis=0) + OVERLAP
        parts[number] += _frame(opening, low, high, _PLATE * radius, boxes[number].kind)
    throat[:, axis] = near, far
    return Cut(parts, Box.spanning(throat[0], throat[1], opening.yaw))


def _is_floor(box: Box, wall: Box, through: int) -> bool:
    """A door is dragged past the foot of its wall, and the tiles under that must stay."""
    is_under = box.span()[1][1] <= wall.span()[0][1] + OVERLAP
    return through != 1 and CARRIES[box.kind] and is_under and box.size.argmin() == 1


def depth_of(boxes: list[Box], opening: Opening, radius: float) -> tuple[float, float]:
    """Of the first box and the layers before and behind it, with no room for a player between."""
    axis, across, middle = opening.through, opening.across, opening.throat.mean(axis=0)
    near, far = boxes[0].span_at(opening.yaw)[:, axis]
    layers = []
    for box in boxes[1:]:
        low, high = box.span_at(opening.yaw)
        size, is_behind = high - low, ((low <= middle) & (middle <= high))[across].all()
        breadth = size[across].min() if axis == 1 else size[2 - axis]
        is_layer = size[axis] <= max(breadth, _DEEPER * (far - near)) and box.kind != Kind.TRIGGER
        if is_behind and is_layer and not _is_floor(box, boxes[0], axis):
            layers.append((low[axis], high[axis]))
    for low, high in sorted(layers, key=lambda own: max(own[0] - far, near - own[1])):
        if max(low - far, near - high) < radius:
            near, far = min(near, low), max(far, high)
    return float(near), float(far)


def _frame(
    opening: Opening, low: np.ndarray, high: np.ndarray, least: float, kind: Kind
) -> list[Box]:
    axis, throat = opening.through, opening.throat
    widths = np.abs(np.stack([opening.lows, opening.highs], axis=1) - throat)[..., opening.across]
    depths = opening.depths[widths.max(axis=(1, 2)) < OVERLAP]
    middle = np.clip(depths.mean(), low[axis] + OVERLAP + least / 2, None)
    middle = min(middle, high[axis] - OVERLAP - least / 2)
    low[axis], high[axis] = middle + np.array([-1, 1]) * max(np.ptp(depths), least) / 2
    plate = Box.spanning(low, high, opening.yaw, kind)
    return _around_hole(plate, np.clip(throat, low, high), axis)


def shared(box: Box, other: Box) -> np.ndarray | None:
    """The span, at the first box's yaw, of what lies in both. None if they only touch."""
    inside = [within_box(a.corners()[TRIANGLES], b) for a, b in ((box, other), (other, box))]
    if not len(points := np.concatenate(inside)):
        return None
    common = Box.around(points, box.yaw)
    return np.array(common.span()) if common.size.min() >= LEAST_SIZE else None


def without(box: Box, hole: Box, through: int) -> list[Box] | None:
    """What is left of a box that the hole runs right through. None if it is not in the way."""
    if is_parallel(box.yaw, hole.yaw):
        box = box if box.yaw == hole.yaw else Box.around(box.corners(), hole.yaw, box.kind)
        span = np.clip(hole.span(), *box.span())
        return (
            _around_hole(box, span, through) if np.ptp(span, axis=0).min() >= LEAST_SIZE else None
        )
    if (common := shared(box, hole)) is None:
        return None
    way = turn(np.eye(3)[through], hole.yaw - box.yaw)
    return _around_hole(box, common, int(np.abs(way).argmax()))


def _around_hole(box: Box, hole: np.ndarray, through: int) -> list[Box]:
    """They overlap, so nothing leaks. The sill and lintel run the whole length and come first,
    so a player who slides along the wall meets no joint."""
    (low, high), (first, last) = box.span(), hole
    return [
        part(box, axis, begin, stop)
        for axis in (1, 0, 2)
        if axis != through
        for begin, stop in ((low[axis], first[axis]), (last[axis], high[axis]))
        if stop - begin >= LEAST_SIZE
    ]


def giving_way(box: Box, claimed: Box) -> list[Box]:
    """What is left of a box that does another's work there. One that only meets it stays whole."""
    if (common := shared(box, claimed)) is None:
        return [box]
    size, axis = np.ptp(common, axis=0), int(box.size.argmin())
    thin = np.abs(turn(np.eye(3)[claimed.size.argmin()], claimed.yaw - box.yaw))
    is_same_wall = thin[axis] > _ALIGNED and size[axis] > min(*box.size, *claimed.size) / 2
    is_same_wall &= np.median(size) > np.median([box.size, claimed.size], axis=1).min() / 2
    if not is_same_wall and size.prod() < min(box.size.prod(), claimed.size.prod()) / 2:
        return [box]
    left = _around_hole(box, common + np.array([[OVERLAP], [-OVERLAP]]), axis)
    return [own for own in left if np.delete(own.size, axis).min() > box.size[axis] / 2 + OVERLAP]
