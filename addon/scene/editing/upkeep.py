"""Putting right what is out of date, or keeping it as it is."""

import bpy
from bpy.types import Object, ViewLayer

from ...core.jobs import Job, finish
from ..reading import cache, fitted_ground, pieces
from ..reading.object_table import world_matrix
from ..stored import is_collider, scene_of, tags
from . import autofit, colliders, freshness, generated, records
from .autofit import Refitted
from .freshness import EXCUSABLE, SURPLUS, Stale
from .handiwork import Handiwork, originals
from .journal import assign

_MOST_ROUNDS = 4  # a piece that gets its boxes back may need a refit, and then become a stair
# A refit settles these, but for the neighbours.
_FITS = "CHANGED", "SETTINGS", "RULES", "TERRAIN", "SPAWNS", "MOVED"


def refit_changed(view_layer: ViewLayer) -> Job[tuple[int, list[Stale], Refitted | None]]:
    """Gives how many things were put right, those left to the designer, and the first refit."""
    count, first = 0, None
    for _ in range(_MOST_ROUNDS):
        stale = freshness.find(view_layer, cache.current(view_layer))
        if not (todo := [item for item in stale if not item.is_edited]):
            break
        # Once the scene has changed, there is no stopping.
        before, job = autofit.risers_by_uid(view_layer), resolve(view_layer, todo)
        result = finish(job) if count else (yield from job)
        count, first = count or len(todo), first or result
        if any(item.reason not in _FITS for item in todo):
            continue
        after, done = result.risers if result else None, {item.uid for item in todo}
        after = autofit.risers_by_uid(view_layer) if after is None else after
        if all(before.get(uid) == after.get(uid) for uid in {*before, *after} - done):
            break
    return count, [item for item in stale if item.is_edited], first


def resolve(
    view_layer: ViewLayer, stale: list[Stale], keeps_edits: bool = True
) -> Job[Refitted | None]:
    """Refits these pieces, or moves, copies or removes their boxes, edited or not.

    `keeps_edits` is for those of a large piece under which its model is unchanged.
    """
    scene, table = scene_of(view_layer), cache.current(view_layer).table

    def having(*reasons: str) -> list[Object]:
        return [table.objects[table.rows[item.uid]] for item in stale if item.reason in reasons]

    apart = [
        piece
        for piece in having("APART")
        if any(map(colliders.is_writable, piece.users_collection))
    ]
    surplus = [
        obj for obj in having("APART", *SURPLUS) if not is_collider(obj) and obj not in apart
    ]
    gone = having("GONE")
    gone += (
        [obj for own in generated.generated_of(surplus).values() for obj in own] if surplus else []
    )
    copies = originals(having("NEW"))
    chosen = [piece for piece in having("NEW", "DETACHED", *_FITS) if piece not in copies]
    soups = pieces.of_selection(view_layer, chosen)
    uids = {obj.session_uid for obj in gone}  # a refit may remove some of them
    job = autofit.refit(view_layer, soups, discarded=() if keeps_edits else None)
    result = (yield from job) if soups else None
    colliders.remove([obj for obj in (bpy.data.objects if uids else ()) if obj.session_uid in uids])
    had_ground = any(map(fitted_ground.has_any, surplus))
    for piece in [piece for piece in surplus if not piece.library]:
        assign(piece, bunker_record="")
    if apart:
        generated.send_along(scene, generated.children_of(apart))
    for piece, original in copies.items():
        generated.copy_to(scene, original, [piece])
    if apart or copies or had_ground:
        cache.clear()  # Blender does not report edits to hidden objects, or to records
    return result


def excuse(view_layer: ViewLayer, stale: list[Stale]) -> None:
    """These pieces stay as they are, and are still refitted when they change."""
    table = cache.current(view_layer).table
    for item in stale:
        piece = table.objects[table.rows[item.uid]]
        if record := records.record_of(piece):
            records.store(piece, record._replace(excused=[*(record.excused or ()), item.reason]))
        else:  # it is linked, or of format 1
            for box in generated.generated_of([piece])[piece]:
                assign(box, bunker_stamp="")


def keep(view_layer: ViewLayer, chosen: list[Object]) -> None:
    """Leaves colliders as they are: a piece's count as made by hand, and so does a lone box."""
    models, handiwork = [obj for obj in chosen if not is_collider(obj)], Handiwork(view_layer)
    edited = handiwork.edited(models)
    for piece in models:
        for box in handiwork.detached.get(piece, ()):
            colliders.reparent(box, piece)
    children, stamped = generated.children_of(models), generated.generated_of(models)
    for obj in chosen:
        if obj not in children or tags(obj).bunker_role != "NONE":
            for box in children.get(obj, [obj]):
                assign(box, bunker_stamp="")
    for piece in models:
        autofit.set_way(piece, "HAND")
    shapes, lands = pieces.shapes(view_layer, models), fitted_ground.triangles(view_layer, models)
    for piece, now in records.describe(view_layer, models, shapes).items():
        old = records.record_of(piece)
        cubes = [cube[0][:3].tolist() for cube in map(colliders.cube_of, children[piece]) if cube]
        excused = {*(now.excused or ()), *["NEW"] * (not cubes)}
        excused |= set(EXCUSABLE).intersection((old and old.excused) or ())
        # The boxes' own history lasts, so that going back to Auto can tell if they were edited.
        record = now._replace(
            world=old.world if old else now.world,
            boxes=old.boxes if old and piece not in edited else -1,
            options={"mode": "HAND"},
            excused=sorted(excused),
            kept=[world_matrix(piece).tolist(), cubes],
            ground=fitted_ground.packed(lands[piece], now.shape, now.world)
            if piece in lands
            else None,
        )
        records.store(piece, record)
        records.bind(piece, stamped[piece])
