"""Keeps the panel's list of what is out of date, by looking again when editing pauses."""

import time
from typing import Any

import bpy

from . import cache, freshness, stage
from .hooks import Hooks

_PAUSE = 0.3  # seconds with no edit

_lists: dict[int, list[freshness.Stale]] = {}  # by the scene's session_uid
_current: set[int] = set()
_last_edit = 0.0


def listed(scene: Any) -> list[freshness.Stale]:
    """For drawing: it reads no piece, and may lag an edit by a moment."""
    if scene.session_uid not in _current and not bpy.app.timers.is_registered(_look):
        bpy.app.timers.register(_look, first_interval=_PAUSE)
    return _lists.get(scene.session_uid, [])


def _look() -> float | None:
    windows = cache.windows()
    # A drag, a preview or a long job is not to be disturbed.
    if time.monotonic() - _last_edit < _PAUSE or any(w.modal_operators for w in windows):
        return _PAUSE
    for window in [window for window in windows if window.scene.session_uid not in _current]:
        uid, layer = window.scene.session_uid, window.view_layer
        _lists[uid] = freshness.find(layer, cache.current(layer))
        _current.add(uid)
    cache.redraw()
    return None


def expire(*_: Any) -> None:
    global _last_edit
    if not stage.busy:
        _current.clear()
        _last_edit = time.monotonic()


def _forget(*_: Any) -> None:
    _lists.clear()
    expire()


_HOOKS = Hooks(
    _look, load_post=_forget, depsgraph_update_post=expire, undo_post=expire, redo_post=expire
)
register = _HOOKS.register


def unregister() -> None:
    _HOOKS.unregister()
    _forget()
