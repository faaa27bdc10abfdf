"""Whatever the edit, the export is right, or the piece is listed."""

import os

import bpy
import numpy as np
import pytest

from addon.scene.editing import freshness, migration
from addon.scene.reading.snapshot import collect
from tests.fitting.shapes import pierced, skin
from tests.scene import making
from tests.scene.editing.designer import (
    cut_door,
    duplicate,
    faults,
    fit,
    in_edit_mode,
    is_in_entry,
    parent_to,
    shift_vertices,
    wall,
)
from tests.scene.editing.test_freshness import FIXTURES, delete, stale

ops = bpy.ops.bunker


def mended(export):
    """Refit Changed alone makes the export right."""
    assert stale()
    ops.refit_changed()
    return not stale() and faults(export()) == []


def answer(name, choice):
    getattr(ops, choice)(uid=bpy.data.objects[name].session_uid)


def exclude(collection, state=True):
    bpy.context.view_layer.layer_collection.children[collection.name].exclude = state


def apply(obj):
    making.select(obj)
    bpy.ops.object.transform_apply()


IN_PLACE = {
    "move": lambda obj: shift_vertices(obj, (20, 0, 0)),
    "by its thickness": lambda obj: shift_vertices(obj, (0, 1, 0)),
    "lift": lambda obj: shift_vertices(obj, (0, 0, 3)),
    "turn": lambda obj: in_edit_mode(obj, bpy.ops.transform.rotate, value=1.0, orient_axis="Z"),
    "delta": lambda obj: obj.modifiers.new("Shift", "DISPLACE").__setattr__("direction", "Y"),
}


@pytest.mark.parametrize("edit", IN_PLACE)
def test_a_model_that_moves_within_its_object_is_refitted(export, edit):
    obj = fit(wall((3, 4, 0)))
    obj.location.x += 5
    IN_PLACE[edit](obj)
    assert stale() == {"Wall": "CHANGED"} and mended(export)


@pytest.mark.parametrize("edit", IN_PLACE)
@pytest.mark.parametrize("history", ["cut", "cut keep", "apply", "cut apply", "cut keep apply"])
def test_with_handiwork_or_after_apply_it_waits(export, edit, history):
    obj = fit(wall((3, 4, 0)))
    for step in history.split():
        obj.location.x += 5
        making.select(obj)
        {"cut": cut_door, "apply": apply, "keep": lambda _: ops.keep_colliders()}[step](obj)
        assert not stale() and not faults(export())
    IN_PLACE[edit](obj)
    assert stale() == {"Wall": "CHANGED edited"}
    answer("Wall", "keep_colliders")
    assert not stale()


def test_boxes_drawn_for_a_piece_by_hand_are_watched_too():
    making.select(obj := wall((3, 4, 0)))
    ops.set_fit(mode="HAND")
    ops.fit(mode="ALL")
    apply(obj)
    assert not stale()
    shift_vertices(obj, (20, 0, 0))
    assert stale() == {"Wall": "CHANGED edited"}


def whole_of(obj, how):
    if how == "empty":
        parent_to(whole := making.empty(), obj)
        return whole
    kit = making.collection()
    for member in (obj, *obj.children):
        making.link(member, kit)
    exclude(kit)
    if how == "nested":
        making.instance(kit, into=(kit := making.collection("Outer", excluded=True)))
    return making.scatter(kit, [(0, 30, 0)]) if how == "nodes" else making.instance(kit, (0, 30, 0))


@pytest.mark.parametrize("how", ["instance", "nested", "nodes", "empty"])
def test_fitting_the_whole_keeps_the_door_of_a_part(export, how):
    fit(whole_of(cut_door(fit(wall())), how))
    assert not faults(export()) and not stale()


@pytest.mark.parametrize("how", ["instance", "empty"])
def test_a_door_cut_in_a_part_after_the_whole_was_fitted(export, how):
    whole = fit(whole_of(obj := fit(wall()), how))
    if how == "instance":
        exclude(obj.users_collection[0], False)
    else:
        whole.children[0].hide_set(True)  # or the cut would go through that box too
    cut_door(obj)
    assert stale() == {whole.name: "DOUBLE"} and mended(export)


def test_fitting_a_part_keeps_a_door_cut_in_the_box_of_the_whole(export):
    whole = fit(whole_of(obj := wall(), "empty"))
    making.select(*(box for box in whole.children if box != obj))
    ops.cut_opening(start=(2, 0, 0), end=(5.5, 0, 6))
    obj["open"] = True
    fit(obj)
    assert not faults(export())


@pytest.mark.parametrize("button", ["refit_changed", "auto_fit"])
def test_a_new_model_in_a_fitted_kit_gets_boxes(export, button):
    instance = whole_of(obj := cut_door(fit(wall())), "instance")
    wall((0, 9, 0), "Second", obj.users_collection[0])
    assert stale() == {"Second": "NEW"}
    making.select(instance)
    getattr(ops, button)()
    assert not stale() and not faults(export())


@pytest.mark.parametrize("choice", ["refit", "keep_colliders"])
def test_a_model_moved_alone_to_an_excluded_collection_is_listed(export, choice):
    fit(obj := wall(), wall((0, 9, 0), "Other"))
    making.link(cut_door(obj), shelf := making.collection(excluded=True))
    ops.refit_changed()
    assert stale() == {"Wall": "APART edited"} and len(export()) == 4
    answer("Wall", choice)
    assert not stale() and len(export()) == (1 if choice == "refit" else 4)
    exclude(shelf, False)
    assert not stale() and not faults(export()) and obj.bunker_fit == "AUTO"


def test_a_model_export_names_the_hidden_pieces(path, capfd):
    fit(obj := wall(), wall((0, 9, 0), "Other"))
    obj.hide_set(True)
    ops.export_with_model(filepath=str(path))
    assert 'The model lacks "Wall", whose' in capfd.readouterr().out and not stale()


def test_boxes_may_have_a_collection_of_their_own(export):
    obj = fit(wall())
    making.link(obj.children[0], own := making.collection("Colliders"))
    assert not stale()
    exclude(own)
    assert mended(export)


def test_a_model_moved_alone_into_a_kit_takes_its_boxes(export):
    kit = making.collection(excluded=True)
    making.instance(kit, (0, 30, 0))
    making.link(cut_door(fit(wall())), kit)
    assert mended(export)


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_model_deleted_from_one_of_two_scenes(export, scene, is_cut):
    fit(obj := wall(), wall((0, 9, 0), "Other"))
    if is_cut:
        cut_door(obj)
    before = export()
    bpy.ops.scene.new(type="LINK_COPY")
    assert bpy.context.scene != scene
    delete(obj)
    assert mended(export) and len(export()) == 1
    bpy.context.window.scene = scene
    assert export() == before and not stale()


@pytest.mark.parametrize("how", ["render", "cutter", "hull"])
def test_a_model_that_becomes_a_helper_is_listed(export, how):
    fit(obj := wall(), other := wall((0, 9, 0), "Other"))
    if how == "cutter":
        obj.display_type, other.modifiers.new("Cut", "BOOLEAN").object = "WIRE", obj
    obj.hide_render, obj.name = how == "render", "UCX_Wall" if how == "hull" else "Wall"
    assert stale()[obj.name] == "UNSEEN edited"
    ops.keep_colliders(which="UNSEEN")
    assert obj.name not in stale() and len(export()) == 2
    fit(obj)
    assert obj.name not in stale()


@pytest.mark.parametrize("change", ["shown", "excluded", "all excluded"])
def test_a_group_follows_the_parts_that_it_shows(export, change):
    fit(wall((0, 30, 0), "Other"))
    parent_to(whole := making.empty(), first := wall(), second := wall((0, 9, 0), "Second"))
    second.hide_set(change == "shown")
    fit(whole)
    first.hide_set(True)  # just to look inside
    assert not stale()
    for obj in (first, second):
        obj.hide_set(False)
    for obj in {"shown": [], "excluded": [second], "all excluded": [first, second]}[change]:
        making.link(obj, making.collection(excluded=True))
    assert mended(export)


@pytest.mark.parametrize("keep_transform", [False, True])
@pytest.mark.parametrize("parent", ["empty", "wall", "none"])
def test_boxes_that_were_given_another_parent(export, parent, keep_transform):
    fit(obj := wall(), other := wall((0, 30, 0), "Other"))
    obj.location.x = 11
    if parent == "none":
        making.select(*obj.children)
        bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM" if keep_transform else "CLEAR")
    else:
        new = making.empty((1, 2, 3)) if parent == "empty" else other
        parent_to(new, obj, *obj.children, keep_transform=keep_transform)
    obj.location.y += 10
    assert stale() == {"Wall": "DETACHED"} and mended(export) and len(export()) == 2


def test_some_of_a_pieces_boxes_given_another_parent(export):
    obj = fit(making.model(skin(*pierced(-0.5, 0.6, 0, 2.1)) * 4, "Gate"))
    before = export()
    parent_to(making.empty(), obj.children[0])
    assert stale() == {"Gate": "DETACHED"}
    ops.refit_changed()
    assert not stale() and sorted(map(str, export())) == sorted(map(str, before))


def test_edited_boxes_with_another_parent_wait_and_keep_brings_them_back(export):
    obj = cut_door(fit(wall()))
    parent_to(making.empty(), obj, *obj.children)
    ops.refit_changed()
    fit(obj)
    assert stale() == {"Wall": "DETACHED edited"} and not faults(export())
    answer("Wall", "keep_colliders")
    obj.location.y = 10
    assert not stale() and not faults(export())


def test_boxes_given_to_a_copy_of_their_piece_are_listed():
    obj = fit(wall())
    copy = duplicate(obj, *obj.children)
    parent_to(copy, obj, *obj.children)
    assert stale()[copy.name] == "CHANGED edited"


def test_a_generated_box_that_was_copied_to_another_piece_is_not_removed_unasked(export):
    fit(obj := wall(), other := wall((0, 30, 0), "Other"))
    parent_to(other, copy := duplicate(obj.children[0]))
    ops.refit_changed()
    assert stale() == {copy.name: "GONE edited"} and len(export()) == 3


def test_joining_a_wall_to_its_neighbour_keeps_its_door(export):
    fit(obj := wall(), other := wall((0, 9, 0), "Other"))
    before = cut_door(obj) and export()
    making.select(other, obj)
    bpy.ops.object.join()
    ops.refit_changed()
    assert export() == before and stale()["Other"] == "CHANGED edited"


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("is_kept", [False, True])
def test_a_copy_of_an_edited_piece_gets_colliders(export, is_kept, linked):
    making.select(obj := cut_door(fit(wall())))
    if is_kept:
        ops.keep_colliders()
    obj.rotation_euler.z = 0.4
    copy = duplicate(obj, linked=linked)
    copy["open"] = is_kept  # otherwise it is fitted, since it may be older than the cut
    assert stale() == {copy.name: "NEW"} and mended(export) and len(export()) == 4 + 2 * is_kept


def test_a_copy_of_a_kept_piece_that_is_gone_is_listed():
    making.select(obj := cut_door(fit(wall())))
    ops.keep_colliders()
    copy = duplicate(obj)
    delete(obj, *obj.children)
    assert stale() == {copy.name: "NEW edited"}
    answer(copy.name, "keep_colliders")
    assert not stale()


@pytest.mark.parametrize("choice", [None, "set_fit", "property", "property after"])
def test_one_box_lasts_through_auto_fit_only_if_it_was_chosen(export, choice):
    making.select(gate := making.model(skin(*pierced(-0.5, 0.6, 0, 2.1)) * 4, "Gate"))
    if choice == "set_fit":
        ops.set_fit(mode="ONE_BOX")
    elif choice == "property":
        gate.bunker_fit = "ONE_BOX"
    ops.fit()
    ops.fit()
    assert gate.bunker_fit == "ONE_BOX"
    if choice == "property after":
        gate.bunker_fit = "ONE_BOX"
    gate.scale.z = 1.1
    ops.refit_changed()
    assert len(export()) == 1
    ops.auto_fit()
    assert any(is_in_entry(entry, (0, -0.8, 3)) for entry in export()) == bool(choice)


def open_format_1():
    """As it was saved, and not yet migrated."""
    migration.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / "joined-1.0.blend"))
    finally:
        migration.register()
    shared = max(bpy.data.objects, key=lambda obj: len(obj.bunker_shared))
    return shared, [shared.parent, *(item.piece for item in shared.bunker_shared)]


def migrated(pieces, reopen):
    names = [piece.name for piece in pieces]
    reopen()
    return [bpy.data.objects[name] for name in names]


@pytest.mark.parametrize("chosen", [slice(None), slice(1, 2)])
def test_a_door_cut_in_a_shared_box_of_format_1_stays_open(export, reopen, chosen):
    shared, row = open_format_1()
    middle = row[1].matrix_world.translation.copy()
    y = shared.bunker_position.y - shared.bunker_size.y / 2
    making.select(shared)
    ops.cut_opening(start=(middle.x - 0.5, y, 0), end=(middle.x + 0.5, y, 2))
    before, row = export(), migrated(row, reopen)
    assert export() == before
    fit(*row[chosen])
    ops.refit_changed()
    assert not any(is_in_entry(entry, (middle.x, y + 0.1, 1)) for entry in export())


def test_a_model_of_format_1_that_leaves_its_boxes_is_listed(reopen):
    row = migrated(open_format_1()[1], reopen)
    row[1].data = row[1].data.copy()
    shift_vertices(row[1], (0, 20, 0))
    assert stale() == {row[1].name: "CHANGED edited"}


def test_vertices_in_another_order_are_no_change():
    obj = fit(wall((3, 4, 0)))
    obj.rotation_euler.z = 1
    in_edit_mode(obj, bpy.ops.mesh.sort_elements, type="RANDOMIZE", elements={"VERT"}, seed=1)
    assert not stale()
    obj.data.vertices[3].co.x += 0.01
    assert stale() == {"Wall": "CHANGED"}


@pytest.mark.parametrize("release", ["1.1", "1.2"])
def test_modifiers_of_another_blender_are_no_change(release):
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / f"bevelled-{release}.blend"))
    assert stale() == {"Changed": "CHANGED"}
    bpy.data.objects["Cutter"].location.z += 0.01
    assert stale() == {"Changed": "CHANGED", "Pillbox": "CHANGED"}


class Day:
    """Random edits. Every wall has a lane of its own, so that boxes cannot cover for others."""

    def __init__(self, seed, reopen):
        self.rng, self.reopen, self.lanes = np.random.default_rng(seed), reopen, 4
        making.collection("Shelf", excluded=True)
        making.collection("Kit")
        fit(*(wall((0, 40 * n, 0)) for n in range(self.lanes)))

    def lane(self):
        self.lanes += 1
        return 40 * self.lanes

    def edit(self):
        layer = bpy.context.view_layer
        layer.update()
        walls = [obj for obj in layer.objects if obj.type == "MESH" and len(obj.data.polygons)]
        obj = sorted(walls, key=lambda obj: obj.name)[self.rng.integers(len(walls))]
        making.select(obj)
        edits = [name for name in dir(self) if name.startswith(("do_", "drop_"))]
        name = self.rng.choice([n for n in edits if len(walls) > 2 or n.startswith("do_")])
        print(name, obj.name)
        getattr(self, name)(obj)

    def do_move(self, obj):
        obj.location.x += self.rng.uniform(-9, 9)

    def do_mirror(self, obj):
        obj.scale.x *= -1

    def do_stretch(self, obj):
        obj.scale.z *= self.rng.uniform(1.2, 1.4)

    def do_edit_mode(self, obj):
        shift_vertices(obj, (self.rng.choice([-8, 3, 20]), self.rng.choice([0, 1]), 0))

    def do_apply(self, obj):
        obj.data = obj.data.copy()
        apply(obj)

    def do_cut(self, obj):
        if [box.bunker_kind for box in obj.children] == ["WALL"] and obj.name not in stale():
            cut_door(obj)

    do_cut_again = do_cut

    def do_keep(self, obj):
        if obj.name not in stale():
            ops.keep_colliders()

    def do_copy(self, obj):
        family = [obj, *obj.children][: self.rng.choice([1, 99])]
        y = obj.matrix_world @ obj.data.vertices[0].co
        copy = duplicate(*family, by=(0, self.lane() - y.y, 0), linked=bool(self.rng.integers(2)))
        if not copy.children and copy.bunker_fit == "HAND":
            ops.refit_changed()  # while the original is as it was copied
        elif not copy.children:
            copy["open"] = False

    def do_parent(self, obj):
        family = [obj, *obj.children][: self.rng.choice([1, 99])]
        parent_to(making.empty(), *family, keep_transform=True)

    def do_kit(self, obj):
        for member in [obj, *obj.children][: self.rng.choice([1, 99])]:
            making.link(member, bpy.data.collections["Kit"])

    def do_instance(self, obj):
        if any(len(member.data.polygons) for member in bpy.data.collections["Kit"].objects):
            instance = making.instance(bpy.data.collections["Kit"], (0, 0, 100 * self.lane()))
            if self.rng.integers(2):
                fit(instance)

    def do_scene(self, obj):
        bpy.ops.scene.new(type="LINK_COPY")

    def do_refit(self, obj):
        ops.refit_changed()

    def do_reopen(self, obj):
        self.reopen()

    def do_undo(self, obj):
        bpy.ops.ed.undo_push()
        bpy.ops.object.delete("EXEC_DEFAULT", True)
        ops.refit_changed("EXEC_DEFAULT", True)
        making.bring_back(bpy.ops.ed.undo, bpy.ops.ed.undo)

    def drop_delete(self, obj):
        bpy.ops.object.delete()

    def drop_shelve(self, obj):
        making.link(obj, bpy.data.collections["Shelf"])


@pytest.mark.parametrize("seed", range(int(os.environ.get("BUNKER_SEEDS", 4)) * 3))
def test_a_day_of_edits_never_leaves_the_export_wrong_in_silence(export, reopen, seed):
    day = Day(seed, reopen)
    for _ in range(18):
        day.edit()
        assert stale() or not faults(export())
    # The designer answers every question with Refit, which gives up that piece's door.
    for _ in range(5):
        ops.refit_changed()
        layer = bpy.context.view_layer
        for item in freshness.find(layer, collect(layer)):
            print(item)
            if (obj := bpy.data.objects.get(item.name)) and item.reason != "APART":
                obj["open"] = False
            if obj and obj.name in stale():
                answer(item.name, "refit")
    assert not stale() and not faults(export())
