"""Telling from a model that the avatar is the wrong size."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from addon.checks import proportions
from addon.checks.suitability import misfit
from addon.core.avatar import GAME, METRIC
from addon.core.triangles import NO_TRIANGLES
from addon.scene.files import loading
from addon.scene.reading import pieces
from tests.fitting import levels, props, shapes

GAME_UNITS = 3.45  # in a metre


def hall(height, door=(1.2, 2.2)):
    wide, high = door
    return shapes.skin(
        ((-25, -0.3, -25), (25, 0, 25)),
        ((-10, height, -15), (10, height + 0.5, 15)),
        ((-10, 0, -15), (10, height, -14.5)),
        ((-10, 0, -15), (-9.5, height, 15)),
        ((9.5, 0, -15), (10, height, 15)),
        ((-10, 0, 14.5), (-wide / 2, height, 15)),
        ((wide / 2, 0, 14.5), (10, height, 15)),
        ((-10, min(high, height - 0.01), 14.5), (10, height, 15)),
    )


def advice(triangles, avatar):
    found = misfit(triangles, avatar)
    return found and (found.preset, found.scale)


def assert_told_every_way(metres):
    assert advice(metres, METRIC) is None
    assert advice(metres * GAME_UNITS, GAME) is None
    assert advice(metres, GAME) == ("METRIC", GAME_UNITS)
    assert advice(metres * GAME_UNITS, METRIC) == ("GAME", 0.289)
    assert advice(metres * 100, METRIC) == (None, 0.01)
    assert advice(metres * 100, GAME) == (None, 0.0345)


@pytest.mark.parametrize(
    "model", [shapes.bunker(), hall(3), hall(18), shapes.soup(*shapes.PLAIN["doorway"])]
)
def test_doors_tell_every_way(model):
    assert_told_every_way(model)


def test_neither_normals_nor_placing_matter():
    model = shapes.placed(shapes.bunker(), 0.7, (500, -40, 90))
    model[::2] = model[::2, ::-1]
    assert_told_every_way(model)


def test_storeys_tell_without_doors():
    garage = hall(3, door=(12, 3))
    assert "storeys are about 3 high" in misfit(garage, GAME).message
    assert advice(garage, METRIC) is None


def test_steps_tell_without_rooms():
    stairs = shapes.skin(*shapes.stairs(12, 0.17, 0.28))
    assert "steps are about 0.17 high" in misfit(stairs, GAME).message
    assert advice(stairs, METRIC) is None
    assert advice(stairs * 100, METRIC) == (None, 0.01)


def test_steps_tell_with_deep_treads_open_risers_or_a_ramp_over_them():
    deep = shapes.skin(*shapes.stairs(8, 0.17, 0.7, 4))
    planks = [((-2, 0.17 * n - 0.02, -0.3 * n - 0.32), (2, 0.17 * n, -0.3 * n)) for n in range(9)]
    ramp = np.array([[(-9, 0.1, 0), (9, 0.1, 0), (0, 2.82, -11.2)]])
    for stairs in (deep, shapes.soup(*planks), np.concatenate([deep, ramp])):
        assert "steps are about 0.17 high" in misfit(stairs, GAME).message
        assert advice(stairs, METRIC) is advice(stairs * GAME_UNITS, GAME) is None


def test_stairs_whose_risers_tell_nothing_tell_by_their_width():
    narrow, wide = (shapes.skin(*shapes.stairs(8, 0.3, 0.4, width)) for width in (1.2, 5))
    assert "stairs are about 1.2 wide, too narrow" in misfit(narrow, GAME).message
    assert advice(wide, GAME) is advice(narrow, METRIC) is None


def test_a_ceiling_tells_without_walls_unless_it_is_a_table_or_a_solid():
    def under(*spans):
        return shapes.soup(((-9, -0.3, -9), (9, 0, 9)), *spans)

    canopy = under(((-6, 3, -6), (6, 3.2, 6)))
    assert "ceilings are about 3 high" in misfit(canopy, GAME).message
    assert advice(canopy, METRIC) is advice(canopy * GAME_UNITS, GAME) is None
    table, dais = ((-8, 2.5, -2), (8, 2.7, 2)), ((-6, 0, -6), (6, 3, 6))
    assert advice(under(table), GAME) is advice(under(dais), GAME) is None


def test_the_tiers_of_a_fir_are_no_ceilings():
    tiers = [
        shapes.prism(8, 1, 0, 1) * (out, 2.2, out) + (0, y, 0)
        for y, out in ((2, 1.7), (3.2, 1.3), (4.4, 0.9))
    ]
    for tier in tiers:
        tier[..., ::2] *= tier[..., 1:2] == tier[..., 1].min()
    fir = np.concatenate([shapes.prism(8, 0.2, 0, 2.5), *tiers])
    assert advice(fir * GAME_UNITS, GAME) is None


def test_an_open_level_tells_by_its_widest_ramp():
    def yard(*widths, rise=3, lift=0):
        ramps = [
            levels.sheet(np.array([[(x, lift, 0), (x, lift + rise, -8)] for x in (at, at + width)]))
            for at, width in zip((-15, 0), widths)
        ]
        return np.concatenate([shapes.soup(((-20, -0.3, -20), (20, 0, 20))), *ramps])

    assert "ramps are about 2.5 wide, too narrow" in misfit(yard(1.5, 2.5), GAME).message
    assert advice(shapes.placed(yard(2), 0.7, (500, -40, 90)), GAME) == ("METRIC", GAME_UNITS)
    assert advice(yard(2), METRIC) is advice(yard(2) * GAME_UNITS, GAME) is None
    beside_a_wide_one, buttress, awning = yard(1.5, 4), yard(2, rise=8), yard(2, lift=7)
    assert advice(beside_a_wide_one, GAME) is advice(buttress, GAME) is advice(awning, GAME) is None
    facet = yard(2)[:-1]  # one triangle of it, as a rock or the land has
    assert advice(facet, GAME) is None


def test_a_tall_hall_is_no_mistake():
    assert advice(hall(30, door=(14, 12)), METRIC) is None


def test_a_great_door_beside_ordinary_steps_is_no_mistake():
    stairs = shapes.skin(*shapes.stairs(12, 0.17, 0.28)) + np.array([18, 0, 0])
    assert advice(hall(18, door=(4, 8)), METRIC)
    assert advice(np.concatenate([hall(18, door=(4, 8)), stairs]), METRIC) is None


def test_a_hatch_or_a_desk_is_no_door():
    hatch = shapes.skin(*shapes.pierced(-0.4, 0.4, 0, 1)) + np.array([0, 0, 20])
    assert advice(np.concatenate([hall(3), hatch]), METRIC) is None
    desk = shapes.skin(
        ((-0.8, 0, 0), (-0.3, 0.7, 0.5)),
        ((0.3, 0, 0), (0.8, 0.7, 0.5)),
        ((-0.8, 0.65, 0), (0.8, 0.75, 0.5)),
    )
    desks = [desk + np.array([x, 0, 0]) for x in (-4, 0, 4)]
    assert advice(np.concatenate([hall(3), *desks]), METRIC) is None


def test_what_tells_nothing_gets_no_warning(scene):
    plain = [shapes.soup(*shapes.PLAIN[name]) for name in ("wall", "floor", "corner", "window")]
    lone = [soup for name, soup in props.every() if name != "arch"]  # which is a doorway
    for model in (
        NO_TRIANGLES,
        levels.hills(),
        levels.rock(around=64),
        shapes.ramp(),
        *plain,
        *lone,
    ):
        for scale in (1, GAME_UNITS):
            assert advice(model * scale, GAME) is advice(model * scale, METRIC) is None


def test_the_advice():
    found = misfit(shapes.bunker(), GAME)
    measured = "The doors are about 2.2 high, too low for an eye height of 5.7. "
    assert found.message == measured + "Use the avatar Person in Metres, or scale the level by 3.45"
    assert found.for_command() == measured + "Try --avatar metric or --scale 3.45"
    assert misfit(shapes.bunker() * 100, METRIC).for_command(100).endswith("Try --scale 1")


def test_an_odd_scale_or_avatar():
    assert advice(shapes.bunker(), replace(GAME, eye=64)) == ("METRIC", 38.8)
    _, scale = advice(shapes.bunker() / 20, METRIC)
    assert advice(shapes.bunker() / 20 * scale, METRIC) is None


def test_only_the_largest_triangles_of_a_dense_model_are_used():
    model = np.concatenate([shapes.bunker(), levels.rock(0.5, 300) + np.array([20, 0.5, 0])])
    assert len(proportions._Model(model).triangles) < len(model) / 2
    assert advice(model, GAME) == ("METRIC", GAME_UNITS)


def real(folder, name):
    return pieces.joined(loading.triangles_of(folder / f"{name}.glb", print, "Y", 1.0))


@pytest.mark.parametrize("name", ["beach", "compound", "island"])
def test_real_buildings_tell_every_way(scene, real_levels, name):
    assert_told_every_way(real(real_levels, name))


@pytest.mark.parametrize("name", ["arena", "dungeon", "inn", "yard", "zdm2"])
def test_real_levels_suit_their_own_avatar(scene, real_levels, name):
    metres = real(real_levels, name)
    assert advice(metres, METRIC) is advice(metres * GAME_UNITS, GAME) is None
    if name not in ("arena", "yard"):  # which have nothing too small for either avatar
        assert advice(metres, GAME) == ("METRIC", GAME_UNITS)


def test_a_pillbox_with_leaning_walls_and_slits(scene):
    assert_told_every_way(real(Path(__file__).parents[1] / "fixtures", "hexagon"))


def test_the_broken_top_of_a_wall_is_no_ramp():
    tops = (0, 2), (-2, 2), (-4, 3)
    top = levels.sheet(np.array([[(x, y, z) for z, y in tops] for x in (0, 1.5)]))
    assert advice(np.concatenate([shapes.soup(((-9, -0.3, -9), (9, 0, 9))), top]), GAME) is None
