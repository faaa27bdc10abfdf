"""Writes the play-test page: one HTML file that opens from disk."""

import base64
import html
import json
import posixpath
import re
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import BadInput
from ..core.kinds import COLORS, Kind
from ..core.level_file import LevelFile
from ..core.writer import level_text
from ..simulation.play import Play
from . import source

_CDN = "https://cdn.jsdelivr.net/npm"
_VERSIONS = {"three": "0.188.0"}
# What the page imports, and where that is below a node_modules folder.
_MODULES = {
    "three": "three/build/three.module.js",
    "three/addons/controls/OrbitControls.js": "three/examples/jsm/controls/OrbitControls.js",
    "three/addons/loaders/GLTFLoader.js": "three/examples/jsm/loaders/GLTFLoader.js",
}
_OWN_MODULES = "colliders", "page", "page_controls", "page_orbit", "page_report", "page_scene"
_GROUND_COLOR = {"Ground": "#8a5a2b"}
_RELATIVE_IMPORT = re.compile(r"""^((?:import|export|\}).*\bfrom\s*['"])(\.[^'"]+)""", re.MULTILINE)


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _data_url(code: str) -> str:
    return f"data:text/javascript;base64,{_base64(code.encode())}"


def _from_folder(folder: Path) -> dict[str, str]:
    """Browsers load no modules from disk, so the files go into the page itself."""
    roots = folder, folder / "node_modules", folder.parent
    root = next((root for root in roots if (root / _MODULES["three"]).is_file()), folder)
    imports, todo = {}, list(_MODULES.items())
    while todo:
        name, path = todo.pop()
        try:
            code = (root / path).read_text(encoding="utf-8")
        except (OSError, UnicodeError):
            wanted = " ".join(f"{package}@{version}" for package, version in _VERSIONS.items())
            raise BadInput(f"{folder} has no {path}. Run `npm install {wanted}` there") from None

        def absolute(match: re.Match[str], path: str = path) -> str:
            other = posixpath.normpath(posixpath.join(posixpath.dirname(path), match[2]))
            todo.extend([] if other in imports else [(other, other)])
            return match[1] + other

        imports[name] = _data_url(_RELATIVE_IMPORT.sub(absolute, code))
    return imports


def _from_cdn() -> dict[str, str]:
    parts = {name: path.split("/", 1) for name, path in _MODULES.items()}
    return {
        name: f"{_CDN}/{package}@{_VERSIONS[package]}/{rest}"
        for name, (package, rest) in parts.items()
    }


def _css(color: tuple[float, ...]) -> str:
    return "#" + bytes(round(255 * part) for part in color).hex()


def _in_script(value: Any) -> str:
    return json.dumps(value).replace("<", "\\u003c")


def page_text(title: str, play: Play, model: bytes | None, three: Path | None) -> str:
    world, targets = play.world, play.targets.level
    level, avatar = world.level, world.avatar
    rows = np.repeat(np.arange(len(level)), 1 + (level.kinds == Kind.SOLID))
    rest = LevelFile(avatar, world.ground.plane, [], world.triggers, ground=world.ground.meshes)
    data = {
        "source": "the copy inside this page" if three else _CDN.split("/")[2],
        "colliders": json.loads(level_text(level, bool(rest.ground))),
        "names": [level.names[row] for row in rows],
        "kinds": [Kind(kind).label for kind in level.kinds[rows]],
        "colors": {kind.label: _css(color) for kind, color in COLORS.items()} | _GROUND_COLOR,
        "targets": [
            {
                "name": targets.names[row],
                "center": box.center.tolist(),
                "size": box.size.tolist(),
                "rotY": box.yaw,
            }
            for row, box in enumerate(targets.boxes())
        ],
        "spawn": {"eye": play.state.eye, "yaw": play.yaw},
        "lowest": play.lowest,
        "levelFile": rest.to_json(),
        "model": model and _base64(model),
        "notes": ["This page uses the game's round body, not the Box avatar"]
        * (avatar.body == "BOX"),
    }
    imports = _from_folder(three) if three else _from_cdn()
    imports |= {name: _data_url(source(f"{name}.js")) for name in _OWN_MODULES}
    parts = {
        "title": html.escape(title),
        "level": _in_script(data),
        "imports": _in_script({"imports": imports}),
    }
    return re.sub(r"@(title|level|imports)@", lambda match: parts[match[1]], source("page.html"))
