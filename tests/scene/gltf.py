import json
import struct

import numpy as np
from mathutils import Matrix, Quaternion


def glb_points(path):
    """Reads the vertices from the file itself, so that no importer's axes are trusted."""
    data = path.read_bytes()
    [length] = struct.unpack_from("<I", data, 12)
    gltf, binary = json.loads(data[20 : 20 + length]), data[28 + length :]
    points = []

    def visit(index, outer):
        node = gltf["nodes"][index]
        x, y, z, w = node.get("rotation", (0, 0, 0, 1))
        pose = node.get("translation"), Quaternion((w, x, y, z)), node.get("scale")
        matrix = outer @ np.array(Matrix.LocRotScale(*pose))
        for primitive in gltf["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ():
            accessor = gltf["accessors"][primitive["attributes"]["POSITION"]]
            start = gltf["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
            local = np.frombuffer(binary, "<f4", 3 * accessor["count"], start).reshape(-1, 3)
            points.append(local @ matrix[:3, :3].T + matrix[:3, 3])
        for child in node.get("children", ()):
            visit(child, matrix)

    for root in gltf["scenes"][0]["nodes"]:
        visit(root, np.eye(4))
    return np.vstack(points), gltf
