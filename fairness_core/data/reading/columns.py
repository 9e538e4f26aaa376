"""Giving each column its type: numbers, true and false, or text as written."""

import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairness_core.blocks import Notice
from fairness_core.data.reading.dates import UnclearDates, iso_dates, looks_like_date
from fairness_core.data.reading.numbers import (
    NotNumbers,
    is_blank,
    is_number,
    marks_shown,
    matching,
    parse_numbers,
    trimmed,
    widened,
)
from fairness_core.data.reading.raw import RawTable, quoted
from fairness_core.errors import listed
from fairness_core.spec.options.reading import ReadingOptions

EXACT_DIGITS = 15  # A float holds every whole number of this length.
_CODE = rf"^(?:0[0-9]+|[0-9]{{{EXACT_DIGITS + 1},}})$"
_GLANCE = 20
_TEXT = pd.StringDtype(na_value=np.nan)


@dataclass(frozen=True)
class Column:
    values: Any
    markers: int = 0
    decimal_comma: bool = False
    doubt: str | None = None


def typed_frame(raw: RawTable, spec: ReadingOptions) -> tuple[pd.DataFrame, list[Notice]]:
    def convert(column: pa.ChunkedArray) -> Column:
        return typed_column(column, spec.decimal or raw.decimal, spec.date_order)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        columns = dict(zip(raw.header.wanted_names, pool.map(convert, raw.table.columns), strict=True))
    frame = pd.DataFrame({name: column.values for name, column in columns.items()}, copy=False)
    return frame, column_notices(columns, raw.decimal == "comma" and spec.decimal is None)


def column_notices(columns: dict[str, Column], has_commas: bool) -> list[Notice]:
    has_commas |= any(column.decimal_comma for column in columns.values())
    notices = [Notice("info", "Numbers were read with a comma as their decimal mark.")] if has_commas else []
    notices += [Notice("warning", f"In '{name}', {c.doubt}") for name, c in columns.items() if c.doubt]
    if marked := [f"'{name}' ({column.markers:,})" for name, column in columns.items() if column.markers]:
        where = listed(marked, quote=False)
        notices.append(
            Notice("info", f"Markers such as NA among the numbers were read as blanks in {where}.")
        )
    return notices


def typed_column(column: pa.ChunkedArray, decimal: str | None, date_order: str | None) -> Column:
    kind = column.type
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return _from_text(column, decimal, date_order)
    if pa.types.is_float64(kind):
        return Column(_writable(column))
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        return Column(column.to_pandas())
    if pa.types.is_boolean(kind):
        return Column(_text(pc.if_else(column, "True", "False")) if column.null_count else column.to_pandas())
    if pa.types.is_integer(kind) and all(abs(end or 0) < 10**EXACT_DIGITS for end in _range(column)):
        return Column(_writable(column.cast(pa.int64())))
    if pa.types.is_floating(kind):
        return Column(_writable(widened(column)))
    return _from_text(column.cast(pa.large_string()), "point", date_order)


def _range(column: pa.ChunkedArray) -> tuple[Any, Any]:
    ends = pc.min_max(column).as_py()
    return ends["min"], ends["max"]


def _from_text(text: pa.ChunkedArray, decimal: str | None, date_order: str | None) -> Column:
    glance = first_values(text)
    if not glance:
        return Column(_text(text) if matching(trimmed(text), ".").any() else np.full(len(text), np.nan))
    if all(is_number(unicodedata.normalize("NFKC", cell)) for cell in glance):
        return _from_digits(text, glance, decimal) or Column(_text(text))
    if {cell.lower() for cell in glance} <= {"true", "false"}:
        words = pc.ascii_lower(trimmed(text))
        if matching(words, "^(?:true|false)$").all():
            return Column(pc.equal(words, "true").to_pandas())
    if all(map(looks_like_date, glance)):
        try:
            dates = iso_dates(text, date_order)
        except UnclearDates as cause:
            doubt = (
                f"{_cell(text, cause.row)} could be day first or month first, so the dates stay as written."
            )
            return Column(_text(text), doubt=f"{doubt} Choose the order of dates to settle it.")
        text = text if dates is None else dates
    return Column(_text(text))


def first_values(text: pa.ChunkedArray) -> list[str]:
    """A few cells that are not blank, to rule types out before looking at every row."""
    for part in (text[: 10 * _GLANCE], text):
        cells = trimmed(part)
        if len(values := cells.filter(pc.invert(is_blank(cells)))):
            return values[:_GLANCE].to_pylist()
    return []


def _from_digits(text: pa.ChunkedArray, glance: list[str], decimal: str | None) -> Column | None:
    if (values := _plain_numbers(text, glance, decimal)) is not None:
        return Column(values)
    if matching(trimmed(text), _CODE).any():
        return None
    try:
        numbers = parse_numbers(text, decimal)
    except NotNumbers as cause:
        doubt = f"{_cell(text, cause.row)} {cause.reason}, so the column stays text. {cause.remedy}"
        return Column(_text(text), doubt=doubt) if cause.option else None
    values = numbers.values
    is_whole = (np.abs(values) < 10**EXACT_DIGITS).all() and (values == np.trunc(values)).all()
    return Column(values.astype(np.int64) if is_whole else values, numbers.markers, numbers.decimal_comma)


def _plain_numbers(text: pa.ChunkedArray, glance: list[str], decimal: str | None) -> np.ndarray | None:
    """The quick way, for numbers as programs write them. None leaves the column to the thorough way."""
    if not all(re.fullmatch("-?[0-9.]+(?:[eE][-+]?[0-9]+)?", cell) for cell in glance):
        return None
    has_point = "." in "".join(glance)
    if has_point:
        is_clear = decimal == "point" or marks_shown(glance)
        return _cast(text, pa.float64()) if is_clear else None
    lengths = pc.binary_length(text)
    shortest, longest = _range(lengths)
    if shortest == longest == 1 and not text.null_count:
        return _single_digits(text)
    if longest > EXACT_DIGITS or pc.any(pc.and_(pc.starts_with(text, "0"), pc.greater(lengths, 1))).as_py():
        return None
    whole = _cast(text, pa.int64())
    return _cast(text, pa.float64()) if whole is None and decimal == "point" else whole


def _single_digits(text: pa.ChunkedArray) -> np.ndarray | None:
    """Most columns of an audit are flags and codes, whose bytes already lie side by side."""
    cells = text.cast(pa.binary(1)).chunks
    digits = np.concatenate(
        [np.frombuffer(c.buffers()[1], np.uint8, len(c), c.offset) for c in cells if len(c)]
    )
    digits -= ord("0")
    return digits.astype(np.int64) if digits.max() <= 9 else None


def _cast(text: pa.ChunkedArray, kind: pa.DataType) -> np.ndarray | None:
    try:
        # A failed cast visits every bad cell, so each chunk is tried by itself.
        chunks = [chunk.cast(kind) for chunk in text.chunks]
    except pa.ArrowInvalid:
        return None
    return _writable(pa.chunked_array(chunks))


def _writable(numbers: pa.ChunkedArray) -> np.ndarray:
    """Without a copy where possible. `to_numpy` would give a view that the frame's user cannot change."""
    if numbers.num_chunks == 1 and len(numbers) and not numbers.null_count:
        chunk = numbers.chunk(0)
        view = np.frombuffer(chunk.buffers()[1], chunk.type.to_pandas_dtype(), len(chunk), chunk.offset * 8)
        return np.require(view, requirements="W")
    return np.require(numbers.to_numpy(), requirements="W")


def _text(text: pa.ChunkedArray) -> Any:
    """Padding and case are kept. Cells that hold nothing but spaces are missing."""
    text = text.cast(pa.large_string())
    if any(map(_may_hold_blanks, text.chunks)):
        text = pc.if_else(pc.or_(pc.utf8_is_space(text), pc.equal(text, "")), None, text)
    return pd.array(text, dtype=_TEXT)


def _may_hold_blanks(chunk: pa.Array) -> bool:
    """Read from the buffers, in a tenth of the time that looking at each cell takes."""
    if len(chunk) == chunk.null_count:
        return False
    _, offsets, data = chunk.buffers()
    ends = np.frombuffer(offsets, np.int64, len(chunk) + 1, chunk.offset * 8)
    if np.count_nonzero(ends[1:] == ends[:-1]) != chunk.null_count:
        return True
    letters = np.frombuffer(data, np.int8)[ends[0] : ends[-1]]  # Signed, so that bytes beyond ASCII are low.
    return bool(letters.min() <= ord(" ") and pc.any(pc.utf8_is_space(chunk)).as_py())


def _cell(text: pa.ChunkedArray, row: int) -> str:
    return f"{quoted(text[row].as_py())} in data row {row + 1:,}"
