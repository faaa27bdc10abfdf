"""Auto-Fit on a scene's pieces."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.jobs import Job
from ..fitting.auto import Options
from ..fitting.kit import Piece, fit_pieces, summary
from . import colliders, generated, pieces
from .properties import avatar_of, typed


def refit(
    scene: Any, soups: dict[Any, np.ndarray], unwanted: Sequence[Any] = ()
) -> Job[tuple[list[Any], list[str]]]:
    """The new colliders, and a report: a summary, then any warnings."""
    settings = scene.bunker
    options = Options(
        avatar_of(scene),
        typed(settings.fit_tolerance),
        settings.fit_max_boxes,
        typed(settings.fit_thickness),
        typed(settings.fit_opening),
    )
    order = sorted(soups, key=lambda obj: obj.name)
    shapes = [Piece(obj.name, soups[obj], pieces.yaw_of(obj)) for obj in order]
    results = yield from fit_pieces(shapes, options, settings.plane)
    fitted = {obj: result.boxes for obj, result in zip(order, results)}
    colliders.remove(list(unwanted))
    made = generated.replace(scene, fitted, settings.fit_join)
    return made, [summary(results, len(made)), *(text for r in results for text in r.warnings)]
