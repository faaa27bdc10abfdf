"""The level as a web page to play."""

from pathlib import Path

import bpy
from bpy.types import ViewLayer

from ...core.avatar import Marker
from ...core.jobs import Job
from ...runtime.page import page_text
from ...simulation.play import Play
from ...simulation.world import World
from ..reading import markers, pieces
from ..reading.snapshot import Snapshot
from ..stored import scene_of
from . import glb_export


def page(
    view_layer: ViewLayer,
    snapshot: Snapshot,
    world: World,
    three: Path | None,
    spawn: Marker | None = None,
) -> Job[str]:
    play = Play(
        world, spawn or markers.start(view_layer, snapshot), markers.find(snapshot, "TARGET")
    )
    title = Path(bpy.data.filepath).stem or scene_of(view_layer).name
    model = yield from glb_export.of(view_layer, pieces.shown(view_layer))
    return page_text(title, play, model, three)
