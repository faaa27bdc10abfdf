"""A one-mesh level is refitted around its hand edits, and in parts."""

from itertools import pairwise

import bpy
import numpy as np
import pytest

from addon.scene.reading import cache
from addon.simulation.world import World
from tests.fitting import shapes
from tests.scene import making
from tests.scene.editing.designer import fit
from tests.scene.editing.test_freshness import delete, stale
from tests.scene.making import select

ops = bpy.ops.bunker
PLACES = {"door": -12, "fence": -6, "gone": 0, "plain": 6, "far": 12}


@pytest.fixture
def yard(scene):
    """A floor with five walls across it, and a round tower."""
    scene.bunker.preset = "METRIC"
    walls = [((x - 2, 0, -0.2), (x + 2, 3, 0.2)) for x in PLACES.values()]
    angles = np.linspace(0, 2 * np.pi, 49)
    rim = np.column_stack([3 * np.cos(angles), 0 * angles, 3 * np.sin(angles) - 9])
    up = np.array([0, 3, 0])
    tower = [face for a, b in pairwise(rim) for face in ((a, b, b + up), (a, b + up, a + up))]
    soup = np.concatenate([shapes.soup(((-18, -0.3, -15), (18, 0, 8)), *walls), tower])
    return fit(making.model(soup, "Yard"))


def wall_at(name):
    bpy.context.view_layer.update()
    boxes = bpy.data.objects["Yard"].children
    return min(
        boxes, key=lambda o: np.abs(np.subtract(o.bunker_position, (PLACES[name], 0, 1.5))).sum()
    )


def edit():
    ops.cut_opening(start=(-12.5, -0.2, 0), end=(-11.5, -0.2, 2))
    wall_at("fence").bunker_kind = "FENCE"
    delete(wall_at("gone"))


def open_walls(height=1.0, x=0.0):
    level = cache.current(bpy.context.view_layer).shipped.level
    hits = World(level).walls.cast([(at + x, height, 3) for at in PLACES.values()], (0, 0, -1))
    return {name for name, row, at in zip(PLACES, hits.rows, hits.points) if row < 0 or at[2] < -1}


def raise_wall(name):
    mesh = bpy.data.objects["Yard"].data
    for vertex in mesh.vertices:
        if abs(vertex.co.x - PLACES[name]) < 2.1 and abs(vertex.co.y) < 1 and vertex.co.z > 2:
            vertex.co.z += 2
    mesh.update()


def test_edits_outlast_refits_for_changes_elsewhere(yard, reopen):
    edit()
    count = len(yard.children)
    for name in "far", "plain":
        raise_wall(name)
        assert stale() == {"Yard": "CHANGED"}
        ops.refit_changed()
        assert not stale() and name not in open_walls(4)
        assert open_walls() == {"door", "fence", "gone"} and "door" not in open_walls(2.5)
        assert len(bpy.data.objects["Yard"].children) == count
        reopen()
    select(bpy.data.objects["Yard"])
    ops.refit()
    assert not open_walls()


def test_edits_move_along_and_outlast_other_settings(yard, scene):
    edit()
    for x, tolerance in (50, 0.1), (80, 0.2):
        yard.location.x, scene.bunker.fit_tolerance = x, tolerance
        fit(yard)
        assert not stale() and open_walls(x=x) == {"door", "fence", "gone"}
        assert "door" not in open_walls(2.5, x)


def test_an_edit_whose_model_has_changed_waits_and_goes_alone(yard, export):
    edit()
    raise_wall("door")
    before = export()
    ops.refit_changed()
    assert export() == before and stale()
    ops.refit(uid=yard.session_uid, keep_edits=True)
    assert not stale() and open_walls() == {"fence", "gone"} and "door" not in open_walls(4)


def tower(yard):
    bpy.context.view_layer.update()
    return [obj for obj in yard.children if obj.bunker_position[1] > 5.5]


def test_fit_here_is_finer_or_coarser_there_and_leaves_the_rest(yard, export):
    def rest():
        return [entry for entry in export() if entry["center"][2] > -5.5]

    edit()
    before, counts = rest(), []
    for detail in "COARSER", "NORMAL", "FINER":
        select(*tower(yard))
        ops.fit_here(detail=detail)
        counts.append(len(tower(yard)))
        assert rest() == before and not stale()
        world = World(cache.current(bpy.context.view_layer).shipped.level)
        ways = np.random.default_rng(0).normal(size=(500, 3)) * (1, 0, 1)
        for height in 0.05, 1.5, 2.8:
            hits = world.walls.cast((0, height, -9), ways)
            is_stopped = np.abs(np.linalg.norm(hits.points - (0, height, -9), axis=1) - 3) < 0.7
            assert is_stopped.all()
    assert counts[0] < counts[1] < counts[2]
    fine = {obj.name for obj in tower(yard)}
    raise_wall("far")
    ops.refit_changed()
    assert {obj.name for obj in tower(yard)} == fine and "far" not in open_walls(4)


def test_fit_here_takes_the_faces_of_edit_mode(yard):
    edit()
    raise_wall("plain")
    raise_wall("far")
    mesh = yard.data
    for own in (mesh.vertices, mesh.edges, mesh.polygons):
        own.foreach_set("select", [False] * len(own))
    for face in mesh.polygons:
        if abs(face.center.x - PLACES["far"]) < 2.1 and face.center.z > 0.1:
            face.select = True
            for number in face.vertices:
                mesh.vertices[number].select = True
    select(yard)
    count = len(yard.children)
    bpy.ops.object.mode_set(mode="EDIT")
    ops.fit_here()
    assert open_walls(4) == set(PLACES) - {"far"} and open_walls() == {"door", "fence", "gone"}
    assert len(yard.children) == count


@pytest.mark.parametrize(("name", "value"), [("bunker_tolerance", 0.5), ("bunker_max_boxes", 12)])
def test_a_piece_has_its_own_limits(yard, name, value):
    other = making.link(yard.copy())
    other.location.y = 60
    usual = len(fit(other, yard).children)
    setattr(yard, name, value)
    assert stale() == {"Yard": "SETTINGS"}
    fit(yard, other)
    assert len(yard.children) < len(other.children) == usual and not stale()
