"""One list for what stops the export and what Check Level found."""

from typing import Any, cast

import bpy
from bpy.types import UILayout

from ..scene import reports, results
from ..scene.editing import watch
from ..scene.reading import cache
from ..scene.reading.refusals import Refusal
from ..scene.stored import Context, settings_of
from .widgets import Panel, paragraph

_PAGE = 8
_FIX_LABELS = {"UPRIGHT": "Stand Upright", "ENCLOSE": "Enclose"}
_ICONS: dict[str, Any] = {"error": "CANCEL", "warning": "ERROR", "info": "INFO"}


class BUNKER_PT_problems(Panel):
    bl_label = "Problems"
    bl_parent_id = "BUNKER_PT_test"

    @classmethod
    def poll(cls, context: Context) -> bool:
        snapshot = cache.for_drawing(context.view_layer)
        return bool(snapshot and snapshot.refusals) or results.of(context.scene).report is not None

    def draw(self, context: Context) -> None:
        layout = self.layout
        if (snapshot := cache.for_drawing(context.view_layer)) is None:
            return
        refusals, report = snapshot.refusals, results.of(context.scene).report
        findings = report.listed(context.scene) if report else []
        count = len(refusals) + len(findings)
        if report and not reports.is_current(context.view_layer, report, snapshot):
            paragraph(layout, context, "The level or the avatar has changed since the check.")
        elif report and report.source:
            paragraph(layout, context, f"{report.source}. Check Level looks for more.")
        elif not count and watch.listed(context.scene):
            paragraph(layout, context, "Some pieces have changed since the check.")
        elif not count:
            layout.label(text="None found", icon="CHECKMARK")
        pages = -(-count // _PAGE)
        first = _PAGE * max(min(cast(Any, context.window_manager).bunker_page, pages) - 1, 0)
        column = layout.column(align=True)
        for index in range(first, min(first + _PAGE, count)):
            if index < len(refusals):
                _draw_refusal(column.box(), context, refusals[index])
            elif report:
                draw_finding(column, context, report, index - len(refusals))
        if sum(finding.fix is not None for finding in findings) > 1:
            layout.operator("bunker.fix_all")
        if pages > 1:
            layout.prop(context.window_manager, "bunker_page", text=f"Page (of {pages})")
        if settings_of(context.scene).accepted:
            layout.operator("bunker.clear_accepted", text="Forget Accepted")


def _draw_refusal(layout: UILayout, context: Context, refusal: Refusal) -> None:
    if refusal.uid:
        layout.operator(
            "bunker.reveal", text="Cannot be exported", icon=_ICONS["error"]
        ).uid = refusal.uid
    paragraph(layout, context, refusal.message, indent=12)
    row = layout.row(align=True)
    for fix in refusal.fixes:
        mend = row.operator("bunker.mend", text=_FIX_LABELS[fix])
        mend.fix, mend.uid = fix, refusal.uid


def draw_finding(layout: UILayout, context: Context, report: reports.Report, index: int) -> None:
    finding = report.listed(context.scene)[index]
    about = report.level.names[finding.rows[0]] if finding.rows else finding.piece
    title = finding.code.replace("-", " ").capitalize() + (f": {about}" if about else "")
    chosen, icon = report.shown is finding, _ICONS[finding.severity]
    layout.operator(
        "bunker.show_finding", text=title, icon=icon, depress=chosen, translate=False
    ).index = index
    if chosen:
        box = layout.box()
        paragraph(box, context, finding.message + ".", indent=12)
        row = box.row(align=True)
        if finding.witness:
            row.operator("bunker.preview", text="Replay").replay = True
        if finding.fix:
            row.operator("bunker.fix_finding", text=finding.fix.label).index = index
        row.operator("bunker.accept_finding", text="Accept").index = index


def add_properties() -> None:
    manager: Any = bpy.types.WindowManager
    manager.bunker_page = bpy.props.IntProperty(
        name="Page", description="Which page of problems to show", default=1, min=1
    )


def remove_properties() -> None:
    delattr(bpy.types.WindowManager, "bunker_page")
