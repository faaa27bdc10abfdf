"""Starts the real Blender on a scenario, with the built zip installed in a scratch profile."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import build

BLENDER = os.environ.get("BLENDER") or shutil.which("blender")


class Blender:
    def __init__(self, folder, install=True):
        self.folder = Path(folder)
        (self.folder / "profile").mkdir(parents=True, exist_ok=True)
        self.zip = build.build_zip(self.folder)
        if install:
            done = self.run("-c", "extension", "install-file", "-r", "user_default", "-e", self.zip)
            assert done.returncode == 0, done.stdout + done.stderr

    def run(self, *arguments, **variables):
        profile = self.folder / "profile"
        variables |= {"BLENDER_USER_RESOURCES": profile, "BLENDER_USER_CONFIG": profile / "config"}
        variables["BLENDER_USER_EXTENSIONS"] = profile / "extensions"
        return subprocess.run(
            [BLENDER, *map(str, arguments)],
            env=os.environ | {name: str(value) for name, value in variables.items()},
            cwd=build.ROOT,
            capture_output=True,
            text=True,
            timeout=400,
        )

    def play(self, scenario, output, simulated=True, warning=""):
        """Runs "module:function" in a window, and returns what the console showed. That must hold
        the given warning, and no other."""
        done = self.run(
            *["--enable-event-simulate"] * simulated,  # which shuts real events out
            *("--python", Path(__file__).with_name("driver.py")),
            BUNKER_SCENARIO=scenario,
            BUNKER_ZIP=self.zip,
            BUNKER_OUTPUT=output,
        )
        console = done.stdout + done.stderr
        assert done.returncode == 0 and "SCENARIO DONE" in console, console
        console = re.sub("Warning: 1 . Draw", "", console)  # redraw_timer's own report
        if warning:
            assert f"Warning: {warning}" in console, console
            console = console.replace("Warning: " + warning, warning, 1)
        for sign in ("Traceback", "Error:", "Warning:", "WARN (bpy"):
            assert sign not in console, console
        return console
