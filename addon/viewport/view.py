"""The viewport's camera and pointer, in the game's axes."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Area, Event, Region, RegionView3D, SpaceView3D
from bpy_extras import view3d_utils
from mathutils import Euler, Vector
from numpy.typing import ArrayLike

from ..core import axes
from ..scene.stored import Context
from . import draw, height_cut
from .height_cut import camera_of

_NAVIGATION = "MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF_MOTION", "MOUSEROTATE"
_VIEW_OPERATORS = {f"view3d.{name}" for name in ("rotate", "move", "zoom", "dolly")}
_MODIFIERS = "shift", "ctrl", "alt", "oskey"
_NUMPAD_VIEWS = {f"NUMPAD_{key}" for key in (*range(1, 10), "PLUS", "MINUS")}


def vector(point: ArrayLike) -> Vector:
    return Vector(axes.to_blender(point).tolist())


def main_region(area: Area) -> Region:
    return [region for region in area.regions if region.type == "WINDOW"][-1]


def is_navigation(event: Event) -> bool:
    if event.type not in ("LEFTMOUSE", "RIGHTMOUSE"):
        return event.type.startswith(_NAVIGATION) or event.type in _NUMPAD_VIEWS
    # These orbit and zoom in some keymaps, such as Industry Compatible with Alt.
    manager: Any = bpy.context.window_manager
    return any(
        item.active
        and item.type == event.type
        and item.idname in _VIEW_OPERATORS
        and all(getattr(item, key) in (-1, getattr(event, key)) for key in _MODIFIERS)
        for item in manager.keyconfigs.user.keymaps["3D View"].keymap_items
    )


def region_under(area: Area, event: Event) -> Region | None:
    """The pane under the pointer, also behind the see-through toolbar and sidebar."""
    under = (
        region
        for region in area.regions
        if region.type == "WINDOW"
        and 0 <= event.mouse_x - region.x < region.width
        and 0 <= event.mouse_y - region.y < region.height
    )
    return next(under, None)


def ray_at(region: Region, pixel: Any) -> tuple[np.ndarray, np.ndarray]:
    origin = view3d_utils.region_2d_to_origin_3d(region, camera_of(region), pixel)
    way = view3d_utils.region_2d_to_vector_3d(region, camera_of(region), pixel)
    return axes.to_game(origin[:]), axes.to_game(way[:])


def pointer_ray(region: Region, event: Event) -> tuple[np.ndarray, np.ndarray]:
    return ray_at(region, (event.mouse_x - region.x, event.mouse_y - region.y))


def picking_ray(region: Region, event: Event) -> tuple[np.ndarray, np.ndarray]:
    return below_cut(region, *pointer_ray(region, event))


def below_cut(region: Region, origin: np.ndarray, way: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ray from the height cut on, so as to pass what is not shown."""
    cut = height_cut.of(camera_of(region))
    if cut is not None and origin[1] > cut and way[1] < 0:
        origin = origin + way * (cut - origin[1]) / way[1]
    return origin, way


def to_pixel(region: Region, point: ArrayLike) -> Vector | None:
    """None behind the viewer."""
    return view3d_utils.location_3d_to_region_2d(region, camera_of(region), vector(point))


def to_pixels(region: Region, points: np.ndarray) -> np.ndarray:
    """The same for an array, with NaN behind the viewer."""
    matrix = np.array(camera_of(region).perspective_matrix)
    seen = axes.to_blender(points) @ matrix[:, :3].T + matrix[:, 3]
    depths = np.where(seen[..., 3:] > 0, seen[..., 3:], np.nan)
    return (seen[..., :2] / depths + 1) * (region.width / 2, region.height / 2)


def pixel_size(region: Region, point: ArrayLike) -> float:
    """How many units one pixel of the interface covers at a point, whatever its scale."""
    at = vector(point)
    a, b = (
        view3d_utils.region_2d_to_location_3d(region, camera_of(region), (x, 0), at)
        for x in (0, 100)
    )
    return (a - b).length / 100 * draw.scale()


def model_distance(context: Context, origin: np.ndarray, way: np.ndarray) -> float:
    """To the nearest visible model, or inf."""
    depsgraph = context.evaluated_depsgraph_get()
    hit, point, *_ = context.scene.ray_cast(depsgraph, vector(origin), vector(way))
    return float((axes.to_game(point[:]) - origin) @ way) if hit else math.inf


def plane_distance(origin: np.ndarray, way: np.ndarray, height: float | None) -> float:
    if height is None or abs(way[1]) < 1e-6 or (height - origin[1]) / way[1] < 0:
        return math.inf
    return float((height - origin[1]) / way[1])


def frame(context: Context, location: Vector, size: float) -> None:
    """Centre the view on a Blender location."""
    if context.area and context.area.type == "VIEW_3D":
        camera = camera_of(main_region(context.area))
        if camera.view_perspective == "CAMERA":
            camera.view_perspective = "PERSP"
        camera.view_location, camera.view_distance = location, 2.5 * size


class _Pose:
    _CAMERA = "view_perspective", "view_location", "view_rotation", "view_distance"
    _SPACE = "lens", "clip_start", "show_gizmo", "lock_object", "lock_cursor"

    def __init__(self, space: SpaceView3D, camera: RegionView3D) -> None:
        self._values: list[tuple[Any, str, Any]] = [
            (space, name, getattr(space, name)) for name in self._SPACE
        ]
        for name in self._CAMERA:
            value = getattr(camera, name)
            self._values.append((camera, name, value.copy() if hasattr(value, "copy") else value))
        self._side_view = camera.is_orthographic_side_view

    def restore(self) -> None:
        for owner, name, value in self._values:
            if getattr(owner, name) != value:
                setattr(owner, name, value)
        if self._side_view:
            self._values[-1][0].is_orthographic_side_view = True


class Borrowed:
    """The view, for as long as a preview moves it."""

    def __init__(self, space: SpaceView3D, region: Region) -> None:
        self._space, self._region, self._camera = space, region, camera_of(region)
        self._before = self._outside = _Pose(space, self._camera)
        space.show_gizmo, space.lock_object, space.lock_cursor = False, None, False

    def give_back(self) -> None:
        """Does nothing if the viewport has been closed."""
        areas = (area for screen in bpy.data.screens for area in screen.areas)
        spaces: Any = (space for area in areas for space in area.spaces if space == self._space)
        for space in spaces:
            if self._camera == space.region_3d or self._camera in space.region_quadviews[:]:
                self._before.restore()

    def bring_into_view(self, point: ArrayLike, distance: float) -> None:
        region, camera, pixel = self._region, self._camera, to_pixel(self._region, point)
        if not pixel or not (0 < pixel.x < region.width and 0 < pixel.y < region.height):
            if camera.view_perspective == "CAMERA":
                camera.view_perspective = "PERSP"
            camera.view_location, camera.view_distance = vector(point), distance

    def shift(self, offset: ArrayLike) -> None:
        self._camera.view_location += vector(offset)

    def heading(self) -> float:
        """The yaw of "forward" on screen, also when looking straight down."""
        right = self._camera.view_rotation @ Vector((1, 0, 0))
        return math.atan2(right.y, right.x)

    def step_inside(self, radius: float) -> None:
        self._outside = _Pose(self._space, self._camera)
        self._space.lens, self._space.clip_start = 36, radius / 10
        self._camera.view_perspective, self._camera.view_distance = "PERSP", 0.0

    def step_outside(self, eye: ArrayLike) -> None:
        self._outside.restore()
        self._camera.view_location = vector(eye)

    def look_from(self, eye: ArrayLike, yaw: float, pitch: float) -> None:
        location, rotation = vector(eye), Euler((math.pi / 2 + pitch, 0, yaw)).to_quaternion()
        camera = self._camera
        turned = (camera.view_rotation - rotation).magnitude > 1e-6
        if turned or camera.view_location != location:  # setting them costs a redraw
            camera.view_location, camera.view_rotation = location, rotation
