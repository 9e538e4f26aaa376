"""Rows summed into confusion-matrix cells by group. Every count metric is arithmetic on these."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute
from fairness_core.data.tally import Tally


@dataclass(frozen=True)
class Counts:
    """Weighted counts, as numbers or as arrays of any shape that broadcast together."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any
    # Rows with a decision but no known outcome.
    unknown_positive: Any = 0.0
    unknown_negative: Any = 0.0

    @property
    def n(self) -> Any:
        """Rows with a known outcome."""
        return self.tp + self.fp + self.fn + self.tn

    @classmethod
    def of(cls, table: np.ndarray) -> "Counts":
        """From an array whose last axis follows CELLS."""
        return cls(*np.moveaxis(table, -1, 0))


CELLS = tuple(field.name for field in fields(Counts))


@dataclass(frozen=True)
class CellSums:
    """One row for each group. `squares` sums squared weights; `products` multiplies customers' totals."""

    totals: np.ndarray
    squares: np.ndarray
    products: np.ndarray | None = None

    @property
    def counts(self) -> Counts:
        return Counts.of(self.totals)

    def with_rests(self) -> "CellSums":
        """These groups, followed by everyone but each of them."""

        def extended(sums: np.ndarray) -> np.ndarray:
            return np.concatenate([sums, np.maximum(sums.sum(axis=0) - sums, 0)])

        products = None if self.products is None else extended(self.products)
        return CellSums(extended(self.totals), extended(self.squares), products)


def cells(dataset: Dataset) -> np.ndarray:
    """Each row's index into CELLS."""

    def build() -> np.ndarray:
        assert dataset.decision is not None
        decision, target = dataset.decision.astype(np.int8, copy=False), dataset.target
        unknown = CELLS.index("unknown_negative") - decision
        if target is None or dataset.task != "binary":
            return unknown
        # CELLS runs tp, fp, fn, tn, so this is a tenth of the cost of a look-up.
        known = CELLS.index("tn") - 2 * decision - target
        return known if dataset.has_outcome.all() else np.where(dataset.has_outcome, known, unknown)

    return dataset.memo("cells", build)


def sum_cells(dataset: Dataset, attribute: Attribute | None) -> CellSums:
    """Sums for each group of a binary dataset, or for everyone as one group."""
    cell, weight, clusters = cells(dataset), dataset.weight, dataset.clusters
    if dataset.tally is not None:
        codes = attribute.codes if attribute else np.zeros(len(cell), dtype=np.int8)
        return _tallied(codes, len(attribute.groups) if attribute else 1, cell, dataset.tally)
    if attribute is None:
        return _summed(np.zeros(len(cell), dtype=np.int8), 1, cell, weight, clusters)
    if attribute.membership is None:
        return _summed(attribute.codes, len(attribute.groups), cell, weight, clusters)
    everyone = np.zeros(len(cell), dtype=np.int8)
    each = [
        _summed(everyone, 1, cell, p if weight is None else p * weight, clusters)
        for p in attribute.membership.T
    ]
    products = None if clusters is None else np.concatenate([sums.products for sums in each])
    return CellSums(
        np.concatenate([s.totals for s in each]), np.concatenate([s.squares for s in each]), products
    )


def _summed(
    codes: np.ndarray, size: int, cell: np.ndarray, weight: np.ndarray | None, clusters: np.ndarray | None
) -> CellSums:
    totals = _table(codes, size, cell, weight)
    squares = totals if weight is None else _table(codes, size, cell, weight**2)
    if clusters is None:
        return CellSums(totals, squares)
    units, unit_of_row = np.unique(clusters * size + codes, return_inverse=True)
    by_unit = _table(unit_of_row, len(units), cell, weight)
    products = np.zeros((size, len(CELLS), len(CELLS)))
    for i, j in zip(*np.triu_indices(len(CELLS)), strict=True):
        products[:, i, j] = products[:, j, i] = np.bincount(units % size, by_unit[:, i] * by_unit[:, j], size)
    return CellSums(totals, squares, products)


def _tallied(codes: np.ndarray, size: int, cell: np.ndarray, tally: Tally) -> CellSums:
    totals = _table(codes, size, cell, tally.weight())
    squares = totals if tally.weights is None else _table(codes, size, cell, tally.weight(2))
    if (pairs := tally.pairs) is None:
        return CellSums(totals, squares)
    group, products = codes[pairs.first], squares[:, :, None] * np.eye(len(CELLS))
    within = pairs.products * (group == codes[pairs.second])
    np.add.at(products, (group, cell[pairs.first], cell[pairs.second]), within)
    return CellSums(totals, squares, products)


def _table(codes: np.ndarray, size: int, cell: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    index = np.multiply(codes, len(CELLS), dtype=np.intp)
    index += cell
    flat = np.bincount(index, weight, minlength=size * len(CELLS))
    return flat.reshape(size, len(CELLS)).astype(float)
