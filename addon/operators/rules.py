"""Adding and removing the scene's rules."""

from bpy.props import EnumProperty, IntProperty, StringProperty

from ..core.errors import BadInput
from ..fitting.rules import Rule
from ..scene import rule_list
from ..scene.reading import cache
from ..scene.stored import Context, is_collider, settings_of
from .base import Operator


class BUNKER_OT_add_rule(Operator):
    """Say what a material or an object is, for every fit and check. The rule starts with the \
active model's active material, or else its name"""

    bl_idname = "bunker.add_rule"
    bl_label = "Add Rule"

    pattern: StringProperty(**rule_list.PATTERN, options={"SKIP_SAVE"})
    meaning: EnumProperty(**rule_list.MEANING, options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        obj = context.view_layer.objects.active
        if obj and not is_collider(obj) and not self.properties.is_property_set("pattern"):
            self.pattern = (obj.active_material or obj).name
        rules = rule_list.rules_of(context.scene)
        rule_list.store(context.scene, [*rules, Rule(self.pattern, self.meaning)])
        cache.redraw()  # Blender does not report that a list has changed


class BUNKER_OT_remove_rule(Operator):
    """Remove this rule"""

    bl_idname = "bunker.remove_rule"
    bl_label = "Remove Rule"
    bl_options = {"UNDO"}

    index: IntProperty(name="Index", description="Its place in the list, from 0", min=0)

    def run(self, context: Context) -> None:
        if self.index >= len(rules := settings_of(context.scene).rules):
            raise BadInput(f"There is no rule at index {self.index}. The scene has {len(rules)}")
        rules.remove(self.index)
        cache.redraw()


CLASSES = BUNKER_OT_add_rule, BUNKER_OT_remove_rule
