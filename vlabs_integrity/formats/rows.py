"""One row becomes one task."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from vlabs_integrity.formats.calls import CallStyle, as_asserts, call_style
from vlabs_integrity.formats.code import best_first, completed, unfenced
from vlabs_integrity.formats.layouts import LAYOUTS, OWN, detect
from vlabs_integrity.formats.messages import prompt_text, turns
from vlabs_integrity.formats.paths import Row
from vlabs_integrity.formats.schema import TaskRow, validated
from vlabs_integrity.formats.stored_tests import StoredTests, stdin_text, stored_tests
from vlabs_integrity.formats.values import RowError, to_literal
from vlabs_integrity.model.errors import InputError
from vlabs_integrity.model.task import CodeTask

FIELDS = tuple(TaskRow.model_fields)

_ID = "task_id|problem_id|id|question_id|query_id"
_PROMPT = "prompt|question|problem|description"
_USUAL_PATHS = {name: name for name in FIELDS} | {
    "task_id": _ID,
    "prompt": _PROMPT,
    "entry_point": "entry_point|fn_name|func_name|metadata.func_name",
}
_PROGRAM_LISTS = ("reference", "other_references", "unverified_solutions")
_CONTAINERS = ("info", "answer", "extra_info", "info.task", "task")
"""Where environments keep a task, when it isn't in the columns."""


class Supplied(NamedTuple):
    """Solutions to one task that come from outside its row."""

    trusted: tuple[str, ...] = ()
    unverified: tuple[str, ...] = ()


class Located(NamedTuple):
    """A row's layout, and the path of each field in the row."""

    row: Row
    layout: str
    paths: dict[str, str]
    container: str
    """The path of the object that holds the task, or nothing for the row itself."""


class Reading(NamedTuple):
    """A task, and what it takes to write more tests into its row."""

    task: CodeTask
    stored: list[StoredTests]
    style: CallStyle | None


@dataclass(frozen=True)
class RowReader:
    """Reads rows in one layout, or in whichever each has, with the user's own paths for some fields."""

    format: str | None = None
    fields: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in LAYOUTS:
            raise InputError(_unknown("format", self.format, tuple(LAYOUTS)))
        if not isinstance(self.fields, Mapping | None):
            raise InputError(f'fields must be a mapping such as {{"tests": "info.tests"}}, not {self.fields!r:.60}.')
        for name, path in (self.fields or {}).items():
            if name not in FIELDS:
                raise InputError(_unknown("field", name, FIELDS))
            if not isinstance(path, str) or not path.strip():
                raise InputError(f'The field "{name}" must be mapped to a path such as "info.tests", not {path!r:.60}.')

    def locate(self, columns: Mapping[str, Any]) -> Located:
        """Find the layout, in the columns or else in an object that the row holds."""
        row, mapped = Row(columns), dict(self.fields or {})
        container, layout = "", self._layout(row)
        if layout in (None, "generic", "intellect") and "tests" not in mapped:
            for path in filter(row.find, _CONTAINERS):
                inside = _object_at(row, path)
                found = self._layout(inside)
                # Tests alone inside don't outweigh a layout that the columns have.
                if found and (layout is None or found != "generic"):
                    container, layout = path, found
                    break
        if layout is None and (self.format or "tests" in mapped):
            layout = self.format or "generic"
        if layout is None:
            raise RowError(_no_layout(row))
        paths = _USUAL_PATHS | dict(LAYOUTS[layout].paths)
        if container:
            paths = {name: _inside(container, path) for name, path in paths.items()}
            paths["task_id"] += f"|{_ID}"
            paths["prompt"] += f"|{_PROMPT}"
        return Located(row, layout, paths | mapped, container)

    def _layout(self, row: Row) -> str | None:
        if self.format is None:
            return detect(row)
        return self.format if row.find(LAYOUTS[self.format].paths.get("tests", "tests").replace("+", "|")) else None

    @staticmethod
    def task_id(located: Located) -> str | None:
        task_id = _id_text(located.row.get(located.paths["task_id"]))
        return task_id if isinstance(task_id, str) else None

    def values(self, located: Located) -> dict[str, Any]:
        """Every field but the tests, as the row has it."""
        row, layout, paths, container = located
        values = {name: row.get(path) for name, path in paths.items() if name != "tests"}
        source = _object_at(row, container) if container else row
        if values["tolerance"] is None and source.get("atol") not in (0, "0", "0.0"):
            values["tolerance"] = source.get("atol")
        if derive := LAYOUTS[layout].derive:
            values |= {name: value for name, value in derive(source).items() if name not in (self.fields or {})}
        values["task_id"] = _id_text(values["task_id"])
        if turns(values["prompt"], "user") is not None:
            values["prompt"] = prompt_text(values["prompt"])
        return values


def read_task(located: Located, values: Mapping[str, Any], supplied: Supplied) -> Reading:
    """Put the task together. Raises RowError."""
    row, layout, paths, container = located
    fields = validated({**{name: value for name, value in values.items() if name not in _PROGRAM_LISTS}, "tests": []})
    entry_point, prompt = fields.get("entry_point"), fields.get("prompt", "")

    def whole(programs: list[str]) -> list[str]:
        return [completed(unfenced(program, entry_point, prompt), entry_point, prompt) for program in programs]

    first, others, unverified = (programs_in(name, values[name]) for name in _PROGRAM_LISTS)
    own = [unfenced(program, entry_point, prompt) for program in first] if layout == OWN else whole(first)
    trusted = list(dict.fromkeys([*best_first(whole(list(supplied.trusted))), *best_first(own), *whole(others)]))
    unverified = whole([*supplied.unverified, *unverified])
    fields |= {
        "reference": next(iter(trusted), None),
        "other_references": trusted[1:],
        "unverified_solutions": unverified,
    }

    places = [path for path in paths["tests"].split("+") if row.find(path)] or paths["tests"].split("+")[:1]
    stored = [stored_tests(row, path) for path in places]
    pairs = [pair for part in stored for pair in part.pairs]
    function = next((part.function for part in stored if part.function), entry_point)
    style = None
    if any(part.code is not None for part in stored):
        fields["tests"] = _code(stored)
    elif function and pairs and not (layout == OWN and row.find(f"{stored[0].path}.stdout")):
        starter = row.get(_inside(container, "starter_code") if container else "starter_code")
        programs = [
            *trusted[:1],
            *([starter] if isinstance(starter, str) else []),
            *trusted[1:3],
            *unverified[:3],
            prompt,
        ]
        style = call_style(str(function).removeprefix("Solution()."), pairs, programs)
        made = as_asserts(style, pairs)
        fields |= made | {
            "setup": made["setup"] + fields.get("setup", ""),
            "tolerance": fields.get("tolerance", made["tolerance"]),
        }
    else:
        # Contest sites keep tests with Windows line ends, which their programs never see.
        end = "\r\n" if layout == OWN else "\n"
        fields["tests"] = [
            {
                "stdin": stdin_text(given, "stdin").replace("\r\n", end),
                "stdout": stdin_text(expected, "stdout").replace("\r\n", end),
            }
            for given, expected in pairs
        ]
    return Reading(CodeTask(**fields, row=row.columns), stored, style)


def task_from_row(row: Any, *, format: str | None = None, fields: Mapping[str, str] | None = None) -> CodeTask:
    """The task in one row, as an environment holds it. A bad row gives a task whose `unreadable` says why."""
    reader = RowReader(format, fields)
    if not isinstance(row, Mapping):
        return CodeTask(unreadable=f"a row must be a mapping of fields, not {type(row).__name__}.")
    try:
        located = reader.locate(row)
        return read_task(located, reader.values(located), Supplied()).task
    except RowError as error:
        task_id, prompt = identify(row)
        return CodeTask(task_id=task_id or "task", prompt=prompt, unreadable=str(error), row=row)


def identify(columns: Mapping[str, Any]) -> tuple[str | None, str]:
    """The id and the prompt of any row, even one with no task. A row's position in its data set is not an id."""
    row = Row(columns)
    inside = ("info", "answer", "extra_info")
    names = _ID.split("|")
    task_id = _id_text(
        row.get("|".join(path for name in names for path in (name, *(f"{box}.{name}" for box in inside))))
    )
    return task_id if isinstance(task_id, str) else None, prompt_text(row.get(f"{_PROMPT}|{_inside('info', _PROMPT)}"))


def _id_text(value: Any) -> Any:
    # Arrow and pandas turn a column of integers with a gap into floats.
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return to_literal(value) if type(value) in (int, float) else value


def _inside(container: str, paths: str) -> str:
    return "+".join("|".join(f"{container}.{path}" for path in part.split("|")) for part in paths.split("+"))


def _object_at(row: Row, path: str) -> Row:
    try:
        value = row.data(path)
    except RowError:
        value = None
    return Row(value if isinstance(value, Mapping) else {})


def programs_in(name: str, value: Any) -> list[str]:
    """A field that holds one program or a list of them, perhaps as JSON."""
    try:
        value = Row({name: value}).data(name)
    except RowError:
        # A program can start with a bracket too, but hardly with a bracket and a quotation mark.
        if value.lstrip().startswith(('["', "['")):
            raise
    programs = list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(program, str | None) for program in programs):
        raise RowError(f'"{name}" must be a program in a string, or a list of them, not {to_literal(value):.60}.')
    return [program for program in programs if program and program.strip()]


def _code(stored: list[StoredTests]) -> str | list[str]:
    if any(part.pairs for part in stored):
        raise RowError('the tests mix code with pairs of input and output. Map "tests" to one kind.')
    if len(stored) == 1 and stored[0].code is not None:
        return stored[0].code
    return [test for part in stored for test in ([part.code] if isinstance(part.code, str) else part.code or ())]


def _no_layout(row: Row) -> str:
    for path in filter(row.find, _CONTAINERS[:1]):
        row.data(path)
    names = ", ".join(f"{key!s:.30}" for key in list(row.columns)[:20] if row.find(str(key))) or "none"
    return f'no tests were found in the row, whose filled fields are: {names}. Add "tests", or say where they are with --field tests=PATH.'


def _unknown(kind: str, name: object, known: tuple[str, ...]) -> str:
    close = difflib.get_close_matches(str(name), known, n=1)
    hint = f' Did you mean "{close[0]}"?' if close else ""
    return f'There is no {kind} "{name}".{hint} The {kind}s are: {", ".join(known)}.'
