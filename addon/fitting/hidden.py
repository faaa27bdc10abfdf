"""Hidden air: where the spawns show that nobody gets or looks, a box may run on, and do for two."""

from dataclasses import replace

import numpy as np

from ..simulation.bodies import UP
from .skin import Skin
from .viewers import Viewers


def for_floors(skin: Skin, viewers: Viewers) -> Skin:
    """A floor runs on under a wall, so that one slab does for many rooms.

    The air beyond a brink stays, though it is seen no more than that behind a wall.
    """
    if not viewers.is_complete:
        return skin
    avatar, is_hidden, crosses = viewers.avatar, ~skin.is_seen, viewers.model.crosses
    at = np.flatnonzero(is_hidden & (skin.air > 0))
    at = at[viewers.remoteness(skin.points[at]) < avatar.radius]
    beyond = skin.points[at] + skin.normals[at] * skin.slack[at, None]
    above = beyond + UP * avatar.eye / 2
    eyes = viewers.nearest(above) + UP * avatar.eye
    is_hidden[at] = crosses(eyes, above) | crosses(above, beyond)
    return replace(skin, air=np.where(is_hidden, -1, skin.air))


def for_walls(skin: Skin, viewers: Viewers) -> Skin:
    """A Wall fills hollow stairs, where it would be a sliver between their two sides.

    Other hidden air stays, or the boxes would no longer look like the building.
    """
    is_hidden = ~skin.is_seen & (skin.lids < np.inf) & viewers.is_complete
    return replace(skin, air=np.where(is_hidden, -1, skin.air))
