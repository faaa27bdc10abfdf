"""What the scripts build their scenes from. It uses Blender's own API and none of the add-on."""

from pathlib import Path

import bpy

_FACES = (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)


def put(name, data=None, at=(0, 0, 0), yaw=0.0):
    obj = bpy.data.objects.new(name, data)
    obj.location, obj.rotation_euler.z = at, yaw
    bpy.context.scene.collection.objects.link(obj)
    return obj


def mesh(name, points, faces, **where):
    data = bpy.data.meshes.new(name)
    data.from_pydata(points, [], faces)
    return put(name, data, **where)


def blocks(name, *spans, **where):
    """Each span is a block's ends along X, Y and Z."""
    points = [(x, y, z) for xs, ys, zs in spans for x in xs for y in ys for z in zs]
    faces = [[8 * n + corner for corner in face] for n in range(len(spans)) for face in _FACES]
    return mesh(name, points, faces, **where)


def wall(name="Wall", **where):
    return blocks(name, ((-6, 6), (-0.5, 0.5), (0, 12)), **where)


def gate(name="Gate", **where):
    """The wall, with a way through it that is 6 wide and 8 high."""
    deep = -0.5, 0.5
    posts = ((-6, -3), deep, (0, 8)), ((3, 6), deep, (0, 8))
    return blocks(name, *posts, ((-6, 6), deep, (8, 12)), **where)


def crate(name="Crate", **where):
    return blocks(name, ((-2, 2), (-1.5, 1.5), (0, 2)), **where)


def ramp(name="Ramp", **where):
    """It climbs 3 between y = 0 and y = 12."""
    points = [(x, y, z) for x in (-3, 3) for y, z in ((0, 0), (12, 0), (12, 3))]
    faces = (0, 2, 1), (3, 4, 5), (0, 1, 4, 3), (1, 2, 5, 4), (0, 3, 5, 2)
    return mesh(name, points, faces, **where)


def select(*objects):
    layer = bpy.context.view_layer
    layer.update()
    for obj in layer.objects:
        obj.select_set(obj in objects)
    layer.objects.active = objects[0] if objects else None


def colliders(piece=None):
    """In the file's order."""
    objects = piece.children if piece else bpy.context.scene.objects
    found = [obj for obj in objects if obj.bunker_kind != "NONE"]
    return sorted(found, key=lambda obj: (obj.bunker_order, obj.name))


def save(name="level.blend"):
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(name).resolve()))
    return name


def new_file():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
