"""Which boxes the other checks need look at: those that players come near, as far as they have
changed since the last check."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.graph import closure
from ..core.grid import Grid, voxel_keys
from ..core.jobs import finish
from ..core.lengths import BESIDE
from ..simulation.bodies import UP
from ..simulation.columns import Columns
from ..simulation.footing import WAYS
from .finding import Finding
from .judge.memory import alone, box_keys
from .judge.strays import afield
from .judge.trial import Trial
from .reach import Reach

_AROUND = BESIDE  # radii from where a player can be, or from a change, within which a box matters
_OVERHEAD = 4  # eye heights up to which it does: a higher roof is scenery
_CONTEXT = 2 * BESIDE  # radii around those, for the boxes that they meet


class _Places(NamedTuple):
    """The model's places, as `Reach` wants them."""

    trial: Trial
    lattice: Columns
    feet: np.ndarray

    def nodes_at(self, feet: np.ndarray) -> np.ndarray:
        spaces, avatar = self.trial.spaces, self.trial.probe.avatar
        found, known = np.full(len(feet), -1), np.nan_to_num(feet, neginf=-1e9)
        for shift in (0 * UP, *WAYS[[0, 2, 1, 3]]):
            if not len(left := np.flatnonzero(found < 0)):
                break
            at = spaces.finder.under(known[left] + shift * spaces.cell + UP * avatar.eye / 3)
            fits = (at >= 0) & spaces.in_reach[at]
            fits &= known[left, 1] - self.feet[at, 1] < avatar.eye / 3
            found[left[fits]] = at[fits]
        return found


def reach_on_model(trial: Trial) -> Reach:
    spaces = trial.spaces
    starts = (
        spaces.starts
        if len(spaces.starts)
        else np.bincount(spaces.areas[spaces.played]).argmax(0, keepdims=True)
    )
    reached = closure(spaces.areas, starts, spaces.links) & spaces.in_reach
    returns = closure(spaces.areas, starts, spaces.links[:, ::-1]) & spaces.in_reach
    return Reach(
        _Places(trial, spaces.lattice, spaces.feet), spaces.areas, spaces.drops, reached, returns
    )


class Focus:
    def __init__(self, trial: Trial) -> None:
        probe, self._memory = trial.probe, trial.memory
        r, eye, self._level = probe.avatar.radius, probe.avatar.eye, probe.level
        feet = trial.spaces.feet.compress(trial.spaces.in_reach, 0)
        firsts = np.unique(voxel_keys(feet, 2 * r), return_index=True)[1]
        self._feet = feet.take(np.sort(firsts), 0)
        self._below, self._above = np.array(
            [[_AROUND * r, eye / 2, _AROUND * r], [_AROUND * r, _OVERHEAD * eye, _AROUND * r]]
        )
        self._places = _Places(trial, trial.spaces.lattice, trial.spaces.feet)
        self._keys = box_keys(self._level)
        self.near = self._near(probe.low - self._above, probe.high + self._below)
        self._afield = afield(trial)
        self.near = self.near | self._afield
        self._zones, self._old = self._changed(trial)
        # A ceiling's fault is found at the feet, which may be a whole jump below it.
        jump = UP * (eye + probe.avatar.jump_height)
        self._zones = self._zones + np.array([-_AROUND * r - jump, np.full(3, _AROUND * r)])
        low, high = probe.low - np.maximum(_CONTEXT * r, jump), probe.high + _CONTEXT * r
        self.rows = self.near & self._meets(low, high)

    def _near(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Which of these bounds hold one of the places."""
        feet, old = self._feet, self._memory.last("feet in reach")
        self._memory.keep("feet in reach", feet)
        moved = feet if old is None else alone(old, feet)
        first, last = moved.min(axis=0, initial=np.inf), moved.max(axis=0, initial=-np.inf)

        def hold(bounds: np.ndarray) -> np.ndarray:
            rows = np.arange(len(bounds))
            return np.isin(rows, Grid(bounds[:, 0], bounds[:, 1], rows).containing(feet)[1])

        touched = ((low <= last) & (high >= first)).all(axis=1)
        return finish(self._memory.recall("near", np.stack([low, high], axis=1), touched, hold))

    def is_in_play(self, feet: np.ndarray) -> np.ndarray:
        """Whether a player could stand within a stride or two of each."""
        found = self._places.nodes_at(feet) >= 0
        if not found.all():
            around = feet[~found, None] + 2 * WAYS * self._places.trial.spaces.cell
            nodes = self._places.nodes_at(around.reshape(-1, 3)).reshape(-1, len(WAYS))
            found[~found] = nodes.max(axis=1) >= 0
        return found

    def _changed(self, trial: Trial) -> tuple[np.ndarray, list[Finding]]:
        """Where to look again, and the last check's findings with today's rows."""
        memory, (low, high) = self._memory, self._level.bounds
        if memory.last("findings") is None:
            return np.array([[[-np.inf] * 3, [np.inf] * 3]]), []
        keys, near, level, findings = memory.last("findings")
        now = (
            {key: row for row, key in reversed(list(enumerate(self._keys.tolist())))}
            if findings
            else {}
        )
        zones, old = [memory.changes], []
        if len(rows := np.flatnonzero(self.near != np.isin(self._keys, keys[near]))):
            zones.append(
                np.stack([low[rows], high[rows]], axis=1)[~memory.is_touched(low[rows], high[rows])]
            )
        for finding in findings:
            before = [*finding.rows, *(finding.fix.changes if finding.fix else ())]
            after = {row: now.get(int(keys[row]), -1) for row in before}
            is_same = all(
                new >= 0
                and (level.names[row], level.extras[row])
                == (self._level.names[new], self._level.extras[new])
                for row, new in after.items()
            )
            if is_same and len(set(after.values())) == len(after):
                fix = finding.fix and replace(
                    finding.fix, changes={after[n]: box for n, box in finding.fix.changes.items()}
                )
                old.append(
                    replace(finding, rows=tuple(after[row] for row in finding.rows), fix=fix)
                )
            else:
                zones.append(
                    np.array(
                        [[level.bounds[0][before].min(axis=0), level.bounds[1][before].max(axis=0)]]
                    )
                )
        return np.concatenate(zones), old

    def _meets(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        found = np.zeros(len(low), bool)
        for first, last in self._zones:
            found |= ((low <= last) & (high >= first)).all(axis=1)
        return found

    def merged(self, new: list[Finding]) -> list[Finding]:
        """The new findings where it looked, and the old ones elsewhere. They are remembered."""

        across = self._feet[:, 0].copy()

        def is_renewed(finding: Finding) -> bool:
            return bool(self._meets(*np.array([[finding.point]] * 2))[0])

        def is_near(finding: Finding) -> bool:
            offsets = (
                finding.point - self._feet[np.abs(across - finding.point[0]) <= self._below[0]]
            )
            return bool(((offsets >= -self._below) & (offsets <= self._above)).all(axis=1).any())

        found = [f for f in self._old if not is_renewed(f)] + [f for f in new if is_renewed(f)]
        self._memory.keep("findings", (self._keys, self.near, self._level, found))
        return [
            finding
            for finding in found
            if is_near(finding)
            or finding.code == "redundant"
            or self._afield[list(finding.rows)].any()
        ]
