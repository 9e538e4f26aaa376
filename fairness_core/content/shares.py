"""Shares of items, with intervals that allow for items which come from one prompt."""

import numpy as np

from fairness_core.data.sums import CELLS, CellSums
from fairness_core.metrics.count_metrics import Rate, Sample
from fairness_core.metrics.metric import Estimates

_SHARE = Rate("share", "Share", numerator=("tp",), denominator=("tp", "tn"))


def share(hits: np.ndarray, clusters: np.ndarray, confidence: float) -> dict[str, float]:
    """`count` of `of`, and their ratio as `share` with the audit's interval."""
    counts = {"count": int(hits.sum()), "of": len(hits)}
    if not len(hits):
        return counts | dict.fromkeys(("share", "low", "high"), np.nan)
    estimates = estimated(hits, clusters)
    low, high = estimates.bounds(confidence)
    return counts | {"share": float(estimates.value[0]), "low": float(low[0]), "high": float(high[0])}


def estimated(hits: np.ndarray, clusters: np.ndarray) -> Estimates:
    units, unit = np.unique(clusters, return_inverse=True)
    by_unit = np.zeros((len(units), len(CELLS)))
    by_unit[:, CELLS.index("tp")] = np.bincount(unit, hits)
    by_unit[:, CELLS.index("tn")] = np.bincount(unit, ~hits)
    totals = by_unit.sum(axis=0)[None]
    products = (by_unit.T @ by_unit)[None] if len(units) < len(hits) else None
    return _SHARE.estimate(Sample(CellSums(totals, totals, products), seed=0))
