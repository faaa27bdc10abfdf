"""Spawns, targets, shooters and ground: what a play-test needs besides the boxes."""

import math

from bpy.types import Scene, ViewLayer

from ...core import axes
from ...core.avatar import Marker
from ...core.level_file import LevelFile
from ...simulation.world import Ground, World
from ..properties import as_decimal, avatar_of, plane_of
from ..stored import scene_of, tags
from . import ground
from .snapshot import Snapshot

LEVEL_EXTRA = "bunker_extra"  # the scene's custom property for the level file's other fields


def marker_at(snapshot: Snapshot, row: int) -> Marker:
    matrix = snapshot.table.worlds[row]
    x, y, z = axes.to_game(matrix[:3, 3]).tolist()
    yaw = math.atan2(-matrix[0, 1], matrix[1, 1])
    return Marker(
        snapshot.table.facts[row].name, (as_decimal(x), as_decimal(y), as_decimal(z)), yaw
    )


def find(snapshot: Snapshot, role: str) -> list[Marker]:
    """Imported ones in their file's order, and then the others by name."""
    own = {row: tags(snapshot.table.objects[row]) for row in snapshot.roles[role]}
    rows = sorted(own, key=lambda row: own[row].bunker_order or math.inf)
    return [marker_at(snapshot, row)._replace(extra=own[row].bunker_extra) for row in rows]


def start(view_layer: ViewLayer, snapshot: Snapshot) -> Marker:
    """The active spawn marker, else the first, else the 3D cursor."""
    spawns = find(snapshot, "SPAWN")
    active = getattr(view_layer.objects.active, "name", None)
    x, y, z = axes.to_game(scene_of(view_layer).cursor.location[:]).tolist()
    return min(spawns, key=lambda spawn: spawn.name != active, default=Marker("", (x, y, z)))


def world_of(view_layer: ViewLayer, snapshot: Snapshot) -> World:
    scene = scene_of(view_layer)
    land = Ground.of(plane_of(scene), ground.meshes_of(snapshot))
    return World(snapshot.shipped.level, avatar_of(scene), land, snapshot.triggers)


def level_file_of(scene: Scene, snapshot: Snapshot, with_ground: bool = True) -> LevelFile:
    spawns, extra = find(snapshot, "SPAWN"), str(scene.get(LEVEL_EXTRA, ""))
    meshes = ground.meshes_of(snapshot) if with_ground else ()
    triggers, ramps = snapshot.triggers, snapshot.listed_ramps
    return LevelFile(avatar_of(scene), plane_of(scene), spawns, triggers, extra, meshes, ramps)
