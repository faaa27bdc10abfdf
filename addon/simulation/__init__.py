"""Playing a level: rays, a world of boxes, a play-test, and the survey of a model."""
