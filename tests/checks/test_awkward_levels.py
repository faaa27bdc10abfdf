"""Check Level ends, in bounded memory, on any level and any avatar."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from addon.checks.probe import Probe
from addon.checks.run import check_level
from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import Kind
from addon.core.level import TRIANGLES, Box, Level
from addon.core.reader import read_level
from addon.simulation.world import Ground, World
from build import ROOT
from tests.checks.rooms import build

span = Box.spanning


def check(boxes, avatar=GAME, **more):
    return finish(check_level(Probe(World(Level.of(boxes), avatar), **more)))


def test_stairs_that_end_at_a_slab_jam_until_the_last_step_is_deepened():
    boxes = read_level(ROOT / "tests/vectors/stairs-to-slabs.json")[0].boxes()
    [finding] = check(boxes)
    assert (finding.code, finding.rows) == ("steep-steps", (7, 8))
    assert finding.witness.path(World(Level.of(boxes)).mover)[-1] == pytest.approx([0, 8.75, -8.4])
    boxes[7] = finding.fix.changes[7]
    assert check(boxes) == []


def random_level(rng):
    """Boxes on a coarse lattice, so that many touch, coincide or form stairs."""
    unit = rng.choice([0.3, 1.25, 4])
    boxes = []
    for _ in range(rng.integers(1, 14)):
        low, size = rng.integers(0, 7, 3) * (1, rng.integers(2), 1), rng.integers(1, 9, 3)
        yaw, kind = rng.choice([0, 0, np.pi / 2, rng.random()]), Kind(rng.choice(list(Kind)[:-1]))
        stride = np.array([0, rng.choice([0.3, 1]), rng.integers(3)])
        for n in range(rng.choice([1, 1, 6])):
            shifted = low + stride * n + rng.choice([0, 0, 1e-4, 0.05])
            boxes.append(span(shifted * unit, (shifted + size) * unit, yaw, kind))
    return Level.of(boxes).rounded()


@pytest.mark.parametrize("seed", range(40))
def test_random_levels(seed):
    rng = np.random.default_rng(seed)
    level = random_level(rng)
    odd = [{}, {}, {"gravity": 0.001}, {"step": 0}, {"jump": 0}, {"speed": 0.001}, {"rate": 1}]
    avatar = replace([GAME, METRIC][rng.integers(2)], **odd[rng.integers(len(odd))])
    models = {
        str(n): own[TRIANGLES] + rng.integers(2) for n, own in enumerate(level.corners()[::2])
    }
    world = World(level, avatar, Ground([0.0, None][rng.integers(2)]))
    spawn = [None, (0, 0, 0), (5, 30, 5)][rng.integers(3)]
    for finding in finish(check_level(Probe(world, spawn, models=models if seed % 2 else {}))):
        assert np.isfinite(finding.point).all() and set(finding.rows) <= set(range(len(level)))
        assert not finding.witness or np.isfinite(finding.witness[0]).all()


@pytest.mark.parametrize(("scale", "differs"), [(1, False), (2, False), (0.3, True), (100, True)])
def test_a_level_in_other_units_than_its_avatar(scale, differs):
    probe = build(0)
    boxes = [b._replace(center=b.center * scale, size=b.size * scale) for b in probe.level.boxes()]
    assert ("units" in [finding.code for finding in check(boxes, probe.avatar)]) == differs


def test_a_pit_is_found_on_a_floor_2_km_wide():
    walls = [span((-1000, 0, z), (1000, 9, z + 1)) for z in (-1000, 999)]
    walls += [span((x, 0, -1000), (x + 1, 9, 1000)) for x in (-1000, 999)]
    floors = [
        span((x0, 0, z0), (x1, 4, z1), 0, Kind.SOLID)
        for x0, z0, x1, z1 in [
            (-999, -999, 0, 999),
            (9, -999, 999, 999),
            (-1, -999, 10, 0),
            (-1, 9, 10, 999),
        ]
    ]
    assert "trap" in [finding.code for finding in check(walls + floors, spawn=(500, 4, 500))]


@pytest.mark.once
def test_the_sample_scaled_by_100_takes_under_1_gb():
    code = """if True:
        import os, resource, bpy, addon
        addon.register()
        bpy.ops.bunker.add_sample()
        for obj in [obj for obj in bpy.data.objects if not obj.parent]:
            obj.location, obj.scale = obj.location * 100, obj.scale * 100
        bpy.ops.bunker.check()
        [peak] = [line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line]
        print(peak, flush=True)
        os._exit(0)
    """
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, check=True)
    assert int(done.stdout.split()[-1]) < 2**20
