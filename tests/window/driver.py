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
bpy.context.preferences.system.viewport_aa = "FXAA"  # one sample: software OpenGL is slow


def scenario():
    from tests.window.user import User

    module, function = os.environ["BUNKER_SCENARIO"].split(":")
    user = User()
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
