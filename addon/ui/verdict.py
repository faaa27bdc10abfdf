"""The verdict in the panel, with its worst reasons to click."""

from bpy.types import UILayout

from ..scene import results, verdicts
from ..scene.reading import cache
from ..scene.stored import Context
from .problems import draw_finding
from .widgets import paragraph

_MOST_SHOWN = 3  # the rest are under Problems


def draw_verdict(layout: UILayout, context: Context) -> None:
    scene, layer = context.scene, context.view_layer
    if (judged := verdicts.standing(layer, cache.for_drawing(layer))) is None:
        return
    if verdict := judged.as_accepted(scene):
        column = layout.column()
        column.alert = not verdict.is_good
        paragraph(column, context, verdict.text(len(judged.level)))
        if judged.is_partial:
            paragraph(layout.column(), context, "Only the pieces just fitted were tried.")
            layout.operator("bunker.check", text="Check the Whole Level")
        report, column = results.of(scene).report, layout.column(align=True)
        for reason in verdict.reasons[:_MOST_SHOWN]:
            if report and reason in report.listed(scene):
                draw_finding(column, context, report, report.listed(scene).index(reason))
    for warning in judged.warnings_for(scene)[:_MOST_SHOWN]:
        paragraph(layout.column(), context, warning)
