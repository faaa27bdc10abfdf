"""A designer at the keyboard. Methods that send events are generators: `yield from` them."""

import importlib
import json
import math
import os
import shutil
import subprocess
import time
from itertools import product
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler, Vector

PACKAGE = "bl_ext.user_default.bunker_colliders"
OUTPUT = Path(os.environ["BUNKER_OUTPUT"])
# Where scenarios have seen buttons, since looking for one takes a redraw for each row.
BUTTONS = Path(os.environ["BLENDER_USER_RESOURCES"], "buttons.json")


def part(name):
    """A module of the installed extension."""
    return importlib.import_module(f"{PACKAGE}.{name}")


def close(actual, expected, tolerance=1e-3):
    assert math.dist(actual, expected) <= tolerance, f"{tuple(actual)} is not {tuple(expected)}"


class User:
    def __init__(self):
        self.x, self.y = 400, 400

    @property
    def window(self):
        return bpy.context.window_manager.windows[0]

    @property
    def area(self):
        areas = [area for area in self.window.screen.areas if area.type == "VIEW_3D"]
        return max(areas, key=lambda area: area.width * area.height)

    @property
    def camera(self):
        return self.area.spaces.active.region_3d

    @property
    def play(self):
        return part("viewport.playing").shown.play

    def region(self, kind="WINDOW"):
        return next(region for region in self.area.regions if region.type == kind)

    def here(self, kind="WINDOW"):
        return bpy.context.temp_override(
            window=self.window, area=self.area, region=self.region(kind)
        )

    def do(self, operator, **properties):
        """Runs an operator as one undo step, for setting a scene up."""
        with self.here():
            return operator("EXEC_DEFAULT", True, **properties)

    def remember(self):
        with self.here():
            bpy.ops.ed.undo_push()

    def wait(self, turns=3):
        """Turns of Blender's main loop, however long they take. Each handles events, and draws."""
        for _ in range(turns):
            yield

    def until(self, condition, seconds=30):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            yield

    def until_windows(self, count):
        """Until there are that many, and the last has been laid out."""
        windows = bpy.context.window_manager.windows
        yield from self.until(lambda: len(windows) == count and windows[-1].screen.areas[0].width)
        yield from self.wait()

    def settle(self):
        bpy.data.batch_remove(list(bpy.data.objects))
        self.area.spaces.active.show_region_ui = True
        yield from self.key("ESC")
        yield from self.point_at((0, 0, 0))
        self.remember()

    def open_tab(self):
        self.area.tag_redraw()
        yield from self.wait(5)
        self.region("UI").active_panel_category = "Colliders"
        self.area.tag_redraw()
        yield from self.wait(5)

    def look(self, target, distance, pitch=60, yaw=0):
        camera = self.camera
        camera.view_location, camera.view_distance = target, distance
        camera.view_rotation = Euler((math.radians(pitch), 0, math.radians(yaw))).to_quaternion()
        yield from self.wait()

    def send(self, kind, value, **more):
        self.window.event_simulate(kind, value, x=self.x, y=self.y, **more)

    def move(self, x, y, **modifiers):
        self.x, self.y = round(x), round(y)
        self.send("MOUSEMOVE", "NOTHING", **modifiers)
        yield from self.wait(2)

    def pixel(self, location):
        region = self.region()
        at = location_3d_to_region_2d(region, self.camera, Vector(location))
        return region.x + at.x, region.y + at.y

    def point_at(self, location, **modifiers):
        x, y = self.pixel(location)
        yield from self.move(x + 1, y, **modifiers)
        yield from self.move(x, y, **modifiers)

    def key(self, kind, **modifiers):
        self.send(kind, "PRESS", **modifiers)
        yield
        self.send(kind, "RELEASE", **modifiers)
        yield from self.wait()

    def click(self, location=None, **modifiers):
        if location is not None:
            yield from self.point_at(location, **modifiers)
        yield from self.key("LEFTMOUSE", **modifiers)

    def drag(self, start, end, release=True, **modifiers):
        yield from self.point_at(start)
        self.send("LEFTMOUSE", "PRESS")
        yield from self.wait()
        for share in (0.3, 0.7, 1):
            yield from self.move(*self.pixel(Vector(start).lerp(end, share)), **modifiers)
        if release:
            self.send("LEFTMOUSE", "RELEASE", **modifiers)
            yield from self.wait()

    def hold(self, kind, condition, **modifiers):
        self.send(kind, "PRESS", **modifiers)
        yield from self.until(condition)
        self.send(kind, "RELEASE")
        yield from self.wait()

    def type(self, text):
        for letter in text:
            self.send("A", "PRESS", unicode=letter)
            self.send("A", "RELEASE")
        yield from self.wait()

    def undo(self, redo=False):
        yield from self.key("Z", ctrl=True, shift=redo)

    def search(self, words):
        """Picks a menu entry through F3."""
        yield from self.key("F3")
        yield from self.type(words)
        yield from self.key("RET")

    def _command_under_pointer(self):
        with self.here("UI"):
            if not bpy.ops.ui.copy_python_command_button.poll():
                return ""
            bpy.ops.ui.copy_python_command_button()
        return bpy.context.window_manager.clipboard

    def press_button(self, *words):
        """Finds the sidebar button whose Python command holds these words, and clicks it."""
        region = self.region("UI")
        seen = json.loads(BUTTONS.read_text()) if BUTTONS.exists() else []

        def is_wanted(command):
            return all(word in command for word in words)

        def is_at(x, y):
            yield from self.move(x, y)
            if (command := self._command_under_pointer()) and [x, y, command] not in seen:
                seen.append([x, y, command])
                BUTTONS.write_text(json.dumps(seen))
            return is_wanted(command)

        places = {(x, y) for x, y, command in seen if is_wanted(command)}
        for place in sorted(places, key=lambda at: (at[0], -at[1])):  # in the search's own order
            if (yield from is_at(*place)):
                return (yield from self.click())
        scrolls = (None, "PAGE_DOWN", "PAGE_UP")
        for scroll, share in product(scrolls, (0.2, 0.72, 0.45)):
            if scroll and share == 0.2:
                yield from self.move(region.x + 4, region.y + 60)
                yield from self.key(scroll)
                yield from self.wait(10)
            for y in range(region.y + region.height - 30, region.y, -17):
                if (yield from is_at(region.x + share * region.width, y)):
                    return (yield from self.click())
        raise AssertionError(f"no button for {words}")

    def confirm_browser(self, name=None):
        """Accepts the file browser in the output folder."""
        yield from self.until_windows(2)
        browser = bpy.context.window_manager.windows[-1]
        [area] = browser.screen.areas
        yield from self.until(lambda: area.spaces.active.params)
        area.spaces.active.params.directory = str(OUTPUT).encode()
        if name:
            area.spaces.active.params.filename = name
        with bpy.context.temp_override(window=browser, area=area):
            bpy.ops.file.execute()
        yield from self.until_windows(1)

    def exported(self):
        path = OUTPUT / "now.json"
        settings = bpy.context.scene.bunker
        before, settings.export_level = settings.export_level, True  # or it warns of the plane
        with self.here():
            bpy.ops.bunker.export_json(filepath=str(path))
        settings.export_path, settings.export_level = "", before
        return json.loads(path.read_text())

    def screenshot(self, name):
        self.area.tag_redraw()
        yield from self.wait(4)
        self.grab(name)

    @staticmethod
    def grab(name):
        path = str(OUTPUT / f"{name}.png")
        if shutil.which("grab-screen"):  # Blender's own screenshot is black under software OpenGL
            subprocess.run(["grab-screen", path], check=True)
        else:
            with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
                bpy.ops.screen.screenshot(filepath=path)
