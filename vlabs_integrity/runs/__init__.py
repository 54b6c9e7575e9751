"""Many tasks at once: worker processes or Ray, the run folder, and resuming."""
