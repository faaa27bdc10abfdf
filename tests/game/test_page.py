"""The play-test page, in real Chromium."""

import json
import os
import shutil

import bpy
import pytest

from tests.game import node

pytestmark = pytest.mark.once

AWKWARD = '"A"</script><!-- @level@ $&'


@pytest.fixture
def play(scene, tmp_path):
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.skip("install Chromium, or set CHROMIUM to it")
    bpy.ops.bunker.add_sample()
    bpy.data.objects["Wall Left of Slit"].name = scene.name = AWKWARD

    def play(packages):
        page = tmp_path / "page.html"
        bpy.ops.bunker.play_in_browser(filepath=str(page))
        given = {"file": str(page), "program": program, "screenshot": str(tmp_path / "page.png")}
        return node.run("browser.js", given | {"packages": packages and str(packages)})

    return play


@pytest.mark.parametrize("source", ["cdn", "folder"])
def test_walking_and_shooting_in_the_sample_bunker(play, scene, source):
    scene.bunker.three_folder = str(node.FOLDER) if source == "folder" else ""
    seen = play(node.PACKAGES if source == "cdn" else None)
    assert (seen["errors"], seen["notice"], seen["title"]) == ([], "Click to play", AWKWARD)
    pins = json.loads((node.FOLDER / "package.json").read_text())["devDependencies"]
    pinned = {f"{name}@{pins[name]}" for name in ("three", "three-mesh-bvh")}
    assert set(seen["fetched"]) == (pinned if source == "cdn" else set())
    assert seen["throughDoor"] == pytest.approx([-6, 5.7, -6.9])
    assert seen["atWall"] == pytest.approx([0, 5.7, 11.1])
    assert seen["shotAtWall"] == f'Blocked by "{AWKWARD}" at 1.60'
    assert seen["shotAtSlit"].startswith('Hit "Target at Slit"') and seen["orbit"]


def test_the_page_says_when_three_cannot_load(play):
    assert play(None)["notice"].startswith("three.js could not be loaded from cdn.jsdelivr.net")
