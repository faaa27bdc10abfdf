"""Auto-Fit: pieces to tagged boxes, stage by stage, with a verdict on how they play."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..checks.finding import Finding
from ..checks.judge.model import Model
from ..checks.judge.sides import plane_under
from ..checks.judge.verdict import Verdict, judge
from ..checks.probe import Probe
from ..core.avatar import Point
from ..core.decimate import simplifying
from ..core.errors import BadInput
from ..core.grid import voxel_keys
from ..core.ground_mesh import require_few
from ..core.jobs import Job, within
from ..core.kinds import Kind
from ..core.lengths import BESIDE
from ..core.level import Box, Level, turn
from ..core.ramps import Ramp
from ..core.triangles import NO_TRIANGLES, bounds, with_area
from ..core.weld import Welded, weld
from ..core.witness import point_of
from ..simulation.world import Ground, World
from . import site
from .access import Start, viewers_of
from .config import COMPACT, NEARBY, Config
from .names import names_of
from .pieces import Piece, flags_of, lands_of
from .propose import Proposal
from .terrain import Terrain, terrain_of
from .together import fitted
from .viewers import Viewers

__all__ = ["Fit", "Piece", "auto_fit"]

_PLAYED_APART = BESIDE  # radii between the places that a fit records as played


class Fit(NamedTuple):
    boxes: list[list[Box]]  # each piece's own
    welded: Welded  # all of them as they are exported
    verdict: Verdict
    warnings: list[str]
    lowest_floor: float
    by_structure: list[bool]  # for each piece
    has_terrain: list[bool]
    ground: list[np.ndarray]  # each piece's own, as the level file will hold its triangles
    plane: float | None  # the ground plane that the boxes were fitted on
    ramps: list[list[Ramp]]  # each piece's own. In `welded` their boxes follow its other boxes
    names: list[list[str]]  # what each of `boxes` is, such as "Lintel"
    played: np.ndarray  # places that it took as played, thinned out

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

    `knows_plane` is whether the designer has set the plane, and `other_ground` is the Ground nearby
    that the game will have anyway.
    """
    given, avatar = [_gathered(piece) for piece in pieces], config.avatar
    pieces, others = _without_sky(given, with_area(surroundings), config)
    yield 0.005
    own = np.concatenate([piece.triangles for piece in pieces])
    whole = np.concatenate([own, others])
    terrain = terrain_of(whole, avatar)
    lands = lands_of(pieces, terrain)
    yield 0.01
    boxed = {piece.name: piece.triangles[~land.boxless] for piece, land in zip(pieces, lands)}
    site.require_small(
        boxed, any(land.ground.any() and not land.boxless.any() for land in lands), avatar
    )
    grounds = []
    for piece, land in zip(pieces, lands):
        grounds.append((yield from within(_simplified(piece, land, config), 0.01, 0.01)))

    known = plane if knows_plane else None
    around = site.plane_around(whole, whole[terrain.ground], plane, known, config, spawns)
    if spawns and not knows_plane:
        around = plane_under(Model({"": whole}, NO_TRIANGLES, NO_TRIANGLES), avatar, around, True)
    window, yaw = None, site.yaw_of(whole)
    if len(others) and len(own) and not spawns:  # the way from a spawn may lead anywhere
        window = np.add(bounds(turn(own, -yaw)), np.array([[-1], [1]]) * NEARBY * avatar.eye)
    # A small piece is surveyed alike wherever it stands, and a level alike whatever is edited.
    is_level = any(p.diagonal > COMPACT * avatar.radius for p in pieces)
    start = Start(around, window, [point_of(turn(spawn, -yaw)) for spawn in spawns], is_level)
    job = viewers_of(turn(whole, -yaw), terrain.boxless, start, avatar)
    places = (viewers := (yield from within(job, 0.01, 0.2))).places

    fitting = _within_budget(pieces, lands, viewers, others, yaw, config)
    proposals, welded, owners = yield from within(fitting, 0.2, 0.8)

    natural = np.concatenate([other_ground, own[terrain.ground[: len(own)]]])
    ground = site.plane_around(own if len(own) else whole, natural, plane, known, config, spawns)
    probe = Probe(
        World(welded.level, avatar, Ground(ground, np.concatenate([other_ground, *grounds]))),
        spawns[0] if spawns else None,
        models=boxed,
        owners={row: pieces[owners[own[0]]].name for row, own in enumerate(welded.members)},
        more_spawns=tuple(spawns[1:]),
        assumes_plane=not knows_plane or ground != plane,
        in_ramps=_in_ramps(proposals, welded, owners),
    )
    verdict = (yield from within(judge(probe), 0.8, 1))[0] if len(own) else Verdict([])
    verdict.findings.extend(_squeezed(given, proposals, config))
    warnings = [text for pair in zip(pieces, proposals) for text in _warnings(*pair, config)]
    if 0 < config.budget < _entries(welded):
        advice = "Mark more as Decor" if spawns else "Add a Spawn, mark more as Decor"
        warnings.append(
            f"The budget leaves {config.budget:,} entries, and the coarsest fit that keeps every "
            f"opening takes {_entries(welded):,}. {advice}, or raise it"
        )
    is_floor = places.spacious & ~places.doubtful & (places.faces >= 0)
    played = turn(places.feet[places.on_floor], yaw)
    return Fit(
        [own.boxes for own in proposals],
        welded,
        verdict,
        warnings,
        float(places.feet[is_floor, 1].min(initial=np.inf)),
        [own.by_structure for own in proposals],
        [bool(land.ground.any()) for land in lands],
        grounds,
        ground,
        [list(own.ramps) for own in proposals],
        [_names(own.placed(-yaw), viewers) for own in proposals],
        played[np.unique(voxel_keys(played, _PLAYED_APART * avatar.radius), return_index=True)[1]],
    )


def _gathered(piece: Piece) -> Piece:
    if not len(triangles := with_area(piece.triangles)):
        raise BadInput(f'"{piece.name}" has no faces with any area. Check that it is a whole model')
    return piece._replace(triangles=triangles)


def _without_sky(
    pieces: list[Piece], others: np.ndarray, config: Config
) -> tuple[list[Piece], np.ndarray]:
    whole = np.concatenate([*(piece.triangles for piece in pieces), others])
    *kept, rest = flags_of(pieces, ~site.sky_of(whole, config.avatar))
    pieces = [own._replace(triangles=own.triangles[at]) for own, at in zip(pieces, kept)]
    return pieces, others[rest]


def _simplified(piece: Piece, land: Terrain, config: Config) -> Job[np.ndarray]:
    """The piece's Ground, as fine as that of a model which is marked so."""
    if not (piece.takes_ground and land.ground.any()):
        return NO_TRIANGLES
    tolerance = config.floor_tolerance * piece.detail
    positions, indices = yield from simplifying(piece.triangles[land.ground], tolerance)
    require_few([(piece.name, len(indices))])
    return positions[indices]


def _within_budget(
    pieces: list[Piece],
    lands: list[Terrain],
    viewers: Viewers,
    others: np.ndarray,
    yaw: float,
    config: Config,
) -> Job[tuple[list[Proposal], Welded, np.ndarray]]:
    """The finest fit that keeps to it, or else the one with the fewest entries."""
    tried: list[tuple[list[Proposal], Welded, np.ndarray]] = []
    for rung in config.ladder if config.budget else [config]:
        start, job = 1 - 0.5 ** len(tried), fitted(pieces, lands, viewers, others, yaw, rung)
        found = yield from within(job, start, (1 + start) / 2 if config.budget else 1)
        tried.append((found, *_welded(pieces, found, config)))
        if _entries(tried[-1][1]) <= config.budget:
            break
    return min(tried, key=lambda own: _entries(own[1]))


def _welded(
    pieces: list[Piece], proposals: list[Proposal], config: Config
) -> tuple[Welded, np.ndarray]:
    """The level as it is exported, and the piece of each box before the weld."""
    boxes, owners, joins = [], [], []
    for number, (piece, own) in enumerate(zip(pieces, proposals)):
        boxes += (rows := own.expanded(config.avatar))
        owners += [number] * len(rows)
        joins += [number if config.join and piece.joins else -1] * len(own.boxes)
        joins += [-1] * (len(rows) - len(own.boxes))
    names = [f"{pieces[n].name} {Kind(box.kind).label}" for n, box in zip(owners, boxes)]
    welded = weld(Level.of(boxes, names).rounded(), np.array(joins, np.int64), config.least_opening)
    return welded._replace(level=welded.level.rounded()), np.array(owners, np.int64)


def _in_ramps(proposals: list[Proposal], welded: Welded, owners: np.ndarray) -> frozenset[int]:
    """A piece's Ramps follow its other boxes."""
    ends = owners.searchsorted(owners) + np.array([len(own.boxes) for own in proposals])[owners]
    return frozenset(row for row, own in enumerate(welded.members) if own[0] >= ends[own[0]])


def _entries(welded: Welded) -> int:
    return len(welded.level) + int((welded.level.kinds == Kind.SOLID).sum())


def _names(proposal: Proposal, viewers: Viewers) -> list[str]:
    if proposal.by_structure:
        return names_of(proposal.boxes, viewers)
    return [Kind(box.kind).label for box in proposal.boxes]


def _squeezed(pieces: list[Piece], proposals: list[Proposal], config: Config) -> Iterator[Finding]:
    """Most Boxes has cost these small pieces something, whatever play shows."""
    for piece, own in zip(pieces, proposals):
        if piece.own(config).max_boxes and (own.needed or own.seals):
            code = "sealed-opening" if own.seals else "uncovered"
            text = _warnings(piece, own, config)[-1]
            middle = point_of(piece.triangles.mean(axis=(0, 1)))
            yield Finding(code, text, (), middle, piece=piece.name, is_reason=True)


def _warnings(piece: Piece, proposal: Proposal, config: Config) -> list[str]:
    found = []
    if 0 < piece.own(config).max_boxes < (needed := max(proposal.needed, proposal.colliders)):
        found.append(f"needs {needed:,} boxes. Raise Most Boxes, or set it to 0")
    if proposal.seals:
        found.append("has an opening that the boxes seal. Allow more boxes, or lower the tolerance")
    return [f'"{piece.name}" {text}' for text in found]
