import dataclasses
import math

import pytest

from vlabs_integrity import CodeTask, Options, audit_task
from vlabs_integrity.model.task import digest


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("n_isomorphic", 0, ValueError),
        ("n_isomorphic", True, TypeError),
        ("n_isomorphic", 2.5, TypeError),
        ("max_inputs", -1, ValueError),
        ("max_mutants", "many", TypeError),
        ("weak_threshold", 1.5, ValueError),
        ("weak_threshold", math.nan, ValueError),
        ("penalize_gap", -0.1, ValueError),
        ("penalize_gap", math.inf, ValueError),
        ("penalize_gap", math.nan, ValueError),
        ("seed", "0", TypeError),
        ("shown_tests", "some", ValueError),
        ("cpu_seconds", 0, ValueError),
        ("memory_mb", 1, ValueError),
        ("isolation", "docker", ValueError),
        ("isolation", "external", ValueError),
        ("sandbox_command", " ", ValueError),
        ("reply_template", "no place for it", ValueError),
    ],
)
def test_a_wrong_option_is_named(name, value, error):
    with pytest.raises(error, match=name):
        Options(**{name: value})


def test_isolation_below_the_required_level_is_refused():
    with pytest.raises(ValueError, match="below require_isolation"):
        Options(isolation="process", require_isolation="confined")


def test_an_unknown_option_is_named_with_the_known_ones():
    with pytest.raises(TypeError, match=r"'n_isomorphc'.*n_isomorphic"):
        audit_task(CodeTask(), n_isomorphc=3)


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"tests": [{"stdin": "1"}]}, r'tests\[0\] has no "stdout"'),
        ({"tests": ["assert f()", 3]}, r"tests\[0\]"),
        ({"reference": 3}, "reference"),
        ({"other_references": "def f(): pass"}, "other_references"),
        ({"tolerance": -1}, "tolerance"),
        ({"shown": -1}, "shown"),
    ],
)
def test_a_wrong_task_field_is_named(fields, place):
    with pytest.raises((TypeError, ValueError), match=place):
        CodeTask(**fields)


def test_tasks_are_frozen_and_the_row_is_no_part_of_their_identity():
    first, second = (CodeTask(task_id=7, tests=["assert f()"], row={"n": n}) for n in (1, 2))
    assert (first, hash(first), digest(first), first.task_id) == (second, hash(second), digest(second), "7")
    assert digest(dataclasses.replace(first, shown=0)) != digest(first)
    with pytest.raises(dataclasses.FrozenInstanceError):
        first.prompt = "other"
