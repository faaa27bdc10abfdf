"""Scripts for what release 1.1 added to the docs."""

import base64
import json
from pathlib import Path

import bpy

from .models import colliders, gate, new_file, save, select, wall
from .run import coarse, page_of, read, write
from .scripts_1_0 import _auto_fit, _box, _marker, _set, _settings

_NEW_KINDS = "FENCE", "CLIP", "TRIGGER"


def _level(run):
    for n, kind in enumerate(("WALL", *_NEW_KINDS)):
        _box(run, (0, 9 * n, 4), kind=kind, yaw=0.25 * n)
    _marker(run, "SPAWN", (1, -9, 0)).rotation_euler.z = 0.5
    _set(radius=1.25, plane=-0.25)


def _labels(entries):
    return {f"{entry.get('group')} {entry.get('surface')}" for entry in entries}


def fences_clips_and_triggers(run):
    save()
    _level(run)
    run.scene("added")
    for kind in _NEW_KINDS:
        run.bunker.select_kind(kind=kind)
        run.selection(kind)
    run.bunker.set_kind(kind="FENCE")
    run.bunker.show(kind="FENCE", show=False)
    run.note("hidden", [obj.hide_get() for obj in colliders()])
    run.bunker.export_bounds(filepath="//bounds.json")
    run.note("bounds", read("bounds.json"))


def groups_and_surfaces(run):
    piece = wall()
    piece.bunker_group, piece.bunker_surface = "door", "wood"
    select(piece)
    run.bunker.fit()
    run.bunker.split()
    bpy.context.object.bunker_surface = "metal"
    _box(run, (0, 20, 4)).bunker_group = "lift"
    run.note("entries", run.entries())


def surfaces_from_materials(run):
    piece = gate()
    piece.bunker_group = "gate"
    piece.data.materials.append(bpy.data.materials.new("Stone"))
    _auto_fit(run, piece)
    run.note("off", _labels(run.entries()))
    _set(fit_surfaces=True)
    _auto_fit(run, piece)
    run.note("on", _labels(run.entries()))


def newer_settings(run):
    values = {"export_level": True, "colliders_only": True, "fit_surfaces": True}
    values["color_by"] = "SURFACE"
    run.note("defaults", _settings(*values))
    _set(**values)
    bpy.ops.wm.open_mainfile(filepath=save())
    run.note("reopened", _settings(*values))


def the_level_file(run):
    save()
    _level(run)
    _set(export_level=True)
    run.bunker.export_json(filepath="//map.json")
    run.note("exported", [read("map.json"), read("map.level.json")])
    run.bunker.save_module()
    run.note("types", "ColliderWorld" in Path("colliders.d.ts").read_text(encoding="utf-8"))
    new_file()
    run.bunker.import_json(filepath=str(Path("map.json").resolve()))
    run.properties("imported")
    run.note("settings", _settings("radius", "plane", "use_plane", "export_level"))
    spawns = [obj for obj in bpy.context.scene.objects if obj.bunker_role == "SPAWN"]
    run.note("spawns", [coarse([obj.location, obj.rotation_euler]) for obj in spawns])


def a_report_and_the_mismatch_map(run):
    wall()
    _box(run)
    run.attempt("map", "floor_map", mode="MISMATCH")
    spot = {"at": [0, 0, 3], "view": [0, 0], "start": [0, 0, 6], "moves": "002a", "open": []}
    report = {"version": 1, "speed": 14, "run": 20, "rate": 60, "spots": [spot]}
    code = base64.urlsafe_b64encode(json.dumps(report).encode()).decode().rstrip("=")
    run.attempt("nothing listed", "accept_finding", index=0)
    run.attempt("report", "paste_report", text=f"Stuck here: page.html#report={code}")
    run.attempt("listed", "accept_finding", index=0)
    run.attempt("no report", "paste_report", text="Stuck here")


def command_level_file(run):
    _level(run)
    run.command(f"export {save()} -o map.json --level map.level.json")
    run.note("exported", [read("map.json"), read("map.level.json")])
    run.answer(f"push map.json {write('eyes.json', [{'eye': [0, 5.7, 1]}])}")
    run.command("play map.json -o page.html")
    run.note("page", page_of("page.html"))
    run.check("map.json")
    Path("map.level.json").rename("elsewhere.json")
    run.command("import map.json --level elsewhere.json -o again.blend")
    run.answer("export again.blend --level again.level.json")
    run.note("again", read("again.level.json"))
