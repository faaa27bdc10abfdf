"""Auto-Fit of some pieces where they stand: among the scene's other models, and for its spawns."""

from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene, ViewLayer

from ...core import axes
from ...core.avatar import Point
from ...core.jobs import Job, within
from ...core.level import Level
from ...core.triangles import NO_TRIANGLES, bounds
from ...fitting import rules
from ...fitting.config import COMPACT, NEARBY
from ...fitting.pipeline import Fit, Piece, auto_fit
from ..declarations import DETAILS
from ..properties import as_decimal, avatar_of, config_of, plane_of
from ..reading import cache, ground, labels, pieces
from ..stored import scene_of, settings_of, tags
from . import freshness, played
from .generated import Wanted

_ANYWHERE = 1e6  # times as far as what is nearby


class Outcome(NamedTuple):
    """Of one piece."""

    wanted: list[Wanted]
    ground: np.ndarray | None  # what was made of its terrain, if it has any
    is_large: bool  # this and the next are as in its record
    played: dict[str, Any] | None


class Asked(NamedTuple):
    wholes: list[Object]  # whose colliders the new ones replace too
    detail: str | None  # in place of each piece's own
    budget: int  # entries; at 0, there is none


def fit(
    view_layer: ViewLayer, sorts: dict[Object, rules.Sorted], asked: Asked
) -> Job[tuple[Fit | None, dict[Object, Outcome]]]:
    """There is no Fit if the rules leave nothing but Triggers."""
    snapshot = cache.current(view_layer)
    kits = played.in_kits(snapshot, list(sorts))
    spawns = played.spawns_of(snapshot) if len(kits) < len(sorts) else []
    share = 0.5 if spawns and kits else 1
    found, outcomes = yield from within(_fit(view_layer, sorts, asked, spawns), 0, share)
    if limited := {p: sorts[p] for p in sorts if spawns and p in kits and outcomes[p].played}:
        outcomes |= (yield from within(_fit(view_layer, limited, asked, []), share, 1))[1]
    avatar = avatar_of(scene_of(view_layer))
    for piece, own in sorts.items():
        volumes = rules.triggers(own, pieces.yaw_of(piece), avatar)
        outcomes[piece].wanted.extend(Wanted(box, name) for box, name in volumes)
    return found, outcomes


def piece_of(scene: Scene, obj: Object, soup: np.ndarray, detail: str | None = None) -> Piece:
    return Piece(
        obj.name,
        soup,
        pieces.yaw_of(obj),
        DETAILS[detail or tags(obj).bunker_detail],
        not labels.inherited(obj, "group"),
        freshness.takes_ground(scene, obj),
        tolerance=as_decimal(tags(obj).bunker_tolerance),
        max_boxes=tags(obj).bunker_max_boxes,
    )


def _fit(
    view_layer: ViewLayer, sorts: dict[Object, rules.Sorted], asked: Asked, spawns: list[Point]
) -> Job[tuple[Fit | None, dict[Object, Outcome]]]:
    config = replace(config_of(scene := scene_of(view_layer)), budget=asked.budget)
    soups, given, rows = {}, list[Piece](), {}
    for obj, own in sorts.items():
        whole = piece_of(scene, obj, rules.solid(own), asked.detail)
        if parts := rules.split(whole, own):
            soups[obj], rows[obj] = whole.triangles, range(len(given), len(given) + len(parts))
            given += parts
    outcomes = {obj: Outcome([], None, False, None) for obj in sorts}
    if not given:
        return None, outcomes
    large = {
        obj
        for obj, soup in soups.items()
        if np.linalg.norm(np.ptp(soup, axis=(0, 1))) > COMPACT * config.avatar.radius
    }
    # The way from a spawn to a large piece may lead through any of the level.
    others, land = surroundings(view_layer, soups, asked.wholes, bool(spawns and large))
    found = yield from auto_fit(
        given, config, plane_of(scene), others, spawns, knows_plane=True, other_ground=land
    )
    saved = played.packed(spawns, found.played, config.avatar)
    for obj, numbers in rows.items():
        wanted = (Wanted.of(found.boxes[n], found.names[n], found.ramps[n]) for n in numbers)
        lands = [found.ground[n] for n in numbers if found.has_terrain[n]]
        # If it stays solid around a spawn, it must not ask for another refit.
        level = Level.of(box for n in numbers for box in found.boxes[n])
        is_played = any(found.by_structure[n] for n in numbers)
        outcomes[obj] = Outcome(
            sorted(chain(*wanted), key=lambda one: one.ramp is not None),
            np.concatenate(lands) if lands else None,
            obj in large,
            saved if is_played or played.around_spawns(spawns, level, config.avatar) else None,
        )
    return found, outcomes


def surroundings(
    view_layer: ViewLayer, soups: dict[Object, np.ndarray], wholes: list[Object], whole_level: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The other visible models and the Ground around, above and below these. Also gives the Ground
    there that the game will get, but for that of these and of the `wholes` that they replace."""
    if not whole_level and not any(piece.visible_get(view_layer=view_layer) for piece in soups):
        return NO_TRIANGLES, NO_TRIANGLES  # a kit's source is in no level
    settings = settings_of(scene_of(view_layer))
    ends = axes.to_blender([bounds(soup) for soup in soups.values()])
    far = _ANYWHERE if whole_level else 1
    reach = np.array([far, far, _ANYWHERE]) * NEARBY * settings.eye
    low, high = ends.min(axis=1) - reach, ends.max(axis=1) + reach

    def nearby(*every: np.ndarray) -> np.ndarray:
        corners = axes.to_blender(soup := np.concatenate(every))
        inside = (corners.min(axis=1) <= high.max(0)) & (corners.max(axis=1) >= low.min(0))
        return soup[inside.all(axis=1)]

    parts = set(soups).union(*pieces.groups(list(soups)).values())
    around = pieces.near(view_layer, low, high)
    if whole_level:  # hiding a fitted floor to look under it cuts nobody off
        around += [obj for obj in view_layer.objects if tags(obj).bunker_record]
    others = [obj for obj in around if obj not in parts and tags(obj).bunker_role == "NONE"]
    marked, fitted = ground.around(cache.current(view_layer), {*parts, *wholes})
    land = nearby(marked, fitted) if settings.export_level else NO_TRIANGLES
    return nearby(pieces.joined(pieces.solid(view_layer, others)), marked), land
