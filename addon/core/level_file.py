"""NAME.level.json: what a game needs besides the boxes."""

import json
import math
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from . import ground_mesh, jsontext, listed_ramps
from .avatar import BODIES, GAME, RANGES, SWITCHES, Avatar, Marker
from .errors import BadInput
from .extras import extra_fields, label_of
from .ground_mesh import GroundMesh
from .jsontext import Warn, number, pop_field, vector
from .kinds import Kind
from .level import DECIMALS, MAX_BOXES, YAW_DECIMALS, Level
from .reader import level_from

VERSION = 2  # of a file with ground, which an older module must refuse. Any other has 1
_ENDING = ".level.json"
_SPAWN = '{"name": "Spawn", "position": [0, 0, 0], "yaw": 0}'
_KEYS = {"ray_drop": "rayDrop"}  # where the file's differ from the Avatar's
_OWN = "version", "groundPlane", "spawns", "triggers"
_EXTRA = 'the scene\'s custom property "bunker_extra"'


@dataclass(frozen=True, eq=False)
class LevelFile:
    avatar: Avatar = GAME
    plane: float | None = 0.0
    spawns: list[Marker] = field(default_factory=list)
    triggers: Level = field(default_factory=lambda: Level.of([]))
    extra: str = ""  # the file's other fields as JSON, with the avatar's under "avatar"
    ground: tuple[GroundMesh, ...] = ()
    ramps: tuple[listed_ramps.Listed, ...] = ()

    def to_json(self) -> dict[str, Any]:
        avatar = asdict(self.avatar) | {"body": self.avatar.body.lower()}
        switches = {name: True for name in SWITCHES if avatar.pop(name)}
        triggers, others = self.triggers, other_fields(self.extra)
        if self.ramps:
            _fields(self.extra, ("ramps",), f"With Ramps, the text of {_EXTRA}")
            others["ramps"] = [ramp.to_json() for ramp in self.ramps]
        if self.ground:
            _fields(self.extra, ("ground",), f"With Ground models, the text of {_EXTRA}")
            others["ground"] = [mesh.to_json() for mesh in self.ground]
        return {
            "version": VERSION if self.ground else 1,
            "avatar": {_KEYS.get(name, name): value for name, value in avatar.items()}
            | others.pop("avatar", {})
            | switches,
            "groundPlane": self.plane,
            "spawns": [
                {
                    "name": name,
                    "position": (np.round(feet, DECIMALS) + 0).tolist(),
                    "yaw": round(yaw, YAW_DECIMALS) + 0,
                }
                | _spawn_fields(name, extra)
                for name, feet, yaw, extra in self.spawns
            ],
            "triggers": [
                {"name": triggers.names[row], "center": box.center.tolist()}
                | {"size": box.size.tolist(), "rotY": box.yaw}
                | _trigger_fields(triggers.names[row], triggers.extras[row])
                for row, box in enumerate(triggers.boxes())
            ],
        } | others

    def text(self) -> str:
        """One spawn, trigger, ramp or mesh a line."""

        def lines(value: Any) -> str:
            if not value or not isinstance(value, list):
                return json.dumps(value)
            return "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"

        parts = (f"  {json.dumps(name)}: {lines(value)}" for name, value in self.to_json().items())
        return "{\n" + ",\n".join(parts) + "\n}\n"


def _fields(extra: str, taken: Iterable[str], owner: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        json.dumps(fields := json.loads(extra or "{}"), allow_nan=False)
        if isinstance(fields, dict) and not fields.keys() & taken:
            return fields
    raise BadInput(
        f'{owner} should look like {{"team": "red"}}, with none of {", ".join(taken)}. '
        "Mend it or clear it"
    )


def other_fields(extra: str) -> dict[str, Any]:
    """Of a LevelFile's `extra`. The designer can edit that text, so it is checked."""
    fields = _fields(extra, _OWN, f"The text of {_EXTRA}")
    taken = [_KEYS.get(name, name) for name in asdict(GAME) if name not in SWITCHES]
    _fields(json.dumps(fields.get("avatar", {})), taken, f'"avatar" in {_EXTRA}')
    return fields


def _spawn_fields(name: str, extra: str) -> dict[str, Any]:
    return _fields(extra, ("position", "yaw"), f'The Extra of "{name}"')


def ground_fields(name: str, extra: str) -> dict[str, Any]:
    return _fields(extra, ("positions", "indices"), f'The Extra of "{name}"')


def _trigger_fields(name: str, extra: str) -> dict[str, Any]:
    """In an instance, `name` is the trigger's own with its instancers' before it."""
    own = label_of(extra, "name")
    return extra_fields(extra) | ({"name": name} if own and name.endswith(f"/{own}") else {})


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
    if (version := number(version, "version", warn)) > VERSION:
        raise BadInput("it was written by a newer Bunker Colliders. Update the add-on")
    plane, spawns, triggers = (
        pop_field(data, k, warn) for k in ("groundPlane", "spawns", "triggers")
    )
    found = jsontext.each_entry(spawns or [], '"spawns"', lambda one: _spawn(one, warn), _SPAWN)
    volumes = level_from(triggers or [], '"triggers"', warn, Kind.TRIGGER)
    extras = np.array([_without_name(extra) for extra in volumes.extras], object)
    avatar = _avatar(unread := pop_field(data, "avatar", warn) or {}, warn)
    ground, ramps = _ground(data, version, warn), listed_ramps.take_from(data, warn)
    return LevelFile(
        avatar,
        None if plane is None else number(plane, "groundPlane", warn),
        found,
        replace(volumes, extras=extras),
        _kept(data | ({"avatar": unread} if unread else {})),
        ground,
        ramps,
    )


def _ground(data: dict[str, Any], version: float, warn: Warn) -> tuple[GroundMesh, ...]:
    if version < VERSION:  # there the name is free for a field of the game's own
        if isinstance(own := data.get("ground"), list) and '"positions"' in json.dumps(own[:1]):
            warn('has "ground", which is not played in version 1. Set "version" to 2')
        return ()
    entries = pop_field(data, "ground", warn)
    meshes = jsontext.each_entry(
        [] if entries is None else entries,
        '"ground"',
        lambda fields: _mesh(fields, warn),
        ground_mesh.EXAMPLE,
    )
    ground_mesh.require_few((mesh.name, len(mesh.indices)) for mesh in meshes)
    return tuple(meshes)


def _mesh(fields: dict[str, Any], warn: Warn) -> GroundMesh:
    name = _take_name(fields, warn) or "Ground"
    try:
        return GroundMesh(name, *ground_mesh.read_arrays(fields, warn), _kept(fields))
    except BadInput as error:
        raise BadInput(f'in "{name}", {error}') from None


def _kept(fields: dict[str, Any]) -> str:
    try:
        return json.dumps(fields, allow_nan=False) if fields else ""
    except ValueError:
        raise BadInput(f"{jsontext.show(fields)} holds NaN or Infinity. Give a number") from None


def _take_name(fields: dict[str, Any], warn: Warn) -> str:
    """One that no object could have stays among the fields, to be written back as it is."""
    name = pop_field(fields, "name", warn)
    if name and isinstance(name, str) and name.isprintable():
        return name
    if name is not None:
        fields["name"] = name
    return ""


def _without_name(extra: str) -> str:
    if "name" in (fields := extra_fields(extra)):
        _take_name(fields, jsontext.quiet)
    return _kept(fields)


def _spawn(fields: dict[str, Any], warn: Warn) -> Marker:
    x, y, z = vector(pop_field(fields, "position", warn), "position", warn)
    yaw = number(pop_field(fields, "yaw", warn) or 0, "yaw", warn)
    if abs(yaw) > math.tau + 0.01:
        warn('has a "yaw" that looks like degrees; it was read as radians')
    name = _take_name(fields, warn) or "Spawn"
    return Marker(name, (x, y, z), yaw, _kept(fields))


def _avatar(fields: Any, warn: Warn) -> Avatar:
    """Leaves in `fields` those that it does not know."""
    if not isinstance(fields, dict):
        raise BadInput(f'"avatar" is {jsontext.show(fields)}. Give it fields, like {{"eye": 5.7}}')
    body = str(pop_field(fields, "body", warn) or GAME.body).upper()
    if body not in BODIES:
        raise BadInput(f'"body" is "{body[:40].lower()}". Use {", ".join(BODIES).lower()}')
    values: dict[str, Any] = {"body": body}
    # Any other value may be the game's own, from before these names meant something.
    values |= {name: fields.pop(name) for name in SWITCHES if fields.get(name) is True}
    for name, (least, most) in RANGES.items():
        if (given := pop_field(fields, key := _KEYS.get(name, name), warn)) is not None:
            values[name] = type(getattr(GAME, name))(value := number(given, key, warn))
            if not least <= value <= most or values[name] != value:
                whole = "whole " * isinstance(values[name], int)
                raise BadInput(
                    f'"{key}" is {value:g}. Give a {whole}number from {least} to {most:g}'
                )
    return Avatar(**values)
