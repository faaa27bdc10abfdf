"""Opening the LEVEL that a command is given."""

from argparse import Namespace
from typing import Any, NamedTuple

from ..core import level_file
from ..core.errors import BadInput
from ..core.jobs import finish
from ..core.level import Level
from ..core.level_file import LevelFile
from ..core.reader import read_level
from ..scene import properties
from ..scene.editing import upkeep
from ..scene.files import loading
from ..scene.reading import markers
from ..scene.reading.refusals import raise_any
from ..scene.reading.snapshot import Snapshot, collect
from ..scene.stored import scene_of, settings_of
from ..simulation.world import Ground, World
from .answers import avatar_of, say


class Opened(NamedTuple):
    world: World
    rest: LevelFile
    view_layer: Any = None  # these two only for a .blend
    snapshot: Snapshot | None = None


def _world(args: Namespace, level: Level, rest: LevelFile) -> World:
    ground = Ground.of(rest.plane, rest.ground)
    return World(level, avatar_of(args, rest.avatar), ground, rest.triggers)


def _open_json(args: Namespace) -> Opened:
    boxes_path, rest_path = level_file.pair_of(args.source)
    if boxes_path is None:
        raise BadInput(f"{args.source} holds no boxes. Put their .json beside it, or give that")
    level, warnings = read_level(boxes_path)
    rest, more = level_file.read(rest_path) if rest_path else (LevelFile(), [])
    for warning in (*warnings, *more):
        say(warning)
    return Opened(_world(args, level, rest), rest)


def open_level(args: Namespace, whole: bool = True, with_ground: bool = True) -> Opened:
    """A .blend's Ground takes time to simplify and may be refused, so some commands go without."""
    if not args.source.suffix.lower().startswith(".blend"):
        if args.source.suffix.lower() in loading.MODEL_SUFFIXES:
            raise BadInput(f"{args.source} is a model. Give a .blend or a .json, or use `fit`")
        return _open_json(args)
    layer = loading.open_blend(args.source, say, args.scene)
    if settings_of(scene_of(layer)).auto_refit:
        finish(upkeep.refit_changed(layer))
    snapshot = collect(layer, avatar_of(args, properties.avatar_of(scene_of(layer))))
    raise_any(snapshot.refusals if whole else [])
    rest = markers.level_file_of(scene_of(layer), snapshot, with_ground)
    return Opened(_world(args, snapshot.shipped.level, rest), rest, layer, snapshot)
