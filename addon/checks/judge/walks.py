"""Standing and walking on the boxes: floors that are missing, walls that let the player in or
hold them in open air, and frames that throw them."""

import math

import numpy as np

from ...core.jobs import Job, within
from ...core.kinds import Kind
from ...core.lengths import LEAST_FLOOR, NOTICED, WIDTH
from ...core.level import turn
from ...core.mover import State
from ...core.witness import Move, Walk, point_of
from ...simulation.bodies import UP, apart
from ...simulation.crowd import walk_all
from ...simulation.footing import STEEP, STEEPEST, WAYS
from ...simulation.rays import unit
from ..finding import Finding, Fix
from .model import quoted
from .strides import Footing
from .trial import Reason, Trial, is_common

# Shares of all that was tried, up to which a level plays well.
_WRONG_FEET, _ENTERED, _HELD, _THROWN = 0.005, 0.005, 0.01, 0.005 / 3.6
_STROLLS, _STROLL = 1200, 100  # how many, and how many frames each. A throw's limit is for 360
_CHARGE = 3  # radii that a player walks on for, from the rim of a space toward its wall
_BODY = 0.3, 0.6, 0.9  # eye heights at which the body is tested against the model
_LOOK = WIDTH  # radii between two such tests
_AT_REST = 1 / 20  # radii: a player who moves less between two tests enters nothing
_LEG = 20  # frames: a walk is tried again if the bounds of so many come near a change
_AROUND = turn((1, 0, 0), np.arange(32) * math.tau / 32)  # a post of r/3 is met within 1.5 r
_LEAST_WALL = 3  # radii along a wall, or an invisible one


def try_feet(trial: Trial, footing: Footing) -> Job[list[Reason]]:
    probe, spaces = trial.probe, trial.spaces
    avatar, slack = probe.avatar, NOTICED * probe.avatar.radius
    errors = footing.feet[:, 1] - spaces.feet[:, 1]
    at = np.flatnonzero(spaces.played & spaces.roomy & (np.abs(errors) > slack))
    lifted = at[errors[at] > 0]
    is_meant = trial.is_at(footing.feet[lifted], Kind.CLIP) | trial.is_at_scenery(
        footing.feet[lifted]
    )
    at = np.setdiff1d(at, lifted[is_meant])

    def is_near(points: np.ndarray) -> np.ndarray:
        around = probe.grounded(points[:, None] + WAYS * slack)[:, 1].reshape(-1, len(WAYS))
        return (np.abs(around - points[:, 1:2]) <= slack).any(axis=1)

    points, reach = spaces.feet[at], avatar.radius + UP * avatar.eye
    touched = trial.memory.is_touched(points, points, reach)
    near = yield from trial.memory.recall(trial.named("feet"), points, touched, is_near)
    heights, far = footing.feet[at, 1], slack + avatar.step
    is_far = np.abs(errors[at]) > far
    # Beside a riser, the ground of the next tread will do.
    gross = (heights < spaces.trough[at] - far) | (heights > spaces.crest[at] + far)
    at, gross = (own[is_far | ~near] for own in (at, gross | is_far & ~near))
    found, common = [], is_common(spaces.usual[at].sum(), spaces.usual.sum(), _WRONG_FEET)
    for own, size in trial.faults(spaces.feet[at], gross, LEAST_FLOOR, common):
        place = at[own[0]]
        point, error, piece = (
            spaces.feet[place],
            errors[place],
            trial.model.piece_at(spaces.feet[place]),
        )
        if error > 0:
            rows = trial.rows_at(footing.feet[place], probe.carries, slack)
            what = probe.quoted(*rows) if rows else "The ground"
            message = f"{what} carries the player {error:.2f} above the model's floor. Lower it"
            finding = Finding(
                "invisible-wall",
                message,
                rows,
                point_of(point),
                probe.walk(point, wait=1),
                None,
                piece,
            )
        else:
            does = f"sinks {-error:.2f} into" if np.isfinite(error) else "falls through"
            advice = "Give it a Floor, or fit it more finely"
            message = f"The player {does} {quoted(piece)} here. {advice}"
            finding = Finding(
                "uncovered",
                message,
                (),
                point_of(point),
                probe.walk(point, wait=1),
                Fix("Auto-Fit"),
                piece,
            )
        found.append(Reason(finding, size))
    return found


def try_walks(trial: Trial, footing: Footing) -> Job[list[Reason]]:
    """Some players stroll from anywhere, for the shares. From every rim, one walks at the wall."""
    probe, spaces = trial.probe, trial.spaces
    avatar, r, run = probe.avatar, probe.avatar.radius, probe.paced(probe.avatar.run)
    places = trial.some(spaces.usual & np.isfinite(footing.feet[:, 1]), trial.effort(_STROLLS), 1)
    turns = trial.dice(places, 2, 1)[0] * math.tau
    headings = np.column_stack([np.cos(turns), 0 * turns, np.sin(turns)])
    # At a walk, since a runner flies clear of the cliff that a walker falls along.
    strolls = np.stack([footing.feet[places], headings * probe.paced(avatar.speed)], axis=1)
    is_free = footing.stands[places]
    strolled = yield from within(_walked(trial, "strolls", strolls, _STROLL), 0, 0.5)

    rims, ways = spaces.rims.T
    starts, is_tried = footing.feet[rims], footing.stands[rims]
    holes, points = _holes(trial, spaces.feet[rims])
    starts[holes], is_tried[holes] = points, True
    charges = np.stack([starts, WAYS[ways] * run], axis=1)[is_tried]
    job = _walked(trial, "charges", charges, math.ceil(_CHARGE * r * avatar.rate / run))
    charged = yield from within(job, 0.5, 1)

    walks, outcomes = np.vstack([strolls, charges]), np.vstack([strolled[:, :3], charged[:, :3]])
    counts = np.append(np.ones(len(strolls), bool), np.zeros(len(charges), bool))
    sound = np.append(is_free, np.ones(len(charges), bool))
    found = []
    for column, (limit, describe) in enumerate(
        ((_ENTERED, _entered), (_HELD, _held), (_THROWN, _thrown))
    ):
        at = np.flatnonzero(np.isfinite(outcomes[:, column, 0]) & (sound | (describe is _held)))
        if describe is _held:  # a player with no ground below has left the level
            at = at[np.isfinite(probe.grounded(outcomes[at, column, :3])[:, 1])]
        points, frames, gross = (
            outcomes[at, column, :3],
            outcomes[at, column, 3],
            outcomes[at, column, 4] > 0,
        )
        common = is_common(counts[at].sum(), len(strolls), limit)
        least = 1 if describe is _thrown else _LEAST_WALL  # any throw is listed
        for own, size in trial.faults(points, gross, least, common):
            start, velocity = walks[at[own[0]]]
            move = Move(point_of(velocity)[::2], int(frames[own[0]]))
            finding = describe(trial, points[own[0]], Walk(point_of(start), (move,)))
            found.append(Reason(finding, size * avatar.eye / r, common or size >= _LEAST_WALL))
    return found


def _walked(trial: Trial, name: str, walks: np.ndarray, frames: int) -> Job[np.ndarray]:
    """For each start and velocity, and each of the three faults: where, after how many frames,
    and whether it is gross. NaN if it does not happen. More rows hold the bounds of its legs."""
    probe = trial.probe
    avatar, r, legs = probe.avatar, probe.avatar.radius, math.ceil(frames / _LEG)

    def work(items: np.ndarray) -> Job[np.ndarray]:
        stride = float(np.linalg.norm(items[:1, 1])) / avatar.rate or r
        look = math.ceil(_LOOK * r / stride)
        feet, pushed, standing = yield from walk_all(probe, items[:, 0], items[:, 1], frames)
        found = np.full((len(items), 3 + 2 * legs, 5), np.nan)
        for number, leg in enumerate(np.array_split(feet, legs)):
            found[:, 3 + 2 * number, :3], found[:, 4 + 2 * number, :3] = leg.min(0), leg.max(0)

        def note(
            column: int,
            who: np.ndarray,
            points: np.ndarray,
            frame: np.ndarray | int,
            gross: np.ndarray,
        ) -> None:
            found[who, column] = np.column_stack([points, np.broadcast_to(frame, len(who)), gross])

        dx, dz = (np.diff(feet[..., axis], axis=0) for axis in (0, 2))
        throws = standing & (dx * dx + dz * dz > (stride + r) ** 2)
        who = np.flatnonzero(throws.any(axis=0))
        when = throws[:, who].argmax(axis=0)
        note(2, who, feet[when, who], when + 1, _is_gentle(trial, feet[when, who]))
        going = np.ones(len(items), bool)
        for first in range(0, frames, look):
            yield 1.0
            last = min(first + look, frames)
            going &= ~throws[first:last].any(axis=0)
            who = np.flatnonzero(going)
            who, points, gross = _crossings(trial, feet[first : last + 1], who)
            note(0, who, points, last, gross)
            going[who] = False
            who = np.flatnonzero(going & pushed[first:last].any(axis=0))
            when = last - pushed[first:last, who][::-1].argmax(axis=0)
            # The game pushes before it lifts or drops.
            gaps = _room_at(trial, np.where(UP, feet[when - 1, who], feet[when, who]))
            held = gaps > (1 + NOTICED) * r
            note(1, who[held], feet[when, who][held], when[held], gaps[held] >= 2 * r)
            going[who[held]] = False
        who = np.flatnonzero(going)
        holes, points = _holes(trial, feet[-1, who])
        note(0, who[holes], points, frames, np.ones(len(holes), bool))
        return found

    def touched(old: np.ndarray) -> np.ndarray:
        reach = 2 * r + UP * avatar.eye
        low, high = (old[:, first::2, :3].reshape(-1, 3) for first in (3, 4))
        return trial.memory.is_touched(low, high, reach).reshape(-1, legs).sum(axis=1) > 0

    return (yield from trial.memory.recall(trial.named(name), walks, touched, work))


def _is_gentle(trial: Trial, feet: np.ndarray) -> np.ndarray:
    """On a steeper slope a player is scrambling, and a shove counts only toward the share."""
    eye = trial.probe.avatar.eye
    faces, _ = trial.model.rays.cast(feet + UP * eye / 2, -UP, eye)
    return (faces < 0) | (np.abs(trial.model.normals[faces, 1]) > STEEP)


def _room_at(trial: Trial, feet: np.ndarray) -> np.ndarray:
    """From the body's axis to the model, up to two radii. 0 where being held is meant."""
    avatar, rays = trial.probe.avatar, trial.model.rays
    gaps, at = np.full(len(feet), 2 * avatar.radius), np.arange(len(feet))
    for height in np.linspace(avatar.step / 2, avatar.eye, 8)[[4, 0, 7, 2, 6, 1, 3, 5]]:
        # The floor underfoot is nearer than any wall, and is no cause to be held: look past it.
        is_low = rays.cast(feet[at] + UP * height, -UP, gaps[at])[0] >= 0
        low, high = at[is_low].repeat(len(_AROUND)), at[~is_low]
        gaps[high] = rays.clearances(feet[high] + UP * height, gaps[high])
        # Level rays pass over and under a thin seat.
        offsets = rays.nearest(feet[at[is_low]] + UP * height) - feet[at[is_low]]
        to_edges = np.linalg.norm(offsets - UP * height, axis=1)
        np.minimum.at(gaps, at[is_low], np.where(offsets[:, 1] > avatar.step, to_edges, np.inf))
        ways = np.resize(_AROUND, (len(low), 3))
        np.minimum.at(gaps, low, rays.cast(feet[low] + UP * height, ways, gaps[low])[1])
        if not len(at := at[gaps[at] > (1 + NOTICED) * avatar.radius]):
            return gaps
    gaps[at[trial.is_at_a_limit(feet[at])]] = 0
    return gaps


def _crossings(
    trial: Trial, feet: np.ndarray, who: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Those whose bodies pass through the model in these frames, where, and if that is a wall."""
    model, eye = trial.model, trial.probe.avatar.eye
    who = who[
        np.abs(feet[-1, who] - feet[0, who]).max(axis=1) > trial.probe.avatar.radius * _AT_REST
    ]
    # One ball holds the body all along, and in the open it meets nothing.
    first, last = feet[0, who], feet[-1, who]
    reach = np.hypot(apart(first, last), np.abs(first - last)[:, 1] + eye * np.ptp(_BODY)) / 2
    who = who[~model.rays.is_clear((first + last) / 2 + UP * eye * _BODY[1], reach)]
    # One line stands for the frames. Where that crosses, it may only have cut a corner.
    lines = [feet[[0, -1]][:, who] + UP * eye * height for height in _BODY]
    who = who[np.any([model.rays.crosses(*line) for line in lines], axis=0)]
    points, heights = np.full((len(who), 3), np.nan), np.zeros(len(who))
    for height in _BODY:
        starts, ends = (
            own[:, who].reshape(-1, 3) + UP * eye * height for own in (feet[:-1], feet[1:])
        )
        met = model.met(starts, ends)
        hits = starts + unit(ends - starts) * np.where(met < np.inf, met, 0)[:, None]
        met = (met < np.inf).reshape(len(feet) - 1, len(who))
        crossed = met.any(axis=0)
        first = met.argmax(axis=0) * len(who) + np.arange(len(who))
        points[crossed] = hits[first[crossed]]
        heights += crossed
    who, points, heights = who[heights > 0], points[heights > 0], heights[heights > 0]
    return who, points, (heights > 1) & ~trial.is_at(points, Kind.STEP)


def _holes(trial: Trial, feet: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those who have only begun to fall through the model's floor, and where that is."""
    avatar, knee = trial.probe.avatar, _BODY[0] * trial.probe.avatar.eye
    who = np.flatnonzero(trial.probe.grounded(feet)[:, 1] < feet[:, 1] - _BODY[1] * avatar.eye)
    for aside in (*WAYS * NOTICED * avatar.radius, 0):  # a box may end so far short of a brink
        drops = trial.model.rays.cast(feet[who] + aside + UP * knee, -UP, knee + avatar.step)[1]
        who, drops = who[drops < np.inf], drops[drops < np.inf]
    return who, feet[who] + UP * (knee - drops[:, None])


def _entered(trial: Trial, point: np.ndarray, walk: Walk) -> Finding:
    piece, wait = trial.model.piece_at(point), Move((0.0, 0.0), trial.probe.avatar.rate)
    fall = walk._replace(moves=(*walk.moves, wait))
    [face], _ = trial.model.rays.nearest_faces(point[None])
    is_floor = abs(trial.model.normals[face, 1]) > STEEPEST
    if is_floor and trial.probe.path(fall)[-1, 1] < min(walk.start[1], point[1]):
        message = f"The player falls through {quoted(piece)} here. Give it a Floor"
        return Finding("uncovered", message, (), point_of(point), fall, Fix("Auto-Fit"), piece)
    is_stair = trial.is_at(point[None], Kind.STEP)[0]
    advice = (
        "A Step keeps nobody out: put a Wall in it"
        if is_stair
        else "Give it a Wall, or mark it as Decor"
    )
    message = f'The player walks into "{piece}" here. {advice}'
    if not piece:
        message = "The player walks into the Ground here, which pushes nobody. Put a Wall in it"
    return Finding("uncovered", message, (), point_of(point), walk, Fix("Auto-Fit"), piece)


def _pushers(trial: Trial, point: np.ndarray, last: State) -> tuple[int, ...]:
    """The box that pushes hardest in a walk's last frame."""
    probe, hardest = trial.probe, sorted(last.contacts, key=lambda own: math.hypot(*own.push))[-1:]
    head = point + UP * probe.avatar.eye
    return (*(own.row for own in hardest),) or trial.rows_at(head, probe.pushes, np.inf)


def _held(trial: Trial, point: np.ndarray, walk: Walk) -> Finding:
    probe, avatar = trial.probe, trial.probe.avatar
    last = walk.states(probe.world.mover)[-1]
    rows, piece = _pushers(trial, point, last), trial.model.piece_at(point + UP * avatar.eye)
    # On into the box, or else the replay would end as that is brushed.
    edge = probe.level.nearest(np.array(rows), np.array([last.eye]))[0]
    push = Move.toward(last.eye, edge, probe.paced(avatar.speed), avatar.rate)
    walk = walk._replace(moves=(*walk.moves, push))
    does = "holds the player where there is nothing to see. Shrink it, or make it a Clip"
    message = f"{probe.quoted(*rows)} {does}"
    return Finding("invisible-wall", message, rows, point_of(point), walk, None, piece)


def _thrown(trial: Trial, point: np.ndarray, walk: Walk) -> Finding:
    probe = trial.probe
    before, last = walk.states(probe.world.mover)[-2:]
    rows, piece = _pushers(trial, point, last), trial.model.piece_at(point + UP * probe.avatar.eye)
    aside = apart(np.array(before.eye), last.eye)
    does = f"throws the player {aside:.1f} aside. Raise it, or close the pinch with a Clip"
    message = f"{probe.quoted(*rows)} {does}"
    return Finding("thrown", message, rows, point_of(point), walk, None, piece)
