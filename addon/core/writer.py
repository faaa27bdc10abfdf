"""Level to the text of colliders.json."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from .errors import BadInput
from .kinds import Kind
from .level import MAX_BOXES, Level

_LINE = '{"center": [%.14g, %.14g, %.14g], "size": [%.14g, %.14g, %.14g], "rotY": %.14g, '


def json_lines(lines: Iterable[str]) -> str:
    """A JSON array with one item a line, so that a diff shows which one changed."""
    body = ",\n  ".join(lines)
    return f"[\n  {body}\n]\n" if body else "[]\n"


def level_text(level: Level) -> str:
    if not len(level):
        raise BadInput("There are no enabled colliders to export. Add or enable one first")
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
    own_word = fields.pop("kind", "floor")
    words = {Kind.SOLID: ["wall", "floor"], Kind.FLOOR: [own_word]}.get(
        Kind(kind), [Kind(kind).name.lower()]
    )
    return tuple(json.dumps({"kind": word, **fields})[1:] for word in words)


def extra_fields(extra: str) -> dict[str, Any]:
    """Raises ValueError unless the text holds fields that can be added to an entry."""
    fields = json.loads(extra or "{}")
    if not isinstance(fields, dict) or fields.keys() & {"center", "size", "rotY"}:
        raise ValueError(extra)
    json.dumps(fields, allow_nan=False)
    return fields
