"""Ledges: the edge of a floor beside a flight is no riser of it, however near the way passes."""

import numpy as np

from ..core.avatar import Avatar
from ..core.lengths import DEEPEST_TREAD, DOORSTEP
from ..simulation.bodies import UP
from ..simulation.footing import STEEPEST
from ..simulation.rays import MeshRays, unit
from .config import FLOOR_TOLERANCE

_APART = 0.25  # radii between the points of a profile: no two risers are taken for one
_DEEPEST = 1  # eye heights below an edge: nobody climbs to it from lower ground
_ALIKE = 1.5  # times as high as another: two risers that may be of one flight


def are_ledges(
    edges: np.ndarray, ways: np.ndarray, model: MeshRays, normals: np.ndarray, avatar: Avatar
) -> np.ndarray:
    """Whether one who crosses each that way meets a riser too high to be walked up, with none like
    it before or after. The survey asks the same, but only along its own axes."""
    far, r = DEEPEST_TREAD * avatar.eye, avatar.radius
    along = np.arange(-far, far, _APART * r)
    lines = edges[:, None] + along[:, None] * unit(ways * (1, 0, 1))[:, None] + UP * avatar.eye / 2
    faces, drops = (own.reshape(-1, len(along)) for own in model.cast(lines.reshape(-1, 3), -UP))
    # A crack, or a brink behind the climber, is no riser. One that leans is not two.
    is_ground = (drops < (0.5 + _DEEPEST) * avatar.eye) & (np.abs(normals[faces, 1]) > STEEPEST)
    last = np.where(is_ground, np.arange(len(along)), is_ground.argmax(axis=1, keepdims=True))
    drops = np.take_along_axis(drops.clip(max=2 * avatar.eye), np.maximum.accumulate(last, 1), 1)
    rises = -np.diff(drops, axis=1)
    own = rises[:, np.abs(along[1:] + along[:-1]) < 2 * r].max(1, keepdims=True, initial=0)
    is_alone = ((rises > own / _ALIKE) & (rises < own * _ALIKE)).sum(axis=1) < 2
    highest = max(avatar.step, DOORSTEP * avatar.eye) + FLOOR_TOLERANCE * avatar.step
    return is_alone & (own[:, 0] > highest)
