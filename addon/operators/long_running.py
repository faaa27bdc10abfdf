"""Operators whose work takes long: they show progress and stop on Esc."""

import time
from typing import Any

import bpy
import numpy as np
from bpy.types import Event

from ..core.jobs import Job, finish
from ..scene.editing.journal import Journal, data_lists
from ..scene.reading import cache
from ..scene.reading.object_table import uids
from ..scene.stored import Context
from ..viewport import view
from .base import Operator

_SLICE = 0.25  # seconds of work between two looks at the keyboard


def _fingerprint() -> tuple[Any, ...]:
    """Differs once anything has been added, deleted, moved or undone."""
    poses = np.empty(16 * len(bpy.data.objects), np.float32)
    bpy.data.objects.foreach_get("matrix_basis", poses)
    layers = [(scene.session_uid, len(scene.view_layers)) for scene in bpy.data.scenes]
    return cache.reloads, layers, poses.tobytes(), *(uids(own).tobytes() for own in data_lists())


class LongOperator(Operator):
    """Subclasses write `work`. If it edits anything before its last yield, it says so."""

    has_edited = False

    def work(self, context: Context) -> Job[str]:
        raise NotImplementedError

    def run(self, context: Context) -> str:
        return finish(self.work(context))

    def invoke(self, context: Context, event: Event) -> set[Any]:
        return self.start(context)

    def start(self, context: Context) -> set[Any]:
        self._job, self.journal = self.work(context), Journal()
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        if "RUNNING_MODAL" in (result := self._advance(context)):
            context.window_manager.modal_handler_add(self)
        return result

    def modal(self, context: Context, event: Event) -> set[Any]:
        if event.type == "ESC":
            return self._stop(context, "Stopped")
        # Keys are held back in this window only, and the job's objects may be gone.
        if event.type == "TIMER" and _fingerprint() != self._left_as:
            return self._stop(context, "Stopped, because the scene changed meanwhile", "WARNING")
        if event.type == "TIMER":
            return self._advance(context)
        return {"PASS_THROUGH" if view.is_navigation(event) else "RUNNING_MODAL"}

    def _stop(self, context: Context, message: str, level: Any = "INFO") -> set[Any]:
        self.cancel(context)
        if self.has_edited:
            return self.finish(f"{message}. Undo takes back what was changed so far")
        self.report({level}, f"{message}. Nothing was changed")
        return {"CANCELLED"}

    def _advance(self, context: Context) -> set[Any]:
        deadline = time.monotonic() + _SLICE
        try:
            with self.journal:
                progress = next(self._job)
                while time.monotonic() < deadline:
                    progress = next(self._job)
        except StopIteration as done:
            self.cancel(context)
            return self.finish(done.value)
        except Exception as error:
            self.cancel(context)
            return self.refuse(error)
        self._left_as = _fingerprint()

        def status(header: Any, _context: Context) -> None:
            row = header.layout.row()
            row.ui_units_x = 16
            row.progress(factor=progress, text=f"{self.bl_label} {progress:.0%}")
            header.layout.label(text="Stop", icon="EVENT_ESC")

        context.workspace.status_text_set(status)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        self._job.close()
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        cache.redraw()


class WithFile(LongOperator):
    """For one of Blender's file helpers, listed after it. That asks, unless a path was given."""

    path_name = "filepath"
    _asked = False

    def suggestion(self, context: Context) -> str:
        return ""

    def invoke(self, context: Context, event: Event) -> set[Any]:
        if getattr(self, self.path_name):
            return self.start(context)
        setattr(self, self.path_name, self.suggestion(context))
        self._asked = True
        return self.ask(context, event)

    def ask(self, context: Context, event: Event) -> set[Any]:
        return super(LongOperator, self).invoke(context, event)

    def execute(self, context: Context) -> set[Any]:
        return self.start(context) if self._asked else super().execute(context)

    def cancel(self, context: Context) -> None:
        if hasattr(self, "_job"):  # Blender also calls it when the file browser is closed
            super().cancel(context)
