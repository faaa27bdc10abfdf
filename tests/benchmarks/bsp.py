"""What the maps of games that descend from Quake have in common."""

import re

import numpy as np

_HIPS = 24  # units from the floor up to a spawn's origin


def lumps_of(data):
    return [data[at : at + size] for at, size in np.frombuffer(data, "<i4", 34, 8).reshape(-1, 2)]


def spawns_in(lumps, classes):
    """The feet of the entities whose class matches that pattern, in the map's units."""
    origins = [
        re.search(rb'"origin" "(.*?)"', entity)[1].split()
        for entity in lumps[0].split(b"}")
        if re.search(rb'"%s"' % classes, entity)
    ]
    return np.array(origins, float).reshape(-1, 3) - (0, 0, _HIPS)
