"""Triangles to a ground mesh with fewer, whose height stays within a tolerance everywhere.

A vertex goes by moving onto a neighbour. Seen from above, the old and the new triangles around it
then cover one polygon, and differ most at that vertex or where their edges cross. Those gaps are
measured, and each triangle adds up the ones that led to it. Borders, vertical faces and the rims
of overhangs keep all their vertices, so tiles stay sealed.
"""

from typing import NamedTuple

import numpy as np

from .grid import runs
from .ground_mesh import STINT, indexing
from .jobs import Job, finish, within

_THINNEST = 0.02  # a new triangle's width over its length. A sliver's normal may point anywhere
_MOST_SPOKES = 12  # edges at a vertex that may go, since the work grows with their square
_ON_EDGE = 1e-9  # of an edge's length: a point this far past its end still counts
_BATCH = 4096  # vertices at a time, so that the arrays stay in the processor's cache


class _Fans(NamedTuple):
    """The triangles around some vertices, fan by fan. Corners are relative to that vertex."""

    owners: np.ndarray  # each triangle's fan
    starts: np.ndarray  # each fan's first triangle
    left: np.ndarray  # the two other corners, shaped (3, n)
    right: np.ndarray

    def pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each triangle with each of its fan, and where each triangle's pairs start."""
        counts = np.bincount(self.owners)[self.owners]
        one, offsets = runs(counts)
        return one, self.starts[self.owners[one]] + offsets, np.cumsum(counts) - counts


def simplified(triangles: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Positions and indices for a GroundMesh, from a soup. `tolerance` is a height."""
    return finish(simplifying(triangles, tolerance))


def simplifying(triangles: np.ndarray, tolerance: float) -> Job[tuple[np.ndarray, np.ndarray]]:
    positions, indices = yield from within(indexing(triangles), 0, 0)
    points = np.ascontiguousarray(positions.T)
    is_inner = yield from _inner(points, indices)
    untried = is_inner.copy()
    errors = np.zeros((2, len(indices)))  # how far each triangle may be below and above the soup
    while len(corners := _next_fans(points, indices, untried)):
        vertices = indices.ravel()[corners]
        untried[vertices] = False
        starts = np.flatnonzero(np.diff(vertices, prepend=-1))
        progress = 1 - len(indices) / len(triangles)
        for batch in np.split(corners, starts[_BATCH::_BATCH]):
            yield progress
            ring = _collapse(points, indices, errors, batch, tolerance)
            untried[ring] = is_inner[ring]
        a, b, c = indices.T
        kept = (a != b) & (b != c) & (c != a)
        indices, errors = indices[kept], errors[:, kept]
        yield progress
    return (yield from within(indexing(positions[indices]), 1, 1))


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Twice the area between two vectors, seen from above."""
    return a[2] * b[0] - a[0] * b[2]


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[0] * b[0] + a[2] * b[2]


def _inner(points: np.ndarray, indices: np.ndarray) -> Job[np.ndarray]:
    """The vertices whose triangles go round them just once, seen from above."""
    count, sums = points.shape[1], np.zeros((4, points.shape[1]))
    # Around a closed fan each neighbour is once on the left and once on the right, so marks cancel.
    marks = np.floor(np.random.default_rng(0).random(count) * 2**40)
    for first in range(0, len(indices), STINT):
        own, left, right = (np.roll(indices[first:][:STINT], -n, axis=1).ravel() for n in range(3))
        a, b = (points.take(other, 1) - points.take(own, 1) for other in (left, right))
        cross = _cross(a, b)
        terms = np.arctan2(cross, _dot(a, b)), np.sign(cross), None, marks[left] - marks[right]
        sums += [np.bincount(own, term, count) for term in terms]
        yield 0
    angles, sides, spokes, unmatched = np.abs(sums)
    return (np.abs(angles / (2 * np.pi) - 1) < 1e-6) & (sides == spokes) & (unmatched == 0)


def _next_fans(points: np.ndarray, indices: np.ndarray, untried: np.ndarray) -> np.ndarray:
    """The corners at untried vertices, of which no two are neighbours, sorted by vertex."""
    count, own, left = len(untried), indices.ravel(), np.roll(indices, -1, axis=1).ravel()
    chosen = untried & (np.bincount(own, minlength=count) <= _MOST_SPOKES)
    corners = np.flatnonzero(chosen[own])
    own, left = own[corners].astype(np.int64), left[corners]
    # Small fans go first. A hash varies their sizes, or an even grid would lose one at a time.
    spokes = points.take(left, 1) - points.take(own, 1)
    sizes = np.bincount(own, _dot(spokes, spokes) * (1 + own * own % 1009 / 1009), count)
    is_after = (sizes[own] > sizes[left]) | ((sizes[own] == sizes[left]) & (own > left))
    chosen[own[is_after & chosen[left]]] = False
    return corners[chosen[own]][np.argsort(own[chosen[own]], kind="stable")]


def _collapse(
    points: np.ndarray, indices: np.ndarray, errors: np.ndarray, corners: np.ndarray, most: float
) -> np.ndarray:
    """Changes `indices` and `errors` for the vertices that can go, and gives their neighbours."""
    rows, places = np.divmod(corners, 3)
    own, left, right = (indices[rows, (places + n) % 3] for n in range(3))
    is_first = np.diff(own, prepend=-1) != 0
    offsets = (points.take(other, 1) - points.take(own, 1) for other in (left, right))
    fans = _Fans(np.cumsum(is_first) - 1, np.flatnonzero(is_first), *offsets)
    best, is_possible = _targets(fans)
    new = np.maximum.reduceat(errors[:, rows], fans.starts, axis=1) + _gaps(fans, best)
    goes = (is_possible & (new <= most).all(axis=0))[fans.owners]
    indices[rows[goes], places[goes]] = left[best[fans.owners[goes]]]
    errors[:, rows[goes]] = new[:, fans.owners[goes]]
    return left[goes]


def _targets(fans: _Fans) -> tuple[np.ndarray, np.ndarray]:
    """For each fan, the triangle onto whose left corner the vertex best moves, and if it can."""
    one, other, starts = fans.pairs()
    target, a, b = fans.left.take(one, 1), fans.left.take(other, 1), fans.right.take(other, 1)
    old, to_a, to_b = _cross(a, b), a - target, b - target
    lengths = _dot(to_a, to_a), _dot(to_b, to_b)
    is_sound = _cross(to_a, to_b) * np.sign(old) > _THINNEST * np.maximum(*lengths)
    is_sound |= np.minimum(*lengths) == 0  # the two that vanish
    off_plane = target[1] - (_cross(target, b) * a[1] + _cross(a, target) * b[1]) / old
    costs = np.maximum.reduceat(np.where(is_sound, np.abs(off_plane), np.inf), starts)
    best = np.lexsort((_dot(fans.left, fans.left), costs, fans.owners))[fans.starts]
    return best, costs[best] < np.inf


def _gaps(fans: _Fans, best: np.ndarray) -> np.ndarray:
    """How far each fan would sink and rise at most, shaped (2, fans)."""
    target, a, b = fans.left.take(best[fans.owners], 1), fans.left, fans.right
    one, other, starts = fans.pairs()
    old, start, new = a.take(one, 1), target.take(one, 1), (a - target).take(other, 1)
    with np.errstate(divide="ignore", invalid="ignore"):  # parallel edges, vanishing triangles
        weights = np.array([_cross(a, b), _cross(b, target), _cross(target, a)])
        weights /= weights.sum(axis=0)
        at_vertex = weights[0] * target[1] + weights[1] * a[1] + weights[2] * b[1]
        at_vertex[~((weights >= -_ON_EDGE) & (weights <= 1 + _ON_EDGE)).all(axis=0)] = 0
        along = np.array([_cross(start, new), _cross(start, old)]) / _cross(old, new)
        at_edges = start[1] + along[1] * new[1] - along[0] * old[1]
        at_edges[~((along >= -_ON_EDGE) & (along <= 1 + _ON_EDGE)).all(axis=0)] = 0
    gaps = [
        np.maximum(np.maximum.reduceat(sign * at_edges, starts), sign * at_vertex).clip(0)
        for sign in (-1, 1)
    ]
    return np.maximum.reduceat(gaps, fans.starts, axis=1)
