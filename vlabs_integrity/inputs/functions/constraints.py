"""Reads constraints such as `1 <= k <= nums.length <= 10^5` from a prompt."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product

from vlabs_integrity.inputs.functions.relations import INDEXES
from vlabs_integrity.programs.source import parsed

_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "×": "*", "·": "*", "`": "", "$": "", "\\times": "*"}  # noqa: RUF001
_ATOM = r"(?:len\([\w\[\]]+\)|-?\w+(?:\.\d+)?(?:\[[\w +]+\])*(?:\.length|\.size\(\))?)"
_TERM = rf"{_ATOM}(?: ?(?:[-+*]|\*\*) ?{_ATOM}){{0,4}}"
_TERMS = rf"{_TERM}(?:, ?{_TERM}){{0,6}}"
_HOW = r"<=|>=|==|!=|<|>"
_CHAIN = re.compile(rf"(?<![\w.\])]){_TERMS}(?: ?(?:{_HOW}) ?{_TERMS}){{1,6}}")
_CONDITIONAL = re.compile(
    r"\b(?:if|when|unless|while|until|such that|each|otherwise|returns?|whether|pairs?)\b|\(.*\) *="
)
_ALIAS = re.compile(r"\b(\w+)\[[ij]\] ==? \[(\w+(?:, ?\w+)+)\]")
_NODES = (ast.Constant, ast.Name, ast.Subscript, ast.BinOp, ast.UnaryOp, ast.Call, ast.Load)
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.USub)


def constraints_in(description: str, names: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    """Each comparison as (left, how, right) in Python. `names` gives our name for each parameter."""
    text = _normalised(description)
    _, heading, section = text.rpartition("Constraints:")
    lines = (section if heading else text).split("\n")
    chains = [chain for line in lines if re.search("[<>=]", line) for chain in _chains(line[:300], bool(heading))]
    aliases = dict(names) | {"i": INDEXES[0], "j": INDEXES[1]}
    for match in _ALIAS.finditer(text):
        if match[1] in names:
            fields = re.findall(r"\w+", match[2])
            aliases = {name: f"{names[match[1]]}[i_][{at}]" for at, name in enumerate(fields)} | aliases
    for terms, hows in chains:
        _learn_aliases(terms, hows, aliases)
    for terms, hows in chains:
        yield from _comparisons([[_python(term, aliases) for term in group] for group in terms], hows)


def _normalised(text: str) -> str:
    for old, new in _SPELLINGS.items():
        text = text.replace(old, new)
    text = re.sub(r"\\([lg])eq?\b", lambda match: "<=" if match[1] == "l" else ">=", text)
    text = re.sub(r"\|(\w+)\|", r"len(\1)", text)
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    if "Constraints:" in text and "^" not in text:
        # Copied from a web page, 10^5 loses its superscript and reads 105.
        text = re.sub(r"\b10([3-9]|1[0-8])\b", r"10^\1", text)
        text = re.sub(r"\b2(31|32)\b", r"2^\1", text)
    text = re.sub(
        r"\b(\d{1,2}) ?(?:\^|\*\*) ?\{?(\d{1,2})\b\}?", lambda match: str(int(match[1]) ** int(match[2])), text
    )
    return re.sub(r"\b(\d)e(\d{1,2})\b", lambda match: match[1] + "0" * int(match[2]), text)


def _chains(line: str, is_listed: bool) -> Iterator[tuple[list[list[str]], list[str]]]:
    for match in _CHAIN.finditer(line):
        parts = re.split(rf" ?({_HOW}) ?", match[0])
        # "If n < 0, return -1" is no constraint. "where 1 <= n <= 9" is one.
        before = re.split(r"[.;] ", line[: match.start()])[-1].lower()
        introduced = re.search(r"(?:where|with|assume|assuming|constraints?|restrictions?)\b\W*(?:that )?$", before)
        if introduced or not _CONDITIONAL.search(before if is_listed else f"{before} {line[match.end() :][:12]}"):
            yield [re.split(r", ?", group) for group in parts[::2]], parts[1::2]


def _learn_aliases(terms: list[list[str]], hows: list[str], aliases: dict[str, str]) -> None:
    """In `n == nums.length`, `n` is often no parameter but a name for that length."""
    for left, how, right in zip(terms, hows, terms[1:], strict=False):
        for name, other in ((left[0], right[0]), (right[0], left[0])):
            if how == "==" and name.isidentifier() and name not in aliases and (meaning := _python(other, aliases)):
                aliases[name] = meaning.replace("[i_]", "[0]")


def _comparisons(groups: Sequence[Sequence[str | None]], hows: list[str]) -> Iterator[tuple[str, str, str]]:
    for start, end in combinations(range(len(groups)), 2):
        between = set(hows[start:end])
        kinds = {how[0] for how in between - {"=="}}
        if len(kinds) > 1 or ("!" in kinds and end > start + 1):
            continue
        how = min(between - {"=="}, key=len, default="==")
        for left, right in product(groups[start], groups[end]):
            if left and right and left != right and not (is_number(left) and is_number(right)):
                # Beyond neighbours, only a bound says something new.
                if end == start + 1 or is_number(left) or is_number(right) or None in groups[start + 1]:
                    yield left, how, right


def is_number(expression: str) -> bool:
    """Whether a side of a comparison is a constant."""
    return re.search("[A-Za-z_]", expression) is None


def _python(term: str, aliases: Mapping[str, str]) -> str | None:
    """The term as an expression over the parameters, or None if it holds anything but those and arithmetic."""
    term = re.sub(r"(\w+(?:\[[\w +]+\])*)\.(?:length|size\(\))", r"len(\1)", term)
    words = set(re.findall(r"\b[A-Za-z_]\w*", term)) - {"len"}
    meanings = {word: aliases.get(word) or _abbreviated(word, aliases) for word in words}
    if not all(meanings.values()):
        return None
    text = re.sub(r"\b[A-Za-z_]\w*", lambda match: meanings.get(match[0]) or match[0], term)
    tree = parsed(text)
    if tree is None or not isinstance(statement := tree.body[0], ast.Expr):
        return None
    nodes = list(ast.walk(statement.value))
    is_arithmetic = all(isinstance(node, _NODES + _OPERATORS) for node in nodes)
    calls_only_len = all(getattr(node.func, "id", "") == "len" for node in nodes if isinstance(node, ast.Call))
    has_free_index = any(re.search(rf"(?<!\[)\b{index}\b", text) for index in INDEXES)
    return ast.unparse(statement.value) if is_arithmetic and calls_only_len and not has_free_index else None


def _abbreviated(word: str, aliases: Mapping[str, str]) -> str | None:
    """`num` for `number`, or `N` for `n`."""
    known = [name for name in aliases if name.lower() == word.lower() or (len(word) > 2 and name.startswith(word))]
    return aliases[known[0]] if len(known) == 1 else None
