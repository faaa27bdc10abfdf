"""The list of pieces and their colliders, with counts by kind."""

from collections import defaultdict
from fnmatch import fnmatchcase
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, UILayout, ViewLayer, WindowManager

from ..core.kinds import Kind
from ..operators.base import select_only
from ..scene.editing import budget
from ..scene.reading import cache
from ..scene.reading.snapshot import Snapshot
from ..scene.stored import Context, current_context, is_collider, is_ramp, tags
from .widgets import KIND_ICONS, RAMP_ICON


class BUNKER_UL_colliders(bpy.types.UIList):
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        data: Any,
        obj: Object,
        icon: Any,
        owner: Object,
        name: Any,
    ) -> None:
        if is_collider(obj):
            icon = RAMP_ICON if is_ramp(obj) else KIND_ICONS[Kind[tags(obj).bunker_kind]]
            if obj.parent:
                layout.separator(factor=2)
            layout.prop(obj, "name", text="", emboss=False, icon=icon)
            layout.prop(obj, "bunker_enabled", text="")
        elif snapshot := cache.for_drawing(layer := context.view_layer):
            row, costs = snapshot.table.rows[obj.session_uid], _costs(layer, snapshot)
            is_open = bool(self.filter_name) or row == _open_piece(layer, snapshot)
            layout.label(
                text=obj.name, translate=False, icon="TRIA_DOWN" if is_open else "TRIA_RIGHT"
            )
            number = layout.row()
            number.alignment = "RIGHT"
            number.label(text=f"{costs[row]:,}")

    def draw_filter(self, context: Context, layout: UILayout) -> None:
        layout.prop(self, "filter_name", text="", icon="VIEWZOOM")

    def filter_items(self, context: Context, data: Any, propname: Any) -> Any:
        snapshot = cache.for_drawing(layer := context.view_layer)
        if snapshot is None or len(snapshot.table.facts) != len(bpy.data.objects):
            return [0] * len(bpy.data.objects), []
        text, piece = self.filter_name, _open_piece(layer, snapshot)

        def filtered() -> tuple[list[int], list[int]]:
            rows = listed(snapshot, text, piece, _costs(layer, snapshot))
            is_listed = np.isin(np.arange(len(snapshot.table.facts)), rows)
            order = np.argsort([*rows, *np.flatnonzero(~is_listed)])
            return (is_listed * self.bitflag_filter_item).tolist(), order.tolist()

        return cache.memo(layer, "list", filtered, (text, piece))


def _costs(layer: ViewLayer, snapshot: Snapshot) -> np.ndarray:
    return cache.memo(layer, "costs", lambda: budget.by_owner(snapshot), snapshot.level)


def _open_piece(layer: ViewLayer, snapshot: Snapshot) -> int:
    """The row of the active piece, or of that of the active collider."""
    active = layer.objects.active
    piece = active.parent if is_collider(active) else active
    return snapshot.table.rows.get(piece.session_uid, -1) if piece else -1


def listed(snapshot: Snapshot, text: str, open_piece: int, costs: np.ndarray) -> list[int]:
    """Object rows: the pieces, the dearest first, and then the colliders that have none.

    Under the open piece are its own. A text opens all, and leaves those colliders whose name, kind
    or piece holds it.
    """
    table, families, pattern = snapshot.table, defaultdict(list), f"*{text.lower()}*"
    for row in snapshot.members:
        facts, parent = table.facts[row], int(table.parents[row])
        piece = parent if parent >= 0 and not table.facts[parent].kind else -1
        words = (
            f"{facts.name} {Kind(facts.kind or 1).name} {table.facts[piece].name * (piece >= 0)}"
        )
        if facts.kind and fnmatchcase(words.lower(), pattern):
            families[piece].append(row)
    loose, rows = families.pop(-1, []), []
    for piece in sorted(families, key=lambda row: -costs[row]):
        rows += [piece, *(families[piece] if text or piece == open_piece else ())]
    return rows + loose


def _hidden_kinds(snapshot: Snapshot) -> set[int]:
    table = snapshot.table
    return {table.facts[row].kind for row in snapshot.members if table.objects[row].hide_get()}


def _counts(snapshot: Snapshot) -> np.ndarray:
    """By kind. A Ramp is one Solid, as it is to the buttons beside these numbers."""
    kinds = snapshot.level.kinds[~snapshot.table.is_ramp[snapshot.sources]]
    counts = np.bincount(kinds, minlength=max(Kind) + 1)
    counts[Kind.SOLID] += len(snapshot.ramps)
    return counts


def draw(layout: UILayout, context: Context) -> None:
    layer = context.view_layer
    if (snapshot := cache.for_drawing(layer)) is None:
        return
    counts = cache.memo(layer, "counts", lambda: _counts(snapshot), snapshot.level)
    hidden = cache.memo(layer, "hidden", lambda: _hidden_kinds(snapshot))
    rows: list[tuple[str, str, Any, int, bool]] = [
        ("ALL", "All", "OUTLINER", int(counts.sum()), bool(hidden - {0}))
    ]
    rows += [(k.name, k.label, KIND_ICONS[k], counts[k], k in hidden) for k in Kind]
    column = layout.column(align=True)
    for kind, label, icon, count, is_hidden in rows:
        row = column.row(align=True)
        row.operator("bunker.select_kind", text=f"{label}: {count:,}", icon=icon).kind = kind
        show = row.operator("bunker.show", text="", icon="HIDE_ON" if is_hidden else "HIDE_OFF")
        show.kind, show.show = kind, is_hidden
    layout.template_list(
        "BUNKER_UL_colliders", "", bpy.data, "objects", context.window_manager, "bunker_row", rows=5
    )


def _get_row(_manager: WindowManager) -> int:
    layer = current_context().view_layer
    snapshot, active = cache.for_drawing(layer), layer.objects.active
    return snapshot.table.rows.get(active.session_uid, -1) if snapshot and active else -1


def _set_row(_manager: WindowManager, row: int) -> None:
    if bpy.context.mode == "OBJECT" and 0 <= row < len(bpy.data.objects):
        select_only(current_context().view_layer, [bpy.data.objects[row]])


def add_properties() -> None:
    manager: Any = bpy.types.WindowManager
    manager.bunker_row = bpy.props.IntProperty(
        name="Collider", description="Click to select it", get=_get_row, set=_set_row
    )


def remove_properties() -> None:
    delattr(bpy.types.WindowManager, "bunker_row")


CLASSES = (BUNKER_UL_colliders,)
