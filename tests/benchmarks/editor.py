"""Export, import, shots, the avatar, drags and redraws, from 500 to 50,000 boxes."""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

import addon
from addon.core import axes
from addon.core.jobs import finish
from addon.core.kinds import COLORS, STOPS_SHOTS, Kind
from addon.core.level import CORNERS, EDGES, QUADS, TRIANGLES
from addon.core.mover import Input, State
from addon.core.writer import level_text
from addon.scene.editing import colliders
from addon.scene.files import json_export
from addon.scene.reading import cache
from addon.scene.reading.snapshot import collect
from addon.simulation.world import World
from addon.viewport.overlay import Picture, Style, read_states
from build import ROOT
from tests import reference
from tests.benchmarks.measure import HEADER, duration, megabytes, row, seconds
from tests.game import node
from tests.scene import making
from tests.window.launch import BLENDER, Blender

RAYS = 50_000
STYLE = Style(tuple(COLORS.values()), (1, 1, 1))


def empty_file():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def build_scene(count):
    """Up to 5,000 as objects. More are instances of a 10-box piece."""
    empty_file()
    scene = bpy.context.scene
    if count <= 5000:
        colliders.create(scene, reference.random_level(0, count), [scene.collection])
    else:
        kit = making.collection(excluded=True)
        colliders.create(scene, reference.random_level(0, 10), [kit])
        rng, reach = np.random.default_rng(0), 4.5 * math.sqrt(count)
        for _ in range(count // 10):
            obj = bpy.data.objects.new("Instance", None)
            obj.instance_type, obj.instance_collection = "COLLECTION", kit
            obj.location.xy, obj.rotation_euler.z = rng.uniform(-reach, reach, 2), rng.uniform(0, 6)
            scene.collection.objects.link(obj)
    bpy.context.view_layer.update()


def vertex_arrays(corners, colors):
    """The overlay's upload, short of the graphics card, which the bpy package lacks."""
    return [
        np.asarray(part, np.float32)
        for part in (axes.to_blender(corners), np.repeat(colors, 8, axis=0))
    ]


def everything():
    """From nothing cached to a written file, an overlay, both trees and a player."""
    snapshot = collect(bpy.context.view_layer)
    picture, world = Picture(vertex_arrays, vertex_arrays), World(snapshot.level)
    picture.update(snapshot, read_states(snapshot), STYLE)
    return level_text(snapshot.level), picture, world.walls, world.floors, world.mover


def files(folder):
    path = folder / "colliders.json"
    build_scene(5000)
    ours = seconds(
        lambda: finish(json_export.export(bpy.context.view_layer, path, print)), before=cache.clear
    )
    gltf = seconds(lambda: bpy.ops.export_scene.gltf(filepath=str(folder / "level.glb")), 1)
    yield row("Export 5,000", duration(ours), f"glTF exporter, {duration(gltf)}", gltf / ours, 20)

    def bare():
        points, edges, collection = CORNERS.tolist(), EDGES.tolist(), bpy.context.scene.collection
        for index in range(5000):
            mesh = bpy.data.meshes.new(f"Box {index}")
            mesh.from_pydata(points, edges, [])
            collection.objects.link(bpy.data.objects.new(f"Box {index}", mesh))
        bpy.context.view_layer.update()

    ours = seconds(lambda: bpy.ops.bunker.import_json(filepath=str(path)), 3, empty_file)
    base = seconds(bare, 3, empty_file)
    yield row(
        "Import 5,000", duration(ours), f"bare objects, {duration(base)}", ours / base, most=1.5
    )


def shots(count):
    level = reference.random_level(0, count)
    origins, directions = reference.random_rays(0, level, RAYS)
    walls = World(level).walls
    corners = level.corners(STOPS_SHOTS[level.kinds])
    faces = TRIANGLES + 8 * np.arange(len(corners))[:, None, None]
    tree = BVHTree.FromPolygons(corners.reshape(-1, 3).tolist(), faces.reshape(-1, 3).tolist())
    rays = list(zip(origins.tolist(), directions.tolist()))

    def bare():
        cast = tree.ray_cast
        for origin, direction in rays:
            cast(origin, direction)

    ours, base = RAYS / seconds(lambda: walls.cast(origins, directions), 9), RAYS / seconds(bare, 9)
    name, rate = f"Shots at {count:,}", f"{ours:,.0f}/s"
    yield row(name, rate, f"bare `ray_cast` loop, {base:,.0f}/s", ours / base, 0.7)
    if node.is_ready():
        base = node.run("merged.js", {"level": json.loads(level_text(level)), "rays": rays})
        yield row(name, rate, f"three-mesh-bvh `raycastFirst`, {base:,.0f}/s", ours / base)


def solid_shots():
    level = replace(reference.random_level(0, 5000), kinds=np.full(5000, Kind.WALL, np.int8))
    origins, directions = reference.random_rays(0, level, RAYS)
    empty_file()
    mesh = bpy.data.meshes.new("Cube")
    mesh.from_pydata(CORNERS.tolist(), [], QUADS.tolist())
    for box in level.boxes():
        making.link(bpy.data.objects.new("Cube", mesh)).matrix_world = axes.box_matrix(
            box
        ).T.tolist()
    scene, depsgraph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    rays = axes.to_blender(np.stack([origins, directions], axis=1)[:500]).tolist()
    base = 500 / seconds(lambda: [scene.ray_cast(depsgraph, *ray) for ray in rays], 3)
    walls = World(level).walls
    ours = RAYS / seconds(lambda: walls.cast(origins, directions))
    yield row(
        "Shots at 5,000 solid boxes",
        f"{ours:,.0f}/s",
        f"`scene.ray_cast`, {base:,.0f}/s",
        ours / base,
        100,
    )


def frame_time(count):
    build_scene(count)
    level = collect(bpy.context.view_layer).level
    mover = World(level).mover
    box_states = [
        State((x, 5.7, z)) for x, _, z in reference.random_rays(0, level, 2000)[0].tolist()
    ]
    return seconds(lambda: [mover.step(state, Input((9, 9))) for state in box_states], 3) / len(
        box_states
    )


def drag():
    build_scene(5000)
    layer, obj = bpy.context.view_layer, bpy.data.objects[100]
    making.select(obj)

    def refresh():
        snapshot = cache.for_drawing(layer)
        states = cache.memo(layer, "states", lambda: read_states(snapshot))
        cache.kept(layer, "picture", lambda: Picture(vertex_arrays, vertex_arrays)).update(
            snapshot, states, STYLE
        )

    def nudge():
        obj.location.x += 0.1
        layer.update()

    full = seconds(refresh, before=cache.clear)
    ours = seconds(refresh, 20, nudge)
    yield row(
        "Drag one of 5,000",
        duration(ours),
        f"full rebuild, {duration(full)}",
        ours / full,
        most=0.1,
    )


def added_memory(count):
    """Peak megabytes above the loaded scene, in a process of its own."""
    command = [sys.executable, "-m", __name__, str(count)]
    return float(subprocess.check_output(command, cwd=ROOT, text=True).split()[-1])


def scaling():
    times, memory = {}, {}
    for count in (500, 5000, 50_000):
        build_scene(count)
        times[count], memory[count] = seconds(everything, 3), added_memory(count)
    for few, many in ((500, 5000), (5000, 50_000)):
        base, ratio = f"{few:,}, {duration(times[few])}", times[many] / times[few]
        yield row(
            f"Read, draw, export and play {many:,}", duration(times[many]), base, ratio, most=15
        )
        base, ratio = f"{few:,}, {memory[few]:.1f} MB", memory[many] / memory[few]
        yield row(f"Peak memory added by {many:,}", f"{memory[many]:.0f} MB", base, ratio, most=15)
    yield row("The same", f"{memory[50_000]:.0f} MB", "300 MB", memory[50_000] / 300, most=1)


def run():
    yield HEADER
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from files(folder)
        for count in (500, 5000, 50_000):
            yield from shots(count)
        yield from solid_shots()
        few, many = frame_time(500), frame_time(50_000)
        yield row(
            "Avatar frame at 50,000", duration(many), f"500, {duration(few)}", many / few, most=2
        )
        yield from drag()
        if BLENDER:
            console = Blender(folder).play("tests.window.editing:idle_redraw", folder)
            few, many = map(int, re.findall(r"lines run: (\d+)", console))
            yield row(
                "Idle redraw at 5,000",
                f"{many:,} Python lines",
                f"500, {few:,}",
                many / few,
                most=1,
            )
        yield from scaling()


if __name__ == "__main__":
    addon.register()
    build_scene(int(sys.argv[1]))
    resident = megabytes("VmRSS")
    Path("/proc/self/clear_refs").write_text("5")  # start the peak again from here
    everything()
    print(megabytes("VmHWM") - resident, flush=True)
    os._exit(0)
