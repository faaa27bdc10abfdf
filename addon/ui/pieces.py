"""The pieces in the panel: the last fit, what is out of date, and how each is fitted."""

from bpy.types import Object, UILayout

from ..scene import results
from ..scene.declarations import DETAIL_ITEMS, FIT_ITEMS
from ..scene.editing import watch
from ..scene.editing.freshness import EXCUSABLE, REASONS, SURPLUS, Stale
from ..scene.stored import Context, tags
from .budget import draw_excess
from .verdict import draw_verdict
from .widgets import paragraph

_MOST_LISTED = 4


def draw_state(layout: UILayout, context: Context) -> None:
    stale = watch.listed(context.scene)
    if not stale:  # otherwise the last fit is no longer true
        draw_verdict(layout, context)
        if results.of(context.scene).is_limited:
            paragraph(layout, context, "Only what can be reached from the Spawns is fitted.")
        draw_excess(layout, context)
        return
    box = layout.box()
    box.label(text=f"{len(stale):,} out of date", icon="ERROR")
    if any(item.reason == "SPAWNS" for item in stale):
        paragraph(
            box,
            context,
            "Only what can be reached from the Spawns is fitted, and they have changed.",
            indent=12,
        )
    edited = [item for item in stale if item.is_edited]
    if len(edited) < len(stale):
        box.operator("bunker.refit_changed", icon="FILE_REFRESH")
    if any(item.reason == "GONE" for item in stale):
        box.operator("bunker.keep_colliders", text="Keep Boxes of Deleted").which = "GONE"
    if sum(item.reason in EXCUSABLE for item in edited) > 1:
        box.operator("bunker.keep_colliders", text="Keep Boxes of Unseen").which = "UNSEEN"
    for item in edited[:_MOST_LISTED]:
        _draw_choice(box, context, item)


def _draw_choice(layout: UILayout, context: Context, item: Stale) -> None:
    question = "Keep it so?" if item.reason in (*EXCUSABLE, "NEW") else "Keep your edits?"
    paragraph(layout, context, f"{item.name} {REASONS[item.reason]}. {question}", indent=12)
    row = layout.row(align=True)
    row.operator("bunker.keep_colliders").uid = item.uid
    text = (
        "Remove" if item.reason in SURPLUS else "Move Along" if item.reason == "APART" else "Refit"
    )
    button = row.operator("bunker.refit", text=text)
    button.uid, button.keep_edits = item.uid, True


def draw_fit(layout: UILayout, piece: Object) -> None:
    """The buttons show the active piece, and set all that are selected."""
    column = layout.column(align=True)
    grid = column.grid_flow(row_major=True, columns=2, align=True)
    for mode, label, _, _ in FIT_ITEMS:
        grid.operator(
            "bunker.set_fit", text=label, depress=tags(piece).bunker_fit == mode
        ).mode = mode
    if tags(piece).bunker_fit == "AUTO":
        row = column.row(align=True)
        for detail, label, _, _ in DETAIL_ITEMS:
            button = row.operator(
                "bunker.set_fit", text=label, depress=tags(piece).bunker_detail == detail
            )
            button.mode, button.detail = "AUTO", detail
