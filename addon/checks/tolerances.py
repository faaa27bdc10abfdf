"""The small amounts that several checks share."""

HAIR = 1e-6  # units: what tips the game's equalities, which block, the other way
SPECK = 1e-3  # units: heights that differ by less are the same
JUST_UNDER = 0.999  # of a limit, so that a gap made exactly that wide is still accepted
NEIGHBOURS = 0.1  # radii: boxes this close, with the same fault, are one finding
CONTACT = 1.05  # radii: a player who has stopped this near a box was stopped by it
SETTLE = 0.2  # seconds of standing after a walk or a jump, for the feet to come to rest
FALL_SETTLE = 0.3  # and after a fall, which push-outs on the way down prolong
