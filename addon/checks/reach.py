"""Which places to stand can be reached from the spawn, and left again."""

from typing import Any, NamedTuple

import numpy as np

from ..core.graph import closure, components, members
from ..core.jobs import Job, within
from ..core.lengths import SURE_STEP
from ..simulation.bodies import UP
from ..simulation.columns import SHIFTS
from .jumps import Jumps
from .probe import Probe
from .standing import BATCH, Standing, standing_places

_MOST_ROUNDS = 50  # jumps in a row
_MOST_AREAS = 100  # and one for each box: rough terrain breaks up into countless scraps


class Reach(NamedTuple):
    """Each array has a value for each node of `places`."""

    places: Any  # a Standing, or with models the judge's places
    labels: np.ndarray  # shared by those that can all be walked between
    drops: np.ndarray  # pairs of nodes: climbs and drops, which may work one way only
    reached: np.ndarray
    returns: np.ndarray  # the spawn can be reached from there

    def are_reached(self, feet: np.ndarray) -> np.ndarray:
        return np.append(self.reached, False)[self.places.nodes_at(feet)]

    def areas(self, which: np.ndarray) -> list[np.ndarray]:
        """The chosen nodes, in groups joined by any edge."""
        links = self.labels[self.drops[which[self.drops].all(axis=1)]]
        return members(components(len(self.labels), *links.T)[self.labels], np.flatnonzero(which))


def reach_of(probe: Probe) -> Job[Reach | None]:
    """None if the level is too large."""
    if (places := (yield from within(standing_places(probe), 0, 0.5))) is None:
        return None
    walks, drops = yield from within(_edges(places), 0.5, 0.9)
    count, avatar = len(places.feet), probe.avatar
    labels = components(count, *walks.T)
    falls = places.feet[drops[:, 0], 1] - places.feet[drops[:, 1], 1]
    hops = drops[(falls > 0) & (falls < avatar.jump_height + avatar.step * SURE_STEP), ::-1]
    links = np.unique(labels[np.vstack([drops, hops])], axis=0).tolist()
    starts = np.array([*_starting_labels(places, labels, links)], np.int64)

    is_rim = places.free & (np.bincount(walks.ravel(), minlength=count) < len(SHIFTS))
    jumps = Jumps(places, labels, np.flatnonzero(is_rim))
    for _ in range(_MOST_ROUNDS):
        pairs = np.array(links, np.int64).reshape(-1, 2)
        reached = closure(labels, starts, pairs) & places.free
        returns = closure(labels, starts, pairs[:, ::-1]) & places.free
        known = len(links)
        # Only where a jump would change the answer.
        for leaving, wanted in ((False, ~reached), (True, reached & ~returns)):
            areas = sorted(members(labels, np.flatnonzero(is_rim & wanted)), key=len, reverse=True)
            for area in areas[: _MOST_AREAS + len(probe.level)]:
                links += jumps.link(area, returns if leaving else reached, leaving)
                yield 0.9
        if len(links) == known:
            break
    return Reach(places, labels, drops, reached, returns)


def _edges(places: Standing) -> Job[tuple[np.ndarray, np.ndarray]]:
    """The level walks, each once, and the climbs and drops."""
    walks, drops, free = [], [], np.flatnonzero(places.free)
    for number, shift in enumerate(SHIFTS):
        for starts in np.array_split(free, 1 + len(free) // BATCH):
            level, uneven = places.strides(starts, shift)
            walks += [level] * (int(shift) > 0)
            drops.append(uneven)
            yield number / len(SHIFTS)
    return np.vstack(walks), np.vstack(drops)


def _starting_labels(places: Standing, labels: np.ndarray, links: list[list[int]]) -> set[int]:
    """With no spawn: the largest area, and rooms at the lowest level that have no way in."""
    probe = places.probe
    if probe.spawn:
        eye = probe.world.mover.spawn(probe.spawn).eye
        [node] = places.nodes_at(np.array([eye]) - UP * probe.avatar.eye)
        return {int(labels[node])} if node >= 0 else set()
    if not places.free.any():
        return set()
    lowest = places.free & (np.diff(places.lattice.keys, prepend=-1) != 0)
    sealed = set(np.unique(labels[lowest]).tolist()) - {end for _, end in links}
    return sealed | {int(np.bincount(labels[places.free]).argmax())}
