import math

import bpy
import pytest
from mathutils import Matrix

from addon.core.axes import to_game
from addon.core.reader import read_level
from tests.reference import corners, same_corners
from tests.scene import making
from tests.scene.gltf import glb_points
from tests.scene.making import block, empty, select


def fit(*objects, **options):
    select(*objects)
    assert bpy.ops.bunker.fit(**options) == {"FINISHED"}


@pytest.mark.parametrize("unit_scale", [1, 0.01])
def test_a_fitted_box_hugs_the_piece_as_gltf_writes_it(export, path, scene, unit_scale):
    scene.unit_settings.scale_length = unit_scale
    piece = block((0, 0, 0), (6, 0.5, 3))
    piece.parent = empty((3, -7, 2), (0, 0, 10))
    piece.location, piece.rotation_euler.z = (1, 2, 0), math.radians(20)
    fit(piece)
    [entry] = export()
    bpy.ops.export_scene.gltf(filepath=str(path.with_suffix(".glb")))
    points, _ = glb_points(path.with_suffix(".glb"))
    assert same_corners(corners(entry), points, 2e-4)
    assert (entry["size"], entry["rotY"]) == (
        [6, 3, 0.5],
        pytest.approx(math.radians(30), abs=1e-5),
    )


def test_every_real_piece_is_enclosed_when_turned(export, path, pieces):
    for model in sorted(pieces.glob("*/*.gl*")):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.import_scene.gltf(filepath=str(model))
        [piece] = bpy.data.objects
        piece.matrix_world = Matrix.Translation((5, 9, 1)) @ Matrix.Rotation(0.7, 4, "Z")
        bpy.ops.export_scene.gltf(filepath=str(path.with_suffix(".glb")), export_materials="NONE")
        fit(piece)
        export()
        level, points = read_level(path)[0], glb_points(path.with_suffix(".glb"))[0]
        assert level.distances(0, points).max() < 1e-3
        assert level.sizes.prod() <= math.prod(piece.dimensions) * 1.001


def test_a_fitted_box_follows_its_piece(export):
    piece = block((0, 0, 0), (4, 1, 3))
    fit(piece)
    piece.location.x = 10
    assert export()[0]["center"] == [12, 1.5, -0.5]


def test_a_yaw_baked_into_the_vertices_world_alignment_and_padding(export):
    piece = block((-10, -0.3, 0), (10, 0.3, 8))
    piece.data.transform(Matrix.Rotation(math.radians(40), 4, "Z"))
    fit(piece, padding=0.1)
    assert export()[0]["size"] == [20.2, 8.2, 0.8]
    piece.rotation_euler.z = math.radians(5)
    fit(piece, align="WORLD", padding=0)
    [entry] = export()
    assert (entry["size"], entry["rotY"]) == (pytest.approx([14.57, 8, 14.57], abs=0.01), 0)


def test_each_piece_or_the_whole_selection(export):
    pair = block((0, 0, 0), (2, 1, 3)), block((5, 0, 0), (6, 1, 3))
    fit(*pair)
    fit(*pair, mode="ALL")
    assert [entry["size"][0] for entry in export()] == [2, 1, 6]


def test_the_selection_in_edit_mode(export):
    piece = block((0, 0, 0), (4, 2, 3))
    select(piece)
    for items in (piece.data.polygons, piece.data.edges):
        items.foreach_set("select", [False] * len(items))
    piece.data.vertices.foreach_set("select", [v.co.z == 3 for v in piece.data.vertices])
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.bunker.fit()
    assert export() == [{"center": [2, 2.95, -1], "size": [4, 0.1, 2], "rotY": 0, "kind": "floor"}]


def test_a_flat_plane_is_a_floor_thickened_downward(export):
    bpy.ops.mesh.primitive_plane_add(size=4)
    bpy.ops.bunker.fit()
    assert export() == [{"center": [0, -0.05, 0], "size": [4, 0.1, 4], "rotY": 0, "kind": "floor"}]


def modified(kind, **settings):
    piece = block((1, 0, 0), (2, 1, 3))
    modifier = piece.modifiers.new(kind, kind)
    for name, value in settings.items():
        setattr(modifier, name, value)
    return piece


def solidified():
    piece = making.mesh([(0, 0, 0), (4, 0, 0), (4, 0, 3), (0, 0, 3)], [(0, 1, 2, 3)])
    piece.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.5
    return piece


def models():
    source = making.collection(excluded=True)
    block((0, 0, 0), (1, 1, 3), into=source)
    making.box((50, 0, 0), into=source).bunker_enabled = False
    return source


def curve():
    bpy.ops.curve.primitive_bezier_circle_add()
    obj = bpy.context.view_layer.objects.active
    obj.data.extrude = 1.5
    return obj


def grouped():
    parent = empty()
    block((0, 0, 0), (1, 1, 3)).parent = block((3, 0, 0), (4, 1, 3)).parent = parent
    return parent


@pytest.mark.parametrize(
    ("make", "size"),
    [
        (lambda: modified("ARRAY", count=5), [5, 3, 1]),
        (lambda: modified("MIRROR"), [4, 3, 1]),
        (solidified, [4, 3, 0.5]),
        (lambda: making.scatter(models(), [(0, 0, 0), (6, 0, 0)]), [7, 3, 1]),
        (lambda: making.instance(models(), scale=(3, 1, 1)), [3, 3, 1]),
        (curve, [2, 3, 2]),
        (grouped, [4, 3, 1]),
    ],
)
def test_a_piece_is_fitted_as_it_looks(export, make, size):
    fit(make())
    assert export()[0]["size"] == pytest.approx(size, abs=0.01)


def test_nothing_to_fit():
    with pytest.raises(RuntimeError, match="Select a model"):
        fit(empty())


def test_meshes_and_cube_empties_convert_in_place(export):
    wall = block((0, 0, 0), (1, 1, 1), "Wall")
    proxy = block((0, 0, 0), (4, 1, 3), "UBX_Wall_01")
    proxy.data.transform(Matrix.Rotation(0.4, 4, "Z"))
    proxy.modifiers.new("Split", "EDGE_SPLIT")
    expected = to_game([vertex.co for vertex in proxy.data.vertices])
    cube = empty((5, 0, 0), scale=(2, 1, 3), name="door-colonly")
    cube.empty_display_type, cube.empty_display_size = "CUBE", 0.5
    child = empty((1, 0, 0))
    child.parent = cube
    bpy.ops.mesh.primitive_cylinder_add()
    select(proxy, cube, bpy.context.view_layer.objects.active)
    bpy.ops.bunker.convert(kind="TOP")
    first, second = export()
    assert same_corners(corners(first), expected)
    assert second == {"center": [5, 0, 0], "size": [2, 3, 1], "rotY": 0, "kind": "top"}
    assert bpy.data.objects["UBX_Wall_01"].parent == wall
    assert bpy.data.objects["Cylinder"].bunker_kind == "NONE"
    assert child.matrix_world.translation[:] == pytest.approx((7, 0, 0))


def test_a_tilted_box_converts_and_is_then_refused(export):
    piece = block((0, 0, 0), (4, 1, 3))
    piece.rotation_euler.x = 0.4
    select(piece)
    bpy.ops.bunker.convert()
    with pytest.raises(RuntimeError, match='"Piece" is tilted'):
        export()


def test_what_is_no_box_is_not_converted():
    bpy.ops.mesh.primitive_monkey_add()
    with pytest.raises(RuntimeError, match='"Suzanne" is not a box'):
        bpy.ops.bunker.convert()
