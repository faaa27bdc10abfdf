"""The live laser: each shooter's shot, kept current while the scene is edited."""

from typing import Any

import numpy as np
from bpy.types import Scene

from ...core import axes
from ...core.kinds import STOPS_SHOTS
from ...simulation.rays import BoxRays
from ...simulation.world import Ground, Shot, dummies, shoot
from ..properties import avatar_of
from ..stored import tags
from . import cache, markers
from .snapshot import Snapshot


class Lasers:
    def __init__(self) -> None:
        self._walls: BoxRays | None = None
        self._land: Ground | None = None
        self._inputs: Any = None
        self._shots: dict[int, Shot] = {}

    def shots(self, scene: Scene, snapshot: Snapshot) -> dict[int, Shot]:
        """By the shooter's ObjectTable row. Casts again only when something has moved."""
        if not snapshot.roles["SHOOTER"]:
            return {}
        avatar, level = avatar_of(scene), snapshot.level
        land = cache.land(snapshot.groups.view_layer)
        aims = {row: _aim(snapshot, row, avatar.eye) for row in snapshot.roles["SHOOTER"]}
        inputs = (
            level,
            avatar,
            markers.find(snapshot, "TARGET"),
            np.array([*aims.values()]).tolist(),
        )
        if inputs != self._inputs or land is not self._land:
            walls = self._walls.updated(level) if self._walls else BoxRays(level, STOPS_SHOTS)
            targets = BoxRays(dummies(inputs[2], avatar), STOPS_SHOTS)
            self._shots = {row: shoot(walls, targets, *aim, land)[0] for row, aim in aims.items()}
            self._walls, self._land, self._inputs = walls, land, inputs
        return self._shots


def _aim(snapshot: Snapshot, row: int, eye: float) -> tuple[np.ndarray, np.ndarray]:
    """From the shooter to its target's head, or else along its arrow."""
    table = snapshot.table
    origin, way = table.worlds[row, :3, 3], table.worlds[row, :3, 2]
    target = tags(table.objects[row]).bunker_aim
    if target and (at := table.rows.get(target.session_uid)) is not None:
        way = table.worlds[at, :3, 3] + (0, 0, eye) - origin
    return axes.to_game(origin), axes.to_game(way)
