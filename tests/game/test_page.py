"""The play-test page, in real browsers."""

import json
import math

import bpy
import numpy as np
import pytest

from addon.scene import results
from tests.game import node
from tests.scene import making
from tests.terrain import hills

pytestmark = pytest.mark.once

AWKWARD = '"A"</script><!-- @level@ $&'


@pytest.fixture
def play(scene, tmp_path, chromium):
    bpy.ops.bunker.add_sample()
    bpy.data.objects["Wall Left of Slit"].name = scene.name = AWKWARD

    def play(scenario, program=chromium):
        bpy.ops.bunker.play_in_browser(filepath=(page := str(tmp_path / "page.html")))
        given = {"file": page, "program": program, "packages": str(node.PACKAGES)}
        return node.run("browser.js", given | {"scenario": scenario}, screen=program != chromium)

    return play


@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_the_sample_bunker_from_a_stand_in_for_the_cdn(play, browser, request):
    seen = play("walk", request.getfixturevalue(browser))
    assert (seen["errors"], seen["notice"], seen["title"]) == ([], "Click to play", AWKWARD)
    pins = json.loads((node.FOLDER / "package.json").read_text())["devDependencies"]
    assert set(seen["fetched"]) == {f"three@{pins['three']}"}
    assert seen["atDoor"] == pytest.approx([-6, 5.7, -6.9]) and seen["pastDoor"] < -11
    assert seen["where"] == [
        "At -6.00, 0.00, -6.90",
        'On Floor "Floor": concrete',
        'Touching Wall "Door"',
        'Aiming at Wall "Door"',
        'In Trigger "Alarm"',
        'Press E to open "door"',
    ]
    assert seen["fromAfar"] == ["Go up to something that opens, and aim at it", True]
    assert seen["atWall"] == pytest.approx([0, 5.7, 11.1])
    assert (seen["shotAtWall"], seen["afterRespawn"]) == (f'Blocked by "{AWKWARD}" at 1.60', "")
    assert seen["shotAtFloor"] == 'Hit nothing. It passed Floor "Floor", which stops no shots'
    assert seen["legend"] == ["Wall", "Floor", "Step", "Solid", "Fence", "Trigger"]
    assert "Drag look around" in seen["orbitKeys"] and "Click" not in seen["orbitKeys"]


def test_the_mouse_in_a_page_that_needs_no_internet(play, scene):
    scene.bunker.three_folder = str(node.FOLDER)
    seen = play("mouse")
    assert (seen["errors"], seen["fetched"]) == ([], [])
    assert seen["shotAtSlit"].startswith('Hit "Target at Slit"')
    assert (seen["firstClick"], seen["brokenKeys"]) == (None, 0)


def test_the_view_is_even_at_144_hz(play):
    making.box((60, -2, 0.2), (9, 9, 0.4), kind="STEP")
    _, up, ahead = np.transpose(play("fast")["strides"])
    assert ahead == pytest.approx(np.full(len(ahead), -14 / 144))
    assert 0.02 < np.abs(up).max() < 0.03


def test_a_fall_is_reported_reopened_and_replayed_in_blender(play, scene):
    scene.bunker.use_plane, bpy.data.objects["Spawn"].location = False, (0, 0, 0)
    for name in ("Wall Below Slit", "Wall Above Slit", "Wall Right of Slit", AWKWARD):
        bpy.data.objects[name].bunker_enabled = False
    seen = play("fall")
    assert seen["errors"] == [] and len(seen["report"]) < 2000
    bpy.ops.bunker.paste_report(text=seen["report"])
    report = results.of(scene).report
    fall, here = report.listed(scene)
    assert "fell" in fall.message and here.point == (0, 0, 0)
    path = report.path_of(fall.witness)
    assert np.linalg.norm(path - fall.point, axis=1).min() < 1e-3 and path[-1, 1] < -20
    assert path[:, 1].max() > 1 and fall.witness.view == pytest.approx((math.pi, 0.1), abs=1e-3)
    eye, way, marker = np.array(seen["reopened"])
    assert marker == pytest.approx(fall.point) and seen["second"][2] == [0, 0, 0]
    assert eye + way * math.dist(eye, marker) == pytest.approx(marker, abs=0.01)
    air, fell, later = (seen[name].splitlines() for name in ("inTheAir", "report", "later"))
    assert air[1] == fell[1] and fell[1].startswith("Fell out") and later[1].startswith("At")
    assert fell[-1].startswith("#report=")


def test_ground_carries_the_player_and_stops_shots(play, scene):
    scene.bunker.use_plane, bpy.data.objects["Spawn"].location = False, (40, -30, 0)
    bpy.data.objects["Spawn"].rotation_euler.z = 0
    sand = making.model(hills(40) - (0, 5, 0), AWKWARD + "!")
    sand.bunker_role, sand.bunker_surface = "GROUND", "sand"
    seen = play("ground")
    assert seen["errors"] == [] and seen["legend"][-1] == "Ground"
    assert seen["where"][1:] == [
        f'On Ground "{sand.name}": sand',
        f'Aiming at Ground "{sand.name}"',
    ]
    assert seen["shot"].startswith(f'Blocked by "{sand.name}" at')


def test_on_a_phone(play):
    seen = play("touch")
    assert seen["errors"] == [] and seen["notice"].startswith("Drag on the left")
    assert seen["yaw"] == pytest.approx(0.3)
    assert seen["fire"].startswith('Blocked by "Door"') and seen["use"] == 'Opened "door"'
    is_clear, before, after = seen["layout"]
    assert is_clear and before == after


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        ("failing", "three.js could not be loaded from cdn.jsdelivr.net"),
        ("hanging", "Still waiting for three.js from cdn.jsdelivr.net"),
        ("noWebGL", "This browser has no WebGL 2"),
    ],
)
def test_the_page_says_why_it_cannot_start(play, scenario, words):
    cause, advice = play(scenario)["notice"].splitlines()
    assert cause == f"{words}." and len(advice) < 130
