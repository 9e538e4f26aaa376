"""How many decisions flip when only the protected value is swapped."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from fairness_core.analysis.sampling import (
    FEWEST_ROWS,
    SHOWN_GROUPS,
)
from fairness_core.analysis.statistics.scope import handed_out
from fairness_core.checks.context import Context
from fairness_core.checks.model_inputs import audited_model, recodings, unread
from fairness_core.checks.outcome import Job, Outcome, limit_text
from fairness_core.checks.readings import Limits, Reading, hold
from fairness_core.data.groups import Attribute
from fairness_core.errors import NotApplicable, listed
from fairness_core.metrics.intervals import divide, wilson
from fairness_core.metrics.measure import group_sizes, measure
from fairness_core.metrics.reject_inference import as_observed
from fairness_core.metrics.verdict import views
from fairness_core.spec.check_kinds import Counterfactual


def jobs(check: Counterfactual, context: Context) -> Iterator[Job]:
    title = f"Counterfactual flips of at most {limit_text(check.max_rate, 'percent')}"
    for attribute in context.attributes(check):
        chosen = context.groups(check, attribute)
        yield Job(title, attribute.name, partial(_flipped, check, context, attribute, chosen))


def _flipped(check: Counterfactual, context: Context, attribute: Attribute, chosen: np.ndarray) -> Outcome:
    """Each group is judged on the swap that flips the most of its decisions."""
    study, subject = context.study, audited_model(context)
    if study.dataset.decision is None or subject.is_rejection:
        raise NotApplicable("It needs a model that makes decisions.")
    if copies := recodings(subject, attribute):
        raise NotApplicable(
            f"The model reads {attribute.name} through {listed(copies, quote=False)}, which a swap would leave "
            "unchanged. Use a perturbation check."
        )
    if not set(attribute.grouping.columns) & set(subject.features):
        return unread(list(attribute.grouping.columns), "swapping")
    table = context.findings("counterfactuals").tables["counterfactuals"]
    table = table[table["attribute"] == attribute.name].sort_values("flipped", kind="stable")
    worst = {row["group"]: row for row in table.to_dict("records")}
    metric, sizes = handed_out(study.criteria), group_sizes(study.dataset, attribute)
    effective = measure(views(study.dataset)[0][1], attribute, [metric], as_observed(study.spec))[metric.name]
    readings = []
    for i, group in enumerate(attribute.groups):
        row = worst.get(
            group, {"flipped": math.nan, "rows": min(sizes[i], FEWEST_ROWS - 1), "swapped_to": ""}
        )
        rate, cases = np.array([row["flipped"]]), row["rows"] * divide(effective.cases[i : i + 1], sizes[i])

        def bounds(
            confidence: float, rate: np.ndarray = rate, cases: np.ndarray = cases
        ) -> tuple[float, float]:
            low, high = wilson(rate, cases, confidence)
            return float(low[0]), float(high[0])

        detail = f"That is when {row['rows']:,.0f} of them are rescored as {row['swapped_to']}."
        readings.append(Reading(group, group, float(rate[0]), float(cases[0]), bounds, chosen[i], detail))
    words = ("The share of decisions that flip for", "is")
    limits = Limits(words, "Decisions that flip", "percent", None, check.max_rate)
    is_cut = attribute.named.sum() > SHOWN_GROUPS
    note = f"Values are swapped for those of {SHOWN_GROUPS} groups only." if is_cut else ""
    return hold(readings, limits, check.min_cases, study.spec.confidence, note)
