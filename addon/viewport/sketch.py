"""What a drag in progress shows: boxes to be, and sizes."""

from dataclasses import dataclass, field

import numpy as np

from ..core import ramp_shape
from ..core.level import Box
from ..core.ramps import Ramp
from ..scene.stored import Context
from . import draw, palette, view


@dataclass
class Sketch:
    boxes: list[Box] = field(default_factory=list)
    at: np.ndarray | None = None
    words: str = ""
    color: draw.Color | None = None  # instead of the boxes' own
    ramp: Ramp | None = None  # drawn in place of its box


shown: Sketch | None = None


def size_words(box: Box, is_ramp: bool = False) -> str:
    x, z, y = box.size
    return f"{x:.3f} × {y:.3f} × {z:.3f}" + f"  {ramp_shape.degrees(box):.1f}°" * is_ramp


def draw_world(context: Context) -> None:
    if shown and shown.boxes:
        with draw.translucent(through=True):
            color = shown.color or draw.faded(palette.of_kind(shown.boxes[0].kind), 1)
            hull = [ramp_shape.corners(shown.ramp)] if shown.ramp else []
            draw.boxes(hull or [box.corners() for box in shown.boxes], color)


def draw_screen(context: Context) -> None:
    if shown and shown.at is not None and (pixel := view.to_pixel(context.region, shown.at)):
        draw.label_beside(pixel, shown.words)
