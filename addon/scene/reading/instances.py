"""All that some objects show, as Blender evaluates it: themselves, and what they instance."""

from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np
from bpy.types import Mesh, Object, ViewLayer

from ..stored import is_collider, mesh_of, original_of
from . import hidden_objects
from .helpers import Helpers
from .object_table import MESH_INSTANCING, as_array, path_of


class Instance(NamedTuple):
    owner: Object  # the object in the scene that brings it there
    obj: Object  # evaluated, and valid only until the next instance is asked for
    matrix: np.ndarray
    path: tuple[int, ...]  # its number in each nested instancer; empty for the owner itself


def shown_mesh(evaluated: Object) -> Mesh:
    return evaluated.to_mesh() if mesh_of(evaluated).is_editmode else mesh_of(evaluated)


def instances(view_layer: ViewLayer, objects: list[Object]) -> Iterator[Instance]:
    """Without colliders, and without the helpers inside instances."""
    wanted = [obj for obj in dict.fromkeys(objects) if not is_collider(obj)]
    if not wanted:
        return
    view_layer.update()
    with hidden_objects.evaluated(view_layer, wanted) as depsgraph:
        others, helpers = {}, Helpers()  # finding what these show takes a pass over the scene
        for owner in wanted:
            if (
                owner.type in ("MESH", "EMPTY")
                and owner.instance_type == "NONE"
                and not owner.modifiers
            ):
                obj = owner.evaluated_get(depsgraph)
                yield Instance(owner, obj, as_array(obj.matrix_world), ())
            else:
                others[owner.session_uid] = owner
        for instance in depsgraph.object_instances if others else ():
            obj = cast(Object, instance.object)
            host = others.get(original_of(instance.parent or obj).session_uid)
            if host is None or is_collider(source := original_of(obj)):
                continue
            if source == host:
                copies = host.instance_type in MESH_INSTANCING or len(host.particle_systems)
                shows = instance.is_instance or not copies or host.show_instancer_for_render
            elif host.instance_type == "COLLECTION" and len(path_of(instance)) == 1:
                shows = helpers.is_part(source, host.instance_collection)
            elif host.instance_type == "COLLECTION" and source.hide_render:
                shows = False
            else:  # Geometry Nodes shows copies of an object that is itself hidden from renders
                shows = not helpers.is_stand_in(source)
            if shows:
                yield Instance(host, obj, as_array(instance.matrix_world), path_of(instance))
