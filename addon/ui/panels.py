"""The Colliders tab, top to bottom: avatar, fit, edit, test, export."""

from bpy.types import Object, UILayout

from ..core import ramp_shape
from ..core.extras import LABELS, label_of
from ..core.kinds import DESCRIPTIONS, Kind
from ..scene import results
from ..scene.declarations import MESH_ROLE_ITEMS
from ..scene.editing import colliders
from ..scene.editing.fields import can_edit
from ..scene.reading import cache, labels
from ..scene.reading.pieces import is_model
from ..scene.stored import Context, is_collider, is_ramp, settings_of, tags
from . import avatar, display, listing, pieces
from .budget import BUNKER_PT_budget
from .menus import MARKER_ICONS
from .problems import BUNKER_PT_problems
from .rules import BUNKER_PT_rules
from .widgets import Panel, fields, paragraph


class Folded(Panel):
    bl_options = {"DEFAULT_CLOSED"}


class BUNKER_PT_avatar(Folded):
    bl_label = "Avatar"

    def draw_header_preset(self, context: Context) -> None:
        row = self.layout.row()
        row.emboss = "NORMAL"
        row.ui_units_x = 6.5
        row.prop(settings_of(context.scene), "preset", text="")
        self.layout.separator()

    def draw(self, context: Context) -> None:
        layout = self.layout
        settings = settings_of(context.scene)
        fields(layout, settings, "radius", "eye", "step")
        layout.prop(settings, "body", text="")
        layout.prop(settings, "use_plane")
        fields(layout, settings, "plane").active = settings.use_plane


class BUNKER_PT_loop(Folded):
    bl_label = "Movement and Bursts"
    bl_parent_id = "BUNKER_PT_avatar"

    def draw(self, context: Context) -> None:
        settings = settings_of(context.scene)
        fields(self.layout, settings, "speed", "run", "jump", "gravity")
        fields(self.layout, settings, "rate", "passes", "stuck", "snap", "ray_drop")
        fields(self.layout, settings, "smooth", "bump", "carry")
        fields(self.layout, settings, "burst_count", "burst_angle", "burst_seed")


class BUNKER_PT_fit(Panel):
    bl_label = "Fit"

    def draw_header_preset(self, context: Context) -> None:
        display.draw_switch(self.layout, context)

    def draw(self, context: Context) -> None:
        layout = self.layout
        avatar.draw_warning(layout, context)  # here, since the Avatar panel is usually folded
        row = layout.split(factor=0.6, align=True)
        row.scale_y = 1.3
        row.operator("bunker.auto_fit", icon="MOD_REMESH")
        row.operator_menu_enum("bunker.fit_here", "detail", text="Here")
        pieces.draw_state(layout, context)
        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("bunker.fit", text="One Box").mode = "EACH"
        row.operator("bunker.add_box", text="Add Box")
        row.operator("bunker.add_ramp", text="Add Ramp")
        row = column.row(align=True)
        for mode in "BOX", "WALLS", "RING", "RAMP":
            row.operator("bunker.use_tool", text=mode.title()).mode = mode
        row.operator("bunker.from_face", text="Face")
        snapshot = cache.for_drawing(context.view_layer)
        if snapshot and not len(snapshot.level):
            layout.operator("bunker.add_sample", icon="HOME")
        elif snapshot:
            display.offer_to_hide_parent_lines(layout, context, snapshot)


class BUNKER_PT_fit_more(Folded):
    bl_label = "More"
    bl_parent_id = "BUNKER_PT_fit"

    def draw(self, context: Context) -> None:
        layout = self.layout
        settings = settings_of(context.scene)
        fields(layout, settings, "fit_tolerance", "fit_max_boxes", "fit_thickness", "fit_opening")
        paragraph(layout, context, "A value of 0 is chosen for you.")
        active = context.view_layer.objects.active
        if (piece := active.parent if is_collider(active) else active) and is_model(piece):
            layout.label(text=f"For {piece.name} alone:", translate=False)
            fields(layout, piece, "bunker_tolerance", "bunker_max_boxes")
        layout.prop(settings, "fit_join")
        layout.prop(settings, "auto_refit")
        column = layout.column(align=True)
        column.operator("bunker.fit", text="One Box Around All").mode = "ALL"
        column.operator("bunker.refit", text="Refit, Discarding Edits")
        column.operator("bunker.convert_to_ramp")
        column.operator("bunker.convert")
        column.operator("bunker.copy_to_duplicates", text="Copy to Duplicates")
        column.operator("bunker.add_sample")


class BUNKER_PT_edit(Panel):
    bl_label = "Edit"

    def draw_header_preset(self, context: Context) -> None:
        self.layout.operator_menu_enum("bunker.select_related", "by", text="Select")

    def draw(self, context: Context) -> None:
        layout = self.layout
        obj = context.view_layer.objects.active
        column = layout.column(align=True)
        if is_ramp(obj):
            fields(column, obj, "bunker_thickness", "bunker_treads")
        else:
            _draw_kinds(column, obj, Kind.WALL, Kind.FLOOR, Kind.STEP)
            _draw_kinds(column, obj, Kind.TOP, Kind.SOLID)
        row = layout.split(factor=0.48, align=True)
        row.operator("bunker.cut_opening")
        row = row.row(align=True)
        row.operator("bunker.split", text="Split")
        row.operator("bunker.merge", text="Merge")
        if is_collider(obj):
            _draw_collider(layout, context, obj)
        elif obj and tags(obj).bunker_role == "SHOOTER":
            layout.prop(obj, "bunker_aim")
        elif obj and (obj.type in ("MESH", "CURVE", "SURFACE", "FONT") or obj.instance_collection):
            layout.label(text=f"{obj.name} is:", translate=False)
            row = layout.row(align=True)
            for role, label, _, _ in MESH_ROLE_ITEMS:
                text, current = label.replace("Decoration", "Decor"), tags(obj).bunker_role == role
                row.operator("bunker.set_role", text=text, depress=current).role = role
            if tags(obj).bunker_role == "NONE":
                pieces.draw_fit(layout, obj)


def _draw_kinds(layout: UILayout, obj: Object | None, *kinds: Kind) -> None:
    row = layout.row(align=True)
    for kind in kinds:
        current = obj is not None and tags(obj).bunker_kind == kind.name
        row.operator("bunker.set_kind", text=kind.label, depress=current).kind = kind.name


def _described(obj: Object) -> str:
    if not is_ramp(obj):
        return DESCRIPTIONS[Kind[tags(obj).bunker_kind]]
    what = "Stairs" if tags(obj).bunker_treads else "A Ramp"
    body = "a slab to walk under" if tags(obj).bunker_thickness else "solid down to the foot"
    return f"{what} of {ramp_shape.degrees(colliders.read(obj)[0]):.1f}°, {body}"


def _draw_collider(layout: UILayout, context: Context, obj: Object) -> None:
    paragraph(layout, context, _described(obj) + ".")
    if obj.library:
        paragraph(layout, context, f"Linked from {obj.library.filepath}. Edit it in that file.")
    row = layout.row()
    columns = [row.column(), row.column(), (last := layout.row()).row()]
    editable = can_edit(obj)
    for column, name in zip(columns, ("bunker_position", "bunker_size", "bunker_yaw")):
        column.enabled = editable
        column.prop(obj, name)
    last.prop(obj, "bunker_enabled")


class BUNKER_PT_gameplay(Folded):
    bl_label = "Gameplay"
    bl_parent_id = "BUNKER_PT_edit"

    def draw(self, context: Context) -> None:
        layout = self.layout
        obj, settings = context.view_layer.objects.active, settings_of(context.scene)
        _draw_kinds(layout, obj, Kind.FENCE, Kind.CLIP, Kind.TRIGGER)
        if obj and tags(obj).bunker_role == "SPAWN":
            layout.prop(obj, "name")
            layout.prop(obj, "bunker_extra", text="Extra", placeholder='{"team": "red"}')
        elif obj is None or tags(obj).bunker_role not in ("NONE", "DECORATION", "GROUND"):
            paragraph(layout, context, "Select a box or a piece to give it a group or a surface.")
        else:
            column = layout.column()
            if tags(obj).bunker_kind == "TRIGGER":
                column.prop(obj, "name")
            shown = ("surface",) if tags(obj).bunker_role == "GROUND" else LABELS
            for label in shown if tags(obj).bunker_kind != "TRIGGER" else ():
                handed = label_of(tags(obj).bunker_extra, label) or labels.inherited(obj, label)
                column.prop(obj, f"bunker_{label}", placeholder=handed, translate=False)
            if is_collider(obj):
                column.prop(obj, "bunker_extra", text="Extra", placeholder='{"damage": 5}')
        layout.prop(settings, "fit_surfaces")
        layout.prop(settings, "color_by", text="Colour")


class BUNKER_PT_kinds(Folded):
    bl_label = "What the Kinds Do"
    bl_parent_id = "BUNKER_PT_edit"

    def draw(self, context: Context) -> None:
        for kind in Kind:
            paragraph(self.layout, context, f"{kind.label}: {DESCRIPTIONS[kind]}.")


class BUNKER_PT_list(Folded):
    bl_label = "All Colliders"
    bl_parent_id = "BUNKER_PT_edit"

    def draw(self, context: Context) -> None:
        layout = self.layout
        listing.draw(layout, context)
        layout.prop(settings_of(context.scene), "increment")


class BUNKER_PT_test(Panel):
    bl_label = "Test"

    def draw(self, context: Context) -> None:
        layout = self.layout
        row = layout.row(align=True)
        row.scale_y = 1.3
        row.operator("bunker.preview", text="Preview", icon="HIDE_OFF")
        row.operator("bunker.preview", text="Play", icon="PLAY").first_person = True
        row = layout.row(align=True)
        for role in MARKER_ICONS:
            row.operator("bunker.add_marker", text=role.title()).role = role
        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("bunker.check", icon="VIEWZOOM")
        row.operator("bunker.paste_report", text="", icon="PASTEDOWN")
        row = column.row(align=True)
        row.operator("bunker.floor_map", text="Reach Map").mode = "REACH"
        row.operator("bunker.floor_map", text="Cover Map").mode = "COVER"
        if results.of(context.scene).shown_map is not None:
            row.operator("bunker.floor_map", text="", icon="X").mode = "NONE"


class BUNKER_PT_export(Panel):
    bl_label = "Export"

    def draw(self, context: Context) -> None:
        layout = self.layout
        settings = settings_of(context.scene)
        # First, since the panel's end is often off the screen.
        if (lost := results.of(context.scene).lost_ground) and not settings.export_level:
            box = layout.box()
            paragraph(box, context, f"{lost}.", indent=12)
            box.operator("bunker.export_with_level", icon="ERROR").filepath = settings.export_path
        layout.prop(settings, "export_path", text="", placeholder="No file chosen yet")
        row = layout.row()
        row.scale_y = 1.3
        row.operator("bunker.export_json", icon="EXPORT").filepath = settings.export_path
        column = layout.column(align=True)
        column.operator("bunker.export_with_model").filepath = settings.export_path
        column.operator("bunker.play_in_browser")
        layout.prop(settings, "export_on_save")
        if error := results.of(context.scene).save_error:
            box = layout.box()
            box.alert = True
            paragraph(box, context, f"Not exported on save: {error[:300]}", indent=12)


class BUNKER_PT_export_more(Folded):
    bl_label = "More"
    bl_parent_id = "BUNKER_PT_export"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.prop(settings_of(context.scene), "export_level")
        column = layout.column(align=True)
        column.operator("bunker.export_json", text="Export Selected...").selected_only = True
        column.operator("bunker.export_pieces", text="Export Pieces...")
        column.operator("bunker.export_bounds", text="Export Bounds...")
        column.operator("bunker.save_module")
        column.operator("bunker.import_json", text="Import Colliders...")
        layout.prop(
            settings_of(context.scene),
            "three_folder",
            text="",
            placeholder="Offline three.js folder",
        )


CLASSES = (
    BUNKER_PT_avatar,
    BUNKER_PT_loop,
    BUNKER_PT_fit,
    BUNKER_PT_budget,
    BUNKER_PT_rules,
    BUNKER_PT_fit_more,
    BUNKER_PT_edit,
    BUNKER_PT_gameplay,
    BUNKER_PT_kinds,
    BUNKER_PT_list,
    BUNKER_PT_test,
    BUNKER_PT_problems,
    BUNKER_PT_export,
    BUNKER_PT_export_more,
)
