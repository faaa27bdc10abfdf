"""What a fit is asked for, and the lengths that follow from it. The player is the yardstick."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.avatar import GAME, Avatar
from ..core.lengths import NOTICED
from ..core.weld import LEAST_OPENING
from ..simulation.exposure import COARSENING

# The default tolerance, in radii. The rest of what nobody notices is for the error of sampling.
TOLERANCE = 0.88 * NOTICED
# A Tolerance below both of these would only take minutes and thousands of boxes.
FINEST_RADII, FINEST_SHARE = 0.1, 1 / 150  # the latter of a piece's diagonal
FLOOR_TOLERANCE = 0.41  # step heights: two treads that err in opposite ways are still one step
LEAST_FLOOR_TOLERANCE = 0.3  # tolerances: an avatar with no step must not get endless treads
PIECE_TOLERANCE = 0.02  # of a small piece's diagonal: it is looked at more closely than a level

OPENING_TOLERANCE = 0.04  # radii: how far a box may stand out into a slit or a tight door
FRAME_TOLERANCE = 0.17  # radii: the same around a slit, since its mouth limits the field of fire
# What a budget gives up, as factors on the coarsening and the tolerance: far from players first.
_RUNGS = (1, 1), (3, 1), (3, 1.4), (5, 2), (8, 3)
LARGEST = 2_000_000  # square radii of walls and slopes in one fit, which take some minutes

NEARBY = 3  # eye heights: other models this close to a piece tell where its players are
COMPACT = 30  # radii: a piece with a longer diagonal is a level, or a part of one
BUILT = 0.92  # the share of a building's area that is square to its walls
UNSPLAYED = 0.998  # the same share, if not even one slit is splayed, which no lattice follows
PROP = 1.5  # eye heights: the longest side of a crate, a barrel or a torch
PROP_BOXES = 4
FURNITURE_BOXES = 6  # for a chair or a small table, which can be shot through
CLUTTER_BOXES = 12  # for a rock or a tree, which boxes cannot follow and nobody enters
DETAIL_BOXES = 16  # a piece that takes more is fitted no closer than a level is
PLAIN_BOXES = 4  # a model made of this few boxes is copied exactly, whatever the tolerance
BOXY = 0.6  # the share of a piece's area that is square to its axes, if boxes suit it
THICKNESS = 0.1  # units: what a surface with none is thickened to, if the tolerance allows


def noise(tolerance: float, remoteness: float) -> float:
    """How close faces are when they are in one plane, if stored that far from the origin."""
    return tolerance / 500 + 3e-7 * remoteness  # single precision


@dataclass(frozen=True)
class Config:
    """Lengths are in the level's units. At 0, a field is chosen from the avatar."""

    avatar: Avatar = GAME
    tolerance: float = 0.0  # how far a box may stray from the surface, near a player
    max_boxes: int = 0  # for one piece; at 0, as many as it needs
    budget: int = 0  # entries, for all that is fitted at once; at 0, there is none
    thickness: float = 0.0  # the least of any box; at 0, only boxes with none are thickened
    opening: float = 0.0  # the narrowest slit that stays open
    join: bool = True  # whether neighbouring pieces' boxes are welded
    coarsening: float = COARSENING
    detail: float = 1.0  # one piece's own factor on the tolerance
    looseness: float = 1.0  # a budget's factor on how far a wall's box may fall short
    has_ramps: bool = True  # whether slopes and flights become Ramps, whose kinds are their own

    @property
    def ladder(self) -> list["Config"]:
        """Itself, and then ever coarser."""
        return [
            replace(self, coarsening=self.coarsening * far, looseness=self.looseness * near)
            for far, near in _RUNGS
        ]

    @property
    def wall_tolerance(self) -> float:
        return (self.tolerance or TOLERANCE * self.avatar.radius) * self.detail

    @property
    def yardstick(self) -> float:
        """The radius that a piece's size is told in. A coarse fit takes it for smaller."""
        radius = self.avatar.radius
        return min(max(self.wall_tolerance / TOLERANCE, radius / 3), 2 * radius)

    def for_piece(self, diagonal: float, detail: float) -> "Config":
        finest = min(FINEST_RADII * self.avatar.radius, FINEST_SHARE * diagonal)
        return replace(
            self, tolerance=self.tolerance and max(self.tolerance, finest), detail=detail
        )

    @property
    def floor_share(self) -> float:
        """The tolerance of walkable ground, as a share of that of walls."""
        share = FLOOR_TOLERANCE * self.avatar.step / (TOLERANCE * self.avatar.radius)
        return min(max(share, LEAST_FLOOR_TOLERANCE), 1.0)

    @property
    def floor_tolerance(self) -> float:
        return self.wall_tolerance * self.floor_share

    def tolerance_at(self, remoteness: np.ndarray) -> np.ndarray:
        return self.wall_tolerance * self.looseness + self.coarsening * remoteness

    @property
    def kept_off(self) -> float:
        """How near a wall a player's middle never gets, even if its box falls short."""
        return self.avatar.radius - self.wall_tolerance * self.looseness

    @property
    def is_loosened(self) -> bool:
        """Whether the designer may want fewer boxes than an exact copy has."""
        return bool(self.tolerance or self.opening) or self.detail * self.looseness > 1

    @property
    def least_opening(self) -> float:
        return self.opening or LEAST_OPENING * self.avatar.radius
