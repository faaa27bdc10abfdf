"""Scenarios: Check Level and the maps."""

import os

import bpy

from tests.scene import making

from .user import close, part


def report():
    return part("scene.results").of(bpy.context.scene).report


def findings(user):
    user.do(bpy.ops.bunker.add_sample)
    objects = bpy.data.objects
    objects["Wall Model"].scale.x = objects["Roof Model"].scale.x = 0.6
    objects["Step Model"].location.x = -5
    objects["Angled Model"].location.z += 0.1
    objects["Roof"].bunker_kind = "FLOOR"
    for name in ("Wall Model", "Roof Model"):  # scaled, they would be out of date
        user.do(bpy.ops.bunker.keep_colliders, uid=objects[name].session_uid)
    user.remember()
    yield from user.open_tab()
    yield from user.press_button("bunker.check")
    yield from user.until(lambda: part("scene.results").of(bpy.context.scene).report)
    assert [finding.code for finding in report().found] == [
        "seam",
        "narrow-gap",
        "narrow-gap",  # the doorway in the back wall
        "shoot-through",
    ]
    yield from user.press_button("show_finding(index=1")
    close(user.camera.view_location, (-3.6, -9, 0), 0.01)
    yield from user.screenshot("findings")

    yield from user.press_button("replay=True")
    end = report().path_of(report().shown.witness)[-1]
    yield from user.until(lambda: user.play.feet == tuple(end))
    # Frame by frame, since a busy machine can run past the jam between two looks.
    user.play.respawn()
    assert any(user.play.advance(1 / 60) or user.play.state.stuck for _ in range(600))
    yield from user.key("ESC")

    yield from user.press_button("accept_finding")
    yield from user.press_button("show_finding(index=2")
    yield from user.press_button("fix_finding")
    yield from user.until(lambda: not user.window.modal_operators)
    assert objects["Roof"].bunker_kind == "SOLID"
    assert [finding.code for finding in report().found] == ["seam", "narrow-gap", "narrow-gap"]
    yield from user.undo()
    assert bpy.data.objects["Roof"].bunker_kind == "FLOOR"


def maps(user):
    user.do(bpy.ops.bunker.add_sample)
    bpy.context.scene.cursor.location = 6, -5, 0
    user.do(bpy.ops.bunker.add_marker, role="SHOOTER")
    yield from user.open_tab()
    yield from user.look((2, -8, 0), 85, pitch=35, yaw=-15)
    results = part("scene.results").of(bpy.context.scene)
    for mode, legend in (("REACH", "Reachable"), ("COVER", "Hidden")):
        results.shown_map = None
        yield from user.press_button("floor_map", mode)
        yield from user.until(lambda: results.shown_map)
        floor_map = results.shown_map.floor_map
        assert floor_map.legend[0] == legend and (floor_map.classes == 0).any()
        yield from user.screenshot(f"{mode.lower()}-map")


def a_bad_verdict_leads_to_the_slit(user):
    def verdict():
        layer, cache = bpy.context.view_layer, part("scene.reading.cache")
        return part("scene.verdicts").standing(layer, cache.for_drawing(layer))

    folder = f"{os.environ['BUNKER_LEVELS']}/../bunkers"
    with user.here():
        bpy.ops.import_scene.gltf(filepath=f"{folder}/square.glb")
        models = list(bpy.data.objects)
        for obj in models:
            obj.location, obj.scale = obj.location * 3.45, obj.scale * 3.45
        bpy.context.scene.bunker.export_level = True
        bpy.ops.bunker.import_json(filepath=f"{folder}/square.reference.json")
        plug = making.box((2.7, -10.05, 5.6), (5, 0.3, 2), 15)
    plug.name = "Plug"
    user.remember()
    yield from user.open_tab()
    yield from user.look((0, 0, 4), 70, 70, 20)
    yield from user.press_button("bunker.check")
    yield from user.until(verdict)
    [reason] = verdict().verdict.reasons
    assert reason.code == "sealed-opening"
    yield from user.press_button("show_finding(index=0")
    assert bpy.context.selected_objects == [plug]
    yield from user.screenshot("verdict")
    yield from user.press_button("replay=True")
    yield from user.until(lambda: user.play.shots)
    assert [(shot.outcome, shot.name) for shot in user.play.shots] == [("blocked", "Plug")]
    yield from user.key("ESC")
    models[0].data.vertices[0].co.z += 0.1
    yield from user.until(lambda: not verdict())


def a_partial_verdict_offers_the_whole_level(user):
    def judged():
        return part("scene.results").of(bpy.context.scene).judged

    with user.here():
        making.select(making.block((0, 0, 0), (12, 1, 9)))
        bpy.ops.bunker.auto_fit()
        making.block((20, 0, 0), (24, 4, 4))
    yield from user.open_tab()
    yield from user.look((10, 0, 4), 60, 70, 20)
    yield from user.press_button("bunker.refit_changed")
    yield from user.until(lambda: judged().is_partial)
    yield from user.screenshot("partial-verdict")
    yield from user.press_button("bunker.check")
    yield from user.until(lambda: not judged().is_partial)
    assert bpy.context.scene.bunker.fit_report == "Plays well: 2 boxes"
