"""Ground reaches the level file, comes back from it, and plays alike everywhere."""

import json

import bpy
import jsonschema
import numpy as np
import pytest

from addon import cli
from addon.core import level_file
from addon.core.avatar import Marker
from addon.core.errors import BadInput
from addon.core.ground_mesh import MAX_TRIANGLES
from addon.core.jobs import finish
from addon.scene import results
from addon.scene.files import json_export, loading
from addon.scene.reading import cache, markers, pieces
from addon.scene.reading.laser import Lasers
from addon.scene.reading.snapshot import collect
from addon.simulation.play import Play, describe
from build import ROOT
from tests.scene import making
from tests.terrain import hills

MESH = {"name": "Sand", "positions": [-9, 1, -9, -9, 1, 9, 9, 1, 0], "indices": [0, 1, 2]}
WALL = {"center": [0, 1, -20], "size": [9, 9, 2]}


def ground(soup, name="Sand", surface="", into=None):
    obj = making.model(soup, name, into)
    obj.bunker_role, obj.bunker_surface = "GROUND", surface
    return obj


def world():
    return markers.world_of(bpy.context.view_layer, collect(bpy.context.view_layer))


def spawn(location):
    making.empty(location).bunker_role = "SPAWN"


def warnings(path):
    finish(json_export.export(bpy.context.view_layer, path, (said := []).append))
    return said


def level_text(path):
    bpy.context.scene.bunker.export_level = True
    bpy.ops.bunker.export_json(filepath=str(path))
    return level_file.beside(path).read_text()


def written(path, **fields):
    path.write_text(json.dumps([WALL]))
    level_file.beside(path).write_text(json.dumps({"version": 2} | fields))
    return path


def test_the_file_holds_what_the_preview_plays(path):
    making.box()
    assert json.loads(plain := level_text(path))["version"] == 1 and '"ground"' not in plain
    ground(soup := hills(60), surface="sand").location = 0.123456, 0, 2
    data = json.loads(text := level_text(path))
    jsonschema.validate(data, json.loads((ROOT / "addon/level.schema.json").read_text()))
    [mesh] = data["ground"]
    assert (data["version"], mesh["name"], mesh["surface"]) == (2, "Sand", "sand")
    triangles = np.reshape(mesh["positions"], (-1, 3))[mesh["indices"]].reshape(-1, 3, 3)
    assert np.array_equal(world().ground.terrain, triangles) and len(triangles) < 0.7 * len(soup)
    bpy.data.objects["Sand"].hide_viewport = True
    assert level_text(path) == text
    bpy.context.scene.bunker.fit_tolerance = 2
    assert len(world().ground.terrain) < len(triangles) / 2


def test_import_gives_ground_models_and_the_same_bytes(path):
    making.box()
    ground(hills(40), "Zone", "sand").bunker_extra = '{"group": "g", "wet": true}'
    ground(hills(9) + 3000, "Far")
    ground(hills(6), "Tile", into=(kit := making.collection(excluded=True)))
    making.instance(kit, (0, 0, 30), (0, 0, 20), (-1, 1, 1)).name = "A" * 60
    first = level_text(path)
    bpy.ops.bunker.import_json(filepath=str(level_file.beside(path)))
    assert level_text(path) == first  # nothing is doubled
    for _ in range(2):
        loading.new_file()
        bpy.ops.bunker.import_json(filepath=str(path))
        assert level_text(path) == first
    zone = bpy.data.objects["Zone"]
    assert (zone.bunker_role, zone.bunker_surface) == ("GROUND", "sand")


def test_imported_ground_is_simplified_only_once_it_is_edited(path):
    flat = (hills(12) * (1, 0, 1)).round(3)
    mesh = MESH | {"positions": flat.ravel().tolist(), "indices": list(range(3 * len(flat)))}
    bpy.ops.bunker.import_json(filepath=str(written(path, ground=[mesh, mesh | {"name": "B"}])))
    assert np.array_equal(world().ground.terrain, np.vstack([flat, flat]))
    bpy.data.objects["B"].data.vertices[0].co.z += 1
    assert [len(m.indices) < len(flat) for m in world().ground.meshes] == [False, True]


@pytest.mark.parametrize("hidden", [False, True])
def test_inside_nested_and_mirrored_instances(scene, hidden):
    scene.bunker.use_plane = False
    inner, outer = (making.collection(name, excluded=True) for name in ("Inner", "Outer"))
    slope = ground(np.array([[(0, 0, 0), (0, 0, 4), (4, 2, 0)]], float), "Slope", into=inner)
    making.block((0, 0, 0), (1, 1, 1), into=inner)
    slope.location, inner.instance_offset = (1, 0, 0), (1, 0, 0)
    middle = making.instance(inner, (10, 0, 0), into=outer)
    top = making.instance(outer, (0, 0, 5), scale=(-1, 1, 1))
    middle.name, top.name, top.bunker_surface = "Dune", "Coast", "sand"
    assert len(pieces.triangles(bpy.context.view_layer, [top])[top]) == 12  # no fit boxes it
    slope.hide_viewport = top.hide_viewport = hidden
    [mesh] = world().ground.meshes
    assert (mesh.name, mesh.surface) == ("Coast/Dune/Slope", "sand")
    assert world().height((-12, 20, 1)) == pytest.approx(6)
    [(a, b, c)] = mesh.triangles
    assert np.cross(b - a, c - a)[1] > 0


def test_scattered_ground_and_an_instance_that_is_ground():
    kit = making.collection(excluded=True)
    making.scatter(ground(hills(1, 4), into=kit), [(0, 0, 0), (50, 0, 0)])
    making.block((0, 0, 0), (1, 1, 1), into=kit)
    making.instance(kit, (0, 90, 0)).bunker_role = "GROUND"
    found = {mesh.name: len(mesh.indices) for mesh in world().ground.meshes}
    assert found == {"Emitter/Sand": 4, "Instance": 12, "Instance/Sand": 2}


def test_it_carries_stops_shots_and_has_a_surface(scene):
    ground(hills(2) * (1, 0, 1) + (0, 3, 0), surface="sand")
    making.box((0, 9, 3), (4, 1, 8))
    making.empty((0, 20, 3)).bunker_role = "TARGET"
    play = Play(world(), Marker("", (0, 4, 0)), [])
    play.advance(1)
    assert (play.feet[1], play.surface) == (pytest.approx(3), "sand")
    play.fire((0, 7, 0), [(0, -1, 0), (0, 0, -1), (0, 1, 0)])
    assert [shot.outcome for shot in play.shots] == ["blocked", "blocked", "miss"]
    assert describe(play.shots[:1]) == 'Blocked by "Sand" at 4.00' and play.shots[1].box


def test_a_laser_follows_the_ground(scene):
    sand, lasers = ground(hills(2) * (1, 0, 1)), Lasers()
    making.empty((1, 2, 10), (180, 0, 0)).bunker_role = "SHOOTER"
    for height in (0, 4):
        sand.location.z = height
        [shot] = lasers.shots(scene, cache.current(bpy.context.view_layer)).values()
        assert (shot.name, shot.distance) == ("Sand", pytest.approx(10 - height))


def test_the_command_line(path, tmp_path, capfd):
    written(path, ground=[MESH], groundPlane=None)
    shots = [{"origin": [0, 4, 0], "direction": way} for way in ([0, -1, 0], [0, 0, -1], [0, 1, 0])]
    (rays := tmp_path / "shots.json").write_text(json.dumps(shots))
    assert cli.main(["shoot", str(path), str(rays)]) == 0
    on_ground, on_wall, missed = json.loads(capfd.readouterr().out)
    hit = {"index": -1, "distance": 3, "point": [0, 1, 0], "normal": [0, 1, 0], "ground": "Sand"}
    assert (on_ground, on_wall["index"], missed["index"]) == (hit, 0, None)
    assert cli.main(["export", str(path)]) == 0
    assert '"Sand" was left out' in (said := capfd.readouterr().err) and "--level" in said
    assert cli.main(["export", str(path), "--level", str(again := tmp_path / "b.level.json")]) == 0
    assert not capfd.readouterr().err and json.loads(again.read_text())["ground"] == [MESH]
    written(path, groundPlane=0)
    assert cli.main(["export", str(path)]) == 0 and "plane was left out" in capfd.readouterr().err


def test_an_export_names_the_ground_that_it_leaves_out(scene, path):
    making.box()
    ground(hills(2))
    [said] = warnings(path)
    assert '"Sand" was left out' in said and "Level File" in said
    assert results.of(scene).lost_ground in said and not level_file.beside(path).exists()
    with pytest.raises(RuntimeError):
        bpy.ops.bunker.export_with_level(filepath=str(path / "under a file.json"))
    assert not scene.bunker.export_level
    bpy.ops.bunker.export_with_level(filepath=str(path))
    assert json.loads(level_file.beside(path).read_text())["ground"]
    assert not results.of(scene).lost_ground and not warnings(path)


def test_an_export_can_be_stopped_while_it_simplifies(scene, path):
    ground(hills(30))
    scene.bunker.export_level = True
    job = json_export.export(bpy.context.view_layer, path, print)
    assert any(0.1 < progress < 0.9 for progress in job)
    job.close()
    assert not path.exists() and not level_file.beside(path).exists()
    assert 0 < len(world().ground.meshes[0].indices) < len(hills(30))


@pytest.mark.parametrize(
    ("floors", "start", "is_needed"),
    [
        ([], None, True),
        ([], (0, 0, 0), True),
        ([(0, 0, 0)], None, False),
        ([(0, 0, 0)], (0, 0, 0), False),
        ([(0, 0, 0)], (0, -40, 0), True),
        ([(0, 0, 0), (20, 0, 0)], (0, 0, 0), False),
        ([(0, 0, 0), (40, 0, 0)], (0, 0, 0), True),
        ([(0, 0, -5)], (0, 0, 0), True),
        ([(0, 0, -9)], (0, 0, -9), False),
    ],
)
def test_an_export_speaks_of_the_plane_only_if_it_is_stood_on(
    scene, path, floors, start, is_needed
):
    making.box((0, 9, 4), (20, 1, 8))
    for x, y, z in floors:
        making.box((x, y, z - 0.5), (20, 20, 1), kind="FLOOR")
    if start:
        spawn(start)
    assert ["ground plane was left out" in said for said in warnings(path)] == [True] * is_needed
    scene.bunker.use_plane = False
    assert not warnings(path)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"indices": [0, 1, 3]}, '"indices" holds 3 at place 2.*0 to 2'),
        ({"indices": [0, 1, -1]}, '"indices" holds -1'),
        ({"indices": [0, 1, 1.5]}, '"indices" holds 1.5'),
        ({"indices": [0, 1, True]}, '"indices" holds true'),
        ({"indices": [0, 1]}, '"indices" has 2 items'),
        ({"indices": None}, '"indices" is null'),
        ({"positions": [0, 0, np.nan] * 3}, '"positions" holds NaN'),
        ({"positions": [[0, 0, 0]] * 3}, r'"positions" holds \[0, 0, 0\]'),
        ({"indices": [0, 1, 2] * (MAX_TRIANGLES + 1)}, "limit of 500,000"),
    ],
)
def test_a_bad_mesh_in_a_file_is_refused_by_name(path, change, words):
    with pytest.raises(BadInput, match=f'colliders.level.json.*"Sand".*{words}'):
        level_file.read(level_file.beside(written(path, ground=[MESH | change])))


def test_a_bad_model_is_refused_by_name(path):
    making.box()
    sand = ground(hills(2), into=(kit := making.collection(excluded=True)))
    top = making.instance(kit)
    sand.data.vertices[0].co.x = np.nan
    with pytest.raises(RuntimeError, match='Sand" has a vertex at NaN'):
        level_text(path)
    for _ in range(9):
        kit, inner = making.collection(excluded=True), kit
        for _ in range(10):
            making.instance(inner, into=kit)
    top.instance_collection = kit
    with pytest.raises(RuntimeError, match=f'"{top.name}", which is above the limit'):
        level_text(path)
    assert not path.exists()


def test_exports_of_boxes_alone_name_the_ground_and_are_not_held_up_by_it(tmp_path, capfd):
    ground(hills(2), into=(kit := making.kit())).data.vertices[0].co.x = np.nan
    making.instance(kit)
    bpy.ops.wm.save_as_mainfile(filepath=(blend := str(tmp_path / "level.blend")))
    for options in ([], ["--bounds"], ["--pieces", "-o", str(tmp_path / "pieces")]):
        assert cli.main(["export", blend, *options]) == 0
        [said] = [line for line in capfd.readouterr().err.splitlines() if "warning" in line]
        assert 'Ground "Sand"' in said and "level file" in said


def test_in_version_1_ground_is_a_field_of_the_games_own(path):
    rest, said = level_file.read(level_file.beside(written(path, version=1, ground=[MESH])))
    assert not rest.ground and 'Set "version" to 2' in said[0]
    bpy.ops.bunker.import_json(filepath=str(written(path, version=1, ground="grass")))
    assert json.loads(level_text(path)).items() >= {"version": 1, "ground": "grass"}.items()
    ground(hills(2))
    with pytest.raises(RuntimeError, match=r"bunker_extra.*none of ground"):
        level_text(path)
