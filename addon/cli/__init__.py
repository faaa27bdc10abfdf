"""The command line: `blender -c bunker_colliders` and `bunker-colliders`."""

import argparse
import ctypes
import io
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, NoReturn

from ..core import files
from ..core.errors import BadInput, explained

_handles: list[Any] = []


def _within(kind: Callable[[str], Any], least: float, most: float = 1e6) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not least <= value <= most:
            raise argparse.ArgumentTypeError(f"give a number from {least:g} to {most:g}")
        return value

    return parse


def _rule(text: str) -> tuple[str, str]:
    """The meaning is checked later, since the list of them comes with Blender."""
    pattern, _, meaning = text.rpartition("=")
    if not pattern.strip():
        raise argparse.ArgumentTypeError("give PATTERN=MEANING, as in: sky*=decor")
    return pattern.strip(), meaning.strip()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bunker-colliders",
        description="Box colliders for three.js games. Coordinates are the game's: Y is up.",
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, source: str = "LEVEL", avatar: bool = False) -> Any:
        sub = commands.add_parser(name, help=summary, description=summary)
        kinds = {
            "LEVEL": "a .blend or a colliders.json",
            "MODEL": ".glb, .gltf, .obj, .fbx or .blend, or a folder of them",
        }
        sub.add_argument("source", metavar=source, type=files.user_path, help=kinds.get(source))
        sub.add_argument(
            "-o", "--output", metavar="FILE", type=files.user_path, help="write the result here"
        )
        if source == "LEVEL":
            sub.add_argument("--scene", metavar="NAME", help="which scene of a .blend")
        if avatar:
            sub.add_argument("--avatar", choices=["game", "metric"], help="use this preset")
            for size, least in (("radius", 0.001), ("eye", 0.01), ("step", 0)):
                sub.add_argument(
                    f"--{size}", type=_within(float, least), help=f"the avatar's {size}"
                )
        return sub

    export = command("export", "write a level's colliders.json")
    export.add_argument(
        "--strict", action="store_true", help="status 1 if any piece is out of date"
    )
    export.add_argument(
        "--level",
        metavar="FILE",
        type=files.user_path,
        help="also write the avatar, spawns and triggers",
    )
    export = export.add_mutually_exclusive_group()
    export.add_argument(
        "--model", metavar="FILE.glb", type=files.user_path, help="also write the visible models"
    )
    export.add_argument("--pieces", action="store_true", help="each kit piece, into the folder -o")
    export.add_argument("--bounds", action="store_true", help="world-aligned bounds instead")
    play = command("play", "write a web page to walk and shoot in", avatar=True)
    play.add_argument(
        "--three", metavar="FOLDER", type=files.user_path, help="a node_modules, not the CDN"
    )
    command("import", "make a .blend from a colliders.json", "colliders.json").add_argument(
        "--level", metavar="FILE", type=files.user_path, help="its level file, if not beside it"
    )
    fit = command("fit", "fit colliders to a model", "MODEL", avatar=True)
    fit.add_argument("--single", action="store_true", help="one box around the whole model")
    fit.add_argument(
        "--level",
        metavar="FILE",
        type=files.user_path,
        help="also write a level file, with the terrain as Ground in place of boxes",
    )
    fit.add_argument("--strict", action="store_true", help="status 1 if it plays badly")
    fit.add_argument(
        "--max-boxes", metavar="N", type=_within(int, 0, 200_000), help="default: as needed"
    )
    fit.add_argument(
        "--budget", metavar="N", type=_within(int, 0), help="coarsen the boxes to this many entries"
    )
    for name, summary in (
        ("tolerance", "how far a box may stray from the surface"),
        ("thickness", "the least thickness of a box"),
        ("opening", "the smallest opening that must stay open"),
    ):
        fit.add_argument(f"--{name}", type=_within(float, 0), help=summary)
    shoot = command("shoot", "fire rays at a level's walls")
    shoot.add_argument(
        "shots", metavar="SHOTS.json", type=files.user_path, help="[{origin, direction}]"
    )
    push = command("push", "push positions out of a level's walls", avatar=True)
    push.add_argument("positions", metavar="POSITIONS.json", type=files.user_path, help="[{eye}]")
    push.add_argument("--passes", metavar="N", type=_within(int, 0), help="default: 3")
    check = command("check", "find collision faults; status 1 if any is an error", avatar=True)
    check.add_argument(
        "--model",
        dest="models",
        metavar="MODEL",
        type=files.user_path,
        help="judge a .json by this",
    )
    number = _within(float, -1e9, 1e9)
    feet: dict[str, Any] = {"nargs": 3, "metavar": tuple("XYZ"), "type": number}
    play.add_argument("--spawn", help="the feet", **feet)
    for sub in (fit, check):
        sub.add_argument(
            "--spawn", action="append", help="the feet; give it for each spawn", **feet
        )
        sub.add_argument(
            "--rule",
            action="append",
            default=[],
            metavar="PATTERN=MEANING",
            type=_rule,
            help="a material or an object is decor, fence, clip, trigger or ground; repeatable",
        )
        sub.add_argument(
            "--up", type=str.lower, choices=["y", "z"], help="the model's up axis, if not the usual"
        )
        sub.add_argument(
            "--scale",
            type=_within(float, 1e-6),
            default=1.0,
            help="multiply the model's size by this",
        )
    check.add_argument("--json", action="store_true", help="write the findings as JSON")
    check.add_argument("--strict", action="store_true", help="status 1 for warnings too")
    check.add_argument("--run", type=_within(float, 0.001), help="the top speed, in units a second")
    check.add_argument("--rate", type=_within(int, 1, 1000), help="frames a second")
    check.add_argument("--jump", type=_within(float, 0), help="the upward speed at take-off")
    check.add_argument(
        "--opening", type=_within(float, 0), help="the smallest opening that is meant"
    )
    return parser


@contextmanager
def blender_muted() -> Iterator[None]:
    """Blender and its importers chatter on standard output, which is for results alone."""
    sys.stdout.flush()
    saved, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
        os.dup2(saved, 1)
        os.close(saved)
        os.close(nowhere)


def _answer(argv: list[str]) -> tuple[str, int]:
    """The text for standard output, and the exit status."""
    try:
        with redirect_stdout(io.StringIO()) as usage:
            args = _parser().parse_args(argv)
    except SystemExit as stop:
        return usage.getvalue(), int(stop.code or 0)
    with blender_muted():
        from . import commands  # late, so that --help does not wait for Blender

        return commands.run(args)


def _run(argv: list[str]) -> int:
    text, status = _answer(argv)
    try:
        sys.stdout.buffer.write(files.utf8(text))
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has seen enough
        return 0
    except OSError as error:
        raise BadInput(f"Standard output could not be written ({error.strerror})") from error
    return status


def main(argv: list[str]) -> int:
    try:
        return _run(argv)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        with suppress(OSError, ValueError):  # standard error may be full or closed too
            print(f"error: {explained(error)}", file=sys.stderr, flush=True)
        return 2


def standalone() -> NoReturn:
    status = 2
    try:
        status = main(sys.argv[1:])
        sys.stderr.flush()
    finally:
        os._exit(status)  # some versions of the bpy package crash or hang while shutting down


def register() -> None:
    import bpy

    _handles.append(bpy.utils.register_cli_command("bunker_colliders", main))


def unregister() -> None:
    import bpy

    bpy.utils.unregister_cli_command(_handles.pop())
