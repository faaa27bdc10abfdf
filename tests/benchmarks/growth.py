"""How the time of a fit grows with the level, and what a refit costs beside it."""

import math
import os
from pathlib import Path

import bpy

from addon.core.avatar import METRIC
from addon.core.jobs import finish
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.scene.files import loading
from addon.scene.reading import cache, pieces
from tests.benchmarks.measure import HEADER, duration, row, seconds
from tests.fitting import levels, shapes
from tests.scene import making


def town(count, real=False):
    """Linked copies of a doorway and a floor tile, in rows: plain ones, or from BUNKER_PIECES."""
    soups = [shapes.skin(*shapes.PLAIN[name]) for name in ("floor", "doorway")]
    if real:
        folder = Path(os.environ["BUNKER_PIECES"], "dungeon")
        paths = folder / "floor_tile_large.glb", folder / "wall_window_open.glb"
        soups = [pieces.joined(pieces.visible(loading.open_model(path, print))) for path in paths]
    loading.new_file()
    bpy.context.scene.bunker.preset = "METRIC"
    kit = [making.model(soup) for soup in soups]
    side = math.ceil(math.sqrt(count / 2))
    for number in range(2, count):
        copy = kit[number % 2].copy()
        copy.location.xy = [4 * n for n in divmod(number // 2, side)]
        bpy.context.scene.collection.objects.link(copy)
    making.select(*bpy.data.objects)
    return seconds(bpy.ops.bunker.auto_fit, 1)


def alone(triangles, plane=None):
    fits = []
    took = seconds(
        lambda: fits.append(finish(auto_fit([Piece("", triangles)], Config(METRIC), plane))), 1
    )
    return took, len(fits[0].boxes[0])


def run():
    yield HEADER
    few, many = town(300), town(3000)
    yield row(
        "Fit 3,000 linked copies", duration(many), f"300, {duration(few)}", many / few, most=12
    )
    (small, _), (large, _) = alone(levels.hills(20)), alone(levels.hills(20 * math.sqrt(10)))
    yield row(
        "Fit 4,000 m² of hills",
        duration(large),
        f"400 m², {duration(small)}",
        large / small,
        most=12,
    )
    for name, triangles, plane in (
        ("a dome of radius 15", levels.dome(), 0.0),
        ("a bumpy rock", levels.rock(), -1.5),
    ):
        took, count = alone(triangles, plane)
        work = f"Fit {name}: {len(triangles):,} triangles, {count:,} boxes"
        yield row(work, duration(took), f"400 m² of hills, {duration(small)}", took / small)

    def change():
        bpy.data.objects["Piece.501"].scale.z *= 1.05
        cache.current(bpy.context.view_layer)

    for real in (False, True)[: 1 + ("BUNKER_PIECES" in os.environ)]:
        whole, one = town(1000, real), seconds(bpy.ops.bunker.refit_changed, 3, before=change)
        work = f"Refit 1 of 1,000 {'KayKit' if real else 'plain'} pieces"
        yield row(work, duration(one), f"full fit, {duration(whole)}", one / whole, most=0.05)
