"""The avatar beside the models, for scale, while the tab says that it does not suit them."""

import numpy as np

from ..core import axes
from ..core.avatar import Marker
from ..scene.editing import avatar_watch
from ..scene.properties import avatar_of
from ..scene.reading import cache, markers
from ..scene.stored import Context, settings_of
from . import draw, figures, playing, view


def _places(context: Context) -> list[Marker]:
    """The spawns, or else the 3D cursor. None while the tab is shut, since it explains them."""
    space, scene = context.space_data, context.scene
    tabs = [str(r.active_panel_category) for r in context.area.regions if r.type == "UI"]
    is_shown = settings_of(scene).show_overlay and space.overlay.show_overlays
    if not (is_shown and space.show_region_ui and "Colliders" in tabs) or playing.is_in(scene):
        return []
    if not avatar_watch.warning(scene) or not (snapshot := cache.for_drawing(context.view_layer)):
        return []
    x, y, z = axes.to_game(scene.cursor.location[:]).tolist()
    spawns = [markers.marker_at(snapshot, row) for row in snapshot.roles["SPAWN"]]
    return spawns or [Marker("", (x, y, z))]


def draw_world(context: Context) -> None:
    for place in _places(context):
        with draw.translucent(through=True):  # one that is too small is lost indoors
            figures.body(avatar_of(context.scene), place.feet, place.yaw, draw.WARN)


def draw_screen(context: Context) -> None:
    for place in _places(context)[:1]:
        eye = avatar_of(context.scene).eye
        pixel = view.to_pixel(context.region, np.add(place.feet, (0, eye, 0)))
        draw.label_beside(pixel, f"Avatar: eye height {eye:g}", draw.WARN)
