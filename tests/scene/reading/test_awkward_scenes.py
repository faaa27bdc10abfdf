"""Parents that move their children, helper objects, broken meshes and library overrides."""

import json
import math

import bpy
import numpy as np
import pytest

from addon.core.reader import read_level
from addon.scene import results
from addon.scene.editing import freshness
from addon.scene.reading import cache, pieces
from addon.scene.reading.snapshot import collect
from tests.fitting.shapes import PLAIN, skin
from tests.scene import making
from tests.scene.gltf import glb_points, glb_triangles
from tests.scene.making import block, box, empty, instance


def fit(*objects, operator="auto_fit"):
    making.select(*objects)
    getattr(bpy.ops.bunker, operator)()


def stale():
    layer = bpy.context.view_layer
    return [item.message for item in freshness.find(layer, collect(layer))]


def extent(path):
    low, high = read_level(path)[0].bounds
    return [*low.min(axis=0), *high.max(axis=0)]


@pytest.mark.parametrize("operator", ["auto_fit", "fit"])
def test_a_wall_made_of_a_curve(export, path, reopen, operator):
    bpy.ops.curve.primitive_nurbs_path_add(radius=5, location=(0, 3, 4))
    wall = bpy.context.object
    wall.data.extrude, wall.data.use_path = 4, True
    wall.data.splines[0].points.foreach_set("radius", [1] * 5)
    fit(wall, operator=operator)
    export()
    assert extent(path)[::3] == pytest.approx([-10, 10], abs=0.05) and not stale()
    wall.children[0].bunker_size.y = 1
    wall.location.x = 5
    reopen()
    export()
    assert extent(path)[::3] == pytest.approx([-5, 15], abs=0.05)


def test_a_curve_that_was_reshaped_is_refitted(export, path):
    bpy.ops.curve.primitive_nurbs_path_add(radius=5)
    wall = bpy.context.object
    wall.data.extrude, wall.data.use_path = 4, True
    fit(wall)
    wall.data.splines[0].points[0].co.x = -20
    bpy.ops.bunker.refit_changed()
    export()
    assert extent(path)[::3] == pytest.approx([-20, 10], abs=0.05) and not stale()


def switch_direction():
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.curve.select_all(action="SELECT")
    bpy.ops.curve.switch_direction()
    bpy.ops.object.mode_set(mode="OBJECT")


CURVE_EDITS = {
    "apply": lambda: bpy.ops.object.transform_apply(),
    "origin": lambda: bpy.ops.object.origin_set(type="ORIGIN_CURSOR"),
    "convert": lambda: bpy.ops.object.convert(target="MESH"),
    "direction": switch_direction,
    "no path": lambda: setattr(bpy.context.object.data, "use_path", False),
}


@pytest.mark.parametrize("edit", CURVE_EDITS)
def test_boxes_that_slip_along_their_curve_are_put_back(export, path, edit):
    bpy.ops.curve.primitive_nurbs_path_add(radius=5, location=(7, 3, 4))
    wall = bpy.context.object
    wall.data.extrude, wall.data.use_path = 4, True
    fit(wall)
    export()
    before = extent(path)
    making.select(wall)
    CURVE_EDITS[edit]()
    bpy.ops.bunker.refit_changed()
    export()
    assert extent(path) == pytest.approx(before, abs=0.05) and not stale()


def test_a_rigged_model_is_not_fitted_twice():
    rig = making.link(bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig")))
    (door := block((0, 0, 0), (4, 1, 8))).parent = rig
    for piece in (door, rig):
        bpy.data.batch_remove([obj for obj in door.children if piece == rig])
        door.bunker_record = ""
        fit(piece)
        assert not stale()


def test_a_template_that_was_given_colliders_is_a_model(path):
    row = making.mesh([(20, 0, 0), (40, 0, 0)], name="Row")
    fit(post := block((-1, -1, 0), (1, 1, 8), "Post"))
    post.parent, row.instance_type = row, "VERTS"
    assert stale() == ['"Row" has no colliders yet']
    bpy.ops.bunker.refit_changed()
    bpy.ops.bunker.export_with_model(filepath=str(path))
    points = glb_points(path.with_suffix(".glb"))[0]
    assert extent(path) == pytest.approx([*points.min(axis=0), *points.max(axis=0)], abs=0.01)


def test_an_instancer_that_is_not_rendered_leaves_its_copies_alone(export, path):
    row = making.mesh([(0, 0, 0), (90, 0, 0), (0, 90, 0)], [(0, 1, 2)], "Row")
    block((-1, -1, 0), (1, 1, 8), "Post").parent, row.instance_type = row, "FACES"
    row.show_instancer_for_render = False
    fit(row)
    export()
    assert extent(path)[::3] == pytest.approx([29, 31], abs=0.5)


@pytest.mark.parametrize("on", ["VERTS", "FACES"])
def test_a_piece_that_instances_its_children(export, path, on):
    points = [(x + dx, dy, 0) for x in (20, 40) for dx, dy in ((0, 0), (9, 0), (9, 9), (0, 9))]
    row = making.mesh(points, [(0, 1, 2, 3), (4, 5, 6, 7)] * (on == "FACES"), "Row")
    post = block((-1, -1, 0), (1, 1, 8), "Post")
    post.parent, row.instance_type = row, on
    fit(row, post)
    assert not stale()
    export()
    assert len(read_level(path)[0]) == len(row.children) - 1
    assert extent(path)[::3] == pytest.approx([19, 50] if on == "VERTS" else [20, 49], abs=0.3)


def arch(name="Arch"):
    return making.model(skin(*PLAIN["doorway"]) * 4, name)


def plug(name):
    return block((-3, -2, -1), (3, 1, 9), name)


def cut_by(obj):
    wall = block((-8, -1.6, 0), (8, 0, 12), "Arch")
    wall.modifiers.new("Door", "BOOLEAN").object = obj
    return wall


def hidden(obj, how):
    obj.hide_set(True) if how == "eye" else setattr(obj, how, True)
    return obj


def under_empty(obj, name):
    obj.parent = empty(name=name)
    return obj.parent


def not_rendered(obj):
    guides = making.collection("Guides")
    guides.hide_render = True
    obj.users_collection[0].objects.unlink(obj)
    return making.link(obj, guides)


def read_by_nodes(obj):
    obj.display_type = "WIRE"
    making.scatter(obj, [])
    return obj


HELPERS = {
    "collection not rendered": lambda: (arch(), not_rendered(plug("Guide"))),
    "outline for nodes": lambda: (arch(), read_by_nodes(plug("Cutter"))),
    "cutter": lambda: (cut_by(cutter := plug("Cutter")), cutter),
    "hidden cutter": lambda: (cut_by(cutter := hidden(plug("Cutter"), "eye")), cutter),
    "hidden": lambda: (arch(), hidden(plug("Old"), "eye")),
    "disabled": lambda: (arch(), hidden(plug("Old"), "hide_viewport")),
    "not rendered": lambda: (arch(), hidden(plug("Guide"), "hide_render")),
    "lod": lambda: (arch("Arch_LOD0"), plug("Arch_LOD1")),
    "no lod 0": lambda: (arch("Arch_LOD1"), plug("Arch_LOD2")),
    "lod group": lambda: (arch("Arch_LOD0"), under_empty(plug("Part"), "Arch_LOD1")),
    "hull": lambda: (arch(), plug("UCX_Arch_00")),
}


@pytest.mark.parametrize("case", HELPERS)
def test_fit_check_and_exports_leave_a_helper_out(tmp_path, path, case):
    group = empty(name="Group")
    for obj in HELPERS[case]():
        obj.parent = group
    fit(group)
    bpy.ops.bunker.export_with_model(filepath=str(path))
    bpy.ops.bunker.export_pieces(directory=str(tmp_path))
    assert read_level(path)[0].distances(slice(None), np.array([0, 4, 0.8])).min() > 1.6
    for model in (path.with_suffix(".glb"), tmp_path / "Group.glb"):
        assert sum("mesh" in node for node in glb_points(model)[1]["nodes"]) == 1
    bpy.ops.bunker.check()
    assert [f.message for f in results.of(bpy.context.scene).report.found] == []


@pytest.mark.parametrize("why", ["switched off", "has colliders"])
def test_an_operand_that_is_a_model_too(why):
    wall = cut_by(pillar := plug("Pillar"))
    if why == "switched off":
        wall.modifiers[0].show_viewport = wall.modifiers[0].show_render = False
    else:
        fit(pillar)
    assert pillar in pieces.shown(bpy.context.view_layer)


def test_a_piece_leaves_out_the_parts_of_a_piece_under_it(tmp_path):
    frame, door, knob = (block((x, 0, 0), (x + 4, 1, 8), n) for x, n in enumerate("ABC"))
    door.parent, knob.parent = frame, door
    fit(frame, door)
    bpy.ops.bunker.export_pieces(directory=str(tmp_path))
    names = [[node["name"] for node in glb_points(tmp_path / f"{n}.glb")[1]["nodes"]] for n in "AB"]
    assert names == [["A"], ["B", "C"]]


def test_a_face_with_no_area_does_not_stretch_a_box(export):
    wall = skin(((0, 0, 0), (8, 10, 1)))
    fit(making.model(np.vstack([wall, [[(0, 0, 0), (0, 45, 0), (0, 90, 0)]]])), operator="fit")
    assert export()[0]["size"] == [8, 10, 1]


@pytest.mark.parametrize("operator", ["auto_fit", "fit", "ramp_to_steps", "convert"])
def test_vertices_that_are_not_numbers(operator):
    broken = block((0, 0, 0), (4, 1, 3), "Broken")
    broken.data.vertices.foreach_set("co", [math.nan] * 24)
    with pytest.raises(RuntimeError) as refused:
        fit(broken, operator=operator)
    assert "failed" not in str(refused.value) and len(bpy.data.objects) == 1
    box()
    bpy.ops.bunker.check()


def test_a_tiny_tolerance_is_bounded(scene, export):
    scene.bunker.fit_tolerance = 1e-6
    bpy.ops.mesh.primitive_cylinder_add(vertices=7, radius=3, depth=8)
    bpy.ops.bunker.auto_fit()
    assert 1 < len(export()) < 200


@pytest.mark.parametrize("scale", [(-1, 1, 1), (-2, 1, 1), (2, 1, 1), (-1, -1, -3)])
@pytest.mark.parametrize("inverse", [False, True])
def test_mirrored_and_sheared_models_face_outward(path, scale, inverse):
    cube = block((0, 0, 0), (2, 2, 2))
    cube.parent, cube.rotation_euler.z = empty(scale=(1, 1, 1) if inverse else scale), 0.7
    if inverse:  # no node can hold this
        for axis in range(3):
            cube.matrix_parent_inverse[axis][axis] = scale[axis]
    box()
    bpy.ops.bunker.export_with_model(filepath=str(path))
    volume = np.linalg.det(glb_triangles(path.with_suffix(".glb"))).sum() / 6
    assert volume == pytest.approx(8 * abs(math.prod(scale)), rel=1e-4)


def test_a_linked_copy_with_other_colliders_is_a_piece_of_its_own(tmp_path):
    first = block((0, 0, 0), (4, 1, 3), "A")
    for number, name in enumerate("BC", 1):
        copy = making.link(first.copy())
        copy.name, copy.location.y, copy.rotation_euler.z = name, 9 * number, number
    fit(*bpy.data.objects, operator="fit")
    bpy.data.objects["C"].children[0].bunker_kind = "TOP"
    bpy.ops.bunker.export_pieces(directory=str(tmp_path))
    kinds = {p.name: json.loads(p.read_text())[0]["kind"] for p in tmp_path.glob("*.json")}
    assert kinds == {"A.colliders.json": "wall", "C.colliders.json": "top"}


@pytest.fixture
def overridden(tmp_path):
    kit = making.collection()
    piece = making.model(skin(*PLAIN["doorway"]) * 4, "Arch", kit)
    fit(piece)
    bpy.ops.wm.save_as_mainfile(filepath=(library := str(tmp_path / "kit.blend")))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (_, linked):
        linked.collections = ["Kit"]
    context = bpy.context
    context.scene.collection.children.link(linked.collections[0])
    own = linked.collections[0].override_hierarchy_create(
        context.scene, context.view_layer, do_fully_editable=True
    )
    if linked.collections[0] in context.scene.collection.children[:]:
        context.scene.collection.children.unlink(linked.collections[0])
    return {obj.name: obj for obj in own.objects}


@pytest.mark.parametrize("edit", ["merge", "cut", "wide cut", "one box"])
def test_an_overridden_collider_that_is_removed_stays_removed(overridden, export, reopen, edit):
    before, piece = export(), overridden.pop("Arch")
    making.select(*overridden.values())
    if edit == "merge":
        bpy.ops.bunker.merge()
    elif edit == "one box":
        fit(piece, operator="fit")
    else:
        start, end = (-6, 0, 2), ((-4, 0, 5) if edit == "cut" else (3, 0, 13))
        bpy.ops.bunker.cut_opening(start=start, end=end)
    after = export()
    reopen()
    assert export() == after != before


def test_a_hidden_collider_that_moves_with_a_visible_one():
    layer, boxes = bpy.context.view_layer, [box(), box(), box()]
    boxes[1].hide_viewport = True
    making.link(boxes[2], making.collection()).users_collection[0].hide_viewport = True
    cache.current(layer)
    for obj in boxes:
        obj.location.x = 5
    boxes[1].data.vertices.foreach_set("co", np.ravel([v.co * 2 for v in boxes[1].data.vertices]))
    level = cache.current(layer).level
    assert level.centers[:, 0].tolist() == [5, 5, 5] and level.sizes[:, 0].tolist() == [2, 4, 2]


def test_two_view_layers_and_two_scenes_keep_their_snapshots(scene):
    obj, other = box(), bpy.data.scenes.new("Other")
    other.collection.objects.link(obj)
    layers = [scene.view_layers[0], scene.view_layers.new("Second"), other.view_layers[0]]
    snapshots = [cache.current(layer) for layer in layers * 2][3:]
    for x in (3, 6):
        obj.location.x = x
        for layer, snapshot in zip(layers, snapshots):
            assert cache.current(layer) is snapshot and snapshot.level.centers[0, 0] == x


def test_the_cache_follows_the_frame(scene):
    obj = box()
    for frame in (1, 11):
        obj.location.x = frame
        obj.keyframe_insert("location", frame=frame)
    instance(making.kit(1)).parent = obj
    for frame in (1, 11):
        scene.frame_set(frame)
        assert cache.current(bpy.context.view_layer).level.centers[:, 0].tolist() == [frame] * 2
