"""Three ways to parse the rows of delimited text, quickest first. Each declines what it might misread."""

import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from fairness_core.data.reading import layout, limits
from fairness_core.data.reading.columns import EXACT_DIGITS
from fairness_core.data.reading.layout import Body, Row, filled
from fairness_core.data.reading.raw import Header
from fairness_core.data.reading.records import BLOCK_BYTES, Delimited, Record
from fairness_core.errors import InputError, counted

_BATCH_ROWS = 20_000
_CACHE_BYTES = 1 << 17


def parse_clean(path: Path, file: Delimited, start: int, header: Header, decimal: str) -> pa.Table | None:
    """pandas reads numbers without making text of them first. None where that could lose anything."""
    if file.skips_spaces() or _has_leading_zeros(file, start):
        return None
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                path.absolute(),
                sep=file.separator,
                decimal="," if decimal == "comma" else ".",
                keep_default_na=False,
                na_values=[""],
                compression=None,
            )
    except (ValueError, OverflowError):
        return None
    width, end = len(header.names), len(file.content)
    if (
        frame.shape[1] != width
        or not isinstance(frame.index, pd.RangeIndex)
        or _joins_lines(file, start, end, len(frame))
    ):
        return None
    # pandas pads a short row in silence, which leaves a blank in the last column.
    if frame.iloc[:, -1].hasnans and file.count(file.separator, start, end) != len(frame) * (width - 1):
        return None
    columns = [frame.iloc[:, position] for position in header.wanted]
    if not all(map(_is_exact, columns)):
        return None
    return pa.table([pa.array(column, from_pandas=False) for column in columns], names=header.wanted_names)


def _has_leading_zeros(file: Delimited, start: int) -> bool:
    """Whether any cell may be a code such as 007."""
    data = np.frombuffer(file.content, dtype=np.uint8)
    for at in range(start - 1, len(data), _CACHE_BYTES):
        block = data[at : at + _CACHE_BYTES + 2]
        before, after = block[:-2], block[2:]
        found = block[1:-1] == ord("0")
        # Line ends, spaces, quotation marks and the comma all come before the digits in ASCII.
        if file.separator == ",":
            found &= before <= ord(",")
        else:
            found &= (before <= ord('"')) | (before == ord(file.separator))
        found &= after >= ord("0")
        if found.any() and (after[found] <= ord("9")).any():
            return True
    return False


def _is_exact(column: pd.Series) -> bool:
    """Not of mixed types, and not long identifiers rounded to floats."""
    if column.dtype.kind == "f":
        return not np.fmax.reduce(column.to_numpy()) >= 10**EXACT_DIGITS
    return column.dtype != object


def _joins_lines(file: Delimited, start: int, end: int, rows: int) -> bool:
    """A stray quotation mark swallows the rows after it without any error."""
    if file.content.find(b'"', start, end) < 0:
        return False
    return (file.count("\n", start, end - 1) or file.count("\r", start, end - 1)) + 1 != rows


def parse_regular(file: Delimited, start: int, end: int, header: Header) -> pa.Table | None:
    """None unless every row is one line with one cell for each name."""
    if file.skips_spaces():
        return None
    # Small blocks would cut a wide file into millions of tiny arrays.
    block_size = max(BLOCK_BYTES, len(header.names) << 13)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(file.content)[start:end]),
            pyarrow.csv.ReadOptions(column_names=header.names, block_size=block_size),
            pyarrow.csv.ParseOptions(delimiter=file.separator),
            pyarrow.csv.ConvertOptions(
                include_columns=header.wanted_names,
                column_types=dict.fromkeys(header.wanted_names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return None if _joins_lines(file, start, end, table.num_rows) else table


def parse_irregular(
    file: Delimited,
    start: int,
    end: int,
    header: Header,
    body: Body,
    short: list[int],
    subtotals: list[Row] | None,
) -> pa.Table:
    """Row by row. Rows that are totals go to `subtotals`, if it is given; `short` gets the offsets of short ones."""
    width = len(header.names)
    is_padded = sum(all(cell[:1] in " " for cell in row[1:]) for row in body.rows) * 2 > len(body.rows)
    whole = Body([row for row in body.rows if len(row) >= width])

    def rows() -> Iterator[Row]:
        for record in file.records(start, end):
            cells = record.cells
            is_quoted = file.content.find(b'"', record.start, record.end) >= 0
            if is_quoted and _swallows_rows(file, record, width, whole, is_padded):
                raise file.unclosed_quote(record.start)
            if subtotals is not None and "total" in "".join(cells).lower() and layout.is_total(cells, body):
                subtotals.append(cells)
            elif len(cells) == width:
                yield cells
            elif filled(cells):
                _check_ragged(file, record, header, whole)
                if any(header.written[len(cells) :]):
                    short.append(record.start)
                yield (cells + [""] * width)[:width]

    schema = pa.schema([(name, pa.string()) for name in header.wanted_names])
    remaining, batches = rows(), []
    while batch := list(islice(remaining, _BATCH_ROWS)):
        batches.append(pa.record_batch([[row[i] for row in batch] for i in header.wanted], schema=schema))
        limits.check_shape(file.name, len(header.wanted), (len(batches) - 1) * _BATCH_ROWS)
    return pa.Table.from_batches(batches, schema)


def _swallows_rows(file: Delimited, record: Record, width: int, body: Body, is_padded: bool) -> bool:
    """A cell may hold line breaks, but not what looks like whole rows."""

    def split(line: str) -> Row:
        # A comma and a space are prose, unless that is how the file separates its cells.
        return (line if is_padded else line.replace(", ", " ")).split(file.separator)

    suspects = {
        position: cell
        for position, cell in enumerate(record.cells)
        if cell.count(file.separator) >= width - 1 > 0 and ("\n" in cell or "\r" in cell)
    }
    if not suspects:
        return False
    if len(record.cells) != width or not file.is_well_formed(record):
        lines = file.content[record.start : record.end].decode().splitlines()
        return all(len(split(line)) >= width for line in lines if line)
    # This is valid CSV, so only two stray marks in one column can be to blame, and the rows must fit exactly.
    for position, cell in suspects.items():
        others = file.separator * position, file.separator * (width - 1 - position)
        rows = [split(line) for line in cell.join(others).splitlines() if line]
        # So may "$1,200" on each line, but the pieces of a sentence do not belong in the other columns.
        belong = [body.could_hold(*piece) for row in rows for piece in filled(row) if piece[0] != position]
        if all(len(row) == width for row in rows) and sum(belong) * 2 >= len(belong) > 0:
            return True
    return False


def _check_ragged(file: Delimited, record: Record, header: Header, body: Body) -> None:
    """Some programs leave off the blanks that end a row. Any other wrong length has shifted cells."""
    cells, width = filled(record.cells), len(header.names)
    is_cut_off = record.end == len(file.content) and file.content[-1:] not in (b"\n", b"\r")
    if len(record.cells) > width:
        fits = cells[-1][0] < width
        remedy = f"Put quotation marks around cells that contain '{file.separator}'."
    elif not any(header.written[len(record.cells) :]):
        return
    else:
        fits = not is_cut_off and len(record.cells) * 2 > width and not any(body.clashes(*c) for c in cells)
        remedy = "Complete or remove that line, and check that the export finished."
    if not fits:
        raise InputError(
            f"{file.line(record.start)} has {counted(len(record.cells), 'cell')} "
            f"where the header has {width:,}.",
            remedy,
        )
