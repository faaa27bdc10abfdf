"""Upright boxes: one at a time as a Box, or a whole level as arrays."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .extras import label_of
from .kinds import Kind

DECIMALS = 4
YAW_DECIMALS = 6
MAX_BOXES = 200_000
MAX_NESTING = 32
MAX_COORDINATE = 1e9

# A unit cube. The bits of a corner's number are its x, y and z; faces wind outward.
CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
EDGES = np.array([(i, i | bit) for bit in (1, 2, 4) for i in range(8) if not i & bit])
QUADS = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)
TRIANGLES = QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def turn(vectors: ArrayLike, yaw: ArrayLike) -> np.ndarray:
    """Rotate about +Y as the game does: +X goes to (cos, 0, -sin)."""
    v = np.asarray(vectors, float)
    cos, sin = np.cos(yaw), np.sin(yaw)
    x, y, z = v[..., 0], v[..., 1], v[..., 2]
    along = x * cos + z * sin
    found = np.empty((*np.shape(along), 3))
    found[..., 0], found[..., 1], found[..., 2] = along, y, z * cos - x * sin
    return found


class Box(NamedTuple):
    center: np.ndarray
    size: np.ndarray
    yaw: float = 0.0
    kind: Kind = Kind.WALL

    @classmethod
    def spanning(
        cls, low: ArrayLike, high: ArrayLike, yaw: float = 0.0, kind: Kind = Kind.WALL
    ) -> "Box":
        """The box between two corners, given in the world's axes turned by yaw."""
        a, b = np.asarray(low, float), np.asarray(high, float)
        return cls(turn((a + b) / 2, yaw), np.abs(b - a), float(yaw), kind)

    @classmethod
    def around(cls, points: ArrayLike, yaw: float = 0.0, kind: Kind = Kind.WALL) -> "Box":
        turned = turn(points, -yaw).reshape(-1, 3)
        return cls.spanning(turned.min(axis=0), turned.max(axis=0), yaw, kind)

    def span(self) -> tuple[np.ndarray, np.ndarray]:
        """The two corners that `spanning` takes."""
        middle = turn(self.center, -self.yaw)
        return middle - self.size / 2, middle + self.size / 2

    def span_at(self, yaw: float) -> np.ndarray:
        """Its lowest and highest corners, in the world's axes turned by another yaw."""
        turned = turn(self.corners(), -yaw)
        return np.array([turned.min(axis=0), turned.max(axis=0)])

    def corners(self) -> np.ndarray:
        return self.center + turn(CORNERS * self.size, self.yaw)

    def local(self, points: ArrayLike) -> np.ndarray:
        return turn(np.asarray(points, float) - self.center, -self.yaw)


@dataclass(frozen=True, eq=False)
class Level:
    """One row a box, in file order. A Solid is one row here and two entries in the file."""

    centers: np.ndarray
    sizes: np.ndarray
    yaws: np.ndarray
    kinds: np.ndarray
    names: Any  # a row's name for messages: names[row]
    extras: np.ndarray  # a row's other file fields as the text of a JSON object, or ""

    def __post_init__(self) -> None:
        for array in (self.centers, self.sizes, self.yaws, self.kinds):
            array.flags.writeable = False

    @classmethod
    def of(cls, boxes: Iterable[Box], names: Sequence[str] | None = None) -> "Level":
        rows = list(boxes)
        return cls(
            np.array([box.center for box in rows], float).reshape(-1, 3),
            np.array([box.size for box in rows], float).reshape(-1, 3),
            np.array([box.yaw for box in rows], float),
            np.array([box.kind for box in rows], np.int8),
            names or [f"{Kind(box.kind).label} {row + 1}" for row, box in enumerate(rows)],
            np.full(len(rows), "", object),
        )

    def __len__(self) -> int:
        return len(self.yaws)

    def box(self, row: int) -> Box:
        return Box(self.centers[row], self.sizes[row], float(self.yaws[row]), Kind(self.kinds[row]))

    def boxes(self) -> list[Box]:
        return [self.box(row) for row in range(len(self))]

    def take(self, rows: np.ndarray) -> "Level":
        names = [self.names[row] for row in rows]
        arrays = self.centers[rows], self.sizes[rows], self.yaws[rows], self.kinds[rows]
        return Level(*arrays, names, self.extras[rows])

    def rounded(self) -> "Level":
        """With the numbers that the file will hold."""
        centers, sizes, yaws = round_numbers(self.centers, self.sizes, self.yaws)
        return replace(self, centers=centers, sizes=sizes, yaws=yaws)

    def corners(self, rows: Any = slice(None)) -> np.ndarray:
        offsets = turn(CORNERS * self.sizes[rows, None], self.yaws[rows, None])
        return self.centers[rows, None] + offsets

    def distances(self, rows: Any, points: np.ndarray) -> np.ndarray:
        """From each point to the box in the same place of `rows`; 0 inside it."""
        local = turn(points - self.centers[rows], -self.yaws[rows])
        return np.linalg.norm(np.maximum(np.abs(local) - self.sizes[rows] / 2, 0), axis=-1)

    def nearest(self, rows: np.ndarray, points: np.ndarray, inset: float = 0.0) -> np.ndarray:
        """To each point, the nearest of the box in the same place of `rows`."""
        half, yaws = (self.sizes[rows] / 2 - inset).clip(0), self.yaws[rows]
        local = turn(points - self.centers[rows], -yaws)
        return points + turn(local.clip(-half, half) - local, yaws)

    def changed_from(self, other: "Level") -> np.ndarray:
        """The rows that differ from those of a level of the same length."""
        differs = (self.centers != other.centers) | (self.sizes != other.sizes)
        moved = differs[:, 0] | differs[:, 1] | differs[:, 2]
        return np.flatnonzero(moved | (self.yaws != other.yaws) | (self.kinds != other.kinds))

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Each box's lowest and highest world-aligned corner."""
        cos, sin = np.abs(np.cos(self.yaws)), np.abs(np.sin(self.yaws))
        x, y, z = self.sizes.T / 2
        reach = np.stack([x * cos + z * sin, y, x * sin + z * cos], axis=1)
        return self.centers - reach, self.centers + reach

    @cached_property
    def groups(self) -> np.ndarray:
        """The name of the door or other moving thing that each box is part of, if any."""
        return np.array([label_of(extra, "group") for extra in self.extras], object)

    @cached_property
    def surfaces(self) -> np.ndarray:
        return np.array([label_of(extra, "surface") for extra in self.extras], object)

    def opened(self, groups: Collection[str]) -> "Level":
        """With these groups out of the way. Their boxes keep their rows, and do nothing."""
        is_open = np.array([group in groups for group in self.groups], bool)
        return replace(self, kinds=np.where(is_open, np.int8(Kind.TRIGGER), self.kinds))

    @cached_property
    def entries(self) -> np.ndarray:
        """Each row's index in the file."""
        solid = self.kinds == Kind.SOLID
        return np.arange(len(self)) + np.cumsum(solid) - solid


def round_numbers(
    centers: np.ndarray, sizes: np.ndarray, yaws: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # Adding 0 turns -0.0 into 0.0.
    return centers.round(DECIMALS) + 0.0, sizes.round(DECIMALS), yaws.round(YAW_DECIMALS) + 0.0
