"""The sidebar's Colliders tab, and the add-on's entries in Blender's menus."""

from typing import Any

import bpy

from . import display, listing, menus, panels, problems

_CLASSES: Any = display.BUNKER_PT_display, *menus.CLASSES, *listing.CLASSES, *panels.CLASSES


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    display.add_properties()
    listing.add_properties()
    problems.add_properties()
    for menu, entries in menus.ENTRIES:
        menu.append(entries)


def unregister() -> None:
    for menu, entries in menus.ENTRIES:
        menu.remove(entries)
    problems.remove_properties()
    listing.remove_properties()
    display.remove_properties()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
