"""A scene's last verdict, which stands only as long as its boxes, models and avatar do."""

from typing import Any

import numpy as np
from bpy.types import Object, ViewLayer

from ..checks.judge.verdict import Verdict
from ..core.kinds import Kind
from ..core.level import Level
from . import reports, results
from .reading import cache, markers, pieces
from .reading.snapshot import Snapshot
from .reports import Judged
from .stored import scene_of


def _models(view_layer: ViewLayer, snapshot: Snapshot) -> Any:
    """Equal for as long as no model, rule, Ground or spawn has changed. Hiding one is no change."""
    table, found = snapshot.table, []
    for role in ("NONE", "GROUND"):
        objects = [table.objects[row] for row in snapshot.roles[role] if not table.kinds[row]]
        shapes = pieces.shapes(view_layer, [obj for obj in objects if not pieces.is_group(obj)])
        found.append(sorted(np.vstack(own[1:]).round(4).tobytes() for own in shapes.values()))
        found.append(
            sorted(str(o).encode() for o in pieces.rule_marks(view_layer, objects).values())
        )
    return found, sorted(spawn.feet for spawn in markers.find(snapshot, "SPAWN"))


def record(
    view_layer: ViewLayer,
    verdict: Verdict | None,
    level: Level,
    warnings: list[str],
    is_partial: bool = False,
) -> None:
    scene, snapshot = scene_of(view_layer), cache.current(view_layer)
    own, inputs = results.of(scene), reports.inputs_of(scene)
    own.judged = None
    if verdict or warnings:
        models, limits = _models(view_layer, snapshot), reports.limits_of(scene)
        own.judged = Judged(
            verdict, level, warnings, snapshot.level, inputs, models, is_partial, limits
        )


def has_others(view_layer: ViewLayer, colliders: list[Object]) -> bool:
    """Whether the level has any boxes but theirs. Instances of them are others too."""
    snapshot, own = cache.current(view_layer), set(colliders)
    roots = np.unique(snapshot.roots[snapshot.level.kinds != Kind.TRIGGER])
    return any(snapshot.table.objects[row] not in own for row in roots)


def look_again(view_layer: ViewLayer) -> None:
    """At the models, which may not be read during a redraw."""
    if judged := results.of(scene_of(view_layer)).judged:
        judged.has_its_models = judged.models == _models(view_layer, cache.current(view_layer))


def standing(view_layer: ViewLayer, snapshot: Snapshot | None) -> Judged | None:
    scene = scene_of(view_layer)
    judged = results.of(scene).judged
    if not (snapshot and judged and judged.has_its_models) or judged.inputs != reports.inputs_of(
        scene
    ):
        return None
    return None if reports.has_changed(view_layer, judged.boxes, snapshot.level) else judged


def text(view_layer: ViewLayer) -> str:
    """The verdict and the fit's warnings, or nothing once they are withdrawn."""
    if results.of(scene := scene_of(view_layer)).judged is None:
        return ""
    look_again(view_layer)
    if (judged := standing(view_layer, cache.current(view_layer))) is None:
        return ""
    verdict, warnings = judged.as_accepted(scene), judged.warnings_for(scene)
    return "\n".join([*([verdict.text(len(judged.level))] if verdict else []), *warnings])
