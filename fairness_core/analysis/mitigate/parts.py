"""The fitted pieces that a mitigation is made of. All are plain data, so that they are safe to store."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fairness_core.analysis.mitigate.batch import Batch
from fairness_core.analysis.mitigate.design import Term, design_matrix
from fairness_core.data.cutoff import Cutoff
from fairness_core.data.reading.names import find_column
from fairness_core.data.reading.numbers import as_numbers
from fairness_core.data.values import label_key

Matrix = list[list[float]]


def logistic(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Lottery:
    """The chance of a positive decision is `base`, plus the chance that goes with each threshold met."""

    base: float
    steps: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Rule:
    """From scores to decisions. A group with no threshold or lottery of its own gets `shared`."""

    shared: Cutoff
    thresholds: dict[str, float] = field(default_factory=dict)
    lotteries: dict[str, Lottery] = field(default_factory=dict)

    def chances(self, scores: np.ndarray, batch: Batch) -> np.ndarray:
        own = batch.by_group(self.thresholds, self.shared.threshold) if self.thresholds else None
        chances = self.shared.decide(scores, own).astype(float)
        if self.lotteries:
            places = batch.by_group({group: i for i, group in enumerate(self.lotteries)}, -1).astype(int)
            for place, lottery in enumerate(self.lotteries.values()):
                rows = np.flatnonzero(places == place)
                met = [
                    share * self.shared.decide(scores[rows], np.array(cut)) for cut, share in lottery.steps
                ]
                chances[rows] = lottery.base + sum(met)
        return chances


@dataclass(frozen=True, eq=False)
class Guesser:
    """A logistic model of the group from other columns. `weights` has a column for each group."""

    terms: tuple[Term, ...]
    groups: tuple[str, ...]
    weights: Matrix
    intercepts: list[float]

    def guesses(self, batch: Batch) -> np.ndarray:
        return batch.once(
            self,
            lambda: softmax(
                design_matrix(self.terms, batch.frame) @ np.array(self.weights) + self.intercepts
            ),
        )


@dataclass(frozen=True)
class Shift:
    """Adds each group's amount to the score, times the chance that the row is in that group."""

    guesser: Guesser
    amounts: tuple[float, ...]

    def of(self, scores: np.ndarray, batch: Batch) -> np.ndarray:
        return scores + self.guesser.guesses(batch) @ np.array(self.amounts)


@dataclass(frozen=True)
class Calibration:
    """Platt's intercept and slope for each group: on the log-odds of probabilities, or on other scores."""

    on_log_odds: bool
    shared: tuple[float, float]
    groups: dict[str, tuple[float, float]]

    def of(self, scores: np.ndarray, batch: Batch) -> np.ndarray:
        intercept, slope = batch.by_group(self.groups, self.shared).T
        return logistic(intercept + slope * (log_odds(scores) if self.on_log_odds else scores))


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    bounded = np.clip(probabilities, 1e-6, 1 - 1e-6)
    return np.log(bounded / (1 - bounded))


@dataclass(frozen=True, eq=False)
class Network:
    """One hidden layer. The last row of each matrix is its bias."""

    terms: tuple[Term, ...]
    hidden: Matrix
    output: list[float]

    def scores(self, batch: Batch) -> np.ndarray:
        hidden, output = np.array(self.hidden), np.array(self.output)
        inputs = batch.once(self.terms, lambda: design_matrix(self.terms, batch.frame))
        return logistic(np.tanh(inputs @ hidden[:-1] + hidden[-1]) @ output[:-1] + output[-1])


@dataclass(frozen=True)
class Decorrelation:
    """What is taken from each column for each group. A group that was not seen is left as it is."""

    columns: tuple[str, ...]
    offsets: dict[str, list[float]]
    strength: float

    def of(self, batch: Batch) -> pd.DataFrame:
        frame, offsets = batch.frame.copy(deep=False), batch.by_group(self.offsets, [0.0] * len(self.columns))
        for column, offset in zip(self.columns, offsets.T, strict=True):
            name = find_column(frame, column)
            frame[name] = as_numbers(frame[name]) - offset
        return frame


@dataclass(frozen=True)
class Reweighing:
    """For each outcome, each group's weight. Groups and outcomes that were not seen keep a weight of 1."""

    target: str
    weights: dict[str, dict[str, float]]
    sampling_weight: str | None = None

    def of(self, batch: Batch) -> np.ndarray:
        frame = batch.frame
        codes, values = pd.factorize(frame[find_column(frame, self.target)])
        keys = np.array([*map(label_key, values.tolist()), ""], dtype=object)
        weights = np.ones(len(frame))
        for outcome, by_group in self.weights.items():
            weights = np.where((keys == label_key(outcome))[codes], batch.by_group(by_group, 1), weights)
        if self.sampling_weight:
            weights *= as_numbers(frame[find_column(frame, self.sampling_weight)])
        return weights
