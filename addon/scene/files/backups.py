"""Writing an export's files. One that the user did not name is replaced silently only if it is
ours; otherwise a backup is kept."""

from pathlib import Path

from ...core import files
from ...core.jsontext import Warn
from . import ownership

_MOST_NAMED = 5  # in a message


def write(contents: dict[Path, bytes], warn: Warn, named: Path | None = None) -> None:
    """All or none."""
    unnamed = {path: data for path, data in contents.items() if path != named}
    backups = files.write_all(contents, ownership.of_others(unnamed))
    for path, backup in list(backups.items())[:_MOST_NAMED]:
        warn(f"{path} was not from this export. It was replaced, and is kept as {backup.name}")
    if len(backups) > _MOST_NAMED:
        warn(f"{len(backups) - _MOST_NAMED:,} more files were replaced, and are kept as .bak")
    ownership.note_written(unnamed)
