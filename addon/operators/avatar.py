"""Taking the avatar that suits the level."""

from bpy.props import EnumProperty

from ..checks.suitability import PRESET_NAMES
from ..core.avatar import PRESETS
from ..scene.stored import Context, settings_of
from .base import Operator


class BUNKER_OT_use_avatar(Operator):
    """Give the avatar the size and speed of this preset. The models stay as they are"""

    bl_idname = "bunker.use_avatar"
    bl_label = "Use Avatar"
    bl_options = {"UNDO"}

    preset: EnumProperty(
        name="Preset",
        description="The avatar to take",
        items=[(key, name, f"Eye height {PRESETS[key].eye}") for key, name in PRESET_NAMES.items()],
    )

    def run(self, context: Context) -> str:
        settings_of(context.scene).preset = self.preset
        return f"The avatar is now {PRESET_NAMES[self.preset]}"


CLASSES = (BUNKER_OT_use_avatar,)
