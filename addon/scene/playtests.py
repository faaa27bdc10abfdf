"""The spots in a playtester's report, as findings."""

import numpy as np
from bpy.types import ViewLayer

from ..checks.finding import Finding
from ..core.playtest_report import PlaytestReport
from . import results
from .reading import cache
from .reading.probing import probe_of
from .reports import Report, is_current, report_of
from .stored import scene_of

_AT_HAND = 1.1  # radii from a playtester's feet: the boxes that their report is about


def add_playtest(view_layer: ViewLayer, playtest: PlaytestReport) -> Report:
    """Lists its spots first, before what a check that is still current found."""
    scene, snapshot = scene_of(view_layer), cache.current(view_layer)
    probe, findings = probe_of(view_layer, snapshot, with_models=False), []
    for feet, walk, is_fall in playtest.spots:
        message = (
            "A playtester fell out of the level here"
            if is_fall
            else "A playtester marked this place"
        )
        if playtest.rate != probe.avatar.rate:
            message += (
                f". The page ran at {playtest.rate:g} frames a second, so the replay may differ"
            )
        near = probe.level.distances(slice(None), np.array(feet)) < _AT_HAND * probe.avatar.radius
        walk = walk._replace(
            opened=tuple(sorted(set(walk.opened) & set(probe.level.groups) - {""}))
        )
        findings.append(Finding("report", message, (*np.flatnonzero(near).tolist(),), feet, walk))
    report, old = report_of(scene, snapshot, probe, findings), results.of(scene).report
    report.source, report.shown = "From a playtester", findings[0]
    if old and is_current(view_layer, old, snapshot):
        report.found += old.found
        report.source, report.fixed = old.source, old.fixed
    results.of(scene).report = report
    return report
