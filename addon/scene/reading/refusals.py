"""Why a box cannot be exported, in words, and what can be done about it."""

from typing import NamedTuple

from ...core.errors import BadInput
from ...core.upright import Fault

_CAUSES = {
    Fault.NOT_A_BOX: "is no longer a box: it was edited or joined. Undo that, or enclose it",
    Fault.TILTED: "is tilted, and boxes only turn about Z. Stand it upright, or enclose it",
    Fault.SHEARED: "is sheared, as by an unevenly scaled parent. Even that out, or enclose it",
    Fault.FLAT: "has a size of zero. Give it some thickness",
    Fault.NOT_FINITE: "has a position or size that is not a usable number. Reset its transform",
    Fault.MODIFIED: "is changed by a modifier or shape key. Remove that, or enclose it",
    Fault.ON_ITS_SIDE: "is a Ramp that lies on its side. Turn it back, or stand it upright",
    Fault.BAD_EXTRA: "has Extra Fields that are not a JSON object. Correct or clear them",
    Fault.REALIZED: (
        "merges colliders into its own mesh. Remove Realize Instances, and turn on As Instance "
        "in Object Info"
    ),
}
_FIXES = {
    Fault.NOT_A_BOX: ("ENCLOSE",),
    Fault.TILTED: ("UPRIGHT", "ENCLOSE"),
    Fault.ON_ITS_SIDE: ("UPRIGHT",),
    Fault.SHEARED: ("ENCLOSE",),
    Fault.FLAT: ("ENCLOSE",),
    Fault.MODIFIED: ("ENCLOSE",),
}
_EFFECTS = {Fault.TILTED: "tilts", Fault.ON_ITS_SIDE: "tilts", Fault.SHEARED: "shears"}


class Refusal(NamedTuple):
    fault: Fault
    message: str
    uid: int = 0  # the session_uid of the object to select and fix
    fixes: tuple[str, ...] = ()


def refusal(fault: Fault, name: str, uid: int, fixable: bool = False) -> Refusal:
    return Refusal(
        fault, f'"{name}" {_CAUSES[fault]}', uid, _FIXES.get(fault, ()) if fixable else ()
    )


def placed_badly(fault: Fault, name: str, placer: str, uid: int) -> Refusal:
    """A sound collider that an instance tilts, shears or flattens."""
    effect = _EFFECTS.get(fault, "distorts")
    advice = "Turn the instance about Z only, and scale it evenly"
    return Refusal(fault, f'"{placer}" {effect} the collider "{name}". {advice}', uid)


def raise_any(refusals: list[Refusal]) -> None:
    if refusals:
        lines = [refusal.message for refusal in refusals[:20]]
        if len(refusals) > len(lines):
            lines.append(f"and {len(refusals) - len(lines)} more")
        raise BadInput("\n".join(lines))
