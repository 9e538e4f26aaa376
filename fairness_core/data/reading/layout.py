"""Where the table lies among titles, units, totals and notes."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from statistics import median_high

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairness_core.data.reading.numbers import BLANK_MARKERS, is_number, trimmed
from fairness_core.data.reading.raw import RawTable

Row = list[str]

_TOTAL = re.compile(
    r"(.{1,30} |sub-?)?(totals?|totale|totaal|gesamt|summe|合計|合计|总计)\b.{0,20}"
    r"|(sum|count|average|avg|mean|median|min|max):?",
    re.IGNORECASE,
)
_NOTE = re.compile(r"^[#`*(©]|:|(\S+\s+){3}|(report|confidential|rows|records)\b", re.IGNORECASE)


def filled(row: Row) -> list[tuple[int, str]]:
    return [(position, cell) for position, cell in enumerate(map(str.strip, row)) if cell]


class Body:
    """What a sample of rows shows about each column, to tell whether another row belongs with them."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self._numeric: dict[int, bool] = {}

    @cached_property
    def cells(self) -> dict[int, Counter[str]]:
        cells: dict[int, Counter[str]] = {}
        for row in self.rows:
            for position, cell in filled(row):
                cells.setdefault(position, Counter())[cell] += 1
        return cells

    @cached_property
    def usual_filled(self) -> int:
        return median_high(len(filled(row)) for row in self.rows) if self.rows else 0

    def count(self, position: int, cell: str) -> int:
        return self.cells[position][cell] if position in self.cells else 0

    def is_text(self, position: int) -> bool:
        """Words, on most rows."""
        return self.cells[position].total() * 3 >= len(self.rows) * 2 and not self.is_numeric(position)

    def is_numeric(self, position: int) -> bool:
        if position not in self._numeric:
            cells = self.cells.get(position, Counter()).items()
            votes = sum(n if is_number(cell) else -2 * n for cell, n in cells if not _is_marker(cell))
            self._numeric[position] = votes > 0
        return self._numeric[position]

    def clashes(self, position: int, cell: str) -> bool:
        """A word among numbers, or a number among a few words."""
        if _is_marker(cell) or self.count(position, cell) > 1 or position not in self.cells:
            return False
        if is_number(cell):
            return not any(map(is_number, self.cells[position]))
        return self.is_numeric(position)

    def could_hold(self, position: int, cell: str) -> bool:
        """A value that the column has already, or one more of its numbers or codes. A sentence is neither."""
        held = self.cells.get(position, Counter())
        is_code = not any(" " in value for value in (cell, *held))
        return cell in held or (is_code and not self.clashes(position, cell))


def _is_marker(cell: str) -> bool:
    return cell.lower() in BLANK_MARKERS


def find_header(rows: Sequence[Row]) -> int | None:
    """The row with the most names, down to the first full row. A name is not repeated in its column."""
    if _has_unnamed_index(rows):
        return 0
    counts = [len(filled(row)) for row in rows]
    used = sorted(filter(None, counts))
    full = used[len(used) * 3 // 4]
    body = Body([list(row) for row in dict.fromkeys(map(tuple, rows))])
    best, most = None, 0
    for index, row in enumerate(rows):
        if counts[index] * 2 <= full:
            continue
        cells = filled(row)
        if [cell for _, cell in cells] == [str(number) for number in range(max(len(cells), 3))] and not most:
            return index
        names = {cell for position, cell in cells if not is_number(cell) and body.count(position, cell) == 1}
        # Details such as "Source, Branch 4" are as wide as a narrow table, but a blank row ends them.
        if len(names) > most or (len(names) == most > 0 and counts[index - 1] == 0):
            best, most = index, len(names)
        is_spanning = len({cell for _, cell in cells}) * 2 <= len(cells) and names
        ends_soon = 0 in counts[index + 1 : index + 4] and full <= 2
        if counts[index] >= full and not is_spanning and not ends_soon:
            break
    return best


def _has_unnamed_index(rows: Sequence[Row]) -> bool:
    """As pandas and R save a table: every column has a name but the first, which tells the rows apart."""
    (corner, *names), *below = [row or [""] for row in rows]
    labels = [row[0].strip() for row in below if filled(row)]
    if corner or not all(names) or not 0 < len(names) == len(set(names)) or not all(labels):
        return False
    if all(map(is_number, labels)):
        return True
    # Otherwise the first row may be a title or the upper of two headers, and the next is unlike its columns.
    first, *rest = filter(filled, below)
    body = Body(rest)
    are_names = any(body.clashes(position, cell) for position, cell in filled(first) if not is_number(cell))
    return len(first) == len(names) + 1 and not are_names and len(set(labels)) == len(labels)


def header_cells(rows: Sequence[Row], index: int) -> Row:
    """A name that is merged over two header rows is written in the upper one."""
    above = dict(filled(rows[index - 1])) if index and len(filled(rows[index - 1])) > 1 else {}
    return [cell if cell.strip() else above.get(position, "") for position, cell in enumerate(rows[index])]


def is_units_row(row: Row, body: Body) -> bool:
    """Units, descriptions or a rule of dashes between the names and the data."""
    cells = filled(row)
    if any(is_number(cell) for _, cell in cells):
        return False
    is_new = not any(body.count(position, cell) for position, cell in cells)
    is_rule = bool(cells) and all(re.fullmatch("[-=:]{3,}", cell) for _, cell in cells)
    words = [(position, cell) for position, cell in cells if not re.search("[0-9]", cell)]
    return is_new and (is_rule or any(body.clashes(position, cell) for position, cell in words))


def is_total(row: Row, body: Body) -> bool:
    """Numbers labelled as a total. `Total` may be data too, so the row must also look unlike the others."""
    (position, label), *others = filled(row)
    if not _TOTAL.fullmatch(label) or not all(is_number(cell) or cell == "-" for _, cell in others):
        return False
    if not others:
        return False
    gaps = set(body.cells) - {position, *dict(others)}
    return body.is_numeric(position) or any(body.is_text(gap) for gap in gaps)


def is_note(row: Row, width: int, body: Body) -> bool:
    """A remark below the table, such as a source or a row count."""
    (position, label), *others = filled(row)
    if len(others) >= max(1, body.usual_filled // 3) or width == 1:
        return False
    if is_number(label) or body.count(position, label) > 1:
        return False
    if (len(row) == 1 and " " in label) or body.clashes(position, label):
        return True
    # Times and sentences read like notes, so the column above must not be full of them.
    alike = sum(count for cell, count in body.cells.get(position, {}).items() if _NOTE.search(cell))
    return bool(_NOTE.search(label)) and alike * 2 < len(body.rows)


def stray_rows(raw: RawTable) -> np.ndarray:
    """Rows that are empty or repeat the header, as far as the columns read can tell."""
    repeated = np.ones(raw.table.num_rows, dtype=bool)
    for position, column in zip(raw.header.wanted, raw.table.columns, strict=True):
        repeated &= _is_text(column) and pc.equal(trimmed(column), raw.header.written[position]).to_numpy()
        if not repeated.any():
            break
    # With one column, an empty row is a blank value, and a value may be spelt like the name.
    return (empty_rows(raw.table) | repeated) & (len(raw.header.names) > 1)


def empty_rows(table: pa.Table) -> np.ndarray:
    empty = np.ones(table.num_rows, dtype=bool)
    for column in table.columns:
        blank = pc.equal(trimmed(column), "") if _is_text(column) else pc.is_null(column, nan_is_null=True)
        empty &= blank.to_numpy()
        if not empty.any():
            break
    return empty


def _is_text(column: pa.ChunkedArray) -> bool:
    return column.type in ("string", "large_string")


def ends_in_sums(frame: pd.DataFrame) -> bool:
    """Whether the last row holds its columns' sums, and otherwise only blanks or the word total."""
    if not (names := possible_sums(frame)):
        return False
    above, last = frame[names].iloc[:-1], frame[names].iloc[-1].to_numpy(dtype=float)
    figures = above.sum(), above.abs().max(), (above.abs() > 0).sum()
    return are_sums(last, *(figure.to_numpy(dtype=float) for figure in figures))


def possible_sums(frame: pd.DataFrame) -> list[str]:
    """The columns with a number in the last row, if it has some and otherwise only blanks or the word total."""
    names = []
    for name, column in frame.items():
        if pd.notna(last := column.iloc[-1]) and not _TOTAL.fullmatch(str(last)):
            if column.dtype.kind not in "if":
                return []
            names.append(str(name))
    return names if len(names) < frame.shape[1] else []


def are_sums(last: np.ndarray, sums: np.ndarray, largest: np.ndarray, filled: np.ndarray) -> bool:
    """From the sum, the largest size and the count of values other than 0 in each column above."""
    return bool(((filled > 2) & (np.abs(last) > largest) & np.isclose(sums, last, rtol=1e-6)).all())
