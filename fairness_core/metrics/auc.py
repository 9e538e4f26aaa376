"""The AUC, with DeLong's variance."""

from dataclasses import dataclass

import numpy as np

from fairness_core.data.rows import Rows
from fairness_core.metrics.intervals import wilson
from fairness_core.metrics.metric import Estimates
from fairness_core.metrics.moments import dot, effective_size
from fairness_core.metrics.row_metrics import RowMetric, Summary


@dataclass(frozen=True, eq=False)
class Auc(RowMetric):
    """DeLong's variance, turned into an effective size for a Wilson interval that stays within 0 and 1."""

    def summary(self, rows: Rows) -> Summary:
        positives, negatives = dot(rows.weight, rows.actual), dot(rows.weight, 1 - rows.actual)
        if not positives or not negatives:
            return np.nan, 0, 0, 0
        auc, *moved = auc_influence(rows, None if _rises(rows).all() else _ties(rows))
        sizes = effective_size(rows, rows.actual), effective_size(rows, 1 - rows.actual)
        scale = [np.sqrt(size / (size - 1)) if size > 1.5 else 1.0 for size in sizes]
        variance = _variance(rows, moved[0] * scale[0] + moved[1] * scale[1])
        # Near perfect separation DeLong's variance collapses; Hanley and McNeil's, as Newcombe evens it, does not.
        shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
        modelled = sizes[0] * sizes[1] / (1 + (sum(sizes) / 2 - 1) * shape)
        effective = auc * (1 - auc) / variance if variance > 1e-18 else min(sizes)
        if min(sizes) < 30:
            effective = min(effective, modelled)
        return min(auc, 1), min(positives, negatives), min(sizes), effective

    def estimate(self, summaries: np.ndarray) -> Estimates:
        auc, size, cases, effective = summaries
        return Estimates(auc, size, cases, lambda level: wilson(auc, effective, level))

    def band_error(self, rows: Rows) -> float:
        """Pairs in one band count as ties, and each may really be a win or a loss."""
        positive, negative = rows.weight * rows.actual, rows.weight * (1 - rows.actual)
        if not positive.sum() or not negative.sum():
            return 0.0
        low, high = rows.band
        ties, is_wide = _ties(rows), low.predicted < high.predicted
        pairs = np.bincount(ties, positive * is_wide) @ np.bincount(ties, negative)
        return float(pairs / (2 * positive.sum() * negative.sum()))


def auc_influence(rows: Rows, ranks: np.ndarray | None) -> tuple[float, np.ndarray, np.ndarray]:
    """The AUC, and DeLong's placements: how far a unit of each positive's and each negative's weight moves it.

    `ranks` number the distinct scores from the lowest. None is for rows in that order, with no ties.
    """
    actual = rows.actual
    positive = rows.weight * actual
    negative = rows.weight - positive
    positives, negatives = positive.sum(), negative.sum()
    beaten = _share_below(negative, ranks)
    auc = dot(positive, beaten) / float(positives)
    beating = 1 - _share_below(positive, ranks)
    return auc, actual * (beaten - auc) / positives, (1 - actual) * (beating - auc) / negatives


def _ties(rows: Rows) -> np.ndarray:
    """For rows in order of score, the rank of each one's score or band."""
    return np.concatenate([[0], np.cumsum(_rises(rows))])


def _rises(rows: Rows) -> np.ndarray:
    score = rows.band[0].predicted
    return score[1:] != score[:-1]


def _share_below(weight: np.ndarray, ranks: np.ndarray | None) -> np.ndarray:
    """For each row, the share of the weight with a lower score. Ties count half."""
    at = weight if ranks is None else np.bincount(ranks, weight)
    running = np.cumsum(at)
    below = (running - at / 2) / running[-1]
    return below if ranks is None else below[ranks]


def _variance(rows: Rows, moved: np.ndarray) -> float:
    """Of Σ weight × moved, over independent customers."""
    if rows.dataset.tally is not None:
        return rows.summed_squares(moved)
    totals = rows.by_customer(rows.weight * moved)
    return dot(totals, totals)
