"""Fitting a scene's pieces, each in the way that it remembers."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene, ViewLayer

from ...core import editing
from ...core.jobs import Job, within
from ...core.kinds import Kind
from ...core.level import Box
from ...fitting.pipeline import Fit
from ...fitting.rules import Sort
from ...fitting.single import one_box
from ...fitting.surfaces import surfaces_of
from ..properties import avatar_of, config_of, plane_of
from ..reading import cache, fitted_ground, pieces
from ..reading.shape import Shape
from ..stored import scene_of, settings_of, tags
from . import budget, colliders, freshness, generated, in_place, kept_edits, records
from .generated import Wanted
from .handiwork import Handiwork, sparing_edits
from .journal import assign, note


class Refitted(NamedTuple):
    boxes: dict[Object, list[Object]]  # each piece's colliders
    fit: Fit | None  # of those that were fitted automatically
    warnings: list[str]
    risers: dict[int, list[float]] | None  # of every piece afterwards, if they were needed

    @property
    def made(self) -> list[Object]:
        return [obj for own in self.boxes.values() for obj in own]


def refit(
    view_layer: ViewLayer,
    soups: dict[Object, np.ndarray],
    options: dict[str, Any] | None = None,
    detail: str | None = None,
    once: bool = False,
    afresh: bool = False,
    to_budget: bool = False,
    discarded: Collection[Object] | None = (),
) -> Job[Refitted]:
    """Replaces these pieces' generated colliders. A large piece keeps the edits under which its
    model is unchanged, but for the `discarded` boxes. If that is None, it keeps none.

    `options` holds a "mode" and its options, which the pieces then remember in place of their own.
    So does `detail`. A mode that is given `once` lasts only until they are fitted `afresh`.
    `to_budget` keeps to the budget even while Fit to Budget is off.
    """
    soups, wholes, notes = _taken_apart(view_layer, soups)
    scene, order = scene_of(view_layer), sorted(soups, key=lambda obj: obj.name)
    ways = {piece: options or _way_of(piece, afresh) for piece in order}
    shapes, marks = pieces.shapes(view_layer, order), pieces.rule_marks(view_layer, order)
    automatic = [piece for piece in order if ways[piece]["mode"] == "AUTO"]
    fitted = {
        piece: Wanted.of(_simple(scene, piece, soups[piece], way, marks.get(piece, ()), notes))
        for piece, way in ways.items()
        if way["mode"] != "AUTO"
    }
    fit, outcomes = None, dict[Object, in_place.Outcome]()
    had_ground = any(map(fitted_ground.has_any, [*order, *wholes]))
    if automatic:
        most = 0
        if to_budget or settings_of(scene).fit_to_budget:
            most = budget.left_for(scene, cache.current(view_layer), [*automatic, *wholes])
        sorts = {piece: {Sort(): soups[piece]} for piece in automatic}
        sorts |= pieces.by_rule(view_layer, [piece for piece in automatic if piece in marks])
        job = in_place.fit(view_layer, sorts, in_place.Asked(wholes, detail, most))
        fit, outcomes = yield from within(job, 0, 0.9)
    fitted = {p: outcomes[p].wanted if p in outcomes else fitted[p] for p in order}
    painted = pieces.by_material(
        view_layer, [p for p in order if freshness.takes_surfaces(scene, p)]
    )
    fitted |= {piece: _with_surfaces(fitted[piece], parts) for piece, parts in painted.items()}
    detached = Handiwork(view_layer).detached
    edits = {} if discarded is None else kept_edits.of(view_layer, automatic, discarded)
    edits = {piece: own for piece, own in edits.items() if own.claims or own.boxes}
    tolerance = config_of(scene).wall_tolerance
    fitted |= {
        piece: own.around(fitted[piece], soups[piece], tolerance) for piece, own in edits.items()
    }
    spared = {obj for own in edits.values() for obj in own.boxes}
    replacing = generated.replace(scene, fitted, set(automatic), spared)
    made, bared = yield from within(replacing, 0.9, 1)
    for piece, kept in edits.items():
        made[piece] = made[piece] + kept.restamped()
        notes.append(
            f'Kept your edits of "{piece.name}". Check Level tries them with the new boxes'
        )
    if bared:
        names = ", ".join(f'"{name}"' for name in bared[:5]) + " and more" * bool(bared[5:])
        notes.append(f"The refit left no box in the place of {names}. Label the new ones again")
    colliders.remove([obj for piece in order for obj in detached.get(piece, ())])
    if wholes:
        colliders.remove([obj for own in generated.generated_of(wholes).values() for obj in own])
    for piece in wholes:
        assign(piece, bunker_record="")
    if any(not obj.visible_get(view_layer=view_layer) for own in made.values() for obj in own):
        cache.clear()  # Blender does not report edits to hidden objects
    for piece in order:
        if not piece.library:
            own, mode = tags(piece), ways[piece]["mode"]
            is_new = own.bunker_fit != mode
            lapses = (once and is_new) or (
                own.bunker_fit_once and not is_new and (once or not options)
            )
            set_way(piece, mode, lapses)
            assign(piece, bunker_detail=detail or own.bunker_detail)
    counts = {piece: (made[piece], ways[piece]) for piece in order}
    risers = remember(view_layer, counts, shapes, outcomes)
    for piece, outcome in outcomes.items():
        if outcome.is_large or outcome.played is not None:
            kept_edits.record(piece, soups[piece], fitted[piece], edits.get(piece))
    if had_ground or any(own.ground is not None for own in outcomes.values()):
        cache.clear()  # nor does it report a new record
    warnings, plane = notes + (fit.warnings if fit else []), plane_of(scene)
    if fit and plane is not None and fit.lowest_floor < plane - settings_of(scene).step:
        warnings = [*warnings, "The ground plane lies above some floors. Turn it off under Avatar"]
    # Its verdict is about boxes that have given way to the edits.
    return Refitted(made, None if edits else fit, warnings, risers)


def _with_surfaces(wanted: list[Wanted], materials: dict[str, np.ndarray]) -> list[Wanted]:
    # Of a Ramp's box, only the line across its middle is on the slope.
    boxes = [
        one.box._replace(size=one.box.size * (0, 0, 1)) if one.ramp else one.box for one in wanted
    ]
    return [one._replace(surface=own) for one, own in zip(wanted, surfaces_of(boxes, materials))]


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
    parts, spared = sparing_edits(
        view_layer, [o for o in parts if o not in wholes], as_parts=True, merging=True
    )
    kept = {piece: soup for piece, soup in soups.items() if piece not in wholes}
    return kept | pieces.triangles(view_layer, parts), wholes, warnings + spared


def remember(
    view_layer: ViewLayer,
    fitted: dict[Object, tuple[list[Object], dict[str, Any]]],
    shapes: dict[Object, Shape],
    outcomes: dict[Object, in_place.Outcome],
) -> dict[int, list[float]] | None:
    """Records that these pieces, with those boxes and those options, are up to date.

    `outcomes` has those that were fitted automatically.
    """
    with_neighbours = {piece for piece, own in outcomes.items() if own.played is None}
    is_large = any(own.is_large for own in outcomes.values())
    bound = Counter(tags(obj).bunker_fit_id for obj in (bpy.data.objects if is_large else ()))
    risers = risers_by_uid(view_layer) if with_neighbours else {}
    settings = freshness.FitInputs(view_layer, list(fitted))
    marks = pieces.rule_marks(view_layer, list(fitted))
    described = records.describe(view_layer, [p for p in fitted if not p.library], shapes)
    for piece, record in described.items():
        steps = risers.get(piece.session_uid, []) if piece in with_neighbours else None
        boxes, way = fitted[piece]
        inputs, record = settings.of(piece), record._replace(rules=marks.get(piece))
        if outcome := outcomes.get(piece):
            record = record._replace(is_large=outcome.is_large, played=outcome.played)
        if outcome and (own := outcome.ground) is not None:
            packed = fitted_ground.packed(own, record.shape, record.world) if len(own) else None
            record = record._replace(has_terrain=True, ground=packed)
        records.store(
            piece, record._replace(boxes=len(boxes), settings=inputs, options=way, risers=steps)
        )
        # A large piece keeps a number that is its alone, so that no unchanged box is touched.
        number = tags(piece).bunker_fit_id
        holders = 1 + sum(tags(obj).bunker_fit_id == number for obj in boxes)
        records.bind(piece, boxes, number * (record.is_large and bound[number] == holders))
    return risers if with_neighbours else None


def set_way(piece: Object, mode: str, once: bool = False) -> None:
    note(piece, "bunker_fit_once")  # setting the mode clears it
    assign(piece, bunker_fit=mode, bunker_fit_once=once)


def _way_of(piece: Object, afresh: bool) -> dict[str, Any]:
    has_lapsed = tags(piece).bunker_fit == "HAND" or (afresh and tags(piece).bunker_fit_once)
    mode = "AUTO" if has_lapsed else tags(piece).bunker_fit
    record = records.record_of(piece)
    return record.options if record and record.options.get("mode") == mode else {"mode": mode}


def _simple(
    scene: Scene,
    piece: Object,
    soup: np.ndarray,
    way: dict[str, Any],
    marks: Iterable[str],
    notes: list[str],
) -> list[Box]:
    avatar = avatar_of(scene)
    if way["mode"] == "STEPS":
        if steps := editing.ramp_steps(soup, rise_of(scene, way)):
            return steps
        notes.append(f'"{piece.name}" has no slope, so it got one box. Built stairs need Auto')
    yaw = None if way.get("align") == "WORLD" else pieces.yaw_of(piece)
    kind = Kind.__members__.get(way.get("kind", "AUTO"))
    if len(meanings := {mark.partition(" ")[0] for mark in marks} - {"DECOR"}) == 1:
        kind = kind or Kind.__members__.get(meanings.pop())  # a rule is about all of it
    return [one_box(soup, avatar, yaw, way.get("padding", 0.0), kind, settings_of(scene).plane)]


def rise_of(scene: Scene, way: dict[str, Any]) -> float:
    avatar = avatar_of(scene)
    return way.get("rise") or 0.8 * avatar.step or avatar.eye / 10


def risers_by_uid(view_layer: ViewLayer) -> dict[int, list[float]]:
    snapshot = cache.current(view_layer)
    found = freshness.risers(snapshot, scene_of(view_layer))
    return {snapshot.table.objects[row].session_uid: own for row, own in found.items()}
