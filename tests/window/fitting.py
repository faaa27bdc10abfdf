"""Scenarios: Auto-Fit."""

import json
import os

import bpy

from tests.scene import making
from tests.scene.editing import designer

from .basics import build_room
from .looking import tour
from .user import OUTPUT, part


def auto_fit_a_room(user):
    yield from build_room(user)
    pieces = len(bpy.data.objects)
    yield from user.press_button("auto_fit")
    yield from user.until(lambda: len(bpy.data.objects) > pieces)
    yield from user.screenshot("auto-fit")
    bpy.context.scene.cursor.location = -2, -8, 0
    yield from user.search("Preview Colliders")
    yield from user.hold("W", lambda: user.play.feet[2] < -3)
    yield from user.key("ESC")
    yield from user.undo()
    assert len(bpy.data.objects) == pieces


def rules_and_budget(user):
    scene, panels = bpy.context.scene, part("ui.panels")
    scene.bunker.preset = "METRIC"
    making.select(making.block((-2, 0, 0), (2, 0.1, 2), "Wire"))
    bpy.context.object.data.materials.append(bpy.data.materials.new("Chain Link"))
    user.do(bpy.ops.bunker.add_box, kind="SOLID", location=(4, 0, 1))
    making.select(bpy.data.objects["Wire"])
    for panel in (panels.BUNKER_PT_budget, panels.BUNKER_PT_rules):
        bpy.utils.unregister_class(panel)
        panel.bl_options = set()
        bpy.utils.register_class(panel)
    user.do(bpy.ops.bunker.add_rule, meaning="FENCE")
    user.do(bpy.ops.bunker.add_rule, pattern="sky*")
    user.do(bpy.ops.bunker.auto_fit)
    scene.bunker.budget = 2
    yield from user.open_tab()

    def shown():
        return part("scene.results").of(bpy.context.scene)

    yield from user.until(lambda: shown().costs.entries == 3)
    yield from user.screenshot("rules-and-budget")
    user.do(bpy.ops.bunker.remove_rule, index=0)
    yield from user.until(lambda: [item.reason for item in shown().stale] == ["RULES"])
    yield from user.undo()
    yield from user.until(lambda: not shown().stale)
    assert bpy.context.scene.bunker.rules[0].pattern == "Chain Link"
    bpy.context.scene.bunker.rules[0].meaning = "CLIP"
    yield from user.until(lambda: shown().stale)


def _fit_level(user, name):
    with user.here():
        bpy.ops.import_scene.gltf(filepath=f"{os.environ['BUNKER_LEVELS']}/{name}.glb")
    settings = bpy.context.scene.bunker
    settings.preset, settings.use_plane = "METRIC", False
    making.select(*bpy.data.objects)
    user.remember()
    yield from user.open_tab()
    yield from user.press_button("auto_fit")
    yield from user.until(lambda: bpy.context.scene.bunker.fit_report, seconds=240)
    assert bpy.context.scene.bunker.fit_report.startswith("Plays well")


def play_the_arena(user):
    yield from _fit_level(user, "arena")
    making.select()
    user.area.spaces.active.overlay.show_relationship_lines = False
    yield from tour(user, "arena", ((0, -12, -5), 135, 42, 20), -2)
    bpy.context.scene.cursor.location = -33.5, -42, -4.8
    yield from user.press_button("preview", "first_person=True")
    yield from user.hold("W", lambda: user.play.feet[2] < 38 or user.play.state.contacts)
    assert user.play.state.grounded and abs(user.play.feet[1] + 4.8) < 1
    yield from user.screenshot("arena-walk")
    yield from user.key("ESC")


def refit_the_compound(user):
    yield from _fit_level(user, "compound")
    yield from tour(user, "compound", ((0, 0, 3), 32, 50, 25), 2.5)
    objects = bpy.data.objects

    def listed():
        return {item.name for item in part("scene.editing.watch").listed(bpy.context.scene)}

    yield from user.look((0, 0, 3), 32, 50, 25)
    making.select(objects["box_large.002"])
    yield from user.point_at((0, 0, 4))
    yield from user.key("DEL")
    making.select(objects["barrel_large.002"])
    yield from user.key("D", shift=True)
    yield from user.key("X")
    yield from user.move(user.x + 70, user.y)
    yield from user.key("RET")
    table = objects["table_long.001"]
    table.children[0].bunker_kind, table.scale.x = "TOP", 1.3
    making.select(table)
    user.remember()
    yield from user.until(lambda: len(listed()) == 3)
    yield from user.screenshot("out-of-date")
    yield from user.press_button("keep_colliders", f"uid={table.session_uid}")
    yield from user.until(lambda: len(listed()) == 2)
    yield from user.press_button("refit_changed")
    yield from user.until(lambda: not listed())
    for _ in range(2):
        yield from user.undo()
    yield from user.until(lambda: len(listed()) == 3)


class KeyDisplay(bpy.types.Operator):
    bl_idname, bl_label = "wm.key_display", "Key Display"

    def invoke(self, context, event):
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context, event):
        return {"PASS_THROUGH"}


def the_list_under_an_endless_modal_operator(user):
    def listed():
        return {s.name: s.reason for s in part("scene.editing.watch").listed(bpy.context.scene)}

    bpy.utils.register_class(KeyDisplay)
    with user.here():
        bpy.ops.wm.key_display("INVOKE_DEFAULT")
        walls = [designer.wall((-4, 9 * n, 0), name) for n, name in enumerate(("Front", "Back"))]
        designer.fit(*walls)
        making.link(walls[1], making.collection("Shelf", excluded=True))
    making.select(walls[0])
    user.remember()
    yield from user.open_tab()
    yield from user.look((0, 0, 3), 50)
    yield from user.point_at((0, 0, 4))
    for key in ("TAB", "A", "G", "X"):
        yield from user.key(key)
    yield from user.move(user.x + 200, user.y)
    assert part("scene.reading.cache").is_busy()
    for key in ("RET", "TAB"):
        yield from user.key(key)
    yield from user.until(lambda: listed() == {"Front": "CHANGED", "Back": "APART"})
    yield from user.screenshot("apart")
    yield from user.press_button("bunker.refit(", f"uid={walls[1].session_uid}")
    yield from user.press_button("refit_changed")
    yield from user.until(lambda: not listed())
    with user.here():
        assert not designer.faults(user.exported())


def progress_and_escape(user):
    with user.here():
        for index in range(40):
            bpy.ops.mesh.primitive_monkey_add(size=4 + index / 10, location=(6 * index, 0, 2))
    making.select(*bpy.data.objects)
    yield from user.search("Auto-Fit")
    assert len(user.window.modal_operators) == 1
    user.grab("progress")
    yield from user.key("ESC")
    assert not len(user.window.modal_operators) and len(bpy.data.objects) == 40
    assert not bpy.context.scene.bunker.fit_report


def a_second_window_deletes_a_piece(user):
    """Keys are held back in the first window only, so the job has to notice by itself."""
    user.do(bpy.ops.mesh.primitive_uv_sphere_add, radius=90)
    with user.here():
        bpy.ops.wm.window_new()
    yield from user.until_windows(2)
    with user.here():
        bpy.ops.bunker.auto_fit("INVOKE_DEFAULT", True)
    assert user.window.modal_operators
    second = bpy.context.window_manager.windows[1]
    with bpy.context.temp_override(window=second):
        bpy.ops.object.delete()
    yield from user.until(lambda: not user.window.modal_operators)
    assert not bpy.data.objects


def a_long_import_stops_on_escape(user):
    entries = [{"center": [n % 200, 0, n // 200], "size": [1, 1, 1]} for n in range(30_000)]
    (path := OUTPUT / "many.json").write_text(json.dumps(entries))
    with user.here():
        bpy.ops.bunker.import_json("INVOKE_DEFAULT", True, filepath=str(path))
    yield from user.until(lambda: len(bpy.data.objects))
    yield from user.key("ESC")
    yield from user.until(lambda: not user.window.modal_operators)
    assert not bpy.data.objects and len(bpy.data.collections) == 1

    path.write_text(json.dumps(entries[:2000]))
    with user.here():
        bpy.ops.bunker.import_json("INVOKE_DEFAULT", True)
    yield from user.confirm_browser(path.name)
    yield from user.until(lambda: len(bpy.context.scene.objects) == 2000)
    yield from user.until(lambda: not user.window.modal_operators)
    yield from user.point_at((0, 0, 0))
    yield from user.undo()
    yield from user.until(lambda: not bpy.data.objects)
