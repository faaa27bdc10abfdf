"""Edits that can be taken back, so that an operator which fails leaves the scene as it was.

Blender's undo cannot do that for a script, whose own edits are not on the undo stack.
"""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import bpy

from ..reading.object_table import uids

_open: list["Journal"] = []


class Journal:
    """Hears of the edits made through this module while it is entered."""

    def __init__(self) -> None:
        self._newest = [uids(items).max(initial=0) for items in data_lists()]
        self.values: dict[tuple[Any, str], Any] = {}
        self.doomed: dict[Any, None] = {}
        self.homes: dict[Any, list[Any]] = {}  # objects' collections

    def __enter__(self) -> None:
        _open.append(self)

    def __exit__(self, *_: object) -> None:
        _open.pop()

    def commit(self) -> None:
        with suppress(ReferenceError):  # an undo in another window has replaced them
            _delete(self.doomed)

    def roll_back(self) -> None:
        made = [
            item
            for items, newest in zip(data_lists(), self._newest)
            for item, uid in zip(items, uids(items))
            if uid > newest
        ]
        old_names = {value for (_, name), value in self.values.items() if name == "name"}
        for item in [item for item in made if item.name in old_names]:
            item.name = ".failed"
        for (owner, name), value in reversed(self.values.items()):
            with suppress(ReferenceError):
                setattr(owner, name, value)
        for obj, collections in self.homes.items():
            with suppress(ReferenceError):
                _relink(obj, collections)
        bpy.data.batch_remove(made)


def data_lists() -> list[Any]:
    return [bpy.data.objects, bpy.data.meshes, bpy.data.materials, bpy.data.collections]


def note(owner: Any, *names: str) -> None:
    """Call it before these properties change."""
    for name in names if _open else ():
        value = getattr(owner, name)
        if not isinstance(value, bpy.types.ID | str | int | float | None):
            value = value.copy() if hasattr(value, "copy") else value[:]
        _open[-1].values.setdefault((owner, name), value)


def assign(owner: Any, **values: Any) -> None:
    """Skips those that it has already: each change makes Blender go over the whole scene."""
    for name, value in values.items():
        if getattr(owner, name) != value:
            note(owner, name)
            setattr(owner, name, value)


def relink(obj: Any, collections: list[Any]) -> None:
    """Puts an object in just these collections."""
    if _open:
        _open[-1].homes.setdefault(obj, list(obj.users_collection))
    _relink(obj, collections)


def _relink(obj: Any, collections: list[Any]) -> None:
    old = set(obj.users_collection)
    for collection in set(collections) - old:
        collection.objects.link(obj)
    for collection in old - set(collections):
        collection.objects.unlink(obj)


def discard(objects: Collection[Any]) -> None:
    """Deletes them. Until a commit, an object only stops counting as anything."""
    if not _open:
        return _delete(objects)
    for obj in objects:
        _open[-1].doomed[obj] = None
        note(obj, "matrix_parent_inverse")
        assign(obj, parent=None, bunker_kind="NONE", bunker_stamp="", hide_render=True)


def _delete(objects: Collection[Any]) -> None:
    """Their meshes stay until the file is saved and opened, as after Blender's own Delete.

    Undo may read an object's mesh at the address that it had in that step, and crash if it is gone.
    """
    if objects:
        bpy.data.batch_remove(list(objects))
