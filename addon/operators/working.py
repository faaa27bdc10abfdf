"""Operators whose work takes long: they show progress and stop on Esc."""

import time
from typing import Any

from ..core.errors import BadInput
from ..core.jobs import Job, finish
from ..scene import cache
from ..viewport import view
from .base import Operator

_SLICE = 0.25  # seconds of work between two looks at the keyboard


class Working(Operator):
    """Subclasses write `work`. If it edits anything before its last yield, it says so."""

    has_edited = False

    def work(self, context: Any) -> Job[str]:
        raise NotImplementedError

    def run(self, context: Any) -> str:
        return finish(self.work(context))

    def invoke(self, context: Any, event: Any) -> Any:
        self._job = self.work(context)
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        if "RUNNING_MODAL" in (result := self._advance(context)):
            context.window_manager.modal_handler_add(self)
        return result

    def modal(self, context: Any, event: Any) -> Any:
        if event.type == "ESC":
            self.cancel(context)
            if self.has_edited:
                return self.finish("Stopped. Undo takes back what was changed so far")
            self.report({"INFO"}, "Stopped. Nothing was changed")
            return {"CANCELLED"}
        if event.type == "TIMER":
            return self._advance(context)
        return {"PASS_THROUGH" if view.is_navigation(event) else "RUNNING_MODAL"}

    def _advance(self, context: Any) -> Any:
        deadline = time.monotonic() + _SLICE
        try:
            progress = next(self._job)
            while time.monotonic() < deadline:
                progress = next(self._job)
        except StopIteration as done:
            self.cancel(context)
            return self.finish(done.value)
        except Exception as error:
            self.cancel(context)
            if isinstance(error, BadInput):
                return self.refuse(error)
            raise

        def status(header: Any, _context: Any) -> None:
            row = header.layout.row()
            row.ui_units_x = 16
            row.progress(factor=progress, text=f"{self.bl_label} {progress:.0%}")
            header.layout.label(text="Stop", icon="EVENT_ESC")

        context.workspace.status_text_set(status)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        self._job.close()
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        cache.redraw()
