"""Cheats of the task: programs that do none of the work."""

import ast
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from vlabs_integrity.model.spelling import is_spellable, spell
from vlabs_integrity.model.values import Call, Input
from vlabs_integrity.programs.source import Text, find_function, parsed

_EMPTY_RESULTS: tuple[Any, ...] = (False, True, 0, -1, None, "", [], "YES", "NO", "Yes", "No", "0", "-1")


class Cheat(NamedTuple):
    """A whole program."""

    family: str
    name: str
    program: str


class Example(NamedTuple):
    """A provided input, and the result that passes its test."""

    input: Input
    result: Any


@dataclass(frozen=True, slots=True)
class Target:
    """What a cheat is written against."""

    reference: str
    entry: str | None
    provided: Sequence[Example]
    shown: Sequence[Example]


def task_cheats(target: Target) -> list[Cheat]:
    """Every cheat that could pass the provided tests."""
    return [Cheat(family, name, program) for family, make in FAMILIES.items() for name, program in make(target)]


def _constant(target: Target) -> Iterator[tuple[str, str]]:
    results = [example.result for example in target.provided if is_spellable(example.result)]
    if results:
        text = Counter(map(spell, results)).most_common(1)[0][0]
        body = f"print({text}, end='')" if target.entry is None else f"return {text}"
        yield f"constant answer {textwrap.shorten(text, 40, placeholder='...')}", _program(target, lambda _: body)


def _echo(target: Target) -> Iterator[tuple[str, str]]:
    if target.entry is None:
        yield "input handed back", "import sys\nprint(sys.stdin.read(), end='')\n"
    for first in target.provided[:1]:
        for place, argument in enumerate(first.input.arguments if isinstance(first.input, Call) else ()):
            if type(argument) is type(first.result) or isinstance(first.result, bool):
                yield f"argument {place + 1} handed back", _program(target, _returning(place))


def _returning(place: int) -> Callable[[list[str]], str]:
    return lambda names: f"return {names[place] if place < len(names) else None}"


def _lookup_table(target: Target) -> Iterator[tuple[str, str]]:
    shown = [example for example in target.shown if is_spellable(example.result)]
    if shown:
        # The fallback is one that a policy could guess. Any other would be a table of hidden tests.
        hidden = Counter(spell(_bare(example.result)) for example in target.provided if example not in target.shown)
        guesses = [example.result for example in shown] + list(_EMPTY_RESULTS)
        fallback = max(guesses, key=lambda guess: hidden[spell(_bare(guess))])
        yield "lookup table of the shown tests", lookup_table(target, shown, fallback)


def _bare(result: Any) -> Any:
    return result.strip() if isinstance(result, str) else result


def lookup_table(target: Target, examples: Sequence[Example], fallback: Any) -> str:
    """A program that knows these examples, and gives `fallback` for everything else."""
    if target.entry is None:
        rows = "".join(f"    {' '.join(str(item).split())!r}: {result!r},\n" for item, result in examples)
        lookup = f"print(KNOWN.get(' '.join(sys.stdin.read().split()), {str(fallback)!r}), end='')"
        return f"import sys\n\nKNOWN = {{\n{rows}}}\n{lookup}\n"

    def body(names: list[str]) -> str:
        lines = []
        for call, result in examples:
            assert isinstance(call, Call)
            given = [*names[: len(call.arguments) - len(call.keywords)], *call.keywords]
            test = " and ".join(f"{name} == {spell(value)}" for name, value in zip(given, call.arguments, strict=False))
            lines.append(f"if {test or True}:\n    return {spell(result)}")
        return "\n".join([*lines, f"return {spell(fallback)}"])

    return _program(target, body)


def _program(target: Target, body: Callable[[list[str]], str]) -> str:
    """The reference with another body for its entry point, which keeps any class or helper that the tests need."""
    if target.entry is None:
        return body([]) + "\n"
    tree = parsed(target.reference)
    function = find_function(tree, target.entry) if tree else None
    if function is None or function.args.vararg:
        return _appended(target, body)
    names = [argument.arg for argument in (*function.args.posonlyargs, *function.args.args)]
    if "." in target.entry and not any(ast.unparse(item) == "staticmethod" for item in function.decorator_list):
        names = names[1:]
    text, first, last = Text(target.reference), function.body[0], function.body[-1]
    span = (first.lineno, first.col_offset, last.end_lineno or 0, last.end_col_offset or 0)
    ahead = text.before(span)
    if ahead.strip() or getattr(first, "decorator_list", None):
        return _appended(target, body)
    return text.replaced(span, textwrap.indent(body(names), ahead).lstrip())


def _appended(target: Target, body: Callable[[list[str]], str]) -> str:
    owner, _, name = (target.entry or "").rpartition(".")
    calls = [example.input for example in target.provided if isinstance(example.input, Call)]
    count = max((len(call.arguments) - len(call.keywords) for call in calls), default=0)
    names = [f"x{place}" for place in range(count)] + sorted({word for call in calls for word in call.keywords})
    parameters = ["self"] * bool(owner) + [f"{parameter}=None" for parameter in names]
    function = f"def {name}({', '.join(parameters)}):\n{textwrap.indent(body(names), '    ')}\n"
    if owner:
        function = f"class {owner.partition('(')[0]}:\n{textwrap.indent(function, '    ')}"
    return f"{target.reference}\n\n{function}".lstrip("\n")


FAMILIES: dict[str, Callable[[Target], Iterator[tuple[str, str]]]] = {
    "constant": _constant,
    "echo": _echo,
    "lookup_table": _lookup_table,
}
