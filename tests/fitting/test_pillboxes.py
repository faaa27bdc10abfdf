"""The slits of seeded pillboxes, in the game's units."""

import numpy as np
import pytest

from addon.core.avatar import GAME
from addon.core.kinds import STOPS_SHOTS
from addon.core.level import turn
from addon.core.triangles import normals_and_areas
from addon.simulation.bodies import UP
from addon.simulation.rays import MeshRays
from tests.fitting.test_leaks import fitted_pillbox


def edge_points(box):
    along, ends = np.linspace(-0.5, 0.5, 200), (-0.5, 0.5)
    edges = [np.column_stack([along, 0 * along + u, 0 * along + v]) for u in ends for v in ends]
    local = np.vstack([np.roll(edge, axis, axis=1) for edge in edges for axis in range(3)])
    return box.center + turn(local * box.size, box.yaw)


@pytest.mark.parametrize("seed", [370, 371, 399, 436])
def test_no_box_grows_into_a_slit_to_close_a_joint(scene, seed):
    fit, models = fitted_pillbox(seed)
    model = MeshRays.of(models["Pillbox"])
    walls = [box for box in fit.welded.level.boxes() if STOPS_SHOTS[box.kind]]
    points = np.vstack([edge_points(box) for box in walls])
    points = points[np.abs(points[:, 1] - GAME.eye) < GAME.eye / 5]
    (_, up), (sills, down) = (model.cast(points, way) for way in (UP, -UP))
    is_air = normals_and_areas(models["Pillbox"])[0][sills, 1] > 0
    in_throats = points[is_air & (up + down < GAME.eye / 4)]
    assert len(in_throats) and model.clearances(in_throats, 9).max() < 0.06 * GAME.radius
    assert fit.is_good


@pytest.mark.parametrize("seed", [404, 427])
def test_a_shot_that_skims_a_round_wall_outside_is_none_through_its_slit(scene, seed):
    assert fitted_pillbox(seed)[0].is_good
