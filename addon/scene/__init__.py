"""Blender's data to a Level and back: what a .blend stores, and reading, editing and writing it."""
