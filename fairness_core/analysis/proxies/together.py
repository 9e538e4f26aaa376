"""How well all the features together reveal a protected attribute."""

from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.bands import categories, numbers_of
from fairness_core.analysis.sampling import blocks_of, largest_groups, weights_of
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute

FOLDS = 3
FEWEST_ROWS = 15
_MOST_CATEGORIES = 250


def revealed(inputs: pd.DataFrame, rows: Dataset, attribute: Attribute, seed: int) -> list[dict[str, Any]]:
    """Each larger group's cross-validated AUC against the other named groups, by boosted trees."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.metrics import roc_auc_score
    from threadpoolctl import threadpool_limits

    known = attribute.named[attribute.codes]
    sizes = np.bincount(attribute.codes, minlength=len(attribute.groups))
    groups = [g for g in largest_groups(attribute) if FEWEST_ROWS <= sizes[g] <= known.sum() - FEWEST_ROWS]
    if not groups or not inputs.shape[1]:
        return []
    labels = np.where(np.isin(attribute.codes, groups), attribute.codes, -1)[known]
    matrix, is_category = _encoded(inputs[known])
    weights, folds = weights_of(rows)[known], blocks_of(rows, FOLDS, seed)[known]
    guesses = np.zeros((len(labels), len(attribute.groups) + 1))
    # Threads cost more than they save on so few rows.
    with threadpool_limits(1):
        for fold in range(FOLDS):
            train, test = folds != fold, folds == fold
            usable = ~np.isnan(matrix[train]).all(axis=0)
            if len(set(labels[train])) < 2 or not test.any() or not usable.any():
                return []
            model = HistGradientBoostingClassifier(
                max_iter=15,
                learning_rate=0.3,
                max_leaf_nodes=8,
                min_samples_leaf=10,
                l2_regularization=10,
                categorical_features=is_category[usable],
                early_stopping=False,
                random_state=seed,
            ).fit(matrix[train][:, usable], labels[train])
            # Odds against the training share, so that folds with different shares can be ranked together.
            shares = np.mean(labels[train][:, None] == model.classes_, axis=0)
            guesses[np.ix_(test, model.classes_)] = model.predict_proba(matrix[test][:, usable]) / shares
    return [
        {
            "attribute": attribute.name,
            "group": attribute.groups[group],
            "share": float(np.average(labels == group, weights=weights)),
            "auc": float(roc_auc_score(labels == group, guesses[:, group].round(9), sample_weight=weights)),
        }
        for group in groups
    ]


def _encoded(inputs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    columns, is_category = [], []
    for _, column in inputs.items():
        numbers = numbers_of(column)
        is_category.append(numbers is None)
        columns.append(categories(column, _MOST_CATEGORIES).codes + 1 if numbers is None else numbers)
    return np.column_stack(columns).astype(float), np.array(is_category)
