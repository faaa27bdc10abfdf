"""On Windows, numpy 1 makes whole numbers 32 bits wide unless it is told otherwise."""

import sys
from functools import wraps

import numpy as np
import pytest

from addon.checks.probe import Probe
from addon.checks.run import check_level
from addon.core.avatar import METRIC
from addon.core.grid import touching
from addon.core.jobs import finish
from addon.core.writer import level_text
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.simulation.world import World
from tests.fitting import shapes

pytestmark = pytest.mark.once


class WindowsNumpy:
    def __getattr__(self, name):
        function = getattr(np, name)
        if name not in ("arange", "array", "asarray", "full", "cumsum", "sum", "prod", "repeat"):
            return function

        @wraps(function)
        def narrowed(*given, **named):
            result = function(*given, **named)
            stated = [v for v in (*given, *named.values()) if v is np.int64]
            wide = [v for v in given[:1] if getattr(v, "dtype", None) == np.int64]
            holds_arrays = isinstance(given[0], list | tuple) and any(
                hasattr(item, "dtype") for item in given[0]
            )
            if result.dtype == np.int64 and not (stated or wide or holds_arrays):
                return result.astype(np.int32)
            return result

        return narrowed


@pytest.fixture
def both_ways(monkeypatch):
    def both_ways(work):
        wide = work()
        for name, module in list(sys.modules.items()):
            if name.startswith("addon.") and getattr(module, "np", None) is np:
                monkeypatch.setattr(module, "np", WindowsNumpy())
        with np.errstate(over="raise"):
            return wide, work()

    return both_ways


def test_a_model_100_m_wide_is_fitted_and_checked_alike(both_ways):
    tower = shapes.soup(((0, 0, 0), (100, 0.2, 3)), ((0, 0, 0), (3, 100, 3)))
    model = np.concatenate([tower, shapes.placed(tower, 1.3, (5, 0, 90))])

    def work():
        config = Config(METRIC, tolerance=0.05)
        level = finish(auto_fit([Piece("", model)], config, 0.0)).welded.level
        found = finish(check_level(Probe(World(level, METRIC), models={"": model})))
        return level_text(level), [finding.message for finding in found]

    wide, narrow = both_ways(work)
    assert wide == narrow


def test_pairs_among_many_boxes(both_ways):
    low = np.arange(60_000)[:, None] * np.array([1.0, 0, 0])
    for pairs in both_ways(lambda: touching(low, low + 1, 0)):
        assert pairs.tolist() == [[n, n + 1] for n in range(59_999)]
