"""What an edit, a turn, the order of faces or the machine does to each fit of BUNKER_LEVELS."""

import json
import os
import time
from pathlib import Path

import numpy as np

from addon.core.level import turn
from addon.core.writer import level_text
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.scene.files import loading
from addon.scene.reading.pieces import yaw_of
from tests.benchmarks.judging import player_of
from tests.benchmarks.levels import WITH_GROUND
from tests.benchmarks.measure import duration
from tests.fitting.machines import elsewhere

_VERTICES, _NUDGE = 4, 0.01  # each is moved by itself, so many metres
_YAW, SHIFT = 0.6, (37.3, 0, -11.7)


def fitted(pieces, spawns, avatar):
    """The file's entries, and the longest wait between two chances to stop."""
    job = auto_fit(pieces, Config(avatar), plane=0.0, spawns=list(map(tuple, spawns)))
    times = [time.perf_counter()]
    try:
        while True:
            next(job)
            times.append(time.perf_counter())
    except StopIteration as end:
        lines = level_text(end.value.welded.level).splitlines()[1:-1]
        return [line.rstrip(",") for line in lines], np.diff([*times, time.perf_counter()]).max()


def nudged(pieces, rng, scale):
    """One vertex of one piece has moved, in all its faces."""
    number = rng.integers(len(pieces))
    soup, way = pieces[number].triangles.copy(), rng.normal(size=3)
    vertex = rng.choice(soup.reshape(-1, 3))
    soup[(soup == vertex).all(axis=2)] += way / np.linalg.norm(way) * _NUDGE * scale
    return [*pieces[:number], pieces[number]._replace(triangles=soup), *pieces[number + 1 :]]


def level_of(model):
    avatar, scale = player_of(model)
    pieces = [
        Piece(obj.name, soup, yaw_of(obj), takes_ground=model.stem in WITH_GROUND)
        for obj, soup in loading.triangles_of(model, print, None, scale).items()
    ]
    spawns = np.multiply(json.loads(model.with_suffix(".routes.json").read_text())["spawns"], scale)
    return sorted(pieces, key=lambda own: own.name), spawns, avatar, scale


def row_of(model):
    (pieces, spawns, avatar, scale), rng = level_of(model), np.random.default_rng(0)
    lines, wait = fitted(pieces, spawns, avatar)
    shuffled = [own._replace(triangles=rng.permutation(own.triangles)) for own in pieces]
    edits = [nudged(pieces, rng, scale) for _ in range(_VERTICES)]
    fits = [elsewhere(fitted, pieces, spawns, avatar)]
    fits += [fitted(own, spawns, avatar) for own in (shuffled, *edits)]
    cells = [f"{100 * len(set(lines) - set(own)) / len(lines):.1f}" for own, _ in fits]
    counts = []
    for side, yaw, shift in (1, _YAW, 0), (-1, 0, 0), (1, 0, SHIFT):

        def move(points, side=side, yaw=yaw, shift=shift):
            return turn(points * (side, 1, 1), yaw) + shift

        # A mirrored face is wound the other way, or else the model would be inside out.
        moved = [
            own._replace(triangles=move(own.triangles)[:, ::side], yaw=side * own.yaw + yaw)
            for own in pieces
        ]
        counts.append(
            f"{100 * (len(fitted(moved, move(spawns), avatar)[0]) / len(lines) - 1):+.1f}"
        )
    cells = model.stem, *cells[:2], ", ".join(cells[2:]), *counts, duration(wait)
    return f"| {' | '.join(cells)} |"


def run():
    if not os.environ.get("BUNKER_LEVELS"):
        yield "Set BUNKER_LEVELS for the stability"
        return
    names = (
        "Level",
        "Another machine",
        "Shuffled",
        "A vertex moved",
        "Turned",
        "Mirrored",
        "Moved",
        "Longest wait",
    )
    yield f"| {' | '.join(names)} |\n" + "|---" * len(names) + "|"
    yield from map(row_of, sorted(Path(os.environ["BUNKER_LEVELS"]).glob("*.glb")))
