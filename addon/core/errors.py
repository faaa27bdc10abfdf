"""What a user is told when something fails: a message, and never a traceback."""

import traceback
from pathlib import Path


class BadInput(Exception):
    """Its text names the object, file or field at fault, and says what to do."""


def explained(error: Exception) -> str:
    """Anything but BadInput gets one line, with enough for a bug report."""
    if isinstance(error, BadInput):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or work on the level in parts"
    text = " ".join(str(error).split())[:300]
    frames = traceback.extract_tb(error.__traceback__)[-1:]
    place = "".join(f", in {Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return f"Bunker Colliders failed ({type(error).__name__}: {text}{place}). Please report it"
