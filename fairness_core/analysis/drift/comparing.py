"""One column's drift, whatever it holds."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.bands import BLANK
from fairness_core.analysis.drift.bins import NOT_A_NUMBER, Bins, category_bins, category_sums, number_bins
from fairness_core.analysis.drift.measures import (
    Tally,
    homogeneity_p,
    jensen_shannon,
    kolmogorov_smirnov,
    stability_index,
)
from fairness_core.analysis.drift.sides import Side
from fairness_core.analysis.sampling import FEWEST_ROWS
from fairness_core.data.groups import MAX_NUMERIC_CODES, MISSING, Attribute
from fairness_core.data.reading.dates import looks_like_date
from fairness_core.data.reading.numbers import as_numbers
from fairness_core.data.values import group_key, label_key
from fairness_core.errors import InputError, NotApplicable

_GLANCE = 50
_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d\b|-\d\dT|$)")


@dataclass(frozen=True)
class Compared:
    bins: Bins
    sizes: tuple[float, float]
    # Only numbers have these.
    tallies: list[Tally] | None = None
    test: tuple[float, float] = (np.nan, np.nan)

    def figures(self) -> dict[str, Any]:
        before, after = shares = self.bins.shares
        blank = shares[:, [name in (BLANK, MISSING) for name in self.bins.names]].sum(axis=1)
        return {
            "kind": "number" if self.tallies else "category",
            "psi": stability_index(before, after, self.sizes),
            "js_distance": jensen_shannon(before, after),
            "ks": self.test[0],
            "ks_pvalue": self.test[1],
            "p_value": homogeneity_p(before, after, self.sizes),
            "blank_baseline": blank[0],
            "blank_current": blank[1],
            "new_share": after[before == 0].sum(),
            "baseline_rows": round(self.bins.rows[0].sum()),
            "current_rows": round(self.bins.rows[1].sum()),
        }

    @property
    def has_text_among_numbers(self) -> bool:
        return bool(self.tallies) and NOT_A_NUMBER in self.bins.names

    @property
    def may_be_an_id(self) -> bool:
        """Whether it holds whole numbers, few of which are the same."""
        return any(
            len(tally.values) > max(MAX_NUMERIC_CODES, tally.rows.sum() / 10)
            and np.array_equal(tally.values.round(), tally.values)
            for tally in self.tallies or ()
        )


def compare_columns(columns: list[pd.Series], sides: list[Side], decimal: str | None) -> Compared:
    """Raises `NotApplicable` for what has no distribution to compare."""
    if any(map(_holds_dates, columns)):
        raise NotApplicable("it holds dates")
    # One export's Yes and No are another's 1 and 0.
    are_flags = any(column.dtype.kind not in "iufb" for column in columns) and all(map(_holds_flags, columns))
    if not are_flags and any(column.dtype.kind in "iuf" and column.notna().any() for column in columns):
        return _of_numbers(columns, sides, decimal)
    try:
        values, sums = zip(
            *(category_sums(c, s.weight) for c, s in zip(columns, sides, strict=True)), strict=True
        )
    except (TypeError, NotImplementedError):
        raise NotApplicable("it holds lists or other structures") from None
    rows = max((own[0, :-1] for own in sums), key=np.sum)
    if max(map(len, values)) > MAX_NUMERIC_CODES and all(_reads_as_numbers(c, decimal) for c in columns):
        return _of_numbers(columns, sides, decimal)
    if len(rows) > MAX_NUMERIC_CODES and rows[rows < FEWEST_ROWS].sum() > rows.sum() / 2:
        raise NotApplicable("it looks like an ID or free text")
    return Compared(
        category_bins(list(values), list(sums), label_key if are_flags else group_key),
        (sides[0].size, sides[1].size),
    )


def compare_groups(attributes: list[Attribute], sides: list[Side]) -> Compared:
    sums = []
    for attribute, side in zip(attributes, sides, strict=True):
        both = [attribute.totals(None), attribute.totals(side.weight)]
        sums.append(np.pad(np.array(both, dtype=float), ((0, 0), (0, 1))))
    bins = category_bins([list(attribute.groups) for attribute in attributes], sums)
    return Compared(bins, (sides[0].size, sides[1].size))


def _of_numbers(columns: list[pd.Series], sides: list[Side], decimal: str | None) -> Compared:
    tallies, others, sizes = [], [], []
    for column, side in zip(columns, sides, strict=True):
        numbers, is_text = _numbers(column, decimal)
        is_known = ~np.isnan(numbers)
        known = side if is_known.all() else side.take(is_known)
        tallies.append(Tally.of(numbers if known is side else numbers[is_known], known.weight))
        sizes.append(known.size if len(known.frame) else 0.0)
        masks = (is_text, ~(is_known | is_text))
        rows = [np.count_nonzero(mask) for mask in masks]
        others.append([rows, rows if side.weight is None else [side.weight[mask].sum() for mask in masks]])
    test = kolmogorov_smirnov(tallies[0], tallies[1], (sizes[0], sizes[1]))
    return Compared(number_bins(tallies, np.array(others)), (sides[0].size, sides[1].size), tallies, test)


def _numbers(column: pd.Series, decimal: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Text among numbers stops an audit, but here it is the very change to report."""
    try:
        return as_numbers(column, decimal), np.zeros(len(column), dtype=bool)
    except InputError:
        numbers = pd.to_numeric(column.astype("str"), errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        is_number = np.isfinite(numbers)
        return np.where(is_number, numbers, np.nan), ~is_number & column.notna().to_numpy()


def _glance(column: pd.Series) -> pd.Series:
    first = column.iloc[: 100 * _GLANCE].dropna()
    return (first if len(first) else column.dropna()).iloc[:_GLANCE]


def _reads_as_numbers(column: pd.Series, decimal: str | None) -> bool:
    """Amounts that were kept as text, unlike codes with leading zeros."""
    if _glance(column).astype("str").str.match(r"\s*0\d").any():
        return False
    return bool(_numbers(_glance(column), decimal)[1].mean() < 0.5) if column.notna().any() else True


def _holds_flags(column: pd.Series) -> bool:
    return column.notna().any() and {label_key(cell) for cell in _glance(column)} <= {"0", "1", ""}


def _holds_dates(column: pd.Series) -> bool:
    if column.dtype.kind in "iufbM":
        return column.dtype.kind == "M"
    cells = [str(cell) for cell in _glance(column)]
    return bool(cells) and all(_ISO_DATE.match(cell) or looks_like_date(cell) for cell in cells)
