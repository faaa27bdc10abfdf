"""What lies under the pointer, and what a dragged face can snap to."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from bpy.types import Event, Object, Region

from ..core import axes
from ..core.editing import face_normal
from ..core.kinds import EVERY_KIND
from ..core.level import EDGES, TRIANGLES, Box
from ..scene.reading import cache, pieces
from ..scene.reading.snapshot import Snapshot
from ..scene.stored import Context, settings_of
from ..simulation.rays import BoxRays, MeshRays, unit
from . import draw, overlay, view

SNAP_PIXELS = 14
_MOST_CORNERS = 200  # that are tried for being in sight
_NEAREST_PIECES = 40
_ALONG_AN_EDGE = 17  # points that a lasso is tried on


class Pick(NamedTuple):
    point: np.ndarray
    normal: np.ndarray
    obj: Object | None = None  # the collider, or the instancer that brings it
    box: Box | None = None


def _visible_rows(context: Context) -> tuple[Snapshot, np.ndarray]:
    snapshot = cache.current(context.view_layer)
    return snapshot, np.flatnonzero(overlay.states_of(context, snapshot)[snapshot.roots])


def colliders_along(context: Context, origin: np.ndarray, way: np.ndarray) -> Iterator[Pick]:
    """Each that the ray meets, the nearest first."""
    snapshot, rows = _visible_rows(context)
    level = snapshot.level
    # A tree over just the boxes near the ray is built in a moment, even in a huge level.
    off_ray = np.linalg.norm(np.cross(level.centers[rows] - origin, way), axis=1)
    rows = rows[off_ray <= np.linalg.norm(level.sizes[rows], axis=1) / 2]
    while (hits := BoxRays(level.take(rows), EVERY_KIND).cast(origin, way)).rows[0] >= 0:
        root = snapshot.roots[row := rows[hits.rows[0]]]
        yield Pick(hits.points[0], hits.normals[0], snapshot.table.objects[root], level.box(row))
        rows = rows[snapshot.roots[rows] != root]


def collider(context: Context, origin: np.ndarray, way: np.ndarray) -> Pick | None:
    return next(colliders_along(context, origin, way), None)


def colliders_in(context: Context, region: Region, lasso: np.ndarray) -> list[Object]:
    """Those with an edge or their middle inside a loop of pixels, as Blender picks wires."""
    snapshot, rows = _visible_rows(context)
    level, shares = snapshot.level, np.linspace(0, 1, _ALONG_AN_EDGE)[:, None]
    ends = level.corners(rows)[:, EDGES, None]
    along = (ends[:, :, 0] * shares + ends[:, :, 1] * (1 - shares)).reshape(len(rows), -1, 3)
    pixels = view.to_pixels(region, np.hstack([along, level.centers[rows, None]]))
    at, _ = is_near = np.nonzero(((lasso.min(0) < pixels) & (pixels < lasso.max(0))).all(axis=2))
    (x, y), inside = pixels[is_near].T, np.zeros(len(at), bool)
    for (x0, y0), (x1, y1) in zip(lasso, np.roll(lasso, 1, axis=0)):
        if y0 != y1:
            inside ^= ((y0 < y) != (y1 < y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return [snapshot.table.objects[root] for root in np.unique(snapshot.roots[rows[at[inside]]])]


class Corners:
    """The visible models' vertices, for one drag."""

    def __init__(self, context: Context) -> None:
        soup = pieces.joined(pieces.visible(context.view_layer))
        self._points, self._model = soup.reshape(-1, 3), MeshRays.of(soup)

    def near(self, region: Region, event: Event) -> np.ndarray | None:
        """The nearest to the pointer that no model hides, if one is close."""
        pointer = event.mouse_x - region.x, event.mouse_y - region.y
        gaps = np.linalg.norm(view.to_pixels(region, self._points) - pointer, axis=1)
        rows = np.flatnonzero(gaps < SNAP_PIXELS * draw.scale())
        for point in self._points[rows[np.argsort(gaps[rows])][:_MOST_CORNERS]]:
            origin, way = view.below_cut(
                region, *view.ray_at(region, view.to_pixels(region, point))
            )
            depth = (point - origin) @ way - view.pixel_size(region, point)
            if depth > 0 and self._model.cast(origin[None], way, depth)[0][0] < 0:
                return point
        return None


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
