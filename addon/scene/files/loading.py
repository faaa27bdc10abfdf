"""Opening and saving whole files for the command line. None of a file's Python ever runs."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Object, ViewLayer

from ...core.axes import to_blender, to_game
from ...core.errors import BadInput
from ...core.jsontext import Warn
from ...fitting import rules
from .. import rule_list
from ..reading import pieces
from ..stored import current_context, scene_of
from . import backups, gltf_import

MODEL_SUFFIXES = ".glb", ".gltf", ".obj", ".fbx", ".blend"


def new_file() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def _require_file(path: Path) -> None:
    if not path.is_file():
        raise BadInput(f"{path} is not a file. Check the path")


def open_blend(path: Path, warn: Warn, scene_name: str | None = None) -> ViewLayer:
    """Returns the view layer to read."""

    @bpy.app.handlers.persistent
    def freeze_drivers(*_: object) -> None:
        # A Python driver that may not run gives 0. Muted, it keeps the value that was saved.
        data = bpy.data
        for item in (*data.objects, *data.shape_keys, *data.node_groups, *data.armatures):
            for curve in item.animation_data.drivers if item.animation_data else ():
                if curve.driver.type == "SCRIPTED" and not curve.driver.is_simple_expression:
                    curve.mute = True
                    warn(f'"{item.name}" has a Python driver; its saved value is used')

    _require_file(path)
    bpy.app.handlers.load_post.append(freeze_drivers)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.resolve()), load_ui=True, use_scripts=False)
    except RuntimeError as error:
        raise _unreadable(path, error) from None
    finally:
        bpy.app.handlers.load_post.remove(freeze_drivers)
    if scene_name is None:
        return current_context().view_layer
    if scene_name not in bpy.data.scenes:
        raise BadInput(f'{path} has no scene "{scene_name}". It has {bpy.data.scenes.keys()}')
    return bpy.data.scenes[scene_name].view_layers[0]


def open_model(path: Path, warn: Warn, up: str | None = None) -> ViewLayer:
    """Returns the view layer that holds the model. With `up`, an .fbx's own axes are ignored."""
    suffix, ops = path.suffix.lower(), cast(Any, bpy.ops)
    if suffix not in MODEL_SUFFIXES:
        raise BadInput(f"{path} is not a model that can be read. Use {', '.join(MODEL_SUFFIXES)}")
    _require_file(path)
    if suffix == ".blend":
        return open_blend(path, warn)
    new_file()
    try:
        if suffix == ".obj":
            ops.wm.obj_import(filepath=str(path.resolve()))
        elif suffix == ".fbx":
            axes = {"use_manual_orientation": True, "axis_up": "Y", "axis_forward": "-Z"}
            ops.import_scene.fbx(
                filepath=str(path.resolve()),
                use_image_search=False,
                use_anim=False,
                **(axes if up else {}),
            )
        else:
            gltf_import.load(path)
    except RuntimeError as error:
        raise _unreadable(path, error) from None
    return current_context().view_layer


def sorts_of(
    path: Path, warn: Warn, up: str | None, scale: float, given: Sequence[rules.Rule] = ()
) -> dict[Object, rules.Sorted]:
    """Each visible model's triangles in the game's axes, by these rules and then a .blend's own."""
    scene = scene_of(layer := open_model(path, warn, up))
    rule_list.store(scene, [*given, *rule_list.rules_of(scene)])
    models = [obj for obj in pieces.shown(layer) if pieces.is_model(obj)]
    if not (found := pieces.by_rule(layer, [obj for obj in models if not pieces.is_group(obj)])):
        raise BadInput(f"{path} holds no visible faces. Check that it is a whole model")
    is_blend = path.suffix.lower() == ".blend"
    turned = {(False, "z"): to_game, (True, "y"): to_blender}.get((is_blend, up or ""), np.asarray)
    return {
        obj: {sort: turned(soup) * scale for sort, soup in own.items()}
        for obj, own in found.items()
    }


def triangles_of(
    path: Path, warn: Warn, up: str | None, scale: float, given: Sequence[rules.Rule] = ()
) -> dict[Object, np.ndarray]:
    """Of those, the ones that need boxes."""
    found = sorts_of(path, warn, up, scale, given).items()
    return {obj: soup for obj, own in found if len(soup := rules.solid(own))}


def _unreadable(path: Path, error: RuntimeError) -> BadInput:
    lines = [line for line in str(error).splitlines() if line and not line.startswith("Location")]
    cause = lines[-1].removeprefix("Error: ") if lines else "unknown cause"
    return BadInput(f"{path} cannot be read ({cause}). Save it again")


def save_blend(path: Path, warn: Warn) -> None:
    """An earlier file is kept as .blend1, as Blender does."""
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.wm.save_as_mainfile(filepath=str(scratch := Path(folder, "new.blend")), copy=True)
        earlier = {Path(f"{path}1"): path.read_bytes()} if path.is_file() else {}
        backups.write(earlier | {path: scratch.read_bytes()}, warn, path)
    if earlier:
        warn(f"{path} was replaced; the earlier file is now {path}1")
