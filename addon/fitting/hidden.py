"""Hidden air: where the spawns show that nobody gets or looks, a box may run on, and do for two."""

from dataclasses import replace

import numpy as np

from ..simulation.bodies import UP, apart
from .regions import Regions
from .skin import Skin
from .viewers import Viewers


def for_floors(skin: Skin, regions: Regions, viewers: Viewers) -> Skin:
    """A floor runs on under a wall, so that one slab does for many rooms.

    The air beyond a brink stays, though it is seen no more than that behind a wall.
    """
    if not viewers.is_complete or _has_neighbours(regions, viewers):
        return skin
    avatar, is_hidden, crosses = viewers.avatar, ~skin.is_seen, viewers.model.crosses
    at = np.flatnonzero(is_hidden & (skin.air > 0))
    at = at[viewers.remoteness(skin.points[at]) < avatar.radius]
    beyond = skin.points[at] + skin.normals[at] * skin.slack[at, None]
    above = beyond + UP * avatar.eye / 2
    eyes = viewers.nearest(above) + UP * avatar.eye
    is_hidden[at] = crosses(eyes, above) | crosses(above, beyond)
    return replace(skin, air=np.where(is_hidden, -1, skin.air))


def _has_neighbours(regions: Regions, viewers: Viewers) -> bool:
    """Another piece's room has no air in this skin, so a slab would run on through it."""
    corners, feet = regions.triangles.reshape(-1, 3), viewers.feet
    middle, size = (corners.min(axis=0) + corners.max(axis=0)) / 2, np.ptp(corners, axis=0)
    feet = feet[apart(feet, middle) < np.hypot(*size[::2])]
    eye = viewers.avatar.eye  # a crate on this piece's floor is no room
    return not regions.rays.crosses(feet + UP * eye / 2, feet - UP * eye).all()


def for_walls(skin: Skin, viewers: Viewers) -> Skin:
    """A Wall fills hollow stairs, where it would be a sliver between their two sides.

    Other hidden air stays, or the boxes would no longer look like the building.
    """
    is_hidden = ~skin.is_seen & (skin.lids < np.inf) & viewers.is_complete
    return replace(skin, air=np.where(is_hidden, -1, skin.air))
