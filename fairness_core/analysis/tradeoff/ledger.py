"""What each row adds to the sums when it gets the positive decision, and the metrics of those sums."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairness_core.analysis.tradeoff.span import Span
from fairness_core.data.dataset import Dataset
from fairness_core.data.sums import Counts
from fairness_core.errors import NotApplicable
from fairness_core.metrics.catalogue import built_in_metrics
from fairness_core.metrics.count_metrics import CountMetric, Formula
from fairness_core.metrics.criteria import Criteria
from fairness_core.metrics.intervals import divide
from fairness_core.metrics.metric import Metric

_UPLIFT_METRICS = ("selection_rate", "rejected_harm", "acquire_benefit", "lift", "profit", "observed_profit")
# The lift of a handful of people is noise, and would win every search.
LEAST_SELECTED_FOR_LIFT = 0.1


def lacks_outcomes(dataset: Dataset, criteria: Criteria) -> bool:
    """Whether there is no telling how other decisions would have turned out."""
    return dataset.target is None or dataset.unobserved_decision is not None or bool(criteria.spec.applicants)


@dataclass(frozen=True, eq=False)
class Ledger:
    """Sums have one entry along their first axis for each row of `amounts`, and any shape after it.

    `taken` sums the rows that get the positive decision, and `total` all of them.
    """

    dataset: Dataset
    criteria: Criteria
    performance: Metric

    def __post_init__(self) -> None:
        if self.dataset.task not in ("binary", "uplift"):
            raise NotApplicable("It needs yes-or-no decisions that a threshold on a score can move.")
        for metric in (*self.criteria.primary, self.performance):
            if not (isinstance(metric, CountMetric) or metric.name in _UPLIFT_METRICS):
                raise NotApplicable(
                    f"It needs measures that follow from a threshold. {metric.title} does not."
                )

    @property
    def amounts(self) -> np.ndarray:
        return self.dataset.memo("ledger", self._amounts)

    def _amounts(self) -> np.ndarray:
        data = self.dataset
        target = np.full(len(data), -1) if data.target is None else data.target
        columns = [target == 1, target == 0, target < 0]
        if data.task == "uplift":
            treated = np.zeros(len(data), dtype=bool) if data.treated is None else data.treated
            harm = np.zeros(len(data)) if data.reject_effect is None else data.reject_effect
            columns += [treated & (target == 1), treated & (target == 0), data.acquire_effect, harm]
        amounts = np.array(columns)
        return amounts if data.weight is None else amounts * data.weight

    def size(self, sums: np.ndarray) -> np.ndarray:
        return sums[0] + sums[1] + sums[2]

    def value(self, metric: Metric, taken: np.ndarray, total: np.ndarray) -> np.ndarray:
        if isinstance(metric, CountMetric):
            return metric.value(_counts(taken, total))
        responded, silent, _, treated_responded, treated_silent, acquired, rejected = taken
        revenue, cost = self.criteria.spec.revenue or 0.0, self.criteria.spec.cost or 0.0
        if metric.name == "profit":
            return acquired * revenue - self.size(taken) * cost
        if metric.name in ("rejected_harm", "acquire_benefit"):
            return divide(rejected if metric.name == "rejected_harm" else acquired, self.size(total))
        treated, known = treated_responded + treated_silent, responded + silent
        lift = divide(treated_responded, treated) - divide(responded - treated_responded, known - treated)
        return lift if metric.name == "lift" else known * (lift * revenue - cost)

    def merit(self, taken: np.ndarray, total: np.ndarray) -> np.ndarray:
        """Performance, turned so that more is better. Where there is none, it is worse than any."""
        merit = self.performance.quality * self.value(self.performance, taken, total)
        usable = np.isfinite(merit)
        if self.is_lift:
            usable &= self.size(taken) >= LEAST_SELECTED_FOR_LIFT * self.size(total)
        return np.where(usable, merit, -np.inf)

    def ceiling(self, taken: Span, total: np.ndarray) -> np.ndarray:
        """No sums within these spans have more merit."""
        metric = self.performance
        value: Any = (
            metric.function(_counts(taken, total))
            if isinstance(metric, Formula)
            else self.value(metric, taken, total)  # type: ignore[arg-type]
        )
        ceiling = value.high if metric.quality > 0 else -value.low
        if self.is_lift:
            return np.where(
                self.size(taken.high) >= LEAST_SELECTED_FOR_LIFT * self.size(total), ceiling, -np.inf
            )
        return ceiling

    @cached_property
    def has_ceiling(self) -> bool:
        """A user's Python function may do anything with its counts, and spans have rules for only so much."""
        ones = np.ones((len(self.amounts), 2))
        try:
            self.ceiling(Span(ones, 2 * ones), 4 * ones[:, 0])
        except Exception:
            return False
        return True

    @property
    def is_built_in(self) -> bool:
        return any(self.performance.name == metric.name for metric in built_in_metrics(self.criteria.spec))

    @property
    def is_lift(self) -> bool:
        return self.dataset.task == "uplift" and self.performance.name in ("lift", "observed_profit")

    def slopes(self, taken: np.ndarray, total: np.ndarray) -> np.ndarray:
        """The merit gained for each unit of each sum, near `taken`."""
        steps = 1e-4 * np.maximum(np.abs(total), 1e-6 * self.size(total))
        nudges = np.diag(steps).reshape(len(total), len(total), *[1] * (taken.ndim - 1))
        above, below = (self.value(self.performance, taken[:, None] + n, total) for n in (nudges, -nudges))
        rise = self.performance.quality * np.nan_to_num(above - below, posinf=0, neginf=0)
        return (rise.T / (2 * steps)).T

    def constant_slopes(self, total: np.ndarray) -> np.ndarray | None:
        """The slopes, if they are the same everywhere: then each group adds to performance on its own."""
        # A formula of the user's own may bend anywhere, and probing would miss it.
        if self.is_lift or not self.is_built_in:
            return None
        shares = np.random.default_rng(0).uniform(0.001, 0.999, (len(total), 64))
        slopes = self.slopes(shares * total[:, None], total) * (total != 0)[:, None]
        spread = np.ptp(slopes, axis=1) @ np.abs(total)
        return slopes[:, 0] if spread < 1e-8 * (np.abs(slopes[:, 0]) @ np.abs(total)) else None


def _counts(taken: Any, total: np.ndarray) -> Counts:
    left = [total[i] - taken[i] for i in range(3)]
    return Counts(taken[0], taken[1], left[0], left[1], taken[2], left[2])
