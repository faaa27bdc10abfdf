"""The scene's rules in the panel."""

from ..scene import rule_list
from ..scene.reading import cache
from ..scene.stored import Context, settings_of
from .widgets import Panel, paragraph


class BUNKER_PT_rules(Panel):
    bl_label = "Rules"
    bl_parent_id = "BUNKER_PT_fit"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, layer, rules = self.layout, context.view_layer, rule_list.rules_of(context.scene)
        unmatched = []
        if not rules:
            paragraph(layout, context, "Say which materials or objects are sky, water or fence.")
        elif cache.for_drawing(layer):
            unmatched = cache.memo(layer, "rules", lambda: rule_list.unmatched(rules), rules)
        for index, stored in enumerate(settings_of(context.scene).rules):
            row = layout.split(factor=0.52, align=True)
            row.prop(stored, "pattern", text="", placeholder="Name")
            row = row.row(align=True)
            row.prop(stored, "meaning", text="")
            row.operator("bunker.remove_rule", text="", icon="X").index = index
            if rules[index].pattern and rules[index] in unmatched:
                layout.label(text="Nothing has that name", icon="ERROR")
        layout.operator("bunker.add_rule", icon="ADD")
