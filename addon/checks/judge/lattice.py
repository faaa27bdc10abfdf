"""The columns through a model, laid again only through the triangles that have changed."""

import numpy as np

from ...simulation.columns import Columns, Faces, crossings, layout_of, tiles_of
from .memory import Memory, matched


def lattice_of(
    faces: Faces, cell: float, plane: float | None, most: int, memory: Memory | None, name: str
) -> Columns:
    layout, last = layout_of(faces, cell, plane, most, is_steady=True), memory and memory.last(name)
    lattice = None
    if last and last[0] == (*layout.origin, layout.cell, plane):
        _, triangles, tiles, old = last
        was = matched(triangles, faces.triangles)
        now = np.full(len(triangles) + 1, -2)  # the last is the plane's
        now[was[was >= 0]], now[-1] = np.flatnonzero(was >= 0), -1
        if not layout.vast[was < 0].any():
            old = old._replace(faces=now[old.faces])
            kept = old.faces > -2
            if len(gone := np.setdiff1d(tiles, layout.tiles)):
                kept &= ~(old.is_field & np.isin(tiles_of(old.keys), gone))
            more = layout._replace(tiles=np.setdiff1d(layout.tiles, tiles))
            lattice = _spliced(old, kept, crossings(faces, more, plane, was < 0))
    lattice = lattice or crossings(faces, layout, plane)
    if memory:
        settings = *layout.origin, layout.cell, plane
        memory.keep(name, (settings, faces.triangles, layout.tiles, lattice))
    return lattice


def _spliced(old: Columns, kept: np.ndarray, new: Columns) -> Columns:
    """Only the stretch of columns that differ is sorted again."""
    if not len(differing := np.append(old.keys[~kept], new.keys)):
        return old
    first, last = np.searchsorted(old.keys, (differing.min(), differing.max() + 1))
    at = first + np.flatnonzero(kept[first:last])
    middle = Columns(old.cell, *(np.concatenate([a[at], b]) for a, b in zip(old[1:], new[1:])))
    return Columns(
        old.cell,
        *(np.concatenate([a[:first], b, a[last:]]) for a, b in zip(old[1:], middle.in_order()[1:])),
    )
