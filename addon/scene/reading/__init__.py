"""Blender's data to a Level, and to the models' triangles. Nothing here edits the scene."""
