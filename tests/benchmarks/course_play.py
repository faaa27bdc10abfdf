"""Fits seeded courses, and plays them by the rules of `score_level.py` in BUNKER_TOOLS.

python -m tests.benchmarks.course_play FIRST COUNT
"""

import importlib
import json
import math
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.writer import level_text
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.simulation.bodies import UP
from addon.simulation.rays import MeshRays
from tests.benchmarks.courses import Course

from mathutils.bvhtree import BVHTree  # isort: skip  (exists only once bpy is imported)

_LIMITS = {"feet": 0.5, "through": 0.5, "held": 1, "thrown": 0.5, "leak": 0.5, "phantom": 1}  # %
_FEW = 2  # faults: in so small a sample, fewer are over any limit


def _gets_there(game, way):
    at, fall = game.stand(way[0]), 0.0
    for x, y, z in way[1:]:
        for _ in range(400):
            if is_there := math.hypot(x - at[0], z - at[2]) < 0.12:
                break
            at, fall, _ = game.frame(at, fall, math.atan2(z - at[2], x - at[0]))
        if not is_there or abs(game.ground(*at) - y) > 0.5:
            return False
    return True


def _with_room(places, soup, radius):
    model = MeshRays.of(soup)
    drops = model.cast(places + UP * 0.3, -UP, 0.6)[1]
    feet = np.where(UP, places + (0.3 - drops[:, None]), places)[np.isfinite(drops)]
    for height in 0.7, 1.1, 1.3:
        feet = feet[model.is_clear(feet + UP * height, radius)]
    return list(map(tuple, feet[~model.crosses(feet + UP * 0.35, feet + UP * 1.75)]))


def played(seed, scorer):
    """Its fit, and what is wrong in play. Half are one mesh, and some have no spawn."""
    rng = np.random.default_rng(seed)
    is_game, is_one, has_spawn = rng.random(3) < (0.6, 0.5, 0.6)
    player = scorer.PLAYERS["game" if is_game else "metric"]
    course = Course(rng, player.radius)
    soup = np.concatenate(list(course.pieces.values()))
    named = {"Course": soup} if is_one else course.pieces
    pieces = [Piece(name, named[name] * player.scale) for name in sorted(named)]
    config = Config(GAME if is_game else METRIC)
    fit = finish(auto_fit(pieces, config, 0.0, spawns=[(0, 0, 0)] * int(has_spawn)))

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "colliders.json")).write_text(level_text(fit.welded.level))
        game, walls = (
            scorer.Game(json.loads(path.read_text()), player),
            scorer.read_boxes(path, kind="wall"),
        )
    corners = soup.reshape(-1, 3)
    model = BVHTree.FromPolygons(corners.tolist(), np.arange(len(corners)).reshape(-1, 3).tolist())
    places = _with_room(np.array(course.places), soup, player.radius)
    tallies = (
        scorer.feet(game, places),
        *scorer.walks(game, model, places * 2),
        scorer.thrown(game, places[::4]),
        *scorer.shots(game, walls, model, places),
    )
    faults = [
        name
        for (name, limit), (points, tries) in zip(_LIMITS.items(), tallies)
        if len(points) > max(_FEW, tries * limit / 100)
    ]
    ways = [own[::way] for own in np.stack(course.ways, axis=1) for way in (1, -1)]
    return fit, faults + ["blocked"] * (not all(_gets_there(game, way) for way in ways))


if __name__ == "__main__":
    sys.path.append(os.environ["BUNKER_TOOLS"])
    scorer, (first, count) = importlib.import_module("score_level"), map(int, sys.argv[1:])
    scorer.SHOTS, totals = 1500, Counter()
    for number in range(first, first + count):
        fit, faults = played(number, scorer)
        print(number, fit.summary, *faults, flush=True)
        outcome = f"{'faulty' if faults else 'sound'} and called {'good' if fit.is_good else 'bad'}"
        totals += Counter([*faults, outcome]) + Counter(boxes=len(fit.welded.level))
    print(dict(totals), flush=True)
    os._exit(0)
