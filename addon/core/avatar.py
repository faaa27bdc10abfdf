"""The player's measurements, and the frame loop's settings."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from .lengths import HIGHEST_RISER

Point = tuple[float, float, float]
_LONGEST_FLIGHT = 6.0  # seconds: more than a jump on the Moon. Without gravity none would end

_STEEPEST_SLOPE = 1.2  # a tangent: just over the 50° that can be climbed

SWITCHES = "smooth", "bump", "carry"
BODIES = "GAME", "CAPSULE", "BOX"
# What each of an Avatar's numbers may be.
RANGES = {
    **dict.fromkeys(("radius", "speed", "run", "gravity"), (0.001, 1e6)),
    **dict.fromkeys(("step", "stuck", "jump", "snap", "ray_drop"), (0, 1e6)),
    "eye": (0.01, 1e6),
    "passes": (1, 100),
    "rate": (1, 1000),
}


class Marker(NamedTuple):
    """Where a player or a target stands."""

    name: str
    feet: Point
    yaw: float = 0.0  # at 0 it faces -Z, which is Blender's +Y
    extra: str = ""  # a spawn's other fields in the level file, as JSON


@dataclass(frozen=True)
class Avatar:
    """Lengths are in the level's units and times in seconds. The defaults are the game's."""

    radius: float = 1.6
    eye: float = 5.7
    step: float = 0.5
    body: str = "GAME"  # or CAPSULE, or BOX
    # The game does not publish the values below.
    passes: int = 3
    stuck: float = 1e-3  # penetration above this is stuck
    speed: float = 14.0
    run: float = 24.0
    jump: float = 10.0
    gravity: float = 32.0
    snap: float = 0.5  # a walking player sticks to ground that drops by this much in a frame
    ray_drop: float = 0.0  # how far below the eye the ground ray starts
    rate: int = 60  # frames a second
    smooth: bool = False  # the feet stay down on slopes and stairs
    bump: bool = False  # the head stops at a ceiling
    carry: bool = False  # a moving group takes the player along. In the preview none moves

    def snap_after(self, stride: Any) -> Any:
        """How far ground may drop under a player who has walked that far in one frame."""
        if not self.smooth:
            return self.snap
        return max(self.snap, HIGHEST_RISER * self.eye) + _STEEPEST_SLOPE * stride

    @property
    def ray_height(self) -> float:
        """How far above the feet the ground ray starts."""
        return max(self.eye - self.ray_drop, 1e-3)

    @property
    def ball(self) -> float:
        """The radius of a ball that tests for room. A squat body's would reach the floor."""
        return min(self.radius, self.eye / 3)

    @property
    def airtime(self) -> float:
        """Of a jump, as far as anything waits for it."""
        return min(2 * self.jump / self.gravity, _LONGEST_FLIGHT)

    def fall_time(self, height: float) -> float:
        return min(math.sqrt(2 * max(height, 0) / self.gravity), _LONGEST_FLIGHT)

    @property
    def jump_height(self) -> float:
        """In whole frames, which fall a little short of the parabola."""
        loss = self.gravity / self.rate
        frames = self.jump // loss
        return frames * (self.jump - loss * (frames + 1) / 2) / self.rate


GAME = Avatar()
METRIC = Avatar(
    radius=0.3, eye=1.65, step=0.3, speed=3.5, run=6.0, jump=3.3, gravity=9.81, snap=0.3
)
PRESETS = {"GAME": GAME, "METRIC": METRIC}
