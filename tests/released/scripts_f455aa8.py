"""Scripts for what commit f455aa8 added to the docs. It was released with 1.0's number."""

import json

import bpy

from .game import Game
from .models import colliders, crate, gate, new_file, ramp, save, select, wall
from .scripts_1_0 import _auto_fit, _box, _obj, _seam, _set, _settings


def _reshape(piece, y):
    """It also grows: this release missed a mesh that only moved, which is no outcome to keep."""
    for vertex in piece.data.vertices:
        vertex.co.y += y
        vertex.co.z *= 1.0625
    piece.data.update()


def _wall_with_a_door(run):
    piece = wall()
    _auto_fit(run, piece)
    run.bunker.cut_opening(start=(-3, -0.5, 0), end=(3, -0.5, 8))
    select(piece)
    return piece


def choose_the_fit(run):
    piece = gate()
    run.note("defaults", [piece.bunker_fit, piece.bunker_detail])
    select(piece)
    run.bunker.set_fit(mode="ONE_BOX")
    run.scene("one box")
    run.bunker.auto_fit()
    run.note("the choice holds", [piece.bunker_fit, run.entries()])
    for detail in ("COARSER", "FINER", "NORMAL"):
        run.bunker.set_fit(mode="AUTO", detail=detail)
        run.note(detail, [piece.bunker_fit, piece.bunker_detail, run.game().at_gate()])
    before = run.entries()
    run.bunker.set_fit(mode="HAND")
    _reshape(piece, 20)
    run.bunker.auto_fit()
    run.note("by hand", [piece.bunker_fit, run.entries() == before])


def choose_the_fit_by_property(run):
    pieces = gate(), ramp(at=(20, 0, 0)), crate(at=(40, 0, 0))
    for piece, mode in zip(pieces, ("ONE_BOX", "STEPS", "HAND")):
        piece.bunker_fit, piece.bunker_detail = mode, "FINER"
    _auto_fit(run, *pieces)
    run.note("entries", run.entries())
    run.note("kept", [[piece.bunker_fit, piece.bunker_detail] for piece in pieces])


def choose_one_box_after_a_fit(run):
    piece = gate()
    select(piece)
    run.bunker.fit()
    piece.bunker_fit = "ONE_BOX"
    run.bunker.auto_fit()
    run.note("entries", run.entries())


def refit_one_box_and_steps(run):
    pieces = gate(), ramp(at=(20, 0, 0))
    select(pieces[0])
    run.bunker.fit(padding=0.25, kind="TOP")
    select(pieces[1])
    run.bunker.ramp_to_steps(rise=1.0)
    run.note("ways", [piece.bunker_fit for piece in pieces])
    for piece in pieces:
        _reshape(piece, 20)
    run.bunker.refit_changed()
    run.note("entries", run.entries())


def refit_what_changed(run):
    changed, deleted = gate(), wall(at=(30, 0, 0))
    _auto_fit(run, changed, deleted)
    _reshape(changed, 20)
    bpy.data.objects.remove(deleted)
    gate("New", at=(60, 0, 0))
    run.bunker.refit_changed()
    game = run.game()
    for label, place in {"old": (0, 0), "moved": (0, 20), "gone": (30, 0), "new": (60, 0)}.items():
        run.note(label, game.at_gate(*place))


def refit_an_edited_piece(run):
    piece = _wall_with_a_door(run)
    _reshape(piece, 0)
    run.bunker.refit_changed()
    run.note("spared", run.game().at_gate())
    run.bunker.refit()
    run.note("replaced", run.game().at_gate())


def keep_edited_and_orphaned_boxes(run):
    piece = _wall_with_a_door(run)
    _reshape(piece, 0.25)
    run.bunker.keep_colliders(which="CHOSEN")
    other = wall("Other", at=(30, 0, 0))
    _auto_fit(run, other)
    select(other)
    bpy.ops.object.delete()
    run.bunker.keep_colliders(which="GONE")
    run.bunker.refit_changed()
    run.note("kept", [piece.bunker_fit, run.game().at_gate(), run.game().at_gate(30)])
    run.command(f"export {save()} --strict")


def refit_before_an_export(run):
    run.note("default", _settings("auto_refit"))
    piece = gate()
    _auto_fit(run, piece)
    save("fresh.blend")
    _reshape(piece, 20)
    save("stale.blend")
    _set(auto_refit=True)
    save("auto.blend")
    run.note("operator", run.game().at_gate(y=20))
    for arguments in ("fresh.blend --strict", "stale.blend", "stale.blend --strict"):
        run.note(arguments, Game(json.loads(run.command(f"export {arguments}"))).at_gate())
    run.note("command", Game(json.loads(run.command("export auto.blend --strict"))).at_gate(y=20))
    found = json.loads(run.command("check stale.blend --json --strict"))
    run.note("faults", sorted({one["code"] for one in found}), "faults")


def fix_everything(run):
    _seam(run)
    _box(run, (0, 20, 0.2), (9, 1, 0.4))
    _box(run, (-5, 0, 4), (2, 0.5, 2))
    run.bunker.fix_all()
    run.note("entries", run.entries())
    run.note("boxes", len(colliders()))
    run.check(save())


def command_fit_other_axes_and_sizes(run):
    gate()
    _obj("z.obj", up_axis="Z", forward_axis="Y", global_scale=0.5)
    run.answer("fit z.obj --single --up y")
    run.answer("fit z.obj --single --up z --scale 2")
    run.note("gate", Game(json.loads(run.command("fit z.obj --up z --scale 2"))).at_gate())
    new_file()
    gate(), wall(at=(20, 0, 0))
    game = Game(json.loads(run.command(f"fit {save()}")))
    run.note("a level", [game.at_gate(x) for x in (0, 20)])
    run.command("fit level.blend -o z.obj")
