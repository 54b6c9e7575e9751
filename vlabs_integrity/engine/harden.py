"""Adds the fewest small tests that refuse a task's survivors and cheats, and that cover the edges of its domain."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace

from vlabs_integrity.compare.reading import check_function
from vlabs_integrity.engine.asserts import write_test
from vlabs_integrity.engine.audit import audit
from vlabs_integrity.engine.bench import Bench, Match, run_cases
from vlabs_integrity.engine.choice import choose_cases
from vlabs_integrity.engine.ground import Ground
from vlabs_integrity.engine.provided import failure_on_provided
from vlabs_integrity.engine.retry import persistently
from vlabs_integrity.engine.study import conduct
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.hardening import AddedCall, Hardening
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.task import CodeTask, StdinTest, assertions, stdin_tests
from vlabs_integrity.model.values import Call
from vlabs_integrity.programs.source import parsed, unix_lines
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.sandbox.runner import Runner

_DEPTH = 4
"""Hardening looks at this many times the inputs and mutants of an audit, so that another seed finds little more."""
_ROUNDS = 2


def harden(task: CodeTask, options: Options) -> Hardening:
    """The task with tests added. One that can't be audited comes back as it is."""
    before = after = audit(task, options)
    hardened, calls, count = task, [], 0
    deep = replace(options, max_inputs=_DEPTH * options.max_inputs, max_mutants=_DEPTH * options.max_mutants)
    # The second round is for anything that the audit of the result still finds.
    for round_ in range(_ROUNDS):
        if not after.auditable or (round_ and not after.findings):
            break
        try:
            ground, cases = persistently(lambda: _new_cases(hardened, options if round_ else deep, not round_))  # noqa: B023
        except MissingEvidenceError:
            break
        candidate = _with_tests(hardened, ground, cases)
        report = audit(candidate, options)
        if not cases or not report.auditable:
            break
        hardened, after, count = candidate, report, count + len(cases)
        calls += [_added_call(ground, case) for case in cases if ground.stage.entry]
    return Hardening(task=hardened, n_added=count, calls=tuple(calls), before=before, after=after)


def _new_cases(task: CodeTask, options: Options, edges: bool) -> tuple[Ground, list[Case]]:
    study = conduct(task, options)
    with Bench(study.ground) as bench:
        return study.ground, _agreed_by_all(bench, choose_cases(bench, study, edges=edges))


def _agreed_by_all(bench: Bench, cases: list[Case]) -> list[Case]:
    """The search asks only a few of the other references. An added test must pass on every one that is any good."""
    ground = bench.ground
    for source in map(unix_lines, ground.task.other_references):
        if cases and source not in (ground.reference, *ground.other_references) and parsed(source):
            with Runner(source, ground.stage, ground.options) as other:
                matches = bench.judge(cases, run_cases(other, cases, ground.options.max_steps))
                if set(matches) != {Match.SAME} and failure_on_provided(bench, other) is None:
                    cases = [case for case, match in zip(cases, matches, strict=True) if match is Match.SAME]
    return cases


def _added_call(ground: Ground, case: Case) -> AddedCall:
    assert isinstance(case.input, Call)
    arguments, keywords = case.input
    expected = case.expected.value[0] if ground.stage.in_place and case.expected.returned else case.expected.value
    return AddedCall(
        statement=write_test(ground, case) or "", arguments=arguments, keywords=keywords, expected=expected
    )


def _with_tests(task: CodeTask, ground: Ground, cases: Sequence[Case]) -> CodeTask:
    if ground.stage.entry is None:
        added = [StdinTest(str(case.input), case.expected.value) for case in cases]
        hardened = replace(task, tests=[*stdin_tests(task), *added])
    elif isinstance(task.tests, str):
        hardened = replace(task, tests=_longer_code(task.tests, ground, cases))
    else:
        hardened = replace(task, tests=[*assertions(task), *(write_test(ground, case) or "" for case in cases)])
    return hardened


def _longer_code(code: str, ground: Ground, cases: Sequence[Case]) -> str:
    """Test code with the new tests where whatever runs the old ones will find them."""
    code = unix_lines(code)
    tree, lines = parsed(code), code.split("\n")
    check = check_function(tree) if tree else None
    tests = "\n".join(write_test(ground, case, check.args.args[0].arg if check else None) or "" for case in cases)
    if check is not None and check.body[0].lineno > check.lineno:
        indent = lines[check.body[0].lineno - 1][: check.body[0].col_offset]
        lines.insert(check.end_lineno or 0, textwrap.indent(tests, indent))
        return "\n".join(lines)
    if check is not None:
        tests = "\n".join(write_test(ground, case) or "" for case in cases)
    names = [getattr(node, "name", "") for node in (tree.body if tree else ())]
    suffix = f"_{len(names)}" * any("hardened" in name.lower() for name in names)
    root = (ground.stage.entry or "").partition(".")[0].partition("(")[0]
    imported = f"from solution import {root}\n" * ("import solution" in code)
    if "unittest" in code and "TestCase" in code:
        base = "unittest.TestCase" if "unittest.TestCase" in code else "TestCase"
        tests = (
            f"\n\nclass TestHardened{suffix}({base}):\n    def test_hardened(self):\n{_indented(imported + tests, 8)}"
        )
    elif any(name.lower().startswith("test") for name in names):
        tests = f"\n\ndef test_hardened{suffix}():\n{_indented(imported + tests, 4)}"
    main = next((at for at, line in enumerate(lines) if line.startswith(("if __name__", "unittest.main("))), None)
    if main is None:
        return f"{code.rstrip()}\n{tests}\n"
    return "\n".join(["\n".join(lines[:main]).rstrip(), tests, "", "", *lines[main:]])


def _indented(code: str, width: int) -> str:
    return textwrap.indent(code, " " * width)
