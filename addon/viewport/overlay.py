"""The colliders as translucent boxes, coloured by kind or by surface, with a legend."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import gpu
import numpy as np
from bpy.types import SpaceView3D

from ..core.kinds import Kind
from ..core.level import Level
from ..scene import results
from ..scene.reading import cache
from ..scene.reading.snapshot import Snapshot
from ..scene.stored import Context, Settings, settings_of
from . import draw, figures, height_cut, palette, playing, slopes
from .boxes import Boxes
from .palette import Color

HIDDEN, PLAIN, SELECTED = range(3)
_MOST_HOT = 1000  # boxes that a drag uploads again at each step
_MOST_IN_LEGEND = 12
# Opacities.
_EDGES, _FAR_EDGES = 0.9, 0.2
_BEHIND = 0.25  # of what the models hide, in X-Ray
_SELECTED_BEHIND, _SELECTED_FILL = 0.7, 0.12
_UNDER_A_MAP = 0.3
_ON_SOLIDS = 0.2  # the brightness of edges that are drawn on opaque faces
_VOLUMES = Kind.CLIP, Kind.TRIGGER  # they have no model, so they stay see-through in every view


class Style(NamedTuple):
    colors: tuple[Color, ...]  # for each kind, in order
    selected: Color
    color_by: str = "KIND"  # or SURFACE, or NONE
    cut: float | None = None


class Outline:
    """The selection: through everything, on a dark rim, so that it shows against any model."""

    def __init__(self, corners: np.ndarray, color: Color) -> None:
        fill, behind = draw.faded(color, _SELECTED_FILL), draw.faded(color, _SELECTED_BEHIND)
        self._faces, self._behind = draw.box_meshes(corners, fill, behind)
        self._rim = draw.box_edges(corners, (0, 0, 0, _SELECTED_BEHIND))
        self._in_front = draw.box_edges(corners, draw.faded(color, 1))

    def draw(self) -> None:
        with draw.translucent(through=True):
            self._faces.draw(cull=True)
            self._rim.draw(4.0)
            self._behind.draw(2.0)
        with draw.translucent():
            self._in_front.draw(2.5)


class Part(NamedTuple):
    bodies: Boxes
    volumes: Boxes
    selected: Outline  # the outline of those that are


class Picture:
    """Boxes on the graphics card in two parts, so that a drag uploads only those that move."""

    def __init__(
        self, upload: Callable[..., Any] = Boxes, outline: Callable[..., Any] = Outline
    ) -> None:
        self._upload, self._outline = upload, outline
        self._level = self._cold_level = Level.of([])
        self._states = self._cold_box_states = self._is_hot = self._colors = np.empty(0)
        self._style: Style | None = None
        self.parts: list[Part] = []
        self.legend: list[tuple[str, Color]] = []

    def update(self, snapshot: Snapshot, states: np.ndarray, style: Style) -> None:
        """`states` holds each object's state. Does nothing if all is as it was."""
        level = snapshot.level
        if level is self._level and states is self._states and style == self._style:
            return
        box_states = states[snapshot.roots]
        same = style == self._style and np.array_equal(box_states, self._cold_box_states)
        same = same and np.array_equal(level.kinds, self._cold_level.kinds)  # a Ramp's may change
        moved = level.changed_from(self._cold_level) if same else np.empty(0, np.int64)
        self._level, self._states, self._style = level, states, style
        if not same or not self._is_hot[moved].all():
            self._is_hot = box_states == SELECTED
            if len(moved) <= _MOST_HOT:
                self._is_hot[moved] = True
            self._cold_level, self._cold_box_states = level, box_states
            self._colors, self.legend = _colored(level, box_states != HIDDEN, style)
            self.parts = [self._part(snapshot, ~self._is_hot, box_states, style)]
        self.parts[1:] = [self._part(snapshot, self._is_hot, box_states, style)]

    def _part(
        self, snapshot: Snapshot, which: np.ndarray, box_states: np.ndarray, style: Style
    ) -> Part:
        rows = np.flatnonzero(which & (box_states != HIDDEN))
        corners = self._level.corners(rows)
        is_chosen = which & (box_states == SELECTED)
        plain = corners[is_chosen[rows] & ~snapshot.table.is_ramp[snapshot.sources[rows]]]
        hulls = slopes.corners([ramp for ramp, own in snapshot.ramps if is_chosen[own.start]])
        selected = self._outline(np.concatenate([plain, hulls]), style.selected)
        if (cut := style.cut) is not None:
            below = corners[:, 0, 1] < cut
            rows, corners = rows[below], np.minimum(corners[below], (np.inf, cut, np.inf))
        is_volume = np.isin(self._level.kinds[rows], _VOLUMES)
        bodies, volumes = (
            self._upload(corners[own], self._colors[rows[own]]) for own in (~is_volume, is_volume)
        )
        return Part(bodies, volumes, selected)


def _colored(
    level: Level, shown: np.ndarray, style: Style
) -> tuple[np.ndarray, list[tuple[str, Color]]]:
    """Each box's RGBA colour, and the legend of those that are shown."""
    if style.color_by == "KIND":
        classes, entries = level.kinds - 1, [(k.label, c) for k, c in zip(Kind, style.colors)]
    elif style.color_by == "SURFACE":
        names = sorted(set(level.surfaces) - {""})
        classes = np.searchsorted(np.array(["", *names], object), level.surfaces)
        entries = [("No surface", palette.NEUTRAL), *zip(names, palette.of_surfaces(names))]
    else:
        return np.tile((*palette.NEUTRAL, 1.0), (len(level), 1)), []
    colors = np.array([(*color, 1.0) for _, color in entries])[classes]
    return colors, [entries[n] for n in np.unique(classes[shown])[:_MOST_IN_LEGEND]]


def _own_view(space: SpaceView3D) -> int:
    """Tells apart the viewports that show a different set of objects."""
    return space.as_pointer() if space.local_view or space.use_local_collections else 0


def states_of(context: Context, snapshot: Snapshot) -> np.ndarray:
    """The state of each ObjectTable row."""
    name = "states", _own_view(context.space_data)
    return cache.memo(context.view_layer, name, lambda: read_states(snapshot))


def read_states(snapshot: Snapshot) -> np.ndarray:
    table = snapshot.table
    states = np.zeros(len(table.objects), np.int8)
    for row in snapshot.members:
        obj = table.objects[row]
        if obj.visible_get():
            states[row] = SELECTED if obj.select_get() else PLAIN
    return states


def _current(context: Context) -> tuple[Snapshot, np.ndarray, Picture] | None:
    space, layer, settings = context.space_data, context.view_layer, settings_of(context.scene)
    if not (settings.show_overlay and space.overlay.show_overlays):
        return None
    if (snapshot := cache.for_drawing(layer)) is None:
        return None
    states = states_of(context, snapshot)
    picture = cache.kept(layer, ("picture", _own_view(space)), Picture)
    color_by = "NONE" if results.of(context.scene).shown_map is not None else settings.color_by
    style = Style(
        tuple(map(palette.of_kind, Kind)),
        palette.color("selected"),
        color_by,
        height_cut.of(context.region_data),
    )
    picture.update(snapshot, states, style)
    return snapshot, states, picture


def _draw_alone(context: Context, picture: Picture) -> None:
    """Paints over all that Blender drew, so that nothing has to be hidden."""
    background = context.preferences.themes[0].view_3d.space.gradients.high_gradient
    framebuffer = cast(Any, gpu.state).active_framebuffer_get()
    gpu.state.depth_mask_set(True)
    framebuffer.clear(color=(*np.power(background[:], 2.2), 1.0), depth=1.0)
    gpu.state.depth_test_set("LESS_EQUAL")
    for part in picture.parts:
        part.bodies.faces(settings_of(context.scene).eye / draw.scale(), 1.0)
    gpu.state.depth_mask_set(False)


def _draw_boxes(settings: Settings, picture: Picture, strength: float) -> None:
    eye = settings.eye / draw.scale()
    for part in picture.parts:
        for boxes in (part.bodies, part.volumes):
            if settings.colliders_only and boxes is part.bodies:
                boxes.edges(eye, _EDGES * strength, 2 * _FAR_EDGES, _ON_SOLIDS)
            else:
                boxes.faces(eye, settings.opacity * strength)
                boxes.edges(eye, _EDGES * strength, _FAR_EDGES)


def _draw_slopes(context: Context, snapshot: Snapshot, states: np.ndarray) -> None:
    cut = height_cut.of(context.region_data)

    def upload() -> slopes.Slopes:
        shown = (ramp for ramp, rows in snapshot.ramps if states[snapshot.roots[rows.start]])
        return slopes.Slopes([ramp for ramp in shown if cut is None or ramp.foot[1] < cut])

    name = "slopes", _own_view(context.space_data)
    cache.memo(context.view_layer, name, upload, snapshot.level, cut).draw()


def draw_world(context: Context) -> None:
    if not (current := _current(context)):
        return
    (snapshot, states, picture), settings = current, settings_of(context.scene)
    strength = _UNDER_A_MAP if results.of(context.scene).shown_map is not None else 1.0
    if settings.colliders_only:
        _draw_alone(context, picture)
    if settings.xray:
        with draw.translucent(through=True):
            _draw_boxes(settings, picture, _BEHIND * strength)
    with draw.translucent():
        _draw_boxes(settings, picture, strength)
    if snapshot.ramps:
        _draw_slopes(context, snapshot, states)
    picture.parts[-1].selected.draw()
    figures.draw_markers(context, snapshot, states, playing.is_in(context.scene))


def draw_screen(context: Context) -> None:
    if current := _current(context):
        snapshot, states, picture = current
        draw.legend(context, picture.legend)
        figures.label_lasers(context, snapshot, states)
