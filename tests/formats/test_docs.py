import json
import re
from pathlib import Path

import pytest

from tests.formats.samples import only_task, passes
from vlabs_integrity.formats import values
from vlabs_integrity.formats.layouts import LAYOUTS
from vlabs_integrity.formats.reader import FIELDS

PAGE = (Path(__file__).parents[2] / "docs/formats.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def first_column(heading):
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n#")[0]
    return re.findall(r"^\| `([\w-]+)` \|", section, re.MULTILINE)


@pytest.mark.parametrize("example", blocks("python"), ids=range(3))
def test_the_examples_own_asserts_hold(example):
    assert "assert task" in example
    exec(example, {})


def test_the_example_row_passes_its_tests():
    task = only_task(json.loads(*blocks("json")))
    assert passes(task, task.reference)


def test_the_page_lists_every_layout_field_and_limit():
    assert first_column("Layouts") == list(LAYOUTS)
    assert first_column("Our own format") == list(FIELDS)
    for limit in (values.MAX_ROW_CHARACTERS, values.MAX_DEPTH, values.MAX_DIGITS, values.MAX_LITERAL_TOKENS):
        assert f"| {limit:,} " in PAGE
