"""Summits: the few boxes of a rock end well under its top, which is where shots come closest."""

import numpy as np

from ..core.avatar import Avatar
from ..core.editing import resized
from ..core.ties import snapped
from ..core.triangles import sample
from .propose import Proposal

_SUMMIT = 0.33  # eye heights below the top: a lower box may be a step on the way up
_GRAZED = 0.2  # radii of rock that stay above a box, or its corners would stop too many shots
_OVERHANG = 2  # tolerances: what is higher above a box does not rest on it


def up_to_summits(proposal: Proposal, triangles: np.ndarray, avatar: Avatar) -> Proposal:
    """Each high box rises toward the model's highest point over it, that no higher box is under."""
    boxes, tolerance = list(proposal.boxes), proposal.tolerance
    points = sample(triangles, tolerance / 2).points
    tops = np.array([box.span()[1][1] for box in boxes])
    lowest, left = points[:, 1].max() - _SUMMIT * avatar.eye, _GRAZED * avatar.radius
    for row in np.argsort(-snapped(tops), kind="stable"):
        box = boxes[row]
        is_over = (np.abs(box.local(points)) < box.size / 2)[:, ::2].all(axis=1)
        by, points = points[is_over, 1].max(initial=-np.inf) - tops[row], points[~is_over]
        if tops[row] > lowest and left < by < _OVERHANG * tolerance:
            boxes[row] = resized(box, 1, 1, box.size[1] + by - left)
    return proposal._replace(boxes=boxes)
