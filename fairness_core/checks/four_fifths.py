"""The four-fifths rule: the lowest favourable rate over the highest."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from fairness_core.blocks import Number, formatted
from fairness_core.checks.context import Context
from fairness_core.checks.outcome import Job, Outcome, Picture, beside, limit_text, unevaluated
from fairness_core.checks.readings import left_out, readings_of
from fairness_core.data.groups import Attribute
from fairness_core.errors import NotApplicable, listed
from fairness_core.metrics.compare import MIN_CASES, compare, widest_pair
from fairness_core.metrics.measure import measure
from fairness_core.metrics.metric import RATIO, Estimates, Tolerance
from fairness_core.spec.check_kinds import FourFifths


def jobs(check: FourFifths, context: Context) -> Iterator[Job]:
    limit = check.min_ratio
    title = "Four-fifths rule" if limit == RATIO.limit else f"Impact ratio of at least {limit:g}"
    for attribute in context.attributes(check):
        yield Job(title, attribute.name, partial(_evaluate, limit, context, attribute))


def _evaluate(limit: float, context: Context, attribute: Attribute) -> Outcome:
    study = context.study
    if (metric := study.criteria.metrics.get("favourable_rate")) is None:
        raise NotApplicable("It needs decisions that are either favourable or not.")
    confidence = study.spec.confidence
    estimates = measure(study.dataset, attribute, [metric], study.spec)[metric.name]
    readings = list(readings_of(estimates, attribute, attribute.named))
    gaps = widest_pair(estimates, attribute.named, Tolerance("ratio", limit), confidence)
    if gaps is None or not gaps.enough[0] or np.isnan(gaps.value[0]):
        return unevaluated("Fewer than two groups have enough cases, or nobody was favoured.")
    lowest, highest = readings[gaps.groups[0]], readings[gaps.references[0]]
    value, low, high = (float(figure[0]) for figure in (gaps.value, gaps.low, gaps.high))
    fails, floor = bool(gaps.outside[0]), highest.value * limit
    unjudged = [r for r in readings if r is not lowest and r is not highest and not r.is_judged(MIN_CASES)]
    states = {r.label: "failing" for r in readings if fails and r.value < floor}
    states |= {r.label: "unjudged" for r in unjudged}
    small = [r.label for r in (lowest, highest) if not r.is_judged(MIN_CASES)]
    reason = (
        f"The favourable rate is {formatted(lowest.value, 'percent')} for {lowest.label} and "
        f"{formatted(highest.value, 'percent')} for {highest.label}: a ratio of "
        f"{beside(Number(value, 'ratio', low, high), limit)}, {'below' if fails else 'not below'} the limit of "
        f"{limit_text(limit, 'ratio')}. {left_out(unjudged, MIN_CASES)}"
    ).strip()
    if small:
        reason += (
            f" With under {MIN_CASES} cases, {listed(small, quote=False)} counts only because the whole interval "
            "is on that side of the limit."
        )
    dots = [reading.dot(confidence, states.get(reading.label, "plain")) for reading in readings]
    picture = Picture(metric.title, "percent", dots, floor, floor, f"{limit * 100:g}% of the highest rate")
    certain = _is_certain(estimates, attribute, limit, confidence, fails)
    return Outcome(not fails, reason, certain, lowest.group, value, low, high, limit, picture)


def _is_certain(
    estimates: Estimates, attribute: Attribute, limit: float, confidence: float, fails: bool
) -> bool:
    """The widest pair may be small groups, so every group is set against the one that tests it hardest."""
    named = np.flatnonzero(attribute.named & ~np.isnan(estimates.value))
    # The lowest of many groups looks low by chance alone, so a failure must outlast the number of pairs.
    level = 1 - (1 - confidence) / (len(named) * (len(named) - 1) // 2) if fails else confidence
    anchor = named[estimates.bounds(level)[0 if fails else 1][named].argmax()]
    others = named[named != anchor]
    gaps = compare(estimates, others, np.full(len(others), anchor), "ratio", Tolerance("ratio", limit), level)
    return bool((gaps.outside & gaps.certain).any() if fails else (gaps.low >= limit).all())
