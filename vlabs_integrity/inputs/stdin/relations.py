"""The comparisons written in a sentence, such as `1 ≤ l ≤ r ≤ min(n, 10^5)`."""

import re
from dataclasses import dataclass
from itertools import combinations, product

from vlabs_integrity.inputs.stdin.layout import FORMULA_ERRORS, evaluate

NAME = r"[^\W\d_][^\W_]*(?:_\{[^{}]{1,20}\}|_[^\W_]+(?:,[ij]\b)?|(?:\[\w{1,3}\])+)?"
VARIABLE = re.compile(r"\[([^\[\]]+)\]")
"""A variable in a term, such as `[a_i]`. The bars of `|a|` are written `size([a])`."""

_TOKEN = re.compile(rf"[0-9]{{1,40}}(?:\.[0-9]{{1,20}})?(?:e[0-9]{{1,2}}\b)?|{NAME}|\S")
_OPERATORS = {"≤": "<=", "<": "<", "≥": ">=", ">": ">", "≠": "!=", "=": "=="}
_CLOSERS = {"(": ")", "{": "}"}
_FLATTENED_POWER = re.compile(r"10([3-9]|1[0-8])")
_DEEPEST = 6


@dataclass(frozen=True)
class Comparison:
    """`left <= right`, with one of `<=`, `<`, `!=` and `==`."""

    left: str
    operator: str
    right: str
    implied: bool = False
    """Whether it only follows from others, as `1 ≤ n` does from `1 ≤ k ≤ n`."""

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(VARIABLE.findall(self.left + self.right)))


@dataclass(frozen=True)
class Relations:
    comparisons: tuple[Comparison, ...]
    prose: str
    """The sentence without them."""


def variable_key(name: str) -> str:
    """One spelling for a variable: `a_i` for `ai`, `a_{j + 1}` and `a[i][j]`; `x_1` for `x1`."""
    if match := re.fullmatch(r"([^_\[]+)[_\[]\{?(.*?)[}\]]?", name) or re.fullmatch(
        r"([^\W\d_]{1,2})(\d)|([^\W\d_])(?:ij|[ij])", name
    ):
        base, subscript = match[1] or match[3], (match[2] or "i").strip()
        if re.fullmatch(r"([ij])\W*\1", subscript):
            return "diagonal"
        if step := re.fullmatch(r"[ij] ?([-+]) ?1", subscript):
            return f"{base}_{'next' if step[1] == '+' else 'previous'}"
        return f"{base}_{subscript if re.fullmatch(r'[0-9]+|[A-Za-hl-z]', subscript) else 'i'}"
    return name


def find_relations(sentence: str, flattened: bool) -> Relations:
    """`flattened` says that superscripts were lost, so that 109 stands for 10^9."""
    if not any(operator in sentence for operator in _OPERATORS):
        return Relations((), sentence)
    parser = _Parser(sentence, flattened)
    comparisons: list[Comparison] = []
    prose, copied = "", 0
    while parser.at < len(parser.tokens):
        start = parser.at
        is_tail = start > 0 and parser.tokens[start - 1][0] in ("+", "/", "^")
        if not is_tail and (found := parser.chain()):
            comparisons += found
            prose += sentence[copied : parser.tokens[start].start()]
            copied = parser.tokens[parser.at - 1].end()
        else:
            parser.at = start + 1
    return Relations(tuple(comparisons), prose + sentence[copied:])


def leading_term(text: str, flattened: bool) -> str | None:
    """The term that a text starts with."""
    return _Parser(text[:80], flattened).sum()


class _Parser:
    """Recursive descent. A method gives None, and may have moved on, where the text is no mathematics."""

    def __init__(self, text: str, flattened: bool) -> None:
        self.tokens = list(_TOKEN.finditer(text))
        self.flattened = flattened
        self.at = self.depth = 0

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.at + ahead][0] if self.at + ahead < len(self.tokens) else ""

    def skip(self, token: str) -> bool:
        found = self.peek() == token
        self.at += found
        return found

    def chain(self) -> list[Comparison]:
        first = self.sum()
        if first is None:
            return []
        groups = [self.listed(first)]
        operators: list[str] = []
        while self.peek() in _OPERATORS and len(operators) < 12:
            before, operator = self.at, _OPERATORS[self.peek()]
            self.at += 1
            if self.peek() == "…":
                self.at += 1
                continue
            term = self.sum()
            if term is None:
                self.at = before
                break
            # The comma continues a list in "1 ≤ a, b ≤ n", but starts afresh in "a ≤ n, b ≤ m" and "1 ≤ k ≤ n, a ≠ b".
            opens_list = not operators and operator[0] in "<>" and not VARIABLE.fullmatch(first)
            groups.append(self.listed(term) if opens_list else [term])
            operators.append(operator)
        found = []
        for low, high in combinations(range(len(groups)), 2):
            if joined := _joined(operators[low:high]):
                sides = (groups[high], groups[low]) if ">" in joined else (groups[low], groups[high])
                found += [
                    Comparison(left, joined.replace(">", "<"), right, implied=high - low > 1)
                    for left, right in product(*sides)
                    if "[" in left + right and left != right
                ]
        return found

    def listed(self, first: str) -> list[str]:
        start, terms = self.at, [first]
        while "[" in first and len(terms) < 16 and (self.skip(",") or (len(terms) > 1 and self.skip("and"))):
            if self.skip("…") and self.peek() == ",":
                continue
            term = self.sum()
            if term is None or "[" not in term:
                break
            terms.append(term)
            if self.peek() in _OPERATORS:
                return terms
        self.at = start
        return [first]

    def sum(self) -> str | None:
        if _is_word(self.peek()) and self.peek(1) in ("+", "-"):
            return None
        term = self.product()
        while term is not None and (sign := self.peek()) in ("+", "-") and not _is_word(self.peek(1)):
            before = self.at
            self.at += 1
            if (right := self.product()) is None:
                self.at = before
                break
            term = _folded(f"{term} {sign} {right}")
        return term

    def product(self) -> str | None:
        negative = self.skip("-")
        term = self.power()
        while term is not None and len(term) < 200:
            before, sign = self.at, self.peek()
            touches = sign and self.tokens[self.at - 1].end() == self.tokens[self.at].start()
            if sign in ("*", "/"):
                self.at += 1
            elif touches and (sign == "(" or (sign[0].isalpha() and not _is_word(sign))):
                sign = "*"
            else:
                break
            if (right := self.power()) is None:
                self.at = before
                break
            term = _folded(f"{term} {sign} {right}")
        return _folded(f"-{term}") if negative and term else term

    def power(self) -> str | None:
        base = self.atom()
        if base is None or not self.skip("^"):
            return base
        exponent = self.atom()
        if exponent is None or "**" in base or len(base) > 40:
            return None
        small = re.fullmatch(r"-?\d\d?", exponent)
        return _folded(f"{base} ** {exponent if small else f'min({exponent}, 200)'}")

    def atom(self) -> str | None:
        token = self.peek()
        if not token or self.depth > _DEEPEST:
            return None
        self.at += 1
        if token[0] in "0123456789":
            return self.number(token)
        if token in ("min", "max", "len", "abs") and self.skip("("):
            terms = [self.enclosed()]
            while terms[-1] and self.skip(","):
                terms.append(self.enclosed())
            call = f"{token if token[0] == 'm' else 'size'}({', '.join(map(str, terms))})"
            return _folded(call) if all(terms) and self.skip(")") else None
        if token == "sum" and self.peek() != "of":
            return self.enclosed() and "[sum]"
        if token in "⌊⌈":
            inner = self.enclosed()
            is_closed = inner and (self.skip("⌋") or self.skip("⌉"))
            return _folded(f"(({inner}) // 1)" if token == "⌊" else f"(-(-({inner}) // 1))") if is_closed else None
        if token in _CLOSERS or token == "|":
            inner = self.enclosed()
            if inner is None or not self.skip(_CLOSERS.get(token, "|")):
                return None
            return f"size({inner})" if token == "|" else _folded(f"({inner})")
        if self.flattened and re.fullmatch(r"[a-z]{1,2}2", token) and self.peek() == "+" and self.peek(1)[-1:] == "2":
            other = self.peek(1)
            self.at += 2
            return f"([{token[:-1]}] ** 2 + [{other[:-1]}] ** 2)"
        return f"[{variable_key(token)}]" if token[0].isalpha() else None

    def number(self, token: str) -> str:
        if self.flattened and (match := _FLATTENED_POWER.fullmatch(token)):
            return str(10 ** int(match[1]))
        if "." in token or "e" in token:
            return str(int(float(token))) if float(token).is_integer() else str(float(token))
        return str(int(token))

    def enclosed(self) -> str | None:
        self.depth += 1
        term = self.sum()
        self.depth -= 1
        return term


def _is_word(token: str) -> bool:
    return len(token) > 2 and token.isalpha() and token not in ("min", "max", "len", "abs")


def _joined(operators: list[str]) -> str | None:
    """What a run of operators says of its two ends."""
    for strict in "<>":
        if len(operators) > 1 and set(operators) <= {strict, strict + "=", "=="} and set(operators) != {"=="}:
            return strict if strict in operators else strict + "="
    return operators[0] if len(operators) == 1 else None


def _folded(term: str) -> str | None:
    if "[" in term or "size" in term:
        return term
    try:
        value = evaluate(term, {})
        return str(value) if abs(value) < 10**250 and not isinstance(value, complex) else None
    except FORMULA_ERRORS:
        return None
