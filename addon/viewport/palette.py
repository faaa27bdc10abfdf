"""The overlay's colours, which are the add-on's preferences."""

import colorsys

import bpy
from bpy.props import FloatVectorProperty

from ..core.kinds import COLORS, Kind
from ..scene.reading import cache
from ..scene.stored import Context

Color = tuple[float, ...]

NEUTRAL = 0.55, 0.55, 0.55  # for boxes with no surface, and for all while a map is shown
_ADDON = __name__.rsplit(".", 2)[0]
_DEFAULTS: dict[str, tuple[str, Color]] = {
    **{kind.name.lower(): (kind.label, color) for kind, color in COLORS.items()},
    "selected": ("Selected", (1.0, 1.0, 1.0)),
    "good": ("Map: Good", (0.0, 0.7, 0.65)),
    "middling": ("Map: Middling", (1.0, 0.8, 0.6)),
    "bad": ("Map: Bad", (1.0, 0.2, 0.0)),
}


class Preferences(bpy.types.AddonPreferences):
    bl_idname = _ADDON
    __annotations__ = {
        name: FloatVectorProperty(
            name=label,
            description="Its colour in the viewport. Backspace resets it",
            subtype="COLOR_GAMMA",
            min=0,
            max=1,
            default=color,
            update=lambda _preferences, _context: cache.redraw(),
        )
        for name, (label, color) in _DEFAULTS.items()
    }

    def draw(self, context: Context) -> None:
        grid = self.layout.grid_flow(columns=2, even_columns=True)
        grid.use_property_split = True
        for name in _DEFAULTS:
            grid.prop(self, name)


def color(name: str) -> Color:
    addon = bpy.context.preferences and bpy.context.preferences.addons.get(_ADDON)
    return tuple(getattr(addon.preferences, name)) if addon else _DEFAULTS[name][1]


def of_kind(kind: Kind) -> Color:
    return color(kind.name.lower())


def of_map() -> tuple[Color, ...]:
    return color("good"), color("middling"), color("bad")


def of_surfaces(names: list[str]) -> list[Color]:
    """Hues spread evenly, in the order given, with every other one darker."""
    hues = (number / len(names) + 0.55 for number in range(len(names)))
    return [colorsys.hsv_to_rgb(hue % 1, 0.7, 1 - n % 2 / 4) for n, hue in enumerate(hues)]
