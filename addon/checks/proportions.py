"""The sizes of a model's doors, storeys, stairs, ceilings and ramps, found by shape in any unit."""

import math
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..core.graph import components, members
from ..core.grid import voxel_keys
from ..core.triangles import GOLDEN, LEVEL, normals_and_areas
from ..simulation.rays import MeshRays, unit

_MOST_TRIANGLES = 40_000  # the largest are kept, since buildings are made of those
_MOST_LINTELS, _MOST_CEILINGS, _MOST_RISERS = 6000, 1200, 800  # places tried
_MOST_ON_A_FACE = 30  # of those places, on average, so that a simple model is quick
_FLAT, _UPRIGHT = 0.7, 0.3  # the upward part of a unit normal: at least, and at most
_HAIR = 1e-5  # of the model's radius: clear of a face in single precision
_LEAST_GAP = 50  # hairs: nearer faces are one surface
_DETAIL = 0.25  # of the upper quartile of its kind: anything lower is not for people

# In the door's own height.
_NARROWEST, _WIDEST = 0.25, 1.05  # narrower is a crack, and wider is a slit, a gate or a bridge
_APPROACH = 0.6  # the free floor before and behind it
_SILL = 0.2  # a floor that lies further below makes it a window
_BESIDE = 0.1, 0.2  # wall on both sides, which is more than a table's leg
_KNEE_AND_HEAD = -0.3, 0.3  # from its middle: where that wall is looked for
_MOST_MISSES = 1  # of those places, since one may fall on a moulding's edge
_ABOVE, _RECESS = 0.12, 0.3  # wall over it, and how far back any of this wall may stand
_FURNITURE = 2.5  # under a ceiling this high on both sides, it is a gap in a desk or a railing
_DEEPEST = 1.5  # of such furniture: its ceiling is looked for beyond that
_FACING = 0.85  # a cosine: the wall faces the way through, within about 30°

_ROOMY = 0.4  # of a room's height: the least space to every side, which a niche lacks
_VAST = 15  # of its height: with walls further off, it is a crack between two slabs
_LEAST_SPOTS, _ALIKE = 10, 0.1  # a storey has this many about one height, and a cupboard fewer

_SPAN = np.arange(1, 6) / 2  # of a ceiling's height: it is as broad as this, unlike a table
_LEAST_COVERED = 3  # spots under such a ceiling

_PROFILE = np.arange(-3.75, 4, 0.5)  # in risers or treads, across one: its neighbours lie within
_WIDTHS = np.arange(0.25, 16, 0.5)  # and along one. A wider flight is wide enough
_TREAD = 0.999  # the upward part of its normal, at least
_LEAST_RISES = 3  # fewer are a kerb or a plinth
_BROAD = 1.5  # in its own height or depth: a riser or a tread is at least this wide
_GENTLEST, _STEEPEST = 1 / 6, 1.5  # a rise, in treads: beyond these are terraces and ladders
_EVEN = 0.3  # of a riser: how much a bevel or a buried foot makes the rise differ from it
_LEVEL = 0.02  # of a riser or tread: how much a tread slopes between two places of the profile
_MOST_ODD = 2  # places of the profile that are neither tread nor rise, such as the flight's ends

_RAMP = math.cos(math.radians(35)), math.cos(math.radians(5))  # steeper may be a buttress or a roof
_LEAST_RAMP = 0.5  # of its width: a slope that rises less is a kerb
_OBLONG = 0.75  # of its bounds: a facet of a rock or of the land fills about half
_FOOT = 0.1  # of its rise: a ramp starts this near to a floor
_MOST_SLOPES = 200  # the largest are tried

_UP = np.array([0.0, 1.0, 0.0])
_AROUND = np.array([(math.cos(a), 0, math.sin(a)) for a in (np.arange(16) + 0.3) * math.tau / 16])


class Proportions(NamedTuple):
    """One height for each door, spot in a room and riser, and one width for each tread."""

    doors: np.ndarray
    storeys: np.ndarray
    steps: np.ndarray
    stairs: np.ndarray
    ceilings: np.ndarray  # the highest, if there is any
    ramps: np.ndarray  # the width of the widest, likewise


def measure(triangles: np.ndarray) -> Proportions:
    if not len(triangles):
        return Proportions(*np.empty((len(Proportions._fields), 0)))
    model = _Model(triangles)
    found = _doors(model), _storeys(model), *_stairs(model), _ceilings(model), _ramps(model)
    return Proportions(*map(_without_details, found))


def _without_details(heights: np.ndarray) -> np.ndarray:
    """Furniture and mouldings have the same shapes in small."""
    return heights[heights > _DETAIL * np.percentile(heights, 75)] if len(heights) else heights


class _Model:
    def __init__(self, triangles: np.ndarray) -> None:
        normals, areas = normals_and_areas(triangles)
        kept = np.sort(np.argsort(-areas, kind="stable")[:_MOST_TRIANGLES])
        self.triangles, self.normals, self.areas = triangles[kept], normals[kept], areas[kept]
        self.is_upright = np.abs(self.normals[:, 1]) < _UPRIGHT
        self.rays = MeshRays.of(self.triangles)
        self.base = self.triangles[..., 1].min()

    def free(self, points: np.ndarray, ways: np.ndarray) -> np.ndarray:
        return self.rays.cast(points, ways)[1]

    def drop(self, points: np.ndarray) -> np.ndarray:
        """A model with no floor stands on its lowest point."""
        return np.minimum(self.free(points, -_UP), points[:, 1] - self.base)

    def gaps(self, weights: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Places under flat faces, in air or in a solid: the face, the middle and the height."""
        rows = _spread(weights * (np.abs(self.normals[:, 1]) > _FLAT), most)
        shares = np.random.RandomState(0).dirichlet((1, 1, 1), len(rows))
        hair = _HAIR * self.rays.radius
        tops = np.einsum("nc,ncx->nx", shares, self.triangles[rows]) - hair * _UP
        high = self.drop(tops)
        return _only(high > _LEAST_GAP * hair, rows, tops - high[:, None] / 2 * _UP, high + hair)


def _only(which: np.ndarray, *arrays: np.ndarray) -> tuple[Any, ...]:
    return tuple(array[which] for array in arrays)


def _spread(weights: np.ndarray, most: int) -> np.ndarray:
    """Rows, each as often as it weighs."""
    count = min(most, _MOST_ON_A_FACE * int(np.count_nonzero(weights)))
    shares = (np.arange(count) * GOLDEN + 0.5) % 1
    return np.searchsorted(np.cumsum(weights), shares * weights.sum())


class _Holes(NamedTuple):
    middles: np.ndarray
    high: np.ndarray
    wide: np.ndarray
    across: np.ndarray
    front: np.ndarray

    @property
    def before(self) -> np.ndarray:
        return self.middles + self.front * _APPROACH * self.high[:, None]

    def only(self, which: np.ndarray) -> "_Holes":
        return _Holes(*_only(which, *self))


def _doors(model: _Model) -> np.ndarray:
    """Holes in walls, with a floor that runs through them."""
    rows, middles, high = model.gaps(np.sqrt(model.areas), _MOST_LINTELS)  # lintels are small
    # Of a lintel's three edges, the middle one runs along the wall or through it.
    edges = model.triangles[rows] - model.triangles[rows][:, [1, 2, 0]]
    edge = edges[np.arange(len(rows)), np.linalg.norm(edges, axis=2).argsort(axis=1)[:, 1]]
    along = unit(edge * (1, 0, 1))
    ways = np.concatenate([along, np.cross(along, _UP)])
    middles, high = np.tile(middles, (2, 1)), np.tile(high, 2)
    jambs = model.rays.cast(middles, ways, _WIDEST * high)[0]
    jambs, middles, high = _only((jambs >= 0) & model.is_upright[jambs], jambs, middles, high)

    across = unit(model.normals[jambs] * (1, 0, 1))
    right, left = model.free(middles, across), model.free(middles, -across)
    fits = (right + left > _NARROWEST * high) & (right + left < _WIDEST * high)
    middles, high, across, right, left = _only(fits, middles, high, across, right, left)
    middles = middles + across * (right - left)[:, None] / 2

    front = np.cross(across, _UP)
    holes = _Holes(middles, high, right + left, across, front)
    is_open, is_furniture = np.ones(len(high), bool), np.ones(len(high), bool)
    sides = holes, holes._replace(front=-front)  # from before and from behind
    for side in sides:
        is_open &= np.abs(model.drop(side.before) / high - 0.5) < _SILL
        is_open[is_open] = ~model.rays.crosses(middles[is_open], side.before[is_open])
        beyond = middles + side.front * _DEEPEST * high[:, None]
        ceiling = model.free(beyond[is_open], _UP) / high[is_open] + 0.5
        is_furniture[is_open] &= np.isfinite(ceiling) & (ceiling > _FURNITURE)

    found = []
    for side in sides:
        tried = side.only(is_open & ~is_furniture)
        for hand in (-1, 0, 1):  # all along the lintel, unlike a jug on a table
            tried = tried.only(_is_walled(model, tried, hand, 0, 0.5 + _ABOVE))
        places = product((1, -1), _BESIDE, _KNEE_AND_HEAD)
        misses = np.sum([~_is_walled(model, tried, *place) for place in places], axis=0)
        found.append(tried.only(misses <= _MOST_MISSES))
    doors = _Holes(*map(np.concatenate, zip(*found)))
    return _one_each(doors.middles, doors.high)


def _is_walled(model: _Model, holes: _Holes, hand: int, out: float, up: float) -> np.ndarray:
    """Which have wall this far out from the jamb on that hand, and this far above the middle."""
    aside = hand * holes.across * (holes.wide / 2 + out * holes.high)[:, None]
    start = holes.before + aside + up * _UP * holes.high[:, None]
    faces = model.rays.cast(start, -holes.front, (_APPROACH + _RECESS) * holes.high)[0]
    is_met = (faces >= 0) & (np.abs((model.normals[faces] * holes.front).sum(axis=1)) > _FACING)
    is_met[is_met] = ~model.rays.crosses(holes.before[is_met], start[is_met])
    return is_met


def _one_each(middles: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The usual height in each doorway, since only a sliver of an arch is as high as its crown."""
    found = []
    while len(high):
        best = high.argmax()
        apart = np.linalg.norm(middles - middles[best], axis=1) > high[best] / 2
        found.append(np.median(high[~apart]))
        middles, high = _only(apart, middles, high)
    return np.array(found)


def _storeys(model: _Model) -> np.ndarray:
    """Rooms: space to stand in, between walls, with a way out to tell it from a solid."""
    _, middles, high = model.gaps(model.areas, _MOST_CEILINGS)
    for way in _AROUND[::4]:  # under a ledge or a lintel, the cover ends at once
        aside = middles + way * _ROOMY * high[:, None]
        is_covered = (model.free(aside, _UP) < high) & ~model.rays.crosses(middles, aside)
        middles, high = _only(is_covered, middles, high)
    faces, far = (np.stack(a, 1) for a in zip(*(model.rays.cast(middles, way) for way in _AROUND)))
    is_walled = ((far < _VAST * high[:, None]) & model.is_upright[faces]).mean(axis=1) > 0.5
    middles, high, far = _only(is_walled, middles, high, far)
    high = high[_have_a_way_out(model, middles, far)]
    return high[(np.abs(high[:, None] / high - 1) < _ALIKE).sum(axis=1) >= _LEAST_SPOTS]


def _have_a_way_out(model: _Model, middles: np.ndarray, far: np.ndarray) -> np.ndarray:
    """Given how far each sees all around: whether it sees a place under the sky."""
    ends = middles[:, None] + _AROUND * np.minimum(0.9 * far, 2 * model.rays.radius)[..., None]
    return np.isinf(model.free(ends.reshape(-1, 3), _UP)).reshape(far.shape).any(axis=1)


def _ceilings(model: _Model) -> np.ndarray:
    """The highest broad, level cover over a level floor, with or without walls."""
    rows, middles, high = model.gaps(model.areas, _MOST_CEILINGS)
    floors = model.rays.cast(middles, -_UP)[0]
    is_level = (np.abs(model.normals[[rows, floors], 1]) > LEVEL).all(axis=0)
    middles, high = _only(is_level & (floors >= 0), middles, high)
    for way in _AROUND[:8:2]:
        under = middles + np.outer(high, _UP) * (0.5 - _ALIKE)
        spots = under[:, None] + np.multiply.outer(np.outer(high, [*_SPAN, *-_SPAN]), way)
        above = model.free(spots.reshape(-1, 3), _UP).reshape(-1, 2, len(_SPAN))
        is_covered = above < 2 * _ALIKE * high[:, None, None]
        spans = np.logical_and.accumulate(is_covered, axis=2).sum(axis=(1, 2))
        middles, high = _only(spans >= len(_SPAN), middles, high)
    far = np.stack([model.free(middles, way) for way in _AROUND], axis=1)
    high = np.sort(high[_have_a_way_out(model, middles, far)])
    return high[_LEAST_COVERED - 1 :][-1:]


def _ramps(model: _Model) -> np.ndarray:
    """The widest of the even slopes that rise from one of the model's floors."""
    upness = np.abs(model.normals[:, 1])
    rows = np.flatnonzero((upness > _RAMP[0]) & (upness < _RAMP[1]))
    keys = voxel_keys(model.triangles[rows].reshape(-1, 3), _HAIR * model.rays.radius)
    corners = np.unique(keys, return_inverse=True)[1].reshape(-1, 3)
    labels = components(corners.size, corners[:, 0].repeat(2), corners[:, 1:].ravel())
    slopes = [rows[own] for own in members(labels[corners[:, 0]], np.arange(len(rows)))]
    widths = []
    for own in sorted(slopes, key=lambda own: -model.areas[own].sum())[:_MOST_SLOPES]:
        normals, points = model.normals[own], model.triangles[own].reshape(-1, 3)
        down = unit(normals[0] * (1, 0, 1) * np.sign(normals[0, 1]))
        width, rise = np.ptp(points @ np.cross(down, _UP)), np.ptp(points[:, 1])
        is_even = np.abs(normals @ normals[0]).min() > LEVEL
        is_oblong = model.areas[own].sum() > _OBLONG * width * np.ptp(points @ down)
        if is_even and is_oblong and rise > _LEAST_RAMP * width:
            near = _FOOT * rise
            foot = np.unique(points[points[:, 1] < points[:, 1].min() + near], axis=0).mean(axis=0)
            before = np.tile(foot + (down + _UP) * near, (3, 1))
            spots = before + np.outer((0, 1, -1), np.cross(down, _UP)) * (width / 2 + near)
            is_held = (model.free(spots, -_UP) < 2 * near) | model.rays.crosses(before, spots)
            # The broken top of a wall has a drop on both hands.
            widths += [width] * bool(is_held[0] and is_held[1:].any())
    return np.sort(widths)[-1:]


def _stairs(model: _Model) -> tuple[np.ndarray, np.ndarray]:
    """Even rises with level treads between, and their widths. They are looked for from risers,
    and from treads too, since a riser may be open or a tread deep."""
    is_tread = np.abs(model.normals[:, 1]) > _TREAD
    treads = MeshRays.of(model.triangles[is_tread])  # a ramp or a rail may lie over them
    edges = model.triangles - model.triangles[:, [1, 2, 0]]
    shortest = edges[np.arange(len(edges)), np.linalg.norm(edges, axis=2).argmin(axis=1)]
    is_riser, high = model.is_upright, np.ptp(model.triangles[..., 1], axis=1)
    sizes = np.where(is_riser, high, np.linalg.norm(shortest, axis=1))
    rows = np.concatenate(
        [
            np.unique(
                _spread(
                    kind * (2 * model.areas > _BROAD * sizes**2) * np.sqrt(model.areas),
                    _MOST_RISERS,
                )
            )
            for kind in (is_riser, is_tread)
        ]
    )
    is_riser, sizes, middles = is_riser[rows], sizes[rows], model.triangles[rows].mean(axis=1)
    across = unit(np.where(is_riser[:, None], model.normals[rows], shortest[rows]) * (1, 0, 1))

    def drops(at: np.ndarray, ways: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        line = ways[:, None] * offsets[:, None] + (_PROFILE[-1] + 1) * _UP  # over the steepest
        points = at[:, None] + sizes[:, None, None] * line
        found = treads.cast(points.reshape(-1, 3), -_UP)[1].reshape(-1, len(offsets))
        return np.minimum(found, points[..., 1] - model.base) / sizes[:, None]

    profiles = drops(middles, across, _PROFILE)
    rises = np.diff(profiles, axis=1)
    is_level = np.abs(rises) < _LEVEL
    # Beside a tread, the first rise on either hand is taken for the usual one.
    nearest = np.where(is_level, np.inf, np.abs(_PROFILE[:-1] + 0.25)).argmin(axis=1)
    usual = np.where(is_riser, 1, np.abs(rises[np.arange(len(rises)), nearest]))[:, None]
    is_rise = np.abs(np.abs(rises) - usual) < _EVEN * usual
    is_rise &= (usual > _GENTLEST) & (usual < _STEEPEST)
    is_rise &= np.roll(is_level, 1, axis=1)  # unlike a slope
    is_flight = np.abs((np.sign(rises) * is_rise).sum(axis=1)) >= _LEAST_RISES
    is_flight &= np.ptp(profiles, axis=1) > (_LEAST_RISES - 1) * usual[:, 0]  # unlike grooves
    has_treads = (~is_rise & ~is_level).sum(axis=1) <= _MOST_ODD
    sizes, middles, across, is_riser, rises, is_rise = _only(
        is_flight & has_treads, sizes, middles, across, is_riser, rises, is_rise
    )
    heights = sizes * np.abs(rises * is_rise).sum(axis=1) / is_rise.sum(axis=1)
    sizes, middles, across = _only(~is_riser, sizes, middles, across)
    widths = np.zeros(len(sizes))
    for hand in (1, -1):
        below = drops(middles, np.cross(across, _UP) * hand, _WIDTHS) - _PROFILE[-1] - 1
        is_along = np.logical_and.accumulate(np.abs(below) < _GENTLEST / 2, axis=1)
        widths += is_along.sum(axis=1) * sizes * (_WIDTHS[1] - _WIDTHS[0])
    return heights, widths
