"""What a row stands for, when an engine has already summed many rows into it."""

from dataclasses import dataclass, field

import numpy as np

# The interval of a mean reads the fourth power of each weighted residual.
MAX_POWER = 4
# The sum of weight × target², which the spread of a regression's outcomes needs.
TARGET_SQUARES = "target squares"


@dataclass(frozen=True, eq=False)
class Pairs:
    """For entries `first` and `second`: the sum of weight × weight over two different rows of one customer."""

    first: np.ndarray
    second: np.ndarray
    products: np.ndarray

    def take(self, entries: np.ndarray, of: int) -> "Pairs":
        place = np.full(of, -1)
        place[entries] = np.arange(len(place[entries]))
        first, second = place[self.first], place[self.second]
        kept = (first >= 0) & (second >= 0)
        return Pairs(first[kept], second[kept], self.products[kept])


@dataclass(frozen=True, eq=False)
class Tally:
    """Each entry stands for `rows` rows that share their labels, their groups and their side of every cut.

    Its score is their mean, and lies in the band from `low` to `high`; bands never overlap. An entry that
    stands for no rows carries an extreme score, so that the least and the greatest are always true ones.
    """

    rows: np.ndarray
    # Sums of the weights to the powers 1 to MAX_POWER, one column each. None if rows are not weighted.
    weights: np.ndarray | None = None
    low: np.ndarray | None = None
    high: np.ndarray | None = None
    sums: dict[str, np.ndarray] = field(default_factory=dict)
    # Where customers have several rows. They are known by labels and groups only, not by band of score.
    pairs: Pairs | None = None

    def weight(self, power: int = 1) -> np.ndarray:
        return self.rows.astype(float) if self.weights is None else self.weights[:, power - 1]

    @property
    def is_banded(self) -> bool:
        """Whether any entry may stand for rows with different scores."""
        return self.low is not None and self.high is not None and bool((self.low < self.high).any())

    def take(self, entries: np.ndarray) -> "Tally":
        weights, low, high = (None if a is None else a[entries] for a in (self.weights, self.low, self.high))
        sums = {name: values[entries] for name, values in self.sums.items()}
        pairs = self.pairs and self.pairs.take(entries, len(self.rows))
        return Tally(self.rows[entries], weights, low, high, sums, pairs)


def row_count(chosen: np.ndarray, rows: np.ndarray | None) -> int:
    """How many rows a mask selects, where each entry stands for `rows` of them."""
    return int(np.count_nonzero(chosen) if rows is None else rows[chosen].sum())


def evenly_spaced(values: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """The values at `count` evenly spaced places among the sorted rows, starting with the lowest."""
    order = np.argsort(values)
    passed = np.cumsum(rows[order])
    return values[order[np.searchsorted(passed, np.arange(count) * passed[-1] // count, side="right")]]
