"""Holes: where the boxes would drop a player whom the model carries."""

from dataclasses import replace

import numpy as np

from ..checks.box_gaps import gaps
from ..checks.floor_cracks import floor_cracks, run_on
from ..checks.probe import Probe
from ..core.avatar import Avatar
from ..core.graph import near_groups
from ..core.jobs import Job, in_batches
from ..core.kinds import CARRIES, Kind
from ..core.lengths import BESIDE, NOTICED, WIDTH
from ..core.level import Box, Level
from ..simulation.bodies import UP, apart
from ..simulation.footing import STEEPEST, WAYS
from ..simulation.nearest import Nearest
from ..simulation.rays import BoxRays
from ..simulation.world import Ground, World
from .config import Config
from .cracks import CHINK, bare_spots, squares_of
from .regions import Regions
from .skin import Skin
from .underfoot import has_room
from .viewers import Viewers
from .ways import OFF

_FALL = 0.6  # eye heights: one who drops less is off a table or a kerb, and walks on
_LEAST_LEDGE = BESIDE * WIDTH  # square radii, room for two: less is the top of a barrel or a plant
_BATCH = 20_000  # spots between two reports of progress
_TO_WALL = 2  # spacings: the body's radius, and a wall that is askew to the spots
_ON_GROUND = 0.1  # drops: uneven ground bends away from a spot's square
_BENDS = 0.15  # drops: the same, a radius away
_ALONG_SHAFT = np.linspace(-0.4, 0.4, 5)  # of its length: a crate may stand at its middle


def holes_in(
    skin: Skin,
    rows: np.ndarray,
    boxes: list[Box],
    regions: Regions,
    viewers: Viewers,
    config: Config,
) -> Job[Skin]:
    """New spots around those `rows` of floor, where no box lies above, or within a step below."""
    drop, places = config.avatar.step + config.floor_tolerance, viewers.places
    afloat = config.avatar.eye / 2  # under a steep Ramp's floating treads, a Step would be idle
    is_by_rim, lift = places.is_rim, _ON_GROUND * drop
    is_by_rim[places.strides[is_by_rim[places.strides].any(axis=1)]] = True  # within a radius or so
    rays, parts = BoxRays(Level.of(boxes), CARRIES), []
    # Ground, or a floor that is not being fitted, may go on from one that is.
    is_own = np.isin(regions.labels, regions.labels[skin.faces[rows]])
    for progress, at, points, ways in squares_of(skin, rows):
        yield progress

        def carries(points: np.ndarray) -> np.ndarray:
            return rays.cast(points + UP * afloat, -UP, afloat + drop).distances < afloat + drop

        def is_no_brink(points: np.ndarray, way: np.ndarray) -> np.ndarray:
            waists = points + UP * config.avatar.eye / 2
            return carries(points + way) | regions.rays.crosses(waists, waists + _TO_WALL * way)

        bare = np.flatnonzero(~carries(points))
        bare = bare[~regions.rays.is_clear(points[bare], lift)]
        bare = bare[has_room(points[bare], regions.rays, config)]
        # At a brink a box may end short, by up to a radius. A hole has floor or wall on both sides.
        sides = [[is_no_brink(points[bare], way * n) for n in (1, -1)] for way in ways[:, bare]]
        out = ways[:, bare] / skin.spacings[at[bare], None] * (config.avatar.radius + _BENDS * drop)
        around = points[bare] + np.vstack([out, -out])
        is_even = ~regions.rays.is_clear(around.reshape(-1, 3), _BENDS * drop).reshape(4, -1)
        # Stairs are not even, but the survey knows where they go on.
        near = viewers.place_at(points[bare])
        is_inland = ~is_by_rim[near] & (apart(points[bare], places.feet[near]) < places.cell)
        faces, drops = regions.rays.cast(points[bare] + UP * lift, -UP)
        is_inland = is_even.all(axis=0) | is_inland & (drops < 2 * lift)
        bare = bare[np.all(sides, axis=1).any(axis=0) | is_inland & is_own[faces]]
        parts.append((at[bare], points[bare]))
    return bare_spots(skin, parts)


def pitfalls_in(
    skin: Skin, rows: np.ndarray, boxes: list[Box], viewers: Viewers, config: Config
) -> Job[Skin]:
    """New spots on those `rows` that a player may step on to from a floor's rim, and fall through.

    A grating, a plinth or a chamfer is too narrow or too steep to have places of its own.
    """
    avatar, places, r = config.avatar, viewers.places, config.avatar.radius
    at = rows[(skin.normals[rows, 1] > STEEPEST) & skin.is_seen[rows]]
    rays, knee, fall = BoxRays(Level.of(boxes), CARRIES), 2 * avatar.step, _FALL * avatar.eye
    at = at[viewers.remoteness(skin.points[at]) < knee]
    at = at[skin.points[at, 1] - fall > places.plane_height]
    job = in_batches(
        lambda part: rays.cast(skin.points[at[part]] + UP * knee, -UP).distances, len(at), _BATCH
    )
    at = at[np.concatenate((yield from job)) > knee + fall]
    is_large = places.sizes * places.cell**2 >= _LEAST_LEDGE * r**2
    rims = places.feet[places.on_floor & places.is_rim & is_large]
    if not (len(at) and len(rims)):
        return bare_spots(skin, [])
    offsets = skin.points[at] - rims[Nearest(rims).to(skin.points[at])[0]]
    rises, aside = offsets[:, 1], np.hypot(*offsets[:, ::2].T)
    at = at[(rises < avatar.step) & (rises > -knee) & (aside < OFF * r)]
    at = at[has_room(skin.points[at], viewers.model, config)]
    for way in WAYS * NOTICED * r:  # a box may end so far short of a brink
        at = at[viewers.model.cast(skin.points[at] + way + UP * avatar.step, -UP, knee)[0] >= 0]
    groups = [own for own in near_groups(skin.points, at, WIDTH * r) if len(own) > CHINK]
    found = bare_spots(skin, [(own, skin.points[own]) for own in groups])
    return replace(found, carries=found.carries | True)


def bridged(boxes: list[Box], slopes: list[Box], avatar: Avatar) -> list[Box]:
    """A Floor or a Step runs on under its neighbour, where a player would drop in between them."""
    probe, found = Probe(World(Level.of(boxes + slopes), avatar, Ground(None)), None), list(boxes)
    for gap, _ in floor_cracks(probe):
        for row in sorted((gap.a, gap.b), key=lambda own: probe.high[own, 1]):
            if row < len(boxes) and not probe.pushes[row]:
                wider = run_on(probe, gap, row)
                spans = np.array([wider.span(), found[row].span()])
                low, high = spans[:, 0].min(axis=0), spans[:, 1].max(axis=0)
                found[row] = Box.spanning(low, high, wider.yaw, wider.kind)
                break
    return found + _planks(probe)


def _planks(probe: Probe) -> list[Box]:
    """A Step over each shaft between a floor and a wall that is too narrow for the body. The game
    carries only the player's middle, so it would let them drop in, and hold them there."""
    avatar, r, tops = probe.avatar, probe.avatar.radius, probe.high[:, 1]
    pairs = probe.pairs(probe.carries | probe.pushes, WIDTH * r)
    floor, wall = np.vstack([pairs, pairs[:, ::-1]]).T
    is_beside = (tops[wall] > tops[floor] + avatar.step) & (probe.low[wall, 1] < tops[floor])
    pairs = np.column_stack([floor, wall])[is_beside & probe.carries[floor] & probe.pushes[wall]]
    found: list[Box] = []
    shafts = [gap for gap in gaps(probe, pairs, r, WIDTH * r) if gap.length > WIDTH * r]
    for gap in sorted(shafts, key=lambda own: -round(own.length, 3)):
        top = gap.middle + UP * tops[gap.a]
        brink = top - gap.across * r / 2 + np.outer(_ALONG_SHAFT, gap.along) * gap.length
        is_open = probe.is_free(brink) & (probe.grounded(brink)[:, 1] < top[1] - avatar.eye)
        for plank in found:
            is_open &= (np.abs(plank.local(brink)) > plank.size / 2 + UP * avatar.step).any(axis=1)
        if is_open.any():
            size = np.array([gap.length, avatar.step / 2, gap.width + r])
            yaw = float(np.arctan2(gap.across[0], gap.across[2]))
            found.append(Box(top - UP * size[1] / 2, size, yaw, Kind.STEP))
    return found
