"""A second look at the faults of the boxes, on the model: is each there too, or only a chance of
how the boxes follow it?"""

from dataclasses import replace

import numpy as np

from ..core.graph import near_groups
from ..core.lengths import NOTICED, WIDTH
from ..core.level import turn
from ..core.triangles import LEVEL
from ..core.witness import Ray
from ..simulation.bodies import UP
from .doorways import LOOKS_PASSABLE
from .finding import Finding
from .heights import LOOKS_HIGH_ENOUGH
from .judge.trial import Trial

_INSIDE = np.random.default_rng(0).uniform(-0.5, 0.5, (64, 3))  # points in a unit cube
_OPEN_WORK = 0.8  # of the shots at a box: a model that stops fewer is no cover
_AROUND = turn(np.eye(3)[0], np.arange(16) * np.pi / 8)  # the second half is opposite the first
_SAME_CEILING = 3  # radii: low places in neighbouring cubes of this size are one
_FLAT = 0.9  # of a normal's height: a sandbag's top is, and a hillside is not
_LEAST_TREADS = 3  # tops at as many heights are a flight


def reviewed(trial: Trial, finding: Finding) -> Finding | None:
    """None if it is not worth reading."""
    if finding.code == "shoot-through":
        return None if _is_open_work(trial, finding) else finding
    if finding.code == "snag":
        return None if _is_a_flight(trial, finding) else finding
    if finding.code == "seam" and isinstance(ray := finding.witness, Ray):
        faces, _ = trial.model.rays.cast(
            np.array([ray.origin]), np.array(ray.direction), ray.length
        )
        return finding if faces[0] >= 0 else built_so(trial, finding)
    if finding.code == "low-wall":
        return finding if _is_a_kerb(trial, finding) else None
    trial = trial.opened  # as it was when the rest were found
    if finding.code == "low-ceiling":
        return _low_ceiling(trial, finding)
    if finding.code == "narrow-gap":
        width, r = _width(trial, finding.point), trial.probe.avatar.radius
        if width < LOOKS_PASSABLE * r:
            return None
        return built_so(trial, finding) if width < 2 * r else _beside(finding, width)
    if finding.code == "trap" and _width(trial, finding.point) < 2 * trial.probe.avatar.radius:
        return built_so(trial, finding)
    return finding


def built_so(trial: Trial, finding: Finding, height: float = 0) -> Finding:
    """The model that is at fault is about that far above the finding's point."""
    piece = trial.model.piece_at(finding.point + UP * (height or trial.probe.avatar.eye / 2))
    model = f'The model "{piece}"' if piece else "The ground"
    message = f"{finding.message}. {model} has this fault itself, so a refit will not mend it"
    return replace(finding, message=message)


def ceilings_joined(findings: list[Finding], radius: float) -> list[Finding]:
    """One ceiling of a model may be many boxes that do not touch."""
    low = sorted((f for f in findings if f.code == "low-ceiling"), key=lambda f: f.point)
    points = np.reshape([finding.point for finding in low], (-1, 3))
    return [finding for finding in findings if finding.code != "low-ceiling"] + [
        replace(low[own[0]], rows=tuple(dict.fromkeys(row for n in own for row in low[n].rows)))
        for own in near_groups(points, np.arange(len(low)), _SAME_CEILING * radius)
    ]


def _is_open_work(trial: Trial, finding: Finding) -> bool:
    """Whether shots pass the model too, as they do a tank trap or a grating."""
    if not isinstance(ray := finding.witness, Ray):
        return False
    box, way = trial.probe.level.box(finding.rows[0]), np.array(ray.direction)
    spots = box.center + turn(_INSIDE * box.size, box.yaw)
    reach = way * (np.abs(turn(way, -box.yaw)) @ box.size + trial.probe.avatar.radius)
    return bool(0 < trial.model.rays.crosses(spots - reach, spots + reach).mean() < _OPEN_WORK)


def _is_a_flight(trial: Trial, finding: Finding) -> bool:
    """The side of stairs, or of a slope, has to be many boxes."""
    tops = np.unique(trial.probe.high[list(finding.rows), 1])
    return len(tops) >= _LEAST_TREADS and np.ptp(tops) > trial.probe.avatar.step


def _is_a_kerb(trial: Trial, finding: Finding) -> bool:
    """With a flat top on the model too. The corner of a Wall in a cliff is none, nor is a mug."""
    avatar, box = trial.probe.avatar, trial.probe.level.box(finding.rows[0])
    proud = box.center[1] + box.size[1] / 2 - finding.point[1]
    start = np.array([finding.point]) + UP * (proud + avatar.step / 2)
    [face], _ = trial.model.rays.cast(start, -UP, (proud + avatar.step) / 2)
    is_flat = face >= 0 and abs(trial.model.normals[face, 1]) > _FLAT
    return bool(is_flat and box.size[::2].max() > WIDTH * avatar.radius)


def _low_ceiling(trial: Trial, finding: Finding) -> Finding | None:
    """A slope meets the floor or the ceiling somewhere, and every height comes before that."""
    model, avatar = trial.model, trial.probe.avatar
    waist = np.array([finding.point]) + UP * avatar.eye / 2
    faces, (up, down) = model.rays.cast(waist.repeat(2, 0), np.array([UP, -UP]), 2 * avatar.eye)
    room = up + (down if down < avatar.eye else avatar.eye / 2)
    is_jump = finding.beyond is None
    if room > avatar.eye + avatar.jump_height * is_jump:
        is_played = trial.spaces.played_under(waist)[0] >= 0 and _is_level(trial, faces)
        # A box may stand a little proud of something that the head would meet anyway.
        around = waist + _AROUND * NOTICED * avatar.radius
        is_proud = not is_jump and model.rays.crosses(around, around + UP * avatar.eye / 2).any()
        return _beside(finding, room) if is_played and not is_proud else None
    if is_jump or (room > LOOKS_HIGH_ENOUGH * avatar.eye and _is_level(trial, faces)):
        return built_so(trial, finding, avatar.eye / 2 + up)
    return None


def _beside(finding: Finding, room: float) -> Finding:
    """With what the model has, where the boxes have too little."""
    has = f"{room:.2f}" if room < np.inf else "room enough"
    return replace(finding, message=f"{finding.message}. The model has {has} there")


def _is_level(trial: Trial, faces: np.ndarray) -> bool:
    return bool((np.abs(trial.model.normals[faces[faces >= 0], 1]) > LEVEL).all())


def _width(trial: Trial, feet: tuple[float, float, float]) -> float:
    """The narrowest that the model is there, from side to side, at any height of the body."""
    avatar = trial.probe.avatar
    starts = (feet + UP * np.linspace(avatar.step, avatar.eye, 8)[:, None]).repeat(len(_AROUND), 0)
    free = trial.model.rays.cast(starts, np.tile(_AROUND, (8, 1)), 2 * avatar.radius)[1]
    return float(free.reshape(8, 2, -1).sum(axis=1).min())
