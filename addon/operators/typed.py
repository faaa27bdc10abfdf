"""Numbers that are typed during a drag, as in Blender's own transforms."""

from contextlib import suppress

from bpy.types import Event

from ..core.level import MAX_COORDINATE

HINTS = "Type a Number   Tab Next Number   Enter Confirm"
_DIGITS = "0123456789"
_MOST = 12  # characters


class Typed:
    """One field for each name. An empty one follows the pointer."""

    def __init__(self, *names: str) -> None:
        self.names, self._texts, self._at = names, [""] * len(names), 0
        self._shown = [0.0] * len(names)

    def __bool__(self) -> bool:
        return any(self._texts)

    def hear(self, event: Event) -> bool:
        """True if the key was for a number."""
        if event.value != "PRESS" or not self.names:
            return False
        text, key = self._texts[self._at], event.unicode
        if event.type == "TAB":
            self._at = (self._at + (-1 if event.shift else 1)) % len(self.names)
            return True
        if event.type == "BACK_SPACE" and text:
            text = "" if event.ctrl else text[:-1]
        elif key == "-":
            text = text[1:] if text.startswith("-") else f"-{text}"
        elif key in (".", ","):
            text += "." * ("." not in text)
        elif key and key in _DIGITS:
            text = (text + key)[:_MOST]
        else:
            return False
        self._texts[self._at] = text
        return True

    def go_to(self, name: str) -> None:
        self._at = self.names.index(name)

    def clear(self, name: str) -> None:
        self.go_to(name)
        self._texts[self._at] = ""

    def has(self, name: str) -> bool:
        return bool(self._texts[self.names.index(name)].strip("-."))

    def get(self, name: str, pointed: float) -> float:
        """The typed number, or else the one that the pointer gives."""
        at = self.names.index(name)
        with suppress(ValueError):
            pointed = min(max(float(self._texts[at]), -MAX_COORDINATE), MAX_COORDINATE)
        self._shown[at] = pointed
        return pointed

    @property
    def header(self) -> str:
        return "   ".join(
            f"{name}: [{text}|]" if at == self._at and self else f"{name}: {text or f'{shown:.4g}'}"
            for at, (name, text, shown) in enumerate(zip(self.names, self._texts, self._shown))
        )
