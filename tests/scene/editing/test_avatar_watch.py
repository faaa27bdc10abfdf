"""The panel's warning about the wrong avatar, and its button."""

import bpy
import pytest

from addon.scene.editing import avatar_watch
from tests.fitting import shapes
from tests.scene import making


def after_a_pause():
    bpy.context.view_layer.update()
    avatar_watch.look(bpy.context.scene, bpy.context.view_layer)
    return avatar_watch.warning(bpy.context.scene)


@pytest.fixture
def measured(monkeypatch):
    """The count of triangles in each measurement."""
    counts, measure = [], avatar_watch.measure

    def counting(triangles):
        counts.extend([len(triangles)] if len(triangles) else [])
        return measure(triangles)

    monkeypatch.setattr(avatar_watch, "measure", counting)
    return counts


def test_it_follows_the_models():
    assert after_a_pause() is None
    bunker = making.model(shapes.bunker())
    assert after_a_pause().preset == "METRIC"
    bunker.bunker_role = "DECORATION"
    assert after_a_pause() is None
    bunker.bunker_role = "NONE"
    assert after_a_pause()
    bunker.scale = 3.45, 3.45, 3.45
    assert after_a_pause() is None


def test_only_changed_models_are_measured_and_never_in_a_redraw(scene, measured):
    making.model(shapes.bunker())
    assert avatar_watch.warning(scene) is None and not measured
    assert after_a_pause()
    making.box()
    scene.bunker.preset = "METRIC"
    assert avatar_watch.warning(scene) is None
    assert after_a_pause() is None and len(measured) == 1


def test_the_densest_models_are_not_read(measured, monkeypatch):
    monkeypatch.setattr(avatar_watch, "_MOST_READ", 2 * len(shapes.bunker()))
    making.model(shapes.subdivided(shapes.bunker(), 1))
    making.model(shapes.bunker())
    assert after_a_pause() and measured == [len(shapes.bunker())]


def test_the_button_is_one_undo_step(scene):
    making.model(shapes.bunker())
    bpy.ops.ed.undo_push()
    bpy.ops.bunker.use_avatar("EXEC_DEFAULT", True, preset=after_a_pause().preset)
    assert scene.bunker.preset == "METRIC" and after_a_pause() is None
    bpy.ops.ed.undo()
    assert bpy.context.scene.bunker.preset == "GAME" and after_a_pause()


def test_the_sample_suits_the_default_avatar():
    bpy.ops.bunker.add_sample()
    assert after_a_pause() is None
