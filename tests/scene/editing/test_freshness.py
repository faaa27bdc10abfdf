"""Colliders through a day of edits."""

import json
import math
import os
from pathlib import Path

import bpy
import numpy as np
import pytest

from addon import cli
from addon.core.avatar import METRIC
from addon.core.jobs import finish
from addon.core.reader import read_level
from addon.scene import level_check
from addon.scene.editing import autofit, freshness
from addon.scene.reading import pieces
from addon.scene.reading.snapshot import collect
from addon.simulation.bodies import Bodies
from addon.simulation.world import World
from tests.fitting import levels
from tests.fitting.shapes import PLAIN, skin
from tests.scene import making
from tests.scene.editing.test_refit import auto_fit, piece

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture(autouse=True)
def metric(scene):
    scene.bunker.preset = "METRIC"


def stale():
    layer = bpy.context.view_layer
    found = freshness.find(layer, collect(layer))
    return {item.name: item.reason + " edited" * item.is_edited for item in found}


def lengths(export):
    return sorted(round(entry["size"][0], 3) for entry in export())


def walls(count=4):
    row = [piece("wall", (4 * n, 0, 0)) for n in range(count)]
    auto_fit(*row)
    return row


def remodel(obj, name):
    other = making.model(skin(*PLAIN[name]))
    obj.data = other.data
    bpy.data.objects.remove(other)


def taller(obj, factor=1.05):
    obj.data = obj.data.copy()
    for vertex in obj.data.vertices:
        vertex.co.z *= factor
    obj.data.update()


def delete(*objects):
    making.select(*objects)
    bpy.ops.object.delete()


def test_four_walls_are_four_objects_and_one_entry_until_one_moves(export, scene):
    row = walls()
    assert [len(obj.children) for obj in row] == [1] * 4 and lengths(export) == [16]
    row[2].location.y = 5
    assert lengths(export) == [4, 4, 8] and not stale()
    row[2].location.y = 0
    row[0].children[0].bunker_extra = '{"surface": "glass"}'
    assert [entry.get("surface") for entry in export()] == ["glass", None]
    scene.bunker.fit_join = False
    assert lengths(export) == [4] * 4


def test_instances_are_welded_and_a_finding_selects_them(export):
    kit = making.collection()
    auto_fit(making.model(skin(*PLAIN["wall"]), into=kit))
    bpy.context.view_layer.layer_collection.children[kit.name].exclude = True
    placed = [making.instance(kit, (4 * n, 0, 0)) for n in range(3)]
    assert lengths(export) == [12] and not stale()
    report = finish(level_check.check(bpy.context.view_layer))
    assert set(report.roots[0]) == {obj.session_uid for obj in placed}
    taller(kit.objects["Piece"], 2)
    assert stale() == {"Piece": "CHANGED"}
    bpy.ops.bunker.refit_changed()
    assert [entry["size"][:2] for entry in export()] == [[12, 6]]


def test_what_is_out_of_date_and_one_button_for_it(export, reopen):
    first, second, third, fourth = walls()
    making.select(first)
    bpy.ops.object.duplicate()
    bpy.context.object.location.y, bpy.context.object.name = 9, "Copy"
    piece("wall", (0, 20, 0)).name = "New"
    remodel(second, "doorway")
    third.bunker_role = "DECORATION"
    orphan = fourth.children[0].name
    delete(fourth)
    expected = {
        "Copy": "NEW",
        "New": "NEW",
        second.name: "CHANGED",
        third.name: "DECOR",
        orphan: "GONE",
    }
    reopen()
    assert stale() == expected
    before = export()
    bpy.ops.ed.undo_push()
    bpy.ops.bunker.refit_changed("EXEC_DEFAULT", True)
    assert not stale() and max(entry["center"][0] + entry["size"][0] / 2 for entry in export()) == 6
    making.bring_back(bpy.ops.ed.undo)
    assert stale() == expected and export() == before


def test_no_mesh_that_an_undo_step_points_to_is_freed():
    gone, applied = walls(2)
    making.select(*applied.children)
    bpy.ops.object.transform_apply()
    before = {mesh.session_uid for mesh in bpy.data.meshes}
    delete(gone)
    taller(applied)
    bpy.ops.bunker.refit_changed()
    assert len(bpy.data.objects) == 2
    assert before <= {mesh.session_uid for mesh in bpy.data.meshes}


def test_another_avatar_makes_every_piece_out_of_date(scene):
    walls(2)
    scene.bunker.radius = 0.5
    assert set(stale().values()) == {"SETTINGS"}


@pytest.mark.parametrize("name", ["wall", "doorway"])
@pytest.mark.parametrize("scale", [1, 1.5])
@pytest.mark.parametrize("how", ["apply", "origin"])
def test_apply_and_set_origin_are_no_edits(how, scale, name):
    obj = piece(name, (3, 4, 0), 30)
    obj.scale = [scale] * 3
    auto_fit(obj)
    obj.location.x += 7
    if how == "apply":
        bpy.ops.object.transform_apply()
    else:
        bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    obj.location.y += 2
    assert not stale()
    remodel(obj, "window")
    assert stale() == {name: "CHANGED"}
    bpy.ops.bunker.refit_changed()
    assert len(obj.children) == 4


EDITS = {
    "cut": lambda box: bpy.ops.bunker.cut_opening(start=(-0.5, 0, 0), end=(0.5, 0, 2)),
    "retag": lambda box: setattr(box, "bunker_kind", "TOP"),
    "disable": lambda box: setattr(box, "bunker_enabled", False),
    "resize": lambda box: setattr(box, "bunker_size", (1, 1, 1)),
    "delete": delete,
}


@pytest.mark.parametrize("choice", ["keep_colliders", "refit"])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_piece_that_changes_waits_for_the_designer(export, edit, choice):
    obj = piece("wall" if edit == "cut" else "corner")
    auto_fit(obj)
    making.select(obj.children[0])
    EDITS[edit](obj.children[0])
    edited = export()
    assert not stale()
    taller(obj)
    assert stale() == {obj.name: "CHANGED edited"}
    bpy.ops.bunker.refit_changed()
    auto_fit(obj)
    assert export() == edited
    getattr(bpy.ops.bunker, choice)(uid=obj.session_uid)
    assert not stale()
    if choice == "refit":
        assert {(entry["size"][1], entry["kind"]) for entry in export()} == {(3.15, "wall")}
    else:
        auto_fit(obj)
        assert export() == edited and obj.bunker_fit == "HAND"


def test_a_piece_remembers_its_way_and_a_box_its_name_and_order(export):
    door, ramp = piece("doorway"), making.model(levels.shapes.ramp(), "Ramp")
    ramp.location.x = 9
    making.select(door)
    bpy.ops.bunker.fit(padding=0.5)
    making.select(ramp)
    bpy.ops.bunker.ramp_to_steps(rise=0.6)
    door.children[0].name, door.children[0].bunker_order = "Gate", 99
    taller(door, 2)
    taller(ramp, 1.001)
    bpy.ops.bunker.refit_changed()
    assert [entry["kind"] for entry in export()] == ["step"] * 4 + ["wall"]
    assert export()[-1]["size"][1] == 7 and door.children[0].name == "Gate"
    making.select(door)
    bpy.ops.bunker.set_fit(mode="AUTO")
    assert len(door.children) == 3 and not stale()


def test_detail_is_each_pieces_own():
    coarse, fine = (making.model(levels.globe(2.5, 14, 5, 0)) for _ in range(2))
    fine.location.x = 9
    for obj, detail in ((coarse, "COARSER"), (fine, "FINER")):
        making.select(obj)
        bpy.ops.bunker.set_fit(mode="AUTO", detail=detail)
    assert len(coarse.children) < len(fine.children) and not stale()
    coarse.bunker_detail = "NORMAL"
    assert stale() == {coarse.name: "SETTINGS"}


def test_the_boxes_of_deleted_models_can_be_kept(export):
    delete(*walls())
    assert len(stale()) == 4
    bpy.ops.bunker.keep_colliders(which="GONE")
    bpy.ops.bunker.refit_changed()
    assert not stale() and lengths(export) == [16]


def test_a_landing_that_stairs_are_moved_to_is_refitted(export, path):
    parts = {name: making.model(soup, name) for name, soup in levels.two_storeys().items()}
    parts["stairs"].location.y = -3
    auto_fit(*parts.values())
    parts["stairs"].location.y = 0
    assert stale() == {"upper": "MOVED"}
    bpy.ops.bunker.refit_changed()
    export()
    bodies = Bodies(World(read_level(path)[0], METRIC))
    assert bodies.path(bodies.walk((0, 0, 2), (0, 0, -6)))[-1, 1] == pytest.approx(3)


def test_export_names_what_is_stale_and_auto_refit_mends_it(export, scene, tmp_path, capfd):
    taller(walls(1)[0], 2)
    assert export()[0]["size"][1] == 3 and 'Out of date: "wall"' in "".join(capfd.readouterr())
    assert [f.code for f in finish(level_check.check(bpy.context.view_layer)).found] == ["stale"]
    bpy.ops.wm.save_as_mainfile(filepath=(blend := str(tmp_path / "level.blend")))
    scene.bunker.auto_refit = True
    assert export()[0]["size"][1] == 6
    out = ["-o", str(tmp_path / "out.json")]
    assert [cli.main(["export", blend, *more, *out]) for more in ([], ["--strict"])] == [0, 1]


def test_a_fit_that_is_stopped_leaves_nothing(scene):
    row = [piece("doorway", (5 * n, 0, 0)) for n in range(90)]
    job = autofit.refit(bpy.context.view_layer, pieces.of_selection(bpy.context.view_layer, row))
    while len(bpy.data.objects) == len(row):
        next(job)
    job.close()
    assert (len(bpy.data.objects), len(bpy.data.meshes)) == (90, 90)


@pytest.mark.parametrize("deleted", [False, True])
def test_shared_boxes_of_format_1_are_divided_and_export_as_they_did(export, path, deleted):
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / "joined-1.0.blend"))
    export()
    assert path.read_text() == (FIXTURES / "joined-1.0.json").read_text() and not stale()
    objects = bpy.data.objects
    if deleted:
        delete(objects["Row 1"])
    auto_fit(objects["Row 2"], objects["Door"])
    bpy.ops.bunker.refit_changed()
    assert not any(obj.bunker_shared for obj in objects) and not stale()
    row = [entry for entry in export() if abs(entry["center"][2]) < 1]
    assert min(entry["center"][0] - entry["size"][0] / 2 for entry in row) == (2 if deleted else -2)
    assert len(row) == 4 and "TOP" in {obj.bunker_kind for obj in objects["Door"].children}


def test_a_file_of_format_2_opens_whole(export):
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / "format-2.blend"))
    assert bpy.context.scene.bunker.format_version == 2
    assert export() == json.loads((FIXTURES / "format-2.json").read_text())
    assert stale() == {"Changed": "CHANGED", "Edited": "CHANGED edited"}


KINDS_OF_EDIT = (
    *("move", "turn", "scale", "copy", "delete", "remodel"),
    *("apply", "tag", "cut", "undo", "reopen", "refit"),
)


def models():
    return sorted(
        (obj for obj in bpy.data.objects if obj.bunker_kind == "NONE"), key=lambda obj: obj.name
    )


def random_edit(rng, reopen, by_hand):
    obj = models()[rng.integers(len(models()))]
    making.select(obj)
    edit = rng.choice(KINDS_OF_EDIT)
    if edit == "move":
        obj.location.xy = 4 * rng.integers(-2, 3, 2)
    elif edit == "turn":
        obj.rotation_euler.z += rng.choice([math.pi / 2, rng.uniform(0, 6)])
    elif edit == "scale":
        obj.scale = [obj.scale.x * rng.uniform(0.8, 1.3)] * 3
    elif edit == "copy":
        bpy.ops.object.duplicate(linked=bool(rng.integers(2)))
        bpy.context.object.location.y += 8
    elif edit == "delete" and len(models()) > 3 and obj.name not in by_hand:
        bpy.ops.object.delete()
    elif edit == "remodel":
        taller(obj, rng.uniform(0.9, 1.3))
    elif edit == "apply":
        obj.data = obj.data.copy()
        bpy.ops.object.transform_apply()
    elif edit in ("tag", "cut") and obj.children:
        making.select(obj.children[0])
        if edit == "tag":
            bpy.ops.bunker.set_kind(kind="TOP")
        else:
            bpy.ops.bunker.split()
        by_hand.add(obj.name)
    elif edit == "undo":
        bpy.ops.ed.undo_push()
        bpy.ops.object.delete("EXEC_DEFAULT", True)
        bpy.ops.bunker.refit_changed("EXEC_DEFAULT", True)
        making.bring_back(bpy.ops.ed.undo, bpy.ops.ed.undo)
    elif edit == "reopen":
        reopen()
    elif edit == "refit":
        bpy.ops.bunker.refit_changed()


@pytest.mark.parametrize("seed", range(int(os.environ.get("BUNKER_SEEDS", 4)) * 2))
def test_after_any_edits_refit_changed_plays_as_a_fresh_fit(export, path, reopen, seed):
    rng, by_hand = np.random.default_rng(seed), set()
    names = "wall", "wall", "doorway", "window", "corner", "wall"
    auto_fit(*(piece(name, (4 * n - 8, 0, 0)) for n, name in enumerate(names)))
    for _ in range(25):
        random_edit(rng, reopen, by_hand)

    def handiwork():
        boxes = (box for name in sorted(by_hand) for box in bpy.data.objects[name].children)
        return [
            (box.name, box.bunker_kind, box.bunker_position[:], box.bunker_size[:]) for box in boxes
        ]

    def played():
        export()
        bodies, rng = Bodies(World(read_level(path)[0], METRIC)), np.random.default_rng(0)
        starts, ends = rng.uniform((-16, 0, -16), (16, 4, 16), (2, 2000, 3))
        walks = [
            bodies.path(bodies.walk(*pair * (1, 0, 1)))[-1]
            for pair in np.stack([starts, ends], 1)[:20]
        ]
        return np.minimum(bodies.world.walls.cast(starts, ends - starts).distances, 99), np.array(
            walks
        )

    before = handiwork()
    bpy.ops.bunker.refit_changed()
    assert handiwork() == before and set(stale()) <= by_hand
    shots, walks = played()
    others = [obj for obj in models() if obj.name not in by_hand]
    bpy.data.batch_remove([box for obj in others for box in obj.children])
    auto_fit(*others)
    fresh_shots, fresh_walks = played()
    assert np.mean(np.abs(shots - fresh_shots) > METRIC.radius / 2) < 0.005
    assert np.linalg.norm(walks - fresh_walks, axis=1).max() < METRIC.radius / 2
