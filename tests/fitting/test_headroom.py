"""Boxes over a player's head, and at the brink of a deck. In metres."""

import numpy as np
import pytest

from addon.checks.judge.verdict import judge
from addon.checks.probe import Probe
from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import STOPS_SHOTS, Kind
from addon.core.level import TRIANGLES, Box, Level, turn
from addon.fitting.config import Config
from addon.fitting.headroom import overhead
from addon.fitting.pipeline import Piece, auto_fit
from addon.simulation.bodies import UP
from addon.simulation.rays import BoxRays, MeshRays, unit
from addon.simulation.survey import survey
from addon.simulation.world import Ground, World
from tests.fitting import levels, shapes
from tests.fitting.test_buildings import walked

pytestmark = pytest.mark.once


def stair_tunnel(count, rise, run, height):
    """Its treads are loose blocks in a sloping floor, and it climbs toward -Z between two rooms."""
    length, top = count * run, count * rise
    tube = [((-1, -0.3, -length), (1, 0, 0)), ((-1, height, -length), (1, height + 0.3, 0))]
    tube = shapes.skin(*tube, *(((x, 0, -length), (x + 0.3, height, 0)) for x in (-1, 0.7)))
    treads = [
        ((-0.7, n * rise - 0.1, -(n + 1) * run), (0.7, (n + 1) * rise, -n * run))
        for n in range(count)
    ]
    floors = ((-4, -0.3, 0), (4, 0, 6)), ((-2, top - 0.3, -length - 6), (2, top, -length))
    # A tall gate keeps players off its roof.
    gate = shapes.skin(*shapes.pierced(-0.7, 0.7, 0, height)) + np.array([0, top, -length - 0.4])
    wings = [((x, top, -length - 6), (x + 0.3, top + 3, -length)) for x in (-2.3, 2)]
    rest = shapes.soup(
        *treads, *floors, *wings, ((-2, top, -length - 6.3), (2, top + 3, -length - 6))
    )
    return np.concatenate([tube - tube[..., 2:] * UP * rise / run, gate, rest])


@pytest.mark.parametrize("shift", [0, 0.1, 0.2, 0.3])
def test_steep_stairs_in_a_tunnel_are_one_ramp_that_is_walked_down(shift):
    model, ends = stair_tunnel(20, 0.2, 0.24, 2.5), np.array([(0, 4, -7), (0, 0, 3)])
    fit, end = walked(model + shift, GAME, *ends + shift)
    assert [ramp.treads for ramp in fit.ramps[0] if ramp.treads] in ([19], [20])
    assert end[1] == pytest.approx(shift, abs=0.01) and end[2] > 1 + shift


@pytest.mark.parametrize("shift", [0, 0.05, 0.1, 0.15])
@pytest.mark.parametrize(("bottom", "is_good"), [(1.6, False), (1.7, True)])
def test_the_judge_finds_a_box_that_a_head_meets_only_on_the_way_down(bottom, is_good, shift):
    spans = ((-1, -1, -5), (1, 0, shift)), ((-1, -1, shift), (1, -0.2, 5))
    floors = [Box.spanning(*own, 0, Kind.FLOOR) for own in spans]
    beam = Box.spanning((-2, bottom, shift + 0.2), (2, 2, shift + 0.5))
    model = shapes.soup(*spans, ((-2, 1.7, shift + 0.2), (2, 2, shift + 0.5)))
    world = World(Level.of([*floors, beam]), METRIC, Ground(None))
    assert finish(judge(Probe(world, (0, 0, -3), models={"Way": model})))[0].is_good == is_good


@pytest.mark.parametrize("thickness", [0.1, 0.5])
def test_a_low_beam_keeps_its_wall_though_that_stands_out(thickness):
    beam = Box.spanning((0, 1.3, 0), (4, 1.3 + thickness, 0.3))
    places = finish(survey(beam.corners()[TRIANGLES], METRIC, 0.0))
    wall = beam._replace(size=beam.size + np.array([0, 0, 0.2]))
    assert overhead([wall], places, METRIC)[0].size == pytest.approx(wall.size)


def round_deck(radius, keel, depth, sides):
    """The fit of one that floats, and its model. Other players stand far off, and below it."""
    rim, faces = turn((radius, 0, 0), np.arange(sides + 1) * 2 * np.pi / sides), []
    lower = rim * keel - depth * UP
    for a, b, c, d in zip(rim, rim[1:], lower, lower[1:]):
        faces += [(0 * UP, a, b), (a, c, b), (b, c, d), (-depth * UP, d, c)]
    model = np.concatenate([faces, shapes.soup(((24, -9, -3), (30, -8, 3)))])
    job = auto_fit([Piece("Deck", model)], Config(METRIC), spawns=[(0, 0, 0), (27, -8, 0)])
    return finish(job), model


@pytest.mark.parametrize(("keel", "sides"), [(0.8, 10), (0.3, 14)])
def test_a_deck_stops_the_shots_of_players_far_below_it(keel, sides):
    fit = round_deck(8, keel, 3, sides)[0]
    start, end = np.array([[27, -6.4, 0]]), np.array([[0, 1, 0]])
    hits = BoxRays(fit.welded.level, STOPS_SHOTS).cast(start, unit(end - start))
    assert fit.is_good and hits.distances[0] < np.linalg.norm(end - start)


@pytest.mark.parametrize("sides", [14, 20])
@pytest.mark.parametrize(("radius", "keel", "depth"), [(10, 0.9, 5), (12, 0.5, 6)])
def test_no_corner_stands_a_radius_out_of_a_brink(radius, keel, depth, sides):
    fit, model = round_deck(radius, keel, depth, sides)
    boxes = [box for box in fit.welded.level.boxes() if box.center[0] < 20]
    corners = np.vstack([box.corners() for box in boxes])
    out = np.hypot(*corners.T[::2]) - radius
    is_out = (out > corners[:, 1] * radius * (1 - keel) / depth) & (corners[:, 1] > -METRIC.eye)
    assert MeshRays.of(model).clearances(corners[is_out], 9).max(initial=0) < METRIC.radius


@pytest.mark.parametrize(("eaves", "ridge"), [(1.4, 2.95), (1.2, 3.3), (0.9, 3.1)])
def test_a_roof_that_comes_down_past_the_eye_leaves_no_slot_there(eaves, ridge):
    outline = (-2.3, 0), (-2.2, eaves), (0, ridge), (2.2, eaves), (2.3, 0)
    tent = levels.sheet(np.array([[(x, y, z) for x, y in outline] for z in (-3.0, 3.0)]))
    fit = finish(auto_fit([Piece("", tent)], Config(METRIC), 0.0, spawns=[(0, 0, 0)]))
    eyes = np.outer(METRIC.eye + np.linspace(-0.2, 0, 41), UP)
    rays = BoxRays(fit.welded.level, STOPS_SHOTS)
    for side in -1, 1:
        assert (rays.cast(eyes, 0 * eyes + (side, 0, 0), 3).distances < 3).all()
