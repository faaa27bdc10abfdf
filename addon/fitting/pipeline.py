"""Auto-Fit: pieces to tagged boxes, stage by stage, with a verdict on how they play."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..checks.finding import Finding
from ..checks.judge.model import Model
from ..checks.judge.sides import plane_under
from ..checks.judge.verdict import Verdict, judge
from ..checks.probe import Probe
from ..core.avatar import Point
from ..core.decimate import simplified
from ..core.errors import BadInput
from ..core.ground_mesh import require_few
from ..core.jobs import Job, within
from ..core.kinds import Kind
from ..core.level import Box, Level, turn
from ..core.ramps import Ramp
from ..core.triangles import NO_TRIANGLES, bounds, normals_and_areas, with_area
from ..core.weld import Welded, weld
from ..core.witness import point_of
from ..simulation.footing import STEEPEST
from ..simulation.survey import Survey, survey
from ..simulation.world import Ground, World
from . import classify, mend, propose, simplify, treads
from . import config as limits
from .config import Config
from .propose import Proposal
from .terrain import Terrain, terrain_of

_SAME_SHAPE = 1e-4  # units, and a millionth of the distance from the origin: rounding
_FOOTING = 1.0  # of its width and depth together: with this much edge at its base, a model stands


class Piece(NamedTuple):
    name: str
    triangles: np.ndarray
    yaw: float = 0.0  # of its object, so that turned copies are recognised
    detail: float = 1.0  # its own factor on the tolerance
    joins: bool = True  # whether it is welded to its neighbours
    takes_ground: bool = False  # whether its terrain becomes Ground, and not boxes
    is_ground: bool = False  # whether all of it is terrain, by the designer's word
    kind: Kind | None = None  # of all its boxes, by the same


class Fit(NamedTuple):
    boxes: list[list[Box]]  # each piece's own
    welded: Welded  # all of them as they are exported
    verdict: Verdict
    warnings: list[str]
    lowest_floor: float
    is_patchwork: list[bool]  # for each piece
    has_terrain: list[bool]
    ground: list[np.ndarray]  # each piece's own, as the level file will hold its triangles
    plane: float | None  # the ground plane that the boxes were fitted on
    ramps: list[list[Ramp]]  # each piece's own. In `welded` their boxes follow its other boxes
    names: list[list[str]]  # what each of `boxes` is, such as "Lintel"
    played: np.ndarray  # places that it took as played, one in each cube of 4 radii

    @property
    def is_good(self) -> bool:
        return self.verdict.is_good

    @property
    def summary(self) -> str:
        count = sum(map(len, self.ground))
        ground = f", {count:,} triangles of Ground" if count else ""
        return self.verdict.text(len(self.welded.level)) + ground


def auto_fit(
    pieces: list[Piece],
    config: Config,
    plane: float | None = None,
    surroundings: np.ndarray = NO_TRIANGLES,
    spawns: Sequence[Point] = (),
    knows_plane: bool = False,
    other_ground: np.ndarray = NO_TRIANGLES,
) -> Job[Fit]:
    """`surroundings` are other models nearby. They get no boxes, but tell where players go.

    The rest is for the verdict: where players start, whether the designer has set the plane, and
    the Ground nearby that the game will have anyway.
    """
    pieces = [_gathered(piece) for piece in pieces]
    own = np.concatenate([piece.triangles for piece in pieces])
    whole, window = own, None
    if len(surroundings):
        whole = np.concatenate([own, with_area(surroundings)])
        window = np.add(bounds(own), np.array([[-1], [1]]) * limits.NEARBY * config.avatar.eye)
    terrain = terrain_of(whole, config.avatar)
    ends = np.cumsum([len(piece.triangles) for piece in pieces])
    told = np.repeat([piece.is_ground for piece in pieces], np.diff(ends, prepend=0))
    for flags in terrain:
        flags[: len(own)] |= told
    lands = list(map(Terrain, *(np.split(flags, ends)[:-1] for flags in terrain)))
    grounds = [_simplified(piece, land, config) for piece, land in zip(pieces, lands)]
    yield 0.01
    known = plane if knows_plane else None
    around = _ground(whole, whole[terrain.ground], plane, known, config)
    surveying = survey(whole, config.avatar, around, window)
    places = yield from within(surveying, 0.01, 0.1)
    proposals = yield from within(_proposed(pieces, lands, places, config), 0.1, 0.8)
    config = config.for_piece(np.inf, 1.0)
    unboxed = np.concatenate([surroundings, *grounds])
    boxes = yield from within(_classified(proposals, places, config, unboxed), 0.8, 0.9)

    boxes = [
        [box._replace(kind=piece.kind or box.kind) for box in found]
        for piece, found in zip(pieces, boxes)
    ]
    owners = np.repeat(np.arange(len(boxes)), [len(found) for found in boxes])
    names = [
        f"{pieces[n].name} {Kind(box.kind).label}" for n, own in enumerate(boxes) for box in own
    ]
    level = Level.of((box for found in boxes for box in found), names).rounded()
    joins = np.array([config.join and piece.joins for piece in pieces])[owners]
    welded = weld(level, np.where(joins, owners, -1), config.least_opening)
    welded = welded._replace(level=welded.level.rounded())
    carrying = np.concatenate([other_ground, *grounds])
    land = np.concatenate([other_ground, own[terrain.ground[: len(own)]]])
    ground = _ground(own, land, plane, known, config)
    probe = Probe(
        World(welded.level, config.avatar, Ground(ground, carrying)),
        spawns[0] if spawns else None,
        models={piece.name: _boxed(piece, land) for piece, land in zip(pieces, lands)},
        owners={row: pieces[owners[own[0]]].name for row, own in enumerate(welded.members)},
        more_spawns=tuple(spawns[1:]),
        assumes_plane=not knows_plane or ground != plane,
    )
    verdict = (yield from within(judge(probe), 0.9, 1))[0]
    warnings = [text for pair in zip(pieces, proposals) for text in _warnings(*pair)]
    if config.max_boxes:  # the designer's own limit has cost something, whatever play shows
        for piece, proposal in zip(pieces, proposals):
            code, middle = (
                "sealed-opening" if proposal.seals else "uncovered",
                point_of(piece.triangles.mean(axis=(0, 1))),
            )
            verdict.findings.extend(
                Finding(code, text, (), middle, piece=piece.name, is_reason=True)
                for text in _warnings(piece, proposal)[-1:]
            )
    lowest = float(
        places.feet[places.spacious & ~places.doubtful & (places.faces >= 0), 1].min(initial=np.inf)
    )
    played = places.feet[places.on_floor]
    return Fit(
        boxes,
        welded,
        verdict,
        warnings,
        lowest,
        [found.is_patchwork for found in proposals],
        [bool(land.ground.any()) for land in lands],
        grounds,
        ground,
        [[] for _ in pieces],
        [[Kind(box.kind).label for box in found] for found in boxes],
        played[np.unique(played // (4 * config.avatar.radius), axis=0, return_index=True)[1]],
    )


def _gathered(piece: Piece) -> Piece:
    if not len(triangles := with_area(piece.triangles)):
        raise BadInput(f'"{piece.name}" has no faces with any area. Check that it is a whole model')
    return piece._replace(triangles=triangles)


def _simplified(piece: Piece, land: Terrain, config: Config) -> np.ndarray:
    """The piece's Ground, as fine as that of a model which is marked so."""
    if not (piece.takes_ground and land.ground.any()):
        return NO_TRIANGLES
    tolerance = config.wall_tolerance * config.floor_share * piece.detail
    positions, indices = simplified(piece.triangles[land.ground], tolerance)
    require_few([(piece.name, len(indices))])
    return positions[indices]


def _boxed(piece: Piece, land: Terrain) -> np.ndarray:
    """What needs boxes. Ground pushes nobody, so its cliffs do."""
    return piece.triangles[~land.boxless] if piece.takes_ground else piece.triangles


def _ground(
    triangles: np.ndarray,
    terrain: np.ndarray,
    plane: float | None,
    known: float | None,
    config: Config,
) -> float | None:
    """The ground around the model: the plane if that is under it, or else what it stands on.

    Terrain is its own ground. It keeps only a plane that is `known`, and that hides none of it.
    """
    if len(terrain):
        return known if known is not None and known <= terrain[..., 1].min() else None
    low, high = bounds(triangles)
    if plane is not None and low[1] < plane - config.wall_tolerance:  # it may hide a sunken floor
        model = Model({"": triangles}, NO_TRIANGLES, NO_TRIANGLES)
        plane = plane_under(model, config.avatar, plane, is_assumed=False)
    if plane is not None and plane <= low[1] + config.avatar.eye / 2:
        return plane
    on_base = triangles[..., 1] <= low[1] + config.avatar.step + config.wall_tolerance
    on_base &= np.abs(normals_and_areas(triangles)[0][:, 1:2]) < STEEPEST  # walls, not valleys
    edges = np.linalg.norm((triangles - triangles[:, [1, 2, 0]])[..., ::2], axis=2)
    footing = edges[on_base & on_base[:, [1, 2, 0]]].sum()
    is_small = np.linalg.norm(high - low) <= limits.COMPACT * config.avatar.radius
    return float(low[1]) if is_small or footing >= _FOOTING * (high - low)[::2].sum() else None


def _proposed(
    pieces: list[Piece], lands: list[Terrain], places: Survey, config: Config
) -> Job[list[Proposal]]:
    """Copies of one small shape are fitted once."""
    known: dict[tuple[int, float], list[tuple[np.ndarray, Proposal | None]]] = defaultdict(list)
    soups = list(map(_boxed, pieces, lands))
    work = np.cumsum([0, *(normals_and_areas(soup)[1].sum() for soup in soups)])
    found = []
    for number, piece in enumerate(pieces):
        start, end = work[number : number + 2] / (work[-1] or 1)
        own = config.for_piece(
            float(np.linalg.norm(np.ptp(piece.triangles, axis=(0, 1)))), piece.detail
        )
        if piece.takes_ground and lands[number].ground.any():  # what is left is no whole thing
            underfoot = piece.triangles[lands[number].ground & lands[number].boxless]
            rest = propose.in_level(soups[number], places, own, underfoot)
            found.append((yield from within(rest, start, end)))
            continue
        origin = piece.triangles.mean(axis=(0, 1))
        shape, remoteness = turn(piece.triangles - origin, -piece.yaw), np.abs(origin).max()
        noise = _SAME_SHAPE + 1e-6 * remoteness
        alike = (
            pair
            for pair in known[len(shape), piece.detail]
            if np.abs(pair[0] - shape).max() < noise
        )
        if (pair := next(alike, None)) is None:
            fitting = propose.alone(shape, own, remoteness + np.abs(shape).max())
            known[len(shape), piece.detail].append(
                pair := (shape, (yield from within(fitting, start, end)))
            )
        if proposal := pair[1]:
            boxes = [
                Box(origin + turn(box.center, piece.yaw), box.size, box.yaw + piece.yaw)
                for box in proposal.boxes
            ]
            found.append(proposal._replace(boxes=boxes))
        else:
            fitting_level = propose.in_level(piece.triangles, places, own)
            found.append((yield from within(fitting_level, start, end)))
        yield end
    return found


def _classified(
    proposals: list[Proposal], places: Survey, config: Config, surroundings: np.ndarray
) -> Job[list[list[Box]]]:
    owners = np.repeat(np.arange(len(proposals)), [len(found.boxes) for found in proposals])
    level = Level.of(box for found in proposals for box in found.boxes)
    if not len(level):  # nobody can see any of it
        return [[] for _ in proposals]
    level = classify.tagged(level, owners, places, config)
    patchwork = np.array([proposal.is_patchwork for proposal in proposals])[owners]
    level = mend.without_cracks(level, patchwork, config)
    level = mend.without_holes(level, patchwork, places, config)
    yield 0.1
    eased = iter(treads.unjammed(level, places, config, Ground(places.plane, surroundings)))
    result = []
    for number, proposal in enumerate(proposals):
        families = [next(eased) for _ in proposal.boxes]
        boxes = [box for family in families for box in (family[:-1] or family)]
        if sunk := [family[-1] for family in families if len(family) > 1]:
            boxes += simplify.without_idle_walls(boxes, sunk, config.wall_tolerance)
            boxes = simplify.joined(boxes, min(config.least_opening, proposal.tolerance))
        progress = 0.2 + 0.8 * number / len(proposals)
        if proposal.is_patchwork and boxes:
            boxes = mend.without_leaks(boxes, places, config)
            boxes = yield from within(mend.mended(boxes, config), progress, progress)
        if 0 < config.max_boxes < len(boxes):
            proposals[number] = proposal._replace(needed=max(proposal.needed, len(boxes)))
            boxes = sorted(boxes, key=lambda box: box.kind is Kind.WALL)[: config.max_boxes]
        result.append(boxes)
        yield progress
    return result


def _warnings(piece: Piece, proposal: Proposal) -> list[str]:
    found = []
    if proposal.needed:
        found.append(f"needs {proposal.needed:,} boxes. Raise Most Boxes, or set it to 0")
    if proposal.seals:
        found.append("has an opening that the boxes seal. Allow more boxes, or lower the tolerance")
    return [f'"{piece.name}" {text}' for text in found]
