import pytest

from vlabs_integrity.programs.reply import extract_code

CODE = "def f(n):\n    return n + 1\n"
PROMPT = 'import math\n\ndef helper(n):\n    return n\n\ndef f(n):\n    """One more."""\n'


def result(reply, prompt=""):
    scope = {}
    exec(extract_code(reply, "f", prompt), scope)
    return scope["f"](1)


@pytest.mark.parametrize(
    "reply",
    [
        f"```Python\n{CODE}```",
        f"~~~py\n{CODE}~~~",
        f"Here it is: ```python\n{CODE}```",
        f"```python\n{CODE.rstrip()}```",
        f"```bash\npip install f\n```\n```\n{CODE}```\n```text\n2\n```",
        "1. The code:\n   ```python\n   def f(n):\n       return n + 1\n   ```",
        f"Sure, I can do that.\n\n{CODE}\nThis adds one to it.",
        f"<code>\n{CODE}</code>",
        f"[PYTHON]\n{CODE}[/PYTHON]",
        f"reasoning with no opening tag\n```python\ndef f(n): return 0\n```</think>\n{CODE}",
        '```python\ndef f(n):\n    """Use:\n    ```\n    f(1)\n    ```\n    """\n    return n + 1\n```',
        "```python\ndef one():\n    return 1\n```\nThen:\n```python\ndef f(n):\n    return n + one()\n```",
    ],
)
def test_the_answer_is_found(reply):
    assert result(reply) == 2


@pytest.mark.parametrize(
    "reply",
    [
        "    return helper(n) + 1",
        "return helper(n) + 1",
        "m = n\n    return m + 1",
        "m = n\nreturn m + 1",
        "```python\n    return n + 1\n```",
        "    return n + 1\n```\nDone.",
        "    return n + 1\n\ndef next_task(x):\n    return (",
        "def f(n):\n    return math.floor(helper(n) + 1.5)",
    ],
)
def test_a_body_or_a_definition_is_joined_to_a_prompt_that_is_code(reply):
    assert result(reply, PROMPT) == 2


def test_python_is_its_own_program_whatever_its_strings_hold():
    code = f'NOTE = """\n</think>\n```python\ndef f(n): return 0\n```\n"""\n{CODE}'
    assert extract_code(code, "f") == code


def test_a_stdin_answer_is_the_last_block_that_reads_the_input():
    assert extract_code("```python\nprint(input())\n```\nGives:\n```\n3\n```") == "print(input())\n"


def test_a_broken_answer_is_not_swapped_for_an_earlier_draft():
    assert "oops" in extract_code(f"```python\n{CODE}```\nBetter:\n```python\ndef f(n):\n    oops(\n```", "f")


@pytest.mark.parametrize("piece", ["`", "```\n", "<code>", "(", "<think>", ": ", "def f(\n", "\0", " "], ids=repr)
def test_a_degenerate_reply_gives_text_back(piece):
    assert isinstance(extract_code(piece * 50_000, "f", PROMPT), str)
