"""A piece's generated colliders: making them, and replacing them without a trace of the old."""

from collections import defaultdict
from collections.abc import Container, Iterable
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from ...core import axes, ramp_shape
from ...core.jobs import Job
from ...core.kinds import Kind
from ...core.level import Box, Level
from ...core.ramps import Ramp
from ...simulation.nearest import Nearest
from ..reading.object_table import MESH_INSTANCING, as_array, world_matrix
from ..stored import is_collider, is_ramp, mesh_of, tags
from . import colliders, records
from .journal import assign, note, relink

_SAME_FRAME = 1e-6  # between two parent inverses, in single precision


class Wanted(NamedTuple):
    """A collider that a fit asks for."""

    box: Box
    name: str  # what it is, such as "Lintel"
    ramp: Ramp | None = None  # if that is the box around one
    surface: str = ""

    @classmethod
    def of(
        cls, boxes: list[Box], names: Iterable[str] | None = None, ramps: Iterable[Ramp] = ()
    ) -> list["Wanted"]:
        named = zip(boxes, names or (Kind(box.kind).label for box in boxes))
        return [cls(*pair) for pair in named] + [
            cls(ramp_shape.box_of(ramp), "Stairs" if ramp.treads else "Ramp", ramp)
            for ramp in ramps
        ]


def children_of(pieces: Iterable[Object]) -> dict[Object, list[Object]]:
    """Each piece's colliders in file order, found in one pass over the objects."""
    found: dict[Object, list[Object]] = {piece: [] for piece in pieces}
    for obj in bpy.data.objects:
        if obj.parent in found and is_collider(obj):
            found[obj.parent].append(obj)
    return {
        p: sorted(own, key=lambda obj: (tags(obj).bunker_order, obj.name))
        for p, own in found.items()
    }


def is_stray(obj: Object) -> bool:
    """Whether it is a generated box that does not hang on the piece that it was made for."""
    if not tags(obj).bunker_stamp or not is_collider(obj):
        return False
    if (piece := obj.parent) is None or piece.library:  # a linked piece takes no record
        return piece is None
    if number := tags(obj).bunker_fit_id:
        return number != tags(piece).bunker_fit_id
    return not (tags(piece).bunker_record or records.is_format_1(obj))


def generated_of(pieces: Iterable[Object]) -> dict[Object, list[Object]]:
    return {
        piece: [obj for obj in own if tags(obj).bunker_stamp and not is_stray(obj)]
        for piece, own in children_of(pieces).items()
    }


def replace(
    scene: Scene,
    fitted: dict[Object, list[Wanted]],
    joins: set[Object],
    spared: Container[Object] = (),
) -> Job[tuple[dict[Object, list[Object]], list[str]]]:
    """Gives each piece these colliders in place of its generated ones, but for the `spared`.
    Those of `joins` may be welded. Also gives the names of those whose labels could not be kept.

    An old collider becomes the new one that is nearest to it, so its name and order last. Nothing
    in the scene changes before the last yield.
    """
    old = generated_of(fitted)
    old = {p: [obj for obj in own if obj not in spared] for p, own in old.items()}
    heirs = {piece: _heirs(old[piece], boxes) for piece, boxes in fitted.items()}
    wanted = [
        (piece, number)
        for piece, own in heirs.items()
        for number, obj in enumerate(own)
        if obj is None
    ]
    taken = {obj.name for obj in bpy.data.objects}
    names = [_free_name(piece, fitted[piece][n].name, taken) for piece, n in wanted]
    new = yield from colliders.create_unlinked(
        Level.of((fitted[piece][n].box for piece, n in wanted), names)
    )

    homes = _collections_of(scene, fitted) if new else {}
    orders = colliders.take_orders(scene, len(new)) if new else ()
    for obj, (piece, number), order in zip(new, wanted, orders):
        heirs[piece][number], tags(obj).bunker_order = obj, order
        for collection in homes[piece]:
            collection.objects.link(obj)
    labelled = {
        obj: (obj.name, labels)
        for piece in filter(records.keeps_labels, fitted)
        for obj in old[piece]
        if (labels := records.labels_of(obj))
    }
    fresh = set(new)
    for piece, own in fitted.items():
        inverse = colliders.inverse_of(piece)
        for obj, one in zip(heirs[piece], own):
            labels = {"bunker_surface": one.surface, "bunker_group": "", "bunker_extra": ""}
            if obj in labelled and _stands_for(obj, one.box):
                labels |= labelled.pop(obj)[1]
            if obj in fresh:
                obj.parent, obj.matrix_parent_inverse = piece, inverse
                _slope(obj, one.ramp)
            elif not _is_already(obj, one, inverse):
                _reshape(piece, obj, one, taken)
                obj.matrix_parent_inverse = inverse
            assign(obj, bunker_join=piece in joins, **labels)
            records.stamp(obj, one.box, one.surface, one.name, one.ramp)
    kept = {obj for own in heirs.values() for obj in own}
    colliders.remove([obj for own in old.values() for obj in own if obj not in kept])
    return heirs, [name for name, _ in labelled.values()]


def _slope(obj: Object, ramp: Ramp | None) -> None:
    if ramp:
        assign(obj, bunker_ramp=True, bunker_thickness=ramp.thickness, bunker_treads=ramp.treads)
        colliders.replace_mesh(obj)


def _reshape(piece: Object, obj: Object, one: Wanted, taken: set[str]) -> None:
    """It is renamed only if it still has a name that it was given, for another thing."""
    stem = obj.name.rstrip("0123456789").removesuffix(".")
    others = {*(kind.label for kind in Kind), records.saved_on(obj).get("name")} - {one.name}
    is_misnamed = any(stem == _stem(piece, name) for name in others if name)
    colliders.reset(obj, one.box, _free_name(piece, one.name, taken) if is_misnamed else "")
    _slope(obj, one.ramp)


def _is_already(obj: Object, one: Wanted, inverse: Any) -> bool:
    if records.key_of(records.saved_on(obj)) != records.key_of(records.stamp_of(one.box, one.ramp)):
        return False
    then, slip = records.stamped(obj)[1], as_array(obj.matrix_parent_inverse - inverse)
    is_in_place = np.abs(records.corners_of(obj) - then).max() < records.tolerance_at(then)
    return is_in_place and records.is_as_tagged(obj) and np.abs(slip).max() < _SAME_FRAME


def _stands_for(obj: Object, box: Box) -> bool:
    """Whether the box is this collider made longer or shorter: each holds the other's middle."""
    old = colliders.read(obj)[0]
    return all((np.abs(a.local(b.center)) <= a.size / 2).all() for a, b in ((old, box), (box, old)))


def _heirs(old: list[Object], wanted: list[Wanted]) -> list[Any]:
    """For each new collider, the old one that becomes it, or None. A Ramp stays a Ramp."""
    if not old:
        return [None] * len(wanted)
    made_as = defaultdict(list)
    for obj in reversed(old):
        made_as[records.key_of(records.saved_on(obj))].append(obj)
    equals = (made_as[records.key_of(records.stamp_of(one.box, one.ramp))] for one in wanted)
    found = [own.pop() if own else None for own in equals]
    taken = set(found)
    for slopes in (False, True):
        spare = [obj for obj in old if obj not in taken and is_ramp(obj) == slopes]
        rest = [n for n, one in enumerate(wanted) if not found[n] and bool(one.ramp) == slopes]
        for n, heir in zip(rest, _nearest(spare, [wanted[n].box for n in rest])):
            found[n] = heir
    return found


def _nearest(old: list[Object], boxes: list[Box]) -> list[Object | None]:
    """For each box, another of the colliders, while they last. The best matches go first."""
    found: list[Object | None] = [None] * len(boxes)
    if not old or not boxes:
        return found
    before = np.nan_to_num([axes.to_game(records.corners_of(obj)) for obj in old])
    level = Level.of(boxes)
    rows, others = list(range(len(old))), list(range(len(boxes)))
    while rows and others:
        nearest = Nearest(level.centers[others]).to(before[rows].mean(axis=1))[0]
        matches = np.array(others)[nearest]
        misfit = np.abs(np.ptp(before[rows], axis=1) - np.ptp(level.corners(matches), axis=1))
        misfit += np.abs(before[rows].mean(axis=1) - level.centers[matches])
        left = []
        for n in np.argsort(misfit.sum(axis=1), kind="stable").tolist():
            if found[matches[n]] is None:
                found[matches[n]] = old[rows[n]]
            else:
                left.append(rows[n])
        rows, others = left, [n for n in others if found[n] is None]
    return found


def _stem(piece: Object, name: str) -> str:
    return f"{piece.name[:48]} {name[: 58 - len(piece.name[:48])]}"  # Blender's have 63 letters


def _free_name(piece: Object, name: str, taken: set[str]) -> str:
    """Blender's own search for a free name takes longer the more objects there are."""
    stem = _stem(piece, name)
    low, high = 0, 1  # doubling, and then halving, finds the end of a run of numbers
    if stem not in taken:
        taken.add(stem)
        return stem
    while f"{stem}.{high:03}" in taken:
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if f"{stem}.{middle:03}" in taken else (low, middle)
    taken.add(f"{stem}.{high:03}")
    return f"{stem}.{high:03}"


def _collections_of(scene: Scene, pieces: Iterable[Object]) -> dict[Object, list[Collection]]:
    """As `colliders.beside`, in one pass."""
    found = defaultdict(list)
    for collection in (*bpy.data.collections, *(other.collection for other in bpy.data.scenes)):
        for obj in collection.objects if colliders.is_writable(collection) else ():
            found[obj].append(collection)
    return {piece: found[piece] or [scene.collection] for piece in pieces}


def send_along(scene: Scene, families: dict[Object, list[Object]]) -> None:
    """Puts each piece's boxes in its collections, and takes them out of all others."""
    homes = _collections_of(scene, families)
    for piece, boxes in families.items():
        for obj in boxes:
            relink(obj, homes[piece])


def attach(scene: Scene, piece: Object, boxes: list[Box]) -> list[Object]:
    """Colliders that follow a piece, but count as made by hand."""
    level = Level.of(boxes, [f"{piece.name[:48]} {Kind(box.kind).label}" for box in boxes])
    parent = None if piece.instance_type in MESH_INSTANCING else piece  # it would copy them
    return colliders.create(scene, level, colliders.beside(scene, piece), parent)


def add(scene: Scene, piece: Object, wanted: list[Wanted]) -> list[Object]:
    """The same, with the names and Ramps of a fit."""
    made, taken = attach(scene, piece, [one.box for one in wanted]), set(bpy.data.objects.keys())
    for obj, one in zip(made, wanted):
        if one.name != Kind(one.box.kind).label or one.ramp:
            obj.name = _free_name(piece, one.name, taken)
        _slope(obj, one.ramp)
    return made


def take_over(new: list[Object], old: list[Object]) -> None:
    """Each new collider gets the labels of an old one that holds its middle."""
    for source in old:
        box, labels = colliders.read(source)[0], records.labels_of(source)
        labels["bunker_surface"] = tags(source).bunker_surface
        for obj in new:
            if (np.abs(box.local(colliders.read(obj)[0].center)) <= box.size / 2).all():
                assign(obj, bunker_join=tags(source).bunker_join, **labels)


def copy_to(scene: Scene, piece: Object, others: list[Object]) -> list[Object]:
    """Give other copies of a piece the same colliders, in place of their generated ones."""
    families = children_of([piece, *others])
    originals = families.pop(piece)
    to_piece, homes = np.linalg.pinv(world_matrix(piece)), _collections_of(scene, others)
    made, gone = [], []
    for other, own in families.items():
        across = world_matrix(other) @ to_piece
        gone += (stale := [obj for obj in own if tags(obj).bunker_stamp])
        kept = [records.corners_of(obj) for obj in own if obj not in stale]
        new = [
            source
            for source in originals
            if not any(
                records.same(axes.transform(across, records.corners_of(source)), corners)
                for corners in kept
            )
        ]
        for source, order in zip(new, colliders.take_orders(scene, len(new))):
            obj = source.copy()
            obj.data = mesh_of(source).copy()
            what = records.saved_on(obj).get("name") or Kind[tags(obj).bunker_kind].label
            obj.name = _stem(other, what)
            obj.parent, tags(obj).bunker_order = other, order
            obj.matrix_parent_inverse = source.matrix_parent_inverse
            for collection in homes[other]:
                collection.objects.link(obj)
            made.append(obj)
        note(other, "bunker_fit_once")  # setting the way clears it
        # With the same record, the copy is as up to date, and as edited, as the original.
        names = "bunker_record", "bunker_fit", "bunker_fit_once", "bunker_fit_id", "bunker_detail"
        limits = "bunker_tolerance", "bunker_max_boxes"
        assign(other, **{name: getattr(piece, name) for name in (*names, *limits)})
    colliders.remove(gone)
    return made
