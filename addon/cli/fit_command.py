"""The `fit` command: a model, or a folder of them, to colliders."""

import sys
from argparse import Namespace
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
from bpy.types import Object

from ..checks.suitability import misfit
from ..core import files
from ..core.avatar import Avatar, Marker
from ..core.errors import BadInput, explained
from ..core.ground_mesh import GroundMesh, indexed, require_few
from ..core.jobs import finish
from ..core.kinds import Kind
from ..core.level import Level
from ..core.level_file import LevelFile
from ..core.listed_ramps import Listed, boxes_of, restored
from ..core.ramps import Ramp
from ..core.witness import point_of
from ..core.writer import level_text
from ..fitting import rules
from ..fitting.config import COMPACT, Config
from ..fitting.pipeline import Piece, auto_fit
from ..fitting.single import one_box
from ..scene.files import backups, loading, paths
from ..scene.reading import pieces
from .answers import Result, avatar_of, line_of, rules_of, say, say_unmatched


def listed_ramps(whole: Level, fitted: list[Ramp], avatar: Avatar) -> tuple[Listed, ...]:
    """Each is looked for among the boxes, as an import will."""
    level, ramps, _ = restored(whole, tuple(Listed(ramp, 0, 0) for ramp in fitted), avatar)
    entries = 1 + (level.kinds == Kind.SOLID)
    for row, ramp in ramps.items():
        entries[row] = (1 + (boxes_of(ramp, avatar).kinds == Kind.SOLID)).sum()
    firsts = entries.cumsum() - entries
    return tuple(Listed(ramps[row], int(firsts[row]), int(entries[row])) for row in sorted(ramps))


def _triggers(models: dict[Object, rules.Sorted], avatar: Avatar) -> Level:
    """Named as in Blender."""
    boxes, names, counts = [], [], Counter[str]()
    for obj in sorted(models, key=lambda obj: obj.name):
        for box, name in rules.triggers(models[obj], pieces.yaw_of(obj), avatar):
            number = counts[stem := f"{obj.name} {name}"]
            boxes.append(box)
            names.append(f"{stem}.{number:03}" if number else stem)
            counts[stem] += 1
    return Level.of(boxes, names).rounded()


def _fit_file(path: Path, args: Namespace) -> Result:
    models = loading.sorts_of(path, say, args.up, args.scale, rules_of(args))
    if path == args.source:  # few of a kit's models have any one material
        say_unmatched(args)
    if not len(whole := rules.solid(together := rules.merged(models.values()))):
        if path == args.source:
            raise BadInput(f"The rules leave nothing of {path} to fit. Leave one out")
        return Result(level_text(Level.of([])))
    if args.single:
        return Result(level_text(Level.of([one_box(whole, avatar_of(args))]).rounded()))
    names = "tolerance", "max_boxes", "budget", "thickness", "opening"
    config = Config(avatar_of(args), **{n: getattr(args, n) for n in names if getattr(args, n)})
    if found := misfit(whole, config.avatar):
        say(found.for_command(args.scale))
    parts = [
        part
        for obj, own in models.items()
        for part in rules.split(Piece(obj.name, whole, pieces.yaw_of(obj)), own)
    ]
    # The parts of a prop are one piece, and Most Boxes is for the whole file.
    if (
        config.max_boxes
        or np.linalg.norm(np.ptp(whole, axis=(0, 1))) < COMPACT * config.avatar.radius
    ):
        parts = rules.split(Piece(path.name, whole), together)
    parts, spawns = sorted(parts, key=lambda part: part.name), list(map(point_of, args.spawn or ()))
    parts = [part._replace(takes_ground=bool(args.level)) for part in parts]
    fit = finish(auto_fit(parts, config, plane=0.0, spawns=spawns))
    for warning in fit.warnings:
        say(warning)
    for finding in fit.verdict.findings:
        print(line_of(finding), end="", file=sys.stderr)
    print(f"{path.name}: {fit.summary}", file=sys.stderr)
    others, triggers = {}, _triggers(models, config.avatar)
    if args.level:
        meshes = tuple(
            GroundMesh(part.name, *indexed(own)) for part, own in zip(parts, fit.ground) if len(own)
        )
        require_few((mesh.name, len(mesh.indices)) for mesh in meshes)
        markers = [Marker(f"Spawn {n}", feet) for n, feet in enumerate(spawns, 1)]
        ramps = listed_ramps(fit.welded.level, list(chain(*fit.ramps)), config.avatar)
        rest = LevelFile(config.avatar, fit.plane, markers, triggers, ground=meshes, ramps=ramps)
        others[args.level] = files.utf8(rest.text())
    elif any(fit.has_terrain):
        say("The terrain was fitted with boxes. As Ground it takes far fewer: add --level FILE")
    if len(triggers) and not args.level:
        say("The triggers were left out. They go in the level file: add --level FILE")
    text = level_text(fit.welded.level, has_ground=any(map(len, fit.ground)))
    return Result(text, int(args.strict and not fit.is_good), others)


def _is_model(path: Path) -> bool:
    """On other systems' disks and in zips, macOS keeps each file's metadata in a ._ file."""
    is_named_so = path.suffix.lower() in loading.MODEL_SUFFIXES and not path.name.startswith("._")
    return is_named_so and not path.is_dir()


def fit_command(args: Namespace) -> Result:
    rules_of(args)  # a bad one is refused once, and not for each of a kit's models
    if args.single and args.strict:
        raise BadInput("One box is not judged. Leave out --single or --strict")
    if args.level:
        if args.single:
            raise BadInput("One box has no level file. Leave out --single or --level")
        if args.source.is_dir():
            raise BadInput("A kit has no level file. Leave out --level, or give one model")
        paths.require_no_model(args.level, ".level.json")
    if not args.source.is_dir():
        return _fit_file(args.source, args)
    models = sorted(filter(_is_model, args.source.rglob("*")))
    if not models:
        raise BadInput(f"{args.source} holds no models. Use {', '.join(loading.MODEL_SUFFIXES)}")
    if args.output is None:
        raise BadInput("Name the folder for the kit's colliders, as in: -o colliders")
    stems, status = Counter(model.with_suffix("") for model in models), 0
    for model in models:
        name = model.stem if stems[model.with_suffix("")] == 1 else model.name
        folder = files.make_folder(args.output / model.parent.relative_to(args.source))
        try:
            text, own, _ = _fit_file(model, args)
            status = max(status, own)
            backups.write({folder / f"{name}.colliders.json": files.utf8(text or "")}, say)
        except Exception as error:  # one broken piece should not cost the whole kit
            name = "" if str(model) in str(error) else f"{model}: "
            print(f"error: {name}{explained(error)}", file=sys.stderr)
            status = 2
    return Result(None, status)
