"""The colliders as translucent boxes, coloured by kind, with a legend."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.kinds import COLORS, Kind
from ..core.level import Level
from ..scene import cache
from ..scene.snapshot import Snapshot
from . import draw, figures, playing

HIDDEN, PLAIN, SELECTED = range(3)
_MOST_HOT = 1000
_PALETTE = np.array([(0, 0, 0), *(COLORS[kind] for kind in Kind)], np.float32)


class Picture:
    """Boxes on the graphics card in two parts, so that a drag uploads only those that move."""

    def __init__(self, upload: Callable[..., Any] = draw.box_meshes) -> None:
        self._upload = upload
        self._level = self._cold_level = Level.of([])
        self._looks = self._cold_styles = self._is_hot = np.empty(0)
        self._opacity = -1.0
        self.cold: Any = ()
        self.hot: Any = ()
        self.kinds: list[Kind] = []  # those on show

    def update(self, snapshot: Snapshot, looks: np.ndarray, opacity: float) -> None:
        """`looks` holds each object's style. Does nothing if all is as it was."""
        level = snapshot.level
        if level is self._level and looks is self._looks and opacity == self._opacity:
            return
        styles = looks[snapshot.roots]
        same = opacity == self._opacity and np.array_equal(styles, self._cold_styles)
        moved = level.changed_from(self._cold_level) if same else np.empty(0, np.int64)
        self._level, self._looks, self._opacity = level, looks, opacity
        if not same or not self._is_hot[moved].all():
            self._is_hot = styles == SELECTED
            if len(moved) <= _MOST_HOT:
                self._is_hot[moved] = True
            self._cold_level, self._cold_styles = level, styles
            self.cold = self._meshes(~self._is_hot, styles)
        self.hot = self._meshes(self._is_hot, styles)
        counts = np.bincount(level.kinds[styles != HIDDEN], minlength=len(_PALETTE))
        self.kinds = [kind for kind in Kind if counts[kind]]

    def _meshes(self, part: np.ndarray, styles: np.ndarray) -> Any:
        rows = np.flatnonzero(part & (styles != HIDDEN))
        selected = styles[rows] == SELECTED
        colors = _PALETTE[self._level.kinds[rows]]
        fill = np.column_stack([colors, np.minimum(self._opacity * (1 + 0.5 * selected), 1)])
        edge = np.column_stack([np.where(selected[:, None], 1, colors), np.ones(len(rows))])
        return self._upload(self._level.corners(rows), fill.repeat(8, 0), edge.repeat(8, 0))


def _own_view(space: Any) -> int:
    """Tells apart the viewports that show a different set of objects."""
    return space.as_pointer() if space.local_view or space.use_local_collections else 0


def looks_of(context: Any, snapshot: Snapshot) -> np.ndarray:
    """The style of each Table row."""
    name = "looks", _own_view(context.space_data)
    return cache.memo(context.view_layer, name, lambda: read_looks(snapshot))


def read_looks(snapshot: Snapshot) -> np.ndarray:
    table = snapshot.table
    looks = np.zeros(len(table.objects), np.int8)
    for row in snapshot.members:
        obj = table.objects[row]
        if obj.visible_get():
            looks[row] = SELECTED if obj.select_get() else PLAIN
    return looks


def _current(context: Any) -> tuple[Snapshot, np.ndarray, Picture] | None:
    space, layer, settings = context.space_data, context.view_layer, context.scene.bunker
    if not (settings.show_overlay and space.overlay.show_overlays):
        return None
    if (snapshot := cache.for_drawing(layer)) is None:
        return None
    looks = looks_of(context, snapshot)
    picture = cache.kept(layer, ("picture", _own_view(space)), Picture)
    picture.update(snapshot, looks, settings.opacity)
    return snapshot, looks, picture


def draw_world(context: Any) -> None:
    if current := _current(context):
        snapshot, looks, picture = current
        with draw.translucent(through=context.scene.bunker.xray):
            for (faces, edges), width in ((picture.cold, 1.5), (picture.hot, 2.0)):
                faces.draw(cull=True)
                edges.draw(width)
        figures.draw_markers(context, snapshot, looks, playing.is_in(context.scene))


def draw_screen(context: Any) -> None:
    if current := _current(context):
        snapshot, looks, picture = current
        draw.legend(context, [(kind.label, COLORS[kind]) for kind in picture.kinds])
        figures.label_lasers(context, snapshot, looks)
