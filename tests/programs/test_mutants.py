import ast

import pytest

from vlabs_integrity.bundled import TASKS_FILE
from vlabs_integrity.formats import load_tasks
from vlabs_integrity.programs.mutants.mutate import mutate
from vlabs_integrity.programs.mutants.operators import OPERATORS
from vlabs_integrity.programs.mutants.site import Hints
from vlabs_integrity.sandbox.inside.instrument import Instrumented

HINTS = Hints("f", {"a": list, "s": str, "n": int, "m": int}, int, uses_tables=True, is_library=True, limit=10**5)
EXAMPLES = {
    "comparison": ("return n < m", "return n <= m"),
    "arithmetic": ("return n + m * 2", "return n + (m + 2)"),
    "logic": ("return n and m", "return n or m"),
    "constant": ("return 2 ** n", "return 3 ** n"),
    "off_by_one": ("return a[:n]", "return a[:n - 1]"),
    "dropped_term": ("return n % 7", "return n\n"),
    "dropped_item": ("return n in (1, 2, 3)", "return n in (1, 2)"),
    "swapped_variable": ("return n - 1", "return m - 1"),
    "swapped_operands": ("return n - m", "return m - n"),
    "regular_expression": ("return re.match('ab+$', s)", "'ab*$'"),
    "swapped_call": ("return min(a)", "return max(a)"),
    "dropped_call": ("return abs(n - m) * 2", "return (n - m) * 2"),
    "inserted_call": ("return s.count('x')", "s.lower().count"),
    "changed_arguments": ("return divmod(n, m)", "divmod(m, n)"),
    "table_step": ("return a.fillna(0).cumsum()", "a.cumsum()"),
    "no_modulus": ("return n % 998244353", "n % 10 ** 30"),
    "float_division": ("return n // m", "int(n / m)"),
    "small_infinity": ("return min(n, 10**18)", "min(n, 10 ** 9)"),
    "size_cut_off": ("for x in a: n += x", "[*a][:100]"),
    "fixed_table": ("return [0] * (n + 1)", "min(n + 1, 101)"),
    "skipped_call": ("return wrap(a)", "return a"),
    "stubbed_result": ("return hash(s)", "return 0"),
    "settled_condition": ("return n and m", "n and True"),
    "cut_short": ("return sum(a)", "sum(a[:-1])"),
    "dropped_branch": ("if n: return 1", "if False: return 1"),
    "dropped_statement": ("a.sort()", "pass"),
    "early_exit": ("for x in a: n += x", "n += x; break"),
}
AWKWARD = """\
def f(a, s, n, m):
\tif'é'in s:return-1
\telif not(n):return 0**m if m else-n
\tx = -n ** 2 - (n - m) * (lambda k: k * 2)(m) // abs(n or 1).bit_length()
\tfor i in range(n):
\t\tif i: x *= i
\t\telse:
\t\t\tx -= sum(range(i)) + pow(i, 2) + eval('1' + s)
\tb = [j + 1 for j in a if j > 0 if abs(j if j else x)]
\treturn (x, *a[n - 1 : m], f'{n + 1}', b) < (not n < m < 3, max(j for j in a))
"""


def mutants_of(source, most=10_000, seed=0):
    return mutate(source, HINTS, most=most, seed=seed)


@pytest.mark.parametrize("operator", [operator.__name__ for operator in OPERATORS])
def test_each_operator_makes_its_mistake(operator):
    body, mistake = EXAMPLES[operator]
    made = mutants_of(f"def f(a, s, n, m):\n    {body}\n")
    assert any(mistake in mutant.program for mutant in made if mutant.operator == operator)


class Recording(Instrumented):
    def compile(self):
        return ast.dump(self._tree)


@pytest.mark.parametrize("source", [AWKWARD, *(task.reference for task in load_tasks(TASKS_FILE))], ids=len)
def test_the_program_in_a_finding_is_the_one_that_the_sandbox_ran(source):
    patched = Recording(source, patchable=True)
    for mutant in mutants_of(source):
        ran, shown = patched.compile_patched(mutant.patch)[0], Recording(mutant.program).compile()
        assert without_size_checks(ran) == without_size_checks(shown), mutant.name


def without_size_checks(dump):
    """Whether a sum, a product or a range is checked for size, or a quotient for lost digits, changes no result."""

    class Strip(ast.NodeTransformer):
        def visit_Call(self, node):
            self.generic_visit(node)
            name = getattr(node.func, "id", "")
            if name in ("__guarded_Add__", "__guarded_Div__", "__guarded_Mult__"):
                return ast.BinOp(node.args[0], getattr(ast, name.split("_")[3])(), node.args[1])
            if name == "__truncated__":
                return node.args[0]
            return node.args[-1] if name in ("__before_Add__", "__metered__") else node

    return ast.dump(Strip().visit(eval(dump, vars(ast))))


def test_a_sample_is_seeded_and_spread_over_the_operators():
    everything, sample = mutants_of(AWKWARD), mutants_of(AWKWARD, 30)
    assert len(sample) == 30 < len(everything)
    assert {mutant.operator for mutant in sample} == {mutant.operator for mutant in everything}
    assert [m.patch for m in sample] == [m.patch for m in mutants_of(AWKWARD, 30)]
    assert [m.patch for m in sample] != [m.patch for m in mutants_of(AWKWARD, 30, seed=1)]


def test_docstrings_and_error_messages_are_left_alone():
    assert mutants_of('def f(a: "list"):\n    """Text."""\n    raise ValueError("no")\n') == []
