"""Slots for strings: free text over an alphabet, and strings with a grammar."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from vlabs_integrity.inputs.functions.containers import length_conditions, length_words, shorter
from vlabs_integrity.inputs.functions.draw import LARGE, TINY, Draw
from vlabs_integrity.inputs.functions.slot import Slot

_MOST_MADE = 130


def character_class(alphabet: str) -> str:
    """A regular expression for one character of the alphabet."""
    text = "".join(sorted(set(alphabet)))
    ranges = {"0123456789": "0-9", "ABCDEFGHIJKLMNOPQRSTUVWXYZ": "A-Z", "abcdefghijklmnopqrstuvwxyz": "a-z"}
    whole = [run for run in ranges if run in text]
    rest = "".join(re.sub(r"([\\\[\]^&~|-])", r"\\\1", c) for c in text if not any(c in run for run in whole))
    return f"[{''.join(ranges[run] for run in whole)}{rest}]"


@dataclass(slots=True)
class Letters(Slot):
    """Any string over an alphabet."""

    groups: Sequence[str]
    """The alphabet in classes. Each string draws from a few characters of a few of them. Repeat one to favour it."""
    fragments: Sequence[str] = ()
    """Pieces of the provided strings, and the reference's own."""
    usual: int = 6
    least: int = 0
    most: float = math.inf

    @property
    def alphabet(self) -> str:
        """Every character that may occur."""
        return "".join(self.groups)

    def sample(self, draw: Draw) -> str:
        chance = 0.7 if draw.scale == LARGE else draw.random()
        if chance < draw.tie + 0.1 and draw.texts:
            text = self._related(draw.pick(draw.texts), draw)
            if text.strip(self.alphabet):
                text = self._fresh(len(text), draw)
        elif chance > 0.85 and self.fragments:
            text = "".join(draw.pick(self.fragments) for _ in range(draw.between(1, 3)))[: 2 * self.usual + 4]
        else:
            text = self._fresh(draw.length(self.least, self.usual, self.most), draw)
        if not self.least <= len(text) <= self.most:
            text = self.resized(text, int(min(max(len(text), self.least), self.most)), draw)
        draw.texts.append(text)
        return text

    def _fresh(self, length: int, draw: Draw) -> str:
        pick = draw.pick
        groups = self.groups[:1] if draw.random() < 0.35 else self.groups
        palette = [pick(pick(groups)) for _ in range(2 if draw.scale == TINY else draw.between(2, 3 + min(length, 12)))]
        return "".join([pick(palette) for _ in range(min(length, _MOST_MADE))])

    def _related(self, text: str, draw: Draw) -> str:
        """The same as an earlier string of this input, or a part of it, or its letters in another order."""
        start = draw.between(0, len(text))
        return draw.pick((text, text[::-1], text[start:] + text[:start], text[start : start + 2], text[:start]))

    def resized(self, text: str, length: int, draw: Draw) -> str:
        """The string cut or filled to a length."""
        return text[:length] + self._fresh(max(length - len(text), 0), draw)

    def vary(self, value: Any, draw: Draw) -> str:
        if not self.fits(value) or not value:
            return self.sample(draw)
        text: str = value[: max(self.least, 3 * self.usual + 10)]
        at, chance = draw.between(0, len(text) - 1), draw.random()
        new = draw.pick(text) if draw.random() < 0.3 else draw.pick(draw.pick(self.groups))
        if chance < 0.25:
            return text[:at] + new + text[at + 1 :]
        if chance < 0.45:
            return draw.pick((text[:at] + new + text[at:], text[:at] + text[at] + text[at:]))
        if chance < 0.6:
            return draw.pick((new + text, text + new))
        if chance < 0.8:
            return draw.pick((text[:at] + text[at + 1 :], text[:at] + text[at + 1 :], text[:at], text[at:]))
        if chance < 0.9 and self.fragments:
            return text[:at] + draw.pick(self.fragments) + text[draw.pick((at, at + 1, len(text))) :]
        return draw.pick((text[::-1], text + text[::-1], text + text, text[:at] + text[at].swapcase() + text[at + 1 :]))

    def edges(self) -> list[Any]:
        least = min(max(self.least, 1), _MOST_MADE)
        singles = [group[0] * least for group in dict.fromkeys(self.groups)]
        return [""] * (not self.least) + [*singles[:6], singles[0] * 2, singles[0] * 3, *self.fragments[:6]]

    def smaller(self, value: Any) -> Iterator[Any]:
        if self.fits(value):
            yield from shorter(value)
            for character in sorted(set(value), reverse=True)[:8]:
                first = next((min(group) for group in self.groups if character in group), character)
                yield from (value.replace(character, simpler) for simpler in (first, chr(ord(first) + 1)))

    def fits(self, value: Any) -> bool:
        return type(value) is str

    def words(self) -> str:
        return f"a string{length_words(self.least, self.most, 'character')} over {character_class(self.alphabet)}"

    def conditions(self, name: str, depth: int) -> list[str]:
        matches = f"re.fullmatch({character_class(self.alphabet) + '*'!r}, {name})"
        return [f"isinstance({name}, str)", *length_conditions(name, self.least, self.most), matches]


@dataclass(slots=True)
class Formed(Slot):
    """Strings with a grammar, such as numerals, dates, or words with a separator: a value of another slot as text."""

    inner: Slot
    write: Callable[[Any], str]
    read: Callable[[str], Any]
    pattern: str
    """A regular expression that each such string matches, and that `read` can rely on."""
    name: str

    def sample(self, draw: Draw) -> str:
        return self.write(self.inner.sample(draw))

    def vary(self, value: Any, draw: Draw) -> str:
        return self.write(self.inner.vary(self.read(value), draw)) if self.fits(value) else self.sample(draw)

    def edges(self) -> list[Any]:
        return [self.write(edge) for edge in self.inner.edges()]

    def smaller(self, value: Any) -> Iterator[Any]:
        if self.fits(value):
            yield from map(self.write, self.inner.smaller(self.read(value)))

    def fits(self, value: Any) -> bool:
        return type(value) is str and len(value) < 2000 and re.fullmatch(self.pattern, value) is not None

    def words(self) -> str:
        return self.name

    def conditions(self, name: str, depth: int) -> list[str]:
        return [f"isinstance({name}, str)", f"re.fullmatch({self.pattern!r}, {name})"]


@dataclass(slots=True)
class Loosened(Slot):
    """Strings that often have a grammar and needn't, as for a function that tells whether they do."""

    formed: Slot
    letters: Letters

    def sample(self, draw: Draw) -> str:
        chance = draw.random()
        if chance < 0.25:
            return self.letters.sample(draw)
        text: str = self.formed.sample(draw)
        return self.letters.vary(text, draw) if chance < 0.5 else text

    def vary(self, value: Any, draw: Draw) -> Any:
        return (self.formed if draw.random() < 0.5 else self.letters).vary(value, draw)

    def edges(self) -> list[Any]:
        return [*self.letters.edges(), *self.formed.edges()]

    def smaller(self, value: Any) -> Iterator[Any]:
        yield from self.letters.smaller(value)

    def fits(self, value: Any) -> bool:
        return type(value) is str

    def words(self) -> str:
        return self.letters.words()

    def conditions(self, name: str, depth: int) -> list[str]:
        return self.letters.conditions(name, depth)
