"""Fitting only a part of a piece: the wall of a face, or what lies under some boxes or faces."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object, ViewLayer

from ...core.errors import BadInput
from ...core.jobs import Job, within
from ...core.kinds import Kind
from ...core.level import Box, Level
from ...core.triangles import sample, with_area
from ...fitting import local
from ...fitting.config import Config
from ...simulation.rays import MeshRays
from ..properties import config_of, plane_of
from ..reading import cache, pieces
from ..stored import is_collider, scene_of, tags
from . import colliders, generated, in_place, kept_edits, records
from .generated import Wanted

_ON_FACES = 2000  # points that find the boxes of some faces


class Face(NamedTuple):
    uid: int  # of its piece
    number: int
    point: np.ndarray
    way: np.ndarray  # that it is seen along


class Faces:
    """The visible models, ready to be pointed at. It holds no Blender data."""

    def __init__(self, view_layer: ViewLayer) -> None:
        soups = pieces.visible(view_layer)
        self.config, self._model = (
            config_of(scene_of(view_layer)),
            MeshRays.of(pieces.joined(soups)),
        )
        self._uids = np.repeat([obj.session_uid for obj in soups], list(map(len, soups.values())))
        self._stages: dict[int, local.Stage] = {}

    def along(self, view_layer: ViewLayer, origin: np.ndarray, way: np.ndarray) -> Face | None:
        [met], [distance] = self._model.cast(origin[None], way)
        if met < 0:
            return None
        if (uid := int(self._uids[met])) not in self._stages:
            self._stages[uid] = _stage(view_layer, _object(view_layer, uid))
        [number], _ = self._stages[uid].regions.rays.cast(origin[None], way)
        return Face(uid, int(number), origin + way * distance, way) if number >= 0 else None

    def name_of(self, face: Face) -> tuple[int, int, bool]:
        """Equal for all of one side of one region."""
        regions = self._stages[face.uid].regions
        first = int((regions.labels == regions.labels[face.number]).argmax())
        return face.uid, first, bool(regions.normals[first] @ face.way > 0)

    def fitted(self, face: Face) -> Job[list[Wanted]]:
        stage = self._stages[face.uid]
        config = stage.piece.own(self.config)
        part = local.behind(stage.regions, face.number, face.way, config)
        return (yield from _wanted(stage, part, config))


def _object(view_layer: ViewLayer, uid: int) -> Object:
    return next(obj for obj in view_layer.objects if obj.session_uid == uid)


def _stage(view_layer: ViewLayer, piece: Object) -> local.Stage:
    scene, soups = scene_of(view_layer), pieces.of_selection(view_layer, [piece])
    if not soups or not len(
        soup := with_area(pieces.solid(view_layer, [piece]).get(piece, soups[piece]))
    ):
        raise BadInput(f'"{piece.name}" has no faces to fit. Select boxes of a model')
    others = with_area(in_place.surroundings(view_layer, soups, [], False)[0])
    own = in_place.piece_of(scene, piece, soup)
    return local.stage_of(own, others, plane_of(scene), config_of(scene))


def _wanted(stage: local.Stage, part: local.Part, config: Config) -> Job[list[Wanted]]:
    proposal, names = yield from local.fitted(stage, part, config)
    return Wanted.of(proposal.boxes, names, proposal.ramps)


def add_from_face(view_layer: ViewLayer, face: Face, wanted: list[Wanted]) -> list[Object]:
    """They follow the piece, and count as made by hand."""
    piece = _object(view_layer, face.uid)
    if not wanted:
        raise BadInput(
            f'That face of "{piece.name}" needs no box: it is Ground, or out of all reach. '
            "Draw one with Box if you want it anyway"
        )
    return generated.add(scene_of(view_layer), piece, wanted)


def fit_here(
    view_layer: ViewLayer, chosen: list[Object], faces: dict[Object, np.ndarray], detail: float
) -> Job[list[Object]]:
    """New colliders for the `chosen` ones, and for those on these triangles of some pieces."""
    scene, plans = scene_of(view_layer), []
    by_piece = {piece: list[Object]() for piece in faces}
    for obj in chosen:
        if obj.parent is None or is_collider(obj.parent):
            raise BadInput(f'"{obj.name}" belongs to no piece. Select boxes that were fitted')
        by_piece.setdefault(obj.parent, []).append(obj)
    colliders.require_local([*by_piece, *chosen])
    for number, (piece, boxes) in enumerate(by_piece.items()):
        stage = _stage(view_layer, piece)
        config = stage.piece.own(config_of(scene))
        config = replace(config, detail=config.detail * detail, max_boxes=0)
        points = np.empty((0, 3))
        if piece in faces:
            points = sample(faces[piece], np.inf, _ON_FACES).points[:_ON_FACES]
            boxes = _lying_on(piece, points, config)
        gone = _replaceable(view_layer, piece, boxes)
        places = Level.of(colliders.read(obj)[0] for obj in gone)
        staying = _staying(view_layer, gone)
        part = local.within_places(places, faces.get(piece), staying, config)
        job = _wanted(stage, part, config)
        wanted = yield from within(job, number / len(by_piece), (number + 1) / len(by_piece))
        plans.append((piece, stage.piece.triangles, gone, wanted))
    made = []
    for piece, soup, gone, wanted in plans:
        made += (new := generated.add(scene, piece, wanted))
        generated.take_over(new, gone)
        if tags(piece).bunker_record and tags(piece).bunker_fit != "HAND":
            kept_edits.claim(piece, soup, gone, dict(zip(new, wanted)))
        colliders.remove(gone)
    return made


def _lying_on(piece: Object, points: np.ndarray, config: Config) -> list[Object]:
    """For each point, the box whose surface is nearest, if that is near."""
    boxes, best = generated.children_of([piece])[piece], np.full(len(points), -1)
    gaps = np.full(len(points), config.wall_tolerance)
    for number, obj in enumerate(boxes):
        box: Box = colliders.read(obj)[0]
        own = np.abs((np.abs(box.local(points)) - box.size / 2).max(axis=1))
        if box.kind != Kind.TRIGGER:
            best, gaps = np.where(own < gaps, number, best), np.minimum(own, gaps)
    return [boxes[number] for number in np.unique(best[best >= 0])]


def _replaceable(view_layer: ViewLayer, piece: Object, boxes: list[Object]) -> list[Object]:
    """Handiwork goes only if nothing else was chosen, and a Trigger never."""
    boxes = [obj for obj in boxes if tags(obj).bunker_kind != "TRIGGER"]
    edits = kept_edits.of(view_layer, [piece]).get(piece)
    edited = {obj for obj in (edits.boxes if edits else ()) if "here" not in records.saved_on(obj)}
    return [obj for obj in boxes if tags(obj).bunker_stamp and obj not in edited] or boxes


def _staying(view_layer: ViewLayer, gone: list[Object]) -> Level:
    snapshot = cache.current(view_layer)
    rows = [snapshot.table.rows[obj.session_uid] for obj in gone]
    return snapshot.level.take(np.flatnonzero(~np.isin(snapshot.sources, rows)))
