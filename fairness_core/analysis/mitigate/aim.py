"""Where a search aims: a band that every group's rate must lie in, narrowed by the sampling error."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from fairness_core.analysis.tradeoff.ledger import Ledger
from fairness_core.data.groups import Attribute
from fairness_core.data.sums import CELLS, CellSums
from fairness_core.errors import NotApplicable
from fairness_core.metrics.compare import MIN_CASES, ROUNDING
from fairness_core.metrics.count_metrics import CountMetric, Sample
from fairness_core.metrics.intervals import z_score
from fairness_core.metrics.measure import measure, sample
from fairness_core.metrics.metric import Estimates, Metric
from fairness_core.metrics.references import Reference

# The aim is never tighter than this share of the tolerance, or nothing but chance would meet it.
TIGHTEST = 0.1
MARGIN_PRICE = 0.05
VOLUME_SLACK = 0.005
# Deciding nearly everyone alike closes any gap, and is no answer.
LEAST_MINORITY = 0.2
_MARGINS = {1: "", 0.5: ", by half the margin", 0.25: ", by a quarter of the margin"}
_LOG_OF_ZERO = -1e3
_OTHER_DECISION = [
    CELLS.index(cell) for cell in ("fn", "tn", "tp", "fp", "unknown_negative", "unknown_positive")
]


class TooFewCases(NotApplicable):
    """Twice the rows might have been enough."""


@dataclass(frozen=True, eq=False)
class Choice:
    """What a search found: its own record of the setting, and how it decides the rows that it saw."""

    merit: float
    decide: Callable[[], np.ndarray]
    setting: Any

    @cached_property
    def decision(self) -> np.ndarray:
        return self.decide()


class Search(Protocol):
    def best(self, reach: np.ndarray | None) -> Choice | None:
        """The best setting in which, for each metric, every group lies within its `reach` of one centre."""


@dataclass(frozen=True, eq=False)
class Aim:
    ledger: Ledger
    attribute: Attribute
    reference: Reference
    holds_volume: bool

    @cached_property
    def groups(self) -> np.ndarray:
        """The groups that are aimed at. The rates of the rest are too noisy to chase."""
        # Counted as if half were selected, so that a group's size decides and not today's threshold.
        sums = sample(self.ledger.dataset, self.attribute, self.ledger.criteria.spec).sums
        halved = Sample(
            CellSums(*((own + own[:, _OTHER_DECISION]) / 2 for own in (sums.totals, sums.squares))), 0
        )
        metrics = self.ledger.criteria.primary
        cases = np.min(
            [
                m.estimate(halved).cases if isinstance(m, CountMetric) else halved.cases(CELLS)
                for m in metrics
            ],
            axis=0,
        )
        groups = np.flatnonzero(self.attribute.named & (cases >= MIN_CASES - ROUNDING))
        if len(groups) < 2:
            raise TooFewCases(f"It needs two groups with at least {MIN_CASES} cases each to learn from.")
        return groups

    @cached_property
    def members(self) -> list[np.ndarray]:
        """The rows of each group that is aimed at, and then all the rest."""
        places = np.full(
            len(self.attribute.groups), len(self.groups), dtype=np.min_scalar_type(len(self.groups))
        )
        places[self.groups] = np.arange(len(self.groups))
        own = places.take(self.attribute.codes)
        order = np.argsort(own, kind="stable")
        return np.split(
            order, np.searchsorted(own.take(order), np.arange(1, len(self.groups) + 1, dtype=own.dtype))
        )

    @cached_property
    def slopes(self) -> np.ndarray:
        """What each sum is worth in performance, near today's decisions."""
        amounts, decision = self.ledger.amounts, np.asarray(self.ledger.dataset.decision, dtype=float)
        return self.ledger.slopes(amounts @ decision, amounts.sum(axis=1) * 1.0)

    @cached_property
    def noise(self) -> np.ndarray:
        """How far sampling error may move each group's gap, at 95%, as a multiple of the tolerance."""
        metrics, estimates = self.ledger.criteria.primary, self._estimates(self.ledger.dataset.decision)
        multiples = []
        for limit, error, _, anchor in map(self._errors, metrics, estimates):
            multiples.append(z_score(0.95) * error / max(limit, ROUNDING) * (np.arange(len(error)) != anchor))
        return np.max(multiples, axis=0)

    def positions(self, taken: np.ndarray, total: np.ndarray) -> np.ndarray:
        """Each primary metric, on the scale where its tolerance is a difference."""
        metrics = self.ledger.criteria.primary
        return np.array([self._scaled(m, self.ledger.value(m, taken, total)) for m in metrics])

    def reach(self, decision: np.ndarray, width: float, margin: float) -> np.ndarray:
        """Metrics × groups, such that any two add up to `width` tolerances less `margin` standard errors."""
        metrics, estimates = self.ledger.criteria.primary, self._estimates(decision)
        return np.array([self._reach(*pair, width, margin) for pair in zip(metrics, estimates, strict=True)])

    def usable(self, taken: np.ndarray, total: np.ndarray) -> np.ndarray:
        share = self.ledger.size(taken) / self.ledger.size(total)
        if self.holds_volume:
            return np.abs(share - self.volume) <= self.volume_slack
        return np.minimum(share, 1 - share) >= max(LEAST_MINORITY * self._minority, ROUNDING)

    @cached_property
    def volume(self) -> float:
        dataset = self.ledger.dataset
        assert dataset.decision is not None
        return float(np.average(dataset.decision, weights=dataset.weight))

    @property
    def volume_slack(self) -> float:
        rarer = min(self.volume, 1 - self.volume)
        return max(min(VOLUME_SLACK, rarer / 20), 1 / len(self.ledger.dataset)) + ROUNDING

    @cached_property
    def _minority(self) -> float:
        positives, negatives = (amount.sum() for amount in self.ledger.amounts[:2])
        rarer_outcome = min(positives, negatives) / (positives + negatives) if positives + negatives else 1
        return float(min(self.volume, 1 - self.volume, rarer_outcome))

    def _estimates(self, decision: np.ndarray | None) -> list[Estimates]:
        criteria, rows = self.ledger.criteria, self.ledger.dataset
        decided = rows if decision is rows.decision else replace(rows, decision=decision)
        return list(measure(decided, self.attribute, criteria.primary, criteria.spec).values())

    def _scaled(self, metric: Metric, value: np.ndarray) -> np.ndarray:
        if self.ledger.criteria.tolerance(metric).rule != "ratio":
            return np.where(np.isfinite(value), value, np.nan)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.maximum(np.log(value), _LOG_OF_ZERO)

    def _errors(self, metric: Metric, estimates: Estimates) -> tuple[float, np.ndarray, np.ndarray, int]:
        """The limit, each group's standard error and step, and the group that the errors are measured from."""
        groups, tolerance = self.groups, self.ledger.criteria.tolerance(metric)
        value, cases = estimates.value[groups], estimates.cases[groups]
        low, high = estimates.bounds(0.95)
        error = (high - low)[groups] / (2 * z_score(0.95))
        # A small group's rate moves in steps, and must not drag the band to where one happens to fall.
        step = 0.5 / np.maximum(cases, MIN_CASES) * (not metric.amount)
        limit = tolerance.limit
        if tolerance.rule == "ratio":
            middle = np.maximum((low + high)[groups] / 2, ROUNDING)
            limit, error, step = -np.log(limit), error / middle, step / middle
        elif tolerance.rule == "relative":
            limit *= np.abs(value).min()
        error = np.nan_to_num(error, nan=1.0)
        anchor = int(np.flatnonzero(groups == self.reference.index)[0] if self._is_named else error.argmin())
        return limit, np.hypot(error, error[anchor]), np.nan_to_num(step), anchor

    @property
    def _is_named(self) -> bool:
        return self.reference.policy is None and self.reference.index in self.groups

    def _reach(self, metric: Metric, estimates: Estimates, width: float, margin: float) -> np.ndarray:
        limit, error, step, anchor = self._errors(metric, estimates)
        limit *= width
        apart = np.maximum(limit - margin * error, TIGHTEST * limit)
        # A reference that the user named is the centre: the others are not compared with each other.
        own = 0.0 if self._is_named or len(apart) == 2 else np.delete(apart, anchor).max() / 2
        reach = np.maximum(apart - own, np.minimum(step, limit / 2))
        reach[anchor] = own
        return reach


def aimed(search: Search, aim: Aim, free: Choice) -> list[tuple[Choice, str]]:
    """Every setting tried. The first has as much of the margin as costs under MARGIN_PRICE of performance."""
    spec = aim.ledger.criteria.spec
    edge = search.best(aim.reach(free.decision, 1, 0))
    if edge is None:
        return []
    tried = [(edge, "aimed at the tolerance, with no margin")]
    for share, words in _MARGINS.items() if spec.margin else ():
        if inside := search.best(aim.reach(edge.decision, 1, share * spec.margin)):
            found = inside, f"aimed inside the tolerance{words}"
            if inside.merit >= edge.merit - MARGIN_PRICE * abs(edge.merit):
                return [found, *tried]
            tried.append(found)
    return tried


def at_widths(
    search: Search, aim: Aim, free: Choice, widths: tuple[float, ...]
) -> Iterator[tuple[Choice, str]]:
    for width in widths:
        if choice := search.best(aim.reach(free.decision, width, 0)):
            yield choice, aimed_at(width)


def aimed_at(width: float) -> str:
    return "aimed at the tolerance" if width == 1 else f"aimed at {width:g} × the tolerance"
