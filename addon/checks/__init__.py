"""Check Level: one file for each family of faults. `run.check_level` runs them all."""
