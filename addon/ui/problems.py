"""The list of what stops the export."""

from typing import Any

from ..scene import cache
from ..scene.refusals import Refusal
from .widgets import Panel, paragraph

_SHOWN = 5
_FIX_LABELS = {"UPRIGHT": "Stand Upright", "ENCLOSE": "Enclose"}


class BUNKER_PT_problems(Panel):
    bl_label = "Problems"

    @classmethod
    def poll(cls, context: Any) -> bool:
        snapshot = cache.for_drawing(context.view_layer)
        return bool(snapshot and snapshot.refusals)

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        snapshot = cache.for_drawing(context.view_layer)
        refusals = snapshot.refusals if snapshot else []
        for refusal in refusals[:_SHOWN]:
            _draw_refusal(layout.box(), context, refusal)
        if len(refusals) > _SHOWN:
            layout.label(text=f"and {len(refusals) - _SHOWN} more")


def _draw_refusal(layout: Any, context: Any, refusal: Refusal) -> None:
    paragraph(layout, context, refusal.message, indent=12)
    if refusal.uid:
        layout.operator("bunker.reveal", icon="RESTRICT_SELECT_OFF").uid = refusal.uid
    row = layout.row(align=True)
    for fix in refusal.fixes:
        mend = row.operator("bunker.mend", text=_FIX_LABELS[fix])
        mend.fix, mend.uid = fix, refusal.uid


CLASSES = (BUNKER_PT_problems,)
