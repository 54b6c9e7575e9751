"""What a prompt says about which outputs are right."""

import re

from vlabs_integrity.inputs.stdin.prompt import read_prompt, sentences

_PRINT = r"(?:print|output|find|return|display|report|choose|give|write|construct|restore|provide)"
_ANSWERS = r"(?:answers?|solutions?|outputs?|ways?|variants?|results?|options?|possibilities)"
_LETTER_CASE = re.compile(
    r"\b(?:any|arbitrary|either|whatever) (?:letter[- ]?)?(?:case|register|capitali[sz]ation)\b(?! (?:where|when|of))|"
    r"case[- ]?insensitive|not case[- ]?sensitive|(?:upper|lower) ?-?(?:case)? or (?:in )?(?:upper|lower) ?-?case|"
    r"\bcase (?:of (?:the |each )?letters? )?(?:does not|doesn't) matter|regardless of (?:the )?(?:letter )?case",
    re.IGNORECASE,
)
_SEVERAL = re.compile(
    rf"\b{_PRINT} (?:out )?(?:just |only )?(?:any(?:one)?|an arbitrary|either (?:one|of)|whichever)\b"
    r"(?! (?:extra|leading|trailing|spaces?|blank|other (?:char|symbol)|unnecessary|additional|more))|"
    rf"\b{_PRINT} (?:just |only )?one of (?:them|these|those|the (?:possible|optimal|valid))\b|"
    r"\bany\b[^.]{0,70}\b(?:accepted|acceptable|will do|is fine|considered correct|be printed|be output|allowed)\b|"
    rf"\b(?:multiple|several|many|more than one) (?:\w+ ){{0,2}}{_ANSWERS}\b[^.]{{0,90}}\bany\b|"
    r"\b(?:do not|don't) (?:have|need) to (?:be )?(?:minimi[sz]e|maximi[sz]e)|"
    r"\bnot (?:required|necessary) to (?:minimi[sz]e|maximi[sz]e)",
    re.IGNORECASE,
)
_FREE_ORDER = re.compile(
    r"\bin (?:any|(?:an )?arbitrary|whatever) order|\border\b[^.]{0,60}(?:not|n't) (?:matter|important)", re.IGNORECASE
)
_PRINTING = re.compile(r"\b(?:print|output|return)", re.IGNORECASE)
_FORBIDDEN = re.compile(rf"(?:not|n't|never|cannot) {_PRINT} any", re.IGNORECASE)
_ACCURACY = re.compile(r"error|precision|accura|toleran|differ|within|decimal|digits after", re.IGNORECASE)
_POWER = re.compile(r"(?<![\d.])(?:10 ?\^? ?[{(]? ?- ?(\d\d?)|1(?:\.0)?[eE] ?- ?(\d\d?))(?!\d)")
_DECIMAL = re.compile(r"(?<![\d.])0\.0{0,20}[15](?!\d)")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_PLACES = re.compile(
    rf"(?:at least|(?:no|not) (?:less|fewer) than|(?:accura\w+|precision) (?:of|to|up to)) (\d\d?|{'|'.join(_NUMBERS)})"
    r" (?:\w+ )?(?:decimal|(?:digits?|places?|signs?|characters?) after)",
    re.IGNORECASE,
)


def accepts_several_answers(prompt: str) -> bool:
    """Whether right programs may print different things, beyond letter case and rounding."""
    parts = read_prompt(prompt)
    asking = sentences(parts.output) + [
        sentence for sentence in sentences(parts.story) if _PRINTING.search(sentence) or re.search(_ANSWERS, sentence)
    ]
    return any(
        _SEVERAL.search(_FORBIDDEN.sub("", sentence)) or _FREE_ORDER.search(sentence)
        for sentence in (_LETTER_CASE.sub("", sentence) for sentence in asking)
        if _tolerance(sentence) is None
    )


def ignores_case(prompt: str) -> bool:
    """Whether `YES` may be printed as `yes`."""
    parts = read_prompt(prompt)
    return any(
        _LETTER_CASE.search(sentence) and re.search(r"print|output|answer|checker|\byes\b", sentence, re.IGNORECASE)
        for sentence in sentences(parts.output or parts.story)
    )


def stated_tolerance(prompt: str) -> float | None:
    """The error that the prompt allows in real numbers: the loosest, if it names several."""
    parts = read_prompt(prompt)
    for section in (parts.output, parts.story):
        if found := [tolerance for sentence in sentences(section) if (tolerance := _tolerance(sentence))]:
            return max(found)
    return None


def _tolerance(sentence: str) -> float | None:
    if not _ACCURACY.search(sentence):
        return None
    if match := _POWER.search(sentence):
        return float(f"1e-{match[1] or match[2]}")
    if match := _DECIMAL.search(sentence):
        return float(match[0])
    if match := _PLACES.search(sentence):
        places = match[1].lower()
        return float(f"1e-{places if places.isdigit() else _NUMBERS.index(places) + 1}")
    return None
