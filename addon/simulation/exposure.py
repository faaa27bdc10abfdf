"""How closely each side of a surface has to be fitted: by who can see it, and from how far."""

import numpy as np

from ..core.avatar import Avatar
from ..core.grid import distinct, voxel_keys
from ..core.lengths import WIDTH
from .bodies import UP
from .nearest import Nearest
from .rays import unit
from .survey import Survey

HIDDEN = np.inf  # the tolerance of a side that nobody sees
# Far from any player the tolerance grows, since nothing but a stray shot gets there.
COARSENING = 0.2  # tolerance added for each unit of distance from the nearest player's body
COARSEST = 8  # tolerances: the most that it grows to
_BELOW = -0.3  # of a direction's height: from farther down nobody looks, as the ground is there
_EYE_SPACING = WIDTH  # radii
_LIFT = 0.02  # tolerances: how far off a surface a line of sight starts
# Where to look for a viewer: how many radii out, and at what share of the eye's height.
_TRIES = ((2, 1.0), (7, 0.3), (25, 1.0), (5, 0.6))
_SKY_RAYS = 3


class Exposure:
    def __init__(self, tolerance: float, avatar: Avatar, survey: Survey) -> None:
        self.model, self.normals = survey.model, survey.normals
        self.finest, self._avatar, feet = tolerance, avatar, survey.feet[survey.on_floor]
        spread = np.unique(voxel_keys(feet, _EYE_SPACING * avatar.radius), return_index=True)[1]
        self._feet = feet[spread]
        self._bodies = Nearest(self._feet + UP * avatar.eye / 2)
        self._known: dict[float, tuple[np.ndarray, np.ndarray]] = {}
        self._rng = np.random.default_rng(0)

    def tolerances(self, points: np.ndarray, ways: np.ndarray, apart: float = 2.0) -> np.ndarray:
        """For one side of surface points. Those within some tolerances share one answer."""
        once, again = distinct(points, ways, apart * self.finest)
        starts, ways = points[once] + ways[once] * _LIFT * self.finest, ways[once]
        found = np.full(len(starts), HIDDEN)
        for number, (out, height) in enumerate(_TRIES if len(self._feet) else ()):
            at = np.flatnonzero(found == HIDDEN)
            aims = self._scattered(ways[at]) if number else ways[at]
            found[at] = self._seen(starts[at], ways[at], aims, out, height)
        for _ in range(_SKY_RAYS):
            at = np.flatnonzero(found == HIDDEN)
            aims = self._scattered(ways[at])
            at, aims = at[aims[:, 1] > _BELOW], aims[aims[:, 1] > _BELOW]
            open_air = self.model.cast(starts[at], aims)[0] < 0
            found[at[open_air]] = self.finest * COARSEST
        # A shot may graze the outside of a thing that its shooter cannot see.
        at = np.flatnonzero((found == self.finest * COARSEST) & (ways[:, 1] > _BELOW))
        if len(self._feet) and len(at):
            faces = self.model.cast(starts[at], -ways[at])[0]
            at = at[(faces >= 0) & ((self.normals[faces] * ways[at]).sum(axis=1) > 0)]
            found[at] = self._by_distance(starts[at], ways[at])
        return found[again]

    def _nearest(self, points: np.ndarray, radii: float = _EYE_SPACING) -> np.ndarray:
        """The feet of a player near each. Points within some radii share one, once it is known."""
        known, found = self._known.get(radii, (np.empty(0, np.int64), np.empty(0, np.int64)))
        keys = np.concatenate([known, voxel_keys(points, radii * self._avatar.radius)])
        keys, first, again = np.unique(keys, return_index=True, return_inverse=True)
        new, rows = first >= len(known), np.empty(len(keys), np.int64)
        rows[~new], rows[new] = found, self._bodies.to(points[first[new] - len(known)])[0]
        self._known[radii] = keys, rows
        return self._feet[rows[again[len(known) :]]]

    def _scattered(self, ways: np.ndarray) -> np.ndarray:
        return unit(ways + 0.98 * unit(self._rng.normal(size=ways.shape)))

    def _seen(
        self, starts: np.ndarray, ways: np.ndarray, aims: np.ndarray, out: float, height: float
    ) -> np.ndarray:
        avatar = self._avatar
        feet = self._nearest(starts + aims * out * avatar.radius, max(out / 3, _EYE_SPACING))
        eyes = feet + UP * avatar.eye * height
        seen = ((eyes - starts) * ways).sum(axis=1) > 0
        seen[seen] = ~self.model.crosses(starts[seen], eyes[seen])
        found = np.full(len(starts), HIDDEN)
        found[seen] = self._by_distance(starts[seen], ways[seen])
        return found

    def _by_distance(self, starts: np.ndarray, ways: np.ndarray) -> np.ndarray:
        """Whoever proves the sight, the nearest body sets the tolerance."""
        avatar = self._avatar
        offsets = starts - self._nearest(starts + ways * 2 * avatar.radius)
        above = offsets[:, 1] - offsets[:, 1].clip(0, avatar.eye + avatar.jump_height)
        aside = np.linalg.norm(offsets[:, ::2], axis=1) - (_EYE_SPACING + 2) * avatar.radius
        growth = COARSENING * np.hypot(above, aside.clip(0))
        return np.minimum(self.finest + growth, COARSEST * self.finest)
