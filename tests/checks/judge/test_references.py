"""The judge on the outside pillboxes, levels and cases, by the command line."""

import json

import numpy as np
import pytest

from addon import cli

pytestmark = pytest.mark.once
BUNKERS = "square", "battered", "pentagon", "hexagon", "octagon", "round"
REFERENCES = [
    *(f"bunkers/{name}" for name in BUNKERS),
    *(f"cases/{name}" for name in ("bridge", "leaning-block", "low-roof", "ramp")),
    "levels/beach",
]


@pytest.fixture
def judged(scene, real_levels, capfd):
    def judged(name, colliders=None):
        model = real_levels.parent / f"{name}.glb"
        scale, avatar = (1, "metric") if name.startswith("cases") else (3.45, "game")
        [spawn] = json.loads(model.with_suffix(".routes.json").read_text())["spawns"]
        given = (
            "--model",
            model,
            "--scale",
            scale,
            "--avatar",
            avatar,
            "--spawn",
            *np.multiply(spawn, scale),
        )
        capfd.readouterr()
        cli.main(
            [
                "check",
                str(colliders or model.with_suffix(".reference.json")),
                "--json",
                *map(str, given),
            ]
        )
        said = capfd.readouterr()
        return {own["code"] for own in json.loads(said.out) if own.get("reason")}, said.err

    return judged


@pytest.mark.parametrize("name", REFERENCES)
def test_a_reference_plays_well(judged, name):
    codes, said = judged(name)
    assert not codes and "Plays well" in said


@pytest.mark.parametrize("name", BUNKERS)
def test_a_reference_with_a_slit_plugged_or_a_wall_gone(judged, real_levels, path, name):
    entries = json.loads((real_levels.parent / f"bunkers/{name}.reference.json").read_text())
    # The thinnest walls at eye height are the plates around a slit's throat.
    plate = min(
        (e for e in entries if 4 < e["center"][1] < 7), key=lambda e: (e["size"][2], -e["size"][0])
    )
    plug = plate | {
        "center": [plate["center"][0], 5.6, plate["center"][2]],
        "size": [plate["size"][0], 3, 0.1],
    }
    path.write_text(json.dumps([*entries, plug]))
    assert judged(f"bunkers/{name}", path)[0] == {"sealed-opening"}
    path.write_text(
        json.dumps([e for e in entries if e["rotY"] != plate["rotY"] or e["kind"] != "wall"])
    )
    codes, said = judged(f"bunkers/{name}", path)
    assert "uncovered" in codes and said.startswith("Plays badly")
