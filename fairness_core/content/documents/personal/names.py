"""Names: those that the model or a label points to, and then the same words wherever else they appear."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from fairness_core.content.documents.personal.addresses import CAPITAL
from fairness_core.content.documents.personal.patterns import NAME, Span
from fairness_core.content.local.groups import mentions

_WORD = re.compile(r"[^\W\d_]+(?:(?:-|['’](?!s\b))[^\W\d_]+)*")
_PARTICLE = r"(?:van|von|der|den|de|del|della|di|da|dos|du|la|le|bin|binti|ibn|al|el|ter|ten)"
_PART = rf"(?:{_PARTICLE}[ \n-]){{0,2}}(?:{CAPITAL}\.(?=[ \n]?{CAPITAL})|(?={CAPITAL}){_WORD.pattern})"
_FULL = rf"{_PART}(?:(?:[ \n]|(?<=\.)){_PART}){{0,3}}"
_TITLES = "Mr|Mrs|Ms|Miss|Mx|Dr|Prof|Professor|Sir|Dame|Rev|Herr|Frau|Mme|Sra?"
_TITLED = re.compile(rf"\b(?:{_TITLES}|MRS?|DR)\.?\s(?!(?:{_TITLES})\b)({_FULL})")
_LABELLED = re.compile(
    r"(?:^|[\n\u2029]|[;.] )(?i:(?:(?:full|first|last|given|family|employee|staff|contact|customer|applicant)\s)?"
    rf"(?:sur|fore)?name|signed|signature|next\sof\skin|attn):+\s({_FULL}(?:,\s{_FULL}(?=[;\u2029]))?)"
)
# The model takes a condition for the doctor that it is called after.
_NOT_A_NAME = re.compile(
    rf"(?:{_TITLES})\b|[\w-]+(?:['’]s)?\s(?i:disease|syndrome|palsy|lymphoma|disorder|witness)"
    r"|(?:Asperger|Tourette|Parkinson|Alzheimer|Crohn|Huntington)['’]s\b"
)
_ONWARD = re.compile(rf"[ \n]{_PART}")
_BACKWARD = re.compile(rf"(?<![\w'’-]){_PART}[ \n]$")
_BETWEEN = re.compile(rf"\.?[ \n]?(?:{_PARTICLE}[ \n-]){{0,2}}")


def names(text: str, recognised: Iterable[tuple[int, int]]) -> list[Span]:
    """`recognised` holds the model's pieces of words."""
    marked = bytearray(len(text))
    for start, end in recognised:
        marked[start:end] = b"\1" * (end - start)
    words = list(_WORD.finditer(text))
    ordinary = {word[0] for word in words if word[0].islower() and not _is_in_address(text, word)}
    guessed = [
        w.span() for w in words if any(marked[w.start() : w.end()]) and not _NOT_A_NAME.match(text, w.start())
    ]
    found = [
        _widened(text, start, end, ordinary)
        for start, end in _runs(text, guessed)
        if not _is_group(text, start, end)
    ]
    found += [match.span(1) for match in chain(_TITLED.finditer(text), _LABELLED.finditer(text))]
    known = {
        word.casefold() for start, end in found for word in _WORD.findall(text[start:end]) if len(word) > 2
    }
    # "Mr Black" and "Grace Long" must not take "Black applicants" and "Long service" with them.
    known = {word for word in known - ordinary if not mentions(word, hints=True)}
    found += [word.span() for word in words if word[0].casefold() in known]
    return [Span(start, end, NAME) for start, end in _runs(text, sorted(found))]


def _is_in_address(text: str, word: re.Match[str]) -> bool:
    """The lower case of an email address does not make a name an ordinary word."""
    return (
        bool(re.match(r"[\w.\n-]{0,40}@", text[word.end() : word.end() + 41]))
        or text[word.start() - 1] in "@/"
    )


def _runs(text: str, spans: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Spans, in order, joined where only a space or "van der" parts them."""
    run = None
    for start, end in spans:
        if run and (start <= run[1] or _BETWEEN.fullmatch(text, run[1], start)):
            run = run[0], max(end, run[1])
        else:
            if run:
                yield run
            run = start, end
    if run:
        yield run


def _is_group(text: str, start: int, end: int) -> bool:
    named = mentions(text[start : end + 30].replace("\n", " "))
    return any(mention.start == 0 and len(mention.words) >= end - start for mention in named)


def _widened(text: str, start: int, end: int, ordinary: set[str]) -> tuple[int, int]:
    """The model often knows one half of a name. A capitalised word beside it is taken as the other."""

    def belongs(match: re.Match[str] | None) -> bool:
        word = match[0].strip() if match else ""
        is_name = word.lower() not in ordinary and not re.fullmatch(_TITLES, word)
        return bool(
            match and is_name and not _is_group(text, match.start() + match[0].index(word), match.end())
        )

    if (after := _ONWARD.match(text, end)) and belongs(after):
        end = after.end()
    if (before := _BACKWARD.search(text, max(start - 60, 0), start)) and belongs(before):
        opens_sentence = re.search(
            r"(?:^|[.!?]\s|\u2029)$", text[max(before.start() - 2, 0) : before.start()]
        )
        start = start if opens_sentence else before.start()
    return start, end
