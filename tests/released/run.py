"""Runs a script on whichever add-on is registered, and keeps what a user would see of it."""

import io
import json
import os
import re
import shlex
import struct
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import bpy

from . import models
from .game import Game

_BOX = "kind", "enabled", "position", "size", "yaw", "extra"


def plain(value):
    """As JSON holds it, and without the noise of single precision."""
    if isinstance(value, float):
        return round(value, 6) + 0.0
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, bpy.types.ID):
        return value.name
    return [plain(item) for item in (sorted(value) if isinstance(value, set) else value)]


def coarse(value):
    """A length that Blender holds, to the file's four decimals."""
    if isinstance(value, float):
        return round(value, 4)
    return value if isinstance(value, str | int) else [coarse(item) for item in value]


def read(name):
    return json.loads(Path(name).read_text(encoding="utf-8"))


def write(name, value):
    Path(name).write_text(json.dumps(value), encoding="utf-8")
    return name


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.*"))


def meshes_in(name):
    """Where each mesh of a .glb stands, and its own bounds."""
    data = Path(name).read_bytes()
    gltf = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    found = {}
    for node in gltf["nodes"]:
        if "mesh" in node:
            [part] = gltf["meshes"][node["mesh"]]["primitives"]
            points = gltf["accessors"][part["attributes"]["POSITION"]]
            found[node["name"]] = coarse(
                [node.get("translation", (0, 0, 0)), points["min"], points["max"]]
            )
    return found


def page_of(name):
    """The level that a play page starts. Its layout is internal, and has changed."""
    text = Path(name).read_text(encoding="utf-8")
    data = json.loads(re.search(r'id="level">(.*?)</script>', text, re.DOTALL)[1])
    rest = data.get("levelFile", data)
    sizes = "radius eye step passes stuck speed run jump gravity snap rayDrop rate"
    return {
        "colliders": data["colliders"],
        "spawn": data["spawn"],
        "targets": [coarse(target["center"]) for target in data["targets"]],
        "avatar": {size: rest["avatar"][size] for size in sizes.split()},
        "body": rest["avatar"]["body"].upper(),
        "plane": rest.get("groundPlane", rest.get("plane")),
        "has a model": bool(data["model"]),
        "works offline": "https://cdn." not in text,
    }


class _Operators:
    """`bpy.ops.bunker`, which also keeps each status."""

    def __init__(self, statuses):
        self._statuses = statuses

    def __getattr__(self, name):
        def call(**options):
            status = getattr(bpy.ops.bunker, name)(**options)
            self._statuses.append(f"{name} {' '.join(sorted(status))}")

        return call


class Run:
    """Each note is a rule, `same`, `heights` or `faults`, and the value that it holds for."""

    def __init__(self, main):
        self._main, self.notes, self.statuses = main, {}, []
        self.bunker = _Operators(self.statuses)

    def note(self, label, value, rule="same"):
        assert label not in self.notes, f"two notes are called {label}"
        self.notes[label] = [rule, plain(value)]

    def attempt(self, label, operator, **options):
        """For a call that may be refused."""
        try:
            self.note(label, getattr(bpy.ops.bunker, operator)(**options))
        except RuntimeError as error:
            self.note(label, "crashed" if "Traceback" in str(error) else "refused")

    def entries(self):
        # An export remembers its path, and looking must not change the scene.
        settings = bpy.context.scene.bunker
        before = settings.export_path
        bpy.ops.bunker.export_json(filepath=str(Path("seen.json").resolve()))
        settings.export_path = before
        return read("seen.json")

    def game(self):
        return Game(self.entries())

    def selection(self, label):
        chosen = sorted(obj.name for obj in bpy.context.selected_objects)
        self.note(f"{label}: selection", {"active": bpy.context.object, "selected": chosen})

    def properties(self, label):
        rows = [
            [obj.name, obj.parent, *(coarse(getattr(obj, f"bunker_{name}")) for name in _BOX)]
            for obj in models.colliders()
        ]
        self.note(f"{label}: properties", rows)

    def scene(self, label):
        """For boxes that the input fully determines."""
        self.selection(label)
        self.properties(label)
        self.note(f"{label}: entries", self.entries())

    def command(self, line):
        """Notes the status, and gives standard output. It may open another .blend."""
        out = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
        with redirect_stdout(out), redirect_stderr(io.StringIO()):
            status = self._main(shlex.split(line))
        self.note(f"{line}: status", status)
        out.seek(0)
        return out.read()

    def answer(self, line):
        self.note(line, json.loads(self.command(line)))

    def check(self, arguments):
        line = f"check {arguments} --json"
        found = json.loads(self.command(line))
        faults = [[one["code"], one["severity"], sorted(one["boxes"])] for one in found]
        self.note(line, sorted(faults), "faults")
        return found


def outcome_of(script, main, folder):
    """`main` is the add-on's command line."""
    run = Run(main)
    # Blender takes relative paths from PWD, which a shell would have set.
    with chdir(folder), patch.dict(os.environ, PWD=str(folder)):
        models.new_file()
        script(run)
    if run.statuses:
        run.note("statuses", sorted(set(run.statuses)))
    return run.notes
