"""Regions: a soup as flat patches and the creases between them, whatever its order or winding."""

import math
from typing import NamedTuple

import numpy as np

from ..core.graph import components
from ..core.sheets import Sheets
from ..core.triangles import UPRIGHT, is_first_side, normals_and_areas
from ..simulation.rays import MeshRays, anchor_of, unit

_FLAT = math.cos(math.radians(0.5))  # of two normals: the noise of a stored mesh's thin faces
_CREASE = math.cos(math.radians(20))  # of two normals: a lesser bend needs no line of its own
_SHARP = math.cos(math.radians(80))  # of a wedge: the air before its faces leaves its edge bare
_PROBE = 2  # weld distances beyond an edge, and off its face, from where the next is sought


class Creases(NamedTuple):
    """One row for each face at each crease, and at each open edge."""

    ends: np.ndarray  # (n, 2, 3)
    faces: np.ndarray
    inward: np.ndarray  # along the face, square to the edge
    outward: np.ndarray  # off an open or a sharp edge; zero for any other


class Regions(NamedTuple):
    triangles: np.ndarray
    normals: np.ndarray  # either way round
    areas: np.ndarray
    labels: np.ndarray  # each face's region
    totals: np.ndarray  # the area of that region
    widths: np.ndarray  # and its width: four times its area over its outline
    is_facet: np.ndarray  # whether it is one of a curve: most of its outline is a slight bend
    face_of: np.ndarray  # for each triangle of the soup
    creases: Creases
    rays: MeshRays

    @property
    def lengths(self) -> np.ndarray:
        """Of each face's region, if that is a strip."""
        return 2 * self.totals / (self.widths + 1e-12)

    def sides(self, faces: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """A number for each side of each region. Halved, it is the region's."""
        return 2 * self.labels[faces] + is_first_side(normals)


def regions_of(soup: np.ndarray, weld: float) -> Regions:
    mesh = Sheets(soup, weld)
    triangles = mesh.triangles
    normals, areas = normals_and_areas(triangles)
    ends = np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=2).reshape(-1, 2, 3)
    along, third = unit(ends[:, 1] - ends[:, 0]), np.roll(triangles, -2, axis=1).reshape(-1, 3)
    inward = third - ends[:, 0]
    inward = unit(inward - along * (inward * along).sum(axis=1, keepdims=True))

    a, b = mesh.shared_edges().T
    bend = -(inward[a] * inward[b]).sum(axis=1)
    outline = np.ones(len(ends), bool)
    outline[a[bend > _FLAT]] = outline[b[bend > _FLAT]] = False

    rays = MeshRays.of(triangles, anchor_of(triangles))
    is_wall = (np.abs(normals[:, 1]) < UPRIGHT) & (areas > 0)
    at = np.flatnonzero(outline & is_wall.repeat(3))
    flush = _flush(ends[at].mean(axis=1) - inward[at] * _PROBE * weld, at // 3, normals, rays, weld)
    outline[at[flush >= 0]] = False
    pairs = (a[bend > _FLAT] // 3, b[bend > _FLAT] // 3), (at[flush >= 0] // 3, flush[flush >= 0])
    labels = components(len(triangles), *np.hstack(pairs))
    totals = mesh.totals(labels, areas)
    around = mesh.totals(labels, mesh.length_of(outline) + 1e-12)

    is_crease, outward = areas.repeat(3) > 0, -inward * (mesh.sharers == 1)[:, None]
    is_crease[a[bend > _CREASE]] = is_crease[b[bend > _CREASE]] = False
    is_facet = mesh.totals(labels, mesh.length_of(is_crease)) < around / 2
    a, b = a[-bend > _SHARP], b[-bend > _SHARP]
    outward[a] = -unit(inward[a] + inward[b])
    rows = np.flatnonzero(is_crease)
    creases = Creases(ends[rows], rows // 3, inward[rows], outward[rows])
    return Regions(
        triangles,
        normals,
        areas,
        labels,
        totals,
        4 * totals / around,
        is_facet,
        mesh.face_of,
        creases,
        rays,
    )


def _flush(
    points: np.ndarray, faces: np.ndarray, normals: np.ndarray, rays: MeshRays, weld: float
) -> np.ndarray:
    """The face that goes on in each one's plane at a point, or -1. A wall that is built of blocks,
    or has T-junctions, shares no edges there."""
    ways, lift = normals[faces], _PROBE * weld
    met, gaps = rays.cast(points + ways * lift, -ways, 2 * lift)
    is_parallel = np.abs((normals[met] * ways).sum(axis=1)) > _FLAT
    return np.where(is_parallel & (np.abs(gaps - lift) < weld), met, -1)
