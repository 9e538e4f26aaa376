"""A document as a list of headings, paragraphs and table rows, whatever its format was."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Literal

from fairness_core.blocks import Notice
from fairness_core.data.reading.names import tidy
from fairness_core.errors import InputError, listed

MAX_FILE_BYTES = 100 << 20
MAX_PAGES = 500
MAX_CHARACTERS = 2_000_000
SMALLER = "Split it, and review each part."

BULLET = "•"
_BULLETS = "•◦▪▫■□●○‣⁃∙·➢➤►✓\uf0a7\uf0b7\uf0d8\uf076\uf0fc"
MARKER = re.compile(
    rf"(?:(?P<bullet>[{_BULLETS}]\s*|[-–*o]\s+)|(?P<number>[1-9]\d?(?:\.[1-9]?\d){{1,3}}\.?(?=\s+[^\s\d])|[1-9]\d{{0,2}}[.)]"
    r"|\((?:\d{1,2}[A-Z]?|[a-zA-Z]|[ivx]{2,5})\)|(?:[a-z]|[ivx]{2,5})[.)])\s+)(?=\S)"
)
ENDED = re.compile(r"[.!?:;][\"”’)\]]*[⁰¹²³⁴-⁹]*$")
NOTE_MARK = re.compile("[⁰¹²³⁴-⁹]+")
SUPERSCRIPT = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_DIVISION = re.compile(
    r"(?i:(chapter|part|title|schedule|appendix|annex)|section|article|§) ?(?:\d+|[IVX]+|[A-Z])\b"
)
_LABEL = re.compile(
    r"(?:chapter|part|title|schedule|appendix|annex|section|article)\b"
    r"(?:\s(?:\d+|[IVX]+|[A-Z]|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]+teen)\b)?",
    re.IGNORECASE,
)
_FIELD = re.compile(
    r"(?:\b(?:(?:sur)?name|address|born|birth|e-?mail|(?:tele)?phone|mobile)|:)\s*$", re.IGNORECASE
)
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_LOWEST_LEVEL = 99


@dataclass(frozen=True)
class Part:
    """`cells` holds the text: one cell, except in a table. Line breaks stay until it has been masked.

    `level` is a heading's, a list item's, or the number of a row's table. A `margin` is a running header or the like.
    """

    kind: Literal["heading", "paragraph", "header", "row", "note", "margin"]
    cells: tuple[str, ...]
    page: int | None = None
    last_page: int | None = None
    marker: str = ""
    level: int = 0
    indent: float = 0

    @property
    def text(self) -> str:
        return "; ".join(filter(None, self.cells))


@dataclass(frozen=True)
class Parsed:
    """`pages` is None when the file does not say where they break."""

    parts: Sequence[Part]
    pages: int | None = None
    unread_pages: Sequence[int] = ()
    notices: Sequence[Notice] = field(default_factory=list)


def cleaned(text: str) -> str:
    lines = unicodedata.normalize("NFC", text.encode(errors="replace").decode()).translate(_LIGATURES)
    lines = re.sub(r"(?:\. ?){5,}", " … ", lines)
    return "\n".join(
        filter(None, map(tidy, lines.replace("\u2010", "-").replace("\u2011", "-").splitlines()))
    )


def structured(parts: Sequence[Part]) -> list[Part]:
    """Numbers and bullets set apart from their text, headings found by their words, and their levels from 1."""
    found = [replace(part, cells=tuple(map(cleaned, part.cells))) for part in parts]
    found = [_marked(part) for part in found if any(part.cells)]
    found = [_by_its_words(part, after) for part, after in zip_longest(found, found[1:])]
    found = _without_contents(_labels_joined(found))
    levels = sorted({part.level for part in found if part.kind == "heading"})
    return [replace(p, level=levels.index(p.level) + 1) if p.kind == "heading" else p for p in found]


def is_title(text: str) -> bool:
    return len(text.split()) <= 14 and not ENDED.search(text) and any(map(str.isalpha, text))


def table_of(rows: Sequence[Part], number: int) -> list[Part]:
    """Rows of one width. The first is the header if it reads like one, and the table is no filled-in form."""
    width = max(len(row.cells) for row in rows)
    first, *others = (
        replace(row, cells=(*row.cells, *[""] * (width - len(row.cells))), level=number) for row in rows
    )
    is_header = all(len(cell.split()) <= 6 and not re.search(r"\d{3}|@|\.$", cell) for cell in first.cells)
    is_form = width == 2 and any(_FIELD.search(row.cells[0]) for row in others)
    return [replace(first, kind="header") if is_header and others and not is_form else first, *others]


def page_list(pages: Sequence[int]) -> str:
    """`pages 2, 5–7 and 9`"""
    starts, ends = ([page for page in pages if page + step not in pages] for step in (-1, 1))
    runs = [page_range(start, end) for start, end in zip(starts, ends, strict=True)]
    return f"page{'s' * (len(pages) > 1)} {listed(runs, len(runs), quote=False)}"


def page_range(first: float | None, last: float | None) -> str:
    return "" if not first else f"{first:.0f}–{last:.0f}" if last and last > first else f"{first:.0f}"


def too_long(name: str, limit: str) -> InputError:
    return InputError(f"{name} is past the limit of {limit} for a document.", SMALLER)


def _marked(part: Part) -> Part:
    if part.kind != "paragraph" or part.marker or not (match := MARKER.match(part.text)):
        return part
    return replace(part, cells=(part.text[match.end() :],), marker=match["number"] or BULLET)


def _labels_joined(parts: Sequence[Part]) -> list[Part]:
    """One heading is made of "Chapter 3" on one line and "Pay" on the next."""
    joined: list[Part] = []
    for part in parts:
        above = joined[-1] if joined else None
        is_labelled = above and above.kind == part.kind == "heading" and _LABEL.fullmatch(above.text)
        if above and is_labelled and not (_LABEL.match(part.text) or part.text[0].isdigit()):
            joined[-1] = replace(
                above, cells=(f"{above.text} {part.text}",), level=min(above.level, part.level)
            )
        else:
            joined.append(part)
    return joined


def _without_contents(parts: Sequence[Part]) -> list[Part]:
    """A table of contents repeats later headings, each with a number. A dotted price list does not, and stays."""

    def title(part: Part) -> str:
        label = _LABEL.match(part.text)
        return "".join(filter(str.isalpha, part.text[label.end() if label else 0 :])).lower()

    last = {title(part): i for i, part in enumerate(parts) if part.kind == "heading" and title(part)}
    entries = {i for i, part in enumerate(parts) if part.text[-1].isdigit() and last.get(title(part), 0) > i}
    return [p for i, p in enumerate(parts) if not (i in entries and {i - 1, i + 1} & entries)]


def _by_its_words(part: Part, after: Part | None) -> Part:
    """A heading that is set like any other line: "Chapter 3", "PAY", or "3. Pay" above clause 3.1."""
    if part.kind != "paragraph" or after is None or not is_title(part.text) or part.text[0].islower():
        return part
    number, division = part.marker.rstrip("."), _DIVISION.match(part.text)
    is_numbered = number.isdigit() and after.marker.startswith(f"{number}.1")
    is_in_capitals = (
        not number and re.fullmatch(r"[A-Z][A-Z ,&-]{3,}", part.text) and ENDED.search(after.text)
    )
    if division and not number:
        level = _LOWEST_LEVEL + (not division[1])
    elif is_numbered or is_in_capitals:
        level = _LOWEST_LEVEL + 1
    else:
        return part
    return Part("heading", (f"{part.marker} {part.text}".strip(),), part.page, part.last_page, level=level)
