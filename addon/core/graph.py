"""Connected groups, for graphs of any size."""

import itertools

import numpy as np

from .grid import voxel_keys

_HALF_AROUND = np.array(list(itertools.product((-1, 0, 1), repeat=3)))[14:]


def components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of `count` nodes, the lowest node that these two-way edges join it to."""
    labels = np.arange(count)
    while len(first):
        np.minimum.at(labels, np.maximum(first, second), np.minimum(first, second))
        while not np.array_equal(jumped := labels[labels], labels):
            labels = jumped
        first, second = labels[first], labels[second]
        first, second = first[first != second], second[first != second]
    return labels


def members(labels: np.ndarray, among: np.ndarray) -> list[np.ndarray]:
    """These nodes, grouped by label."""
    ordered = among[np.argsort(labels[among], kind="stable")]
    return np.split(ordered, np.flatnonzero(np.diff(labels[ordered])) + 1) if len(among) else []


def ranks(labels: np.ndarray) -> np.ndarray:
    """For sorted labels (4, 4, 7, 7, 7): how many like it come before each, (0, 1, 0, 1, 2)."""
    return np.arange(len(labels)) - np.searchsorted(labels, labels)


def closure(labels: np.ndarray, starts: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Which nodes can be got to from the starts: within a label freely, and by one-way links."""
    found = np.zeros(len(labels), bool)
    found[labels[starts]] = True
    first, second = np.divmod(
        np.unique(labels[links].astype(np.int64) @ (len(labels), 1)), max(len(labels), 1)
    )
    while len(more := second[found[first] & ~found[second]]):
        found[more] = True
    return found[labels]


def near_groups(points: np.ndarray, rows: np.ndarray, size: float) -> list[np.ndarray]:
    """These rows, grouped where their points lie in neighbouring cubes of that size."""
    if not len(rows):
        return []
    keys, cubes = np.unique(voxel_keys(points[rows], size), return_inverse=True)
    beside = keys[:, None] + voxel_keys(_HALF_AROUND, 1)
    at = np.searchsorted(keys, beside).clip(max=len(keys) - 1)
    first, way = np.nonzero(keys[at] == beside)
    labels = np.zeros(len(points), np.int64)
    labels[rows] = components(len(keys), first, at[first, way])[cubes]
    return members(labels, rows)
