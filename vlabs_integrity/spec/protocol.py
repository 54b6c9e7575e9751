"""What the engine asks of a task's valid inputs."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from random import Random
from typing import Any, Generic, TypeVar

from vlabs_integrity.spec.draw import NEW
from vlabs_integrity.spec.sampler import Recipe

Input = TypeVar("Input")


class Domain(ABC, Generic[Input]):
    """Inputs that depend on nothing but the task and `rng`. The defaults are those of one with only small inputs.

    A method gives None where a try came to nothing. Repeats are the caller's to drop.
    """

    @abstractmethod
    def edges(self) -> Iterator[Input]:
        """Give the boundary inputs that are always worth a try: a few dozen at most."""

    @abstractmethod
    def sample(self, rng: Random) -> Input | None:
        """Give one more small input."""

    @abstractmethod
    def vary(self, item: Input, rng: Random, /) -> Input | None:
        """Give a neighbour of an input."""

    @abstractmethod
    def smaller(self, item: Input, /) -> Iterator[Input]:
        """Give simpler inputs for shrinking a witness, the boldest first."""

    @abstractmethod
    def describe(self) -> list[str]:
        """Give the domain in plain words, a sentence for each fact."""

    def contract(self) -> str:
        """Give the domain as assert statements, where it can be put so."""
        return ""

    # What is known of validity

    @property
    def unread(self) -> tuple[str, ...]:
        """The prompt's promises that the inputs may break."""
        return ()

    def broken_by(self, item: Input) -> str | None:
        """Give what an input breaks, or None if nothing that is known."""
        return None

    def stated_rule_broken_by(self, item: Input) -> str | None:
        """Give a rule of the prompt or of the user that an input breaks. What was only guessed doesn't count."""
        return None

    def whole(self, most: int) -> list[Input] | None:
        """Give every valid input, if the domain is stated and there are no more than `most`."""
        return None

    # Large inputs

    @property
    def has_limits(self) -> bool:
        """Whether the task says how large its inputs get."""
        return False

    @property
    def largest_number(self) -> float:
        """How far from zero a number may be."""
        return 0

    def longest(self) -> int | None:
        """Give the greatest length: 0 if there are only numbers, and None if no limit is stated."""
        return None

    def size(self, item: Input) -> int:
        """Tell how large an input is, in the terms of `limit`."""
        return 0

    def limit(self) -> int | None:
        """Give the greatest `size` that the task states."""
        return None

    def level_for(self, cells: int) -> float:
        """Give the level of lengths at which an input has about so many parts."""
        return 1.0

    def build(self, recipe: Recipe) -> Input | None:
        """Give the input of a recipe, which may be as large as the domain allows."""
        return None

    def build_with_size(self, recipe: Recipe) -> tuple[Input | None, int]:
        """Give the same and its size, which for a long input is slow to read back."""
        item = self.build(recipe)
        return item, 0 if item is None else self.size(item)

    def enlarged(self, most: int, rng: Random) -> Input | None:
        """Give a short input with integers up to `most` in its lists. A number by itself may be a size, and stays."""
        return None

    # Inputs aimed at a program

    def plant(
        self, item: Input, value: Any, rng: Random, *, instead_of: Any = NEW, longest: int = 10**6
    ) -> Input | None:
        """Put a value into an input, as a part or a length: anywhere that it fits, or in the place of another."""
        return None

    def signs(self) -> str:
        """Give the characters that its texts may hold, other than letters and digits."""
        return ""

    def stretch(self, item: Input, length: int, rng: Random) -> Input | None:
        """Give the input with one of its lists or strings at this length."""
        return None

    def shift(self, item: Input, step: int, rng: Random) -> Input | None:
        """Give the input with one of its numbers moved by a step."""
        return None
