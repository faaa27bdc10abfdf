"""The Auto-Fit button."""

from typing import Any

from ..core.jobs import Job
from ..scene.autofit import refit
from .create import selected_pieces
from .working import Working

# What the last fit in each scene said, by session_uid. The panel shows it.
last_report: dict[int, list[str]] = {}


class BUNKER_OT_auto_fit(Working):
    """Give each selected piece a few tagged boxes that leave its doors and slits open"""

    bl_idname = "bunker.auto_fit"
    bl_label = "Auto-Fit"

    def work(self, context: Any) -> Job[str]:
        scene = context.scene
        _, report = yield from refit(scene, selected_pieces(context, with_joined=True))
        last_report[scene.session_uid] = report
        self.warn(report[1:])
        return f"Fitted {report[0]}"


CLASSES = (BUNKER_OT_auto_fit,)
