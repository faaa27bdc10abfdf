"""One mesh of Ground, as the level file holds it."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .errors import BadInput
from .extras import label_of
from .jobs import Job, finish
from .jsontext import Warn, number, pop_field, show
from .level import DECIMALS, MAX_COORDINATE
from .triangles import with_area

# In one level. Even with no shared corners, these fit in a file of 64 MB.
MAX_TRIANGLES = 500_000
STINT = 200_000  # triangles between two looks at the keyboard: about 0.15 s of work
EXAMPLE = '{"name": "Sand", "positions": [0, 0, 0, 0, 0, 9, 9, 1, 0], "indices": [0, 1, 2]}'


@dataclass(frozen=True, eq=False)
class GroundMesh:
    name: str
    positions: np.ndarray  # (n, 3), in the game's axes
    indices: np.ndarray  # (m, 3)
    extra: str = ""  # its surface and its other fields in the file, as JSON

    @cached_property
    def triangles(self) -> np.ndarray:
        return self.positions[self.indices]

    @property
    def surface(self) -> str:
        return label_of(self.extra, "surface")

    def to_json(self) -> dict[str, Any]:
        labels = {"name": self.name} | ({"surface": self.surface} if self.surface else {})
        arrays = {"positions": self.positions, "indices": self.indices}
        flat = {key: array.ravel().tolist() for key, array in arrays.items()}
        return labels | json.loads(self.extra or "{}") | flat


def indexed(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions rounded as the file's are, in the order of their first use, and indices."""
    return finish(indexing(triangles))


def indexing(triangles: np.ndarray) -> Job[tuple[np.ndarray, np.ndarray]]:
    parts = []
    for part in np.split(triangles, range(STINT, len(triangles), STINT)):
        # By way of single precision, so that a mesh in Blender gives the same numbers back.
        parts.append(with_area(part.astype(np.float32).astype(float).round(DECIMALS) + 0.0))
        yield 0
    points = np.concatenate(parts).reshape(-1, 3)
    order = np.arange(len(points))
    for axis in range(3):  # as `np.lexsort`, which would not let go of a large mesh for seconds
        yield axis / 4
        order = order[np.argsort(points[order, axis], kind="stable")]
    yield 3 / 4
    is_new = np.diff(points[order], axis=0, prepend=np.inf).any(axis=1)
    first = np.empty(len(points), np.int64)
    first[order] = order[is_new][np.cumsum(is_new) - 1]
    is_used = first == np.arange(len(points))
    return points[is_used], (np.cumsum(is_used, dtype=np.int64) - 1)[first].reshape(-1, 3)


def digest(triangles: np.ndarray) -> str:
    """Equal for triangles that Blender would hold alike."""
    return hashlib.sha1((triangles.astype("<f4", order="C") + 0).data).hexdigest()


def require_few(counts: Iterable[tuple[str, int]], most: int = MAX_TRIANGLES) -> None:
    """`counts` has each mesh's name and triangles."""
    named = list(counts)
    if (total := sum(count for _, count in named)) > most:
        name, count = max(named, key=lambda pair: pair[1])
        raise BadInput(
            f'The Ground has {total:,} triangles, {count:,} of them in "{name}", which is above '
            f"the limit of {most:,}. Decimate it, or split the level"
        )


def read_arrays(fields: dict[str, Any], warn: Warn) -> tuple[np.ndarray, np.ndarray]:
    """Takes the positions and the indices out of an entry's fields."""
    positions, indices = (_triples(fields, key, warn) for key in ("positions", "indices"))
    wrong = np.flatnonzero((indices < 0) | (indices >= len(positions)) | (indices % 1 != 0))
    if len(wrong):
        raise BadInput(
            f'"indices" holds {indices.flat[wrong[0]]:.10g} at place {wrong[0]}. '
            f"Give a whole number from 0 to {len(positions) - 1}"
        )
    return positions, indices.astype(np.int64)


def _triples(fields: dict[str, Any], key: str, warn: Warn) -> np.ndarray:
    values = pop_field(fields, key, warn)
    if not isinstance(values, list) or not values or len(values) % 3:
        found = f"has {len(values):,} items" if isinstance(values, list) else f"is {show(values)}"
        each = "vertex" if key == "positions" else "triangle"
        raise BadInput(f'"{key}" {found}. Give one flat list, with three numbers for each {each}')
    if not all(type(value) in (int, float) and abs(value) <= MAX_COORDINATE for value in values):
        values = [number(value, key, warn) for value in values]
    return np.array(values, float).reshape(-1, 3)
