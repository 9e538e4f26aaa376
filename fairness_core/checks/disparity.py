"""The gap between groups: the largest ratio, the largest difference, or a chi-square test."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fairness_core.blocks import Number, formatted
from fairness_core.checks.context import Context, refuse_signed_ratio
from fairness_core.checks.outcome import Job, Outcome, Picture, beside, limit_text, unevaluated
from fairness_core.checks.readings import Reading, left_out, readings_of, what_is_lacking
from fairness_core.data.groups import Attribute
from fairness_core.errors import InputError, NotApplicable
from fairness_core.metrics.compare import compare
from fairness_core.metrics.count_metrics import CountMetric, Rate
from fairness_core.metrics.measure import measure
from fairness_core.metrics.metric import Estimates, Metric, Tolerance
from fairness_core.metrics.row_metrics import Share
from fairness_core.metrics.verdict import views
from fairness_core.spec.check_kinds import Disparity

FEWEST_EXPECTED = 5


def jobs(check: Disparity, context: Context) -> Iterator[Job]:
    for metric in context.metrics(check.metric, check.max_difference):
        refuse_signed_ratio(metric, check.max_ratio)
        if check.min_p is not None and not isinstance(metric, Rate | Share):
            text = f"{metric.title} is not a simple rate, so it has no chi-square test."
            raise InputError(text, "Give the check a largest ratio or difference instead.", "check")
        if check.max_ratio is not None:
            title = f"{metric.title} ratio of at most {limit_text(check.max_ratio, 'ratio')}"
        elif check.max_difference is not None:
            title = f"{metric.title} gap of at most {limit_text(check.max_difference, metric.gap_style)}"
        else:
            title = f"{metric.title} equal by chi-square test at {check.min_p:g}"
        for attribute in context.attributes(check):
            chosen = context.groups(check, attribute)
            yield Job(title, attribute.name, partial(_evaluate, check, context, metric, attribute, chosen))


def _evaluate(
    check: Disparity, context: Context, metric: Metric, attribute: Attribute, chosen: np.ndarray
) -> Outcome:
    """With several classes, the worst one is the result, and they share the chance of a false alarm."""
    context.require(metric)
    study, outcomes = context.study, []
    decision, classes = study.dataset.decision, views(study.dataset)
    if isinstance(metric, CountMetric) and decision is not None and decision.min() == decision.max():
        raise NotApplicable("Every row has the same decision, so equal rates would say nothing.")
    for label, view in classes:
        estimates = measure(view, attribute, [metric], study.spec)[metric.name]
        readings = list(readings_of(estimates, attribute, chosen, label))
        judged = [reading for reading in readings if reading.is_judged(check.min_cases)]
        known = [i for i, r in enumerate(readings) if r.is_judged(check.min_cases) and not np.isnan(r.value)]
        confidence = study.spec.confidence
        dots = [r.dot(confidence, "plain" if r.is_judged(check.min_cases) else "unjudged") for r in readings]
        picture, found = Picture(metric.title, metric.style, dots), None
        if len(known) > 1 and check.min_p is not None:
            found = _chi_square([readings[i] for i in known], metric, check.min_p, len(classes), picture)
        elif len(known) > 1:
            found = _largest(check, metric, estimates, readings, known, confidence, len(classes), picture)
        if found is None or (found.passed and len(known) < len(judged)):
            found = unevaluated(what_is_lacking(judged, 2), picture)
        outcomes.append(
            replace(found, reason=f"{found.reason} {left_out(readings, check.min_cases)}".strip())
        )
    sign = 1 if check.min_p is None else -1
    worst = max(
        outcomes, key=lambda o: (not o.passed, not o.passed and o.certain is not False, sign * o.value)
    )
    return (
        replace(worst, certain=worst.certain and all(o.certain for o in outcomes)) if worst.passed else worst
    )


def _largest(
    check: Disparity,
    metric: Metric,
    estimates: Estimates,
    readings: list[Reading],
    known: list[int],
    confidence: float,
    classes: int,
    picture: Picture,
) -> Outcome:
    """The two extremes were picked from all the pairs, and the interval allows for that."""
    limit = check.max_ratio or check.max_difference or 0.0
    tolerance = Tolerance("ratio", 1 / limit) if check.max_ratio else Tolerance("difference", limit)
    rising = np.array(known)[np.argsort(estimates.value[known], kind="stable")]
    lower, higher = (rising[side] for side in np.triu_indices(len(rising), 1))
    adjusted = 1 - (1 - confidence) / (len(lower) * classes)
    gaps = compare(estimates, higher, lower, tolerance.form, tolerance, adjusted)
    if check.max_ratio and estimates.value[rising[0]] < 0:
        raise NotApplicable(
            f"{metric.title} is negative for {readings[rising[0]].label}, so it has no ratio."
        )
    style = "ratio" if check.max_ratio else metric.gap_style
    widest, fails = len(rising) - 2, bool(gaps.outside.any())

    def described(pair: int) -> str:
        top, bottom = readings[higher[pair]], readings[lower[pair]]
        sides = (f"{formatted(r.value, metric.style)} for {r.label}" for r in (top, bottom))
        if np.isnan(gaps.value[pair]):
            return f"{' and '.join(sides)}, which are equal"
        figure = Number(gaps.value[pair], style, gaps.low[pair], gaps.high[pair])
        return f"{' and '.join(sides)}: a {tolerance.form} of {beside(figure, limit)}"

    reason = f"{metric.title} is {described(widest)}, {'above' if fails else 'within'} the limit of "
    reason += f"{limit_text(limit, style)}."
    sure = np.flatnonzero(gaps.outside & gaps.certain)
    if len(sure) and widest not in sure:
        reason += f" That pair could be chance, but not {described(sure[gaps.excess()[sure].argmax()])}."
    lowest = float(estimates.value[rising[0]])
    ceiling = lowest * limit if check.max_ratio else lowest + limit
    past = {readings[i].label for i in higher[gaps.outside]}
    dots = [dot._replace(state="failing") if dot.label in past else dot for dot in picture.dots]
    return Outcome(
        not fails,
        reason,
        bool(len(sure)) if fails else bool(gaps.certain.all()),
        readings[higher[widest]].group,
        float(gaps.value[widest]),
        float(gaps.low[widest]),
        float(gaps.high[widest]),
        limit,
        replace(picture, dots=dots, floor=lowest, ceiling=ceiling, band="Allowed, from the lowest group"),
    )


def _chi_square(
    known: list[Reading], metric: Metric, level: float, classes: int, picture: Picture
) -> Outcome:
    """Pearson's test on effective sizes, so that weights and repeated customers add no false evidence."""
    from scipy.special import chdtrc

    rates, cases = np.array([(reading.value, reading.cases) for reading in known]).T
    pooled = float(np.average(rates, weights=cases))
    is_even = rates.min() == rates.max()
    statistic = 0.0 if is_even else float(cases @ (rates - pooled) ** 2 / (pooled * (1 - pooled)))
    p = min(float(chdtrc(len(known) - 1, statistic)) * classes, 1.0)
    is_sparse = cases.min() * min(pooled, 1 - pooled) < FEWEST_EXPECTED
    furthest = known[int((cases * (rates - pooled) ** 2).argmax())]
    reason = (
        f"The chi-square statistic is {formatted(statistic, 'number')} for {len(known):,} groups, and p is "
        f"{beside(Number(p, 'p'), level) if p >= 0.001 else f'{p:.1e}' if level < 0.001 else 'under 0.001'}, "
        f"{'below' if p < level else 'not below'} the limit of {level:g}. Furthest from the common "
        f"{formatted(pooled, 'percent')} is {furthest.label}, at {formatted(furthest.value, metric.style)}."
    )
    if is_sparse:
        reason += f" Some expected counts are under {FEWEST_EXPECTED}, so the test is rough."
    picture = replace(picture, floor=pooled, ceiling=pooled, band="All groups together")
    # Finding no difference does not show that there is none, so a pass has no certainty to state.
    certain = False if is_sparse else True if p < level else None
    return Outcome(p >= level, reason, certain, furthest.group, p, limit=level, picture=picture)
