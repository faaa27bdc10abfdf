"""Scenario: a Ramp is added, drawn, dragged, copied, walked up and reopened."""

import bpy
import numpy as np

from .playing import start
from .user import OUTPUT, close, part


def ramps():
    found = part("scene.reading.cache").current(bpy.context.view_layer).ramps
    return [(*part("core.axes").to_blender(own.ramp[:2]), own.ramp.width) for own in found]


def draw_and_walk(user):
    yield from user.open_tab()
    yield from user.press_button("add_ramp")
    assert len(ramps()) == 1
    yield from user.move(500, 500)
    yield from user.undo()
    assert not ramps()

    user.do(bpy.ops.bunker.add_box, kind="SOLID", location=(0, 108, 2), size=(16, 200, 4))
    yield from user.look((0, 2, 2), 42, yaw=50)
    user.do(bpy.ops.bunker.use_tool, mode="RAMP")
    yield from user.drag((0, -4, 0), (0, 11, 4))
    yield from user.point_at((3, 8, 4))
    yield from user.click()
    [(foot, head, width)] = ramps()
    close((*foot, *head, width), (0, -4, 0, 0, 8, 4, 6), 0.3)

    yield from user.drag(foot, foot - (0, 3, 0))
    close(ramps()[0][0], foot - (0, 3, 0), 0.2)
    close(ramps()[0][1], head)
    yield from user.drag(head, higher := np.add(head, (0, 0, 2)))
    close(ramps()[0][1], higher, 0.2)
    yield from user.undo()
    close(ramps()[0][1], head)
    yield from user.screenshot("ramp")

    # On level ground it asks for the height.
    yield from user.drag((12, -6, 0), (12, 3, 0))
    yield from user.click((12, 3, 5))
    yield from user.click((14, 3, 5))
    close((*ramps()[1][1], ramps()[1][2]), (12, 3, 5, 4), 0.4)
    stairs = bpy.context.view_layer.objects.active
    stairs.bunker_treads, stairs.bunker_thickness = 12, 1
    user.remember()
    yield from user.key("D", shift=True)
    yield from user.key("RET")
    assert len(ramps()) == 3
    yield from user.key("DEL")
    assert len(ramps()) == 2

    bpy.context.scene.cursor.location = 0, -10, 0
    for preset in ("GAME", "METRIC"):
        bpy.context.scene.bunker.preset = preset
        yield from user.look((0, 2, 2), 42, yaw=50)
        yield from user.screenshot(f"ramps-{preset.lower()}")
        yield from user.look((0, 2, 2), 42)
        yield from start(user)
        yield from user.hold("W", lambda: user.play.feet[2] < -9)
        close([user.play.feet[1]], [4], 0.05)
        yield from user.key("ESC")

    before = user.exported()
    with user.here():
        bpy.ops.wm.save_as_mainfile(filepath=str(OUTPUT / "ramps.blend"))
        bpy.ops.wm.revert_mainfile()
    yield from user.wait(5)
    assert user.exported() == before
