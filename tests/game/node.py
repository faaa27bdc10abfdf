"""Runs this folder's scripts under node."""

import json
import shutil
import subprocess
from pathlib import Path

FOLDER = Path(__file__).parent


def is_ready():
    return bool(shutil.which("node")) and (FOLDER / "node_modules").exists()


def run(script, *arguments):
    """What the script prints, as JSON."""
    command = ["node", FOLDER / script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)
