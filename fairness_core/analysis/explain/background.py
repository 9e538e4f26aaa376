"""The rows that a score is compared with."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairness_core.analysis.bands import banded
from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.sampling import sampled, weights_of
from fairness_core.data.dataset import Dataset
from fairness_core.errors import InputError

MOST_BALANCED = 200
_CANDIDATES = 5000
_BANDS = 16
_BALANCED_COLUMNS = 40
# The score's distribution counts as much as this many features', since its mean is the base.
_SCORE_WEIGHT = 9


def background(subject: Subject, size: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows' inputs, and their weights, which add up to 1."""
    source = replace(_source(subject), attributes=(), target=None, decision=None)
    is_balanced = size <= MOST_BALANCED and len(source) > 2 * size
    rows = sampled(source, _CANDIDATES if is_balanced else size, subject.study.spec.seed + 1)
    inputs, weights = subject.inputs(rows), weights_of(rows)
    if not is_balanced:
        return inputs, weights / weights.sum()
    chosen = _balanced(inputs, subject.game.scores(inputs), weights, size)
    return inputs.take(chosen).reset_index(drop=True), np.full(size, 1 / size)


def _balanced(inputs: pd.DataFrame, scores: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """Rows picked so that each feature, and the score, is distributed among them as among all.

    A random hundred misses each feature's mean by a tenth of its spread, and that error would be in every
    row's explanation.
    """
    parts = [_indicators(column) for _, column in inputs.iloc[:, :_BALANCED_COLUMNS].items()]
    marks = np.hstack([*parts, np.sqrt(_SCORE_WEIGHT) * _indicators(pd.Series(scores))])
    marks = (marks - np.average(marks, axis=0, weights=weights)).astype(np.float32)
    cost, excess = (marks**2).sum(axis=1), np.zeros(marks.shape[1], dtype=np.float32)
    chosen: list[int] = []
    # Picks are revisited once, because the first were made with nothing to balance.
    for turn in range(2 * size):
        if turn >= size:
            excess -= marks[chosen.pop(0)]
        imbalance = cost + 2 * marks @ excess
        imbalance[chosen] = np.inf
        chosen.append(int(imbalance.argmin()))
        excess += marks[chosen[-1]]
    return np.sort(chosen)


def _indicators(column: pd.Series) -> np.ndarray:
    bands = banded(column, _BANDS)
    places = np.arange(len(bands.names))
    return bands.codes[:, None] > places[:-1] if bands.is_ordered else bands.codes[:, None] == places


def _source(subject: Subject) -> Dataset:
    study, against = subject.study, subject.study.spec.explain_against
    if against == "all":
        return subject.view(study.dataset)
    if against == "training":
        if (train := study.training()) is None:
            raise InputError("There are no training rows to compare with.", "Supply them.", "train")
        return train
    adverse = subject.adverse(study.dataset)
    if adverse is None or adverse.all():
        remedy = "Compare with all rows instead."
        raise InputError("No row got a favourable decision to compare with.", remedy, "explain_against")
    return subject.view(study.dataset).take(~adverse)
