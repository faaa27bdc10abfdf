"""Ways between two boxes that look passable, and are too narrow."""

from collections.abc import Iterator

import numpy as np

from ..core.witness import point_of
from ..simulation.bodies import UP
from .box_gaps import Gap, gaps
from .finding import Finding
from .probe import Probe

LOOKS_PASSABLE = 0.75  # in radii
_JAMB = 0.75  # eye heights: a lower box is no side of a doorway
_JUST_FITS, _EASILY_FITS = 0.49, 0.35  # of a gap's width: radii of bodies that pass it
_LONGEST_APPROACH = 30  # radii
_RECENT = 400  # ends of the doorways found last, which a new one is compared with


def narrow_gaps(probe: Probe) -> Iterator[Finding | None]:
    r = probe.avatar.radius
    seen: list[np.ndarray] = []
    for gap, feet in _doorways(probe):
        yield None
        both = [gap.a, gap.b]
        if probe.is_free(feet, _JUST_FITS * gap.width)[0]:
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


def _doorways(probe: Probe) -> list[tuple[Gap, np.ndarray]]:
    """The narrow gaps that have a floor between two jambs, each with that place."""
    avatar, r = probe.avatar, probe.avatar.radius
    pairs = probe.pairs(
        probe.pushes & (probe.level.sizes[:, 1] >= _JAMB * avatar.eye - avatar.eye / 2), 2 * r
    )
    if not (found := gaps(probe, pairs, LOOKS_PASSABLE * r, 2 * r - avatar.stuck)):
        return []
    a, b, _, middles, *_ = map(np.array, zip(*found))
    at, heights, _, standable = probe.surfaces(middles)
    feet = middles[at] + UP * heights[:, None]
    bottoms, tops = (
        np.maximum(probe.low[a, 1], probe.low[b, 1]),
        np.minimum(probe.high[a, 1], probe.high[b, 1]),
    )
    good = (
        standable
        & (bottoms[at] - heights <= avatar.eye / 2)
        & (tops[at] - heights >= _JAMB * avatar.eye)
    )
    good[good] = probe.is_free(feet[good], _JUST_FITS * LOOKS_PASSABLE * r) & probe.is_in_play(
        feet[good]
    )
    return [(found[at[n]], feet[n]) for n in np.flatnonzero(good)]
