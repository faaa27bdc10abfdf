"""Prints each figure beside its baseline from the same run: python3 build.py bench [PART...]"""

import importlib
import os
import sys
import traceback

import bpy

import addon
from addon.cli import blender_muted

PARTS = [
    "editor",
    "fitting",
    "levels",
    "verdicts",
    "stability",
    "growth",
    "checks",
    "runtime",
    "ground",
]


def main():
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the glTF exporter warns of every collider
    addon.register()
    print(f"Blender {bpy.app.version_string}, {os.cpu_count()} cores")
    for part in sys.argv[1:] or PARTS:
        with blender_muted():
            lines = list(importlib.import_module(f"tests.benchmarks.{part}").run())
        print("", *lines, sep="\n", flush=True)


try:
    main()
except Exception:
    traceback.print_exc(file=sys.stdout)
    sys.stdout.flush()
    os._exit(1)
os._exit(0)  # bpy may hang while shutting down
