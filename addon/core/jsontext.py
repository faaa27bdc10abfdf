"""Reading JSON as people save it: any Unicode encoding, comments, trailing commas."""

import json
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .errors import BadInput
from .level import MAX_COORDINATE, MAX_NESTING

MAX_BYTES = 64 * 2**20

Warn = Callable[[str], None]

_TOO_DEEP = f"it is nested deeper than the limit of {MAX_NESTING} levels"
_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = re.compile(rf'((?:[^"/]++|{_STRING})++)|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)')
_TRAILING_COMMA = re.compile(rf'((?:[^",]++|{_STRING}|,(?!\s*+[\]}}]))++)|,')
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*", re.ASCII)


def quiet(_: str) -> None:
    """A Warn for text that the game never reads, so that its spelling does not matter."""


def load(path: Path, warn: Warn, most_entries: float = math.inf) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path} cannot be read ({error.strerror}). Check the path") from error
    if len(data) > MAX_BYTES:
        raise BadInput(f"{path} is above the limit of 64 MB. Split the level")
    try:
        return parse(data, warn, most_entries)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def parse(data: bytes, warn: Warn, most_entries: float = math.inf) -> Any:
    text = _decode(data, warn)
    if "\0" in text:
        raise BadInput("it is not a text file. Give a .json file")
    if "//" in text or "/*" in text:
        text = _blank(_COMMENT, text, "has comments", warn)
    if not text.strip():
        raise BadInput("the file is empty. Export it again")
    try:
        try:
            return _loads(text, most_entries)
        except json.JSONDecodeError:
            return _loads(_blank(_TRAILING_COMMA, text, "has trailing commas", warn), most_entries)
    except json.JSONDecodeError as error:
        cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the file is cut short" if cut else f"not valid JSON ({error.msg})"
        raise BadInput(
            f"line {error.lineno}, column {error.colno}: {cause}. Mend it or export it again"
        ) from None
    except RecursionError:
        raise BadInput(_TOO_DEEP) from None
    except ValueError:
        raise BadInput("it holds a value too long to read. Export it again") from None


def _decode(data: bytes, warn: Warn) -> str:
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        if not encoding.startswith("utf-8"):
            raise BadInput("the file is cut short or is not text. Export it again") from None
        warn("is not UTF-8 and was read as Windows-1252; the game would garble its accents")
        text = data.decode("cp1252", "replace")
    # A lone CR ends a line too; NUL padding and Ctrl-Z are left by some Windows tools.
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\0\x1a")


def _blank(pattern: re.Pattern[str], text: str, what: str, warn: Warn) -> str:
    """Drop what the pattern matches outside its first group, keeping the line numbers."""
    kept = pattern.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)
    if kept != text:
        warn(f"{what}, which the game would not read")
    return kept


def _loads(text: str, most_entries: float) -> Any:
    """Entries are counted as they are read, so that a huge file is refused at once."""
    entries = 0

    def counted(fields: dict[str, Any]) -> dict[str, Any]:
        nonlocal entries
        entries += 1 - list(map(type, fields.values())).count(dict)  # those were only its fields
        if entries > most_entries:
            raise BadInput(f"it is above the limit of {most_entries:,} boxes. Split the level")
        return fields

    value = json.loads(text, object_hook=counted)
    layer = [value]
    for _ in range(MAX_NESTING):
        inner = (
            own.values() if isinstance(own, dict) else own
            for own in layer
            if isinstance(own, list | dict)
        )
        layer = [item for own in inner for item in own if isinstance(item, (list, dict))]
    if layer:
        raise BadInput(_TOO_DEEP)
    return value


def show(value: Any) -> str:
    text = json.dumps(value)
    return text if len(text) <= 40 else text[:37] + "..."


def pop_field(entry: dict[str, Any], name: str, warn: Warn) -> Any:
    """Remove and return a field, whatever the letter case of its key. None if absent."""
    if name in entry:
        return entry.pop(name)
    for key in entry:
        if key.strip().lower() == name.lower():
            warn(f'has "{key}" for "{name}", which the game would not read')
            return entry.pop(key)
    return None


def number(value: Any, field: str, warn: Warn) -> float:
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        warn(f'has numbers in quotes in "{field}", which the game would not read as numbers')
        value = float(value)
    if type(value) not in (int, float) or not abs(value) <= MAX_COORDINATE:
        raise BadInput(f'"{field}" holds {show(value)}. Give a number between -1e9 and 1e9')
    return float(value)


def vector(value: Any, field: str, warn: Warn) -> list[float]:
    if value is None:
        raise BadInput(f'"{field}" is missing. Give it three numbers')
    if isinstance(value, dict) and sorted(key.lower() for key in value) == ["x", "y", "z"]:
        warn(f'has "{field}" as {{x, y, z}}, which the game would not read')
        value = [value[key] for key in sorted(value, key=str.lower)]
    if not isinstance(value, list) or len(value) != 3:
        raise BadInput(f'"{field}" is {show(value)}. Give it three numbers, like [1, 2, 3]')
    return [number(item, field, warn) for item in value]


def each_entry(
    data: Any, source: object, read: Callable[[dict[str, Any]], Any], example: str
) -> list[Any]:
    """Read a list of objects, adding the file and the entry to any complaint."""
    if not isinstance(data, list):
        raise BadInput(f"{source} is not the expected list. It should look like [{example}]")
    results = []
    for index, entry in enumerate(data):
        try:
            if not isinstance(entry, dict):
                raise BadInput(f"{show(entry)} should look like {example}")
            results.append(read(entry))
        except BadInput as error:
            raise BadInput(f"{source}: entry {index} (counting from 0): {error}") from None
    return results
