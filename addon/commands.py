"""What each command of the command line does."""

import json
import sys
from argparse import Namespace
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from .checks.finding import Finding
from .checks.probe import Probe
from .checks.run import check_level
from .core import files, jsontext
from .core.avatar import GAME, PRESETS, Avatar
from .core.errors import BadInput
from .core.jobs import finish
from .core.level import Level
from .core.push import Walls
from .core.reader import read_level
from .core.witness import point_of
from .core.writer import bounds_text, json_lines, level_text
from .fitting.config import COMPACT, Config
from .fitting.pipeline import Piece, auto_fit
from .fitting.single import one_box
from .runtime.page import page_text
from .scene import (
    autofit,
    checking,
    delivery,
    exchange,
    freshness,
    markers,
    opening,
    pieces,
    properties,
)
from .scene.refusals import raise_any
from .scene.snapshot import Snapshot, collect
from .simulation.play import Play
from .simulation.world import Marker, World

Result = tuple[str | None, int]  # the text to write, and the exit status


class Opened(NamedTuple):
    world: World
    view_layer: Any = None  # these two only for a .blend
    snapshot: Snapshot | None = None


def say(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def _avatar(args: Namespace, base: Avatar = GAME) -> Avatar:
    given = {
        name: getattr(args, name, None)
        for name in ("radius", "eye", "step", "passes", "run", "rate", "jump")
    }
    base = PRESETS.get((getattr(args, "avatar", None) or "").upper(), base)
    return replace(base, **{name: value for name, value in given.items() if value is not None})


def _open(args: Namespace, whole: bool = True) -> Opened:
    if not args.source.suffix.lower().startswith(".blend"):
        if args.source.suffix.lower() in opening.MODEL_SUFFIXES:
            raise BadInput(f"{args.source} is a model. Give a .blend or a .json, or use `fit`")
        level, warnings = read_level(args.source)
        for warning in warnings:
            say(warning)
        return Opened(World(level, _avatar(args)))
    layer = opening.open_blend(args.source, say, args.scene)
    if layer.id_data.bunker.auto_refit:
        finish(autofit.refit_changed(layer))
    snapshot = collect(layer)
    raise_any(snapshot.refusals if whole else [])
    world = markers.world_of(layer, snapshot)
    return Opened(replace(world, avatar=_avatar(args, world.avatar)), layer, snapshot)


def _vectors(path: Path, *fields: str) -> np.ndarray:
    """The named vectors of each entry, shaped (fields, entries, 3)."""

    def quiet(_: str) -> None:
        """The game never reads these files, so their spelling needs no warning."""

    def read(entry: dict[str, Any]) -> list[list[float]]:
        found = [jsontext.vector(jsontext.pop_field(entry, f, quiet), f, quiet) for f in fields]
        if fields[-1] == "direction" and np.abs(found[-1]).max() < 1e-100:
            raise BadInput('"direction" is zero. Point it somewhere')
        return found

    example = json.dumps(dict.fromkeys(fields, (1, 2, 3)))
    entries = jsontext.each_entry(jsontext.load(path, quiet), path, read, example)
    return np.array(entries).reshape(-1, len(fields), 3).transpose(1, 0, 2)


def _export(args: Namespace) -> Result:
    world, layer, snapshot = _open(args)
    stale = freshness.find(layer, snapshot) if snapshot else []
    for item in stale:
        say(item.message)
    status = int(args.strict and bool(stale))
    if (args.model or args.pieces) and layer is None:
        raise BadInput(f"{args.source} holds no models. Give a .blend")
    if args.pieces:
        if args.output is None:
            raise BadInput("Name the folder for the pieces, as in: -o pieces")
        finish(delivery.write_pieces(layer, args.output))
        return None, status
    text, warnings = bounds_text(world.level) if args.bounds else (level_text(world.level), [])
    for warning in warnings:
        say(warning)
    if args.model:
        if args.model.suffix.lower() != ".glb":
            raise BadInput(f"--model writes a .glb, so {args.model} needs that ending")
        delivery.write_model(layer, args.model)
    return text, status


def _play(args: Namespace) -> Result:
    world, layer, snapshot = _open(args)
    spawn = Marker("", point_of(args.spawn)) if args.spawn else None
    if snapshot:
        return delivery.page(layer, snapshot, world, args.three, spawn), 0
    play = Play(world, spawn or Marker("", (0.0, 0.0, 0.0)), [])
    return page_text(args.source.stem, play, None, args.three), 0


def _import(args: Namespace) -> Result:
    if args.output is None or args.output.suffix != ".blend":
        raise BadInput("Name the file to make, as in: -o level.blend")
    opening.new_file()
    for warning in exchange.import_file(bpy.context.scene, args.source)[1]:
        say(warning)
    opening.save_blend(args.output, say)
    return None, 0


def _fit_file(path: Path, args: Namespace) -> str:
    soups = pieces.visible(opening.open_model(path, say))
    if not soups:
        raise BadInput(f"{path} holds no visible faces. Check that it is a whole model")
    if args.single:
        return level_text(Level.of([one_box(pieces.joined(soups), _avatar(args))]).rounded())
    names = "tolerance", "max_boxes", "thickness", "opening"
    config = Config(_avatar(args), **{n: getattr(args, n) for n in names if getattr(args, n)})
    whole = pieces.joined(soups)
    parts = [Piece(obj.name, soup, pieces.yaw_of(obj)) for obj, soup in soups.items()]
    # The parts of a prop are one piece, and Most Boxes is for the whole file.
    if (
        config.max_boxes
        or np.linalg.norm(np.ptp(whole, axis=(0, 1))) < COMPACT * config.avatar.radius
    ):
        parts = [Piece(path.name, whole)]
    fit = finish(auto_fit(sorted(parts, key=lambda part: part.name), config, plane=0.0))
    for warning in fit.warnings:
        say(warning)
    for finding in fit.verdict.findings:
        print(_line(finding), end="", file=sys.stderr)
    print(f"{path.name}: {fit.summary}", file=sys.stderr)
    return level_text(fit.welded.level)


def _line(finding: Finding) -> str:
    point = np.round(finding.point, 2).tolist()
    return f"{finding.severity}: {finding.code} at {point}: {finding.message}\n"


def _fit(args: Namespace) -> Result:
    if not args.source.is_dir():
        return _fit_file(args.source, args), 0
    models = sorted(p for p in args.source.rglob("*") if p.suffix.lower() in opening.MODEL_SUFFIXES)
    if not models:
        raise BadInput(f"{args.source} holds no models. Use {', '.join(opening.MODEL_SUFFIXES)}")
    if args.output is None:
        raise BadInput("Name the folder for the kit's colliders, as in: -o colliders")
    stems, status = Counter(model.with_suffix("") for model in models), 0
    for model in models:
        name = model.stem if stems[model.with_suffix("")] == 1 else model.name
        folder = files.make_folder(args.output / model.parent.relative_to(args.source))
        try:
            files.write_text(folder / f"{name}.colliders.json", _fit_file(model, args))
        except BadInput as error:  # one broken piece should not cost the whole kit
            print(f"error: {error}", file=sys.stderr)
            status = 2
    return None, status


def _shoot(args: Namespace) -> Result:
    origins, directions = _vectors(args.shots, "origin", "direction")
    world = _open(args).world
    results = []
    for row, *numbers in zip(*world.walls.cast(origins, directions)):
        found: list[Any] = [None] * 4
        if row >= 0:
            found = [int(world.level.entries[row]), *((n.round(9) + 0).tolist() for n in numbers)]
        results.append(json.dumps(dict(zip(("index", "distance", "point", "normal"), found))))
    return json_lines(results), 0


def _push(args: Namespace) -> Result:
    [eyes] = _vectors(args.positions, "eye")
    world = _open(args).world
    walls = Walls(world.level, world.avatar)
    return json_lines(
        json.dumps(walls.push(eye, world.avatar.passes)[0]) for eye in eyes.tolist()
    ), 0


def _check(args: Namespace) -> Result:
    world, layer, snapshot = _open(args, whole=False)
    probe = checking.probe_of(layer, snapshot) if snapshot else Probe(world)
    spawn = point_of(args.spawn) if args.spawn else probe.spawn
    probe = replace(probe, world=world, spawn=spawn, opening=args.opening or probe.opening)
    findings = finish(check_level(probe, checking.out_of_date(layer, snapshot) if snapshot else ()))
    if snapshot:
        findings = checking.refusals(snapshot) + checking.unaccepted(
            layer.id_data, findings, world.level
        )
    failing = ("error", "warning") if args.strict else ("error",)
    status = int(any(finding.severity in failing for finding in findings))
    if args.json:
        return json_lines(json.dumps(f.to_json(world.level)) for f in findings), status
    return "".join(map(_line, findings)) or "No findings\n", status


_COMMANDS = {
    "check": _check,
    "play": _play,
    "export": _export,
    "import": _import,
    "fit": _fit,
    "shoot": _shoot,
    "push": _push,
}


def run(args: Namespace) -> Result:
    if args.output and args.source.is_file() and args.output.resolve() == args.source.resolve():
        raise BadInput(f"-o would replace the input, {args.source}. Choose another file")
    if args.output and args.output.suffix == ".blend" and args.command != "import":
        raise BadInput(f"{args.output} is a Blender file's name. Choose another for -o")
    if not hasattr(bpy.types.Scene, "bunker"):
        properties.register()
    return _COMMANDS[args.command](args)
