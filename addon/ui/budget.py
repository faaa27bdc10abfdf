"""The level's entries against its budget, and the pieces by what they cost."""

from bpy.types import UILayout

from ..scene import results
from ..scene.editing.budget import Cost
from ..scene.stored import Context, settings_of
from .widgets import Panel

_WHEN_OVER = 3  # pieces that are shown without unfolding the panel


def _draw_costs(layout: UILayout, costs: list[Cost]) -> None:
    column = layout.column(align=True)
    for uid, name, entries in costs:
        row = column.split(factor=0.75, align=True)
        row.operator("bunker.reveal", text=name, translate=False).uid = uid
        number = row.row()
        number.alignment = "RIGHT"
        number.label(text=f"{entries:,}")


def draw_excess(layout: UILayout, context: Context) -> None:
    entries, dearest = results.of(context.scene).costs
    if (excess := entries - settings_of(context.scene).budget) > 0:
        box = layout.box()
        box.label(text=f"{excess:,} over the budget", icon="ERROR")
        _draw_costs(box, dearest[:_WHEN_OVER])
        box.operator("bunker.fit_to_budget")


class BUNKER_PT_budget(Panel):
    bl_label = ""
    bl_parent_id = "BUNKER_PT_fit"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header(self, context: Context) -> None:
        entries, budget = results.of(context.scene).costs.entries, settings_of(context.scene).budget
        self.layout.alert = entries > budget
        self.layout.label(text=f"Budget: {entries:,} of {budget:,} entries")

    def draw(self, context: Context) -> None:
        self.layout.prop(settings_of(context.scene), "budget")
        self.layout.prop(settings_of(context.scene), "fit_to_budget")
        _draw_costs(self.layout, results.of(context.scene).costs.dearest)
