"""Gets the program out of a model's reply."""

import ast
import re
import textwrap

from vlabs_integrity.programs.source import parsed, unix_lines

MOST_CHARACTERS = 400_000
"""Only the end of a longer reply is read."""
_MOST_BLOCKS = 40
_MOST_REPAIRS = 30
_FENCE = re.compile(r"^(?:([ \t]*)|[^\n`]*?:[ \t]*)(```+|~~~+)[ \t]*([\w+#.-]*)([^\n`]*)$|(?<!`)```[ \t]*$", re.M)
_TAGGED = re.compile(r"<(code|answer|solution)>(?:(?!<\1>).)*?</\1>|\[PYTHON\](?:(?!\[PYTHON\]).)*?\[/PYTHON\]", re.S)
_PYTHON = ("", "python", "python3", "py", "py3", "pypy", "pypy3")
_CODE_START = re.compile(r"^(?:def |class |import \w|from [\w.]+ import |@\w|\w+(?:, *\w+)* *= )", re.MULTILINE)
_READS_INPUT = re.compile(r"\binput\b|stdin|open\(0|os\.read\(")


def extract_code(reply: str, entry_point: str | None = None, prompt: str = "") -> str:
    """The program that a reply gives as its answer, or "" if it has none.

    Text that is already Python is its own program. Otherwise reasoning is dropped, and the answer is the last block
    that defines the entry point, or for a stdin task, the last that reads the input. Where the prompt is the start of
    a program, as in HumanEval, the answer is joined to it.
    """
    text = unix_lines(reply[-MOST_CHARACTERS:])
    name = entry_point.rpartition(".")[2] if entry_point else None
    opening = unix_lines(prompt) if name and _opens_program(prompt, name) else ""
    if opening and not _defines(text, name) and _is_body(text, opening):
        return _continued(opening, text)
    if parsed(text) is not None and text.strip():
        return _joined(opening, text, name)
    blocks = _blocks(_without_reasoning(text))[-_MOST_BLOCKS:]
    if not blocks:
        return ""
    code = _answer(blocks, name, opening)
    return _continued(opening, code) if opening and not _defines(code, name) else _joined(opening, code, name)


def _without_reasoning(text: str) -> str:
    for tag in ("think", "thinking", "reasoning"):
        # What follows an opening tag that is never closed was cut off before it got to an answer.
        text = text.rpartition(f"</{tag}>")[2].partition(f"<{tag}>")[0]
    return text


def _blocks(text: str) -> list[str]:
    """The fenced blocks that may be Python, or failing those, the text itself."""
    blocks: list[str] = []
    opened: re.Match[str] | None = None
    for fence in _FENCE.finditer(text):
        if opened is not None and (len(fence[2] or "```") < len(opened[2] or "") or _is_inner(opened, fence)):
            continue
        if opened is not None and _is_python(opened):
            blocks.append(text[opened.end() + 1 : fence.start()])
        elif opened is None and not blocks and not fence[3] and _looks_like_code(text[: fence.start()]):
            # The prompt opened the fence, so this one closes it.
            blocks.append(text[: fence.start()])
            continue
        opened = fence if opened is None or fence[3] else None
    if opened is not None and _is_python(opened):
        blocks.append(text[opened.end() + 1 :])
    tagged = [re.sub(r"^[<\[]\w+[>\]]|[<\[]/\w+[>\]]$", "", match[0]) for match in _TAGGED.finditer(text)]
    return [block for block in blocks or tagged or [text] if block.strip()]


def _is_inner(opened: re.Match[str], fence: re.Match[str]) -> bool:
    """Whether a fence is indented further than the block's own, as one in a docstring is."""
    return len(fence[1] or "") >= len(opened[1] or "") + 4


def _is_python(fence: re.Match[str]) -> bool:
    return (fence[3] or "").lower() in _PYTHON


def _looks_like_code(text: str) -> bool:
    if text[:1] in " \t\n" and re.search(r"^[ \t]+return\b", text, re.MULTILINE):
        return True
    tree = parsed(text)
    return tree is not None and not all(isinstance(getattr(node, "value", None), ast.Name) for node in tree.body)


def _answer(blocks: list[str], name: str | None, opening: str) -> str:
    if name is None:
        chosen = ([block for block in blocks if _READS_INPUT.search(block)] or blocks)[-1]
        return _repaired(chosen, None)
    places = [place for place, block in enumerate(blocks) if _defines(block, name)]
    if not places:
        bodies = [block for block in blocks if opening and "return" in block]
        return (bodies or blocks)[-1]
    return _with_helpers(_repaired(blocks[places[-1]], name), blocks[: places[-1]], name)


def _defines(code: str, name: str | None) -> bool:
    escaped = re.escape(name or "")
    return bool(re.search(rf"^[ \t]*(?:async )?(?:def|class)[ \t]+{escaped}\b|^{escaped}[ \t]*=", code, re.MULTILINE))


def _repaired(block: str, name: str | None) -> str:
    """The block without its indentation, or without the prose around unfenced code."""
    for code in (block, textwrap.dedent(block), block.lstrip()):
        if parsed(code) is not None:
            return code
    start = _CODE_START.search(block)
    lines = block[start.start() :].split("\n") if start else []
    # Prose starts at the margin. Cutting anywhere else could turn a broken program into a working one.
    ends = [at for at, line in enumerate(lines) if at and re.match(r"[A-Z*#<`][^=]*\w \w|<", line)]
    for end in [*ends[:_MOST_REPAIRS], len(lines)][::-1]:
        code = "\n".join(lines[:end])
        if code and parsed(code) is not None and (name is None or _defines(code, name)):
            return code + "\n"
    return block


def _with_helpers(code: str, earlier: list[str], name: str) -> str:
    """Put in front the earlier blocks that hold nothing but imports and definitions that the answer uses."""
    for block in reversed(earlier):
        tree = parsed(textwrap.dedent(block))
        if tree is None or _defines(block, name):
            continue
        if all(isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef) for node in tree.body):
            names = [node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
            if not names or any(helper in code and not _defines(code, helper) for helper in names):
                code = f"{textwrap.dedent(block)}\n{code}"
    return code


def _opens_program(prompt: str, name: str) -> bool:
    """Whether the prompt is Python that ends with the start of the entry point."""
    return f"def {name}" in prompt and (parsed(prompt) or parsed(_continued(prompt, "pass"))) is not None


def _is_body(text: str, opening: str) -> bool:
    return "return" in text and "```" not in text and parsed(_continued(opening, text)) is not None


def _continued(opening: str, body: str) -> str:
    """A bare function body, joined to the signature that ends the prompt."""
    head = opening.rstrip() + "\n"
    indent = (re.findall(r"^([ \t]*)def ", head, re.MULTILINE) or [""])[-1] + "    "
    first = body.lstrip("\n")
    # The first line of a reply often loses its indentation while the others keep theirs.
    attempts = [body] * first.startswith((" ", "\t")) + [textwrap.indent(textwrap.dedent(body), indent)]
    attempts.append(indent + first.lstrip())
    # A base model goes on past the function, until it is cut off.
    attempts += [re.split(r"\n(?=\S)", attempt, maxsplit=1)[0] for attempt in attempts]
    return next((head + attempt for attempt in attempts if parsed(head + attempt) is not None), head + body)


def _joined(opening: str, code: str, name: str | None) -> str:
    """A whole definition after the prompt, which may hold imports and helpers that it relies on."""
    if not opening or not _defines(code, name) or "__future__" in code or code.startswith(opening.rstrip()):
        return code
    return f"{opening if parsed(opening) is not None else _continued(opening, 'pass')}\n{code}"
