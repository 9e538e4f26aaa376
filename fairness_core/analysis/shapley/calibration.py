"""Runs beside the estimator: a calibrated classifier's curves, and what its folds feed them."""

from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.shapley.tree_reading import is_calibrated, split_pipeline, transformed
from fairness_core.errors import NotApplicable


def read_curves(estimator: Any, frame: pd.DataFrame) -> list[dict[str, Any]]:
    """For each fold, a sigmoid's `slope` and `intercept`, or the corners `x` and `y` of an isotonic curve."""
    final = split_pipeline(estimator)[1]
    if not is_calibrated(final) or len(final.classes_) != 2 or final.method not in ("sigmoid", "isotonic"):
        raise NotApplicable("The model is not two classes under a sigmoid or isotonic calibration.")
    curves = [fold.calibrators[0] for fold in final.calibrated_classifiers_]
    if final.method == "sigmoid":
        return [{"slope": float(curve.a_), "intercept": float(curve.b_)} for curve in curves]
    return [{"x": curve.X_thresholds_, "y": curve.y_thresholds_} for curve in curves]


def read_responses(estimator: Any, frame: pd.DataFrame) -> np.ndarray:
    """Rows × folds."""
    rows, final = transformed(estimator, frame)
    members = [fold.estimator for fold in final.calibrated_classifiers_]
    if hasattr(members[0], "decision_function"):
        return np.column_stack([member.decision_function(rows) for member in members]).astype(float)
    return np.column_stack([member.predict_proba(rows)[:, 1] for member in members]).astype(float)
