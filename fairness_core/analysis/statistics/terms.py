"""Metrics taken apart into each row's contribution, for adjusted gaps, paired intervals and the scan."""

import numpy as np

from fairness_core.data.rows import Rows
from fairness_core.data.sums import CELLS, Counts, cells
from fairness_core.metrics.auc import Auc, auc_influence
from fairness_core.metrics.count_metrics import CountMetric, Rate
from fairness_core.metrics.intervals import divide
from fairness_core.metrics.metric import Metric
from fairness_core.metrics.row_metrics import Lift, Mean, RowMetric, Share

Terms = tuple[np.ndarray, np.ndarray]


def needs_outcome(metric: Metric) -> bool:
    """Whether rows with no outcome must be left out first. Count metrics leave them out themselves."""
    return isinstance(metric, RowMetric) and metric.needs_outcome


def is_rate(metric: Metric) -> bool:
    return isinstance(metric, Rate | Share)


def is_average(metric: Metric) -> bool:
    """Whether the metric is exactly one sum over another."""
    return is_rate(metric) or (isinstance(metric, Mean) and not metric.root and not metric.tracks_size)


def terms(metric: Metric, rows: Rows) -> Terms:
    """Each row's weighted part of the numerator and the denominator of a rate or a mean."""
    if isinstance(metric, Rate):
        cell = cells(rows.dataset)[rows.index]
        top, bottom = (np.isin(CELLS, part)[cell] for part in (metric.numerator, metric.denominator))
        return rows.weight * top, rows.weight * bottom
    if isinstance(metric, Share):
        return rows.weight * metric.hit(rows), rows.weight
    assert isinstance(metric, Mean)
    with np.errstate(all="ignore"):
        return rows.weight * metric.top(rows), rows.weight * (metric.bottom(rows) if metric.bottom else 1)


def influence(metric: Metric, rows: Rows) -> np.ndarray | None:
    """How far each row moves the metric, to first order: the squares add up to its variance."""
    if isinstance(metric, Mean):
        top, bottom = terms(metric, rows)
        moved = _of_ratio(top, bottom)
        if metric.root:
            return np.nan_to_num(divide(moved, 2 * np.sqrt(divide(top.sum(), bottom.sum()))))
        return moved * bottom.sum() if metric.tracks_size else moved
    if is_rate(metric):
        return _of_ratio(*terms(metric, rows))
    if isinstance(metric, CountMetric):
        return _of_formula(metric, rows)
    if isinstance(metric, Auc):
        return _of_auc(rows)
    if isinstance(metric, Lift) and metric.revenue is None:
        arms = [rows.weight * rows.decision * (rows.of("treated") == treated) for treated in (True, False)]
        return _of_ratio(arms[0] * rows.actual, arms[0]) - _of_ratio(arms[1] * rows.actual, arms[1])
    return None


def _of_ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    size = bottom.sum()
    return (top - bottom * (top.sum() / size)) / size if size else np.zeros(len(top))


def _of_formula(metric: CountMetric, rows: Rows) -> np.ndarray:
    cell = cells(rows.dataset)[rows.index]
    counts = np.bincount(cell, rows.weight, len(CELLS))
    steps = np.diag(counts * 1e-5)
    rise = metric.value(Counts.of(counts + steps)) - metric.value(Counts.of(counts - steps))
    return rows.weight * np.nan_to_num(divide(rise, 2 * steps.diagonal()))[cell]


def _of_auc(rows: Rows) -> np.ndarray:
    ranks = np.unique(rows.of("rising_score"), return_inverse=True)[1]
    if not rows.weight @ rows.actual > 0 or not rows.weight @ (1 - rows.actual) > 0:
        return np.zeros(len(rows))
    return rows.weight * sum(auc_influence(rows, ranks)[1:])
