from pathlib import Path

import bpy

from tests.benchmarks import stages

HEXAGON = Path(__file__).parents[1] / "fixtures/hexagon.glb"


def test_each_stage_of_a_pillbox_is_timed_and_can_be_drawn(tmp_path):
    status, times, shapes = stages.traced([HEXAGON, "--scale", 3.45, "-o", tmp_path / "out.json"])
    assert status == 0 and set(stages.STAGES) - set(times) <= {"lattice"}
    assert min(times.values()) > 0 and shapes["slits"]
    for name, field, each in (
        ("skin", "vertices", 1),
        ("regions", "edges", 1),
        ("weld", "polygons", 6),
    ):
        mesh = stages.drawn(name, shapes[name]).data
        assert len(getattr(mesh, field)) == each * len(shapes[name]) > 0
        bpy.data.meshes.remove(mesh)
