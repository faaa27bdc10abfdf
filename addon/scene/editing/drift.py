"""Whether each piece's model still lies in its boxes as it did when they were made for it."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object, ViewLayer

from ...core import axes
from ...core.level import CORNERS
from ..reading import pieces
from ..reading.object_table import ObjectTable
from ..reading.shape import Shape, are_carried
from ..stored import tags
from . import colliders, records

_SAME_FRAME = 4  # decimals to which two boxes' parent inverses agree


class Fitted(NamedTuple):
    row: int
    record: records.Record
    shape: Shape
    boxes: list[int]  # rows too


def drifted(view_layer: ViewLayer, table: ObjectTable, fitted: list[Fitted]) -> set[int]:
    """The rows of those that were remodelled, or have moved without their boxes."""
    doubtful = _not_carried(table, fitted, [(own.record.shape, own.shape) for own in fitted])
    moves = {own.row: own.record.shape.moves_to(own.shape) for own in doubtful}
    # Another version of Blender may number the same vertices in another order.
    renumbered = [
        own
        for own in doubtful
        if not moves[own.row]
        and own.record.unordered
        and own.record.shape.triangles == own.shape.triangles
    ]
    now = pieces.shapes(view_layer, [table.objects[own.row] for own in renumbered], ordered=False)
    for own in renumbered:
        before = Shape.from_points(own.shape.triangles, own.record.unordered or [])
        after = now[table.objects[own.row]]
        if _not_carried(table, [own], [(before, after)]):
            moves[own.row] = before.moves_to(after)
        else:
            del moves[own.row]
    return {
        own.row
        for own in doubtful
        if own.row in moves and not any(_went_along(table, own, move) for move in moves[own.row])
    }


def _generated(table: ObjectTable, own: Fitted) -> list[int]:
    return [row for row in own.boxes if tags(table.objects[row]).bunker_stamp]


def _not_carried(
    table: ObjectTable, fitted: list[Fitted], shapes: list[tuple[Shape, Shape]]
) -> list[Fitted]:
    """All but the usual case, where the model and its boxes have only ever moved as one."""
    if not fitted:
        return []
    generated = [
        [] if own.record.is_kept else _generated(table, own) for own in fitted
    ]  # a fit leaves each with a frame that does nothing
    owners = [n for n, rows in enumerate(generated) for _ in rows]
    frames = [*table.frames([row for rows in generated for row in rows])]
    for n, own in enumerate(fitted):
        if not generated[n]:
            then = own.record.kept[0] if own.record.kept else own.record.world
            owners.append(n)
            frames.append(table.worlds[own.row] @ np.linalg.pinv(then))
    carried = are_carried(shapes, np.array(owners), np.array(frames))
    return [fitted[n] for n in np.unique(np.array(owners)[~carried]).tolist()]


def _went_along(table: ObjectTable, own: Fitted, move: np.ndarray) -> bool:
    """Apply, Set Origin and Ctrl+P rewrite the frames, so only the boxes' own places can tell."""
    piece, record = table.objects[own.row], own.record
    rows = own.boxes if record.is_kept else _generated(table, own)
    if record.kept and record.kept[1]:
        cubes = [np.reshape(cube, (3, 4)) for cube in record.kept[1]]
        then = np.array([axes.transform(cube, CORNERS) for cube in cubes])
        return _is_anchored(axes.transform(move, then), table.corners(rows))
    if record.is_kept or not rows:  # nothing is known of these boxes but where they are
        points = table.corners(own.boxes).reshape(-1, 3)
        slack = np.ptp(points, axis=0).max() / 2
        return bool((np.abs(own.shape.middle - points.mean(axis=0)) <= 2 * slack).all())
    boxes: list[Object] = [table.objects[row] for row in rows]
    then = axes.transform(move, [records.stamped(obj)[1] for obj in boxes])
    now = table.corners(rows)
    if all(map(records.same, then, now)):
        return True
    if not records.is_edited(piece, boxes, own.shape):
        return False
    # Boxes that came from a copy of the piece have a frame of their own. Under a mirrored or
    # stretched piece, so has any that was reshaped.
    frames = table.inverses[rows].reshape(-1, 16).round(_SAME_FRAME)
    sets = np.unique(
        frames * colliders.is_upright_frame(table.worlds[own.row]), axis=0, return_inverse=True
    )[1].ravel()
    return all(_is_anchored(then[sets == n], now[sets == n]) for n in np.unique(sets))


def _is_anchored(then: np.ndarray, now: np.ndarray) -> bool:
    """Whether half of the old boxes have left a trace. Cutting a box or dragging a face leaves
    some corner in place, facing the same way, and resizing leaves the middle."""
    then, near = np.unique(then, axis=0), records.tolerance_at(now)
    old, new = (_landmarks(boxes, with_middles=len(now) <= len(then)) for boxes in (then, now))
    found = [np.abs(own[:, None] - new.reshape(-1, 6)).max(axis=2).min() < near for own in old]
    return 2 * sum(found) >= len(found)


def _landmarks(boxes: np.ndarray, with_middles: bool) -> np.ndarray:
    """For each box, points together with the ways to its corners. Shaped (n, 8 or 16, 6)."""
    edges = boxes[:, [4, 2, 1]] - boxes[:, :1]
    ways = CORNERS @ (edges / np.linalg.norm(edges, axis=2, keepdims=True).clip(1e-9))
    middles = np.broadcast_to(boxes.mean(axis=1, keepdims=True), boxes.shape)
    return np.hstack([np.dstack([points, ways]) for points in (boxes, middles)[: 1 + with_middles]])
