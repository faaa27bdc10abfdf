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
