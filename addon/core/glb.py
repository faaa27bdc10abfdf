"""The container of a .glb: its JSON document, and the binary chunk after that."""

import json
import struct
from typing import Any

MAGIC = b"glTF"
_HEADER = struct.Struct("<4sIII4s")  # magic, version, length, and the first chunk's length and type


def unpack(data: bytes) -> tuple[dict[str, Any], bytes]:
    end = _HEADER.size + _HEADER.unpack_from(data)[3]
    return json.loads(data[_HEADER.size : end]), data[end:]


def pack(document: dict[str, Any], rest: bytes) -> bytes:
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    length = _HEADER.size + len(text) + len(rest)
    return _HEADER.pack(MAGIC, 2, length, len(text), b"JSON") + text + rest


def payload(chunk: bytes) -> bytes:
    """Without its length and type."""
    return chunk[8:]
