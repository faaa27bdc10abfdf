"""Brings the pieces of a .blend from an earlier release up to today's records, once, on loading."""

import bpy
import numpy as np
from bpy.types import Object

from ...core import axes
from ..hooks import Hooks
from ..reading import pieces
from ..reading.object_table import world_matrix
from ..reading.shape import is_upright_move
from ..stored import current_context, tags
from . import generated, records


def _migrate(*_: object) -> None:
    old = [
        obj
        for obj in bpy.data.objects
        if tags(obj).bunker_record and not tags(obj).bunker_fit_id and not obj.library
    ]
    for piece, boxes in generated.generated_of(old).items() if old else ():
        records.bind(piece, boxes)
    if bpy.data.version[:2] != bpy.app.version[:2]:
        _follow_renumbering([obj for obj in old if obj.modifiers or obj.type != "MESH"])


def _follow_renumbering(old: list[Object]) -> None:
    """Their records depend on the order in which the Blender that saved them made the vertices.
    Their number and their middle do not."""
    layer = current_context().view_layer
    unordered = pieces.shapes(layer, old, ordered=False)
    for piece, now in pieces.shapes(layer, old).items():
        if (record := records.record_of(piece)) is None or record.shape.moves_to(now):
            continue
        move = world_matrix(piece) @ np.linalg.pinv(record.world)
        miss = np.abs(axes.transform(move, record.shape.middle) - now.middle).max()
        if (
            now.triangles == record.shape.triangles
            and miss <= record.shape.noise(now)
            and is_upright_move(move)
        ):
            back = [np.linalg.inv(move)] * 2
            shape, free = now.placed([now, unordered[piece]], back)
            records.store(piece, record._replace(shape=shape, unordered=free.points))


_HOOKS = Hooks(load_post=_migrate)
register, unregister = _HOOKS.register, _HOOKS.unregister
