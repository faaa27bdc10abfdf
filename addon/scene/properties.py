"""What a .blend stores. Names and enum numbers here are the file format: never change them."""

import math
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
from bpy.types import Object, Scene

from ..core.avatar import GAME, PRESETS, SWITCHES, Avatar
from ..core.extras import label_of
from ..core.kinds import DESCRIPTIONS, Kind
from ..core.level import MAX_BOXES
from ..core.ramps import MOST_TREADS
from ..fitting.config import Config
from .rule_list import BunkerRule
from .stored import Context, Settings, current_context, is_collider, settings_of, tags

FORMAT_VERSION = 4

KIND_ITEMS = [(kind.name, kind.label, DESCRIPTIONS[kind], int(kind)) for kind in Kind]
MARKER_ITEMS = [
    ("SPAWN", "Spawn", "Where the avatar starts, facing the marker's +Y", 1),
    ("TARGET", "Target", "A dummy to shoot at, as big as the avatar", 2),
    ("SHOOTER", "Shooter", "Aims a live laser along its arrow, or at a target", 3),
]
MESH_ROLE_ITEMS = [
    ("NONE", "Model", "An ordinary part of the level, which needs colliders", 0),
    ("GROUND", "Ground", "Terrain that carries players and stops shots, in the level file", 4),
    ("DECORATION", "Decoration", "Needs no colliders, and is left out of fits and checks", 5),
]
FIT_ITEMS = [
    ("AUTO", "Auto", "As many boxes as the piece needs, tagged by what a player does there", 0),
    ("ONE_BOX", "One Box", "One box around the piece", 1),
    ("STEPS", "Steps", "Even steps along the piece's largest slope", 2),
    ("HAND", "By Hand", "You make this piece's colliders, and no fit touches them", 3),
]
DETAIL_ITEMS = [
    ("COARSER", "Coarser", "Fewer boxes: twice the tolerance", 1),
    ("NORMAL", "Normal", "The scene's tolerance", 0),
    ("FINER", "Finer", "Closer boxes: half the tolerance", 2),
]
DETAILS = {"COARSER": 2.0, "NORMAL": 1.0, "FINER": 0.5}
DRAW_MODE_ITEMS = [
    ("BOX", "Box", "Drag a footprint, then click at the height. A click selects a collider", 0),
    ("WALLS", "Walls", "Click corner after corner for a run of walls, then press Enter", 1),
    ("RAMP", "Ramp", "Draw a Ramp: drag from one end to the other, then click at the width", 2),
    ("RING", "Ring", "Drag from the centre to a corner for a round or many-sided wall", 3),
]
SIDE_ITEMS = [
    ("MIDDLE", "Middle", "The walls stand half on each side of the line", 0),
    ("OUTER", "Outer Face", "The walls stand inside the line, as on a model's outer corners", 1),
    ("INNER", "Inner Face", "The walls stand outside the line, as around a room's corners", 2),
]
# Of the Draw tool, and of the operators that do the same for scripts.
SIDE: dict[str, Any] = {"name": "Line", "description": "What the line is", "items": SIDE_ITEMS}
ROOF: dict[str, Any] = {"name": "Roof", "description": "Cover the outline with a few Solid boxes"}
FLOOR: dict[str, Any] = {"name": "Floor", "description": "Lay a few Floor boxes under the outline"}
SIDES: dict[str, Any] = {
    "name": "Sides",
    "description": "How many walls the ring has",
    "default": 8,
    "min": 1,
    "max": 128,
}
ARC: dict[str, Any] = {
    "name": "Arc",
    "description": "How far round the ring goes. Below 0 it goes clockwise",
    "subtype": "ANGLE",
    "default": math.tau,
    "min": -math.tau,
    "max": math.tau,
}
THICKNESS: dict[str, Any] = {
    "name": "Slab Thickness",
    "description": "Makes the Ramp a slab to walk under, this thick straight down. At 0 it is "
    "solid down to its foot",
    "min": 0,
    "max": 1e6,
    "precision": 3,
}
TREADS: dict[str, Any] = {
    "name": "Treads",
    "description": "Makes the Ramp stairs with this many treads. At 0 it is a slope, with as few "
    "as the avatar needs",
    "min": 0,
    "max": MOST_TREADS,
}
_PRESET_ITEMS = [
    ("GAME", "Reference Game", "Radius 1.6, eye height 5.7, step 0.5", 0),
    ("METRIC", "Person in Metres", "Radius 0.3, eye height 1.65, step 0.3", 1),
    ("CUSTOM", "Custom", "Your own values", 2),
]


def path_property(tip: str, *options: str, subtype: Any = "FILE_PATH", **more: Any) -> Any:
    flags: Any = {*options, *["PATH_SUPPORTS_BLEND_RELATIVE"] * (bpy.app.version >= (4, 5))}
    return StringProperty(name="File", description=tip, subtype=subtype, options=flags, **more)


def _amount(name: str, tip: str, default: float, least: float = 0.0, **more: Any) -> Any:
    # No unit: the game and the glTF exporter ignore the scene's unit scale.
    more = {"precision": 3, "max": 1e6, **more}
    return FloatProperty(name=name, description=tip, default=default, min=least, **more)


def _switch(name: str, tip: str, default: bool = False) -> Any:
    return BoolProperty(name=name, description=tip, default=default)


def wall_size(scene: Scene) -> tuple[float, float]:
    """The thickness and height of drawn walls."""
    settings, avatar = settings_of(scene), avatar_of(scene)
    thickness = as_decimal(settings.wall_thickness) or round(avatar.radius * 0.6, 1)
    height = as_decimal(settings.wall_height) or round(avatar.eye * 1.6, 1)
    return thickness or avatar.radius, height or avatar.eye


def _in_effect(stored: str, name: str, index: int) -> Any:
    """Shows the size that a stored 0 stands for."""
    return _amount(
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


class BunkerPiece(bpy.types.PropertyGroup):
    piece: PointerProperty(type=bpy.types.Object, description="A piece that the box runs through")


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
    export_on_save: _switch("Export on Save", "Export all colliders each time the .blend is saved")
    export_level: _switch(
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
    show_overlay: _switch("Colliders", "Draw the colliders as translucent boxes", True)
    colliders_only: _switch("Colliders Only", "Show the boxes as solids, in place of the models")
    xray: _switch("X-Ray", "Also draw, faintly, the colliders that the models hide")
    opacity: _amount("Opacity", "How solid the boxes look", 0.22, max=1.0, subtype="FACTOR")

    fit_tolerance: _amount(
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
    fit_thickness: _amount(
        "Least Thickness", "Thinner boxes are thickened. At 0, only those with none are", 0.0
    )
    fit_opening: _amount(
        "Smallest Opening",
        "Holes and slits at least this wide are meant: fits keep them open, and checks accept "
        "them. 0 takes a tenth of the avatar's radius",
        0.0,
    )
    fit_join: _switch(
        "Join Neighbours",
        "In the preview and the export, merge the flush boxes of neighbouring fitted pieces, and "
        "overlap those that touch",
        True,
    )
    fit_surfaces: _switch(
        "Surfaces from Materials",
        "Auto-Fit gives each box the name of the material that it covers most of, as its surface",
    )
    budget: IntProperty(
        name="Budget", description="The entries that the game should load", default=500, min=1
    )
    fit_to_budget: _switch("Fit to Budget", "Every fit coarsens its boxes to keep to the budget")
    rules: CollectionProperty(type=BunkerRule, description="What materials and objects mean")
    auto_refit: _switch(
        "Auto Refit", "Refit what has changed before Preview, Check Level and Export"
    )
    fit_report: StringProperty(description="The last verdict, while it stands", get=_verdict)
    show_handles: _switch(
        "Handles", "Show face handles and a yaw ring on the active collider", True
    )
    increment: _amount("Increment", "What sizes snap to while Ctrl is held", 0.25, 0.001)
    draw_mode: EnumProperty(name="Draw", description="What the tool draws", items=DRAW_MODE_ITEMS)
    draw_kind: EnumProperty(name="Kind", description="The kind that it draws", items=KIND_ITEMS)
    wall_height: _amount("Height", "Of drawn walls. 0 suits the avatar", 0.0)
    wall_thickness: _amount("Thickness", "Of drawn walls. 0 suits the avatar", 0.0)
    drawn_height: _in_effect("wall_height", "Height", 1)
    drawn_thickness: _in_effect("wall_thickness", "Thickness", 0)
    wall_side: EnumProperty(**SIDE)
    wall_roof: BoolProperty(**ROOF)
    wall_floor: BoolProperty(**FLOOR)
    wall_snap: _switch("Snap to Corners", "Take a model's corner when the pointer is near it", True)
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
    radius: _amount("Radius", "How far the player's centre stays from walls", GAME.radius, 0.001)
    eye: _amount("Eye Height", "From the feet to the eye", GAME.eye, 0.01)
    step: _amount("Step", "Boxes lower than this above the feet do not block", GAME.step)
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
    stuck: _amount("Stuck Above", "Deeper in a wall than this, a move is taken back", GAME.stuck)
    speed: _amount("Walk Speed", "Units a second", GAME.speed, 0.001)
    run: _amount("Run Speed", "Units a second, with Shift held", GAME.run, 0.001)
    jump: _amount("Jump Speed", "Upward speed at take-off. 0 for no jumping", GAME.jump)
    gravity: _amount("Gravity", "Units a second squared", GAME.gravity, 0.001)
    snap: _amount("Ground Snap", "Stay on ground that drops this much in a frame", GAME.snap)
    ray_drop: _amount(
        "Ground Ray Drop", "How far below the eye the ground ray starts", GAME.ray_drop
    )
    smooth: _switch("Feet Stay Down", "On the way down slopes and stairs. Needs our module")
    bump: _switch("Head Stops", "At a ceiling, which otherwise throws the player. Needs our module")
    carry: _switch(
        "Ride Groups", "The player goes along with a lift or a platform. Needs our module"
    )
    rate: IntProperty(
        name="Frame Rate",
        description="The game's frames a second",
        default=GAME.rate,
        min=1,
        max=1000,
    )
    use_plane: _switch("Ground Plane", "Stand on an endless plane. It goes in the level file", True)
    plane: _amount("Height", "The ground plane's height", 0.0, -1e6)
    burst_count: IntProperty(
        name="Burst Shots", description="Shots in a burst", default=24, min=1, max=1000
    )
    burst_angle: _amount(
        "Burst Spread", "The cone's half angle", 0.05, max=1.5, subtype="ANGLE", precision=1
    )
    burst_seed: IntProperty(name="Seed", description="The same seed fires the same cone", min=0)


_CLASSES: Any = BunkerPiece, BunkerRule, BunkerSettings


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


def _changed(obj: Object, _context: Context) -> None:
    obj.update_tag(refresh={"OBJECT"})  # so that the overlay hears of changes made by scripts


def _chose_fit(obj: Object, context: Any) -> None:
    tags(obj).bunker_fit_once = False
    _changed(obj, context)


def _in_use(name: str) -> Any:
    def values(_obj: Object, _context: Context, _typed: str) -> list[str]:
        data = bpy.data
        kept = (
            label_of(tags(obj).bunker_extra, name.removeprefix("bunker_")) for obj in data.objects
        )
        return sorted({*(getattr(obj, name) for obj in data.objects), *kept} - {""})

    return values


def _object_properties() -> dict[str, Any]:
    """Plain properties, not a group: reading a group would add data to the user's models."""
    quiet: Any = {"options": set(), "override": {"LIBRARY_OVERRIDABLE"}}
    shared = quiet | {"update": _changed}
    return {
        "bunker_kind": EnumProperty(
            name="Kind",
            description="What this box does to bullets and players",
            items=[("NONE", "Not a Collider", "An ordinary object", 0), *KIND_ITEMS],
            **shared,
        ),
        "bunker_enabled": BoolProperty(
            name="Enabled",
            description="Off leaves this collider out of the preview and the export",
            default=True,
            **shared,
        ),
        "bunker_ramp": BoolProperty(
            description="Whether this collider is a Ramp, which rises along its box's X", **shared
        ),
        "bunker_thickness": FloatProperty(**THICKNESS, **shared),
        "bunker_treads": IntProperty(**TREADS, **shared),
        "bunker_role": EnumProperty(
            name="Role",
            description="What this object means to the preview and the checks",
            items=[*MESH_ROLE_ITEMS, *MARKER_ITEMS],
            **shared,
        ),
        "bunker_order": IntProperty(
            name="Order", description="Lower numbers come first in the file", **shared
        ),
        "bunker_extra": StringProperty(
            name="Extra Fields", description="More fields for the file, as a JSON object", **shared
        ),
        "bunker_group": StringProperty(
            name="Group",
            description="Names a door or another thing that the game opens or moves as one. "
            "A piece's boxes inherit it",
            search=_in_use("bunker_group"),
            **shared,
        ),
        "bunker_surface": StringProperty(
            name="Surface",
            description="What it is made of, for footsteps and impacts. A piece's boxes inherit it",
            search=_in_use("bunker_surface"),
            **shared,
        ),
        "bunker_aim": PointerProperty(
            name="Aim At",
            description="The target whose head the laser follows. With none, it follows the arrow",
            type=bpy.types.Object,
            poll=lambda _, obj: getattr(obj, "bunker_role", "") == "TARGET",
        ),
        "bunker_fit": EnumProperty(
            name="Fit",
            description="How this piece is fitted",
            items=FIT_ITEMS,
            update=_chose_fit,
            **quiet,
        ),
        "bunker_fit_once": BoolProperty(
            description="One Box or Ramp to Steps set the way, so Auto-Fit need not keep it",
            **quiet,
        ),
        "bunker_fit_id": IntProperty(
            description="Equal on a piece and the boxes that were made for it", **quiet
        ),
        "bunker_detail": EnumProperty(
            name="Detail",
            description="How closely Auto follows this piece",
            items=DETAIL_ITEMS,
            default="NORMAL",
            **shared,
        ),
        "bunker_tolerance": _amount(
            "Tolerance", "For this piece alone. 0 takes the scene's", 0.0, **shared
        ),
        "bunker_max_boxes": IntProperty(
            name="Most Boxes",
            description="For this piece alone. 0 takes the scene's",
            min=0,
            max=MAX_BOXES,
            **shared,
        ),
        "bunker_record": StringProperty(description="The piece as it was fitted", **quiet),
        "bunker_join": BoolProperty(
            description="Whether Join Neighbours may weld this box to other pieces'", **shared
        ),
        "bunker_shared": CollectionProperty(
            type=BunkerPiece, description="Format 1: the other pieces that this box runs across"
        ),
        "bunker_stamp": StringProperty(description="The box as it was generated", **quiet),
        "bunker_imported": StringProperty(description="Ground as it was imported", **quiet),
    }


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
    for name, prop in _object_properties().items():
        setattr(bpy.types.Object, name, prop)


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(_store_version)
    for name in _object_properties():
        delattr(bpy.types.Object, name)
    delattr(bpy.types.Scene, "bunker")
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
