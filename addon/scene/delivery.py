"""Exports beyond colliders.json: with the model, piece by piece, and as a page to play."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core import axes, files
from ..core.errors import BadInput
from ..core.jobs import Job
from ..core.level import Level
from ..core.upright import stand
from ..core.writer import level_text
from ..runtime.page import page_text
from ..simulation.play import Play
from ..simulation.world import Marker, World
from . import generated, markers, models, pieces
from .refusals import raise_any
from .snapshot import Snapshot, collect


def write_model(view_layer: Any, path: Path) -> None:
    if (data := models.glb(view_layer, pieces.shown(view_layer))) is None:
        raise BadInput(
            "There is no visible model to export. Show one, or export the colliders alone"
        )
    files.write_bytes(path, data)


def page(
    view_layer: Any,
    snapshot: Snapshot,
    world: World,
    three: Path | None,
    spawn: Marker | None = None,
) -> str:
    play = Play(
        world, spawn or markers.start(view_layer, snapshot), markers.find(snapshot, "TARGET")
    )
    title = Path(bpy.data.filepath).stem or view_layer.id_data.name
    return page_text(title, play, models.glb(view_layer, pieces.shown(view_layer)), three)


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


def write_pieces(view_layer: Any, folder: Path) -> Job[int]:
    """A .glb and a .colliders.json for each distinct piece. Nothing is written until the end."""
    snapshot = collect(view_layer)
    raise_any(snapshot.refusals)
    table, rows = snapshot.table, defaultdict(list)
    for row, (source, root) in enumerate(zip(snapshot.sources.tolist(), snapshot.roots.tolist())):
        if (owner := root if root != source else table.parents[source]) >= 0:
            rows[table.objects[owner]].append(row)
    if not rows:
        raise BadInput("No collider belongs to a piece. Fit some, or parent them to their models")
    distinct: dict[Any, Any] = {}
    for piece in sorted(rows, key=lambda obj: obj.name):
        shape = piece if piece.modifiers else piece.instance_collection or piece.data or piece
        distinct.setdefault(shape, piece)
    if shared := [obj for obj in generated.shared_boxes() if obj.parent in rows]:
        raise BadInput(f'"{shared[0].name}" runs across several pieces. Auto-Fit them again first')

    contents: dict[str, bytes] = {}
    for number, (shape, piece) in enumerate(distinct.items()):
        own, world = (
            snapshot.level.take(np.array(rows[piece])),
            table.worlds[table.rows[piece.session_uid]],
        )
        level, frame = _in_own_frame(own, world)
        stem = files.file_stem((shape if piece.instance_collection else piece).name)
        while f"{stem}.colliders.json".lower() in map(str.lower, contents):
            stem += "_"
        contents[f"{stem}.colliders.json"] = level_text(level).encode()
        parts = [
            piece,
            *pieces.without_helpers([c for c in piece.children_recursive if c not in rows]),
        ]
        if model := models.glb(view_layer, parts, frame):
            contents[f"{stem}.glb"] = model
        yield (number + 1) / len(distinct)
    for name, data in contents.items():
        files.write_bytes(files.make_folder(folder) / name, data)
    return len(distinct)
