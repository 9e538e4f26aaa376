"""Delimited text of any size as a Parquet file, a block at a time and by the parsers that read a small one.

An engine's own CSV reader would differ from them over titles, totals, quotation marks and decimal commas.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fairness_core.blocks import Notice
from fairness_core.data.reading import layout, limits
from fairness_core.data.reading.columns import Column, first_values, typed_column
from fairness_core.data.reading.delimited import Grid
from fairness_core.data.reading.numbers import as_numbers
from fairness_core.data.reading.raw import Header, RawTable, no_rows
from fairness_core.data.reading.records import LINE
from fairness_core.data.reading.table import stray_notice, sums_notice
from fairness_core.data.reading.text import release
from fairness_core.errors import InputError, Problems
from fairness_core.spec.options.reading import ReadingOptions

BLOCK_BYTES = 1 << 24


@dataclass
class _NumberColumn:
    """Reads one column block by block, and holds every block to the first one's way of writing numbers."""

    name: str
    decimal: str | None
    example: str | None = None
    uses_comma: bool | None = None
    markers: int = 0

    def read(self, text: pa.ChunkedArray, rows_before: int) -> pa.Array:
        # Beside an earlier cell, another currency or a missing percent sign is noticed as it is within a block.
        cells = pa.chunked_array([pa.array([self.example], text.type), *text.chunks])
        column = typed_column(cells, self.decimal, None)
        index = pd.RangeIndex(rows_before - 1, rows_before + len(text))
        values = as_numbers(pd.Series(column.values, name=self.name).set_axis(index), self.decimal)
        if column.decimal_comma != self.uses_comma and _has_marks(text):
            if self.uses_comma is not None:
                raise InputError(
                    f"Column '{self.name}' mixes decimal points and decimal commas.",
                    "Write the whole column with one decimal mark.",
                )
            self.uses_comma = column.decimal_comma
            self.decimal = "comma" if self.uses_comma else "point"
        self.example = self.example or next(iter(first_values(text)), None)
        self.markers += column.markers
        return pa.array(values[1:], from_pandas=True)


def _has_marks(text: pa.ChunkedArray) -> bool:
    return any(pc.any(pc.match_substring_regex(c, "[0-9][.,]|[.,][0-9]")).as_py() for c in text.chunks)


def stage(
    grid: Grid, spec: ReadingOptions, numbers: Collection[str], into: IO[bytes]
) -> tuple[list[Notice], dict[str, Column]]:
    """Write the wanted columns: `numbers` as floats and the rest as text. It returns how they were read."""
    name, decimal = grid.file.name, spec.decimal or grid.decimal
    readers = {column: _NumberColumn(column, decimal) for column in numbers}
    columns = grid.header.wanted_names
    schema = pa.schema([(column, pa.float64() if column in readers else pa.string()) for column in columns])
    texts = [column for column in columns if column not in readers]
    end = _before_sums(grid, decimal)
    count = Counter[str]()
    with limits.room_on_disk(), pq.ParquetWriter(into, schema, use_dictionary=texts) as writer:
        for block in _blocks(grid, end, count):
            arrays, problems = dict(zip(columns, block.columns, strict=True)), Problems()
            for column, reader in readers.items():
                with problems.gather():
                    arrays[column] = reader.read(block[column], count["rows"])
            problems.raise_any()
            writer.write_table(pa.table(arrays, schema))
            count["rows"] += len(block)
    into.flush()
    if not count["rows"]:
        raise no_rows(name)
    notices = [*grid.notices(), *grid.header.notices(name)]
    notices += [stray_notice(name, count["stray"])] if count["stray"] else []
    notices += [sums_notice(name)] if end != grid.end else []
    return notices, {column: Column(None, r.markers, bool(r.uses_comma)) for column, r in readers.items()}


def _blocks(grid: Grid, end: int, count: Counter[str]) -> Iterator[pa.Table]:
    """Without the rows that are empty or the header again, which are counted."""
    start = grid.start
    while start < end:
        stop = _end_of_block(grid, start, end)
        table = grid.parse(start, stop)
        stray = layout.stray_rows(RawTable(grid.header, table))
        if stray.any() and len(grid.header.wanted) < len(grid.header.names):
            whole = _of_every_column(grid)
            stray = layout.stray_rows(RawTable(whole.header, whole.parse(start, stop)))
        count["stray"] += int(stray.sum())
        if not stray.all():
            yield table.filter(~stray) if stray.any() else table
        release(grid.file.content)
        start = stop


def _of_every_column(grid: Grid) -> Grid:
    """A copy, whose parsing notes nothing in the original."""
    return replace(grid, header=Header.of(grid.header.written, None), short=[], subtotals=[])


def _end_of_block(grid: Grid, start: int, end: int) -> int:
    file = grid.file
    line = LINE.search(file.content, start + BLOCK_BYTES, end) if start + BLOCK_BYTES < end else None
    if line is None:
        return end
    if file.count('"', start, line.end()) % 2 == 0:
        return line.end()
    # The line may end inside a cell, which only reading the rows in turn can tell.
    return next((record.end for record in file.records(start, end) if record.end >= line.end()), end)


def _before_sums(grid: Grid, decimal: str | None) -> int:
    """Where the rows end: before the last line, if it holds the sums of its columns with no label."""
    content, whole = grid.file.content, _of_every_column(grid)
    floor = max(grid.start, grid.end - (1 << 20))
    tail = content[floor : grid.end].rstrip(b"\r\n")
    last = floor + max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1
    if last == floor or content[last : grid.end].count(b'"') % 2:
        return grid.end

    def typed(table: pa.Table) -> pd.DataFrame:
        return pd.DataFrame({n: typed_column(table[n], decimal, None).values for n in table.column_names})

    try:
        sums = typed(whole.parse(last, grid.end))
    except InputError:
        # An earlier line may be at fault too, and is the one to name.
        return grid.end
    if sums.empty or not (summed := layout.possible_sums(sums)):
        return grid.end
    totals = sums[summed].iloc[0].to_numpy(dtype=float)
    above, largest, filled = np.zeros((3, len(summed)))
    for block in _blocks(whole, last, Counter()):
        values = typed(block.select(summed))
        if any(column.dtype.kind not in "if" for _, column in values.items()):
            return grid.end
        above += values.sum().to_numpy()
        largest = np.fmax(largest, values.abs().max().to_numpy())
        filled += (values.abs() > 0).sum().to_numpy()
        if (largest >= np.abs(totals)).any():
            return grid.end
    return last if layout.are_sums(totals, above, largest, filled) else grid.end
