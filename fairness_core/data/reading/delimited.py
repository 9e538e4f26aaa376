"""CSV and its relatives. The two ends of the file show where the table lies."""

import mmap
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, groupby, islice

import pyarrow as pa

from fairness_core.blocks import Notice
from fairness_core.data.reading import layout, limits
from fairness_core.data.reading.layout import Body, Row, filled
from fairness_core.data.reading.numbers import file_decimal
from fairness_core.data.reading.parsers import parse_clean, parse_irregular, parse_regular
from fairness_core.data.reading.raw import Header, RawTable, no_rows, quoted
from fairness_core.data.reading.records import BLOCK_BYTES, LINE, Delimited, Record
from fairness_core.data.reading.source import Source
from fairness_core.data.reading.text import Content, first_byte
from fairness_core.errors import InputError, counted, listed
from fairness_core.spec.options.reading import ReadingOptions

SEPARATORS = "\t;|,"  # The first wins a tie, because commas also occur inside numbers.
HEAD_ROWS = 60
FOOTER_ROWS = 20
LARGE_BYTES = 5 << 20


@dataclass
class Grid:
    """The rows lie from `start` to `end`. Parsing them notes the `short` ones and the `subtotals`."""

    file: Delimited
    header: Header
    body: Body
    start: int
    end: int
    titles: list[Row]
    footers: list[Row]
    # Whether the file holds nothing but its header and full rows, as far as its two ends show.
    is_bare: bool
    short: list[int] = field(default_factory=list)
    subtotals: list[Row] = field(default_factory=list)

    @cached_property
    def decimal(self) -> str | None:
        default = "point" if self.file.separator == "," else None
        return file_decimal(chain.from_iterable(self.body.rows), default)

    def parse(self, start: int, end: int) -> pa.Table:
        # A report that ends in a total may have subtotals, and only reading whole rows finds those.
        has_total = any(layout.is_total(row, self.body) for row in self.footers)
        table = None if has_total else parse_regular(self.file, start, end, self.header)
        if table is not None:
            return table
        subtotals = self.subtotals if has_total else None
        return parse_irregular(self.file, start, end, self.header, self.body, self.short, subtotals)

    def notices(self) -> list[Notice]:
        notices = []
        if self.short:
            line, total = self.file.line(self.short[0]), counted(len(self.short), "row")
            text = f"{line} ends early ({total} in all). The absent cells are read as blank."
            notices.append(Notice("warning", text))
        if left_out := self.titles + self.subtotals + self.footers:
            notices.append(_left_out(self.file.name, left_out))
        return notices


def read_delimited(
    source: Source,
    content: Content,
    spec: ReadingOptions,
    columns: Collection[str] | None,
    separator: str = "",
) -> RawTable:
    grid = find_grid(source.name, content, spec.header_row, columns, separator)
    file, header = grid.file, grid.header
    if grid.end - grid.start > limits.MAX_CELLS:
        limits.check_shape(source.name, len(header.wanted), file.count("\n", grid.start, grid.end))
    mark = spec.decimal or grid.decimal
    is_large_file = isinstance(content, mmap.mmap) and len(content) >= LARGE_BYTES
    table = None
    if (
        grid.is_bare
        and is_large_file
        and mark
        and (mark, file.separator) != ("comma", ",")
        and len(header.wanted) * 3 > len(header.names)
    ):
        table = parse_clean(source.path, file, grid.start, header, mark)
    if table is None:
        table = grid.parse(grid.start, grid.end)
    return RawTable(header, table, grid.decimal, grid.notices())


def find_grid(
    name: str, content: Content, header_row: int | None, columns: Collection[str] | None, separator: str = ""
) -> Grid:
    file, head = _open(name, content, separator, HEAD_ROWS + (header_row or 0))
    rows = [record.cells for record in head]
    if sum(1 for row in rows if filled(row)) < 2 or (header_row or 0) >= len(rows):
        raise no_rows(name)
    limits.check_shape(name, max(map(len, rows)))
    top = header_row - 1 if header_row else layout.find_header(rows)
    if top is None or not filled(rows[top]):
        raise InputError(
            f"No row of column names was found at the top of {name}.",
            "Add one, or say which row holds the names.",
            "header_row",
        )
    header = Header.of(layout.header_cells(rows, top), columns)
    skipped = [row for row in rows[:top] if filled(row) and not row[0].startswith("sep=")]
    below = [record for record in head[top + 1 :] if filled(record.cells)]
    start = head[top].end
    if below and layout.is_units_row(below[0].cells, Body([record.cells for record in below[1:]])):
        start = below[0].end
        skipped.append(below.pop(0).cells)
    body = Body([record.cells for record in below])
    end, footers = _find_end(file, start, len(header.names), body)
    is_bare = start == head[0].end and not footers and {len(row) for row in body.rows} == {len(header.names)}
    return Grid(file, header, body, start, end, skipped, footers, is_bare)


def _open(name: str, content: Content, known: str, row_count: int) -> tuple[Delimited, list[Record]]:
    """The separator is the one that splits the longest run of rows, which titles and notes cannot sway."""
    start = first_byte(content)
    if stated := re.match(rb'"?sep=([\t -~])"?\s', content[start : start + 9]):
        known = stated[1].decode()
    sample = content[:BLOCK_BYTES]
    fallback = " " if name.lower().removesuffix(".gz").endswith(".txt") else ","
    opened, errors = [], []
    for separator in known or [mark for mark in SEPARATORS if mark.encode() in sample] or fallback:
        file = Delimited(name, content, separator)
        try:
            opened.append((file, list(islice(file.records(start, len(content)), row_count))))
        except InputError as error:
            errors.append(error)
    if not opened:
        raise errors[-1]
    return max(opened, key=lambda candidate: _fit(candidate[1]))


def _fit(records: list[Record]) -> tuple[bool, int]:
    """Splitting every row comes first: the wrong separator makes a row of each line in a long cell."""
    splits = [len(record.cells) > 1 for record in records if any(map(str.strip, record.cells))]
    return all(splits), max((len(list(run)) for is_split, run in groupby(splits) if is_split), default=0)


def _find_end(file: Delimited, start: int, width: int, body: Body) -> tuple[int, list[Row]]:
    """Where the data ends, and the totals and notes below that."""
    blank = f'\r\n\t \0\x1a"{file.separator}'.encode()
    end = len(file.content)
    footers: list[Row] = []
    while len(footers) < FOOTER_ROWS:
        last = end
        while last > start and not (kept := file.content[max(start, last - 4096) : last].rstrip(blank)):
            last -= 4096
        if last <= start:
            raise no_rows(file.name)
        last = max(start, last - 4096) + len(kept)
        floor = max(start, last - BLOCK_BYTES)
        first = max(floor, file.content.rfind(b"\n", floor, last) + 1)
        first = max(first, file.content.rfind(b"\r", first, last) + 1)
        line = LINE.match(file.content, first, end)
        assert line is not None
        end = line.end()
        # An odd quotation mark closes a cell that began on an earlier line.
        if first == floor or line[0].count(b'"') % 2:
            break
        row = next(file.records(first, end)).cells
        if filled(row) and not (layout.is_total(row, body) or layout.is_note(row, width, body)):
            break
        footers.insert(0, row)
        end = first
    return end, [row for row in footers if filled(row)]


def _left_out(name: str, rows: list[Row]) -> Notice:
    starts = listed((quoted(filled(row)[0][1]) for row in rows), limit=4, quote=False)
    return Notice(
        "info", f"Left out {counted(len(rows), 'row')} of titles, totals or notes in {name}: {starts}."
    )
