"""A frame and a shot on 200,000 triangles of Ground beside 2,000, among the same 100 boxes."""

import json

import numpy as np

from addon.core.avatar import Marker
from addon.core.decimate import simplified
from addon.core.ground_mesh import GroundMesh, indexed
from addon.core.level_file import LevelFile
from addon.core.mover import Input
from addon.core.writer import level_text
from addon.simulation.play import Play
from addon.simulation.world import Ground, World
from tests import reference
from tests.benchmarks.measure import HEADER, duration, row, seconds
from tests.game import node
from tests.terrain import hills

CELLS = 32, 317  # along a side, with two triangles each
EYE = 0.0, 9.0, 0.0


def in_python(level, grounds, velocities, rays):
    plays = [Play(World(level, ground=Ground.of(None, g)), Marker("", EYE), []) for g in grounds]

    def times(play):
        def walk():
            state = play.state
            for velocity in velocities:
                state = play.world.mover.step(state, Input(velocity))

        def fire():
            for ray in rays:
                play.fire(*ray)

        return seconds(walk, 1) / len(velocities), seconds(fire, 1) / len(rays)

    # In turns, so that the machine's other work hits both alike.
    return np.min([[times(play) for play in plays] for _ in range(15)], axis=0)


def run():
    level, rng = reference.random_level(0, 100), np.random.default_rng(0)
    grounds = [(GroundMesh("Hills", *indexed(hills(cells))),) for cells in CELLS]
    out = rng.uniform(-14, 14, (25, 2))
    velocities = np.stack([out, -out], axis=1).reshape(-1, 2).repeat(120, axis=0).tolist()
    origins = rng.uniform(-90, 90, (50_000, 3))
    origins[:, 1] = (
        World(level, ground=Ground.of(None, grounds[0])).heights(origins * (1, 0, 1) + EYE) + 5.7
    )
    rays = np.stack([origins, rng.normal(size=origins.shape) * (1, 0.2, 1)], axis=1).tolist()
    given = {
        "level": json.loads(level_text(level)),
        "levelFiles": [LevelFile(plane=None, ground=meshes).to_json() for meshes in grounds],
        "rays": rays,
        "eye": EYE,
        "velocities": velocities,
    }
    times = {
        "the preview": in_python(level, grounds, velocities[:1200], rays[:200]),
        "the module": 1 / np.array(node.run("ground_speed.js", given)),
    }
    yield HEADER
    for where, (few, many) in times.items():
        for work, small, large in zip(("frame", "shot"), few, many):
            title = f"A {work} in {where}, on 200,000 triangles"
            yield row(title, duration(large), f"2,000, {duration(small)}", large / small, most=2)
    few, many = (seconds(lambda g=g: simplified(g[0].triangles, 0.205), 2) for g in grounds)
    yield row("Simplify 200,000 triangles", duration(many), f"2,000, {duration(few)}", many / few)
