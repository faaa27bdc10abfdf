"""Bunker Colliders: place, play-test and export box colliders."""

from importlib import import_module

# Imported on demand, so that the command line can load this package before Blender.
_PARTS = (
    "scene.properties",
    "scene.editing.fields",
    "scene.reading.cache",
    "scene.results",
    "scene.editing.watch",
    "scene.editing.avatar_watch",
    "scene.editing.migration",
    "operators",
    "viewport",
    "ui",
    "cli",
)


def register() -> None:
    for part in _PARTS:
        import_module(f".{part}", __name__).register()


def unregister() -> None:
    for part in reversed(_PARTS):
        import_module(f".{part}", __name__).unregister()
