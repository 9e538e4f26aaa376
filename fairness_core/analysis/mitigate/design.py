"""Any columns as a sparse matrix of numbers, for the small models that are stored as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.data.reading.names import find_column
from fairness_core.data.reading.numbers import as_numbers
from fairness_core.data.values import group_key
from fairness_core.errors import Problems

MOST_VALUES = 1000
ROWS_PER_VALUE = 50
# Enough rows to tell which columns matter most.
RANKING_ROWS = 10_000
QUANTILES = np.linspace(0.1, 0.9, 9)


@dataclass(frozen=True)
class Term:
    """One indicator for each text value, or for each band of a number and then the number itself."""

    column: str
    values: tuple[str, ...] | None = None
    cuts: tuple[float, ...] = ()
    centre: float = 0.0
    scale: float = 1.0

    @classmethod
    def fit(cls, column: pd.Series) -> "Term":
        name = str(column.name)
        if not is_amount(column):
            counts = column.value_counts()
            keys = counts.groupby(np.array([group_key(value) for value in counts.index], dtype=object)).sum()
            return cls(name, tuple(keys[keys >= 5].nlargest(MOST_VALUES).index))
        numbers = as_numbers(column)
        numbers = numbers[np.isfinite(numbers)]
        if not len(numbers):
            return cls(name)
        distinct = np.unique(numbers)
        # Few distinct numbers are often codes, whose neighbours have nothing in common.
        are_codes = len(distinct) <= min(len(numbers) / ROWS_PER_VALUE, MOST_VALUES)
        cuts = distinct[1:] if are_codes else np.unique(np.quantile(numbers, QUANTILES))
        return cls(name, None, tuple(cuts.tolist()), float(numbers.mean()), float(numbers.std()) or 1.0)

    @property
    def bands(self) -> int:
        """The last is for blanks and for values that were not seen."""
        return len(self.cuts) + 2 if self.values is None else len(self.values) + 1

    def coded(self, column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        if self.values is None:
            numbers = as_numbers(column)
            bands = np.where(np.isnan(numbers), self.bands - 1, np.searchsorted(self.cuts, numbers, "right"))
            return bands, np.nan_to_num(np.clip((numbers - self.centre) / self.scale, -3, 3))
        codes, values = pd.factorize(column)
        places = {value: place for place, value in enumerate(self.values)}
        lookup = [places.get(group_key(value), len(places)) for value in values.tolist()]
        return np.array([*lookup, len(places)])[codes], np.zeros(len(codes))


def design_matrix(terms: Sequence[Term], frame: pd.DataFrame) -> Any:
    from scipy.sparse import csr_array

    problems, start = Problems(), 0
    places = np.empty((len(frame), 2 * len(terms)), dtype=np.int32)
    values = np.ones(places.shape)
    for i, term in enumerate(terms):
        with problems.gather():
            bands, values[:, 2 * i + 1] = term.coded(frame[find_column(frame, term.column)])
            places[:, 2 * i], places[:, 2 * i + 1] = start + bands, start + term.bands
        start += term.bands + 1
    problems.raise_any()
    # With wider starts than it needs, scipy would copy the places at that width.
    starts = np.arange(len(frame) + 1, dtype=np.int32 if places.size < 2**31 else np.int64) * places.shape[1]
    return csr_array((values.ravel(), places.ravel(), starts), shape=(len(frame), start))


def is_amount(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column.dtype) and column.dtype.kind != "b"


def informative(frame: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Without IDs, dates and free text, which say nothing about the next row."""

    def repeats(column: pd.Series) -> bool:
        if column.dtype.kind in "mM":
            return False
        if is_amount(column):
            is_counter = column.dtype.kind in "iu" and column.is_unique
            return not (is_counter and (column.is_monotonic_increasing or np.ptp(column) < 3 * len(column)))
        return column.astype("str").nunique() <= max(len(column) / 5, 2)

    return [name for name in names if frame[name].notna().any() and repeats(frame[name])]
