"""A box's other fields in the file, kept as the text of a JSON object."""

import json
from functools import lru_cache
from typing import Any

LABELS = "group", "surface"  # the fields that the game's module and the checks understand


def extra_fields(extra: str) -> dict[str, Any]:
    """Raises ValueError unless the text holds fields that can be added to an entry."""
    fields = json.loads(extra or "{}")
    if not isinstance(fields, dict) or fields.keys() & {"center", "size", "rotY"}:
        raise ValueError(extra)
    json.dumps(fields, allow_nan=False)
    return fields


@lru_cache(maxsize=4096)
def _readable(extra: str) -> dict[str, Any]:
    try:
        return extra_fields(extra)
    except (ValueError, RecursionError):  # the export refuses that box by name
        return {}


def label_of(extra: str, name: str) -> str:
    value = _readable(extra).get(name)
    return value if isinstance(value, str) else ""


def has_field(extra: str, name: str) -> bool:
    return name in _readable(extra)


@lru_cache(maxsize=4096)
def labelled(extra: str, group: str, surface: str) -> str:
    labels = {name: value for name, value in zip(LABELS, (group, surface)) if value}
    return json.dumps(_readable(extra) | labels) if labels else extra


def unlabelled(extra: str) -> tuple[str, str, str]:
    """The reverse of `labelled`. A value that a text field could not hold stays where it is."""
    labels = [text if text.isprintable() else "" for text in (label_of(extra, n) for n in LABELS)]
    taken = {name for name, text in zip(LABELS, labels) if text}
    rest = {name: value for name, value in _readable(extra).items() if name not in taken}
    return (json.dumps(rest) if rest else "") if taken else extra, labels[0], labels[1]


def in_instance(group: str, places: list[str]) -> str:
    """A group's name in one copy of a kit. `places` names the instancers, outermost first."""
    return "/".join([*places, group])


def copy_name(path: tuple[int, ...]) -> str:
    """For a copy that Geometry Nodes or mesh instancing makes. The last number is the member's."""
    return ".".join(map(str, path[:-1] or path))
