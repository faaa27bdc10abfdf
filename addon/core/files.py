"""Writing files, all or none, so that a failure leaves the previous ones whole."""

import errno
import hashlib
import itertools
import os
import re
import secrets
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import BadInput

_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_SCRATCH = re.compile(r"\.([0-9a-f]{12})-[0-9a-f]{12}\.tmp")  # the target's mark, and a random one
_LONGEST_STEM = 200  # bytes: file systems allow 255, and endings are added
_WAITS = 0.02, 0.05, 0.1, 0.2, 0.4, 0.8  # seconds: a scanner lets go of a file within a moment


def write_all(contents: dict[Path, bytes], precious: Collection[Path] = ()) -> dict[Path, Path]:
    """Gives the backup of each `precious` file that was replaced."""
    targets = {path: Path(os.path.realpath(path)) for path in contents}
    new = {path: _scratch(target) for path, target in targets.items()}
    old: dict[Path, Path] = {}
    done: list[Path] = []
    try:
        for path, target in targets.items():
            with _explained(path):
                _require_writable(path, target)
                _write(new[path], contents[path])
                if target.exists():
                    with suppress(OSError):  # some network shares have no modes
                        shutil.copymode(target, new[path])
                    if path in precious or len(contents) > 1:
                        old[path] = _free_backup(target) if path in precious else _scratch(target)
                        shutil.copyfile(target, old[path])
                        with suppress(OSError):
                            shutil.copystat(target, old[path])
        for path, target in targets.items():
            with _explained(path):
                _replace(new[path], target)
            done.append(path)
        _clear_leftovers(targets.values())
        return {path: old.pop(path) for path in precious if path in old}
    except BaseException:
        for path in done:
            with suppress(OSError):  # and then its copy stays
                _replace(old.pop(path), targets[path]) if path in old else targets[path].unlink()
        raise
    finally:
        for scratch in (*new.values(), *old.values()):
            with suppress(OSError):
                scratch.unlink()


def _mark(target: Path) -> str:
    """Stands for its name, which may be too long to add to."""
    return hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]


def _scratch(target: Path) -> Path:
    return target.parent / f".{_mark(target)}-{secrets.token_hex(6)}.tmp"


def _clear_leftovers(targets: Iterable[Path]) -> None:
    """Of killed exports of these files. Any other file's may belong to one that still runs."""
    marks = {(target.parent, _mark(target)) for target in targets}
    for folder in {folder for folder, _ in marks}:
        with suppress(OSError):
            for name in os.listdir(folder):
                if (match := _SCRATCH.fullmatch(name)) and (folder, match[1]) in marks:
                    (folder / name).unlink()


def _free_backup(target: Path) -> Path:
    names = (Path(f"{target}.bak{number if number > 1 else ''}") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def _require_writable(path: Path, target: Path) -> None:
    if not target.parent.is_dir():
        raise BadInput(f"{path}: the folder does not exist. Create it or choose another")
    if target.exists() and not target.is_file():
        raise BadInput(f"{path} is not a file. Give a file name")
    # The mode counts too, since an administrator may write to anything.
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise BadInput(f"{path} is read-only. Make it writable or choose another file")


def _write(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _replace(source: Path, target: Path) -> None:
    """Windows refuses while any other program has either file open."""
    for wait in _WAITS:
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(wait)
    try:
        os.replace(source, target)
    except PermissionError as error:
        raise OSError(errno.EBUSY, "another program holds it") from error


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = {
            errno.EBUSY: "That may be a virus scanner or a sync client. Pause it, or try again",
            errno.ENAMETOOLONG: "Choose a shorter name",
        }.get(error.errno or 0, "Check the disk's free space and the folder's permissions")
        raise BadInput(
            f"{path} could not be written ({error.strerror or error}). Any earlier file is "
            f"unchanged. {advice}"
        ) from error


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def write_text(path: Path, text: str) -> None:
    write_all({path: utf8(text)})


def user_path(text: str) -> Path:
    """As typed, with `~` for the home folder. Raises if the system could not even look for it."""
    try:
        path = Path(text).expanduser()
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            path.lstat()
    except RuntimeError:
        if os.path.lexists(Path(text).parts[0]):
            return Path(text)
        raise BadInput(f"{text} names the home of an unknown user. Give the full path") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise BadInput(f"{text[:80]!r} cannot be a file's name ({cause}). Choose another") from None
    return path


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
    stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).strip(". ")[:100]
    stem = utf8(stem)[:_LONGEST_STEM].decode("utf-8", "ignore") or "_"
    return f"_{stem}" if _RESERVED.fullmatch(stem) else stem
