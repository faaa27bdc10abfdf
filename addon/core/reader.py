"""colliders.json to Level."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import jsontext
from .errors import BadInput
from .jsontext import Warn, number, pop_field, vector
from .kinds import FILE_KINDS, TOP_FIELD, TOP_KINDS, Kind
from .level import MAX_BOXES, Level

_EXAMPLE = '{"center": [0, 4, -6], "size": [20, 8, 0.6]}'
_ROTATION_WORDS = {"rot", "rot_y", "rotation", "rotationy", "rotation_y", "yaw", "angle"}


class _Entry(NamedTuple):
    numbers: list[float]  # centre, size, yaw
    kind: Kind
    extra: str
    name: str


def read_level(path: Path) -> tuple[Level, list[str]]:
    """The level, and a warning for each thing read as meant that the game would misread."""
    notes: dict[str, None] = {}
    warn = notes.setdefault
    level = level_from(jsontext.load(path, warn, MAX_BOXES), path, warn)
    return level, [f"{path.name} {note}" for note in notes]


def level_from(data: Any, path: object, warn: Warn, kind: Kind | None = None) -> Level:
    """With a kind for them all, an entry's own "kind" is a field like any other."""
    if isinstance(data, dict):
        data = pop_field(data, "colliders", warn)
        warn('wraps its list in {"colliders": ...}, which the game would not read')
    entries = jsontext.each_entry(data, path, lambda entry: _entry(entry, warn, kind), _EXAMPLE)
    rows: list[_Entry] = []
    for index, entry in enumerate(entries):
        if rows and _is_solid(rows[-1], entry):
            rows[-1] = rows[-1]._replace(kind=Kind.SOLID)
        else:
            rows.append(entry if entry.name else entry._replace(name=f"Box {index}"))
    numbers = np.array([row.numbers for row in rows]).reshape(-1, 7)
    return Level(
        numbers[:, :3].copy(),
        numbers[:, 3:6].copy(),
        numbers[:, 6].copy(),
        np.array([row.kind for row in rows], np.int8),
        [row.name for row in rows],
        np.array([row.extra for row in rows], object),
    )


def _is_solid(first: _Entry, second: _Entry) -> bool:
    return (
        first.kind is Kind.WALL
        and second.kind is Kind.FLOOR
        and first.numbers == second.numbers
        and first.extra == second.extra
    )


def _entry(fields: dict[str, Any], warn: Warn, kind: Kind | None) -> _Entry:
    center = vector(pop_field(fields, "center", warn), "center", warn)
    size = vector(pop_field(fields, "size", warn), "size", warn)
    if 0 in size:
        raise BadInput('"size" has a zero, which breaks the game. Give the box some thickness')
    if min(size) < 0:
        warn("has a negative size, which was read as positive")
        size = [abs(side) for side in size]
    yaw = _yaw(fields, warn)
    kind = kind or _kind(fields, warn)
    if not fields:
        return _Entry([*center, *size, yaw], kind, "", "")
    try:
        extra = json.dumps(fields, allow_nan=False)
    except ValueError:
        raise BadInput(f"one of {list(fields)} holds NaN or Infinity. Give a number") from None
    name = fields.get("name")
    name = name if isinstance(name, str) and name.isprintable() else ""
    return _Entry([*center, *size, yaw], kind, extra, name)


def _yaw(fields: dict[str, Any], warn: Warn) -> float:
    value = pop_field(fields, "rotY", warn)
    if value is None:
        for key in fields:
            if key.lower() in _ROTATION_WORDS:
                warn(f'has "{key}", which the game ignores: boxes turn by "rotY" only')
        return 0.0
    yaw = number(value, "rotY", warn)
    if abs(yaw) > math.tau + 0.01:
        warn('has a "rotY" that looks like degrees; it was read as radians, as in the game')
    return yaw


def _kind(fields: dict[str, Any], warn: Warn) -> Kind:
    """An unknown kind acts as a floor, and stays in `fields` so that it is written back."""
    word = pop_field(fields, "kind", warn)
    if word is None or word == "":
        return Kind.WALL
    if not isinstance(word, str):
        raise BadInput(f'"kind" is {jsontext.show(word)}. Use "wall", "floor", "step" or "top"')
    meant = word.strip().lower()
    if meant not in FILE_KINDS:
        warn(f"has the kind {jsontext.show(word)}, which acts as a floor")
        fields["kind"] = word
        return Kind.FLOOR
    if meant != word:
        warn(f'has "{word}" for "{meant}"; the game would not read it so, but as a floor')
    if meant == "top" and str(fields.get(TOP_FIELD)) in TOP_KINDS:
        return TOP_KINDS[fields.pop(TOP_FIELD)]
    return FILE_KINDS[meant]
