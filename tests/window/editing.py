"""Scenarios: handles, the drawing tool, Cut Opening and first-person play."""

import math
import sys

import bpy
import numpy as np
from mathutils import Vector

from tests.scene import making

from .basics import view_of
from .user import close, part


def active():
    return bpy.context.view_layer.objects.active


def face_handles(user):
    making.block((7.13, -2, 0), (9, 2, 5))
    making.box((0, 0, 7.11), (3, 3, 1), kind="TOP")
    box = making.box(parent=making.empty((1, 0, 0), (0, 0, 25), (-2, 1, 1)))
    box.bunker_yaw, box.bunker_size, box.bunker_position = 0, (6, 2, 4), (0, 0, 2)
    user.remember()
    yield from user.open_tab()
    yield from user.look((3, 0, 3), 26, pitch=70, yaw=15)

    def spans(axis):
        middle, half = active().bunker_position[axis], active().bunker_size[axis] / 2
        return middle - half, middle + half

    yield from user.drag((3, 0, 2), (5, 0, 2))
    close(spans(0)[:1], [-3])
    close(spans(0), (-3, 5), 0.05)
    yield from user.undo()
    close(spans(0), (-3, 3))

    yield from user.drag((3, 0, 2), (4.05, 0, 2), alt=True, ctrl=True)
    close(spans(0), (-4, 4))
    yield from user.drag((4, 0, 2), (7.05, 0, 2), ctrl=True)
    close(spans(0), (-4, 7.13))
    yield from user.drag((1.565, 0, 4), (1.565, 0, 6.5), ctrl=True)
    close(spans(2), (0, 6.61))

    before = active().matrix_basis.copy()
    yield from user.drag((-4, 0, 3.305), (-6, 0, 3.305), release=False)
    assert part("viewport.sketch").shown.words.startswith("13.")
    yield from user.screenshot("handles")
    yield from user.key("ESC")
    assert active().matrix_basis == before and part("viewport.sketch").shown is None


def yaw_ring_and_laser(user):
    bpy.context.scene.cursor.location = 0, 12, 0
    user.do(bpy.ops.bunker.add_marker, role="TARGET")
    target = active()
    bpy.context.scene.cursor.location = 0, -12, 0
    user.do(bpy.ops.bunker.add_marker, role="SHOOTER")
    active().bunker_aim = target
    user.do(bpy.ops.bunker.add_box, location=(3, 0, 4), size=(10, 1, 8))
    yield from user.look((0, 0, 4), 45, pitch=55, yaw=40)

    def laser():
        cache, layer = part("scene.reading.cache"), bpy.context.view_layer
        [shot] = cache.kept(layer, "lasers", None)._shots.values()  # as last drawn
        return shot.outcome

    assert laser() == "blocked"
    top = Vector((3, 0, 8))
    pixels = 0.7 * bpy.context.preferences.view.gizmo_size
    radius = pixels * part("viewport.view").pixel_size(user.region(), (3, 8, 0))
    start, end = (Vector((math.cos(a), math.sin(a), 0)) * radius for a in (-0.8, 0.8))
    yield from user.drag(top + start, top + end, release=False, ctrl=True)
    assert laser() == "hit"
    yield from user.screenshot("laser")
    user.send("LEFTMOUSE", "RELEASE")
    yield from user.wait()
    close([active().bunker_yaw], [math.pi / 2])
    yield from user.undo()
    close([active().bunker_yaw], [0])
    assert laser() == "blocked"


def draw_tool(user):
    making.block((-8, -8, 0), (8, 8, 1))
    user.remember()
    yield from user.open_tab()
    yield from user.look((2, 0, 0), 32, pitch=55)
    yield from user.press_button("use_tool", "BOX")
    yield from user.point_at((-6, -6, 1))
    user.send("LEFTMOUSE", "PRESS", ctrl=True)
    yield from user.point_at((-3, -4, 1), ctrl=True)
    user.send("LEFTMOUSE", "RELEASE", ctrl=True)
    yield from user.click((-3, -4, 4), ctrl=True)
    first = {"center": [-4.5, 2.5, 5], "size": [3, 3, 2], "rotY": 0, "kind": "wall"}
    assert user.exported() == [first]

    yield from user.click((6, 6, 1))
    assert not bpy.context.view_layer.objects.selected
    yield from user.click((-5.5, -6, 1.5))
    assert [obj.name for obj in bpy.context.view_layer.objects.selected] == ["Wall"]

    settings = bpy.context.scene.bunker
    settings.draw_mode, settings.wall_height, settings.wall_thickness = "WALLS", 3, 0.5
    for corner in ((0, -6, 1), (3, -6, 1), (6, -6, 1), (6, 2, 1)):
        yield from user.click(corner, ctrl=True)
    yield from user.point_at((0, 6, 1))
    yield from user.screenshot("draw")
    yield from user.key("RET")
    assert [(entry["center"], entry["size"]) for entry in user.exported()[1:]] == [
        ([3.125, 2.5, 6], [6.25, 3, 0.5]),
        ([6, 2.5, 2.125], [8.25, 3, 0.5]),
    ]
    yield from user.undo()
    assert user.exported() == [first]
    yield from user.click((0, 0, 1))
    yield from user.click((4, 0, 1))
    yield from user.key("ESC")
    assert user.exported() == [first]


def cut_opening(user):
    user.do(bpy.ops.bunker.add_box, location=(0, 0, 4), size=(20, 1, 8))
    yield from user.open_tab()
    yield from user.look((3, 0, 4), 34, pitch=80, yaw=10)
    yield from user.press_button("cut_opening")
    yield from user.drag((-7, -0.5, 6.5), (-3, -0.5, -1), ctrl=True)
    assert [(entry["center"], entry["size"]) for entry in user.exported()] == [
        ([0, 7.25, 0], [20, 1.5, 1]),
        ([-8.5, 4, 0], [3, 8, 1]),
        ([3.5, 4, 0], [13, 8, 1]),
    ]
    yield from user.search("Cut Opening")
    yield from user.drag((1, -0.5, 6), (7, -0.5, 5), release=False, ctrl=True)
    yield from user.screenshot("cut")
    user.send("LEFTMOUSE", "RELEASE", ctrl=True)
    yield from user.wait()
    assert len(user.exported()) == 6
    for count in (3, 1):
        yield from user.undo()
        assert len(user.exported()) == count


def first_person(user):
    user.do(bpy.ops.bunker.add_sample)
    yield from user.open_tab()
    before = view_of(user)
    yield from user.press_button("first_person=True")
    play, region = user.play, user.region()
    close(user.camera.view_location, (-6, -24, 5.7))
    yield from user.screenshot("first-person")
    yield from user.hold("W", lambda: play.state.contacts, shift=True)
    close(play.feet, (-6, 0, -8.5 + 1.6))  # in at the door, and up to the back wall
    yield from user.click()
    assert play.shots[0].name == "Door"

    x, y = region.x + region.width // 2, region.y + region.height // 2
    yield from user.move(x, y)
    yaw, pitch = play.yaw, play.pitch
    yield from user.move(x + 80, y + 40)
    close((play.yaw - yaw, play.pitch - pitch), (-0.2, 0.1))
    yield from user.key("SPACE")
    yield from user.until(lambda: max(feet[1] for feet in play.trail) > 1.3)
    yield from user.key("R")
    close(play.feet, (-6, 0, 24))
    yield from user.key("TAB")
    assert user.camera.view_distance == before[2]
    yield from user.key("ESC")
    assert view_of(user) == before
    yield from user.undo()  # the preview left no undo step of its own
    assert not bpy.data.objects


def idle_redraw(user):
    """Counts the add-on's Python lines in a redraw of the view and the panel, list included."""
    bpy.utils.unregister_class(panel := part("ui.panels").BUNKER_PT_list)
    panel.bl_options = set()
    bpy.utils.register_class(panel)
    yield from user.open_tab()
    scene, counts = bpy.context.scene, []
    level = part("core.level")
    box = level.Box(np.zeros(3), np.ones(3))

    def trace(frame, event, _):
        counts[-1] += event == "line"
        return trace if "bunker_colliders" in frame.f_code.co_filename else None

    for count in (500, 4500):
        boxes = [box._replace(center=np.array([n % 70, 0, n // 70]) * 2.0) for n in range(count)]
        making.select(
            part("scene.editing.colliders").create(
                scene, level.Level.of(boxes), [scene.collection]
            )[0]
        )
        for tracer in (None, None, trace):
            counts += [0] * bool(tracer)
            user.area.tag_redraw()
            sys.settrace(tracer)
            with user.here():
                bpy.ops.wm.redraw_timer(type="DRAW_WIN", iterations=1)
            sys.settrace(None)
            yield
        print(f"lines run: {counts[-1]}")
    assert 0 < counts[1] <= counts[0] * 1.05, counts


def handles_from_awkward_views(user):
    making.box((0, 0, 2), (6, 2, 4))
    user.camera.view_perspective = "ORTHO"
    for top, pitch in ((4, 90), (5, 84)):
        yield from user.look((0, 0, 2), 20, pitch)
        yield from user.drag((0, 0, top), (0, 0, top + 1))
        close([active().bunker_size.z, active().bunker_yaw], [top + 1, 0], 0.05)

    bpy.context.preferences.view.ui_scale, user.area.spaces.active.show_region_ui = 2, False
    making.block((5, -1, 0), (6, 1, 6))
    yield from user.wait(8)
    yield from user.look((0, 0, 2), 20, 90)
    yield from user.point_at((3, 0, 3), alt=True)
    user.send("LEFTMOUSE", "PRESS", alt=True)
    yield from user.wait()
    x, y = user.pixel((5, 0, 3))
    for short in (60, 21):  # of the block's face, which snaps from 14 pixels at a scale of 1
        yield from user.move(x - short, y, alt=True, ctrl=True)
    user.send("LEFTMOUSE", "RELEASE", alt=True, ctrl=True)
    yield from user.wait()
    close([active().bunker_size.x, active().bunker_position.x], [10, 0])
