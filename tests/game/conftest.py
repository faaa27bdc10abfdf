import os
import shutil

import pytest

from tests.game import node


@pytest.fixture(autouse=True)
def packages():
    if not node.is_ready():
        pytest.skip("install Node.js and npm")


@pytest.fixture
def chromium():
    if not (program := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        pytest.skip("install Chromium, or set CHROMIUM to it")
    return program
