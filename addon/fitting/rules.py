"""Rules: what the designer says that the faces of some materials and objects are."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from ..core.avatar import Avatar
from ..core.graph import components, members
from ..core.kinds import Kind
from ..core.level import DECIMALS, Box
from ..core.triangles import NO_TRIANGLES
from .pipeline import Piece
from .single import tightest

# In the order of their numbers in a .blend: add only at the end.
MEANINGS = {
    "DECOR": "Gets no colliders, and is left out of fits and checks: for sky, water and decals",
    "FENCE": "Gets boxes that block the player and let bullets through: for wire mesh",
    "CLIP": "Gets boxes that block the player where the game shows nothing. Bullets pass",
    "TRIGGER": "Gets a Trigger around each connected part, and blocks nothing",
    "GROUND": "Is terrain, however flat or small. With Level File on, it becomes Ground",
}
_KINDS = {"FENCE": Kind.FENCE, "CLIP": Kind.CLIP}
_NUMBER = re.compile(r"\.\d{3}$")  # which Blender adds to a name that is taken


class Rule(NamedTuple):
    pattern: str  # for the name of a material or of an object
    meaning: str

    def matches(self, name: str) -> bool:
        """In any letter case. A name with brackets in it matches itself too."""
        pattern, names = self.pattern.casefold(), (name, _NUMBER.sub("", name))
        return bool(pattern) and any(
            own == pattern or fnmatchcase(own, pattern) for own in map(str.casefold, names) if own
        )


class Sort(NamedTuple):
    """What some faces are. Those that no rule is about have no meaning."""

    meaning: str = ""
    name: str = ""  # for a Trigger, which the game knows by its name: that which the rule matched

    @property
    def is_solid(self) -> bool:
        return self.meaning not in ("DECOR", "TRIGGER")


Sorted = dict[Sort, np.ndarray]  # one piece's triangles


def sort_of(rules: Sequence[Rule], names: Sequence[str]) -> Sort:
    """By the first rule that matches any of these names."""
    for rule in rules:
        for name in filter(rule.matches, names):
            return Sort(rule.meaning, _NUMBER.sub("", name) * (rule.meaning == "TRIGGER"))
    return Sort()


def solid(sorts: Sorted) -> np.ndarray:
    return np.concatenate([NO_TRIANGLES, *(own for sort, own in sorts.items() if sort.is_solid)])


def merged(pieces: Iterable[Sorted]) -> Sorted:
    found: dict[Sort, list[np.ndarray]] = {}
    for sort, soup in (item for own in pieces for item in own.items()):
        found.setdefault(sort, []).append(soup)
    return {sort: np.concatenate(own) for sort, own in found.items()}


def split(piece: Piece, sorts: Sorted) -> list[Piece]:
    """One for each sort that needs a fit, and otherwise like that piece."""
    kept = sorted(sort for sort in sorts if sort.is_solid)
    return [
        piece._replace(
            name=f"{piece.name} ({sort.meaning.title()})" if number else piece.name,
            triangles=sorts[sort],
            is_ground=sort.meaning == "GROUND",
            kind=_KINDS.get(sort.meaning),
        )
        for number, sort in enumerate(kept)
    ]


def triggers(sorts: Sorted, yaw: float, avatar: Avatar) -> list[tuple[Box, str]]:
    """One around each connected part, with its name."""
    return [
        (_volume(part, yaw, avatar), sort.name)
        for sort in sorted(sorts)
        if sort.meaning == "TRIGGER"
        for part in _connected(sorts[sort])
    ]


def _connected(soup: np.ndarray) -> list[np.ndarray]:
    """In the order of their places, whatever that of the faces."""
    points, corners = np.unique(soup.reshape(-1, 3).round(DECIMALS), axis=0, return_inverse=True)
    corners = corners.reshape(-1, 3)
    labels = components(len(points), corners[:, :2].ravel(), corners[:, 1:].ravel())
    return [soup[rows] for rows in members(labels[corners[:, 0]], np.arange(len(soup)))]


def _volume(soup: np.ndarray, yaw: float, avatar: Avatar) -> Box:
    """The game tests the eye. So a sheet, such as water, is made to hold whoever stands on it."""
    low, high = (box := tightest(soup, yaw)).span()
    high[1] = max(high[1], low[1] + avatar.eye + avatar.radius)
    box = Box.spanning(low, high, box.yaw, Kind.TRIGGER)
    return box._replace(size=np.maximum(box.size, avatar.radius))
