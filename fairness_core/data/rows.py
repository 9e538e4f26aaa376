"""One group's rows, for the metrics that cell counts cannot give."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute


@dataclass(frozen=True)
class Rows:
    """Arrays for one group. In a binary task they are in rising order of score."""

    dataset: Dataset
    index: np.ndarray
    share: np.ndarray | None = None

    def of(self, name: str) -> np.ndarray:
        """Any of the Dataset's arrays."""
        return getattr(self.dataset, name)[self.index]

    @cached_property
    def actual(self) -> np.ndarray:
        return self.of("target").astype(float, copy=False)

    @cached_property
    def predicted(self) -> np.ndarray:
        """The score, or the predicted amount."""
        return self.of("score")

    @cached_property
    def probability(self) -> np.ndarray:
        return self.of("probability")

    @cached_property
    def decision(self) -> np.ndarray:
        return self.of("decision").astype(float)

    @cached_property
    def error(self) -> np.ndarray:
        return self.predicted - self.actual

    @cached_property
    def weight(self) -> np.ndarray:
        weight = np.ones(len(self)) if self.dataset.weight is None else self.of("weight")
        return weight if self.share is None else weight * self.share

    def weight_power(self, power: int) -> np.ndarray:
        """Each weight to this power, summed over the rows that an entry stands for."""
        tally = self.dataset.tally
        return self.weight**power if tally is None else tally.weight(power)[self.index]

    def summed_squares(self, values: np.ndarray, by_customer: bool = True) -> float:
        """For entries of a tally: the sum over customers, or over rows, of (Σ weight × value)²."""
        tally = self.dataset.tally
        squares = float(self.weight_power(2) @ values**2)
        if not (by_customer and tally and tally.pairs):
            return squares
        each = np.zeros(len(self.dataset))
        each[self.index] = values
        return squares + float(tally.pairs.products @ (each[tally.pairs.first] * each[tally.pairs.second]))

    @property
    def count(self) -> int:
        repeats = self.dataset.repeats
        return len(self) if repeats is None else int(repeats[self.index].sum())

    # Not cached: rows that held themselves would keep their arrays until the collector ran.
    @property
    def band(self) -> tuple["Rows", "Rows"]:
        """These rows at the least and the greatest score that they may have."""
        dataset, tally = self.dataset, self.dataset.tally
        if tally is None or not tally.is_banded:
            return self, self
        low, high = dataset.memo("band", lambda: [replace(dataset, score=s) for s in (tally.low, tally.high)])
        return Rows(low, self.index), Rows(high, self.index)

    @cached_property
    def clusters(self) -> np.ndarray | None:
        return (
            None if self.dataset.clusters is None else np.unique(self.of("clusters"), return_inverse=True)[1]
        )

    def by_customer(self, values: np.ndarray) -> np.ndarray:
        """Totals over the units that are independent of each other."""
        return values if self.clusters is None else np.bincount(self.clusters, values)

    def __len__(self) -> int:
        return len(self.index)


def rows_by_group(
    dataset: Dataset, attribute: Attribute | None, known: bool, rests: bool = False
) -> Iterator[Rows]:
    """Each group in turn, then everyone but each group. `known` keeps only rows with an outcome."""
    order = dataset.memo(("order", known), lambda: _order(dataset, known))
    if attribute is None:
        yield Rows(dataset, order)
        return
    if attribute.membership is not None:
        shares = attribute.membership[order].T
        yield from (Rows(dataset, order, share) for share in shares)
        yield from (Rows(dataset, order, 1 - share) for share in (shares if rests else ()))
        return
    size = len(attribute.groups)
    # Sixteen bits get numpy's radix sort.
    codes = attribute.codes.astype(np.int16 if size < 2**15 else np.int32)[order]
    grouped = order[np.argsort(codes, kind="stable")]
    for index in np.split(grouped, np.cumsum(np.bincount(codes, minlength=size))[:-1]):
        yield Rows(dataset, index)
    yield from (Rows(dataset, order[codes != code]) for code in range(size if rests else 0))


def _order(dataset: Dataset, known: bool) -> np.ndarray:
    ranked = dataset.task == "binary" and dataset.rising_score is not None
    order = np.argsort(dataset.rising_score) if ranked else np.arange(len(dataset))  # type: ignore[arg-type]
    return order[dataset.has_outcome[order]] if known and not dataset.has_outcome.all() else order
