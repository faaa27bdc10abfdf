"""Builds the sample bunker, shoots and walks through it, and writes its files and a picture."""

import math
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import addon
from addon.cli import blender_muted
from addon.core import axes
from addon.core.jobs import finish
from addon.core.kinds import COLORS, Kind
from addon.core.level import EDGES
from addon.scene.editing import sample
from addon.scene.files import json_export
from addon.scene.reading import markers
from addon.scene.reading.snapshot import collect
from addon.simulation.play import Play, describe


def walk(play: Play, story: str, *stops: tuple[float, float]) -> list[Any]:
    """Heads for each stop, in Blender's X and Y, for three seconds at most."""
    play.move = 0, 1
    for x, y in stops:
        for _ in range(180):
            here = axes.to_blender(play.feet)
            if math.hypot(x - here[0], y - here[1]) < 0.2:
                break
            play.yaw = math.atan2(here[0] - x, y - here[1])
            play.advance(1 / 60)
    x, y, z = axes.to_blender(play.feet)
    touching = "".join(
        f', against "{play.world.level.names[c.row]}"' for c in play.state.contacts[:1]
    )
    print(f"Walk {story}: ends at ({x:.1f}, {y:.1f}), height {z:.1f}{touching}")
    return [np.add(feet, (0, 0.2, 0)) for feet in play.trail]


def tubes(lines: Any, color: tuple[float, ...], radius: float) -> None:
    curve = bpy.data.curves.new("Lines", "CURVE")
    curve.dimensions, curve.bevel_depth = "3D", radius
    for line in lines:
        spline = curve.splines.new("POLY")
        spline.points.add(len(line) - 1)
        spline.points.foreach_set("co", np.insert(axes.to_blender(line), 3, 1, axis=1).ravel())
    material = bpy.data.materials.new("Lines")
    material.diffuse_color = *np.power(color, 2.2), 1
    curve.materials.append(material)
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("Lines", curve))


def picture(play: Play, shots: list[Any], walks: list[Any], path: Path) -> None:
    scene, level = bpy.context.scene, play.world.level
    bpy.data.objects["Roof Model"].hide_render = True
    for vertex in bpy.data.objects["Wall Model"].data.vertices:
        vertex.co *= 1 + vertex.index // 8 / 2000  # Cycles draws faces in one plane black
    for kind in Kind:
        tubes(level.corners(level.kinds == kind)[:, EDGES].reshape(-1, 2, 3), COLORS[kind], 0.07)
    tubes(play.targets.level.corners()[:, EDGES].reshape(-1, 2, 3), (1, 1, 1), 0.09)
    for shot in shots:
        color = (0.1, 0.9, 0.4) if shot.outcome == "hit" else (1, 0.1, 0.2)
        tubes([(shot.origin, shot.end)], color, 0.1)
    tubes(walks, (0.1, 0.4, 1), 0.14)
    bpy.ops.mesh.primitive_plane_add(size=400)
    bpy.ops.object.light_add(type="SUN", rotation=(0.6, 0.3, 0))
    bpy.ops.object.camera_add(location=(23, -58, 62), rotation=(0.76, 0, 0.42))
    scene.camera, scene.world = bpy.context.object, bpy.data.worlds.new("Sky")
    scene.world.color = 0.5, 0.5, 0.55
    scene.render.engine, scene.cycles.samples = "CYCLES", 8  # Cycles needs no graphics card
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y = 960, 640
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    layer = bpy.context.view_layer
    sample.build(layer)
    count = finish(json_export.export(layer, folder / "colliders.json", print))
    with blender_muted():
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "bunker.blend"))
    print(f"Built a bunker with {count} colliders")

    snapshot = collect(layer)
    world, spawn = markers.world_of(layer, snapshot), markers.start(layer, snapshot)
    play = Play(world, spawn, markers.find(snapshot, "TARGET"))
    shots, eye = [], axes.to_game((6, -24, world.avatar.eye))
    for target in play.markers:
        play.fire(eye, np.add(target.feet, (0, world.avatar.eye, 0)) - eye)
        print(f'Shot at "{target.name}": {describe(play.shots)}')
        shots += play.shots
    walks = []
    for story, *stops in (
        ("at the front wall", (1, -14), (1, 0)),
        ("through the door", (-6, 3)),
        ("up the steps to the roof", (16, -14), (16, 7), (8, 7)),
    ):
        play.respawn()
        walks.append(walk(play, story, *stops))
    with blender_muted():
        picture(play, shots, walks, folder / "bunker.png")
    print(f"Wrote bunker.blend, colliders.json and bunker.png to {folder}")


if __name__ == "__main__":
    addon.register()
    try:
        main(Path(sys.argv[1] if sys.argv[1:] else "dist/demo").resolve())
    finally:
        addon.unregister()
