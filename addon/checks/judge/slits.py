"""Firing through each of the model's openings, as players on its two sides would."""

import numpy as np

from ...core.chance import chance
from ...core.jobs import Job, within
from ...core.lengths import NOTICED, SLIT_RANGE
from ...core.witness import point_of
from ...simulation.bodies import UP
from ...simulation.rays import across, unit
from ..finding import CUT_OPENING, Finding
from .model import quoted
from .openings import Openings, is_slit, openings_of
from .shots import LOWEST_AIM, RANGE, ray_of
from .trial import Reason, Trial

_SLIT_ROOM = 0.024  # eye heights, or 4 cm: a shot that clears a slit by this much has to pass
_STOPPED_SLIT, _STOPPED_WINDOW = (
    0.015,
    0.25,
)  # shares of the shots through one, from which it is sealed
_LINES = 1500  # that are drawn through each opening. Few of them end at a player
_FEWEST = 20  # shots through an opening: a firing slit gets hundreds, and a chink in a stair a few
_FEWEST_STOPPED = 3  # fewer have only grazed something
_STOPS = 16  # along each line, closer together near the shooter, at which a body is looked for
_AT_IT = 3  # radii from an opening: a box that stops a shot farther off is another fault
_BEYOND = 0.04  # eye heights past an edge: a line there meets even a thin lintel
_MOST_OPENINGS = 400


def try_openings(trial: Trial) -> Job[list[Reason]]:
    spaces, avatar = trial.spaces, trial.probe.avatar
    openings = yield from within(openings_of(trial), 0, 0.6)
    rows = np.column_stack(openings)[:_MOST_OPENINGS]
    feet, far = spaces.feet[spaces.played & spaces.roomy], SLIT_RANGE * avatar.eye

    def work(items: np.ndarray) -> Job[np.ndarray]:
        found = np.full((len(items), 9), np.nan)
        for number, row in enumerate(items):
            yield number / len(items)
            found[number] = _fire_through(
                trial, Openings(row[:3], row[3:6], row[6:8], row[8]), feet
            )
        return found

    def touched(_: np.ndarray) -> np.ndarray:
        # Only what stops a shot at the opening counts, but who fires it depends on more.
        near = rows[:, 6:8].max(axis=1, keepdims=True, initial=0) + (_AT_IT + 1) * avatar.radius
        memory, middles = trial.memory, rows[:, :3]
        return memory.is_touched(middles - near, middles + near) | memory.is_touched(
            middles, middles, far, by_boxes=False
        )

    fired = yield from within(trial.memory.recall("openings", rows, touched, work), 0.6, 1)
    slits, found = is_slit(openings, avatar)[: len(rows)], []
    for n in np.flatnonzero(
        fired[:, 0] >= np.where(slits, _STOPPED_SLIT, _STOPPED_WINDOW)
    ).tolist():
        share, _, distance = fired[n, :3]
        start, end = fired[n, 3:].reshape(2, 3)
        point = start + unit(end - start) * distance
        boxes = trial.rows_at(point, trial.probe.stops, NOTICED * avatar.radius)
        piece, what = trial.model.piece_at(rows[n, :3]), "slit" if slits[n] else "window"
        stopper = trial.probe.quoted(*boxes) if boxes else "The ground"
        message = (
            f"{stopper} stops {share:.0%} of the shots "
            f"that clear a {what} of {quoted(piece)}. Cut an opening in it, or drag its face back"
        )
        finding = Finding(
            "sealed-opening",
            message,
            boxes,
            point_of(point),
            ray_of(start, point + unit(end - start) * avatar.radius),
            CUT_OPENING,
            piece,
        )
        found.append(Reason(finding, share * (avatar.eye / avatar.radius) ** 2))
    return found


def _fire_through(trial: Trial, opening: Openings, feet: np.ndarray) -> np.ndarray:
    """The share that is stopped, of how many, and for one of those how far it got and its ends."""
    probe, model, avatar = trial.probe, trial.model, trial.probe.avatar
    near = feet[np.abs(feet[:, 0] - opening.middles[0]) < SLIT_RANGE * avatar.eye]
    offsets = opening.middles - near - UP * avatar.eye
    distances = np.linalg.norm(offsets, axis=1)
    # From near by and head-on, more of the other side can be seen.
    weights = np.abs(offsets @ opening.ways) / distances**3 * (distances < SLIT_RANGE * avatar.eye)
    if not weights.any():
        return np.full(9, np.nan)
    pick, aside, rise, reach, target = chance(opening.middles[None], 13, 5, _LINES)[0]
    starts = (
        near[np.searchsorted(weights.cumsum(), pick * weights.sum()).clip(max=len(near) - 1)]
        + UP * avatar.eye
    )
    side, up = across(opening.ways[None])
    through = opening.middles + (
        np.outer(2 * aside - 1, side) * opening.halves[0]
        + np.outer(2 * rise - 1, up) * opening.halves[1]
    )
    ways, first = unit(through - starts), np.linalg.norm(through - starts, axis=1) + avatar.radius
    # Each line ends at one of the bodies along it, and counts by how many there are.
    lengths = RANGE * avatar.eye * ((np.arange(_STOPS) + reach[:, None]) / _STOPS) ** 2
    spots = starts[:, None] + ways[:, None] * lengths[..., None]
    below = trial.spaces.played_under(spots.reshape(-1, 3)).reshape(lengths.shape)
    heights = (spots[..., 1] - trial.spaces.feet[below, 1]) / avatar.eye
    bodies = (
        (below >= 0)
        & trial.spaces.roomy[below]
        & (heights > LOWEST_AIM)
        & (heights < 1)
        & (lengths > first[:, None])
    )
    # A stop stands for a stretch that grows as the root of its distance, and the fan as its square.
    odds = (bodies * lengths**2.5).cumsum(axis=1)
    at = np.flatnonzero(odds[:, -1])
    ends = spots[at, (odds[at] < odds[at, -1:] * target[at, None]).sum(axis=1)]
    starts, counts = starts[at], np.sqrt(odds[at, -1])  # damped, or a few long lines decide
    room = _SLIT_ROOM * avatar.eye if is_slit(opening, avatar) else NOTICED * avatar.radius
    clear = ~model.rays.crosses(starts, ends)
    # One that only skims the wall outside has not been through: no edge lies on both its sides.
    narrow = int(opening.halves.argmin())
    half, toward = opening.halves[narrow], (side, up)[narrow]
    for edge in 1, -1:
        gaps = half * (1 - edge * (2 * (aside, rise)[narrow][at] - 1)) + _BEYOND * avatar.eye
        shifts = edge * gaps[clear, None] * toward
        clear[clear] = model.rays.crosses(starts[clear] + shifts, ends[clear] + shifts)
    clear[clear] = model.rays.goes_alike(starts[clear], ends[clear], ~clear[clear], room)
    starts, ends, counts, first = starts[clear], ends[clear], counts[clear], first[at][clear]
    if len(starts) < _FEWEST:
        return np.full(9, np.nan)
    stopped = probe.stopped_at(starts, ends)
    wrong = np.flatnonzero(np.abs(stopped - first + avatar.radius) < _AT_IT * avatar.radius)
    if len(wrong) < _FEWEST_STOPPED:
        return np.array([0, len(starts), *[np.nan] * 7])
    n = wrong[counts[wrong].argmax()]
    return np.array(
        [counts[wrong].sum() / counts.sum(), len(starts), stopped[n], *starts[n], *ends[n]]
    )
