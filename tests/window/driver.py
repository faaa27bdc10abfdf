"""Runs inside Blender: steps a scenario, handing control back at every yield."""

import importlib
import os
import sys
import traceback
from pathlib import Path

import bpy

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.smooth_view = 0
bpy.context.preferences.view.show_tooltips = False
# With software OpenGL, smoothing and the grid take most of a redraw. Only pictures need them.
is_smooth = bool(os.environ.get("BUNKER_SMOOTH"))
bpy.context.preferences.system.viewport_aa = "FXAA" if is_smooth else "OFF"
bpy.context.preferences.system.use_overlay_smooth_wire = is_smooth


def scenario():
    from tests.window.user import User

    module, function = os.environ["BUNKER_SCENARIO"].split(":")
    user = User()
    overlay = user.area.spaces.active.overlay
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = is_smooth
    if bpy.app.use_event_simulate:
        yield from user.settle()
    yield from getattr(importlib.import_module(module), function)(user)
    yield from user.wait()


def leave(status):
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def advance():
    try:
        return next(steps) or 0.02
    except StopIteration:
        print("SCENARIO DONE")
        leave(0)
    except BaseException:
        traceback.print_exc()
        from tests.window.user import User

        User.grab("failure")
        leave(1)


steps = scenario()
bpy.app.timers.register(advance, first_interval=0.5, persistent=True)
