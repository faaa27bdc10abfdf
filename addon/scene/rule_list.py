"""A scene's rules, as a .blend stores them."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import Scene

from ..fitting.rules import MEANINGS, Rule
from .stored import is_collider, settings_of

PATTERN = {
    "name": "Pattern",
    "description": "The name of a material or of an object, in any letter case. * stands for any "
    "text, and ? for one letter",
}
MEANING = {
    "name": "Meaning",
    "description": "What the faces of that material or object are",
    "items": [(key, key.title(), tip, n) for n, (key, tip) in enumerate(MEANINGS.items())],
}


def _materials(_rule: object, _context: object, _typed: str) -> list[str]:
    return sorted(material.name for material in bpy.data.materials)


def _changed(rule: Any, _context: object) -> None:
    rule.id_data.update_tag()  # so that the panel hears of changes made by scripts


class BunkerRule(bpy.types.PropertyGroup):
    pattern: StringProperty(**PATTERN, search=_materials, update=_changed)
    meaning: EnumProperty(**MEANING, update=_changed)


def rules_of(scene: Scene) -> tuple[Rule, ...]:
    return tuple(Rule(own.pattern.strip(), own.meaning) for own in settings_of(scene).rules)


def store(scene: Scene, rules: Iterable[Rule]) -> None:
    (stored := settings_of(scene).rules).clear()
    for rule in rules:
        own = stored.add()
        own.pattern, own.meaning = rule


def unmatched(rules: Iterable[Rule]) -> list[Rule]:
    """Those that name nothing in the file, as after a slip of the keyboard."""
    names = [material.name for material in bpy.data.materials]
    names += [obj.name for obj in bpy.data.objects if not is_collider(obj)]
    return [rule for rule in rules if not any(map(rule.matches, names))]
