"""The best pair of thresholds for two groups, exactly, without visiting every pair.

Branch and bound: each side's steps are taken in blocks. A pair of blocks is dropped when it cannot beat the best
pair so far, or when its gaps cannot be small enough, and is otherwise cut finer.
"""

from collections.abc import Sequence
from itertools import product
from math import isqrt

import numpy as np

from fairness_core.analysis.tradeoff.curves import Curve
from fairness_core.analysis.tradeoff.ledger import Ledger
from fairness_core.analysis.tradeoff.span import Span
from fairness_core.metrics.metric import Metric

FAN = 4
# A measure with no ceiling is tried on every pair of steps. Past this many, the steps are thinned.
MOST_PAIRS = 25_000_000
BATCH = 4096
_CHILDREN = np.array(list(product(range(FAN), repeat=2))).T


class _Blocks:
    """The least and greatest of some series over blocks of FAN ** level steps. Blanks are ignored."""

    def __init__(self, series: np.ndarray, levels: int) -> None:
        self.low, self.high = [series], [series]
        for _ in range(levels):
            self.low.append(_reduced(np.fmin, self.low[-1]))
            self.high.append(_reduced(np.fmax, self.high[-1]))


def _reduced(pick: np.ufunc, series: np.ndarray) -> np.ndarray:
    blocks = series[:, ::FAN].copy()
    for offset in range(1, FAN):
        part = series[:, offset::FAN]
        pick(blocks[:, : part.shape[1]], part, out=blocks[:, : part.shape[1]])
    return blocks


class PairSearch:
    def __init__(self, ledger: Ledger, curves: Sequence[Curve]) -> None:
        self.ledger = ledger
        self.totals = [curve.total for curve in curves]
        self.total = self.totals[0] + self.totals[1]
        self.steps = (
            None if is_exact(ledger, curves) else [curve.thinned(isqrt(MOST_PAIRS)) for curve in curves]
        )
        self.taken = [c.taken[:, self.steps[i]] if self.steps else c.taken for i, c in enumerate(curves)]
        slopes = ledger.constant_slopes(self.total)
        self.gains = None if slopes is None else [slopes @ taken for taken in self.taken]
        self.levels = 0
        while max(taken.shape[1] for taken in self.taken) > 32 * FAN**self.levels:
            self.levels += 1
        series = self.taken if self.gains is None else [gain[None] for gain in self.gains]
        self.blocks = [_Blocks(values, self.levels) for values in series]

    def best(self, metrics: Sequence[Metric] = (), limit: float = 0.0) -> tuple[int, int] | None:
        """The two steps with the best performance among those whose differences are all within `limit`."""
        rates = [
            _Blocks(np.array([self.ledger.value(m, taken, total) for m in metrics]), self.levels)
            for taken, total in zip(self.taken, self.totals, strict=True)
            if metrics
        ]
        best, found = -np.inf, None
        counts = [block.low[self.levels].shape[1] for block in self.blocks]
        waiting = [(self.levels, np.indices(counts).reshape(2, -1))]
        while waiting:
            level, pairs = waiting.pop()
            if rates:
                pairs = pairs[:, _may_meet(rates, level, pairs, limit)]
            firsts = pairs * FAN**level
            if rates and level:
                firsts = firsts[:, _may_meet(rates, 0, firsts, limit)]
            merits = self._merits(firsts)
            if len(merits) and merits.max() > best:
                best, found = merits.max(), firsts[:, merits.argmax()]
            if not level:
                continue
            bounds = self._bounds(level, pairs)
            hopeful = np.flatnonzero(bounds > best)
            pairs = pairs[:, hopeful[np.argsort(bounds[hopeful], kind="stable")]]
            ends = np.array([[block.low[level - 1].shape[1]] for block in self.blocks])
            for start in range(0, pairs.shape[1], BATCH):
                finer = (pairs[:, start : start + BATCH, None] * FAN + _CHILDREN[:, None]).reshape(2, -1)
                waiting.append((level - 1, finer[:, (finer < ends).all(axis=0)]))
        if found is None:
            return None
        first, second = found if self.steps is None else (self.steps[i][found[i]] for i in (0, 1))
        return int(first), int(second)

    def _merits(self, pairs: np.ndarray) -> np.ndarray:
        if self.gains is not None:
            return self.gains[0][pairs[0]] + self.gains[1][pairs[1]]
        return self.ledger.merit(self.taken[0][:, pairs[0]] + self.taken[1][:, pairs[1]], self.total)

    def _bounds(self, level: int, pairs: np.ndarray) -> np.ndarray:
        first, second = self.blocks
        high = first.high[level][:, pairs[0]] + second.high[level][:, pairs[1]]
        if self.gains is not None:
            return high[0]
        if not self.ledger.has_ceiling:
            return np.full(pairs.shape[1], np.inf)
        low = first.low[level][:, pairs[0]] + second.low[level][:, pairs[1]]
        return self.ledger.ceiling(Span(low, high), self.total)


def is_exact(ledger: Ledger, curves: Sequence[Curve]) -> bool:
    return len(curves[0]) * len(curves[1]) <= MOST_PAIRS or ledger.has_ceiling


def _may_meet(rates: list[_Blocks], level: int, pairs: np.ndarray, limit: float) -> np.ndarray:
    first, second = rates
    above = first.low[level][:, pairs[0]] - second.high[level][:, pairs[1]]
    below = second.low[level][:, pairs[1]] - first.high[level][:, pairs[0]]
    return (np.maximum(above, below) <= limit).all(axis=0)
