"""The Ground that Auto-Fit makes belongs to its piece, as its boxes do."""

import json

import bpy
import numpy as np
import pytest

from addon import cli
from addon.core import glb, level_file
from addon.core.jobs import finish
from addon.scene.editing import freshness, in_place
from addon.scene.files import glb_export, json_export
from addon.scene.reading import cache, ground, pieces
from addon.scene.reading.snapshot import collect
from addon.simulation.world import Ground
from tests.fitting import lands
from tests.scene import making
from tests.scene.editing.designer import fit, shift_vertices

ops = bpy.ops.bunker
HUT = lands.hut() - (2, 0, 2)


@pytest.fixture(autouse=True)
def settings(scene):
    own = bpy.context.scene.bunker
    own.preset, own.use_plane, own.export_level = "METRIC", False, True
    return own


@pytest.fixture(params=["alone", "with a hut"])
def land(request, settings):
    parts = [lands.dunes(9), *[HUT] * (request.param != "alone")]
    return fit(making.model(np.concatenate(parts), "Land"))


def meshes():
    return ground.meshes_of(collect(bpy.context.view_layer))


def listed():
    layer = bpy.context.view_layer
    return {item.name: item.reason for item in freshness.find(layer, cache.current(layer))}


def lies_on(*objects):
    """Whether the Ground is just where these have their terrain, which is their first faces."""
    soups = pieces.triangles(bpy.context.view_layer, list(objects)).values()
    points = np.concatenate([soup[:512].mean(axis=1) for soup in soups])
    hits = Ground.of(None, meshes()).cast(np.add(points, (0, 1, 0)), (0, -1, 0))
    return len(meshes()) == len(objects) and np.abs(hits.distances - 1).max() < 0.124


def test_it_reaches_the_level_file_and_not_the_model(land, path):
    assert land.bunker_role == "NONE" and len(land.children) <= 4 and lies_on(land)
    assert not listed() and bpy.context.scene.bunker.fit_report.startswith("Plays well")
    land.bunker_surface = "sand"
    finish(json_export.export(bpy.context.view_layer, path, pytest.fail))
    [mesh] = json.loads(level_file.beside(path).read_text())["ground"]
    assert (mesh["name"], mesh["surface"]) == ("Land", "sand")
    assert len(glb.unpack(finish(glb_export.of_level(bpy.context.view_layer)))[0]["meshes"]) == 1


def test_a_level_with_it_is_checked_played_and_imported(land, path):
    assert ops.check() == {"FINISHED"}
    assert bpy.context.scene.bunker.fit_report.startswith("Plays well")
    ops.export_json(filepath=str(path))
    text = level_file.beside(path).read_text()
    ops.import_json(filepath=str(path))
    assert len(meshes()) == 1
    assert cli.main(["play", str(path), "-o", str(path.with_suffix(".html"))]) == 0
    bpy.data.batch_remove(list(bpy.data.objects))
    ops.import_json(filepath=str(path))
    ops.export_json(filepath=str(path))
    assert level_file.beside(path).read_text() == text


def test_it_is_saved_and_counts_where_a_box_would(reopen):
    group, land = making.empty(name="Map"), making.model(lands.dunes(9), "Land")
    land.parent = group
    fit(group)
    reopen()
    group, land = (bpy.data.objects[name] for name in ("Map", "Land"))
    group.location.x = 7
    assert lies_on(land) and not listed()
    group.hide_render = True
    assert listed()["Map"] == "UNSEEN"
    group.hide_render, group.bunker_group = False, "lift"
    assert listed()["Map"] == "TERRAIN"


def test_it_moves_mirrors_copies_and_goes_with_its_piece(land):
    land.location, land.rotation_euler.z, land.scale.x = (30, 4, 2), 0.7, -1
    assert lies_on(land) and not listed()
    making.select(land)
    bpy.ops.object.transform_apply()
    assert lies_on(land) and not listed()
    making.select(*land.children, land)
    bpy.ops.object.duplicate()
    (copy := bpy.data.objects["Land.001"]).location.y += 40
    assert lies_on(land, copy) and not listed()
    bpy.data.objects.remove(land)
    assert lies_on(copy)


def test_a_refit_replaces_it(land):
    shift_vertices(land, (0, 0, 1))
    land.scale.z = 1.2
    assert listed() == {"Land": "CHANGED"}
    ops.refit_changed()
    assert lies_on(land) and not listed()
    making.select(land)
    ops.set_fit(mode="HAND")
    assert lies_on(land) and not listed()
    ops.set_fit(mode="ONE_BOX")
    assert not meshes()


def test_the_designers_mark_wins(land):
    land.bunker_role = "GROUND"
    [mesh] = meshes()
    assert listed() == {"Land": "DECOR"}
    ops.refit_changed()
    assert not listed() and not land.children and land.bunker_role == "GROUND"
    assert np.array_equal(meshes()[0].triangles, mesh.triangles)
    land.bunker_role = "DECORATION"
    assert not meshes()


def test_it_is_instanced_and_scattered():
    kit = making.collection()
    land = fit(making.model(lands.dunes(9), "Land", kit))
    copy = making.instance(kit, (40, 0, 3), (0, 0, 30))
    assert lies_on(land, copy) and not listed()
    bpy.data.objects.remove(copy)
    making.scatter(land, [(40, 0, 3)])
    own, scattered = sorted((mesh.triangles for mesh in meshes()), key=np.mean)
    assert np.allclose(scattered - own, (40, 3, 0), atol=2e-4)


def test_level_file_lists_only_the_pieces_with_terrain(settings, path):
    land = making.model(lands.dunes(8, 8), "Land")
    fit(land, making.model(HUT, "Hut"))
    settings.export_level = False
    assert listed() == {"Land": "TERRAIN"}
    finish(json_export.export(bpy.context.view_layer, path, (said := []).append))
    assert "Out of date" in said[0] and 'The Ground "Land" was left out' in said[1]
    ops.refit_changed()
    assert not listed() and not meshes() and len(land.children) > 10
    settings.export_level = True
    assert listed() == {"Land": "TERRAIN"}
    record = land.bunker_record
    land.bunker_record = json.dumps(json.loads(record)[:12])  # as version 1.1 wrote it
    assert not listed()
    land.bunker_record = record
    ops.refit_changed()
    assert not listed() and meshes() and not land.children


def test_it_is_one_undo_step():
    making.select(making.model(lands.dunes(9), "Land"))
    bpy.ops.ed.undo_push()
    ops.auto_fit("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert not meshes()
    making.bring_back(bpy.ops.ed.redo)
    assert lies_on(bpy.data.objects["Land"])


def test_ground_in_an_instance_is_among_a_fits_surroundings():
    kit = making.collection(excluded=True)
    making.model(lands.dunes(), "Land", kit).bunker_role = "GROUND"
    making.instance(kit)
    hut = making.model(HUT, "Hut")
    near, land = in_place.surroundings(bpy.context.view_layer, {hut: HUT}, [], False)
    assert 100 < len(near) == len(land) < 512
    fit(hut)
    assert bpy.context.scene.bunker.fit_report.startswith("Plays well")
