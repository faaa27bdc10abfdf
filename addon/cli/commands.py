"""What each command of the command line does."""

import json
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core import files, jsontext, level_file
from ..core.avatar import Marker
from ..core.errors import BadInput
from ..core.jobs import finish
from ..core.jsontext import quiet
from ..core.push import Walls
from ..core.slabs import TIE
from ..core.witness import point_of
from ..core.writer import bounds_text, json_lines, level_text
from ..runtime.page import page_text
from ..scene import properties
from ..scene.editing import freshness, migration
from ..scene.files import (
    json_export,
    json_import,
    loading,
    page_export,
    paths,
    pieces_export,
)
from ..scene.stored import current_context
from ..simulation.play import Play
from .answers import Result, say
from .check_command import check_command
from .fit_command import fit_command
from .levels import open_level


def _vectors(path: Path, *fields: str) -> np.ndarray:
    """The named vectors of each entry, shaped (fields, entries, 3)."""

    def read(entry: dict[str, Any]) -> list[list[float]]:
        found = [jsontext.vector(jsontext.pop_field(entry, f, quiet), f, quiet) for f in fields]
        if fields[-1] == "direction" and np.abs(found[-1]).max() < 1e-100:
            raise BadInput('"direction" is zero. Point it somewhere')
        return found

    example = json.dumps(dict.fromkeys(fields, (1, 2, 3)))
    entries = jsontext.each_entry(jsontext.load(path, quiet), path, read, example)
    return np.array(entries).reshape(-1, len(fields), 3).transpose(1, 0, 2)


def _export(args: Namespace) -> Result:
    world, rest, layer, snapshot = open_level(args, with_ground=bool(args.level))
    stale = freshness.find(layer, snapshot) if snapshot else []
    for item in stale:
        say(item.message)
    status = int(args.strict and bool(stale))
    if (args.model or args.pieces) and layer is None:
        raise BadInput(f"{args.source} holds no models. Give a .blend")
    if args.pieces:
        if args.level:
            raise BadInput("Pieces have no level file. Leave out --level or --pieces")
        if args.output is None:
            raise BadInput("Name the folder for the pieces, as in: -o pieces")
        finish(pieces_export.write_pieces(layer, args.output, say))
        return Result(None, status)
    level, has_ground = world.level, bool(args.level and rest.ground)
    text, warnings = bounds_text(level) if args.bounds else (level_text(level, has_ground), [])
    for warning in warnings:
        say(warning)
    if args.model and args.model.suffix.lower() != ".glb":
        raise BadInput(f"--model writes a .glb, so {args.model} needs that ending")
    if args.bounds:  # a Ramp's entries are not written
        rest = replace(rest, ramps=())
    if not (args.level or snapshot or level_file.pair_of(args.source)[1]):
        rest = replace(rest, plane=None)  # a bare colliders.json has no ground to lose
    level_path = args.level and paths.require_no_model(args.level, ".level.json")
    source, advice = (
        json_export.Source(level, rest, layer, snapshot),
        "That goes in the level file: add --level FILE",
    )
    others, _ = finish(json_export.companions(source, level_path, args.model, say, advice))
    return Result(text, status, others)


def _play(args: Namespace) -> Result:
    world, rest, layer, snapshot = open_level(args)
    spawn = Marker("", point_of(args.spawn)) if args.spawn else None
    if snapshot:
        return Result(finish(page_export.page(layer, snapshot, world, args.three, spawn)))
    play = Play(world, spawn or next(iter(rest.spawns), Marker("", (0.0, 0.0, 0.0))), [])
    return Result(page_text(args.source.stem, play, None, args.three))


def _import(args: Namespace) -> Result:
    if args.output is None or args.output.suffix != ".blend":
        raise BadInput("Name the file to make, as in: -o level.blend")
    loading.new_file()
    finish(json_import.import_file(current_context().view_layer, args.source, say, args.level))
    loading.save_blend(args.output, say)
    return Result(None)


def _shoot(args: Namespace) -> Result:
    origins, directions = _vectors(args.shots, "origin", "direction")
    world = open_level(args).world
    results = []
    walls, land = (zip(*rays.cast(origins, directions)) for rays in (world.walls, world.ground))
    for on_wall, on_land in zip(walls, land):
        mesh = world.ground.mesh_of(on_land[0]) if on_land[1] < on_wall[1] - TIE else None
        row, *numbers = on_land if mesh else on_wall
        found: list[Any] = [None] * 4
        if row >= 0:
            index = -1 if mesh else int(world.level.entries[row])
            found = [index, *((n.round(9) + 0).tolist() for n in numbers)]
        hit = dict(zip(("index", "distance", "point", "normal"), found))
        results.append(json.dumps(hit | ({"ground": mesh.name} if mesh else {})))
    return Result(json_lines(results))


def _push(args: Namespace) -> Result:
    [eyes] = _vectors(args.positions, "eye")
    world = open_level(args, with_ground=False).world
    walls = Walls(world.level, world.avatar)
    pushed = (walls.push(eye, world.avatar.passes)[0] for eye in eyes.tolist())
    return Result(json_lines(map(json.dumps, pushed)))


_COMMANDS = {
    "check": check_command,
    "play": _play,
    "export": _export,
    "import": _import,
    "fit": fit_command,
    "shoot": _shoot,
    "push": _push,
}


def _is_same_file(a: Path, b: Path) -> bool:
    return a.samefile(b) if a.exists() and b.exists() else a.resolve() == b.resolve()


def _require_safe_outputs(args: Namespace) -> None:
    given = {name: path for name, path in vars(args).items() if isinstance(path, Path)}
    if args.source.suffix.lower() == ".json":  # the other of the two is read as well
        given |= {f"half {n}": p for n, p in enumerate(level_file.pair_of(args.source)) if p}
    options = {"output": "-o", "model": "--model"} | (
        {"level": "--level"} if args.command in ("export", "fit") else {}
    )
    for name in options.keys() & given.keys():
        for other, path in given.items():
            if other != name and not path.is_dir() and _is_same_file(given[name], path):
                what = f"the file of {options[other]}" if other in options else "the input"
                raise BadInput(f"{options[name]} would replace {what}, {path}. Choose another file")
    is_folder = getattr(args, "pieces", False) or args.source.is_dir()
    if args.output and args.command != "import" and not is_folder:
        paths.require_no_model(args.output, ".html" if args.command == "play" else ".json")


def run(args: Namespace) -> tuple[str, int]:
    """Writes its files. Gives what is left for standard output, and the exit status."""
    _require_safe_outputs(args)
    if not hasattr(bpy.types.Scene, "bunker"):
        properties.register()
        migration.register()
    text, status, others = _COMMANDS[args.command](args)
    to_file = text is not None and args.output is not None
    files.write_all(others | ({args.output: files.utf8(text or "")} if to_file else {}))
    return "" if to_file else text or "", status
