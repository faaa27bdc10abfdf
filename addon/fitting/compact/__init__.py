"""Propose, for a small piece: the largest boxes that fit in a lattice of cells."""
