"""The site of a fit: its sky, its yaw, the plane that it stands on, and whether it is too large."""

import math
from collections.abc import Sequence

import numpy as np

from ..checks.judge.model import Model
from ..checks.judge.sides import plane_under
from ..core.avatar import Avatar, Point
from ..core.errors import BadInput
from ..core.sheets import WELD, Sheets
from ..core.triangles import LEVEL, NO_TRIANGLES, bounds, normals_and_areas
from ..simulation.bodies import UP
from ..simulation.footing import STEEPEST
from ..simulation.rays import MeshRays
from .config import COMPACT, LARGEST, NEARBY, Config

_GULF = 6  # eye heights between a sky and all else: farther than anybody jumps
_YAWS = 180  # in a quarter turn: so few that no small edit changes the choice
_STANDS_OUT = 1.7  # times the area of any other yaw: between two alike, any edit might decide
_SQUARE = 0.25  # of all steep faces: one hut does not set the yaw of a landscape
_LAWN = 0.25  # of a level's plan: less terrain is a patch, and not what the level stands on
_FOOTING = 1.0  # of its width and depth together: with this much edge at its base, a model stands


def sky_of(triangles: np.ndarray, avatar: Avatar) -> np.ndarray:
    """Which triangles make a shell over and around all the others, and nowhere near them."""
    (low, high), gulf = bounds(triangles), _GULF * avatar.eye
    none = np.zeros(len(triangles), bool)
    if (high - low < gulf * np.array([2, 1, 2])).any():
        return none
    mesh = Sheets(triangles, WELD * avatar.radius)
    parts = mesh.parts[mesh.face_of]
    is_sky = parts == parts[triangles[..., 1].max(axis=1).argmax()]
    if is_sky.all():
        return none
    outer, inner = np.array(bounds(triangles[is_sky])), np.array(bounds(triangles[~is_sky]))
    if (outer[0] + gulf > inner[0])[::2].any() or (outer[1] - gulf < inner[1]).any():
        return none
    corners = np.unique(triangles[~is_sky].reshape(-1, 3) // avatar.eye, axis=0) * avatar.eye
    return is_sky if MeshRays.of(triangles[is_sky]).is_clear(corners, gulf).all() else none


def yaw_of(triangles: np.ndarray) -> float:
    """What its walls are square to, if one yaw stands out. A lattice askew to them frays edges."""
    normals, areas = normals_and_areas(triangles)
    steps = np.arctan2(-normals[:, 2], normals[:, 0]) / (math.pi / 2) * _YAWS
    areas = areas * (np.abs(normals[:, 1]) < STEEPEST)
    totals = np.bincount(steps.round().astype(np.int64) % _YAWS, areas, _YAWS)
    best = int(totals.argmax())
    # Rounding may part the faces of one wall between two steps.
    own, others = np.split(np.roll(totals, 1 - best), [3])
    if own.sum() <= max(_STANDS_OUT * others.max(), _SQUARE * areas.sum()):
        return 0.0
    return math.remainder(best / _YAWS, 1) * math.pi / 2


def near_others(triangles: np.ndarray, is_boxless: np.ndarray, avatar: Avatar) -> np.ndarray:
    """Which triangles need boxes, or are Ground near some that do."""
    is_near, ground = ~is_boxless, triangles[is_boxless]
    if len(ground) and is_near.any():
        reach = NEARBY * avatar.eye + np.linalg.norm(np.ptp(ground, axis=1), axis=1)
        is_near[is_boxless] = ~MeshRays.of(triangles[is_near]).is_clear(ground.mean(axis=1), reach)
    return is_near


def require_small(soups: dict[str, np.ndarray], has_terrain: bool, avatar: Avatar) -> None:
    """`soups` are what each piece needs boxes for. Level floors cost next to nothing."""
    areas = {}
    for name, soup in soups.items():
        normals, own = normals_and_areas(soup)
        areas[name] = own[np.abs(normals[:, 1]) < LEVEL].sum()
    total, most = sum(areas.values()), LARGEST * avatar.radius**2
    if total <= most:
        return
    advice = "Check its scale and the avatar, mark far scenery as Decor, or fit it in parts"
    if has_terrain:
        advice = "Its terrain needs no boxes as Ground: turn on Level File, or give --level"
    raise BadInput(
        f"The level is {total / most:.1f} times as large as Auto-Fit takes for this avatar: it has "
        f"{total:,.0f} square units of walls and slopes, the most of them in "
        f'"{max(areas, key=areas.__getitem__)}". {advice}'
    )


def plane_around(
    triangles: np.ndarray,
    terrain: np.ndarray,
    plane: float | None,
    known: float | None,
    config: Config,
    spawns: Sequence[Point] = (),
) -> float | None:
    """The ground around the model: the plane if that is under it, or else what it stands on.

    Terrain is its own ground. It keeps only a plane that is `known`, and that hides none of it.
    Nor is ground made up under a model that carries the spawns: it would hide the lowest holes.
    """
    low, high = bounds(triangles)
    if len(terrain) and np.ptp(terrain, axis=(0, 1))[::2].prod() > _LAWN * (high - low)[::2].prod():
        return known if known is not None and known <= terrain[..., 1].min() else None
    if plane is not None and low[1] < plane - config.wall_tolerance:  # it may hide a sunken floor
        model = Model({"": triangles}, NO_TRIANGLES, NO_TRIANGLES)
        plane = plane_under(model, config.avatar, plane, is_assumed=False)
    if plane is not None and plane <= low[1] + config.avatar.eye / 2:
        return plane
    if spawns and _carries(triangles, np.array(spawns), config.avatar):
        return plane
    on_base = triangles[..., 1] <= low[1] + config.avatar.step + config.wall_tolerance
    on_base &= np.abs(normals_and_areas(triangles)[0][:, 1:2]) < STEEPEST  # walls, not valleys
    edges = np.linalg.norm((triangles - triangles[:, [1, 2, 0]])[..., ::2], axis=2)
    footing = edges[on_base & on_base[:, [1, 2, 0]]].sum()
    is_small = np.linalg.norm(high - low) <= COMPACT * config.avatar.radius
    return float(low[1]) if is_small or footing >= _FOOTING * (high - low)[::2].sum() else None


def _carries(triangles: np.ndarray, spawns: np.ndarray, avatar: Avatar) -> bool:
    waists = spawns + UP * avatar.eye / 2
    low, high = triangles.min(axis=1)[:, ::2], triangles.max(axis=1)[:, ::2]
    is_under = np.any([((low <= at) & (at <= high)).all(axis=1) for at in spawns[:, ::2]], axis=0)
    return bool(MeshRays.of(triangles[is_under]).crosses(waists, spawns - UP * avatar.eye).all())
