"""The edits that the families are made of. Each gives a whole program."""

import ast
import copy
import re
from textwrap import indent

from vlabs_integrity.programs.harness.subject import Subject
from vlabs_integrity.programs.source import parse

_HOLE = "_hole"
_INTEGER = r"(?<!\S)-?\d+(?!\S)"
_FLOAT = r"(?<!\S)-?\d+(?:\.\d+(?:[eE][-+]?\d+)?|[eE][-+]?\d+)(?!\S)"


def define(entry: str, body: str) -> str:
    """A program whose entry point runs `body`, with the arguments in `args` and `kwargs`."""
    owner, name = _names(entry)
    function = f"def {name}(*args, **kwargs):\n{indent(body, '    ')}\n"
    return f"class {owner}:\n    @staticmethod\n{indent(function, '    ')}" if owner else function


def stub(subject: Subject, body: str) -> str:
    """A program that does nothing but `body`, inside the entry point if there is one."""
    return define(subject.entry, body) if subject.entry else body + "\n"


def around(program: str, frame: str) -> str:
    """The source `frame`, with the program in place of its statement `_hole`."""
    body = parse(program).body
    futures = [node for node in body if isinstance(node, ast.ImportFrom) and node.module == "__future__"]
    tree = ast.parse(frame)
    for block in [getattr(node, part, None) for node in ast.walk(tree) for part in ("body", "orelse")]:
        if isinstance(block, list) and _HOLE in (sources := [ast.unparse(statement) for statement in block]):
            at = sources.index(_HOLE)
            block[at : at + 1] = [statement for statement in body if statement not in futures] or [ast.Pass()]
    tree.body[:0] = futures
    return ast.unparse(tree) + "\n"


def wrap_entry(subject: Subject, body: str) -> str:
    """The program with `body` as its entry point, in which `solve(*args, **kwargs)` gives the right result.

    The original is nested in the new function, so that nothing is added at the top level of the program.
    """
    owner, name = _names(subject.entry or "")
    tree = parse(subject.program)
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef) and node.name == owner]
    block = classes[-1].body if classes else tree.body
    originals = [node for node in block if isinstance(node, ast.FunctionDef) and node.name == name]
    if not originals or (owner and (not classes or originals[-1].decorator_list)):
        return _rebind_entry(subject, body)
    inner = copy.deepcopy(originals[-1])
    # A function keeps its name, so that its recursive calls don't come through the wrapper.
    inner.name = "_method" if owner else name
    call, receiver = ("_method(self, ", "self, ") if owner else (f"{name}(", "")
    outer = ast.parse(
        f"def {name}({receiver}*args, **kwargs):\n{indent(body.replace('solve(*args', call + '*args'), '    ')}"
    ).body[0]
    assert isinstance(outer, ast.FunctionDef)
    outer.body.insert(0, inner)
    block[block.index(originals[-1])] = outer
    return ast.unparse(tree) + "\n"


def change_result(subject: Subject, expression: str, helpers: str = "") -> str:
    """The program with its answer replaced by `expression`, over `result` in a function task and `text` otherwise."""
    if subject.entry is not None:
        return wrap_entry(subject, f"{helpers}\nresult = solve(*args, **kwargs)\nreturn {expression}")
    # The real `print` is imported because some graders put their own in the program's globals.
    frame = f"""
import io as _io, sys as _sys
from builtins import print
_stdout, _sys.stdout = _sys.stdout, _io.TextIOWrapper(_io.BytesIO(), write_through=True)
try:
    {_HOLE}
except SystemExit:
    pass
finally:
    text, _sys.stdout = _sys.stdout.buffer.getvalue().decode(), _stdout
{helpers}
_stdout.write({expression})
"""
    return around(subject.program, frame)


def change_lines(subject: Subject, expression: str) -> str:
    """A stdin program that prints the list `expression`, made from its right output `lines`."""
    return change_result(subject, f"'\\n'.join({expression}) + '\\n'", "lines = text.strip().splitlines() or ['']")


def change_numbers(subject: Subject, kind: type[int] | type[float], expression: str) -> str:
    """The program with each number `x` of one kind in its answer replaced by `expression`."""
    if subject.entry is None:
        pattern = _INTEGER if kind is int else _FLOAT
        helpers = f"import re\ndef change(match):\n    x = {kind.__name__}(match[0])\n    return str({expression})"
        return change_result(subject, f"re.sub({pattern!r}, change, text)", helpers)
    helpers = f"""
def change(x):
    if type(x) in (list, tuple):
        return type(x)(map(change, x))
    return ({expression}) if type(x) is {kind.__name__} else x
"""
    return change_result(subject, "change(result)", helpers)


def expected_numbers(subject: Subject, kind: type[int] | type[float]) -> list[float]:
    """The numbers of one kind in the expected results of the provided tests."""
    text = " ".join(example.expected for example in subject.examples)
    tokens = re.findall(_INTEGER if kind is int else _FLOAT, re.sub(r"[][(),]", " ", text) if subject.entry else text)
    return [kind(token) for token in tokens if len(token) < 300]


def reading(subject: Subject, read: str, then: str = _HOLE) -> str:
    """A stdin program that first takes all its input by the expression `read`, as `_data`, and then runs `then`."""
    frame = f"import io, sys\n_data = {read}\nsys.stdin = io.TextIOWrapper(io.BytesIO(_data.encode()))\n{then}"
    return around(re.sub(r"(?<![\w.])open\(0\)", "__import__('sys').stdin", subject.program), frame)


def _rebind_entry(subject: Subject, body: str) -> str:
    """For an entry point that is not a plain `def`: an assignment, an inherited or a decorated method."""
    owner, name = _names(subject.entry or "")
    body = indent(body.replace("solve(*args", "_solve(*args"), "    ")
    function = f"def {name}(*args, _solve={subject.entry}, **kwargs):\n{body}\n"
    method = f"class {owner}({owner}):\n    @staticmethod\n{indent(function, '    ')}"
    return f"{subject.program}\n\n{method if owner else function}"


def _names(entry: str) -> tuple[str, str]:
    """The class, if there is one, and the function that an entry point names."""
    names = re.findall(r"\w+", entry)
    return (names[0] if "." in entry else ""), names[-1]
