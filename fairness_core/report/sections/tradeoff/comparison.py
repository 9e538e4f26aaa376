"""One group and its reference: the finding, and the marked points."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.blocks import (
    Block,
    Cell,
    Notice,
    Number,
    Table,
    Text,
)
from fairness_core.engine.result import AuditResult
from fairness_core.metrics.metric import Metric
from fairness_core.report.phrases import group_name, in_sentence

Row = Mapping[str, Any]
POINTS = {
    "single": "Best single threshold",
    "split": "Best split thresholds",
    "neutral": "Best neutral thresholds",
}


@dataclass(frozen=True)
class TradeOff:
    result: AuditResult
    comparison: Row

    @cached_property
    def points(self) -> dict[str, Row]:
        table, own = self.result.table("tradeoffs"), self.comparison
        rows = table[(table["attribute"] == own["attribute"]) & (table["group"] == own["group"])]
        return {row["point"]: row for row in rows.to_dict("records") if pd.notna(row["performance"])}

    @property
    def details(self) -> Row:
        return self.result.details["tradeoff"]

    @property
    def metrics(self) -> list[Metric]:
        return [self.result.metrics[name] for name in self.details["metrics"]]

    @property
    def title(self) -> str:
        return f"{self.name('group')} against {self.name('reference')}"

    @property
    def favours(self) -> str:
        return "selections" if self.result.spec.task == "uplift" else self.result.wording.favours

    def name(self, side: str) -> str:
        return group_name(self.comparison["attribute"], self.comparison[side])

    def performance(self, row: Row) -> Number:
        return Number(row["performance"], self.details["performance"]["style"])

    def gaps(self, row: Row) -> list[Number]:
        return [
            Number(row[key], m.gap_style) for key, m in zip(("gap", "second_gap"), self.metrics, strict=False)
        ]

    def finding(self, role: Any = "finding") -> Text:
        today, neutral = self.comparison["current"], self.points.get("neutral")
        measure = in_sentence(self.details["performance"]["title"])
        opening = (
            f"Today the gap in {in_sentence(self.metrics[0].title)} between {self.name('group')} and "
            f"{self.name('reference')} is {self.gaps(today)[0]}, and {measure} for the two together is "
            f"{self.performance(today)}."
        )
        within = f"within {neutral_limit(self.result)}"
        if neutral is None:
            return Text(f"{opening} No pair of thresholds brings the gap {within}.", role)
        if neutral["group_favoured"] == neutral["reference_favoured"] in (0, 1):
            return Text(
                f"{opening} The best way to bring it {within} is giving everyone the same decision.",
                role,
            )
        sizes = self.comparison["rows"]
        before, after = (
            Number(
                float(np.average([row["reference_favoured"], row["group_favoured"]], weights=sizes)),
                "percent",
            )
            for row in (today, neutral)
        )
        return Text(
            f"{opening} Thresholds of {threshold_number(neutral['group_threshold'])} for {self.name('group')} and "
            f"{threshold_number(neutral['reference_threshold'])} for {self.name('reference')} would bring the gap "
            f"{within}, with {measure} at {self.performance(neutral)}, and take {self.favours} from {before} to "
            f"{after}. A separate threshold for a protected group is unlawful in some uses, "
            "such as US credit and hiring.",
            role,
        )

    def tables(self) -> list[Block]:
        rows = [
            ("Today", self.comparison["current"]),
            *((point.capitalize(), row) for point, row in self.points.items()),
        ]
        sides = ("group", "reference")
        table = Table(
            "The marked points",
            [
                "Point",
                *(f"Threshold, {self.name(side)}" for side in sides),
                self.details["performance"]["title"],
                *(f"Gap in {in_sentence(metric.title)}" for metric in self.metrics[:2]),
                *(f"Change in {self.favours}, {self.name(side)}" for side in sides),
            ],
            [
                [
                    name,
                    *(self._threshold(row, side) for side in sides),
                    self.performance(row),
                    *self.gaps(row),
                    *(Number(row[f"{side}_gain"] - row[f"{side}_lose"], "count") for side in sides),
                ]
                for name, row in rows
            ],
            "Single is the best threshold for everyone, split the best pair, and neutral the best pair with no gap. "
            f"A score {_test(self.result)} the threshold is positive.{self._caveats}",
        )
        text = (
            "Today's decisions do not follow one threshold exactly, so “Today” shows the decisions as given."
        )
        return [table, Notice("info", text)] if self.details["overridden"] else [table]

    @property
    def _caveats(self) -> str:
        caveats = {
            " Gaps here are differences, although the audit judges ratios.": self.result.primary["form"]
            == "ratio",
            " Selecting fewer people raises lift, so each point must select at least a tenth of the rows.": (
                self.details["performance"]["name"] == "lift"
            ),
        }
        return "".join(text for text, holds in caveats.items() if holds)

    def _threshold(self, row: Row, side: str) -> Cell:
        nobody = float(self.result.spec.positive_is == "unfavourable")
        if row is not self.comparison["current"] and row[f"{side}_favoured"] == nobody:
            return "nobody is positive"
        return threshold_number(row[f"{side}_threshold"])


def neutral_limit(result: AuditResult) -> str:
    limit, metric = result.spec.neutral_tolerance, result.metrics[result.details["tradeoff"]["metrics"][0]]
    return f"{limit * 100:g} points" if metric.style == "percent" else f"{limit:g}"


def threshold_number(threshold: float | None) -> Number:
    return Number(threshold, "count" if float(threshold or 0).is_integer() else "number")


def _test(result: AuditResult) -> str:
    if result.spec.task == "uplift":
        return "above"
    return "at or below" if result.details["tradeoff"]["direction"] == "lower" else "at or above"
