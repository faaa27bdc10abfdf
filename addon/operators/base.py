"""What the operators share."""

import traceback
from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Collection, Object, ViewLayer

from ..core.errors import BadInput, explained
from ..core.level import Box, Level
from ..scene.editing import colliders, generated, watch
from ..scene.editing.journal import Journal
from ..scene.reading import cache
from ..scene.stored import Context, is_collider, tags


class Operator(bpy.types.Operator):
    """Subclasses write `run`, which returns what to report. If it raises, its edits are undone."""

    bl_options = {"REGISTER", "UNDO"}
    modes: tuple[str, ...] = ("OBJECT",)  # empty for any
    with_no_selection = ""  # what to say then, if it needs one

    @classmethod
    def poll(cls, context: Context) -> bool:
        is_in_mode = not cls.modes or context.mode in cls.modes
        if why := cls.lacks(context) if is_in_mode else "Switch to Object Mode first":
            cls.poll_message_set(why)
        return not why

    @classmethod
    def lacks(cls, context: Context) -> str:
        """Why it cannot run, if that can be told at a glance."""
        return (
            cls.with_no_selection if cls.with_no_selection and not context.selected_objects else ""
        )

    def run(self, context: Context) -> str | None:
        raise NotImplementedError

    def execute(self, context: Context) -> set[Any]:
        self.journal = Journal()
        try:
            with self.journal:
                message = self.run(context)
        except Exception as error:
            return self.refuse(error)
        return self.finish(message)

    def finish(self, message: str | None) -> set[Any]:
        self.journal.commit()
        if "UNDO" in self.bl_options:
            cache.clear()  # Blender does not report edits to hidden objects
            watch.expire()
        if message:
            self.report({"INFO"}, message)
        return {"FINISHED"}

    def refuse(self, error: Exception) -> set[Any]:
        if not isinstance(error, BadInput):
            traceback.print_exception(error)
        if "UNDO" in self.bl_options:  # the others edit nothing, but for Auto Refit's own step
            self.journal.roll_back()
            cache.clear()
        self.report({"ERROR"}, explained(error))
        return {"CANCELLED"}

    def caution(self, message: str) -> None:
        self.report({"WARNING"}, message)

    def warn(self, messages: Iterable[str]) -> None:
        for message in messages:
            self.caution(message)


NO_COLLIDER = "Select a collider, or a piece that has some"


class OnColliders(Operator):
    """For those that take the `chosen_colliders`."""

    @classmethod
    def lacks(cls, context: Context) -> str:
        has_any = is_collider(context.view_layer.objects.active) or context.selected_objects
        return "" if has_any else NO_COLLIDER


def tooltip(items: Iterable[tuple[Any, ...]], identifier: str) -> str:
    """An enum item's description, for a button that stands for that item."""
    return next(item[2] for item in items if item[0] == identifier)


def counted(count: int, noun: str = "collider") -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("x") else "s")


def select_only(view_layer: ViewLayer, objects: list[Object]) -> None:
    """The first becomes active."""
    view_layer.update()  # its list of objects lags behind new ones
    for obj in list(view_layer.objects.selected):
        obj.select_set(False, view_layer=view_layer)
    present = set(view_layer.objects)
    objects = [obj for obj in objects if obj in present]
    for obj in objects:
        obj.select_set(True, view_layer=view_layer)
    if objects:
        view_layer.objects.active = objects[0]


def chosen_colliders(context: Context) -> list[Object]:
    """The selected colliders; failing that, those of the selected pieces, or the active one."""
    selected = list(context.selected_objects)
    found = [obj for obj in selected if is_collider(obj)]
    if not found:  # a trigger does not stand for its piece
        below = (obj for own in generated.children_of(selected).values() for obj in own)
        found = [obj for obj in below if tags(obj).bunker_kind != "TRIGGER"]
    if not selected and is_collider(active := context.view_layer.objects.active):
        found = [active]
    if not found:
        raise BadInput(NO_COLLIDER)
    return found


def target_collection(context: Context) -> Collection:
    layer = context.view_layer.active_layer_collection
    if layer and colliders.is_writable(layer.collection) and not layer.exclude:
        return layer.collection
    return context.scene.collection


def add_colliders(context: Context, named: list[tuple[str, Box]]) -> bool:
    """As the selection. It is always True, for a drag that ends with it."""
    level = Level.of([box for _, box in named], [name for name, _ in named])
    made = colliders.create(context.scene, level, [target_collection(context)])
    select_only(context.view_layer, made)
    return True


def object_by_uid(uid: int) -> Object:
    for obj in bpy.data.objects:
        if obj.session_uid == uid:
            return obj
    raise BadInput("That object no longer exists")
