"""Keeps each view layer's Snapshot current, so that a redraw reads no collider."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import bpy
import numpy as np
from bpy.types import Depsgraph, Scene, ViewLayer, Window

from ...core.errors import BadInput
from ...simulation.world import Ground
from ..hooks import Hooks
from ..stored import scene_of
from . import ground, hidden_objects
from .snapshot import NeedsScratchScene, Snapshot

T = TypeVar("T")


@dataclass
class _Entry:
    snapshot: Snapshot
    edited: set[int] = field(default_factory=set)
    regrouped: bool = False
    has_news: bool = False  # of any edit, to objects or not
    # Blender does not name the hidden objects among those that were edited.
    is_doubtful: bool = False
    epoch: int = 0  # grows when the selection or visibility may have changed
    memos: dict[Any, tuple[Any, Any]] = field(default_factory=dict)
    # For the lasers. It cannot be read during a redraw, and is too slow to follow a drag.
    land: Ground = field(default_factory=Ground)
    is_land_read: bool = False

    @property
    def is_behind(self) -> bool:
        return self.is_doubtful or (not self.is_land_read and bool(self.snapshot.roles["SHOOTER"]))


_entries: dict[tuple[int, str], _Entry] = {}
_waiting: set[tuple[int, str]] = set()
reloads = 0  # how often an undo or a load has replaced Blender's data
_PAUSE = 0.2  # seconds between two looks at whether a drag has ended


def _key(view_layer: ViewLayer) -> tuple[int, str]:
    return scene_of(view_layer).session_uid, view_layer.name


def current(view_layer: ViewLayer) -> Snapshot:
    """For operators: brings the scene up to date first."""
    view_layer.update()
    snapshot = _refresh(view_layer, may_evaluate=True)
    if (entry := _entries[_key(view_layer)]).is_doubtful:
        entry.edited = set(memo(view_layer, "hidden uids", snapshot.hidden))
        snapshot = _refresh(view_layer, may_evaluate=True)
        _entries[_key(view_layer)].is_doubtful = False
    if (entry := _entries[_key(view_layer)]).is_behind:
        entry.land, entry.is_land_read = _read_land(snapshot, entry.land), True
    return snapshot


def _read_land(snapshot: Snapshot, old: Ground) -> Ground:
    """Keeps the old one's tree, if that still fits."""
    new = Ground()
    with suppress(BadInput):  # the preview and the export say why
        new = Ground.of(None, ground.meshes_of(snapshot))
    names = [[mesh.name for mesh in one.meshes] for one in (old, new)]
    return old if names[0] == names[1] and np.array_equal(old.terrain, new.terrain) else new


def land(view_layer: ViewLayer) -> Ground:
    """The Ground models as of the last finished edit, in a scene that has a shooter."""
    return _entries[_key(view_layer)].land if _key(view_layer) in _entries else Ground()


def for_drawing(view_layer: ViewLayer) -> Snapshot | None:
    """None for a moment, when the scene cannot be read during a redraw."""
    key, snapshot = _key(view_layer), None
    if key not in _waiting:
        try:
            snapshot = _refresh(view_layer, may_evaluate=False)
        except NeedsScratchScene:
            _waiting.add(key)
    if (not snapshot or _entries[key].is_behind) and not bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.register(_catch_up)
    return snapshot


def _refresh(view_layer: ViewLayer, may_evaluate: bool) -> Snapshot:
    key = _key(view_layer)
    entry = _entries.pop(key, None)
    try:
        fresh = entry is not None and entry.snapshot.patch(entry.edited, entry.regrouped)
    except ReferenceError:  # something that it read has been deleted
        fresh = False
    if entry is None or not fresh:
        entry = _Entry(Snapshot(view_layer, may_evaluate), land=entry.land if entry else Ground())
    was_patched, entry.edited, entry.regrouped = entry.has_news, set(), False
    entry.has_news = False
    _entries[key] = entry
    if was_patched and not entry.is_doubtful:
        entry.is_doubtful = bool(memo(view_layer, "hidden uids", entry.snapshot.hidden))
    _waiting.discard(key)
    return entry.snapshot


def memo(view_layer: ViewLayer, name: Hashable, make: Callable[[], T], *inputs: object) -> T:
    """A value made from the current Snapshot, kept until the selection or an input changes."""
    entry = _entries[_key(view_layer)]
    stamp = entry.epoch, *inputs
    if name not in entry.memos or entry.memos[name][0] != stamp:
        entry.memos[name] = stamp, make()
    return entry.memos[name][1]


def kept(view_layer: ViewLayer, name: Hashable, make: Callable[[], T]) -> T:
    """A value that lives as long as the current Snapshot."""
    memos = _entries[_key(view_layer)].memos
    if name not in memos:
        memos[name] = None, make()
    return memos[name][1]


def windows() -> list[Window]:
    return [window for manager in bpy.data.window_managers for window in manager.windows]


def is_busy() -> bool:
    """During a drag, a preview or a long job. Other add-ons' modal operators may never end."""
    running = (operator for window in windows() for operator in window.modal_operators)
    return any(op.bl_idname.startswith("BUNKER_") or "BLOCKING" in op.bl_options for op in running)


def redraw() -> None:
    for window in windows():
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def _catch_up() -> float | None:
    if not _waiting and is_busy():
        return _PAUSE
    for window in windows():
        if _key(window.view_layer) in _waiting | _entries.keys():
            current(window.view_layer)
    _waiting.clear()
    redraw()
    return None


def _on_reload(*_: object) -> None:
    global reloads
    reloads += 1
    clear()


def clear(*_: object) -> None:
    _entries.clear()
    _waiting.clear()


def _on_frame(*_: object) -> None:
    for key in [key for key, entry in _entries.items() if not entry.snapshot.is_static]:
        del _entries[key]


def _on_update(_scene: Scene, depsgraph: Depsgraph) -> None:
    if hidden_objects.busy or not _entries:
        return
    changed = [update.id.original for update in depsgraph.updates if update.id]
    if not changed:  # an edit to something hidden names nothing
        clear()
    edited = {item.session_uid for item in changed if isinstance(item, bpy.types.Object)}
    regrouped = any(isinstance(item, bpy.types.Scene | bpy.types.Collection) for item in changed)
    # A view layer that is not on screen may hear of it only much later, or never.
    for entry in _entries.values():
        entry.has_news, entry.is_land_read = True, False
        entry.edited |= edited
        entry.regrouped |= regrouped
        entry.epoch += regrouped


_HOOKS = Hooks(
    _catch_up,
    depsgraph_update_post=_on_update,
    frame_change_post=_on_frame,
    load_post=_on_reload,
    undo_post=_on_reload,
    redo_post=_on_reload,
)
register = _HOOKS.register


def unregister() -> None:
    _HOOKS.unregister()
    clear()
