"""The one rule that turns scores into decisions."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

Direction = Literal["higher", "lower"]


@dataclass(frozen=True)
class Cutoff:
    """A score at the threshold is positive, except for uplift, where no gain is no reason to act."""

    threshold: float
    direction: Direction = "higher"
    strict: bool = False

    def decide(self, scores: np.ndarray, thresholds: np.ndarray | None = None) -> np.ndarray:
        """1 or 0 for each row, under this threshold or under each row's own."""
        cut = self.threshold if thresholds is None else thresholds
        high, low = (scores, cut) if self.direction == "higher" else (cut, scores)
        return np.asarray(high > low if self.strict else high >= low).view(np.int8)


def sign_of(direction: Direction) -> int:
    return 1 if direction == "higher" else -1


def top_fraction_cutoff(
    scores: np.ndarray, weight: np.ndarray | None, fraction: float, direction: Direction
) -> Cutoff:
    """The strictest cut that takes at least the fraction. Tied rows are never split."""
    sign, share = sign_of(direction), fraction * (1 - 1e-12)
    if weight is None:
        place = max(math.ceil(share * len(scores)) - 1, 0)
        return Cutoff(float(-sign * np.partition(-sign * scores, place)[place]), direction)
    order = np.argsort(-sign * scores)
    taken = np.cumsum(weight[order])
    last = np.searchsorted(taken, share * taken[-1])
    return Cutoff(float(scores[order[last]]), direction)


def implied_cutoff(scores: np.ndarray, decision: np.ndarray, direction: Direction) -> Cutoff | None:
    """The roundest threshold that gives exactly these decisions, if any does."""
    sign = sign_of(direction)
    positive = decision == 1
    if positive.all() or not positive.any():
        return None
    lowest_in = float(np.where(positive, sign * scores, np.inf).min())
    highest_out = float(np.where(positive, -np.inf, sign * scores).max())
    if highest_out >= lowest_in:
        return None
    rounded = (round(math.floor(lowest_in * 10**digits) / 10**digits, digits) for digits in range(-6, 16))
    return Cutoff(
        sign * next((cut for cut in rounded if highest_out < cut <= lowest_in), lowest_in), direction
    )
