"""How closely each side of a surface has to be fitted: by who can see it, and from how far."""

import numpy as np

from ..core.avatar import Avatar
from ..core.triangles import normals_and_areas
from ..simulation.bodies import UP
from ..simulation.rays import MeshRays, Nearest, unit
from ..simulation.survey import Survey
from . import config
from .facets import distinct, voxel_keys

HIDDEN = np.inf  # the tolerance of a side that nobody sees
_EYE_SPACING = 2.0  # radii
_LIFT = 0.02  # tolerances: how far off a surface a line of sight starts
# Where to look for a viewer: how many radii out, and at what share of the eye's height.
_TRIES = ((2, 1.0), (7, 0.3), (25, 1.0), (5, 0.6))
_SKY_RAYS = 4


class Exposure:
    """With no survey the model stands alone, and a player may be wherever there is open air."""

    def __init__(
        self, triangles: np.ndarray, tolerance: float, avatar: Avatar, survey: Survey | None = None
    ) -> None:
        self.model = survey.model if survey else MeshRays.of(triangles)
        self.normals = survey.normals if survey else normals_and_areas(triangles)[0]
        self.finest, self._avatar = tolerance, avatar
        self._roomy = survey.feet[survey.on_floor & survey.roomy] if survey else np.empty((0, 3))
        self._alone = survey is None
        feet = survey.feet[survey.on_floor] if survey else np.empty((0, 3))
        spread = np.unique(voxel_keys(feet, _EYE_SPACING * avatar.radius), return_index=True)[1]
        self._feet = feet[spread]
        self._bodies = Nearest(self._feet + UP * avatar.eye / 2)
        self._rng = np.random.default_rng(0)

    def bodies(self) -> np.ndarray:
        """Points where players surely are."""
        keys = voxel_keys(self._roomy, _EYE_SPACING * self._avatar.radius)
        return self._roomy[np.unique(keys, return_index=True)[1]] + UP * self._avatar.eye * 0.6

    def tolerances(self, points: np.ndarray, ways: np.ndarray, apart: float = 1.0) -> np.ndarray:
        """For one side of surface points. Those within some tolerances share one answer."""
        once, again = distinct(points, ways, apart * self.finest)
        starts, ways = points[once] + ways[once] * _LIFT * self.finest, ways[once]
        found = np.full(len(starts), HIDDEN)
        for number, (out, height) in enumerate(_TRIES if len(self._feet) else ()):
            at = np.flatnonzero(found == HIDDEN)
            aims = self._scattered(ways[at]) if number else ways[at]
            found[at] = self._seen(starts[at], ways[at], aims * out * self._avatar.radius, height)
        for _ in range(_SKY_RAYS * (1 + 2 * self._alone)):
            at = np.flatnonzero(found == HIDDEN)
            aims = self._scattered(ways[at])
            # From below, nobody looks: the ground is there.
            at, aims = at[aims[:, 1] > -0.3], aims[aims[:, 1] > -0.3]
            open_air = self.model.cast(starts[at], aims)[0] < 0
            found[at[open_air]] = self.finest * (1 if self._alone else config.COARSEST)
        # A shot may graze the outside of a thing that its shooter cannot see.
        at = np.flatnonzero((found == self.finest * config.COARSEST) & (ways[:, 1] > -0.3))
        if len(self._feet) and len(at):
            faces = self.model.cast(starts[at], -ways[at])[0]
            at = at[(faces >= 0) & ((self.normals[faces] * ways[at]).sum(axis=1) > 0)]
            found[at] = self._by_distance(starts[at], ways[at])
        return found[again]

    def _scattered(self, ways: np.ndarray) -> np.ndarray:
        return unit(ways + 0.98 * unit(self._rng.normal(size=ways.shape)))

    def _seen(
        self, starts: np.ndarray, ways: np.ndarray, aims: np.ndarray, height: float
    ) -> np.ndarray:
        avatar = self._avatar
        feet = self._feet[self._bodies.to(starts + aims)[0]]
        eyes = feet + UP * avatar.eye * height
        seen = ((eyes - starts) * ways).sum(axis=1) > 0
        seen[seen] = ~self.model.crosses(starts[seen], eyes[seen])
        found = np.full(len(starts), HIDDEN)
        found[seen] = self._by_distance(starts[seen], ways[seen])
        return found

    def _by_distance(self, starts: np.ndarray, ways: np.ndarray) -> np.ndarray:
        """Whoever proves the sight, the nearest body sets the tolerance."""
        avatar = self._avatar
        offsets = starts - self._feet[self._bodies.to(starts + ways * 2 * avatar.radius)[0]]
        above = offsets[:, 1] - offsets[:, 1].clip(0, avatar.eye + avatar.jump_height)
        aside = np.linalg.norm(offsets[:, ::2], axis=1) - (_EYE_SPACING + 2) * avatar.radius
        growth = config.COARSENING * np.hypot(above, aside.clip(0))
        return np.minimum(self.finest + growth, config.COARSEST * self.finest)
