"""What an area of a model is, by what is seen from it: air, or the inside of a solid."""

from typing import NamedTuple

import numpy as np

from ..core.avatar import Avatar
from ..core.graph import ranks
from ..core.sheets import WELD, Sheets
from ..core.triangles import MOSTLY, sample
from .bodies import UP
from .columns import Faces
from .footing import STEEP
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
    is_empty: np.ndarray  # the front of nothing but a floor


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
    is_front = (faces >= 0) & ((normals[faces] * ways).sum(axis=1) <= 0)
    backs, met = is_met & ~is_front, count(is_met)
    # So does a wall. But more backs than a few flipped faces explain call for a look behind it.
    at = np.flatnonzero(is_met & is_front & is_shut & (count(backs) > (1 - MOSTLY) * met)[lookers])
    backs[at] = _leave_a_solid(model, normals, starts[at], ways[at], avatar)
    is_walled = met > count((faces < 0) & is_up)
    is_empty = count(is_front & (normals[faces, 1] <= STEEP)) == 0
    return Outlook(count(backs) / np.maximum(met, 1), is_open, is_walled, is_empty)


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


def are_land(model: Faces, floors: np.ndarray, avatar: Avatar) -> np.ndarray:
    """For triangles at the bottom of shells that face outward: whether more of the model stands on
    that shell than in it. A slab of land and a flipped room differ in nothing else."""
    if not len(floors):
        return np.zeros(0, bool)
    mesh = Sheets(model.triangles, WELD * avatar.radius)
    shells, plans = mesh.shells()[mesh.face_of], model.areas * model.normals[:, 1]
    is_asked, borne = np.isin(shells, shells[floors]), np.zeros(len(shells))
    if not is_asked.all():
        points, _, weights = sample(model.triangles[~is_asked], np.inf, _ASKED)
        rays, labels = MeshRays.of(model.triangles[is_asked]), np.append(shells[is_asked], -1)
        above, below = (labels[rays.cast(points[weights > 0], way)[0]] for way in (UP, -UP))
        np.add.at(borne, below[below >= 0], np.where(above == below, -1, 1)[below >= 0])
    has_top = mesh.totals(shells, plans.clip(0)) > MOSTLY * mesh.totals(shells, (-plans).clip(0))
    return (borne[shells[floors]] > 0) & has_top[floors]
