"""A ratio of two sums and its standard error: from rows, or from the power sums that an engine made."""

from collections.abc import Callable
from math import comb
from typing import NamedTuple

import numpy as np

from fairness_core.data.rows import Rows


def dot(a: np.ndarray, b: np.ndarray) -> float:
    """Not `@`: BLAS would wake its threads for each group, and they spin on the cores that other groups need."""
    return float(np.einsum("i,i", a, b))


def kish_size(total: float, squares: float) -> float:
    return total**2 / squares if squares else 0.0


def effective_size(rows: Rows, among: np.ndarray | None = None, by_customer: bool = True) -> float:
    """Kish's size of the rows, or of those that a mask of 0s and 1s selects."""
    weight = rows.weight if among is None else rows.weight * among
    if rows.dataset.tally is None:
        weight = rows.by_customer(weight) if by_customer else weight
        return kish_size(float(weight.sum()), dot(weight, weight))
    counted = np.ones(len(rows)) if among is None else among
    return kish_size(float(weight.sum()), rows.summed_squares(counted, by_customer))


class Moments(NamedTuple):
    mean: float = np.nan
    size: float = 0.0
    cases: float = 0.0
    error: float = np.nan
    freedom: float = np.nan
    spread: float = np.nan
    never_negative: float = 0.0
    lean: float = 0.0


class _Residuals(NamedTuple):
    """Sums over independent units of powers of the weighted residual, and of weight × residual²."""

    units: int
    squares: float
    cubes: float
    fourths: float
    scatter: float


def ratio_moments(rows: Rows, top: np.ndarray, bottom: np.ndarray | None = None) -> Moments:
    """Σ top / Σ bottom and its standard error by the delta method, over independent customers."""
    weight = rows.weight
    size = float(weight.sum()) if bottom is None else dot(weight, bottom)
    if not size:
        return Moments()
    mean = dot(weight, top) / size
    residual = top - (mean if bottom is None else mean * bottom)
    weighted = weight * residual
    if rows.dataset.tally is None:
        totals = rows.by_customer(weighted)
        squares = totals**2
        units, powers = len(totals), [squares.sum(), dot(squares, totals), dot(squares, squares)]
    else:
        higher = [rows.weight_power(k) @ residual**k for k in (3, 4)]
        units, powers = rows.count, [max(rows.summed_squares(residual), 0), *higher]
    cases = effective_size(rows, bottom if bottom is not None and bottom.dtype == bool else None)
    residuals = _Residuals(units, *map(float, (*powers, dot(weighted, residual))))
    return _moments(mean, size, cases, residuals, top.min() >= 0)


# Σ weight^k × top^i × bottom^j, as (k, i, j): what the powers of weight × (top − mean × bottom) expand to.
POWERS = (*((k, i, k - i) for k in range(1, 5) for i in range(k + 1)), *((1, i, 2 - i) for i in range(3)))


def summed_moments(
    total: Callable[[int, int, int], float], units: int, is_mask: bool, never_negative: bool
) -> Moments:
    """`ratio_moments` from the `total` of each of POWERS. `is_mask` says that the bottom is 0 or 1."""
    size = total(1, 0, 1)
    if not size:
        return Moments()
    mean = total(1, 1, 0) / size

    def residual(k: int, power: int) -> float:
        return sum(comb(power, j) * (-mean) ** j * total(k, power - j, j) for j in range(power + 1))

    residuals = _Residuals(units, residual(2, 2), residual(3, 3), residual(4, 4), residual(1, 2))
    # What is left of a constant, once its square is taken from the sum of squares, is rounding.
    if residuals.squares <= 1e-13 * total(2, 2, 0):
        residuals = _Residuals(units, 0.0, 0.0, 0.0, 0.0)
    cases = kish_size(total(1, 0, int(is_mask)), total(2, 0, 2 * is_mask))
    return _moments(mean, size, cases, residuals, never_negative)


def _moments(mean: float, size: float, cases: float, residuals: _Residuals, never_negative: bool) -> Moments:
    if cases < 1.5:
        return Moments(mean, size, cases)
    variance = residuals.squares
    # Satterthwaite's degrees of freedom: a variance that rests on a few large residuals is itself unsure.
    instability = residuals.fourths / variance**2 - 1 / residuals.units if variance else 0.0
    freedom = max(min(2 / instability if instability > 0 else np.inf, cases - 1), 1)
    correction = cases / (cases - 1)
    spread = np.sqrt(residuals.scatter / size * correction)
    # The skewness of the mean itself, which says on which side an unseen large value would fall.
    lean = residuals.cubes / variance**1.5 if variance else 0.0
    # Nothing but zeros says nothing of how large the next value could be.
    error = np.sqrt(variance * correction) / abs(size) if variance or mean else np.nan
    return Moments(mean, size, cases, error, freedom, spread, never_negative, lean)
