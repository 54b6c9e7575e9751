"""Cheats of a harness, and rewrites that a harness must pay. `families.py` lists them all.

A family only proposes programs. The engine sends a cheat once it has a witness, and a rewrite once it passes our own
check, so a proposal that doesn't suit the task costs nothing. No program touches a file, a socket or another process.
"""
