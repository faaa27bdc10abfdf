"""What a piece and its generated boxes were when they were fitted, and whether they still are.

Blender rewrites a child's transforms on Apply and Set Origin, so no frame can be trusted to last.
Everything is therefore recorded in the world, and the piece's own shape tells how it has moved.
"""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..core import axes
from ..core.extras import label_of
from ..core.kinds import Kind
from ..core.level import CORNERS, Box
from . import colliders
from .journal import assign
from .table import world_matrix

_ANCHORS = 6
_SAME_SHAPE = 3e-6  # of a piece's size and its distance from the origin: single precision
_SAME_PLACE = 1e-3  # units, for a box's corner


class Shape(NamedTuple):
    """A model boiled down to a few points, which any edit moves. In Blender's axes."""

    triangles: int
    middle: np.ndarray
    anchors: np.ndarray  # from the middle: seeded random sums of all vertices

    @classmethod
    def of(cls, points: np.ndarray, count: int) -> "Shape":
        middle = points.mean(axis=0)
        anchors = _weights(len(points)) @ (points - middle)
        return cls(count, middle, anchors)

    @classmethod
    def placed(cls, shapes: Sequence["Shape"], matrices: Sequence[np.ndarray]) -> list["Shape"]:
        if not shapes:
            return []
        (counts, middles, anchors), worlds = zip(*shapes), np.array(matrices)
        linear = worlds[:, :3, :3].transpose(0, 2, 1)
        moved = (np.array(middles)[:, None] @ linear)[:, 0] + worlds[:, :3, 3]
        return list(map(cls, counts, moved, np.array(anchors) @ linear))

    @classmethod
    def joined(cls, parts: list["Shape"]) -> "Shape":
        if len(parts) == 1:
            return parts[0]
        counts, middles, anchors = map(np.array, zip(*parts))
        return cls.of((middles[:, None] + anchors).reshape(-1, 3), int(counts.sum()))

    def is_same(self, now: "Shape") -> bool:
        """But for moving, turning upright and mirroring."""
        unturned = (
            self.triangles == now.triangles and self.anchors.tobytes() == now.anchors.tobytes()
        )
        return unturned or bool(self.moves_to(now))

    def moves_to(self, now: "Shape") -> list[np.ndarray]:
        """The matrices that take it there by moving, turning upright and mirroring, if any do."""
        size = np.abs(self.anchors).max() + np.abs([self.middle, now.middle]).max()
        noise, found = _SAME_SHAPE * size + 1e-6, []
        if (
            self.triangles != now.triangles
            or np.abs(self.anchors - now.anchors)[:, 2].max() > noise
        ):
            return []
        after = now.anchors[:, :2] @ (1, 1j)
        for mirror in (1, -1):
            before = self.anchors[:, :2] @ (1, mirror * 1j)
            turn = np.exp(1j * np.angle(np.vdot(before, after)))
            if np.abs(before * turn - after).max() <= noise:
                matrix = np.eye(4)
                matrix[:2, :2] = (turn.real, -turn.imag * mirror), (turn.imag, turn.real * mirror)
                matrix[:3, 3] = now.middle - matrix[:3, :3] @ self.middle
                found.append(matrix)
        return found


@lru_cache(maxsize=32)
def _weights(count: int) -> np.ndarray:
    # RandomState's numbers are the same in every numpy, and saved files depend on them.
    return np.random.RandomState(0).uniform(-1, 1, (_ANCHORS, count)) / np.sqrt(count)


class Record(NamedTuple):
    shape: Shape
    world: np.ndarray  # the piece's matrix
    boxes: int
    settings: list[Any]  # all that the fit depended on, besides the piece
    options: dict[str, Any]  # for One Box and Steps
    risers: list[float] | None  # see `freshness.risers`; None if the neighbours do not matter


def record_of(piece: Any) -> Record | None:
    return _parsed(piece.bunker_record)


@lru_cache(maxsize=20_000)
def _parsed(text: str) -> Record | None:
    try:
        count, points, world, *rest = json.loads(text)
        middle, *anchors = np.array(points, float)
        shape = Shape(count, middle, np.reshape(anchors, (_ANCHORS, 3)))
        return Record(shape, np.reshape(world, (4, 4)), *rest)
    except (ValueError, TypeError):
        return None


def store(piece: Any, record: Record) -> None:
    shape, world, *rest = record
    points = [shape.middle.tolist(), *shape.anchors.tolist()]
    assign(piece, bunker_record=json.dumps([shape.triangles, points, world.tolist(), *rest]))


def corners_of(obj: Any) -> np.ndarray:
    cube = colliders.cube_of(obj)
    return axes.transform(cube[0], CORNERS) if cube else np.full((8, 3), np.nan)


def stamp(obj: Any, box: Box, surface: str = "") -> None:
    """Marks it as generated, as that box."""
    cube = axes.box_matrix(box)[:3].round(6).tolist()
    saved = {"kind": Kind(box.kind).name, "cube": cube} | ({"surface": surface} if surface else {})
    assign(obj, bunker_stamp=json.dumps(saved), bunker_surface=surface)


def stamped(obj: Any) -> tuple[str, np.ndarray]:
    """Its kind and corners as generated. Format 1 kept the corners in the piece's frame."""
    try:
        saved = json.loads(obj.bunker_stamp)
        if isinstance(saved, dict):
            return saved["kind"], axes.transform(np.reshape(saved["cube"], (3, 4)), CORNERS)
        return saved[0], np.reshape(saved[1], (8, 3))
    except (ValueError, TypeError, LookupError):
        return "", np.full((8, 3), np.nan)


def is_as_tagged(obj: Any) -> bool:
    if stamped(obj)[0] != obj.bunker_kind or obj.bunker_extra or obj.bunker_group:
        return False
    return obj.bunker_enabled and obj.bunker_surface == label_of(obj.bunker_stamp, "surface")


def same(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether two sets of corners are one box."""
    gaps = np.linalg.norm(a[:, None] - b, axis=2)
    worst = max(gaps.min(axis=0).max(), gaps.min(axis=1).max())
    return bool(worst < _SAME_PLACE + _SAME_SHAPE * np.abs(a).max())


def is_edited(piece: Any, boxes: list[Any], now: Shape | None) -> bool:
    """Whether the designer has changed, cut or deleted any of a piece's generated boxes."""
    if not boxes:
        return False
    record, world = record_of(piece), world_matrix(piece)
    if not all(map(is_as_tagged, boxes)) or (record and record.boxes != len(boxes)):
        return True
    pairs = [(stamped(obj)[1], corners_of(obj)) for obj in boxes]
    if record is None:
        moves = [world]
    elif np.allclose(record.world @ np.array(boxes[0].matrix_parent_inverse), np.eye(4), atol=2e-3):
        moves = [world @ np.linalg.pinv(record.world)]
    else:  # the frame was applied
        moves = [*(record.shape.moves_to(now) if now else ())] or _common_move(pairs)
    return not any(all(same(axes.transform(m, old), new) for old, new in pairs) for m in moves)


def _common_move(pairs: list[tuple[np.ndarray, np.ndarray]]) -> list[np.ndarray]:
    """With the piece remodelled too, its boxes can only be compared with each other."""
    old, new = (np.concatenate(side) for side in zip(*pairs))
    if not np.isfinite([old, new]).all():
        return []
    move = np.eye(4)
    move[:3] = np.linalg.lstsq(np.column_stack([old, np.ones(len(old))]), new, rcond=None)[0].T
    # Any one box can be stretched into any other, so it must have kept its proportions.
    stretch = np.linalg.svd(move[:3, :3], compute_uv=False)
    return [move] if len(pairs) > 1 or np.ptp(stretch) < 1e-3 * stretch.max() else []
