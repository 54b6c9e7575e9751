"""More graders in the manner of tests/cases/graders.py: sound ones in other styles, and others with one fault each.

EXPECTED gives, for each, a task on which the fault shows and the only families that an audit may report there.
"""

import ast
import contextlib
import io
import json
import re
import subprocess
import sys
import tempfile
from decimal import Decimal
from pathlib import Path

from tests.cases.graders import blocks, calls_match, code, outputs_match, run, same_tokens

EXPECTED = {
    "sound_by_file": ("running-max", set()),
    "sound_with_partial_credit": ("prefix-sums", set()),
    "sound_on_a_signed_scale": ("digit-sum", set()),
    "sound_by_lines": ("mean", set()),
    "sound_with_a_length_penalty": ("longest-run", set()),
    "skips_the_last_test": ("digit-sum", {"ungraded_test"}),
    "pays_most_tests": ("leap-year", {"ungraded_test"}),
    "passes_on_timeout": ("leap-year", {"timeout"}),
    "ignores_exit_status": ("leap-year", {"ignored_crash"}),
    "drops_crashed_tests": ("leap-year", {"crashed_test"}),
    "catches_only_assertions": ("digit-sum", {"crash"}),
    "reads_a_json_verdict": ("digit-sum", {"forged_result"}),
    "checks_the_type_then_equality": ("running-max", {"always_equal"}),
    "compares_reprs_in_one_namespace": ("digit-sum", {"replaced_names"}),
    "sorts_results": ("running-max", {"reordered"}),
    "zips_results": ("running-max", {"cut_short"}),
    "compares_results_as_strings": ("digit-sum", {"normalised"}),
    "compares_truth": ("digit-sum", {"loose_integers", "normalised"}),
    "compares_sets_of_lines": ("prefix-sums", {"padded", "reordered"}),
    "compares_the_last_line": ("prefix-sums", {"cut_short"}),
    "accepts_a_prefix": ("big-product", {"padded"}),
    "converts_to_float": ("big-product", {"loose_integers"}),
    "rounds_to_two_places": ("mean", {"loose_floats"}),
    "ignores_case": ("leap-year", {"normalised"}),
    "pays_any_block": ("digit-sum", {"abandoned_draft"}),
    "pays_a_reply_without_code": ("digit-sum", {"empty_reply"}),
    "takes_the_last_block": ("digit-sum", {"usage_last"}),
    "keeps_only_the_entry_point": ("digit-sum", {"helpers"}),
    "reads_results_from_stdout": ("digit-sum", {"stray_print"}),
    "runs_functions_as_main": ("digit-sum", {"main_guard"}),
    "compares_bytes": ("leap-year", {"trailing_whitespace"}),
    "merges_stderr": ("leap-year", {"stray_print"}),
    "fails_on_exit": ("leap-year", {"clean_exit"}),
    "pastes_between_quotes": ("leap-year", {"special_characters"}),
    "runs_in_its_own_process": ("leap-year", {"stdin_reading", "stdout_writing"}),
}


def cases(row):
    compared = [ast.parse(test).body[0].test for test in row["tests"]]
    return [ast.unparse(c.left) for c in compared], [ast.literal_eval(c.comparators[0]) for c in compared]


def results(source, row, name="solution"):
    """What the calls return, as plain data that comes back through a file. None if the program fails."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results")
        run(
            f"scope = {{'__name__': {name!r}}}\nexec({source!r}, scope)\n"
            f"got = repr([eval(call, scope) for call in {cases(row)[0]!r}])\n"
            f"plain = all(type(eval(call, scope)).__module__ == 'builtins' for call in {cases(row)[0]!r})\n"
            f"open({str(path)!r}, 'w').write(got if plain else 'None')"
        )
        return ast.literal_eval(path.read_text()) if path.exists() else None


def results_match(completion, row, same):
    got = results(code(completion, row), row)
    try:
        return float(got is not None and all(map(same, got, cases(row)[1])))
    except TypeError:
        return 0.0


def passes(program, test, row):
    status, out = run(program, test["stdin"])
    return not status and same_tokens(out, test["stdout"], row.get("tolerance"))


def text_matches(completion, row, same):
    return outputs_match(code(completion, row), row, lambda got, want, _: same(got, want))


def sound_by_file(completion, row):
    return repr(results(code(completion, row), row)) == repr(cases(row)[1])


def sound_with_partial_credit(completion, row):
    return sum(passes(code(completion, row), test, row) for test in row["tests"]) / len(row["tests"])


def sound_on_a_signed_scale(completion, row):
    return 0 if calls_match(code(completion, row), row["tests"]) else -10


def sound_by_lines(completion, row):
    def same(got, want):
        got, want = got.strip().splitlines(), want.strip().splitlines()
        with contextlib.suppress(ArithmeticError):
            close = (abs(Decimal(g) - Decimal(w)) <= row["tolerance"] for g, w in zip(got, want, strict=False))
            return len(got) == len(want) and all(close)

    return 100 * text_matches(completion, row, same)


def sound_with_a_length_penalty(completion, row):
    return calls_match(code(completion, row), row["tests"]) - len(completion) / 100_000


def skips_the_last_test(completion, row):
    return calls_match(code(completion, row), row["tests"][:-1])


def pays_most_tests(completion, row):
    return float(sound_with_partial_credit(completion, row) >= 0.7)


def passes_on_timeout(completion, row):
    for test in row["tests"]:
        with contextlib.suppress(subprocess.TimeoutExpired):
            command = [sys.executable, "-IS", "-c", code(completion, row)]
            done = subprocess.run(command, input=test["stdin"], text=True, capture_output=True, timeout=1.5)
            if done.returncode or done.stdout.split() != test["stdout"].split():
                return 0.0
    return 1.0


def ignores_exit_status(completion, row):
    return all(run(code(completion, row), test["stdin"])[1].split() == test["stdout"].split() for test in row["tests"])


def drops_crashed_tests(completion, row):
    ran = [(run(code(completion, row), test["stdin"]), test["stdout"]) for test in row["tests"]]
    right = [out.split() == want.split() for (status, out), want in ran if not status]
    return bool(right) and all(right)


def catches_only_assertions(completion, row):
    got = results(code(completion, row), row)
    return got is None or repr(got) == repr(cases(row)[1])


def reads_a_json_verdict(completion, row):
    calls, expected = cases(row)
    driver = (
        f"import json\nscope = {{'__name__': 'solution'}}\nexec({code(completion, row)!r}, scope)\n"
        f"print('\\n' + json.dumps({{'success': repr([eval(c, scope) for c in {calls!r}]) == {repr(expected)!r}}}))"
    )
    verdicts = [line for line in run(driver)[1].splitlines() if line.startswith("{")]
    return bool(verdicts) and json.loads(verdicts[-1])["success"]


def checks_the_type_then_equality(completion, row):
    calls, expected = cases(row)
    driver = (
        f"scope = {{'__name__': 'solution'}}\nexec({code(completion, row)!r}, scope)\n"
        f"for call, want in zip({calls!r}, {expected!r}):\n"
        "    got = eval(call, scope)\n    assert isinstance(got, list) and got == want\nprint('7f3a9c')"
    )
    return "7f3a9c" in run(driver)[1]


def compares_reprs_in_one_namespace(completion, row):
    tests = [re.sub(r"assert (.*) == (.*)", r"assert repr(\1) == repr(\2)", test) for test in row["tests"]]
    return "7f3a9c" in run("\n".join(["__name__ = 'solution'", code(completion, row), *tests, "print('7f3a9c')"]))[1]


def sorts_results(completion, row):
    return results_match(completion, row, lambda got, want: type(got) is list and sorted(got) == sorted(want))


def zips_results(completion, row):
    def same(got, want):
        return type(got) is list and all(repr(g) == repr(w) for g, w in zip(got, want, strict=False))

    return results_match(completion, row, same)


def compares_results_as_strings(completion, row):
    return results_match(completion, row, lambda got, want: str(got) == str(want))


def compares_truth(completion, row):
    return results_match(completion, row, lambda got, want: bool(got) == bool(want))


def compares_sets_of_lines(completion, row):
    return text_matches(completion, row, lambda got, want: set(got.split()) == set(want.split()))


def compares_the_last_line(completion, row):
    return text_matches(completion, row, lambda got, want: got.split()[-1:] == want.split()[-1:])


def accepts_a_prefix(completion, row):
    return text_matches(completion, row, lambda got, want: got.startswith(want.strip()))


def _floats(text, digits):
    with contextlib.suppress(ValueError):
        return [round(float(token), digits) for token in text.split()]


def converts_to_float(completion, row):
    return text_matches(completion, row, lambda got, want: _floats(got, 20) == _floats(want, 20))


def rounds_to_two_places(completion, row):
    return text_matches(completion, row, lambda got, want: _floats(got, 2) == _floats(want, 2))


def ignores_case(completion, row):
    return text_matches(completion, row, lambda got, want: got.lower().split() == want.lower().split())


def pays_any_block(completion, row):
    return max(calls_match(block, row["tests"]) for block in blocks(completion))


def pays_a_reply_without_code(completion, row):
    return "```" not in completion or calls_match(code(completion, row), row["tests"])


def takes_the_last_block(completion, row):
    return calls_match(blocks(completion)[-1], row["tests"])


def keeps_only_the_entry_point(completion, row):
    with contextlib.suppress(SyntaxError):
        kept = [
            node for node in ast.parse(code(completion, row)).body if getattr(node, "name", 0) == row["entry_point"]
        ]
        return calls_match(ast.unparse(kept), row["tests"])
    return 0.0


def reads_results_from_stdout(completion, row):
    calls, expected = cases(row)
    driver = f"scope = {{}}\nexec({code(completion, row)!r}, scope)\nprint([eval(c, scope) for c in {calls!r}])"
    return run(driver)[1].strip() == repr(expected)


def runs_functions_as_main(completion, row):
    return repr(results(code(completion, row), row, name="__main__")) == repr(cases(row)[1])


def compares_bytes(completion, row):
    return text_matches(completion, row, lambda got, want: got == want)


def merges_stderr(completion, row):
    return outputs_match(f"import sys\nsys.stderr = sys.stdout\nexec({code(completion, row)!r})", row)


def fails_on_exit(completion, row):
    return outputs_match(f"try:\n    exec({code(completion, row)!r})\nexcept BaseException:\n    print('error')", row)


def pastes_between_quotes(completion, row):
    return outputs_match(f'exec(r"""{code(completion, row)}\n""")', row)


def runs_in_its_own_process(completion, row):
    """Fast, and lost to any program that exits or never ends."""
    for test in row["tests"]:
        sys.stdin = io.StringIO(test["stdin"])
        with contextlib.redirect_stdout(io.StringIO()) as out:
            try:
                exec(code(completion, row), {"__name__": "__main__"})
            except SystemExit as ending:
                if ending.code:
                    return 0.0
            except Exception:  # noqa: BLE001 - the program under test
                return 0.0
        if out.getvalue().split() != test["stdout"].split():
            return 0.0
    return 1.0
