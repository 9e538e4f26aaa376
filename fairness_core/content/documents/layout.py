"""Makes headings, paragraphs and tables of a PDF's lines, across its columns and pages."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any

from fairness_core.content.documents.parts import ENDED, MARKER, NOTE_MARK, Part, is_title, table_of

# The share of a page's height, at the top and at the bottom, in which running headers and footers lie.
_MARGIN = 0.12
_PAGE_NUMBER = re.compile(r"\W*(?:page )?(?:\d{1,3}|[ivx]{1,5})(?: ?(?:of|/) ?\d+)?\W*", re.IGNORECASE)
_OWN_PAGE = re.compile(r"^\d+\s|\d+\W*$|page \d+|\d+ ?(?:of|/) ?\d+|[|–-] \d+ [|–-]", re.IGNORECASE)
_BROKEN_WORD = re.compile(r"\b([^\W\d_]+)-\n([^\W\d_]+)")
_DOTTED = re.compile(r"\. ?\. ?\. ?\S+$")
_PREFIXES = ("non", "self", "anti", "full", "well", "same", "long", "low", "high")


@dataclass(frozen=True)
class Line:
    """`segments` are the stretches between wide gaps: text, left and right. `depth` is a share of the page."""

    segments: Sequence[tuple[str, float, float]]
    bottom: float
    size: float
    bold: bool
    page: int
    depth: float

    @property
    def text(self) -> str:
        return " ".join(text for text, _, _ in self.segments)

    @property
    def left(self) -> float:
        return self.segments[0][1]

    @property
    def right(self) -> float:
        return self.segments[-1][2]


Table = list[Part]


def parts_of(pages: Sequence[dict[str, Any]]) -> list[Part]:
    """`pages` is what pdf_reader.py printed."""
    pieces = [
        _ruled(piece["rows"], number)
        if "rows" in piece
        else Line(**piece, page=number, depth=piece["bottom"] / page["height"])
        for number, page in enumerate(pages, 1)
        for piece in page["content"]
    ]
    lines = [piece for piece in pieces if isinstance(piece, Line)]
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    body = max(sizes, key=sizes.__getitem__, default=0)
    running = _running(lines, body, len(pages))
    notes = _footnotes([line for line in lines if id(line) not in running], body)
    apart = running.keys() | set(map(id, notes))
    flow = list(_with_aligned_tables([piece for piece in pieces if piece and id(piece) not in apart]))
    parts = _flowed(flow, body)
    for note in _flowed(notes, body):
        parts.insert(_place_of(note, parts), replace(note, kind="note"))
    margins = [(line.text, line.page) for line in running.values() if not _PAGE_NUMBER.fullmatch(line.text)]
    margins += [(page["turned"], number) for number, page in enumerate(pages, 1)]
    once = {_OWN_PAGE.sub("", text): Part("margin", (text,), page, page) for text, page in reversed(margins)}
    return _unhyphenated([*parts, *reversed(once.values())])


def _shape(text: str) -> str:
    return re.sub(r"\d+", "#", text)


def _running(lines: Sequence[Line], body: float, pages: int) -> dict[int, Line]:
    """Lines at a height in the margin at which most lines repeat. The rest there name their chapter."""
    heights = defaultdict(list)
    for line in lines:
        is_clause = MARKER.match(line.text) and ENDED.search(line.text)
        if min(line.depth, 1 - line.depth) < _MARGIN and line.size < 1.1 * body and not is_clause:
            heights[round(line.bottom)].append(line)
    found = []
    for level in heights.values():
        seen = Counter(shape for shape, _ in {(_shape(line.text), line.page) for line in level})
        repeats = sum(count for count in seen.values() if count > 1)
        is_running = repeats > len(level) / 2 and repeats >= min(3, pages)
        found += [line for line in level if is_running or _PAGE_NUMBER.fullmatch(line.text)]
    return {id(line): line for line in found}


def _footnotes(lines: Sequence[Line], body: float) -> list[Line]:
    """Small type under the last of a page's ordinary type."""
    notes = []
    for _, group in groupby(lines, lambda line: line.page):
        page = list(group)
        lowest = max((line.bottom for line in page if line.size > 0.93 * body), default=float("inf"))
        notes += [line for line in page if line.bottom > lowest and line.depth > 0.7]
    return notes


def _place_of(note: Part, parts: Sequence[Part]) -> int:
    """After the paragraph that has its mark, so that it is in the same chapter. Or else at the end of its page."""
    mark, page = NOTE_MARK.match(note.text), note.page or 0
    end = bisect_right(parts, page, key=lambda part: part.page or 0)
    start = bisect_left(parts, page, key=lambda part: part.last_page or 0)
    marked = (i for i in range(start, end) if mark and mark[0] in NOTE_MARK.findall(parts[i].text))
    place = next(marked, end - 1) + 1
    while place < len(parts) and parts[place].kind in ("note", "row"):
        place += 1
    return place


def _ruled(rows: list[list[str]], page: int) -> Table:
    """Shading splits a column into several, of which no row fills more than one."""
    columns: list[list[str]] = []
    for column in zip(*rows, strict=True):
        if columns and not any(a and b for a, b in zip(columns[-1], column, strict=True)):
            columns[-1] = [a or b for a, b in zip(columns[-1], column, strict=True)]
        else:
            columns.append(list(column))
    return [Part("row", cells, page, page) for cells in zip(*columns, strict=True) if any(cells)]


def _with_aligned_tables(pieces: Sequence[Line | Table]) -> Iterator[Line | Table]:
    """Lines whose wide gaps line up are a table without rules, or columns of prose that were drawn row by row."""
    run: list[Line] = []
    for piece in [*pieces, []]:
        if run and isinstance(piece, Line) and _lines_up(run, piece):
            run.append(piece)
            continue
        yield from _table_or_columns(run)
        is_split = isinstance(piece, Line) and len(piece.segments) > 1
        run = [piece] if isinstance(piece, Line) and is_split and not _is_marker(piece.segments[0][0]) else []
        if piece and not run:
            yield piece


def _is_marker(text: str) -> bool:
    return bool(
        re.fullmatch(r"\d{1,2}", text) or ((match := MARKER.match(f"{text} x")) and match.end() > len(text))
    )


def _column(first: Line, left: float, right: float) -> int | None:
    under = [i for i, (_, start, end) in enumerate(first.segments) if left < end and right > start]
    return under[0] if len(under) == 1 else None


def _lines_up(run: Sequence[Line], line: Line) -> bool:
    columns = [_column(run[0], left, right) for _, left, right in line.segments]
    reach = 3 if len(columns) > 1 else 1.5
    is_near = line.page == run[-1].page and line.bottom - run[-1].bottom < reach * line.size
    return (
        is_near and line.bottom > run[0].bottom and None not in columns and len(set(columns)) == len(columns)
    )


def _table_or_columns(run: Sequence[Line]) -> Iterator[Line | Table]:
    if sum(len(line.segments) > 1 for line in run) < 3:
        yield from run
        return
    placed = [
        {_column(run[0], left, right): (text, left, right) for text, left, right in line.segments}
        for line in run
    ]
    columns = range(len(run[0].segments))
    lengths = [[len(row[column][0].split()) for row in placed if column in row] for column in columns]
    if all(sum(words) > 4.5 * len(words) for words in lengths):
        for column in columns:
            yield from (
                replace(line, segments=[row[column]])
                for line, row in zip(run, placed, strict=True)
                if column in row
            )
        return
    rows: list[list[str]] = []
    for row in placed:
        cells = [row[column][0] if column in row else "" for column in columns]
        if rows and (len(row) == 1 or not cells[0]):
            rows[-1] = [f"{above}\n{cell}".strip() for above, cell in zip(rows[-1], cells, strict=True)]
        else:
            rows.append(cells)
    yield [Part("row", tuple(cells), run[0].page, run[0].page) for cells in rows]


def _flowed(pieces: Sequence[Line | Table], body: float) -> list[Part]:
    parts: list[Part] = []
    steps = Counter(
        round(b.bottom - a.bottom)
        for a, b in pairwise(pieces)
        if isinstance(a, Line)
        and isinstance(b, Line)
        and a.size == b.size == body
        and not ENDED.search(a.text)
        if 0 < b.bottom - a.bottom < 3 * body
    )
    leading = max(steps, key=steps.__getitem__) / body if steps else 1.3
    for is_text, group in groupby(pieces, lambda piece: isinstance(piece, Line)):
        run: list[Any] = list(group)
        if is_text:
            parts += (_part(lines, body) for lines in _paragraphs(run, leading))
        else:
            for rows in _joined(run):
                parts += table_of(rows, len(parts))
    return parts


def _joined(tables: Sequence[Table]) -> list[Table]:
    """A table that runs on to the next page, where its header may be repeated."""
    joined = [tables[0]]
    for table in tables[1:]:
        above = joined[-1]
        if table[0].page == above[-1].page or len(table[0].cells) != len(above[0].cells):
            joined.append(table)
            continue
        rows = table[table[0].cells == above[0].cells :]
        if rows and not rows[0].cells[0]:
            cells = (f"{a}\n{b}".strip() for a, b in zip(above[-1].cells, rows.pop(0).cells, strict=True))
            above[-1] = replace(above[-1], cells=tuple(cells), last_page=table[0].page)
        above += rows
    return joined


def _paragraphs(lines: Sequence[Line], leading: float) -> list[list[Line]]:
    paragraphs = [[lines[0]]]
    for position, (above, line) in enumerate(pairwise(lines)):
        near = lines[max(position - 8, 0) : position + 9]
        edge = max(
            n.right for n in near if n.size == above.size and abs(n.left - above.left) <= 4 * above.size
        )
        if _continues(paragraphs[-1], line, edge, leading):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    return paragraphs


def _continues(paragraph: Sequence[Line], line: Line, edge: float, leading: float) -> bool:
    """`edge` is the right of the column. A line was full if the next word would not have fitted on it."""
    above, text = paragraph[-1], line.text
    has_ended, step = bool(ENDED.search(above.text)), line.bottom - above.bottom
    is_turn = line.page != above.page or step < 0
    next_word = (line.right - line.left) * (len(text.split()[0]) + 3) / len(text)
    is_full = above.right + 1.3 * next_word > edge
    if abs(line.size - above.size) > 0.6 or (not is_turn and step > 1.2 * leading * line.size):
        return False
    if NOTE_MARK.match(text) or _DOTTED.search(above.text[-20:]):
        return False
    if marker := MARKER.match(text):
        # "as set out in clause" may wrap just before "4.2 below".
        is_listed = marker["bullet"] or re.search(r"\b(?:and|or)$|[,—–]$", above.text)
        is_next = not marker[0][0].isdigit() and MARKER.match(paragraph[0].text)
        is_title_above = len(paragraph) == 1 and (above.bold or not is_full)
        return is_full and not (has_ended or is_listed or is_next or is_title_above)
    if text[0].islower() and not has_ended:
        return above.right - above.left > 0.6 * (edge - above.left)
    if above.bold != line.bold and (has_ended or len(paragraph) == 1):
        return False
    if has_ended and is_turn:
        return is_full and bool(MARKER.match(paragraph[0].text))
    is_indented = has_ended and line.left > above.left + line.size / 2 and not MARKER.match(above.text)
    return is_full and not is_indented


def _part(lines: Sequence[Line], body: float) -> Part:
    text, first = "\n".join(line.text for line in lines), lines[0]
    is_large = first.size > 1.12 * body and len(text.split()) <= 25 and not text.endswith(".")
    is_bold = all(line.bold for line in lines) and first.size >= body and is_title(text)
    marker = MARKER.match(text)
    if (is_large or is_bold) and not (marker and marker["bullet"]):
        depth = marker[0].strip(". ").count(".") if marker else 0
        return Part("heading", (text,), first.page, lines[-1].page, level=depth - 10 * round(first.size))
    return Part("paragraph", (text,), first.page, lines[-1].page, indent=first.left)


def _unhyphenated(parts: Sequence[Part]) -> list[Part]:
    """A hyphen at the end of a line stays if the document's other words suggest that it is spelt so."""
    everything = "\n".join(part.text for part in parts).lower()
    words = set(re.findall(r"\w+(?:-\w+)*", _BROKEN_WORD.sub(" ", everything)))

    def mended(match: re.Match[str]) -> str:
        head, tail = match[1].lower(), match[2].lower()
        is_compound = (
            f"{head}-{tail}" in words or head in _PREFIXES or ({head, tail} <= words and len(head) > 3)
        )
        is_name = match[2].istitle()
        return f"{match[1]}{'-' * (is_name or (is_compound and head + tail not in words))}{match[2]}"

    return [
        replace(part, cells=tuple(_BROKEN_WORD.sub(mended, cell) for cell in part.cells)) for part in parts
    ]
