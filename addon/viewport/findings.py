"""Draws the chosen finding with its witness, and the floor map."""

from functools import lru_cache
from typing import Any

import numpy as np

from ..checks.finding import Finding
from ..core.witness import Ray, Walk
from ..scene import cache, checking
from ..scene.properties import avatar_of
from . import draw, figures, playing, view

_SQUARE = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]) * 0.46


@lru_cache(maxsize=1)
def _map_mesh(shown: checking.ShownMap) -> draw.Mesh:
    feet, classes, cell, legend = shown.floor_map
    corners = feet[:, None] + _SQUARE * cell + (0, cell / 20, 0)
    colors = np.array([(*color, 0.65) for _, color in legend])[classes].repeat(4, axis=0)
    faces = 4 * np.arange(len(feet))[:, None] + (0, 1, 2, 0, 2, 3)
    return draw.Mesh(corners, colors, faces.reshape(-1, 3))


def _shown(context: Any) -> tuple[checking.Report, Finding] | None:
    report = checking.reports.get(context.scene.session_uid)
    return (report, report.shown) if report and report.shown and not playing.shown else None


def draw_world(context: Any) -> None:
    if not context.space_data.overlay.show_overlays:
        return
    if shown_map := checking.maps.get(context.scene.session_uid):
        with draw.translucent(through=context.scene.bunker.xray):
            _map_mesh(shown_map).draw()
    if shown := _shown(context):
        (report, finding), avatar = shown, avatar_of(context.scene)
        with draw.translucent(through=True):
            draw.boxes(report.level.corners(list(finding.rows)), draw.WARN, 0.08)
            draw.dots(finding.point, avatar.radius / 4, draw.BAD)
            if isinstance(ray := finding.witness, Ray):
                way = np.array(ray.direction)
                draw.arrow(
                    ray.origin - way * avatar.eye, way * (ray.length + avatar.eye), draw.BAD, 4
                )
            elif isinstance(finding.witness, Walk):
                path = report.path_of(finding.witness)
                draw.path(path, draw.BAD, 4)
                figures.body(avatar, path[-1], finding.witness.yaw, draw.BAD)


def draw_screen(context: Any) -> None:
    if not context.space_data.overlay.show_overlays:
        return
    if shown_map := checking.maps.get(context.scene.session_uid):
        legend: list[Any] = list(shown_map.floor_map.legend)
        snapshot = cache.for_drawing(context.view_layer)
        if snapshot and (
            shown_map.inputs != checking.inputs_of(context.scene)
            or checking.has_changed(context.view_layer, shown_map.level, snapshot.level)
        ):
            legend.insert(0, ("The level has changed since this map", None))
        draw.legend(context, legend, first_line=6)
    if (shown := _shown(context)) and (pixel := view.to_pixel(context.region, shown[1].point)):
        draw.label((pixel.x + 18, pixel.y + 18), shown[1].code, draw.BAD)
