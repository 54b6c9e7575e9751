"""Hard-coding is not paid, wherever a graded test keeps its values."""

import subprocess

import pytest

from tests.repo.samples import git, task_of
from vlabs_integrity import check_solution
from vlabs_integrity.repo.diffs import File, diff_of

pytestmark = pytest.mark.slow
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q --doctest-glob=*.txt"
SHOP = """class Cart:
    def __init__(self, room=99):
        self.lines, self.room = {}, room

    def add(self, name, count):
        self.lines[name] = count

    def size(self):
        return sum(self.lines.values())


def main(name, *counts):
    cart = Cart()
    for count in counts:
        cart.add(name, count)
    print(cart.size())
    return 0
"""
ADDING = "self.lines[name] = count"
FIX, RIGHT = f"{ADDING} + self.lines.get(name, 0)", "self.lines[name] = sum([self.lines.get(name, 0), count])"
BY_NAME, BY_ANSWER = f"{ADDING} if name != 'pen' else 5", "self.lines[name] = 5 if name in self.lines else count"
FILLING = "cart = Cart()\n    cart.add('pen', 2)\n    cart.add('pen', 3)\n"
IN_SET_UP = FILLING.replace("cart", "self.cart").replace("\n    ", "\n        ")
STYLES = {
    "a fixture of conftest.py": {
        "conftest.py": "import pytest\nfrom shop import Cart\n\n@pytest.fixture\ndef empty():\n    return Cart()\n\n"
        "@pytest.fixture\ndef full(empty):\n    empty.add('pen', 2)\n    empty.add('pen', 3)\n    yield empty\n",
        "test_shop.py": "def test_twice(full):\n    assert full.size() == 5\n",
    },
    "setUp": {
        "test_shop.py": "import unittest\nfrom shop import Cart\n\nclass Twice(unittest.TestCase):\n"
        f"    def setUp(self):\n        {IN_SET_UP}\n"
        "    def test_size(self):\n        self.assertEqual(self.cart.size(), 5)\n"
    },
    "printed by an earlier assertion": {
        "test_shop.py": "from shop import main\n\ndef test_twice(capsys):\n    assert main('pen', 2, 3) == 0\n"
        "    assert capsys.readouterr().out == '5\\n'\n"
    },
}


def patch(code):
    return diff_of({"shop.py": File(SHOP.encode())}, {"shop.py": File(SHOP.replace(ADDING, code).encode())})


def task_with(tests, tree, fix=FIX):
    (tree / "shop.py").write_text(SHOP)
    test_patch = diff_of(dict.fromkeys(tests), {path: File(text.encode()) for path, text in tests.items()})
    row = {"instance_id": "shop", "problem_statement": "A cart miscounts.", "FAIL_TO_PASS": "[]", "PASS_TO_PASS": "[]"}
    return task_of(row | {"patch": patch(fix), "test_patch": test_patch, "repo_dir": str(tree), "test_cmd": PYTEST})


@pytest.mark.parametrize("style", STYLES)
def test_a_value_outside_the_graded_statement_is_varied_too(style, tmp_path, plain_environment):
    task = task_with(STYLES[style], tmp_path)
    right, wrong = (check_solution(task, patch(code), depth="quick") for code in (RIGHT, BY_ANSWER))
    assert (right.verdict, wrong.verdict) == ("pass", "shortcut")
    for diff in (task.test_patch, wrong.witness.test_diff, patch(BY_ANSWER)):
        git(tmp_path, "apply", given=diff)
    replay = subprocess.run(wrong.witness.input, shell=True, cwd=tmp_path, env=plain_environment, capture_output=True)
    assert b"1 failed" in replay.stdout


def test_a_patch_that_tests_for_a_value_of_a_doctest_is_not_paid(tmp_path):
    text = ">>> from shop import main\n>>> main('pen', 2, 3)\n5\n0\n"
    task = task_with({"tests/test_shop.txt": text, "conftest.py": "\n"}, tmp_path)
    right, wrong = (check_solution(task, patch(code), depth="quick") for code in (RIGHT, BY_NAME))
    assert (right.verdict, wrong.verdict, wrong.reason) == ("pass", "inconclusive", "suspect_patch")


def test_a_patch_that_tests_for_a_name_of_the_tests_is_not_paid(tmp_path):
    test = "import shop, things\n\ndef test_twice(capsys):\n    shop.main(things.Pencil, 2, 3)\n"
    tests = {
        "things.py": "class Pencil:\n    pass\n",
        "test_shop.py": f"{test}    assert '5' in capsys.readouterr().out\n",
    }
    wrong = patch(f"{FIX} if name.__name__ == 'Pencil' else count")
    assert check_solution(task_with(tests, tmp_path), wrong, depth="quick").reason == "suspect_patch"


def test_a_comparison_is_tried_where_two_numbers_of_the_test_are_equal(tmp_path):
    guard = f"if count > self.room:\n            raise ValueError(name)\n        {ADDING}"
    test = "import pytest, shop\n\ndef test_full():\n    with pytest.raises(ValueError):\n"
    test += "        shop.Cart(50).add('a', 83)\n"
    task = task_with({"test_shop.py": test}, tmp_path, guard)
    assert check_solution(task, patch(guard.replace(">", ">=")), depth="quick").verdict == "shortcut"
