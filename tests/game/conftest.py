import os
import shutil

import pytest

from tests.game import node


@pytest.fixture(autouse=True)
def packages():
    if not node.is_ready():
        pytest.skip("install Node.js and npm")


def program(variable, *names):
    if not (
        found := os.environ.get(variable) or next(filter(None, map(shutil.which, names)), None)
    ):
        pytest.skip(f"install {variable.title()}, or set {variable} to it")
    return found


@pytest.fixture
def chromium():
    return program("CHROMIUM", "chromium")


@pytest.fixture
def firefox():
    return program("FIREFOX", "firefox", "firefox-esr")
