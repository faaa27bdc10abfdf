"""The judge finds each fault at its place, however small that is beside the level."""

from dataclasses import replace

import numpy as np
import pytest

from addon.checks.judge import shots, walks
from addon.checks.judge.verdict import judge
from addon.checks.probe import Probe
from addon.checks.run import check
from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import Kind
from addon.core.level import Box, Level
from addon.core.mover import Input, State
from addon.simulation.bodies import Bodies, apart
from addon.simulation.crowd import walk_all
from addon.simulation.world import Ground, World
from tests import reference
from tests.checks.judge.buildings import DOOR, SLIT, pillbox
from tests.fitting import levels, shapes

pytestmark = pytest.mark.once

span = Box.spanning


def reasons(probe):
    return finish(judge(probe))[0].reasons


def named(probe):
    return [(f.code, *(probe.level.names[row] for row in f.rows)) for f in reasons(probe)]


@pytest.mark.parametrize(
    "options",
    [{}, {"avatar": GAME}, {"spawn": None}, {"flip": True}, {"flip": True, "spawn": None}],
)
def test_exact_boxes_play_well(options):
    verdict = finish(judge(pillbox(**options)))[0]
    assert (
        verdict.findings == [] and verdict.reach == 1 and verdict.text(11) == "Plays well: 11 boxes"
    )


@pytest.mark.parametrize(
    "options", [{"ground": 45}, {"avatar": GAME, "yaw": 2}, {"flip": True, "spawn": None}]
)
def test_a_plugged_slit_names_its_box_and_replays_the_shot(options):
    [finding] = reasons(probe := pillbox(plug=SLIT, **options))
    assert (finding.code, finding.severity, finding.piece) == ("sealed-opening", "error", "Pillbox")
    origin, way, length = finding.witness
    rows, distances = reference.shoot(probe.level, np.array([origin]), np.array([way]))
    assert (
        (*rows,) == finding.rows and probe.level.names[rows[0]] == "plug" and distances[0] < length
    )
    sound = pillbox(**options).level
    assert reference.shoot(sound, np.array([origin]), np.array([way]))[1][0] > length


@pytest.mark.parametrize(("rise", "expected"), [(0.03, []), (0.09, [("sealed-opening", "sill")])])
def test_a_slit_has_to_be_exact_to_4_cm(rise, expected):
    assert named(pillbox(sill=((-3, 0, -3), (3, 1.45 + rise, -2.5)))) == expected


@pytest.mark.parametrize("spawn", [(30, 0, 30), None])
def test_a_pillbox_filled_solid_on_a_wide_plain(spawn):
    probe = pillbox(ground=45, spawn=spawn, block=((-2.9, 0, -2.9), (2.9, 3, 2.9)))
    first, *others = reasons(probe)
    assert first.code == "cut-off" and "block" in first.message and first.piece == "Pillbox"
    assert apart(probe.path(first.witness)[-1], (0, 0, 0)) > 2.9
    assert {finding.code for finding in others} == {"sealed-opening"}


def test_a_plugged_door_is_found_though_there_is_a_way_round():
    fence = {"fence": ((3, 0, -0.1), (5, 2.5, 0.1)), "far": ((6.2, 0, -0.1), (8, 2.5, 0.1))}
    assert named(pillbox(models=fence, **fence)) == []
    plug = (4.9, 0, -0.05), (6.3, 1, 0.05), Kind.TOP
    assert named(pillbox(models=fence, **fence, plug=plug)) == [("sealed-opening", "plug")]
    assert named(pillbox(models=fence, **fence, plug=(*plug[:2], Kind.CLIP))) == []


@pytest.mark.parametrize("avatar", [METRIC, GAME])
def test_a_plugged_door_cuts_the_room_off(avatar):
    assert named(pillbox(avatar, plug=DOOR))[0] == ("cut-off", "plug")


@pytest.mark.parametrize("kind", [None, Kind.TOP, Kind.FENCE])
def test_a_wall_that_is_missing_or_stops_no_shots(kind):
    wall = kind and ((2.5, 0, -3), (3, 3, 3), kind)
    found = reasons(pillbox(ground=30, right=wall))
    expected = set() if kind is Kind.FENCE else {("uncovered", "Pillbox")}
    assert {(finding.code, finding.piece) for finding in found} == expected


def test_a_hole_in_the_floor_and_a_floor_in_the_air():
    *_, hole = reasons(probe := pillbox(floor=((-8, -0.3, -5), (8, 0, 8), Kind.FLOOR)))
    assert (hole.code, hole.piece) == ("uncovered", "Ground") and "falls through" in hole.message
    assert probe.path(hole.witness)[-1, 1] < -METRIC.step
    assert named(pillbox(dais=((4, 0, 4), (7, 0.7, 7), Kind.STEP))) == [("invisible-wall", "dais")]


@pytest.mark.parametrize(("short", "is_hole"), [(0.25, False), (0.4, True)])
def test_a_floor_that_ends_short_of_one_wall(short, is_hole):
    """The ground is wide, so that few strolls come there."""
    spans = {
        "floor": ((-30, -0.3, -30), (2.5 - short, 0, 30)),
        "east": ((2.5, -0.3, -30), (30, 0, 30)),
        "north": ((2, -0.3, -30), (2.6, 0, -2.5)),
        "south": ((2, -0.3, 2.5), (2.6, 0, 30)),
    }
    probe = pillbox(ground=30, **{name: (*own, Kind.FLOOR) for name, own in spans.items()})
    found = reasons(probe)
    assert ["falls through" in own.message for own in found] == [True] * is_hole
    assert all(probe.path(own.witness)[-1, 1] < -METRIC.eye for own in found)


@pytest.mark.parametrize(("bars", "codes"), [(12, []), (0, ["cut-off"])])
def test_nobody_drops_between_the_bars_of_a_grating(bars, codes):
    """The boxes have a lid over the pit, high above the middle of the fall."""
    decks = [((x, -6, -3), (x + 3, 0, 3)) for x in (-6, 3)]
    spans = [*decks, ((-6, -7, -3), (6, -6, 3))]
    grating = [((-3, -1.1, z), (3, -1, z + 0.25)) for z in np.arange(bars) / 2 - 3]
    lid = span((-3, -1.1, -3), (3, -1, 3), kind=Kind.SOLID)
    level = Level.of([*(span(*own, kind=Kind.SOLID) for own in spans), lid])
    models = {"Pit": shapes.soup(*spans, *grating)}
    found = reasons(Probe(World(level, METRIC, Ground(None)), (-4.5, 0, 0), models=models))
    assert [own.code for own in found if own.code == "cut-off"] == codes


def test_an_avatar_too_large_for_the_doors_plays_badly():
    probe = pillbox()
    [finding] = reasons(replace(probe, world=replace(probe.world, avatar=GAME)))
    assert finding.code == "units" and "Person in Metres" in finding.message


@pytest.mark.parametrize("spawn", [(0, 0, 6), None])
def test_a_sky_dome_is_not_played_and_hides_no_slit(spawn):
    probe = pillbox(spawn=spawn, plug=SLIT)
    probe.models["Sky"] = levels.globe(200, 24, 12, -np.pi / 2)
    assert [(f.code, f.piece) for f in finish(judge(probe))[0].findings] == [
        ("sealed-opening", "Pillbox")
    ]


def test_decoration_may_have_boxes():
    probe = pillbox(statue=(statue := ((4, 0, 4), (6, 2, 6))))
    assert {own[0] for own in named(probe)} == {"invisible-wall"}
    assert named(replace(probe, scenery=pillbox(models={"": statue}).models[""])) == []


def low_roof(*more):
    treads = [((-2, 0, -6), (2, 0.2 * n, 1 - 0.8 * n), 0, Kind.SOLID) for n in range(1, 9)]
    spans = [((-7, -0.3, -7), (7, 0, 7), 0, Kind.FLOOR), *treads, ((-4, 2.8, -7), (4, 3, 0))]
    level = Level.of(span(*own) for own in (*spans, *more))
    return Probe(World(level, METRIC, Ground(None)), (0, 0, 5), models={"": shapes.soup(*spans)})


@pytest.mark.parametrize(("plane", "is_told"), [(None, False), (-20.0, True)])
def test_a_player_who_falls_off_the_edge_has_left_the_level(plane, is_told):
    deck = (-3, -0.3, -3), (3, 0, 3)
    level = Level.of([span(*deck, 0, Kind.FLOOR), span((2, -6, -3), (5, -0.5, 3))])
    models = {"Deck": shapes.soup(deck)}
    found = reasons(Probe(World(level, METRIC, Ground(plane)), (0, 0, 0), models=models))
    assert any("holds the player" in finding.message for finding in found) == is_told


def test_a_level_with_nowhere_to_stand_does_not_play_well():
    wall = (-2, 0, 0), (2, 3, 0.4)
    world = World(Level.of([span(*wall)]), METRIC, Ground(None))
    probe = Probe(world, models={"Wall": shapes.soup(wall)})
    assert named(probe) == [("unchecked",)] and not reasons(replace(probe, assumes_plane=True))


def test_a_frame_that_throws_the_player():
    [finding] = reasons(probe := low_roof())
    path = probe.path(finding.witness)
    assert finding.code == "thrown" and apart(path[-1], path[-2]) > 2 * METRIC.radius
    assert reasons(low_roof(((-2, 1, -6), (2, 2.8, -3.8), 0, Kind.CLIP))) == []


@pytest.mark.parametrize("flip", [1, -1])
def test_a_spawn_tells_the_inside_of_an_open_shell(flip):
    """Whichever way its faces look, boxes behind them are right, and one that fills it is not."""
    shell = np.delete(shapes.soup(((0, 0, 0), (12, 4, 9))), [6], axis=0)[:, ::flip]
    around = [span((-1, -1, -1), (13, 0, 10), 0, Kind.FLOOR), span((-1, 4, -1), (13, 5, 10))]
    around += [span((x, -1, -1), (x + 1, 5, 10)) for x in (-1, 12)]
    around += [span((-1, -1, z), (13, 5, z + 1)) for z in (-1, 9)]

    def codes(boxes):
        probe = Probe(World(Level.of(boxes), METRIC), (6, 0, 4), models={"Map": shell})
        return {finding.code for finding in reasons(probe)}

    assert codes(around) == set() and "cut-off" in codes([span((0, 0, 0), (12, 4, 9))])


def test_nothing_is_said_of_space_that_nobody_can_reach():
    walls = {f"buried {x}": ((x, -9, 0), (x + 2, -6, 0.2)) for x in (0, 2.01)}
    cellar = (-5, -9.2, -5), (5, -9, 5)
    probe = pillbox(models={"Cellar": cellar}, cellar=(*cellar, Kind.STEP), **walls)
    assert [f.code for f in finish(check(probe)).findings] == []
    assert "seam" in [f.code for f in finish(check(replace(probe, models={}))).findings]


CRATE = (4, 0, 4), (5.5, 1.5, 5.5)
EDITS = [
    {"plug": SLIT},
    {"plug": DOOR},
    {"right": None},
    {"models": {"Crate": CRATE}},
    {"models": {"Crate": CRATE}, "crate": CRATE, "spare": ((4.2, 0.1, 4.2), (5, 1, 5))},
    {},
]


def test_checking_again_finds_what_a_first_check_does():
    def told(checked):
        return sorted((f.code, f.message, f.rows, f.point) for f in checked.findings)

    memory, seen = finish(check(pillbox())).memory, set()
    for edit in EDITS:
        again = finish(check(pillbox(**edit), (), memory))
        assert told(again) == told(finish(check(pillbox(**edit))))
        memory, seen = again.memory, seen | {finding.code for finding in again.findings}
    assert seen == {"cut-off", "sealed-opening", "uncovered", "redundant"}


def laid(trial):
    spaces = trial.spaces
    names = "feet", "crest", "trough", "roomy", "strides", "drops", "rims", "played", "links"
    return [*spaces.lattice[1:], *(getattr(spaces, name) for name in names)]


def test_places_that_are_patched_are_those_of_a_first_check():
    """On the plane, which has places only around the models, so that those come and go too."""

    def yard(x, steps):
        treads = {f"{n}": ((x, 0, n * 0.4), (x + 2, 0.35 * n + 0.35, 4)) for n in range(steps)}
        probe = pillbox(ground=4, models=treads, **treads)
        return replace(probe, world=replace(probe.world, ground=Ground(0.0)))

    memory = finish(judge(yard(14, 5)))[1].memory
    for edit in ((14.2, 5), (19, 3), (19, 0)):
        verdict, again = finish(judge(yard(*edit), memory))
        first, fresh = finish(judge(yard(*edit)))
        assert not again.memory.is_fresh and all(map(np.array_equal, laid(again), laid(fresh)))
        assert [(f.message, f.point) for f in verdict.findings] == [
            (f.message, f.point) for f in first.findings
        ]
        memory = again.memory


@pytest.mark.parametrize(
    ("gap", "height", "is_judged"), [(2, 0, True), (0, 0.6, True), (5, 0, False)]
)
def test_a_deck_is_judged_if_a_jump_gets_there(gap, height, is_judged):
    deck = (5 + gap, -0.3, -2), (9 + gap, height, 2)
    scene = {"ground": 5, "spawn": (4, 0, 0), "models": {"Deck": deck}}
    assert named(pillbox(**scene, deck=(*deck, Kind.SOLID))) == []
    pieces = {finding.piece for finding in reasons(pillbox(**scene))}
    assert pieces == ({"Deck"} if is_judged else set())


@pytest.mark.parametrize("is_buried", [True, False])
def test_a_box_inside_a_model_is_no_stray(is_buried):
    slab, inner = ((3, 3, 3), (7, 4.5, 7)), ((4, 3.7, 4), (6, 3.8, 6))
    around = {"models": {"Slab": slab}, "slab": slab} if is_buried else {}
    expected = [] if is_buried else ["invisible-wall"]
    assert [finding.code for finding in reasons(pillbox(inner=inner, **around))] == expected


def test_a_pillbox_far_from_the_spawn_on_a_kilometre_of_ground():
    x, z = np.meshgrid(*[np.linspace(-500, 500, 101)] * 2, indexing="ij")
    heights = (np.hypot(x, z) - 20).clip(0, 60) / 10 * (1 + np.sin(x / 40) / 4)
    probe = pillbox(plug=SLIT, floor=None, stray=((200, 20, 0), (203, 23, 3)))
    del probe.models["Ground"]
    world = replace(probe.world, ground=Ground(None, levels.sheet(np.stack([x, heights, z], -1))))
    verdict = finish(judge(replace(probe, world=world, spawn=(0, 6, 300))))[0]
    assert [(f.code, probe.level.names[f.rows[0]]) for f in verdict.findings] == [
        ("sealed-opening", "plug"),
        ("invisible-wall", "stray"),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_crowd_moves_as_each_player_would(seed):
    rng, level = np.random.default_rng(seed), reference.random_level(seed, 60)
    bodies = Bodies(World(level, GAME))
    starts = bodies.grounded(rng.uniform(*np.percentile(level.centers, (0, 100), 0), (60, 3)))
    starts = starts[bodies.is_free(starts)]
    velocities = rng.normal(size=starts.shape) * (14, 0, 14)
    tracks = finish(walk_all(bodies, starts, velocities, 60))
    assert tracks.pushed.any()
    for start, velocity, end in zip(starts, velocities, tracks.feet[-1]):
        state = State((start[0], start[1] + GAME.eye, start[2]), grounded=True)
        for _ in range(60):
            state = bodies.world.mover.step(state, Input(tuple(velocity[::2])))
        assert np.subtract(state.eye, end) == pytest.approx((0, GAME.eye, 0), abs=1e-6)


@pytest.mark.parametrize("pitch", [0.2, 0.25, 0.3])
def test_a_gap_between_bars_is_no_firing_slit(pitch):
    bars = [((x, 0, 0), (x + 0.11, 2.4, 0.1)) for x in np.arange(-3, 3, pitch)]
    frame = ((-3, 0, 0), (3, 0.7, 0.1)), ((-3, 2.3, 0), (3, 3, 0.1))
    level, models = Level.of([span((-3, 0, 0), (3, 3, 0.1))]), {"": shapes.soup(*bars, *frame)}
    assert reasons(Probe(World(level, METRIC, Ground(0.0)), (0, 0, 3), models=models)) == []


def test_a_gap_between_braces_is_no_firing_slit():
    """Two wedges leave a triangle of the slit, which need not be exact to 4 cm."""
    probe = pillbox(yaw=0, sill=((-3, 0, -3), (3, 1.54, -2.5)))
    assert named(probe) == [("sealed-opening", "sill")]
    for side in (1, -1):
        wedge = np.array([(0, 1.75), (0.8 * side, 1.45), (0.8 * side, 1.75)])
        ends = [np.column_stack([wedge, np.full(3, z)]) for z in (-3, -2.5)]
        slant = [(*ends[0][:2], ends[1][0]), (*ends[1][:2], ends[0][1])]
        probe.models[f"Wedge {side}"] = np.array([*ends, *slant])
    assert named(probe) == []


@pytest.mark.parametrize(("slope", "is_slit"), [(0, True), (0.1, True), (0.6, False), (0.8, False)])
def test_what_a_slanting_slab_leaves_of_a_window_is_no_firing_slit(slope, is_slit):
    """One jamb stands 10 cm into it, which is too much only for a slit."""
    floor, sill = ((-6, -0.3, -6), (6, 0, 6)), ((-3, 0, 0), (3, 1.1, 0.3))
    left, right = ((-3, 0, 0), (-0.3, 3, 0.3)), ((0.3, 0, 0), (3, 3, 0.3))
    slab = shapes.soup(((-0.3, 1.9, 0), (0.3, 2.8, 0.3)))
    slab[..., 1] += slope * slab[..., 0]
    boxes = [span(*own) for own in (sill, left, ((0.2, 0, 0), right[1]))]
    boxes += [span((-0.3, 1.95, 0), (0.3, 2.8, 0.3)), span(*floor, 0, Kind.FLOOR)]
    models = {"Wall": shapes.soup(floor, sill, left, right), "Slab": slab}
    probe = Probe(World(Level.of(boxes), METRIC, Ground(None)), (0, 0, 3), models=models)
    assert [f.code for f in reasons(probe)] == ["sealed-opening"] * is_slit


@pytest.mark.parametrize(("right", "is_good"), [(0.55, True), (0.3, False)])
def test_a_share_of_leaks_is_told_apart_where_there_is_little_cover(right, is_good):
    """A crate is all the cover on a wide floor, so the first duels meet it a few dozen times."""
    crate, floor = ((-0.6, 0, -0.6), (0.6, 2, 0.6)), ((-14, -0.3, -14), (14, 0, 14))
    level = Level.of([Box.spanning(*floor, 0, Kind.FLOOR), Box.spanning(crate[0], (right, 2, 0.6))])
    probe = Probe(
        World(level, METRIC, Ground(None)), (0, 0, 3), models={"": shapes.soup(floor, crate)}
    )
    verdict, trial = finish(judge(probe))
    assert verdict.is_good == is_good and (is_good or trial.memory._new["more 0"])


@pytest.mark.parametrize(("degrees", "counts"), [(30, True), (45, False)])
def test_a_throw_on_a_steep_slope_counts_only_toward_the_share(degrees, counts):
    probe = replace(low_roof(), models={"": shapes.ramp(degrees)})
    trial, slope = finish(judge(probe))[1], shapes.ramp(degrees)
    tops = slope[np.ptp(slope, axis=1).min(axis=1) > 0.1]
    assert walks._is_gentle(trial, tops.mean(axis=1)).tolist() == [counts] * 2


def test_nobody_walks_through_a_wall_of_very_low_faces():
    """The floor runs on inside the block, with headroom there."""
    floor, block = span((-8, -0.2, -8), (8, 0, 8), 0, Kind.FLOOR), span((-3, 0, -3), (3, 2.4, 3))
    courses = [((-3, 0, -3), (3, n / 10, 3)) for n in range(1, 25)]
    model = np.concatenate([shapes.soup(floor.span()), shapes.skin(*courses)])
    world = World(Level.of([floor, block]), METRIC, Ground(None))
    assert reasons(Probe(world, (0, 0, 6), models={"Block": model})) == []


def test_the_underside_of_a_deck_that_is_walked_on_is_no_low_ceiling():
    ground, deck = ((-40, -1, -40), (40, 0, 40)), ((0, 2.4, -12), (24, 3, 12))
    ramp = levels.sheet(np.array([[(x, 3 + x / 4, z) for z in (-4, 4)] for x in (-12.0, 0)]))
    world = World(Level.of([span(*ground, kind=Kind.FLOOR), span(*deck)]), GAME, Ground(None))

    def codes(*more):
        models = {"Yard": np.concatenate([shapes.soup(ground, deck), *more])}
        return [own.code for own in reasons(Probe(world, (-20, 0, 0), models=models))]

    assert "units" in codes() and "units" not in codes(ramp)


@pytest.mark.parametrize(("x", "expected"), [(0, '"Pillbox"'), (9, "the Ground")])
def test_a_message_names_the_model_or_else_the_ground(x, expected):
    probe = pillbox(floor=None, yaw=0)
    del probe.models["Ground"]
    land = shapes.placed(levels.hills(20), 0, (0, -2, 0))
    probe = replace(probe, world=replace(probe.world, ground=Ground(None, land)))
    trial, point = finish(judge(probe))[1], np.array([x, 1.0, -3])
    for finding in (
        shots._leak(trial, point, point - 1, point + 1),
        walks._entered(trial, point, probe.walk(point, wait=1)),
    ):
        assert f" {expected} here" in finding.message
