"""Boxes that stand well away from every model, where a player or a shot can meet them."""

import numpy as np

from ...core.kinds import Kind
from ...core.level import Level
from ...core.witness import point_of
from ...simulation.bodies import UP
from ...simulation.footing import WAYS
from ..finding import Finding
from ..tolerances import NEIGHBOURS
from .shots import ray_of
from .trial import Reason, Trial

_ALL_OVER = 0.9  # of a box: the rest may rest on a floor
_IN_SIGHT = 3  # eye heights from a player's head
_AROUND = np.vstack([0 * UP, WAYS, _IN_SIGHT * WAYS])  # eye heights from a box to those who look


def afield(trial: Trial) -> np.ndarray:
    """Marks the boxes that stand over the ground plane or Ground, beyond where that has places."""
    probe, spaces, faces = trial.probe, trial.spaces, trial.spaces.lattice.faces
    plane, over = probe.world.ground.plane, np.zeros(len(probe.level), bool)
    if plane is not None and spaces.played[faces < 0].any():
        over = probe.high[:, 1] > plane
    if (spaces.played & spaces.lattice.is_field & (faces >= trial.model.first_of_terrain)).any():
        tops = probe.level.centers + UP * probe.level.sizes / 2
        over |= trial.model.rays.cast(tops, -UP)[0] >= trial.model.first_of_terrain
    over[over] = spaces.finder.under(probe.level.centers[over] + UP * 1e9) < 0
    return over


def try_strays(trial: Trial) -> list[Reason]:
    probe, spaces, level = trial.probe, trial.spaces, trial.probe.level
    r, eye = probe.avatar.radius, probe.avatar.eye
    rows = np.flatnonzero(
        (level.kinds != Kind.CLIP) & (np.sort(level.sizes)[:, 1:].prod(axis=1) > r * r)
    )
    is_afield, below = afield(trial)[rows], spaces.played_under(level.centers[rows])
    rise = probe.low[rows, 1] - np.append(spaces.feet[:, 1], 0)[below]
    rows = rows[is_afield | ((below >= 0) & (rise < _IN_SIGHT * eye))]
    found = []
    for row in rows[
        trial.is_in_the_open(level.centers[rows], r + level.sizes[rows].min(axis=1) / 2)
    ].tolist():
        _, spots = probe.all_spots(Level.of([box := level.box(row)]), 2 * r)
        spots = np.vstack([spots - UP * box.size[1] * share for share in (0, 0.5, 0.9)])
        if trial.is_in_the_open(spots, r).mean() > _ALL_OVER and not _is_buried(trial, spots):
            found.append(row)
    return [_reason(trial, own.tolist()) for own in probe.clusters(found, NEIGHBOURS * r)]


def _is_buried(trial: Trial, spots: np.ndarray) -> bool:
    """Deep in a thick wall or slab, a box is far from every face too. But nobody around sees it."""
    eye = trial.probe.avatar.eye
    spots = spots.repeat(len(_AROUND), axis=0)
    places = trial.spaces.played_under(spots + np.resize(_AROUND, spots.shape) * eye)
    heads, spots = trial.spaces.feet[places[places >= 0]] + UP * eye, spots[places >= 0]
    return bool(len(heads) and trial.model.rays.crosses(heads, spots).all())


def _reason(trial: Trial, rows: list[int]) -> Reason:
    probe, box = trial.probe, trial.probe.level.box(rows[0])
    top, stops = box.center + UP * box.size[1] / 2, probe.stops[rows[0]]
    witness = (
        ray_of(top + UP * probe.avatar.radius, box.center) if stops else probe.walk(top, wait=1)
    )
    felt = "hit" if stops else "stood on"
    message = (
        f"{probe.quoted(*rows)} can be {felt} where there is nothing to see. "
        "Delete it, or make it a Clip"
    )
    finding = Finding("invisible-wall", message, (*rows,), point_of(box.center), witness)
    return Reason(finding, np.sort(box.size)[1:].prod() / probe.avatar.radius**2)
