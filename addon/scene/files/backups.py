"""Writing an export's files. One that the user did not name is replaced silently only if it is
as the add-on left it; otherwise a backup is kept.

colliders.json has no room for a mark, so a list in Blender's settings holds what was written. A
.glb also carries its own digest, which a teammate's machine can check.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path

import bpy

from ...core import files
from ...core.errors import BadInput
from ...core.jsontext import Warn

UNSIGNED = "bunker-colliders-sha256:" + "0" * 64
_SIGNATURE = re.compile(rb"bunker-colliders-sha256:[0-9a-f]{64}")
_MOST_REMEMBERED = 20_000  # files. The oldest go, which only costs one backup
_MOST_NAMED = 5  # in a message


def signed(data: bytes) -> bytes:
    """With its digest in the place of UNSIGNED."""
    return data.replace(UNSIGNED.encode(), (UNSIGNED[:-64] + _digest(data)).encode(), 1)


def write(contents: dict[Path, bytes], warn: Warn, named: Path | None = None) -> None:
    """All or none."""
    unnamed = {path: data for path, data in contents.items() if path != named}
    written = _read_list() if unnamed else {}
    precious = [path for path, data in unnamed.items() if not _is_expendable(path, data, written)]
    backups = files.write_all(contents, precious)
    for path, backup in list(backups.items())[:_MOST_NAMED]:
        warn(f"{path} was not from this export. It was replaced, and is kept as {backup.name}")
    if len(backups) > _MOST_NAMED:
        warn(f"{len(backups) - _MOST_NAMED:,} more files were replaced, and are kept as .bak")
    if unnamed:
        _add_to_list(written, {os.path.realpath(p): _digest(data) for p, data in unnamed.items()})


def note_author(path: Path, blend: str, data: bytes) -> None:
    _add_to_list(_read_list(), {_author_key(path, data): blend})


def author_of(path: Path) -> str:
    """The .blend on this machine that wrote what the file now holds, if it is still there."""
    with suppress(OSError):
        blend = _read_list().get(_author_key(path, path.read_bytes()))
        return blend if isinstance(blend, str) and os.path.isfile(blend) else ""
    return ""


def _author_key(path: Path, data: bytes) -> str:
    return f"{os.path.realpath(path)} {_digest(data)}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _is_expendable(path: Path, new: bytes, written: dict[str, str]) -> bool:
    try:
        old = path.read_bytes() if path.is_file() else new
    except OSError:
        return False
    if old == new or written.get(os.path.realpath(path)) == _digest(old):
        return True
    unsigned = _SIGNATURE.sub(UNSIGNED.encode(), old, 1)
    return unsigned != old and signed(unsigned) == old


def _list_path() -> Path:
    return Path(bpy.utils.user_resource("CONFIG"), "bunker_colliders_written.json")


def _read_list() -> dict[str, str]:
    try:
        return dict(json.loads(_list_path().read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _add_to_list(written: dict[str, str], more: dict[str, str]) -> None:
    older = [item for item in written.items() if item[0] not in more]
    with suppress(BadInput):  # without the list, more backups are kept and nothing is lost
        files.make_folder(_list_path().parent)
        files.write_text(_list_path(), json.dumps([*older, *more.items()][-_MOST_REMEMBERED:]))
