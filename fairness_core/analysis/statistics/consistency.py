"""Individual fairness: whether people who look alike get the same decision."""

from typing import Any

import numpy as np

from fairness_core.analysis.statistics.columns import Column, commonest, ordinary_columns, shuffled
from fairness_core.analysis.study import Study
from fairness_core.errors import NotApplicable

NEIGHBOURS = 5
POOL_ROWS = 20_000
MAX_LEVELS = 30
_CHUNK_CELLS = 500_000


def consistency(study: Study) -> dict[str, Any]:
    dataset, spec = study.dataset, study.spec
    if dataset.decision is None:
        raise NotApplicable("It needs decisions, not amounts.")
    columns = ordinary_columns(study)
    if not columns:
        raise NotApplicable("It needs features other than the protected attributes.")
    pool = shuffled(dataset, columns, spec.seed)[: max(POOL_ROWS, spec.consistency_rows)]
    customers = np.arange(len(pool)) if dataset.clusters is None else dataset.clusters[pool]
    if len(pool) - np.unique(customers, return_counts=True)[1].max() < NEIGHBOURS:
        raise NotApplicable(f"It needs more than {NEIGHBOURS} people.")
    points = np.column_stack([part for column in columns for part in _coordinates(column, pool)])
    points = points.astype(float, copy=False)
    decision = dataset.decision[pool]
    weight = np.ones(len(pool)) if dataset.weight is None else dataset.weight[pool]
    asked = np.linspace(0, len(pool) - 1, min(len(pool), spec.consistency_rows)).round().astype(int)
    lengths = (points**2).sum(axis=1)
    differing = np.concatenate(
        [
            _share_differing(rows, points, lengths, decision, None if dataset.clusters is None else customers)
            for rows in np.array_split(asked, -(-len(asked) * len(pool) // _CHUNK_CELLS))
        ]
    )
    shares = np.bincount(decision, weight) / weight.sum()
    return {
        "value": 1 - float(np.average(differing, weights=weight[asked])),
        "by_chance": float(shares @ shares),
        "rows": len(asked),
        "pool": len(pool),
        "neighbours": NEIGHBOURS,
        "features": [column.name for column in columns],
    }


def _coordinates(column: Column, rows: np.ndarray) -> list[np.ndarray]:
    """A different category is as far away as a random other row is on a standardised number."""
    if column.numbers is None:
        assert column.levels is not None
        levels = commonest(column.levels, MAX_LEVELS)
        return [levels.codes[rows, None] == np.arange(len(levels.groups), dtype=float)]
    numbers = column.numbers[rows]
    blank = np.isnan(numbers)
    spread = 0 if blank.all() else numbers[~blank].std()
    scaled = np.where(blank, 0, numbers - numbers[~blank].mean()) / spread if spread else np.zeros(len(rows))
    return [scaled, blank * np.sqrt(2)] if blank.any() else [scaled]


def _share_differing(
    rows: np.ndarray,
    points: np.ndarray,
    lengths: np.ndarray,
    decision: np.ndarray,
    customers: np.ndarray | None,
) -> np.ndarray:
    """Rows tied for the last place share it, which is the mean over every way of breaking the tie."""
    distances = (-2 * points[rows]) @ points.T
    distances += lengths
    distances[np.arange(len(rows)), rows] = np.inf
    if customers is not None:
        distances[customers[rows, None] == customers] = np.inf
    last = np.partition(distances, NEIGHBOURS - 1, axis=1)[:, NEIGHBOURS - 1]
    slack = 1e-11 * (1 + lengths[rows])
    row, neighbour = np.divmod(np.flatnonzero(distances <= (last + slack)[:, None]), len(points))
    tied = distances[row, neighbour] >= (last - slack)[row]
    places_left = (NEIGHBOURS - np.bincount(row, ~tied)) / np.bincount(row, tied)
    differs = decision[rows][row] != decision[neighbour]
    return np.bincount(row, differs * np.where(tied, places_left[row], 1)) / NEIGHBOURS
