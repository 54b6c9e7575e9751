"""Mutants: the reference with one small change, of the kind that models make."""
