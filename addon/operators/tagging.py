"""Operators that tag, select, hide and mend colliders."""

import json
from typing import Any

from bpy.props import BoolProperty, EnumProperty, IntProperty
from bpy.types import Object, ViewLayer

from ..core.errors import BadInput
from ..core.extras import extra_fields
from ..core.kinds import DESCRIPTIONS, Kind
from ..scene.declarations import KIND_ITEMS, MESH_ROLE_ITEMS
from ..scene.editing import colliders, convert
from ..scene.editing.journal import assign
from ..scene.stored import Context, is_collider, is_ramp, tags
from ..viewport import view
from .base import (
    OnColliders,
    Operator,
    chosen_colliders,
    counted,
    object_by_uid,
    select_only,
    tooltip,
)
from .create import kind_property

_KIND_OR_ALL = [("ALL", "All", "Every kind", 0), *KIND_ITEMS]

_NO_MODEL = "Select some models first"


def _of_kind(view_layer: ViewLayer, kind: str) -> list[Object]:
    view_layer.update()
    found = [obj for obj in view_layer.objects if is_collider(obj)]
    return [obj for obj in found if kind in ("ALL", tags(obj).bunker_kind)]


def retag(obj: Object, kind: str) -> None:
    """Also forgets an imported kind that the game does not know, such as "ramp"."""
    assign(obj, bunker_kind=kind)
    try:
        fields = extra_fields(tags(obj).bunker_extra)
    except ValueError:
        return  # the export refuses it by name
    if fields.pop("kind", None):
        assign(obj, bunker_extra=json.dumps(fields) if fields else "")


class BUNKER_OT_set_kind(OnColliders):
    """Tag the selected colliders, or those of the selected pieces"""

    bl_idname = "bunker.set_kind"
    bl_label = "Set Collider Kind"

    kind: kind_property()

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        kind = Kind[properties.kind]
        return f"Tag the selection as {kind.label}. {DESCRIPTIONS[kind]}"

    def run(self, context: Context) -> str:
        chosen = chosen_colliders(context)
        if ramp := next(filter(is_ramp, chosen), None):
            why = f'"{ramp.name}" is a Ramp, which chooses the kinds of its own boxes'
            if not (chosen := [obj for obj in chosen if not is_ramp(obj)]):
                raise BadInput(f"{why}. Select a box")
            self.caution(f"{why}, so it was left")
        colliders.require_local(chosen)
        for obj in chosen:
            retag(obj, self.kind)
        return f"Tagged {counted(len(chosen))} as {Kind[self.kind].label}"


class BUNKER_OT_set_role(Operator):
    """Mark the selected models as ordinary, as ground or as decoration"""

    bl_idname = "bunker.set_role"
    bl_label = "Mark Models"
    with_no_selection = _NO_MODEL

    role: EnumProperty(name="Role", description="What the models are", items=MESH_ROLE_ITEMS)

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return tooltip(MESH_ROLE_ITEMS, properties.role)

    def run(self, context: Context) -> None:
        roles = {item[0] for item in MESH_ROLE_ITEMS}
        models = [obj for obj in context.selected_objects if not is_collider(obj)]
        models = [obj for obj in models if tags(obj).bunker_role in roles]
        if not models:
            raise BadInput(_NO_MODEL)
        colliders.require_local(models)
        for obj in models:
            assign(obj, bunker_role=self.role)


class BUNKER_OT_select_kind(Operator):
    """Select the visible colliders of this kind"""

    bl_idname = "bunker.select_kind"
    bl_label = "Select Colliders"

    kind: EnumProperty(name="Kind", description="Which to select", items=_KIND_OR_ALL)

    def run(self, context: Context) -> str:
        found = [obj for obj in _of_kind(context.view_layer, self.kind) if obj.visible_get()]
        select_only(context.view_layer, found)
        return f"Selected {counted(len(found))}"


class BUNKER_OT_show(Operator):
    """Show or hide colliders of this kind in the viewport. Hidden ones are still exported"""

    bl_idname = "bunker.show"
    bl_label = "Show or Hide Colliders"

    kind: EnumProperty(name="Kind", description="Which to show or hide", items=_KIND_OR_ALL)
    show: BoolProperty(name="Show", description="Off hides them", default=True)

    def run(self, context: Context) -> None:
        for obj in _of_kind(context.view_layer, self.kind):
            obj.hide_set(not self.show)


class BUNKER_OT_reveal(Operator):
    """Select this object and bring it into view"""

    bl_idname = "bunker.reveal"
    bl_label = "Select and Frame"
    bl_options = {"UNDO", "INTERNAL"}

    uid: IntProperty(description="The object's session_uid")

    def run(self, context: Context) -> str | None:
        obj = object_by_uid(self.uid)
        if obj not in set(context.view_layer.objects):
            where = obj.users_collection[0].name if obj.users_collection else "no collection"
            raise BadInput(f'"{obj.name}" is in "{where}". Include that in the view layer first')
        obj.hide_set(False)
        select_only(context.view_layer, [obj])
        view.frame(context, obj.matrix_world.translation, max(obj.dimensions.length, 2.0))
        return None if obj.visible_get() else f'"{obj.name}" is hidden in the Outliner'


class BUNKER_OT_mend(Operator):
    """Make a refused collider one that the game can hold"""

    bl_idname = "bunker.mend"
    bl_label = "Mend Collider"
    _FIXES = [
        ("UPRIGHT", "Stand Upright", "Keep its size and middle, and take away the tilt"),
        ("ENCLOSE", "Enclose", "Replace it with the tightest upright box around it"),
    ]

    fix: EnumProperty(name="Fix", description="How to mend it", items=_FIXES)
    uid: IntProperty(
        description="The object's session_uid, or 0 for the selection",
        options={"HIDDEN", "SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return tooltip(cls._FIXES, properties.fix)

    def run(self, context: Context) -> None:
        chosen = [object_by_uid(self.uid)] if self.uid else chosen_colliders(context)
        colliders.require_local(chosen)
        for obj in chosen:
            if obj.type != "MESH" or any(not c.mute and c.influence for c in obj.constraints):
                raise BadInput(f'"{obj.name}" is not a mesh, or a constraint holds it. Replace it')
        for obj in chosen:
            if self.fix == "UPRIGHT" and colliders.cube_of(obj):
                convert.stand_upright(obj)
            else:
                convert.enclose(context.view_layer, obj)


CLASSES = (
    BUNKER_OT_set_kind,
    BUNKER_OT_set_role,
    BUNKER_OT_select_kind,
    BUNKER_OT_show,
    BUNKER_OT_reveal,
    BUNKER_OT_mend,
)
