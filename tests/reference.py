"""The game's contract, written out as plainly as possible, to check the fast code against."""

import json
import math
from pathlib import Path

import numpy as np

from addon.core.kinds import Kind
from addon.core.level import Level

VECTORS = Path(__file__).parent / "vectors"


def vectors(name):
    return json.loads((VECTORS / f"{name}.json").read_text())


def axes_of(yaw):
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])


def corners(entry):
    signs = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    return entry["center"] + (signs * entry["size"] / 2) @ axes_of(entry.get("rotY", 0))


def same_corners(a, b, tolerance=1e-3):
    gaps = np.linalg.norm(np.asarray(a)[:, None] - np.asarray(b), axis=2)
    return max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) <= tolerance


def shoot(level, origins, directions):
    """Tries every face of every wall. Returns rows and distances."""
    ways = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    rows, best = np.full(len(origins), -1), np.full(len(origins), np.inf)
    for row, box in enumerate(level.boxes()):
        if box.kind not in (Kind.WALL, Kind.SOLID):
            continue
        start, way = (origins - box.center) @ axes_of(box.yaw).T, ways @ axes_of(box.yaw).T
        for axis in range(3):
            for side in (-1, 1):
                with np.errstate(all="ignore"):
                    t = (side * box.size[axis] / 2 - start[:, axis]) / way[:, axis]
                    inside = np.abs(start + t[:, None] * way) <= box.size / 2
                inside[:, axis] = True
                wins = inside.all(axis=1) & (side * way[:, axis] < 0) & (t >= 0) & (t < best - 1e-9)
                rows[wins], best[wins] = row, t[wins]
    return rows, best


def push(level, eye, radius=1.6, height=5.7, step=0.5):
    """One pass over every box in order."""
    position = np.array(eye, float)
    for box in level.boxes():
        bottom, top = box.center[1] - box.size[1] / 2, box.center[1] + box.size[1] / 2
        if box.kind in (Kind.FLOOR, Kind.STEP) or top < eye[1] - height + step or bottom > eye[1]:
            continue
        plan, half = axes_of(box.yaw)[::2], box.size[::2] / 2
        local = plan @ (position - box.center)
        away = local - np.clip(local, -half, half)
        distance = np.linalg.norm(away)
        if distance <= 1e-6:
            depths = half - np.abs(local)
            side = 0 if depths[0] < depths[1] else 1
            position += plan[side] * (depths[side] + radius) * (1 if local[side] >= 0 else -1)
        elif distance < radius:
            position += away / distance * (radius - distance) @ plan
    return position


def random_level(seed, count, offset=0.0):
    """As dense as the game's vectors, whatever the count."""
    rng = np.random.default_rng(seed)
    reach = 4.5 * math.sqrt(count)
    sizes = rng.uniform((4, 1, 0.3), (14, 8, 2), (count, 3))
    centers = rng.uniform((-reach, 0, -reach), (reach, 4, reach), (count, 3))
    kinds = rng.choice(list(Kind)[:5], count, p=[0.6, 0.1, 0.1, 0.1, 0.1]).astype(np.int8)
    sizes[kinds != Kind.WALL] = rng.uniform((2, 0.3, 2), (9, 2, 9), ((kinds != Kind.WALL).sum(), 3))
    yaws = rng.uniform(-3.1, 3.1, count) * (rng.random(count) < 0.7)
    names = [f"Box {row}" for row in range(count)]
    moved = centers + np.array([offset, 0, offset])
    return Level(moved, sizes, yaws, kinds, names, np.full(count, "", object)).rounded()


def random_rays(seed, level, count):
    rng = np.random.default_rng(seed)
    low, high = level.centers.min(axis=0), level.centers.max(axis=0) + np.array([0, 4, 0])
    return rng.uniform(low, high, (count, 3)), rng.normal(size=(count, 3)) * (1, 0.12, 1)
