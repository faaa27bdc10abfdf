"""What has been worked out for each scene. None of it is saved, or holds Blender data, so undo
cannot leave it dangling."""

from collections import defaultdict
from dataclasses import dataclass, field

from bpy.types import Scene

from ..checks.judge.memory import Memory
from .editing.budget import Costs
from .editing.freshness import Stale
from .hooks import Hooks
from .reports import Judged, Report, ShownMap


@dataclass
class Results:
    report: Report | None = None  # of the last check or fit, or from a playtester
    shown_map: ShownMap | None = None
    judged: Judged | None = None
    memory: Memory | None = None  # of the last check, so that the next looks only at what changed
    stale: list[Stale] = field(default_factory=list)
    costs: Costs = field(default_factory=Costs)
    is_limited: bool = False  # whether some piece was fitted only where the spawns reach
    stale_as_of: int = -1  # the count of edits when those three were made
    save_error: str = ""  # why the last Export on Save failed
    lost_ground: str = ""  # what the last export left out for want of a level file


_results: defaultdict[int, Results] = defaultdict(Results)


def of(scene: Scene) -> Results:
    return _results[scene.session_uid]


def reset(*_: object) -> None:
    _results.clear()


_HOOKS = Hooks(load_pre=reset)
register = _HOOKS.register


def unregister() -> None:
    _HOOKS.unregister()
    reset()
