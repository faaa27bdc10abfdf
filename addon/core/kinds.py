"""What each kind of box does to bullets and players."""

from enum import IntEnum

import numpy as np


class Kind(IntEnum):
    """The numbers are saved in .blend files: never change them. 0 marks a non-collider."""

    WALL = 1
    FLOOR = 2
    STEP = 3
    TOP = 4
    SOLID = 5

    @property
    def label(self) -> str:
        return self.name.title()


def _table(*kinds: Kind) -> np.ndarray:
    return np.isin(np.arange(max(Kind) + 1), kinds)


# Index these with a kind, or with an array of kinds.
STOPS_SHOTS = _table(Kind.WALL, Kind.SOLID)
PUSHES = _table(Kind.WALL, Kind.TOP, Kind.SOLID)
CARRIES = _table(Kind.FLOOR, Kind.STEP, Kind.TOP, Kind.SOLID)
EVERY_KIND = _table(*Kind)

# Solid is not a word the game knows: it is written as a wall and then a floor.
FILE_KINDS = {kind.name.lower(): kind for kind in Kind if kind is not Kind.SOLID}

DESCRIPTIONS = {
    Kind.WALL: "Stops bullets and players. Cannot be stood on",
    Kind.FLOOR: "Can be stood on. Bullets pass, and it pushes nobody aside",
    Kind.STEP: "A stair tread: players walk up onto it without jamming. Bullets pass",
    Kind.TOP: "Blocks players from the side and can be stood on. Bullets pass",
    Kind.SOLID: "Stops bullets and players and can be stood on: for roofs and crates",
}

# sRGB. They differ in lightness as well as hue, so colour-blind eyes can tell them apart.
COLORS = {
    Kind.WALL: (0.84, 0.33, 0.0),
    Kind.FLOOR: (0.0, 0.36, 0.85),
    Kind.STEP: (0.45, 0.85, 1.0),
    Kind.TOP: (0.98, 0.93, 0.25),
    Kind.SOLID: (0.72, 0.45, 0.62),
}
