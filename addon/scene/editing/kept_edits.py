"""The hand edits of a level or a building, which outlast a refit where its model is unchanged.

Its record lists each box that was fitted, with a signature of the model inside it. A listed box
that is no longer there as it was is a claim: the designer has decided what stands in that place.
"""

import json
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from bpy.types import Object, ViewLayer

from ...core import axes
from ...core.clipping import outside_box, within_box, within_boxes
from ...core.cutting import giving_way
from ...core.level import Box, Level
from ...core.triangles import normals_and_areas, with_area
from ..reading import pieces
from ..reading.object_table import world_matrix
from ..stored import tags
from . import colliders, generated, records
from .generated import Wanted
from .journal import assign

_AROUND = 0.137  # of a box's least size: so that no face of the model lies just on the border
_SAME_AREA = 1e-3  # of the area in a box
_SAME_MIDDLE = 2e-3  # units
_DECIMALS = 5


class Made(NamedTuple):
    key: int  # of its stamp
    box: Box
    is_ramp: bool


class Edits(NamedTuple):
    """In the world as it is now."""

    boxes: list[Object]  # that stay
    claims: list[Made]
    untouched: list[Box]
    move: np.ndarray  # of the piece since its fit
    is_whole: bool  # whether these are all its edits

    def around(self, wanted: list[Wanted], soup: np.ndarray, tolerance: float) -> list[Wanted]:
        """What is left of a new fit of that soup."""
        known, found = Level.of(self.untouched), []
        claimed = Level.of(claim.box for claim in self.claims)
        for one in wanted:
            boxes, reach = [one.box], float(np.linalg.norm(one.box.size)) / 2
            near = np.flatnonzero(
                claimed.distances(slice(None), one.box.center) <= reach + tolerance
            )
            if len(near) and not _is_among(one.box, known):
                own = within_box(soup, one.box)
                for claim in (self.claims[row] for row in near):
                    own = outside_box(own, claim.box._replace(size=claim.box.size + 2 * tolerance))
                    if claim.is_ramp == bool(one.ramp):
                        boxes = [part for box in boxes for part in giving_way(box, claim.box)]
                boxes = boxes if len(with_area(own)) else []  # the claims leave it nothing to do
            is_cut_ramp = one.ramp and not any(box is one.box for box in boxes)
            found += [] if is_cut_ramp else [one._replace(box=box) for box in boxes]
        return found

    def restamped(self) -> list[Object]:
        """The boxes, with stamps that tell of the claims in their new places."""
        for obj in self.boxes:
            saved = records.saved_on(obj)
            cube = self.move @ np.vstack([saved["cube"], np.eye(4)[3]])
            saved |= {"cube": cube[:3].tolist(), "claim": _key(obj)}
            assign(obj, bunker_stamp=json.dumps(saved))
        return self.boxes


def _is_among(box: Box, level: Level) -> bool:
    rows = np.flatnonzero(np.abs(level.centers - box.center).max(axis=1) < _SAME_MIDDLE)
    return any(records.same(box.corners(), corners) for corners in level.corners(rows))


def _key(obj: Object) -> int:
    saved = records.saved_on(obj)
    return saved.get("claim") or records.key_of(saved)


def _signatures(soup: np.ndarray, boxes: list[Box]) -> np.ndarray:
    """The area of the model in and just around each box, and the middle of that."""
    level = Level.of(box._replace(size=box.size + 2 * _AROUND * box.size.min()) for box in boxes)
    parts, rows, _ = within_boxes(soup, level)
    areas, sums = normals_and_areas(parts)[1], np.zeros((len(level), 4))
    np.add.at(sums, rows, areas[:, None] * np.column_stack([1 + 0 * areas, parts.mean(axis=1)]))
    sums[:, 1:] /= sums[:, :1].clip(1e-9)
    return sums


def _rows(soup: np.ndarray, made: list[Made]) -> list[list[float]]:
    signatures = _signatures(soup, [own.box for own in made])
    return [
        [key, int(is_ramp), *np.round([*box.center, *box.size, box.yaw, *own], _DECIMALS).tolist()]
        for (key, box, is_ramp), own in zip(made, signatures)
    ]


def _made(row: list[float]) -> Made:
    return Made(int(row[0]), Box(np.array(row[2:5]), np.array(row[5:8]), row[8]), bool(row[1]))


def _of_fit(one: Wanted) -> Made:
    return Made(records.key_of(records.stamp_of(one.box, one.ramp)), one.box, bool(one.ramp))


def _moved(box: Box, move: np.ndarray) -> Box:
    center = axes.to_game(axes.transform(move, axes.to_blender(box.center)))
    return box._replace(center=center, yaw=box.yaw + float(np.arctan2(move[1, 0], move[0, 0])))


def _as_it_was(soup: np.ndarray, move: np.ndarray) -> np.ndarray:
    return axes.to_game(axes.transform(np.linalg.inv(move), axes.to_blender(soup)))


def record(piece: Object, soup: np.ndarray, fitted: list[Wanted], kept: Edits | None) -> None:
    """After a fit, and its record."""
    if not piece.library and (old := records.record_of(piece)):
        made = _rows(soup, [*map(_of_fit, fitted), *(kept.claims if kept else ())])
        records.store(piece, old._replace(made=made, boxes=-1 if kept else old.boxes))


def claim(piece: Object, soup: np.ndarray, gone: list[Object], new: dict[Object, Wanted]) -> None:
    """For Fit Here, which makes these new boxes in place of others, for the model as it is now."""
    for obj, one in new.items():
        records.stamp(obj, one.box, one.surface, one.name, one.ramp)
        assign(obj, bunker_stamp=json.dumps(records.saved_on(obj) | {"here": True}))
        assign(obj, bunker_fit_id=tags(piece).bunker_fit_id)
    old, keys = records.record_of(piece), set(map(_key, gone))
    if old and old.made is not None:
        move = world_matrix(piece) @ np.linalg.pinv(old.world)
        back = np.linalg.pinv(move)
        anew = [own._replace(box=_moved(own.box, back)) for own in map(_of_fit, new.values())]
        anew += [_made(row) for row in old.made if row[0] in keys]
        rest = [row for row in old.made if row[0] not in keys]
        records.store(piece, old._replace(made=rest + _rows(_as_it_was(soup, move), anew)))


def of(
    view_layer: ViewLayer, chosen: list[Object], discarded: Collection[Object] = ()
) -> dict[Object, Edits]:
    """For those that have such a record, and were not scaled, tilted or mirrored since."""
    saved = {p: own for p in chosen if (own := records.record_of(p)) and own.made is not None}
    families = generated.generated_of(saved) if saved else {}
    # With no box left, the designer wants a fresh start.
    listed = [piece for piece, boxes in families.items() if boxes]
    shapes, found = pieces.shapes(view_layer, listed), {}
    for piece, soup in pieces.of_selection(view_layer, listed).items():
        moves = [world_matrix(piece) @ np.linalg.pinv(saved[piece].world)]
        moves += saved[piece].shape.moves_to(shapes[piece])
        tried = [
            (move, _unedited(piece, families[piece], move)) for move in filter(_is_rigid, moves)
        ]
        if tried:
            move, plain = max(tried, key=lambda own: len(own[1]))
            edited = [obj for obj in families[piece] if obj not in plain]
            found[piece] = _edits(saved[piece].made or [], soup, move, plain, edited, discarded)
    return found


def _is_rigid(move: np.ndarray) -> bool:
    return colliders.is_upright_frame(move.round(6)) and abs(move[2, 2] - 1) < 1e-5


def _unedited(piece: Object, boxes: list[Object], move: np.ndarray) -> set[Object]:
    return {obj for obj in boxes if records.is_as_made(piece, obj, move)}


def _edits(
    rows: list[list[float]],
    soup: np.ndarray,
    move: np.ndarray,
    plain: set[Object],
    edited: list[Object],
    discarded: Collection[Object],
) -> Edits:
    held, given_up = set(map(_key, plain)), set(map(_key, discarded))
    claimed = [row for row in rows if row[0] not in held and row[0] not in given_up]
    then = np.reshape([row[9:] for row in claimed], (-1, 4))
    now = _signatures(_as_it_was(soup, move), [_made(row).box for row in claimed])
    is_same = np.abs(now - then)[:, 0] <= _SAME_AREA * (1 + then[:, 0])
    is_same &= np.abs(now - then)[:, 1:].max(axis=1, initial=0) < _SAME_MIDDLE
    lost = given_up | {row[0] for row, same in zip(claimed, is_same) if not same}
    claims = [_made(row) for row, same in zip(claimed, is_same) if same]
    return Edits(
        [obj for obj in edited if _key(obj) not in lost],
        [own._replace(box=_moved(own.box, move)) for own in claims],
        [_moved(_made(row).box, move) for row in rows if row[0] in held],
        move,
        bool(is_same.all()),
    )
