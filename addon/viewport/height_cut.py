"""Cutting a viewport's picture off above some height, with Blender's own clipping region.

That is the view's state, as Alt+B sets it, so no object or shading changes, and clicks pass too.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import bpy
from bpy.types import Area, Region, RegionView3D
from mathutils import Quaternion, Vector

from ..scene.stored import current_context

_DOWN = 0.0, 0.0, -1.0
_REACH = 100_000  # units from the origin, within which Edit Mode selects


def camera_of(region: Region) -> RegionView3D:
    return cast(RegionView3D, region.data)


def of(camera: RegionView3D | None) -> float | None:
    """A RegionView3D's height, if it is cut."""
    if not camera or not camera.use_clip_planes or camera.clip_planes[0][:3] != _DOWN:
        return None
    return float(camera.clip_planes[0][3])


def cut(area: Area, height: float | None) -> None:
    """In all panes of a quad view."""
    for region in [region for region in area.regions if region.type == "WINDOW"]:
        camera = camera_of(region)
        with current_context().temp_override(area=area, region=region):
            if camera.use_clip_planes:
                bpy.ops.view3d.clip_border("INVOKE_DEFAULT")  # which ends it, and frees its box
            if height is not None:
                _clip_from_the_side(area.spaces.active, camera, height)
                camera.clip_planes = [[*_DOWN, height]] * 6
    area.tag_redraw()


def _clip_from_the_side(space: Any, camera: RegionView3D, height: float) -> None:
    """Blender draws by the planes, but selects in Edit Mode by a box that only Alt+B can set.

    So that is done from a borrowed view, around all that lies below the view's middle.
    """
    with (
        _borrowed(space, lock_object=None, lock_cursor=False, lens=50, clip_end=2 * _REACH),
        _borrowed(camera, use_box_clip=False, show_sync_view=False, lock_rotation=False),
        _borrowed(
            camera,
            view_perspective="ORTHO",
            view_rotation=(0.5, 0.5, 0.5, 0.5),
            view_location=(0, 0, height),
            view_distance=1,  # which makes a pixel about 0.001 units
        ),
    ):
        camera.update()
        far, middle = 1000 * _REACH, current_context().region.height // 2
        bpy.ops.view3d.clip_border("EXEC_DEFAULT", xmin=-far, xmax=far, ymin=-far, ymax=middle)
    camera.update()


@contextmanager
def _borrowed(owner: Any, **values: Any) -> Iterator[None]:
    old = {name: getattr(owner, name) for name in values if getattr(owner, name) != values[name]}
    old = {name: v.copy() if isinstance(v, Vector | Quaternion) else v for name, v in old.items()}
    try:
        for name in old:
            setattr(owner, name, values[name])
        yield
    finally:
        for name, value in reversed(old.items()):
            setattr(owner, name, value)
