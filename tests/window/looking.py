"""Scenarios: the overlay's views, on real levels and on the sample."""

import os

import bmesh
import bpy
import gpu

from tests.scene import making

from .user import OUTPUT, PACKAGE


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


def edit_mode_under_a_height_cut(user):
    """With X-Ray, Blender selects all that is below the cut, and nothing above it."""
    space, manager = user.area.spaces.active, bpy.context.window_manager
    making.select(tower := making.block((-1, -1, 0), (1, 1, 4)))
    tower.location, tower.rotation_euler = (300, -200, 10), (0, 0, 0.5)
    yield from user.look((300, -200, 12), 20, 70, 25)
    user.do(bpy.ops.object.mode_set, mode="EDIT")
    space.shading.show_xray = True

    def panes():
        return [region for region in user.area.regions if region.type == "WINDOW"]

    def views():
        names = "view_perspective", "is_orthographic_side_view", "lock_rotation", "show_sync_view"
        return space.clip_end, [
            (pane.data.view_matrix.copy(), *(getattr(pane.data, name) for name in names))
            for pane in panes()
        ]

    def heights(pane):
        with bpy.context.temp_override(window=user.window, area=user.area, region=pane):
            bpy.ops.view3d.select_box(xmin=0, xmax=pane.width, ymin=0, ymax=pane.height, mode="SET")
        return [vertex.co.z for vertex in bmesh.from_edit_mesh(tower.data).verts if vertex.select]

    for view in ("free", "camera", "quad"):
        if view == "camera":
            eye = making.link(bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera")))
            eye.matrix_world, bpy.context.scene.camera = user.camera.view_matrix.inverted(), eye
            space.camera, user.camera.view_perspective = eye, "CAMERA"
        if view == "quad":
            with user.here():
                bpy.ops.screen.region_quadview()
            space.region_quadviews[2].show_sync_view = True
        yield from user.wait()
        before = views()
        for height, expected in ((13.98, [0] * 4), (14.02, [0, 4] * 4), (9, []), (12, [0] * 4)):
            with user.here():
                manager.bunker_cut = height
            yield from user.wait()
            assert [heights(pane) for pane in panes()] == [expected] * len(panes()), height
            assert views() == before
        yield from user.screenshot(f"edit-mode-cut-{view}")
        with user.here():
            manager.bunker_use_cut = False
        assert all(len(heights(pane)) == 8 for pane in panes())


def page_is_opened_by_its_path(user):
    """A stand-in for the desktop's opener notes what it is given."""
    opener, note, page = OUTPUT / "xdg-open", OUTPUT / "opened", OUTPUT / "nivå #1.html"
    opener.write_text(f'#!/bin/sh\nprintf %s "$1" >"{note}"\n')
    opener.chmod(0o755)
    os.environ["PATH"] = f"{OUTPUT}:{os.environ['PATH']}"
    making.box()
    bpy.context.preferences.system.use_online_access = True  # or it is not opened
    user.do(bpy.ops.bunker.play_in_browser, filepath=str(page))
    yield from user.until(lambda: note.exists() and note.read_text(), 5)
    assert note.read_text() == str(page)
