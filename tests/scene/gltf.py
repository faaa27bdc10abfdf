"""Reads a .glb from the file itself, so that no importer's axes are trusted."""

import json
import struct

import numpy as np
from mathutils import Matrix, Quaternion


def _primitives(path):
    """The document, and each primitive's points in the world with its outward triangles."""
    data = path.read_bytes()
    [length] = struct.unpack_from("<I", data, 12)
    gltf, binary = json.loads(data[20 : 20 + length]), data[28 + length :]
    found = []

    def read(index, width):
        accessor = gltf["accessors"][index]
        start = gltf["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
        kind = {5126: "<f4", 5123: "<u2", 5125: "<u4"}[accessor["componentType"]]
        return np.frombuffer(binary, kind, width * accessor["count"], start).reshape(-1, 3)

    def visit(index, outer):
        node = gltf["nodes"][index]
        x, y, z, w = node.get("rotation", (0, 0, 0, 1))
        pose = node.get("translation"), Quaternion((w, x, y, z)), node.get("scale")
        matrix = outer @ np.array(Matrix.LocRotScale(*pose))
        for primitive in gltf["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ():
            points = read(primitive["attributes"]["POSITION"], 3) @ matrix[:3, :3].T + matrix[:3, 3]
            facing = 1 if np.linalg.det(matrix) > 0 else -1
            found.append((points, read(primitive["indices"], 1)[:, ::facing]))
        for child in node.get("children", ()):
            visit(child, matrix)

    for root in gltf["scenes"][0]["nodes"]:
        visit(root, np.eye(4))
    return gltf, found


def glb_points(path):
    gltf, found = _primitives(path)
    return np.vstack([points for points, _ in found]), gltf


def glb_triangles(path):
    return np.vstack([points[faces] for points, faces in _primitives(path)[1]])
