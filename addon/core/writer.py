"""Level to the text of colliders.json."""

import json
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from .errors import BadInput
from .extras import extra_fields
from .kinds import PUSHES, TOP_FIELD, TOP_KINDS, Kind
from .level import DECIMALS, MAX_BOXES, Level

_BOUNDS = "type", "xMin", "xMax", "yMin", "yMax", "zMin", "zMax"
_LINE = '{"center": [%.14g, %.14g, %.14g], "size": [%.14g, %.14g, %.14g], "rotY": %.14g, '


def json_lines(lines: Iterable[str]) -> str:
    """A JSON array with one item a line, so that a diff shows which one changed."""
    body = ",\n  ".join(lines)
    return f"[\n  {body}\n]\n" if body else "[]\n"


def _require_boxes(level: Level) -> None:
    if not len(level):
        raise BadInput("There are no enabled colliders to export. Add or enable one first")


def bounds_text(level: Level) -> tuple[str, list[str]]:
    """For the world-aligned scheme, with a warning that names the boxes which it inflates."""
    _require_boxes(level)
    low, high = level.bounds
    numbers = (np.stack([low, high], axis=2).reshape(-1, 6).round(DECIMALS) + 0).tolist()
    types = ["collision" if PUSHES[kind] else Kind(kind).name.lower() for kind in level.kinds]
    lines = (json.dumps(dict(zip(_BOUNDS, [word, *row]))) for word, row in zip(types, numbers))
    growth = (high - low).prod(axis=1) / level.sizes.prod(axis=1)
    worst = [row for row in np.argsort(-growth, kind="stable") if growth[row] > 1.02]
    names = [f'"{level.names[row]}" ({growth[row]:.2f} times)' for row in worst[:30]]
    more = f", and {len(worst) - 30} more" if worst[30:] else ""
    return json_lines(lines), [f"Rotation inflates {', '.join(names)}{more}"] * bool(worst)


def level_text(level: Level, has_ground: bool = False) -> str:
    """With Ground in its level file, a level may need no box."""
    if not has_ground:
        _require_boxes(level)
    numbers = np.column_stack([level.centers, level.sizes, level.yaws]).tolist()
    lines = [
        _LINE % tuple(row) + ending
        for row, kind, extra in zip(numbers, level.kinds.tolist(), level.extras)
        for ending in _endings(kind, extra)
    ]
    if len(lines) > MAX_BOXES:
        raise BadInput(f"The file would be above the limit of {MAX_BOXES:,} boxes. Split the level")
    return json_lines(lines)


@lru_cache(maxsize=256)
def _endings(kind: int, extra: str) -> tuple[str, ...]:
    """The kind and extra fields of each entry that one box becomes."""
    fields = extra_fields(extra)
    if (name := Kind(kind).name.lower()) in TOP_KINDS:
        kind, fields = Kind.TOP, fields | {TOP_FIELD: name}
    own_word = fields.pop("kind", "floor")
    words = {Kind.SOLID: ["wall", "floor"], Kind.FLOOR: [own_word]}.get(
        Kind(kind), [Kind(kind).name.lower()]
    )
    return tuple(json.dumps({"kind": word, **fields})[1:] for word in words)
