"""Triangles to boxes, in the game's axes."""
