"""Adding and removing Blender's handlers and timers, one way for all."""

from collections.abc import Callable
from typing import Any

import bpy


class Hooks:
    """Each keyword names a list in `bpy.app.handlers`. The functions outlast loading a file."""

    def __init__(self, timer: Any = None, **handlers: Callable[..., None]) -> None:
        self._timer, self._handlers = timer, handlers

    def register(self) -> None:
        for name, function in self._handlers.items():
            getattr(bpy.app.handlers, name).append(bpy.app.handlers.persistent(function))

    def unregister(self) -> None:
        for name, function in self._handlers.items():
            getattr(bpy.app.handlers, name).remove(function)
        if self._timer and bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.unregister(self._timer)
