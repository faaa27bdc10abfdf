"""Which of a mesh's triangles the scene's rules are about."""

from functools import lru_cache, partial

import numpy as np
from bpy.types import Mesh, Object, ViewLayer

from ...fitting.rules import Sort, sort_of
from ..rule_list import rules_of
from ..stored import original_of, scene_of, tags
from .instances import shown_mesh

DECOR = Sort("DECOR")


def slots_of(mesh: Mesh, count: int) -> np.ndarray:
    """Each triangle's, among that many material slots."""
    slots = np.empty(len(mesh.loop_triangles), np.int32)
    mesh.loop_triangles.foreach_get("material_index", slots)
    return slots.clip(0, count - 1)


def _names(obj: Object) -> list[str]:
    """Importers put the name on an Empty, when a model has several meshes."""
    return [obj.name, *(_names(obj.parent) if obj.parent and obj.parent.type == "EMPTY" else ())]


class Rulebook:
    def __init__(self, view_layer: ViewLayer) -> None:
        self.rules = rules_of(scene_of(view_layer))
        self._sort_of = lru_cache(None)(partial(sort_of, self.rules))

    def faces(self, owner: Object, obj: Object) -> dict[Sort, np.ndarray]:
        """The numbers of the triangles of each sort, or nothing if no rule is about any.

        `obj` is evaluated, and is `owner` or an instance of its. The designer's own mark wins.
        """
        if not self.rules or tags(owner).bunker_role != "NONE":
            return {}
        names = *_names(original_of(obj)), *_names(owner)
        materials = [slot.name for slot in obj.material_slots] or [""]
        sorts = [self._sort_of((material, *names)) for material in materials]
        if not any(sort.meaning for sort in sorts):
            return {}
        each = np.array([sorts.index(sort) for sort in sorts])[
            slots_of(shown_mesh(obj), len(sorts))
        ]
        found = {sorts[n]: np.flatnonzero(each == n) for n in np.unique(each).tolist()}
        return found if any(sort.meaning for sort in found) else {}
