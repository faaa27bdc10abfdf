import os
from dataclasses import replace

import numpy as np
import pytest

from addon.checks.maps import cover_map, reach_map
from addon.checks.probe import Probe
from addon.checks.run import check_level
from addon.core.avatar import GAME
from addon.core.jobs import finish
from addon.core.kinds import Kind
from addon.core.level import Box, Level
from addon.core.witness import Ray
from addon.simulation.bodies import apart
from addon.simulation.world import Ground, World
from tests import reference
from tests.checks.rooms import FAULTS, build

SEEDS = range(int(os.environ.get("BUNKER_SEEDS", 4)))
span = Box.spanning


def check(probe):
    return finish(check_level(probe))


def codes(*boxes, spawn=(0, 0, 30), **world):
    return [finding.code for finding in check(Probe(World(Level.of(boxes), **world), spawn))]


def goes_wrong(probe, finding):
    """Replays a witness, and judges it by what its code promises."""
    level, avatar, witness, rows = probe.level, probe.avatar, finding.witness, list(finding.rows)
    if isinstance(witness, Ray):
        origin, way = np.array([witness.origin]), np.array([witness.direction])
        blocked = reference.shoot(level, origin, way)[1][0] < witness.length
        line = origin + way * np.linspace(0, witness.length, 99)[:, None]
        near = all(level.distances(row, line).min() < avatar.radius / 10 for row in rows)
        return near and blocked == (finding.code == "invisible-wall")
    path = witness.path(probe.world.mover)
    wished = np.sum(
        [np.multiply(m.velocity, m.frames / avatar.rate) for m in witness.moves], axis=0
    )
    moved = (path[-1] - path[0])[::2]
    held_up = np.linalg.norm(wished - moved) > avatar.radius / 2
    sides = np.sign(level.box(rows[0]).local(path[[0, -1]])[:, ::2]) if rows else None
    return {
        "snag": np.linalg.norm(path[-1] - path[-5]) < avatar.radius / 200,
        "narrow-gap": held_up,
        "invisible-wall": held_up
        and rows
        and level.distances(rows[0], path[-1:]).min() < 1.3 * avatar.radius,
        "low-ceiling": held_up,
        "steep-steps": held_up and path[-1, 1] < probe.high[rows, 1].max(initial=0),
        "low-wall": not held_up
        and rows
        and level.distances(rows[0], path).min() < 0.1 * avatar.radius,
        "uncovered": not held_up and apart(path, finding.point).min() < avatar.radius / 4,
        "tunnel": rows and (sides[0] != sides[1]).any(),
        "floor-gap": path[-1, 1] < path[0, 1] - avatar.step,
        "trap": path[-1, 1] < path[0, 1] - avatar.step and witness.moves[-1].jump,
    }[finding.code]


@pytest.mark.parametrize("seed", range(3 * len(SEEDS)))
def test_a_sound_room_has_no_finding(seed):
    assert [finding.message for finding in check(build(seed))] == []


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found_once_and_shown(fault, seed):
    probe = build(seed + 1000 * list(FAULTS).index(fault), fault)
    found = check(probe)
    assert [finding.code for finding in found] == [fault.split(":")[0]], [f.message for f in found]
    [finding] = found
    if finding.severity != "info" and not finding.demoted:
        assert goes_wrong(probe, finding)
    if finding.code in ("narrow-gap", "low-ceiling", "trap", "unreachable", "invisible-wall"):
        assert finding.fix is None
    else:
        assert finding.fix


def test_the_contracts_door_widths():
    for width, expected in ((3.2, []), (3.19, ["narrow-gap"])):
        assert codes(span((-9, 0, 0), (0, 8, 0.6)), span((width, 0, 0), (12, 8, 0.6))) == expected


def test_a_gap_of_a_millionth_and_a_meant_slit():
    for gap, expected in ((1e-6, ["seam"]), (0.16, []), (0.6, [])):
        assert codes(span((-9, 0, 0), (0, 8, 0.6)), span((gap, 0, 0), (9, 8, 0.6))) == expected


def test_an_exact_rotated_joint_has_a_witness():
    walls = [span((x, 0, 0), (x + 9, 8, 0.6), 0.5236) for x in (-9, 0)]
    [finding] = check(Probe(World(Level.of(walls))))
    assert (finding.code, finding.severity) == ("seam", "error")


def test_ordinary_things_are_no_findings():
    wall = span((-10, 0, 0), (10, 8, 0.6))
    butted = Box(np.array([9.7, 4, 5.6]), np.array([10, 8, 0.6]), 1.5708)
    crate, pillar = (
        span((0, 0, 0.7), (2, 2, 2.7), kind=Kind.SOLID),
        span((-5, 0, 0.7), (-4, 8, 1.7)),
    )
    gentle = [span((20, 0, -9), (26, 0.3 * n, 9 - 2.5 * n), kind=Kind.TOP) for n in range(1, 6)]
    assert codes(wall, butted, crate, pillar, *gentle) == []


def test_a_level_built_high_above_the_plane():
    floor, wall = span((-20, 49, -20), (20, 50, 20), kind=Kind.FLOOR), span((-9, 50, 0), (9, 58, 1))
    assert codes(floor, wall, spawn=(0, 50, 9)) == []


def slab(height, kind):
    return Box(np.array([0, height, 0]), np.array([20, 0.5, 20]), 0.0, kind)


def columns(kind, rise, run):
    return [span((-3, 0, -run * n), (3, rise * n, -run * (n - 1)), kind=kind) for n in range(1, 9)]


TOPS = [span((x, 0, -5), (x + 8, 6, 5), kind=Kind.TOP) for x in (-9, 1)]
CRACKED = [span((x, 9, -9), (x + 10, 10, 9), kind=Kind.FLOOR) for x in (-10, 0.1)]


@pytest.mark.parametrize(
    ("boxes", "spawn", "expected"),
    [
        ([slab(9, Kind.TOP)], None, ["shoot-through"]),
        ([slab(9, Kind.FLOOR)], None, ["shoot-through"]),
        ([slab(20, Kind.FLOOR)], (0, 0, 0), ["shoot-through", "unreachable"]),
        ([slab(5.5, Kind.WALL)], None, ["low-ceiling"]),
        ([slab(7, Kind.SOLID)], None, ["low-ceiling"]),
        ([slab(9, Kind.SOLID)], (0, 0, 0), []),
        ([span((-5, 0, 0), (5, 0.4, 0.6))], None, ["low-wall"]),
        ([span((x, 0, 0), (x + 10, 8, 0.6)) for x in (0, -10)], None, ["snag"]),
        ([span((0, 0, 0), (9, 8, 1))] * 2, None, ["redundant"]),
        (columns(Kind.TOP, 0.4, 0.7), None, ["steep-steps"]),
        (columns(Kind.TOP, 1, 1), (0, 0, 9), ["steep-steps"]),
        (columns(Kind.STEP, 1, 1), (0, 0, 9), []),
        (TOPS, (-5, 6, 0), ["trap"]),
        (TOPS, None, ["trap"]),
        (CRACKED, (-5, 10, 0), ["floor-gap"]),
    ],
)
def test_the_contracts_examples_on_their_own(boxes, spawn, expected):
    assert codes(*boxes, spawn=spawn) == expected


def test_a_jump_across_a_gap_counts_as_a_way():
    def islands(gap):
        floors = [span((x, -1, 20), (x + 20, 0, 40), kind=Kind.FLOOR) for x in (-10, 10 + gap)]
        return codes(*floors, ground=Ground(None))

    assert (islands(6), islands(40)) == ([], ["unreachable"])


def test_a_ground_ray_that_starts_below_the_feet_is_held_at_them():
    floor = span((-40, 0, -40), (40, 1, 40), kind=Kind.FLOOR)
    assert codes(floor, spawn=(0, 1, 0), avatar=replace(GAME, ray_drop=9)) == []


def test_an_empty_level_and_a_spawn_over_nothing():
    assert codes() == []
    assert codes(span((0, 0, 0), (1, 8, 9)), ground=Ground(None)) == ["unchecked"]


def classes_at(floor_map, *points):
    return [
        floor_map.legend[floor_map.classes[np.linalg.norm(floor_map.feet - p, axis=1).argmin()]]
        for p in points
    ]


def test_the_maps():
    ring = [span((-9, 0, z), (9, 8, z + 1)) for z in (-9, 8)] + [
        span((x, 0, -9), (x + 1, 8, 9)) for x in (-9, 8)
    ]
    low = span((14, 0, -9), (15, 4, 9))
    probe = Probe(World(Level.of([*ring, low])), (0, 0, 14))
    assert classes_at(finish(reach_map(probe)), (0, 0, 0), (0, 0, -14)) == [
        "Out of reach",
        "Reachable",
    ]
    cover = finish(cover_map(probe, np.array([20, 5.7, 0])))
    assert classes_at(cover, (0, 0, 0), (12, 0, 0), (18, 0, 5)) == [
        "Hidden",
        "Partly exposed",
        "Exposed",
    ]
