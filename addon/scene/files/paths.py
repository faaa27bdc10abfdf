"""From a path as Blender stores it, on any system, to the file that it means here."""

import os
import re
from pathlib import Path

import bpy

from ...core.errors import BadInput
from ...core.files import user_path

# Models, the files that go with them, and Blender's own backups.
_MODEL_NAME = re.compile(r"\.(glb|gltf|bin|obj|mtl|fbx|blend\d*)$", re.IGNORECASE)
_WINDOWS_ROOT = re.compile(r"[A-Za-z]:[\\/]|\\\\")  # a drive or a network share


def resolve(filepath: str, blend: str | None = None) -> Path:
    """A `//` path starts from the open .blend, or from the one given."""
    blend = bpy.data.filepath if blend is None else blend
    if not filepath.strip():
        raise BadInput("No file is chosen. Choose one first")
    if filepath.startswith("//"):
        if not blend:
            raise BadInput(
                f"{filepath} is relative to a .blend that was never saved. Save it first"
            )
        return user_path(os.path.normpath(Path(blend).parent / filepath[2:].replace("\\", "/")))
    if filepath.startswith("/") if os.name == "nt" else _WINDOWS_ROOT.match(filepath):
        raise BadInput(
            f"{filepath} is a path on another system. Choose the file again, with Relative Path on"
        )
    return user_path(filepath)


def require_no_model(path: Path, suffix: str) -> Path:
    """The file browser and the shell make it easy to pick a model or a .blend by mistake."""
    if any(_MODEL_NAME.search(name.rstrip(". ")) for name in (path.name, os.path.realpath(path))):
        raise BadInput(f"{path} is a model's name. Choose one that ends in {suffix}")
    return path


def destination(filepath: str, suffix: str, blend: str | None = None) -> Path:
    return require_no_model(resolve(filepath, blend), suffix)
