"""What an area of a model is, by what is seen from it: air, or the inside of a solid."""

from typing import NamedTuple

import numpy as np

from ..core.avatar import Avatar
from ..core.graph import ranks
from ..core.lengths import BUILDING
from ..core.sheets import WELD, Sheets
from ..core.triangles import MOSTLY, sample
from .bodies import UP
from .columns import Faces
from .rays import MeshRays, unit

_LOOKS = 12  # places in each area that look around
AROUND = unit(np.random.default_rng(0).normal(size=(_LOOKS, 16, 3)) * (1, 0.6, 1))
UPWARD = np.where(UP, np.abs(AROUND), AROUND)
_SKY = 6  # eye heights: a line that is lower at the end of its reach may be under a long ceiling
_LAYERS = 6  # faces that a line of sight is followed through: three solids that overlap
_PAST = 0.01  # radii beyond a face, from where it goes on
_ASKED = 2000  # points that tell whether the rest of a model is in a shell or on it


class Outlook(NamedTuple):
    """For each place, what its area sees."""

    backs: np.ndarray  # the share of the faces that are seen from behind, or lie within a solid
    is_open: np.ndarray  # to any sky
    is_walled: np.ndarray  # more faces than sky


def outlook_of(
    model: MeshRays,
    normals: np.ndarray,
    feet: np.ndarray,
    areas: np.ndarray,
    places: np.ndarray,
    sights: np.ndarray,
    avatar: Avatar,
    reach: float = 1e30,
) -> Outlook:
    """The first few of these `places` in each area look along the `sights`."""
    places = places[np.argsort(areas[places], kind="stable")]
    rank = ranks(areas[places])
    lookers, ways = places[rank < _LOOKS].repeat(sights.shape[1]), sights[rank[rank < _LOOKS]]
    starts, ways = feet[lookers] + UP * avatar.eye / 2, ways.reshape(-1, 3)

    def count(votes: np.ndarray) -> np.ndarray:
        return np.bincount(areas[lookers], votes, areas.max(initial=0) + 1)[areas]

    faces, _ = model.cast(starts, ways, reach)
    is_up = ways[:, 1] > 0
    is_open = count((faces < 0) & (ways[:, 1] * reach > _SKY * avatar.eye)) > 0
    is_shut = ~is_open[lookers]
    # A floor runs on through a solid that is let into it, and so tells nothing indoors.
    is_met = (faces >= 0) & (is_up | ~is_shut)
    backs, met = is_met & ((normals[faces] * ways).sum(axis=1) > 0), count(is_met)
    # So does a wall. But more backs than a few flipped faces explain call for a look behind it.
    at = np.flatnonzero(is_met & ~backs & is_shut & (count(backs) > (1 - MOSTLY) * met)[lookers])
    backs[at] = _leave_a_solid(model, normals, starts[at], ways[at], avatar)
    return Outlook(count(backs) / np.maximum(met, 1), is_open, met > count((faces < 0) & is_up))


def _leave_a_solid(
    model: MeshRays, normals: np.ndarray, starts: np.ndarray, ways: np.ndarray, avatar: Avatar
) -> np.ndarray:
    """Whether each line comes out of more solids than it has entered."""
    at, depths = np.arange(len(starts)), np.zeros(len(starts))
    for _ in range(_LAYERS):
        faces, lengths = model.cast(starts, ways[at])
        at, starts, faces, lengths = (own[faces >= 0] for own in (at, starts, faces, lengths))
        depths[at] -= np.sign((normals[faces] * ways[at]).sum(axis=1))
        starts = starts + ways[at] * (lengths[:, None] + _PAST * avatar.radius)
        at, starts = at[depths[at] >= 0], starts[depths[at] >= 0]
    return depths < 0


def are_rooms(model: Faces, floors: np.ndarray, avatar: Avatar) -> np.ndarray:
    """For triangles of closed shells that face outward: whether more of the model stands in that
    shell than on it, as on a slab of land. With nothing in or on it, only its size tells."""
    found = np.zeros(len(floors), bool)
    if not len(floors):
        return found
    mesh = Sheets(model.triangles, WELD * avatar.radius)
    shells = mesh.shells()[mesh.face_of]
    is_large = np.linalg.norm(model.high.max(0) - model.low.min(0)) >= BUILDING * avatar.radius
    for own in np.unique(shells[floors]):
        shell, rest, held = MeshRays.of(model.triangles[shells == own]), shells != own, 0
        if rest.any():
            points, _, weights = sample(model.triangles[rest], np.inf, _ASKED)
            is_under, is_over = (shell.cast(points[weights > 0], way)[0] >= 0 for way in (UP, -UP))
            held = int(np.where(is_under, 1, -1) @ is_over)
        found[shells[floors] == own] = held > 0 if held else is_large
    return found
