"""Scenario: a level file's Ground is imported, walked on and shot at."""

import json

import bpy

from tests.scene import making
from tests.terrain import hills

from .playing import hud, is_running, start
from .user import OUTPUT, close, part


def walk_and_shoot(user):
    slope = [-60, -9, 60, 60, -9, 60, 60, 3, -60, -60, 3, -60]
    sand = {"name": "Sand", "surface": "sand", "positions": slope, "indices": [0, 1, 2, 0, 2, 3]}
    spawn = {"name": "Spawn", "position": [0, -6, 30], "yaw": 0}
    rest = {"version": 2, "groundPlane": None, "spawns": [spawn], "ground": [sand]}
    (OUTPUT / "dune.level.json").write_text(json.dumps(rest))
    (OUTPUT / "dune.json").write_text(json.dumps([{"center": [9, 2, -9], "size": [9, 9, 1]}]))
    user.do(bpy.ops.bunker.import_json, filepath=str(OUTPUT / "dune.json"))
    user.do(bpy.ops.bunker.add_marker, role="SHOOTER")
    shooter = bpy.context.view_layer.objects.active
    shooter.location, shooter.rotation_euler = (-9, -20, 0), (-1.5708, 0, 0)
    yield from user.look((0, 0, 0), 90, yaw=50)
    yield from user.move(500, 500)

    def laser_is(length):
        layer, cache = bpy.context.view_layer, part("scene.reading.cache")
        lasers = part("scene.reading.laser").Lasers()
        shots = lasers.shots(bpy.context.scene, cache.for_drawing(layer))
        return any(
            shot.name == "Sand" and abs(shot.distance - length) < 0.01 for shot in shots.values()
        )

    yield from user.until(lambda: laser_is(50))
    bpy.data.objects["Sand"].location.z = 1
    yield from user.wait()
    yield from user.until(lambda: laser_is(40))

    yield from start(user)
    yield from user.hold("W", lambda: user.play.feet[2] < 24)
    x, _, z = user.play.feet
    close(user.play.feet, (x, -2 - z / 10, z))
    yield from user.click((x, 9 - z, -1.1 - z / 10))
    assert "Underfoot: sand" in hud() and hud()[-1].startswith('Blocked by "Sand"')
    yield from user.screenshot("ground")
    yield from user.key("ESC")


def fine_ground(user):
    """Simplifying it stops on Esc, and an export that leaves it out offers the level file."""
    work = part("operators.long_running")
    usual, work._SLICE = work._SLICE, 0  # so that it takes many slices on any machine
    sand = making.model(hills(20), "Sand")
    sand.bunker_role, sand.hide_viewport = "GROUND", True  # software OpenGL is slow to draw it
    user.do(bpy.ops.bunker.add_box, location=(0, 9, 4))
    yield from user.move(500, 500)
    with user.here():
        bpy.ops.bunker.preview("INVOKE_DEFAULT")
    assert user.window.modal_operators and not is_running()
    yield from user.key("ESC")
    assert not user.window.modal_operators and not is_running()
    yield from start(user, first_person=True)
    work._SLICE = usual
    yield from user.until(lambda: is_running() and user.play.state.grounded)
    assert len(user.play.world.ground.meshes) == 1 and len(user.window.modal_operators) == 2
    yield from user.key("ESC")

    settings, level = bpy.context.scene.bunker, OUTPUT / "sand.level.json"
    settings.export_path = str(OUTPUT / "sand.json")
    user.remember()
    yield from user.open_tab()
    yield from user.press_button("export_json", "sand.json")
    yield from user.screenshot("left-out")
    yield from user.press_button("export_with_level")
    yield from user.until(level.exists)
    assert settings.export_level and json.loads(level.read_text())["ground"]
    yield from user.move(500, 500)
    yield from user.undo()
    assert not bpy.context.scene.bunker.export_level
