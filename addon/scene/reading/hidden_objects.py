"""Evaluating objects that Blender skips because they are hidden or excluded."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import bpy
from bpy.types import Depsgraph, Object, ViewLayer

from ..stored import scene_of

busy = False  # the updates that a scratch scene causes are not edits


def is_needed(view_layer: ViewLayer, objects: list[Object]) -> bool:
    return not all(obj.visible_get(view_layer=view_layer) for obj in objects)


def _set_hidden(items: Any, flags: list[bool]) -> None:
    # foreach_set runs none of the slow update callbacks, but it passes over linked data.
    items.foreach_set("hide_viewport", flags)
    for item, flag in zip(items, flags):
        if item.hide_viewport != flag:
            item.hide_viewport = flag


@contextmanager
def evaluated(
    view_layer: ViewLayer, objects: list[Object], reveal: bool = False
) -> Iterator[Depsgraph]:
    """A depsgraph that holds these objects. With `reveal`, their instances hide nothing."""
    global busy
    if not reveal and not is_needed(view_layer, objects):
        yield cast(Depsgraph, view_layer.depsgraph)
        return
    busy = True
    lists: list[Any] = [bpy.data.objects, bpy.data.collections] if reveal else [bpy.data.objects]
    hidden = [[item.hide_viewport for item in items] for items in lists]
    scratch: Any = bpy.data.scenes.new(".bunker scratch")
    try:
        home = scene_of(view_layer)
        scratch.frame_current, scratch.render.fps = home.frame_current, home.render.fps
        wanted = dict.fromkeys(objects)
        for obj in wanted:
            scratch.collection.objects.link(obj)
        for items, flags in zip(lists, hidden):
            kept = [flag and not reveal and item not in wanted for item, flag in zip(items, flags)]
            _set_hidden(items, kept)
        scratch.view_layers[0].update()
        yield scratch.view_layers[0].depsgraph
    finally:
        for items, flags in zip(lists, hidden):
            _set_hidden(items, flags)
        bpy.data.scenes.remove(scratch)
        view_layer.update()
        busy = False
