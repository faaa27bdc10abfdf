"""Boxes lie on the model's own walls, and end at its jambs, sills and lintels. In metres."""

from itertools import product

import numpy as np
import pytest

from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import STOPS_SHOTS
from addon.core.level import turn
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.fitting.regions import regions_of
from addon.simulation.rays import BoxRays, MeshRays
from tests.checks.judge.buildings import SCALES
from tests.fitting import shapes

pytestmark = pytest.mark.once

LAP = 0.021  # one box may run on into the next by so much
EDGES = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)], float)


def hall(seed):
    """Its triangles, the middles of its two rows of windows, its spawns, and a yaw."""
    rng, spans, middles = np.random.default_rng(seed), [], []
    x, z, thick, storey = rng.uniform((5, 2.5, 0.15, 2.8), (8, 4, 0.6, 3.3))
    for side, floor in product((-1, 1), (0, storey)):
        near, far = sorted((side * z, side * (z + thick)))
        along = np.linspace(-x, x, 2 * rng.integers(2, 5) + 1)[1::2]
        half, sill, lintel = rng.uniform((0.3, 0.7, 1.9), (0.75, 1.1, 2.4))
        sill, lintel = floor + sill, floor + lintel
        ends = np.concatenate([[-x], np.add.outer(along, (-half, half)).ravel(), [x]])
        spans += [((a, floor, near), (b, floor + storey, far)) for a, b in ends.reshape(-1, 2)]
        for at, (low, high) in product(along, ((floor, sill), (lintel, floor + storey))):
            spans.append(((at - half, low, near), (at + half, high, far)))
        middles += [(at, (sill + lintel) / 2, (near + far) / 2) for at in along]
    wide, eaves = z + thick, rng.uniform(0.1, 0.5)
    spans += [((a, 0, -wide), (a + thick, 2 * storey, wide)) for a in (x, -x - thick)]
    spans += [((-x, storey - 0.2, -z), (x, storey, z)), ((-12, -0.3, -9), (12, 0, 9))]
    spans.append(((-x - 1, 2 * storey, -wide - eaves), (x + 1, 2 * storey + 0.25, wide + eaves)))
    spawns = [(0, 0, 0), (0, storey, 0), (0, 0, 7)]
    crate = shapes.placed(shapes.soup(((0, 0, 0), (1, 1, 1))), 0.5, (9.5, 0, 6))  # or it is copied
    return (
        np.concatenate([shapes.soup(*spans), crate]),
        np.array(middles),
        np.array(spawns),
        rng.uniform(0, 3),
    )


def errors(seed, avatar):
    """How far the boxes stand out of each opening's edges, and of the wall beside it."""
    (soup, middles, spawns, yaw), scale = hall(seed), SCALES[avatar]
    piece, spawns = Piece("Hall", turn(soup, yaw) * scale), turn(spawns, yaw) * scale
    fit = finish(auto_fit([piece], Config(avatar), 0.0, spawns=[*map(tuple, spawns)]))
    model, boxes = MeshRays.of(soup), BoxRays(fit.welded.level, STOPS_SHOTS)

    def along(starts, ways):
        met = boxes.cast(turn(starts, yaw) * scale, turn(ways, yaw)).distances / scale
        return model.cast(starts, ways)[1] - met

    edges = along(middles.repeat(4, axis=0), np.tile(EDGES, (len(middles), 1))).reshape(-1, 4)
    outward = np.sign(middles) * (0, 0, 1)
    beside = middles + 0.9 * EDGES[0]
    return edges, np.array([along(beside + side * outward, -side * outward) for side in (1, -1)])


@pytest.mark.parametrize(
    ("seed", "avatar"),
    [
        pytest.param(0, METRIC, id="plain"),
        pytest.param(1, GAME, id="between a slit and a door"),
        pytest.param(2, METRIC, id="storeys nearly alike"),
        pytest.param(3, GAME, id="storeys less alike"),
        pytest.param(20, GAME, id="a thin wall, and little of it under a window"),
        pytest.param(27, GAME, id="a jamb that is mostly buried"),
        pytest.param(30, GAME, id="one box from a lintel to the next sill"),
    ],
)
def test_boxes_lie_on_a_wall_and_end_at_its_windows(seed, avatar):
    edges, walls = errors(seed, avatar)
    short = 0.2 * avatar.radius / SCALES[avatar]
    assert np.abs(walls).max() < LAP
    assert -short < edges.min() and edges.max() < LAP


@pytest.mark.parametrize(("back", "count"), [(0, 1), (0.01, 2)])
def test_flush_blocks_have_one_face_though_they_share_no_edge(back, count):
    soup = shapes.soup(((0, 0, 0), (2, 3, 1)), ((2, 0.5, 0), (3, 1, 1 - back)))
    regions = regions_of(soup, 1e-4)
    is_front = (regions.triangles[..., 2] > 0.9).all(axis=1)
    assert len(set(regions.labels[is_front])) == count
