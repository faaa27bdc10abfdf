"""Auto-Fit for many pieces, where copies of one shape are fitted once."""

from typing import NamedTuple

import numpy as np

from ..core.errors import BadInput
from ..core.jobs import Job, within
from ..core.kinds import Kind
from ..core.level import Box, turn
from .auto import Fit, Options, auto_fit
from .score import Score, score


class Piece(NamedTuple):
    name: str
    triangles: np.ndarray
    yaw: float = 0.0  # of its object, so that turned copies are recognised


class Fitted(NamedTuple):
    boxes: list[Box]
    score: Score
    warnings: list[str]


def fit_pieces(pieces: list[Piece], options: Options, ground: float) -> Job[list[Fitted]]:
    known: list[tuple[np.ndarray, Fit, Score]] = []
    results = []
    for number, piece in enumerate(pieces):
        origin = piece.triangles.mean(axis=(0, 1))
        shape = turn(piece.triangles - origin, -piece.yaw)
        noise = 1e-4 + 1e-6 * np.abs(origin).max()
        alike = (
            k for k in known if k[0].shape == shape.shape and np.abs(k[0] - shape).max() < noise
        )
        if (found := next(alike, None)) is None:
            stretch = number / len(pieces), (number + 0.95) / len(pieces)
            try:
                fit = yield from within(auto_fit(shape, options, np.abs(origin).max()), *stretch)
            except BadInput as error:
                raise BadInput(f'"{piece.name}" {error}') from None
            known.append(found := (shape, fit, score(shape, fit.boxes, fit.tolerance)))
        _, fit, measured = found
        boxes = [
            _placed(box, origin, piece.yaw, ground + options.avatar.eye / 2) for box in fit.boxes
        ]
        results.append(Fitted(boxes, measured, [f'"{piece.name}" {text}' for text in fit.warnings]))
        yield (number + 1) / len(pieces)
    return results


def _placed(box: Box, origin: np.ndarray, yaw: float, overhead: float) -> Box:
    """A floor that is up in the air is also a roof, and must stop shots."""
    center = origin + turn(box.center, yaw)
    is_roof = box.kind is Kind.FLOOR and center[1] - box.size[1] / 2 > overhead
    return Box(center, box.size, box.yaw + yaw, Kind.SOLID if is_roof else box.kind)


def summary(results: list[Fitted], boxes: int | None = None) -> str:
    count = sum(len(result.boxes) for result in results) if boxes is None else boxes
    leak, phantom = np.mean([result.score for result in results], axis=0)
    return f"{count} box{'' if count == 1 else 'es'}, leak {leak:.1%}, phantom {phantom:.1%}"
