"""What the charts need, as averages over several rows, so that it can go in any report."""

from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.bands import banded, numbers_of
from fairness_core.analysis.sampling import FEWEST_ROWS, largest_groups, membership, weights_of
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute
from fairness_core.metrics.intervals import divide

SWARM_DOTS = 100


def ranks(column: pd.Series) -> np.ndarray:
    """Each value's place from 0 (lowest) to 1. Blanks and categories have none."""
    numbers = numbers_of(column)
    if numbers is None:
        return column.to_numpy(dtype=float) if column.dtype == bool else np.full(len(column), np.nan)
    places = pd.Series(numbers).rank()
    return ((places - places.min()) / (places.max() - places.min())).to_numpy()


def swarm(column: pd.Series, values: np.ndarray) -> dict[str, Any]:
    """Rows with neighbouring SHAP values are averaged into dots of equal size."""
    dots = min(SWARM_DOTS, len(values) // FEWEST_ROWS)
    rows = pd.DataFrame({"values": values, "ranks": ranks(column)}).sort_values(["values", "ranks"])
    means = rows.groupby(np.arange(len(rows)) * dots // len(rows)).mean().head(dots)
    return {name: means[name].to_numpy() for name in means}


def by_band(
    column: pd.Series, rows: Dataset, attribute: Attribute, first: tuple[int, ...], values: Any = None
) -> Any:
    """For each group, the mean of `values` in each band of the column or, without them, its share of rows."""
    bands, lines = banded(column), {}
    for group in largest_groups(attribute, first):
        weights = weights_of(rows) * membership(attribute, group)
        totals = np.bincount(bands.codes, weights, len(bands.names))
        if values is None:
            lines[attribute.groups[group]] = totals / totals.sum()
        else:
            is_enough = np.bincount(bands.codes, weights > 0, len(bands.names)) >= FEWEST_ROWS
            means = divide(np.bincount(bands.codes, weights * values, len(bands.names)), totals)
            lines[attribute.groups[group]] = np.where(is_enough, means, np.nan)
    return {"bands": bands.names, "is_ordered": bands.is_ordered, "groups": lines}
