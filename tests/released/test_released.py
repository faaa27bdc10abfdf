"""A script written for any release has the same outcome on today's code."""

import functools

import pytest

from addon.cli import main

from .game import STEP
from .releases import CORRECTED, RELEASES, promises, recording_of, scripts_of
from .run import outcome_of

PROMISES = promises()


@pytest.fixture(scope="module")
def today(registered, tmp_path_factory):
    """Each script runs once, however many releases recorded it."""
    return functools.cache(lambda script: outcome_of(script, main, tmp_path_factory.mktemp("run")))


def holds(rule, then, now):
    if rule == "faults":  # Check Level may learn to find more
        return all(now.count(fault) >= then.count(fault) for fault in then)
    if rule == "heights":  # a fit may stray from the ground by less than half a step
        return now == pytest.approx(then, abs=STEP / 2)
    return now == then


@pytest.mark.parametrize(("release", "script"), PROMISES)
def test_the_outcome_is_the_same(today, release, script):
    notes = today(scripts_of(release)[script])
    differences = [
        f"{label}\n  in {release}: {then}\n  today: {notes[label][1]}"
        for label, (rule, then) in PROMISES[release, script].items()
        if not holds(rule, then, notes[label][1])
    ]
    assert not differences, "\n".join(differences)


@pytest.mark.parametrize("release", RELEASES)
def test_every_script_is_recorded(release):
    known = list(RELEASES)[: list(RELEASES).index(release) + 1]
    assert set(scripts_of(release)) <= {name for one in known for name in recording_of(one)}


@pytest.mark.parametrize(("release", "script"), CORRECTED)
def test_another_release_holds_each_corrected_result(release, script):
    assert PROMISES.get((release, script)) != recording_of(release)[script]
