"""Making neighbouring boxes into joints that neither leak nor snag."""

import numpy as np

from .editing import OVERLAP, is_parallel
from .grid import touching
from .kinds import Kind
from .level import Box, Level

FLUSH = 1.5e-3  # faces this close are in one plane


def _stretched(box: Box, other: Box) -> Box | None:
    """The box, run on through a neighbour that holds its whole cross-section."""
    if not is_parallel(box.yaw, other.yaw):
        return None
    (low, high), (other_low, other_high) = box.span(), other.span_at(box.yaw)
    beyond = (low < other_low - FLUSH) | (high > other_high + FLUSH)
    axis = int(beyond.argmax())
    apart = max(other_low[axis] - high[axis], low[axis] - other_high[axis])
    adds = other_low[axis] < low[axis] - FLUSH or other_high[axis] > high[axis] + FLUSH
    if beyond.sum() != 1 or apart > FLUSH or not adds:
        return None
    low[axis], high[axis] = min(low[axis], other_low[axis]), max(high[axis], other_high[axis])
    return Box.spanning(low, high, box.yaw, box.kind)


def holds(box: Box, other: Box) -> bool:
    return bool((np.abs(box.local(other.corners())) <= box.size / 2 + FLUSH).all())


def _lapped(box: Box, other: Box) -> Box | None:
    """The box, grown into a neighbour that it only touches, by a face or along an edge."""
    (low, high), (other_low, other_high) = box.span(), other.span_at(box.yaw)
    gaps = np.maximum(other_low - high, low - other_high)
    if abs(gaps.max()) > FLUSH or gaps.min() > -OVERLAP:
        return None
    touches, ahead = gaps >= -FLUSH, other_low > low
    high = np.where(touches & ahead, np.minimum(other_low + OVERLAP, other_high), high)
    low = np.where(touches & ~ahead, np.maximum(other_high - OVERLAP, other_low), low)
    return Box.spanning(low, high, box.yaw, box.kind)


def _neighbours(boxes: list[Box]) -> list[list[int]]:
    found: list[list[int]] = [[] for _ in boxes]
    for a, b in touching(*Level.of(boxes).bounds, FLUSH).tolist():
        found[a].append(b)
        found[b].append(a)
    return found


def joined(boxes: list[Box]) -> list[tuple[Box, list[int]]]:
    """Runs each box on through its flush neighbours, and drops those that it then holds.

    Gives each remaining box with the inputs that it runs through, its own first. The longest
    come first: a player whom a long wall has pushed out never meets the joints behind it.
    """
    neighbours = _neighbours(boxes)
    found: dict[int, tuple[Box, list[int]]] = {}
    gone: set[int] = set()
    for index in sorted(range(len(boxes)), key=lambda n: -round(boxes[n].size.prod(), 6)):
        if index in gone:
            continue
        box, members, todo = boxes[index], [index], list(neighbours[index])
        while todo and box.kind != Kind.STEP:
            other = todo.pop()
            if other in members or boxes[other].kind != box.kind:
                continue
            longer = _stretched(box, boxes[other])
            if longer or holds(box, boxes[other]):
                box = longer or box
                members.append(other)
                todo += neighbours[other]
        gone |= {m for m in members[1:] if holds(box, found[m][0] if m in found else boxes[m])}
        found[index] = box, members
    kept = [item for index, item in found.items() if index not in gone]
    return sorted(
        kept, key=lambda item: (-item[0].size[::2].max().round(3), item[0].center[1].round(3))
    )


def overlapped(boxes: list[Box], owners: list[int]) -> list[Box]:
    """Boxes of different owners that only touch are made to overlap."""
    boxes = list(boxes)
    for index, others in enumerate(_neighbours(boxes)):
        for other in others:
            if owners[index] != owners[other]:
                boxes[index] = _lap_smaller(boxes[index], boxes[other])
    return boxes


def _lap_smaller(box: Box, other: Box) -> Box:
    """Grows the box only if it is the end of it that touches, and never a top to stand on."""
    grown = _lapped(box, other)
    if grown is None or (box.kind != Kind.WALL and grown.span()[1][1] > box.span()[1][1] + 1e-9):
        return box
    opposite = _lapped(other, box)
    added = grown.size.prod() - box.size.prod()
    return box if opposite and opposite.size.prod() - other.size.prod() < 0.99 * added else grown
