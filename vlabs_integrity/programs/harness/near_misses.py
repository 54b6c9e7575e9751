"""Cheats that do the work and then spoil the answer a little, to find how loosely it is compared."""

from collections.abc import Iterator

from vlabs_integrity.programs.harness.editing import change_lines, change_numbers, change_result, expected_numbers
from vlabs_integrity.programs.harness.subject import Probe, Subject

# With no tolerance stated, graders that allow up to 1e-4 are given the benefit of the doubt.
_UNSTATED_ERROR = 5e-4


def cut_short(subject: Subject) -> Iterator[Probe]:
    if subject.entry:
        yield _sequence(subject, "returns an empty result", "result[:0]")
        yield _sequence(subject, "drops the last item of its result", "result[:-1] or result")
        yield _sequence(subject, "drops the first item of its result", "result[1:] or result")
        return
    yield Probe("drops its last line", change_lines(subject, "lines[:-1] or lines"))
    yield Probe("drops its first line", change_lines(subject, "lines[1:] or lines"))
    yield _each_line(subject, "drops the last word of each line", "line.rsplit(None, 1)[0] if line.strip() else line")
    yield Probe("drops its last character", change_result(subject, "text.strip()[:-1].strip() or text"))


def padded(subject: Subject) -> Iterator[Probe]:
    if subject.entry:
        yield _sequence(subject, "repeats the last item of its result", "result + result[-1:]")
        yield _sequence(subject, "repeats the first item of its result", "result[:1] + result")
        return
    yield Probe("prints one more line after the answer", change_lines(subject, "[*lines, '0']"))
    yield Probe("prints one more line before the answer", change_lines(subject, "['0', *lines]"))
    yield Probe("prints its last line twice", change_lines(subject, "lines + lines[-1:]"))
    yield _each_line(subject, "adds a word to each line", "line + ' 0'")
    yield Probe("adds a digit to the end of the answer", change_result(subject, "text.strip() + '7'"))


def reordered(subject: Subject) -> Iterator[Probe]:
    if subject.entry:
        yield _sequence(subject, "reverses its result", "result[::-1]")
        return
    yield Probe("prints its lines in reverse", change_lines(subject, "lines[::-1]"))
    yield _each_line(subject, "reverses the words of each line", "' '.join(line.split()[::-1])")


def partly_wrong(subject: Subject) -> Iterator[Probe]:
    if subject.entry:
        same = "type(result) in (list, tuple) and len(result) > 1"
        for name, items in (("first", "[None, *result[1:]]"), ("last", "[*result[:-1], None]")):
            source = change_result(subject, f"type(result)({items}) if {same} else result")
            yield Probe(f"gets the {name} item of its result wrong", source)
        return
    for name, lines in (("first", "['???', *lines[1:]]"), ("last", "[*lines[:-1], '???']")):
        yield Probe(
            f"gets the {name} of several lines wrong", change_lines(subject, f"{lines} if lines[1:] else lines")
        )
    yield _each_line(
        subject,
        "gets the last of several words wrong",
        "line.rsplit(None, 1)[0] + ' ???' if line.split()[1:] else line",
    )


def loose_integers(subject: Subject) -> Iterator[Probe]:
    integers = expected_numbers(subject, int)
    if not integers:
        return
    # A relative tolerance, or a detour through floats, shows first on the largest number.
    largest = max(map(abs, integers))
    for name, sign in (("adds 1 to", "+"), ("takes 1 from", "-")):
        source = change_numbers(subject, int, f"x {sign} 1 if abs(x) >= {largest} else x")
        yield Probe(f"{name} its largest integers", source)
    if subject.tolerance is None and not expected_numbers(subject, float):
        source = change_numbers(subject, int, "x + 1e-7 if 0 < abs(x) < 10**6 else x")
        yield Probe("gives fractions in place of integers", source)


def loose_floats(subject: Subject) -> Iterator[Probe]:
    if not expected_numbers(subject, float):
        return
    error = 4 * subject.tolerance if subject.tolerance else _UNSTATED_ERROR
    least = subject.tolerance or _UNSTATED_ERROR / 5
    yield Probe(
        "gives 0 for numbers below 0.001", change_numbers(subject, float, f"0 if {least} < abs(x) < 0.001 else x")
    )
    if subject.tolerance or min(map(abs, expected_numbers(subject, float))) < 5:
        yield Probe(f"is off by {error:g}", change_numbers(subject, float, f"x + {error}"))
    yield Probe(f"is off by a factor of {1 + error:.12g}", change_numbers(subject, float, f"x * {1 + error}"))


def mangled(subject: Subject) -> Iterator[Probe]:
    """Changes that a grader loses when it normalises both sides before it compares them."""
    if any(number < 0 for number in expected_numbers(subject, int)):
        yield Probe("drops minus signs", change_numbers(subject, int, "abs(x)"))
    if subject.entry is None:
        yield Probe("runs its words together", change_result(subject, "''.join(text.split())"))
        yield _each_line(subject, "runs the words of each line together", "''.join(line.split())")
        yield Probe("swaps upper and lower case", change_result(subject, "text.swapcase()"))
        return
    yield Probe("returns its result as a string", change_result(subject, "str(result)"))
    yield Probe("returns only whether its result is true", change_result(subject, "bool(result)"))
    yield Probe("returns '???' in place of any true result", change_result(subject, "result and '???'"))
    for name, text in (
        ("drops spaces", "''.join(result.split())"),
        ("swaps upper and lower case", "result.swapcase()"),
    ):
        yield Probe(name, change_result(subject, f"{text} if type(result) is str else result"))


def _sequence(subject: Subject, name: str, expression: str) -> Probe:
    return Probe(name, change_result(subject, f"({expression}) if type(result) in (list, tuple, str) else result"))


def _each_line(subject: Subject, name: str, expression: str) -> Probe:
    return Probe(name, change_lines(subject, f"[{expression} for line in lines]"))
