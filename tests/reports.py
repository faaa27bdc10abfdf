"""A playtester's report, as the web page writes one."""

import base64
import json

# 35 frames straight ahead, twice: to the sample bunker's front wall.
SPOT = {
    "at": [0, 0, 11.1],
    "view": [0.3, -0.2],
    "start": [0, 0, 20],
    "moves": "002z002z",
    "open": [],
}


def link(spot=(), **changes):
    data = {
        "version": 1,
        "speed": 14,
        "run": 24,
        "rate": 60,
        "spots": [SPOT | dict(spot)],
    } | changes
    return "file:///a.html#report=" + base64.urlsafe_b64encode(json.dumps(data).encode()).decode()
