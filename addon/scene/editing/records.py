"""What a piece and its generated boxes were when they were fitted, and whether they still are.

Blender rewrites a child's transforms on Apply and Set Origin, so no frame can be trusted to last.
Everything is therefore recorded in the world, and the piece's own shape tells how it has moved.
"""

import json
import zlib
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, ViewLayer

from ...core import axes
from ...core.extras import label_of
from ...core.kinds import Kind
from ...core.level import CORNERS, Box
from ...core.ramps import Ramp
from ..reading import pieces
from ..reading.helpers import Helpers
from ..reading.object_table import as_array, child_frame, world_matrix
from ..reading.shape import SAME_SHAPE, Shape
from ..stored import is_ramp, tags
from . import colliders
from .journal import assign

_SAME_PLACE = 1e-3  # units, for a box's corner
_SLOPE = [0, 2, 5, 7]  # the corners of a Ramp's box that its slope runs through


class Record(NamedTuple):
    shape: Shape
    world: np.ndarray  # the piece's matrix
    boxes: int
    settings: list[Any]  # all that the fit depended on, besides the piece
    options: dict[str, Any]  # for One Box and Steps
    risers: list[float] | None  # see `freshness.risers`; None if the neighbours do not matter
    path: list[list[float]] | None = None  # see `path_offset`
    # Version 1.1 recorded none of these.
    unordered: list[list[float]] | None = None  # the shape again, whatever its vertices' order
    left_out: list[str] | None = None  # the parts of a group that were hidden
    excused: list[str] | None = None  # reasons to be out of date that the designer knows of
    kept: list[Any] | None = None  # the piece's matrix and its boxes' when it became By Hand
    has_terrain: bool = False  # so its fit depends on Level File
    rules: dict[str, list[int]] | None = None  # see `pieces.rule_marks`
    is_large: bool = False  # a level, or a part of one
    played: dict[str, Any] | None = None  # see `played.py`; None if the spawns do not matter
    made: list[list[float]] | None = None  # see `kept_edits.py`
    ground: dict[str, Any] | None = None  # it must come last: see `reading/fitted_ground.py`

    @property
    def is_kept(self) -> bool:
        return self.options.get("mode") == "HAND"


def record_of(piece: Object) -> Record | None:
    return _parsed(tags(piece).bunker_record)


@lru_cache(maxsize=20_000)
def _parsed(text: str) -> Record | None:
    try:
        count, points, world, *rest = json.loads(text)
        ground = rest.pop() if len(rest) > Record._fields.index("has_terrain") - 1 else None
        record = Record(Shape.from_points(count, points), np.reshape(world, (4, 4)), *rest)
        return record._replace(ground=ground)
    except (ValueError, TypeError):
        return None


def store(piece: Object, record: Record) -> None:
    shape, world, *rest = record
    assign(piece, bunker_record=json.dumps([shape.triangles, shape.points, world.tolist(), *rest]))


def describe(
    view_layer: ViewLayer, chosen: list[Object], shapes: dict[Object, Shape]
) -> dict[Object, Record]:
    """A record of each model as it is now, with nothing yet about its boxes."""
    chosen = [piece for piece in chosen if piece in shapes]
    unordered, helpers = pieces.shapes(view_layer, chosen, ordered=False), Helpers()
    hidden = pieces.left_out(view_layer, chosen)
    return {
        piece: Record(
            shapes[piece], world_matrix(piece), 0, [], {}, None, path_offset(piece)
        )._replace(
            unordered=unordered[piece].points,
            left_out=[obj.name for obj in hidden.get(piece, ())],
            excused=["UNSEEN"] * (piece in helpers),  # it was fitted on purpose
        )
        for piece in chosen
    }


def bind(piece: Object, boxes: list[Object], number: int = 0) -> None:
    """So that they can be told from other boxes, whoever their parent becomes."""
    number = number or zlib.crc32(f"{piece.name}{tags(piece).bunker_record}".encode()) >> 1 | 1
    for obj in (piece, *boxes):
        assign(obj, bunker_fit_id=number)


def path_offset(piece: Object) -> list[list[float]] | None:
    """Where a curve's Path Animation holds its children, in the curve's own frame."""
    if piece.type != "CURVE":
        return None
    return (np.linalg.pinv(world_matrix(piece)) @ child_frame(piece)).tolist()


def has_slipped(record: Record, world: np.ndarray, box: Object, box_world: np.ndarray) -> bool:
    """Whether that place has changed, as on Apply or Switch Direction, taking the boxes along."""
    if record.path is None:
        return False
    held = world @ record.path @ as_array(box.matrix_parent_inverse) @ as_array(box.matrix_basis)
    return not same(axes.transform(held, CORNERS), axes.transform(box_world, CORNERS))


def corners_of(obj: Object) -> np.ndarray:
    cube = colliders.cube_of(obj)
    return axes.transform(cube[0], CORNERS) if cube else np.full((8, 3), np.nan)


def stamp_of(box: Box, ramp: Ramp | None = None) -> dict[str, Any]:
    """Equal for two colliders that are the same to the game, but for their labels."""
    cube = (axes.box_matrix(box)[:3].round(6) + 0.0).tolist()
    slope = {"ramp": [round(float(ramp.thickness), 6), int(ramp.treads)]} if ramp else {}
    return {"kind": Kind(box.kind).name, "cube": cube} | slope


def key_of(stamp: dict[str, Any]) -> int:
    """The same, as a number."""
    return zlib.crc32(json.dumps([stamp.get(name) for name in ("kind", "cube", "ramp")]).encode())


def stamp(
    obj: Object, box: Box, surface: str = "", name: str = "", ramp: Ramp | None = None
) -> None:
    """Marks it as generated, as that box or as the Ramp in it. `name` tells what it is."""
    labels = {"surface": surface, "name": name * (name != Kind(box.kind).label)}
    saved = stamp_of(box, ramp) | {key: text for key, text in labels.items() if text}
    assign(obj, bunker_stamp=json.dumps(saved))


def saved_on(obj: Object) -> dict[str, Any]:
    """Its stamp. Of one in format 1, only the kind."""
    try:
        saved = json.loads(tags(obj).bunker_stamp)
        return saved if isinstance(saved, dict) else {"kind": saved[0]}
    except (ValueError, TypeError, LookupError):
        return {}


def stamped(obj: Object) -> tuple[str, np.ndarray]:
    """Its kind and corners as generated. Format 1 kept the corners in the piece's frame."""
    try:
        saved = json.loads(tags(obj).bunker_stamp)
        if isinstance(saved, dict):
            return saved["kind"], axes.transform(np.reshape(saved["cube"], (3, 4)), CORNERS)
        return saved[0], np.reshape(saved[1], (8, 3))
    except (ValueError, TypeError, LookupError):
        return "", np.full((8, 3), np.nan)


def is_format_1(obj: Object) -> bool:
    return tags(obj).bunker_stamp.startswith("[")


def is_as_tagged(obj: Object) -> bool:
    """Whether it is of the kind that it was made as, or the same Ramp, and is enabled."""
    own, saved = tags(obj), saved_on(obj)
    if "here" in saved:  # Fit Here made it, which is an edit too
        return False
    if is_ramp(obj) != ("ramp" in saved) or saved.get("kind") != own.bunker_kind:
        return False
    return own.bunker_enabled and (
        not is_ramp(obj) or np.allclose(saved["ramp"], (own.bunker_thickness, own.bunker_treads))
    )


def labels_of(obj: Object) -> dict[str, str]:
    """Those that the designer gave it, by property."""
    given = {"bunker_surface": label_of(tags(obj).bunker_stamp, "surface")}
    labels = {n: getattr(obj, n) for n in ("bunker_surface", "bunker_group", "bunker_extra")}
    return {name: text for name, text in labels.items() if text != given.get(name, "")}


def keeps_labels(piece: Object) -> bool:
    """A large piece is refitted too often for a label on one box to stand in the way."""
    return (record := record_of(piece)) is not None and record.is_large


def is_limited(piece: Object) -> bool:
    """Whether it was fitted only where the spawns reach."""
    return bool((record := record_of(piece)) and record.played and record.played.get("spawns"))


def same(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether two sets of corners are one box."""
    gaps = np.linalg.norm(a[:, None] - b, axis=2)
    worst = max(gaps.min(axis=0).max(), gaps.min(axis=1).max())
    return bool(worst < tolerance_at(a))


def tolerance_at(points: np.ndarray) -> float:
    return _SAME_PLACE + SAME_SHAPE * np.abs(points).max()


def is_edited(piece: Object, boxes: list[Object], now: Shape | None) -> bool:
    """Whether the designer has changed, cut or deleted any of a piece's generated boxes."""
    if not boxes:
        return False
    record, world = record_of(piece), world_matrix(piece)
    if not all(map(is_as_tagged, boxes)) or (record and record.boxes != len(boxes)):
        return True
    if not keeps_labels(piece) and any(map(labels_of, boxes)):
        return True
    pairs = [(stamped(obj)[1], corners_of(obj)) for obj in boxes]
    if record is None:
        moves = [world]
    elif any(obj.parent != piece for obj in boxes):
        moves = [*(record.shape.moves_to(now) if now else ()), *_common_move(pairs)]
    elif record.path and has_slipped(record, world, boxes[0], world_matrix(boxes[0])):
        moves = _common_move(pairs)
    elif np.allclose(record.world @ np.array(boxes[0].matrix_parent_inverse), np.eye(4), atol=2e-3):
        # A piece that was fitted at the origin looks just so after Apply.
        moves = [world @ np.linalg.pinv(record.world), *(record.shape.moves_to(now) if now else ())]
    else:  # the frame was applied
        moves = [*(record.shape.moves_to(now) if now else ())] or _common_move(pairs)
    # A Ramp that was turned round fills the same box.
    pairs += [(old[_SLOPE], new[_SLOPE]) for obj, (old, new) in zip(boxes, pairs) if is_ramp(obj)]
    return not any(all(same(axes.transform(m, old), new) for old, new in pairs) for m in moves)


def is_as_made(piece: Object, obj: Object, move: np.ndarray) -> bool:
    """The same for one box, whose piece is known to have moved so."""
    old, new = axes.transform(move, stamped(obj)[1]), corners_of(obj)
    is_in_place = same(old, new) and (not is_ramp(obj) or same(old[_SLOPE], new[_SLOPE]))
    return is_in_place and is_as_tagged(obj) and (keeps_labels(piece) or not labels_of(obj))


def is_edited_stray(obj: Object) -> bool:
    """It has lost its frame with its piece, so only its proportions can be compared."""
    old, new = (
        np.sort(np.linalg.norm(corners[[1, 2, 4]] - corners[0], axis=1))
        for corners in (stamped(obj)[1], corners_of(obj))
    )
    kept = is_format_1(obj) or np.allclose(old / old.max(), new / new.max(), atol=1e-3)
    return not (kept and is_as_tagged(obj)) or bool(labels_of(obj))


def _common_move(pairs: list[tuple[np.ndarray, np.ndarray]]) -> list[np.ndarray]:
    """When the piece tells nothing, its boxes can only be compared with each other."""
    old, new = (np.concatenate(side) for side in zip(*pairs))
    if not np.isfinite([old, new]).all():
        return []
    move = np.eye(4)
    move[:3] = np.linalg.lstsq(np.column_stack([old, np.ones(len(old))]), new, rcond=None)[0].T
    # Any one box can be stretched into any other, so it must have kept its proportions.
    stretch = np.linalg.svd(move[:3, :3], compute_uv=False)
    return [move] if len(pairs) > 1 or np.ptp(stretch) < 1e-3 * stretch.max() else []
