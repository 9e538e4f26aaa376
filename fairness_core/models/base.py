"""What the rest of the package may ask of a model, wherever that model runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairness_core.blocks import Notice
from fairness_core.errors import NotApplicable
from fairness_core.models.inputs import Inputs
from fairness_core.models.outputs import checked_predictions, checked_weights
from fairness_core.models.runtime.scorer import Columns


class Model(ABC):
    """A fitted model. Its methods are thread-safe, and take frames as they were read from the user's file.

    Columns are matched by name, and values are given the types and spellings that the model was trained
    on. Bad rows, and a model that fails, hangs or runs out of memory, raise `InputError`.
    """

    name: str
    """What the user calls it, such as the file's name."""
    description: str
    """What it is, in a few words: "scikit-learn pipeline ending in LogisticRegression"."""
    classes: tuple[Any, ...] | None
    """Its own labels, in the order of `probabilities`. None for a model of amounts."""
    has_scores: bool
    """Whether `probabilities` works."""
    can_refit: bool
    """Whether `refit` works."""
    notes: tuple[str, ...] = ()
    """Sentences for the report on how it was loaded or refitted, such as that rows were resampled."""
    inputs: Inputs

    @property
    def features(self) -> tuple[str, ...] | None:
        """The names of its inputs, as the model spells them. None if it does not say."""
        return self.inputs.names

    def columns(self, frame: pd.DataFrame) -> list[str]:
        """The frame's columns that the model reads, in its order. `InputError` lists any that are missing."""
        return self.inputs.columns(frame)

    def notices(self, frame: pd.DataFrame) -> list[Notice]:
        """What a reader should know about scoring these rows, such as values that the model never saw."""
        return [*(Notice("info", note) for note in self.notes), *self.inputs.notices(frame)]

    @abstractmethod
    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """One of `classes`, or an amount, for each row."""

    @abstractmethod
    def probabilities(self, frame: pd.DataFrame) -> np.ndarray:
        """Rows × `classes`. Raises `NotApplicable` unless `has_scores`."""

    def refit(
        self,
        frame: pd.DataFrame,
        target: ArrayLike,
        weights: ArrayLike | None = None,
        drop: Collection[str] = (),
        seed: int = 0,
    ) -> "Model":
        """A new model with the same settings, fitted on these rows without the columns in `drop`.

        `target` holds the model's own class labels, or amounts. Raises `NotApplicable` unless `can_refit`.
        """
        if not self.can_refit:
            raise NotApplicable(f"{self.name} can score rows but cannot be refitted.")
        return self._refit(
            self.inputs.prepared(frame, for_training=True),
            checked_predictions(target, len(frame), self.classes, "The training outcome"),
            checked_weights(weights, len(frame)),
            self.inputs.droppable(frame, drop),
            seed,
        )

    def _refit(
        self, columns: Columns, labels: np.ndarray, weights: np.ndarray | None, drop: list[str], seed: int
    ) -> "Model":
        """A kind of model that sets `can_refit` supplies this."""
        raise NotImplementedError

    def call(self, function: Callable[..., Any], frame: pd.DataFrame, *args: Any) -> Any:
        """Run `function(estimator, prepared_frame, *args)` beside the real estimator.

        `function` is defined at the top level of a module of this package. `prepared_frame` has the
        model's `features` as its columns, typed for the estimator. `estimator` is the user's own object; a
        native booster file gives an `xgboost.Booster` or a `lightgbm.Booster`, and ONNX an `OnnxScorer`. The
        arguments and the result are plain data: None, numbers, text, bytes, arrays, frames, and lists, tuples
        and dicts of these. Raises `NotApplicable` where there is no estimator to reach (a command, an endpoint,
        another interpreter), or if `function` raises it.
        """
        raise NotApplicable(f"The inside of {self.name} cannot be reached.")

    def dump(self) -> bytes:
        """The content of a file that `load_model` opens, so that a refitted model can be kept."""
        raise NotApplicable(f"{self.name} cannot be saved as a file.")

    def close(self) -> None:  # noqa: B027
        """Free its process or files now, as collecting it would."""

    def __deepcopy__(self, _: object) -> Self:
        """A fitted model never changes, and its process cannot be copied."""
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
