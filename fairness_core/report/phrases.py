"""The product's words for verdicts, gaps and tolerances."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from fairness_core.blocks import Number, Status, Style, formatted
from fairness_core.metrics.metric import Metric


def verdict_status(verdict: Any, certain: Any, judged: Any = True) -> Status:
    if not judged or verdict not in ("within", "outside"):
        return Status("Too few cases to judge", "neutral")
    if verdict == "outside":
        return (
            Status("Outside tolerance", "bad")
            if certain
            else Status("Outside tolerance, but it could be chance", "warning")
        )
    return (
        Status("Within tolerance", "good")
        if certain
        else Status("Within tolerance, but too few rows to be sure", "warning")
    )


def gap_style(metric: Metric, form: str) -> Style:
    return "ratio" if form == "ratio" else metric.gap_style


def gap_number(
    metric: Metric, form: str, value: float | None, low: float | None = None, high: float | None = None
) -> Number:
    # JSON stores an unbounded ratio as null. Unlike 0/0, its interval starts above 0.
    if form == "ratio" and pd.isna(value) and low and low > 0:
        value = float("inf")
    return Number(value, gap_style(metric, form), low, high)


def gap_of(metric: Metric, row: Mapping[str, Any]) -> Number:
    """The gap in a row of `disparities` or `comparisons`."""
    return gap_number(metric, row["form"], row["value"], row["low"], row["high"])


def ratio_note(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """For a column headed "Gap", if some of these comparisons are ratios."""
    forms = {row["form"] for row in rows}
    if forms == {"ratio"}:
        return ["Each gap is a ratio: the first group's value over the second's."]
    return ["A gap with a sign is a difference, and one without is a ratio."] if "ratio" in forms else []


def value_of(metric: Metric, row: Mapping[str, Any]) -> Number:
    return Number(row["value"], metric.style, row["low"], row["high"])


def tolerance_text(metric: Metric, tolerance: Mapping[str, Any]) -> str:
    """Completes "The tolerance is …"."""
    limit = tolerance["limit"]
    size = f"{limit * 100:g} points" if metric.style == "percent" else f"{limit:,.10g}"
    return {
        "ratio": f"a ratio from {formatted(limit, 'ratio')} to {formatted(1 / (limit or 1), 'ratio')}",
        "difference": f"a difference of up to {size}",
        "standardised": f"a difference of up to {limit:g} standard deviations",
        "relative": f"a difference of up to {limit:.0%} of the reference's value",
    }[tolerance["rule"]]


def in_sentence(title: str) -> str:
    """A title as it reads mid-sentence: "AUC" and "F1 score" keep their capitals."""
    return title if title[:2].isupper() or title.startswith("Brier") else title[:1].lower() + title[1:]


def group_name(attribute: str, group: str) -> str:
    """A code such as 2 or F says nothing without its column."""
    is_code = len(group) <= 2 or not any(letter.isalpha() for letter in group.replace(" to ", ""))
    return f"{attribute} {group}" if is_code or group.lower() in ("yes", "true", "false", "other") else group
