"""Pasted reports, the mismatch map, and the warning about going online."""

import bpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.core import playtest_report
from addon.core.errors import BadInput
from addon.scene import results
from tests.reports import SPOT, link
from tests.scene.making import block, box


def test_a_report_becomes_a_finding_and_none_of_its_text_is_shown(scene):
    bpy.ops.bunker.add_sample()
    bpy.ops.bunker.paste_report(
        text="rm -rf " + link({"open": ["door", "<b>", 5], "message": "evil"})
    )
    report = results.of(scene).report
    [finding] = report.listed(scene)
    assert report.shown is finding and finding.message == "A playtester marked this place"
    assert finding.witness.opened == ("door",)
    assert report.path_of(finding.witness)[-1] == pytest.approx(finding.point)


@pytest.mark.parametrize(
    "text",
    [
        "hello",
        link()[:-20],
        link() + " " * 200_000,
        link(version=2),
        link(rate=0),
        link(speed=1e9),
        link(spots=[SPOT] * 3),
        link({"at": [0, float("nan"), 0]}),
        link({"start": [1e300, 0, 0]}),
        link({"moves": "002z" * 1000}),
        link({"moves": "__import__('os')"}),
    ],
    ids=range(11),
)
def test_a_bad_report_is_refused(scene, text):
    with pytest.raises(RuntimeError, match="report") as refused:
        bpy.ops.bunker.paste_report(text=text)
    assert "failed" not in str(refused.value) and results.of(scene).report is None


values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


@given(st.sampled_from([*SPOT, "version", "rate", "spots"]), values)
def test_any_value_in_any_field_is_read_or_refused(name, value):
    try:
        report = playtest_report.read(link({name: value}, **{name: value}))
    except BadInput:
        return
    assert all(
        np.isfinite([*feet, *walk.start, *walk.view]).all() for feet, walk, _ in report.spots
    )


def test_the_mismatch_map_marks_both_sides_of_a_box_that_is_off(scene):
    for x in (0, 30):
        block((x, 0, 0), (x + 20, 1, 9))
    box((10, 0.5, 4.5), (20, 1, 9))
    box((46, 0.5, 4.5), (20, 1, 9))
    bpy.ops.bunker.floor_map(mode="MISMATCH")
    points, classes, *_ = results.of(scene).shown_map.floor_map
    for kind, (first, last) in ((2, (30, 35.2)), (1, (50.8, 56))):
        xs = points[classes == kind, 0]
        assert (xs.min(), xs.max()) == pytest.approx((first, last), abs=0.3)


def test_play_in_browser_warns_when_online_access_is_off(tmp_path, capfd):
    box()
    assert not bpy.app.online_access
    bpy.ops.bunker.play_in_browser(filepath=str(tmp_path / "page.html"))
    assert "online access is off" in capfd.readouterr().out and (tmp_path / "page.html").exists()
