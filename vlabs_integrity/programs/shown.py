"""Which provided tests the policy can see."""

import ast
import re
from collections.abc import Sequence
from typing import Literal

from vlabs_integrity.compare.reading import callee_names, check_function, is_call_of
from vlabs_integrity.model.spelling import spell
from vlabs_integrity.model.task import CodeTask, StdinTest, assertions, stdin_tests
from vlabs_integrity.model.validation import Shown
from vlabs_integrity.model.values import Input
from vlabs_integrity.programs.source import parsed


def shown_tests(task: CodeTask, count: int | Literal["all"]) -> tuple[str, ...] | tuple[StdinTest, ...]:
    """The first tests, as a prompt would show them."""
    end = None if count == "all" else count
    if not isinstance(task.tests, str):
        return stdin_tests(task)[:end] or assertions(task)[:end]
    tree = parsed(task.tests)
    if tree is None:
        return ()
    names, check = callee_names(tree, task.entry_point or ""), check_function(tree)
    statements = [node for node in ast.walk(tree) if isinstance(node, ast.stmt) and _is_assertion(node)]
    calling = [node for node in statements if any(is_call_of(part, names) for part in ast.walk(node))]
    texts = [ast.unparse(node) for node in sorted(calling or statements, key=lambda node: node.lineno)[:end]]
    if check is not None and (entry := task.entry_point):
        texts = [re.sub(rf"\b{check.args.args[0].arg}\(", lambda _: f"{entry}(", text) for text in texts]
    return tuple(texts)


def _is_assertion(node: ast.AST) -> bool:
    call = node.value if isinstance(node, ast.Expr) else None
    return isinstance(node, ast.Assert) or getattr(getattr(call, "func", None), "attr", "").startswith("assert")


def shown_places(inputs: Sequence[Input], shown: Shown, prompt: str) -> list[int]:
    """The places of the provided inputs that are shown: a count, all, or by default those in the prompt."""
    if shown is not None:
        return list(range(len(inputs)))[: None if shown == "all" else shown]
    squeezed, spaced = _squeezed(prompt), f" {' '.join(prompt.replace('`', ' ').split())} "
    return [place for place, item in enumerate(inputs) if prompt and _appears(item, squeezed, spaced)]


def _squeezed(text: str) -> str:
    return "".join(text.replace('"', "'").split())


def _appears(item: Input, squeezed: str, spaced: str) -> bool:
    if isinstance(item, str):
        # A lone number is found in most prompts, so it counts only where it follows a heading.
        tokens = " ".join(item.split())
        return f" {tokens} " in spaced and (
            " " in tokens or bool(re.search(rf"(?i)input\W* {re.escape(tokens)} ", spaced))
        )
    values = [_squeezed(spell(value)) for value in item.arguments]
    if item.keywords:
        named = zip(item.keywords, values[-len(item.keywords) :], strict=True)
        text = ",".join([*values[: -len(item.keywords)], *(f"{name}={value}" for name, value in named)])
        return any(text + end in squeezed for end in (")", "Output"))
    return f"({','.join(values)})" in squeezed
