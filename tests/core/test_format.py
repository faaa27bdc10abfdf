import itertools
import json
import os
import subprocess
import sys

import jsonschema
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from addon.core import files
from addon.core.errors import BadInput
from addon.core.kinds import COLORS, Kind
from addon.core.reader import read_level
from addon.core.writer import level_text
from build import ROOT
from tests import reference

ENTRY = {"center": [1, 2, 3], "size": [4, 5, 6], "rotY": 0.5, "kind": "wall"}
CLEAN = json.dumps([ENTRY], indent=2)
SCHEMA = json.loads((ROOT / "addon/colliders.schema.json").read_text())


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "nivå ü.json"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_level(path)

    return read


def with_fields(**fields):
    return json.dumps([ENTRY | fields])


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("  ", "\t"),
        CLEAN.replace("\n", ""),
        CLEAN.replace("0.5", "5E-1"),
        with_fields(kind=None),
        with_fields(kind=""),
    ],
)
def test_ordinary_spellings_read_as_the_clean_file(read, content):
    level, warnings = read(content)
    assert (json.loads(level_text(level)), warnings) == ([ENTRY], [])


@pytest.mark.parametrize(
    "content",
    [
        f'{{"colliders": {CLEAN}}}',
        with_fields(center={"z": 3, "x": 1, "y": 2}),
        with_fields(size=["4", " 5.0", "6e0"], rotY="0.5"),
        f'// "a [comment\n/* and\nanother */{CLEAN}',
        CLEAN.replace("3\n", "3,\n").replace('"wall"', '"wall", // last'),
        with_fields(kind="Wall"),
        CLEAN.replace("center", "Center").replace("rotY", "roty"),
        with_fields(size=[-4, 5, 6]),
    ],
)
def test_what_the_game_would_misread_is_read_as_meant_with_a_warning(read, content):
    level, warnings = read(content)
    assert json.loads(level_text(level)) == [ENTRY]
    assert warnings and all("nivå ü.json" in warning for warning in warnings)


def test_defaults_and_degrees(read):
    level, _ = read('[{"center": [0, 0, 0], "size": [1, 1, 1], "rotY": null}]')
    assert (level.yaws[0], level.kinds[0]) == (0, Kind.WALL)
    level, [warning] = read(with_fields(rotY=90))
    assert level.yaws[0] == 90 and "degrees" in warning


def test_unknown_kinds_and_extra_fields_come_back(read):
    text = with_fields(kind="ramp", name='"a"</script>../ // ,]', tags={"é": [1, None]})
    level, _ = read(text)
    assert level.kinds[0] == Kind.FLOOR
    assert json.loads(level_text(level)) == json.loads(text)


def test_a_wall_and_then_its_floor_are_one_solid(read):
    entries = [ENTRY | {"kind": kind} for kind in ("wall", "floor", "floor", "wall")]
    level, _ = read(json.dumps(entries))
    assert level.kinds.tolist() == [Kind.SOLID, Kind.FLOOR, Kind.WALL]
    assert level.entries.tolist() == [0, 2, 3]
    assert json.loads(level_text(level)) == entries


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN[:60], "line .* cut short"),
        ("", "empty"),
        (b"\xff\xfe[", "cut short"),
        (CLEAN.replace("0.5", "NaN"), 'entry 0.*"rotY"'),
        (CLEAN.replace("0.5", "1e999"), 'entry 0.*"rotY"'),
        (CLEAN.replace("0.5", "9" * 5000), "too long"),
        (with_fields(size=[4, 0, 6]), 'entry 0.*"size"'),
        (with_fields(center=[1, 2]), 'entry 0.*"center"'),
        (with_fields(center=None), 'entry 0.*"center"'),
        (with_fields(center=[1, True, 3]), 'entry 0.*"center"'),
        (with_fields(center=[1, "2,5", 3]), 'entry 0.*"center"'),
        (with_fields(kind=3), 'entry 0.*"kind"'),
        (with_fields(mass=float("nan")), "entry 0.*mass"),
        ('{"name": "package"}', "list"),
        ("[1, 2]", "entry 0"),
        pytest.param("[" * 100_000, "32 levels", id="deep"),
        pytest.param("[" + "{}," * 200_001, "200,000 boxes", id="many"),
        pytest.param(b" " * (64 * 2**20 + 1), "64 MB", id="large"),
    ],
)
def test_bad_files_are_refused_by_file_place_and_field(read, content, words):
    with pytest.raises(BadInput, match=f"nivå ü.json.*{words}"):
        read(content)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)
EDITS = st.tuples(
    st.integers(0, 400),
    st.integers(0, 6),
    st.binary(max_size=3) | st.sampled_from([b'"', b"/*", b",", b"\\", b"e9", b"-", b"]"]),
)


@settings(max_examples=400)
@given(
    st.dictionaries(st.sampled_from([*ENTRY, "Size", "x"]), JSON, max_size=1),
    st.lists(EDITS, max_size=2),
)
def test_a_mutated_file_is_read_or_refused(read, fields, edits):
    data = json.dumps([ENTRY, ENTRY | fields]).encode()
    for at, cut, new in edits:
        data = data[: at % len(data)] + new + data[at % len(data) + cut :]
    try:
        level, _ = read(data)
    except BadInput as error:
        assert "nivå ü.json" in str(error)
    else:
        jsonschema.validate(json.loads(level_text(level)) if len(level) else [], SCHEMA)


def test_the_schema_takes_the_games_file_and_rejects_what_breaks_the_game():
    jsonschema.validate(reference.vectors("colliders"), SCHEMA)
    for fields in ({"size": [0, 1, 1]}, {"rotY": "1"}, {"kind": "Wall"}, {"center": [1, 2]}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate([ENTRY | fields], SCHEMA)


@pytest.mark.skipif(os.name == "nt", reason="uses POSIX limits")
@pytest.mark.parametrize(
    "trouble",
    [
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))",
        "os.fsync = lambda _: os.kill(os.getpid(), 9)",
        "os.chmod('.', 0o555); os.geteuid() or os.setuid(65534)",
    ],
    ids=["full disk", "killed", "read-only folder"],
)
def test_a_failed_write_leaves_the_previous_file(tmp_path, trouble):
    path = tmp_path / "colliders.json"
    path.write_text(CLEAN)
    code = "import os, pathlib, resource; from addon.core import files;"
    code += f"os.chdir({str(tmp_path)!r})\n{trouble}\n"
    code += f"files.write_text(pathlib.Path({str(path)!r}), 'x' * 9999)"
    done = subprocess.run(
        [sys.executable, "-B", "-c", code], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == -9 or "BadInput" in done.stderr
    assert path.read_text() == CLEAN


@pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")
def test_the_next_export_clears_what_a_killed_one_left(tmp_path):
    a, b = tmp_path / "a[1].json", tmp_path / "b.glb"
    files.write_all({a: b"old", b: b"old"})
    code = "import os, sys, pathlib; from addon.core import files;"
    code += "os.replace = lambda *_: os.kill(os.getpid(), 9);"
    code += "files.write_all({pathlib.Path(name): b'new' for name in sys.argv[1:]})"
    assert subprocess.run([sys.executable, "-B", "-c", code, a, b], cwd=ROOT).returncode == -9
    (theirs := tmp_path / ".theirs.tmp").touch()
    assert len(list(tmp_path.glob(".*.tmp"))) == 5
    files.write_all({a: b"new"})
    assert len(list(tmp_path.glob(".*.tmp"))) == 3  # another export may be writing b just now
    files.write_all({b: b"new"})
    assert set(tmp_path.iterdir()) == {a, b, theirs}


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(BadInput, match=r"gone.*folder does not exist"):
        files.write_text(tmp_path / "gone" / "colliders.json", CLEAN)


@pytest.mark.parametrize("name", ["../up", "a/b\\c", "..", "CON", '"x"</script>'])
def test_a_name_stays_in_its_folder(tmp_path, name):
    path = tmp_path / f"{files.file_stem(name)}.json"
    files.write_text(path, CLEAN)
    assert list(tmp_path.iterdir()) == [path]


# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
EYES = {
    "typical": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.mark.parametrize("eye", EYES)
def test_the_kinds_colours_stay_apart_for_colour_blind_eyes(eye):
    seen = np.clip(np.array([*COLORS.values()]) ** 2.2 @ np.transpose(EYES[eye]), 0, 1) ** (1 / 2.2)
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(seen, 2)) > 0.3
