"""Check what a model answered before any number rests on it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.errors import InputError, listed
from fairness_core.models.spellings import UNKNOWN, Spellings, typed
from fairness_core.spec.audit_spec import AuditSpec

# Room for probabilities that were rounded to two or three decimals.
ROUNDING = 0.02


def assumed_classes(spec: AuditSpec) -> tuple[Any, ...] | None:
    """The classes of a model that does not name them."""
    if spec.model_classes:
        return typed(spec.model_classes)
    if spec.task == "regression":
        return None
    if spec.task == "binary":
        return (0, 1)
    raise InputError("The model does not name its classes.", "List them in its order.", "model_classes")


def checked_predictions(answer: Any, rows: int, classes: Sequence[Any] | None, name: str) -> np.ndarray:
    values = np.asarray(answer)
    if values.shape not in ((rows,), (rows, 1)):
        raise _wrong_shape(name, values, rows, "one prediction")
    values = values.reshape(rows)
    if classes is None:
        try:
            return values.astype(float)
        except (TypeError, ValueError):
            raise InputError(
                f"{name} predicts labels, such as '{values[0]}', where amounts were expected.",
                "Choose the task that suits the model.",
                "task",
            ) from None
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    spellings = Spellings(classes)
    labels = [spellings.of(value) for value in distinct.tolist()]
    strange = [value for value, label in zip(distinct.tolist(), labels, strict=True) if label is UNKNOWN]
    if strange:
        shown = [f"{value:.3g}" if isinstance(value, float) else value for value in strange[:4]]
        raise InputError(
            f"{name} predicted {listed(shown, limit=3)}, but its classes are taken to be {listed(classes)}.",
            "If these are amounts, choose the regression task. If they are labels, list the model's classes.",
            "model_classes",
        )
    return labels_at(classes, np.array([classes.index(label) for label in labels], dtype=int)[codes])


def checked_probabilities(answer: Any, rows: int, classes: Sequence[Any], name: str) -> np.ndarray:
    values = np.asarray(answer, dtype=float)
    if len(classes) == 2 and values.shape in ((rows,), (rows, 1)):
        values = np.column_stack([1 - values, values])
    if values.shape != (rows, len(classes)):
        raise _wrong_shape(name, values, rows, f"{len(classes)} probabilities")
    is_off = np.abs(values @ np.ones(len(classes)) - 1) > ROUNDING
    if is_off.any() or (values < -1e-6).any():
        raise InputError(
            f"{name} gave scores that are not probabilities: they must lie from 0 to 1 and add up to 1.",
            "Have it return probabilities, or put its scores in a column of the data.",
            "score",
        )
    return values


def labels_at(classes: Sequence[Any], places: np.ndarray) -> np.ndarray:
    return np.array(classes, dtype=object if isinstance(classes[0], str) else None)[places]


def likeliest(probabilities: np.ndarray, classes: Sequence[Any], name: str) -> np.ndarray:
    if np.isnan(probabilities).any():
        raise InputError(f"{name} gave no probability for some rows.", "Remove those rows, or fix the model.")
    return labels_at(classes, probabilities.argmax(axis=1))


def checked_weights(weights: Any, rows: int) -> np.ndarray | None:
    if weights is None:
        return None
    values = np.asarray(weights, dtype=float)
    if values.shape != (rows,) or not np.isfinite(values).all() or (values < 0).any() or not values.any():
        raise InputError("Weights must be zero or more, one for each row.", "Correct them.", "weight")
    return values


def _wrong_shape(name: str, values: np.ndarray, rows: int, each: str) -> InputError:
    size = " × ".join(f"{length:,}" for length in values.shape) or "1"
    return InputError(
        f"{name} answered {rows:,} rows with {size} values.", f"Have it return {each} for each row, in order."
    )
