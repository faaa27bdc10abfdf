"""Selecting colliders and not models: by click, box and lasso, and by what they have in common."""

import math
from typing import Any

import numpy as np
from bpy.props import BoolProperty, EnumProperty
from bpy.types import Event, Object, Region

from ..core.editing import OVERLAP
from ..core.errors import BadInput
from ..core.grid import Grid
from ..core.weld import separations
from ..scene.editing import generated
from ..scene.reading import cache
from ..scene.stored import Context, is_collider, is_ramp, tags
from ..viewport import draw, picking, sketch, view
from .base import OnColliders, chosen_colliders, counted, select_only, tooltip
from .dragging import CLICK_PIXELS, Drag, is_press

_last_click = [math.inf, math.inf]


def select_by_click(context: Context, region: Region, event: Event) -> None:
    """A second click in one place takes the next collider there. Shift adds, or takes away."""
    # A model may poke out of its collider, so look for the collider alone.
    picks = picking.colliders_along(context, *view.picking_ray(region, event))
    found, layer = [pick.obj for pick in picks if pick.obj], context.view_layer
    pointer, selected = [event.mouse_x, event.mouse_y], list(context.selected_objects)
    is_again = math.dist(pointer, _last_click) < CLICK_PIXELS * draw.scale()
    _last_click[:] = pointer
    active: Any = layer.objects.active
    if is_again and not event.shift and active in found and active in selected:
        found = found[found.index(active) + 1 :] + found
    if not event.shift:
        select_only(layer, found[:1])
    elif found and found[0] == active and active in selected:
        active.select_set(False)
    else:
        select_only(layer, found[:1] + selected)


class BUNKER_OT_select_area(Drag):
    """Select the colliders in a box or a lasso, and no models. Shift adds, and Ctrl takes away"""

    bl_idname = "bunker.select_area"
    bl_label = "Select Colliders in an Area"
    hints = "Drag around colliders   Shift Add   Ctrl Take Away"

    lasso: BoolProperty(description="Follow the pointer, in place of a box", options={"SKIP_SAVE"})

    def begin(self, context: Context, event: Event) -> bool:
        self.path = [self._pixel(event)] if event.type.endswith("MOUSE") else []
        self.is_dragged = False
        return True

    def _pixel(self, event: Event) -> tuple[int, int]:
        return event.mouse_x - self.region.x, event.mouse_y - self.region.y

    def follow(self, context: Context, event: Event) -> bool:
        if not self.path and not is_press(event):
            return False
        if not self.path:
            self.pressed = event.mouse_x, event.mouse_y
        self.path.append(self._pixel(event))
        self.is_dragged |= self.has_moved(event)
        (x0, y0), (x1, y1) = self.path[0], self.path[-1]
        loop = np.array(
            self.path if self.lasso else [(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float
        )
        sketch.shown = sketch.Sketch(lasso=loop, region=self.region.as_pointer())
        if not (event.type.endswith("MOUSE") and event.value == "RELEASE"):
            return False
        if not self.is_dragged:
            select_by_click(context, self.region, event)
            return True
        found = picking.colliders_in(context, self.region, loop)
        selected = list(context.selected_objects)
        # The lasso is on Ctrl, so as in Blender it adds, and with Shift takes away.
        if event.ctrl and (event.shift or not self.lasso):
            found = [obj for obj in selected if obj not in set(found)]
        elif event.shift or event.ctrl:
            found = selected + found
        select_only(context.view_layer, found)
        return True


_ALIKE = [
    (
        "PIECE",
        "Of the Piece",
        "The colliders of the selected pieces, or of those of the selected colliders",
    ),
    ("KIND", "Of the Kind", "The colliders of the same kinds as the selected ones"),
    ("TOUCHING", "Touching", "The selected colliders, and those that touch them"),
]


class BUNKER_OT_select_related(OnColliders):
    """Select the colliders that have something in common with the selection"""

    bl_idname = "bunker.select_related"
    bl_label = "Select Related Colliders"

    by: EnumProperty(name="By", description="What they have in common", items=_ALIKE)

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return tooltip(_ALIKE, properties.by)

    def run(self, context: Context) -> str:
        layer, chosen = context.view_layer, chosen_colliders(context)
        if self.by == "TOUCHING":
            found = _touching(context, chosen)
        elif self.by == "KIND":
            kinds = {(tags(obj).bunker_kind, is_ramp(obj)) for obj in chosen}
            found = [obj for obj in layer.objects if (tags(obj).bunker_kind, is_ramp(obj)) in kinds]
        elif parents := [obj.parent for obj in chosen if obj.parent]:
            found = [obj for own in generated.children_of(parents).values() for obj in own]
        else:
            raise BadInput(
                f'"{chosen[0].name}" belongs to no piece. Select a piece, or a box of one'
            )
        found = [
            obj for obj in dict.fromkeys(chosen + found) if is_collider(obj) and obj.visible_get()
        ]
        select_only(layer, sorted(found, key=lambda obj: obj != layer.objects.active))
        return f"Selected {counted(len(found))}"


def _touching(context: Context, chosen: list[Object]) -> list[Object]:
    snapshot = cache.current(context.view_layer)
    level, table = snapshot.level, snapshot.table
    own = np.flatnonzero(np.isin(snapshot.roots, [table.rows[obj.session_uid] for obj in chosen]))
    low, high = level.bounds
    at, others = Grid(low, high, np.arange(len(level))).overlapping(
        low[own] - OVERLAP, high[own] + OVERLAP
    )
    gaps = np.maximum(separations(level, own[at], others), separations(level, others, own[at]))
    rows = others[gaps.max(axis=1, initial=-np.inf) < OVERLAP]
    return [table.objects[root] for root in np.unique(snapshot.roots[rows])]


CLASSES = BUNKER_OT_select_area, BUNKER_OT_select_related
