"""Drawing primitives. Points are in the game's axes, and colours in sRGB."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import blf
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Vector
from numpy.typing import ArrayLike

from ..core import axes
from ..core.level import EDGES, TRIANGLES
from ..scene.stored import Context, current_context

Color = Sequence[float]

WHITE = 1.0, 1.0, 1.0, 1.0
GOOD = 0.3, 1.0, 0.75, 1.0
WARN = 1.0, 0.85, 0.2, 1.0
BAD = 1.0, 0.4, 0.5, 1.0


def faded(color: Color, alpha: float) -> Color:
    return *color[:3], alpha


@contextmanager
def translucent(through: bool = False) -> Iterator[None]:
    """Draws a hair nearer than the models, so that a box flush with one does not flicker."""
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("NONE" if through else "LESS_EQUAL")
    gpu.state.depth_mask_set(False)
    projection: Any = gpu.matrix.get_projection_matrix()
    projection[2][3] += projection[2][3] * 0.005 if projection[3][3] == 0 else -2e-5
    gpu.matrix.push_projection()
    gpu.matrix.load_projection_matrix(projection)
    try:
        yield
    finally:
        gpu.matrix.pop_projection()
        gpu.state.blend_set("NONE")
        gpu.state.depth_test_set("NONE")


class Mesh:
    """Coloured triangles or lines on the graphics card. `indices` is (n, 3) or (n, 2)."""

    def __init__(self, points: ArrayLike, colors: ArrayLike, indices: np.ndarray) -> None:
        self._lines = indices.shape[1] == 2
        self._shader: Any = gpu.shader.from_builtin(
            "POLYLINE_FLAT_COLOR" if self._lines else "FLAT_COLOR"
        )
        positions = axes.to_blender(points).reshape(-1, 3)
        content: Any = {
            "pos": np.ascontiguousarray(positions, np.float32),
            "color": np.ascontiguousarray(np.broadcast_to(colors, (len(positions), 4)), np.float32),
        }
        elements: Any = np.ascontiguousarray(indices, np.int32)
        kind: Any = "LINES" if self._lines else "TRIS"
        self._batch = (
            batch_for_shader(self._shader, kind, content, indices=elements)
            if len(indices)
            else None
        )

    def draw(self, width: float = 1.0, cull: bool = False) -> None:
        if self._batch is None:
            return
        self._shader.bind()
        if self._lines:
            viewport: Any = gpu.state.viewport_get()
            self._shader.uniform_float("viewportSize", viewport[2:])
            self._shader.uniform_float("lineWidth", width * scale())
        gpu.state.face_culling_set("BACK" if cull else "NONE")
        self._batch.draw(self._shader)
        gpu.state.face_culling_set("NONE")


def _of_boxes(corners: np.ndarray, color: ArrayLike, indices: np.ndarray) -> Mesh:
    first = 8 * np.arange(len(corners))[:, None, None]
    return Mesh(corners, color, (first + indices).reshape(-1, indices.shape[1]))


def box_edges(corners: np.ndarray, color: ArrayLike) -> Mesh:
    return _of_boxes(corners, color, EDGES)


def box_meshes(corners: np.ndarray, fill: ArrayLike, edge: ArrayLike) -> tuple[Mesh, Mesh]:
    return _of_boxes(corners, fill, TRIANGLES), box_edges(corners, edge)


def boxes(corners: ArrayLike, color: Color, alpha: float = 0.35, width: float = 2.0) -> None:
    faces, edges = box_meshes(np.reshape(corners, (-1, 8, 3)), faded(color, alpha), color)
    faces.draw(cull=True)
    edges.draw(width)


def lines(ends: Any, color: Color, width: float = 2.0) -> None:
    """Every two points are one line."""
    points = np.reshape(ends, (-1, 3))
    Mesh(points, color, np.arange(len(points)).reshape(-1, 2)).draw(width)


def path(points: ArrayLike, color: Color, width: float = 2.0) -> None:
    along = np.reshape(points, (-1, 3))
    lines(np.stack([along[:-1], along[1:]], axis=1), color, width)


def dots(points: ArrayLike, radius: float, color: Color) -> None:
    """Octahedra, since there is no point shader in every version."""
    tips = np.reshape(points, (-1, 1, 3)) + radius * np.vstack([np.eye(3), -np.eye(3)])
    faces = np.array([(x, y, z) for x in (0, 3) for y in (1, 4) for z in (2, 5)])
    Mesh(tips, color, (6 * np.arange(len(tips))[:, None, None] + faces).reshape(-1, 3)).draw()


def arrow(start: ArrayLike, offset: ArrayLike, color: Color, width: float = 3.0) -> None:
    along = np.asarray(offset, float)
    tip = np.add(start, along)
    side = np.cross(along, (0, 1, 0) if abs(along[1]) < 0.9 * np.linalg.norm(along) else (1, 0, 0))
    back = tip - 0.3 * along
    lines([start, tip, tip, back + 0.15 * side, tip, back - 0.15 * side], color, width)


def lathe(base: ArrayLike, profile: ArrayLike, color: Color, alpha: float = 0.3) -> None:
    """A round body from (radius, height) pairs, bottom first."""
    radii, heights = np.asarray(profile, float).T[:, :, None]
    angles = np.linspace(0, math.tau, 25)
    rings = np.broadcast_arrays(radii * np.cos(angles), heights, radii * np.sin(angles))
    points = np.stack(rings, axis=-1) + base
    at = np.arange(points.size // 3).reshape(points.shape[:2])
    quads = np.stack([at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]], axis=-1).reshape(-1, 4)
    Mesh(points, faded(color, alpha), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)).draw(cull=True)
    around = np.stack([at[:, :-1], at[:, 1:]], axis=-1).reshape(-1, 2)
    along = np.stack([at[:-1, ::6], at[1:, ::6]], axis=-1).reshape(-1, 2)
    Mesh(points, color, np.vstack([around, along])).draw(1.5)


def scale() -> float:
    return current_context().preferences.system.ui_scale or 1.0


def rectangle(x: float, y: float, width: float, height: float, color: Color) -> None:
    """In pixels."""
    corners = [(x, y, 0), (x + width, y, 0), (x + width, y + height, 0), (x, y + height, 0)]
    gpu.state.blend_set("ALPHA")
    Mesh(axes.to_game(corners), color, np.array([(0, 1, 2), (0, 2, 3)])).draw()
    gpu.state.blend_set("NONE")


def _plate_width(words: str) -> float:
    """Also sets the font to the size that labels are drawn in."""
    blf.size(0, 13 * scale())
    return float(blf.dimensions(0, words)[0]) + 12 * scale()


def label(
    pixel: Sequence[float] | Vector | None,
    words: str,
    color: Color = WHITE,
    swatch: Color | None = None,
) -> None:
    """Text on a dark plate, readable over any scene. Nothing if `pixel` is None."""
    if pixel is None or not words:
        return
    unit = scale()
    x, y, indent = round(pixel[0]), round(pixel[1]), 19 * unit if swatch else 0
    rectangle(x, y, _plate_width(words) + indent, 22 * unit, (0, 0, 0, 0.88))
    if swatch:
        rectangle(x + 5 * unit, y + 4 * unit, 14 * unit, 14 * unit, faded(swatch, 1))
    blf.color(0, *faded(color, 1))
    blf.position(0, x + indent + 6 * unit, y + 6 * unit, 0)
    blf.draw(0, words)


def label_beside(pixel: Sequence[float] | Vector | None, words: str, color: Color = WHITE) -> None:
    """Clear of the pointer or the mark at that pixel, and of the sidebar while the mark is."""
    if pixel is not None:
        context, gap = current_context(), 16 * scale()
        x, edge = pixel[0] + gap, context.region.width - _overlap(context, "UI")
        if pixel[0] < edge:
            x = min(x, edge - _plate_width(words))
        label((x, pixel[1] + gap), words, color)


def _overlap(context: Context, kind: str) -> int:
    """The pixel columns of the view that the toolbar or the sidebar hides."""
    width = sum(region.width for region in context.area.regions if region.type == kind)
    return int(width * context.preferences.system.use_region_overlap)


def margin(context: Context) -> float:
    """The first pixel column clear of the toolbar."""
    return _overlap(context, "TOOLS") + 12 * scale()


def legend(context: Context, entries: Sequence[tuple[str, Color | None]]) -> None:
    """At the bottom left."""
    for line, (words, color) in enumerate(reversed(entries)):
        label((margin(context), (48 + 22 * line) * scale()), words, swatch=color)
