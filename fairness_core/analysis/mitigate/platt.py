"""Logistic curves of the outcome on one score, for any number of groups at once."""

import numpy as np

from fairness_core.analysis.mitigate.parts import log_odds, logistic
from fairness_core.data.dataset import is_probability

# A light penalty keeps the slope finite where the scores separate the outcomes.
PENALTY = 0.01
ROUNDS = 50


def linear_scores(scores: np.ndarray) -> np.ndarray:
    return log_odds(scores) if is_probability(scores) else scores


def platt(scores: np.ndarray, target: np.ndarray, weight: np.ndarray | None, codes: np.ndarray) -> np.ndarray:
    """An intercept and a slope for each code, by Newton's method. Every code needs rows of both outcomes."""
    centre, scale, sizes = scores.mean(), scores.std() or 1.0, np.bincount(codes)
    x = (scores - centre) / scale
    weight = np.ones(len(x)) if weight is None else weight * (sizes / np.bincount(codes, weight))[codes]
    intercept, slope = np.zeros((2, len(sizes)))
    for _ in range(ROUNDS):
        chance = logistic(intercept[codes] + slope[codes] * x)
        error, bend = weight * (target - chance), weight * chance * (1 - chance)
        level, tilt = np.bincount(codes, error), np.bincount(codes, error * x) - PENALTY * slope
        a, b = np.bincount(codes, bend) + 1e-9, np.bincount(codes, bend * x)
        c = np.bincount(codes, bend * x * x) + PENALTY
        step = np.array([c * level - b * tilt, a * tilt - b * level]) / (a * c - b * b)
        intercept, slope = intercept + step[0], slope + step[1]
        if np.abs(step).max() < 1e-8:
            break
    return np.column_stack([intercept - slope * centre / scale, slope / scale])
