"""Rules tell what the materials inside one mesh are, in Blender and on the command line."""

import json

import bpy
import numpy as np
import pytest

from addon import cli
from addon.core.triangles import with_area
from addon.fitting.rules import Rule, Sort, sort_of
from addon.scene.reading import ground, probing
from addon.scene.reading.snapshot import collect
from tests.fitting import shapes
from tests.scene import making
from tests.scene.editing.designer import fit
from tests.scene.editing.test_freshness import stale

ops = bpy.ops.bunker
PARTS = {
    "Brick": [((-2, 0, 0), (2, 3, 0.4))],
    "Chain Link": [((-2, 0, 2), (2, 2, 2.1))],
    "Banner": [((-2, 0, -2), (2, 3, -1.9))],
    "Water": [((3, 0, 0), (4, 0, 1)), ((3, 0, 2), (4, 0, 3))],
    "Lawn": [((-4, 0.2, -2), (-3, 0.2, 2))],
}
RULES = {"chain*": "FENCE", "BANNER": "DECOR", "water": "TRIGGER", "l?wn": "GROUND"}


@pytest.fixture(autouse=True)
def settings(scene):
    scene.bunker.preset, scene.bunker.export_level = "METRIC", True
    return scene.bunker


def painted(parts=PARTS, name="Camp"):
    soups = [with_area(shapes.soup(*spans)) for spans in parts.values()]
    obj = making.model(np.concatenate(soups), name)
    for material in parts:
        obj.data.materials.append(bpy.data.materials.new(material))
    slots = np.repeat(np.arange(len(soups)), list(map(len, soups)))
    obj.data.polygons.foreach_set("material_index", slots.tolist())
    return obj


def add_rules(rules=RULES):
    for pattern, meaning in rules.items():
        ops.add_rule(pattern=pattern, meaning=meaning)


def kinds(piece):
    """Each with where it is along Y."""
    boxes = [obj for obj in piece.children if obj.bunker_kind != "NONE"]
    return sorted((box.bunker_kind, round(box.bunker_position.y, 1)) for box in boxes)


def test_the_first_rule_that_matches_a_name_counts():
    rules = [Rule("", "CLIP"), Rule("wire[1]", "FENCE"), Rule("W*R", "TRIGGER"), Rule("*", "DECOR")]
    assert sort_of(rules, ["Wall", "Wire[1].001"]) == Sort("FENCE")
    assert sort_of(rules, ["", "water.002"]) == Sort("TRIGGER", "water")
    assert sort_of(rules[:3], ["", "Wall"]) == Sort()


def test_each_material_of_one_mesh_gets_what_its_rule_says(reopen):
    camp = painted()
    add_rules()
    fit(camp)
    reopen()
    camp, snapshot = bpy.data.objects["Camp"], collect(bpy.context.view_layer)
    assert kinds(camp) == [("FENCE", -2), ("TRIGGER", -2.5), ("TRIGGER", -0.5), ("WALL", -0.2)]
    assert snapshot.triggers.names == ["Camp Water", "Camp Water.001"]
    assert snapshot.triggers.distances(0, np.array([3.5, 1.65, 0.5])) == 0
    [lawn] = ground.meshes_of(snapshot)
    assert np.ptp(lawn.positions, axis=0).tolist() == [1, 0, 4] and not stale()
    ops.check()
    assert bpy.context.scene.bunker.fit_report.startswith("Plays well")
    ops.remove_rule(index=1)
    assert not bpy.context.scene.bunker.fit_report
    ops.check()
    assert bpy.context.scene.bunker.fit_report.startswith("Plays badly")
    with pytest.raises(RuntimeError, match="no rule at index 3"):
        ops.remove_rule(index=3)


def test_a_change_of_rule_or_of_paint_lists_only_the_pieces_concerned(settings):
    camp = painted({name: PARTS[name] for name in ("Brick", "Chain Link")})
    fit(camp, making.block((9, 0, 0), (12, 1, 3), "Other"))
    add_rules({"nothing": "DECOR"})
    assert not stale()
    add_rules({"chain link": "FENCE"})
    assert stale() == {"Camp": "RULES"}
    ops.refit_changed()
    assert not stale() and kinds(camp) == [("FENCE", -2), ("WALL", -0.2)]
    for face in camp.data.polygons:
        face.material_index = 1 - face.material_index
    settings.rules[0].pattern = "oth*"
    assert stale() == {"Camp": "RULES", "Other": "DECOR"}
    ops.refit_changed()
    assert not stale() and kinds(camp) == [("FENCE", -0.2), ("WALL", -2)]
    assert not bpy.data.objects["Other"].children
    ops.remove_rule(index=0)
    assert stale() == {"Other": "NEW"}


def test_rules_reach_into_instances_and_empties_and_one_box():
    making.block((0, 0, 0), (4, 0.1, 2), "Mesh", kit := making.collection(excluded=True))
    making.block((0, 3, 0), (4, 3.1, 2), "Poster", kit)
    copy, parent = making.instance(kit), making.empty(name="Limit")
    making.block((0, 9, 0), (4, 10, 2)).parent = parent
    add_rules({"poster": "DECOR", "mesh": "FENCE", "limit": "CLIP", "alarm": "TRIGGER"})
    fit(copy, parent)
    assert (kinds(copy), kinds(parent)) == ([("FENCE", 0.1)], [("CLIP", 9.5)])
    alarm = fit(making.block((0, 20, 0), (4, 22, 3), "Alarm"))
    making.select(copy)
    ops.fit()
    assert (kinds(copy), kinds(alarm)) == ([("FENCE", 0.1)], [("TRIGGER", 21)]) and not stale()
    layer = bpy.context.view_layer
    assert "Alarm" not in probing.probe_of(layer, collect(layer)).models


def test_the_command_line_takes_the_same_rules(tmp_path, capfd):
    def run(*words):
        status = cli.main([*map(str, words), "--avatar", "metric"])
        return status, capfd.readouterr().err

    painted()
    model, out, rest = (tmp_path / name for name in ("camp.obj", "a.json", "a.level.json"))
    bpy.ops.wm.obj_export(filepath=str(model))
    rules = [f"--rule={pattern}={meaning.lower()}" for pattern, meaning in RULES.items()]
    status, said = run("fit", model, "-o", out, "--level", rest, *rules, "--rule", "sky=decor")
    assert status == 0 and said.count("No material or object") == 1 and '"sky"' in said
    entries, level = json.loads(out.read_text()), json.loads(rest.read_text())
    assert sorted(entry.get("bunkerKind", entry["kind"]) for entry in entries) == ["fence", "wall"]
    assert [own["name"] for own in level["triggers"]] == ["Camp Water", "Camp Water.001"]
    assert len(level["ground"]) == 1
    rules[-1] = "--rule=lawn=decor"  # so that players stand on the plane, all around the banner
    rest.unlink()
    assert "triggers were left out" in run("fit", model, "-o", out, *rules)[1]
    assert "Plays well" in run("check", out, "--model", model, *rules)[1]
    assert "Plays badly" in run("check", out, "--model", model, rules[-1])[1]
    for words, message in [
        (("fit", model, "--rule", "sky"), "PATTERN=MEANING"),
        (("fit", model, "--rule", "sky=air"), "decor, fence"),
        (("fit", model, "--rule", "*=decor"), "leave nothing"),
        (("check", out, *rules), "--model"),
    ]:
        status, said = run(*words)
        assert status == 2 and message in said
