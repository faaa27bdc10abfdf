"""Cutting a viewport's picture off above some height, with Blender's own clipping region.

That is the view's state, as Alt+B sets it, so no object or shading changes, and clicks pass too.
"""

from typing import cast

import bpy
from bpy.types import Area, Region, RegionView3D

from ..scene.stored import current_context

_DOWN = 0.0, 0.0, -1.0


def camera_of(region: Region) -> RegionView3D:
    return cast(RegionView3D, region.data)


def of(camera: RegionView3D | None) -> float | None:
    """A RegionView3D's height, if it is cut."""
    if not camera or not camera.use_clip_planes or camera.clip_planes[0][:3] != _DOWN:
        return None
    return float(camera.clip_planes[0][3])


def cut(area: Area, height: float | None) -> None:
    """In all panes of a quad view."""
    context = current_context()
    for region in [region for region in area.regions if region.type == "WINDOW"]:
        camera = camera_of(region)
        if height is not None and of(camera) is None:
            # Only this makes Blender clip. The box that it shades is given no size.
            with context.temp_override(area=area, region=region):
                bpy.ops.view3d.clip_border("EXEC_DEFAULT", xmin=0, xmax=0, ymin=0, ymax=0)
        camera.use_clip_planes = height is not None
        if height is not None:
            camera.clip_planes = [[*_DOWN, height]] * 6
    area.tag_redraw()
