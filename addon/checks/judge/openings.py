"""Finding the slits and windows in a model's walls, by looking at them from where players stand."""

from typing import NamedTuple

import numpy as np

from ...core.avatar import Avatar
from ...core.chance import chance
from ...core.grid import voxel_keys
from ...core.jobs import Job, within
from ...core.lengths import PIER
from ...simulation.bodies import UP
from ...simulation.rays import across, unit
from .model import Model
from .trial import Trial

_HEIGHTS = np.linspace(0.35, 1.25, 9)  # eye heights: each look is somewhere between two of these
_CHEST = 0.6  # eye heights: where the nearest wall is looked for
_SIGHT = 5  # radii that a look goes on for: to the wall, through it, and out into the open
_WALL = 2.5  # radii from the rim of a space, within which its wall is
_STEPS = 0.06 * 1.5 ** np.arange(10)  # eye heights to each side, at which the frame is looked for
_SLIT = 0.42  # eye heights across: a narrower opening is a firing slit, which has to be exact
# Eye heights beyond an edge: a wall goes on there. Uneven, so that no row of bars meets them all.
_COVER = np.geomspace(0.15, 0.3, 5)
_CORNER = 0.66, -0.66  # of its halves: within a circle
_TAPER = 0.25  # of the height at one end: a worn slit may differ by less, and has to be tried
_INSIDE = 0.1  # radii beyond where its edges were met, so as to be under its lintel
_ASLANT = 0.2  # of a lintel's normal, along the opening
_DEPTH = 3  # radii between the edges of one opening, along the line of sight


class Openings(NamedTuple):
    middles: np.ndarray
    ways: np.ndarray  # through it
    halves: np.ndarray  # half its width and height, shaped (n, 2). They may be too large by half
    narrow: np.ndarray  # the lesser of its true width and height, or inf if it is not square


def openings_of(trial: Trial) -> Job[Openings]:
    spaces, model, avatar = trial.spaces, trial.model, trial.probe.avatar
    feet = spaces.feet[np.unique(spaces.rims[:, 0])]
    reach = (_SIGHT + 1) * avatar.radius + _STEPS[-1] * avatar.eye + UP * avatar.eye
    touched = trial.memory.is_touched(feet, feet, reach, by_boxes=False)
    job = trial.memory.recall("looks", feet, touched, lambda own: _look(model, own, avatar))
    found = (yield from within(job, 0, 1)).reshape(-1, 9)
    found = found[np.isfinite(found[:, 0])]
    found = found[np.argsort(found[:, 8], kind="stable")]
    kept: list[np.ndarray] = []
    for own in found[
        np.sort(np.unique(voxel_keys(found[:, :3], avatar.radius), return_index=True)[1])
    ]:
        others = np.reshape(kept, (-1, 9))
        offsets = own[:3] - others[:, :3]
        side, up = across(others[:, 3:6])
        gaps = np.abs([(offsets * way).sum(axis=1) for way in (side, up, others[:, 3:6])]).T
        if (
            not (
                gaps
                < np.column_stack([others[:, 6:8], np.full(len(others), _DEPTH * avatar.radius)])
            )
            .all(axis=1)
            .any()
        ):
            kept.append(own)
    found = np.reshape(kept, (-1, 9))
    return Openings(found[:, :3], found[:, 3:6], found[:, 6:8], found[:, 8])


def is_slit(openings: Openings, avatar: Avatar) -> np.ndarray:
    return openings.narrow < _SLIT * avatar.eye


def _look(model: Model, feet: np.ndarray, avatar: Avatar) -> np.ndarray:
    """For each place, the opening that it sees in its wall, as a row of Openings, or NaN."""
    r, eye, count = avatar.radius, avatar.eye, len(_HEIGHTS) - 1
    found = np.full((len(feet), 9), np.nan)
    # A wall with an opening has a lintel, or jambs, above the eye.
    heads = feet + UP * eye * _HEIGHTS[-1]
    at = np.flatnonzero(~model.rays.is_clear(heads, _WALL * r))
    chests = feet[at] + UP * eye * _CHEST
    ways = (model.rays.nearest(chests) - chests) * (1, 0, 1)
    facing = np.linalg.norm(ways, axis=1) > r / 2
    at, ways = at[facing], unit(ways[facing])
    rise, aside = chance(feet[at], 11, 2, count).transpose(1, 0, 2)
    heights = eye * (_HEIGHTS[:-1] + np.diff(_HEIGHTS) * (0.25 + rise / 2))
    starts = (
        feet[at, None]
        + UP * heights[..., None]
        + np.cross(ways, UP)[:, None] * (aside[..., None] - 0.5) * r
    )
    met = model.rays.cast(starts.reshape(-1, 3), ways.repeat(count, axis=0), _SIGHT * r)[1].reshape(
        -1, count
    )
    walled = np.isfinite(met)
    # The lowest look that passes above one that does not.
    passes = ~walled & (walled.cumsum(axis=1) > 0)
    seen = np.flatnonzero(passes.any(axis=1))
    first = passes[seen].argmax(axis=1)
    first += passes[seen, (first + 1).clip(max=count - 1)] & (first < count - 1)
    at, starts = at[seen], starts[seen, first]
    found[at] = _framed(model, starts, ways[seen], avatar)
    if len(slits := np.flatnonzero(found[at, 8] < _SLIT * eye)):
        found[at[slits[~_is_square(model, starts[slits], found[at[slits]], avatar)]], 8] = np.inf
    return found


def _edges(
    model: Model, starts: np.ndarray, ways: np.ndarray, toward: np.ndarray, avatar: Avatar
) -> np.ndarray:
    """For lines that are moved aside until they meet the model: the offsets of the last that is
    clear and the first that is not, how far that one got, and whether a wall, and a pier at least,
    goes on from there."""
    found, at = np.full((len(starts), 5), np.nan), np.arange(len(starts))

    def cast(rows: np.ndarray, aside: np.ndarray | float) -> np.ndarray:
        origins = starts[rows] + toward[rows] * np.reshape(aside, (-1, 1))
        return model.rays.cast(origins, ways[rows], _SIGHT * avatar.radius)[1]

    for last, aside in zip((0, *_STEPS * avatar.eye), _STEPS * avatar.eye):
        depths = cast(at, aside)
        found[at[depths < np.inf], :2], at = (last, aside), at[depths == np.inf]
    at = np.flatnonzero(np.isfinite(found[:, 0]))
    for _ in range(3):
        middle = found[at, :2].mean(axis=1)
        found[at, (cast(at, middle) < np.inf).astype(np.int64)] = middle
    found[at, 2] = cast(at, found[at, 1])
    for column, beyond in (3, _COVER), (4, PIER):
        depths = np.array([cast(at, found[at, 1] + more * avatar.eye) for more in beyond])
        found[at, column] = np.isfinite(depths).all(axis=0)
    return found


def _summits(model: Model, starts: np.ndarray, ways: np.ndarray, avatar: Avatar) -> np.ndarray:
    """How far up from each line, at least, the wall that it meets goes on."""
    found, at = np.zeros(len(starts)), np.arange(len(starts))
    for up in _STEPS * avatar.eye:
        at = at[model.rays.cast(starts[at] + UP * up, ways[at], _SIGHT * avatar.radius)[0] >= 0]
        found[at] = up
    return found


def _framed(model: Model, starts: np.ndarray, ways: np.ndarray, avatar: Avatar) -> np.ndarray:
    side, up = across(ways)
    edges, at = np.full((4, len(starts), 5), np.nan), np.arange(len(starts))
    for number, toward in (2, side), (3, -side), (1, -up), (0, up):
        edges[number, at] = _edges(model, starts[at], ways[at], toward[at], avatar)
        at = at[np.isfinite(edges[number, at, 0])]
    # A crenel is open above, and as high as its cheek.
    is_narrow = edges[2:, :, 1].sum(axis=0) < _SLIT * avatar.eye
    at = np.flatnonzero(np.isnan(edges[0, :, 0]) & is_narrow & (edges[1:, :, 3] > 0).all(axis=0))
    cheeks = starts[at] + side[at] * edges[2, at, 1:2]
    edges[0, at, 1], edges[0, at, 2] = _summits(model, cheeks, ways[at], avatar), edges[2, at, 2]
    top, bottom, left, right = offsets = edges[..., 1]
    sizes, depths, walls = np.array([left + right, top + bottom]), edges[..., 2], edges[..., 3] > 0
    is_flat = sizes[1] < sizes[0]
    depth = np.where(is_flat, depths[:2].mean(axis=0), depths[2:].mean(axis=0))
    is_one = np.isfinite(offsets).all(axis=0) & (np.ptp(depths, axis=0) < _DEPTH * avatar.radius)
    middles = (
        starts
        + ways * depth[:, None]
        + (side * (left - right)[:, None] + up * (top - bottom)[:, None]) / 2
    )
    # A parapet, or the wall under a low roof, ends soon above a level lintel. A handrail slopes.
    at = np.flatnonzero(is_one & is_flat & ~walls[0] & walls[1:].all(axis=0))
    lintels = model.rays.cast(middles[at] + ways[at] * _INSIDE * avatar.radius, UP, avatar.eye)[0]
    slants = np.abs((model.normals[lintels] * side[at]).sum(axis=1))
    walls[0, at] = (lintels >= 0) & (slants < _ASLANT)
    in_a_wall = np.where(is_flat, walls[:2].all(axis=0), walls[2:].all(axis=0))
    in_a_wall |= (edges[..., 4] > 0).all(axis=0) & (sizes.min(axis=0) < _SLIT * avatar.eye)
    in_a_wall &= walls.sum(axis=0) >= 3
    # A low roof may rest on mere posts.
    at = np.flatnonzero(is_one & is_flat & walls[1] & ~in_a_wall & (sizes[1] < _SLIT * avatar.eye))
    in_a_wall[at] = model.rays.cast(starts[at], UP)[1] < top[at] + _COVER[-1] * avatar.eye
    found = np.column_stack([middles, ways, sizes.T / 2, sizes.min(axis=0)])
    return np.where((is_one & in_a_wall)[:, None], found, np.nan)


def _is_square(model: Model, starts: np.ndarray, found: np.ndarray, avatar: Avatar) -> np.ndarray:
    """A gap with no corners, as between braces, was not made to fire through, nor one that tapers,
    as where stairs cross a window. It is measured again from its middle, since a look near its tip
    takes that for all of it."""
    ways = found[:, 3:6]
    (side, up), back = across(ways), ways * ((found[:, :3] - starts) * ways).sum(axis=1)[:, None]
    again = _framed(model, found[:, :3] - back, ways, avatar)
    again = np.where(np.isnan(again), found, again)
    ends = [again[:, :3] - back + side * x * again[:, 6:7] for x in _CORNER]
    corners = [end + up * y * again[:, 7:8] for end in ends for y in _CORNER]
    is_clear = [model.rays.cast(own, ways, _SIGHT * avatar.radius)[0] < 0 for own in corners]
    left, right = (
        sum(_edges(model, end, ways, toward, avatar)[:, 1] for toward in (up, -up)) for end in ends
    )
    return np.all(is_clear, axis=0) & ~(np.abs(left - right) > _TAPER * np.maximum(left, right))


def is_framed(model: Model, point: np.ndarray, way: np.ndarray, avatar: Avatar) -> bool:
    """Whether a line passes a door, a window or a hatch there: between two edges, and no room's."""
    start, ways = (point - way * avatar.radius)[None], way[None]
    side, up = across(ways)
    edges = np.vstack(
        [_edges(model, start, ways, toward, avatar) for toward in (up, -up, side, -side)]
    )
    near = edges[:, 1] < avatar.eye
    return bool(near[0] and (near[1] or near[2:].all())) or bool(
        near[2:].all() and abs(way[1]) > 0.5
    )
