"""Mutants: the reference with one small change, of the kind that models make."""

from vlabs_integrity.programs.mutants.mutate import Mutant, mutate
from vlabs_integrity.programs.mutants.site import Hints

__all__ = ["Hints", "Mutant", "mutate"]
