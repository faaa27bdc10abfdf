"""The game's frame loop for many players at once, each of whom walks straight on."""

from typing import NamedTuple

import numpy as np

from ..core.jobs import Job
from ..core.push import INSIDE
from ..core.slabs import TIE
from .bodies import Bodies, apart

_DEEPEST = -1e9  # units: no ground ray is cast from lower


class Tracks(NamedTuple):
    """Each array has a row for each frame, and a column for each player."""

    feet: np.ndarray  # with one more row: before the first frame
    pushed: np.ndarray
    standing: np.ndarray  # as the frame began


def walk_all(
    bodies: Bodies, starts: np.ndarray, velocities: np.ndarray, frames: int
) -> Job[Tracks]:
    avatar, dt = bodies.avatar, 1 / bodies.avatar.rate
    feet = np.empty((frames + 1, len(starts), 3))
    pushed, standing = np.zeros((2, frames, len(starts)), bool)
    feet[0], rise, grounded = starts, np.zeros(len(starts)), np.ones(len(starts), bool)
    snaps = avatar.snap_after(np.hypot(velocities[:, 0], velocities[:, 2]) * dt)
    for frame in range(frames):
        now = feet[frame + 1]
        now[:], standing[frame] = feet[frame] + velocities * dt, grounded
        pushed[frame], stuck = _push_out(bodies, now)
        now[stuck] = feet[frame, stuck]
        ground = bodies.grounded(now)[:, 1]
        rise -= avatar.gravity * dt
        now[:, 1] = np.maximum(now[:, 1] + rise * dt, _DEEPEST)
        grounded = now[:, 1] <= ground + snaps * grounded
        now[grounded, 1], rise[grounded] = ground[grounded], 0
        yield frame / frames
    return Tracks(feet, pushed, standing)


def _push_out(bodies: Bodies, feet: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Moves the feet. Gives which were pushed, and which are stuck."""
    avatar, none = bodies.avatar, len(bodies.level)
    near, looked_from = bodies.near_feet.containing(feet), feet.copy()
    pushed, stuck = np.zeros((2, len(feet)), bool)
    for left in range(avatar.passes, -1, -1):
        (at, rows), moved = near, np.zeros(len(feet), bool)
        while len(at):
            dx, dz = _pushes(bodies, feet.take(at, 0), rows)
            if not left:
                stuck[at[np.hypot(dx, dz) > avatar.stuck]] = True
                break
            if not len(touches := (np.abs(dx) + np.abs(dz) > TIE).nonzero()[0]):
                break
            # Each body meets the first of its boxes in the file, and then only later ones.
            first = np.full(len(feet), none)
            np.minimum.at(first, at[touches], rows[touches])
            now = touches[rows[touches] == first[at[touches]]]
            feet[at[now], 0] += dx[now]
            feet[at[now], 2] += dz[now]
            moved[at[now]] = True
            later = (rows > first[at]).nonzero()[0]
            at, rows = at[later], rows[later]
        pushed |= moved
        if not moved.any():
            break
        far = np.flatnonzero(moved)
        far = far[apart(feet[far], looked_from[far]) > avatar.radius / 2]
        moved[far], looked_from[far] = False, feet[far]
        near = near[0][moved[near[0]]], near[1][moved[near[0]]]
        if len(far):  # they may be among other boxes now
            at, rows = bodies.near_feet.containing(feet[far])
            near = np.append(near[0], far[at]), np.append(near[1], rows)
    return pushed, stuck


def _pushes(bodies: Bodies, feet: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each box moves the body in the same place of `feet`, along X and Z."""
    (u, v), (half_x, half_z), r = (
        bodies.local(feet, rows),
        bodies.halves.take(rows, 1),
        bodies.avatar.radius,
    )
    du = u - np.minimum(np.maximum(u, -half_x), half_x)  # several times quicker than `clip`
    dv = v - np.minimum(np.maximum(v, -half_z), half_z)
    away = np.hypot(du, dv)
    share = np.maximum(r / np.maximum(away, INSIDE) - 1, 0)
    du, dv = du * share, dv * share
    if (inside := away <= INSIDE).any():
        by_x = half_x - np.abs(u) < half_z - np.abs(v)
        du = np.where(inside, by_x * (np.where(u >= 0, 1, -1) * (half_x + r) - u), du)
        dv = np.where(inside, ~by_x * (np.where(v >= 0, 1, -1) * (half_z + r) - v), dv)
    cos, sin = bodies.cos[rows], bodies.sin[rows]
    return du * cos + dv * sin, dv * cos - du * sin
