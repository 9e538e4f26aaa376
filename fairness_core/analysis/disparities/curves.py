"""Calibration by group, and how performance moves with the threshold."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from fairness_core.analysis.study import Study
from fairness_core.data.cutoff import sign_of
from fairness_core.data.dataset import Dataset
from fairness_core.data.rows import Rows, rows_by_group
from fairness_core.data.sums import Counts, cells
from fairness_core.data.tally import TARGET_SQUARES, evenly_spaced
from fairness_core.metrics.catalogue import FPR, PPV, SELECTION_RATE, TPR
from fairness_core.metrics.count_metrics import CountMetric
from fairness_core.metrics.intervals import divide, student_bounds, wilson
from fairness_core.metrics.measure import measure
from fairness_core.metrics.row_metrics import CALIBRATION_BINS, calibration_bins

# A smaller band would be noise, and close to showing an individual.
MIN_BAND_ROWS = 10
CURVE_POINTS = 100
UPLIFT_POINTS = 10


def calibration_table(dataset: Dataset, confidence: float) -> pd.DataFrame:
    """Mean score against mean outcome in ten bands of score, for each group."""
    comparable = dataset.task in ("binary", "regression") and not dataset.outcomes_only
    if (
        not comparable
        or dataset.score is None
        or dataset.target is None
        or dataset.unobserved_decision is not None
    ):
        return pd.DataFrame()
    undecided = dataset.undecided
    return undecided.memo(("calibration", confidence), lambda: _calibration(undecided, confidence))


def _calibration(dataset: Dataset, confidence: float) -> pd.DataFrame:
    banded = _banding(dataset)
    parts = []
    for attribute in dataset.attributes:
        for group, rows in zip(attribute.groups, rows_by_group(dataset, attribute, known=True), strict=True):
            score, band = banded(rows)
            size, squares = np.bincount(band, rows.weight), np.bincount(band, rows.weight_power(2))
            predicted, actual = (
                divide(np.bincount(band, rows.weight * x), size) for x in (score, rows.actual)
            )
            cases = np.nan_to_num(divide(size**2, squares))
            shown = np.flatnonzero(cases >= MIN_BAND_ROWS - 1e-9)
            variance = np.maximum(divide(np.bincount(band, _outcome_squares(rows)), size) - actual**2, 0)
            parts += [
                (attribute.name, group, i, cases[i], predicted[i], actual[i], variance[i]) for i in shown
            ]
    table = pd.DataFrame(
        parts, columns=["attribute", "group", "band", "cases", "predicted", "actual", "variance"]
    )
    actual, cases, variance = (table[name].to_numpy(dtype=float) for name in ("actual", "cases", "variance"))
    if dataset.task == "binary":
        low, high = wilson(np.minimum(actual, 1), cases, confidence)
    else:
        even = np.zeros(len(table))
        low, high = student_bounds(
            actual, np.sqrt(variance / (cases - 1)), cases - 1, even > 0, even, confidence
        )
    return table.drop(columns="variance").assign(low=low, high=high)


def _outcome_squares(rows: Rows) -> np.ndarray:
    sums = rows.dataset.tally.sums if rows.dataset.tally else {}
    return sums[TARGET_SQUARES][rows.index] if TARGET_SQUARES in sums else rows.weight * rows.actual**2


def _banding(dataset: Dataset) -> Callable[[Rows], tuple[np.ndarray, np.ndarray]]:
    if dataset.probability is not None:
        return lambda rows: (rows.probability, calibration_bins(rows.probability))
    edges = _cuts(dataset, _band_starts(dataset, 1), CALIBRATION_BINS)
    return lambda rows: (rows.predicted, np.searchsorted(edges, rows.predicted, side="right"))


def _band_starts(dataset: Dataset, sign: int) -> np.ndarray:
    """The scores times `sign`. Summed scores give the start of their band, where a cut splits no entry."""
    tally = dataset.tally
    score = dataset.score if tally is None else tally.low if sign > 0 else tally.high
    assert score is not None
    return sign * score


def _cuts(dataset: Dataset, score: np.ndarray, count: int) -> np.ndarray:
    """Each distinct score if they are few, else scores that split the rows evenly."""
    ordered = np.sort(score)
    if np.count_nonzero(ordered[1:] != ordered[:-1]) < 2 * count:
        return np.unique(ordered)
    if dataset.repeats is not None:
        return np.unique(evenly_spaced(score, dataset.repeats, count))
    return np.unique(ordered[np.arange(count) * len(ordered) // count])


def threshold_curve(study: Study) -> pd.DataFrame:
    dataset = study.dataset
    if dataset.score is None or dataset.task not in ("binary", "uplift"):
        return pd.DataFrame()
    if dataset.task == "uplift":
        return _uplift_curve(study, dataset.score)
    thresholds, counts = dataset.undecided.memo("threshold counts", lambda: _counts_by_threshold(dataset))
    metrics: list[CountMetric] = [SELECTION_RATE]
    if dataset.target is not None and dataset.unobserved_decision is None and not study.spec.applicants:
        wanted = (study.criteria.performance, TPR, FPR, PPV, SELECTION_RATE)
        metrics = [metric for metric in dict.fromkeys(wanted) if isinstance(metric, CountMetric)]
    parts = [
        pd.DataFrame({"threshold": thresholds, "metric": m.name, "value": m.value(counts)}) for m in metrics
    ]
    return pd.concat(parts, ignore_index=True)


def _counts_by_threshold(dataset: Dataset) -> tuple[np.ndarray, Counts]:
    score = _band_starts(dataset, sign_of(dataset.direction))
    cuts = _cuts(dataset, score, CURVE_POINTS)
    band = np.searchsorted(cuts, score, side="right") - 1
    as_positive = cells(replace(dataset, decision=np.ones(len(dataset), dtype=np.int8)))
    by_band = np.bincount(band * 6 + as_positive, dataset.weight, len(cuts) * 6).reshape(-1, 6)
    above = Counts.of(np.cumsum(by_band[::-1], axis=0)[::-1].astype(float))
    tp, fp, unknown = above.tp, above.fp, above.unknown_positive
    counts = Counts(tp, fp, tp[0] - tp, fp[0] - fp, unknown, unknown[0] - unknown)
    return sign_of(dataset.direction) * cuts, counts


def _uplift_curve(study: Study, score: np.ndarray) -> pd.DataFrame:
    assert study.dataset.cutoff is not None
    known = study.criteria.metrics
    metrics = [known[name] for name in ("selection_rate", "lift") if name in known]
    rows = []
    for threshold in _cuts(study.dataset, score, UPLIFT_POINTS):
        decided = replace(
            study.dataset, decision=replace(study.dataset.cutoff, threshold=threshold).decide(score)
        )
        found = measure(decided, None, metrics, study.spec)
        rows += [(threshold, name, estimates.value[0]) for name, estimates in found.items()]
    return pd.DataFrame(rows, columns=["threshold", "metric", "value"])
