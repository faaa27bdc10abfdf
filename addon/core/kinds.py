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
    FENCE = 6
    CLIP = 7
    TRIGGER = 8

    @property
    def label(self) -> str:
        return self.name.title()


def _table(*kinds: Kind) -> np.ndarray:
    return np.isin(np.arange(max(Kind) + 1), kinds)


# Index these with a kind, or with an array of kinds.
STOPS_SHOTS = _table(Kind.WALL, Kind.SOLID)
PUSHES = _table(Kind.WALL, Kind.TOP, Kind.SOLID, Kind.FENCE, Kind.CLIP)
CARRIES = _table(Kind.FLOOR, Kind.STEP, Kind.TOP, Kind.SOLID, Kind.FENCE, Kind.CLIP)
EVERY_KIND = _table(*Kind)

# The words that the game knows. A Solid is written as a wall and then a floor.
FILE_KINDS = {kind.name.lower(): kind for kind in (Kind.WALL, Kind.FLOOR, Kind.STEP, Kind.TOP)}
# These are written as a top, which blocks the player and no shot, and with this field.
TOP_KINDS = {"fence": Kind.FENCE, "clip": Kind.CLIP}
TOP_FIELD = "bunkerKind"

DESCRIPTIONS = {
    Kind.WALL: "Stops bullets and players. Cannot be stood on",
    Kind.FLOOR: "Can be stood on. Bullets pass, and it pushes nobody aside",
    Kind.STEP: "A stair tread: players walk up onto it without jamming. Bullets pass",
    Kind.TOP: "Blocks players from the side and can be stood on. Bullets pass",
    Kind.SOLID: "Stops bullets and players and can be stood on: for roofs and crates",
    Kind.FENCE: "Blocks the player and lets bullets through: for railings and wire mesh",
    Kind.CLIP: "Blocks the player where there is nothing to see. Bullets pass",
    Kind.TRIGGER: "Blocks nothing. The game is told its name while the player's eye is inside",
}

# sRGB. They differ in lightness as well as hue, so colour-blind eyes can tell them apart, and none
# is near the orange of Blender's selection or the white of ours.
COLORS = {
    Kind.WALL: (0.72, 0.09, 0.26),
    Kind.FLOOR: (0.0, 0.3, 0.88),
    Kind.STEP: (0.46, 0.91, 0.99),
    Kind.TOP: (0.98, 0.99, 0.38),
    Kind.SOLID: (0.6, 0.48, 0.7),
    Kind.FENCE: (0.1, 0.77, 0.29),
    Kind.CLIP: (0.01, 0.21, 0.44),
    Kind.TRIGGER: (0.92, 0.43, 1.0),
}
