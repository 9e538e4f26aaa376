"""One attribute's search, read back from a result."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from fairness_core.blocks import Cell, Notice, Number, Status
from fairness_core.engine.result import AuditResult
from fairness_core.metrics.metric import Metric
from fairness_core.report.phrases import gap_number, group_name, in_sentence, verdict_status

Row = Mapping[str, Any]
BASELINES = {"none": "Today", "standard_learner": "Standard learner", "small_network": "Small network"}


@dataclass(frozen=True)
class Search:
    result: AuditResult
    attribute: str

    @property
    def details(self) -> Row:
        return self.result.details["mitigate"]

    @property
    def own(self) -> Row:
        return self.details["attributes"][self.attribute]

    @cached_property
    def options(self) -> dict[str, Row]:
        """By method, with today's system first."""
        return {row["method"]: row for row in self.rows("mitigations")}

    @property
    def methods(self) -> list[str]:
        return [method for method in self.options if method not in BASELINES]

    @property
    def leading(self) -> str | None:
        """The option that the recommendation speaks of."""
        return self.own["recommendation"]["method"]

    @property
    def near_miss(self) -> str | None:
        """With nothing recommended, the option that may have missed the tolerance only by chance."""
        return self.own["recommendation"].get("near_miss")

    @cached_property
    def has_many_groups(self) -> bool:
        groups = self.result.table("groups")
        return groups.loc[groups["attribute"] == self.attribute, "group"].nunique() > 2

    @property
    def doubts(self) -> list[Notice]:
        texts = list(self.own.get("doubts", ())) if self.leading else []
        if self.details.get("assumes_outcomes"):
            texts.append(
                "Each group's assumed defaults were shared out among its declined by score. "
                "The intervals do not allow for that assumption being wrong."
            )
        return [Notice("warning", text) for text in texts]

    @property
    def measure(self) -> str:
        return self.details["performance"]["title"]

    @property
    def favours(self) -> str:
        return "selections" if self.result.spec.task == "uplift" else self.result.wording.favours

    def rows(self, table: str, method: str | None = None) -> list[Row]:
        frame = self.result.table(table)
        if frame.empty:
            return []
        frame = frame[frame["attribute"] == self.attribute]
        return list((frame[frame["method"] == method] if method else frame).to_dict("records"))

    def side_effects(self, method: str) -> list[tuple[Row, Row]]:
        """Each other attribute and metric, today and under the method."""
        today, after = (self.rows("mitigation_side_effects", own) for own in ("none", method))
        return list(zip(today, after, strict=True))

    def crossings(self, method: str) -> list[Row]:
        """Other attributes that go from within tolerance to outside it, on the rows held back."""
        pairs = self.side_effects(method)
        return [after for before, after in pairs if after["is_primary"] and crosses(before, after)]

    def harm(self, method: str, names: str) -> str:
        """Completes "It …". A gap that the whole audit finds outside already cannot be pushed there."""
        verdicts = self.result.table("verdicts").set_index("attribute")["verdict"]
        if any(verdicts[row["of"]] == "outside" for row in self.crossings(method) if row["of"] in names):
            return f"widens the gap by {names}"
        return f"pushes {names} outside tolerance"

    def harm_in_full(self, method: str) -> str:
        is_sure = any(row["certain"] for row in self.crossings(method))
        doubt = "" if is_sure else ", although that could be chance"
        return self.harm(method, self.options[method]["pushes_outside"]) + doubt

    def title(self, method: str) -> str:
        if method in BASELINES:
            return BASELINES[method] + ("" if method == "none" else ", unmitigated")
        on_standard = self.options.get(method, {}).get("learner") == "standard_learner"
        return self.details["methods"][method]["title"] + (" (standard learner)" if on_standard else "")

    def metric(self, row: Row) -> Metric:
        return self.result.metrics[
            row["metric"] if isinstance(row["metric"], str) else self.result.primary["metrics"][0]
        ]

    @property
    def gap_title(self) -> str:
        first, *others = self.result.primary["metrics"]
        kind = "Ratio of" if self.result.primary["form"] == "ratio" else "Gap in"
        return "Widest gap" if others else f"{kind} {in_sentence(self.result.metrics[first].title)}"

    def performance(self, row: Row, interval: bool = True) -> Number:
        ends = (row["performance_low"], row["performance_high"]) if interval else ()
        return Number(row["performance"], self.details["performance"]["style"], *ends)

    def gap(self, row: Row, interval: bool = True) -> Number:
        """A ratio is the smaller over the larger, so that rows can be compared whichever group is ahead."""
        value = _gap_value(row)
        ends: tuple[float, ...] = (row["gap_low"], row["gap_high"]) if interval else ()
        if _is_inverted(row):
            value, ends = 1 / value, tuple(_inverse(end) for end in reversed(ends))
        return gap_number(self.metric(row), row["form"], value, *ends)

    def named_gap(self, row: Row, interval: bool = True) -> Cell:
        """With two primary metrics, the widest gap may be in either."""
        gap = self.gap(row, interval)
        return (
            f"{gap} in {in_sentence(self.metric(row).title)}"
            if len(self.result.primary["metrics"]) > 1
            else gap
        )


def _gap_value(row: Row) -> float:
    # JSON stores an unbounded ratio as null.
    return math.inf if pd.isna(row["gap"]) and row["verdict"] == "outside" else row["gap"]


def _is_inverted(row: Row) -> bool:
    return row["form"] == "ratio" and pd.notna(_gap_value(row)) and _gap_value(row) > 1


def _inverse(end: float | None) -> float:
    return 0.0 if end is None or pd.isna(end) else 1 / end if end else math.inf


def pair(search: Search, row: Row) -> str:
    """The two groups that the widest gap lies between, in the order that it is printed."""
    names = [group_name(search.attribute, row[side]) for side in ("group", "reference")]
    return " against ".join(names[::-1] if _is_inverted(row) else names)


def crosses(before: Row, after: Row) -> bool:
    return (before["verdict"], after["verdict"]) == ("within", "outside")


def status(row: Row) -> Status:
    return verdict_status(row["verdict"], row["certain"])
