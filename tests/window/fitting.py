"""Scenarios: Auto-Fit."""

import bpy

from tests.scene import making

from .basics import build_room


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


def progress_and_escape(user):
    with user.here():
        for index in range(12):
            bpy.ops.mesh.primitive_monkey_add(size=4 + index / 10, location=(6 * index, 0, 2))
    making.select(*bpy.data.objects)
    yield from user.search("Auto-Fit")
    assert len(user.window.modal_operators) == 1
    user.grab("progress")
    yield from user.key("ESC")
    assert not len(user.window.modal_operators) and len(bpy.data.objects) == 12
    assert not bpy.context.scene.bunker.fit_report
