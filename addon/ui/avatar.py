"""The warning that the avatar does not suit the models."""

from bpy.types import UILayout

from ..checks.suitability import PRESET_NAMES
from ..scene.editing import avatar_watch
from ..scene.stored import Context
from .widgets import paragraph


def draw_warning(layout: UILayout, context: Context) -> None:
    if misfit := avatar_watch.warning(context.scene):
        box = layout.box()
        box.label(text="Wrong avatar?", icon="ERROR")
        paragraph(box, context, f"{misfit.message}.", indent=12)
        if misfit.preset:
            text = f"Use {PRESET_NAMES[misfit.preset]}"
            box.operator("bunker.use_avatar", text=text).preset = misfit.preset
