"""Numbers as people write them: 1.234,5 and 45% and ($1,200)."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairness_core.data.reading.raw import quoted
from fairness_core.errors import InputError

# They mean "no value" among numbers. Among words, `NA` may be a region and `None` an answer.
BLANK_MARKERS = (
    *("", "na", "n/a", "n.a.", "nan", "-nan", "null", "(null)", "none", "<na>", "\\n", ".", "?"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)

_SPACES = " \u00a0\u202f\u2009"
_PADDING = _SPACES + "\t\r\n\x00\u200b\ufeff\u3000"
_MINUSES = "-−–"
_SYMBOLS = "$€£¥₹₩₽₺₪฿₫₦₱"
_CODES = "USD EUR GBP JPY CNY CHF CAD AUD NZD SGD HKD INR SEK NOK DKK PLN CZK BRL MXN ZAR kr zł Kč"
_CURRENCIES = [*_SYMBOLS, *_CODES.split(), "US$", "S$", "A$", "C$", "R$", "HK$", "NT$"]
_DECORATION = f"{_SPACES}{_MINUSES}+()%{''.join(_CURRENCIES)}"
_WIDE = dict(zip("０１２３４５６７８９．，－％", "0123456789.,-%", strict=True))


def _pattern(decimal: str, thousands: str) -> str:
    """A whole cell holding one number with this decimal mark. Python and Arrow both read the syntax."""
    gap, sign, currency = f"[{_SPACES}]*", f"[{_MINUSES}+]", f"(?:{'|'.join(map(re.escape, _CURRENCIES))})"
    grouped = f"[1-9][0-9]{{0,2}}(?:[{thousands}{_SPACES}'’][0-9]{{3}})+"
    lakhs = f"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}"
    digits = f"(?:(?:[0-9]+|{grouped}|{lakhs})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    scientific = f"{digits}[eE][-+]?[0-9]+"
    amount = f"(?:{currency}{gap}{digits}|{digits}(?:{gap}(?:{currency}|%))?|{scientific})"
    forms = [
        f"(?:{sign}{gap})?{amount}",
        f"{currency}{gap}{sign}{digits}",
        f"{amount}[{_MINUSES}]",
        f"(?:{currency}{gap})?\\({gap}{amount}{gap}\\)",
    ]
    return f"^(?:{'|'.join(forms)})$"


_POINT, _COMMA = _pattern(".", ","), _pattern(",", ".")
_NEGATIVE = f"^[^0-9]*[{_MINUSES}(]|[{_MINUSES}]$"
_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?")
# A date, a code, a range such as `25 to 39`, or a word longer than any currency's.
_NEVER_NUMBER = re.compile("[0-9][-/:][0-9]|^[A-Za-z][0-9]|[0-9] [A-Za-z]+ [0-9]|[A-Za-z]{4}")
_TWO_READINGS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


def decimal_marks(cell: str) -> tuple[str, ...]:
    """The decimal marks under which the cell is a number: neither, one or both."""
    cell = cell.strip(_PADDING)
    # Most cells are settled here, which spares a clean file the compiling of the long patterns.
    if plain := _PLAIN.fullmatch(cell):
        return ("point",) if plain[1] and not _TWO_READINGS.fullmatch(cell) else ("point", "comma")
    if len(cell) > 60 or not re.search("[0-9]", cell) or _NEVER_NUMBER.search(cell):
        return ()
    return tuple(mark for mark, form in (("point", _POINT), ("comma", _COMMA)) if re.match(form, cell))


def is_number(cell: str) -> bool:
    return bool(decimal_marks(cell))


def marks_shown(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell can only be read with."""
    readings = {decimal_marks(cell) for cell in set(cells) if "." in cell or "," in cell}
    return {marks[0] for marks in readings if len(marks) == 1}


def file_decimal(cells: Iterable[str], default: str | None = None) -> str | None:
    """The one decimal mark that a file's cells show. Showing both settles nothing."""
    marks = marks_shown(cells)
    return None if len(marks) > 1 else next(iter(marks), default)


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray
    markers: int
    decimal_comma: bool


class NotNumbers(Exception):
    """The first cell that stops a column from being read as numbers."""

    def __init__(self, rows: np.ndarray, reason: str, remedy: str, option: str | None = None) -> None:
        self.row, self.reason, self.remedy, self.option = int(rows.argmax()), reason, remedy, option


def trimmed(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim(text, _PADDING).fill_null("")


def is_blank(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.is_in(pc.ascii_lower(text), pa.array(BLANK_MARKERS))


def matching(text: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(text, pattern).to_numpy(zero_copy_only=False)


def parse_numbers(text: pa.ChunkedArray, decimal: str | None) -> Numbers:
    """Correctly rounded floats. `decimal` decides 1.234 only where the column's other cells do not."""
    text = trimmed(text)
    if matching(text, "[０-９]").any():
        for wide, narrow in _WIDE.items():
            text = pc.replace_substring(text, wide, narrow)
    blank = is_blank(text).to_numpy(zero_copy_only=False)
    point, comma = matching(text, _POINT), matching(text, _COMMA)
    if (words := ~(blank | point | comma)).any():
        raise NotNumbers(words, "is not a number", "Correct or clear the cell, or choose another column.")
    comma = _uses_comma(text, point, comma, decimal)

    digits = pc.utf8_trim(text, _DECORATION)
    digits = pc.replace_substring_regex(digits, f"[{_SPACES}'’]", "")
    with_point = pc.replace_substring(digits, ",", "")
    if comma.any():
        with_comma = pc.replace_substring(pc.replace_substring(digits, ".", ""), ",", ".")
        with_point = pc.if_else(comma, with_comma, with_point)
    percent = matching(text, "%")
    if percent.any():
        # Dividing by 100 would round twice, and 57.1% would miss a threshold of 0.571.
        with_point = pc.if_else(percent, pc.replace_substring_regex(with_point, "^.+$", r"\0e-2"), with_point)
    values = pc.if_else(blank, None, with_point).cast(pa.float64()).to_numpy(zero_copy_only=False)
    _check_units(text, values, percent)
    values = np.where(matching(text, _NEGATIVE), 0 - values, values)
    return Numbers(values, int((blank & matching(text, ".")).sum()), bool(comma.any()))


def _uses_comma(
    text: pa.ChunkedArray, point: np.ndarray, comma: np.ndarray, decimal: str | None
) -> np.ndarray:
    only_point, only_comma = point & ~comma, comma & ~point
    either = point & comma & matching(text, "[.,]")
    if only_point.any() != only_comma.any():
        decimal = "point" if only_point.any() else "comma"
    elif only_point.any() and either.any():
        reason = "is unclear, because the column mixes decimal points and decimal commas"
        raise NotNumbers(either, reason, "Write the whole column with one decimal mark.")
    if decimal is None and either.any():
        reason = "could hold a decimal mark or a thousands separator"
        raise NotNumbers(either, reason, "Say whether the decimal mark is a point or a comma.", "decimal")
    return only_comma | (either & (decimal == "comma"))


def _check_units(text: pa.ChunkedArray, sizes: np.ndarray, percent: np.ndarray) -> None:
    if percent.any() and (bare := ~percent & (sizes > 1)).any():
        raise NotNumbers(bare, "has no percent sign where others do", "Write the whole column one way.")
    if (priced := matching(text, f"[{_SYMBOLS}]|[A-Za-z][A-Za-złč]") & ~np.isnan(sizes)).any():
        currencies = pc.utf8_trim(text, f"{_SPACES}{_MINUSES}+()'’.,0123456789")
        first = currencies[int(priced.argmax())]
        if (others := priced & pc.not_equal(currencies, first).to_numpy(zero_copy_only=False)).any():
            raise NotNumbers(others, "is in another currency than the rows above", "Convert to one currency.")


def widened(floats: pa.ChunkedArray) -> pa.ChunkedArray:
    """By way of text, a 32-bit 0.7 stays 0.7 instead of falling to 0.69999999, under its threshold."""
    return floats.cast(pa.string()).cast(pa.float64())


def as_numbers(column: pd.Series, decimal: str | None = None) -> np.ndarray:
    """The column as finite floats, with NaN for blanks. True and false are 1 and 0."""
    try:
        if str(column.dtype).lower() == "float32":
            values = widened(pa.chunked_array(pa.array(column, from_pandas=True))).to_numpy()
        elif pd.api.types.is_numeric_dtype(column.dtype):
            values = column.to_numpy(dtype=float, na_value=np.nan)
        else:
            values = _from_cells(column, decimal)
        if (infinite := np.isinf(values)).any():
            raise NotNumbers(infinite, "is not a finite number", "Correct or clear the cell.")
    except NotNumbers as cause:
        label = column.index[cause.row]
        row = label if isinstance(label, int | np.integer) else cause.row
        raise InputError(
            f"Column '{column.name}' should hold numbers, but {quoted(column.iloc[cause.row])} "
            f"in data row {row + 1:,} {cause.reason}.",
            cause.remedy,
            cause.option,
        ) from None
    return values


def _from_cells(column: pd.Series, decimal: str | None) -> np.ndarray:
    if not isinstance(column.dtype, pd.StringDtype):
        # The exponent keeps a float among the cells from looking like a number with thousands.
        column = column.astype(object).map(
            lambda cell: f"{float(cell):.17e}" if isinstance(cell, float | np.floating | Decimal) else cell
        )
    text = pa.chunked_array(pa.array(column.astype("str"), from_pandas=True))
    for word, digit in (("true", "1"), ("false", "0")):
        text = pc.if_else(pc.equal(pc.ascii_lower(trimmed(text)), word), digit, text)
    return parse_numbers(text, decimal).values
