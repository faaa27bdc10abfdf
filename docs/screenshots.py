"""Takes the guide's screenshots in a real Blender window: python3 build.py screenshots"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from tests.window.launch import BLENDER, Blender

# The window tests take most of them on their way.
SCENARIOS = {
    "docs.screenshots:pillbox": ["pillbox"],
    "docs.screenshots:overview": ["preview"],
    "tests.window.fitting:play_the_arena": ["arena-overlay"],
    "tests.window.fitting:refit_the_compound": ["compound-cut", "out-of-date"],
    "tests.window.editing:face_handles": ["handles"],
    "tests.window.by_hand:rings_and_numbers": ["ring"],
    "tests.window.by_hand:the_hexagon": ["from-face", "by-hand"],
    "tests.window.editing:cut_opening": ["cut"],
    "tests.window.checking:findings": ["findings"],
    "tests.window.checking:maps": ["cover-map"],
}


def overview(user: Any) -> Iterator[Any]:
    user.do(bpy.ops.bunker.add_sample)
    bpy.data.objects["Spawn"].location = 1, -26, 0
    for name in ("Roof", "Roof Model"):
        bpy.data.objects[name].hide_set(True)
    bpy.context.view_layer.objects.active = bpy.data.objects["Wall Below Slit"]
    yield from user.open_tab()
    yield from user.look((5, -10, 2), 66, pitch=58, yaw=-22)
    yield from user.press_button("bunker.preview")
    user.play.fire(user.play.state.eye, [(5, 0, -26), (-4, -0.5, -17)])
    yield from user.screenshot("preview")


def pillbox(user: Any) -> Iterator[Any]:
    from tests.window.by_hand import import_hexagon

    yield from import_hexagon(user)
    for role, place in ("TARGET", (0, -25, 0)), ("SPAWN", (0, -4, 0)):
        bpy.context.scene.cursor.location = place
        user.do(bpy.ops.bunker.add_marker, role=role)
    for name in ("Pillbox", "Yard"):
        bpy.data.objects[name].select_set(True)
    user.do(bpy.ops.bunker.auto_fit)
    user.do(bpy.ops.object.select_all, action="DESELECT")
    user.area.spaces.active.overlay.show_relationship_lines = False
    yield from user.look((7, -9, 3), 42, pitch=74, yaw=32)
    yield from user.press_button("bunker.preview")
    user.play.fire(user.play.state.eye, (0, 0, 1))
    assert [shot.outcome for shot in user.play.shots] == ["hit"]
    yield from user.screenshot("pillbox")


def main() -> None:
    if not BLENDER:
        sys.exit("Set BLENDER to a Blender program")
    os.environ["BUNKER_SMOOTH"] = "1"
    images = Path(__file__).with_name("images")
    images.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        blender = Blender(folder)
        for scenario, names in SCENARIOS.items():
            blender.play(scenario, folder)
            for name in names:
                print(shutil.copy(Path(folder, f"{name}.png"), images))


if __name__ == "__main__":
    main()
