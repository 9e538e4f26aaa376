"""How far each group's metric moves when protected values are shuffled and the model is asked again."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from fairness_core.analysis.comparison.paired import performance_change
from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.explain.values import rows_affordable
from fairness_core.analysis.sampling import (
    membership,
    sampled,
    shuffle,
    weights_of,
)
from fairness_core.blocks import formatted
from fairness_core.checks.context import Context, refuse_signed_ratio
from fairness_core.checks.model_inputs import audited_model, recodings, unread
from fairness_core.checks.outcome import Job, Outcome, limit_text
from fairness_core.checks.readings import Limits, Reading, hold, labelled
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute
from fairness_core.errors import InputError, listed
from fairness_core.metrics.intervals import divide
from fairness_core.metrics.measure import measure
from fairness_core.metrics.metric import Metric
from fairness_core.metrics.reject_inference import as_observed
from fairness_core.metrics.verdict import views
from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.spec.check_kinds import Perturbation

ROWS = 20_000
ROWS_SCORED = 60_000
MOST_SHUFFLES = 20


def jobs(check: Perturbation, context: Context) -> Iterator[Job]:
    columns = context.columns(check.features)
    if (
        columns
        and context.study.scorer
        and (absent := set(columns) - set(Subject.of(context.study).features))
    ):
        remedy = f"Choose from {listed(Subject.of(context.study).features, 30)}."
        raise InputError(
            f"A check shuffles {listed(sorted(absent))}, which the model does not read.", remedy, "check"
        )
    for metric in context.metrics(check.metric, check.max_difference):
        refuse_signed_ratio(metric, check.max_ratio)
        size = limit_text(check.max_difference or 0, metric.gap_style)
        size = f"a factor of {check.max_ratio:g}" if check.max_ratio else size
        title = (
            f"{metric.title} within {size} after shuffling {listed(columns, quote=False) if columns else ''}"
        )
        for attribute in context.attributes(check):
            shuffled, chosen = columns or list(attribute.grouping.columns), context.groups(check, attribute)
            evaluate = partial(_perturbed, check, context, metric, attribute, chosen, shuffled)
            yield Job(title.strip(), attribute.name, evaluate)


def _perturbed(
    check: Perturbation,
    context: Context,
    metric: Metric,
    attribute: Attribute,
    chosen: np.ndarray,
    columns: list[str],
) -> Outcome:
    subject, study = audited_model(context), context.study
    context.require(metric)
    read = [name for name in columns if name in subject.features]
    if not (read := read if check.features else read + recodings(subject, attribute)):
        return replace(unread(columns, "shuffling"), value=1.0 if check.max_ratio else 0.0)
    before, after, shuffles = _shuffled(subject, read)
    spec, codes, readings = as_observed(study.spec), before.attribute(attribute.name), []
    for (label, old), (_, new) in zip(views(before), views(after), strict=True):
        for group, name in enumerate(attribute.groups):
            share = membership(codes, group)
            weight = (weights_of(old) * share)[share > 0]
            first, second = (replace(rows, attributes=()).take(share > 0) for rows in (old, new))
            pair = replace(first, weight=weight), replace(second, weight=weight)
            reading = _movement(pair, metric, spec, bool(check.max_ratio))
            readings.append(replace(reading, group=name, label=labelled(name, label), chosen=chosen[group]))
    limits = Limits.on_change(
        f"{metric.title} for",
        f"{metric.title}: shuffled {'over' if check.max_ratio else 'minus'} original",
        metric.gap_style,
        check.max_ratio,
        check.max_difference,
    )
    note = f"This is over {shuffles} shuffles of {listed(read, quote=False)} in {len(before) // shuffles:,} rows."
    return hold(readings, limits, check.min_cases, spec.confidence, note)


def _shuffled(subject: Subject, columns: list[str]) -> tuple[Dataset, Dataset, int]:
    """Copies of a sample, end to end, before and after. A row's copies count as one customer."""
    study = subject.study
    rows = sampled(study.dataset, rows_affordable(study, ROWS), study.spec.seed, floor=200)
    shuffles = int(np.clip(rows_affordable(study, ROWS_SCORED) // len(rows), 2, MOST_SHUFFLES))
    random = np.random.default_rng(study.spec.seed)
    orders = [shuffle(rows, random) for _ in range(shuffles)]
    inputs, copies = subject.inputs(rows), np.tile(np.arange(len(rows)), shuffles)
    changed = inputs.take(copies).reset_index(drop=True)
    changed[columns] = inputs[columns].take(np.concatenate(orders)).reset_index(drop=True)
    rows = replace(rows, clusters=np.arange(len(rows)) if rows.clusters is None else rows.clusters)
    return subject.rescored(rows, inputs).take(copies), subject.rescored(rows.take(copies), changed), shuffles


def _movement(pair: tuple[Dataset, Dataset], metric: Metric, spec: AuditSpec, is_ratio: bool) -> Reading:
    if not len(pair[0]):
        return Reading("", "", math.nan, 0, lambda _: (math.nan, math.nan))
    before, after = (measure(rows, None, [metric], spec)[metric.name] for rows in pair)
    old, new = float(before.value[0]), float(after.value[0])

    @cache
    def bounds(confidence: float) -> tuple[float, float]:
        if math.isnan(old + new):
            return math.nan, math.nan
        ends = performance_change([pair], metric, spec.model_copy(update={"confidence": confidence})).bounds
        low, high = (float(np.maximum(divide(end, old) + 1, 0)[0] if is_ratio else end[0]) for end in ends)
        return low, high

    value = new - old if not is_ratio else 1.0 if new == old else float(divide(new, old))
    detail = f"It goes from {formatted(old, metric.style)} to {formatted(new, metric.style)}."
    return Reading("", "", value, float(before.cases[0]), bounds, detail=detail)
