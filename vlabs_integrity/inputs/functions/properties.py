"""Properties of one parameter, such as being sorted or prime. A new one is one line in the table."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from vlabs_integrity.inputs.functions.draw import Draw
from vlabs_integrity.inputs.functions.expressions import function_of, holds
from vlabs_integrity.inputs.functions.invariants import Column
from vlabs_integrity.inputs.functions.latitude import Context


class Property(NamedTuple):
    """It is taken to hold if the provided values all have it, and the prompt says so or they are many."""

    words: str
    kinds: tuple[type, ...]
    condition: str
    """With `{0}` for the parameter."""
    cue: str
    """A regular expression for what the prompt would say."""
    convincing: int
    """The number of distinct values, not counting very short ones, that needs no cue."""
    repair: Callable[[Any, Draw], Any] | None = None


def _sorted(value: Any, _: Draw) -> Any:
    return "".join(sorted(value)) if isinstance(value, str) else type(value)(sorted(value))


def _distinct(value: Any, _: Draw) -> Any:
    items = [item for at, item in enumerate(value) if item not in value[:at]]
    return "".join(items) if isinstance(value, str) else type(value)(items)


def _permutation(first: int) -> Callable[[Any, Draw], Any]:
    def ranks(value: Any, _: Draw) -> Any:
        order = sorted(range(len(value)), key=value.__getitem__)
        return type(value)(first + order.index(at) for at in range(len(value)))

    return ranks


def _tree(first: int) -> Callable[[Any, Draw], Any]:
    def edges(value: Any, draw: Draw) -> Any:
        rows = (type(row)([first + draw.between(0, at), first + at + 1, *row[2:]]) for at, row in enumerate(value))
        return type(value)(rows)

    return edges


def _parents(value: Any, draw: Draw) -> Any:
    return type(value)([-1, *(draw.between(0, at) for at in range(len(value) - 1))])


def _balanced(text: str, _: Draw) -> str:
    kept, depth = [], 0
    for character in text:
        character = "(" if character == ")" and not depth else " " * (not depth) if character == " " else character
        depth += (character == "(") - (character == ")")
        kept.append(character)
    return "".join(kept) + ")" * depth


def _next_prime(value: int, _: Draw) -> int:
    return next((n for n in range(max(value, 2), 10**5) if all(n % d for d in range(2, int(n**0.5) + 1))), 2)


_LISTS = (list, tuple)
_NEVER = 10**6
_SORTED = r"sorted|ascending|increasing|non-?decreasing|ordered|binary search"
_GIVEN_SORTED = r"(?:in|given|of|from|takes) (?:an? |the |two |given )*sorted (?:array|list|sequence|tuple)"
_DISTINCT = r"strictly (?:in|de|as)c|distinct|unique|different|(?:no|without|not contain) (?:duplicate|repe[at])"
_PRIME = "{0} > 1 and all({0} % d_ for d_ in range(2, min(int({0} ** 0.5) + 1, 9999)))"
_DEPTHS = "all({0}[:k_].count('(') >= {0}[:k_].count(')') for k_ in range(min(len({0}), 999)))"
# A tree's edges touch each node, and the repair builds nothing but trees.
_SPANS = "sorted({{end_ for row_ in {0} for end_ in row_[:2]}}) == list(range(%d, len({0}) + %d))"

PROPERTIES = (
    Property("is sorted", _LISTS, "list({0}) == sorted({0})", _SORTED, 7, _sorted),
    Property(
        "is sorted from the largest down",
        _LISTS,
        "list({0}) == sorted({0})[::-1]",
        "descending|decreasing|non-?increasing",
        7,
        lambda value, draw: _sorted(value, draw)[::-1],
    ),
    Property(
        "has each row sorted",
        _LISTS,
        "all(type(row_) in (list, tuple) and list(row_) == sorted(row_) for row_ in {0})",
        "sorted (?:matri|rows?|lists|arrays|inputs)|row.{0,30}sorted",
        _NEVER,
        lambda value, draw: type(value)(_sorted(row, draw) for row in value),
    ),
    Property("has no repeats", (*_LISTS, str), "all({0}.count(x_) == 1 for x_ in {0}[:99])", _DISTINCT, 12, _distinct),
    Property(
        "is a permutation of 0..n-1", _LISTS, "sorted({0}) == list(range(len({0})))", "permut", 4, _permutation(0)
    ),
    Property(
        "is a permutation of 1..n", _LISTS, "sorted({0}) == list(range(1, len({0}) + 1))", "permut", 6, _permutation(1)
    ),
    Property("is the edges of a tree on 0..n-1", _LISTS, _SPANS % (0, 1), "tree", _NEVER, _tree(0)),
    Property("is the edges of a tree on 1..n", _LISTS, _SPANS % (1, 2), "tree", _NEVER, _tree(1)),
    Property(
        "gives each node's parent", _LISTS, "{0}[0] == -1 and min({0}[1:] or [0]) >= 0", "parent", _NEVER, _parents
    ),
    Property(
        "has an even length",
        (*_LISTS, str),
        "len({0}) % 2 == 0",
        "even (?:length|size|number of)|(?:length|size|n) is even|adjacent|in pairs",
        12,
        lambda value, _: value[: len(value) // 2 * 2] or value * 2,
    ),
    Property(
        "has balanced parentheses",
        (str,),
        "'(' in {0} + '(' and {0}.count('(') == {0}.count(')') and " + _DEPTHS,
        "balanced|nested|parenthes|valid expression",
        _NEVER,
        _balanced,
    ),
    Property("has its quotes in pairs", (str,), "{0}.count('\"') % 2 == 0", "quot", _NEVER),
    Property("has no leading zero", (str,), "not re.match('0.', {0})", "leading zero", _NEVER),
    Property(
        "is prime", (int,), _PRIME, "prime (?:number |modulus )?[a-z]\\b|is (?:a )?prime|given prime", 8, _next_prime
    ),
    Property("is not prime", (int,), f"{{0}} > 3 and not ({_PRIME})", "(?:not|non)[ -](?:a )?prime|composite", _NEVER),
    Property("is even", (int,), "{0} % 2 == 0", "given even|an even|is even|even (?:number|integer) [a-z]\\b", 12),
    Property("is odd", (int,), "{0} % 2 == 1", "given odd|an odd|is odd|odd (?:number|integer) [a-z]\\b", 12),
    Property("is not zero", (int,), "{0} != 0", "non-? ?zero|not (?:be )?zero|signs?\\b", _NEVER),
)
_ALWAYS_REPAIRED = ("is the edges", "gives each")


def properties_of(column: Column, context: Context) -> Iterator[Property]:
    """The properties that a parameter is taken to have."""
    telling = len({repr(value) for value in column.values[:60] if type(value) is int or len(_sized(value)) > 2})
    for candidate in PROPERTIES:
        if column.all_are(*candidate.kinds):
            is_cued = context.prose.says_of_input(candidate.cue) or (candidate.cue == _SORTED and context.code.halves)
            if is_cued or telling >= candidate.convincing:
                test = function_of(("value",), candidate.condition.format("value"))
                misses = sum(not holds(test, [value]) for value in column.values)
                # Generated tests sometimes break what their own prompt states.
                is_sure = context.is_well_tested or (candidate.cue == _SORTED and context.prose.says(_GIVEN_SORTED))
                if misses <= (len(column.values) // 3 if is_cued and is_sure else 0):
                    yield candidate


def is_constructive(found: Property) -> bool:
    """Whether the condition is looser than the property, so that only the repair makes a valid value."""
    return found.words.startswith(_ALWAYS_REPAIRED)


def _sized(value: Any) -> Any:
    return value if isinstance(value, list | tuple | str) and len(value) < 200 else ()
