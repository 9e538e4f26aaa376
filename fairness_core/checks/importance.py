"""No protected attribute among the most important features."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.explain.values import explained
from fairness_core.analysis.sampling import blocks_of, sampled, weights_of
from fairness_core.blocks import Style
from fairness_core.checks.context import Context
from fairness_core.checks.model_inputs import audited_model, recodings
from fairness_core.checks.outcome import Dot, Job, Outcome, Picture
from fairness_core.checks.own_importances import own_importances
from fairness_core.errors import InputError, NotApplicable, listed
from fairness_core.metrics.intervals import z_score
from fairness_core.models.base import Model
from fairness_core.spec.check_kinds import Importance

ROWS = 2000
REFITS, REFIT_ROWS = 10, 20_000
SHOWN_PAST_THE_TOP = 3
# Rounding can leave a trace of importance on a feature that the model ignores.
_NOTHING = 1e-9


def jobs(check: Importance, context: Context) -> Iterator[Job]:
    attributes = context.attributes(check)
    barred = [name for attribute in attributes for name in attribute.grouping.columns]
    barred += context.columns(check.features)
    by = "SHAP" if check.by == "shap" else "the model's importances"
    title = (
        f"No {'barred column' if check.features else 'protected attribute'} in the top {check.top} by {by}"
    )
    evaluate = partial(_evaluate, check, context, list(dict.fromkeys(barred)))
    yield Job(title, attributes[0].name if check.attribute else None, evaluate)


def _evaluate(check: Importance, context: Context, barred: list[str]) -> Outcome:
    subject = audited_model(context)
    barred = [*barred, *(name for each in context.attributes(check) for name in recodings(subject, each))]
    table, caption = _by_shap(subject) if check.by == "shap" else _by_model(subject)
    table = table.sort_values("value", ascending=False, kind="stable")
    # Ties share the better rank.
    ranks = table["value"].rank(method="min", ascending=False).astype(int)
    counted = [
        name
        for name in table.index
        if name in barred and table["value"][name] > _NOTHING * table["value"].max()
    ]
    failing = [name for name in counted if ranks[name] <= check.top]
    shown = [
        name
        for place, name in enumerate(table.index)
        if place < check.top + SHOWN_PAST_THE_TOP or name in barred
    ]
    dots = [
        Dot(f"{ranks[name]}. {name}", value, low, high, "failing" if name in failing else "plain")
        for name, value, low, high in table.loc[shown].itertuples()
    ]
    cut = float(table["value"].iloc[min(check.top, len(table)) - 1])
    axis = "Mean absolute SHAP value" if check.by == "shap" else "Share of the model's own importance"
    style: Style = "number" if check.by == "shap" else "percent"
    picture = Picture(axis, style, dots, cut, cut, f"Top {check.top}", caption)
    if not counted:
        unused = listed(dict.fromkeys(barred), quote=False, last="or")
        reason = f"The model makes no use of {unused}. Proxies are not tested."
        return Outcome(True, reason, True, limit=check.top, picture=picture)
    certain, has_intervals = None, table["low"].notna().all()
    if has_intervals and failing:
        certain = any((table["high"] >= table["low"][name]).sum() <= check.top for name in failing)
    elif has_intervals:
        certain = all((table["low"] > table["high"][name]).sum() >= check.top for name in counted)
    places = listed((f"{name} is number {ranks[name]}" for name in failing or counted), quote=False)
    side = "in" if failing else "outside"
    reason = f"Of {len(table):,} features, {places}, which is {side} the top {check.top}."
    return Outcome(
        not failing, reason, certain, value=int(ranks[counted[0]]), limit=check.top, picture=picture
    )


def _by_shap(subject: Subject) -> tuple[pd.DataFrame, str]:
    sample = explained(subject)
    shares = weights_of(sample.rows) / weights_of(sample.rows).sum()
    value = pd.Series(sample.importance, sample.inputs.columns)
    error = np.sqrt(shares**2 @ (np.abs(sample.values) - sample.importance) ** 2)
    table = _with_interval(value, z_score(subject.study.spec.confidence) * error)
    return table, "The intervals cover the choice of rows to explain."


def _by_model(subject: Subject) -> tuple[pd.DataFrame, str]:
    from scipy.special import stdtrit

    study = subject.study
    # Sampling keeps small groups, whose one-hot columns could not otherwise be traced to their attribute.
    frame = sampled(study.dataset, ROWS, study.spec.seed).rows()
    shares = _shares(subject.model, frame)[subject.features]
    own, draws = shares.iloc[0], shares.iloc[1:]
    try:
        draws, caption = _refitted_shares(subject, frame)
        error = draws.std()
    except NotApplicable as reason:
        if len(draws) < 2:
            caption = f"There are no intervals: one fitted model gives one figure. For refits, {reason}"
            return _with_interval(own, np.nan), caption
        error = draws.std() / np.sqrt(len(draws))
        caption = (
            f"The intervals are across the forest's {len(draws):,} trees, so they cover its own randomness "
            f"and not the choice of training rows. For refits, which cover both, {reason}"
        )
    table = _with_interval(own, stdtrit(len(draws) - 1, (1 + study.spec.confidence) / 2) * error)
    return table.clip(upper=1), caption


def _refitted_shares(subject: Subject, frame: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Fits on random halves of some rows vary as much as fits on fresh samples of the whole would."""
    study = subject.study
    if subject.is_rejection or not subject.model.can_refit or study.scorer is None:
        raise NotApplicable("the model must be one that can be fitted again.")
    if (train := study.training()) is None:
        raise NotApplicable("give the training rows.")
    rows, found = sampled(train, REFIT_ROWS, study.spec.seed, floor=0), []
    for turn in range(REFITS):
        study.progress(turn / REFITS, "Refitting, for the intervals of the importances")
        half = rows.take(np.flatnonzero(blocks_of(rows, 2, study.spec.seed + turn)))
        try:
            with study.scorer.refit(half).model as model:
                found.append(_shares(model, frame)[subject.features].iloc[0])
        except (InputError, NotApplicable) as error:
            raise NotApplicable(f"half of the training rows must be enough to fit it. {error}") from None
    caption = f"The intervals are from {REFITS} refits on random halves of {len(rows):,} training rows."
    if len(rows) < len(train):
        caption += f" All {len(train):,} would give narrower ones."
    return pd.DataFrame(found), caption


def _shares(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    found = model.call(own_importances, frame)
    table = pd.DataFrame({label: found.get(f.name, 0.0) for f, label in model.inputs.matched(frame)})
    return table.div(table.sum(axis=1).replace(0, 1), axis=0)


def _with_interval(value: pd.Series, reach: pd.Series | np.ndarray | float) -> pd.DataFrame:
    return pd.DataFrame({"value": value, "low": np.maximum(value - reach, 0), "high": value + reach})
