"""What the judge's trials share: the two things compared, and how wrong spots become findings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...core.chance import odds
from ...core.graph import near_groups
from ...core.grid import runs, voxel_keys
from ...core.kinds import Kind
from ...core.lengths import NOTICED
from ...simulation.bodies import UP
from ..finding import Finding
from ..probe import Probe
from .memory import Memory
from .model import Model
from .spaces import Spaces

_JOINED = 3  # radii: wrong spots in neighbouring cubes of this size are one fault
_BUILDING = 3000  # square radii of faces: a small hut, with the ground around it
_MOST_FAULTS = 40  # of one kind, largest first. More would not be read
_MOST_SPOTS = 50_000  # that are grouped. So many make a level bad, wherever the rest are
_SCATTERED = 3  # spots that are listed, when no one of them is large and all together are too many
_STAIR = 0.2  # eye heights: the highest riser of stairs that are built to scale
_FINELY = 16  # points between two feet, so that no two risers are taken for one


class Reason(NamedTuple):
    finding: Finding
    size: float  # in square radii of wall or floor, roughly. The largest is the worst
    spoils: bool = True  # the verdict


@dataclass(frozen=True, eq=False)
class Trial:
    probe: Probe
    model: Model
    passable: Model  # without its doors
    spaces: Spaces
    memory: Memory
    zone: int = 0

    @property
    def opened(self) -> "Trial":
        """Doors are shut for shots, and open for walks."""
        return replace(self, probe=self.probe.opened, model=self.passable)

    def named(self, results: str) -> str:
        return f"{results} {self.zone}"

    def effort(self, most: float) -> float:
        """How many tries to make: fewer for a lone piece, which has little to get wrong."""
        return most * min(self.model.area / self.probe.avatar.radius**2 / _BUILDING, 1)

    def some(self, among: np.ndarray, count: float, salt: int) -> np.ndarray:
        """From that many of the marked places to twice as many, each maybe several times."""
        places = np.flatnonzero(among)
        # A power of two, so that a small edit changes no choice elsewhere.
        each = 2 ** np.ceil(np.log2(max(count, 1) / max(len(places), 1)))
        if each >= 1:
            return places.repeat(int(each))
        return places[odds(self.spaces.seeds[places], salt) < each]

    def dice(self, places: np.ndarray, salt: int, count: int) -> np.ndarray:
        """Chances for each of these sorted places, that differ between its repeats."""
        _, repeats = runs(np.diff(np.flatnonzero(np.diff(places, prepend=-1, append=-1))))
        return odds(self.spaces.seeds[places] + repeats.view(np.uint64), salt, count).T

    def is_at(self, points: np.ndarray, *kinds: Kind) -> np.ndarray:
        probe = self.probe
        if not len(points) or not (which := np.isin(probe.level.kinds, kinds)).any():
            return np.zeros(len(points), bool)
        return probe.distances(points, which) <= NOTICED * probe.avatar.radius

    def is_at_a_limit(self, feet: np.ndarray) -> np.ndarray:
        """A Clip is meant to hold the player where there is nothing to see."""
        probe = self.probe
        at, rows = probe.touching(feet, (1 + NOTICED) * probe.avatar.radius)
        found = np.isin(np.arange(len(feet)), at[probe.level.kinds[rows] == Kind.CLIP])
        return found | self.is_at_scenery(feet + UP * probe.avatar.eye / 2)

    def is_at_scenery(self, points: np.ndarray) -> np.ndarray:
        if not len(self.probe.scenery):
            return np.zeros(len(points), bool)
        avatar = self.probe.avatar
        return ~self.model.scenery.is_clear(points, avatar.eye / 2 + avatar.radius)

    def is_in_the_open(self, points: np.ndarray, distance: np.ndarray | float) -> np.ndarray:
        """Whether nothing is to be seen that near: no model, and no decoration."""
        clear = self.model.rays.is_clear(points, distance)
        return (
            clear & self.model.scenery.is_clear(points, distance)
            if len(self.probe.scenery)
            else clear
        )

    def is_walked(self, route: np.ndarray) -> bool:
        """Whether the model has only a stair's risers along these feet. A block is jumped onto."""
        avatar = self.probe.avatar
        points = np.linspace(route[:-1], route[1:], _FINELY, axis=1).reshape(-1, 3)
        points += UP * avatar.eye / 2
        heights = points[:, 1] - self.model.rays.cast(points, -UP, avatar.eye)[1]
        rises = np.diff(heights[np.isfinite(heights)])
        return rises.max(initial=0) <= max(avatar.step, _STAIR * avatar.eye)

    def rows_at(self, point: np.ndarray, which: np.ndarray, reach: float) -> tuple[int, ...]:
        """The nearest of the chosen boxes, if it is within reach."""
        rows = np.flatnonzero(which)
        gaps = self.probe.level.distances(rows, point)
        return (int(rows[gaps.argmin()]),) if gaps.min(initial=np.inf) <= reach else ()

    def faults(
        self, points: np.ndarray, gross: np.ndarray, least: float, is_common: bool = False
    ) -> Iterator[tuple[np.ndarray, float]]:
        """Groups of neighbouring wrong spots, middle ones first, with their sizes in square radii.

        A group counts if its `gross` spots fill that many radius-sized cubes. Failing any, the
        largest count if such spots are common over the whole level.
        """
        r = self.probe.avatar.radius
        cubes = voxel_keys(points, r)
        found = [
            (own, len(np.unique(cubes[own])))
            for own in near_groups(points, np.flatnonzero(gross)[:_MOST_SPOTS], _JOINED * r)
        ]
        found = [pair for pair in found if pair[1] >= least]
        if is_common and not found:
            groups = near_groups(points, np.arange(len(points))[:_MOST_SPOTS], _JOINED * r)
            found = [
                (own, len(np.unique(cubes[own])))
                for own in sorted(groups, key=len, reverse=True)[:_SCATTERED]
            ]
        for own, size in sorted(found, key=lambda pair: -pair[1])[:_MOST_FAULTS]:
            yield (
                own[
                    np.argsort(
                        np.linalg.norm(points[own] - points[own].mean(axis=0), axis=1),
                        kind="stable",
                    )
                ],
                size,
            )


def is_common(wrong: float, tried: float, limit: float) -> bool:
    """Whether a share is clearly over its limit: half-way, in ratio, to twice that."""
    return wrong > 2**0.5 * limit * tried and wrong > 2
