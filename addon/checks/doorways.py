"""Ways between two boxes that look passable, and are too narrow."""

from collections.abc import Iterator

import numpy as np

from ..core.witness import point_of
from .box_gaps import gaps
from .finding import Finding
from .probe import Probe

_LOOKS_PASSABLE = 0.75  # in radii
_JAMB = 0.75  # eye heights: a lower box is no side of a doorway
_JUST_FITS, _EASILY_FITS = 0.49, 0.35  # of a gap's width: radii of bodies that pass it
_LONGEST_APPROACH = 30  # radii
_RECENT = 400  # ends of the doorways found last, which a new one is compared with


def narrow_gaps(probe: Probe) -> Iterator[Finding | None]:
    avatar, r = probe.avatar, probe.avatar.radius
    seen: list[np.ndarray] = []
    for gap in gaps(
        probe, probe.pairs(probe.pushes, 2 * r), _LOOKS_PASSABLE * r, 2 * r - avatar.stuck
    ):
        yield None
        both = [gap.a, gap.b]
        for feet in probe.standing(gap.middle)[0]:
            bottom, top = probe.low[both, 1].max() - feet[1], probe.high[both, 1].min() - feet[1]
            if (
                bottom > avatar.eye / 2
                or top < _JAMB * avatar.eye
                or not probe.is_free(feet, _JUST_FITS * gap.width)[0]
            ):
                continue
            far = gap.length / 2 + _LONGEST_APPROACH * r
            ends = [
                probe.approach(feet, gap.along * side, 0, far, _EASILY_FITS * gap.width)
                for side in (-1, 1)
            ]
            if (
                ends[0] is None
                or ends[1] is None
                or any(np.abs(ends[0] - s).max() < r for s in seen[-_RECENT:])
            ):
                continue
            walk = probe.walk(ends[0], feet, ends[1])
            if (probe.path(walk)[-1] - feet) @ gap.along < 0:
                seen += ends  # type: ignore[arg-type]
                message = (
                    f"The way between {probe.quoted(*both)} is {gap.width:.2f} wide, and the "
                    f"player needs {2 * r:.2f}. Widen it, or close it"
                )
                beyond = point_of(ends[1])
                yield Finding("narrow-gap", message, (*both,), point_of(feet), walk, beyond=beyond)
