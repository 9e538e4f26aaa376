"""The ways in which a model's inner sums can turn into its score."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairness_core.analysis.shapley.calibration import read_curves, read_responses
from fairness_core.analysis.shapley.game import Game
from fairness_core.errors import InputError, NotApplicable


@dataclass(frozen=True, eq=False)
class Link:
    """Margins are the scale on which a model adds things up. They are `width` wide, on the last axis."""

    kind: Literal["identity", "log", "logit", "softmax", "calibrated"]
    game: Game

    @property
    def width(self) -> int:
        return len(self.game.coefficients) if self.kind == "softmax" else 1

    def outputs(self, frame: pd.DataFrame) -> np.ndarray:
        """What the model says of these rows that their margins can be recovered from."""
        return self.game.outputs(frame)

    def margins(self, outputs: np.ndarray) -> np.ndarray:
        if self.kind == "identity":
            return outputs @ self.game.coefficients[:, None]
        logs = _logs(outputs)
        return logs[..., 1:] - logs[..., :1] if self.kind == "logit" else logs

    def scores(self, margins: np.ndarray) -> np.ndarray:
        if self.kind == "identity":
            return margins[..., 0]
        if self.kind == "softmax":
            odds = np.exp(margins - margins.max(axis=-1, keepdims=True))
            return odds @ self.game.coefficients / odds.sum(axis=-1)
        if self.kind == "log":
            with np.errstate(over="ignore"):
                return np.exp(margins[..., 0])
        other, own = self.game.coefficients
        scores = _falling(margins[..., 0], other - own)
        scores += own
        return scores


@dataclass(frozen=True, eq=False)
class Calibration(Link):
    """The mean of a curve for each fold, each of its own margin or, if `of_chances`, of that one's logistic."""

    curves: list[dict[str, Any]]
    of_chances: bool

    @property
    def width(self) -> int:
        return len(self.curves)

    def outputs(self, frame: pd.DataFrame) -> np.ndarray:
        return self.game.model.call(read_responses, frame)

    def margins(self, outputs: np.ndarray) -> np.ndarray:
        return _logs(outputs) - _logs(1 - outputs) if self.of_chances else outputs

    def scores(self, margins: np.ndarray) -> np.ndarray:
        total = np.zeros(margins.shape[:-1])
        for curve, margin in zip(self.curves, np.moveaxis(margins, -1, 0), strict=True):
            response = _falling(-margin) if self.of_chances else margin
            if "slope" in curve:
                total += _falling(curve["slope"] * response + curve["intercept"])
            else:
                total += np.interp(response, curve["x"], curve["y"])
        other, own = self.game.coefficients
        return other + (own - other) / self.width * total


def links(game: Game, probe: pd.DataFrame) -> Iterator[Link]:
    """Those that the model might have, the simplest first."""
    yield Link("identity", game)
    kinds: dict[int, Literal["log", "logit"]] = {1: "log", 2: "logit"}
    yield Link(kinds.get(len(game.coefficients), "softmax"), game)
    try:
        curves = game.model.call(read_curves, probe.head(2))
    except (NotApplicable, InputError):
        return
    for of_chances in (False, True):
        yield Calibration("calibrated", game, curves, of_chances)


def _logs(values: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(values, 1e-300))


def _falling(margins: np.ndarray, height: float = 1.0) -> np.ndarray:
    """height / (1 + e^margins). In place, because this is where a linear model's explanation spends its time."""
    with np.errstate(over="ignore"):
        scores = np.exp(margins)
    scores += 1
    return np.divide(height, scores, out=scores)
