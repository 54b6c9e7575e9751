"""The variables that a prompt introduces, and which field each one is."""

import re
from dataclasses import dataclass

from vlabs_integrity.inputs.stdin.layout import Kind, Place, Repeat, When
from vlabs_integrity.inputs.stdin.prompt import Prompt, sentences
from vlabs_integrity.inputs.stdin.relations import NAME, Relations, find_relations, variable_key

_MOST_SENTENCES = 80
_MOST_MENTIONS = 40
_NAME = re.compile(rf"(?<![\w'\\%-]){NAME}(?![\w']|-[a-z]|\. ?e\b)")
_NOUN = re.compile(
    r"\b(?:(integers?|numbers?|values?|coordinates?)|(strings?|words?|characters?|letters?))\b[,:]?(?: — )? ?"
    rf"(?:{NAME}(?: ?\([ ,;]*\))?(?:,? and |, ?| и | ))*$"
)
_AS_COUNT = re.compile(r"(?: ?[-+] ?\d)? (?:[\w-]+ ){0,2}(?:lines|rows|integers|numbers|characters|letters|digits)\b")
_LENGTH = re.compile(r"(?:of|with|has) (?:the )?(?:same |equal )?(?:length|size) $")
_ELEMENT = r"\1_?(?:\{[^{}]{1,12}\}|\w{1,4})"
_RUN = re.compile(rf"\b([A-Za-z])_?\d(?:[ ,<≤>≥]{{1,3}}{_ELEMENT}){{0,3}}[ ,<≤>≥]{{0,3}}…[ ,<≤>≥]{{0,3}}{_ELEMENT}")
_QUERY = re.compile(r"""(?:^|["':] ?)(?:\d|[+?!-]|[A-Za-z]{3,8})(?: \w(?:_\w)?)* $""")
_WORDED_RANGE = re.compile(
    rf"(?P<length>[Tt]he length of (?:the )?(?:string )?)?(?P<names>(?:\|?{NAME}\|?(?:,? and |, ))*\|?{NAME}\|?)"
    r" (?:is|are) (?:an? |each )?(?:integers? )?(?:between|from) (?P<low>-?\w\S*) (?:and|to|through) (?P<high>[^\s,]+)"
)


@dataclass(frozen=True)
class Sentence:
    text: str
    relations: Relations
    in_input: bool
    """Whether it is in the Input section, where it speaks of what was introduced last."""


@dataclass(frozen=True)
class Mention:
    key: str
    sentence: int
    weight: float
    """How sure it is that this is a field of the input."""
    noun: Kind | None
    length: bool = False
    """Whether it is introduced as the length of the variable before it."""


@dataclass(frozen=True)
class Statement:
    """The Input and Constraints sections, sentence by sentence."""

    prompt: Prompt
    sentences: tuple[Sentence, ...]
    mentions: tuple[Mention, ...]
    flattened: bool


def read_statement(prompt: Prompt) -> Statement:
    flattened = "10^" not in prompt.input + prompt.constraints
    parsed = tuple(
        Sentence(text, find_relations(_in_formulas(text), flattened), section is prompt.input)
        for section in (prompt.input, prompt.constraints)
        for text in sentences(section)[:_MOST_SENTENCES]
    )
    return Statement(prompt, parsed, tuple(_mentions(parsed)[:_MOST_MENTIONS]), flattened)


def _in_formulas(text: str) -> str:
    """Ranges given in words become formulas, and `a_1 < a_2 < … < a_n` becomes `a_i`."""
    return _WORDED_RANGE.sub(_as_formula, _RUN.sub(r"\1_i", text))


def _as_formula(match: re.Match[str]) -> str:
    names = [f"|{name}|" if match["length"] else name for name in re.split(r",? and |, ", match["names"])]
    return f"{match['low']} ≤ {', '.join(names)} ≤ {match['high']}"


def _mentions(parsed: tuple[Sentence, ...]) -> list[Mention]:
    bounded = {key for sentence in parsed for item in sentence.relations.comparisons for key in item.variables}
    spoken = {variable_key(name) for sentence in parsed for name in _NAME.findall(sentence.relations.prose)}
    lists = {key.partition("_")[0] for key in spoken if key.endswith(("_i", "_next", "_previous"))}
    if any(sentence.text in (":", "…") for sentence in parsed):
        lists |= {key[:-2] for key in bounded | spoken if re.search(r"_[iA-Z]$", key)}
    mentions: list[Mention] = []
    for number, sentence in enumerate(item for item in parsed if item.in_input):
        prose = sentence.relations.prose
        is_format = not re.search(r"[a-z]{2,} [a-z]{2,}|[a-z]{5}", prose) and not sentence.relations.comparisons
        stated = [key for item in sentence.relations.comparisons for key in item.variables]
        found: list[Mention] = []
        introduced: set[str] = set()
        before_dash = 0
        for match in _NAME.finditer(re.sub(r"(_\w|\})(?=[A-Za-z]_)", r"\1 ", prose)):
            key, before, after = variable_key(match[0]), match.string[: match.start()], match.string[match.end() :]
            base = key.partition("_")[0]
            is_own = key in bounded and not (base in lists and f"{base}_i" in bounded and is_format)
            is_element = key != base and not is_own and ("…" in prose or base in lists)
            if is_element or key.endswith(("_next", "_previous")):
                key = f"{base}_i"
            is_bounded = bool({key, base, f"{base}_i"} & bounded)
            noun = _NOUN.search(before[-80:]) if not _AS_COUNT.match(after) else None
            is_index = key in ("i", "j") and not (noun and noun[0].startswith("integers") and key in bounded)
            if is_index or not (is_format or _is_variable(key, is_bounded, after)):
                continue
            kind = None if not noun else Kind.WORD if noun[2] else Kind.INTEGER
            weight = 3.0 if is_format or key in stated or (noun and is_bounded) else 2.0 if noun or is_bounded else 0.6
            found.append(Mention(key, number, weight, kind, bool(_LENGTH.search(before[-30:]))))
            before_dash += "—" not in before or bool(noun)
            if (noun and key in stated) or _QUERY.search(before[-30:]):
                introduced.add(key)
        silent = [
            Mention(key, number, 2.0, None)
            for key in stated
            if key not in ("i", "j", "sum") and len(key) < 5 and (key[-2:] == "_i" or key[:-2] not in {*lists, *stated})
        ]
        # After a dash the sentence only explains, in any order.
        for mention in found[:before_dash] + silent + found[before_dash:]:
            _add(mention, mentions, bounded, reused=mention.key in introduced)
    return mentions


def _is_variable(key: str, is_bounded: bool, after: str) -> bool:
    if key in ("a", "A", "I") and re.match(r' (?!and\b|is\b|of\b|[a-z]\b)[\w"\']', after):
        return False
    return len(key) == 1 or "_" in key or (is_bounded and key.lower() not in ("and", "the", "of", "is", "sum", "in"))


def _add(mention: Mention, mentions: list[Mention], bounded: set[str], reused: bool) -> None:
    base = mention.key.removesuffix("_i")
    same = {mention.key} if {base, f"{base}_i"} <= bounded else {base, f"{base}_i"}
    earlier = [other for other in mentions if other.key in same]
    if earlier and earlier[-1].sentence == mention.sentence:
        last = earlier[-1]
        key = max(last.key, mention.key, key=len)
        merged = Mention(key, last.sentence, max(last.weight, mention.weight), last.noun or mention.noun, last.length)
        mentions[mentions.index(last)] = merged
    elif not earlier or reused:
        mentions.append(mention)
    elif mention.weight > earlier[-1].weight and (mention.noun or mention.key != earlier[-1].key):
        mentions.remove(earlier[-1])
        mentions.append(mention)


def align(
    statement: Statement, fields: list[Place], words: set[str], tests: Repeat | None
) -> tuple[float, dict[str, Mention]]:
    """The best pairing, in order, of fields with the prompt's variables, and its score."""
    mentions = [mention for mention in statement.mentions if not mention.length]
    tags = {place.block.tag for place in fields if isinstance(place.block, When)}
    Best = tuple[float, dict[str, Mention]]
    above: list[Best] = [(0.0, {})]
    for mention in mentions:
        above.append((above[-1][0] - mention.weight / 3, {}))
    for place in fields:
        row: list[Best] = [(above[0][0] - 0.5, {})]
        for index, mention in enumerate(mentions):
            score, names = above[index]
            options = (
                (row[-1][0] - mention.weight / 3, row[-1][1]),
                (above[index + 1][0] - 0.5, above[index + 1][1]),
                (
                    score + _fit(mention, place, place.id in words, tests) - _misfit_as_tag(mention, place.id in tags),
                    names | {place.id: mention},
                ),
            )
            row.append(max(options, key=lambda option: option[0]))
        above = row
    return above[-1]


def _misfit_as_tag(mention: Mention, is_tag: bool) -> float:
    """The first token of a query seldom has a name."""
    return 3.0 * (is_tag and mention.key.lower().removesuffix("_i") not in ("t", "type", "op", "tp", "c"))


def _fit(mention: Mention, place: Place, is_word: bool, tests: Repeat | None) -> float:
    score = mention.weight
    block = place.block
    if mention.key.endswith("_i"):
        score += 0.3 if block and block is not tests else 0.0 if block or is_word else -4.0
    elif isinstance(block, Repeat) and block.inline:
        score -= 2.5
    if is_word:
        score += 1.0 if mention.noun is Kind.WORD else -4.0 if mention.noun else -0.5
    return score
