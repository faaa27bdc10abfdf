"""The triangles of the user's models, as they look, in the game's axes."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeVar

import bmesh
import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object, ViewLayer

from ...core import axes
from ...core.extras import LABELS
from ...core.grid import Grid
from ...core.triangles import NO_TRIANGLES, with_area
from ...fitting.rules import Sort, Sorted, merged
from ..stored import is_collider, mesh_of, original_of, tags
from .helpers import Helpers, without_helpers
from .instances import instances, shown_mesh
from .labels import inherited
from .object_table import world_matrix
from .rulebook import DECOR, Rulebook, slots_of
from .shape import Shape

Key = TypeVar("Key")
GROUPING = ("EMPTY", "ARMATURE")  # the types of object that stand for the models under them


def is_model(obj: Object) -> bool:
    """An object that the player should collide with, if it has faces."""
    return not is_collider(obj) and tags(obj).bunker_role == "NONE"


def is_group(obj: Object) -> bool:
    return obj.type in GROUPING and obj.instance_type == "NONE"


def _mesh_triangles(mesh: Mesh) -> np.ndarray:
    points = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.vertices.foreach_get("co", points)
    corners = np.empty(3 * len(mesh.loop_triangles), np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners)
    return points.reshape(-1, 3)[corners.reshape(-1, 3)]


def _solid_instances(
    view_layer: ViewLayer, objects: list[Object]
) -> Iterator[tuple[Object, Object, np.ndarray]]:
    """Each mesh's owner, object and matrix, without the decoration and Ground inside instances."""
    for owner, obj, matrix, _ in instances(view_layer, objects):
        # Curves and text come by a second time, as a mesh instance.
        if obj.type == "MESH" and (
            original_of(obj) == owner
            or tags(original_of(obj)).bunker_role not in ("DECORATION", "GROUND")
        ):
            yield owner, obj, matrix


def placed(matrix: np.ndarray, local: np.ndarray) -> np.ndarray:
    facing = 1 if np.linalg.det(matrix) >= 0 else -1  # a mirror turns faces inside out
    return axes.to_game(axes.transform(matrix, local[:, ::facing]))


def _whole(parts: dict[Key, list[np.ndarray]]) -> dict[Key, np.ndarray]:
    """Each list as one soup of real triangles. Those with none are left out."""
    soups = {key: np.concatenate(own) for key, own in parts.items()}
    soups = {
        key: with_area(soup[np.isfinite(soup).all(axis=(1, 2))]) for key, soup in soups.items()
    }
    return {key: soup for key, soup in soups.items() if len(soup)}


def placed_triangles(evaluated: Object, matrix: np.ndarray) -> np.ndarray:
    """One mesh's, even those that are no real triangles."""
    return placed(matrix, _mesh_triangles(shown_mesh(evaluated)))


def _sorted_parts(
    view_layer: ViewLayer, objects: list[Object]
) -> Iterator[tuple[Object, Sort, np.ndarray]]:
    """Each mesh's owner, with the triangles of each sort that the rules make of it."""
    meshes: dict[int, np.ndarray] = {}
    book = Rulebook(view_layer)
    for owner, obj, matrix in _solid_instances(view_layer, objects):
        if (key := mesh_of(obj).as_pointer()) not in meshes:
            meshes[key] = _mesh_triangles(shown_mesh(obj))
        soup = placed(matrix, meshes[key])
        faces = book.faces(owner, obj) or {Sort(): np.arange(len(soup))}
        yield from ((owner, sort, soup[rows]) for sort, rows in faces.items())


def triangles(
    view_layer: ViewLayer, objects: list[Object], keeps: Callable[[Sort], bool] = DECOR.__ne__
) -> dict[Object, np.ndarray]:
    """Each object's triangles, with modifiers and instances, and without those that a rule makes
    Decor. Objects with none are left out."""
    parts = defaultdict(list)
    for owner, sort, soup in _sorted_parts(view_layer, objects):
        if keeps(sort):
            parts[owner].append(soup)
    return _whole({obj: parts[obj] for obj in objects if obj in parts})


def solid(view_layer: ViewLayer, objects: list[Object]) -> dict[Object, np.ndarray]:
    """The same, without those that a rule makes a Trigger either."""
    return triangles(view_layer, objects, lambda sort: sort.is_solid)


def by_rule(view_layer: ViewLayer, objects: list[Object]) -> dict[Object, Sorted]:
    """All their triangles, by sort. An Empty has those of the models that it groups."""
    families = {g: shown_with(view_layer, g, own) for g, own in groups(objects).items()}
    parts: dict[Object, dict[Sort, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for owner, sort, soup in _sorted_parts(view_layer, [*objects, *chain(*families.values())]):
        parts[owner][sort].append(soup)
    found = {obj: merged(_whole(parts[o]) for o in families.get(obj, [obj])) for obj in objects}
    return {obj: own for obj, own in found.items() if own}


def rule_marks(view_layer: ViewLayer, objects: list[Object]) -> dict[Object, dict[str, list[int]]]:
    """For those that a rule is about: numbers that change with what any of their faces means.

    Each key starts with a meaning, or is empty for the faces that have none.
    """
    if not (book := Rulebook(view_layer)).rules:
        return {}
    families = groups(objects)
    parts: dict[Object, list[tuple[Sort, int, int]]] = defaultdict(list)
    for owner, obj, _ in _solid_instances(view_layer, [*objects, *chain(*families.values())]):
        # Modifiers number their faces in another order in another version of Blender.
        is_plain = original_of(obj).type == "MESH" and not original_of(obj).modifiers
        faces = book.faces(owner, obj).items()
        own = [(sort, len(rows), int(rows.sum()) * is_plain) for sort, rows in faces]
        parts[owner] += own or [(Sort(), 0, 0)]
    found: dict[Object, dict[str, list[int]]] = defaultdict(dict)
    for obj in objects:
        for sort, *numbers in sorted(chain(*(parts[o] for o in families.get(obj, [obj])))):
            before = found[obj].get(key := " ".join(sort).strip(), (0, 0))
            found[obj][key] = [a + b for a, b in zip(before, numbers)]
    return {obj: own for obj, own in found.items() if any(own)}


def by_material(
    view_layer: ViewLayer, objects: list[Object]
) -> dict[Object, dict[str, np.ndarray]]:
    """The triangles of those that have materials, by the material's name less any ".001"."""
    families = groups(objects)
    parts: dict[Object, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    every = [*objects, *(child for family in families.values() for child in family)]
    for owner, obj, matrix in _solid_instances(view_layer, every):
        mesh = shown_mesh(obj)
        names = [re.sub(r"\.\d{3}$", "", slot.name) for slot in obj.material_slots] or [""]
        soup, slots = placed(matrix, _mesh_triangles(mesh)), slots_of(mesh, len(names))
        for number, name in enumerate(names):
            parts[owner][name].append(soup[slots == number])
    for group, family in families.items():
        for name, own in [item for child in family for item in parts[child].items()]:
            parts[group][name] += own
    return {obj: _whole(parts[obj]) for obj in objects if any(parts[obj])}


def shapes(
    view_layer: ViewLayer, objects: list[Object], ordered: bool = True
) -> dict[Object, Shape]:
    """Far quicker than `triangles`. Hiding a part of a group does not change its shape.
    A model that is all Decor by rule has none."""
    families = groups(objects)
    parts, found, book = defaultdict(list), [], Rulebook(view_layer)
    meshes: dict[int, Shape | None] = {}
    every = [*objects, *(child for family in families.values() for child in family)]
    for owner, obj, matrix in _solid_instances(view_layer, every):
        if (key := mesh_of(obj).as_pointer()) not in meshes:
            mesh = shown_mesh(obj)
            points = np.empty(3 * len(mesh.vertices), np.float32)
            mesh.vertices.foreach_get("co", points)
            count = len(mesh.loops) - 2 * len(mesh.polygons)
            finite = np.nan_to_num(points.astype(float), posinf=0, neginf=0).reshape(-1, 3)
            meshes[key] = Shape.of(finite, count, ordered) if count else None
        if (shape := meshes[key]) and list(book.faces(owner, obj)) != [DECOR]:
            found.append((owner, shape, matrix))
    owners, local, matrices = zip(*found) if found else ((), (), ())
    for owner, shape in zip(owners, Shape.placed(local, matrices)):
        parts[owner].append(shape)
    for group, family in families.items():
        parts[group] = [part for child in family for part in parts[child]]
    return {obj: Shape.joined(parts[obj], ordered) for obj in objects if parts[obj]}


def groups(objects: list[Object]) -> dict[Object, list[Object]]:
    """The Empties among them that only group models, each with those models."""
    empties = set(filter(is_group, objects))
    found, helpers = defaultdict(list), Helpers()
    for obj in bpy.data.objects if empties else ():
        parent = obj.parent if obj.parent and is_model(obj) else None
        while parent:
            if parent in empties and helpers.is_part(obj, parent):
                found[parent].append(obj)
            parent = parent.parent
    return found


def every_part(objects: list[Object]) -> dict[Object, list[Object]]:
    """The Empties and collection instances among them, each with its models at any depth."""
    kits: dict[Collection, list[Object]] = {}

    def inside(obj: Object) -> list[Object]:
        if obj.instance_type != "COLLECTION" or (kit := obj.instance_collection) is None:
            return []
        if kit not in kits:
            kits[kit] = own = list(filter(is_model, kit.all_objects))
            kits[kit] = list(dict.fromkeys([*own, *(part for o in own for part in inside(o))]))
        return kits[kit]

    found = {obj: parts for obj in objects if (parts := inside(obj))}
    for group, family in groups(objects).items():
        found[group] = [*family, *(part for child in family for part in inside(child))]
    return found


def left_out(view_layer: ViewLayer, objects: list[Object]) -> dict[Object, list[Object]]:
    """The hidden parts of each group, which a fit passes over."""
    shown = {g: (own, set(shown_with(view_layer, g, own))) for g, own in groups(objects).items()}
    return {g: [obj for obj in own if obj not in seen] for g, (own, seen) in shown.items()}


def mixed(view_layer: ViewLayer, objects: list[Object]) -> dict[Object, list[Object]]:
    """The Empties and instances whose parts have a group or a surface of their own, each with all
    its parts. Boxes fitted to the whole would lose those labels."""
    families, helpers, found = groups(objects), Helpers(), {}
    for piece in [obj for obj in objects if obj.type in GROUPING]:
        kit = piece.instance_collection if piece.instance_type == "COLLECTION" else None
        if kit:
            parts = [obj for obj in kit.all_objects if is_model(obj) and not obj.hide_viewport]
            parts = [obj for obj in parts if helpers.is_part(obj, kit)]
        else:
            parts = shown_with(view_layer, piece, families.get(piece, []))
        parts = [obj for obj in parts if obj.type not in GROUPING or obj.instance_collection]
        whole = [inherited(None if kit else piece, label) for label in LABELS]
        inner = mixed(view_layer, parts) if any(obj.instance_collection for obj in parts) else {}
        if inner or any([inherited(obj, label) for label in LABELS] != whole for obj in parts):
            found[piece] = [part for obj in parts for part in (*inner.get(obj, ()), obj)]
    return found


def of_selection(view_layer: ViewLayer, selected: list[Object]) -> dict[Object, np.ndarray]:
    """Each selected piece's triangles. An Empty that only groups models stands for them all."""
    models = [obj for obj in dict.fromkeys(selected) if is_model(obj)]
    chosen = dict.fromkeys(without_helpers(models) or models)  # a helper alone is meant
    families = {
        group: shown_with(view_layer, group, family)
        for group, family in groups(list(chosen)).items()
        if not any(child in chosen for child in family)
    }
    every = triangles(view_layer, [*chosen, *(c for family in families.values() for c in family)])
    for group, family in families.items():
        if parts := [every[child] for child in family if child in every]:
            every[group] = np.concatenate(parts)
    return {obj: every[obj] for obj in chosen if obj in every}


def shown_with(view_layer: ViewLayer, piece: Object, parts: list[Object]) -> list[Object]:
    """Those that are visible, or would be if the piece's collection were not hidden or excluded."""
    if any(obj.visible_get(view_layer=view_layer) for obj in (piece, *parts)):
        return [obj for obj in parts if obj.visible_get(view_layer=view_layer)]
    return [obj for obj in parts if piece.hide_viewport or not obj.hide_viewport]


def near(view_layer: ViewLayer, low: np.ndarray, high: np.ndarray) -> list[Object]:
    """The visible objects that may reach into any of these bounds, which are in Blender's axes."""
    objects = view_layer.objects
    corners, matrices = (np.empty((len(objects), n), np.float32) for n in (24, 16))
    objects.foreach_get("bound_box", corners.ravel())
    objects.foreach_get("matrix_world", matrices.ravel())
    worlds = matrices.reshape(-1, 4, 4)
    with np.errstate(invalid="ignore", over="ignore"):
        points = np.nan_to_num(corners.reshape(-1, 8, 3) @ worlds[:, :3, :3] + worlds[:, 3:, :3])
    points = np.ascontiguousarray(points.transpose(1, 0, 2))  # so that numpy reduces it quickly
    meets = np.zeros(len(objects), bool)
    objects.foreach_get("is_instancer", meets)
    meets[Grid(low, high, np.arange(len(low))).overlapping(points.min(0), points.max(0))[0]] = True
    # An object's bounds leave out its instances.
    found = [obj for obj, inside in zip(objects, meets.tolist()) if inside or obj.modifiers]
    return without_helpers([obj for obj in found if obj.visible_get(view_layer=view_layer)])


def shown(view_layer: ViewLayer) -> list[Object]:
    view_layer.update()
    return without_helpers([o for o in view_layer.objects if o.visible_get(view_layer=view_layer)])


def visible(view_layer: ViewLayer) -> dict[Object, np.ndarray]:
    return solid(view_layer, [obj for obj in shown(view_layer) if is_model(obj)])


def decor_by_rule(view_layer: ViewLayer) -> dict[Object, np.ndarray]:
    if not Rulebook(view_layer).rules:
        return {}
    return triangles(view_layer, list(filter(is_model, shown(view_layer))), DECOR.__eq__)


def joined(soups: dict[Object, np.ndarray]) -> np.ndarray:
    return np.concatenate([NO_TRIANGLES, *soups.values()])


def selected_points(obj: Object) -> np.ndarray:
    """The vertices selected in Edit Mode."""
    points = [vertex.co for vertex in bmesh.from_edit_mesh(mesh_of(obj)).verts if vertex.select]
    return axes.to_game(axes.transform(world_matrix(obj), np.array(points).reshape(-1, 3)))


def selected_faces(obj: Object) -> np.ndarray:
    """The same for faces, as triangles."""
    loops = (_held := bmesh.from_edit_mesh(mesh_of(obj))).calc_loop_triangles()
    points = [loop.vert.co for own in loops if own[0].face.select for loop in own]
    return with_area(placed(world_matrix(obj), np.array(points).reshape(-1, 3, 3)))


def yaw_of(obj: Object) -> float:
    """The object's own turn, which a fitted box keeps when that is as tight as any."""
    matrix = world_matrix(obj)
    return float(np.arctan2(matrix[1, 0], matrix[0, 0]))
