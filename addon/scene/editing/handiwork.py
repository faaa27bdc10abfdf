"""Which pieces a fit must leave alone, because its boxes would cover something edited by hand."""

from collections import defaultdict
from functools import cached_property

import bpy
import numpy as np
from bpy.types import Object, ViewLayer

from ...core import axes
from ...core.triangles import bounds
from ..reading import cache, pieces
from ..reading.object_table import world_matrix
from ..stored import tags
from . import generated, kept_edits, records


class Handiwork:
    """It holds Blender data, so it is for use within one operation."""

    def __init__(self, view_layer: ViewLayer) -> None:
        self._layer = view_layer

    def in_the_way(
        self, chosen: list[Object], as_parts: bool = False, merging: bool = False
    ) -> set[Object]:
        """Those with edited boxes of their own, or with anybody else's in their place.

        `as_parts` is for when they take over from the whole that they were fitted with. `merging`
        is for an automatic fit, which can keep a large piece's edits.
        """
        if not chosen:
            return set()
        found = self.edited(chosen)
        if merging:
            whole = [piece for piece in found if piece not in self.detached]
            found -= {p for p, own in kept_edits.of(self._layer, whole).items() if own.is_whole}
        found |= self.over_edited_parts(chosen)
        found |= self._among_edited_strays(chosen)
        return found if as_parts else found | self._in_edited_wholes(chosen)

    def edited(self, chosen: list[Object]) -> set[Object]:
        """Those whose own generated boxes were changed, wherever they hang by now."""
        own = generated.generated_of(chosen) if chosen else {}
        boxes = {piece: own[piece] + self.detached.get(piece, []) for piece in chosen}
        shapes = pieces.shapes(self._layer, [piece for piece in chosen if boxes[piece]])
        return {p for p in chosen if records.is_edited(p, boxes[p], shapes.get(p))}

    def over_edited_parts(self, chosen: list[Object]) -> set[Object]:
        """The Empties, instances and emitters that show a piece with handiwork."""
        parts = self._parts_of(chosen)
        worked = self._worked({part for own in parts.values() for part in own})
        return {whole for whole, own in parts.items() if not worked.isdisjoint(own)}

    @cached_property
    def strays(self) -> list[Object]:
        """The generated boxes that do not hang on the piece that they were made for."""
        return [obj for obj in bpy.data.objects if generated.is_stray(obj) and not obj.library]

    @cached_property
    def detached(self) -> dict[Object, list[Object]]:
        """The pieces that miss some of those, each with the ones that are nearest to it."""
        by_fit = defaultdict(list)
        for obj in self.strays:
            by_fit[tags(obj).bunker_fit_id].append(obj)
        by_fit.pop(0, None)
        if not by_fit:
            return {}
        copies = [
            obj
            for obj in bpy.data.objects
            if tags(obj).bunker_fit_id in by_fit
            and tags(obj).bunker_record
            and obj.users_collection
        ]
        own = generated.generated_of(copies)
        found: dict[Object, list[Object]] = defaultdict(list)
        stamps = {piece: {tags(obj).bunker_stamp for obj in own[piece]} for piece in copies}
        for obj in [obj for strays in by_fit.values() for obj in strays]:
            missing = [
                piece
                for piece in copies
                if tags(piece).bunker_fit_id == tags(obj).bunker_fit_id
                and tags(obj).bunker_stamp not in stamps[piece]
            ]
            for rank, piece in enumerate(sorted(missing, key=lambda p: _distance(p, obj))):
                found[piece] += [obj] * (rank == 0)
        return dict(found)

    def _worked(self, among: set[Object]) -> set[Object]:
        fitted = [obj for obj in among if tags(obj).bunker_record]
        if not fitted:
            return set()
        kept = generated.children_of(obj for obj in fitted if tags(obj).bunker_fit == "HAND")
        return self.edited(fitted) | {piece for piece, boxes in kept.items() if boxes}

    def _parts_of(self, wholes: list[Object]) -> dict[Object, list[Object]]:
        found = pieces.every_part(wholes)
        if any(obj.modifiers or obj.is_instancer for obj in wholes if obj not in found):
            snapshot = cache.current(self._layer)
            objects, wanted = snapshot.table.objects, set(wholes)
            copies = (
                {box[:2] for group in snapshot.groups.all for box in group.scattered}
                if snapshot.is_whole
                else set()
            )
            for box, emitter in [(objects[box], objects[row]) for box, row in copies]:
                if emitter in wanted and box.parent:
                    found.setdefault(emitter, []).append(box.parent)
        return found

    def _in_edited_wholes(self, chosen: list[Object]) -> set[Object]:
        fitted = [
            o for o in bpy.data.objects if o.type in pieces.GROUPING and tags(o).bunker_record
        ]
        wanted = set(chosen)
        parts = {w: wanted.intersection(own) for w, own in pieces.every_part(fitted).items()}
        return set().union(*(parts[w] for w in self._worked({w for w in parts if parts[w]})))

    def _among_edited_strays(self, chosen: list[Object]) -> set[Object]:
        """As when a wall with a door cut in its box has been joined to its neighbour."""
        if not (edited := list(filter(records.is_edited_stray, self.strays))):
            return set()
        fits = {tags(obj).bunker_fit_id for obj in edited}
        found = {p for p in chosen if p in self.detached and tags(p).bunker_fit_id in fits}
        middles = axes.to_game([records.corners_of(obj).mean(axis=0) for obj in edited])
        for piece, soup in pieces.of_selection(self._layer, chosen).items():
            low, high = bounds(soup)
            if ((low <= middles) & (middles <= high)).all(axis=1).any():
                found.add(piece)
        return found


def _distance(piece: Object, box: Object) -> float:
    """From the box to where it would be, had it followed that piece."""
    record = records.record_of(piece)
    move = world_matrix(piece) @ np.linalg.pinv(record.world) if record else np.eye(4)
    home = axes.transform(move, records.stamped(box)[1])
    return float(np.linalg.norm((home - records.corners_of(box)).mean(axis=0)))


def originals(bare: list[Object]) -> dict[Object, Object]:
    """For each that is a copy of a By Hand piece, made without its boxes: that piece."""
    kept = [piece for piece in bare if tags(piece).bunker_fit == "HAND"]
    if not (wanted := {tags(piece).bunker_record for piece in kept} - {""}):
        return {}
    alike = generated.children_of(o for o in bpy.data.objects if tags(o).bunker_record in wanted)
    first = {tags(piece).bunker_record: piece for piece, own in reversed(alike.items()) if own}
    return {p: first[tags(p).bunker_record] for p in kept if tags(p).bunker_record in first}


def sparing_edits(
    view_layer: ViewLayer,
    chosen: list[Object],
    despite_mode: bool = False,
    as_parts: bool = False,
    merging: bool = False,
) -> tuple[list[Object], list[str]]:
    """The pieces that can be fitted with no loss of handiwork, and a warning about the rest."""
    spared = Handiwork(view_layer).in_the_way(chosen, as_parts, merging)
    if not despite_mode:
        spared |= {piece for piece in chosen if tags(piece).bunker_fit == "HAND"}
    if not (edited := [piece for piece in chosen if piece in spared]):
        return chosen, []
    names = ", ".join(f'"{piece.name}"' for piece in edited[:5])
    more = f" and {len(edited) - 5:,} more" if edited[5:] else ""
    warning = f"Kept the colliders of {names}{more}, which were edited by hand. Refit replaces them"
    return [piece for piece in chosen if piece not in spared], [warning]
