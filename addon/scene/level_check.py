"""Check Level on a scene, and the findings of a fit in its place."""

from dataclasses import replace

import numpy as np
from bpy.types import ViewLayer

from ..checks.finding import Finding, Fix
from ..checks.probe import quoted
from ..checks.run import check as check_probe
from ..core import axes
from ..core.editing import OVERLAP
from ..core.jobs import Job
from ..core.witness import point_of
from ..fitting.pipeline import Fit
from . import results
from .editing import freshness
from .reading import cache
from .reading.probing import probe_of
from .reading.snapshot import Snapshot, collect
from .reports import Report, is_current, report_of
from .stored import scene_of


def check(view_layer: ViewLayer) -> Job[Report]:
    """Checks the scene afresh, and keeps the result for the panel."""
    scene, snapshot = scene_of(view_layer), collect(view_layer)
    probe = probe_of(view_layer, snapshot)
    report = report_of(scene, snapshot, probe, [])
    stale = out_of_date(view_layer, snapshot)
    checked = yield from check_probe(probe, stale, results.of(scene).memory)
    report.found, report.verdict = checked.findings, checked.verdict
    results.of(scene).report, results.of(scene).memory = report, checked.memory
    return report


def report_fit(view_layer: ViewLayer, fit: Fit) -> Report:
    """Lists what a fit found, with its rows turned into the scene's."""
    scene, snapshot = scene_of(view_layer), collect(view_layer)
    probe = probe_of(view_layer, snapshot, with_models=False)
    findings = []
    for finding in fit.verdict.findings:
        centers = fit.welded.level.centers[list(finding.rows)]
        gaps = np.linalg.norm(probe.level.centers - centers[:, None], axis=2)
        rows = [int(own.argmin()) for own in gaps if len(own) and own.min() < OVERLAP]
        message = finding.message
        if rows:  # the fit knew its boxes only by their piece and kind
            message = message.replace(quoted(fit.welded.level, finding.rows), probe.quoted(*rows))
        # The piece has only just been fitted, so fitting it again would mend nothing.
        findings.append(replace(finding, message=message, rows=tuple(rows), fix=None))
    report = report_of(scene, snapshot, probe, findings)
    report.source, report.verdict = "Found by Auto-Fit", replace(fit.verdict, findings=findings)
    results.of(scene).report = report
    return report


def forget_outdated(view_layer: ViewLayer) -> None:
    own = results.of(scene_of(view_layer))
    if own.report and not is_current(view_layer, own.report, cache.current(view_layer)):
        own.report = None


def out_of_date(view_layer: ViewLayer, snapshot: Snapshot) -> list[Finding]:
    return [
        Finding(
            "stale",
            item.message,
            (),
            item.point,
            fix=None if item.is_edited else Fix("Refit"),
            piece=item.name,
        )
        for item in freshness.find(view_layer, snapshot)
    ]


def refusals(snapshot: Snapshot) -> list[Finding]:
    """The export's refusals, as findings."""
    table = snapshot.table
    places = [
        table.worlds[table.rows[r.uid], :3, 3] if r.uid else np.zeros(3) for r in snapshot.refusals
    ]
    points = [point_of(axes.to_game(np.nan_to_num(place))) for place in places]
    return [Finding("refused", r.message, (), point) for r, point in zip(snapshot.refusals, points)]
