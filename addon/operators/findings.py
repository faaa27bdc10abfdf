"""Check Level, its findings and its maps."""

from contextlib import suppress
from typing import Any, cast

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import ViewLayer

from ..checks.finding import Finding
from ..checks.maps import cover_map, reach_map
from ..checks.mismatch import mismatch_map
from ..core import playtest_report
from ..core.avatar import Point
from ..core.errors import BadInput
from ..core.jobs import Job
from ..scene import acceptance, level_check, playtests, reports, results, verdicts
from ..scene.editing import fixes
from ..scene.editing.journal import assign
from ..scene.reading import cache, ground, probing
from ..scene.reading.snapshot import collect
from ..scene.stored import Context, scene_of, settings_of
from ..viewport import view
from .autofit import refit_if_asked
from .base import Operator, counted, select_only, tooltip
from .long_running import LongOperator

_MOST_ROUNDS = 4  # of fixing and checking again

_NOT_LISTED = "That finding is no longer listed. Check the level again"


def index_property() -> Any:
    return IntProperty(name="Finding", description="Its place in the list", options={"SKIP_SAVE"})


_AROUND = 2.5  # eye heights: enough of the level to tell where a finding is


def _look_at(context: Context, point: Point) -> None:
    view.frame(context, view.vector(point), _AROUND * settings_of(context.scene).eye)


def _check(layer: ViewLayer) -> Job[reports.Report]:
    yield from ground.prepare(cache.current(layer))
    report = yield from level_check.check(layer)
    verdicts.record(layer, report.verdict, report.level, [])
    return report


def finding_at(context: Context, index: int) -> tuple[reports.Report, Finding]:
    report = results.of(context.scene).report
    listed = report.listed(context.scene) if report else []
    if report is None or not 0 <= index < len(listed):
        raise BadInput(_NOT_LISTED)
    return report, listed[index]


class BUNKER_OT_check(LongOperator):
    """Search the level for seams, snags, traps and other collision faults"""

    bl_idname = "bunker.check"
    bl_label = "Check Level"
    bl_options: Any = set()

    def work(self, context: Context) -> Job[str]:
        refit_if_asked(context)
        layer = context.view_layer
        report = yield from _check(layer)
        count = len(report.listed(scene_of(layer))) + len(cache.current(layer).refusals)
        return f"Found {counted(count, 'problem')}"


class BUNKER_OT_show_finding(Operator):
    """Go to this finding, and draw the shot or walk that shows it"""

    bl_idname = "bunker.show_finding"
    bl_label = "Show Finding"
    bl_options = {"INTERNAL"}

    index: index_property()

    @classmethod
    def lacks(cls, context: Context) -> str:
        return "" if results.of(context.scene).report else _NOT_LISTED

    def run(self, context: Context) -> None:
        report, finding = finding_at(context, self.index)
        report.shown = None if report.shown is finding else finding
        if report.shown:
            uids = {uid for row in finding.rows for uid in report.roots[row]}
            select_only(
                context.view_layer,
                [
                    obj
                    for obj in bpy.data.objects
                    if obj.session_uid in uids or (not uids and obj.name == finding.piece)
                ],
            )
            _look_at(context, finding.point)
        cache.redraw()


class BUNKER_OT_paste_report(Operator):
    """Go to the place that a playtester copied in the web page, and replay how they got there"""

    bl_idname = "bunker.paste_report"
    bl_label = "Paste Report"
    bl_options: Any = set()

    text: StringProperty(
        name="Report", description="In place of the clipboard", options={"SKIP_SAVE", "HIDDEN"}
    )

    def run(self, context: Context) -> str:
        playtest = playtest_report.read(self.text or context.window_manager.clipboard)
        playtests.add_playtest(context.view_layer, playtest)
        _look_at(context, playtest.spots[0].feet)
        cache.redraw()
        if self.options.is_invoke and context.area and context.area.type == "VIEW_3D":
            cast(Any, bpy.ops).bunker.preview("INVOKE_DEFAULT", replay=True)
        return f"Added {counted(len(playtest.spots), 'report')} to Problems"


class BUNKER_OT_fix_finding(LongOperator):
    """Make the change that this finding suggests"""

    bl_idname = "bunker.fix_finding"
    bl_label = "Fix Finding"
    bl_options = {"UNDO"}

    index: index_property()

    @classmethod
    def lacks(cls, context: Context) -> str:
        return "" if results.of(context.scene).report else _NOT_LISTED

    def work(self, context: Context) -> Job[str]:
        layer, (report, finding) = context.view_layer, finding_at(context, self.index)
        yield from fixes.apply(layer, collect(layer), report, finding)
        self.has_edited = True
        after = yield from _check(layer)
        if any(fixes.is_same(finding, other, after) for other in after.listed(scene_of(layer))):
            self.warn(["The change was made, but the problem is still there. Undo takes it back"])
            return "Not fixed"
        return "Fixed"


class BUNKER_OT_fix_all(LongOperator):
    """Apply every fix that deletes nothing which you made, and check again"""

    bl_idname = "bunker.fix_all"
    bl_label = "Fix All"
    bl_options = {"UNDO"}

    def work(self, context: Context) -> Job[str]:
        layer, scene = context.view_layer, context.scene
        report = yield from _check(layer)
        before = report.listed(scene)
        tried: list[Finding] = []
        for _ in range(_MOST_ROUNDS):
            count = len(tried)
            for finding in report.listed(scene):
                if any(fixes.is_same(old, finding, report) for old in tried):
                    continue
                # An earlier fix may have changed its boxes. Then it waits for the next round.
                with suppress(BadInput):
                    if fixes.is_safe(snapshot := collect(layer), report, finding):
                        yield from fixes.apply(layer, snapshot, report, finding, asked=False)
                        self.has_edited = True
                        tried.append(finding)
                yield 0.5
            if len(tried) == count:
                break
            report = yield from _check(layer)
        left = report.listed(scene)
        fixed = sum(not any(fixes.is_same(old, new, report) for new in left) for old in before)
        return f"Fixed {counted(fixed, 'problem')}" + (f", and {len(left)} left" if left else "")


class BUNKER_OT_accept_finding(Operator):
    """This is intended: leave it out of later checks. That is saved with the file"""

    bl_idname = "bunker.accept_finding"
    bl_label = "Accept Finding"
    bl_options = {"UNDO"}

    index: index_property()

    @classmethod
    def lacks(cls, context: Context) -> str:
        return "" if results.of(context.scene).report else _NOT_LISTED

    def run(self, context: Context) -> None:
        report, finding = finding_at(context, self.index)
        acceptance.accept(context.scene, finding, report.level)
        report.shown = None


class BUNKER_OT_clear_accepted(Operator):
    """Let the next check report the accepted findings again"""

    bl_idname = "bunker.clear_accepted"
    bl_label = "Forget Accepted Findings"

    def run(self, context: Context) -> None:
        assign(settings_of(context.scene), accepted="")


_MAPS = [
    ("REACH", "Reach Map", "Colour the floors by whether the avatar can get there from the spawn"),
    ("COVER", "Cover Map", "Colour the floors by whether the shooter can hit a player there"),
    ("MISMATCH", "Mismatch", "Colour the places where the models and the boxes disagree"),
    ("NONE", "Hide Map", "Take the map away"),
]


class BUNKER_OT_floor_map(LongOperator):
    """Draw a map on the level"""

    bl_idname = "bunker.floor_map"
    bl_label = "Floor Map"
    bl_options: Any = set()

    mode: EnumProperty(name="Map", description="Which map to draw", items=_MAPS)

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return tooltip(_MAPS, properties.mode)

    def work(self, context: Context) -> Job[str]:
        layer, own = context.view_layer, results.of(context.scene)
        if self.mode == "NONE":
            own.shown_map = None
            return "The map is hidden"
        snapshot = collect(layer)
        yield from ground.prepare(snapshot)
        probe = probing.probe_of(layer, snapshot, with_models=self.mode == "MISMATCH")
        if self.mode == "REACH" and probe.spawn is None:
            raise BadInput("Add a Spawn first: the map shows where the avatar can get to from it")
        if self.mode == "COVER":
            job = cover_map(probe, probing.shooter_position(layer, snapshot))
        else:
            job = reach_map(probe) if self.mode == "REACH" else mismatch_map(probe)
        own.shown_map = reports.ShownMap(
            snapshot.level, reports.inputs_of(context.scene), (yield from job)
        )
        return "The map is drawn"


CLASSES = (
    BUNKER_OT_check,
    BUNKER_OT_show_finding,
    BUNKER_OT_paste_report,
    BUNKER_OT_fix_finding,
    BUNKER_OT_fix_all,
    BUNKER_OT_accept_finding,
    BUNKER_OT_clear_accepted,
    BUNKER_OT_floor_map,
)
