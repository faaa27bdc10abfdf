"""Writing files so that a failure leaves the previous one whole."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import BadInput

_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch file, which takes the place of `path` if the block succeeds."""
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        if not target.parent.is_dir():
            raise BadInput(f"{path}: the folder does not exist. Create it or choose another")
        if target.exists() and not target.is_file():
            raise BadInput(f"{path} is not a file. Give a file name")
        if target.exists() and not os.access(target, os.W_OK):
            raise BadInput(f"{path} is read-only. Make it writable or choose another file")
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        os.replace(scratch, target)
    except OSError as error:
        raise BadInput(
            f"{path} could not be written ({error.strerror or error}). Any earlier file is "
            "unchanged. Check the disk's free space and the folder's permissions"
        ) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8", "replace"))


def make_folder(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(
            f"The folder {path} cannot be made ({error.strerror}). Choose another"
        ) from error
    return path


def file_stem(name: str) -> str:
    """A user's text as a file name that stays in its folder on every system."""
    stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).strip(". ")[:100] or "_"
    return f"_{stem}" if _RESERVED.fullmatch(stem) else stem
