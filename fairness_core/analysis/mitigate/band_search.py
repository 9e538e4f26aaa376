"""A threshold for each group, for any number of groups."""

from functools import cached_property

import numpy as np

from fairness_core.analysis.mitigate.aim import Aim, Choice
from fairness_core.analysis.mitigate.band_sweep import band_solutions, narrowed
from fairness_core.analysis.mitigate.parts import Rule
from fairness_core.analysis.tradeoff.curves import Curve, cutoff_at
from fairness_core.data.cutoff import sign_of, top_fraction_cutoff

ROUNDS = 12
# A first answer, from one step in this many, shows which steps cannot be in the best.
COARSE = 64


class BandSearch:
    """Groups that are not aimed at share one more threshold, which keeps the same volume as the others' do."""

    def __init__(self, aim: Aim, scores: np.ndarray) -> None:
        """`scores` rise towards positive."""
        self.aim, self.ledger, self.scores = aim, aim.ledger, scores
        *self.curves, self.rest = (Curve.of(self.ledger, scores, rows) for rows in aim.members)
        self.positions = [aim.positions(curve.taken, curve.total) for curve in self.curves]
        self.total = sum((curve.total for curve in self.curves), self.rest.total)
        self.slopes = self.ledger.constant_slopes(self.total)
        self.gains = None if self.slopes is None else [self.slopes @ curve.taken for curve in self.curves]
        self.settled = self._today(self.rest) if len(self.rest) > 1 else self.rest.total

    def best(self, reach: np.ndarray | None) -> Choice | None:
        if self.slopes is not None:
            return self._choice(*self._best_at_any_price(self.slopes, reach))
        merit, steps, taken = -np.inf, None, sum(map(self._today, self.curves), self.settled)
        # Dinkelbach's iteration: exact for a ratio of sums such as F1, and a local best for other formulas.
        for _ in range(ROUNDS):
            found, candidate = self._best_at_any_price(self.ledger.slopes(taken, self.total), reach)
            if candidate is None or found <= merit:
                break
            merit, steps, taken = found, candidate, self._taken(candidate[:, None])[:, 0]
        return self._choice(merit, steps)

    def today(self) -> Choice:
        """Where to measure sampling error from, when the best thresholds would decide everyone alike."""
        return Choice(-np.inf, lambda: np.asarray(self.ledger.dataset.decision), None)

    def rule(self, choice: Choice) -> Rule:
        dataset, names = self.ledger.dataset, self.aim.attribute.groups
        thresholds = {
            names[group]: cutoff_at(curve.scores, step, dataset).threshold
            for group, curve, step in zip(self.aim.groups, self.curves, choice.setting, strict=True)
        }
        cut, scores = self._shared(choice.setting), self.scores
        below = scores.max(where=scores < cut, initial=-np.inf)
        falling = np.unique([scores.min(), max(below, scores.min()), cut, scores.max()])[::-1]
        return Rule(cutoff_at(falling, int(np.count_nonzero(falling >= cut)), dataset), thresholds)

    def rising_thresholds(self, choice: Choice) -> np.ndarray:
        return sign_of(self.ledger.dataset.direction) * np.array([*self.rule(choice).thresholds.values()])

    def _choice(self, merit: float, steps: np.ndarray | None) -> Choice | None:
        def decide() -> np.ndarray:
            assert steps is not None
            cuts = np.full(
                len(self.aim.attribute.groups), self._shared(steps) if len(self.rest) > 1 else np.inf
            )
            cuts[self.aim.groups] = [
                c.scores[k - 1] if k else np.inf for c, k in zip(self.curves, steps, strict=True)
            ]
            return (self.scores >= cuts.take(self.aim.attribute.codes)).view(np.int8)

        return None if steps is None else Choice(merit, decide, steps)

    def _today(self, curve: Curve) -> np.ndarray:
        return curve.taken[:, curve.steps(self._cut_today)]

    @cached_property
    def _cut_today(self) -> float:
        return top_fraction_cutoff(
            self.scores, self.ledger.dataset.weight, self.aim.volume, "higher"
        ).threshold

    def _merits(self, taken: np.ndarray) -> np.ndarray:
        return np.where(self.aim.usable(taken, self.total), self.ledger.merit(taken, self.total), -np.inf)

    def _best_of(
        self, gains: list[np.ndarray], reach: np.ndarray | None, steps: list[np.ndarray] | None
    ) -> tuple[float, np.ndarray | None]:
        merit, best = -np.inf, None
        for picks in band_solutions(gains, self.positions, reach, steps):
            merits = self._merits(self._taken(picks))
            if merits.max() > merit:
                merit, best = float(merits.max()), picks[:, merits.argmax()]
        return merit, best

    def _hopeful(self, reach: np.ndarray | None) -> list[np.ndarray] | None:
        """Each group's steps that could be part of a better answer than a coarse search finds."""
        gains = self.gains
        if gains is None or reach is None or self.aim.holds_volume or max(map(len, gains)) < 20 * COARSE:
            return None
        coarse = [np.arange(0, len(gain), COARSE if len(gain) > 20 * COARSE else 1) for gain in gains]
        first = self._best_of(gains, reach, coarse)[1]
        if first is None:
            return None
        reached = sum(gain[step] for gain, step in zip(gains, first, strict=True))
        return narrowed(gains, self.positions, reach, reached - 1e-9 * abs(reached))

    def _shared(self, steps: np.ndarray) -> float:
        size = self.ledger.size
        share = size(self._taken(steps[:, None])[:, 0] - self.settled) / size(self.total - self.rest.total)
        return top_fraction_cutoff(self.scores, self.ledger.dataset.weight, min(share, 1), "higher").threshold

    def _taken(self, steps: np.ndarray) -> np.ndarray:
        parts = (curve.taken.take(own, axis=1) for curve, own in zip(self.curves, steps, strict=True))
        return sum(parts, self.settled[:, None])

    def _best_at_any_price(
        self, slopes: np.ndarray, reach: np.ndarray | None
    ) -> tuple[float, np.ndarray | None]:
        """To hold the volume, a price on each positive decision is raised or lowered until it is met."""
        size = self.ledger.size
        merit, steps = -np.inf, None
        gains = self.gains or [slopes @ curve.taken for curve in self.curves]
        if not self.aim.holds_volume:
            return self._best_of(gains, reach, self._hopeful(reach))
        dearest = 2 * float(np.abs(slopes @ self.ledger.amounts / size(self.ledger.amounts * 1.0)).max())
        low, high = -dearest, dearest
        for _ in range(ROUNDS):
            price, top, volume = (low + high) / 2, -np.inf, self.aim.volume
            priced = [
                gain - price * size(curve.taken) for gain, curve in zip(gains, self.curves, strict=True)
            ]
            for picks in band_solutions(priced, self.positions, reach):
                taken = self._taken(picks)
                merits = self._merits(taken)
                if merits.max() > merit:
                    merit, steps = float(merits.max()), picks[:, merits.argmax()]
                net = slopes @ taken - price * size(taken)
                if net.max() > top:
                    top, volume = net.max(), size(taken[:, net.argmax()]) / size(self.total)
            if abs(volume - self.aim.volume) <= self.aim.volume_slack:
                break
            low, high = (price, high) if volume > self.aim.volume else (low, price)
        return merit, steps
