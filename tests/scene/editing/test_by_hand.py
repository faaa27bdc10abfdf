"""Cutting, drawing and selecting, as scripts ask for them."""

import math

import bpy
import numpy as np
import pytest

from addon.core.jobs import finish
from addon.scene import level_check
from addon.scene.editing import budget
from addon.scene.reading import cache
from addon.simulation.world import World
from addon.ui.listing import listed
from tests.fitting import shapes
from tests.scene import making
from tests.scene.editing.designer import fit
from tests.scene.making import box, select

ops = bpy.ops.bunker


@pytest.fixture(autouse=True)
def metric(scene):
    scene.bunker.preset = "METRIC"


def level():
    return cache.current(bpy.context.view_layer).shipped.level


def passes(*spots):
    """Whether a shot along Blender's Y gets through at each (x, z)."""
    return (World(level()).walls.cast([(x, z, 5) for x, z in spots], (0, 0, -1)).rows < 0).tolist()


def selected():
    return sorted(obj.name for obj in bpy.context.selected_objects)


def layers():
    """Two side by side, and a third behind them."""
    return [box((x, -0.3, 1.5), (2, 0.2, 3)) for x in (-1, 1)] + [box((0, -0.1, 1.5), (4, 0.2, 3))]


def test_a_slit_is_cut_through_every_box_of_the_wall_and_no_farther():
    layers()
    far = box((0, 3, 1.5), (4, 0.2, 3))
    ops.cut_opening(start=(-0.5, -0.4, 1.4), end=(0.5, -0.4, 1.6))
    assert far.bunker_size[:] == pytest.approx((4, 0.2, 3))
    far.bunker_enabled = False
    assert passes((-0.45, 1.5), (0.45, 1.5), (0.55, 1.5), (0, 1.65)) == [1, 1, 0, 0]


@pytest.mark.parametrize("bottom", [0, 1.1])
@pytest.mark.parametrize("eye", [(0, -3, 1.6), (1, -3, 2.2), (0, 3, 1.6)])
def test_an_opening_is_cut_as_the_model_has_it(bottom, eye):
    making.model(shapes.skin(*shapes.pierced(-0.5, 0.6, bottom, 2.1)))
    layers()
    ops.cut_opening(start=eye, end=(0, -0.2, 1.6), as_model=True)
    assert all(passes((-0.49, 2.09), (0.59, bottom + 0.01)))
    assert not any(passes((-0.51, 1.6), (0.61, 1.6), (0, 2.11), *[(0, 1.09)] * bool(bottom)))


def test_where_the_model_has_no_opening_none_is_cut(export):
    making.model(shapes.skin(*shapes.PLAIN["wall"]))
    layers()
    before = export()
    with pytest.raises(RuntimeError, match="No door, slit or hatch"):
        ops.cut_opening(start=(0.5, -3, 1.6), end=(0.5, 0, 1.6), as_model=True)
    assert export() == before


@pytest.mark.parametrize(
    "plug", [((-3, -3.8, 1.1), (1.6, 0.3, 2.2)), ((3, -3.8, 1.65), (3, 0.3, 1))]
)
def test_a_sealed_opening_is_cut_by_its_fix_but_not_by_fix_all(plug):
    def sealed():
        report = finish(level_check.check(bpy.context.view_layer))
        found = report.listed(bpy.context.scene)
        return [(n, own.fix.label) for n, own in enumerate(found) if own.code == "sealed-opening"]

    fit(making.model(shapes.bunker()))
    box(*plug)
    sealed()
    ops.fix_all()
    (index, label), *_ = sealed()
    assert label == "Cut Opening"
    ops.fix_finding(index=index)
    assert not sealed()


def test_an_arc_and_a_closed_loop(export):
    ops.add_ring(location=(0, 0, 0), radius=5, sides=4, arc=math.pi, thickness=0.2, height=3)
    assert [entry["size"][1:] for entry in export()] == [[3, 0.2]] * 4
    assert all(entry["center"][2] < 0 for entry in export())
    corners = [
        {"name": "", "location": at} for at in ((9, 0, 0), (15, 0, 0), (15, 4, 0), (9, 4, 0))
    ]
    ops.add_walls(corners=[*corners, corners[0]], roof=True, floor=True)
    assert [entry["kind"] for entry in export()[4:]] == ["wall"] * 5 + ["floor"] * 2


@pytest.mark.parametrize(
    ("operator", "asked"),
    [
        ("add_ring", {"radius": 0}),
        ("add_ring", {"location": (math.nan, 0, 0)}),
        ("add_walls", {}),
        ("from_face", {"start": (0, 0, 9), "end": (0, 0, 0)}),
        ("fit_here", {}),
        ("select_related", {}),
    ],
)
def test_what_cannot_be_done_is_refused(operator, asked):
    with pytest.raises(RuntimeError, match=r"(Walls need|Every corner|No model|poll\(\) Select)"):
        getattr(ops, operator)(**asked)
    assert not bpy.data.objects


@pytest.mark.parametrize(("name", "count"), [("wall", 1), ("doorway", 3), ("window", 4)])
@pytest.mark.parametrize("side", [1, -1])
def test_a_face_gives_its_own_wall_with_its_thickness_and_openings(name, count, side):
    spans = [*shapes.PLAIN[name], ((2, 0, -5), (2.4, 3, 0.4)), ((-9, -0.2, -9), (9, 0, 9))]
    model = making.model(shapes.skin(*spans))
    ops.from_face(start=(-1.5, 3 * side, 1), end=(-1.5, 0, 1))
    assert len(model.children) == len(level()) == count
    assert level().bounds[0][:, 2] == pytest.approx([0] * count, abs=0.03)
    assert level().bounds[1][:, 2] == pytest.approx([0.4] * count, abs=0.03)
    assert all(passes((-0.45, 2.05), (0.55, 1.15))) == (count > 1)
    assert not any(passes((-0.55, 1.6), (0.65, 1.6), (0, 2.15), (-1.95, 0.05), (1.95, 2.95)))


def test_a_face_gives_a_floor_or_a_ramp():
    making.model(np.concatenate([shapes.ramp(), shapes.soup(((-9, -0.2, -9), (9, 0, 9)))]))
    ops.from_face(start=(0, 2, 9), end=(0, 2, 0))
    assert [obj.bunker_ramp for obj in bpy.context.selected_objects] == [True]
    ops.from_face(start=(5, 2, 9), end=(5, 2, 0))
    [floor] = bpy.context.selected_objects
    assert floor.bunker_kind in ("FLOOR", "SOLID")
    assert floor.bunker_size[:] == pytest.approx((18, 18, 0.2), abs=0.05)


def test_colliders_are_selected_by_piece_kind_and_touch():
    piece = making.empty()
    first, second = box((0, 0, 1), parent=piece), box((20, 0, 1), kind="STEP", parent=piece)
    third, fourth = box((2, 0, 1), kind="STEP"), box((2, 1.1, 1))
    for by, start, found in (
        ("PIECE", first, [first, second]),
        ("PIECE", piece, [first, second]),
        ("KIND", first, [first, fourth]),
        ("TOUCHING", first, [first, third]),
    ):
        select(start)
        ops.select_related(by=by)
        assert selected() == sorted(obj.name for obj in found)


def test_the_list_goes_from_pieces_to_boxes():
    cheap, dear = making.empty(name="Cheap"), making.empty(name="Dear")
    box(parent=cheap).name, box((5, 0, 0), kind="SOLID", parent=dear).name = "A", "B"
    box((9, 0, 0)).name = "Loose"
    snapshot = cache.current(bpy.context.view_layer)
    costs, rows = budget.by_owner(snapshot), snapshot.table.rows

    def names(text, piece=-1):
        return [snapshot.table.facts[row].name for row in listed(snapshot, text, piece, costs)]

    assert [costs[rows[obj.session_uid]] for obj in (cheap, dear)] == [1, 2]
    assert names("") == ["Dear", "Cheap", "Loose"]
    assert names("", rows[cheap.session_uid]) == ["Dear", "Cheap", "A", "Loose"]
    assert names("solid") == names("dear") == ["Dear", "B"]
