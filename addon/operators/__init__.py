"""Thin operators: each reads the context, calls down, and reports."""

from typing import Any

import bpy

from . import (
    autofit,
    checking,
    create,
    delivery,
    dragging,
    drawing,
    exchange,
    manage,
    preview,
    reshape,
)

_MODULES = (
    autofit,
    checking,
    create,
    delivery,
    manage,
    dragging,
    drawing,
    reshape,
    exchange,
    preview,
)
_CLASSES: Any = [cls for module in _MODULES for cls in module.CLASSES]


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    bpy.app.handlers.save_pre.append(exchange.refit_before_save)
    bpy.app.handlers.save_post.append(exchange.export_on_save)
    bpy.app.handlers.load_pre.append(preview.stop_all)
    bpy.app.handlers.load_pre.append(checking.forget)


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(exchange.refit_before_save)
    bpy.app.handlers.save_post.remove(exchange.export_on_save)
    bpy.app.handlers.load_pre.remove(preview.stop_all)
    bpy.app.handlers.load_pre.remove(checking.forget)
    preview.stop_all()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
