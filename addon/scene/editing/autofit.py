"""Fitting a scene's pieces, each in the way that it remembers."""

from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene, ViewLayer

from ...core import axes, editing
from ...core.jobs import Job, finish, within
from ...core.kinds import Kind
from ...core.level import Box
from ...core.triangles import NO_TRIANGLES, bounds
from ...fitting.config import NEARBY
from ...fitting.pipeline import Fit, Piece, auto_fit
from ...fitting.single import one_box
from ...fitting.surfaces import surfaces_of
from ..properties import DETAILS, avatar_of, config_of, plane_of
from ..reading import cache, labels, pieces
from ..reading.object_table import world_matrix
from ..reading.shape import Shape
from ..stored import is_collider, scene_of, settings_of, tags
from . import colliders, freshness, generated, records
from .journal import assign

_MOST_ROUNDS = 3  # a new piece may make its neighbour a stair


class Refitted(NamedTuple):
    boxes: dict[Object, list[Object]]  # each piece's colliders
    fit: Fit | None  # of those that were fitted automatically
    warnings: list[str]
    risers: dict[int, list[float]] | None  # of every piece afterwards, if they were needed

    @property
    def made(self) -> list[Object]:
        return [obj for own in self.boxes.values() for obj in own]


def sparing_edits(
    view_layer: ViewLayer, chosen: list[Object], despite_mode: bool = False
) -> tuple[list[Object], list[str]]:
    """The pieces that can be fitted with no loss of handiwork, and a warning about the rest."""
    boxes = generated.generated_of(chosen)
    shapes = pieces.shapes(view_layer, [piece for piece in chosen if boxes[piece]])
    edited = [
        piece
        for piece in chosen
        if records.is_edited(piece, boxes[piece], shapes.get(piece))
        or (tags(piece).bunker_fit == "HAND" and not despite_mode)
    ]
    if not edited:
        return chosen, []
    names = ", ".join(f'"{piece.name}"' for piece in edited[:5])
    more = f" and {len(edited) - 5:,} more" if edited[5:] else ""
    warning = f"Kept the colliders of {names}{more}, which were edited by hand. Refit replaces them"
    spared = set(edited)
    return [piece for piece in chosen if piece not in spared], [warning]


def refit(
    view_layer: ViewLayer,
    soups: dict[Object, np.ndarray],
    options: dict[str, Any] | None = None,
    detail: str | None = None,
) -> Job[Refitted]:
    """Replaces these pieces' generated colliders, edited or not.

    `options` holds a "mode" and its options, which the pieces then remember in place of their own.
    So does `detail`.
    """
    soups, wholes, notes = _taken_apart(view_layer, soups)
    scene, order = scene_of(view_layer), sorted(soups, key=lambda obj: obj.name)
    ways = {piece: options or _way_of(piece) for piece in order}
    shapes = pieces.shapes(view_layer, order)
    automatic = [piece for piece in order if ways[piece]["mode"] == "AUTO"]
    fitted = {p: _simple(scene, p, soups[p], ways[p]) for p in order if ways[p]["mode"] != "AUTO"}
    fit, in_level = None, set()
    if automatic:
        config = config_of(scene)
        given = [
            Piece(
                obj.name,
                soups[obj],
                pieces.yaw_of(obj),
                DETAILS[detail or tags(obj).bunker_detail],
                not labels.inherited(obj, "group"),
            )
            for obj in automatic
        ]
        others = _surroundings(view_layer, {p: soups[p] for p in automatic})
        fit = yield from within(auto_fit(given, config, plane_of(scene), others), 0, 0.9)
        fitted |= zip(automatic, fit.boxes)
        in_level = {piece for piece, is_large in zip(automatic, fit.is_patchwork) if is_large}
    fitted = {piece: fitted[piece] for piece in order}
    painted = pieces.by_material(
        view_layer, [p for p in order if freshness.takes_surfaces(scene, p)]
    )
    surfaces = {piece: surfaces_of(fitted[piece], parts) for piece, parts in painted.items()}
    made = yield from within(generated.replace(scene, fitted, set(automatic), surfaces), 0.9, 1)
    if wholes:
        colliders.remove([obj for own in generated.generated_of(wholes).values() for obj in own])
    for piece in wholes:
        assign(piece, bunker_record="")
    if any(not obj.visible_get(view_layer=view_layer) for own in made.values() for obj in own):
        cache.clear()  # Blender does not report edits to hidden objects
    for piece in order:
        if not piece.library:
            assign(
                piece,
                bunker_fit=ways[piece]["mode"],
                bunker_detail=detail or tags(piece).bunker_detail,
            )
    counts = {piece: (len(made[piece]), ways[piece]) for piece in order}
    risers = remember(view_layer, counts, shapes, set(automatic) - in_level)
    warnings, plane = notes + (fit.warnings if fit else []), plane_of(scene)
    if fit and plane is not None and fit.lowest_floor < plane - settings_of(scene).step:
        warnings = [*warnings, "The ground plane lies above some floors. Turn it off under Avatar"]
    return Refitted(made, fit, warnings, risers)


def _taken_apart(
    view_layer: ViewLayer, soups: dict[Object, np.ndarray]
) -> tuple[dict[Object, np.ndarray], list[Object], list[str]]:
    """With its parts in the place of each mixed piece. Gives those pieces too, and warnings."""
    mixed = pieces.mixed(view_layer, list(soups))
    linked = [piece for piece, parts in mixed.items() if any(obj.library for obj in parts)]
    warnings = [
        f'The boxes of "{piece.name}" lack its groups and surfaces. Fit the kit in its own file'
        for piece in linked[:1]
    ]
    if not (wholes := [piece for piece in mixed if piece not in linked]):
        return soups, [], warnings
    parts = list(dict.fromkeys(obj for piece in wholes for obj in mixed[piece]))
    wholes += pieces.mixed(view_layer, parts)
    parts, spared = sparing_edits(view_layer, [obj for obj in parts if obj not in wholes])
    kept = {piece: soup for piece, soup in soups.items() if piece not in wholes}
    return kept | pieces.triangles(view_layer, parts), wholes, warnings + spared


def remember(
    view_layer: ViewLayer,
    fitted: dict[Object, tuple[int, dict[str, Any]]],
    shapes: dict[Object, Shape],
    with_neighbours: set[Object],
) -> dict[int, list[float]] | None:
    """Records that these pieces, with that many boxes and those options, are up to date."""
    risers = _risers(view_layer) if with_neighbours else {}
    settings = freshness.FitInputs(view_layer, list(fitted))
    for piece in [piece for piece in fitted if piece in shapes and not piece.library]:
        steps = risers.get(piece.session_uid, []) if piece in with_neighbours else None
        count, way = fitted[piece]
        world, path = world_matrix(piece), records.path_offset(piece)
        record = records.Record(shapes[piece], world, count, settings.of(piece), way, steps, path)
        records.store(piece, record)
    return risers if with_neighbours else None


def _way_of(piece: Object) -> dict[str, Any]:
    mode = "AUTO" if tags(piece).bunker_fit == "HAND" else tags(piece).bunker_fit
    record = records.record_of(piece)
    return record.options if record and record.options.get("mode") == mode else {"mode": mode}


def _simple(scene: Scene, piece: Object, soup: np.ndarray, way: dict[str, Any]) -> list[Box]:
    avatar = avatar_of(scene)
    if way["mode"] == "STEPS" and (steps := editing.ramp_steps(soup, rise_of(scene, way))):
        return steps
    yaw = None if way.get("align") == "WORLD" else pieces.yaw_of(piece)
    kind = Kind.__members__.get(way.get("kind", "AUTO"))
    return [one_box(soup, avatar, yaw, way.get("padding", 0.0), kind, settings_of(scene).plane)]


def rise_of(scene: Scene, way: dict[str, Any]) -> float:
    avatar = avatar_of(scene)
    return way.get("rise") or 0.8 * avatar.step or avatar.eye / 10


def _surroundings(view_layer: ViewLayer, soups: dict[Object, np.ndarray]) -> np.ndarray:
    """The other visible models around, above and below these."""
    if not any(piece.visible_get(view_layer=view_layer) for piece in soups):
        return NO_TRIANGLES  # a kit's source is in no level
    ends = axes.to_blender([bounds(soup) for soup in soups.values()])
    reach = np.array([1, 1, 1e6]) * NEARBY * settings_of(scene_of(view_layer)).eye
    low, high = ends.min(axis=1) - reach, ends.max(axis=1) + reach
    parts = set(soups).union(*pieces.groups(list(soups)).values())
    others = [
        obj
        for obj in pieces.near(view_layer, low, high)
        if obj not in parts and tags(obj).bunker_role in ("NONE", "GROUND")
    ]
    soup = pieces.joined(pieces.triangles(view_layer, others))
    corners = axes.to_blender(soup)
    inside = (corners.min(axis=1) <= high.max(axis=0)) & (corners.max(axis=1) >= low.min(axis=0))
    return soup[inside.all(axis=1)]


def refit_changed(view_layer: ViewLayer) -> Job[tuple[int, list[freshness.Stale], Refitted | None]]:
    """Gives how many things were put right, those left to the designer, and the first refit."""
    count, first = 0, None
    for _ in range(_MOST_ROUNDS):
        snapshot = cache.current(view_layer)
        stale = freshness.find(view_layer, snapshot)
        if not (todo := [item for item in stale if not item.is_edited]):
            break
        # Once the scene has changed, there is no stopping.
        before, job = _risers(view_layer), resolve(view_layer, todo)
        result = finish(job) if count else (yield from job)
        count, first = count or len(todo), first or result
        after, done = result.risers if result else None, {item.uid for item in todo}
        if after is None or any(item.reason in ("GONE", "DECOR") for item in todo):
            after = _risers(view_layer)
        if all(before.get(uid) == after.get(uid) for uid in {*before, *after} - done):
            break
    return count, [item for item in stale if item.is_edited], first


def _risers(view_layer: ViewLayer) -> dict[int, list[float]]:
    snapshot = cache.current(view_layer)
    found = freshness.risers(snapshot, scene_of(view_layer))
    return {snapshot.table.objects[row].session_uid: own for row, own in found.items()}


def resolve(view_layer: ViewLayer, stale: list[freshness.Stale]) -> Job[Refitted | None]:
    """Refits these pieces, or removes the boxes that have lost theirs, edited or not."""
    table = cache.current(view_layer).table
    objects = {item: table.objects[table.rows[item.uid]] for item in stale}
    gone = [objects[item] for item in stale if item.reason == "GONE"]
    decor = [objects[item] for item in stale if item.reason == "DECOR"]
    gone += [obj for own in generated.generated_of(decor).values() for obj in own]
    chosen = [objects[item] for item in stale if item.reason not in ("GONE", "DECOR")]
    shared = generated.shared_boxes()
    chosen += [piece for obj in gone for piece in shared.get(obj, ())]
    soups = pieces.of_selection(view_layer, generated.sharing_with(chosen, shared))
    uids = {obj.session_uid for obj in gone}  # a refit may remove some of them
    result = (yield from refit(view_layer, soups)) if soups else None
    colliders.remove([obj for obj in (bpy.data.objects if uids else ()) if obj.session_uid in uids])
    for piece in decor:
        assign(piece, bunker_record="")
    return result


def keep(view_layer: ViewLayer, chosen: list[Object]) -> None:
    """Leaves colliders as they are: a piece's count as made by hand, and so does a lone box."""
    models = [obj for obj in chosen if not is_collider(obj)]
    children = generated.children_of(models)
    for obj in chosen:
        boxes = children.get(obj, [obj])
        if obj not in children or tags(obj).bunker_role != "NONE":
            for box in boxes:
                assign(box, bunker_stamp="")
    for piece in models:
        assign(piece, bunker_fit="HAND")
    shapes = pieces.shapes(view_layer, models)
    for piece in [piece for piece in models if piece in shapes]:
        record = records.record_of(piece)
        # The boxes' own history lasts, so that going back to Auto can tell if they were edited.
        edited = records.is_edited(
            piece, [obj for obj in children[piece] if tags(obj).bunker_stamp], shapes[piece]
        )
        world, count = (record.world, record.boxes) if record else (world_matrix(piece), -1)
        way, count, path = {"mode": "HAND"}, -1 if edited else count, records.path_offset(piece)
        records.store(piece, records.Record(shapes[piece], world, count, [], way, None, path))
