"""The game's side: the three.js module, and the play-test page that uses it."""

from pathlib import Path


def source(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
