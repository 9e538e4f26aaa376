"""Runs beside the estimator: its own importances, gathered by input column."""

from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.shapley.tree_reading import read_rows, split_pipeline
from fairness_core.errors import NotApplicable
from fairness_core.models.runtime.inspection import library_of


def own_importances(estimator: Any, frame: pd.DataFrame) -> dict[str, np.ndarray]:
    """By input: the model's own figure and then, for a forest, each tree's.

    A derived column's importance is shared among the inputs that move it.
    Coefficients are multiplied by their column's standard deviation, so that units do not decide the rank.
    """
    final = split_pipeline(estimator)[1]
    is_linear = hasattr(final, "coef_")
    values = np.abs(np.atleast_2d(final.coef_)).mean(axis=0) if is_linear else _of_trees(final)
    used = np.flatnonzero(values)
    if not len(used):
        raise NotApplicable("The model gives no feature any importance.")
    matrix, moved = read_rows(estimator, frame, used)
    values = np.array([values, *_of_each_tree(final)])[:, used] * (
        np.nanstd(matrix, axis=0) if is_linear else 1
    )
    sharers = np.maximum(np.sum(list(moved.values()), axis=0), 1)
    return {name: (values / sharers)[:, columns].sum(axis=1) for name, columns in moved.items()}


def _of_each_tree(final: Any) -> list[np.ndarray]:
    """Only a forest's trees are independent draws. A booster's each mend the last one's errors."""
    if library_of(final) != "sklearn" or not hasattr(final, "bootstrap"):
        return []
    return [tree.feature_importances_ for tree in final.estimators_ if tree.tree_.node_count > 1]


def _of_trees(final: Any) -> np.ndarray:
    if hasattr(final, "feature_importances_"):
        return np.asarray(final.feature_importances_, dtype=float)
    if library_of(final) == "lightgbm":
        return np.asarray(final.feature_importance("gain"), dtype=float)
    if library_of(final) == "xgboost":
        gains = final.get_score(importance_type="total_gain")
        names = final.feature_names or [f"f{place}" for place in range(final.num_features())]
        return np.array([gains.get(name, 0.0) for name in names], dtype=float)
    raise NotApplicable("This kind of model has no importances of its own. Rank by SHAP instead.")
