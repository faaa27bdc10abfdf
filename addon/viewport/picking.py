"""What lies under the pointer, and what a dragged face can snap to."""

import math
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..core import axes
from ..core.editing import face_normal
from ..core.kinds import EVERY_KIND
from ..core.level import TRIANGLES, Box
from ..scene.reading import cache, pieces
from ..scene.reading.snapshot import Snapshot
from ..scene.stored import Context, settings_of
from ..simulation.rays import BoxRays, unit
from . import overlay, view

_NEAREST_PIECES = 40


class Pick(NamedTuple):
    point: np.ndarray
    normal: np.ndarray
    obj: Object | None = None  # the collider, or the instancer that brings it
    box: Box | None = None


def _visible_rows(context: Context) -> tuple[Snapshot, np.ndarray]:
    snapshot = cache.current(context.view_layer)
    return snapshot, np.flatnonzero(overlay.states_of(context, snapshot)[snapshot.roots])


def collider(context: Context, origin: np.ndarray, way: np.ndarray) -> Pick | None:
    snapshot, rows = _visible_rows(context)
    level = snapshot.level
    # A tree over just the boxes near the ray is built in a moment, even in a huge level.
    off_ray = np.linalg.norm(np.cross(level.centers[rows] - origin, way), axis=1)
    rows = rows[off_ray <= np.linalg.norm(level.sizes[rows], axis=1) / 2]
    hits = BoxRays(level.take(rows), EVERY_KIND).cast(origin, way)
    if hits.rows[0] < 0:
        return None
    row = rows[hits.rows[0]]
    obj = snapshot.table.objects[snapshot.roots[row]]
    return Pick(hits.points[0], hits.normals[0], obj, level.box(row))


def surface(context: Context, origin: np.ndarray, way: np.ndarray) -> Pick | None:
    """The nearest collider or model, or else the ground plane."""
    pick, distance = collider(context, origin, way), view.model_distance(context, origin, way)
    if pick and (pick.point - origin) @ way <= distance * 1.002:
        return pick
    if distance == math.inf:
        distance = view.plane_distance(origin, way, settings_of(context.scene).plane)
    return Pick(origin + way * distance, np.eye(3)[1]) if distance < math.inf else None


def along_line(start: np.ndarray, line: np.ndarray, origin: np.ndarray, way: np.ndarray) -> float:
    """How far along a line the ray passes closest to it. 0 when looking down the line."""
    across = line - way * (way @ line)
    return float((origin - start) @ across / (across @ line)) if across @ line > 1e-4 else 0.0


def on_plane(pick: Pick, origin: np.ndarray, way: np.ndarray) -> np.ndarray | None:
    facing = way @ pick.normal
    distance = (pick.point - origin) @ pick.normal / facing if abs(facing) > 1e-6 else -1
    return origin + way * distance if distance > 0 else None


def parallel_faces(context: Context, obj: Object, box: Box, axis: int) -> np.ndarray:
    """Where other colliders and nearby pieces have a face across one of the box's axes."""
    snapshot, rows = _visible_rows(context)
    rows = rows[snapshot.roots[rows] != snapshot.table.rows[obj.session_uid]]
    level, line = snapshot.level, face_normal(box, axis, 1)
    off_line = np.linalg.norm(np.cross(level.centers[rows] - box.center, line), axis=1)
    rows = rows[off_line <= np.linalg.norm(level.sizes[rows], axis=1) + np.linalg.norm(box.size)]

    table = snapshot.table
    models = [row for row in snapshot.roles["NONE"] if not table.kinds[row]]
    gaps = np.linalg.norm(axes.to_game(table.worlds[models, :3, 3]) - box.center, axis=1)
    gaps -= [table.objects[row].dimensions.length for row in models]
    nearest = [table.objects[models[n]] for n in np.argsort(gaps)[:_NEAREST_PIECES]]
    soups = pieces.triangles(context.view_layer, [o for o in nearest if o.visible_get()])

    boxes = level.corners(rows)[:, TRIANGLES].reshape(-1, 3, 3)
    local = box.local(np.concatenate([boxes, pieces.joined(soups)]))
    normals = unit(np.cross(local[:, 1] - local[:, 0], local[:, 2] - local[:, 0]))
    reach = box.size / 2 + box.size.max() / 2
    reach[axis] = np.inf
    near = ((local.min(axis=1) <= reach) & (local.max(axis=1) >= -reach)).all(axis=1)
    return np.unique(local[near & (np.abs(normals[:, axis]) > 0.9999), 0, axis].round(5))
