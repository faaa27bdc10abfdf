"""Which triangles are terrain, and how a fit with terrain plays."""

import json

import numpy as np
import pytest

from addon import cli
from addon.core import level_file
from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.triangles import with_area
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.fitting.terrain import terrain_of
from addon.simulation.bodies import Bodies
from addon.simulation.world import Ground, World
from tests.fitting import lands, levels, shapes
from tests.fitting.lands import dunes, field, hut, rolling, round_thing, walls_under

TURN = np.linspace(0, 2 * np.pi, 33)
WAVY = np.add(dunes(), (0, 4, 0))
SKY = round_thing(np.linspace(0, 3.14, 12), TURN, lambda r, a: r)
RADII = np.hypot(SKY[..., :1], SKY[..., 2:])
SKY = 60 * np.where((0, 1, 0), np.cos(RADII), SKY * np.sinc(RADII / np.pi))
NOISE = np.random.default_rng(0).normal(0, 0.01, (17, 17))


def levelled(norm, fall):
    """Level for 7 m, as a round or a square norm measures them, and then that much lower."""
    return field(lambda x, z: (rolling(x, z) + fall) * (norm(x, z) / 4 - 7 / 4).clip(0, 1), 30, 30)


BUILT = {
    "floor": [field(lambda x, z: 0)],
    "rough floor": [field(lambda x, z: NOISE)],
    "rough ramp": [field(lambda x, z: x / 3 + NOISE)],
    "dome": [round_thing(np.linspace(0, 8, 12), TURN, lambda r, a: np.sqrt(81 - r**2))],
    "vault": [field(lambda x, z: np.sqrt(144 - x**2))],
    "winding ramp": [round_thing(np.linspace(4, 10, 7), TURN, lambda r, a: a)],
    "wavy canopy": [WAVY, field(lambda x, z: 0, 30, 1)],
    "thick wavy roof": [WAVY, WAVY - (0, 0.3, 0), field(lambda x, z: 0, 16, 1)],
    "wavy roof with no floor": [WAVY, walls_under(WAVY, 0)],
    "wavy roof over a ramp": [
        field(lambda x, z: rolling(x, z) + x / 2 + 3),
        field(lambda x, z: x / 2),
    ],
    "heap": [dunes() / 4],
    "house": list(levels.two_storeys().values()),
    "bunker": [shapes.weathered(shapes.subdivided(shapes.bunker(), 2))],
}
# The first of each is terrain, and the rest is not.
LANDS = {
    "dunes": [dunes()],
    "coarse": [dunes(16, 6)],
    "fine": [dunes(16, 100)],
    "hillside": [field(lambda x, z: rolling(x, z) + x / 3)],
    "with a level patch": [field(lambda x, z: rolling(x, z) * (np.hypot(x, z) - 3).clip(0, 1))],
    "with a levelled hilltop": [levelled(np.hypot, -3)],
    "with buildings": [dunes(), hut(), shapes.placed(shapes.ramp(), 1, (-3, 0, 0))],
    "plateau": [field(lambda x, z: rolling(x, z) + 4 * (7 - np.hypot(x, z)).clip(0, 1), 22, 33)],
    "slab": [dunes(), dunes() - (0, 0.5, 0)],
    "block": [WAVY, walls_under(WAVY, 0), field(lambda x, z: 0)],
    "in water": [field(lambda x, z: rolling(x, z) + x / 2), field(lambda x, z: -3.5, 40, 1)],
    "under a sky": [dunes(), SKY],
}


@pytest.mark.parametrize("name", BUILT)
def test_what_is_built_is_no_terrain(name):
    assert not terrain_of(with_area(np.concatenate(BUILT[name])), METRIC).ground.any()


@pytest.mark.parametrize("name", LANDS)
def test_rolling_ground_is_terrain_whatever_its_order_winding_place_and_unit(name):
    soup, rng = np.concatenate(LANDS[name]), np.random.default_rng(0)
    wanted = np.arange(len(soup)) < len(LANDS[name][0])
    assert np.array_equal(terrain_of(soup, METRIC).ground, wanted)
    order = rng.permutation(np.r_[: len(soup), : len(soup) : 3])  # some are doubled
    mixed = rng.permuted(np.tile([0, 1, 2], (len(order), 1)), axis=1)
    soup = shapes.placed(soup[order[:, None], mixed], 0.7, (300, -40, 9), 5).astype(np.float32)
    assert np.array_equal(terrain_of(soup.astype(float), GAME).ground, wanted[order])


def test_a_floor_and_a_ramp_that_share_its_vertices_are_no_terrain():
    land = field(lambda x, z: rolling(x, z) * (8 - x).clip(0, 1))
    ramp, landing = (
        np.add(field(height, 4, 4), offset)
        for height, offset in ((lambda x, z: x / 4, (10, 0.5, 0)), (lambda x, z: 1, (14, 0, 0)))
    )
    found = terrain_of(np.concatenate([land, ramp, landing]), METRIC).ground
    assert found[: len(land)].all() and not found[len(land) :].any()


def test_a_leaning_house_that_shares_its_vertices_is_no_terrain():
    def height(x, z):
        out = np.maximum(np.abs(x), np.abs(z))
        return rolling(x, z) * (out - 3).clip(0, 1) + 3 * (3 - out).clip(0, 1)

    soup = field(height)
    found, out = terrain_of(soup, METRIC).ground, np.abs(soup.mean(axis=1)[:, ::2])
    assert found[out.max(axis=1) > 3].all()
    assert not found[(out.max(axis=1) < 3) & (out.min(axis=1) < 2)].any()


def test_a_wide_floor_among_hills_is_a_floor():
    soup = field(lambda x, z: rolling(x, z) * (np.hypot(x, z) - 6).clip(0, 1), 24, 24)
    found, out = terrain_of(soup, METRIC).ground, np.linalg.norm(soup.mean(axis=1), axis=1)
    assert found[out > 7.5].all() and not found[out < 5].any()


@pytest.mark.parametrize("yaw", [0, 0.7])
@pytest.mark.parametrize(
    ("norm", "fall", "has_walls"),
    [(np.hypot, 3, False), (lambda *at: np.abs(at).max(axis=0), -3, False), (np.hypot, -3, True)],
    ids=["in a hollow", "square", "walled"],
)
def test_levelled_land_is_a_floor_if_one_box_fits_it_or_walls_stand_on_its_edge(
    norm, fall, has_walls, yaw
):
    soup = levelled(norm, fall)
    is_level = (soup[..., 1] == 0).all(axis=1)
    a, b = np.stack([soup[is_level], np.roll(soup[is_level], 1, axis=1)]).reshape(2, -1, 3)
    walls = np.stack([a, b, np.add(b, (0, 3, 0))], axis=1)[has_walls & (norm(a[:, 0], a[:, 2]) > 5)]
    found = terrain_of(shapes.placed(np.concatenate([soup, walls]), yaw), METRIC).ground
    assert np.array_equal(found[: len(soup)], ~is_level)


def played(soup, takes_ground):
    fit = finish(auto_fit([Piece("Land", soup, takes_ground=takes_ground)], Config(METRIC), 0.0))
    return fit, Bodies(World(fit.welded.level, METRIC, Ground(None, fit.ground[0])))


def end_of(bodies, *stops):
    stops = [(x, bodies.world.height((x, 9, z)), z) for x, z in stops]
    return bodies.path(bodies.walk(*stops, wait=0.5))[-1]


def test_terrain_takes_no_boxes_and_the_verdict_stands_on_it():
    fit, bodies = played(np.concatenate([dunes(), hut()]), True)
    assert fit.is_good and fit.verdict.reach > 0.99 and len(fit.welded.level) <= 4
    assert fit.plane is None and "triangles of Ground" in fit.summary
    assert end_of(bodies, (-6, 4.5), (7, 4.5))[0] == pytest.approx(2.7, abs=0.15)


def test_no_box_of_a_slabs_sides_comes_up_through_its_ground():
    top, x = dunes(), np.random.default_rng(0).uniform(-7.9, 7.9, (2000, 3))
    skirts = walls_under(top, -1)
    fit, bodies = played(np.concatenate([top, skirts, top - (0, 0.5, 0)]), True)
    heights = bodies.world.heights(x * (1, 0, 1) + (0, 2, 0))
    assert (heights - rolling(x[:, 0], x[:, 2])).max() < METRIC.step and len(fit.boxes[0]) < 80


@pytest.mark.parametrize("rise", [1.7, 6.0])
def test_nobody_walks_up_a_cliff(rise):
    _, bodies = played(lands.bluff(rise), True)
    for z in np.linspace(-6, 6, 9):
        assert end_of(bodies, (-3, z), (4, z))[0] < 0.5
        x, y, z = end_of(bodies, (4, z), (-3, z))
        assert x < -2 and y == pytest.approx(rolling(x, z), abs=0.2)


def test_without_ground_the_boxes_carry_below_the_plane():
    fit, bodies = played(dunes(9, 9), False)
    assert fit.has_terrain == [True] and not len(fit.ground[0]) and fit.plane is None
    x, z = np.random.default_rng(0).uniform(-4, 4, (2, 300))
    heights = bodies.world.heights(np.column_stack([x, 0 * x + 2, z]))
    assert np.abs(heights - rolling(x, z)).max() < METRIC.step


def obj_file(path, soup):
    lines = [f"v {x} {y} {z}" for x, y, z in soup.reshape(-1, 3).tolist()]
    lines += [f"f {n} {n + 1} {n + 2}" for n in range(1, 3 * len(soup), 3)]
    path.write_text("\n".join(lines))
    return str(path)


@pytest.mark.once
@pytest.mark.parametrize("others", [[], [hut()]])
def test_the_command_writes_a_level_file_that_passes_its_check(scene, tmp_path, others):
    model = obj_file(tmp_path / "land.obj", np.concatenate([dunes(), *others]))
    boxes, rest = tmp_path / "map.json", tmp_path / "map.level.json"
    options = ["--avatar", "metric", "--strict", "--spawn", "0", "0.2", "0"]
    assert cli.main(["fit", model, "-o", str(boxes), "--level", str(rest), *options]) == 0
    found = level_file.read(rest)[0]
    assert (found.avatar, found.plane, len(found.ground), len(found.spawns)) == (METRIC, None, 1, 1)
    assert bool(json.loads(boxes.read_text())) == bool(others)
    assert cli.main(["check", str(boxes), "--model", model]) == 0


def test_the_command_refuses_a_level_file_that_it_cannot_write(scene, tmp_path, capfd):
    model, out = obj_file(tmp_path / "land.obj", dunes()), str(tmp_path / "map.json")
    for words, message in (
        ([model, "--level", model], "would replace the input"),
        ([model, "--level", out, "-o", out], "would replace the file of"),
        ([model, "--level", out, "--single"], "One box has no level file"),
        ([str(tmp_path), "--level", out], "A kit has no level file"),
        ([model, "--level", str(tmp_path / "other.glb")], "other.glb"),
    ):
        assert cli.main(["fit", *words]) == 2 and message in capfd.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["land.obj"]


@pytest.mark.parametrize(("slope", "has_walls"), [(1.35, False), (2.5, True)])
def test_a_small_patch_of_a_hillside_gets_walls_only_if_it_is_sheer(slope, has_walls):
    def height(x, z):
        return rolling(x, z) / 2 + slope * x.clip(0, 0.5) * ((2.5 - np.abs(z)) / 2).clip(0, 1)

    piece = Piece("", field(height, 16, 32), takes_ground=True)
    assert bool(finish(auto_fit([piece], Config(METRIC))).boxes[0]) == has_walls
