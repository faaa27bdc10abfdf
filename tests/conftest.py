import json
import os
import runpy
import sys
from pathlib import Path
from subprocess import PIPE, Popen
from types import SimpleNamespace

import bpy
import pytest
from hypothesis import HealthCheck, settings

import addon
from addon.scene.files import glb_export, ownership
from tests.game import node
from tests.window.launch import BLENDER, Blender

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def registered():
    addon.register()
    yield
    addon.unregister()


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path_factory):
    """The ledger of written files stays out of the developer's own Blender settings."""
    folder = tmp_path_factory.mktemp("settings")
    for name in ("CONFIG", "EXTENSIONS"):
        monkeypatch.setenv(f"BLENDER_USER_{name}", str(folder))


@pytest.fixture(scope="session")
def validate(tmp_path_factory):
    """Gives the errors that Khronos's validator finds in the bytes of a .glb."""
    if not node.is_ready():
        yield None
        return
    path, pipes = tmp_path_factory.mktemp("validated") / "model", {"stdin": PIPE, "stdout": PIPE}
    with Popen(["node", node.FOLDER / "validator.js"], text=True, **pipes) as validator:

        def validate(data):
            path.write_bytes(data)
            print(path, file=validator.stdin, flush=True)
            return json.loads(validator.stdout.readline())

        yield validate


@pytest.fixture(autouse=True)
def valid_models(validate, monkeypatch, request):
    """Every .glb that a test exports, here or in a window."""
    made, signed = set(), ownership.signed

    def noted(data):
        made.add(data)
        return signed(data)

    monkeypatch.setattr(
        glb_export, "ownership", SimpleNamespace(**vars(ownership) | {"signed": noted})
    )
    folder = (
        request.getfixturevalue("tmp_path") if request.node.get_closest_marker("window") else None
    )
    yield
    made |= {path.read_bytes() for path in (folder.rglob("*.glb") if folder else ())}
    assert not validate or [error for data in made for error in validate(data)] == []


@pytest.fixture
def scene(registered):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


@pytest.fixture
def path(tmp_path):
    return tmp_path / "colliders.json"


@pytest.fixture(scope="session")
def pieces():
    if not os.environ.get("BUNKER_PIECES"):
        pytest.skip("set BUNKER_PIECES to the folder of KayKit pieces")
    return Path(os.environ["BUNKER_PIECES"])


@pytest.fixture(scope="session")
def real_levels():
    if not os.environ.get("BUNKER_LEVELS"):
        pytest.skip("set BUNKER_LEVELS to the folder of real levels")
    return Path(os.environ["BUNKER_LEVELS"])


@pytest.fixture(scope="session")
def scorer():
    if not os.environ.get("BUNKER_TOOLS"):
        pytest.skip("set BUNKER_TOOLS to the folder with score_level.py")
    sys.path.append(os.environ["BUNKER_TOOLS"])
    return runpy.run_path(f"{sys.path[-1]}/score_level.py")


@pytest.fixture(scope="session")
def blender(tmp_path_factory):
    if not BLENDER:
        pytest.skip("set BLENDER to a Blender program")
    return Blender(tmp_path_factory.mktemp("blender"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI may skip nothing: {report.longrepr}"
    return report


def pytest_sessionfinish(session, exitstatus):
    session.config.final_status = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    # The bpy package may crash or hang while shutting down, after a glTF export or a failure.
    if hasattr(config, "final_status"):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(config.final_status)
