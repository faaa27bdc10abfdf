"""Builds scenes for the tests, through Blender's own API and the add-on's operators."""

import math

import bpy


def link(obj, collection=None):
    for old in obj.users_collection:
        old.objects.unlink(obj)
    (collection or bpy.context.scene.collection).objects.link(obj)
    return obj


def box(location=(0, 0, 0), size=(2, 1, 3), degrees=0, kind="WALL", parent=None, into=None):
    bpy.ops.bunker.add_box(kind=kind, location=location, size=size, yaw=math.radians(degrees))
    obj = bpy.context.view_layer.objects.active
    obj.parent = parent
    return link(obj, into)


def empty(location=(0, 0, 0), degrees=(0, 0, 0), scale=(1, 1, 1), into=None, name="Empty"):
    obj = bpy.data.objects.new(name, None)
    obj.location, obj.scale = location, scale
    obj.rotation_euler = [math.radians(angle) for angle in degrees]
    return link(obj, into)


def mesh(points, faces=(), name="Piece", into=None):
    data = bpy.data.meshes.new(name)
    data.from_pydata(points, [], faces)
    return link(bpy.data.objects.new(name, data), into)


def block(low, high, name="Piece", into=None):
    points = [
        (x, y, z) for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])
    ]
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return mesh(points, faces, name, into)


def collection(name="Kit", excluded=False):
    made = bpy.data.collections.new(name)
    bpy.context.scene.collection.children.link(made)
    bpy.context.view_layer.layer_collection.children[made.name].exclude = excluded
    return made


def kit(count=3):
    """Boxes at x = 0, 3, 6 and so on, in an excluded collection."""
    made = collection(excluded=True)
    for index in range(count):
        box((3 * index, 0, 1), (2, 1, 2), into=made)
    return made


def instance(of, *transform, **more):
    obj = empty(*transform, name="Instance", **more)
    obj.instance_type, obj.instance_collection = "COLLECTION", of
    return obj


def scatter(source, points, realize=False, as_instance=True, into=None):
    """An object whose Geometry Nodes put a collection or an object on each point."""
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    is_object = isinstance(source, bpy.types.Object)
    info = tree.nodes.new("GeometryNodeObjectInfo" if is_object else "GeometryNodeCollectionInfo")
    info.inputs[0].default_value = source
    if is_object:
        info.inputs["As Instance"].default_value = as_instance
    last = tree.nodes.new("GeometryNodeInstanceOnPoints")
    tree.links.new(tree.nodes.new("NodeGroupInput").outputs[0], last.inputs["Points"])
    tree.links.new(info.outputs["Geometry" if is_object else 0], last.inputs["Instance"])
    if realize:
        placed, last = last, tree.nodes.new("GeometryNodeRealizeInstances")
        tree.links.new(placed.outputs[0], last.inputs[0])
    tree.links.new(last.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    obj = mesh(points, name="Emitter", into=into)
    obj.modifiers.new("Scatter", "NODES").node_group = tree
    return obj


def select(*objects):
    layer = bpy.context.view_layer
    layer.update()
    chosen = set(objects)
    for obj in layer.objects:
        obj.select_set(obj in chosen)
    layer.objects.active = objects[0] if objects else None


def model(triangles, name="Piece", into=None):
    """From triangles in the game's axes."""
    points = [(x, -z, y) for x, y, z in triangles.reshape(-1, 3).tolist()]
    return mesh(points, [(n, n + 1, n + 2) for n in range(0, len(points), 3)], name, into)


def bring_back(*steps):
    """Runs undos or redos that bring deleted objects back, with Blender reading the whole file.

    Otherwise it reads each changed block to a new address, and takes any pointer to that address
    for one to the block itself. If a deleted object was there, a child loses its parent or the
    scene holds itself as an object. That depends on the heap, and needs only Blender's own Delete.
    """
    preferences = bpy.context.preferences
    preferences.view.show_developer_ui = preferences.experimental.use_undo_legacy = True
    try:
        for step in steps:
            assert step() == {"FINISHED"}
    finally:
        preferences.view.show_developer_ui = preferences.experimental.use_undo_legacy = False
