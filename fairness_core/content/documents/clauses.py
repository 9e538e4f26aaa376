"""Cuts a document into clauses that can be understood alone, each with its chapter and page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from fairness_core.content.documents.parts import BULLET, ENDED, Part

# Longer paragraphs are cut between sentences, so that a quotation is short and a small model can read it.
LONGEST = 900
# A shorter heading or running header is a label. A longer one may state a rule, so it is judged.
_LABEL_WORDS = 4
_SENTENCE_START = re.compile(r"(?<=[a-z\])]{2}[.!?])(?<!Mrs\.) (?=[A-Z\[“\"])")
_NOTE_MARK = re.compile("[⁰¹²³⁴-⁹]+")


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


@dataclass(frozen=True)
class _LeadIn:
    """The words that a list completes, their number, and how the list's items are marked."""

    text: str
    number: str
    style: tuple[str, int]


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
    styles, open_lists = _styles(parts), list[_LeadIn]()
    flow = [i for i, part in enumerate(parts) if part.kind not in ("note", "header")]
    following = dict(pairwise(flow))
    for position, (part, labels) in enumerate(zip(parts, row_labels(parts), strict=True)):
        cells = (
            f"{label}: {cell}" if label else cell
            for label, cell in zip(labels, part.cells, strict=True)
            if cell
        )
        text = " ".join(_NOTE_MARK.sub("", "; ".join(cells)).split())
        if part.kind == "heading":
            chapter, section = (
                (text, "") if part.level == top else (chapter, text) if part.level > top else ("", "")
            )
            open_lists, number = [], ""
        if part.kind not in ("paragraph", "row"):
            words = max(len(re.findall(r"[^\W\d]{2,}", cell)) for cell in part.cells)
            if part.kind == "note" or (part.kind != "contents" and words > _LABEL_WORDS):
                place = ("", "") if part.kind == "margin" else (chapter, section)
                yield Clause(text, part.page, part.last_page, *place, "", part.kind.replace("header", "row"))
            continue
        while open_lists and open_lists[-1].style != styles[position]:
            open_lists.pop()
        lead = open_lists[-1] if open_lists else _LeadIn("", "", ("", 0))
        own = part.marker.rstrip(".") if part.marker != BULLET else ""
        own = f"({own.strip('()')})" if own.endswith(")") or (own.isalpha() and own.islower()) else own
        if own and not own.startswith("(") and not (lead.number and own.isdigit()):
            number = label = own
        else:
            label = (lead.number or number if own else lead.number) + (f"({own})" if own.isdigit() else own)
        sentences = _SENTENCE_START.split(text)
        after = following.get(position)
        if after is not None and _leads_in(part, parts[after], styles[position] == styles[after]):
            opening = f"{lead.text} {sentences.pop()}".strip()
            open_lists.append(_LeadIn(opening[-LONGEST:], label, styles[after]))
        form = "row" if part.kind == "row" else "item" if lead.text else "paragraph"
        for piece in _gathered(sentences):
            yield Clause(
                f"{lead.text} {piece}".strip(), part.page, part.last_page, chapter, section, label, form
            )


def _chapter_level(parts: Sequence[Part]) -> int:
    """The highest level of heading that is used twice. One above it is the title."""
    counts = Counter(part.level for part in parts if part.kind == "heading")
    return min((level for level, count in counts.items() if count > 1), default=max(counts, default=1))


def _styles(parts: Sequence[Part]) -> list[tuple[str, int]]:
    """Alike for the items of one list. (i) is a letter after (h), and otherwise a numeral."""
    styles, letter = [], ""
    for part in parts:
        name = part.marker.strip("().")
        if re.fullmatch("[ivx]+", name) and not (len(name) == 1 and letter == chr(ord(name) - 1)):
            style = "roman"
        elif len(name) == 1 and name.isalpha():
            style, letter = "capital" if name.isupper() else "letter", name
        elif part.kind == "paragraph" and not name:
            style = "fragment" if part.text[0].islower() or not re.search(r"[.:]\W*$", part.text) else ""
        else:
            style = re.sub(r"\d+[A-Z]?", "1", part.marker.rstrip(".")) or part.kind
        styles.append((style, part.level))
    return styles


def _leads_in(part: Part, after: Part, is_alike: bool) -> bool:
    text = _NOTE_MARK.sub("", part.text)
    if part.kind != "paragraph" or after.kind not in ("paragraph", "row"):
        return False
    if text.endswith((":", "—", "–")):
        is_fragment = after.text[0].islower() or not after.text.endswith(".")
        is_item = after.marker or after.kind == "row" or is_fragment
        return bool(is_item) and (not is_alike or after.marker == BULLET)
    is_open = not ENDED.search(text) and not text.endswith((",", " and", " or"))
    return is_open and bool(after.marker) and not is_alike and after.text[0].islower()


def _gathered(sentences: Sequence[str]) -> list[str]:
    pieces: list[str] = []
    for sentence in sentences:
        if pieces and len(pieces[-1]) + len(sentence) < LONGEST:
            pieces[-1] += f" {sentence}"
        else:
            pieces.append(sentence)
    return pieces
