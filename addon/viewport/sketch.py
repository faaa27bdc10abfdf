"""What a drag in progress shows: boxes to be, and sizes."""

from dataclasses import dataclass, field

import numpy as np

from ..core import axes, ramp_shape
from ..core.kinds import Kind
from ..core.level import Box
from ..core.ramps import Ramp
from ..scene.stored import Context
from . import draw, palette, view

_MARK_PIXELS = 6


@dataclass
class Sketch:
    boxes: list[Box] = field(default_factory=list)
    at: np.ndarray | None = None
    words: str = ""
    color: draw.Color | None = None  # instead of the boxes' own
    ramps: list[Ramp] = field(default_factory=list)
    outlined: list[Box] = field(default_factory=list)  # those that it will change
    corner: np.ndarray | None = None  # of a model, which the pointer has snapped to
    lasso: np.ndarray | None = None  # in the region's pixels
    region: int = 0  # the address of that one


shown: Sketch | None = None


def size_words(box: Box, is_ramp: bool = False) -> str:
    x, z, y = box.size
    return f"{x:.3f} × {y:.3f} × {z:.3f}" + f"  {ramp_shape.degrees(box):.1f}°" * is_ramp


def draw_world(context: Context) -> None:
    if not shown:
        return
    with draw.translucent(through=True):
        if shown.outlined:
            draw.boxes([box.corners() for box in shown.outlined], draw.WARN, alpha=0.08)
        for kind in {box.kind for box in shown.boxes}:
            corners = [box.corners() for box in shown.boxes if box.kind == kind]
            draw.boxes(corners, shown.color or draw.faded(palette.of_kind(kind), 1))
        if shown.ramps:
            hulls = [ramp_shape.corners(ramp) for ramp in shown.ramps]
            draw.boxes(hulls, draw.faded(palette.of_kind(Kind.SOLID), 1))
        if shown.corner is not None:
            size = _MARK_PIXELS * view.pixel_size(context.region, shown.corner)
            draw.dots([shown.corner], size, draw.WARN)


def draw_screen(context: Context) -> None:
    if shown and shown.lasso is not None and shown.region == context.region.as_pointer():
        loop = np.vstack([shown.lasso, shown.lasso[0]])
        draw.path(axes.to_game(np.column_stack([loop, np.zeros(len(loop))])), draw.WHITE, 1)
    if shown and shown.at is not None and (pixel := view.to_pixel(context.region, shown.at)):
        draw.label_beside(pixel, shown.words)
