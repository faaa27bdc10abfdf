"""Hiding, instances, libraries and scenes."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix

from addon.core.axes import to_game
from addon.scene.reading import cache
from addon.scene.reading.snapshot import collect
from tests.reference import corners, same_corners
from tests.scene import making
from tests.scene.making import box, empty, instance, kit, scatter

PLACES = [(0, 0, 0), (0, 10, 0), (0, 20, 0)]
NINE = sorted([x, 1, -y] for x in (0, 3, 6) for _, y, _ in PLACES)


def centers(entries):
    return sorted(entry["center"] for entry in entries)


def layer_of(collection):
    return bpy.context.view_layer.layer_collection.children[collection.name]


HIDINGS = {
    "eye": lambda obj, group: obj.hide_set(True),
    "viewports": lambda obj, group: setattr(obj, "hide_viewport", True),
    "collection eye": lambda obj, group: setattr(layer_of(group), "hide_viewport", True),
    "collection": lambda obj, group: setattr(group, "hide_viewport", True),
}


@pytest.mark.parametrize("hiding", HIDINGS)
def test_hidden_colliders_give_the_same_file(export, reopen, hiding):
    group = making.collection()
    obj = box((1, 2, 3), degrees=17, parent=empty((4, 5, 6), (0, 0, 33), into=group), into=group)
    before = export()
    HIDINGS[hiding](obj, group)
    assert export() == before
    reopen()
    assert export() == before


def test_an_excluded_collection_exports_only_through_instances(export):
    source = kit()
    with pytest.raises(RuntimeError, match="no enabled colliders"):
        export()
    for place in PLACES:
        instance(source, place)
    assert centers(export()) == NINE


@pytest.mark.parametrize("hiding", [None, *HIDINGS])
@pytest.mark.parametrize("way", ["instances", "nested", "nodes", "nested nodes", "nodes of nested"])
def test_nine_boxes_however_they_are_placed(export, reopen, way, hiding):
    source, group = kit(), making.collection("Level")
    if way == "nodes of nested":
        inner, source = source, making.collection("Wrapper", excluded=True)
        instance(inner, into=source)
    inside = making.collection("Street", excluded=True) if way.startswith("nested") else group
    if "nodes" in way:
        scatter(source, PLACES, into=inside)
    else:
        for place in PLACES:
            instance(source, place, into=inside)
    if inside != group:
        instance(inside, into=group)
    if hiding:
        bpy.context.view_layer.update()
        HIDINGS[hiding](group.objects[0], group)
        source.objects[0].hide_viewport = True
        source.hide_viewport = hiding == "collection"
    assert centers(export()) == NINE
    reopen()
    assert centers(export()) == NINE


def test_offset_and_mirrored_instances(export):
    source = kit()
    source.instance_offset = 3, 0, 0
    instance(source, (100, 0, 0), scale=(-2, 1, 1))
    assert [(e["center"][0], e["size"][0]) for e in export()] == [(106, 4), (100, 4), (94, 4)]


@pytest.mark.parametrize("as_instance", [True, False])
def test_nodes_that_place_one_collider(export, as_instance):
    scatter(kit(1).objects[0], PLACES, as_instance=as_instance)
    assert [entry["center"][2] for entry in export()] == [0, -10, -20]


def test_instances_on_vertices(export):
    emitter = making.mesh(PLACES[1:])
    emitter.instance_type = "VERTS"
    box(parent=emitter)
    assert [entry["center"][2] for entry in export()] == [0, -10, -20]


def test_realised_colliders_are_refused(export):
    scatter(kit(), PLACES, realize=True)
    with pytest.raises(RuntimeError, match=r'"Emitter" .*Realize Instances'):
        export()


def test_a_tilted_instance_is_the_one_named(export):
    instance(kit(), degrees=(20, 0, 0)).name = "Leaning"
    with pytest.raises(RuntimeError, match='"Leaning" tilts the collider "Wall"'):
        export()


@pytest.mark.parametrize(("copies", "depth", "limit"), [(10, 9, "200,000"), (1, 34, "32 levels")])
def test_runaway_instances_are_refused(export, copies, depth, limit):
    source = kit()
    for _ in range(depth):
        outer = bpy.data.collections.new("Outer")
        for _ in range(copies):
            instance(source, into=outer)
        source = outer
    instance(source)
    with pytest.raises(RuntimeError, match=f"Instance.*{limit}"):
        export()


@pytest.fixture
def library(tmp_path):
    path = tmp_path / "kit.blend"
    bpy.data.libraries.write(str(path), {kit()}, fake_user=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    return path


def load(path, link):
    with bpy.data.libraries.load(str(path), link=link) as (_, wanted):
        wanted.collections = ["Kit"]
    return wanted.collections[0]


@pytest.mark.parametrize("way", ["instance", "nodes", "child"])
def test_a_linked_kit_exports_and_a_missing_one_is_an_error(export, reopen, library, way):
    source = load(library, link=True)
    source.objects[0].hide_viewport = True
    if way == "child":
        bpy.context.scene.collection.children.link(source)
    else:
        instance(source) if way == "instance" else scatter(source, PLACES[:1])
    box((0, 0, 50))
    assert len(export()) == 4
    reopen()
    library.unlink()
    reopen()
    with pytest.raises(RuntimeError, match=r"missing from the library.*kit\.blend"):
        export()


def test_editing_a_linked_collider_says_that_it_is_linked(library):
    source = load(library, link=True)
    bpy.context.scene.collection.children.link(source)
    making.select(source.objects[0])
    with pytest.raises(RuntimeError, match=r"is linked from .*kit\.blend"):
        bpy.ops.bunker.set_kind(kind="TOP")


def test_copies_keep_their_kind(export, library):
    first = box(kind="TOP")
    bpy.ops.object.duplicate()
    bpy.ops.object.duplicate(linked=True)
    bpy.context.view_layer.objects.active.name = "Renamed"
    # Paste is an Append from a temporary file.
    bpy.context.scene.collection.children.link(load(library, link=False))
    assert sorted(entry["kind"] for entry in export()) == ["top"] * 3 + ["wall"] * 3
    bpy.data.objects.remove(first)
    assert len(export()) == 5


def test_two_scenes_are_separate(export, scene):
    box()
    other = bpy.data.scenes.new("Other")
    other.bunker.preset = "METRIC"
    with bpy.context.temp_override(scene=other, view_layer=other.view_layers[0]):
        bpy.ops.bunker.add_box(kind="STEP")
        assert [entry["kind"] for entry in export()] == ["step"]
    assert not scene.bunker.export_path and scene.bunker.preset == "GAME"
    assert [entry["kind"] for entry in export()] == ["wall"]


def test_colliders_are_copied_to_linked_duplicates(export):
    piece = making.block((0, 0, 0), (4, 1, 3))
    making.select(piece)
    bpy.ops.bunker.fit()
    twin = making.link(piece.copy())
    twin.location, twin.rotation_euler.z, twin.scale.x = (0, 10, 0), math.pi / 2, -1
    for _ in range(2):
        making.select(piece)
        bpy.ops.bunker.copy_to_duplicates()
    assert centers(export()) == [[-0.5, 1.5, -8], [2, 1.5, -0.5]]


def random_hierarchy(rng):
    """Builds a scene, and returns its boxes' corners, worked out from the numbers alone."""

    def pose(obj):
        obj.location = rng.uniform(-20, 20, 3)
        obj.rotation_euler = math.pi * rng.integers(2), 0, rng.uniform(-4, 4)
        obj.scale = rng.choice([-1, 1], 3) * rng.uniform(0.7, 1.4)
        return np.array(Matrix.LocRotScale(obj.location, Euler(obj.rotation_euler), obj.scale))

    groups = []
    for last in (False, False, False, True):
        group = making.collection(excluded=not last)
        group.instance_offset = rng.uniform(-5, 5, 3)
        parents, cubes = [(None, np.eye(4))], []
        for _ in range(8):
            parent, frame = parents[rng.integers(len(parents))]
            obj = box(into=group) if rng.random() < 0.45 else empty(into=group)
            obj.parent, obj.hide_viewport = parent, bool(rng.random() < 0.3)
            world = frame @ pose(obj)
            if obj.data:
                stretch = rng.uniform(0.2, 6, 3)
                obj.scale = np.array(obj.scale) * stretch
                obj.bunker_enabled = bool(rng.random() < 0.9)
                cubes += [world @ np.diag([*stretch, 1])] * obj.bunker_enabled
                continue
            parents.append((obj, world))
            if groups and rng.random() < 0.6:
                inner, inner_cubes = groups[rng.integers(len(groups))]
                obj.instance_type, obj.instance_collection = "COLLECTION", inner
                back = np.array(Matrix.Translation(-inner.instance_offset))
                cubes += [world @ back @ cube for cube in inner_cubes]
        group.hide_viewport = bool(rng.random() < 0.3)
        groups.append((group, cubes))
    unit = corners({"center": [0, 0, 0], "size": [1, 1, 1]})
    return [to_game(unit @ cube[:3, :3].T + cube[:3, 3]) for cube in cubes]


@pytest.mark.parametrize("seed", range(25))
def test_random_hierarchies(export, reopen, seed):
    expected = random_hierarchy(np.random.default_rng(seed))
    before = export()
    reopen()
    assert export() == before
    found = [corners(entry) for entry in before]
    assert len(found) == len(expected)
    assert all(any(same_corners(wanted, got) for got in found) for wanted in expected)


@pytest.mark.parametrize("seed", range(10))
def test_the_cache_follows_random_edits(seed):
    rng = np.random.default_rng(seed)
    random_hierarchy(rng)
    layer = bpy.context.view_layer
    edits = [
        lambda obj: setattr(obj, "location", rng.uniform(-9, 9, 3)),
        lambda obj: setattr(obj, "rotation_euler", (0.3 * rng.integers(2), 0, 1)),
        lambda obj: setattr(obj, "bunker_enabled", not obj.bunker_enabled),
        lambda obj: setattr(obj, "parent", None),
        lambda obj: obj.data and (obj.data.transform(Matrix.Scale(2, 4)), obj.data.update()),
        lambda obj: bpy.data.objects.remove(obj),
        lambda obj: setattr(layer_of(obj.users_collection[0]), "exclude", bool(rng.integers(2))),
    ]
    for _ in range(25):
        cache.current(layer)
        for _ in range(rng.integers(1, 3)):
            if count := len(bpy.data.objects):
                edits[rng.integers(len(edits))](bpy.data.objects[int(rng.integers(count))])
        cached, fresh = cache.current(layer), collect(layer)
        assert len(cached.level) == len(fresh.level)
        assert np.allclose(cached.level.corners(), fresh.level.corners(), atol=1e-3)
        assert cached.refusals == fresh.refusals


def test_a_drag_patches_the_cache_instead_of_reading_the_scene():
    layer, parent = bpy.context.view_layer, empty()
    box(parent=parent).hide_viewport = True
    snapshot = cache.current(layer)
    parent.location.x = 5
    assert cache.current(layer) is snapshot
    assert snapshot.level.centers.tolist() == [[5, 0, 0]]
