"""Cutting an opening in the scene's colliders."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object, ViewLayer

from ...core.cutting import Cut, Opening, cut_through
from ...core.errors import BadInput
from ...core.kinds import EVERY_KIND
from ...core.level import Box, turn
from ...simulation.rays import BoxRays, MeshRays
from ...simulation.tunnels import opening_along
from ..properties import avatar_of
from ..reading import cache, pieces
from ..stored import is_ramp, scene_of
from . import colliders

_THICKEST = 8  # radii: how far behind an opening the layers of its wall are looked for


class Wall(NamedTuple):
    """A collider, and then the others around an opening in it."""

    objects: list[Object]
    boxes: list[Box]


def wall_around(view_layer: ViewLayer, first: Object, point: np.ndarray, reach: float) -> Wall:
    colliders.require_local([first])
    colliders.require_boxes([first], "cut")
    snapshot = cache.current(view_layer)
    reach += _THICKEST * avatar_of(scene_of(view_layer)).radius
    is_near = snapshot.level.distances(slice(None), point) <= reach
    sources = snapshot.sources[is_near & (snapshot.sources == snapshot.roots)]
    near = (snapshot.table.objects[row] for row in dict.fromkeys(sources.tolist()))
    objects = [first, *(o for o in near if o != first and o.visible_get() and not is_ramp(o))]
    return Wall(objects, [colliders.read(obj)[0] for obj in objects])


def model_rays(view_layer: ViewLayer) -> MeshRays:
    return MeshRays.of(pieces.joined(pieces.visible(view_layer)))


def seen_through(
    view_layer: ViewLayer, model: MeshRays, first: Object, point: np.ndarray, way: np.ndarray
) -> tuple[Wall, Opening | None]:
    """The model's own opening, where a line of sight meets a collider."""
    avatar = avatar_of(scene_of(view_layer))
    wall = wall_around(view_layer, first, point, avatar.eye)
    # Most walls are thinnest through their depth, but a jamb or a plug need not be.
    box = wall.boxes[0]
    axes = np.argsort(-np.abs(turn(way, -box.yaw)) / np.sqrt(box.size))[:2].tolist()
    found = (opening_along(model, wall.boxes, axis, point, way, avatar) for axis in axes)
    return wall, next(filter(None, found), None)


def planned(view_layer: ViewLayer, wall: Wall, opening: Opening) -> Cut:
    return cut_through(wall.boxes, opening, avatar_of(scene_of(view_layer)).radius)


def cut(view_layer: ViewLayer, wall: Wall, opening: Opening) -> list[Object]:
    """Gives what is left of the colliders that were in the way."""
    parts = {wall.objects[n]: own for n, own in planned(view_layer, wall, opening).parts.items()}
    colliders.require_local(parts)
    scene = scene_of(view_layer)
    made = [new for obj, own in parts.items() if own for new in colliders.become(scene, obj, own)]
    colliders.remove([obj for obj, own in parts.items() if not own])
    return made


def open_as_model(
    view_layer: ViewLayer, first: Object, point: np.ndarray, way: np.ndarray
) -> list[Object]:
    wall, opening = seen_through(view_layer, model_rays(view_layer), first, point, way)
    if opening is None or not planned(view_layer, wall, opening).parts:
        raise BadInput(
            f'No door, slit or hatch of a model was found behind "{first.name}" there. '
            "Drag a rectangle with Cut Opening"
        )
    return cut(view_layer, wall, opening)


def first_along(
    view_layer: ViewLayer, origin: np.ndarray, way: np.ndarray
) -> tuple[Object, np.ndarray]:
    """The collider that a line of sight meets, and where."""
    snapshot = cache.current(view_layer)
    objects, rows = snapshot.table.objects, np.flatnonzero(snapshot.sources == snapshot.roots)
    rows = rows[[objects[source].visible_get() for source in snapshot.sources[rows]]]
    hits = BoxRays(snapshot.level.take(rows), EVERY_KIND).cast(origin, way) if way.any() else None
    if hits is None or hits.rows[0] < 0:
        raise BadInput(
            "No collider lies on the line from From toward To. Aim it through the opening"
        )
    return objects[snapshot.sources[rows[hits.rows[0]]]], hits.points[0]
