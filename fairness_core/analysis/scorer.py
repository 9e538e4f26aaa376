"""A model seen through the audit's coding: its scores, its decisions, and refits of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairness_core.data.dataset import Dataset
from fairness_core.data.predictions import Predictions, positive_classes
from fairness_core.data.tasks.uplift import OUTCOMES
from fairness_core.data.values import label_key
from fairness_core.errors import NotApplicable, listed
from fairness_core.models.base import Model
from fairness_core.spec.audit_spec import AuditSpec

_PROBE_ROWS = 5000


@dataclass(frozen=True)
class Scorer:
    model: Model
    spec: AuditSpec

    @property
    def positive(self) -> np.ndarray:
        """In a binary task, which of the model's classes predict the positive outcome."""
        return positive_classes(self.model.classes or (), self.spec)

    @property
    def has_rule(self) -> bool:
        """Whether the spec says how decisions are made, rather than leaving that to the model."""
        spec = self.spec
        stated = (
            spec.decision or spec.top_fraction or spec.segment_threshold or spec.score_direction == "lower"
        )
        return bool(stated) or spec.threshold is not None

    def scores(self, frame: pd.DataFrame) -> np.ndarray:
        """The positive class's probability (0 or 1 if the model gives none), or the predicted amount."""
        if not self.model.classes:
            return np.asarray(self.model.predict(frame), dtype=float)
        if self.model.has_scores:
            return self.model.probabilities(frame)[:, self.positive].sum(axis=1)
        return self._decisions(frame).astype(float)

    def predictions(self, frame: pd.DataFrame, probabilities: np.ndarray | None = None) -> Predictions:
        """All that the audit's columns leave for the model to supply. `probabilities` saves asking again."""
        model, spec = self.model, self.spec
        classes = model.classes or ()
        if not classes or not model.has_scores:
            return Predictions(classes, np.asarray(model.predict(frame)))
        if probabilities is None:
            probabilities = model.probabilities(frame)
        if spec.task == "binary" and not self.has_rule:
            # Some models carry a tuned threshold of their own, and then 0.5 is not what they do.
            probe = np.unique(np.linspace(0, len(frame) - 1, _PROBE_ROWS).astype(int))
            scores = probabilities[probe][:, self.positive].sum(axis=1)
            if ((self._decisions(frame.take(probe)) != (scores >= 0.5)) & (scores != 0.5)).any():
                return Predictions(classes, np.asarray(model.predict(frame)), probabilities)
        return Predictions(classes, None, probabilities)

    def labels(self, dataset: Dataset) -> np.ndarray:
        """A dataset's outcomes as the model's own labels. Every row must have an outcome."""
        assert dataset.target is not None and dataset.has_outcome.all()
        if not self.model.classes:
            return dataset.target.astype(float)
        classes = np.array(self.model.classes)
        if dataset.task == "binary":
            return np.where(dataset.target == 1, classes[self.positive][0], classes[~self.positive][0])
        own = {label_key(value): i for i, value in enumerate(self.model.classes)}
        names, codes = dataset.classes, dataset.target
        if dataset.treated is not None:
            names, codes = OUTCOMES, 2 * ~dataset.treated + 1 - dataset.target
        if unknown := [name for name in names if label_key(name) not in own]:
            raise NotApplicable(f"The model has no class {listed(unknown, last='or')}.")
        return classes[[own[label_key(name)] for name in names]][codes]

    def refit(self, train: Dataset, weights: np.ndarray | None = None, drop: Sequence[str] = ()) -> "Scorer":
        """The same kind of model, fitted afresh. `weights` replace the rows' own."""
        weights = train.weight if weights is None else weights
        return replace(
            self, model=self.model.refit(train.rows(), self.labels(train), weights, drop, self.spec.seed)
        )

    def _decisions(self, frame: pd.DataFrame) -> np.ndarray:
        return np.isin(self.model.predict(frame), np.array(self.model.classes)[self.positive])
