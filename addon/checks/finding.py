"""What a check reports, and the fix that it offers."""

from dataclasses import dataclass, field
from typing import Any

from ..core.avatar import Point
from ..core.level import DECIMALS, Box, Level
from ..core.witness import Witness

# In order of precedence: where two findings are about the same boxes, the earlier one stands.
SEVERITIES = {
    "refused": "error",
    "seam": "error",
    "trap": "error",
    "floor-gap": "error",
    "tunnel": "error",
    "cut-off": "error",
    "sealed-opening": "error",
    "report": "warning",
    "units": "warning",
    "stale": "warning",
    "steep-steps": "warning",
    "narrow-gap": "warning",
    "snag": "warning",
    "low-ceiling": "warning",
    "thrown": "warning",
    "low-wall": "warning",
    "shoot-through": "warning",
    "invisible-wall": "warning",
    "uncovered": "warning",
    "redundant": "info",
    "unreachable": "info",
    "unchecked": "info",
}


@dataclass(frozen=True)
class Fix:
    label: str
    changes: dict[int, Box | None] = field(default_factory=dict)  # by row; None deletes
    leader: Box | None = None  # a new box, to be listed before all others


CUT_OPENING = Fix("Cut Opening")  # as the model has it, where the witness meets the boxes


@dataclass(frozen=True, eq=False)
class Finding:
    code: str
    message: str
    rows: tuple[int, ...]
    point: Point
    witness: Witness | None = None
    fix: Fix | None = None
    piece: str = ""  # the model that it is about
    beyond: Point | None = None  # where the player was kept from going
    demoted: bool = False  # an error that could not be shown happening
    is_reason: bool = False  # for a bad verdict

    @property
    def severity(self) -> str:
        return "warning" if self.demoted else SEVERITIES[self.code]

    def to_json(self, level: Level) -> dict[str, Any]:
        return {
            "code": self.code,
            "severity": self.severity,
            "message": self.message,
            "boxes": [int(level.entries[row]) for row in self.rows],
            "point": [round(value, DECIMALS) + 0 for value in self.point],
            "witness": self.witness and self.witness.to_json(),
        } | ({"piece": self.piece, "reason": True} if self.is_reason else {})
