"""The audit's verdict: which comparisons are judged, and what they add up to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import MISSING, Attribute
from fairness_core.metrics.compare import Gaps, compare, widest_pair
from fairness_core.metrics.criteria import Criteria
from fairness_core.metrics.intervals import Bounds, divide
from fairness_core.metrics.measure import group_sizes, measure
from fairness_core.metrics.metric import Metric
from fairness_core.metrics.references import REST, Reference, choose_references

MAX_UNJUDGED_SHARE = 0.05


class Outcome(NamedTuple):
    verdict: str
    certain: bool
    # Why it is not estimable: "nothing_judged", "unjudged_groups" or "same_decision".
    reason: str | None


@dataclass(frozen=True)
class Judgement:
    """`comparisons` has a flat row for each primary comparison, the most serious first."""

    verdict: str
    certain: bool
    reason: str | None
    comparisons: list[dict[str, Any]]
    by_attribute: dict[str, Outcome]

    @property
    def widest(self) -> dict[str, Any] | None:
        """The judged comparison that is furthest out, relative to its tolerance."""
        return max(
            (row for row in self.comparisons if row["judged"]), key=lambda row: row["excess"], default=None
        )


@dataclass(frozen=True)
class _Family:
    attribute: Attribute
    label: str | None
    metric: Metric
    kind: str
    gaps: Gaps
    # How many comparisons these stand for: the widest pair was picked from all pairs.
    tests: int


def views(dataset: Dataset) -> list[tuple[str | None, Dataset]]:
    """Each class against the rest, by name; or the dataset itself."""
    return [(name, dataset.one_against_rest(i)) for i, name in enumerate(dataset.classes)] or [
        (None, dataset)
    ]


def judge(dataset: Dataset, criteria: Criteria, references: dict[str, Reference] | None = None) -> Judgement:
    """Pass the audit's own `references` when judging other decisions, or some of its rows."""
    references = references or choose_references(dataset, criteria)
    families = [
        family
        for attribute in dataset.attributes
        for family in _families(dataset, attribute, references[attribute.name], criteria)
    ]
    tests = max(sum(family.tests for family in families), 1)
    adjusted = 1 - (1 - criteria.spec.confidence) / tests
    rows = [
        row for family in families for row in _rows(dataset, family, criteria, family.gaps.bounds(adjusted))
    ]
    rows.sort(key=_seriousness, reverse=True)
    by_attribute = {
        attribute.name: _decide(
            dataset, criteria, [attribute], [r for r in rows if r["attribute"] == attribute.name]
        )
        for attribute in dataset.attributes
    }
    return Judgement(*_decide(dataset, criteria, dataset.attributes, rows), rows, by_attribute)


def _decide(
    dataset: Dataset, criteria: Criteria, attributes: Sequence[Attribute], rows: list[dict[str, Any]]
) -> Outcome:
    named = [row for row in rows if row["group"] != MISSING]
    judged = [row for row in named if row["judged"]]
    if any(row["verdict"] == "outside" for row in judged):
        return Outcome("outside", any(row["certain_adjusted"] for row in judged), None)
    if _same_decision(dataset, criteria):
        return Outcome("not_estimable", False, "same_decision")
    if not judged:
        return Outcome("not_estimable", False, "nothing_judged")
    if any(_unjudged_share(dataset, attribute, named) > MAX_UNJUDGED_SHARE for attribute in attributes):
        return Outcome("not_estimable", False, "unjudged_groups")
    return Outcome("within", all(row["judged"] and row["certain"] for row in named), None)


def _families(
    dataset: Dataset, attribute: Attribute, reference: Reference, criteria: Criteria
) -> Iterator[_Family]:
    spec = criteria.spec
    present = group_sizes(dataset, attribute) > 0
    groups, others = reference.pairs(attribute)
    groups, others = groups[present[groups]], others[present[groups]]
    for label, view in views(dataset):
        measured = measure(view, attribute, criteria.primary, spec, rests=reference.index is None)
        for metric in criteria.primary:
            estimates, tolerance = measured[metric.name], criteria.tolerance(metric)
            gaps = compare(estimates, groups, others, tolerance.form, tolerance, spec.confidence)
            tests = int((gaps.enough & attribute.named[groups]).sum())
            yield _Family(attribute, label, metric, "reference", gaps, tests)
            widest = (
                widest_pair(estimates, attribute.named, tolerance, spec.confidence)
                if reference.policy
                else None
            )
            size = int((attribute.named & ~np.isnan(estimates.value[: len(present)])).sum())
            if widest is None or not widest.enough[0]:
                continue
            lower, higher = widest.groups, widest.references
            if metric.advantage(criteria.favourable) < 0:
                widest = compare(estimates, higher, lower, tolerance.form, tolerance, spec.confidence)
            # When the reference is one of the two, that pair is already there; it was still picked from all.
            is_new = reference.index not in (lower[0], higher[0]) and len(present) > 2
            kept = slice(1 if is_new else 0)
            widest = compare(
                estimates,
                widest.groups[kept],
                widest.references[kept],
                tolerance.form,
                tolerance,
                spec.confidence,
            )
            yield _Family(attribute, label, metric, "extremes", widest, (size - 1) * (size - 2) // 2)


def _rows(
    dataset: Dataset, family: _Family, criteria: Criteria, adjusted: Bounds
) -> Iterator[dict[str, Any]]:
    attribute, gaps, estimates = family.attribute, family.gaps, family.gaps.estimates
    names = [*attribute.groups, *[REST] * len(attribute.groups)]
    sizes = group_sizes(dataset, attribute)
    sizes = np.concatenate([sizes, dataset.size - sizes])
    own, other = estimates.value[gaps.groups], estimates.value[gaps.references]
    behind = family.metric.advantage(criteria.favourable) * np.sign(np.nan_to_num(own - other))
    judged = gaps.enough & attribute.named[gaps.groups]
    settled = np.where(gaps.outside, gaps.wholly_outside(adjusted), gaps.certain)
    nearest = np.clip(1.0 if gaps.form == "ratio" else 0.0, *adjusted)
    columns = {
        "group_value": own,
        "reference_value": other,
        "value": gaps.value,
        "low": gaps.low,
        "high": gaps.high,
        "limit_low": gaps.limits[0],
        "limit_high": gaps.limits[1],
        "excess": gaps.excess(),
        "least_excess": gaps.excess(nearest),
        "verdict": gaps.verdict,
        "certain": gaps.certain,
        "certain_adjusted": gaps.outside & settled & judged,
        "judged": judged,
        "n": sizes[gaps.groups],
        "cases": np.minimum(estimates.cases[gaps.groups], estimates.cases[gaps.references]),
        "rows_to_settle": np.where(
            settled, np.nan, np.ceil(_growth_to_settle(gaps, adjusted) * dataset.size)
        ),
    }
    listed = {name: values.tolist() for name, values in columns.items()}
    for i, (group, reference) in enumerate(zip(gaps.groups, gaps.references, strict=True)):
        yield {
            "attribute": attribute.name,
            **({} if family.label is None else {"class": family.label}),
            "group": names[group],
            "reference": names[reference],
            "kind": family.kind,
            "metric": family.metric.name,
            "form": gaps.form,
            **{name: values[i] for name, values in listed.items()},
            "worse_off": names[group] if behind[i] < 0 else names[reference] if behind[i] > 0 else None,
        }


def _growth_to_settle(gaps: Gaps, adjusted: Bounds) -> np.ndarray:
    """How many times the rows would shrink the interval to one side of the limit, if the gap stayed put."""
    low, high = np.where(gaps.outside, adjusted, (gaps.low, gaps.high))
    ends = np.array([gaps.value, low, high, *gaps.limits])
    with np.errstate(all="ignore"):
        value, low, high, floor, ceiling = np.log(ends) if gaps.form == "ratio" else ends
        inside = np.maximum((high - value) / (ceiling - value), (value - low) / (value - floor))
        beyond = np.where(
            value > ceiling, (value - low) / (value - ceiling), (high - value) / (floor - value)
        )
        growth = np.where(gaps.outside, beyond, inside) ** 2
    return np.where(np.isfinite(growth), growth, np.nan)


def _seriousness(row: dict[str, Any]) -> tuple[bool, bool, float, float]:
    is_outside = row["judged"] and row["verdict"] == "outside"
    return row["judged"], is_outside, row["least_excess"] if is_outside else 0.0, row["excess"]


def _same_decision(dataset: Dataset, criteria: Criteria) -> bool:
    said = dataset.score if dataset.decision is None else dataset.decision
    assert said is not None
    return not criteria.spec.applicants and bool(len(said)) and said.min() == said.max()


def _unjudged_share(dataset: Dataset, attribute: Attribute, rows: list[dict[str, Any]]) -> float:
    own = [row for row in rows if row["attribute"] == attribute.name and row["kind"] == "reference"]
    sizes = group_sizes(dataset, attribute)
    if not any(row["judged"] for row in own):
        return float(divide(sizes[attribute.named].sum(), dataset.size))
    return sum({row["group"]: row["n"] for row in own if not row["judged"]}.values()) / dataset.size
