"""Which metrics an analysis speaks of, and under which assumptions."""

from dataclasses import replace

from fairness_core.metrics.criteria import Criteria
from fairness_core.metrics.metric import Metric
from fairness_core.metrics.reject_inference import as_observed, infers_outcomes

_HANDED_OUT = {"binary": "favourable_rate", "regression": "mean_prediction"}


def handed_out(criteria: Criteria) -> Metric:
    """What people got, whatever they merited: the favourable decision, a class, an offer or an amount."""
    return criteria.metrics[_HANDED_OUT.get(criteria.spec.task, "selection_rate")]


def tested_metrics(criteria: Criteria) -> list[Metric]:
    return list(dict.fromkeys([*criteria.primary, handed_out(criteria)]))


def of_rows_alone(criteria: Criteria) -> Criteria:
    """Reject inference describes whole groups under the audited decisions, and nothing else.

    So parts of the rows, and other decisions, are then judged on the decisions alone.
    """
    if not infers_outcomes(criteria.spec) and not criteria.spec.applicants:
        return criteria
    spec = as_observed(criteria.spec)
    if handed_out(criteria) not in criteria.primary:
        # The tolerance was chosen for another metric.
        spec = spec.model_copy(update=dict.fromkeys(("form", "min_ratio", "max_difference")))
    return replace(criteria, spec=spec, primary=(handed_out(criteria),), basis="unobserved", performance=None)


def with_share_of_doubt(criteria: Criteria, count: int) -> Criteria:
    """For one of `count` audits whose false alarms together must stay within the confidence level."""
    confidence = 1 - (1 - criteria.spec.confidence) / count
    return replace(criteria, spec=criteria.spec.model_copy(update={"confidence": confidence}))
