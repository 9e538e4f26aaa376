"""Choosing whom each group is compared with."""

from dataclasses import dataclass

import numpy as np

from fairness_core.blocks import Notice
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import MISSING, Attribute
from fairness_core.data.reading.names import column_key
from fairness_core.errors import InputError, Problems, listed
from fairness_core.metrics.criteria import Criteria
from fairness_core.metrics.measure import group_sizes, measure

REST = "(everyone else)"
POLICIES = ("@largest", "@best", "@rest")
BEST_CLASS_ROWS = 50
BEST_ROWS = 30


@dataclass(frozen=True)
class Reference:
    """`index` is None when each group is compared with everyone else. `policy` is None if the user named it."""

    index: int | None
    policy: str | None
    notice: Notice | None = None

    def name(self, attribute: Attribute) -> str:
        return REST if self.index is None else attribute.groups[self.index]

    def pairs(self, attribute: Attribute) -> tuple[np.ndarray, np.ndarray]:
        """Indexes into estimates: each compared group, and its reference."""
        groups = np.arange(len(attribute.groups))
        if self.index is None:
            return groups, groups + len(groups)
        groups = groups[groups != self.index]
        return groups, np.full(len(groups), self.index)


def choose_references(dataset: Dataset, criteria: Criteria) -> dict[str, Reference]:
    problems = Problems()
    names = {column_key(attribute.name): attribute.name for attribute in dataset.attributes}
    asked = {column_key(name): choice for name, choice in criteria.spec.reference.items()}
    for name in criteria.spec.reference:
        if column_key(name) not in names:
            text = f"A reference is given for '{name}', which is not a protected attribute."
            problems.add(text, f"Choose from {listed(names.values())}.", "reference")
    references = {}
    for attribute in dataset.attributes:
        with problems.gather():
            references[attribute.name] = _choose(
                dataset, attribute, asked.get(column_key(attribute.name), "@largest"), criteria
            )
    problems.raise_any()
    return references


def _choose(dataset: Dataset, attribute: Attribute, choice: str, criteria: Criteria) -> Reference:
    if not attribute.named.any():
        raise InputError(f"{attribute.name} is blank in every row.", "Choose another column.", "protected")
    policy = choice.strip().lower()
    if policy not in POLICIES:
        index = attribute.find(choice)
        if index is None or attribute.groups[index] == MISSING:
            named = [group for group in attribute.groups if group != MISSING]
            remedy = f"Choose {listed(named, last='or')}; or {listed(POLICIES, quote=False, last='or')}."
            raise InputError(
                f"{attribute.name} has no group '{choice}' to be the reference.", remedy, "reference"
            )
        return Reference(index, None)
    if policy == "@rest":
        return Reference(None, policy)
    largest = int(np.where(attribute.named, group_sizes(dataset, attribute), -1).argmax())
    if policy == "@largest":
        return Reference(largest, policy)
    if (best := _best_off(dataset, attribute, criteria)) is not None:
        return Reference(best, policy)
    text = (
        f"No group of {attribute.name} has enough rows to be the best-off reference, so the largest is used."
    )
    return Reference(largest, policy, Notice("info", text))


def _best_off(dataset: Dataset, attribute: Attribute, criteria: Criteria) -> int | None:
    metric = criteria.primary[0]
    views = [dataset.one_against_rest(i) for i in range(len(dataset.classes))] or [dataset]
    values = np.mean(
        [measure(view, attribute, [metric], criteria.spec)[metric.name].value for view in views], axis=0
    )
    if (
        dataset.target is None
        or dataset.task not in ("binary", "multiclass")
        or criteria.basis == "unobserved"
    ):
        large = group_sizes(dataset, attribute) >= BEST_ROWS
    else:
        classes = range(len(dataset.classes) or 2)
        repeats = 1 if dataset.repeats is None else dataset.repeats
        sizes = [np.bincount(attribute.codes, repeats * (dataset.target == c), len(values)) for c in classes]
        large = np.min(sizes, axis=0) >= BEST_CLASS_ROWS
    eligible = attribute.named & large & ~np.isnan(values)
    direction = metric.advantage(criteria.favourable) or metric.quality or 1
    return int(np.where(eligible, direction * values, -np.inf).argmax()) if eligible.any() else None
