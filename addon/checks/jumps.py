"""Jumps across gaps and over low walls, tried for real from the rims of walkable areas."""

import math

import numpy as np

from ..core.slabs import TIE
from ..core.witness import Move, Walk, point_of
from ..simulation.bodies import apart
from .standing import Standing
from .tolerances import FALL_SETTLE

_TRIES = 6  # the shortest jumps to or from one area
_SPREAD = 3  # radii between the take-offs of two of them
_MOST_OWN, _MOST_OTHER = 150, 1500  # nodes of the area, and around it, that are compared
_OVERSHOOT = 1.3  # of the distance: a player aims beyond the edge
_LEAST_FLIGHT = 0.1  # seconds, for an avatar that cannot jump and so only runs
_LATE = 0.05  # seconds that the key is held after the landing is due


class Jumps:
    def __init__(self, places: Standing, labels: np.ndarray, rim: np.ndarray) -> None:
        """`rim` holds the nodes at the edges of the areas that `labels` tells apart."""
        self._places, self._labels = places, labels
        self._rim = rim[np.argsort(places.feet[rim, 0])]
        self._xs = places.feet[self._rim, 0]
        self._tried: set[tuple[int, int]] = set()

    def link(self, area: np.ndarray, others: np.ndarray, leaving: bool) -> list[list[int]]:
        """The labels that one jump joins, between an area's nodes and those marked in `others`."""
        places, labels = self._places, self._labels
        avatar, feet = places.probe.avatar, places.feet
        far, area = avatar.run * (avatar.airtime + FALL_SETTLE), area[:: len(area) // _MOST_OWN + 1]
        low, high = feet[area].min(axis=0) - far, feet[area].max(axis=0) + far
        near = self._rim[slice(*np.searchsorted(self._xs, (low[0], high[0])))]
        near = near[others[near] & (feet[near, 2] > low[2]) & (feet[near, 2] < high[2])]
        near = near[:: len(near) // _MOST_OTHER + 1]
        starts, ends = (area, near) if leaving else (near, area)
        lengths = apart(feet[starts, None], feet[ends])
        is_ledge = np.append(places.probe.pushes, True)[places.rows[ends]]  # -1 is the ground
        highest = avatar.jump_height + np.where(is_ledge, avatar.step, avatar.eye)
        lengths[(lengths > far) | (feet[ends, 1] - feet[starts, 1, None] > highest)] = np.inf
        for _ in range(_TRIES):
            if not lengths.size or lengths.min() == np.inf:
                break
            a, b = np.unravel_index(lengths.argmin(), lengths.shape)
            start, end = starts[a], ends[b]
            lengths[apart(feet[starts], feet[start]) < _SPREAD * avatar.radius] = np.inf
            if (start, end) not in self._tried:
                self._tried.add((start, end))
                node = self._landing(feet[start], feet[end])
                if node >= 0 and (others[node] if leaving else labels[node] == labels[area[0]]):
                    return [[int(labels[start]), int(labels[node])]]
        return []

    def _landing(self, start: np.ndarray, end: np.ndarray) -> int:
        probe, length = self._places.probe, float(apart(start, end))
        avatar = probe.avatar
        speed = min(_OVERSHOOT * length / max(avatar.airtime, _LEAST_FLIGHT), avatar.run)
        x, z = (end - start)[::2] * speed / max(length, TIE)
        frames = math.ceil(avatar.rate * (avatar.airtime + _LATE))
        moves = Move((x, z), frames, True), Move((0.0, 0.0), frames // 2)
        return int(self._places.nodes_at(probe.path(Walk(point_of(start), moves))[-1:])[0])
