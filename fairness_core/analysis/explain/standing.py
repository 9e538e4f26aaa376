"""How a rescored sample stands: its performance, and its gaps between groups."""

from typing import Any

import numpy as np

from fairness_core.analysis.explain.causes import Pair
from fairness_core.analysis.explain.rejection import REJECTION_AUC, as_forecast
from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.study import Study
from fairness_core.data.dataset import Dataset
from fairness_core.errors import NotApplicable
from fairness_core.metrics.intervals import divide
from fairness_core.metrics.measure import measure
from fairness_core.metrics.metric import Metric
from fairness_core.metrics.reject_inference import infers_outcomes
from fairness_core.metrics.verdict import views


def require_own_outcomes(study: Study) -> None:
    if infers_outcomes(study.spec) or study.spec.applicants:
        raise NotApplicable(
            "Reject inference describes today's decisions only, so others cannot be measured."
        )


def performance_metric(subject: Subject) -> Metric | None:
    """The audit's own measures the selection, which the rejection model has no part in."""
    return REJECTION_AUC if subject.is_rejection else subject.study.criteria.performance


def performance(subject: Subject, rescored: Dataset) -> float:
    """The mean over classes, if there are several. NaN where outcomes are known for one decision only."""
    study, metric = subject.study, performance_metric(subject)
    rows = as_forecast(rescored, study.spec) if subject.is_rejection else rescored
    if metric is None or rows is None or study.dataset.unobserved_decision is not None:
        return np.nan
    return float(
        np.mean([measure(view, None, [metric], study.spec)[metric.name].value for _, view in views(rows)])
    )


def gap(study: Study, rows: Dataset, comparison: dict[str, Any], form: str = "difference") -> float:
    """One of the audit's comparisons, made again on these rows."""
    pair, metric = Pair.of(rows, comparison), study.criteria.metrics[comparison["metric"]]
    view = dict(views(rows))[comparison.get("class")]
    is_rest = pair.reference >= len(pair.attribute.groups)
    values = measure(view, pair.attribute, [metric], study.spec, rests=is_rest)[metric.name].value
    own, other = values[pair.group], values[pair.reference]
    return float(divide(own, other) if form == "ratio" else own - other)
