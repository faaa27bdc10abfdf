"""Making Ramps: new ones, and from slopes."""

import numpy as np
from bpy.types import Collection, Object, Scene, ViewLayer

from ...core import axes, ramp_shape
from ...core.level import CORNERS, TRIANGLES, Level
from ...core.ramps import Ramp
from ...core.upright import Fault
from ..properties import avatar_of
from ..reading import pieces
from ..stored import is_collider, is_ramp, scene_of, tags
from . import colliders, generated, upkeep
from .journal import assign


def mark(obj: Object, ramp: Ramp) -> None:
    """For a collider that is, or is about to be, the box around that Ramp."""
    assign(obj, bunker_kind="SOLID", bunker_ramp=True)
    assign(obj, bunker_thickness=ramp.thickness, bunker_treads=ramp.treads)
    colliders.replace_mesh(obj)


def add(scene: Scene, ramp: Ramp, collection: Collection) -> Object:
    [obj] = colliders.create(scene, Level.of([ramp_shape.box_of(ramp)], ["Ramp"]), [collection])
    mark(obj, ramp)
    return obj


def convert(view_layer: ViewLayer, selected: list[Object]) -> tuple[list[Object], list[str]]:
    """The Ramps of these sloped models and tilted colliders, and a warning for each of the rest."""
    scene, made, skipped = scene_of(view_layer), [], []
    soups = {
        obj: axes.to_game(axes.transform(cube[0], CORNERS))[TRIANGLES]
        for obj in filter(is_collider, selected)
        if not is_ramp(obj) and colliders.read(obj)[1] == Fault.TILTED
        if (cube := colliders.cube_of(obj))
    }
    # A fit leaves its boxes selected, so they stand for their piece.
    models = [obj.parent if is_collider(obj) else obj for obj in selected if obj not in soups]
    soups |= pieces.of_selection(view_layer, [obj for obj in dict.fromkeys(models) if obj])
    kept: list[Object] = []
    for obj, soup in soups.items():
        if (ramp := ramp_shape.on_slope(soup, avatar_of(scene).eye / 20)) is None:
            skipped.append(f'"{obj.name}" has no slope. For stairs, add a Ramp and set its Treads')
            continue
        colliders.require_local([obj])
        mark(own := obj if is_collider(obj) else _on_piece(scene, obj, ramp), ramp)
        colliders.place(own, ramp_shape.box_of(ramp))
        made.append(own)
        kept += [obj] * (own != obj)
    if kept:
        upkeep.keep(view_layer, kept)  # or the next fit would cover the slope again
    return made, skipped


def _on_piece(scene: Scene, piece: Object, ramp: Ramp) -> Object:
    """The collider for its Ramp. Of its generated boxes, only those off the slope stay."""
    own, box = generated.children_of([piece])[piece], ramp_shape.box_of(ramp)
    sound = {obj: found[0] for obj in own if not (found := colliders.read(obj))[1]}
    fitted = [obj for obj in sound if tags(obj).bunker_stamp and not is_ramp(obj)]
    rest = ramp_shape.left_by(ramp, [sound[obj] for obj in fitted], avatar_of(scene))
    for obj, left in zip(fitted, rest):
        if left and left is not sound[obj]:
            colliders.place(obj, left)
    colliders.remove([obj for obj, left in zip(fitted, rest) if not left])
    for obj, old in sound.items():  # so that a second click makes no second Ramp
        if (
            obj not in fitted
            and is_ramp(obj)
            and (np.abs(box.local(old.center)) < box.size / 2).all()
        ):
            return obj
    [obj] = generated.attach(scene, piece, [box])
    obj.name = f"{piece.name[:48]} Ramp"
    return obj
