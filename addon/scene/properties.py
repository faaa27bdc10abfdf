"""What a .blend stores on each scene. Names and numbers are the file format: never change them."""

from dataclasses import asdict, fields
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Scene

from ..core.avatar import GAME, PRESETS, SWITCHES, Avatar
from ..core.level import MAX_BOXES
from ..fitting.config import Config
from . import object_properties
from .declarations import (
    ARC,
    DRAW_MODE_ITEMS,
    FLOOR,
    KIND_ITEMS,
    ROOF,
    SIDE,
    SIDES,
    THICKNESS,
    TREADS,
    amount,
    path_property,
    switch,
)
from .rule_list import BunkerRule
from .stored import Context, Settings, current_context, is_collider, settings_of

FORMAT_VERSION = 4

_PRESET_ITEMS = [
    ("GAME", "Reference Game", "Radius 1.6, eye height 5.7, step 0.5", 0),
    ("METRIC", "Person in Metres", "Radius 0.3, eye height 1.65, step 0.3", 1),
    ("CUSTOM", "Custom", "Your own values", 2),
]


def wall_size(scene: Scene) -> tuple[float, float]:
    """The thickness and height of drawn walls."""
    settings, avatar = settings_of(scene), avatar_of(scene)
    thickness = as_decimal(settings.wall_thickness) or round(avatar.radius * 0.6, 1)
    height = as_decimal(settings.wall_height) or round(avatar.eye * 1.6, 1)
    return thickness or avatar.radius, height or avatar.eye


def _in_effect(stored: str, name: str, index: int) -> Any:
    """Shows the size that a stored 0 stands for."""
    return amount(
        name,
        "Of drawn walls. Type 0 for one that suits the avatar",
        0.0,
        get=lambda settings: wall_size(settings.id_data)[index],
        set=lambda settings, value: setattr(settings, stored, value),
    )


_OF_THE_GAME = "body", *SWITCHES  # and not of a preset


def _get_preset(settings: Settings) -> int:
    current = asdict(avatar_of(settings.id_data)) | {
        name: getattr(GAME, name) for name in _OF_THE_GAME
    }
    matches = (n for key, _, _, n in _PRESET_ITEMS[:-1] if asdict(PRESETS[key]) == current)
    return next(matches, _PRESET_ITEMS[-1][3])


def _set_preset(settings: Settings, number: int) -> None:
    if preset := PRESETS.get(_PRESET_ITEMS[number][0]):
        for name, value in asdict(preset).items():
            if name not in _OF_THE_GAME:
                setattr(settings, name, value)


def _verdict(settings: Settings) -> str:
    from .verdicts import text  # late, since it reads these properties

    scene, context = settings.id_data, current_context()
    return text(context.view_layer if context.scene == scene else scene.view_layers[0])


def _forget_owner(settings: Settings, _context: Context) -> None:
    settings.export_owner = ""


class BunkerSettings(bpy.types.PropertyGroup):
    format_version: IntProperty(description="The version of the add-on's data in this file")
    next_order: IntProperty(description="The place in the file that the next collider takes")

    accepted: StringProperty(description="The findings that are intended, as JSON")

    export_path: path_property("Where Export writes", update=_forget_owner)
    export_owner: StringProperty(description="The .blend whose export that file is")
    three_folder: path_property(
        "A node_modules folder with three, to put inside the play page so "
        "that it works offline. If empty, the page loads them from a CDN",
        subtype="DIR_PATH",
    )
    export_on_save: switch("Export on Save", "Export all colliders each time the .blend is saved")
    export_level: switch(
        "Level File",
        "Also write NAME.level.json, with the avatar, Ground, the plane, spawns and triggers",
    )
    color_by: EnumProperty(
        name="Colour By",
        description="What the overlay's colours tell",
        items=[
            ("KIND", "Kind", "What each box does to bullets and players", 0),
            ("SURFACE", "Surface", "What each box is made of", 1),
        ],
    )
    show_overlay: switch("Colliders", "Draw the colliders as translucent boxes", True)
    colliders_only: switch("Colliders Only", "Show the boxes as solids, in place of the models")
    xray: switch("X-Ray", "Also draw, faintly, the colliders that the models hide")
    opacity: amount("Opacity", "How solid the boxes look", 0.22, max=1.0, subtype="FACTOR")

    fit_tolerance: amount(
        "Tolerance",
        "How far a box may stray from the surface. 0 takes a little under half the avatar's "
        "radius, and less on a small piece",
        0.0,
    )
    fit_max_boxes: IntProperty(
        name="Most Boxes",
        description="The most boxes for one piece, which is fitted more coarsely to keep to it. "
        "At 0, as many as it needs",
        min=0,
        max=MAX_BOXES,
    )
    fit_thickness: amount(
        "Least Thickness", "Thinner boxes are thickened. At 0, only those with none are", 0.0
    )
    fit_opening: amount(
        "Smallest Opening",
        "Holes and slits at least this wide are meant: fits keep them open, and checks accept "
        "them. 0 takes a tenth of the avatar's radius",
        0.0,
    )
    fit_join: switch(
        "Join Neighbours",
        "In the preview and the export, merge the flush boxes of neighbouring fitted pieces, and "
        "overlap those that touch",
        True,
    )
    fit_surfaces: switch(
        "Surfaces from Materials",
        "Auto-Fit gives each box the name of the material that it covers most of, as its surface",
    )
    budget: IntProperty(
        name="Budget", description="The entries that the game should load", default=500, min=1
    )
    fit_to_budget: switch("Fit to Budget", "Every fit coarsens its boxes to keep to the budget")
    rules: CollectionProperty(type=BunkerRule, description="What materials and objects mean")
    auto_refit: switch(
        "Auto Refit", "Refit what has changed before Preview, Check Level and Export"
    )
    fit_report: StringProperty(description="The last verdict, while it stands", get=_verdict)
    show_handles: switch("Handles", "Show face handles and a yaw ring on the active collider", True)
    increment: amount("Increment", "What sizes snap to while Ctrl is held", 0.25, 0.001)
    draw_mode: EnumProperty(name="Draw", description="What the tool draws", items=DRAW_MODE_ITEMS)
    draw_kind: EnumProperty(name="Kind", description="The kind that it draws", items=KIND_ITEMS)
    wall_height: amount("Height", "Of drawn walls. 0 suits the avatar", 0.0)
    wall_thickness: amount("Thickness", "Of drawn walls. 0 suits the avatar", 0.0)
    drawn_height: _in_effect("wall_height", "Height", 1)
    drawn_thickness: _in_effect("wall_thickness", "Thickness", 0)
    wall_side: EnumProperty(**SIDE)
    wall_roof: BoolProperty(**ROOF)
    wall_floor: BoolProperty(**FLOOR)
    wall_snap: switch("Snap to Corners", "Take a model's corner when the pointer is near it", True)
    ring_sides: IntProperty(**SIDES)
    ring_arc: FloatProperty(**ARC)
    ramp_treads: IntProperty(**TREADS)
    ramp_thickness: FloatProperty(**THICKNESS)

    preset: EnumProperty(
        name="Preset",
        description="Fill in the avatar's settings",
        items=_PRESET_ITEMS,
        get=_get_preset,
        set=_set_preset,
    )
    radius: amount("Radius", "How far the player's centre stays from walls", GAME.radius, 0.001)
    eye: amount("Eye Height", "From the feet to the eye", GAME.eye, 0.01)
    step: amount("Step", "Boxes lower than this above the feet do not block", GAME.step)
    body: EnumProperty(
        name="Body",
        description="The shape that collides with the boxes",
        items=[
            ("GAME", "Game's Rule", "An upright cylinder from step height to the eye", 0),
            ("CAPSULE", "True Capsule", "The same with rounded ends, for games that use one", 1),
            ("BOX", "Box", "World-aligned bounds: stop and nudge, with no step-up", 2),
        ],
    )
    passes: IntProperty(
        name="Passes", description="Push-out passes a frame", default=GAME.passes, min=1, max=100
    )
    stuck: amount("Stuck Above", "Deeper in a wall than this, a move is taken back", GAME.stuck)
    speed: amount("Walk Speed", "Units a second", GAME.speed, 0.001)
    run: amount("Run Speed", "Units a second, with Shift held", GAME.run, 0.001)
    jump: amount("Jump Speed", "Upward speed at take-off. 0 for no jumping", GAME.jump)
    gravity: amount("Gravity", "Units a second squared", GAME.gravity, 0.001)
    snap: amount("Ground Snap", "Stay on ground that drops this much in a frame", GAME.snap)
    ray_drop: amount(
        "Ground Ray Drop", "How far below the eye the ground ray starts", GAME.ray_drop
    )
    smooth: switch("Feet Stay Down", "On the way down slopes and stairs. Needs our module")
    bump: switch("Head Stops", "At a ceiling, which otherwise throws the player. Needs our module")
    carry: switch(
        "Ride Groups", "The player goes along with a lift or a platform. Needs our module"
    )
    rate: IntProperty(
        name="Frame Rate",
        description="The game's frames a second",
        default=GAME.rate,
        min=1,
        max=1000,
    )
    use_plane: switch("Ground Plane", "Stand on an endless plane. It goes in the level file", True)
    plane: amount("Height", "The ground plane's height", 0.0, -1e6)
    burst_count: IntProperty(
        name="Burst Shots", description="Shots in a burst", default=24, min=1, max=1000
    )
    burst_angle: amount(
        "Burst Spread", "The cone's half angle", 0.05, max=1.5, subtype="ANGLE", precision=1
    )
    burst_seed: IntProperty(name="Seed", description="The same seed fires the same cone", min=0)


_CLASSES: Any = object_properties.BunkerPiece, BunkerRule, BunkerSettings


def as_decimal(value: Any) -> Any:
    """Undo single precision, so that a radius of 1.6 is the game's 1.6."""
    return float(f"{value:.7g}") if isinstance(value, float) else value


def avatar_of(scene: Scene) -> Avatar:
    return Avatar(
        **{f.name: as_decimal(getattr(settings_of(scene), f.name)) for f in fields(Avatar)}
    )


def plane_of(scene: Scene) -> float | None:
    return as_decimal(settings_of(scene).plane) if settings_of(scene).use_plane else None


def config_of(scene: Scene) -> Config:
    names = "tolerance", "max_boxes", "thickness", "opening", "join"
    given = {name: as_decimal(getattr(settings_of(scene), f"fit_{name}")) for name in names}
    return Config(avatar_of(scene), **given)


@bpy.app.handlers.persistent
def _store_version(*_: object) -> None:
    """Also in scenes whose colliders were only appended, pasted or linked."""
    data = bpy.data
    if any(map(is_collider, data.objects)):
        for scene in data.scenes:
            if not scene.library and settings_of(scene).format_version < FORMAT_VERSION:
                settings_of(scene).format_version = FORMAT_VERSION


def register() -> None:
    bpy.app.handlers.save_pre.append(_store_version)
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    setattr(bpy.types.Scene, "bunker", PointerProperty(type=BunkerSettings))  # noqa: B010
    for name, prop in object_properties.declared().items():
        setattr(bpy.types.Object, name, prop)


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(_store_version)
    for name in object_properties.declared():
        delattr(bpy.types.Object, name)
    delattr(bpy.types.Scene, "bunker")
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
