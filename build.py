#!/usr/bin/env python3
"""Builds the extension's zip, with the standard library alone.

The other commands make their own environment under .venvs/, from the pins in pyproject.toml.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHONS = {"4.2": "3.11", "4.5": "3.11", "5.3": "3.13"}  # the one that each bpy is built for
LIBRARIES = "libx11-6 libxrender1 libxxf86vm1 libxfixes3 libxi6 libxkbcommon0 libsm6 libgl1 libegl1"


def build_zip(folder: Path = ROOT / "dist") -> Path:
    manifest = ROOT / "blender_manifest.toml"
    [version] = re.findall(r'^version = "(.+)"', manifest.read_text("utf-8"), re.MULTILINE)
    sources = {
        path.relative_to(ROOT / "addon").as_posix(): path
        for path in (ROOT / "addon").rglob("*")
        if path.suffix in (".py", ".json", ".js", ".ts", ".html")
    }
    sources.update({manifest.name: manifest, "LICENSE": ROOT / "LICENSE"})
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"bunker_colliders-{version}.zip"
    with zipfile.ZipFile(target, "w") as archive:
        for name, path in sorted(sources.items()):
            entry = zipfile.ZipInfo(name)  # with a fixed date, so equal sources give equal bytes
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return target


def output_of(*command: str | Path) -> str:
    """What it prints, or nothing if it fails or does not exist."""
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def find_python(version: str) -> str:
    pyenv = Path(output_of("pyenv", "root") or Path.home() / ".pyenv")
    candidates = [
        sys.executable,
        f"python{version}",
        output_of("py", f"-{version}", "-c", "import sys; print(sys.executable)"),
        *map(str, pyenv.glob(f"versions/{version}.*/bin/python")),
    ]
    for python in candidates:
        if output_of(python, "-c", "import sys; print('%d.%d' % sys.version_info[:2])") == version:
            return python
    sys.exit(
        f"This needs Python {version}, which Blender's bpy package is built for. Install it from "
        f"python.org or with `pyenv install {version}`, and put python{version} on your PATH."
    )


def environment(version: str, *groups: str) -> Path:
    """The Python of an environment that holds these dependency groups."""
    base = find_python(version)
    folder = ROOT / ".venvs" / groups[0]
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    read = "import sys, tomllib; print(*(pin for group in sys.argv[2:] for pin in tomllib.load("
    read += "open(sys.argv[1], 'rb'))['dependency-groups'][group]))"
    pins = output_of(base, "-c", read, ROOT / "pyproject.toml", *groups).split()
    record = folder / "installed.txt"
    if record.exists() and set(pins) <= set(record.read_text().split()):
        return python
    print(f"Installing {' '.join(pins)}", flush=True)
    if subprocess.call([base, "-m", "venv", folder]):
        sys.exit(f"Python's venv module is missing. On Debian: apt install python{version}-venv")
    if subprocess.call([python, "-m", "pip", "install", "--quiet", *pins]):
        sys.exit("pip failed, see above. bpy needs 64-bit Windows, macOS, or Linux on x86-64.")
    record.write_text(" ".join(pins))
    return python


def with_bpy(bpy: str, *groups: str) -> Path:
    python = environment(PYTHONS[bpy], f"bpy-{bpy}", *groups)
    tried = subprocess.run([python, "-c", "import bpy"], capture_output=True, text=True)
    if tried.returncode:
        sys.exit(
            f"{tried.stderr}\nbpy does not load, most likely for want of a system library. "
            f"On Debian or Ubuntu: apt install {LIBRARIES}"
        )
    return python


def run(*command: str | Path) -> None:
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def _is_installed(folder: Path) -> bool:
    record = folder / "node_modules/.package-lock.json"
    return record.exists() and record.stat().st_mtime >= (folder / "package.json").stat().st_mtime


def install_node_packages() -> None:
    """Without npm, the tests of the game's side are skipped."""
    if (npm := shutil.which("npm")) and not _is_installed(ROOT / "tests/game"):
        run(npm, "ci", "--prefix", "tests/game", "--no-audit", "--no-fund")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    commands = ["zip", "demo", "test", "lint", "bench", "stages", "screenshots"]
    parser.add_argument("command", nargs="?", default="zip", choices=commands)
    parser.add_argument("--bpy", choices=PYTHONS, default="4.5", help="the Blender version to use")
    args, rest = parser.parse_known_args(sys.argv[1:])
    if args.command == "zip":
        print(build_zip())
    elif args.command == "demo":
        run(with_bpy(args.bpy), "-m", "docs.demo", *rest)
    elif args.command == "lint":
        python = environment("3.11", "lint")
        for tool in (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]):
            run(python, "-m", *tool)
    else:
        python = with_bpy(args.bpy, "test")
        install_node_packages()
        modules = {
            "test": "pytest",
            "bench": "tests.benchmarks",
            "stages": "tests.benchmarks.stages",
            "screenshots": "docs.screenshots",
        }
        run(python, "-m", modules[args.command], *rest)


if __name__ == "__main__":
    main()
