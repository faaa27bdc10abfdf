"""The few lengths of the avatar that the tolerances of checks and fits are derived from."""

# In radii.
NOTICED = 0.5  # nobody notices a box that is nearer than this to the model
WIDTH = 2  # of the body: nobody passes a narrower gap, or walks along a narrower top
BESIDE = 2 * WIDTH  # room for two abreast: whatever is nearer together is in one place
BUILDING = 70  # from corner to corner: anything larger is a level, whatever its shape

# In square radii.
LEAST_FLOOR = BESIDE**2  # less is a corner or a crate's top, and nobody misses it
LEAST_SPACE = (2 * BESIDE) ** 2  # less is a perch, and no room or yard
LEAST_HALL = (4 * BESIDE) ** 2  # less, seen from behind, is the inside of a solid

# In eye heights.
DOORSTEP = 0.17  # a riser of up to 28 cm or so is walked over, even where no other follows
HIGHEST_RISER = 0.35  # kit stairs are chunky, and a higher block is jumped onto
DEEPEST_TREAD = 0.75  # deeper than this, two risers are no flight
DEEPEST_FALL = 8  # a longer one is out of the level, on to a sea bed or a sky dome
SLIT_RANGE = 6  # from a slit: as far as its shooters stand
PIER = 0.04, 0.06, 0.08  # beyond a slit's edge: a pier is at all of these, and no row of bars is

# In step heights.
CLEAR_STEP = 0.95  # pushes no walker: equality blocks, and the file's numbers are rounded
SURE_STEP = 0.8  # can be counted on above a jump's peak, which lasts only a frame or two
