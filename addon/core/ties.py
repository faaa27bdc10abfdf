"""Ties: processors and their libraries differ in the last digit of a sum or a sine.

A built model is full of equal lengths, and that digit must not be what decides between them.
"""

import numpy as np

_SNAP = 1.5 * 2**26  # a sum with this is rounded to 15 billionths, far finer than any stored mesh


def snapped(values: np.ndarray) -> np.ndarray:
    found = values + _SNAP
    found -= _SNAP
    return found
