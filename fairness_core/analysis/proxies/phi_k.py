"""The phi_K correlation of two binned columns, as the phik library defines it."""

from functools import lru_cache

import numpy as np
import pandas as pd

from fairness_core.analysis.bands import categories, numbers_of

BINS = 10
MOST_CATEGORIES = 1000
_ANGLES = 400


def binned(column: pd.Series, whole: pd.Series | None = None) -> np.ndarray:
    """Ten bins of equal width for numbers, or the categories. Blanks are -1.

    A sample takes its bins from the `whole` column, or they would hang on whether it caught an outlier.
    """
    from phik.binning import bin_edges

    numbers = numbers_of(column)
    if numbers is None or np.isnan(numbers).all():
        return categories(column, MOST_CATEGORIES).codes
    span = None if whole is None else numbers_of(pd.Series([whole.min(), whole.max()]))
    edges = bin_edges(numbers if span is None else np.append(numbers, span), BINS)
    return np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers) - 1)


def phi_k(counts: np.ndarray) -> float:
    """From a table of counts. NaN if either column is constant."""
    from phik.statistics import estimate_simple_ndof, get_chi2_using_dependent_frequency_estimates

    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return np.nan
    chi2 = get_chi2_using_dependent_frequency_estimates(counts, lambda_="pearson")
    noise, most = max(estimate_simple_ndof(counts), 0), counts.sum() * (min(counts.shape) - 1)
    if chi2 <= noise or most <= noise:
        return 0.0
    angles, strengths = _curve(*sorted(counts.shape))
    return float(np.sin(np.interp(np.sqrt((chi2 - noise) / (most - noise)), strengths, angles)))


@lru_cache(maxsize=256)
def _curve(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The root of a binned bivariate normal's chi-square, as a share of its most, at each arcsine of rho.

    phik searches for rho with a numerical integral for every cell, which takes up to a second for one pair of
    columns. Plackett's identity gives the distribution at every rho from one running integral.
    """
    from scipy.special import ndtr

    x, y = np.linspace(-5, 5, rows + 1)[:, None], np.linspace(-5, 5, columns + 1)
    independent = np.diff(ndtr(x), axis=0) * np.diff(ndtr(y))
    angles = np.linspace(0, np.pi / 2, _ANGLES + 1)
    excess, chi2 = np.zeros((rows + 1, columns + 1)), [0.0]
    for angle in (angles[1:] + angles[:-1]) / 2:
        excess += np.exp(-(x**2 + y**2 - 2 * x * y * np.sin(angle)) / (2 * np.cos(angle) ** 2))
        chi2.append(np.sum(np.diff(np.diff(excess, axis=0), axis=1) ** 2 / independent))
    return angles, np.sqrt(np.array(chi2) / chi2[-1])
