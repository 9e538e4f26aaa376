"""The standardised mean difference of scores or amounts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fairness_core.analysis.study import Study
from fairness_core.blocks import formatted
from fairness_core.checks.context import Context
from fairness_core.checks.outcome import Job, Outcome
from fairness_core.checks.readings import Limits, Reading, hold
from fairness_core.data.groups import Attribute
from fairness_core.errors import NotApplicable
from fairness_core.metrics.catalogue import REGRESSION_METRICS
from fairness_core.metrics.compare import compare, pooled_deviation
from fairness_core.metrics.intervals import divide
from fairness_core.metrics.measure import measure
from fairness_core.metrics.reject_inference import as_observed
from fairness_core.spec.check_kinds import ScoreGap

MEAN_SCORE = next(metric for metric in REGRESSION_METRICS if metric.name == "mean_prediction")


def of_scores(study: Study) -> Study:
    """The audit with its scores, as the file has them, taken as amounts."""
    dataset = study.dataset
    if dataset.score is None:
        raise NotApplicable("It needs one score or amount for each row.")
    rows = dataset.memo("as amounts", lambda: replace(dataset, task="regression", target=None, decision=None))
    return replace(study, dataset=rows, criteria=replace(study.criteria, spec=as_observed(study.spec)))


def jobs(check: ScoreGap, context: Context) -> Iterator[Job]:
    title = f"Standardised mean difference of at most {check.max_deviations:g}"
    for attribute in context.attributes(check):
        chosen = context.groups(check, attribute)
        yield Job(title, attribute.name, partial(_evaluate, check, context, attribute, chosen))


def _evaluate(check: ScoreGap, context: Context, attribute: Attribute, chosen: np.ndarray) -> Outcome:
    study = of_scores(context.study)
    reference = study.references[attribute.name]
    groups, others = reference.pairs(attribute)
    means = measure(study.dataset, attribute, [MEAN_SCORE], study.spec, reference.index is None)[
        MEAN_SCORE.name
    ]
    gaps = compare(means, groups, others, "difference", None, study.spec.confidence)
    deviation, readings = pooled_deviation(means, groups, others), []
    ends: dict[float, np.ndarray] = {}
    for i, (group, other) in enumerate(zip(groups, others, strict=True)):

        def bounds(confidence: float, i: int = i) -> tuple[float, float]:
            if confidence not in ends:
                ends[confidence] = divide(np.array(gaps.bounds(confidence)), deviation)
            return float(ends[confidence][0, i]), float(ends[confidence][1, i])

        name, value = attribute.groups[group], float(divide(gaps.value[i], deviation[i]))
        own, theirs = (formatted(means.value[side], "number") for side in (group, other))
        detail = f"Its mean is {own}, against {theirs} for {reference.name(attribute)}."
        readings.append(Reading(name, name, value, float(means.cases[group]), bounds, chosen[group], detail))
    axis = f"Mean minus that of {reference.name(attribute)}, in standard deviations"
    words = ("The standardised mean difference for", "is")
    limits = Limits(words, axis, "change", -check.max_deviations, check.max_deviations)
    return hold(readings, limits, check.min_cases, study.spec.confidence)
