"""Records a release's outcomes, by running the scripts on a checkout of its own code.

python -m tests.released.record RELEASE CHECKOUT
"""

import argparse
import importlib
import inspect
import json
import os
import re
import sys
import tempfile
import traceback
from pathlib import Path

from .releases import RELEASES, modules_up_to, path_of, recording_of, scripts_of
from .run import outcome_of

_NEEDS_A_WINDOW = {"preview"}


def unused_names(release, checkout):
    """The operators, properties, settings, commands and flags of its docs that no script names."""
    page = (checkout / "docs/scripting.md").read_text(encoding="utf-8")
    rows = "\n".join(line for line in page.splitlines() if line.startswith("|"))
    names = set(re.findall(r"`(?:bunker\.)?([a-z_]+)[`(]", rows))
    page = (checkout / "docs/command-line.md").read_text(encoding="utf-8")
    names |= {*re.findall(r"--[a-z][a-z-]+", page), *re.findall(r"^\| `([a-z]+) ", page, re.M)}
    source = "".join(map(inspect.getsource, modules_up_to(release)))
    return sorted(names - set(re.findall(r"--[a-z-]+|\w+", source)) - _NEEDS_A_WINDOW)


def text_of(recording):
    """One note a line, so that a change can be read."""
    parts = []
    for script, notes in recording.items():
        lines = [f"  {json.dumps(label)}: {json.dumps(note)}" for label, note in notes.items()]
        parts.append(f' "{script}": {{\n' + ",\n".join(lines) + "\n }")
    return "{\n" + ",\n".join(parts) + "\n}\n"


def record(release, checkout, scratch):
    if unused := unused_names(release, checkout):
        raise ValueError(f"Write scripts for {', '.join(unused)}")
    os.environ["BLENDER_USER_CONFIG"] = os.environ["BLENDER_USER_EXTENSIONS"] = tempfile.mkdtemp(
        dir=scratch
    )
    sys.path.insert(0, str(checkout))
    addon = importlib.import_module("addon")
    if not Path(addon.__file__).is_relative_to(checkout):
        raise ValueError(f"{checkout} holds no addon folder")
    addon.register()
    main = importlib.import_module("addon.cli").main
    earlier = {}
    for older in list(RELEASES)[: list(RELEASES).index(release)]:
        for name, notes in recording_of(older).items():
            earlier.setdefault(name, {}).update(notes)
    recording = {}
    for name, script in scripts_of(release).items():
        notes = outcome_of(script, main, tempfile.mkdtemp(dir=scratch))
        known = earlier.get(name, {})
        if new := {label: note for label, note in notes.items() if note != known.get(label)}:
            recording[name] = new
    path_of(release).write_text(text_of(recording), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("release", choices=RELEASES)
    parser.add_argument("checkout", type=Path)
    args, status = parser.parse_args(), 0
    try:
        with tempfile.TemporaryDirectory() as scratch:
            record(args.release, args.checkout.resolve(), scratch)
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    os._exit(status)  # the bpy package may crash or hang while shutting down


if __name__ == "__main__":
    main()
