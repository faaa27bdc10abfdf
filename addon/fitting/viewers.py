"""The players of a survey, as a surface sees them: how near they come, and whether they see it."""

import copy
from itertools import repeat

import numpy as np

from ..core.avatar import Avatar
from ..core.grid import voxel_keys, voxel_middles
from ..core.jobs import Job
from ..core.lengths import WIDTH
from ..core.level import turn
from ..core.ties import snapped
from ..simulation.bodies import UP
from ..simulation.nearest import Nearest
from ..simulation.rays import unit
from ..simulation.survey import Survey
from .ways import Ways, drops_off, ways_of

_SPACING = WIDTH  # radii between viewers
_TOUCH = _SPACING + 1  # radii from a viewer: a body between two of them gets this far
# Where to look for a viewer: how many radii out, and at what share of the eye's height.
_TRIES = ((2, 1.0), (3, 0.3), (8, 1.0), (25, 1.0), (6, 0.6))
_FALLEN = np.array([0.1, 0.8, 1.6, 2.6])  # eye heights below a brink, where a faller looks around
_BRUSHED = 1  # eye heights from such a point, to where a faller may have steered
_LAYERS = 4  # in a cube of spots that share a search
_ALIKE = 4  # decimals: spots on one plane keep their order
_SKY_RAYS = 2
_SCATTER = 0.98  # of a normal: with less than all of it added, a ray stays off its surface
_BELOW = -0.3  # of a direction's height: from farther down nobody looks, as the ground is there
_BEYOND = 2.5  # eye heights outside of all players: a room's ceiling and a yard's walls are nearer
_TIER = 0.125  # eye heights that the highest shot is rounded up to, so that few edits change it
_AROUND = turn((1, 0, 0), np.arange(16) * np.pi / 8)
_OUTWARD = unit(np.vstack([_AROUND, _AROUND + UP, _AROUND - UP, UP, -UP]))


class Viewers:
    """If the survey `is_complete`, nobody is anywhere else. Otherwise any outside may be seen.
    If it `is_trimmed` of far land, a hill there may overlook anything."""

    def __init__(
        self, places: Survey, ways: Ways, avatar: Avatar, is_complete: bool, is_trimmed: bool
    ) -> None:
        self.places, self.ways, self.model, self.avatar = places, ways, places.model, avatar
        self.is_complete, self.played = is_complete, np.flatnonzero(places.on_floor)
        self.is_way = places.spacious & ways.leads_on  # and no perch, such as a table
        feet = places.feet[self.played]
        self.feet = feet[np.unique(voxel_keys(feet, _SPACING * avatar.radius), True)[1]]
        self._bodies = Nearest(self.feet + UP * avatar.eye / 2)
        self._places, self._lookouts = Nearest(feet), np.empty((0, 3))
        self._known: dict[float, dict[int, int]] = {}  # for each size of cube, each one's viewer
        self._fallers, falls = _fallers(places, avatar)
        self._nearest_faller, is_free = Nearest(self._fallers), falls > avatar.eye
        self._in_free_fall, self._has_brinks = Nearest(self._fallers[is_free]), is_free.any()
        self._is_bounded = is_complete and not is_trimmed
        self.highest_shot = _highest_shot(places, avatar) if self._is_bounded else np.inf
        self._hull = np.maximum(
            self.feet @ _OUTWARD.T, (self.feet + UP * avatar.eye) @ _OUTWARD.T
        ).max(axis=0, initial=-np.inf)

    @classmethod
    def of(
        cls, places: Survey, avatar: Avatar, is_complete: bool, is_trimmed: bool = False
    ) -> Job["Viewers"]:
        yield 0.0
        ways = yield from ways_of(places, avatar)
        yield 1.0
        return cls(places, ways, avatar, is_complete, is_trimmed)

    def strides_of_ways(self) -> np.ndarray:
        return self.places.strides[self.is_way[self.places.strides].all(axis=1)]

    def also_at(self, lookouts: np.ndarray) -> "Viewers":
        """With eyes at these points too, for what is seen from no player's height."""
        more = copy.copy(self)
        more._lookouts = lookouts
        return more

    def nearest(self, points: np.ndarray, radii: float = _SPACING) -> np.ndarray:
        """The feet of a viewer near each. Points within some radii share one."""
        size = radii * self.avatar.radius
        keys, once, again = np.unique(voxel_keys(points, size), True, True)
        known = self._known.setdefault(radii, {})
        rows = np.fromiter(map(known.get, keys.tolist(), repeat(-1)), np.int64)
        new = np.flatnonzero(rows < 0)
        rows[new] = self._bodies.to(voxel_middles(points[once[new]], size))[0]
        known.update(zip(keys[new].tolist(), rows[new].tolist()))
        return self.feet[rows[again]]

    def place_at(self, points: np.ndarray) -> np.ndarray:
        """The played place that is nearest to each."""
        return self.played[self._places.to(points)[0]]

    def are_lifted_to(self, points: np.ndarray, least: float) -> np.ndarray:
        """Whether a top at each would take a player up off their floor, by more than so much."""
        drops = np.minimum(self.model.cast(points, -UP)[1], points[:, 1] - self.places.plane_height)
        found = (drops > least) & (drops < self.avatar.eye + self.avatar.jump_height)
        floors = points[found] - np.outer(drops[found], UP)
        found[found] = self._places.to(floors)[1] < self.places.cell
        return found

    def remoteness(self, points: np.ndarray) -> np.ndarray:
        """How far each is from where a body can be."""
        if not len(self.feet):
            return np.zeros(len(points))
        avatar, offsets = self.avatar, points - self.nearest(points)
        above = offsets[:, 1] - offsets[:, 1].clip(0, avatar.eye + avatar.jump_height)
        aside = np.hypot(offsets[:, 0], offsets[:, 2]) - _TOUCH * avatar.radius
        return np.hypot(above, aside.clip(0))

    def fall_past(self, points: np.ndarray) -> np.ndarray:
        """Whether a player who steps off a brink may brush each, and none who stands beside it."""
        if not self._has_brinks:
            return np.zeros(len(points), bool)
        _, once, again = np.unique(voxel_keys(points, self.avatar.radius), True, True)
        middles = voxel_middles(points[once], self.avatar.radius)
        is_over_floor = middles[:, 1] > self.nearest(middles)[:, 1] + self.avatar.step
        is_walked_past = is_over_floor & (self.remoteness(middles) == 0)
        is_near = self._in_free_fall.to(middles)[1] < _BRUSHED * self.avatar.eye
        return (is_near & ~is_walked_past)[again]

    def surround(self, points: np.ndarray) -> np.ndarray:
        """Whether each can be between two players, or nearly."""
        if not self._is_bounded:
            return np.ones(len(points), bool)
        found = np.ones(len(points), bool)
        for way, most in zip(_OUTWARD, self._hull + _BEYOND * self.avatar.eye):
            found &= points @ way < most
        return found

    def sights(
        self, points: np.ndarray, ways: np.ndarray, apart: np.ndarray, sorts: np.ndarray | int = 0
    ) -> Job[tuple[np.ndarray, np.ndarray]]:
        """For points just off a surface: whether a player sees each, and whether it is in open air.

        A search is made for one of those that are near each other, and of one sort. The rest try
        what it found.
        """
        # The two faces of a wall or a slit look the same way, one into air and one into stone.
        middles = voxel_middles(points, apart)
        depths = np.einsum("ij,ij->i", points - middles, ways) / apart
        keys = voxel_keys(middles, apart) + 31 * voxel_keys(ways, 0.5)
        keys += 977 * (np.floor(depths * _LAYERS).astype(np.int64) + 2 * _LAYERS * sorts)
        order = np.argsort(-depths.round(_ALIKE), kind="stable")  # the outermost stands for them
        _, once, again = np.unique(keys[order], True, True)
        once, again = order[once], again[np.argsort(order)]
        marks, by_player = yield from self._searched(points[once], ways[once])
        seen = by_player[again]
        is_air = ~np.isnan(marks[again, 0])
        at = np.flatnonzero(is_air & (once[again] != np.arange(len(points))))
        at = at[self.model.crosses(points[at], marks[again[at]])]
        marks, seen[at] = yield from self._searched(points[at], ways[at])
        is_air[at] = ~np.isnan(marks[:, 0])
        return seen, is_air

    def _searched(self, points: np.ndarray, ways: np.ndarray) -> Job[tuple[np.ndarray, np.ndarray]]:
        """A point in open air that each sees, or NaN. And whether it is a viewer's eye."""
        avatar, marks = self.avatar, np.full(points.shape, np.nan)
        at = np.arange(len(points))
        if len(self._lookouts):
            eyes = self._lookouts[Nearest(self._lookouts).to(points)[0]]
            sees = ~self.model.crosses(points, eyes)
            marks[sees], at = eyes[sees], at[~sees]
        for number, (out, height) in enumerate(_TRIES if len(self.feet) else ()):
            yield 0.0
            aims = self._scattered(points[at], ways[at], number) if number else ways[at]
            feet = self.nearest(points[at] + aims * out * avatar.radius, max(out / 3, _SPACING))
            eyes = feet + UP * avatar.eye * height
            sees = ((eyes - points[at]) * ways[at]).sum(axis=1) > 0
            sees[sees] = ~self.model.crosses(points[at[sees]], eyes[sees])
            marks[at[sees]], at = eyes[sees], at[~sees]
        by_player = ~np.isnan(marks[:, 0])
        for number in range(_SKY_RAYS):
            yield 0.0
            aims = self._scattered(points[at], ways[at], -number)
            far = points[at] + aims * 2 * self.model.radius
            sees = aims[:, 1] > _BELOW
            sees[sees] = ~self.model.crosses(points[at[sees]], far[sees])
            sees[sees] = ~self._ends_indoors(points[at[sees]], aims[sees])
            marks[at[sees]], at = far[sees], at[~sees]
        if len(self._fallers):
            rows, gaps = self._nearest_faller.to(points[at] + ways[at] * avatar.eye / 2)
            at, eyes = at[gaps < avatar.eye], self._fallers[rows[gaps < avatar.eye]]
            sees = ((eyes - points[at]) * ways[at]).sum(axis=1) > 0
            sees[sees] = ~self.model.crosses(points[at[sees]], eyes[sees])
            marks[at[sees]] = eyes[sees]
        return marks, by_player

    def _ends_indoors(self, points: np.ndarray, aims: np.ndarray) -> np.ndarray:
        """Whether each ray meets the plane under a roof, as it does in a solid with no bottom."""
        if (plane := self.places.plane) is None:
            return np.zeros(len(points), bool)
        found = aims[:, 1] < 0
        lengths = (points[found, 1:2] - plane).clip(0) / -aims[found, 1:2]
        found[found] = self.model.cast(points[found] + aims[found] * lengths, UP)[0] >= 0
        return found

    def _scattered(self, points: np.ndarray, ways: np.ndarray, salt: int) -> np.ndarray:
        """By place and not by order, so that an edit changes nothing elsewhere."""
        keys = voxel_keys(points, self.avatar.radius / 4) + salt * 0x632BE59BD9B4E019 % 2**62
        dice = (keys[:, None] >> np.array([20, 34, 48])) % 1024 - 511.5
        return unit(ways + _SCATTER * unit(dice))


def _highest_shot(places: Survey, avatar: Avatar) -> float:
    """No shot between two floors passes above it, even from a jump."""
    if not places.spacious.any():
        return np.inf
    highest, tier = places.feet[places.spacious, 1].max(), _TIER * avatar.eye
    return float(np.ceil(snapped((highest + avatar.eye + avatar.jump_height) / tier))) * tier


def _fallers(places: Survey, avatar: Avatar) -> tuple[np.ndarray, np.ndarray]:
    """Points of open air below the brinks, and the depth of each one's fall. Indoors, nothing else
    may see the side or the underside of a platform, and a box would run on through it."""
    rims = np.flatnonzero(places.on_floor & places.is_rim)
    rims = rims[np.unique(voxel_keys(places.feet[rims], _SPACING * avatar.radius), True)[1]]
    _, over, falls = drops_off(places, rims, avatar)
    depths = _FALLEN * avatar.eye
    rows, steps = np.nonzero(depths < falls[:, None])
    return over[rows] - np.outer(depths[steps], UP), falls[rows]
