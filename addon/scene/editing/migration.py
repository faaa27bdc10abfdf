"""Brings the pieces of a .blend from an earlier release up to today's records, once, on loading."""

import json

import bpy
import numpy as np
from bpy.types import Object

from ...core import axes
from ...core.editing import OVERLAP, split
from ...core.level import Box
from ..hooks import Hooks
from ..reading import pieces
from ..reading.object_table import world_matrix
from ..reading.shape import is_upright_move
from ..stored import current_context, scene_of, tags
from . import colliders, generated, records, upkeep
from .journal import assign, relink

_LEAST_SHARE = 1e-3  # of a shared box, for a piece that has been moved out of it


def _migrate(*_: object) -> None:
    _divide_shared()
    old = [
        obj
        for obj in bpy.data.objects
        if tags(obj).bunker_record and not tags(obj).bunker_fit_id and not obj.library
    ]
    for piece, boxes in generated.generated_of(old).items() if old else ():
        records.bind(piece, boxes)
    if bpy.data.version[:2] != bpy.app.version[:2]:
        _follow_renumbering([obj for obj in old if obj.modifiers or obj.type != "MESH"])


def _divide_shared() -> None:
    """Format 1 merged boxes across pieces in the scene itself. Each piece gets its part, and the
    weld joins those again. One that was edited stays whole, and its pieces become By Hand."""
    layer, kept = current_context().view_layer, []
    for obj in [
        o for o in bpy.data.objects if o.is_property_set("bunker_shared") and not o.library
    ]:
        others = [item.piece for item in tags(obj).bunker_shared]
        obj.property_unset("bunker_shared")
        owners = [p for p in dict.fromkeys([obj.parent, *others]) if p and p.users_collection]
        if not others or not owners or not tags(obj).bunker_stamp:
            continue
        is_edited = (
            records.is_edited(obj.parent, [obj], None)
            if obj.parent
            else records.is_edited_stray(obj)
        )
        if is_edited or colliders.read(obj)[1] or any(piece.library for piece in owners):
            kept += [obj, *(piece for piece in owners if not piece.library)]
            continue
        box, soups = colliders.read(obj)[0], pieces.of_selection(layer, owners)
        points = [soups.get(p, axes.to_game(world_matrix(p)[:3, 3])) for p in owners]
        parts = _divided(
            box, {n: np.array(Box.around(own, box.yaw).span()) for n, own in enumerate(points)}
        )
        made = colliders.become(scene_of(layer), obj, [parts[n] for n in range(len(owners))])
        for piece, part in zip(owners, made):
            colliders.reparent(part, piece)
            relink(part, colliders.beside(scene_of(layer), piece))
            local = axes.transform(np.linalg.pinv(world_matrix(piece)), records.corners_of(part))
            stamp = json.dumps([tags(part).bunker_kind, local.tolist()])
            assign(part, bunker_join=True, bunker_stamp=stamp)
    if kept:
        upkeep.keep(layer, list(dict.fromkeys(kept)))


def _divided(box: Box, spans: dict[int, np.ndarray]) -> dict[int, Box]:
    """Cut again and again between the pieces that lie farthest apart, so that nothing is lost."""
    middles = np.array([span.mean(axis=0) for span in spans.values()])
    steps = np.diff(np.sort(middles, axis=0), axis=0, append=middles.max(axis=0)[None])
    rank, axis = map(int, np.unravel_index(steps.argmax(), steps.shape))
    if steps.max() < OVERLAP:
        return dict.fromkeys(spans, box)
    order = sorted(spans, key=lambda n: spans[n][:, axis].mean())
    first, last = ({n: spans[n] for n in own} for own in (order[: rank + 1], order[rank + 1 :]))
    at = (max(s[1, axis] for s in first.values()) + min(s[0, axis] for s in last.values())) / 2
    share = np.clip((at - box.span()[0][axis]) / box.size[axis], _LEAST_SHARE, 1 - _LEAST_SHARE)
    before, after = split(box, axis, share)
    return _divided(before, first) | _divided(after, last)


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
