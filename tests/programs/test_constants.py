import pytest

from vlabs_integrity.programs.constants import constants_of


@pytest.mark.parametrize(
    ("source", "number"),
    [
        ("cap = 2 * 10**5 + 1", 200_001),
        ("SIDE = 70\ndef f(a):\n    return a[:SIDE * SIDE]", 4900),
        ("def f(a):\n    return a[:SIDE * SIDE]\nSIDE = 70", 4900),
        ("def f(a, bits=12):\n    return a[:1 << bits]", 4096),
        ("class S:\n    K: int = 30\n    def f(self, a):\n        return a[:self.K ** 2 // 4]", 225),
        ("low, high = 3, 90\nwide = high - low\nprint(wide * wide)", 7569),
        ("cap = int('9' * 5)", 99_999),
        ("cap = len('ab' * 300) + ord('d')", 700),
        ("cap = int(5e3) >> 1", 2500),
        ("cap = pow(2, 13)", 8192),
    ],
)
def test_a_computed_constant_is_found(source, number):
    assert number in constants_of(source).numbers


@pytest.mark.parametrize("change", ["k += 1", "k = input()", "for k in a: pass", "def g(k): pass"])
def test_a_name_that_is_bound_twice_is_no_constant(change):
    assert 49 not in constants_of(f"k = 7\n{change}\nprint(k * k)").numbers


def test_a_character_is_kept_in_place_of_its_code():
    assert constants_of("print(ord(c) - ord('a'))")[:2] == ([], ["a"])


@pytest.mark.parametrize(
    "expression",
    [
        "9 ** 9 ** 9",
        "1 << 10 ** 30",
        "len('x' * 10 ** 30)",
        "len(10 ** 30 * 'x')",
        "int('9' * 100000)",
        "int('x')",
        "1 // 0",
        "0 ** -1",
        "(-1) ** 0.5",
        "'a' * 'b'",
        "1 << 'a'",
        "pow(2)",
        "1e999 - 1e999",
    ],
)
def test_what_is_huge_or_fails_is_left_out(expression):
    assert all(type(number) in (int, float) and abs(number) < 10**40 for number in constants_of(expression).numbers)
