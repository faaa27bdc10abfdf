"""A Ramp is one collider in the scene, and boxes everywhere else."""

import json
import math
from itertools import pairwise
from pathlib import Path

import bpy
import jsonschema
import numpy as np
import pytest

import build
from addon import cli
from addon.core import axes
from addon.core.avatar import GAME, METRIC
from addon.core.level import Level
from addon.core.ramps import Ramp, expand
from addon.scene import results
from addon.scene.editing import freshness
from addon.scene.reading import cache
from addon.scene.reading.snapshot import collect
from addon.scene.stored import is_collider

from . import making
from .making import box, select

ops = bpy.ops.bunker
START, END = (1, 2, 0), (9, 8, 4)


def ramp(start=START, end=END, width=7, **more):
    ops.add_ramp(start=start, end=end, width=width, **more)
    return bpy.context.view_layer.objects.active


def now():
    return cache.current(bpy.context.view_layer)


def ends():
    return np.array([axes.to_blender(own.ramp[:2]) for own in now().ramps])


def colliders():
    return list(filter(is_collider, bpy.data.objects))


def is_near(actual, expected):
    return np.shape(actual) == np.shape(expected) and np.allclose(actual, expected, atol=2e-4)


def written(path):
    return path.read_bytes(), path.with_suffix(".level.json").read_bytes()


def import_afresh(path):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    ops.import_json(filepath=str(path))


def test_it_follows_the_avatar_and_its_fields_with_no_refit(scene):
    obj = ramp(END, START)
    for preset, avatar, more in (("GAME", GAME, ()), ("METRIC", METRIC, ()), ("", METRIC, (1, 9))):
        if preset:
            scene.bunker.preset = preset
        else:
            obj.bunker_thickness, obj.bunker_treads = more
        wanted = Level.of(expand(Ramp(*axes.to_game([START, END]), 7, *more), avatar))
        assert is_near(now().level.corners(), wanted.corners())
        assert np.array_equal(now().level.kinds, wanted.kinds)
    assert colliders() == [obj] and not freshness.find(bpy.context.view_layer, now())


def test_a_drag_gives_what_a_fresh_reading_does():
    first, _, second = ramp(), box(), ramp()
    kept = now()
    for obj, size in ((first, (20, 5, 7)), (second, (6, 9, 1)), (first, (5, 5, 0.3))):
        obj.bunker_size = size
        fresh = collect(bpy.context.view_layer)
        assert now() is kept and np.array_equal(kept.level.corners(), fresh.level.corners())
        assert np.array_equal(kept.sources, fresh.sources)


@pytest.mark.parametrize("scale", [(-1, 1, 1), (1, -1, 1), (-1, -1, 1), (1, 1, -1), (-2, 2, 2)])
@pytest.mark.parametrize("applied", [False, True])
def test_mirroring_apply_and_a_later_edit_keep_its_direction(scale, applied):
    obj = ramp()
    obj.parent = making.empty(scale=scale)
    wanted = np.array([sorted(np.multiply([START, END], scale).tolist(), key=lambda p: p[2])])
    if applied:
        select(obj)
        bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM")
        bpy.ops.object.transform_apply()
    assert is_near(ends(), wanted)
    obj.bunker_position[2] += 1
    assert is_near(ends(), np.add(wanted, (0, 0, 1)))


def test_instances_labels_and_the_switch(export):
    kit = making.collection(excluded=True)
    obj = making.link(ramp(thickness=1), kit)
    obj.bunker_group, obj.bunker_surface, obj.bunker_extra = "lift", "steel", '{"loud": 1}'
    making.instance(kit, (50, 0, 0), scale=(-2, 2, 2))
    making.scatter(kit, [(0, 90, 0)])
    assert is_near(ends(), [[(1, 92, 0), (9, 98, 4)], [(48, 4, 0), (32, 16, 8)]])
    assert [own.ramp[2:4] for own in now().ramps] == [(7, 1), (14, 2)]
    labels = {(entry["group"], entry["surface"], entry["loud"]) for entry in export()}
    assert labels == {("Emitter/0.0/lift", "steel", 1), ("Instance/lift", "steel", 1)}
    obj.bunker_enabled = False
    assert not len(collect(bpy.context.view_layer).level)


@pytest.mark.parametrize(
    ("turn", "words", "fix"),
    [((0, 0.2, 0), "tilted", "ENCLOSE"), ((math.pi / 2, 0, 0), "on its side", "UPRIGHT")],
)
def test_one_that_is_not_upright_is_refused_and_mended(export, turn, words, fix):
    ramp((9, 0, 0), (0, 0, 4)).parent = making.empty(degrees=np.degrees(turn))
    with pytest.raises(RuntimeError, match=f'"Ramp" .*{words}'):
        export()
    ops.mend(fix=fix)
    [(foot, head)] = ends()
    assert export() and foot[0] > head[0] + 8


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"end": (9, 9, 0)}, "one height"),
        ({"end": (1, 2, 5)}, "one above the other"),
        ({"width": -1}, "Width"),
        ({"end": (math.nan, 0, 1)}, "finite"),
    ],
)
def test_bad_ends_are_refused(given, words):
    with pytest.raises(RuntimeError, match=words):
        ramp(**given)
    assert not bpy.data.objects


def test_box_operations_refuse_it_by_name(export):
    other, obj = box((0, 50, 0)), ramp((0, 0, 0), (9, 0, 4))
    before = export()
    cut = {"start": (7, -3.5, 0.5), "end": (8, -3.5, 1.5)}
    for operator, given, chosen in (
        (ops.split, {}, [obj]),
        (ops.merge, {}, [other, obj]),
        (ops.cut_opening, cut, [obj]),
        (ops.set_kind, {"kind": "WALL"}, [obj]),
    ):
        select(*chosen)
        with pytest.raises(RuntimeError, match='"Ramp" is a Ramp'):
            operator(**given)
    assert export() == before
    select(other, obj)
    ops.set_kind(kind="TOP")
    assert (other.bunker_kind, obj.bunker_kind) == ("TOP", "SOLID")


@pytest.mark.parametrize("preset", ["GAME", "METRIC"])
def test_a_check_finds_no_fault_in_it_and_no_fix_changes_it(scene, preset):
    scene.bunker.preset = preset
    ramp((4, 0, 0), (14, 0, 3))
    ops.add_marker(role="SPAWN")
    ops.check()
    report = results.of(scene).report
    assert [finding.message for finding in report.found if finding.rows] == []
    assert report.fixed == set(range(len(report.level)))
    box((16.02, 0, 1.5), (4, 7, 3), kind="SOLID")
    before = ends()
    ops.fix_all()
    assert is_near(ends(), before)


def wedge():
    points = [(x, y, z) for x, z in ((0, 0), (-12, 0), (-12, 4)) for y in (-3, 3)]
    return making.mesh(points, [(0, 1, 3, 2), (2, 3, 5, 4), (0, 4, 5, 1), (0, 2, 4), (1, 5, 3)])


def test_a_fitted_model_converts_and_later_fits_leave_it():
    select(piece := wedge())
    ops.auto_fit()
    for _ in range(2):
        ops.convert_to_ramp()
    assert not freshness.find(bpy.context.view_layer, now())
    select(piece)
    ops.auto_fit()
    [obj] = colliders()
    assert obj.parent == piece and not obj.bunker_thickness
    assert is_near(ends(), [[(0, 0, 0), (-12, 0, 4)]])


def test_converting_keeps_the_floor_the_landing_and_a_post(scene):
    scene.bunker.preset = "METRIC"
    blocks = ((-20, -9, -1), (5, 9, 0)), ((-17, -3, 0), (-12, 3, 4)), ((-4, 2, 0), (-3, 3, 3))
    select(wedge(), *(making.block(*corners) for corners in blocks))
    bpy.ops.object.join()
    ops.auto_fit()
    ops.convert_to_ramp()
    boxes = now().level.take(np.flatnonzero(~now().table.is_ramp[now().sources]))
    kept, gone = [(3, 0, 0), (-14, 0, 4), (-3.5, 2.5, 3)], [(-6, 0, 1.9), (-9, -3, 2)]
    gaps = [boxes.distances(slice(None), at).min() for at in axes.to_game(kept + gone)]
    assert max(gaps[:3]) < 0.1 and min(gaps[3:]) > 1


def test_a_ramp_beside_a_fitted_piece_leaves_it_up_to_date():
    select(making.block((10, -6, 0), (20, 6, 3)))
    ops.auto_fit()
    ramp((0, 0, 0), (10, 0, 3))
    assert not freshness.find(bpy.context.view_layer, now())


def test_a_tilted_collider_converts_to_a_slab():
    obj = box((0, 0, 5), (10, 6, 0.5))
    obj.rotation_euler.y, obj.bunker_surface = math.radians(30), "wood"
    ops.convert_to_ramp()
    [(foot, head)] = ends()
    assert colliders() == [obj] and set(now().level.surfaces) == {"wood"}
    assert is_near(head - foot, (-8.6603, 0, 5)) and is_near(obj.bunker_thickness, 0.5774)
    select(making.block((0, 0, 0), (1, 1, 1)))
    with pytest.raises(RuntimeError, match='"Piece" has no slope'):
        ops.convert_to_ramp()


@pytest.mark.parametrize("preset", ["GAME", "METRIC"])
def test_import_gives_ramps_back_and_the_same_bytes(scene, export, path, preset):
    scene.bunker.preset, scene.bunker.export_level = preset, True
    for x in (0, 2):  # the weld makes one box of these, and so shifts the entries
        select(making.block((x, 0, 0), (x + 2, 1, 9)))
        ops.fit()
    random = np.random.RandomState(1)
    for n in range(12):
        start, yaw = random.uniform(-400, 400, 3), random.uniform(0, 7)
        end = np.add(start, (9 * math.cos(yaw), 9 * math.sin(yaw), random.uniform(1, 7)))
        obj = ramp(start, end, random.uniform(4, 9), thickness=n % 2 / 3, treads=n % 3 * 9)
        obj.bunker_surface, obj.scale.x = "wood" * (n % 2), obj.scale.x * (-1) ** (n // 6)
        box(start, kind="SOLID")
    entries, first = export(), written(path)
    rest = json.loads(first[1])
    jsonschema.validate(rest, json.loads((build.ROOT / "addon/level.schema.json").read_text()))
    spans = [(own["firstEntry"], own["entryCount"]) for own in rest["ramps"]]
    assert rest["version"] == 1 and len(spans) == 12
    assert all(entries[at + count]["size"] == [2, 3, 1] for at, count in spans)
    assert all(at + count + 2 == after for (at, count), (after, _) in pairwise(spans))
    import_afresh(path)
    assert sum(obj.bunker_ramp for obj in colliders()) == 12
    export()
    assert written(path) == first


def test_entries_that_no_longer_match_stay_boxes(scene, export, path, capfd):
    scene.bunker.export_level = True
    ramp(), ramp((0, 30, 0), (9, 30, 4))
    entries = export()
    entries[-1]["size"][2] += 1
    entries.insert(0, {"center": [0, 0, 0], "size": [1, 1, 1], "rotY": 0, "kind": "wall"})
    path.write_text(json.dumps(entries))
    import_afresh(path)
    assert "no longer matches the Ramp" in capfd.readouterr().out
    assert is_near(ends(), [[START, END]]) and export() == entries


def test_a_bad_ramp_is_refused_and_a_games_own_field_kept(scene, export, path):
    scene.bunker.export_level = True
    ramp(), export()
    rest = json.loads((beside := path.with_suffix(".level.json")).read_text())
    for field, value in (("width", 0), ("treads", 1.5), ("head", [1]), ("thickness", -1)):
        beside.write_text(json.dumps(rest | {"ramps": [rest["ramps"][0] | {field: value}]}))
        with pytest.raises(RuntimeError, match=f'"ramps": entry 0.*{field}'):
            import_afresh(path)
    beside.write_text(json.dumps(rest | {"ramps": [{"speed": 2}]}))
    import_afresh(path), export()
    assert json.loads(beside.read_text())["ramps"] == [{"speed": 2}]
    ramp()
    with pytest.raises(RuntimeError, match=r"With Ramps.*bunker_extra"):
        export()


def test_the_command_line_makes_it_for_the_avatar_that_is_asked_for(scene, tmp_path, capfd):
    ramp((0, 0, 0), (9, 0, 4))
    eyes = [{"eye": [x, x * 4 / 9 + METRIC.eye - 0.1, 0]} for x in np.arange(1, 8, 0.1)]
    (tmp_path / "eyes.json").write_text(json.dumps(eyes))
    for preset in ("GAME", "METRIC"):
        scene.bunker.preset = preset
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / f"{preset}.blend"))
    for preset in ("GAME", "METRIC"):
        files = [
            str(tmp_path / name) for name in (f"{preset}.blend", "eyes.json", f"{preset}.json")
        ]
        assert cli.main(["push", *files[:2], "--avatar", "metric", "-o", files[2]]) == 0
    assert (tmp_path / "GAME.json").read_text() == (tmp_path / "METRIC.json").read_text()


def test_one_too_far_out_is_refused_by_name(export):
    obj = ramp((0, 0, 0), (9, 0, 4))
    obj.location.x = obj.scale.x = 9e8
    with pytest.raises(RuntimeError, match='"Ramp" has a position or size'):
        export()


def test_too_many_boxes_are_refused(export):
    kit = making.collection(excluded=True)
    making.link(ramp(treads=500), kit)
    making.scatter(kit, [(0, 0, 0)] * 401)
    with pytest.raises(RuntimeError, match='"Emitter › Ramp" goes above the limit'):
        export()


def test_a_file_of_format_4_opens_whole(export, path):
    saved = Path(__file__).parents[1] / "fixtures/format-4"
    bpy.ops.wm.open_mainfile(filepath=f"{saved}.blend")
    assert bpy.data.version[:2] == (4, 2) and bpy.context.scene.bunker.format_version == 4
    entries = export()
    was, now = (json.loads(own.with_suffix(".level.json").read_text()) for own in (saved, path))
    assert [entries[own["firstEntry"]].get("surface") for own in now["ramps"]] == [None, "wood"]
    for own in (*was["ramps"], *now["ramps"]):  # the .blend holds the Ramps, and not their boxes
        del own["firstEntry"], own["entryCount"]
    assert was == now and now["ground"]
