"""The findings that the designer has accepted, which the scene keeps."""

import json
import math
from typing import Any

from bpy.types import Scene

from ..checks.finding import Finding
from ..core.level import Level
from .editing.journal import assign
from .stored import settings_of

_SAME_PLACE = 0.25  # radii: a finding this near to an accepted one is that one


def _record(finding: Finding, level: Level) -> list[Any]:
    return [
        finding.code,
        sorted(level.names[row] for row in finding.rows) or [finding.piece],
        finding.point,
    ]


def accepted(scene: Scene) -> list[Any]:
    try:
        return [
            [code, names, point]
            for code, names, point in json.loads(settings_of(scene).accepted or "[]")
        ]
    except (ValueError, TypeError):
        return []


def accept(scene: Scene, finding: Finding, level: Level) -> None:
    code, names, point = _record(finding, level)
    # A piece may be a whole level, whose other places are not meant by this.
    names = names if finding.rows or code == "stale" else [""]
    assign(settings_of(scene), accepted=json.dumps([*accepted(scene), [code, names, point]]))


def unaccepted(scene: Scene, findings: list[Finding], level: Level) -> list[Finding]:
    """An acceptance outlasts renaming the boxes, or moving them, but not both."""
    records, near = accepted(scene), settings_of(scene).radius * _SAME_PLACE

    def is_accepted(code: str, names: list[str], point: Any) -> bool:
        alike = (record for record in records if record[0] == code)
        return any(
            (old == names and any(names)) or math.dist(at, point) < near for _, old, at in alike
        )

    return [
        finding for finding in findings if not records or not is_accepted(*_record(finding, level))
    ]
