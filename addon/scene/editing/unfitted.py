"""The visible models that nothing gives colliders."""

import numpy as np
from bpy.types import Collection, ViewLayer

from ...core.kinds import Kind
from ..reading import pieces
from ..reading.helpers import Helpers
from ..reading.placement import Group
from ..reading.snapshot import Snapshot
from ..stored import tags


def find(
    view_layer: ViewLayer, snapshot: Snapshot, fitted: set[int], with_boxes: set[int]
) -> list[int]:
    """All are rows of the object table. A kit with fitted pieces is looked into, and any other
    counts as one model."""
    table, helpers = snapshot.table, Helpers()
    served = np.zeros(len(table.objects), bool)
    served[[r for r in fitted if pieces.is_group(table.objects[r])]] = True
    served = table.with_descendants(served) | (table.kinds != 0)
    served[[*fitted, *with_boxes]] = True
    is_fitted, is_boxed = dict[Group, bool](), dict[Group, bool]()
    for group in snapshot.groups.all:  # inner ones come first
        inner = [other for _, other in group.instancers]
        served[[emitter for _, emitter, *_ in group.scattered]] = True
        is_fitted[group] = not fitted.isdisjoint(group.members) or any(map(is_fitted.get, inner))
        is_boxed[group] = bool(group.scattered) or any(map(is_boxed.get, inner))
        is_boxed[group] |= bool((table.kinds[group.colliders] != Kind.TRIGGER).any())
    is_served, found = served.tolist(), {}
    todo: list[tuple[Group, Collection | None]] = [(snapshot.groups.root, None)]
    for group, kit in todo:
        kits = dict(group.instancers)
        for row in [r for r in group.members if not is_served[r] and table.facts[r].role == "NONE"]:
            obj = table.objects[row]
            shows = not obj.hide_viewport if kit else obj.visible_get(view_layer=view_layer)
            if not shows or tags(obj).bunker_fit == "HAND" or not helpers.is_part(obj, kit):
                continue
            if row in kits and is_fitted[kits[row]]:
                entry = kits[row], table.facts[row].instanced
                todo += [entry] * (entry not in todo)
            elif not (obj.library or pieces.is_group(obj) or (row in kits and is_boxed[kits[row]])):
                found[row] = obj
    return list(found)
