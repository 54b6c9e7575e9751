"""The user's own reward functions and environments, called in a process that can be replaced."""
