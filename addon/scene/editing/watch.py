"""Keeps the costs and what is out of date for the panel, by looking again when editing pauses."""

import time

import bpy
from bpy.types import Scene

from .. import results, verdicts
from ..hooks import Hooks
from ..reading import cache, hidden_objects
from . import budget, freshness, records

_PAUSE = 0.3  # seconds with no edit

_edits = 0
_last_edit = 0.0


def listed(scene: Scene) -> list[freshness.Stale]:
    """For drawing: it reads no piece, and may lag an edit by a moment."""
    own = results.of(scene)
    if own.stale_as_of != _edits and not bpy.app.timers.is_registered(_look):
        bpy.app.timers.register(_look, first_interval=_PAUSE)
    return own.stale


def _look() -> float | None:
    if time.monotonic() - _last_edit < _PAUSE or cache.is_busy():
        return _PAUSE
    for window in cache.windows():
        if (own := results.of(window.scene)).stale_as_of != _edits:
            snapshot = cache.current(window.view_layer)
            own.stale = freshness.find(window.view_layer, snapshot)
            own.costs = budget.costs_of(snapshot)
            own.is_limited = any(map(records.is_limited, budget.automatic(snapshot)))
            verdicts.look_again(window.view_layer)
            own.stale_as_of = _edits
    cache.redraw()
    return None


def expire(*_: object) -> None:
    global _edits, _last_edit
    if not hidden_objects.busy:
        _edits, _last_edit = _edits + 1, time.monotonic()


_HOOKS = Hooks(_look, depsgraph_update_post=expire, undo_post=expire, redo_post=expire)
register, unregister = _HOOKS.register, _HOOKS.unregister
