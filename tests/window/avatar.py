"""Choosing the avatar."""

import bpy

from tests.window.user import part


def wrong_avatar(user):
    """A bunker in metres, with the default player."""
    scene, watch = bpy.context.scene, part("scene.editing.avatar_watch")
    user.do(bpy.ops.bunker.add_sample)
    yield from user.open_tab()
    yield from user.until(lambda: watch._seen[scene.session_uid].models)
    assert watch.warning(scene) is None
    yield from user.look((0, -5, 2), 70)
    yield from user.screenshot("right-avatar")

    bpy.data.batch_remove([obj for obj in scene.objects if not is_wall(obj)])
    for obj in scene.objects:
        obj.location, obj.scale = obj.location / 3.45, obj.scale / 3.45
    scene.cursor.location = 1.5, -5.5, 0
    user.remember()
    yield from user.look((2, -2, 2), 22, pitch=72, yaw=-20)
    yield from user.until(lambda: watch.warning(scene))
    assert [place.name for place in drawn(user)] == [""]
    yield from user.screenshot("wrong-avatar")

    yield from user.press_button("use_avatar", "METRIC")
    assert scene.bunker.preset == "METRIC" and not watch.warning(scene) and not drawn(user)
    yield from user.point_at((0, 0, 0))
    yield from user.undo()
    assert bpy.context.scene.bunker.preset == "GAME"
    yield from user.until(lambda: watch.warning(bpy.context.scene))

    user.do(bpy.ops.bunker.add_marker, role="SPAWN")
    bpy.context.scene.bunker.preset = "METRIC"
    bpy.context.scene.bunker.eye = 0.4
    yield from user.until(lambda: watch.warning(bpy.context.scene))
    assert [place.name for place in drawn(user)] == ["Spawn"]
    yield from user.screenshot("small-avatar")
    bpy.context.scene.bunker.preset = "METRIC"
    yield from user.screenshot("at-the-spawn")


def is_wall(obj):
    return obj.type == "MESH" and obj.bunker_kind == "NONE" and not obj.name.startswith("Door")


def drawn(user):
    with user.here():
        return part("viewport.yardstick")._places(bpy.context)
