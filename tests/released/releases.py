"""The releases, oldest first, and which scripts were written from each one's docs."""

import inspect
import json
from pathlib import Path

from . import scripts_1_0, scripts_1_1, scripts_f455aa8

RELEASES = {"1.0": scripts_1_0, "f455aa8": scripts_f455aa8, "1.1": scripts_1_1}

# These releases kept a simple fit that nobody had chosen, so 1.0's outcome alone is promised.
BROKEN_IN = {
    "fit_then_auto_fit": ("f455aa8", "1.1"),
    "ramp_to_steps_then_auto_fit": ("f455aa8", "1.1"),
}

# Where releases disagree on a note, no code can match both. This says whose result was wrong, and
# why. The script's other notes still hold, and so does the other release's value.
CORRECTED = {
    ("1.0", "export_when_saving"): "a copy of a level overwrote the first level's export",
    ("1.0", "scene_settings"): "a default of 200 boxes squeezed large pieces out of shape",
    ("1.0", "auto_fit_after_both_were_edited"): "new boxes could cover an edit to their neighbour",
    ("1.0", "auto_fit_after_some_boxes_were_deleted"): "a box that was deleted came back unasked",
    ("1.0", "fit_pieces_made_out_of_name_order"): "the file's order changed with the Outliner's",
    ("1.0", "names_of_steps_made_again"): "a refit threw away the names that steps had been given",
    ("1.0", "the_sample"): "its stairs could be shot through; the sample's contents may change",
}


def modules_up_to(release):
    return list(RELEASES.values())[: list(RELEASES).index(release) + 1]


def scripts_of(release):
    """Its own and the earlier ones, since its docs list all that theirs did."""
    return {
        name: script
        for module in modules_up_to(release)
        for name, script in inspect.getmembers(module, inspect.isfunction)
        if script.__module__ == module.__name__
        and not name.startswith("_")
        and release not in BROKEN_IN.get(name, ())
    }


def path_of(release):
    return Path(__file__).parent / "recordings" / f"{release}.json"


def recording_of(release):
    """By script, the notes that are new in this release or differ from the one before."""
    return json.loads(path_of(release).read_text(encoding="utf-8"))


def promises():
    """By release and script, the notes that today's code must match."""
    recorded = {
        (release, script): notes
        for release in RELEASES
        for script, notes in recording_of(release).items()
    }
    kept = {key: notes for key, notes in recorded.items() if key not in CORRECTED}
    for release, script in CORRECTED:
        rivals = [kept.get((other, script), {}) for other in RELEASES if other != release]
        notes = recorded[release, script]
        recorded[release, script] = {
            label: note for label, note in notes.items() if not any(label in own for own in rivals)
        }
    return {key: notes for key, notes in recorded.items() if notes}
