"""Shift in the groups' shares, or in their outcomes, from the training rows to the audited rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fairness_core.analysis.sampling import effective_rows
from fairness_core.blocks import Style, formatted
from fairness_core.checks.context import Context
from fairness_core.checks.outcome import Job, Outcome, limit_text
from fairness_core.checks.readings import Limits, Reading, hold, readings_of
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute
from fairness_core.data.values import group_key, label_key
from fairness_core.errors import InputError, NotApplicable
from fairness_core.metrics.catalogue import SELECTION_RATE
from fairness_core.metrics.intervals import Bounds, difference_bounds, divide, ratio_bounds, wilson
from fairness_core.metrics.measure import group_sizes, measure
from fairness_core.metrics.metric import Estimates
from fairness_core.metrics.reject_inference import as_observed
from fairness_core.spec.check_kinds import Shift


def jobs(check: Shift, context: Context) -> Iterator[Job]:
    style = _gap_style(check, context)
    if style == "points" and (check.max_difference or 0) > 1:
        text = f"A shift of {check.max_difference:g} in a share would pass anything."
        raise InputError(text, "Write 5 points as 0.05.", "check")
    size = (
        f"a factor of {check.max_ratio:g}"
        if check.max_ratio
        else limit_text(check.max_difference or 0, style)
    )
    title = f"{'Group shares' if check.of == 'shares' else 'Outcomes'} within {size} of training"
    for attribute in context.attributes(check):
        chosen = context.groups(check, attribute)
        yield Job(title, attribute.name, partial(_evaluate, check, context, attribute, chosen))


def _gap_style(check: Shift, context: Context) -> Style:
    return "change" if check.of == "outcomes" and context.study.spec.task == "regression" else "points"


def _evaluate(check: Shift, context: Context, attribute: Attribute, chosen: np.ndarray) -> Outcome:
    study, training = context.study, context.study.training()
    if training is None:
        raise NotApplicable("It needs training rows, and an outcome column.")
    trained = next((own for own in training.attributes if own.name == attribute.name), None)
    if trained is None:
        raise NotApplicable(f"The training rows do not have {attribute.name}.")
    # Groups are matched by name. One that is in only one of the two files has shifted too.
    keys = {group_key(group) for group in attribute.groups}
    gone = [group for group in trained.groups if group_key(group) not in keys]
    both = replace(attribute, groups=(*attribute.groups, *gone))
    pairs: dict[str | None, tuple[Estimates, Estimates]]
    if check.of == "shares":
        chosen = np.concatenate([chosen, both.named[len(chosen) :] & (not check.groups)])
        pairs = {None: (_shares(training, trained, both), _shares(study.dataset, attribute, both))}
    else:
        both, pairs = attribute, dict(_outcomes(context, training, trained, attribute))
    style = _gap_style(check, context)
    level: Style = "percent" if style == "points" else "number"
    what = (
        "share of the rows"
        if check.of == "shares"
        else "outcome rate"
        if style == "points"
        else "mean outcome"
    )
    readings: list[Reading] = []
    for label, (before, after) in pairs.items():
        details = [
            f"It is {formatted(old, level)} in training and {formatted(new, level)} here."
            for old, new in zip(before.value.tolist(), after.value.tolist(), strict=True)
        ]
        readings += readings_of(_change(before, after, check), both, chosen, label, details)
    axis = f"{what.capitalize()}: audited {'over' if check.max_ratio else 'minus'} training"
    limits = Limits.on_change(
        f"From training, the {what} of", axis, style, check.max_ratio, check.max_difference
    )
    return hold(readings, limits, check.min_cases, study.spec.confidence)


def _change(before: Estimates, after: Estimates, check: Shift) -> Estimates:
    old, new, is_ratio = before.value, after.value, check.max_ratio is not None
    if is_ratio and (np.fmin(old, new) < 0).any():
        raise NotApplicable("Some groups' means are negative, so they have no ratio.")

    def interval(confidence: float) -> Bounds:
        combine = ratio_bounds if is_ratio else difference_bounds
        return combine(new, after.bounds(confidence), old, before.bounds(confidence))

    value = np.where(old == new, 1.0, divide(new, old)) if is_ratio else new - old
    # A share rests on all the rows, so there a group is small only if it is small in both files.
    cases = (np.maximum if check.of == "shares" else np.minimum)(before.cases, after.cases)
    return Estimates(value, cases, cases, interval)


def _placed(values: np.ndarray, own: Attribute, wanted: Attribute, blank: float) -> np.ndarray:
    by_key = dict(zip(map(group_key, own.groups), values.tolist(), strict=True))
    return np.array([by_key.get(group_key(group), blank) for group in wanted.groups])


def _shares(dataset: Dataset, own: Attribute, wanted: Attribute) -> Estimates:
    totals = own.totals(dataset.weight)
    shares = _placed(totals / totals.sum(), own, wanted, 0.0)
    size = np.full(len(shares), effective_rows(dataset))
    rows = _placed(group_sizes(dataset, own), own, wanted, 0.0)
    return Estimates(shares, rows, rows, partial(wilson, shares, size))


def _outcomes(
    context: Context, training: Dataset, trained: Attribute, attribute: Attribute
) -> Iterator[tuple[str | None, tuple[Estimates, Estimates]]]:
    dataset, spec = context.study.dataset, as_observed(context.study.spec)
    if dataset.target is None or dataset.task == "uplift":
        raise NotApplicable("It needs an actual outcome that is a class or an amount.")
    metric = context.study.criteria.metrics.get("mean_prediction", SELECTION_RATE)

    def measured(rows: Dataset, own: Attribute, label: str | None) -> Estimates:
        rows = replace(rows, attributes=(own,)).take(rows.has_outcome)
        assert rows.target is not None
        if rows.task == "regression":
            rows = replace(rows, score=rows.target)
        else:
            keys = [label_key(name) for name in rows.classes]
            wanted = 1 if label is None else keys.index(label_key(label)) if label_key(label) in keys else -2
            hit = np.asarray(rows.target == wanted).astype(np.int8)
            rows = replace(rows, task="binary", classes=(), target=None, decision=hit)
        found = measure(rows, rows.attributes[0], [metric], spec)[metric.name]

        def placed(values: np.ndarray, blank: float = np.nan) -> np.ndarray:
            return _placed(values, own, attribute, blank)

        def interval(confidence: float) -> Bounds:
            low, high = found.bounds(confidence)
            return placed(low), placed(high)

        return Estimates(placed(found.value), placed(found.denominator, 0), placed(found.cases, 0), interval)

    for label in dataset.classes or (None,):
        yield label, (measured(training, trained, label), measured(dataset, attribute, label))
