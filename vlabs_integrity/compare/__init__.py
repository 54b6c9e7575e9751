"""Decides whether two results are the same, in the sense of the task's own tests."""
