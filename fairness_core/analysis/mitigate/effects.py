"""What a mitigation does, measured on rows that it did not see."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairness_core.analysis.mitigate.goal import Goal, reads_outcomes
from fairness_core.analysis.sampling import FEWEST_ROWS
from fairness_core.data.dataset import Dataset
from fairness_core.metrics.measure import group_sizes, measure
from fairness_core.metrics.metric import Metric
from fairness_core.metrics.verdict import Judgement, views

OTHER_METRICS = (
    "favourable_rate",
    "tpr",
    "fpr",
    "ppv",
    "rmse",
    "mean_error",
    "acquire_benefit",
    "rejected_harm",
)
# A gain by the worse-off of less than this share of the narrowing does not count as one.
TOKEN_GAIN = 0.1


@dataclass(frozen=True, eq=False)
class Effects:
    """`rows` hold the mitigated decisions, and `before` is what they are compared with."""

    goal: Goal
    rows: Dataset
    name: str
    before: "Effects | None" = None

    @cached_property
    def judgement(self) -> Judgement:
        return self.goal.judged(self.rows, self.name)

    @cached_property
    def headline(self) -> dict[str, Any]:
        value, low, high = self.goal.achieved(self.rows)
        return {
            "performance": value,
            **_gap(self.judgement),
            "performance_low": low,
            "performance_high": high,
            "favoured": self._favoured(None)[0],
        }

    def changes(self, today: "Effects") -> dict[str, Any]:
        gain, lose, changed = self._flips(today)
        return {
            "changed": changed.sum(),
            "gain": gain.sum(),
            "lose": lose.sum(),
            "levels_down": self._levels_down(),
        }

    def groups(self, today: "Effects") -> list[dict[str, Any]]:
        """Each group's rate today and after, and its decisions that change."""
        attribute = self.rows.attribute(self.name)
        widest = today.judgement.widest or {}
        metric = self.goal.study.criteria.metrics.get(
            widest.get("metric", ""), self.goal.study.criteria.primary[0]
        )
        gain, lose, changed = self._flips(today)
        columns = {
            "n": group_sizes(self.rows, attribute),
            "before": today.values(metric, widest.get("class")),
            "after": self.values(metric, widest.get("class")),
            "favoured_before": today._favoured(self.name),
            "favoured_after": self._favoured(self.name),
            "changed": changed,
            "gain": gain,
            "lose": lose,
        }
        shared = {"metric": metric.name, "class": widest.get("class") or next(iter(self.rows.classes), None)}
        return [
            {"group": group, **shared, **{key: values[i] for key, values in columns.items()}}
            for i, group in enumerate(attribute.groups)
            if columns["n"][i] >= FEWEST_ROWS
        ]

    @cached_property
    def elsewhere(self) -> list[dict[str, Any]]:
        """The widest gap of each other attribute, then this attribute's on other metrics."""
        goal, criteria = self.goal, self.goal.study.criteria
        found = [
            {"of": other.name, "is_primary": True, **_gap(goal.judged(self.rows, other.name))}
            for other in self.rows.attributes
            if other.name != self.name
        ]
        for metric in filter(None, map(criteria.metrics.get, OTHER_METRICS)):
            if metric not in criteria.primary and (goal.has_outcomes or not reads_outcomes(metric)):
                gap = _gap(goal.judged(self.rows, self.name, metric))
                found.append({"of": self.name, "is_primary": False, **gap, "metric": metric.name})
        return found

    def values(self, metric: Metric, label: str | None) -> np.ndarray:
        each = dict(views(self.rows))
        view = each.get(label, next(iter(each.values())))
        return measure(view, view.attribute(self.name), [metric], self.goal.study.spec)[metric.name].value

    def _favoured(self, name: str | None) -> np.ndarray:
        attribute, criteria = self.rows.attribute(name) if name else None, self.goal.study.criteria
        if self.rows.task not in ("binary", "uplift"):
            return np.full(len(attribute.groups) if attribute else 1, np.nan)
        metric = criteria.metrics["favourable_rate" if self.rows.task == "binary" else "selection_rate"]
        return measure(self.rows, attribute, [metric], criteria.spec)[metric.name].value

    def _flips(self, today: "Effects") -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows of each group that gain the favourable decision, that lose it, and that change at all."""
        rows, attribute = self.rows, self.rows.attribute(self.name)
        blank = np.full(len(attribute.groups), np.nan)
        if rows.decision is None:
            return blank, blank, blank

        def count(members: np.ndarray) -> np.ndarray:
            return attribute.take(members).totals(None)

        changed = rows.decision != today.rows.decision
        if rows.task == "multiclass":
            return blank, blank, count(changed)
        favoured = rows.decision == int(self.goal.study.criteria.favourable is not False)
        return count(changed & favoured), count(changed & ~favoured), count(changed)

    def _levels_down(self) -> bool:
        """Whether the widest gap narrows only because the better-off group loses."""
        widest = self.before.judgement.widest if self.before else None
        if self.before is None or widest is None or widest["worse_off"] is None:
            return False
        criteria, groups = self.goal.study.criteria, self.rows.attribute(self.name).groups
        metric, label = criteria.metrics[widest["metric"]], widest.get("class")
        gains = metric.advantage(criteria.favourable) * (
            self.values(metric, label) - self.before.values(metric, label)
        )
        better_off = widest["group"] if widest["worse_off"] == widest["reference"] else widest["reference"]
        # "Everyone else" is no group, so it stands for the mean of the others.
        behind, ahead = (
            gains[groups.index(name)]
            if name in groups
            else np.nanmean(np.delete(gains, groups.index(widest["group"])))
            for name in (widest["worse_off"], better_off)
        )
        narrowed = self.headline["excess"] < self.before.headline["excess"]
        return bool(narrowed and ahead < 0 and behind < TOKEN_GAIN * -ahead)


def _gap(judgement: Judgement) -> dict[str, Any]:
    widest = judgement.widest or {}
    numbers = {
        "gap": "value",
        "gap_low": "low",
        "gap_high": "high",
        "excess": "excess",
        "limit": "limit_high",
    }
    return {
        **{key: widest.get(own, np.nan) for key, own in numbers.items()},
        "verdict": judgement.verdict,
        "certain": judgement.certain,
        **{key: widest.get(key) for key in ("metric", "form", "group", "reference")},
    }
