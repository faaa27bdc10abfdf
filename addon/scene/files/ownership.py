"""Whose a file is: whether the add-on wrote it as it stands, and for which .blend.

colliders.json has no room for a mark, so a ledger on this machine holds what was written. Two
things travel to a teammate's: a .glb carries its own digest, and a scene names the .blend that its
export belongs to.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path

import bpy
from bpy.types import Scene

from ...core import files
from ...core.errors import BadInput
from ..stored import settings_of
from . import paths

UNSIGNED = "bunker-colliders-sha256:" + "0" * 64
_SIGNATURE = re.compile(rb"bunker-colliders-sha256:[0-9a-f]{64}")
_MOST_REMEMBERED = 20_000  # files. The oldest go, which only costs one backup


def signed(data: bytes) -> bytes:
    """With its digest in the place of UNSIGNED."""
    return data.replace(UNSIGNED.encode(), (UNSIGNED[:-64] + _digest(data)).encode(), 1)


def of_others(contents: dict[Path, bytes]) -> list[Path]:
    """The files that would lose something by being given these contents."""
    ledger = _ledger() if contents else {}
    return [path for path, data in contents.items() if not _is_ours(path, data, ledger)]


def note_written(contents: dict[Path, bytes]) -> None:
    if contents:
        _enter({os.path.realpath(path): _digest(data) for path, data in contents.items()})


def note_author(path: Path, data: bytes) -> None:
    if bpy.data.filepath:
        _enter({_author_key(path, data): bpy.data.filepath})


def take(scene: Scene, path: Path) -> None:
    """From now on, it is this .blend's export."""
    settings_of(scene).export_owner = _seen_from(path, bpy.data.filepath)


def other_owner(scene: Scene, path: Path) -> str:
    """The .blend that the scene's export belongs to, if Save As or a copy has left it behind, or
    another has taken it over."""
    owner, own = settings_of(scene).export_owner, _seen_from(path, bpy.data.filepath)
    with suppress(OSError):  # the file or its author is gone
        author = owner == own and _ledger().get(_author_key(path, path.read_bytes()))
        if isinstance(author, str) and not os.path.samefile(author, bpy.data.filepath):
            owner = author
    return owner if owner != own and path.exists() else ""


def settle(scene: Scene, saving_as: str) -> None:
    """Before a save, so that the saved file knows whose export it would replace."""
    settings, blend = settings_of(scene), bpy.data.filepath or saving_as
    path = paths.resolve(settings.export_path, saving_as)
    if not path.exists():
        # It may be Save Copy, which leaves the open file as it is.
        settings.export_owner = _seen_from(path, blend) if blend == saving_as else ""
    elif not settings.export_owner or path != paths.resolve(settings.export_path, blend):
        settings.export_owner = _seen_from(path, blend)


def _seen_from(path: Path, blend: str) -> str:
    """A .blend as seen from its export, which stays the same when the whole project moves."""
    with suppress(ValueError):  # never saved, or on another drive
        return Path(os.path.relpath(blend, path.parent)).as_posix()
    return blend


def _author_key(path: Path, data: bytes) -> str:
    return f"{os.path.realpath(path)} {_digest(data)}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _is_ours(path: Path, new: bytes, ledger: dict[str, str]) -> bool:
    try:
        old = path.read_bytes() if path.is_file() else new
    except OSError:
        return False
    if old == new or ledger.get(os.path.realpath(path)) == _digest(old):
        return True
    unsigned = _SIGNATURE.sub(UNSIGNED.encode(), old, 1)
    return unsigned != old and signed(unsigned) == old


def ledger_path() -> Path:
    """In the extension's own user folder. The command from pip uses that of the usual install."""
    if (package := __name__.rsplit(".", 3)[0]).startswith("bl_ext."):
        return Path(bpy.utils.extension_path_user(package), "written.json")
    extensions = bpy.utils.user_resource("EXTENSIONS")
    return Path(extensions, ".user/user_default/bunker_colliders/written.json")


def _ledger() -> dict[str, str]:
    of_1_1 = Path(bpy.utils.user_resource("CONFIG"), "bunker_colliders_written.json")
    for path in ledger_path(), of_1_1:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(path.read_bytes()))
    return {}


def _enter(more: dict[str, str]) -> None:
    older = [item for item in _ledger().items() if item[0] not in more]
    with suppress(BadInput):  # without the ledger, more backups are kept and nothing is lost
        files.make_folder(ledger_path().parent)
        files.write_text(ledger_path(), json.dumps([*older, *more.items()][-_MOST_REMEMBERED:]))
