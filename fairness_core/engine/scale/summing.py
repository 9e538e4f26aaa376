"""The one expression that sums rows, on any engine that narwhals speaks to."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import narwhals as nw
import numpy as np

from fairness_core.data.tally import MAX_POWER, TARGET_SQUARES
from fairness_core.data.tasks.reader import TOTAL_SLACK
from fairness_core.engine.scale.backend import Frame
from fairness_core.engine.scale.roles import Roles
from fairness_core.metrics.catalogue import REGRESSION_METRICS
from fairness_core.metrics.power_sums import Amounts, Term, power_terms
from fairness_core.metrics.row_metrics import Mean

Span = tuple[float, float]
NOT_PROBABILITIES = -1
# A weight is refused, leaves its row out, or counts.
_WEIGHT_CUTS = (0.0, float(np.finfo(float).tiny))


@dataclass(frozen=True)
class Bands:
    """`count` equal bands in each span, none across any of the one or more `cuts`.

    With no count, each score is a band of its own.

    `sign` is 1 if the scores above a cut are on its side, and -1 if those below are.
    """

    spans: Sequence[Span]
    count: int | None
    cuts: Sequence[float]
    sign: int = 1

    def of(self, score: nw.Expr) -> nw.Expr:
        if self.count is None:
            return score
        *inner, last = (self._within(score, place) for place in range(len(self.spans)))
        for (low, high), band in zip(self.spans, inner, strict=False):
            last = nw.when(score.is_between(low, high)).then(band).otherwise(last)
        # Both terms rise with the score, so the sum changes wherever either does. A blank makes it blank.
        return last + side(score, self.cuts, self.sign)

    def _within(self, score: nw.Expr, place: int) -> nw.Expr:
        assert self.count is not None
        low, high = self.spans[place]
        scale = min(self.count / (high - low), 1e300)
        # A band includes its top, as a bin of calibration does, even where rounding lifts 0.007 × 1000 over 7.
        along = (score - (low if self.sign > 0 else high)) * (self.sign * scale) - 1e-9
        band = nw.max_horizontal(nw.min_horizontal(along, nw.lit(self.count + 1.0)), nw.lit(-1.0)).ceil()
        return band + place * (self.count + 3 + len(self.cuts)) if place else band


def side(score: nw.Expr, cuts: Sequence[float], sign: int) -> nw.Expr:
    """How many of the cuts a score reaches."""
    return reduce(
        operator.add, [(score >= cut if sign > 0 else score <= cut).cast(nw.Float64) for cut in cuts]
    )


def key_names(roles: Roles) -> dict[str, str]:
    """For each column that rows must agree on to be summed together, its name in the sums."""
    reduced = [*roles.labels, *roles.binned, *filter(None, (roles.amount, roles.weight))]
    return {name: f"key{place}" for place, name in enumerate(reduced)}


def keyed(frame: Frame, roles: Roles, values: dict[str, nw.Expr], **more: nw.Expr) -> Frame:
    """The keys, and the numbers to sum. `values` are the columns, with those of `roles.numbers` as floats."""
    numbers = {role: values[name] for role in ("score", "amount", "weight") if (name := getattr(roles, role))}
    cuts = roles.binned | {roles.amount: (), roles.weight: _WEIGHT_CUTS}
    keys = {
        key: values[name] if name in roles.labels else _level(values[name], cuts[name])
        for name, key in key_names(roles).items()
    }
    if roles.class_scores:
        keys["key_class"] = _likeliest([values[name] for name in roles.class_scores])
    return frame.select(**keys, **numbers, **more)


def summed(rows: Frame, bands: Bands | None, of_amounts: bool) -> tuple[Frame, list[str]]:
    """One row for each combination of the keys and the band of score, and the names of the sums `sum0`…"""
    present = rows.collect_schema().names()
    keys = [name for name in present if name.startswith("key")]
    score, weight = nw.col("score"), nw.col("weight") if "weight" in present else None
    totals, terms = {"rows": nw.len()}, dict[str, nw.Expr]()

    def weighted(term: nw.Expr) -> nw.Expr:
        return term if weight is None else weight * term

    if weight is not None:
        totals |= {f"weight{k}": reduce(operator.mul, [weight] * k).sum() for k in range(1, MAX_POWER + 1)}
    if bands:
        rows, keys = rows.with_columns(band=bands.of(score)), [*keys, "band"]
        totals |= {"least": score.min(), "greatest": score.max(), "score_sum": weighted(score).sum()}
    if of_amounts:
        amount = nw.col("amount")
        amounts: Any = Amounts(Term(score), Term(amount))
        for metric in REGRESSION_METRICS:
            if isinstance(metric, Mean) and ("amount" in present or not metric.needs_outcome):
                bottom: Any = metric.bottom and metric.bottom(amounts)
                terms |= power_terms(metric.name, metric.top(amounts), bottom, weight)
        if "amount" in present:
            totals["amount_sum"] = weighted(amount).sum()
            terms[TARGET_SQUARES] = weighted(amount * amount)
    totals |= {f"sum{place}": term.sum() for place, term in enumerate(terms.values())}
    return rows.group_by(keys).agg(**totals), list(terms)


def paired(rows: Frame, keys: list[str]) -> Frame:
    """For each two combinations of the keys, the second's ending in `_b`: Σ over `id` of total × total."""
    if "weight" not in rows.collect_schema().names():
        rows = rows.with_columns(weight=nw.lit(1.0))
    weight, total = nw.col("weight"), nw.col("total")
    own = rows.drop_nulls("id").group_by("id", *keys).agg(total=weight.sum(), squares=(weight * weight).sum())
    other = own.select("id", **{f"{name}_b": nw.col(name) for name in (*keys, "total")})
    both = own.join(other, on="id").group_by(*keys, *(f"{key}_b" for key in keys))
    return both.agg(products=(total * nw.col("total_b")).sum(), squares=nw.col("squares").sum())


def _level(number: nw.Expr, cuts: Sequence[float]) -> nw.Expr:
    """One number that stands for all those between two cuts. Blanks and infinities stand for themselves."""
    level = nw.lit(math.nextafter(cuts[0] - 1, -math.inf) if cuts else 0.0)
    for cut in cuts:
        level = nw.when(number >= cut).then(nw.lit(float(cut))).otherwise(level)
    return nw.when(number.abs() < math.inf).then(level).otherwise(number)


def _likeliest(shares: list[nw.Expr]) -> nw.Expr:
    """The place of the first greatest probability, null if any is blank, or NOT_PROBABILITIES."""
    total, greatest = reduce(operator.add, shares), nw.max_horizontal(shares)
    place = nw.lit(len(shares) - 1)
    for index in reversed(range(len(shares) - 1)):
        place = nw.when(shares[index] == greatest).then(nw.lit(index)).otherwise(place)
    is_wrong = (nw.min_horizontal(shares) < 0) | ((total - 1).abs() > TOTAL_SLACK)
    return nw.when(is_wrong).then(nw.lit(NOT_PROBABILITIES)).otherwise(nw.when(~total.is_null()).then(place))
