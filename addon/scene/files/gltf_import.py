"""Importing a glTF for its shapes at rest, so that no texture or animation can upset a fit."""

import base64
import io
import json
import struct
import tempfile
from contextlib import redirect_stderr
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote

import bpy

from ...core import glb
from ...core.errors import BadInput
from . import meshopt

# In the names of extensions that change no shape at rest.
_LOOKS = "_texture_", "_materials_", "_lights_", "_animation_"
# For each compression: its name, and a command that undoes it.
_COMPRESSIONS = {
    **dict.fromkeys(
        meshopt.EXTENSIONS, ("meshopt", 'npx gltfpack -noq -kn -km -i "{}" -o plain.glb')
    ),
    "KHR_draco_mesh_compression": ("Draco", 'npx @gltf-transform/cli copy "{}" plain.glb'),
}
_BROKEN = OSError, ValueError, TypeError, LookupError, AttributeError, RecursionError, struct.error


def load(path: Path) -> None:
    """Raises RuntimeError, as Blender's importer does, for a file that is broken."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            plain, extensions = _plain_copy(path.resolve(), Path(folder))
        except _BROKEN as error:
            raise RuntimeError(f"not a whole glTF: {error}") from None
        try:
            with redirect_stderr(io.StringIO()):  # the importer prints its traceback
                bpy.ops.import_scene.gltf(filepath=str(plain))
        except RuntimeError:
            for extension in _COMPRESSIONS.keys() & extensions:
                name, command = _COMPRESSIONS[extension]
                raise BadInput(
                    f"{path} is compressed with {name}, which this Blender "
                    f"({bpy.app.version_string}) could not read. Undo that with: "
                    + command.format(path)
                ) from None
            raise


def _plain_copy(path: Path, folder: Path) -> tuple[Path, list[str]]:
    """A file for Blender's importer, and the extensions that it still uses."""
    data = path.read_bytes()
    document, rest = glb.unpack(data) if data.startswith(glb.MAGIC) else (json.loads(data), b"")
    for key in ("images", "textures", "samplers", "animations"):
        document.pop(key, None)
    if "materials" in document:  # a surface may be taken from their names
        document["materials"] = [{"name": item.get("name", "")} for item in document["materials"]]
    used = document.get("extensionsUsed", [])
    dropped = {name for name in used if any(word in name for word in _LOOKS)}
    for buffer in document.get("buffers", ()):
        if not buffer.get("uri", "data:").startswith("data:"):
            buffer["uri"] = quote(str(path.parent / unquote(buffer["uri"])))

    @cache
    def read(index: int) -> bytes:
        uri = document["buffers"][index].get("uri", "")
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return Path(unquote(uri)).read_bytes() if uri else glb.payload(rest)

    if meshopt.EXTENSIONS & set(used) and (library := meshopt.library()):
        size = (folder / "plain.bin").write_bytes(meshopt.decoded(document, read, library))
        document["buffers"].append({"uri": "plain.bin", "byteLength": size})
        dropped |= meshopt.EXTENSIONS
    for key in document.keys() & {"extensionsUsed", "extensionsRequired"}:
        document[key] = [name for name in document[key] if name not in dropped]
    plain = folder / ("model.glb" if rest else "model.gltf")
    plain.write_bytes(glb.pack(document, rest) if rest else json.dumps(document).encode())
    return plain, document.get("extensionsUsed", [])
