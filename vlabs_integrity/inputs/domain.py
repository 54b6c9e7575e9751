"""What the search needs to know of a task's valid inputs."""

from collections.abc import Iterator
from random import Random
from typing import Protocol, TypeVar, runtime_checkable

from vlabs_integrity.model.values import Call

Input = TypeVar("Input")


class Domain(Protocol[Input]):
    """The valid inputs of one task: argument tuples for a function, or text for a stdin program.

    Every input that a method gives lies inside the domain, and depends on nothing but the task and `rng`.
    Repeats are fine, since the search drops them, as it drops inputs on which the reference raises or is slow.
    """

    def edges(self) -> Iterator[Input]:
        """The boundary inputs that are always worth a try: a few dozen at most."""

    def sample(self, rng: Random) -> Input | None:
        """One more input, mostly a small one, or None if this try came to nothing."""

    def vary(self, value: Input, rng: Random) -> Input | None:
        """A neighbour of an input that proved useful, or None."""

    def smaller(self, value: Input) -> Iterator[Input]:
        """Simpler inputs for shrinking a witness, the boldest first."""

    def describe(self) -> list[str]:
        """The domain in plain words, a sentence for each fact."""

    def contract(self) -> str:
        """The domain as assert statements over the parameters, or over `stdin`."""


@runtime_checkable
class Stretchable(Protocol):
    """A domain that can also give inputs far larger than the provided ones."""

    def large(self, rng: Random) -> Call | None:
        """One such input, or None if this try came to nothing."""
