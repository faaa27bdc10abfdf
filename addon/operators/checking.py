"""Check Level, its findings and its maps."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ..checks.finding import Finding
from ..checks.maps import cover_map, reach_map
from ..checks.run import check_level
from ..core.errors import BadInput
from ..core.jobs import Job
from ..scene import cache, checking
from ..scene.snapshot import collect
from ..viewport import view
from .base import Operator, counted, select_only, tooltip
from .working import Working


def index_property() -> Any:
    return IntProperty(name="Finding", description="Its place in the list", options={"SKIP_SAVE"})


def finding_at(context: Any, index: int) -> tuple[checking.Report, Finding]:
    report = checking.reports.get(context.scene.session_uid)
    if report is None or not 0 <= index < len(report.findings):
        raise BadInput("That finding is no longer listed. Check the level again")
    return report, report.findings[index]


class BUNKER_OT_check(Working):
    """Search the level for seams, snags, traps and other collision faults"""

    bl_idname = "bunker.check"
    bl_label = "Check Level"
    bl_options: Any = set()

    def work(self, context: Any) -> Job[str]:
        scene, snapshot = context.scene, collect(context.view_layer)
        probe = checking.probe_of(context.view_layer, snapshot)
        findings = yield from check_level(probe)
        findings = checking.unaccepted(scene, findings, snapshot.level)
        checking.reports[scene.session_uid] = checking.report_of(snapshot, probe, findings)
        return f"Found {counted(len(findings) + len(snapshot.refusals), 'problem')}"


class BUNKER_OT_show_finding(Operator):
    """Go to this finding, and draw the shot or walk that shows it"""

    bl_idname = "bunker.show_finding"
    bl_label = "Show Finding"
    bl_options = {"INTERNAL"}

    index: index_property()

    def run(self, context: Any) -> None:
        report, finding = finding_at(context, self.index)
        report.shown = None if report.shown is finding else finding
        if report.shown:
            uids = {report.uids[row] for row in finding.rows}
            select_only(
                context.view_layer, [obj for obj in bpy.data.objects if obj.session_uid in uids]
            )
            view.frame(context, view.vector(finding.point), 2.5 * context.scene.bunker.eye)
        cache.redraw()


class BUNKER_OT_fix_finding(Working):
    """Make the change that this finding suggests"""

    bl_idname = "bunker.fix_finding"
    bl_label = "Fix Finding"
    bl_options = {"UNDO"}

    index: index_property()

    def work(self, context: Any) -> Job[str]:
        report, finding = finding_at(context, self.index)
        yield from checking.apply_fix(
            context.view_layer, collect(context.view_layer), report, finding
        )
        report.findings.remove(finding)
        report.shown = None
        return "Fixed"


class BUNKER_OT_accept_finding(Operator):
    """This is intended: leave it out of later checks. That is saved with the file"""

    bl_idname = "bunker.accept_finding"
    bl_label = "Accept Finding"
    bl_options = {"UNDO"}

    index: index_property()

    def run(self, context: Any) -> None:
        report, finding = finding_at(context, self.index)
        checking.accept(context.scene, finding, report.level)
        report.findings.remove(finding)
        report.shown = None


class BUNKER_OT_clear_accepted(Operator):
    """Let the next check report the accepted findings again"""

    bl_idname = "bunker.clear_accepted"
    bl_label = "Forget Accepted Findings"

    def run(self, context: Any) -> None:
        context.scene.bunker.accepted = ""


_MAPS = [
    ("REACH", "Reach Map", "Colour the floors by whether the avatar can get there from the spawn"),
    ("COVER", "Cover Map", "Colour the floors by whether the shooter can hit a player there"),
    ("NONE", "Hide Map", "Take the map away"),
]


class BUNKER_OT_floor_map(Working):
    """Draw a map on the floors"""

    bl_idname = "bunker.floor_map"
    bl_label = "Floor Map"
    bl_options: Any = set()

    mode: EnumProperty(name="Map", description="Which map to draw", items=_MAPS)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return tooltip(_MAPS, properties.mode)

    def work(self, context: Any) -> Job[str]:
        layer, uid = context.view_layer, context.scene.session_uid
        if self.mode == "NONE":
            checking.maps.pop(uid, None)
            return "The map is hidden"
        snapshot = collect(layer)
        probe = checking.probe_of(layer, snapshot, with_models=False)
        if self.mode == "REACH" and probe.spawn is None:
            raise BadInput("Add a Spawn first: the map shows where the avatar can get to from it")
        job = (
            reach_map(probe)
            if self.mode == "REACH"
            else cover_map(probe, checking.shooter_position(layer, snapshot))
        )
        checking.maps[uid] = checking.ShownMap(snapshot.level, (yield from job))
        return "The map is on the floors"


@bpy.app.handlers.persistent
def forget(*_: Any) -> None:
    checking.reports.clear()
    checking.maps.clear()


CLASSES = (
    BUNKER_OT_check,
    BUNKER_OT_show_finding,
    BUNKER_OT_fix_finding,
    BUNKER_OT_accept_finding,
    BUNKER_OT_clear_accepted,
    BUNKER_OT_floor_map,
)
