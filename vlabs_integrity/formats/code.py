"""Whole programs from the solutions that rows hold: fenced, a bare body, or one of many."""

import re
from collections.abc import Sequence
from typing import Any

from vlabs_integrity.formats.paths import Row
from vlabs_integrity.formats.values import RowError, parse_python, to_literal


def programs_in(name: str, value: Any) -> list[str]:
    """The programs in a field that holds one, or a list of them that may be stored as text."""
    # A program can start with a bracket too, but hardly with a bracket and then a string or the end.
    if isinstance(value, str) and re.match(r"""\s*\[\s*(?:["']|\]\s*$)""", value):
        value = Row({name: value}).data(name)
    programs = list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(program, str | None) for program in programs):
        raise RowError(f'"{name}" must be a program in a string, or a list of them, not {to_literal(value):.60}.')
    return [program for program in programs if program and program.strip()]


def unfenced(text: str, entry_point: str | None = None, prompt: str = "") -> str:
    """The code of `text`, if it is a reply. A program with a fence in a string is left alone."""
    if "```" not in text or parse_python(text):
        return text
    from vlabs_integrity.programs.reply import extract_code

    return extract_code(text, entry_point, prompt) or text


def completed(code: str, entry_point: str | None, prompt: str) -> str:
    """`code` after the prompt, where the prompt is the start of the program, as in HumanEval."""
    name = re.escape(entry_point) if entry_point else r"\w+"
    if code.startswith(prompt) or not re.search(rf"^def {name}\(", prompt, re.MULTILINE):
        return code
    program = prompt + ("" if prompt.endswith("\n") or code.startswith("\n") else "\n") + code
    return program if parse_python(program) else code


def best_first(programs: Sequence[str]) -> list[str]:
    """The distinct programs, led by the first that is Python 3."""
    distinct = list(dict.fromkeys(programs))
    if len(distinct) > 1 and (best := next(filter(parse_python, distinct), None)):
        distinct.remove(best)
        distinct.insert(0, best)
    return distinct
