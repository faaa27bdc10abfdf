"""Scenarios: from the zip to an export, and the preview."""

import json
import math
import os
from pathlib import Path

import addon_utils
import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d

from .user import OUTPUT, PACKAGE, close, part


def view_of(user):
    camera, space = user.camera, user.area.spaces.active
    pose = camera.view_location[:], camera.view_rotation[:], camera.view_distance
    return *pose, camera.view_perspective, space.lens, space.clip_start, space.show_gizmo


def whole_job(user):
    with user.here():
        bpy.ops.extensions.package_install_files(
            filepath=os.environ["BUNKER_ZIP"], repo="user_default", enable_on_install=True
        )
    yield from user.open_tab()
    yield from user.look((0, 0, 2), 40)
    scene = bpy.context.scene
    scene.cursor.location = 0, 6, 4
    yield from user.press_button("add_box")
    box = bpy.context.view_layer.objects.active
    yield from user.point_at((0, 0, 0))
    for key, text in (("S", "4"), ("S", "X2")):
        yield from user.key(key)
        if text[0] == "X":
            yield from user.key("X")
        yield from user.type(text[-1])
        yield from user.key("RET")
    close(box.bunker_size, (16, 8, 8))
    yield from user.press_button("set_kind", "SOLID")
    assert box.bunker_kind == "SOLID"

    scene.cursor.location = 0, -10, 0
    before = view_of(user)
    yield from user.press_button("bunker.preview")
    yield from user.click((0, 2, 5.7))
    [shot] = user.play.shots
    assert (shot.outcome, shot.name) == ("blocked", box.name)
    assert abs(shot.distance - 12) < 0.01
    close(shot.normal, (0, 0, 1))
    user.send("W", "PRESS")
    yield from user.until(lambda: user.play.state.contacts)
    yield from user.screenshot("whole-job")
    close(user.play.state.eye, (0, 5.7, -2 + 1.6))
    user.send("W", "RELEASE")
    yield from user.key("ESC")
    assert part("viewport.playing").shown is None
    assert view_of(user) == before
    assert list(bpy.data.objects) == [box]

    scene.bunker.export_path = str(OUTPUT / "colliders.json")
    scene.bunker.export_level = True  # the avatar stood on the plane
    yield from user.press_button("export_json", "colliders.json")
    entry = {"center": [0, 4, -6], "size": [16, 8, 8], "rotY": 0}
    written = json.loads((OUTPUT / "colliders.json").read_text())
    assert written == [entry | {"kind": "wall"}, entry | {"kind": "floor"}]


def cover_and_exposure(user):
    yield from user.open_tab()
    yield from user.press_button("add_sample")
    bpy.data.objects["Spawn"].location = 6, -24, 0
    yield from user.look((6, -9, 5.7), 30, pitch=90)
    yield from user.search("Preview Colliders")
    yield from user.click((6, -9, 5.7))
    assert [(s.outcome, s.name) for s in user.play.shots] == [("hit", "Target at Slit")]
    yield from user.click((0, -9.5, 4))
    assert user.play.shots[0].outcome == "blocked"
    yield from user.point_at((6, -9, 5.7))
    yield from user.key("B")
    first = [shot.end.tolist() for shot in user.play.shots]
    assert {shot.outcome for shot in user.play.shots} == {"hit", "blocked"}
    yield from user.screenshot("burst")
    yield from user.key("B")
    assert [shot.end.tolist() for shot in user.play.shots] == first

    yield from user.look((0, -16, 0), 45)
    yield from user.point_at((-3, -18, 0))
    yield from user.key("T")
    close(user.play.markers[-1].feet, (-3, 0, 18), 0.1)
    yield from user.key("V")
    yield from user.click((-3, -18, 3))
    [shot] = user.play.shots
    assert shot.name == "Dummy 3"
    close(
        shot.origin, part("core.axes").to_game(user.camera.view_matrix.inverted().translation), 0.01
    )
    yield from user.key("ESC")
    assert "Dummy 3" not in bpy.data.objects


def preview_is_released(user):
    """Whatever ends the preview, it gives back its timer, its drawing and the view."""

    def start():
        yield from user.point_at((0, 0, 0))
        with user.here():
            bpy.ops.bunker.preview("INVOKE_DEFAULT", first_person=True)
        yield from user.wait()
        assert len(user.window.modal_operators) == 2  # the second holds the pointer

    def released(playing):
        yield from user.move(user.x + 2, user.y)
        yield from user.until(lambda: playing.shown is None, 5)
        yield from user.move(user.x + 2, user.y)
        assert not any(user.window.modal_operators)

    playing, before = part("viewport.playing"), view_of(user)
    yield from start()
    user.window.scene = bpy.data.scenes.new("Other")
    yield from released(playing)
    assert view_of(user) == before

    yield from start()
    area = user.area
    area.type = "TEXT_EDITOR"
    yield from released(playing)
    area.type = "VIEW_3D"
    yield from user.wait()
    assert view_of(user) == before

    with user.here():
        bpy.ops.screen.area_split(direction="VERTICAL", factor=0.4)
    yield from user.wait()
    yield from start()
    with user.here():
        bpy.ops.screen.area_close()
    yield from released(playing)

    bpy.ops.wm.save_as_mainfile(filepath=str(OUTPUT / "level.blend"))
    yield from start()
    bpy.ops.wm.open_mainfile(filepath=str(OUTPUT / "level.blend"))
    yield from user.wait(5)
    yield from released(playing)

    before = view_of(user)
    yield from start()
    addon_utils.disable(PACKAGE)
    yield from released(playing)
    assert view_of(user) == before
    lists = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
    left = [f for found in lists if isinstance(found, list) for f in found]
    assert not [f for f in left if f.__module__.startswith(PACKAGE)]


def undo_then_fire(user):
    user.do(bpy.ops.mesh.primitive_cube_add, size=8, location=(0, 10, 4))
    yield from user.look((0, 0, 2), 40)
    yield from user.search("Fit One Box")
    for redo, outcome in ((False, "miss"), (True, "blocked")):
        yield from user.undo(redo)
        yield from user.search("Preview Colliders")
        yield from user.click((0, 6, 5))
        assert user.play.shots[0].outcome == outcome
        yield from user.key("ESC")


def refusal_and_fix(user):
    user.do(bpy.ops.bunker.add_box, location=(0, 0, 2), size=(6, 1, 4))
    bpy.context.view_layer.objects.active.rotation_euler.x = math.radians(20)
    user.do(bpy.ops.bunker.add_box, location=(9, 0, 2), kind="TOP")
    yield from user.open_tab()
    yield from user.press_button("bunker.reveal")
    assert bpy.context.view_layer.objects.active.name == "Wall"
    yield from user.screenshot("refusal")
    yield from user.press_button("bunker.mend", "UPRIGHT")
    assert user.exported()[0]["size"] == [6, 4, 1]
    yield from user.undo()
    assert len(part("scene.reading.cache").current(bpy.context.view_layer).refusals) == 1


def other_exports(user):
    user.do(bpy.ops.bunker.add_sample)
    bpy.context.scene.bunker.export_path = str(OUTPUT / "colliders.json")
    bpy.context.scene.bunker.export_level = True
    objects = len(bpy.data.objects)
    yield from user.open_tab()
    yield from user.press_button("export_with_model")
    with user.here():
        bpy.ops.bunker.save_module("INVOKE_DEFAULT")
        bpy.context.scene.bunker.three_folder = str(Path(__file__).parents[1] / "game")
        bpy.ops.bunker.play_in_browser(filepath=str(OUTPUT / "page.html"), launch=False)
        bpy.ops.bunker.export_pieces("INVOKE_DEFAULT")
    yield from user.confirm_browser()
    yield from user.until((OUTPUT / "Roof Model.glb").exists)
    assert all((OUTPUT / name).exists() for name in ("colliders.glb", "colliders.js", "page.html"))
    assert len(bpy.data.objects) == objects
    yield from user.screenshot("exports")


def unfolded_panels(user):
    """Every folded panel draws, a row of the list selects, and a pasted collider is one."""
    user.do(bpy.ops.bunker.add_sample)
    panels = part("ui.panels").CLASSES
    for shown in (("fit", "edit"), ("avatar", "test", "export")):
        for panel in reversed(panels):
            if panel.is_registered:
                bpy.utils.unregister_class(panel)
        for panel in panels:
            if getattr(panel, "bl_parent_id", panel.__name__).endswith(shown):
                panel.bl_options = set()
                bpy.utils.register_class(panel)
        bpy.context.preferences.view.ui_scale = 0.75
        yield from user.open_tab()
        yield from user.screenshot(f"unfolded-{shown[0]}")
    bpy.context.window_manager.bunker_row = bpy.data.objects.find("Roof")
    yield from user.point_at((0, 0, 0))
    bpy.context.scene.bunker.export_level = True  # for the sample's trigger
    before = len(user.exported())
    yield from user.key("C", ctrl=True)
    yield from user.key("V", ctrl=True)
    assert len(user.exported()) == before + 2


def quad_view_and_a_remembered_path(user):
    user.do(bpy.ops.bunker.add_box, location=(0, 3, 4), size=(10, 1, 8))
    bpy.context.scene.cursor.location = 0, -8, 0
    yield from user.look((0, 0, 4), 40)
    user.area.spaces.active.show_region_ui = False
    with user.here():
        bpy.ops.screen.region_quadview()
    yield from user.wait()
    with user.here():
        bpy.ops.bunker.preview("INVOKE_DEFAULT")
    for pane in [region for region in user.area.regions if region.type == "WINDOW"]:
        at = location_3d_to_region_2d(pane, pane.data, (-3, 2.6, 6))
        yield from user.move(pane.x + at.x, pane.y + at.y)
        user.play.shots = []
        yield from user.click()
        assert user.play.shots[0].outcome == "blocked"
    yield from user.key("ESC")

    bpy.ops.wm.save_as_mainfile(filepath=str(OUTPUT / "level.blend"))
    with user.here():
        bpy.ops.bunker.export_json("INVOKE_DEFAULT")
    yield from user.confirm_browser()
    assert bpy.context.scene.bunker.export_path == "//colliders.json"


def dropped_file(user):
    path = OUTPUT / "colliders.json"
    path.write_text('[{"center": [1, 2, 3], "size": [4, 5, 6]}]')
    with user.here():  # the operator that Blender runs for a dropped file
        bpy.ops.wm.drop_import_file(
            "INVOKE_DEFAULT", directory=str(OUTPUT), files=[{"name": path.name}]
        )
    yield from user.wait()
    close(bpy.data.objects[0].bunker_position, (1, -3, 2))


def hidden_kit_is_drawn(user):
    """Reading this scene takes a temporary one, which must not set off endless redraws."""
    from tests.scene import making

    kit = making.kit(3)
    emitter = making.scatter(kit, [(0, 0, 0), (0, 8, 0)])
    kit.objects[0].hide_viewport = True
    yield from user.look((0, 0, 0), 40)
    yield from user.wait(10)
    cache, layer = part("scene.reading.cache"), bpy.context.view_layer
    snapshot = cache.for_drawing(layer)
    assert len(snapshot.level) == 6
    yield from user.screenshot("hidden-kit")
    assert cache.for_drawing(layer) is snapshot
    emitter.location.z = 2
    yield from user.wait(10)
    assert cache.for_drawing(layer).level.centers[0, 1] == snapshot.level.centers[0, 1] + 2
    assert len(bpy.data.scenes) == 1


def build_room(user):
    """Eight by eight metres of kit pieces, with a door to the south and a window beside it."""
    folder = Path(os.environ["BUNKER_PIECES"])
    layout = [
        ("prototype/Wall_Doorway.gltf", (-2, -4, 0), 0),
        ("dungeon/wall_window_open.glb", (2, -4, 0), 0),
        *(("dungeon/wall.glb", (x, y, 0), 90) for x in (-4, 4) for y in (-2, 2)),
        *(("dungeon/wall.glb", (x, 4, 0), 0) for x in (-2, 2)),
        *(("dungeon/floor_tile_large.glb", (x, y, 0), 0) for x in (-2, 2) for y in (-2, 2)),
        ("dungeon/barrier.glb", (4, -8, 0), 30),
        ("prototype/table_medium.gltf", (1.5, 1.5, 0.05), 20),
    ]
    for name, location, yaw in layout:
        user.do(bpy.ops.import_scene.gltf, filepath=str(folder / name))
        [piece] = bpy.context.view_layer.objects.selected
        piece.rotation_mode = "XYZ"
        piece.location, piece.rotation_euler.z = location, math.radians(yaw)
    bpy.context.scene.bunker.preset = "METRIC"
    user.do(bpy.ops.object.select_all, action="SELECT")
    yield from user.open_tab()
    yield from user.look((0, -2, 1), 22, pitch=50)
    return layout


def room_of_pieces(user):
    layout = yield from build_room(user)
    yield from user.press_button("bunker.fit")
    kinds = [entry["kind"] for entry in user.exported()]
    assert len(kinds) == len(layout) and kinds.count("floor") == 4
    bpy.context.scene.cursor.location = -2, 0, 0
    yield from user.press_button("bunker.preview")
    yield from user.click((-1, 3.5, 2))
    assert user.play.shots[0].name.startswith("wall")
    user.send("W", "PRESS")
    yield from user.until(lambda: user.play.state.contacts)
    yield from user.screenshot("room")
    close(user.play.feet, (-2, 0.05, -3.2), 0.01)
