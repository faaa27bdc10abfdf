"""What happens in play among exported entries, by the game's rules and in Blender's axes.

It shares no code with the add-on, so that every release is judged alike.
"""

import math

import numpy as np

RADIUS, EYE, STEP = 1.6, 5.7, 0.5
_STRIDE = 0.2


class Game:
    def __init__(self, entries):
        self.entries = entries

    def _boxes(self, *kinds):
        for entry in self.entries:
            if entry["kind"] in kinds:
                (x, y, z), (wide, high, deep) = entry["center"], entry["size"]
                cos, sin = math.cos(entry.get("rotY", 0)), math.sin(entry.get("rotY", 0))
                axes = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
                yield np.array([x, -z, y]), np.array([wide, deep, high]) / 2, axes

    def _distance(self, start, way, *kinds):
        nearest = math.inf
        for center, half, axes in self._boxes(*kinds):
            with np.errstate(all="ignore"):
                ends = (np.array([-half, half]) - axes @ (start - center)) / (axes @ way)
            enters, leaves = np.fmin(*ends).max(), np.fmax(*ends).min()
            if 0 <= enters <= leaves:
                nearest = min(nearest, enters)
        return float(nearest)

    def shot(self, start, end):
        way = np.subtract(end, start)
        return "stopped" if self._distance(start, way, "wall") <= 1 else "passes"

    def ground(self, x, y, eye=50.0):
        """Never below the ground plane."""
        return max(0.0, eye - self._distance((x, y, eye), (0, 0, -1), "top", "floor", "step"))

    def walk(self, start, end):
        """Whether a player gets along that line from the ground plane, without being pushed."""
        feet = 0.0
        for x, y in np.linspace(start, end, int(math.dist(start, end) / _STRIDE)):
            for center, half, axes in self._boxes("wall", "top"):
                away = np.maximum(np.abs(axes @ ((x, y, 0) - center)) - half, 0)[:2]
                level = center[2] + half[2] >= feet + STEP and center[2] - half[2] <= feet + EYE
                if level and np.linalg.norm(away) < RADIUS:
                    return "blocked"
            feet = self.ground(x, y, feet + EYE)
        return "arrives"

    def at_gate(self, x=0.0, y=0.0):
        """Around a gate or a wall that stands there. Every line is well clear of an edge."""
        lines = {"middle": (0.1, 4), "left": (-4.5, 4), "right": (4.5, 4), "top": (0.1, 10)}
        lines["over"] = 0.1, 14
        found = {
            name: self.shot((x + side, y - 4, z), (x + side, y + 4, z))
            for name, (side, z) in lines.items()
        }
        return found | {"walk": self.walk((x, y - 4), (x, y + 4))}
