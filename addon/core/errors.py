"""The one error that reaches a user as a message instead of a traceback."""


class BadInput(Exception):
    """Its text names the object, file or field at fault, and says what to do."""
