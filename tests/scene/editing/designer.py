"""A designer's edits to plain walls, and what a shot through each should meet.

The oracle reads Blender's evaluated scene and the exported file, and none of the add-on's records.
"""

import bpy
import numpy as np
from mathutils import Vector

from tests.scene import making

SIZE = 8, 1, 8
DOOR = (2, 0, 0), (5.5, 0, 6)
# Shots cross the wall at these shares of its width and height. The first is through the door.
SPOTS = (0.45, 0.4), (0.1, 0.4), (0.9, 0.6), (0.45, 0.9)


def wall(location=(0, 0, 0), name="Wall", into=None):
    obj = making.block((0, 0, 0), SIZE, name, into)
    obj.location = location
    return obj


def fit(*objects):
    making.select(*objects)
    assert bpy.ops.bunker.auto_fit() == {"FINISHED"}
    return objects[0]


def point_on(corners, across, deep, up):
    origin, x, y, z = (corners[n] for n in (0, 4, 2, 1))
    return origin + (x - origin) * across + (y - origin) * deep + (z - origin) * up


def corners_of(obj, matrix):
    return [matrix @ vertex.co for vertex in obj.data.vertices]


def cut_door(obj):
    """The wall remembers that it is meant to be open, and so do its copies."""
    bpy.context.view_layer.update()
    corners = corners_of(obj, obj.matrix_world)
    start, end = (point_on(corners, x / SIZE[0], 0, z / SIZE[2]) for x, _, z in DOOR)
    making.select(*obj.children)
    bpy.ops.bunker.cut_opening(start=start, end=end)
    obj["open"] = True
    return obj


def in_edit_mode(obj, operator, **options):
    making.select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    operator(**options)
    bpy.ops.object.mode_set(mode="OBJECT")


def shift_vertices(obj, by):
    in_edit_mode(obj, bpy.ops.transform.translate, value=by)


def parent_to(parent, *children, keep_transform=False):
    making.select(parent, *children)
    bpy.ops.object.parent_set(keep_transform=keep_transform)


def duplicate(*objects, by=(0, 20, 0), linked=False):
    making.select(*objects)
    bpy.ops.object.duplicate(linked=linked)
    copy = bpy.context.view_layer.objects.active
    copy.location += Vector(by)
    return copy


def shown_walls():
    """Each one's name, corners in the world, and whether its door is open."""
    found = []
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        obj = instance.object
        if obj.type == "MESH" and len(obj.data.polygons) == 6:
            corners = corners_of(obj, instance.matrix_world)
            found.append((obj.original.name, corners, bool(obj.original.get("open"))))
    return found


def is_in_entry(entry, point):
    x, y, z = np.subtract((point[0], point[2], -point[1]), entry["center"])
    cos, sin = np.cos(entry["rotY"]), np.sin(entry["rotY"])
    local = x * cos - z * sin, y, x * sin + z * cos
    return bool((np.abs(local) <= np.divide(entry["size"], 2)).all())


def is_in_wall(corners, point, slack=0.1):
    edges = np.array([corners[n] - corners[0] for n in (4, 2, 1)])
    shares = np.linalg.solve(edges.T, np.subtract(point, corners[0]))
    return bool((np.abs(shares - 0.5) <= 0.5 + slack / np.linalg.norm(edges, axis=1)).all())


def faults(entries):
    """Shots that the file and the models disagree on, and boxes that stand where no model does."""
    walls, found = shown_walls(), []
    solid = [entry for entry in entries if entry["kind"] in ("wall", "top")]
    for name, corners, is_open in walls:
        for number, (across, up) in enumerate(SPOTS):
            line = [point_on(corners, across, deep, up) for deep in np.linspace(0.1, 0.9, 5)]
            if any(is_in_wall(c, p, 0.5) for _, c, _ in walls if c is not corners for p in line):
                continue  # another wall crosses it here
            stopped = any(is_in_entry(entry, point) for entry in solid for point in line)
            if stopped == (is_open and not number):
                found.append(f"{name}: {'sealed' if stopped else 'shots pass'}")
    for entry in entries:
        x, y, z = entry["center"]
        if not any(is_in_wall(corners, (x, -z, y)) for _, corners, _ in walls):
            found.append(f"an invisible wall at {entry['center']}")
    return found
