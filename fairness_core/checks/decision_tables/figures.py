"""An audit's figures under the names that ModelOp's monitors give them."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

# ModelOp's names, which are Aequitas's, and this product's.
RATES = {
    "tpr": "tpr",
    "tnr": "tnr",
    "for": "for",
    "fdr": "fdr",
    "fpr": "fpr",
    "fnr": "fnr",
    "npv": "npv",
    "precision": "ppv",
    "ppr": "share_of_positives",
    "pprev": "selection_rate",
    "prev": "base_rate",
}
DISPARITIES = {
    f"{name}_disparity": RATES[name]
    for name in ("ppr", "pprev", "precision", "fdr", "for", "fpr", "fnr", "tpr", "tnr", "npv")
}
PARITIES = {"statistical_parity": "ppr_disparity", "impact_parity": "pprev_disparity"}

GroupFigures = dict[tuple[str, str], dict[str, float]]


def group_figures(tables: Mapping[str, pd.DataFrame]) -> GroupFigures:
    """By attribute and group, the `RATES` and `DISPARITIES` that a binary audit measured."""
    own: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for attribute, group, metric, value in _rows(tables["groups"]):
        own[attribute, group][metric] = value
    gaps = tables["disparities"]
    ratios = {row[:3]: row[3] for row in _rows(gaps[gaps["form"] == "ratio"])}
    found: GroupFigures = {}
    for key, values in own.items():
        found[key] = {name: values[metric] for name, metric in RATES.items() if metric in values}
        for name, metric in DISPARITIES.items():
            if metric in values:
                # The reference has no row of gaps.
                itself = math.nan if math.isnan(values[metric]) else 1.0
                found[key][name] = ratios.get((*key, metric), itself)
    return found


def parity_figures(groups: GroupFigures) -> dict[str, float]:
    return {
        f"{attribute}_{group}_{name}": figures[disparity]
        for (attribute, group), figures in groups.items()
        for name, disparity in PARITIES.items()
        if disparity in figures
    }


def _rows(table: pd.DataFrame) -> list[tuple[Any, ...]]:
    return list(table[["attribute", "group", "metric", "value"]].itertuples(index=False, name=None))
