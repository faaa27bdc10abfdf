"""A collider exports as the box on screen, or is refused by name."""

import math

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix

from addon.core.axes import to_game
from addon.scene.reading import cache
from tests.reference import corners, same_corners
from tests.scene.making import box, empty, select


def on_screen(obj):
    bpy.context.view_layer.update()
    return to_game([obj.matrix_world @ vertex.co for vertex in obj.data.vertices])


def test_the_contracts_example(export):
    box((1, 2, 3), (4, 5, 6), 30)
    assert export() == [{"center": [1, 3, -2], "size": [4, 6, 5], "rotY": 0.523599, "kind": "wall"}]


def test_a_mirrored_parent(export):
    box((2, 0, 1), (4, 1, 2), 30, parent=empty(scale=(-1, 1, 1)))
    assert export() == [
        {"center": [-2, 1, 0], "size": [4, 2, 1], "rotY": -0.523599, "kind": "wall"}
    ]


@pytest.mark.parametrize("turn", [(0, 0, 0), (0, 25, 0), (90, 40, 0), (0, 10, 90), (180, 0, 0)])
def test_a_parent_as_fbx_imports_have(export, turn):
    obj = box((100, 200, 300), (400, 50, 120), parent=empty(degrees=(90, 0, 0), scale=[0.01] * 3))
    obj.rotation_mode, obj.rotation_euler = "XZY", np.radians(turn)
    assert same_corners(corners(export()[0]), on_screen(obj), 2e-4)


def sheared():
    return box(degrees=45, parent=empty(scale=(2, 1, 1)))


def pitched():
    obj = box()
    obj.rotation_euler.x = math.radians(20)
    return obj


def dented():
    obj = box()
    obj.data.vertices[0].co.x -= 0.1
    return obj


def joined():
    other, obj = box((5, 0, 0)), box()
    select(obj, other)
    bpy.ops.object.join()
    return obj


def arrayed():
    obj = box()
    obj.modifiers.new("Array", "ARRAY")
    return obj


def keyed():
    obj = box()
    obj.shape_key_add()
    key = obj.shape_key_add()
    key.data[0].co.z, key.value = -2, 1
    return obj


def flattened():
    obj = box()
    obj.scale.y = 0
    return obj


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (sheared, "sheared"),
        (pitched, "tilted"),
        (dented, "no longer a box"),
        (joined, "no longer a box"),
        (arrayed, "modifier"),
        (keyed, "shape key"),
        (flattened, "zero"),
    ],
)
def test_refused_by_name_and_enclosed_on_request(export, path, make, cause, hidden):
    box((9, 9, 9))
    before = export()
    obj = make()
    points = on_screen(obj)
    obj.name, obj.hide_viewport = "Culprit", hidden
    with pytest.raises(RuntimeError, match=f'"Culprit" .*{cause}'):
        export()
    assert path.read_text().count("center") == len(before)
    [refusal] = cache.current(bpy.context.view_layer).refusals
    assert "ENCLOSE" in refusal.fixes
    bpy.ops.bunker.mend(fix="ENCLOSE", uid=refusal.uid)
    assert len(export()) == 2
    level = cache.current(bpy.context.view_layer).level
    assert level.distances(1, points).max() < 1e-3


def test_standing_upright_keeps_size_and_middle(export):
    obj = box((1, 2, 3), (4, 1, 3), 30)
    obj.rotation_euler.x = 0.3
    bpy.ops.bunker.mend(fix="UPRIGHT")
    [entry] = export()
    assert (entry["center"], entry["size"]) == ([1, 3, -2], [4, 3, 1])
    assert entry["rotY"] == pytest.approx(math.radians(30), abs=1e-5)


def test_a_disabled_collider_is_left_out_even_if_faulty(export):
    box()
    pitched().bunker_enabled = False
    assert len(export()) == 1


def test_a_modifier_that_changes_nothing_is_allowed(export):
    box().modifiers.new("Triangulate", "TRIANGULATE")
    assert export()[0]["size"] == [2, 3, 1]


def test_extra_fields_must_be_json(export):
    box().bunker_extra = "oops"
    with pytest.raises(RuntimeError, match='"Wall" has Extra Fields'):
        export()


@pytest.mark.parametrize("x", [3, 10_000])
def test_apply_transforms_and_set_origin(export, scene, x):
    box((x, 2, 3), (8, 0.2, 4), 30)
    before = corners(export()[0])
    bpy.ops.object.transform_apply()
    assert same_corners(corners(export()[0]), before, 2e-3)
    scene.cursor.location = x + 5, 5, 5
    bpy.ops.object.origin_set(type="ORIGIN_CURSOR")
    assert same_corners(corners(export()[0]), before, 2e-3)


def test_a_face_moved_in_edit_mode(export):
    obj = box()
    bpy.ops.object.mode_set(mode="EDIT")
    for vertex in bmesh.from_edit_mesh(obj.data).verts:
        vertex.co.x += vertex.co.x > 0
    [entry] = export()
    assert (entry["center"], entry["size"], obj.mode) == ([1, 0, 0], [4, 3, 1], "EDIT")


def test_renumbered_vertices(export):
    obj = box(degrees=30)
    before = corners(export()[0])
    points = np.array([vertex.co for vertex in obj.data.vertices])
    for seed in range(10):
        obj.data.vertices.foreach_set("co", np.random.default_rng(seed).permutation(points).ravel())
        assert same_corners(corners(export()[0]), before)


@pytest.mark.parametrize("hidden", [False, True])
def test_constraints_drivers_and_vertex_parents(export, reopen, hidden):
    held, driven, child = box(), box(), box()
    held.constraints.new("COPY_LOCATION").target = empty((5, 0, 0))
    driven.driver_add("location", 2).driver.expression = "3 + 4"
    child.parent, child.parent_type = box((0, 9, 0), (1, 1, 1)), "VERTEX"
    for obj in bpy.data.objects:
        obj.hide_viewport = hidden
    reopen()
    assert [e["center"] for e in export()[:3]] == [[5, 0, 0], [0, 7, 0], [-0.5, -0.5, -8.5]]
    assert all(obj.hide_viewport == hidden for obj in bpy.data.objects)
    assert len(bpy.data.scenes) == 1


def test_fields_follow_g_r_and_s():
    obj = box((1, 2, 3), (4, 5, 6))
    obj.matrix_world = Matrix.Rotation(math.pi / 2, 4, "Z") @ Matrix.Scale(2, 4) @ obj.matrix_basis
    assert obj.bunker_position[:] == pytest.approx((-4, 2, 6), abs=1e-5)
    assert obj.bunker_size[:] == pytest.approx((8, 10, 12))
    assert obj.bunker_yaw == pytest.approx(math.pi / 2)


@pytest.mark.parametrize("scale", [(1, 1, 1), (2, 1, 3), (-1, 1, 1), (2, 2, 2), (1, 1, -1)])
def test_fields_are_in_the_world_under_any_parent(export, scale):
    obj = box(parent=empty((1, 1, 1), (0, 0, 20), scale))
    obj.bunker_yaw, obj.bunker_size, obj.bunker_position = 0.5, (4, 5, 6), (1, 2, 3)
    assert export() == [{"center": [1, 3, -2], "size": [4, 6, 5], "rotY": 0.5, "kind": "wall"}]


def test_a_field_leaves_a_linked_duplicate_alone(export):
    box(degrees=30)
    bpy.ops.object.transform_apply()
    bpy.ops.object.duplicate(linked=True)
    bpy.context.view_layer.objects.active.bunker_size = 7, 7, 7
    assert [entry["size"] for entry in export()] == [[2, 3, 1], [7, 7, 7]]
