"""The gap in mean score between two groups, split over the features."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.explain.values import Explained
from fairness_core.analysis.sampling import FEWEST_ROWS, membership, weights_of
from fairness_core.analysis.study import Study
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute
from fairness_core.data.sums import CELLS, cells
from fairness_core.metrics.count_metrics import Formula, Rate
from fairness_core.metrics.references import REST

EVERYONE = "everyone"
POPULATIONS = {
    ("tp", "fn"): "actual_positives",
    ("fp", "tn"): "actual_negatives",
    ("tp", "fp"): "decided_positive",
    ("fn", "tn"): "decided_negative",
}


@dataclass(frozen=True)
class Pair:
    """Two groups of an attribute, numbered as in `Reference.pairs`."""

    attribute: Attribute
    group: int
    reference: int

    @classmethod
    def of(cls, rows: Dataset, comparison: dict[str, Any]) -> "Pair":
        attribute, other = rows.attribute(comparison["attribute"]), comparison["reference"]
        group = attribute.groups.index(comparison["group"])
        return cls(
            attribute,
            group,
            group + len(attribute.groups) if other == REST else attribute.groups.index(other),
        )

    @property
    def names(self) -> dict[str, str]:
        groups = self.attribute.groups
        reference = groups[self.reference] if self.reference < len(groups) else REST
        return {"attribute": self.attribute.name, "group": groups[self.group], "reference": reference}

    def weights(self, rows: Dataset) -> tuple[np.ndarray, np.ndarray]:
        attribute, weight = rows.attribute(self.attribute.name), weights_of(rows)
        return weight * membership(attribute, self.group), weight * membership(attribute, self.reference)


def leading_comparisons(study: Study, label: str | None = None) -> list[tuple[Pair, dict[str, Any]]]:
    """Each attribute's most serious comparison, the most serious attribute first."""
    found: dict[str, tuple[Pair, dict[str, Any]]] = {}
    for row in study.judgement.comparisons:
        if row["attribute"] not in found and label in (None, row.get("class")):
            found[row["attribute"]] = Pair.of(study.dataset, row), row
    return list(found.values())


def reference_pairs(study: Study) -> list[Pair]:
    return [
        Pair(attribute, int(group), int(reference))
        for attribute in study.dataset.attributes
        for group, reference in zip(*study.references[attribute.name].pairs(attribute), strict=True)
    ]


def populations(subject: Subject, rows: Dataset) -> dict[str, np.ndarray]:
    """Everyone, and the rows that each primary metric is a share of."""
    found = {EVERYONE: np.ones(len(rows), dtype=bool)}
    if rows.task == "uplift":
        # Its metrics count each effect only for those who are selected.
        return found | {"decided_positive": np.asarray(rows.decision == 1)}
    for metric in subject.study.criteria.primary:
        denominators = [metric.denominator] if isinstance(metric, Rate) else []
        for within in metric.denominators if isinstance(metric, Formula) else denominators:
            if within in POPULATIONS:
                found[POPULATIONS[within]] = np.isin(cells(subject.view(rows)), [*map(CELLS.index, within)])
    return found


def splits(subject: Subject, sample: Explained, pairs: list[Pair]) -> Iterator[dict[str, Any]]:
    """For each pair and population: `value`, `low` and `high` of each feature, and last of their total."""
    rows, confidence = sample.rows, subject.study.spec.confidence
    values = np.column_stack([sample.values, sample.values.sum(axis=1)])
    within = populations(subject, rows)
    for pair in pairs:
        weights = pair.weights(rows)
        for population, members in within.items():
            own, other = weights[0] * members, weights[1] * members
            sizes = np.count_nonzero(own), np.count_nonzero(other)
            if min(sizes) >= FEWEST_ROWS:
                value, reach = mean_difference(values, own, other, rows.clusters, confidence)
                found = {"value": value, "low": value - reach, "high": value + reach}
                yield {"pair": pair, "population": population, "rows": sizes, **found}


def whole_gap(subject: Subject, pair: Pair) -> list[float] | None:
    """The same gap over every audited row, with its interval, where the audit holds the model's scores."""
    dataset = subject.study.dataset
    if (scores := subject.recorded(dataset)) is None:
        return None
    confidence = subject.study.spec.confidence
    (gap,), (reach,) = mean_difference(scores[:, None], *pair.weights(dataset), dataset.clusters, confidence)
    return [gap, gap - reach, gap + reach]


def mean_difference(
    values: np.ndarray, own: np.ndarray, other: np.ndarray, clusters: np.ndarray | None, confidence: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's difference of weighted means, and half of its t interval. A customer's rows count as one."""
    from scipy.special import stdtrit

    difference, influence, fewest = np.zeros(values.shape[1]), np.zeros(values.shape), np.inf
    for sign, weights in ((1, own / own.sum()), (-1, other / other.sum())):
        by_unit = weights if clusters is None else np.bincount(clusters, weights)
        mean, size = weights @ values, max(1 / float(by_unit @ by_unit), 2.0)
        difference += sign * mean
        influence += sign * np.sqrt(size / (size - 1)) * weights[:, None] * (values - mean)
        fewest = min(fewest, size)
    if clusters is not None:
        units = pd.factorize(clusters)[0]
        influence = np.column_stack([np.bincount(units, column) for column in influence.T])
    return difference, stdtrit(fewest - 1, 0.5 + confidence / 2) * np.sqrt((influence**2).sum(axis=0))
