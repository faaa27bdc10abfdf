"""Draws the preview that is running."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Scene

from ..scene.stored import Context
from ..simulation.play import Play, describe
from ..simulation.rays import unit
from . import draw, figures


@dataclass
class Shown:
    play: Play
    region: int  # the address of the viewport that it runs in
    scene: int  # its session_uid
    refused: int
    first_person: bool = False
    from_eye: bool = True


shown: Shown | None = None


def is_in(scene: Scene) -> bool:
    return shown is not None and shown.scene == scene.session_uid


def draw_world(context: Context) -> None:
    if shown is None or not is_in(context.scene):
        return
    play, avatar = shown.play, shown.play.world.avatar
    color = draw.BAD if play.state.stuck else draw.GOOD
    with draw.translucent():
        draw.boxes(play.targets.level.corners(), figures.DUMMY, 0.6)
    if play.opened:
        with draw.translucent(through=True):
            rows = play.world.level.kinds != play.shut.level.kinds
            draw.boxes(play.shut.level.corners(rows), draw.GOOD, 0.25)
    figures.shots(play.shots, avatar.radius)
    if not (shown.first_person and context.region.as_pointer() == shown.region):
        with draw.translucent(through=True):
            draw.path(list(play.trail), draw.faded(color, 0.5))
            figures.body(avatar, play.feet, play.yaw, color)
    with draw.translucent(through=True):
        for contact in play.state.contacts:
            # A frame's push is tiny, so it is drawn at least a radius long.
            push = np.array([contact.push[0], 0, contact.push[1]])
            draw.dots(contact.point, avatar.radius / 6, draw.WARN)
            draw.arrow(contact.point, push + unit(push) * avatar.radius, draw.WARN)


def _quoted(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names[:3])


def _lines(context: Context, shown: Shown) -> list[tuple[str, draw.Color]]:
    play, state = shown.play, shown.play.state
    touched = dict.fromkeys(play.world.level.names[contact.row] for contact in state.contacts)
    names = _quoted(list(touched))
    origin = "the eye" if shown.from_eye or shown.first_person else "the viewpoint"
    lines: list[tuple[str, draw.Color]] = [
        (f"Preview: firing from {origin}. Esc leaves", draw.WHITE)
    ]
    if play.witness:
        lines[0] = "Replay: R shows it again. Esc leaves", draw.WHITE
    if shown.first_person and not context.preferences.inputs.use_mouse_continuous:
        lines.append(("To turn freely, enable Preferences > Input > Continuous Grab", draw.WARN))
    if shown.refused:
        lines.append((f"{shown.refused} refused and left out: see Problems", draw.WARN))
    if state.stuck:
        lines.append((f"Stuck at {names}" if names else "Stuck", draw.BAD))
    elif names:
        lines.append((f"Touching {names}", draw.WARN))
    if play.opened:
        lines.append((f"Open: {_quoted(sorted(play.opened))}. E shuts", draw.GOOD))
    if surface := play.surface:
        lines.append((f"Underfoot: {surface}", draw.WHITE))
    if triggers := play.world.triggers_at(state.eye):
        lines.append((f"In {_quoted(triggers)}", draw.WARN))
    if play.shots:
        outcome = play.shots[0].outcome if len(play.shots) == 1 else "miss"
        lines.append((describe(play.shots), figures.OUTCOME_COLORS[outcome]))
    return lines


def draw_screen(context: Context) -> None:
    region, pixel = context.region, draw.scale()
    if shown is None or region.as_pointer() != shown.region:
        return
    for line, (words, color) in enumerate(_lines(context, shown)):
        draw.label((draw.margin(context), region.height - (140 + 24 * line) * pixel), words, color)
    figures.label_shots(region, shown.play.shots)
    if shown.first_person:
        x, y = region.width / 2, region.height / 2
        for grow, color in ((pixel, (0, 0, 0, 0.7)), (0, draw.WHITE)):
            long, short = 9 * pixel + grow, pixel + grow
            draw.rectangle(x - long, y - short, 2 * long, 2 * short, color)
            draw.rectangle(x - short, y - long, 2 * short, 2 * long, color)
