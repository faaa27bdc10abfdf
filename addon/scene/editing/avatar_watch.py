"""Keeps the panel's warning about the wrong avatar, by measuring when editing pauses."""

import time
from collections import defaultdict
from dataclasses import dataclass, field

import bpy
import numpy as np
from bpy.types import Object, Scene, ViewLayer

from ...checks.proportions import Proportions, measure
from ...checks.suitability import Misfit, judge
from ...core.avatar import Avatar
from ...core.triangles import NO_TRIANGLES
from ..hooks import Hooks
from ..properties import avatar_of
from ..reading import cache, hidden_objects, pieces
from ..reading.shape import Shape
from ..stored import is_collider, tags

_PAUSE = 0.5  # seconds with no edit
_MOST_READ = 500_000  # triangles. The densest models are left out, being seldom buildings


@dataclass
class _Seen:
    as_of: int = -1  # the count of edits
    models: bytes = b""  # a fingerprint of those that were measured
    proportions: Proportions = field(default_factory=lambda: measure(NO_TRIANGLES))
    avatar: Avatar | None = None
    misfit: Misfit | None = None


_seen: defaultdict[int, _Seen] = defaultdict(_Seen)
_edits = 0
_last_edit = 0.0


def warning(scene: Scene) -> Misfit | None:
    """For drawing: it reads no model, and may lag an edit by a moment."""
    own = _seen[scene.session_uid]
    is_same_avatar = own.avatar == avatar_of(scene)
    if (own.as_of != _edits or not is_same_avatar) and not bpy.app.timers.is_registered(_wait):
        bpy.app.timers.register(_wait, first_interval=_PAUSE)
    return own.misfit if is_same_avatar else None


def _wait() -> float | None:
    if time.monotonic() - _last_edit < _PAUSE or cache.is_busy():
        return _PAUSE
    for window in cache.windows():
        look(window.scene, window.view_layer)
    cache.redraw()
    return None


def look(scene: Scene, view_layer: ViewLayer) -> None:
    own = _seen[scene.session_uid]
    # Modelling and sculpting would be held up at every pause.
    if own.as_of != _edits and getattr(view_layer.objects.active, "mode", "OBJECT") == "OBJECT":
        shapes = _models(view_layer)
        if (models := _fingerprint(shapes)) != own.models:
            soups = pieces.triangles(view_layer, list(shapes))
            own.models, own.proportions = models, measure(pieces.joined(soups))
    own.as_of, own.avatar = _edits, avatar_of(scene)
    own.misfit = judge(own.proportions, own.avatar)


def _models(view_layer: ViewLayer) -> dict[Object, Shape]:
    """With the ground, which is the floor outside their doors."""
    shown = (obj for obj in pieces.shown(view_layer) if not is_collider(obj))
    solid = [obj for obj in shown if tags(obj).bunker_role in ("NONE", "GROUND")]
    shapes = pieces.shapes(view_layer, [obj for obj in solid if not pieces.is_group(obj)])
    order = sorted(shapes, key=lambda obj: shapes[obj].triangles)
    totals = np.cumsum([shapes[obj].triangles for obj in order], dtype=np.int64)
    return {obj: shapes[obj] for obj, total in zip(order, totals) if total <= _MOST_READ}


def _fingerprint(shapes: dict[Object, Shape]) -> bytes:
    return b"".join(shape.middle.tobytes() + shape.anchors.tobytes() for shape in shapes.values())


def _expire(*_: object) -> None:
    global _edits, _last_edit
    if not hidden_objects.busy:
        _edits, _last_edit = _edits + 1, time.monotonic()


def _forget(*_: object) -> None:
    _seen.clear()


_HOOKS = Hooks(
    _wait, depsgraph_update_post=_expire, undo_post=_expire, redo_post=_expire, load_pre=_forget
)
register = _HOOKS.register


def unregister() -> None:
    _HOOKS.unregister()
    _forget()
