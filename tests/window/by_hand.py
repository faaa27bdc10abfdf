"""Scenarios: placing, cutting and selecting colliders by hand."""

import math
import os

import bpy

from tests.fitting import shapes
from tests.scene import making

from .user import close, part


def selected():
    return sorted(obj.name for obj in bpy.context.view_layer.objects.selected)


def shown():
    return part("viewport.sketch").shown


def import_hexagon(user):
    with user.here():
        bpy.ops.import_scene.gltf(filepath=f"{os.environ['BUNKER_LEVELS']}/../bunkers/hexagon.glb")
    for obj in bpy.data.objects:
        obj.location, obj.scale = obj.location * 3.45, obj.scale * 3.45
    user.remember()
    yield from user.open_tab()


def the_hexagon(user):
    """Thirteen gestures: the button, eight clicks, three turns of the view, and Enter."""

    def wall(side):
        angle = math.radians(60 * side)
        return 12.4 * math.sin(angle), -12.4 * math.cos(angle), 8.8

    def take(point, picture=""):
        count = len(bpy.data.objects)
        yield from user.point_at(point)
        if picture:
            yield from user.until(lambda: shown() and shown().boxes)
            yield from user.screenshot(picture)
        yield from user.click()
        yield from user.until(lambda: len(bpy.data.objects) > count)

    yield from import_hexagon(user)
    yield from user.look((0, 0, 4), 62, 68, 30)
    yield from user.press_button("from_face")
    for first in 0, 2, 4:
        yield from user.look((0, 0, 4), 62, 68, 30 + 60 * first)
        yield from take(wall(first))
        yield from take(wall(first + 1), "from-face" * (first == 0))
    yield from take((0, 0, 11.5))
    yield from take((-20, -4, 0))
    yield from user.key("RET")
    yield from user.until(lambda: not user.window.modal_operators)
    yield from user.look((0, 0, 4), 62, 68, 30)
    yield from user.screenshot("by-hand")
    whole = user.exported()
    yield from user.undo()
    assert 0 < len(whole) - len(user.exported()) <= 2  # the yard alone
    yield from user.undo(redo=True)
    assert user.exported() == whole


def rings_and_numbers(user):
    settings = bpy.context.scene.bunker
    yield from import_hexagon(user)
    yield from user.look((0, 0, 4), 70, 50, 20)
    yield from user.press_button("use_tool", "RING")
    settings.wall_roof = True
    yield from user.drag((20, -18, 0), (24, -18, 0), release=False, ctrl=True)
    for number in "5", "6", "0.5", "4":
        yield from user.type(number)
        yield from user.key("TAB")
    # The numbers stay clear of the sidebar, which is right beside this ring.
    draw, plates = part("viewport.draw"), []
    rectangle = draw.rectangle
    draw.rectangle = lambda *plate: (plates.append(plate), rectangle(*plate))
    yield from user.screenshot("ring")
    draw.rectangle = rectangle
    sidebar = next(region for region in user.area.regions if region.type == "UI")
    right = max(x + width for x, _, width, *_ in plates)
    assert abs(right - (user.area.width - sidebar.width)) <= 2
    yield from user.key("RET")
    user.send("LEFTMOUSE", "RELEASE")
    entries = user.exported()
    assert [entry["size"][1:] for entry in entries[:6]] == [[4, 0.5]] * 6 and len(entries) == 12
    yield from user.undo()

    # Round the corners of a model, and back to the first.
    corners = [(14, -26), (22.3, -26), (22.3, -19.1), (14, -19.1)]
    making.block((*corners[0], 0), (*corners[2], 1))
    user.remember()
    settings = bpy.context.scene.bunker
    assert settings.draw_mode == "RING"
    settings.draw_mode, settings.wall_side, settings.wall_roof = "WALLS", "OUTER", False
    yield from user.look((18, -22, 0), 30, 30, 10)
    for x, y in (*corners, corners[0]):
        yield from user.click((x + (18 - x) * 0.03, y + (-22 - y) * 0.03, 1))
    close(sorted(entry["size"][0] for entry in user.exported()), (6.9, 6.9, 8.3, 8.3))
    yield from user.undo()

    bpy.context.scene.bunker.draw_mode = "BOX"
    yield from user.drag((8, -24, 0), (10, -22, 0), release=False)
    for number in "3", "2,5", "4":
        yield from user.type(number)
        yield from user.key("TAB")
    yield from user.key("RET")
    user.send("LEFTMOUSE", "RELEASE")
    [entry] = user.exported()
    assert entry["size"] == [3, 4, 2.5]
    x, y, z = entry["center"]
    user.do(bpy.ops.wm.tool_set_by_id, name="builtin.select")
    yield from user.look((x, -z, y), 16, 70, 10)
    yield from user.drag((x + 1.5, -z, y), (x + 2.5, -z, y), release=False)
    yield from user.type("7.25")
    yield from user.key("RET")
    user.send("LEFTMOUSE", "RELEASE")
    assert user.exported()[0]["size"] == [7.25, 4, 2.5]


def cutting_and_selecting(user):
    bpy.context.scene.bunker.preset = "METRIC"
    making.model(shapes.skin(*shapes.PLAIN["window"]), "Model")
    with user.here():
        for name, y in ("Front", -0.3), ("Back", -0.1), ("Far", 3):
            making.box((0, y, 1.5), (4, 0.2, 3)).name = name
    user.remember()
    yield from user.open_tab()
    yield from user.look((0, 0, 1.5), 10, 85, 5)
    user.do(bpy.ops.wm.tool_set_by_id, name="bunker.select_tool")
    bpy.context.scene.bunker.show_handles = False
    for name in "Front", "Back", "Far", "Front":
        yield from user.click((-1, -0.4, 1))
        assert selected() == [name]
    yield from user.look((0, 1, 0), 14, 0)
    yield from user.drag((-3, -1, 0), (3, 1, 0))
    assert selected() == ["Back", "Front"]
    yield from user.point_at((-3, 2, 0))
    user.send("RIGHTMOUSE", "PRESS", ctrl=True)
    for corner in (3, 2, 0), (0, 5, 0):
        yield from user.point_at(corner, ctrl=True)
    user.send("RIGHTMOUSE", "RELEASE", ctrl=True)
    yield from user.wait()
    assert selected() == ["Back", "Far", "Front"]

    yield from user.look((0, 0, 1.5), 9, 82, 12)
    yield from user.press_button("cut_opening")
    yield from user.point_at((0, -0.4, 1.6))
    close(shown().boxes[0].size, (1.1, 1, 0.4))
    assert len(shown().outlined) == 2
    yield from user.screenshot("cut-as-model")
    yield from user.click()
    assert len(user.exported()) == 9
    yield from user.undo()
    assert len(user.exported()) == 3
