"""A scene as the checks take it: its level, models, spawns and shooter."""

import numpy as np
from bpy.types import ViewLayer

from ...checks.probe import Probe
from ...core import axes
from ...core.errors import BadInput
from ..properties import as_decimal
from ..stored import scene_of, settings_of
from . import markers, pieces
from .snapshot import Snapshot


def probe_of(view_layer: ViewLayer, snapshot: Snapshot, with_models: bool = True) -> Probe:
    table, scene = snapshot.table, scene_of(view_layer)
    spawn = markers.start(view_layer, snapshot).feet if snapshot.roles["SPAWN"] else None
    world, opening = (
        markers.world_of(view_layer, snapshot),
        as_decimal(settings_of(scene).fit_opening),
    )
    others = tuple(own.feet for own in markers.find(snapshot, "SPAWN") if own.feet != spawn)
    if not with_models:
        return Probe(world, spawn, opening, more_spawns=others)
    models = {obj.name: soup for obj, soup in pieces.visible(view_layer).items()}
    decoration = pieces.triangles(
        view_layer, [table.objects[row] for row in snapshot.roles["DECORATION"]]
    )
    scenery = pieces.joined(decoration | pieces.decor_by_rule(view_layer))
    owners, fixed, hidden = {}, set(), set()
    sources, roots = snapshot.sources.tolist(), snapshot.roots.tolist()
    for row, members in enumerate(snapshot.shipped.members):
        source, root = sources[members[0]], roots[members[0]]
        piece = table.objects[root] if source != root else table.facts[source].parent
        if piece and piece.name in models:
            owners[row] = piece.name
        for member in members:
            own = table.objects[roots[member]]
            own = own if sources[member] != roots[member] else own.parent
            if own and own.name not in models:
                hidden.add(own)
        is_whole = len(members) == 1 and source == root and not table.is_ramp[source]
        if not is_whole or table.objects[source].library:
            fixed.add(row)
    # Hiding a roof to look inside does not make its collider an invisible wall.
    for obj, soup in pieces.triangles(view_layer, sorted(hidden, key=lambda obj: obj.name)).items():
        if pieces.is_model(obj):
            models[obj.name] = soup
    in_ramps = frozenset(
        row for row in fixed if table.is_ramp[sources[snapshot.shipped.members[row][0]]]
    )
    return Probe(
        world, spawn, opening, models, scenery, owners, frozenset(fixed), others, in_ramps=in_ramps
    )


def shooter_position(view_layer: ViewLayer, snapshot: Snapshot) -> np.ndarray:
    """The active shooter, or else the first."""
    rows = sorted(
        snapshot.roles["SHOOTER"],
        key=lambda row: snapshot.table.objects[row] != view_layer.objects.active,
    )
    if not rows:
        raise BadInput("Add a Shooter first: the map shows what it can hit")
    return axes.to_game(snapshot.table.worlds[rows[0], :3, 3])
