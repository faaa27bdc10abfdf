"""Each box's group and surface: its own, or else the nearest parent's or instancer's."""

import numpy as np
from bpy.types import Object

from ...core.errors import BadInput
from ...core.extras import LABELS, has_field, in_instance, labelled
from ...core.kinds import Kind
from .object_table import ObjectTable
from .placement import Placement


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


def extras_of(table: ObjectTable, placement: Placement) -> np.ndarray:
    """For each placed box, its extra fields with those two among them."""
    extras = table.extras[placement.sources]
    own = np.array([facts.labels for facts in table.facts], object).reshape(-1, len(LABELS))
    if not own.any():
        return extras
    handed = own.copy()
    for rows in table.generations[1:]:
        handed[rows] = np.where(own[rows] != "", own[rows], handed[table.parents[rows]])
    for box, source in enumerate(placement.sources.tolist()):
        chain, labels = [(source, ""), *placement.chain(table, box)], list(own[source])
        for n, label in enumerate(LABELS):
            # What the designer keeps in Extra Fields stands, unless the box itself says otherwise.
            is_kept = has_field(extras[box], label) or table.kinds[source] == Kind.TRIGGER
            if labels[n] or not is_kept:
                depth = next((d for d, (row, _) in enumerate(chain) if handed[row, n]), 0)
                labels[n] = handed[chain[depth][0], n]
                if labels[n] and label == "group":
                    labels[n] = in_instance(labels[n], [name for _, name in chain[:depth:-1]])
        extras[box] = labelled(extras[box], *labels)
    return extras
