"""NAME.level.json: what a game needs besides the boxes."""

import json
import math
import os
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from . import jsontext
from .avatar import BODIES, GAME, RANGES, Avatar, Marker
from .errors import BadInput
from .extras import extra_fields
from .jsontext import Warn, number, pop_field, vector
from .kinds import Kind
from .level import DECIMALS, MAX_BOXES, YAW_DECIMALS, Level
from .reader import level_from

VERSION = 1
_ENDING = ".level.json"
_SPAWN = '{"name": "Spawn", "position": [0, 0, 0], "yaw": 0}'
_KEYS = {"ray_drop": "rayDrop"}  # where the file's differ from the Avatar's


@dataclass(frozen=True, eq=False)
class LevelFile:
    avatar: Avatar = GAME
    plane: float | None = 0.0
    spawns: list[Marker] = field(default_factory=list)
    triggers: Level = field(default_factory=lambda: Level.of([]))

    def to_json(self) -> dict[str, Any]:
        avatar = asdict(self.avatar) | {"body": self.avatar.body.lower()}
        triggers = self.triggers
        return {
            "version": VERSION,
            "avatar": {_KEYS.get(name, name): value for name, value in avatar.items()},
            "groundPlane": self.plane,
            "spawns": [
                {
                    "name": name,
                    "position": (np.round(feet, DECIMALS) + 0).tolist(),
                    "yaw": round(yaw, YAW_DECIMALS) + 0,
                }
                for name, feet, yaw in self.spawns
            ],
            "triggers": [
                {"name": triggers.names[row], "center": box.center.tolist()}
                | {"size": box.size.tolist(), "rotY": box.yaw}
                | {k: v for k, v in extra_fields(triggers.extras[row]).items() if k != "name"}
                for row, box in enumerate(triggers.boxes())
            ],
        }

    def text(self) -> str:
        """One spawn or trigger a line."""

        def lines(value: Any) -> str:
            if not value or not isinstance(value, list):
                return json.dumps(value)
            return "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"

        parts = (f'  "{name}": {lines(value)}' for name, value in self.to_json().items())
        return "{\n" + ",\n".join(parts) + "\n}\n"


def beside(colliders: Path) -> Path:
    return colliders.with_name(colliders.stem + _ENDING)


def pair_of(path: Path) -> tuple[Path | None, Path | None]:
    """Given either of them: the colliders.json and the level file, if they exist."""
    if path.name.lower().endswith(_ENDING) and not _is_list(path):
        colliders = path.with_name(path.name[: -len(_ENDING)] + ".json")
        return colliders if os.path.isfile(colliders) else None, path
    exists = path.name and os.path.isfile(beside(path)) and not _is_list(beside(path))
    return path, beside(path) if exists else None


def _is_list(path: Path) -> bool:
    """Nothing ever kept a designer from giving that ending to the boxes themselves."""
    return isinstance(jsontext.load(path, jsontext.quiet, MAX_BOXES), list)


def read(path: Path) -> tuple[LevelFile, list[str]]:
    notes: dict[str, None] = {}
    data = jsontext.load(path, notes.setdefault, MAX_BOXES)
    try:
        found = _read(data, notes.setdefault)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    return found, [f"{path.name} {note}" for note in notes]


def _read(data: Any, warn: Warn) -> LevelFile:
    if not isinstance(data, dict) or (version := pop_field(data, "version", warn)) is None:
        raise BadInput('it is not a level file, which has a "version". Export it again')
    if number(version, "version", warn) > VERSION:
        raise BadInput("it was written by a newer Bunker Colliders. Update the add-on")
    plane, spawns, triggers = (
        pop_field(data, k, warn) for k in ("groundPlane", "spawns", "triggers")
    )
    found = jsontext.each_entry(spawns or [], '"spawns"', lambda one: _spawn(one, warn), _SPAWN)
    volumes = level_from(triggers or [], '"triggers"', warn, Kind.TRIGGER)
    extras = np.array([_without_name(extra) for extra in volumes.extras], object)
    return LevelFile(
        _avatar(pop_field(data, "avatar", warn) or {}, warn),
        None if plane is None else number(plane, "groundPlane", warn),
        found,
        replace(volumes, extras=extras),
    )


def _without_name(extra: str) -> str:
    rest = {key: value for key, value in extra_fields(extra).items() if key != "name"}
    return json.dumps(rest) if rest else ""


def _spawn(fields: dict[str, Any], warn: Warn) -> Marker:
    x, y, z = vector(pop_field(fields, "position", warn), "position", warn)
    yaw = number(pop_field(fields, "yaw", warn) or 0, "yaw", warn)
    if abs(yaw) > math.tau + 0.01:
        warn('has a "yaw" that looks like degrees; it was read as radians')
    name = pop_field(fields, "name", warn)
    return Marker(name if isinstance(name, str) and name.isprintable() else "Spawn", (x, y, z), yaw)


def _avatar(fields: Any, warn: Warn) -> Avatar:
    if not isinstance(fields, dict):
        raise BadInput(f'"avatar" is {jsontext.show(fields)}. Give it fields, like {{"eye": 5.7}}')
    body = str(pop_field(fields, "body", warn) or GAME.body).upper()
    if body not in BODIES:
        raise BadInput(f'"body" is "{body[:40].lower()}". Use {", ".join(BODIES).lower()}')
    values: dict[str, Any] = {"body": body}
    for name, (least, most) in RANGES.items():
        if (given := pop_field(fields, key := _KEYS.get(name, name), warn)) is not None:
            values[name] = type(getattr(GAME, name))(value := number(given, key, warn))
            if not least <= value <= most or values[name] != value:
                whole = "whole " * isinstance(values[name], int)
                raise BadInput(
                    f'"{key}" is {value:g}. Give a {whole}number from {least} to {most:g}'
                )
    return Avatar(**values)
