"""Scenarios: the preview under other keymaps and with a real pointer, doors, and reports."""

import subprocess

import bpy

from tests import reports

from .user import close, part


def start(user, **options):
    with user.here():
        bpy.ops.bunker.preview("INVOKE_DEFAULT", **options)
    yield from user.wait()


def is_running():
    return part("viewport.playing").shown is not None


def hud():
    playing = part("viewport.playing")
    return [words for words, _ in playing._lines(bpy.context, playing.shown)]


def drag_with(user, button, **modifiers):
    user.send(button, "PRESS", **modifiers)
    for _ in range(3):
        yield from user.move(user.x + 25, user.y + 10, **modifiers)


def keymaps(user):
    """Orbiting and zooming never end the preview, and never leave the avatar walking."""
    user.do(bpy.ops.bunker.add_box, location=(0, 300, 0))
    manager = bpy.context.window_manager
    industry = bpy.utils.preset_find("Industry_Compatible", "keyconfig")

    def orbit(button, **modifiers):
        yield from user.move(500, 500)
        yield from start(user)
        turn = user.camera.view_rotation.copy()
        user.send("UP_ARROW", "PRESS")
        yield from user.until(lambda: user.play.move == (0, 1))
        yield from drag_with(user, button, **modifiers)
        user.send("UP_ARROW", "RELEASE", **modifiers)
        user.send(button, "RELEASE", **modifiers)
        yield from user.wait()
        assert user.play.move == (0, 0) and user.camera.view_rotation != turn
        yield from user.click()
        assert user.play.shots

    manager.keyconfigs.active.preferences.select_mouse = "RIGHT"
    yield from orbit("MIDDLEMOUSE")
    bpy.utils.keyconfig_set(industry)
    yield from user.wait()
    yield from orbit("LEFTMOUSE", alt=True)
    distance = user.camera.view_distance
    yield from drag_with(user, "RIGHTMOUSE", alt=True)
    user.send("RIGHTMOUSE", "RELEASE", alt=True)
    yield from user.wait()
    assert is_running() and user.camera.view_distance != distance

    tools = user.region("TOOLS")
    yield from user.move(tools.x + tools.width / 2, tools.y + 40)
    user.play.shots = []
    yield from user.click()
    assert is_running() and user.play.shots
    yield from user.key("RIGHTMOUSE")
    assert not is_running()


def real_pointer(user):
    """Events come from the X server, so Blender's own grab is what is tried."""

    def xdotool(*words):
        subprocess.run(["xdotool", *map(str, words)], check=True)
        for _ in range(6):
            yield 0.05

    yield from xdotool("mousemove", 600, 500)
    yield from xdotool("mousemove", 601, 500)
    with user.here():
        bpy.ops.bunker.preview("INVOKE_DEFAULT", first_person=True)
    yield from xdotool("mousemove_relative", 1, 0)
    for flicks in (1, 12):  # the second goes twice across the screen
        yaw = user.play.yaw
        for _ in range(flicks):
            yield from xdotool("mousemove_relative", 240, 0)
        close([user.play.yaw - yaw], [-0.6 * flicks], 0.02 * flicks)
    # Simulated events skip Emulate 3 Button Mouse.
    bpy.context.preferences.inputs.use_mouse_emulate_3_button = True
    yield from xdotool("key", "Tab", "mousemove", 600, 500, "keydown", "w")
    yield from user.until(lambda: user.play.move == (0, 1), 5)
    turn = user.camera.view_rotation.copy()
    yield from xdotool("keydown", "alt", "mousedown", 1)
    yield from xdotool("mousemove_relative", 60, 0, "keyup", "w")
    yield from xdotool("mouseup", 1, "keyup", "alt")
    assert user.play.move == (0, 0) and user.camera.view_rotation != turn and not user.play.shots
    yield from xdotool("key", "Escape")
    yield from user.until(lambda: not user.window.modal_operators, 5)
    yield from xdotool("mousemove", 1590, 500)
    assert "x:1590" in subprocess.check_output(["xdotool", "getmouselocation"], text=True)


def door_and_alarm(user):
    user.do(bpy.ops.bunker.add_sample)
    yield from user.open_tab()
    yield from user.press_button("first_person=True")
    yield from user.hold("W", lambda: user.play.state.contacts, shift=True)
    assert {"Underfoot: concrete", 'In "Alarm"'} <= set(hud())
    yield from user.key("E")
    yield from user.key("TAB")
    yield from user.look((-6, 6, 4), 40, 60, 200)
    yield from user.screenshot("door")
    yield from user.key("TAB")
    user.play.yaw = 0
    yield from user.hold("W", lambda: user.play.feet[2] < -12)
    assert hud()[1:] == ['Open: "door". E shuts']


def pasted_report(user):
    user.do(bpy.ops.bunker.add_sample)
    bpy.context.window_manager.clipboard = f"Look at this!\n{reports.link()}\nThanks"
    yield from user.open_tab()
    yield from user.search("Paste Report")
    yield from user.until(lambda: user.play.state.contacts)
    close(user.play.feet, (0, 0, 11.1))
    yield from user.key("ESC")
    close(user.camera.view_location, (0, -11.1, 0))
    yield from user.screenshot("report")


def two_windows_on_two_scenes(user):
    """The avatar is drawn in its own scene's windows alone."""
    with user.here():
        bpy.ops.wm.window_new_main()
    yield from user.until_windows(2)
    second = bpy.context.window_manager.windows[1]
    second.scene = bpy.data.scenes.new("Other")
    yield from start(user)
    figures, scenes = part("viewport.figures"), set()
    figures.body = lambda *_: scenes.add(bpy.context.scene.name)
    for area in (user.area, *second.screen.areas):
        area.tag_redraw()
    yield from user.until(lambda: scenes)
    yield from user.wait()
    assert scenes == {"Scene"}
