"""Undoing meshopt compression with the library that the bpy package ships from 5.3.

Blender's own importer reaches that library through a bridge, which only the package lacks.
"""

import ctypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

EXTENSIONS = {"EXT_meshopt_compression", "KHR_meshopt_compression"}
_MODES = {"ATTRIBUTES": "VertexBuffer", "TRIANGLES": "IndexBuffer", "INDICES": "IndexSequence"}
_FILTERS = {"OCTAHEDRAL": "Oct", "QUATERNION": "Quat", "EXPONENTIAL": "Exp", "COLOR": "Color"}
# The library ends the process on any other stride, so these are checked first.
_STRIDES = {
    "ATTRIBUTES": range(4, 257, 4),
    "TRIANGLES": (2, 4),
    "INDICES": (2, 4),
    "OCTAHEDRAL": (4, 8),
    "QUATERNION": (8,),
    "COLOR": (4, 8),
}


def library() -> ctypes.CDLL | None:
    if bpy.app.binary_path:  # the application, whose importer does it
        return None
    package = Path(bpy.utils.resource_path("LOCAL")).parent
    found = (
        path for folder in (package, package / "lib") for path in folder.glob("*meshoptimizer.*")
    )
    return next((ctypes.CDLL(str(path)) for path in found), None)


def decoded(document: dict[str, Any], buffer: Callable[[int], bytes], code: ctypes.CDLL) -> bytes:
    """Points the compressed views at one more buffer, whose bytes it gives."""
    plain = bytearray()
    for view in document.get("bufferViews", ()):
        for name in EXTENSIONS & view.get("extensions", {}).keys():
            packed = view["extensions"].pop(name)
            start, length = packed.get("byteOffset", 0), packed["byteLength"]
            data = _decode(packed, buffer(packed["buffer"])[start : start + length], code)
            view.update(buffer=len(document["buffers"]), byteOffset=len(plain))
            plain += data + bytes(-len(data) % 4)
    return bytes(plain)


def _decode(packed: dict[str, Any], source: bytes, code: ctypes.CDLL) -> bytes:
    mode, method = packed["mode"], packed.get("filter", "NONE")
    count, stride = packed["count"], packed["byteStride"]
    fits = all(stride in _STRIDES.get(key, _STRIDES[mode]) for key in (mode, method))
    if not fits or (mode == "TRIANGLES" and count % 3):
        raise ValueError("a meshopt view is malformed")
    into = ctypes.create_string_buffer(count * stride)
    shape = ctypes.c_size_t(count), ctypes.c_size_t(stride)
    if code[f"meshopt_decode{_MODES[mode]}"](into, *shape, source, ctypes.c_size_t(len(source))):
        raise ValueError("its meshopt data is damaged")
    if method != "NONE":
        code[f"meshopt_decodeFilter{_FILTERS[method]}"](into, *shape)
    return into.raw
