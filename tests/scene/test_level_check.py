import math

import bpy
import pytest

from addon.scene import results
from tests.fitting.shapes import PLAIN, bunker, skin
from tests.scene import making
from tests.scene.making import box


def check():
    bpy.ops.bunker.check()
    return results.of(bpy.context.scene).report.listed(bpy.context.scene)


def codes():
    return [finding.code for finding in check()]


def messages():
    return [finding.message for finding in check() if finding.severity != "info"]


def two_walls(gap, into=None):
    return [box((x, 0, 4), (10, 1, 8), into=into) for x in (0, 10 + gap)]


def test_the_sample_bunker_is_sound():
    bpy.ops.bunker.add_sample()
    assert [finding.message for finding in check()] == []
    bpy.data.objects["Roof Model"].hide_set(True)
    assert codes() == []


def test_the_sample_bunker_is_sound_after_auto_fit():
    bpy.ops.bunker.add_sample()
    making.select(*bpy.data.objects)
    bpy.ops.bunker.auto_fit()
    assert [finding.message for finding in check()] == []


def auto_fit_all(parent, degrees):
    bpy.context.scene.bunker.preset = "METRIC"
    parent.rotation_euler.z, parent.location.xy = math.radians(degrees), (degrees, -7)
    making.select(*parent.children)
    bpy.ops.bunker.auto_fit()


def put(obj, parent, x, y, z, degrees):
    obj.parent, obj.rotation_mode = parent, "XYZ"
    obj.location, obj.rotation_euler.z = (x, y, z), math.radians(degrees)


WALLS = [(-2, -4, 0, 0), (2, -4, 0, 0), (-2, 4, 0, 180), (2, 4, 0, 180)]
WALLS += [(x, y, 0, 90 * x / 4) for x in (-4, 4) for y in (-2, 2)]
TILES = [(x, y) for x in (-2, 2) for y in (-2, 2)]


@pytest.mark.parametrize("degrees", [0, 33])
def test_a_room_of_auto_fitted_shapes_is_sound(degrees):
    parent = making.empty()
    for name, place in zip(["doorway", "window", *["wall"] * 6], WALLS):
        put(making.model(skin(*PLAIN[name])), parent, *place)
    for x, y in TILES:
        for z in (0, 3.2):
            put(making.model(skin(*PLAIN["floor"])), parent, x, y, z, 0)
    put(making.model(bunker()), parent, 30, 0, 0, 0)
    auto_fit_all(parent, degrees)
    assert messages() == []


@pytest.mark.once
@pytest.mark.parametrize("degrees", [0, 33])
@pytest.mark.parametrize(
    "kit",
    [
        ("Wall_Doorway", "wall_window_open", "wall", "floor_tile_large", 0),
        ("Primitive_Doorway", "Primitive_Window", "Primitive_Wall", "Primitive_Floor", -1),
        ("Wall_Doorway", "Wall_Window_Open", "Wall_Window_Open", "Primitive_Floor", -1),
    ],
)
def test_a_room_of_auto_fitted_real_pieces_is_sound(pieces, kit, degrees):
    door, window, wall, floor, depth = kit
    layout = [*zip([door, window, *[wall] * 6], WALLS), *((floor, (*at, depth, 0)) for at in TILES)]
    parent = making.empty()
    for name, place in [*layout, ("table_medium", (1, 1, 0, 20)), ("barrier", (3, -8, 0, 10))]:
        bpy.ops.import_scene.gltf(filepath=str(next(pieces.glob(f"*/{name}.gl*"))))
        put(bpy.context.selected_objects[0], parent, *place)
    auto_fit_all(parent, degrees)
    assert messages() == []


@pytest.mark.parametrize("gap", [0.05, -0.5])
def test_a_fix_is_one_undo_step(export, gap):
    two_walls(gap)
    assert codes() == ["seam" if gap > 0 else "snag"]
    bpy.ops.ed.undo_push()
    bpy.ops.bunker.fix_finding("EXEC_DEFAULT", True, index=0)
    assert (codes(), len(export()), bpy.data.objects[0].name) == ([], 1, "Wall")
    bpy.ops.ed.undo()
    assert len(export()) == 2


def test_a_joint_between_instances_is_fixed_by_the_weld():
    source = making.collection(excluded=True)
    box((0, 0, 4), (10, 1, 8), into=source)
    for x in (0, 10.05):
        making.instance(source, (x, 0, 0))
    assert codes() == ["seam"]
    bpy.ops.bunker.fix_finding(index=0)
    assert codes() == [] and len(source.objects) == 1 and len(bpy.data.objects) == 3


def test_a_stale_finding_is_not_applied():
    first, _ = two_walls(0.05)
    check()
    first.location.y = 3
    with pytest.raises(RuntimeError, match="changed since the check"):
        bpy.ops.bunker.fix_finding(index=0)


def test_an_accepted_finding_stays_accepted(reopen):
    two_walls(0.05)
    check()
    bpy.ops.bunker.accept_finding(index=0)
    reopen()
    bpy.data.objects[0].name = "Renamed"
    assert codes() == []
    bpy.ops.bunker.clear_accepted()
    assert codes() == ["seam"]


def test_a_bare_model_is_fitted_or_marked_as_decoration():
    piece = making.block((0, 0, 0), (10, 1, 8))
    making.select(piece)
    bpy.ops.bunker.set_role(role="DECORATION")
    assert codes() == []
    bpy.ops.bunker.set_role(role="NONE")
    assert codes() == ["uncovered"]
    bpy.ops.bunker.fix_finding(index=0)
    assert codes() == [] and len(piece.children) == 1


def test_a_sealed_door_and_a_stray_box_are_refitted():
    door = making.model(skin(*PLAIN["doorway"]) * 4)
    making.select(door)
    bpy.ops.bunker.fit()
    for code in ("sealed-opening", "invisible-wall"):
        assert codes() == [code]
        bpy.ops.bunker.fix_finding(index=0)
        assert codes() == [] and len(door.children) == 3
        door.children[1].location.y += 6
