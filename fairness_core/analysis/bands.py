"""A feature's values in a few named bands, none so small that it points to a person."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from fairness_core.analysis.sampling import FEWEST_ROWS
from fairness_core.data.values import natural_order, spelling

BLANK, OTHER = "(blank)", "(other)"
_DISCRETE = 12


@dataclass(frozen=True)
class Bands:
    codes: np.ndarray
    names: list[str]
    is_ordered: bool


def numbers_of(column: pd.Series) -> np.ndarray | None:
    """A column of numbers or dates (as years) on one scale, with NaN for blanks. None for categories."""
    if column.dtype.kind == "M":
        return (column.dt.year + (column.dt.day_of_year - 1) / 366).to_numpy(dtype=float, na_value=np.nan)
    if column.dtype.kind not in "iuf":
        return None
    numbers = column.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def shown(value: object, may_be_year: bool = False) -> str:
    """One cell as a person reads it."""
    if pd.isna(value):
        return BLANK
    if isinstance(value, pd.Timestamp):
        return value.date().isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float | np.number):
        return spelling(value)
    number = float(value)
    is_large = abs(number) >= 1000 and not may_be_year
    text = f"{number:,.0f}" if is_large else np.format_float_positional(number, 4, True, False, "-")
    return text.replace("-", "−")


def speller(column: pd.Series) -> Callable[[object], str]:
    """`shown` for this column's values. Years get no thousands separator."""
    numbers = numbers_of(column)
    return partial(shown, may_be_year=numbers is not None and _are_years(numbers))


def _are_years(numbers: np.ndarray) -> bool:
    return not ((numbers < 1800) | (numbers > 2100)).any()


def categories(column: pd.Series, most: int, fewest: int = 1) -> Bands:
    """The commonest values, and the rest together. Blanks are -1."""
    codes, values = pd.factorize(column)
    rows = np.bincount(codes[codes >= 0], minlength=len(values))
    names = [spelling(value) for value in values]
    common = sorted(np.flatnonzero(rows >= fewest).tolist(), key=lambda code: (-rows[code], names[code]))
    kept = sorted(common[:most], key=lambda code: natural_order(names[code]))
    lookup = np.full(len(values) + 1, len(kept))
    lookup[kept], lookup[-1] = np.arange(len(kept)), -1
    return Bands(lookup[codes], [names[code] for code in kept] + [OTHER] * (len(kept) < len(values)), False)


def banded(column: pd.Series, most: int = 8) -> Bands:
    """Every row gets a band, blanks included."""
    numbers = numbers_of(column)
    bands = categories(column, most, FEWEST_ROWS) if numbers is None else _ranges(numbers, most)
    if (bands.codes >= 0).all():
        return bands
    codes = np.where(bands.codes < 0, len(bands.names), bands.codes)
    return Bands(codes, [*bands.names, BLANK], bands.is_ordered)


def _ranges(numbers: np.ndarray, most: int) -> Bands:
    known = np.sort(numbers[~np.isnan(numbers)])
    if not len(known):
        return Bands(np.full(len(numbers), -1), [], True)
    candidates = np.unique(known)
    if len(candidates) > _DISCRETE:
        quantiles = np.quantile(known, np.arange(1, most) / most, method="higher")
        # Three figures of the spread, so that years and prices alike get round cuts.
        spread = np.ptp(quantiles) or np.ptp(known)
        candidates = np.unique(np.round(quantiles, 1 - int(np.floor(np.log10(spread)))))
    fewest = max(FEWEST_ROWS, len(known) // 100)
    cuts, starts = [], [0]
    for cut, start in zip(candidates, np.searchsorted(known, candidates), strict=True):
        if min(start - starts[-1], len(known) - start) >= fewest:
            cuts.append(cut)
            starts.append(start)
    edges = [shown(cut, _are_years(known)) for cut in cuts]
    names = (
        [f"<{edges[0]}", *(f"{a} to <{b}" for a, b in pairwise(edges)), f"{edges[-1]}+"] if cuts else ["Any"]
    )
    for band, (start, stop) in enumerate(pairwise([*starts, len(known)])):
        if known[start] == known[stop - 1] and stop - start >= FEWEST_ROWS:
            names[band] = shown(known[start], _are_years(known))
    return Bands(np.where(np.isnan(numbers), -1, np.searchsorted(cuts, numbers, side="right")), names, True)
