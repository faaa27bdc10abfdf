"""The Ground that Auto-Fit made of a piece's terrain.

It is no object, but the last item of the piece's record. So it is copied, instanced, deleted and
undone with the piece, and no model export can meet it. The piece's shape tells where it has gone.
"""

import json
import zlib
from base64 import b64decode, b64encode
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, ViewLayer

from ...core import axes
from ...core.errors import BadInput
from ...core.ground_mesh import indexed
from ..stored import tags
from . import pieces
from .object_table import world_matrix
from .shape import Shape, are_carried


class _Stored(NamedTuple):
    """As they were then, in the world and in Blender's axes."""

    triangles: np.ndarray
    shape: Shape
    world: np.ndarray


def packed(triangles: np.ndarray, shape: Shape, world: np.ndarray) -> dict[str, Any]:
    """For the record of a piece with that shape and matrix. `triangles` are in the game's axes."""
    arrays = (own.astype(kind) for own, kind in zip(indexed(triangles), ("<f4", "<i4")))
    positions, indices = (b64encode(zlib.compress(own.tobytes())).decode() for own in arrays)
    frame = {"shape": [shape.triangles, shape.points], "world": world.tolist()}
    return frame | {"positions": positions, "indices": indices}


def has_any(piece: Object) -> bool:
    """The designer's own mark wins, as Ground or as Decor."""
    own = tags(piece)
    return own.bunker_record.endswith("}]") and own.bunker_role == "NONE"


@lru_cache(maxsize=64)
def _unpacked(record: str) -> _Stored | None:
    try:
        saved = json.loads(record)[-1]
        positions, indices = (
            np.frombuffer(zlib.decompress(b64decode(saved[key])), kind).reshape(-1, 3)
            for key, kind in (("positions", "<f4"), ("indices", "<i4"))
        )
        shape, world = Shape.from_points(*saved["shape"]), np.reshape(saved["world"], (4, 4))
        return _Stored(axes.to_blender(positions[indices].astype(float)), shape, world)
    except (ValueError, TypeError, LookupError, zlib.error):
        return None


def _move(then: _Stored, world: np.ndarray, now: Shape) -> np.ndarray | None:
    """The upright move that the model has made, if that is all that has happened to it."""
    move = world @ np.linalg.pinv(then.world)
    if are_carried([(then.shape, now)], np.array([0]), move[None])[0]:
        return move
    return next(iter(then.shape.moves_to(now)), None)  # after Apply or Set Origin


def still_fits(piece: Object, now: Shape) -> bool:
    then = _unpacked(tags(piece).bunker_record)
    return then is not None and _move(then, world_matrix(piece), now) is not None


def triangles(view_layer: ViewLayer, objects: list[Object]) -> dict[Object, np.ndarray]:
    """Of those that have any, where it is now, in the game's axes."""
    found = {}
    for piece, now in pieces.shapes(view_layer, list(filter(has_any, objects))).items():
        if (then := _unpacked(tags(piece).bunker_record)) is None:
            raise BadInput(f'The Ground of "{piece.name}" cannot be read. Auto-Fit it again')
        if (move := _move(then, world := world_matrix(piece), now)) is None:
            move = world @ np.linalg.pinv(then.world)  # it is out of date, and follows as boxes do
        found[piece] = pieces.placed(move, then.triangles)
    return found
