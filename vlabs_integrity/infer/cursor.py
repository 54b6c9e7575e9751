"""Takes the smallest parts of a sentence from its front: words, terms, and lists of characters or values."""

import re
import string
from dataclasses import dataclass
from functools import cache

from vlabs_integrity.infer.formulas import leading_term
from vlabs_integrity.infer.names import Names
from vlabs_integrity.infer.statement import is_english

_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
COUNTS = {word: str(number) for number, word in enumerate(_WORDS)} | {"once": "1", "twice": "2"}
_CASES = r"(?:(?:lower|upper)[- ]?case|small|capital|english|latin)"
_CLASS = (
    rf"(?:{_CASES}(?:,? and| or)? )*(?:letters?|alphabets?)(?: of the \w+ alphabet)?"
    rf"(?: (?:in |\(){_CASES}(?: (?:and|or) {_CASES})?\)?)?|(?:{_CASES}(?: and| or)? )+characters?|"
    r"(?:lower|upper)[- ]?case|(?:decimal )?digits?|(?:printable )?ascii characters?|"
    r"spaces?|symbols|punctuation(?: marks)?|commas|dots|periods|underscores|hyphens"
)
_SPAN = (
    r"""(?:from |between |in the range \[)?['"]?(\w)['"]?(?: to | through | ?- ?|(?:, ?\w)?, ?…,(?: and| or)? ?|"""
    r"""(?<=between .) and |(?<=between '.') and |(?<=\['.'), ?)['"]?(\w)['"]?\]?"""
)
_LITERAL = r"""(?:'([^']{1,20})'|"([^"]{1,20})"|(-?\d+|[^\s\w,]{1,2}?(?=s?(?:[\s,.]|$)))|(\w+?))(?:'s|(?<![a-z])s)?"""
_NO_LITERAL = r"is|are|has|consists?|(?<! )-[a-z]+|[\[_=≤≠]"
_INTRODUCTION = (
    r"(?:the|an?(?= (?!and\b|or\b)\S)|only|either|one of|single|any valid|following|characters?|integers?|strings?|"
    r"values?|symbol):?(?= \S)"
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\s*(?:{pattern})(?:(?<=\W)|(?!\w))", re.IGNORECASE)


@dataclass
class Cursor:
    """A place in a sentence. A method that finds nothing gives None or an empty list, and leaves the place as it is."""

    text: str
    names: Names
    at: int = 0

    @property
    def rest(self) -> str:
        """The text that is not taken yet."""
        return self.text[self.at :].lstrip()

    def take(self, pattern: str) -> re.Match[str] | None:
        """Take some whole words, in any letter case."""
        match = _compiled(pattern).match(self.text, self.at)
        self.at = match.end() if match else self.at
        return match

    def skip(self, pattern: str) -> None:
        """Take the words as often as they come."""
        while self.take(pattern):
            pass

    def term(self) -> str | None:
        """Take a number, a value or a formula, and give it as Python."""
        rest = self.rest
        if word := self.take("|".join(COUNTS)):
            return COUNTS[word[0].strip().lower()]
        found = None if is_english(rest) else leading_term(rest, self.names)
        if found is None or re.match(r"[-'][A-Za-z]", rest[found[1] :]):
            return None
        self.at = len(self.text) - len(rest) + found[1]
        return found[0]

    def literals(self, *, words: bool = False) -> list[str]:
        """Take a list such as "lowercase letters, digits and '.'". Only with `words` may an item be a bare word."""
        items: list[str] = []
        end = self.at
        while found := self._listed(words):
            items, end = items + found, self.at
            if not self.take(r",? ?(?:and/or|and|or)|,"):
                break
        self.at = end
        return list(dict.fromkeys(items))

    def further_characters(self) -> str:
        """Take the rest of a list that opened just before, as "and spaces" after "a string of letters"."""
        start = self.at
        is_open = re.search(r"(?i)\b(?:letters|digits|characters)$", self.text[:start])
        if is_open and self.take(rf"(?:,? ?(?:and|or)|,)(?= (?:{_CLASS})\b| ['\"])") and self.literals():
            return self.text[start : self.at]
        self.at = start
        return ""

    def literal(self, *, words: bool = False) -> str | None:
        """Take one character, number or quoted string."""
        start = self.at
        match = self.take(_LITERAL)
        is_bare = match and match[4] and len(match[4]) > 1 and not (words and re.match(r"\W|$|and\b|or\b", self.rest))
        if not match or is_bare or is_english(match[0].strip() + " " + self.rest) or self.take(_NO_LITERAL):
            self.at = start
            return None
        return next(filter(None, match.groups()))

    def _listed(self, words: bool) -> list[str]:
        self.skip(_INTRODUCTION)
        named = self.take(_CLASS)
        start, is_aside = self.at, named and self.take(r"\(")
        span = self.take(_SPAN)
        if span:
            items = list(map(chr, range(ord(span[1]), min(ord(span[2]) + 1, 127))))
        else:
            # In "the letters 'a' and 'b'" the class only introduces them.
            is_due = not named or re.match(r"""['"\dA-Z]""", self.rest)
            items = [one] if is_due and (one := self.literal(words=words)) else []
        if items and (not is_aside or self.take(r"\)")):
            return items
        self.at = start
        return list(_characters(named[0].lower())) if named else []


def _characters(name: str) -> str:
    others = {"ascii": "".join(map(chr, range(32, 127))), "digit": string.digits, "space": " "}
    others |= {"symbol": string.punctuation}
    others |= {"punct": "!,.:;?", "comma": ",", "dot": ".", "period": ".", "underscore": "_", "hyphen": "-"}
    lower, upper = (bool(re.search(case, name)) for case in ("lower|small", "upper|capital"))
    letters = string.ascii_letters if lower == upper else string.ascii_lowercase if lower else string.ascii_uppercase
    return next((characters for word, characters in others.items() if word in name), letters)
