"""Whether an avatar is the size that a model was built for."""

from typing import NamedTuple

import numpy as np

from ..core.avatar import METRIC, PRESETS, Avatar
from .proportions import Proportions, measure

PRESET_NAMES = {"GAME": "Reference Game", "METRIC": "Person in Metres"}


class _Range(NamedTuple):
    """In eye heights. Between a limit and what is usual, a height says nothing either way."""

    lowest: float
    usual_from: float
    usual_to: float
    highest: float


# The surest sign comes first.
_RANGES = {
    "doors": _Range(1.0, 1.15, 3.0, 4.0),  # no way through, up to a person's door in game units
    "storeys": _Range(1.0, 1.2, 3.0, 30.0),  # no room to stand, up to more than any hall
    "steps": _Range(0.04, 0.06, 0.25, 1.0),  # lower than any stair, up to what nobody can climb
    "stairs": _Range(0.42, 0.55, 1.5, np.inf),  # their width: narrower than any that is built
    "ceilings": _Range(1.0, 1.2, 3.0, np.inf),  # the highest of all leaves no room to stand
    "ramps": _Range(0.55, 0.55, 3.0, np.inf),  # the widest of all is narrower than the shoulders
}
_SURE = "doors", "storeys", "steps"  # the others have look-alikes, and never overrule these
_GRAND = 3  # a high door stops nobody, so it takes this many to outweigh a usual one
_MANY = 1 / 3  # of them all: fewer low ones are hatches and crawlways
_USUAL_DOOR = 1.3  # eye heights
_UNITS = 1.0, 0.01, 0.0254, 0.001  # in metres: what levels are modelled in


class Misfit(NamedTuple):
    measured: str  # what is wrong, with no full stop
    preset: str | None  # the key in PRESETS that suits the model as it is
    scale: float  # what to multiply the model by, to keep the avatar

    @property
    def message(self) -> str:
        """For Blender."""
        choose = f"Use the avatar {PRESET_NAMES[self.preset]}, or scale" if self.preset else "Scale"
        return f"{self.measured}. {choose} the level by {self.scale:g}"

    def for_command(self, scaled_by: float = 1.0) -> str:
        """`scaled_by` is the --scale that the triangles already have."""
        choose = f"--avatar {self.preset.lower()} or " if self.preset else ""
        return f"{self.measured}. Try {choose}--scale {self.scale * scaled_by:.3g}"


def misfit(triangles: np.ndarray, avatar: Avatar, climb: float = 0.0) -> Misfit | None:
    """None if the avatar suits, or if the model has nothing to tell by. A ceiling that is lower
    than the height which it is known to `climb` may be the underside of a deck."""
    found = measure(triangles)
    return judge(found._replace(ceilings=found.ceilings[found.ceilings > climb]), avatar)


def judge(proportions: Proportions, avatar: Avatar) -> Misfit | None:
    heights, eye = proportions._asdict(), avatar.eye
    votes = {name: _vote(name, heights[name], eye) for name in _RANGES}
    sign = next((name for name, vote in votes.items() if vote), None)
    if sign is None or votes[sign] == "usual":
        return None
    limits, own = _RANGES[sign], heights[sign]
    is_low = votes[sign] == "low"
    height = float(
        np.median(own[own < limits.lowest * eye if is_low else own > limits.highest * eye])
    )

    def suits(other_eye: float, *names: str) -> bool:
        return all(_vote(n, heights[n], other_eye) in ("usual", None) for n in names)

    def is_cure(other_eye: float) -> bool:
        """It must not spoil what suits now: a great gate with ordinary steps is no mistake."""
        usual = (name for name in _SURE if votes[name] == "usual")
        return (other_eye < eye) == is_low and suits(other_eye, sign, *usual)

    preset = next((key for key, other in PRESETS.items() if is_cure(other.eye)), None)
    eyes = [PRESETS[preset].eye] if preset else [METRIC.eye / metres for metres in _UNITS]
    # It takes both doors and rooms to claim a unit that nobody uses.
    if sign == "doors" and _vote("storeys", proportions.storeys, height / _USUAL_DOOR) == "usual":
        eyes.append(height / _USUAL_DOOR)
    if (right := next(filter(is_cure, eyes), None)) is None:
        return None
    size, small = ("wide", "narrow") if sign in ("stairs", "ramps") else ("high", "low")
    measured = (
        f"The {sign} are about {_short(height):g} {size}, "
        f"{f'too {small}' if is_low else 'far too high'} for an eye height of {eye:g}"
    )
    return Misfit(measured, preset, _short(eye / right))


def _vote(name: str, heights: np.ndarray, eye: float) -> str | None:
    """Whether these are "low", "usual" or "high" for that eye, if they tell."""
    limits, eyes = _RANGES[name], heights / eye
    usual = ((eyes >= limits.usual_from) & (eyes <= limits.usual_to)).sum()
    low, high = (eyes < limits.lowest).sum(), (eyes > limits.highest).sum()
    if high > max(_GRAND * usual, low):
        return "high"
    if low > max(usual, len(eyes) * _MANY):
        return "low"
    return "usual" if usual else None


def _short(value: float) -> float:
    return float(f"{value:.3g}")
