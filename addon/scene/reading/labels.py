"""Each box's group and surface: its own, or else the nearest parent's or instancer's."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ...core.errors import BadInput
from ...core.extras import LABELS, has_field, in_instance, labelled
from ..stored import tags
from .object_table import ObjectTable
from .placement import Placement

Places = list[tuple[Object, str]]  # instancers and their names, the innermost first


def inherited(obj: Object | None, label: str) -> str:
    """From the object or its parents."""
    while obj and not getattr(obj, f"bunker_{label}"):
        obj = obj.parent
    return getattr(obj, f"bunker_{label}", "")


def require_one_group(objects: list[Object]) -> None:
    """Before they get one box, which could not open with the door and stay with its frame."""
    for obj in objects:
        if inherited(obj, "group") != inherited(objects[0], "group"):
            raise BadInput(
                f'"{objects[0].name}" and "{obj.name}" are in different groups, so one box cannot '
                "stand for both. Select them apart, or give them one group"
            )


def with_labels(source: Object, extra: str, places: Places, names: Iterable[str] = LABELS) -> str:
    """The extra fields of a box or of Ground, with those of its labels among them."""
    found = dict.fromkeys(LABELS, "")
    for label in names:
        # What the designer keeps in Extra stands, unless the object itself says otherwise.
        is_kept = has_field(extra, label) or tags(source).bunker_kind == "TRIGGER"
        if is_kept and not getattr(source, f"bunker_{label}"):
            continue
        for depth, obj in enumerate([source, *(obj for obj, _ in places)]):
            if text := inherited(obj, label):
                outer = [name for _, name in reversed(places[depth:])]
                found[label] = in_instance(text, outer) if label == "group" else text
                break
    return labelled(extra, *found.values())


def extras_of(table: ObjectTable, placement: Placement) -> np.ndarray:
    """The same for each placed box."""
    extras, objects = table.extras[placement.sources], table.objects
    if any(any(facts.labels) for facts in table.facts):
        for box, source in enumerate(placement.sources.tolist()):
            places = [(objects[row], name) for row, name in placement.chain(table, box)]
            extras[box] = with_labels(objects[source], extras[box], places)
    return extras
