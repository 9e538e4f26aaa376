"""Cuts a document into clauses that can be understood alone, each with its chapter and page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from fairness_core.content.documents.lists import List, starts_list, styled
from fairness_core.content.documents.parts import BULLET, NOTE_MARK, Part

# Longer paragraphs are cut between sentences, so that a quotation is short and a small model can read it.
LONGEST = 900
# A shorter heading or running header is a label. A longer one may state a rule, so it is judged.
_LABEL_WORDS = 4
_SHORT_PAGES = 3
_SENTENCE_START = re.compile(r"(?<=[a-z\])]{2}[.!?])(?<!Mrs\.) (?=[A-Z\[“\"])")


@dataclass(frozen=True)
class Clause:
    """`section` is the nearest heading below the chapter's. `clause` is its own number, such as 4.2(b)."""

    text: str
    page: int | None
    last_page: int | None
    chapter: str
    section: str
    clause: str
    form: str


def clauses_of(parts: Sequence[Part]) -> list[Clause]:
    return [clause for clause in _clauses(parts) if any(map(str.isalpha, clause.text))]


def row_labels(parts: Sequence[Part]) -> list[tuple[str, ...]]:
    """For each part, the header above each of its cells, or nothing."""
    headers = {part.level: part.cells for part in parts if part.kind == "header"}
    return [
        headers[p.level] if p.kind == "row" and p.level in headers else ("",) * len(p.cells) for p in parts
    ]


def _clauses(parts: Sequence[Part]) -> Iterator[Clause]:
    top, chapter, section, number = _chapter_level(parts), "", "", ""
    entries, lists = styled(parts), list[List]()
    following = dict(pairwise(i for i, part in enumerate(parts) if part.kind not in ("note", "header")))
    for position, (part, labels) in enumerate(zip(parts, row_labels(parts), strict=True)):
        text, entry = _text(part, labels), entries[position]
        after = entries[following[position]] if position in following else None
        if part.kind == "heading":
            chapter = text if part.level == top else chapter if part.level > top else ""
            section, number = text if part.level > top else "", ""
            lists = (
                [List(f"{text.rstrip(':')}:", "", entry, after)]
                if after and starts_list(entry, after)
                else []
            )
        if part.kind not in ("paragraph", "row"):
            words = max(len(re.findall(r"[^\W\d]{2,}", cell)) for cell in part.cells)
            if part.kind == "note" or words > _LABEL_WORDS:
                place = ("", "") if part.kind == "margin" else (chapter, section)
                yield Clause(text, part.page, part.last_page, *place, "", part.kind.replace("header", "row"))
            continue
        while lists and not lists[-1].holds(entry):
            lists.pop()
        lead_in, above = (lists[-1].lead_in, lists[-1].number) if lists else ("", "")
        label = _number(part.marker, above, number)
        number = label if label and not label.endswith(")") else number
        sentences = _SENTENCE_START.split(text)
        if after and starts_list(entry, after):
            lists.append(List(f"{lead_in} {sentences.pop()}".strip()[-LONGEST:], label, entry, after))
        form = "row" if part.kind == "row" else "item" if lead_in else "paragraph"
        for piece in _gathered(sentences):
            yield Clause(
                f"{lead_in} {piece}".strip(), part.page, part.last_page, chapter, section, label, form
            )


def _text(part: Part, labels: Sequence[str]) -> str:
    cells = (
        f"{label}: {cell}" if label else cell for label, cell in zip(labels, part.cells, strict=True) if cell
    )
    return " ".join(NOTE_MARK.sub("", "; ".join(cells)).split())


def _number(marker: str, lead_in: str, last: str) -> str:
    """An item's number follows its lead-in's, or else the last clause's: 4.2(b)."""
    own = marker.strip("().")
    if marker in ("", BULLET):
        return lead_in
    if marker.endswith(")") or own.islower() or (lead_in and own.isdigit()):
        return f"{lead_in or last}({own})"
    return own


def _chapter_level(parts: Sequence[Part]) -> int:
    """The highest level of heading that is used twice. One above it is the title, or else on the cover."""
    has_cover = any((part.page or 0) > _SHORT_PAGES for part in parts)
    uses = {
        (part.level, part.page if has_cover else i)
        for i, (part, after) in enumerate(pairwise(parts))
        if part.kind == "heading" and (after.kind != "heading" or after.level > part.level)
    }
    counts = Counter(level for level, _ in uses)
    return min((level for level, count in counts.items() if count > 1), default=max(counts, default=1))


def _gathered(sentences: Sequence[str]) -> list[str]:
    pieces: list[str] = []
    for sentence in sentences:
        if pieces and len(pieces[-1]) + len(sentence) < LONGEST:
            pieces[-1] += f" {sentence}"
        else:
            pieces.append(sentence)
    return pieces
