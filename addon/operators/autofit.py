"""Auto-Fit, and keeping the colliders in step with their pieces."""

from typing import Any, cast

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty
from bpy.types import Object

from ..checks.suitability import misfit
from ..core.errors import BadInput
from ..core.jobs import Job
from ..core.level import Level
from ..scene import level_check, verdicts
from ..scene.declarations import DETAIL_ITEMS, FIT_ITEMS
from ..scene.editing import autofit, budget, colliders, freshness, upkeep
from ..scene.editing.handiwork import sparing_edits
from ..scene.editing.journal import assign
from ..scene.properties import avatar_of
from ..scene.reading import cache, pieces
from ..scene.stored import Context, is_collider, settings_of
from .base import Operator, counted, object_by_uid, tooltip
from .create import NO_PIECE, selected_pieces
from .long_running import LongOperator


class Fitting(LongOperator):
    def conclude(
        self, context: Context, result: autofit.Refitted | None, warnings: list[str]
    ) -> str:
        """Puts the verdict in the panel and its faults under Problems. Gives the verdict."""
        fit = result.fit if result else None
        warnings = [*(result.warnings if result else ()), *warnings]
        layer, verdict, level = context.view_layer, None, Level.of([])
        is_partial = bool(result and fit and verdicts.has_others(layer, result.made))
        if fit and fit.verdict.findings:
            report = level_check.report_fit(layer, fit)
            verdict, level = report.verdict, report.level
        elif fit:
            verdict, level = fit.verdict, fit.welded.level
            if not is_partial:
                level_check.forget_outdated(layer)
        verdicts.record(layer, verdict, level, warnings, is_partial)
        self.warn(([] if not fit or fit.is_good else [fit.summary]) + warnings)
        return fit.summary if fit else f"Fitted {counted(len(result.made) if result else 0)}"


class BUNKER_OT_auto_fit(Fitting):
    """Give the selected pieces, or a whole level, tagged boxes, and try them by walking and \
shooting. Colliders that you edited are kept"""

    bl_idname = "bunker.auto_fit"
    bl_label = "Auto-Fit"
    with_no_selection = NO_PIECE

    def work(self, context: Context) -> Job[str]:
        layer, soups = context.view_layer, selected_pieces(context)
        chosen, warnings = sparing_edits(layer, list(soups), merging=True)
        if found := misfit(pieces.joined(soups), avatar_of(context.scene)):
            self.caution(found.message)  # the panel has its own warning
        # A kit with one edited piece still gets boxes for its others.
        parts = pieces.every_part(list(soups.keys() - set(chosen)))
        wanted = {obj.session_uid for own in parts.values() for obj in own}
        stale = freshness.find(layer, cache.current(layer)) if wanted else []
        new = [s.uid for s in stale if s.reason == "NEW" and not s.is_edited and s.uid in wanted]
        soups = {piece: soups[piece] for piece in chosen}
        soups |= pieces.of_selection(layer, [object_by_uid(uid) for uid in new])
        result = yield from autofit.refit(layer, soups, afresh=True)
        return self.conclude(context, result, warnings)


class BUNKER_OT_refit_changed(Fitting):
    """Refit the pieces that are new or have changed, and remove the colliders of those that are \
gone. Colliders that you edited are kept"""

    bl_idname = "bunker.refit_changed"
    bl_label = "Refit Changed"

    def work(self, context: Context) -> Job[str]:
        count, left, result = yield from upkeep.refit_changed(context.view_layer)
        if result:
            self.conclude(context, result, [])
        self.warn(f"{item.message}. Choose Keep or Refit" for item in left[:5])
        return f"Brought {counted(count, 'item')} up to date" if count else "Nothing was refitted"


class BUNKER_OT_fit_to_budget(Fitting):
    """Fit the level again, more coarsely where that matters least, and keep later fits to the \
budget too. Colliders that you edited are kept"""

    bl_idname = "bunker.fit_to_budget"
    bl_label = "Fit to Budget"

    def work(self, context: Context) -> Job[str]:
        layer, settings = context.view_layer, settings_of(context.scene)
        chosen, warnings = sparing_edits(
            layer, budget.automatic(cache.current(layer)), merging=True
        )
        if not (soups := pieces.of_selection(layer, chosen)):
            raise BadInput(
                next(iter(warnings), "No piece is fitted as Auto. Auto-Fit some, or delete boxes")
            )
        result = yield from autofit.refit(layer, soups, to_budget=True)
        assign(settings, fit_to_budget=True)
        return self.conclude(context, result, warnings)


def refit_if_asked(context: Context) -> None:
    """Auto Refit, as an undo step of its own."""
    layer, operators = context.view_layer, cast(Any, bpy.ops).bunker
    if not settings_of(context.scene).auto_refit or context.mode != "OBJECT":
        return
    if any(not item.is_edited for item in freshness.find(layer, cache.current(layer))):
        operators.refit_changed("EXEC_DEFAULT", True)


def _uid_property() -> Any:
    return IntProperty(
        description="One listed piece, not the selection", options={"SKIP_SAVE", "HIDDEN"}
    )


def _chosen(context: Context, uid: int) -> list[Object]:
    """A selected collider stands for its piece, if it has one."""
    if uid:
        return [object_by_uid(uid)]
    selected = context.selected_objects
    found = [obj.parent if is_collider(obj) and obj.parent else obj for obj in selected]
    if not found:
        raise BadInput("Select some pieces first")
    colliders.require_local(found)
    return list(dict.fromkeys(found))


class BUNKER_OT_refit(Fitting):
    """Fit afresh, in place of the colliders that you edited"""

    bl_idname = "bunker.refit"
    bl_label = "Refit"

    uid: _uid_property()
    keep_edits: BoolProperty(
        name="Keep Other Edits",
        description="Of a level or a building, replace only the edits under which it has changed",
        options={"SKIP_SAVE"},
    )

    def work(self, context: Context) -> Job[str]:
        layer, uids = context.view_layer, {obj.session_uid for obj in _chosen(context, self.uid)}
        listed = {item.uid: item for item in freshness.find(layer, cache.current(layer))}
        asked = [listed.get(uid) or freshness.Stale(uid, "", "CHANGED", (0, 0, 0)) for uid in uids]
        return self.conclude(
            context, (yield from upkeep.resolve(layer, asked, self.keep_edits)), []
        )


class BUNKER_OT_keep_colliders(Operator):
    """Keep the colliders as they are. From now on they count as made by hand"""

    bl_idname = "bunker.keep_colliders"
    bl_label = "Keep"

    uid: _uid_property()
    which: EnumProperty(
        name="Which",
        description="Whose colliders to keep",
        items=[
            ("CHOSEN", "Selected", "Those of the selected pieces"),
            ("GONE", "Of Deleted Pieces", "All whose models were deleted"),
            ("UNSEEN", "Of Unseen Pieces", "All whose models are excluded, or not exported"),
        ],
        options={"SKIP_SAVE"},
    )

    def run(self, context: Context) -> None:
        layer, snapshot = context.view_layer, cache.current(context.view_layer)
        is_listed = self.uid or self.which != "CHOSEN"
        table, stale = snapshot.table, freshness.find(layer, snapshot) if is_listed else []
        unseen = [s for s in stale if s.reason in freshness.EXCUSABLE and self.uid in (0, s.uid)]
        if self.which == "GONE":
            upkeep.keep(
                layer, [table.objects[table.rows[s.uid]] for s in stale if s.reason == "GONE"]
            )
        elif self.which == "UNSEEN" or unseen:
            upkeep.excuse(layer, unseen)
        else:
            upkeep.keep(layer, _chosen(context, self.uid))


class BUNKER_OT_set_fit(Fitting):
    """Choose how the selected pieces are fitted, and fit them so"""

    bl_idname = "bunker.set_fit"
    bl_label = "Set Fit"
    with_no_selection = NO_PIECE

    mode: EnumProperty(name="Fit", description="How the pieces are fitted", items=FIT_ITEMS)
    detail: EnumProperty(
        name="Detail",
        description="How closely Auto follows",
        items=DETAIL_ITEMS,
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        if properties.is_property_set("detail"):
            return tooltip(DETAIL_ITEMS, properties.detail)
        return tooltip(FIT_ITEMS, properties.mode)

    def work(self, context: Context) -> Job[str]:
        layer, soups = context.view_layer, selected_pieces(context)
        colliders.require_local(soups)
        if self.mode == "HAND":
            upkeep.keep(layer, list(soups))
            return f"Left {counted(len(soups), 'piece')} to you"
        chosen, warnings = sparing_edits(
            layer, list(soups), despite_mode=True, merging=self.mode == "AUTO"
        )
        detail = self.detail if self.properties.is_property_set("detail") else None
        way = {"mode": self.mode}
        result = yield from autofit.refit(layer, {p: soups[p] for p in chosen}, way, detail)
        return self.conclude(context, result, warnings)


CLASSES = (
    BUNKER_OT_auto_fit,
    BUNKER_OT_refit_changed,
    BUNKER_OT_fit_to_budget,
    BUNKER_OT_refit,
    BUNKER_OT_keep_colliders,
    BUNKER_OT_set_fit,
)
