"""The score being explained."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairness_core.errors import InputError, NotApplicable
from fairness_core.models.base import Model

# A shortcut must reproduce the model this closely, relative to its largest score. Single precision does.
TOLERANCE = 1e-5
# The most values in one frame of made-up rows.
FRAME_CELLS = 10_000_000


@dataclass(frozen=True, eq=False)
class Game:
    """The score is an amount, or the classes' probabilities weighted by `coefficients`."""

    model: Model
    coefficients: np.ndarray

    def outputs(self, frame: pd.DataFrame) -> np.ndarray:
        """Rows × classes, or one column of amounts. A model with no probabilities is sure of its label."""
        model = self.model
        if not model.classes:
            return np.asarray(model.predict(frame), dtype=float)[:, None]
        if model.has_scores:
            return model.probabilities(frame)
        return (model.predict(frame)[:, None] == np.array(model.classes, dtype=object)).astype(float)

    def scores(self, frame: pd.DataFrame) -> np.ndarray:
        scores = self.outputs(frame) @ self.coefficients
        if not np.isfinite(scores).all():
            raise NotApplicable("The model gives no score for some mixtures of two rows' values.")
        return scores


@contextmanager
def made_up_rows() -> Iterator[None]:
    """A model that scores the real rows may refuse ones that were put together, and that is no fault of the file."""
    try:
        yield
    except InputError as error:
        raise NotApplicable(
            f"The model failed on rows made from others' values. {error.problems[0].text}"
        ) from None


def close(found: np.ndarray, scores: np.ndarray, scale: float) -> np.ndarray:
    return np.abs(found - scores) <= TOLERANCE * max(scale, 0.1)


def agree(found: np.ndarray, scores: np.ndarray) -> bool:
    return bool(close(found, scores, np.abs(scores).max()).all())


def typical(outputs: np.ndarray) -> int:
    """The row furthest from saturation, whose margins can be recovered most exactly from its outputs."""
    if outputs.shape[1] == 1:
        return int(np.argsort(outputs[:, 0])[len(outputs) // 2])
    return int(outputs.min(axis=1).argmax())


def mixed(frame: pd.DataFrame, sources: np.ndarray) -> pd.DataFrame:
    """New rows whose column j comes from row `sources[j]` of the frame."""
    columns = {
        name: column.array.take(rows) for (name, column), rows in zip(frame.items(), sources, strict=True)
    }
    return pd.DataFrame(columns, copy=False)
