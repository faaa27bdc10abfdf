"""Thin operators: each reads the context, calls down, and reports."""

from typing import Any

import bpy

from ..scene.hooks import Hooks
from . import (
    autofit,
    avatar,
    create,
    cutting,
    dragging,
    drawing,
    findings,
    game_files,
    json_files,
    local_fit,
    preview,
    ramps,
    reshape,
    rules,
    selecting,
    tagging,
    walls,
)

_MODULES = (
    autofit,
    avatar,
    rules,
    findings,
    create,
    ramps,
    game_files,
    tagging,
    dragging,
    drawing,
    walls,
    selecting,
    cutting,
    local_fit,
    reshape,
    json_files,
    preview,
)
_CLASSES: Any = [cls for module in _MODULES for cls in module.CLASSES]


_HOOKS = Hooks(
    save_pre=json_files.before_save, save_post=json_files.export_on_save, load_pre=preview.stop_all
)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    _HOOKS.register()


def unregister() -> None:
    _HOOKS.unregister()
    preview.stop_all()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
