"""Exporting a kit piece by piece."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from bpy.types import ID, Object, ViewLayer

from ...core import axes, files
from ...core.errors import BadInput
from ...core.extras import in_instance, labelled
from ...core.jobs import Job, within
from ...core.jsontext import Warn
from ...core.kinds import Kind
from ...core.level import Level
from ...core.upright import stand
from ...core.writer import level_text
from ..editing import records
from ..reading import ground, pieces
from ..reading.helpers import Helpers
from ..reading.refusals import raise_any
from ..reading.snapshot import collect
from . import backups, glb_export


def _in_own_frame(level: Level, world: np.ndarray) -> tuple[Level, np.ndarray]:
    """The boxes in a piece's frame, and that frame.

    If that frame lies on its side, as after an FBX import, only its place and yaw are taken out.
    """
    yaw = float(np.arctan2(world[1, 0], world[0, 0]))
    upright = axes.box_matrix(
        axes.box_from_blender(world[:3, 3], (1, 1, 1), yaw, level.box(0).kind)
    )
    is_level = world[2, 2] > 0 and np.abs(world[:2, 2]).max() < 1e-5 * world[2, 2]
    matrices = np.array([axes.box_matrix(box) for box in level.boxes()])
    for frame in (world, upright) if is_level else (upright,):
        boxes = stand(
            np.linalg.pinv(frame) @ matrices, np.zeros((len(level), 3)), np.zeros(len(level))
        )
        if not boxes.faults.any():
            break
    return replace(
        level, centers=boxes.centers, sizes=boxes.sizes, yaws=boxes.yaws
    ).rounded(), frame


def _as_in_kit(level: Level, piece: Object) -> Level:
    """Without this one instance's name in its groups."""
    groups = [group.removeprefix(in_instance("", [piece.name])) for group in level.groups]
    extras = [labelled(extra, group, "") for extra, group in zip(level.extras, groups)]
    return replace(level, extras=np.array(extras, object))


def _is_alike(level: Level, other: Level) -> bool:
    """Whether they hold the same boxes, in any order."""
    if len(level) != len(other):
        return False
    nearest = np.linalg.norm(level.centers[:, None] - other.centers, axis=2)
    nearest += np.abs(level.sizes.sum(axis=1)[:, None] - other.sizes.sum(axis=1))
    nearest[(level.kinds[:, None] != other.kinds) | (level.extras[:, None] != other.extras)] = (
        np.inf
    )
    return np.isfinite(nearest.min(axis=1)).all() and all(
        map(records.same, level.corners(), other.corners(nearest.argmin(axis=1)))
    )


def write_pieces(view_layer: ViewLayer, folder: Path, warn: Warn) -> Job[int]:
    """A .glb and a .colliders.json for each distinct piece. Nothing is written until the end."""
    snapshot = collect(view_layer)
    raise_any(snapshot.refusals)
    table, rows = snapshot.table, defaultdict(list)
    for row, (source, root) in enumerate(zip(snapshot.sources.tolist(), snapshot.roots.tolist())):
        owner = root if root != source else table.parents[source]
        if owner >= 0 and table.kinds[source] != Kind.TRIGGER:
            rows[table.objects[owner]].append(row)
    if not rows:
        raise BadInput("No collider belongs to a piece. Fit some, or parent them to their models")

    own_ground = {table.facts[row].name for row in snapshot.roles["GROUND"]}
    if in_kits := [name for name in ground.names_of(snapshot) if name not in own_ground]:
        warn(f'Pieces hold only boxes, so the Ground "{in_kits[0]}" needs the level file')

    contents: dict[Path, bytes] = {}
    done: dict[ID, list[Level]] = defaultdict(list)
    stems: set[str] = set()
    helpers = Helpers()
    for number, piece in enumerate(sorted(rows, key=lambda obj: obj.name)):
        shape = piece if piece.modifiers else piece.instance_collection or piece.data or piece
        own = _as_in_kit(snapshot.level.take(np.array(rows[piece])), piece)
        level, frame = _in_own_frame(own, table.worlds[table.rows[piece.session_uid]])
        start, end = number / len(rows), (number + 1) / len(rows)
        yield start
        if any(_is_alike(level, other) for other in done[shape]):
            continue
        stem = files.file_stem(
            (shape if piece.instance_collection and not done[shape] else piece).name
        )
        while stem.lower() in stems:
            stem += "_"
        stems.add(stem.lower())
        done[shape].append(level)
        contents[folder / f"{stem}.colliders.json"] = files.utf8(level_text(level))
        below = piece.children_recursive
        others = {obj for top in below if top in rows for obj in (top, *top.children_recursive)}
        parts = [obj for obj in below if obj not in others and helpers.is_part(obj, piece)]
        parts = [piece, *pieces.shown_with(view_layer, piece, parts)]
        if model := (yield from within(glb_export.of(view_layer, parts, frame), start, end)):
            contents[folder / f"{stem}.glb"] = model
    files.make_folder(folder)
    backups.write(contents, warn)
    return len(stems)
