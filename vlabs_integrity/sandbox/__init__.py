"""Runs programs on inputs. This is the only place where task code is executed."""
