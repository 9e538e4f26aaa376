"""How far apart two distributions are, and whether chance would explain it."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

# Up to here scipy counts the paths, which gives the exact p-value.
_EXACT_ROWS = 10_000
_LIMITING_SIZE = 5000
_FEWEST_EXPECTED = 5


@dataclass(frozen=True)
class Tally:
    """The rows and the weight at each of some values, which are in order."""

    values: np.ndarray
    rows: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, numbers: np.ndarray, weight: np.ndarray | None) -> "Tally":
        if weight is None:
            ordered = np.sort(numbers)
        else:
            order = np.argsort(numbers)
            ordered, weight = numbers[order], weight[order]
        starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]])[: len(ordered)])
        rows = np.diff(starts, append=len(ordered))
        return cls(ordered[starts], rows, rows if weight is None else np.add.reduceat(weight, starts))

    def rows_at(self, value: float) -> int:
        return int(
            self.rows[
                np.searchsorted(self.values, value) : np.searchsorted(self.values, value, "right")
            ].sum()
        )

    def between(self, cuts: np.ndarray) -> np.ndarray:
        """Rows and weights in each band. A band starts at its cut."""
        ends = np.concatenate([[0], np.searchsorted(self.values, cuts), [len(self.values)]])
        return np.array([[each[a:b].sum() for a, b in pairwise(ends)] for each in (self.rows, self.weights)])

    @cached_property
    def shares_up_to(self) -> np.ndarray:
        running = np.cumsum(self.weights)
        return np.concatenate([[0], running / running[-1]])


def stability_index(before: np.ndarray, after: np.ndarray, sizes: tuple[float, float]) -> float:
    """PSI of two sets of shares. A bin that is empty on one side counts there as half a row."""
    old = np.where(before > 0, before, np.minimum(0.5 / sizes[0], after))
    new = np.where(after > 0, after, np.minimum(0.5 / sizes[1], before))
    used = old > 0
    return float(np.sum((new - old)[used] * np.log(new[used] / old[used])))


def jensen_shannon(before: np.ndarray, after: np.ndarray) -> float:
    """The distance, in natural logarithms: 0 to 0.833."""
    middle = (before + after) / 2
    terms = (np.sum(each[each > 0] * np.log(each[each > 0] / middle[each > 0])) for each in (before, after))
    return float(np.sqrt(max(sum(terms) / 2, 0)))


def homogeneity_p(before: np.ndarray, after: np.ndarray, sizes: tuple[float, float]) -> float:
    """Pearson's chi-square, with the rarest bins pooled until each expects enough rows."""
    from scipy.special import chdtrc

    counts = np.array([before * sizes[0], after * sizes[1]])
    counts = counts[:, np.lexsort((counts[0], counts.sum(axis=0)))]
    expected = counts.sum(axis=0) * min(sizes) / sum(sizes)
    rare = max(
        np.count_nonzero(expected < _FEWEST_EXPECTED),
        np.searchsorted(expected.cumsum(), _FEWEST_EXPECTED) + 1,
    )
    if rare >= len(expected):
        return _exact_p(counts)
    counts = np.column_stack([counts[:, :rare].sum(axis=1), counts[:, rare:]])
    even = np.outer(sizes, counts.sum(axis=0)) / sum(sizes)
    return float(chdtrc(counts.shape[1] - 1, np.sum((counts - even) ** 2 / even)))


def _exact_p(counts: np.ndarray) -> float:
    """Too few rows for that: Fisher's test of the commonest bin against the rest."""
    from scipy.stats import fisher_exact

    table = np.rint(np.column_stack([counts[:, -1], counts[:, :-1].sum(axis=1)])).astype(np.int64)
    return float(fisher_exact(table).pvalue)


def kolmogorov_smirnov(before: Tally, after: Tally, sizes: tuple[float, float]) -> tuple[float, float]:
    """The largest gap between the cumulative shares, and its two-sided p-value."""
    from scipy.special import kolmogorov
    from scipy.stats import ks_2samp, kstwo

    if not (len(before.values) and len(after.values)):
        return np.nan, np.nan
    # Between two values of one side, the other is furthest just after the first or just before the second.
    few, many = sorted((before, after), key=lambda tally: len(tally.values))
    own, other = few.shares_up_to, many.shares_up_to
    below = np.searchsorted(many.values, few.values)
    through = below + (many.values[np.minimum(below, len(many.values) - 1)] == few.values)
    gap = float(max((own[1:] - other[through]).max(), (other[below] - own[:-1]).max(), 0))
    if max(sizes) <= _EXACT_ROWS and sizes == (before.rows.sum(), after.rows.sum()):
        samples = (np.repeat(tally.values, tally.rows) for tally in (before, after))
        # Where the count overflows, scipy warns and takes the asymptotic value, which is then as good.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            return gap, float(ks_2samp(*samples).pvalue)
    size = max(round(sizes[0] * sizes[1] / sum(sizes)), 1)
    if size < _LIMITING_SIZE:
        return gap, float(kstwo.sf(gap, size))
    # The limit with Vrbik's correction agrees to five places here, where the finite sum takes a second.
    scaled = gap * np.sqrt(size)
    return gap, float(kolmogorov(scaled + 1 / (6 * np.sqrt(size)) + (scaled - 1) / (4 * size)))
