"""Draws the chosen finding with its witness, and the floor map."""

from functools import lru_cache
from typing import Any

import numpy as np

from ..checks.finding import Finding
from ..core.witness import Ray, Walk
from ..scene import reports, results
from ..scene.properties import avatar_of
from ..scene.reading import cache
from ..scene.stored import Context, settings_of
from ..simulation.play import line_of_sight
from ..simulation.rays import unit
from . import draw, figures, height_cut, palette, playing, view
from .palette import Color

_SQUARE = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) * 0.46  # cells: a gap shows the grid
_BLOT = 1.5  # scattered squares overlap, so that they read as one patch


@lru_cache(maxsize=2)  # two viewports may be cut differently
def _map_mesh(shown: reports.ShownMap, colors: tuple[Color, ...], cut: float | None) -> draw.Mesh:
    points, classes, cell, _, normals = shown.floor_map
    if normals is None:
        corners = points[:, None] + np.insert(_SQUARE, 1, 0.05, axis=1) * cell
    else:
        along = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
        corners = points[:, None] + _BLOT * cell * _SQUARE @ np.stack(
            [along, np.cross(normals, along)], 1
        )
    kept = points[:, 1] < (np.inf if cut is None else cut)
    tints = np.array([(*color, 0.75) for color in colors])[classes[kept]].repeat(4, axis=0)
    faces = 4 * np.arange(kept.sum())[:, None] + (0, 1, 2, 0, 2, 3)
    return draw.Mesh(corners[kept], tints, faces.reshape(-1, 3))


def _shown(context: Context) -> tuple[reports.Report, Finding] | None:
    report = results.of(context.scene).report
    return (report, report.shown) if report and report.shown and not playing.shown else None


def draw_world(context: Context) -> None:
    if not context.space_data.overlay.show_overlays:
        return
    if shown_map := results.of(context.scene).shown_map:
        with draw.translucent(through=settings_of(context.scene).xray):
            _map_mesh(shown_map, palette.of_map(), height_cut.of(context.region_data)).draw()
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
                if finding.witness.view:
                    eye = np.add(finding.point, (0, avatar.eye, 0))
                    draw.arrow(eye, line_of_sight(*finding.witness.view) * avatar.eye, draw.WHITE)


def draw_screen(context: Context) -> None:
    if not context.space_data.overlay.show_overlays:
        return
    if shown_map := results.of(context.scene).shown_map:
        legend: list[Any] = list(zip(shown_map.floor_map.legend, palette.of_map()))
        snapshot = cache.for_drawing(context.view_layer)
        if snapshot and (
            shown_map.inputs != reports.inputs_of(context.scene)
            or reports.has_changed(context.view_layer, shown_map.level, snapshot.level)
        ):
            legend.insert(0, ("The level has changed since this map", None))
        draw.legend(context, legend)
    if (shown := _shown(context)) and (pixel := view.to_pixel(context.region, shown[1].point)):
        draw.label_beside(pixel, shown[1].code, draw.BAD)
