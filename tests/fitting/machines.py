"""Another machine: it has no fused multiply-add, and rounds some functions otherwise."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from build import ROOT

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


def elsewhere(function, *arguments):
    """What the function returns there. Only a new process can choose OpenBLAS's kernels."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "call")).write_bytes(pickle.dumps((function, arguments)))
        variables = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
        subprocess.run([sys.executable, "-m", __name__, path], cwd=ROOT, env=variables, check=True)
        return pickle.loads(path.read_bytes())


if __name__ == "__main__":
    import bpy  # noqa: F401

    function, arguments = pickle.loads((path := Path(sys.argv[1])).read_bytes())
    for name in _INEXACT:
        setattr(np, name, _otherwise(getattr(np, name)))
    path.write_bytes(pickle.dumps(function(*arguments)))
    os._exit(0)
