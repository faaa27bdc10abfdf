"""Scenarios: the overlay's views, on real levels and on the sample."""

import bpy
import gpu

from tests.scene import making

from .user import PACKAGE


def shading_of(user):
    space = user.area.spaces.active
    return [
        [
            getattr(owner, name)
            for name in ("type", "show_xray", "show_relationship_lines")
            if hasattr(owner, name)
        ]
        for owner in (space.shading, space.overlay)
    ], [(obj.name, obj.visible_get(), obj.display_type) for obj in bpy.data.objects]


def tour(user, name, view, height):
    """Every view of a fitted level. None changes the user's shading or objects."""
    settings, manager = bpy.context.scene.bunker, bpy.context.window_manager
    making.select()
    before = shading_of(user)
    yield from user.look(*view)
    yield from user.screenshot(f"{name}-overlay")
    settings.colliders_only = True
    yield from user.screenshot(f"{name}-alone")
    settings.colliders_only = False
    with user.here():
        manager.bunker_use_cut, manager.bunker_cut = True, height
    yield from user.screenshot(f"{name}-cut")
    with user.here():
        manager.bunker_use_cut = False
    user.do(bpy.ops.bunker.floor_map, mode="MISMATCH")
    yield from user.screenshot(f"{name}-mismatch")
    user.do(bpy.ops.bunker.floor_map, mode="NONE")
    assert shading_of(user) == before and not user.camera.use_clip_planes


def pixel_at(user, location):
    """As drawn, from the viewport's own framebuffer."""
    x, y = (round(value) for value in user.pixel(location))
    region, found = user.region(), []

    def read():
        buffer = gpu.state.active_framebuffer_get()
        found.append(buffer.read_color(x - region.x, y - region.y, 1, 1, 4, 0, "FLOAT").to_list())

    handle = bpy.types.SpaceView3D.draw_handler_add(read, (), "WINDOW", "POST_PIXEL")
    user.area.tag_redraw()
    yield from user.until(lambda: found)
    bpy.types.SpaceView3D.draw_handler_remove(handle, "WINDOW")
    return found[0][0][0][:3]


def colours_and_selection(user):
    settings = bpy.context.scene.bunker
    settings.show_handles = False
    box = making.box((0, 0, 3), (6, 2, 6))
    making.block((-9, -3, -3), (9, 3, 9))
    yield from user.look((0, 0, 3), 30, 80, 10)
    assert min((yield from pixel_at(user, (3, -1, 4)))) > 0.5  # its edge, inside the model
    making.select()
    settings.colliders_only = True
    bpy.context.preferences.addons[PACKAGE].preferences.wall = 0, 1, 0
    red, green, blue = yield from pixel_at(user, (1, -1, 4))
    assert green > 0.3 and red + blue < 0.05
    box.bunker_surface, settings.color_by = "wood", "SURFACE"
    assert (yield from pixel_at(user, (1, -1, 4)))[2] > 0.3
    with user.here():
        bpy.context.window_manager.bunker_cut = 2
    assert max((yield from pixel_at(user, (1, -1, 4)))) < 0.3
    with user.here():
        bpy.ops.wm.call_panel(name="VIEW3D_PT_overlay")
    yield from user.screenshot("overlays-menu")
