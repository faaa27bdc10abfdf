"""Ways: which of a survey's rises are meant to be walked up, and where players drop off."""

from typing import NamedTuple

import numpy as np

from ..core.avatar import Avatar
from ..core.editing import OVERLAP
from ..core.graph import closure, components
from ..core.jobs import Job
from ..core.lengths import BESIDE, WIDTH
from ..core.level import turn
from ..core.triangles import LEVEL
from ..simulation.bodies import UP
from ..simulation.footing import WAYS, highest
from ..simulation.survey import Survey

_STEEP = 1.25  # cells that the steepest slope rises from one place to the next
_LEAST_TREAD = WIDTH  # radii across its places: anything less is the top of a barrel or a stool
LEAST_DECK = (BESIDE + 1) ** 2  # square radii: anything less is a tread, or furniture
_BODY = 2  # cells: how far ahead a player meets a box
_RAIL = 1  # radii to each side: a strip that ends within this is too narrow to be meant for walking
_BRINK = 2.5  # step heights below the knee: ground that is lower is no next tread
_ACROSS = turn((1, 0, 0), np.arange(4) * np.pi / 4)
OFF = WIDTH + 1  # radii beyond a rim, where the whole body is off the ledge
KNEE = 1 / 3  # eye heights


class Ways(NamedTuple):
    """Each has a value for every place."""

    leads_on: np.ndarray  # it is in a space, or on high steps up to one
    behind: np.ndarray  # the lowest ground from which a climber's body reaches to it
    crest: np.ndarray  # the highest that the way leads to, a little farther than a body reaches
    is_terrace: np.ndarray  # by a riser that is higher than a step, between two deep treads


def ways_of(places: Survey, avatar: Avatar) -> Job[Ways]:
    """A stool and a table are no stairs, and a handrail is no ramp."""
    strides, heights = places.strides, places.feet[:, 1]
    strides = strides[~_are_on_rails(places, avatar)[strides].any(axis=1)]
    yield 0.3
    dx, rises, dz = np.diff(places.feet[strides], axis=1)[:, 0].T
    is_gentle = np.abs(rises) <= max(avatar.step, _STEEP * places.cell)
    parts = components(len(heights), *np.vstack([strides[is_gentle], places.far_links]).T)
    sizes = np.bincount(parts)[parts] * (places.cell / avatar.radius) ** 2
    down = np.where(rises[:, None] < 0, strides, strides[:, ::-1])[~is_gentle]
    spaces = np.flatnonzero(sizes >= LEAST_DECK)
    ends = np.full((len(heights), 4), -np.inf)
    np.maximum.at(ends, parts, np.hstack([places.feet[:, ::2], -places.feet[:, ::2]]))
    is_wide = (ends[:, :2] + ends[:, 2:]).max(axis=1)[parts] >= _LEAST_TREAD * avatar.radius
    at = np.unique(down[~is_wide[down[:, 1]], 1])
    is_wide[at] = _are_between_walls(places, at, avatar)
    leads_on = closure(parts, spaces, down[is_wide[down[:, 1]]])
    yield 0.7
    is_way, is_along_x = is_gentle | leads_on[strides].all(axis=1), np.abs(dx) > np.abs(dz)
    along = strides[is_way & is_along_x], strides[is_way & ~is_along_x]
    behind, crest = -highest(-heights, *along, _BODY), highest(heights, *along, _BODY + 1)
    yield 0.9
    # Steep stairs have high strides too, over two risers, but no tread with a middle.
    flat = strides[np.abs(rises) < OVERLAP]
    is_deep = np.bincount(flat.ravel(), None, len(heights)) >= len(WAYS)
    is_deep[flat[is_deep[flat].any(axis=1)]] = True
    is_by_riser = np.bincount(down[is_deep[down].all(axis=1)].ravel(), None, len(heights)) > 0
    return Ways(leads_on, behind, crest, highest(is_by_riser, *along, _BODY))


def _are_between_walls(places: Survey, at: np.ndarray, avatar: Avatar) -> np.ndarray:
    """There a tread is wider than its places, which keep a radius from each wall."""
    heads, found = places.feet[at] + UP * avatar.eye, np.zeros(len(at), bool)
    for across in _ACROSS * BESIDE * avatar.radius:
        found |= places.model.crosses(heads, heads + across) & places.model.crosses(
            heads, heads - across
        )
    return found


def _are_on_rails(places: Survey, avatar: Avatar) -> np.ndarray:
    """The places on a slope with open air on both sides. The lattice is too coarse to tell that."""
    is_sloped = (places.faces >= 0) & (np.abs(places.normals[places.faces, 1]) < LEVEL)
    found, rims = np.zeros(len(is_sloped), bool), np.flatnonzero(is_sloped & places.is_rim)
    for across in _ACROSS * _RAIL * avatar.radius:
        at = rims
        for way in across, -across:
            knees = places.feet[at] + UP * avatar.step
            is_open = ~places.model.crosses(knees, knees + way)
            at = at[is_open & (places.model.cast(knees + way, -UP, _BRINK * avatar.step)[0] < 0)]
        found[at] = True
    return found


class Drops(NamedTuple):
    starts: np.ndarray  # places
    over: np.ndarray  # the feet, once they are off the ledge
    falls: np.ndarray  # from there to the ground, or inf


def drops_off(places: Survey, rims: np.ndarray, avatar: Avatar) -> Drops:
    """Each way that a player can step off these places, and fall by more than a step."""
    knee, starts = UP * KNEE * avatar.eye, rims.repeat(len(WAYS))
    over = places.feet[starts] + np.tile(WAYS, (len(rims), 1)) * OFF * avatar.radius
    is_open = ~places.model.crosses(places.feet[starts] + knee, over + knee)
    starts, over = starts[is_open], over[is_open]
    falls = np.minimum(
        places.model.cast(over + knee, -UP)[1] - knee[1], over[:, 1] - places.plane_height
    )
    return Drops(*(values[falls > avatar.step] for values in (starts, over, falls)))
