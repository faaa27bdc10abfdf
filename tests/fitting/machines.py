"""Another machine's arithmetic: its library rounds the last digit of some functions otherwise."""

import numpy as np

_INEXACT = "arctan2", "cos", "sin", "hypot", "log", "log2", "einsum"


def _otherwise(function):
    def changed(*arguments, **options):
        found = function(*arguments, **options)
        if np.asarray(found).dtype != float:
            return found
        # A result with few digits is exact, and so the same everywhere.
        last = np.asarray(found).view(np.int64) % 1024
        return np.where(last % 3 > 0, np.nextafter(found, (last % 3 - 1.5) * np.inf), found)[()]

    return changed


def round_otherwise(set_attribute):
    for name in _INEXACT:
        set_attribute(np, name, _otherwise(getattr(np, name)))
