"""Replaces the personal data in a document's parts with its kind: [name], [email] and so on."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from fairness_core.content.documents.clauses import row_labels
from fairness_core.content.documents.parts import Part
from fairness_core.content.documents.personal.addresses import addresses
from fairness_core.content.documents.personal.names import names
from fairness_core.content.documents.personal.patterns import PARAGRAPH, Span, shaped

Recogniser = Callable[[Sequence[str]], list[list[tuple[int, int]]]]

CHOSEN, OTHER_SCRIPT = "masked", "other script"
_NOT_LATIN = r"[\u0370-\u1cff\u3040-\ud7ff\ufb50-\ufdff\ufe70-\ufefc]"


def masked(
    parts: Sequence[Part], recognise: Recogniser, words: Sequence[str] = (), latin_only: bool = True
) -> tuple[list[Part], Counter[str]]:
    """The parts, and how much of each kind was masked.

    The document is searched as one text, with each cell after its column's header, so that a label
    is seen from the next paragraph and a name found once is masked everywhere.
    """
    lines, places = zip(*map(_line, parts, row_labels(parts)), strict=True)
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    text = PARAGRAPH.join(lines)
    distinct = list(dict.fromkeys(lines))
    pieces = dict(zip(distinct, recognise(distinct), strict=True))
    people = names(
        text, ((at + a, at + b) for at, line in zip(starts, lines, strict=False) for a, b in pieces[line])
    )
    unread = _other_scripts(text) if latin_only else []
    spans = _merged(
        [
            *shaped(text),
            *addresses(text),
            *people,
            *_chosen(words, text),
            *unread,
        ]
    )
    ends, counts, found = [span.end for span in spans], Counter[str](), []
    for part, at, cells in zip(parts, starts, places, strict=False):
        texts = []
        for start, end in ((at + start, at + end) for start, end in cells):
            kept, index = "", bisect_right(ends, start)
            while index < len(spans) and spans[index].start < end and start < end:
                kept += f"{text[start : spans[index].start]}[{spans[index].kind}]"
                counts[spans[index].kind] += 1
                start, index = spans[index].end, index + 1
            texts.append(kept + text[start:end])
        found.append(replace(part, cells=tuple(texts)))
    return found, counts


def _line(part: Part, labels: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """A part as one line, and where each of its cells lies in it."""
    line, places = "", []
    # In a form, the first of two cells labels the second.
    between = ": " if part.kind == "row" and len(labels) == 2 and not any(labels) else "; "
    for label, cell in zip(labels, part.cells, strict=True):
        if cell:
            line += between * bool(line) + f"{label}: " * bool(label)
        places.append((len(line), len(line) + len(cell)))
        line += cell
    return line, places


def _other_scripts(text: str) -> list[Span]:
    """A model that reads only the Latin alphabet cannot tell which of these words are names."""
    runs = re.finditer(rf"{_NOT_LATIN}(?:[ \n,.，。、]{{0,2}}{_NOT_LATIN})+", text)
    return [Span(*run.span(), OTHER_SCRIPT) for run in runs]


def _chosen(words: Sequence[str], text: str) -> Iterator[Span]:
    for phrase in words:
        pattern = r"\s+".join(map(re.escape, phrase.split()))
        yield from (
            Span(*m.span(), CHOSEN) for m in re.finditer(rf"(?<!\w){pattern}(?!\w)", text, re.IGNORECASE)
        )


def _merged(spans: Sequence[Span]) -> list[Span]:
    """Spans that overlap become one, of the kind of the longest. Of equals, the one that was found first."""
    merged: list[Span] = []
    longest = 0
    for span in sorted(spans, key=lambda span: span.start):
        length = span.end - span.start
        if merged and span.start < merged[-1].end:
            last = merged[-1]
            merged[-1] = Span(
                last.start, max(last.end, span.end), span.kind if length > longest else last.kind
            )
            longest = max(longest, length)
        else:
            merged.append(span)
            longest = length
    return merged
