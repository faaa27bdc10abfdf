"""What a check, a fit or a map leaves for the panel, and whether that is still current."""

from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene, ViewLayer

from ..checks.finding import Finding
from ..checks.judge.verdict import Verdict
from ..checks.maps import FloorMap
from ..checks.probe import Probe
from ..core.level import Level
from ..core.witness import Walk
from ..simulation.world import World
from .acceptance import unaccepted
from .properties import avatar_of, config_of, plane_of
from .reading import cache
from .reading.object_table import uids
from .reading.snapshot import Snapshot
from .stored import scene_of, settings_of


@dataclass
class Report:
    """The last check of one scene. It holds no Blender data, so undo cannot leave it dangling."""

    world: World
    uids: list[list[int]]  # the colliders that each row was welded from
    roots: list[list[int]]  # and what stands for them in the scene: themselves, or instancers
    fixed: frozenset[int]
    found: list[Finding]  # accepted ones too
    inputs: Any  # what else than the level it depended on
    boxes: Level  # before the weld
    source: str = ""  # where the findings are from, unless it is a whole check
    verdict: Verdict | None = None
    shown: Finding | None = None
    _listed: tuple[str, list[Finding]] | None = None
    _paths: dict[Walk, np.ndarray] = field(default_factory=dict)

    @property
    def level(self) -> Level:
        return self.world.level

    def listed(self, scene: Scene) -> list[Finding]:
        """Worked out from what the scene has accepted, so that undo brings a finding back."""
        if self._listed is None or self._listed[0] != settings_of(scene).accepted:
            self._listed = settings_of(scene).accepted, unaccepted(scene, self.found, self.level)
        return self._listed[1]

    def path_of(self, walk: Walk) -> np.ndarray:
        if walk not in self._paths:
            self._paths[walk] = walk.path(self.world.opened(walk.opened).mover)
        return self._paths[walk]


@dataclass(eq=False)
class ShownMap:
    level: Level
    inputs: Any
    floor_map: FloorMap


@dataclass
class Judged:
    verdict: Verdict | None  # None after a fit that is not judged, such as One Box
    level: Level  # whose rows its findings name
    warnings: list[str]
    boxes: Level
    inputs: Any
    models: Any
    is_partial: bool  # the level has colliders that it says nothing of
    limits: Any  # the settings that its warnings are about
    has_its_models: bool = True  # as of the last look

    def as_accepted(self, scene: Scene) -> Verdict | None:
        """What the designer has accepted is no reason."""
        if self.verdict is None:
            return None
        return replace(self.verdict, findings=unaccepted(scene, self.verdict.findings, self.level))

    def warnings_for(self, scene: Scene) -> list[str]:
        """They ask for other settings, and end once those have changed. The verdict does not."""
        return self.warnings if self.limits == limits_of(scene) else []


def limits_of(scene: Scene) -> Any:
    return config_of(scene), settings_of(scene).budget


def inputs_of(scene: Scene) -> Any:
    return (
        avatar_of(scene),
        plane_of(scene),
        settings_of(scene).fit_opening,
        settings_of(scene).fit_join,
    )


def report_of(scene: Scene, snapshot: Snapshot, probe: Probe, findings: list[Finding]) -> Report:
    every = uids(bpy.data.objects)
    own, roots = (
        [every[rows[members]].tolist() for members in snapshot.shipped.members]
        for rows in (snapshot.sources, snapshot.roots)
    )
    return Report(probe.world, own, roots, probe.fixed, findings, inputs_of(scene), snapshot.level)


def has_changed(view_layer: ViewLayer, level: Level, now: Level) -> bool:
    def compare() -> bool:
        if len(level) != len(now) or len(now.changed_from(level)):
            return True
        return bool((level.extras != now.extras).any())

    return cache.memo(view_layer, ("changed", id(level)), compare, level, now)


def is_current(view_layer: ViewLayer, report: Report, snapshot: Snapshot) -> bool:
    same = report.inputs == inputs_of(scene_of(view_layer))
    return same and not has_changed(view_layer, report.boxes, snapshot.level)
