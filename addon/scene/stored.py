"""Typed views of the add-on's own properties, which Blender's types do not know.

properties.py and object_properties.py declare them, and a test keeps these in step.
"""

from typing import TYPE_CHECKING, Any, Protocol, TypeGuard

import bpy
from bpy.types import Mesh, Object, Scene, ViewLayer

if TYPE_CHECKING:

    class Context(bpy.types.Context):
        """As operators, panels and draw handlers get it in a 3D Viewport."""

        scene: Scene
        view_layer: ViewLayer
        window: bpy.types.Window
        window_manager: bpy.types.WindowManager
        workspace: bpy.types.WorkSpace
        screen: bpy.types.Screen
        area: bpy.types.Area
        region: bpy.types.Region
        region_data: bpy.types.RegionView3D
        space_data: bpy.types.SpaceView3D
        preferences: bpy.types.Preferences
        selected_objects: list[Object]
        objects_in_mode: list[Object]

else:
    Context = bpy.types.Context


class Tags(Protocol):
    bunker_kind: str
    bunker_enabled: bool
    bunker_ramp: bool
    bunker_thickness: float
    bunker_treads: int
    bunker_role: str
    bunker_order: int
    bunker_extra: str
    bunker_group: str
    bunker_surface: str
    bunker_aim: Object | None
    bunker_fit: str
    bunker_detail: str
    bunker_tolerance: float
    bunker_max_boxes: int
    bunker_record: str
    bunker_fit_id: int
    bunker_fit_once: bool
    bunker_join: bool
    bunker_shared: Any
    bunker_stamp: str
    bunker_imported: str


class Settings(Protocol):
    id_data: Scene
    format_version: int
    next_order: int
    accepted: str
    export_path: str
    export_owner: str
    three_folder: str
    export_on_save: bool
    export_level: bool
    color_by: str
    show_overlay: bool
    colliders_only: bool
    xray: bool
    opacity: float
    fit_tolerance: float
    fit_max_boxes: int
    fit_thickness: float
    fit_opening: float
    fit_join: bool
    fit_surfaces: bool
    budget: int
    fit_to_budget: bool
    rules: Any
    auto_refit: bool
    fit_report: str
    show_handles: bool
    increment: float
    draw_mode: str
    draw_kind: str
    wall_height: float
    wall_thickness: float
    drawn_height: float
    drawn_thickness: float
    wall_side: str
    wall_roof: bool
    wall_floor: bool
    wall_snap: bool
    ring_sides: int
    ring_arc: float
    ramp_treads: int
    ramp_thickness: float
    preset: str
    radius: float
    eye: float
    step: float
    body: str
    passes: int
    stuck: float
    speed: float
    run: float
    jump: float
    gravity: float
    snap: float
    ray_drop: float
    smooth: bool
    bump: bool
    carry: bool
    rate: int
    use_plane: bool
    plane: float
    burst_count: int
    burst_angle: float
    burst_seed: int


def tags(obj: Object) -> Tags:
    return obj  # type: ignore[return-value]


def settings_of(scene: Scene) -> Settings:
    return scene.bunker  # type: ignore[attr-defined]


def scene_of(view_layer: ViewLayer) -> Scene:
    return view_layer.id_data  # type: ignore[return-value]


def mesh_of(obj: Object) -> Mesh:
    """For an object that is known to be a mesh."""
    return obj.data  # type: ignore[return-value]


def original_of(evaluated: Object) -> Object:
    return evaluated.original  # type: ignore[return-value]


def current_context() -> Context:
    return bpy.context  # type: ignore[return-value]


def is_collider(obj: Object | None) -> TypeGuard[Object]:
    return obj is not None and tags(obj).bunker_kind != "NONE"


def is_ramp(obj: Object | None) -> bool:
    return is_collider(obj) and tags(obj).bunker_ramp
