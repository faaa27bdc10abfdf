"""A scene's Ground, marked or fitted, also inside instances, as the level file will hold it."""

import json
import math
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core import axes
from ...core.decimate import simplifying
from ...core.errors import BadInput
from ...core.extras import in_instance, label_of
from ...core.ground_mesh import MAX_TRIANGLES, GroundMesh, digest, indexing, require_few
from ...core.jobs import Job, finish, within
from ...core.level import MAX_COORDINATE
from ...core.level_file import ground_fields
from ...core.triangles import NO_TRIANGLES, with_area
from ..properties import config_of
from ..stored import original_of, scene_of, tags
from . import fitted_ground, pieces
from .instances import instances
from .labels import with_labels
from .object_table import MESH_INSTANCING, world_matrix
from .placement import Group
from .snapshot import Snapshot

MAX_MODELLED = 4 * MAX_TRIANGLES  # before they are simplified, which takes time and memory

# The last scene's meshes, by all that they depend on. They hold no Blender data.
_known: dict[tuple[str, float], GroundMesh] = {}


class _Part(NamedTuple):
    source: Object  # the one that is marked as Ground, or the piece that it was fitted to
    triangles: np.ndarray  # in the game's axes, where the scene or the collection has them
    is_fitted: bool = False


def names_of(snapshot: Snapshot) -> list[str]:
    """Of the models that give the scene Ground. Far quicker than `meshes_of`."""
    parts = _parts(snapshot)
    return list(dict.fromkeys(part.source.name for own in parts.values() for part in own))


def around(snapshot: Snapshot, without: set[Object]) -> tuple[np.ndarray, np.ndarray]:
    """For a fit: the marked Ground as it was modelled, and the fitted Ground of other pieces."""
    found = [[NO_TRIANGLES], [NO_TRIANGLES]]
    for _, _, part in (
        _Walk(snapshot, parts).placed() if (parts := _parts(snapshot, without)) else ()
    ):
        found[part.is_fitted].append(part.triangles[np.isfinite(part.triangles).all(axis=(1, 2))])
    return with_area(np.concatenate(found[0])), np.concatenate(found[1])


def meshes_of(snapshot: Snapshot) -> tuple[GroundMesh, ...]:
    """Imported ones in their file's order, the others by name, and then instance by instance."""
    return finish(prepare(snapshot))


def prepare(snapshot: Snapshot) -> Job[tuple[GroundMesh, ...]]:
    """`meshes_of` as a job. That is then quick, until the Ground changes."""
    global _known
    if not (parts := _parts(snapshot)):
        _known = {}
        return ()
    config = config_of(scene_of(snapshot.groups.view_layer))
    meshes, known = [], {}
    placed = list(_Walk(snapshot, parts).placed())
    for n, (name, extra, (source, triangles, is_fitted)) in enumerate(placed):
        if not (np.abs(triangles) <= MAX_COORDINATE).all():
            raise BadInput(
                f'The Ground "{name}" has a vertex at NaN or beyond 1e9. '
                "Delete that vertex, or mend the model's transform"
            )
        # What was fitted, or imported and left alone, has been simplified already.
        is_final = (stamp := digest(triangles)) == tags(source).bunker_imported or is_fitted
        key = stamp, 0.0 if is_final else config.wall_tolerance * config.floor_share
        if (mesh := _known.get(key)) is None:
            job = indexing(triangles) if is_final else simplifying(triangles, key[1])
            arrays = yield from within(job, n / len(placed), (n + 1) / len(placed))
            mesh = GroundMesh("", *arrays)
        known[key] = mesh
        if len(mesh.indices):
            meshes.append(replace(mesh, name=name, extra=extra))
    _known = known
    require_few((mesh.name, len(mesh.indices)) for mesh in meshes)
    return tuple(meshes)


def _scatters(obj: Object) -> bool:
    kinds = {modifier.type for modifier in obj.modifiers}
    return obj.instance_type in MESH_INSTANCING or bool(kinds & {"NODES", "PARTICLE_SYSTEM"})


def _parts(snapshot: Snapshot, without: Container[Object] = ()) -> dict[int, list[_Part]]:
    """By ObjectTable row: the Ground that an object is, has been fitted with, or scatters."""
    table, facts = snapshot.table, snapshot.table.facts
    if not snapshot.is_whole:
        return {}
    models = [obj for obj, own in zip(table.objects, facts) if not own.kind and obj not in without]
    fitted = fitted_ground.triangles(snapshot.groups.view_layer, models)
    if not fitted and not any(own.role == "GROUND" for own in facts):
        return {}
    owners = [
        table.objects[row]
        for row in sorted({row for group in snapshot.groups.all for row in group.members})
        if facts[row].role == "GROUND"
        or (facts[row].role == "NONE" and facts[row].modified and _scatters(table.objects[row]))
    ]
    soups: dict[tuple[Object, Object], list[np.ndarray]] = defaultdict(list)
    counts: dict[str, int] = defaultdict(int)
    for owner, obj, matrix, _ in instances(snapshot.groups.view_layer, owners):
        source = original_of(obj)
        is_copy = source != owner and owner.instance_type != "COLLECTION"
        if is_copy and source in fitted and owner not in fitted and obj.type == "MESH":
            move = matrix @ np.linalg.pinv(world_matrix(source))
            soups[owner, source].append(
                soup := pieces.placed(move, axes.to_blender(fitted[source]))
            )
            counts[source.name] += len(soup)
            require_few(counts.items(), MAX_MODELLED)
            continue
        if source != owner and tags(source).bunker_role == "NONE":
            source = owner
        # A collection's own Ground is found by walking it, since Blender omits what is hidden.
        is_walked = source != owner and owner.instance_type == "COLLECTION"
        if obj.type == "MESH" and tags(source).bunker_role == "GROUND" and not is_walked:
            with np.errstate(invalid="ignore", over="ignore"):
                soups[owner, source].append(soup := pieces.placed_triangles(obj, matrix))
            counts[source.name] += len(soup)
            require_few(counts.items(), MAX_MODELLED)
    for piece, soup in fitted.items():
        soups[piece, piece].append(soup)
    parts = defaultdict(list)
    for (owner, source), own in sorted(soups.items(), key=lambda item: item[0][1].name):
        if len(soup := np.concatenate(own)):
            parts[table.rows[owner.session_uid]].append(_Part(source, soup, source in fitted))
    return parts


class _Walk:
    """Through the collection instances that hold Ground."""

    def __init__(self, snapshot: Snapshot, parts: dict[int, list[_Part]]) -> None:
        self._table, self._root, self._parts = snapshot.table, snapshot.groups.root, parts
        self._counts: dict[Group, int] = {}
        for group in snapshot.groups.all:  # inner ones come first, and the scene's own last
            counts = [(p.source.name, len(p.triangles)) for _, p in self._own(group)]
            counts += [(self._table.facts[r].name, self._counts[g]) for r, g in group.instancers]
            self._counts[group] = sum(count for _, count in counts)
        require_few(counts, MAX_MODELLED)

    def _own(self, group: Group) -> list[tuple[Object, _Part]]:
        objects = self._table.objects
        own = [(objects[row], part) for row in group.members for part in self._parts.get(row, ())]
        return sorted(own, key=lambda pair: tags(pair[0]).bunker_order or math.inf)

    def placed(self) -> Iterator[tuple[str, str, _Part]]:
        """Each copy, after its name and its other fields."""
        return self._place(self._root, np.eye(4), [])

    def _place(
        self, group: Group, matrix: np.ndarray, chain: list[Object]
    ) -> Iterator[tuple[str, str, _Part]]:
        for owner, (source, soup, is_fitted) in self._own(group):
            if chain:
                soup = pieces.placed(matrix, axes.to_blender(soup))
            outer = chain if owner == source else [*chain, owner]
            yield *_labels(source, outer), _Part(source, soup, is_fitted)
        for row, inner in group.instancers:
            if self._counts[inner] and self._table.facts[row].role != "DECORATION":
                frame = self._table.worlds[row].copy()
                frame[:3, 3] -= frame[:3, :3] @ inner.offset
                yield from self._place(inner, matrix @ frame, [*chain, self._table.objects[row]])


def _labels(source: Object, instancers: list[Object]) -> tuple[str, str]:
    """Its name as a trigger gets one, and its fields with a surface as a box gets one."""
    extra = tags(source).bunker_extra
    fields = ground_fields(source.name, extra)
    if name := label_of(extra, "name"):
        del fields["name"]
    places = [(obj, obj.name) for obj in reversed(instancers)]
    return (
        in_instance(name or source.name, [obj.name for obj in instancers]),
        with_labels(source, json.dumps(fields), places, ["surface"]),
    )
