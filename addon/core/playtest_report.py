"""Reading the report that the web page copies. It comes from a stranger, and only its numbers and
group names are taken, all bounded. runtime/page_report.js writes it."""

import base64
import binascii
import math
import re
from typing import Any, NamedTuple

from . import jsontext
from .avatar import RANGES, Point
from .errors import BadInput
from .jsontext import quiet
from .witness import Move, Walk, point_of

_VERSION = 1
_HEADINGS = 1024
_LONGEST_TEXT = 100_000  # characters: a report with a whole chat around it
_LINK = re.compile(r"#report=([\w-]{1,32000})", re.ASCII)
_MOVES = re.compile(r"([0-9a-z]{3}[1-9a-z])*")
_MOST_FRAMES = 30_000  # what the page keeps, at the highest frame rate
_MOST_SPOTS = 2  # where the playtester is, and their last fall


class Spot(NamedTuple):
    feet: Point
    walk: Walk
    is_fall: bool


class PlaytestReport(NamedTuple):
    spots: list[Spot]
    rate: float  # the frames a second that its walks were made at


def read(text: str) -> PlaytestReport:
    if len(text) > _LONGEST_TEXT:
        raise BadInput("The clipboard holds too much to be a report. Copy the report alone")
    if not (link := _LINK.search(text)):
        raise BadInput("That is no report. Press P in the web page, and copy all that it gives")
    try:
        data = jsontext.parse(base64.urlsafe_b64decode(link[1] + "=="), quiet)
        if _number(data["version"]) <= _VERSION:
            return _report(data)
    except (BadInput, binascii.Error, ValueError, TypeError, LookupError):
        raise BadInput("The report is cut short or damaged. Ask for all of it again") from None
    raise BadInput("The report is from a newer Bunker Colliders. Update the add-on")


def _number(value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    if not least <= (number := jsontext.number(value, "", quiet)) <= most:
        raise ValueError(number)
    return number


def _report(data: Any) -> PlaytestReport:
    speed, run, rate = (_number(data[name], *RANGES[name]) for name in ("speed", "run", "rate"))
    if not 0 < len(data["spots"]) <= _MOST_SPOTS:
        raise ValueError(data["spots"])
    return PlaytestReport([_spot(spot, (0.0, speed, run)) for spot in data["spots"]], rate)


def _spot(spot: Any, paces: tuple[float, ...]) -> Spot:
    feet, start = (point_of(jsontext.vector(spot[key], key, quiet)) for key in ("at", "start"))
    (yaw, pitch), text, moves = map(_number, spot["view"]), spot["moves"], []
    if not _MOVES.fullmatch(text):
        raise ValueError(text)
    for at in range(0, len(text), 4):
        rest, jump = divmod(int(text[at : at + 3], 36), 2)
        turn, gait = divmod(rest, 3)
        heading = turn * math.tau / _HEADINGS
        velocity = -math.sin(heading) * paces[gait], -math.cos(heading) * paces[gait]
        moves.append(Move(velocity, int(text[at + 3], 36), bool(jump)))
    if sum(move.frames for move in moves) > _MOST_FRAMES:
        raise ValueError(text)
    opened = tuple(name for name in spot["open"] if isinstance(name, str))
    return Spot(feet, Walk(start, tuple(moves), opened, (yaw, pitch)), spot.get("fall") is True)
