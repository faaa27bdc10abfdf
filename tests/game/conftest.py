import pytest

from tests.game import node


@pytest.fixture(autouse=True)
def packages():
    if not node.is_ready():
        pytest.skip("install Node.js and npm")
