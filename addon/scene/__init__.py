"""Blender's data to a Level and back. Nothing here reads the user interface's state."""
