"""The audit's primary metrics, as the constraints that the training methods know."""

from dataclasses import replace

import numpy as np

from fairness_core.analysis.mitigate.fitting import Fitting
from fairness_core.data.dataset import Dataset
from fairness_core.errors import NotApplicable
from fairness_core.metrics.measure import measure
from fairness_core.models.runtime.refitting import resampled

# The outcomes among which the share selected must be equal. None is everyone.
_AMONG: dict[str, set[int | None]] = {
    "selection_rate": {None},
    "favourable_rate": {None},
    "tpr": {1},
    "fnr": {1},
    "fpr": {0},
    "tnr": {0},
    "average_odds": {0, 1},
    "neg_average_odds": {0, 1},
}


def equal_among(fitting: Fitting) -> frozenset[int | None]:
    among = [_AMONG.get(metric.name) for metric in fitting.goal.study.criteria.primary]
    outcomes = frozenset().union(*filter(None, among))
    if None in among or (None in outcomes and len(outcomes) > 1):
        raise NotApplicable("It can equalise the selection rate, or the true and false positive rates, only.")
    return outcomes


def difference_aimed_at(fitting: Fitting, margin: float, width: float = 1) -> float:
    """The tolerance less its margin, as a difference between two groups' rates."""
    aim, criteria = fitting.aim, fitting.goal.study.criteria
    assert fitting.rows.decision is not None
    limits = []
    for metric, reach in zip(criteria.primary, aim.reach(fitting.rows.decision, width, margin), strict=True):
        limit = reach.min() + reach.max() if len(reach) == 2 else reach.max() * (1 if reach.min() == 0 else 2)
        if criteria.tolerance(metric).rule == "ratio":
            rate = measure(fitting.rows, None, [metric], fitting.spec)[metric.name].value[0]
            limit = np.nan_to_num(rate) * (1 - np.exp(-limit))
        limits.append(float(limit))
    return min(limits)


def error_costs(fitting: Fitting) -> tuple[float, float]:
    """What a false negative and a false positive cost in the performance measure. They add up to 1."""
    slopes = fitting.aim.slopes
    missed, wrongly = max(slopes[0], 0), max(-slopes[1], 0)
    return (missed / (missed + wrongly), wrongly / (missed + wrongly)) if missed and wrongly else (0.5, 0.5)


def unweighted(rows: Dataset, seed: int) -> tuple[Dataset, tuple[str, ...]]:
    """For a method that takes no weights, with a note if the rows had to be resampled."""
    if rows.weight is None:
        return rows, ()
    note = "The method takes no weights, so the rows were resampled in proportion to them."
    return replace(rows.take(resampled(rows.weight, seed)), weight=None), (note,)
