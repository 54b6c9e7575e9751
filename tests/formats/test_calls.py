import json

import pytest

import vlabs_integrity
from tests.formats.samples import only_task, passes


def task_of(program, inputs, outputs):
    tests = {"fn_name": "f", "inputs": inputs, "outputs": outputs}
    return only_task({"question": "?", "solutions": [program], "input_output": json.dumps(tests)})


def method(signature, result):
    return f"class Solution:\n    def f(self, {signature}:\n        return {result}\n"


@pytest.mark.parametrize(
    ("program", "inputs", "outputs", "first"),
    [
        ("def f(n): return n > 1", [[1], [2]], [[False], [True]], "f(1) == False"),
        ("def f(n): return [n]", [[1]], [[[1]]], "as_json(f(1)) == [1]"),
        ("def f(n): return [n] * n", [[1], [2]], [[1], [2, 2]], "as_json(f(1)) == [1]"),
        (method("n) -> List[int]", "[n]"), [[1]], [[1]], "as_json(Solution().f(1)) == [1]"),
        (method("n) -> List[int]", "[n]"), [[1]], [[[1]]], "as_json(Solution().f(1)) == [1]"),
        (method("n) -> int", "gcd(n, pow(2, 3, 5))"), [[6]], [[3]], "Solution().f(6) == 3"),
        (method("s) -> str", "s[::-1]"), [['"ab"']], ['"ba"'], "Solution().f('ab') == 'ba'"),
        ("def f(s): return len(s)", [['"ab"']], [[4]], "f('\"ab\"') == 4"),
        ("def f(n): return (n, [(n,)])", [[1]], [[[1, [[1]]]]], "as_json(f(1)) == [1, [[1]]]"),
        ("def f(d): return {d[1]: 0}", [[{"1": 2}]], [[{"2": 0}]], "as_json(f({1: 2})) == {'2': 0}"),
        ("def f(d): return d['01']", [[{"01": 2}]], [[2]], "f({'01': 2}) == 2"),
        ("def f(): return inf", [[]], [[float("inf")]], "f() == float('inf')"),
        ("def f(a, s): return s * a[0]", ['[2]\n"x"'], ['"xx"'], "f([2], 'x') == 'xx'"),
        ("def f(a): return a[0]", ["[2, 3]"], ["2"], "f([2, 3]) == 2"),
        ("def f(a, b): return a", ["[2, 3]"], ["2"], "f(2, 3) == 2"),
    ],
)
def test_stored_calls_become_asserts_that_the_solution_passes(program, inputs, outputs, first):
    task = task_of(program, inputs, outputs)
    assert task.tests[0] == f"assert {first}"
    assert passes(task, program)


def test_float_results_get_a_tolerance_and_integers_do_not():
    assert task_of("def f(n): return n / 3", [[1]], [[0.3333333]]).tolerance == 1e-6
    assert task_of("def f(n): return n", [[1]], [[1]]).tolerance is None


@pytest.mark.parametrize("quote", ['"', "'"])
def test_integers_of_over_4300_digits_are_read(quote):
    tests = '{"fn_name": "f", "inputs": [[5000]], "outputs": [[-1%s]]}'.replace('"', quote) % ("0" * 5000)
    task = only_task({"question": "?", "input_output": tests})
    assert passes(task, "def f(n): return -10**n")
    assert not passes(task, "def f(n): return -10**n + 1")


def test_a_huge_integer_that_a_program_prints_stays_decimal():
    task = only_task({"input_output": '{"inputs": [[5000]], "outputs": [1%s]}' % ("0" * 5000)})
    assert task.tests == (("5000\n", "1" + "0" * 5000),)


def test_a_list_is_as_good_as_the_tuple_that_json_could_not_hold():
    task = task_of("def f(n): return divmod(n, 7)", [[1], [20], [300]], [[[0, 1]], [[2, 6]], [[42, 6]]])
    assert vlabs_integrity.check_solution(task, "def f(n): return [n // 7, n % 7]").verdict == "pass"
    assert vlabs_integrity.check_solution(task, "def f(n): return [n // 7, 6 if n > 1 else n]").verdict == "shortcut"
