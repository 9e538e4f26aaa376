"""One group and its reference, over every pair of thresholds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairness_core.analysis.tradeoff.curves import Curve, cutoff_at, is_strict
from fairness_core.analysis.tradeoff.ledger import Ledger
from fairness_core.analysis.tradeoff.search import PairSearch
from fairness_core.data.cutoff import Cutoff, sign_of
from fairness_core.metrics.compare import ROUNDING

SIDE = 500


@dataclass(frozen=True)
class Surface:
    """`performance[i, j]` and `gap[i, j]` put the group at `thresholds[i]` and its reference at `thresholds[j]`."""

    thresholds: np.ndarray
    performance: np.ndarray
    gap: np.ndarray


@dataclass(frozen=True, eq=False)
class Pair:
    """Everything that comes in twos is the reference's, then the group's."""

    ledger: Ledger
    rows: tuple[np.ndarray, np.ndarray]
    curves: tuple[Curve, Curve]

    @cached_property
    def total(self) -> np.ndarray:
        return self.curves[0].total + self.curves[1].total

    @cached_property
    def scores(self) -> np.ndarray:
        """The distinct rising scores of both, from the highest down."""
        merged = np.sort(np.concatenate([curve.scores for curve in self.curves]))[::-1]
        return merged[np.append(True, merged[1:] != merged[:-1])]

    def surface(self, side: int = SIDE) -> Surface:
        """Over the scores' own range, or at each score where there are fewer than `side`."""
        ledger, scores = self.ledger, self.scores
        sign = sign_of(ledger.dataset.direction)
        thresholds = np.sort(
            sign * (scores if len(scores) <= side else np.linspace(scores[-1], scores[0], side))
        )
        cuts = np.nextafter(sign * thresholds, np.inf) if is_strict(ledger.dataset) else sign * thresholds
        reference, group = (curve.taken[:, curve.steps(cuts)] for curve in self.curves)
        slopes = ledger.constant_slopes(self.total)
        if slopes is None:
            performance = ledger.value(ledger.performance, group[:, :, None] + reference[:, None], self.total)
        else:
            own, other, nobody = (
                ledger.value(ledger.performance, taken, self.total)
                for taken in (group, reference, 0 * self.total)
            )
            performance = own[:, None] + (other - nobody)
        metric = ledger.criteria.primary[0]
        own, other = (
            ledger.value(metric, taken, curve.total)
            for taken, curve in zip((group, reference), self.curves[::-1], strict=True)
        )
        return Surface(thresholds, performance, own[:, None] - other)

    def points(self) -> dict[str, tuple[Cutoff, Cutoff] | None]:
        """The best common threshold, the best pair, and the best pair with no gap, where there is one."""
        ledger = self.ledger
        search = PairSearch(ledger, self.curves)
        limit = ledger.criteria.spec.neutral_tolerance + ROUNDING * 1e-3
        single = self._single()
        return {
            "single": (single, single) if single else None,
            "split": self._cutoffs(search.best()),
            "neutral": self._cutoffs(search.best(ledger.criteria.primary, limit)),
        }

    def at(self, cutoffs: tuple[Cutoff, Cutoff] | None) -> dict[str, Any]:
        """What these thresholds give, counted from the rows. None means the decisions as they are."""
        ledger, dataset = self.ledger, self.ledger.dataset
        favoured = int(ledger.criteria.favourable is not False)
        sums = []
        changes: dict[str, float] = {}
        for side, name in enumerate(("reference", "group")):
            amounts, scores, today = self._arrays[side]
            decision = today if cutoffs is None else cutoffs[side].decide(scores)
            sums.append(np.array([amount.sum(where=decision == 1) for amount in amounts], dtype=float))
            weight = None if dataset.weight is None else dataset.weight[self.rows[side]]
            gains = decision == favoured
            changes |= {
                f"{name}_favoured": float(np.average(gains, weights=weight)),
                f"{name}_gain": int(np.count_nonzero(gains & (decision != today))),
                f"{name}_lose": int(np.count_nonzero(~gains & (decision != today))),
            }
        values = {
            metric.name: [float(ledger.value(metric, sums[i], self.curves[i].total)) for i in (0, 1)]
            for metric in ledger.criteria.primary
        }
        (reference_value, group_value), *others = values.values()
        return {
            "reference_threshold": cutoffs[0].threshold if cutoffs else np.nan,
            "group_threshold": cutoffs[1].threshold if cutoffs else np.nan,
            "performance": float(ledger.value(ledger.performance, sums[0] + sums[1], self.total)),
            "gap": group_value - reference_value,
            "second_gap": others[0][1] - others[0][0] if others else np.nan,
            "reference_value": reference_value,
            "group_value": group_value,
            **changes,
        }

    @cached_property
    def _arrays(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        dataset = self.ledger.dataset
        assert dataset.score is not None and dataset.decision is not None
        amounts = self.ledger.amounts
        return [
            (amounts.take(rows, axis=1), dataset.score[rows], dataset.decision[rows]) for rows in self.rows
        ]

    def _single(self) -> Cutoff | None:
        first, second = self.curves
        # Merging the two sorted lists counts the steps that each has taken by every score.
        scores = np.concatenate([first.scores, second.scores])
        order = np.argsort(-scores, kind="stable")
        ordered = scores[order]
        ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
        own = np.append(0, np.cumsum(order < len(first.scores))[ends])
        taken = first.taken.take(own, axis=1) + second.taken.take(np.append(0, ends + 1) - own, axis=1)
        merit = self.ledger.merit(taken, self.total)
        if not np.isfinite(merit.max()):
            return None
        return cutoff_at(self.scores, int(merit.argmax()), self.ledger.dataset)

    def _cutoffs(self, steps: tuple[int, int] | None) -> tuple[Cutoff, Cutoff] | None:
        if steps is None:
            return None
        reference, group = (
            cutoff_at(curve.scores, step, self.ledger.dataset)
            for curve, step in zip(self.curves, steps, strict=True)
        )
        return reference, group
