"""Samples that stand for the whole file, and leave no small group out."""

from dataclasses import replace

import numpy as np

from fairness_core.analysis.shapley.chance import generator
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute
from fairness_core.metrics.row_metrics import kish

# Nothing is reported about fewer rows than this, so that no summary gives one person's values away.
FEWEST_ROWS = 5
SMALL_GROUP_ROWS = 40
SHOWN_GROUPS = 8
_SORTED_ROWS = 40_000


def sampled(dataset: Dataset, size: int, seed: int, floor: int = SMALL_GROUP_ROWS) -> Dataset:
    """About `size` rows spread evenly over groups, outcomes and scores, in the file's order.

    Groups that would get under `floor` rows get extra ones, and `weight` then makes up for it.
    """
    if len(dataset) <= size:
        return dataset
    even = size / len(dataset)
    chance = np.full(len(dataset), even)
    for attribute in dataset.attributes:
        rows = np.maximum(np.bincount(attribute.codes, minlength=len(attribute.groups)), 1)
        raised = np.minimum(min(floor, size // (2 * len(rows))) / rows, 1) * attribute.named
        if raised.max() > even:
            chance = np.maximum(chance, raised[attribute.codes])
    random = generator(seed)
    # A random cut comes first, so that the sort does not grow with the file.
    pooled = np.minimum(chance * max(_SORTED_ROWS / size, 1.2), 1)
    pool = np.flatnonzero(random.random(len(dataset)) < pooled)
    keys = [dataset.score, dataset.decision, dataset.target, *(a.codes for a in dataset.attributes[::-1])]
    pool = pool[np.lexsort([random.random(len(pool)), *(key[pool] for key in keys if key is not None)])]
    steps = chance[pool] / pooled[pool]
    if is_even := chance.max() == even:
        steps *= size / steps.sum()
    marks = np.floor(np.cumsum(steps) + random.uniform(0.01, 0.99))
    chosen = np.sort(pool[np.diff(marks, prepend=0) > 0])
    sample = dataset.take(chosen)
    return sample if is_even else replace(sample, weight=weights_of(sample) * even / chance[chosen])


def weights_of(rows: Dataset) -> np.ndarray:
    return np.ones(len(rows)) if rows.weight is None else rows.weight


def customers_of(rows: Dataset) -> np.ndarray:
    """Each row's customer, numbered from 0 with no gaps."""
    return np.arange(len(rows)) if rows.clusters is None else np.unique(rows.clusters, return_inverse=True)[1]


def effective_rows(rows: Dataset) -> float:
    """As many independent rows of equal weight as these are worth."""
    return kish(np.bincount(customers_of(rows), weights_of(rows)))


def blocks_of(rows: Dataset, count: int, seed: int) -> np.ndarray:
    """Random blocks of even size, for cross-validation or a jackknife. A customer's rows stay together."""
    customers = customers_of(rows)
    return generator(seed).permutation(customers.max() + 1)[customers] % count


def shuffle(rows: Dataset, random: np.random.Generator) -> np.ndarray:
    """The row from which each takes its value. Weighted rows are drawn, to give the file's mix of values."""
    if rows.weight is None:
        return random.permutation(len(rows))
    return random.choice(len(rows), len(rows), p=rows.weight / rows.weight.sum())


def membership(attribute: Attribute, group: int) -> np.ndarray:
    """How much each row belongs to a group. Past the last group, it is everyone else, as in `Reference`."""
    if group >= len(attribute.groups):
        return 1 - membership(attribute, group - len(attribute.groups))
    if attribute.membership is not None:
        return attribute.membership[:, group]
    return (attribute.codes == group).astype(float)


def largest_groups(attribute: Attribute, first: tuple[int, ...] = ()) -> list[int]:
    """The few named groups that a chart has room for, in their usual order."""
    rows = np.bincount(attribute.codes, minlength=len(attribute.groups)) * attribute.named
    by_size = [group for group in np.argsort(-rows, kind="stable").tolist() if rows[group] >= FEWEST_ROWS]
    return sorted(
        [*dict.fromkeys([*(group for group in first if group in by_size), *by_size])][:SHOWN_GROUPS]
    )
