"""Importing a colliders.json, and the level file that goes with it."""

import json
import math
from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object, ViewLayer

from ...core import axes, level_file, listed_ramps
from ...core.errors import BadInput
from ...core.jobs import Job, within
from ...core.jsontext import Warn
from ...core.level import Level
from ...core.level_file import LevelFile
from ...core.ramps import Ramp
from ...core.reader import read_level
from ..editing import colliders, new_markers, ramps
from ..editing.journal import assign
from ..reading import markers
from ..reading.snapshot import collect
from ..stored import scene_of, settings_of, tags
from . import ground_import

_PRECISE_WITHIN = 32_768  # beyond this, Blender's positions are coarser than 0.001
_SAME_PLACE = 1e-3  # units


class Imported(NamedTuple):
    colliders: int
    level_file: Path | None
    ground: int  # models


def import_file(
    view_layer: ViewLayer, path: Path, warn: Warn, extra: Path | None = None
) -> Job[Imported]:
    """Into a collection of its own. Either file brings the other, unless `extra` names that."""
    scene, (boxes_path, rest_path) = scene_of(view_layer), level_file.pair_of(path)
    rest_path = extra or rest_path
    rest, warnings = level_file.read(rest_path) if rest_path else (None, [])
    level, slopes = Level.of([]), dict[int, Ramp]()
    # A level file alone is meant, where the scene has its boxes already.
    if boxes_path and (boxes_path == path or not len(collect(view_layer).level)):
        level, more = read_level(boxes_path)
        warnings += more
        if not len(level) and not (rest and rest.ground):
            raise BadInput(f"{boxes_path} is an empty list. Choose a file that holds boxes")
        if np.abs(level.centers).max(initial=0) > _PRECISE_WITHIN:
            warnings.append(
                f"{boxes_path.name} has boxes so far out that Blender moves them by over 0.001"
            )
        if rest:
            level, slopes, lost = listed_ramps.restored(level, rest.ramps, rest.avatar)
            warnings += [
                f"{boxes_path.name} no longer matches the Ramp at entry {one.first}, so it is "
                "imported as boxes. Add a Ramp in their place to edit them as one"
                for one in lost
            ]
    made = yield from within(colliders.create_unlinked(level), 0.1, 1)
    for row, ramp in slopes.items():
        ramps.mark(made[row], ramp)
    collection = bpy.data.collections.new((boxes_path or path).stem)
    for obj, order in zip(made, colliders.take_orders(scene, len(made))):
        tags(obj).bunker_order = order
        collection.objects.link(obj)
    ground = _add_level_file(view_layer, rest, collection) if rest else 0
    if collection.objects:
        scene.collection.children.link(collection)
    else:
        bpy.data.collections.remove(collection)
    for warning in warnings:
        warn(warning)
    return Imported(len(made), rest_path, ground)


def _add_level_file(view_layer: ViewLayer, rest: LevelFile, collection: Collection) -> int:
    """What the scene has already is not doubled. Gives the number of new Ground models."""
    scene = scene_of(view_layer)
    own = markers.level_file_of(scene, collect(view_layer), with_ground=bool(rest.ground))
    assign(
        settings_of(scene),
        **asdict(rest.avatar),
        use_plane=rest.plane is not None,
        export_level=True,
    )
    assign(settings_of(scene), plane=settings_of(scene).plane if rest.plane is None else rest.plane)
    spawns, triggers = (_not_among(own, rest, key) for key in ("spawns", "triggers"))
    for row, order in zip(spawns, colliders.take_orders(scene, len(spawns))):
        name, feet, yaw, extra = rest.spawns[row]
        obj = new_markers.create(collection, "SPAWN", axes.to_blender(feet), yaw, name)
        tags(obj).bunker_extra, tags(obj).bunker_order = extra, order + 1  # 0 is for new ones
        _keep_name(obj, name)
    volumes = rest.triggers.take(np.array(triggers, np.int64))
    for obj, name in zip(colliders.create(scene, volumes, [collection]), volumes.names):
        _keep_name(obj, name)
    meshes = ground_import.not_among(own.ground, rest.ground)
    for mesh, order in zip(meshes, colliders.take_orders(scene, len(meshes))):
        tags(obj := ground_import.create(mesh, collection)).bunker_order = order + 1
        _keep_name(obj, mesh.name)
    if rest.extra:
        old, new = (level_file.other_fields(file.extra) for file in (own, rest))
        avatar = old.get("avatar", {}) | new.get("avatar", {})
        scene[markers.LEVEL_EXTRA] = json.dumps(old | new | ({"avatar": avatar} if avatar else {}))
    return len(meshes)


def _not_among(own: LevelFile, rest: LevelFile, key: str) -> list[int]:
    """Which of the spawns or the triggers have no namesake in their place."""
    place = "position" if key == "spawns" else "center"
    own, rest = (replace(file, ground=()) for file in (own, rest))  # slow to write out
    places = defaultdict(list)
    for entry in own.to_json()[key]:
        places[str(entry["name"])].append(entry[place])
    return [
        row
        for row, entry in enumerate(rest.to_json()[key])
        if all(math.dist(old, entry[place]) >= _SAME_PLACE for old in places[str(entry["name"])])
    ]


def _keep_name(obj: Object, name: str) -> None:
    """Blender changes one that is taken or too long, and the game goes by it."""
    if obj.name != name:
        fields = json.loads(tags(obj).bunker_extra or "{}")
        tags(obj).bunker_extra = json.dumps({"name": name} | fields)
